//! Links to Ecore's built-in objects, such as `EString`, which no rule matches.
//!
//! A binding keeps such a link wherever its feature can hold it. In the target the object is then a
//! tuple with a tag of its own and the same object on the source's side, from which all is read.
//!
//! In a refining step a built-in object is a copy that is in no `allInstances()`, and that no binding
//! may change.

use super::{Maker, Piece, Signature, Translator, all};
use crate::simplify::Definedness;
use backchain_lang::core::{
    Contribution, Expr, ExprKind, Loop, Op, RuleId, RuleSet, Side, Type, TypeTest, Variable,
};
use backchain_model::{ClassId, ECORE_URI, FeatureId, Schema};
use hashbrown::HashSet;

const TAG: &str = "builtIn";

/// The references that a step may bind to built-in objects.
pub(super) fn links(step: &RuleSet, definedness: &Definedness) -> HashSet<FeatureId> {
    let (source, target) = (&*step.source.schema, &*step.target.schema);
    let is_in_ecore = |class: ClassId| target[target[class].package].namespace() == ECORE_URI;
    let bindings =
        step.module.rules.iter().flat_map(|rule| rule.contributions.iter().map(move |each| (rule, each)));
    let linking = bindings.filter(|(rule, binding)| {
        let (declared, leaf) = (&target[binding.feature], binding.value.ty().innermost());
        !step.module.refining
            && declared.target().is_some_and(is_in_ecore)
            && !(declared.containment || target.is_container_end(binding.feature))
            && matches!(leaf, Type::Any | Type::Object(Side::Source, _))
            && leaf.may_hold_built_in(&|_| source)
            && definedness.of(rule, &binding.value).may_be_built_in
    });
    linking.map(|(_, binding)| binding.feature).collect()
}

/// One of Ecore's classes in one schema, as a class of another.
fn namesake(class: ClassId, of: &Schema, within: &Schema) -> Option<ClassId> {
    let is_in_ecore =
        |schema: &Schema, class: ClassId| schema[schema[class].package].namespace() == ECORE_URI;
    within.classes_named(&of[class].name).find(|&other| is_in_ecore(of, class) && is_in_ecore(within, other))
}

impl Translator<'_> {
    /// Whether a target object of a class may be a built-in one.
    pub(super) fn may_be_built_in(&self, class: Option<ClassId>) -> bool {
        !self.built_in_links.is_empty()
            && class.is_none_or(|class| self.target[self.target[class].package].namespace() == ECORE_URI)
    }

    /// Whether a value is a built-in object of the target, if the step can have any.
    pub(super) fn is_built_in(&self, value: &Expr) -> Option<Expr> {
        self.may_be_built_in(None).then(|| self.has_tag(value, Expr::string(TAG)).then(Op::Holds))
    }

    /// Whether a target object is a built-in one of a class.
    pub(super) fn is_built_in_of(&self, object: &Expr, class: Option<ClassId>, exact: bool) -> Expr {
        let class = class.map(|class| namesake(class, self.target, self.source));
        let test = TypeTest { ty: Type::Object(self.from, class.flatten()), exact, null_is_false: true };
        let is_of_class = match class {
            Some(None) => Expr::boolean(false),
            _ => Expr::new(ExprKind::Is(self.original(object, None), test), Type::Boolean),
        };
        all([self.has_tag(object, Expr::string(TAG)), is_of_class])
    }

    /// A value that was read from a built-in object, with each object in it as one of the target.
    fn carried_over(&self, value: Expr) -> Expr {
        let tagged = |old: Expr| Expr::tuple([(self.part("tag"), Expr::string(TAG)), (self.part("of"), old)]);
        match (value.ty().kind(), value.ty().innermost()) {
            (Some(kind), Type::Object(..)) => value.each(Loop::Map, "old", tagged).converted(kind),
            (None, Type::Object(..)) => value.shared("old", |old| {
                Expr::if_else(old.clone().with(Op::Equal, Expr::null()), Expr::null(), tagged(old))
            }),
            _ => value,
        }
    }

    /// For a target object of a class, what `read` gives of the source's object if it is built in, and
    /// `otherwise` if it is not.
    pub(super) fn or_built_in(
        &mut self,
        object: Expr,
        class: Option<ClassId>,
        read: impl FnOnce(Expr) -> Expr,
        otherwise: impl FnOnce(&mut Self, Expr) -> Expr,
    ) -> Expr {
        if !self.may_be_built_in(class) {
            return otherwise(self, object);
        }
        object.shared("object", |object| {
            let value = self.carried_over(read(self.original(&object, None)));
            Expr::if_else(self.has_tag(&object, Expr::string(TAG)), value, otherwise(self, object))
        })
    }

    /// Like [`Self::or_built_in`], for reading a feature.
    pub(super) fn or_built_in_feature(
        &mut self,
        object: Expr,
        feature: FeatureId,
        otherwise: impl FnOnce(&mut Self, Expr) -> Expr,
    ) -> Expr {
        let (source, from, declared) = (self.source, self.from, &self.target[feature]);
        if !self.may_be_built_in(Some(declared.owner)) {
            return otherwise(self, object);
        }
        let owner = namesake(declared.owner, self.target, source);
        let Some(same) = owner.and_then(|owner| source.feature_named(owner, &declared.name)) else {
            return self.refuse("it links to built-in objects, and its two metamodels differ in their Ecore");
        };
        let read = |old: Expr| old.with_type(Type::Object(from, owner)).get(source, from, same);
        self.or_built_in(object, Some(declared.owner), read, otherwise)
    }

    /// A resolved value of a contribution, or `null` if it is a built-in object that the link would change.
    pub(super) fn movable(&self, rule: RuleId, contribution: &Contribution, value: Expr) -> Expr {
        let declared = &self.target[contribution.feature];
        let changes_target = self.module.refining && (declared.containment || declared.opposite.is_some());
        if !changes_target || !self.facts(rule, &contribution.value).may_be_built_in {
            return value;
        }
        let kept = |value: Expr| {
            let is_outside =
                Expr::all_instances(self.from, None).with(Op::Excludes, self.original(&value, None));
            let is_built_in = all([self.is_made_by(&value, Maker::Copy), is_outside]).then(Op::Holds);
            Expr::if_else(is_built_in, Expr::null(), value)
        };
        match value.ty() {
            Type::Collection(..) => value.each(Loop::Map, "value", kept),
            _ => value.shared("value", kept),
        }
    }

    /// What a binding gives its reference for a source object of a class: its default target, the object itself if
    /// it is built in and fits, or `null`.
    pub(super) fn link(&mut self, source: Expr, class: Option<ClassId>, binding: &Contribution) -> Expr {
        let feature = binding.feature;
        let Some(wanted) = self.target[feature].target().filter(|_| self.built_in_links.contains(&feature))
        else {
            return self.default_target(source, class, self.givers_of(&binding.value));
        };
        let Some(fitting) =
            namesake(wanted, self.target, self.source).filter(|_| self.target.may_link_built_in(feature))
        else {
            return self.refuse("it may link to a built-in object by a reference that is not made for one");
        };
        let signature = |translator: &Self| Signature {
            name: format!("{}Link", translator.target[feature].name).into(),
            parameters: vec![Variable::fresh("source", Type::Object(translator.from, class))],
            has_receiver: false,
            ty: Type::Any,
        };
        self.call(Piece::Link(feature, class), vec![source], signature, |translator, source| {
            let (source, from) = (source[0].clone(), translator.from);
            let stays = source
                .clone()
                .is_a(Type::Object(from, Some(fitting)))
                .with(Op::And, Expr::all_instances(from, fitting).with(Op::Excludes, source.clone()));
            Expr::if_else(
                stays,
                translator.carried_over(source.clone()),
                translator.default_target(source, class, translator.givers(class)),
            )
        })
    }
}
