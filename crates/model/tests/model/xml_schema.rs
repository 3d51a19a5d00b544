//! Metamodels that come from an XML Schema: feature maps, mixed content and plain XML.

use std::sync::Arc;

use backchain_model::{Format, Model, ObjId, Schema, diff};

use crate::zoo::{self, values};

fn note(details: &str) -> String {
    let detail = |(key, value)| format!("<details key='{key}' value='{value}'/>");
    let details: String = details.split(' ').filter_map(|pair| pair.split_once('=')).map(detail).collect();
    format!(
        "<eAnnotations source='http:///org/eclipse/emf/ecore/util/ExtendedMetaData'>{details}</eAnnotations>"
    )
}

fn class(name: &str, details: &str, features: &[(&str, &str, &str)]) -> String {
    let feature = |&(name, ty, details): &(&str, &str, &str)| {
        let form = match ty.strip_prefix("many ") {
            Some(ty) => format!(
                "'e:EReference' eType='#//{ty}' upperBound='-1' containment='true' transient='true' derived='true'"
            ),
            None if ty == "Title" => "'e:EReference' eType='#//Title'".into(),
            None if ty.contains("Map") => format!("'e:EAttribute' eType='E:{ty}' upperBound='-1'"),
            None => format!("'e:EAttribute' eType='E:{ty}'"),
        };
        format!("<eStructuralFeatures name='{name}' xsi:type={form}>{}</eStructuralFeatures>", note(details))
    };
    let features: String = features.iter().map(feature).collect();
    format!("<eClassifiers xsi:type='e:EClass' name='{name}'>{}{features}</eClassifiers>", note(details))
}

pub fn schema() -> Arc<Schema> {
    let mixed = ("mixed", "EFeatureMapEntry", "kind=elementWildcard name=:mixed");
    let (books, films) = (("books", "many Title", "group=#stock"), ("films", "many Title", "group=#stock"));
    let classes = [
        class(
            "Root",
            "name= kind=mixed",
            &[mixed, ("para", "many Para", "kind=element name=p namespace=##targetNamespace")],
        ),
        class("Para", "name=para kind=mixed", &[mixed, ("bold", "many Title", "kind=element name=b")]),
        class(
            "Title",
            "kind=simple",
            &[("name", "EString", "kind=simple name=:0"), ("year", "EInt", "kind=attribute")],
        ),
        class(
            "Shelf",
            "",
            &[("stock", "EFeatureMapEntry", "kind=group"), books, films, ("best", "Title", "")],
        ),
    ];
    zoo::small_schema(&classes.concat())
}

pub const PARAGRAPH: &str = "<p:p xmlns:p='urn:p'>One <b year='1'>two</b> &amp; <b>three</b></p:p>";

fn parse(text: &str) -> Model {
    Model::parse(schema(), Format::Xmi, text).unwrap()
}

#[test]
fn a_feature_map_keeps_the_order_of_its_entries() {
    let model = parse("<Shelf best='//@stock.2'><books year='1'/><films year='2'/><books year='3'/></Shelf>");
    assert_eq!(values(&model, ObjId(0), "books"), ["//@books.0", "//@books.1"]);
    assert_eq!(values(&model, ObjId(0), "best"), ["//@books.1"]);
    let saved = zoo::round_trip(&model);
    assert!(saved.contains("<books year=\"1\"/>\n  <films year=\"2\"/>\n  <books year=\"3\"/>"), "{saved}");
}

#[test]
fn mixed_and_simple_content_survive() {
    let model = parse(PARAGRAPH);
    assert_eq!(values(&model, ObjId(1), "bold"), ["two", "three"]);
    assert_eq!(Vec::from_iter(model.mixed_text(ObjId(1))), ["One ", " & "]);
    let saved = zoo::round_trip(&model);
    assert!(saved.ends_with(">One <b year=\"1\">two</b> &amp; <b>three</b></p:p>\n"), "{saved}");
    let changed = diff(&model, &parse(&PARAGRAPH.replace("One", "1")));
    assert_eq!(changed[0].to_string(), "changed Para at //@para.0: its text from 'One &' to '1 &'");
}

#[test]
fn a_root_that_is_no_global_element_gains_no_document_root() {
    let model = parse("<p:Para xmlns:p='urn:p'><b>two</b></p:Para>");
    assert_eq!(parse(&zoo::round_trip(&model)).object_count(), 2);
}

#[test]
fn text_from_json_is_saved_or_refused() {
    let with_text = |class: &str, rest: &str| {
        let heading = r#""$xml": [{"text": "a"}], "$document": {"followsXmlSchema": true}"#;
        Model::parse(schema(), Format::Json, &format!(r#"{{"eClass": "urn:p#//{class}", {heading}{rest}}}"#))
    };
    assert_eq!(with_text("Title", "").unwrap_err().message, "`Title` holds only its own text");
    zoo::round_trip(&with_text("Root", r#", "para": [{}]"#).unwrap());
}
