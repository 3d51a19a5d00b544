//! Mutates the texts of the other tests. Whatever comes of it is refused with a place, or else runs.

use crate::fixtures::{file, forest, trees};
use crate::{expressions, modules};
use backchain::dynamic::{Chain, CompileError, Input, Limits, Metamodel, Program, Query, Scope};
use backchain::{Error, Models};
use std::panic::{AssertUnwindSafe, catch_unwind};

const METAMODEL: &str = "enum Kind { a, b } abstract class Named { id name: String = 'x', kind: Kind = b }
    class Node: Named { contains all: Node[0..*] opposite up, up: Node[0..1] opposite all, size: Integer[1] = -3 }
    class Pair: Node, Named { ends: Node[2..2] unordered nonunique, ratio: Real = 0.5 }
    def Node::depth: Integer = if up = null then 0 else up.depth + 1 endif; inv Pair::low: depth < size;";

/// A linear congruential generator.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// The words, numbers and single characters of a text.
fn tokens(text: &str) -> Vec<&str> {
    let mut starts: Vec<usize> =
        text.match_indices(|c: char| !c.is_alphanumeric()).flat_map(|(at, c)| [at, at + c.len()]).collect();
    starts.insert(0, 0);
    starts.push(text.len());
    starts.dedup();
    starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

/// A text with a few of its tokens dropped, or replaced by some from another. Most changes swap a word
/// for one of its kind, since those get past the parser.
fn mutated(dice: &mut Dice, text: &str, donor: &str) -> String {
    let (mut own, donor) = (tokens(text), [tokens(donor), tokens(text)].concat());
    let kind = |token: &str| token.chars().next().filter(|c| c.is_alphanumeric()).map(char::is_uppercase);
    for _ in 0..=dice.below(3) {
        let (at, from) = (dice.below(own.len()), dice.below(donor.len()));
        let (cut, taken) =
            (at..own.len().min(at + dice.below(6)), &donor[from..donor.len().min(from + dice.below(12))]);
        if dice.below(4) == 0 {
            own.splice(cut, taken.iter().copied().chain([""]));
        } else if let Some(word) = own[at..].iter_mut().find(|token| kind(token).is_some()) {
            *word = donor[from..].iter().find(|other| kind(other) == kind(word)).unwrap_or(&"null");
        }
    }
    own.concat()
}

fn has_places(error: &CompileError) {
    assert!(!error.mistakes.is_empty() && error.mistakes.iter().all(|(place, _)| place.position.line > 0));
}

/// Tries mutants of some texts, each with the index of its original. `attempt` says if one is accepted.
fn fuzz(texts: &[String], attempt: impl Fn(usize, &str) -> bool) {
    let count = std::env::var("BACKCHAIN_CASES").map_or(1500, |count| count.parse().unwrap());
    let (mut dice, mut accepted, mut findings) = (Dice(1), 0, Vec::new());
    for _ in 0..count {
        let (index, donor) = (dice.below(texts.len()), dice.below(texts.len()));
        let text = mutated(&mut dice, &texts[index], &texts[donor]);
        match catch_unwind(AssertUnwindSafe(|| attempt(index, &text))) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(_) => findings.push(text),
        }
    }
    assert!(findings.is_empty(), "{} findings:\n{}", findings.len(), findings.join("\n----\n"));
    assert!(accepted > count / 100, "only {accepted} mutants got past the checker");
}

#[test]
fn mutated_expressions() {
    let (model, scope) = (forest(), Scope::of(&trees::Model::metamodel()));
    let texts: Vec<String> = expressions::cases().into_iter().map(|(ocl, _)| ocl).collect();
    let value = |query: &Query| Program::new(query).limited(Limits::SMALL).evaluate(&model).ok();
    fuzz(&texts, |_, text| {
        let Ok(query) = Query::parse(&scope, text).inspect_err(has_places) else { return false };
        let printed = query.to_string();
        let again = Query::parse(&scope, &*printed).unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert_eq!(value(&query), value(&again), "{text}\nprints as\n{printed}");
        true
    });
}

#[test]
fn mutated_rules() {
    let (model, cases) = (forest(), modules::cases());
    let texts: Vec<String> = cases.iter().map(|case| case.rules.clone()).collect();
    fuzz(&texts, |index, text| match cases[index].compile(text) {
        Ok(step) => {
            let output = Chain::from(step).limited(Limits::SMALL).run(&model);
            output.is_ok_and(|output| output.model.to_text(backchain::dynamic::Format::Xmi).is_ok())
        }
        Err(Error::Compile(error)) => {
            has_places(&error);
            false
        }
        Err(error) => panic!("{error}"),
    });
}

#[test]
fn mutated_metamodels() {
    fuzz(&[METAMODEL.into()], |_, text| Metamodel::parse("mutant", text).inspect_err(has_places).is_ok());
}

#[test]
fn mutated_ocl_files() {
    let schema = backchain::dynamic::Schema::load(file("files/staff.ecore")).unwrap();
    let staff = std::sync::Arc::new(Metamodel::of("staff", schema, "staff.ecore"));
    fuzz(&[std::fs::read_to_string(file("files/staff.ocl")).unwrap()], |_, text| {
        Metamodel::constrain(&mut [staff.clone()], Input::from(text)).inspect_err(has_places).is_ok()
    });
}
