//! The metamodel that most tests share, and short ways to write its models.

use std::sync::{Arc, LazyLock};

use backchain_model::{FeatureId, Format, Model, ObjId, Schema};

pub const ECORE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/model/zoo.ecore");

pub const NAMESPACES: &str = r#"xmlns:xmi="http://www.omg.org/XMI" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:z="http://example.org/zoo" xmlns:b="http://example.org/zoo/birds""#;

pub fn schema() -> Arc<Schema> {
    static SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| Schema::load(ECORE).unwrap());
    SCHEMA.clone()
}

/// The feature with this name, in whichever class.
pub fn feature(name: &str) -> FeatureId {
    let schema = schema();
    schema.features().find(|&id| &*schema[id].name == name).unwrap()
}

pub fn add(model: &mut Model, class: &str) -> ObjId {
    model.add(model.schema().class_named(class).unwrap()).unwrap()
}

/// A file with these roots, which start on its second line.
pub fn file(roots: &str) -> String {
    format!("<xmi:XMI {NAMESPACES}>\n{roots}\n</xmi:XMI>")
}

pub fn model(roots: &str) -> Model {
    Model::parse(schema(), Format::Xmi, &file(roots)).unwrap()
}
