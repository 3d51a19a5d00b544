//! The forms that XMI takes.

use backchain_model::{Format, Loader, Model, ObjId, Slot};

use crate::zoo::{self, NAMESPACES, feature, named, values};

fn parse(text: &str) -> Model {
    Model::parse(zoo::schema(), Format::Xmi, text).unwrap()
}

#[test]
fn a_saved_file_is_in_the_form_of_emf() {
    let model = zoo::model(
        "<z:Pen><keeper feeds='//@animals.0'/><animals xsi:type='b:Owl' diet='meat' legs='4' tricks='a b'/></z:Pen>",
    );
    let expected = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<z:Pen xmi:version="2.0" {NAMESPACES}>
  <animals xsi:type="b:Owl" diet="raw meat" feeder="//@keeper">
    <tricks>a</tricks>
    <tricks>b</tricks>
  </animals>
  <keeper feeds="//@animals.0"/>
</z:Pen>
"#
    );
    assert_eq!(model.to_text(Format::Xmi).unwrap(), expected);
}

#[test]
fn every_form_of_reference_is_followed() {
    let forms = ["follows='/0/@animals.1'", "follows='#//@animals.1'", "follows='bo'", "follows='#b%6F'"];
    let keyed = ["follows=\"//@animals[name='Bo%20B']\""].into_iter();
    let elements = ["<follows href='#bo'/>", "<follows xmi:idref='bo'/>", "<follows> bo </follows>"];
    let attributes = forms.into_iter().chain(keyed).map(|form| (form, ""));
    for (attribute, element) in attributes.chain(elements.map(|form| ("", form))) {
        let model = zoo::model(&format!(
            "<z:Pen><animals name='Ada' {attribute}>{element}</animals><animals name='Bo B' xmi:id='bo'/></z:Pen><z:Pen/>"
        ));
        assert_eq!(values(&model, named(&model, "Ada"), "follows"), ["Bo B"], "{attribute}{element}");
    }
}

#[test]
fn an_id_attribute_names_its_object_and_one_end_gives_the_other() {
    let model = zoo::model("<z:Animal name='Ada' feeder='k7'/><z:Keeper name='Kim' badge='k7'/>");
    assert_eq!(values(&model, named(&model, "Kim"), "feeds"), ["Ada"]);
    assert!(zoo::round_trip(&model).contains("feeder=\"k7\""));
}

#[test]
fn a_containment_may_name_its_children() {
    let model = zoo::model("<z:Pen name='north' animals='a'/><z:Animal xmi:id='a' name='Ada'/>");
    assert_eq!(values(&model, named(&model, "Ada"), "pen"), ["north"]);
    assert_eq!(model.roots().len(), 1);
}

#[test]
fn values_come_as_attributes_or_elements() {
    let model = zoo::model(
        "<z:Animal weight='1.5E3d' tame='TRUE' cells='+12'><name> a&#10;<![CDATA[<b>\r\n]]>&lt;<!-- no -->c</name>
           <call xsi:nil='true'/><tricks/><tricks xsi:nil='true'/><tricks>x y</tricks></z:Animal>",
    );
    let read = |name| values(&model, ObjId(0), name);
    assert_eq!(
        ["weight", "tame", "cells", "name"].map(read),
        [["1500.0"], ["true"], ["12"], [" a\n<b>\n<c"]]
    );
    assert_eq!(read("tricks"), ["", "null", "x y"]);
    assert_eq!(model.get(ObjId(0), feature("call")), Slot::Null);
    zoo::round_trip(&model);
}

#[test]
fn prefixes_and_spacing_change_nothing() {
    let usual = zoo::model("<z:Pen name='a b'><animals xsi:type='b:Owl' name='Ada' legs='2'/></z:Pen>");
    let variants = [
        "<Pen xmlns='http://example.org/zoo' name = \"a\r\nb\" >\r\n<animals legs='2' name='Ada' s:type='Owl'
           xmlns='http://example.org/zoo/birds' xmlns:s='http://www.w3.org/2001/XMLSchema-instance'></animals ></Pen>",
        "<?xml version='1.0'?><!-- c --><!DOCTYPE x [<!ENTITY a 'A&d;'><!ENTITY d 'da'>]><?pi?>
         <x:XMI xmlns:x='http://schema.omg.org/spec/XMI/2.1' xmlns:z='http://example.org/zoo/birds' xmlns:b='zoo'>
         <b:Pen name='a&#32;b'><animals x:type='z:Owl' name='&a;' legs='2'/></b:Pen></x:XMI><!-- d -->",
    ];
    variants.into_iter().for_each(|text| zoo::assert_same(&parse(text), &usual));
}

#[test]
fn encodings_change_nothing() {
    let text =
        |label: &str| format!("<?xml version='1.0' encoding='{label}'?><z:Pen {NAMESPACES} name='é\u{93}'/>");
    let wide = |text: String, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let narrow = |label| text(label).chars().map(|c| c as u8).collect();
    let files: [(Vec<u8>, &str); 6] = [
        (format!("\u{feff}{}", text("UTF-8")).into(), "é\u{93}"),
        (wide(format!("\u{feff}{}", text("UTF-16")), u16::to_le_bytes), "é\u{93}"),
        (wide(format!("\u{feff}{}", text("UTF-16")), u16::to_be_bytes), "é\u{93}"),
        (wide(text("UTF-16BE"), u16::to_be_bytes), "é\u{93}"),
        (narrow("ISO-8859-1"), "é\u{93}"),
        (narrow("windows-1252"), "é“"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for (bytes, name) in files {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(Model::load(zoo::schema(), &file).unwrap().label(ObjId(0)), Some(name));
    }
}

#[test]
fn a_file_may_have_no_roots() {
    let model = zoo::model("");
    assert_eq!(parse(&zoo::round_trip(&model)).object_count(), 0);
}

#[test]
fn each_object_knows_its_line() {
    let model = zoo::model("<z:Pen\r\nname='north'>\r\n\r\n<animals name='Ada'/></z:Pen>");
    assert_eq!(["north", "Ada"].map(|name| model.line(named(&model, name))), [Some(2), Some(5)]);
}

#[test]
fn ids_and_extensions_survive() {
    let saved = zoo::round_trip(&zoo::model(
        "<xmi:Documentation exporter='tool'/><z:Pen xmi:id='p' xmi:uuid='u-1' xmlns:t='urn:tool'>
           <xmi:Extension extender='tool'><t:note at='1'>a &amp; b</t:note></xmi:Extension></z:Pen>",
    ));
    let kept = [
        "xmi:id=\"p\"",
        "xmi:uuid=\"u-1\"",
        "exporter='tool'/>",
        "xmlns:t=\"urn:tool\"",
        "<t:note at='1'>a &amp; b<",
    ];
    assert!(kept.iter().all(|part| saved.contains(part)), "{saved}");
}

#[test]
fn an_object_inside_a_plain_reference_stays_there() {
    let mut model = zoo::model(
        "<z:Animal name='Ada' prey='bo'><friends xmi:id='bo' name='Bo'><follows name='Cy' prey='//@friends.0/@follows'/></friends></z:Animal>",
    );
    let [ada, bo, cy] = ["Ada", "Bo", "Cy"].map(|name| named(&model, name));
    assert_eq!((model.document_order(), model.container(bo)), (&[ada, bo, cy][..], Some(ada)));
    assert_eq!(model.object_count(), 1);
    zoo::round_trip(&model);
    model.unset(ada, feature("friends")).unwrap();
    assert_eq!(model.roots(), [ada, bo]);
}

#[test]
fn a_smaller_metamodel_skips_and_counts_the_rest() {
    let text = zoo::file(
        "<z:Pen area='3'><animals xsi:type='z:Fish' xmi:id='f'><fins/></animals>
           <animals name='Ada' diet='algae' friends='f /0/@animals.2'/><animals name='Bo'/><gate><lock/></gate></z:Pen><z:Shop/>",
    );
    let folder = zoo::folder(&[("big.xmi", &text)]);
    let source = folder.path().join("big.xmi");
    let model = Loader::new().skip_unknown().model(zoo::schema(), &source).unwrap();
    let expected = "<z:Pen><animals name='Ada' friends='//@animals.1'/><animals name='Bo'/></z:Pen>";
    zoo::assert_same(&model, &zoo::model(expected));
    // An attribute, five elements, a literal and a reference.
    assert_eq!(model.documents()[0].skipped, 8);
    assert!(
        model.save(folder.path().join("./big.xmi")).unwrap_err().message.contains("would lose the 8 parts")
    );
    assert_eq!(std::fs::read_to_string(source).unwrap(), text);
    model.save(folder.path().join("small.xmi")).unwrap();
}
