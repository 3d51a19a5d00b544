//! Running a chain backward, from an output to its inputs.

use crate::fixtures::{Double, Pipeline, ToBadges, ToPersons, file, marks_at, persons, points};
use backchain::prelude::*;

#[test]
fn arithmetic_is_undone() {
    let input = Double::run_backward(&marks_at(&[6, -4, 6])).unwrap().one().unwrap();
    let mut places: Vec<i64> = points::Point::all(&input).map(|point| point.x(&input)).collect();
    places.sort_unstable();
    assert_eq!(places, [-2, 3, 3]);
}

#[test]
fn an_output_that_no_input_gives_is_impossible() {
    assert!(matches!(
        Double::run_backward(&marks_at(&[2, 7])).unwrap().outcome().unwrap(),
        Outcome::Impossible
    ));
}

#[test]
fn the_empty_output_has_the_empty_input() {
    assert!(Double::run_backward(&marks_at(&[])).unwrap().one().unwrap().is_empty());
}

#[test]
fn names_are_split_and_families_are_rebuilt() {
    let output = persons::Model::load(file("people.xmi")).unwrap();
    // Either Hill woman can be the mother.
    let inputs = ToPersons::run_backward(&output).unwrap().take(2).unwrap();
    assert_eq!(inputs.len(), 2);
    for input in inputs {
        assert_model_eq!(ToPersons::run(&input).unwrap().model, output);
    }
}

#[test]
fn it_goes_through_every_step() {
    let output = ToBadges::run(&persons::Model::load(file("people.xmi")).unwrap()).unwrap().model;
    let input = Pipeline::run_backward(&output).unwrap().one().unwrap();
    assert_model_eq!(Pipeline::run(&input).unwrap().model, output);
}

#[test]
fn an_output_too_large_for_the_solver_is_inverted_piece_by_piece() {
    let output = marks_at(&Vec::from_iter((0..320).map(|index| 2 * index)));
    let input = Double::run_backward(&output).unwrap().one().unwrap();
    let mut places: Vec<i64> = points::Point::all(&input).map(|point| point.x(&input)).collect();
    places.sort_unstable();
    assert_eq!(places, Vec::from_iter(0..320));
    let odd = marks_at(&Vec::from_iter(0..320));
    assert!(matches!(Double::run_backward(&odd).unwrap().outcome().unwrap(), Outcome::Unknown(_)));
}
