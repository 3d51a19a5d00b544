//! Navigates a reference backwards where the metamodel gives it no opposite. The end is called by the role name in the
//! reference's annotation, or else by the class that has the reference.

use super::Checker;
use crate::core::{Expr, Kind, Loop, Op, Side, Type};
use crate::syntax::tree::Word;
use backchain_model::{Annotation, Feature, FeatureId};

const EMOF: &str = "http://schema.omg.org/spec/MOF/2.0/emof.xml";
const ROLE: &str = "Property.oppositeRoleName";

/// The name that an annotation gives the far end of a reference, with that annotation.
fn role(feature: &Feature) -> Option<(&str, &Annotation)> {
    feature.annotations.iter().find_map(|note| {
        let key = if note.source.strip_prefix(EMOF)?.is_empty() { ROLE } else { "body" };
        note.detail(key).filter(|_| key == ROLE || note.source.ends_with(ROLE)).map(|name| (name, note))
    })
}

/// The kind of collection at the far end of a reference, or `None` if it has one object at most. The defaults are Eclipse's.
fn far_kind(feature: &Feature, name: &str) -> Option<Kind> {
    let Some((_, note)) = role(feature).filter(|(role, _)| *role == name) else {
        return (!feature.containment).then_some(Kind::Bag);
    };
    let is_many =
        note.detail("upper").is_some_and(|upper| upper != "1") || note.source == EMOF && !feature.containment;
    is_many.then(|| Kind::new(note.detail("ordered") == Some("true"), note.detail("unique") != Some("false")))
}

impl Checker<'_> {
    /// The references to the objects of a type whose far end has a name.
    fn incoming(&self, ty: &Type, name: &Word) -> Vec<FeatureId> {
        let &Type::Object(side, Some(class)) = ty else { return Vec::new() };
        if self.is_atl() || side == Side::Target && self.in_rules {
            return Vec::new();
        }
        let schema = self.scope.schema(side);
        let all = schema.features().filter(|&id| {
            let feature = &schema[id];
            feature.opposite.is_none()
                && !feature.derived
                && feature.target().is_some_and(|target| schema.conforms(class, target))
        });
        let owner = |id: FeatureId| &schema[schema[id].owner].name;
        // UML starts the class's name with a small letter.
        let is_lowered = |id| {
            let mut rest = owner(id).chars();
            self.is_eclipse(name.span)
                && rest.next().into_iter().flat_map(char::to_lowercase).chain(rest).eq(name.name.chars())
        };
        let tests: [&dyn Fn(FeatureId) -> bool; 3] = [
            &|id| role(&schema[id]).is_some_and(|(role, _)| role == &*name.name),
            &|id| *owner(id) == name.name,
            &is_lowered,
        ];
        let mut found = tests.iter().map(|test| Vec::from_iter(all.clone().filter(|&id| test(id))));
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// In Eclipse's files, the innermost implicit receiver that has an unnamed opposite of a name.
    pub(super) fn implicit_owner(&self, name: &Word) -> Option<Expr> {
        let mut receivers = self.frame.receivers.iter().rev().filter(|_| self.is_eclipse(name.span));
        receivers
            .find(|receiver| !self.incoming(&receiver.ty, name).is_empty())
            .map(|receiver| receiver.expr())
    }

    /// The objects that refer to one, by the reference whose far end has a name.
    pub(super) fn opposite(&mut self, receiver: Expr, name: &Word) -> Option<Expr> {
        let ty = self.as_declared(&receiver).clone();
        let (&Type::Object(side, _), mut found) = (&ty, self.incoming(&ty, name)) else { return None };
        let schema = self.scope.schema(side);
        let is_closest = |&id: &FeatureId, all: &[FeatureId]| {
            let is_below = |other: &FeatureId| {
                schema[*other]
                    .target()
                    .zip(schema[id].target())
                    .is_some_and(|(a, b)| a != b && schema.conforms(a, b))
            };
            !all.iter().any(is_below)
        };
        found = found.iter().copied().filter(|id| is_closest(id, &found)).collect();
        let (&id, others) = found.split_first()?;
        // Eclipse could not choose among several references of one class. Here the end has what any of them gives.
        if others.iter().any(|&other| schema[other].owner != schema[id].owner) {
            let names = Vec::from_iter(found.iter().map(|&id| format!("`{}`", schema.qualified_name(id))))
                .join(" or ");
            return Some(self.error(name.span, format!("`{}` could be the opposite of {names}", name.name)));
        }
        let (feature, owner) = (&schema[id], Type::Object(side, Some(schema[id].owner)));
        Some(receiver.shared("object", |object| {
            let refers = |from: Expr| {
                Expr::any(found.iter().map(|&id| {
                    let test = if schema[id].is_many() { Op::Includes } else { Op::Equal };
                    from.clone().get(schema, side, id).with(test, object.clone())
                }))
            };
            let kind = found.iter().find_map(|&id| far_kind(&schema[id], &name.name));
            if kind.is_none() && found.iter().all(|&id| schema[id].containment) {
                return object.clone().then(Op::Container).shared("container", |container| {
                    let cast = container.clone().cast(owner.clone());
                    Expr::if_else(
                        container.is_a(owner).with(Op::And, refers(cast.clone())),
                        cast,
                        Expr::null(),
                    )
                });
            }
            let all = Expr::all_instances(side, feature.owner).each(Loop::Select, "owner", refers);
            let end = match kind {
                Some(kind) => all.converted(kind),
                None => all.shared("all", |all| {
                    let has_several = all.clone().then(Op::Size).with(Op::Greater, Expr::integer(1));
                    Expr::if_else(has_several, Expr::invalid(), all.then(Op::FirstOrNull))
                }),
            };
            Expr::if_else(object.with(Op::Equal, Expr::null()), Expr::invalid(), end)
        }))
    }
}
