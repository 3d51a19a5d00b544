//! Runs a property on each seed, and reports the shortest cases that break it.

use backchain_engine::{Limits, Program, Value};
use backchain_generator::{Generator, Options, seeds};
use backchain_lang::check::Environment;
use backchain_lang::core::Query;
use backchain_lang::print::{self, Syntax};
use backchain_model::Model;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `Err` describes a case that breaks the property.
pub type Checked<T = ()> = Result<T, String>;

/// Sizes vary with the seed, so that a fault shows in some small case.
pub fn generator(seed: u64) -> Generator {
    let base = if seed % 5 == 4 { Options::FIRST_ORDER } else { Options::ALL };
    let (classes, depth) = [(2, 1), (2, 2), (3, 2), (4, 3)][(seed % 4) as usize];
    Generator::new(seed, Options { classes, depth, ..base })
}

pub fn for_each_seed(usual: u64, mut property: impl FnMut(&mut Generator) -> Checked) {
    let mut broken: Vec<(u64, String)> = Vec::new();
    for seed in seeds(usual) {
        let outcome = catch_unwind(AssertUnwindSafe(|| property(&mut generator(seed))));
        broken.extend(outcome.unwrap_or_else(|_| Err("it panics".into())).err().map(|report| (seed, report)));
    }
    broken.sort_by_key(|(_, report)| report.len());
    let shortest: String =
        broken.iter().take(2).map(|(seed, report)| format!("\n=== seed {seed}: {report}\n")).collect();
    assert!(broken.is_empty(), "{} cases fail. The shortest are:{shortest}", broken.len());
}

/// `None` if resources do not suffice, which is no part of the meaning.
pub fn value(program: &Program, model: &Model) -> Option<Value> {
    program.evaluate(model).ok()
}

pub fn program(query: &Query) -> Program {
    Program::new(query).limited(Limits::SMALL)
}

pub fn reparsed(query: &Query, scope: &Environment, syntax: Syntax) -> Checked<Query> {
    let text = print::query(query, syntax);
    Query::parse(scope, &*text).map_err(|error| format!("the printed text does not parse\n{error}\n{text}"))
}
