//! A naive reading of the core form, written from its documentation, against which the planner and
//! the engine are tested. It has no index, no arena and no plan, and compares values one by one.
//! Only the operations on numbers and strings are the engine's.

mod evaluation;
mod linking;
mod operations;
mod running;

pub use evaluation::{TooLong, evaluate, evaluate_distrusting};
pub use running::run;

use backchain_engine::Value;
use backchain_lang::core::Side;
use backchain_model::{FeatureId, FeatureType, Model, ObjId, Slot};

/// One object of a model, with the objects that it refers to named by their place in document order.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Its document.
    pub document: usize,
    /// The name of its class.
    pub class: String,
    /// The values of each feature of that class.
    pub features: Vec<Vec<Value>>,
}

/// A model's objects in document order.
pub fn entries(model: &Model) -> Vec<Entry> {
    let (schema, order) = (model.schema(), model.document_order());
    let mut places = vec![ObjId(0); model.len()];
    order.iter().zip(0..).for_each(|(object, place)| places[object.index()] = ObjId(place));
    let placed = |value: Value| {
        value.object().map_or(value, |object| Value::Object(Side::Target, places[object.index()]))
    };
    let entry = |&object: &ObjId| Entry {
        document: model.document_of(object),
        class: schema[model.class_of(object)].name.to_string(),
        features: (schema.all_features(model.class_of(object)).iter())
            .map(|&feature| values(model, object, feature).into_iter().map(placed).collect())
            .collect(),
    };
    order.iter().map(entry).collect()
}

/// What a feature of a source object holds.
fn values(model: &Model, object: ObjId, feature: FeatureId) -> Vec<Value> {
    let schema = model.schema();
    let value = |slot| match (slot, &schema[feature].ty) {
        (Slot::Boolean(value), _) => Value::Boolean(value),
        (Slot::Integer(value), _) => Value::Integer(value),
        (Slot::Real(value), _) => Value::Real(value),
        (Slot::String(text), _) => Value::String(text.into()),
        (Slot::Enum(position), FeatureType::Enum(id)) => {
            Value::Enum(schema[*id].literals[position as usize].name.clone())
        }
        (Slot::Object(object), _) => Value::Object(Side::Source, object),
        _ => Value::Null,
    };
    model.list(object, feature).map(value).collect()
}
