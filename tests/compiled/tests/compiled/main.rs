//! Compiled and interpreted evaluation agree, failures included, on the macros that `build.rs` writes.

use backchain::dynamic::{Chain, Metamodel, Model, Program, Query};
use backchain::{Models, Term, Value};
use backchain_generator::{Generator, Options, seeds};
use backchain_properties::entries;
use std::sync::Arc;

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// A compiled transformation, and compiled expressions on its source.
struct Case {
    chain: &'static Chain,
    terms: Vec<Compiled>,
}

struct Compiled {
    query: Query,
    value: Box<dyn Fn(&Model) -> Value>,
}

fn term<M: Models>(term: &Term<M>) -> Compiled {
    let term = term.clone();
    Compiled {
        query: term.query().clone(),
        value: Box::new(move |model| term.evaluate(&M::from_dynamic(model.clone()).unwrap()).unwrap()),
    }
}

/// Some of them are large enough to be indexed.
fn models(metamodel: &Arc<Metamodel>) -> impl Iterator<Item = Model> {
    seeds(20)
        .map(|seed| Generator::new(seed, Options::ALL).model(metamodel, if seed % 10 == 9 { 40 } else { 6 }))
}

#[test]
fn expressions_agree() {
    for Case { chain, terms } in cases() {
        let interpreted: Vec<Program> = terms.iter().map(|term| Program::new(&term.query)).collect();
        for model in models(chain.source()) {
            for (term, program) in terms.iter().zip(&interpreted) {
                assert_eq!(Ok((term.value)(&model)), program.evaluate(&model), "{}\n{model:?}", term.query);
            }
        }
    }
}

#[test]
fn runs_agree() {
    let mut outcomes = [0; 2];
    for (index, Case { chain, .. }) in cases().into_iter().enumerate() {
        let interpreted = Chain::from(chain.steps()[0].transformation().clone());
        for model in models(chain.source()) {
            let [compiled, interpreted] =
                [chain, &interpreted].map(|chain| chain.attempt(&model).map(|output| entries(&output.model)));
            assert_eq!(compiled, interpreted, "case {index}\n{model:?}");
            outcomes[usize::from(compiled.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 0), "runs should both fail and succeed: {outcomes:?}");
}
