//! The finder against a list of all small models.

use crate::tally::{Ending, Tally, WRONG, brief};
use backchain_engine::{Limits, Program};
use backchain_generator::{Generator, Options, Values, all_models};
use backchain_lang::check::Environment;
use backchain_lang::core::{Metamodel, Query};
use backchain_model::{Format, Model, diff};
use backchain_solver::{Finder, Outcome};

fn first_model(seed: u64, options: Options) -> Vec<Ending> {
    let mut generator = Generator::new(seed, options.tiny());
    let metamodel = generator.metamodel("m");
    let constraint = generator.constraint(&metamodel.checked);
    let program = Program::new(&constraint.checked).limited(Limits::SMALL);
    let outcome = Finder::new(&metamodel.checked)
        .with(brief())
        .or_empty()
        .require("it", &constraint.checked)
        .find()
        .unwrap();
    let mut listed = all_models(&metamodel.checked, 2, Values::SMALL)
        .take(1500)
        .filter(|model| program.holds(model) == Ok(true));
    let (heading, witness) = match &outcome {
        Outcome::Found(found) if program.holds(found) != Ok(true) || !found.breaches().is_empty() => {
            (WRONG, None)
        }
        Outcome::Found(found) => {
            match listed.find(|model| model.len() < found.len() && model.roots().len() <= 1) {
                Some(smaller) => ("not smallest", Some(smaller)),
                None => ("agreed", None),
            }
        }
        Outcome::Unknown(_) => ("undecided", None),
        _ => listed.next().map_or(("agreed", None), |missed| (WRONG, Some(missed))),
    };
    let witness = witness.map(|model| model.to_text(Format::Xmi).unwrap()).unwrap_or_default();
    vec![(heading.into(), format!("{outcome}\n{}\n{}\n{witness}", metamodel.text, constraint.text))]
}

#[test]
fn a_first_order_constraint_gets_a_smallest_model_if_it_has_any() {
    assert_eq!(Tally::of(30, |seed| first_model(seed, Options::FIRST_ORDER)).share("agreed"), 1.0);
}

#[test]
fn any_constraint_gets_a_model_if_it_has_a_small_one() {
    assert!(Tally::of(40, |seed| first_model(seed, Options::ALL)).share("agreed") > 0.9);
}

#[test]
fn enumeration_gives_exactly_the_listed_models_up_to_isomorphism() {
    let cases = [
        ("class N { next: N[0..1] }", "true", 3),
        ("class N { on: Boolean, contains kids: N[*] }", "true", 3),
        ("class N { friends: N[*] }", "N.allInstances()->forAll(n | n.friends->excludes(n))", 3),
        (
            "class N { mate: N[0..1] opposite of, of: N[0..1] opposite mate, on: Boolean }",
            "N.allInstances()->exists(n | n.on)",
            3,
        ),
        (
            "abstract class N {} class A: N { b: B[1..2] } class B: N { on: Boolean }",
            "B.allInstances()->notEmpty()",
            3,
        ),
        (
            "enum E { x, y, z } class N { e: E, contains kid: N[0..1] }",
            "N.allInstances()->isUnique(n | n.e)",
            3,
        ),
        (
            "class N { next: N[0..1] }",
            "N.allInstances()->forAll(n | n.next->closure(m | m.next)->excludes(n))",
            4,
        ),
    ];
    for (text, constraint, objects) in cases {
        let metamodel = Metamodel::parse("m", text).unwrap();
        let query = Query::constraint(&Environment::of(&metamodel), constraint).unwrap();
        let (program, mut expected) = (Program::new(&query), Vec::<Model>::new());
        for model in
            all_models(&metamodel, objects, Values::SMALL).filter(|model| program.holds(model).unwrap())
        {
            if expected.iter().all(|known| !diff(known, &model).is_empty()) {
                expected.push(model);
            }
        }
        let (root, mut found) = (metamodel.schema.classes().next().unwrap(), Vec::new());
        let finder = Finder::new(&metamodel).require("it", &query).scope(root, 0..=objects);
        let outcome = finder.each(10_000, |model| {
            found.push(model);
            true
        });
        assert!(matches!(outcome, Ok(Outcome::NoneWithin(_))), "{text}: {outcome:?}");
        assert_eq!(found.len(), expected.len(), "{text}");
        assert!(expected.iter().all(|model| found.iter().any(|own| diff(own, model).is_empty())), "{text}");
    }
}

#[test]
fn a_model_with_a_root_comes_before_the_empty_one() {
    let text = "class F { contains es: E[*] } class E {} inv F::some: self.es->size() >= 5; inv E::held: self.oclContainer() <> null;";
    let outcome = Finder::new(&Metamodel::parse("m", text).unwrap()).find().unwrap();
    assert_eq!(outcome.model().map(Model::len), Some(6));
}
