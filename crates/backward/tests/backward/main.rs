//! Small steps, whose preconditions are held to real runs on every model of up to three objects.
//! Generated chains are in `tests/properties`.

use backchain_backward::{Backward, Fault, Obstacle};
use backchain_engine::{Program, Step};
use backchain_lang::check::Environment;
use backchain_lang::core::{Metamodel, Query, RuleSet};
use backchain_model::{Model, Slot};
use std::sync::Arc;

fn numbers() -> Arc<Metamodel> {
    Metamodel::parse("numbers", "class N { n: Integer }").unwrap()
}

fn step(rules: &str) -> RuleSet {
    RuleSet::parse("Step", rules, &numbers(), &numbers(), false).unwrap()
}

fn constraint(text: &str) -> Query {
    Query::constraint(&Environment::of(&numbers()), text).unwrap()
}

/// Each list of up to three telling numbers, as a model.
fn models() -> Vec<Model> {
    const VALUES: [i64; 5] = [i64::MIN, -1, 0, 2, i64::MAX];
    let schema = numbers().schema.clone();
    let class = schema.class_named("N").unwrap();
    let feature = schema.feature_named(class, "n").unwrap();
    let model = |size: u32, code: usize| {
        let mut model = Model::new(schema.clone());
        for place in 0..size {
            let object = model.add(class).unwrap();
            model.set(object, feature, Slot::Integer(VALUES[code / 5usize.pow(place) % 5])).unwrap();
        }
        model
    };
    (0..=3).flat_map(|size| (0..5usize.pow(size)).map(move |code| model(size, code))).collect()
}

const NEGATE: &str = "rule R { from a: N (a.n <> 2) to b: N (n <- -a.n) }";
const DIVIDE: &str = "rule R { from a: N to b: N (n <- 4.div(a.n)) }";
const PAIR: &str = "rule R { from a: N, b: N (a.n < b.n) to c: N (n <- b.n - a.n) }";
const CLASH: &str = "rule R { from a: N (a.n > 0) to b: N } rule S { from a: N (a.n < 3) to b: N }";

#[test]
fn a_precondition_holds_exactly_where_the_chain_runs_and_meets_the_postcondition() {
    let posts =
        ["N.allInstances()->forAll(n > 0)", "N.allInstances()->size() = 1", "N.allInstances()->isUnique(n)"];
    for rules in [&[NEGATE][..], &[DIVIDE], &[PAIR], &[NEGATE, DIVIDE], &[PAIR, NEGATE]] {
        let steps = Vec::from_iter(rules.iter().copied().map(step));
        for post in posts.map(constraint) {
            let pre = Program::new(&Backward::new(&numbers(), &steps).precondition(&post).unwrap());
            let verdicts = Vec::from_iter(models().into_iter().map(|input| {
                let output = steps.iter().try_fold(input.clone(), |model, step| {
                    Step::new(step.clone()).attempt(&model).ok().map(|output| output.model)
                });
                let holds = output.is_some_and(|output| Program::new(&post).holds(&output) == Ok(true));
                assert_eq!(pre.holds(&input), Ok(holds), "{rules:?}\n{post}\n{input:?}");
                holds
            }));
            assert!(verdicts.contains(&true) && verdicts.contains(&false), "{rules:?}\n{post}");
        }
    }
}

#[test]
fn an_obligation_that_some_input_breaks_names_the_fault() {
    for (rules, fault) in [(DIVIDE, Fault::Invalid), (CLASH, Fault::Conflict)] {
        let mut broken = Backward::obligations(&step(rules)).unwrap();
        broken.retain(|each| {
            let program = Program::new(&each.constraint);
            each.fault != Fault::Idle && models().iter().any(|model| program.holds(model) != Ok(true))
        });
        assert_eq!(Vec::from_iter(broken.iter().map(|each| each.fault)), [fault]);
    }
}

#[test]
fn a_translation_that_is_told_to_stop_says_so() {
    let (source, steps, post) = (numbers(), [step(PAIR)], constraint("N.allInstances()->notEmpty()"));
    let refusal = Backward::new(&source, &steps).until(&|| true).precondition(&post).unwrap_err();
    assert_eq!(refusal.obstacle, Obstacle::Stopped);
}
