//! The paper's answers: eight classes, and a target invariant that was too strict.

use backchain::prelude::*;
use java2graph::{JavaToGraph, god_class, graph, java, ring_of_three, three_kinds, tract};

#[test]
fn three_terms_give_eight_classes_on_which_the_tract_and_the_implementation_agree() {
    let trials = tract().test::<JavaToGraph>(&[&three_kinds(), &god_class(), &ring_of_three()]).unwrap();
    assert_eq!(trials.len(), 8);
    for (index, trial) in trials.into_iter().enumerate() {
        assert!(trial.passed(), "{:?}", trial.broken);
        let source = trial.class.outcome.into_model::<()>().unwrap();
        let values = [three_kinds(), god_class(), ring_of_three()].map(|term| term.holds(&source));
        assert_eq!(values, [4, 2, 1].map(|bit| index & bit == 0));
        // The program, its classes, and an attribute for each reference that a term needs.
        assert_eq!(source.len(), [8, 6, 7, 4, 8, 2, 7, 1][index]);
        let expected = trial.run.unwrap().unwrap().model;
        assert_model_eq!(tract().targets_for(source, 1).unwrap().others[0], expected);
    }
}

#[test]
fn asking_for_positive_sizes_leaves_a_class_with_no_reference_without_a_node() {
    let strict = tract().target("positive", ocl!(graph: Node.allInstances()->forAll(n | n.size > 0)));
    let source = strict.not_total(&[&god_class()]).unwrap().into_model::<()>().unwrap().given;
    assert!(ocl!(java: Class.allInstances()->exists(c | c.references->isEmpty())).holds(&source));
}

#[test]
fn the_kinds_of_classes_correspond_to_shapes_and_not_to_colours() {
    let is_final = ocl!(java: Class.allInstances()->exists(c | c.kind = Kind::finalClass));
    let square = ocl!(graph: Node.allInstances()->exists(n | n.shape = Shape::square));
    let green = ocl!(graph: Node.allInstances()->exists(n | n.colour = Colour::green));
    let small = tract().with(backchain::solve::Settings { objects: 2, ..Default::default() });
    let verdicts = small.mismatches(&[(&is_final, &square), (&is_final, &green)]).unwrap();
    assert!(matches!(verdicts[0], Outcome::Impossible | Outcome::NoneWithin(_)), "{}", verdicts[0]);
    let (source, target) = verdicts[1].model().unwrap();
    assert_ne!(is_final.holds(source), green.holds(target));
}

#[test]
fn a_term_on_the_target_picks_an_input_for_each_number_of_colours() {
    let colours = JavaToGraph::classifier(&ocl!(graph: Node.allInstances().colour->asSet()->size())).unwrap();
    let classes = backchain::Find::any().scope::<java::NamedElement>(..=6).classify_by(&[colours]).unwrap();
    let sizes: Vec<_> =
        classes.iter().map(|class| (class.label(), class.outcome.model().map(|model| model.len()))).collect();
    // Three colours need three classes, with no, one and two members.
    let expected = [("0", Some(1)), ("1", Some(2)), ("2", Some(4)), ("3", Some(7)), ("other", None)];
    assert_eq!(sizes, expected.map(|(label, size)| (label.to_owned(), size)));
}
