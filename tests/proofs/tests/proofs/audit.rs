//! The audit, against proofs that are wrong on purpose.

use crate::nodes::copying;
use backchain::dynamic::{Environment, Model, Query};
use backchain::solve::{Finder, Outcome, SolveError};

fn constraint(finder: &Finder, text: &str) -> Query {
    Query::constraint(&Environment::of(finder.metamodel()), text).unwrap()
}

/// A question whose derived constraint is wrong: it has no model, and the test that it stands for does.
fn mistranslated(test: fn(&Model) -> bool) -> Finder {
    let finder = copying().0.finder;
    let absurd = constraint(&finder, "Node.allInstances()->exists(a | a.n < a.n)");
    finder.require_derived("the claim", &absurd, move |model, _| test(model))
}

#[test]
fn a_wrong_translation_is_an_internal_error_that_saves_its_case() {
    let finder = mistranslated(|model| model.len() >= 3);
    assert_eq!(finder.refute_unaudited(), Ok(Ok(())));
    assert!(matches!(finder.refute(), Err(SolveError::Contradiction(_))));
    let Err(SolveError::Contradiction(contradiction)) = finder.find() else { panic!("it was not noticed") };
    let folder = contradiction.saved.unwrap();
    let saved = Model::load(finder.metamodel().schema.clone(), folder.join("model.xmi")).unwrap();
    assert_eq!(saved.len(), 3);
    assert!(std::fs::read_to_string(folder.join("question.txt")).unwrap().contains("a.n < a.n"));
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_scope_hides_nothing_from_the_audit() {
    let finder = mistranslated(|model| model.len() >= 2);
    let node = finder.metamodel().schema.class_named("Node").unwrap();
    let Err(SolveError::Contradiction(contradiction)) = finder.scope(node, 0..=1).find() else { panic!() };
    std::fs::remove_dir_all(contradiction.saved.unwrap()).unwrap();
}

#[test]
fn a_sound_proof_passes() {
    assert!(matches!(mistranslated(|_| false).find(), Ok(Outcome::Impossible)));
}

#[test]
fn the_samples_are_many_and_valid_and_have_extreme_values() {
    let finder = copying().0.finder;
    let linked = constraint(&finder, "Node.allInstances()->forAll(a | a.next <> a)");
    let samples = backchain::solve::Samples::new(&finder.clone().require("it", &linked), Default::default());
    let count = |text: &str| {
        let program = backchain::dynamic::Program::new(&constraint(&finder, text));
        samples.models().iter().filter(|model| program.holds(model) == Ok(true)).count()
    };
    assert!(samples.models().len() >= 300);
    assert_eq!(count("Node.allInstances()->exists(a | a.next = a)"), 0);
    for wanted in [
        "(a.n + 1).oclIsInvalid()",
        "(a.x * 2.0).oclIsInvalid()",
        "a.links->includes(a)",
        "a.parts->size() > 1",
    ] {
        assert!(count(&format!("Node.allInstances()->exists(a | {wanted})")) > 0, "{wanted}");
    }
}
