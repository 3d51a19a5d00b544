//! The guards of the specification cover each configuration once.

use backchain::dynamic::Metamodel;
use backchain::prelude::*;
use backchain::solve::Finder;
use simulink_to_c::{Specification, diagram};

#[test]
fn the_specification_is_proved_complete() {
    let verdicts = Specification::completeness().unwrap();
    assert!(verdicts.is_proved() && verdicts.0.len() == 8, "{verdicts}");
}

/// The gap is there whatever the invariants say, and without them a model is found at once.
#[test]
fn taking_a_template_out_gives_the_missing_configuration() {
    let mut metamodel = Metamodel::clone(&diagram::Model::metamodel());
    metamodel.invariants.clear();
    let set = Specification::set().without("Test.Above").unwrap();
    let verdicts = patterns::completeness(&set, &Finder::new(&metamodel.into())).unwrap();
    let missing: Vec<_> = verdicts.0.iter().flat_map(|group| &group.missing).collect();
    assert_eq!(missing.len(), 1, "{verdicts}");
    assert_eq!(missing[0].condition, "s.criterion = Criterion::above");
    let model = diagram::Model::from_dynamic(missing[0].model.clone()).unwrap();
    assert!(diagram::Switch::all(&model).any(|block| block.criterion(&model) == diagram::Criterion::Above));
}
