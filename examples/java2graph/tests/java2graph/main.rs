//! The paper's answers: eight classes, on which the tract and the implementation agree.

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
fn a_term_on_the_target_picks_an_input_for_each_number_of_colours() {
    let colours = JavaToGraph::classifier(&ocl!(graph: Node.allInstances().colour->asSet()->size())).unwrap();
    let classes = backchain::Find::any().scope::<java::NamedElement>(..=6).classify_by(&[colours]).unwrap();
    let sizes: Vec<_> =
        classes.iter().map(|class| (class.label(), class.outcome.model().map(|model| model.len()))).collect();
    // Three colours need three classes, with no, one and two members.
    let expected = [("0", Some(1)), ("1", Some(2)), ("2", Some(4)), ("3", Some(7)), ("other", None)];
    assert_eq!(sizes, expected.map(|(label, size)| (label.to_owned(), size)));
}
