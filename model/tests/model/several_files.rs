//! References between files.

use std::path::Path;

use backchain_model::{Format, Loader, Model, ObjId};

use crate::zoo::{self, file, named, values};

fn load(folder: &tempfile::TempDir, name: &str) -> Model {
    Model::load(zoo::schema(), folder.path().join(name)).unwrap()
}

fn follower(href: &str) -> String {
    file(&format!("<z:Animal name='Ada'><follows xsi:type='b:Owl' href='{href}'/></z:Animal>"))
}

#[test]
fn a_file_is_loaded_on_demand_and_found_again_from_a_copy() {
    let other = file("<b:Owl name='Bo' xmi:id='bo'><follows href='../main.xmi#/'/></b:Owl>");
    let folder =
        zoo::folder(&[("main.xmi", &follower("a%20b/other.xmi#bo")), ("a b/other.xmi", &other), ("c/x", "")]);
    let model = load(&folder, "main.xmi");
    assert_eq!(values(&model, named(&model, "Bo"), "follows"), ["Ada"]);
    assert_eq!((model.object_count(), model.document_order().len(), model.has_proxies()), (1, 1, false));
    for name in ["c/copy.xmi", "c/copy.json"] {
        model.save(folder.path().join(name)).unwrap();
        assert!(
            std::fs::read_to_string(folder.path().join(name)).unwrap().contains("\"../a%20b/other.xmi#bo\"")
        );
        zoo::assert_same(&load(&folder, name), &model);
    }
}

#[test]
fn a_reference_that_cannot_be_followed_survives() {
    for href in ["gone.xmi#//@animals.3", "pathmap://LIBRARY/x.xmi#id", "broken.xmi#/", "empty.xmi#nobody"] {
        let folder =
            zoo::folder(&[("main.xmi", &follower(href)), ("broken.xmi", "<z:Pen"), ("empty.xmi", &file(""))]);
        let model = load(&folder, "main.xmi");
        let target = model.reference(ObjId(0), zoo::feature("follows")).unwrap();
        assert_eq!(model.proxy(target), Some(href));
        assert!(model.to_text(Format::Xmi).unwrap().contains(&format!("xsi:type=\"b:Owl\" href=\"{href}\"")));
    }
}

#[test]
fn a_uri_is_mapped_to_a_file_or_a_folder() {
    let folder =
        zoo::folder(&[("main.xmi", &follower("lib:/x/owl.xmi#/")), ("owl.xmi", &file("<b:Owl name='Bo'/>"))]);
    let owl = folder.path().join("owl.xmi");
    for loader in [Loader::new().map("lib:/x/owl.xmi", owl), Loader::new().map("lib:/x/", folder.path())] {
        let model = loader.model(zoo::schema(), folder.path().join("main.xmi")).unwrap();
        assert_eq!(values(&model, ObjId(0), "follows"), ["Bo"]);
        assert!(model.to_text(Format::Xmi).unwrap().contains("href=\"lib:/x/owl.xmi#/\""));
    }
}

#[test]
fn a_child_in_another_file_keeps_its_place() {
    let main = file(
        "<z:Pen><animals href='owl.xmi#/'/><animals href='gone.xmi#/'/><animals name='Cy' follows='//@animals.2'/></z:Pen>",
    );
    let folder = zoo::folder(&[("main.xmi", &main), ("owl.xmi", &file("<b:Owl name='Bo'/>"))]);
    let model = load(&folder, "main.xmi");
    assert_eq!(values(&model, ObjId(0), "animals"), ["Bo", "gone.xmi#/", "Cy"]);
    assert_eq!(values(&model, named(&model, "Cy"), "follows"), ["Cy"]);
    assert_eq!(model.object_count(), 2);
    model.save(folder.path().join("copy.json")).unwrap();
    zoo::assert_same(&load(&folder, "copy.json"), &model);
}

#[test]
fn files_that_contain_each_other_make_a_finite_model() {
    let holding = |other| file(&format!("<z:Pen><pens href='{other}#/'/><pens href='{other}#/'/></z:Pen>"));
    let folder = zoo::folder(&[("a.xmi", &holding("b.xmi")), ("b.xmi", &holding("a.xmi"))]);
    assert_eq!(load(&folder, "a.xmi").document_order().len(), 2);
}

#[test]
fn given_documents_share_their_opposites() {
    let keeper = file("<z:Keeper name='Kim'><feeds href='b.xmi#/'/></z:Keeper>");
    let folder = zoo::folder(&[("a.xmi", &keeper), ("b.xmi", &file("<z:Animal name='Ada'/>"))]);
    let model = Loader::new()
        .documents(zoo::schema(), &[&folder.path().join("a.xmi"), &folder.path().join("b.xmi")])
        .unwrap();
    assert_eq!(values(&model, named(&model, "Ada"), "feeder"), ["Kim"]);
    assert_eq!(model.roots().len(), 2);
}

fn load_alone(path: &Path) -> Model {
    Model::load(Loader::new().schema_for(path, &[]).unwrap(), path).unwrap()
}

#[test]
fn a_schema_location_gives_the_metamodel_in_both_formats() {
    let metamodel = zoo::package("p", "<eClassifiers xsi:type='e:EClass' name='A'/>");
    let beside = "<p:A xmlns:p='urn:p' xsi:schemaLocation='urn:p meta/p.xmi'/>";
    let inside = format!(
        "<xmi:XMI xmlns:p='urn:p' xmlns:e='{}' xsi:schemaLocation='urn:p #/1'><p:A/>{metamodel}</xmi:XMI>",
        backchain_model::ECORE_URI
    );
    let folder =
        zoo::folder(&[("meta/p.xmi", &metamodel), ("beside.ecore", beside), ("inside.xmi", &inside)]);
    for name in ["beside.ecore", "inside.xmi"] {
        let model = load_alone(&folder.path().join(name));
        assert_eq!(model.describe(model.roots()[0]).split(' ').next(), Some("A"));
        model.save(folder.path().join("meta/copy.json")).unwrap();
        zoo::assert_same(&load_alone(&folder.path().join("meta/copy.json")), &model);
    }
}
