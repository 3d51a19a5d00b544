//! A translation grows in step with its rules, and ends when it is told to.

use backchain_backward::{Backward, Fault, Obstacle};
use backchain_engine::{Chain, Program};
use backchain_generator::{Values, all_models};
use backchain_lang::core::{Metamodel, RuleSet};
use backchain_model::{Model, Slot};
use std::sync::atomic::{AtomicUsize, Ordering};

fn step(classes: &str, count: usize, rule: impl Fn(usize) -> String) -> RuleSet {
    let metamodel = Metamodel::parse("m", classes).unwrap();
    let rules: String = (0..count).map(|index| format!("rule R{index} {{ {} }}\n", rule(index))).collect();
    RuleSet::parse("Step", &rules, &metamodel, &metamodel, false).unwrap()
}

/// Each rule takes one class of a chain of subclasses.
fn deep(count: usize) -> RuleSet {
    let class =
        |index: usize| format!("class A{}: A{index} {{ r{index}: A{}[0..1] }}\n", index + 1, index + 1);
    let classes = format!("class A0 {{ }}\n{}", (0..count).map(class).collect::<String>());
    step(&classes, count, |index| {
        let class = format!("A{}", index + 1);
        format!("from s: {class} (s.oclIsTypeOf({class})) to t: {class} (r{index} <- s.r{index})")
    })
}

const TREE: &str = "class A { n: Integer, contains parts: A[*] }";

/// Each rule takes one value.
fn by_value(count: usize) -> RuleSet {
    step(TREE, count, |index| format!("from s: A (s.n = {index}) to t: A (parts <- s.parts)"))
}

/// Each rule takes some values, and a few of them one of the next rule's too. No two guards plainly
/// exclude each other.
fn by_range(count: usize) -> RuleSet {
    step(TREE, count, |index| {
        let end = 2 * index + if index % 3 == 1 { 3 } else { 2 };
        format!("from s: A (s.n.abs() >= {} and s.n < {end}) to t: A (n <- s.n)", 2 * index)
    })
}

#[test]
fn twice_the_rules_give_little_more_than_twice_the_checks() {
    for module in [deep, by_value, by_range] {
        let [small, large] = [30, 60].map(|count| {
            let steps = [module(count)];
            Backward::new(&steps[0].source, &steps).unsimplified().succeeds().unwrap().size()
        });
        assert!(2 * large <= 5 * small, "{small} nodes became {large}");
    }
}

#[test]
fn many_rivals_are_checked_exactly() {
    let step = by_range(31);
    let obligations = Backward::obligations(&step).unwrap();
    let conflicts = obligations.iter().filter(|each| each.fault == Fault::Conflict);
    let programs: Vec<Program> = conflicts.map(|each| Program::new(&each.constraint)).collect();
    assert_eq!(programs.len(), 30);
    let (schema, chain) = (&step.source.schema, Chain::from(step.clone()));
    let failures = (-1..64).filter(|&n| {
        let (mut input, class) = (Model::new(schema.clone()), schema.class_named("A").unwrap());
        let object = input.add(class).unwrap();
        input.set(object, schema.feature_named(class, "n").unwrap(), Slot::Integer(n)).unwrap();
        let fails = chain.attempt(&input).is_err();
        assert_eq!(programs.iter().any(|program| !program.holds(&input).unwrap()), fails, "for {n}");
        fails
    });
    assert_eq!(failures.count(), 10);
}

#[test]
fn rules_are_checked_unless_their_guards_exclude_each_other() {
    let classes = "class A { n: Integer, x: Real, s: String } class B: A { }";
    let mut guards = vec!["s.s = 'a'".to_string(), "'b' = s.s".into(), "s.x > 1".into(), "s.x < 2".into()];
    guards.extend(
        ["s.x = 1", "s.x = 1.0", "s.oclIsTypeOf(A)", "s.oclIsKindOf(B)", "not s.oclIsKindOf(B)"]
            .map(String::from),
    );
    guards.extend(
        ["<", "<=", "=", ">=", ">"].iter().flat_map(|op| [1, 2].map(|limit| format!("s.n {op} {limit}"))),
    );
    let values = Values { integers: &[0, 1, 2, 3], reals: &[1.0, 1.5], ..Values::SMALL };
    for (index, first) in guards.iter().enumerate() {
        for second in &guards[..index] {
            let steps = [step(classes, 2, |rule| {
                format!("from s: A ({} and s.n > -{rule} - 5) to t: A", [first, second][rule])
            })];
            let succeeds =
                Program::new(&Backward::new(&steps[0].source, &steps).unsimplified().succeeds().unwrap());
            let chain = Chain::from(steps[0].clone());
            for input in all_models(&steps[0].source, 1, values) {
                assert_eq!(
                    succeeds.holds(&input),
                    Ok(chain.attempt(&input).is_ok()),
                    "{first}; {second}\n{input:?}"
                );
            }
        }
    }
}

#[test]
fn a_translation_can_be_stopped_at_any_point() {
    let steps = [by_range(30)];
    let stopped = |after: usize| {
        let asked = AtomicUsize::new(0);
        let must_stop = || asked.fetch_add(1, Ordering::Relaxed) >= after;
        let result = Backward::new(&steps[0].source, &steps).until(&must_stop).succeeds();
        (result.err().map(|error| error.obstacle), asked.into_inner())
    };
    let (obstacle, questions) = stopped(usize::MAX);
    assert!(obstacle.is_none() && questions > 30);
    for after in [0, 3, questions / 2, questions - 1] {
        assert_eq!(stopped(after).0, Some(Obstacle::Stopped));
    }
    assert_eq!(Backward::obligations_until(&steps[0], &|| true).unwrap_err().obstacle, Obstacle::Stopped);
}
