//! Checks what a rule makes: its locals, its target elements and their bindings.

use super::Checker;
use super::rules::Signature;
use crate::core::{
    Contribution, Creation, Each, Expr, ExprKind, Kind, Literal, Making, Op, Owner, Rule, Side, Type,
    Variable,
};
use crate::syntax::tree::{Foreach, Path, Term, Word};
use crate::{Diagnostic, Span};
use backchain_model::{ClassId, FeatureId, FeatureType, Primitive, Schema};

impl Checker<'_> {
    pub(super) fn body(&mut self, index: usize, rule: &mut Rule, refining: bool) {
        let signature = self.rules[index].clone();
        let lineage: Vec<_> = signature.lineage.iter().map(|&each| self.rules[each].syntax).collect();
        if let Some(span) = signature.syntax.drops.filter(|_| !refining || !rule.trigger.is_matched()) {
            self.error(span, "only a matched rule of a refining transformation can drop its object");
        }
        for (declared, term) in lineage.iter().flat_map(|each| &each.using) {
            let (variable, value) = self.initialised(declared, term);
            self.frame.variables.push(variable.clone());
            rule.locals.push((variable, value));
        }
        for position in 0..signature.elements.len() {
            let creation = self.creation(&signature, position, rule, refining);
            rule.creations.push(creation);
        }
        self.frame.variables.extend(rule.creations.iter().map(|creation| creation.variable.clone()));
        // What bindings do to a model of UML, besides giving values to stored features.
        let mut statements = Vec::new();
        for (position, &(element, class)) in signature.elements.iter().enumerate() {
            let each = rule.creations[position].each().cloned();
            let in_loop: Vec<Variable> =
                each.iter().flat_map(|each| [each.position.clone(), each.element.clone()]).collect();
            let layers =
                lineage.iter().flat_map(|each| &each.to).filter(|other| other.name.name == element.name.name);
            let layers: Vec<&Vec<(Word, Term)>> = layers.map(|layer| &layer.bindings).collect();
            for (depth, (number, (name, term))) in layers
                .iter()
                .enumerate()
                .flat_map(|(depth, layer)| layer.iter().enumerate().map(move |binding| (depth, binding)))
            {
                let is_named = |(other, _): &(Word, Term)| other.name == name.name;
                if layers[depth + 1..].iter().any(|layer| layer.iter().any(is_named)) {
                    continue;
                }
                let value = self.with(&in_loop, |checker| checker.term(term));
                let object = rule.creations[position].variable.expr();
                if let Some(setter) = self.uml_setter(&object, name, &value, true) {
                    statements.push(setter);
                    continue;
                }
                let Some(feature) = class.and_then(|class| self.bound_feature(class, name)) else {
                    // Where the mistake is let pass, a firing fails.
                    rule.locals.push((Variable::fresh(name.name.clone(), Type::Void), Expr::invalid()));
                    continue;
                };
                let is_again = layers[depth][..number].iter().any(is_named);
                if is_again && !self.is_atl() {
                    self.error(name.span, format!("`{}` is bound twice", name.name));
                }
                let value = each
                    .as_ref()
                    .filter(|_| self.is_atl())
                    .map_or(value.clone(), |each| distributed(value, each))
                    .unsequenced();
                let value = self.bound_value(feature, value, term.span, refining);
                let schema = self.scope.schema(Side::Target);
                let supersets =
                    class.filter(|_| self.is_atl()).map(|class| schema.stored_supersets(class, feature));
                // A superset reads its subset, unless the value can be had again without firing a rule.
                let may_fire = |node: &Expr| node.is_firing() || matches!(node.kind(), ExprKind::Call(..));
                let again =
                    supersets.into_iter().flatten().map(|superset| match value.nodes().any(may_fire) {
                        true if each.is_none() => {
                            (superset, object.clone().get(schema, Side::Target, feature))
                        }
                        _ => (superset, value.clone()),
                    });
                for (feature, value) in [(feature, value.clone())].into_iter().chain(again) {
                    let (place, owner) = (self.sources.place(name.span), Owner::Created(position));
                    contribute(rule, schema, Contribution { place, owner, feature, value });
                }
                statements.extend(self.uml_supersets(&object, feature, name, true));
            }
        }
        rule.action = self.action(signature.syntax);
        if !statements.is_empty() {
            rule.action = Some(Expr::block(statements.into_iter().chain(rule.action.take())));
        }
    }

    fn creation(
        &mut self,
        signature: &Signature<'_>,
        position: usize,
        rule: &Rule,
        refining: bool,
    ) -> Creation {
        let (element, class) = signature.elements[position];
        let schema = self.scope.schema(Side::Target);
        let mut ty = signature.element_type(position);
        let making = match (&element.each, class) {
            (Some(each), _) => Making::Each(self.foreach(each, rule)),
            (None, Some(class))
                if refining
                    && position == 0
                    && rule.trigger == crate::core::Trigger::Claiming
                    && rule.variables.len() == 1
                    && !rule.drops =>
            {
                match rule.variables[0].ty {
                    Type::Object(_, Some(old)) if schema.conforms(old, class) => ty = Type::Object(Side::Target, Some(old)),
                    Type::Void => {}
                    _ => _ = self.error(element.class.span(), "the first target element of a refining rule is the matched object, and cannot change its class; `drop` it, and make another"),
                }
                Making::Keep
            }
            _ => Making::One,
        };
        if let Some(class) = class.filter(|_| signature.id.is_some() && making != Making::Keep) {
            self.expect_concrete(class, &element.class);
        }
        let named =
            element.model.as_ref().and_then(|model| self.model(Side::Target, &model.name, model.span));
        let class = class.unwrap_or(ClassId(0));
        let (variable, place) =
            (Variable::fresh(element.name.name.clone(), ty), self.sources.place(element.name.span));
        Creation {
            variable,
            place,
            class,
            model: named.unwrap_or_else(|| self.scope.home(class, &element.class)),
            making,
        }
    }

    fn foreach(&mut self, each: &Foreach, rule: &Rule) -> Each {
        let value = self.term(&each.collection).unsequenced();
        let mut of =
            if matches!(value.ty(), Type::Collection(..)) { value } else { value.then(Op::ToCollection) };
        for (variable, value) in rule.locals.iter().rev() {
            if of.reads(variable) {
                of = Expr::let_in(variable.clone(), value.clone(), of);
            }
        }
        let position = each.position.as_ref().map_or("foreach position".into(), |word| word.name.clone());
        Each {
            element: Variable::fresh(each.element.name.name.clone(), of.ty().element()),
            position: Variable::fresh(position, Type::Integer),
            of,
        }
    }

    pub(super) fn expect_concrete(&mut self, class: ClassId, written: &Path) {
        if self.scope.schema(Side::Target)[class].is_abstract {
            self.error(
                written.span(),
                format!("`{}` is abstract, so no rule can create one", written.last.name),
            );
        }
    }

    pub(super) fn bound_feature(&mut self, class: ClassId, name: &Word) -> Option<FeatureId> {
        let schema = self.scope.schema(Side::Target);
        let feature = schema.feature_to_bind(class, &name.name);
        match feature {
            None => {
                let known = schema.all_features(class).iter().map(|&id| &schema[id].name);
                self.report_latent(Diagnostic::unknown(
                    name.span,
                    format!("`{}` has no feature `{}`", schema[class].name, name.name),
                    &name.name,
                    known,
                ));
            }
            Some(feature) if !schema.is_stored(feature) => {
                self.error(
                    name.span,
                    format!("`{}` is derived or transient, so a value bound to it would be lost", name.name),
                );
            }
            Some(_) => {}
        }
        feature
    }

    /// A value that is bound to a feature. ATL lets one of the wrong type pass if it turns out to be
    /// nothing, so there the run checks it.
    pub(super) fn bound_value(
        &mut self,
        feature: FeatureId,
        value: Expr,
        span: Span,
        refining: bool,
    ) -> Expr {
        let value = super::expression::dated(&value, &self.scope.schema(Side::Target)[feature].ty);
        let is_plain = |ty: &Type| !matches!(ty, Type::Object(..));
        let wanted = Type::of_value(self.scope.schema(Side::Target), Side::Target, feature);
        let is_mixed = is_plain(&wanted) != is_plain(value.ty().innermost())
            && !matches!(value.ty().innermost(), Type::Void | Type::Any);
        if self.is_atl() && is_mixed && self.may_be_nothing(&value) {
            return value.with_type(Type::Any);
        }
        match self.misfit(feature, &value, refining) {
            Some(message) => {
                self.report_latent(Diagnostic::new(span, message));
                value.with_type(Type::Any)
            }
            None => value,
        }
    }

    /// Whether a value is an optional feature, or the element of a collection that may have none.
    fn may_be_nothing(&self, value: &Expr) -> bool {
        match value.kind() {
            ExprKind::Get(_, side, feature) => self.scope.schema(*side)[*feature].lower == 0,
            ExprKind::Op(op, _) => matches!(op, Op::FirstOrNull | Op::LastOrNull),
            _ => false,
        }
    }

    /// Whether a value may be an object outside the input, which a feature can hold as it is.
    fn may_link_outside(&self, feature: FeatureId, value: &Expr) -> bool {
        let (source, target) = (self.scope.schema(Side::Source), self.scope.schema(Side::Target));
        let is_child =
            matches!(value.kind(), ExprKind::Get(_, Side::Source, read) if source[*read].containment);
        let is_possible = |&class: &ClassId| {
            self.scope.conforms(&Type::Object(Side::Source, Some(class)), value.ty().innermost())
        };
        !is_child
            && source.classes().filter(is_possible).any(|class| target.holds_outside(feature, source, class))
    }

    /// Why a feature can never take a value.
    fn misfit(&self, feature: FeatureId, value: &Expr, refining: bool) -> Option<String> {
        let schema = self.scope.schema(Side::Target);
        let (declared, wanted, found) =
            (&schema[feature], Type::of_value(schema, Side::Target, feature), value.ty().innermost());
        let spelled = |ty| self.scope.spell(ty);
        let misfit = || {
            format!("`{}` holds `{}`, and this is `{}`", declared.name, spelled(&wanted), spelled(value.ty()))
        };
        match (found, &declared.ty, value.as_literal()) {
            (Type::Void | Type::Any, ..) => None,
            (_, FeatureType::Enum(id), Some(Literal::Enum(name) | Literal::String(name)))
                if schema[*id].literal_named(name).is_none() =>
            {
                let known = schema[*id].literals.iter().map(|literal| &literal.name);
                Some(
                    Diagnostic::unknown(
                        Span::default(),
                        format!("`{}` has no literal `{name}`", schema[*id].name),
                        name,
                        known,
                    )
                    .message,
                )
            }
            (Type::String | Type::Enum(_), FeatureType::Enum(_), _) => None,
            (_, FeatureType::Data(data), Some(Literal::Integer(value))) if matches!(data.primitive, Primitive::Integer { min, max } if !(min..=max).contains(value)) => {
                Some(format!("{value} does not fit `{}`, of type `{}`", declared.name, data.name))
            }
            (Type::Object(Side::Source, _), FeatureType::Class(_), _) => {
                let givers = self.rules.iter().filter(|rule| {
                    !rule.syntax.is_abstract
                        && !rule.syntax.is_lazy
                        && !rule.syntax.no_default
                        && !rule.elements.is_empty()
                });
                let givers: Vec<_> = givers.filter(|rule| matches!(&rule.variables[..], [only] if only.ty == Type::Void || self.scope.overlaps(&only.ty, found))).collect();
                let fits =
                    |rule: &&Signature<'_>| self.scope.conforms(rule.element_type(0).innermost(), &wanted);
                if refining {
                    (!self.scope.overlaps(&found.on_side(Side::Target), &wanted) && !givers.iter().any(fits))
                        .then(misfit)
                } else if self.may_link_outside(feature, value) {
                    None
                } else if givers.is_empty() {
                    Some(format!(
                        "no rule matches a `{}`, so this binding could never be resolved",
                        spelled(found)
                    ))
                } else {
                    (!givers.iter().any(fits)).then(|| {
                        format!(
                            "`{}` holds `{}`, and no rule makes one from a `{}`",
                            declared.name,
                            spelled(&wanted),
                            spelled(found)
                        )
                    })
                }
            }
            (Type::Object(..), FeatureType::Class(_), _) => {
                (!self.scope.overlaps(found, &wanted)).then(misfit)
            }
            (Type::Real, ..) if self.is_atl() && wanted == Type::Integer => None,
            _ => (!self.scope.conforms(found, &wanted)).then(misfit),
        }
    }
}

/// Adds a contribution to a rule. One to a single-valued feature takes the place of an earlier one, unless that could
/// have had an effect. Then both stay, and the module runs in order.
fn contribute(rule: &mut Rule, schema: &Schema, mut new: Contribution) {
    let is_same = |other: &Contribution| other.owner == new.owner && other.feature == new.feature;
    let may_read = |each: &Contribution| {
        each.value.nodes().any(|node| {
            node.reads_target()
                || node.is_firing()
                || matches!(node.kind(), ExprKind::Call(..))
                    && node.children().any(|argument| argument.ty().mentions_target())
        })
    };
    let declared = &schema[new.feature];
    if !declared.is_many()
        && let Some(earlier) = rule.contributions.iter().position(is_same)
        && (declared.opposite.is_some()
            || !declared.containment && !rule.contributions[earlier + 1..].iter().chain([&new]).any(may_read))
    {
        new.value = super::declarative::overwritten(rule.contributions.remove(earlier).value, new.value);
    }
    rule.contributions.push(new);
}

/// In ATL, a collection that is bound in a `foreach` is dealt out, one element to each object.
fn distributed(value: Expr, each: &Each) -> Expr {
    let dealt = |all: Expr| all.with(Op::At, each.position.expr());
    match value.ty() {
        Type::Collection(..) => dealt(value),
        Type::Any => value.shared("value", |value| {
            Expr::if_else(
                value.clone().is_a(Type::Collection(None::<Kind>, Type::Any.into())),
                dealt(value.clone()),
                value,
            )
        }),
        _ => value,
    }
}
