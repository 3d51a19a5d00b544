//! Classifying the programs by the graphs that they give.

use backchain::prelude::*;
use java2graph::{JavaToGraph, graph, java};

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
