//! What `diff` heeds, and how it words what it finds.

use backchain_model::{diff, fingerprint, shape_fingerprint};

use crate::zoo;

fn lines(a: &str, b: &str) -> Vec<String> {
    diff(&zoo::model(a), &zoo::model(b)).iter().map(ToString::to_string).collect()
}

const PENS: &str = r#"
    <z:Pen name="north">
      <animals name="Ada" follows="/0/@animals.1"/><animals name="Bo" legs="2"/><animals name="Cy"/>
      <keeper name="Kim" feeds="/0/@animals.0"/>
    </z:Pen>
    <z:Pen name="south"><pens name="pond"><animals name="Di"/></pens></z:Pen>"#;

fn after(old: &str, new: &str) -> Vec<String> {
    lines(PENS, &PENS.replace(old, new))
}

#[test]
fn ids_defaults_and_unordered_order_are_ignored() {
    let a = r#"<z:Animal xmi:id="a" legs="4" meals="1 2" friends="b c" mood="calm"/>
        <z:Animal xmi:id="b" name="b"/><z:Animal xmi:id="c" name="c"/>"#;
    let b = r#"<z:Animal name="c"/><z:Animal name="b"/><z:Animal meals="2 1" friends="/0 /1"/>"#;
    assert_eq!(lines(a, b), [""; 0]);
    assert_eq!(fingerprint(&zoo::model(a)), fingerprint(&zoo::model(b)));
}

#[test]
fn a_changed_value_is_one_line() {
    assert_eq!(
        after("legs=\"2\"", "legs=\"3\""),
        ["changed Animal 'Bo' at /0/@animals.1: `legs` from 2 to 3"]
    );
    assert_eq!(after("north", "east"), ["changed Pen 'north' at /0: `name` from 'north' to 'east'"]);
    assert_eq!(
        after("name=\"Cy\"", "name=\"Cy\" tame=\"false\""),
        ["changed Animal 'Cy' at /0/@animals.2: `tame` from unset to false"]
    );
}

#[test]
fn a_changed_link_is_one_line_even_with_an_opposite() {
    assert_eq!(
        after("follows=\"/0/@animals.1\"", "follows=\"/0/@animals.2\""),
        [
            "changed Animal 'Ada' at /0/@animals.0: `follows` from Animal 'Bo' at /0/@animals.1 to Animal 'Cy' at /0/@animals.2"
        ]
    );
    assert_eq!(
        after(" feeds=\"/0/@animals.0\"", ""),
        ["changed Animal 'Ada' at /0/@animals.0: `feeder` loses Keeper 'Kim' at /0/@keeper"]
    );
}

#[test]
fn a_subtree_comes_or_goes_in_one_line() {
    let pond = r#"<pens name="pond"><animals name="Di"/></pens>"#;
    assert_eq!(after(pond, ""), ["removed Pen 'pond' at /1/@pens.0, with 1 object inside"]);
    assert_eq!(
        after("<animals name=\"Di\"/>", "<animals legs=\"0\"/><animals name=\"Di\"/>"),
        ["added Animal at /1/@pens.0/@animals.0, with legs = 0"]
    );
}

#[test]
fn moves_and_new_orders_are_named() {
    assert_eq!(
        after("<animals name=\"Di\"/></pens>", "</pens><animals name=\"Di\"/>"),
        ["moved Animal 'Di' at /1/@pens.0/@animals.0 to `animals` of Pen 'south' at /1"]
    );
    let pen = |names: [&str; 2]| {
        format!("<z:Pen><animals name='{}'/><animals name='{}'/></z:Pen>", names[0], names[1])
    };
    assert_eq!(
        lines(&pen(["a", "b"]), &pen(["b", "a"])),
        [
            "reordered Pen at /: `animals` now has Animal 'b' at //@animals.1 before Animal 'a' at //@animals.0"
        ]
    );
}

#[test]
fn one_change_among_objects_that_look_alike_is_one_line() {
    let pen = |odd: &str| format!("<z:Pen>{0}<animals {odd}/>{0}</z:Pen>", "<animals/>".repeat(20));
    assert_eq!(lines(&pen("legs='1'"), &pen("")), ["changed Animal at //@animals.20: `legs` from 1 to 4"]);
    assert_eq!(lines(&pen(""), &pen("follows='//@animals.3'")).len(), 1);
}

#[test]
fn a_late_change_in_a_long_list_is_shown() {
    let animal = |last: &str| format!("<z:Animal tricks='a b c d e f g {last}'/>");
    assert_eq!(
        lines(&animal("h"), &animal("i")),
        ["changed Animal at /: `tricks` at position 7 from 'h' to 'i'"]
    );
}

#[test]
fn objects_of_other_files_go_by_address() {
    let animal = |id: &str| format!("<z:Animal><follows href='urn:far#{id}'/></z:Animal>");
    assert_eq!(lines(&animal("a"), &animal("a")), [""; 0]);
    assert_eq!(
        lines(&animal("a"), &animal("b")),
        ["changed Animal at /: `follows` from Animal at urn:far#a to Animal at urn:far#b"]
    );
}

#[test]
fn a_shape_has_links_but_no_values() {
    let [plain, renamed, relinked] =
        [PENS.into(), PENS.replace("Ada", "Eve"), PENS.replace("@animals.1", "@animals.2")]
            .map(|text| zoo::model(&text));
    assert_ne!(fingerprint(&plain), fingerprint(&renamed));
    assert_eq!(shape_fingerprint(&plain), shape_fingerprint(&renamed));
    assert_ne!(shape_fingerprint(&plain), shape_fingerprint(&relinked));
}
