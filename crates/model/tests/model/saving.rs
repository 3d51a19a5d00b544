//! A save replaces a file whole, or not at all.

use backchain_model::{Format, Model, ObjId, Slot, replace_file};

use crate::zoo;

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    let folder = zoo::folder(&[("out.xmi", "old")]);
    let path = folder.path().join("out.xmi");
    let mut model = zoo::model(&"<z:Pen name='enough to fill a buffer'/>".repeat(10_000));
    model.set(ObjId(9_999), zoo::feature("name"), Slot::String("\0")).unwrap();
    assert!(model.save(&path).unwrap_err().message.contains("at /9999 holds U+0000, which XML cannot"));
    assert!(replace_file(&path, |_| Err(std::io::Error::other("full"))).is_err());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    model.save(path.with_extension("json")).unwrap();
}

#[cfg(unix)]
#[test]
fn a_save_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = zoo::folder(&[("real.xmi", "old")]);
    let (real, link) = (folder.path().join("real.xmi"), folder.path().join("link.xmi"));
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    zoo::model("<z:Pen/>").save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(Model::load(zoo::schema(), real).unwrap().object_count(), 1);
}

#[test]
fn a_control_character_makes_the_file_xml_1_1() {
    let text = zoo::model("<z:Pen name='&#1;'/>").to_text(Format::Xmi).unwrap();
    assert!(text.starts_with("<?xml version=\"1.1\"") && text.contains("&#x1;"));
}

#[test]
fn a_name_that_xml_forbids_is_refused() {
    let schema = zoo::small_schema("<eClassifiers xsi:type='e:EClass' name='Two Words'/>");
    let model = Model::parse(schema, Format::Json, r#"{"eClass": "urn:p#//Two Words"}"#).unwrap();
    assert!(
        model.to_text(Format::Xmi).unwrap_err().message.contains("does not allow the name `p:Two Words`")
    );
}

#[test]
fn a_decimal_keeps_its_digits_until_it_changes() {
    let schema = zoo::small_schema(
        "<eClassifiers xsi:type='e:EClass' name='A'><eStructuralFeatures xsi:type='e:EAttribute' name='x' eType='E:EBigDecimal'/></eClassifiers>",
    );
    let x = schema.features().next().unwrap();
    let mut model = Model::parse(schema, Format::Xmi, "<A x='0.12345678901234567890120'/>").unwrap();
    assert!(zoo::round_trip(&model).contains("x=\"0.12345678901234567890120\""));
    model.set(ObjId(0), x, Slot::Real(0.5)).unwrap();
    assert!(zoo::round_trip(&model).contains("x=\"0.5\""));
}

#[test]
fn decimals_that_are_one_real_keep_their_own_digits() {
    let schema = zoo::small_schema(
        "<eClassifiers xsi:type='e:EClass' name='A'><eStructuralFeatures xsi:type='e:EAttribute' name='x' upperBound='-1' unique='false' eType='E:EBigDecimal'/></eClassifiers>",
    );
    let digits = ["0.10000000000000000001", "0.10000000000000000002", "1.50", "1.5"];
    let model = Model::parse(schema.clone(), Format::Xmi, &format!("<A x='{}'/>", digits.join(" "))).unwrap();
    let saved: String = zoo::round_trip(&model).split_whitespace().collect();
    assert!(saved.contains(&digits.map(|each| format!("<x>{each}</x>")).concat()), "{saved}");

    let without_positions =
        r#"{"eClass": "urn:p#//A", "x": [2.0, 1.5], "$xml": [{"digits": ["x", "1.50"]}]}"#;
    assert!(
        zoo::round_trip(&Model::parse(schema, Format::Json, without_positions).unwrap())
            .contains("<x>1.50</x>")
    );
}

#[test]
fn a_link_to_an_object_that_would_not_be_saved_is_refused() {
    let schema = zoo::small_schema(
        "<eClassifiers xsi:type='e:EClass' name='A'><eStructuralFeatures xsi:type='e:EReference' name='to' eType='#//A'/>
           <eStructuralFeatures xsi:type='e:EReference' name='cache' eType='#//A' containment='true' transient='true'/></eClassifiers>",
    );
    let saved = |text| Model::parse(schema.clone(), Format::Xmi, text).unwrap().to_text(Format::Xmi);
    assert!(!saved("<A><cache to='/'/></A>").unwrap().contains("cache"));
    assert!(saved("<A to='//@cache'><cache/></A>").unwrap_err().message.contains("which is transient"));
}
