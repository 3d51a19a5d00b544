//! What Eclipse UML2 does in Java, as a library of ATL helpers: derived features, operations and stereotypes.
//!
//! Part is written in `library.atl`, and part is [worked out](derivations) from the metamodel. Each helper is declared
//! under a name that no user can write, is looked for only where a name means nothing else, and is checked only if it
//! is called. So the library adds no form to the core, and no user's helper changes it.

mod derivations;

use super::callables::Arguments;
use super::scope::HIDDEN;
use super::{Checker, Environment};
use crate::Sources;
use crate::core::{Expr, ExprKind, Kind, Side, Type};
use crate::syntax::tree::Word;
use crate::syntax::{Dialect, Parser};
use backchain_model::{ECORE_URI, FeatureId, Schema};
use heck::ToUpperCamelCase;
use std::borrow::Cow;

fn hidden(name: &str, beside: &Word) -> Word {
    Word { name: format!("{HIDDEN}{name}").into(), span: beside.span }
}

/// The helper that reads a derived feature. It is an operation, so that it is never cached.
fn reader(feature: &str) -> String {
    format!("feature {feature}")
}

/// The features that an accessor such as `getOwnedEnds` or `isAbstract` may read.
fn accessed(name: &str) -> Vec<String> {
    let Some(rest) = name.strip_prefix("get").filter(|rest| rest.starts_with(char::is_uppercase)) else {
        return Vec::from_iter(name.starts_with("is").then(|| name.into()));
    };
    let rest = heck::AsLowerCamelCase(rest).to_string();
    let endings = [("", ""), ("s", ""), ("es", ""), ("ies", "y")];
    endings
        .iter()
        .filter_map(|(plural, single)| Some(format!("{}{single}", rest.strip_suffix(plural)?)))
        .collect()
}

impl Environment {
    /// This scope with UML's library, if it has UML's metamodel.
    pub(super) fn with_uml(&self, sources: &mut Sources) -> Cow<'_, Environment> {
        let mut scope = Cow::Borrowed(self);
        for (side, prefix) in self.sides(Side::Source).into_iter().zip(["source", "target"]) {
            let schema = self.schema(side);
            let Some(package) = schema.uml().filter(|_| schema.features().any(|id| schema.is_union(id)))
            else {
                continue;
            };
            let scope = scope.to_mut();
            let qualifier = |package: backchain_model::PackageId| format!("{prefix} package {}", package.0);
            for each in schema.packages() {
                let classes = schema.classes().filter(|&class| schema[class].package == each);
                scope.alias_classes(qualifier(each).into(), side, classes.collect());
            }
            let mut add = |text: String| {
                let source = sources.add("<UML>", Some(text));
                scope.uml.sources.push(source);
                sources
                    .parse(source, Dialect::Atl, Parser::atl)
                    .map(|module| module.helpers)
                    .unwrap_or_default()
            };
            let ecore = schema.packages().find(|&id| schema[id].namespace() == ECORE_URI).unwrap_or(package);
            let [uml, ecore] = [package, ecore].map(|package| format!("\"{}\"!", qualifier(package)));
            let written = add(include_str!("library.atl").replace("UML!", &uml).replace("ECORE!", &ecore));
            let defined = Vec::from_iter(
                written.iter().filter(|each| each.parameters.is_none()).map(|each| &*each.name.name),
            );
            let derived = add(derivations::text(schema, package, &defined, &qualifier));
            for mut helper in derived.into_iter().chain(written) {
                let name = helper.name.name.to_string();
                helper.name =
                    hidden(&if helper.parameters.is_some() { name } else { reader(&name) }, &helper.name);
                helper.parameters.get_or_insert_default();
                scope.uml.helpers.push(helper);
            }
        }
        scope
    }
}

impl Checker<'_> {
    /// Whether a name can mean a helper that is declared under it. The library calls only its own.
    pub(super) fn may_be_helper(&self, name: &Word) -> bool {
        !self.scope.uml.sources.contains(&name.span.source) || name.name.starts_with(HIDDEN)
    }

    /// What else a name may stand for if it means nothing itself, and whether that is a feature: an operation of the
    /// library, the feature that an accessor reads, or one that has been renamed.
    pub(super) fn uml_names(&self, name: &Word, arguments: Arguments<'_>) -> Vec<(Word, bool)> {
        let feature = |text: &str| (Word { name: text.into(), span: name.span }, true);
        match arguments {
            _ if self.scope.uml.helpers.is_empty() || name.name.starts_with(HIDDEN) => Vec::new(),
            None => Vec::from_iter(Schema::newer_uml_name(&name.name).map(feature)),
            Some(arguments) => {
                let features = if arguments.is_empty() { accessed(&name.name) } else { Vec::new() };
                [(hidden(&name.name, name), false)]
                    .into_iter()
                    .chain(features.iter().map(|each| feature(each)))
                    .collect()
            }
        }
    }

    /// A call of one of the library's helpers, if it has one for the receiver.
    fn uml_call(&mut self, receiver: &Expr, name: &str, beside: &Word, arguments: &[Expr]) -> Option<Expr> {
        self.scope.uml.helpers.first()?;
        let arguments = Vec::from_iter(arguments.iter().map(|argument| (argument.clone(), beside.span)));
        let name = hidden(name, beside);
        self.callables.get(&name.name)?;
        self.member(receiver.clone(), &name, Some(&arguments))
    }

    /// The value of a feature that UML derives.
    pub(super) fn uml_feature(
        &mut self,
        receiver: &Expr,
        side: Side,
        feature: FeatureId,
        at: &Word,
    ) -> Option<Expr> {
        let schema = self.scope.schema(side);
        let name = &*schema[feature].name;
        // A file may have an activity's nodes and groups in `node` and `group`.
        if schema.is_stored(feature) && !matches!(name, "ownedNode" | "ownedGroup") {
            return None;
        }
        let fitted =
            |checker: &Self, value: Expr, wanted: Type| match checker.scope.conforms(value.ty(), &wanted) {
                true => value,
                false => value.cast(wanted),
            };
        let receiver = fitted(self, receiver.clone(), Type::Object(side, Some(schema[feature].owner)));
        let value = self.uml_call(&receiver, &reader(name), at, &[])?;
        Some(match Type::of_feature(schema, side, feature) {
            Type::Collection(Some(declared), element) => {
                let kind = if self.is_atl() { Kind::Sequence } else { declared };
                fitted(self, value.converted(kind), Type::Collection(Some(kind), element))
            }
            wanted => fitted(self, value, wanted),
        })
    }

    /// The statement that gives a value to a feature which UML derives, such as `upper`.
    pub(super) fn uml_setter(
        &mut self,
        owner: &Expr,
        name: &Word,
        value: &Expr,
        resolves: bool,
    ) -> Option<Expr> {
        let &Type::Object(Side::Target, class) = owner.ty() else { return None };
        let schema = self.scope.schema(Side::Target);
        let feature = class.and_then(|class| schema.feature_to_bind(class, &name.name));
        if !self.is_atl() || feature.is_some_and(|feature| schema.is_stored(feature)) {
            return None;
        }
        let is_link = feature.is_some_and(|feature| schema[feature].target().is_some());
        let value = match resolves && is_link {
            true => Expr::new(
                ExprKind::Resolve(Expr::flat([value.clone()])),
                Type::collection(Kind::Sequence, Type::Any),
            ),
            false => value.clone(),
        };
        self.uml_call(owner, &format!("set{}", name.name.to_upper_camel_case()), name, &[value])
    }

    /// The statement that puts the values of a feature in its supersets too, at one end of their links or at the other.
    pub(super) fn uml_supersets(
        &mut self,
        owner: &Expr,
        feature: FeatureId,
        at: &Word,
        is_far_end: bool,
    ) -> Option<Expr> {
        let name = &self.scope.schema(Side::Target)[feature].name;
        self.is_atl().then(|| self.uml_call(owner, &derivations::spreader(name, is_far_end), at, &[]))?
    }
}
