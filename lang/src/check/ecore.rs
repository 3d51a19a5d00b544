//! The features of Ecore that EMF answers from another one when a file leaves them out, as ATL sees them.

use crate::core::{Expr, Kind, Loop, Op, Side};
use backchain_model::{ECORE_URI, FeatureId, Schema};

/// A feature of an object, with what EMF would add to its stored value.
pub(super) fn read(object: Expr, schema: &Schema, side: Side, feature: FeatureId) -> Expr {
    let owner = schema[feature].owner;
    let get = |object: Expr, feature| object.get(schema, side, feature);
    let other = match &*schema[feature].name {
        _ if schema[schema[owner].package].namespace() != ECORE_URI => None,
        "literal" => schema.feature_named(owner, "name"),
        "instanceTypeName" => schema.feature_named(owner, "instanceClassName"),
        "eType" => schema.feature_named(owner, "eGenericType"),
        "eSuperTypes" => schema.feature_named(owner, "eGenericSuperTypes"),
        _ => None,
    };
    let Some(other) = other else { return get(object, feature) };
    let classifier = schema[other].target().and_then(|generic| schema.feature_named(generic, "eClassifier"));
    object.shared("element", |object| {
        let (stored, other) = (get(object.clone(), feature), get(object, other));
        let ty = stored.ty().clone();
        match classifier {
            Some(classifier) if schema[feature].is_many() => {
                let classes = other.each(Loop::Map, "generic", |generic| get(generic, classifier));
                let classes = classes.each(Loop::Select, "class", |class| {
                    class.clone().with(Op::NotEqual, Expr::null()).with(Op::And, class.is_a(ty.element()))
                });
                stored
                    .converted(Kind::Sequence)
                    .with(Op::Union, classes)
                    .converted(Kind::OrderedSet)
                    .with_type(ty)
            }
            Some(classifier) => stored.or_else(other.shared("generic", |generic| {
                Expr::if_else(
                    generic.clone().with(Op::Equal, Expr::null()),
                    Expr::null(),
                    get(generic, classifier),
                )
            })),
            None => stored.or_else(other),
        }
    })
}
