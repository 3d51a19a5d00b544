//! Tracts, with and without an implementation.

use crate::fixtures::{Double, marks, marks_at, points, value};
use backchain::Tract;
use backchain::prelude::*;
use backchain::solve::Settings;

type Specification = Tract<points::Model, marks::Model>;

fn one_to_one() -> Specification {
    let tract = tract!(points -> marks {
        source single { Point.allInstances()->size() = 1 }
        target single { Mark.allInstances()->size() = 1 }
    });
    tract.with(Settings { objects: 3, ..Settings::default() })
}

fn doubled() -> Specification {
    one_to_one().both("doubled", ocl!(points -> marks: Point.allInstances()->forAll(p | Mark.allInstances()->forAll(m | m.y = 2 * p.x))))
}

#[test]
fn an_implementation_is_tested_on_each_class() {
    let natural = doubled().target("natural", ocl!(marks: Mark.allInstances()->forAll(m | m.y >= 0)));
    let trials = natural.test::<Double>(&[&ocl!(points: Point.allInstances()->exists(p | p.x < 0))]).unwrap();
    assert_eq!(trials.iter().map(|trial| trial.broken.join(" ")).collect::<Vec<_>>(), ["natural", ""]);
    assert_eq!(trials.iter().map(|trial| trial.passed()).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_target_is_completed_to_its_sources_or_explained() {
    let sources = doubled().sources_for(marks_at(&[8]), 3).unwrap().others;
    assert_eq!(
        sources.iter().map(|source| value(source, "Point.allInstances().x->sum()")).collect::<Vec<_>>(),
        ["4"]
    );
    let blamed = doubled().why_no_source(&marks_at(&[7])).unwrap().to_string();
    assert!(blamed.contains("`doubled`"), "{blamed}");
}

#[test]
fn a_bijection_has_no_witness_against_it() {
    let same = one_to_one()
        .both("same", ocl!(points -> marks: Point.allInstances().x->sum() = Mark.allInstances().y->sum()));
    assert!(matches!(same.not_total(&[]).unwrap(), Outcome::NoneWithin(_)));
    assert!(matches!(same.not_functional().unwrap(), Outcome::NoneWithin(_)));
    assert!(matches!(same.not_injective().unwrap(), Outcome::NoneWithin(_)));
}

#[test]
fn absolute_values_give_a_witness_of_each_kind() {
    let root = one_to_one().both("root", ocl!(points -> marks: Point.allInstances()->forAll(p | Mark.allInstances()->forAll(m | m.y.abs() = p.x))));
    let negative = ocl!(points: Point.allInstances()->exists(p | p.x < 0));
    assert!(negative.holds(&root.not_total(&[&negative]).unwrap().model().unwrap().given));
    assert_eq!(root.not_functional().unwrap().model().unwrap().others.len(), 2);

    let size = one_to_one().both("size", ocl!(points -> marks: Point.allInstances()->forAll(p | Mark.allInstances()->forAll(m | m.y = p.x.abs()))));
    assert_eq!(size.not_injective().unwrap().model().unwrap().others.len(), 2);
}

#[test]
fn classes_that_correspond_are_proved_to_and_others_get_a_witness() {
    let source = ocl!(points: Point.allInstances()->exists(p | p.x > 2));
    let [right, wrong] = [
        ocl!(marks: Mark.allInstances()->exists(m | m.y > 4)),
        ocl!(marks: Mark.allInstances()->exists(m | m.y > 2)),
    ];
    let verdicts = doubled().mismatches(&[(&source, &right), (&source, &wrong)]).unwrap();
    assert!(matches!(verdicts[0], Outcome::Impossible), "{}", verdicts[0]);
    assert_model_eq!(verdicts[1].model().unwrap().1, marks_at(&[4]));
}

#[test]
fn both_sides_may_have_one_metamodel() {
    let kept = tract!(marks -> marks { target two { Mark.allInstances()->size() = 2 } });
    assert_eq!(kept.targets_for(marks_at(&[1, 2, 3]), 1).unwrap().others[0].len(), 2);
}
