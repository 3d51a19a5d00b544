//! Classifying terms.

use crate::fixtures::{Double, library, marks, points};
use backchain::Find;
use backchain::prelude::*;
use backchain::solve::Class;

fn verdicts<M>(classes: &[Class<M>]) -> Vec<String> {
    let verdict = |class: &Class<M>| class.outcome.to_string().split(' ').next().unwrap().to_owned();
    classes.iter().map(|class| format!("{}: {}", class.label(), verdict(class))).collect()
}

#[test]
fn an_empty_class_has_a_verdict() {
    let [large, positive] = [
        ocl!(points: Point.allInstances()->exists(p | p.x > 9)),
        ocl!(points: Point.allInstances()->exists(p | p.x > 0)),
    ];
    let classes = Find::any().classify(&[&large, &positive]).unwrap();
    let expected =
        ["true, true: found", "true, false: impossible", "false, true: found", "false, false: found"];
    assert_eq!(verdicts(&classes), expected);
}

#[test]
fn an_integer_term_has_a_class_for_each_value() {
    let fullest = ocl!(library: Shelf.allInstances()->collect(s | s.items->size())->max());
    let classes = find(&ocl!(library: Shelf.allInstances()->notEmpty())).classify(&[&fullest]).unwrap();
    assert_eq!(verdicts(&classes)[..2], ["2: found", "3: found"]);
    assert!(matches!(classes[2].outcome, Outcome::Impossible | Outcome::NoneWithin(_)));
    assert_eq!(
        classes.iter().map(|class| class.outcome.model().map(|model| model.len())).collect::<Vec<_>>(),
        [Some(4), Some(5), None]
    );
}

#[test]
fn a_term_with_endless_values_ends_in_a_class_of_the_others() {
    let classes = Find::any()
        .scope::<points::Point>(1..=1)
        .classify(&[&ocl!(points: Point.allInstances().x->sum())])
        .unwrap();
    assert_eq!(verdicts(&classes).last().unwrap(), "other: found");
}

#[test]
fn a_term_may_be_on_the_target() {
    let terms = [
        ocl!(marks: Mark.allInstances()->exists(m | m.y = 6)),
        ocl!(marks: Mark.allInstances()->exists(m | m.y = 7)),
    ];
    let classes = Find::<points::Model>::any()
        .classify_by(&terms.map(|term| Double::classifier(&term).unwrap()))
        .unwrap();
    let expected =
        ["true, true: impossible", "true, false: found", "false, true: impossible", "false, false: found"];
    assert_eq!(verdicts(&classes), expected);
}

#[test]
fn a_term_of_another_type_is_refused() {
    let refusal = Find::any().classify(&[&ocl!(points: Point.allInstances())]).unwrap_err().to_string();
    assert!(refusal.contains("a Boolean or an Integer"), "{refusal}");
}
