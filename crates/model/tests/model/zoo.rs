//! The metamodel that most tests share, and short ways to write its models.

use std::sync::{Arc, LazyLock};

use backchain_model::{ECORE_URI, FeatureId, Format, Model, ObjId, Schema, Slot, diff};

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

/// The first object with this name.
pub fn named(model: &Model, name: &str) -> ObjId {
    model.objects().find(|&object| model.label(object) == Some(name)).unwrap()
}

/// A feature's values, with each object as its label or its path.
pub fn values(model: &Model, object: ObjId, feature: &str) -> Vec<String> {
    let feature = model.schema().feature_named(model.class_of(object), feature).unwrap();
    let shown = |value: Slot<'_>| match value {
        Slot::Object(target) => model.label(target).map_or_else(|| model.path(target), Into::into),
        Slot::String(text) => text.into(),
        _ => model.show(feature, value),
    };
    model.list(object, feature).map(shown).collect()
}

#[track_caller]
pub fn assert_same(a: &Model, b: &Model) {
    assert_eq!(diff(a, b).iter().map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
}

/// The XMI of a model after it has been through XMI and JSON, each time with no difference.
#[track_caller]
pub fn round_trip(model: &Model) -> String {
    let mut copy = model.clone();
    for format in [Format::Xmi, Format::Json] {
        let text = copy.to_text(format).unwrap();
        copy = Model::parse(model.schema().clone(), format, &text)
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_same(model, &copy);
    }
    copy.to_text(Format::Xmi).unwrap()
}

/// A temporary folder with some files in it.
pub fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// An `.ecore` file of one package. In its contents, `E:` starts the URI of a type of Ecore.
pub fn package(name: &str, contents: &str) -> String {
    let contents = contents.replace("'E:", &format!("'{ECORE_URI}#//"));
    format!(
        "<e:EPackage {NAMESPACES} xmlns:e='{ECORE_URI}' name='{name}' nsURI='urn:{name}'>\n{contents}</e:EPackage>"
    )
}

/// The schema of the package `urn:p`.
pub fn small_schema(contents: &str) -> Arc<Schema> {
    let model = Model::parse(Schema::ecore(), Format::Xmi, &package("p", contents)).unwrap();
    Arc::new(Schema::from_ecore(&model).unwrap())
}
