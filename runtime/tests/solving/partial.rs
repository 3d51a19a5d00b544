//! Completing partial models.

use crate::fixtures::{Pipeline, ToBadges, ToPersons, badges, file, library, persons, value};
use backchain::Find;
use backchain::dynamic::{Model, Schema};
use backchain::prelude::*;

#[test]
fn the_objects_of_a_pattern_stay_distinct() {
    let given = partial!(library: a: Item (title = "Twin") -cites-> b: Book (pages = 7), c: Item (title = "Twin"), d: Item);
    let model = find(&given).one().unwrap();
    assert!(given.holds(&model) && model.violations().unwrap().is_empty());
    // Four items need two shelves and a library.
    assert_eq!((model.len(), &*value(&model, "Item.allInstances().cites->size()")), (7, "1"));
}

#[test]
fn a_file_may_lack_containers_and_values_and_use_abstract_classes() {
    let kept = partial!(library: a: Item (title = "Any") -cites-> b: Book (pages = 7));
    let models =
        Find::<library::Model>::any().completing_file(file("partial.xmi")).unwrap().take(10).unwrap();
    assert_eq!((models.len(), models[0].len()), (10, 4));
    assert!(models.iter().all(|model| kept.holds(model) && model.violations().unwrap().is_empty()));
}

#[test]
fn equal_objects_are_not_merged_and_a_given_order_is_kept() {
    let mut given = library::Model::new();
    let shelf = library::Shelf::new(&mut given);
    for title in ["c", "a", "c"] {
        let atlas = library::Atlas::new(&mut given);
        atlas.set_title(&mut given, title);
        shelf.add_items(&mut given, atlas);
    }
    let model = Find::any().completing(&given).one().unwrap();
    assert_eq!(model.len(), 5);
    assert_eq!(value(&model, "Shelf.allInstances()->any(true).items.title"), "Sequence{'c', 'a', 'c'}");
}

#[test]
fn a_valid_model_is_its_own_completion() {
    let whole =
        find(&ocl!(library: Book.allInstances()->select(b | b.cites->notEmpty())->size() = 4)).one().unwrap();
    assert_model_eq!(Find::any().completing(&whole).one().unwrap(), whole);
}

#[test]
fn a_partial_model_conforms_to_the_relaxed_metamodel() {
    let folder = tempfile::tempdir().unwrap();
    let relaxed = folder.path().join("relaxed.ecore");
    Find::<library::Model>::save_relaxed_metamodel(&relaxed).unwrap();
    assert!(Model::load(Schema::load(&relaxed).unwrap(), file("partial.xmi")).unwrap().breaches().is_empty());
    assert!(library::Model::load(file("partial.xmi")).is_err());
}

#[test]
fn a_partial_target_is_completed_through_its_precondition() {
    let mut wanted = badges::Model::new();
    badges::Badge::new(&mut wanted).set_text(&mut wanted, "Ms Ann Lee");
    let input = Pipeline::producing(&wanted).unwrap().one().unwrap();
    assert_eq!(input.len(), 3);
    assert_eq!(value(&input, "Family.allInstances()->any(true).mother.firstName"), "'Ann'");
}

#[test]
fn so_is_a_partial_model_in_the_middle_of_a_chain() {
    let sisters = partial!(persons: a: Female (fullName = "Jo May"), b: Female (fullName = "Amy May"));
    let input = find(&Pipeline::precondition_before::<ToBadges>(&sisters).unwrap()).one().unwrap();
    assert_eq!(input.len(), 4);
    assert!(sisters.holds(&ToPersons::run(&input).unwrap().model));
}

#[test]
fn other_values_may_come_before_and_between_the_given_ones() {
    use backchain::dynamic::{Environment, Format, Metamodel, Program, Query};
    use backchain::solve::{Extent, Finder};

    let lists =
        Metamodel::parse("lists", "class L { set: Integer[*] unordered, list: Integer[*] nonunique }")
            .unwrap();
    let ocl = |text| Query::constraint(&Environment::of(&lists), text).unwrap();
    let given = format!(
        "<L xmlns='{}' set='5' list='7 7 6'/>",
        lists.schema[lists.schema.packages().next().unwrap()].namespace()
    );
    let given = Model::parse(lists.schema.clone(), Format::Xmi, &given).unwrap();
    let wanted = ocl("L.allInstances()->forAll(l | l.set->asSequence()->first() = 1 and l.list->at(2) = 0)");
    let finder = Finder::new(&lists).completing(given, Extent::Partial).require("it", &wanted);
    let model = finder.find().unwrap().model().unwrap().clone();
    let least =
        ocl("L.allInstances()->forAll(l | l.set = Set{1, 5} and l.list->excluding(0) = Sequence{7, 7, 6})");
    assert_eq!(Program::new(&least).holds(&model), Ok(true));
}
