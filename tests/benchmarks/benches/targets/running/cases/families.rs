//! Families2Persons.

use super::Case;
use crate::measure::{best, timed};
use backchain::dynamic::{Chain, Metamodel, Model};
use backchain::prelude::*;
use std::sync::LazyLock;

include!("../../../../../../examples/tour/src/families.rs");

transformation! {
    Families2Persons: families -> persons {
        rule MemberToMale {
            from s: Member (not s.isFemale)
            to   t: Male (fullName <- s.firstName + " " + s.family.lastName)
        }
        rule MemberToFemale {
            from s: Member (s.isFemale)
            to   t: Female (fullName <- s.firstName + " " + s.family.lastName)
        }
    }
}

pub const CASE: Case = Case { name: "Families2Persons", chain: || &CHAIN, input };

/// The chain without the invariant of its source, which no peer checks.
static CHAIN: LazyLock<Chain> = LazyLock::new(|| {
    let chain = Families2Persons::chain();
    let source = Metamodel { invariants: Vec::new(), ..Metamodel::clone(chain.source()) };
    chain.last().between(source.into(), chain.target().clone()).into()
});

struct Family {
    last_name: String,
    father: String,
    mother: String,
    sons: Vec<String>,
    daughters: Vec<String>,
}

enum Person {
    Male(String),
    Female(String),
}

/// A family has five objects on average.
fn plain(count: usize) -> Vec<Family> {
    let mut rng = fastrand::Rng::with_seed(0);
    let family = |index| {
        let mut children = |name| (0..rng.usize(..3)).map(|at| format!("{name}{at}")).collect();
        let (sons, daughters) = (children("Brandon"), children("Kelly"));
        Family {
            last_name: format!("March{index}"),
            father: "Jim".into(),
            mother: "Cindy".into(),
            sons,
            daughters,
        }
    };
    (0..count / 5).map(family).collect()
}

fn input(count: usize) -> Model {
    let model = &mut families::Model::new();
    let member = |model: &mut families::Model, name: &str| {
        let member = families::Member::new(model);
        member.set_first_name(model, name);
        member
    };
    for plain in plain(count) {
        let family = families::Family::new(model);
        let (father, mother) = (member(model, &plain.father), member(model, &plain.mother));
        family.set_last_name(model, &plain.last_name);
        family.set_father(model, father);
        family.set_mother(model, mother);
        for name in &plain.sons {
            let son = member(model, name);
            family.add_sons(model, son);
        }
        for name in &plain.daughters {
            let daughter = member(model, name);
            family.add_daughters(model, daughter);
        }
    }
    model.to_dynamic().into_owned()
}

fn transform(families: &[Family]) -> Vec<Person> {
    let mut persons = Vec::new();
    for family in families {
        let full = |first: &String| [first, " ", &family.last_name].concat();
        persons.extend([Person::Male(full(&family.father)), Person::Female(full(&family.mother))]);
        persons.extend(family.sons.iter().map(full).map(Person::Male));
        persons.extend(family.daughters.iter().map(full).map(Person::Female));
    }
    persons
}

pub fn by_hand(count: usize, rounds: usize) -> (Model, f64) {
    let (families, model) = (plain(count), &mut persons::Model::new());
    let [seconds] = best(rounds, || [timed(|| transform(&families)).1]);
    for person in transform(&families) {
        match person {
            Person::Male(name) => persons::Male::new(model).set_full_name(model, &name),
            Person::Female(name) => persons::Female::new(model).set_full_name(model, &name),
        }
    }
    (model.to_dynamic().into_owned(), seconds)
}
