//! References between files.

use std::path::Path;

use backchain_model::{Format, Loader, Model, ObjId, Slot};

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

const WHOLE: &str = "<z:Pen name='main'><animals href='parts/owl.xmi#/1'/><animals name='Cy' follows='parts/owl.xmi#/1'/></z:Pen>";
const PART: &str =
    "<z:Keeper name='Kim'/><b:Owl name='Bo'><follows href='../main.xmi#//@animals.1'/></b:Owl>";

fn split_model() -> tempfile::TempDir {
    zoo::folder(&[("main.xmi", &file(WHOLE)), ("parts/owl.xmi", &file(PART)), ("new/x", "")])
}

#[test]
fn a_child_in_another_file_has_its_place_and_its_container() {
    let folder = split_model();
    let model = load(&folder, "main.xmi");
    assert_eq!(values(&model, ObjId(0), "animals"), ["Bo", "Cy"]);
    assert_eq!(model.container(named(&model, "Bo")), Some(ObjId(0)));
    assert_eq!(model.file_of(named(&model, "Bo")), Some(&*folder.path().join("parts/owl.xmi")));
    assert_eq!(
        (model.object_count(), model.document_order().len(), model.is_self_contained()),
        (2, 3, false)
    );
    zoo::assert_same(
        &Model::parse(zoo::schema(), Format::Xmi, &model.to_text(Format::Xmi).unwrap()).unwrap(),
        &model,
    );
}

#[test]
fn a_changed_child_is_saved_beside_a_new_file_and_over_its_own_in_place() {
    let folder = split_model();
    let (mut model, part) = (load(&folder, "main.xmi"), folder.path().join("parts/owl.xmi"));
    model.set(named(&model, "Bo"), zoo::feature("legs"), Slot::Integer(9)).unwrap();
    for (name, beside) in [("new/out.xmi", "new/out.owl.xmi"), ("copy.json", "copy.owl.json")] {
        model.save(folder.path().join(name)).unwrap();
        assert!(folder.path().join(beside).is_file());
        zoo::assert_same(&load(&folder, name), &model);
    }
    assert!(model.save(&part).unwrap_err().message.contains("another of the model's files"));
    assert_eq!(std::fs::read_to_string(&part).unwrap(), file(PART));
    model.save(folder.path().join("main.xmi")).unwrap();
    zoo::assert_same(&load(&folder, "main.xmi"), &model);
    assert!(["Kim", "legs=\"9\""].iter().all(|text| std::fs::read_to_string(&part).unwrap().contains(text)));
}

#[test]
fn a_child_that_cannot_be_had_fails_the_load() {
    let holding = |hrefs: &[&str]| {
        file(&format!(
            "<z:Pen>{}</z:Pen>",
            String::from_iter(hrefs.iter().map(|href| format!("<pens href='{href}'/>")))
        ))
    };
    for (hrefs, cause) in [
        (&["gone.xmi#/"][..], "gone.xmi: cannot read"),
        (&["cut.xmi#/"], "cut.xmi:1"),
        (&["pen.xmi#nobody"], "no such object"),
        (&["pen.xmi#/", "pen.xmi#/"], "has a container already"),
        (&["back.xmi#/"], "would contain itself"),
        (&["deep.xmi#/"], "gone.xmi: cannot read"),
    ] {
        let folder = zoo::folder(&[
            ("main.xmi", &holding(hrefs)),
            ("cut.xmi", "<z:Pen"),
            ("pen.xmi", &holding(&[])),
            ("back.xmi", &holding(&["main.xmi#/"])),
            ("deep.xmi", &holding(&["gone.xmi#/"])),
        ]);
        let error = Model::load(zoo::schema(), folder.path().join("main.xmi")).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn a_missing_file_is_not_taken_for_another_of_its_name() {
    let folder = zoo::folder(&[
        ("app/main.xmi", &follower("../lib/main.xmi#/")),
        ("b/other.xmi", &follower("../lib/main.xmi#/")),
    ]);
    let paths = ["app/main.xmi", "b/other.xmi"].map(|name| folder.path().join(name));
    let model = Loader::new().documents(zoo::schema(), &[&paths[0], &paths[1]]).unwrap();
    assert_eq!(model.unresolved().len(), 2);
    assert!(model.unresolved().iter().all(|(_, cause)| cause.contains("lib/main.xmi: cannot read")));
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
