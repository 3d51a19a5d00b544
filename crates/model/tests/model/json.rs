//! JSON in the form of emfjson, and serde.

use backchain_model::{Format, Model, ObjId};
use serde_json::{Value, json};

use crate::zoo;

fn pen() -> Model {
    zoo::model(
        "<z:Pen xmi:id='p'><animals xsi:type='b:Owl' legs='2' weight='NaN' tame='true' diet='meat' meals='0.5' follows='//@animals.0'/>
           <signs key='a' value='b'/></z:Pen>",
    )
}

fn expected() -> Value {
    let owl = "http://example.org/zoo#//birds/Owl";
    json!({
        "eClass": "http://example.org/zoo#//Pen",
        "_id": "p",
        "animals": [{
            "eClass": owl, "legs": 2, "weight": "NaN", "tame": true, "diet": "raw meat", "meals": [0.5],
            "follows": { "eClass": owl, "$ref": "//@animals.0" },
        }],
        "signs": { "a": "b" },
    })
}

#[test]
fn a_file_is_in_the_form_of_emfjson() {
    assert_eq!(serde_json::from_str::<Value>(&pen().to_text(Format::Json).unwrap()).unwrap(), expected());
}

#[test]
fn serde_has_the_same_form() {
    assert_eq!(serde_json::to_value(pen()).unwrap(), expected());
    zoo::assert_same(&Model::deserialize(zoo::schema(), expected()).unwrap(), &pen());
}

#[test]
fn members_come_in_any_order_and_classes_may_be_implied() {
    let text = r#"[{"animals": [{"n\u0061me": "A\"}", "tricks": null, "follows": {"$ref": "a"}, "_id": "a"}],
        "eClass": "http://example.org/zoo#//Pen"}]"#;
    let model = Model::parse(zoo::schema(), Format::Json, text).unwrap();
    zoo::assert_same(&model, &zoo::model("<z:Pen><animals name='A\"}' follows='//@animals.0'/></z:Pen>"));
    assert_eq!(model.line(ObjId(1)), Some(1));
}

#[test]
fn features_may_have_the_names_of_the_formats_own_keys() {
    let attribute =
        |name| format!("<eStructuralFeatures xsi:type='e:EAttribute' name='{name}' eType='E:EString'/>");
    let schema = zoo::small_schema(&format!(
        "<eClassifiers xsi:type='e:EClass' name='A'>{}
         <eStructuralFeatures xsi:type='e:EReference' name='a' eType='#//A' containment='true'/></eClassifiers>",
        ["eClass", "_id", "href", "xmlns"].map(attribute).concat()
    ));
    let model = Model::parse(
        schema,
        Format::Xmi,
        "<A><a xmi:id='w' eClass='x' _id='y' href='z'/><xmlns>n</xmlns></A>",
    )
    .unwrap();
    assert!(zoo::round_trip(&model).contains(r#"<a xmi:id="w" eClass="x" _id="y" href="z"/>"#));
}
