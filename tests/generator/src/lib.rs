//! Random metamodels, models, expressions and transformations for property tests.
//!
//! Everything but a model is written as text in the macros' syntax and then checked, so a failing
//! case can be read, and pasted into a macro. The same seed and [`Options`] give the same text.
//!
//! ```
//! use backchain_generator::{Generator, Options};
//!
//! let mut generator = Generator::new(7, Options::ALL);
//! let chain = generator.chain(2);
//! let input = generator.input(&chain, 6);
//! assert!(input.breaches().is_empty());
//! println!("{chain}\n{}", generator.constraint(chain.target()).text);
//! ```

mod chain;
mod enumerate;
pub mod fixtures;
mod graphs;
mod metamodel;
mod model;
mod options;
mod rules;
mod synthetic;
mod terms;

pub use chain::WrittenChain;
pub use enumerate::{Values, all_models};
pub use options::Options;
pub use synthetic::Synthetic;

use backchain_lang::CompileError;
use backchain_lang::check::Environment;
use backchain_lang::core::{Metamodel, Query, Type};
use fastrand::Rng;
use std::sync::Arc;
use terms::Writer;

/// The seeds of a property test: `usual` of them, or as many as `BACKCHAIN_CASES` asks for, from
/// `BACKCHAIN_SEED` on.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let asked = |name| std::env::var(name).ok().and_then(|number| number.parse().ok());
    let first = asked("BACKCHAIN_SEED").unwrap_or(0);
    first..first + asked("BACKCHAIN_CASES").unwrap_or(usual)
}

/// Something checked, with its text.
#[derive(Clone, Debug)]
pub struct Written<T> {
    /// The text, in the macros' syntax.
    pub text: String,
    /// What the checker made of it.
    pub checked: T,
}

impl<T> Written<T> {
    /// Checks text that is known to be right.
    fn read(text: &str, check: impl FnOnce(&str) -> Result<T, CompileError>) -> Written<T> {
        Written { checked: check(text).unwrap_or_else(|error| panic!("{error}")), text: text.into() }
    }
}

impl Written<Query> {
    fn constraint(metamodel: &Arc<Metamodel>, text: &str) -> Self {
        Written::read(text, |text| Query::constraint(&Environment::of(metamodel), text))
    }
}

/// A seeded source of random cases.
pub struct Generator {
    rng: Rng,
    /// What it may write. This can be changed between calls.
    pub options: Options,
}

impl Generator {
    /// A generator at the start of a seed's cases.
    pub fn new(seed: u64, options: Options) -> Generator {
        Generator { rng: Rng::with_seed(seed), options }
    }

    /// A number below a bound, which is not 0.
    pub fn below(&mut self, bound: usize) -> usize {
        self.rng.usize(..bound)
    }

    /// A Boolean query on one model, perhaps after some definitions.
    pub fn constraint(&mut self, metamodel: &Arc<Metamodel>) -> Written<Query> {
        self.query(&Environment::of(metamodel), true)
    }

    /// A query of any type on one model.
    pub fn expression(&mut self, metamodel: &Arc<Metamodel>) -> Written<Query> {
        self.query(&Environment::of(metamodel), false)
    }

    /// A constraint on the input and the output of a run, which may use `oclSources()`.
    pub fn two_sided(&mut self, source: &Arc<Metamodel>, target: &Arc<Metamodel>) -> Written<Query> {
        self.query(&Environment::between(source, target), true)
    }

    fn query(&mut self, scope: &Environment, is_constraint: bool) -> Written<Query> {
        self.accepted(|generator| {
            let mut writer = Writer::new(generator, &scope.source, scope.target.as_deref());
            let mut text = writer.helpers(2);
            let ty = if is_constraint { Type::Boolean } else { writer.any_type(2) };
            text += &writer.closed(&ty);
            let checked =
                if is_constraint { Query::constraint(scope, &*text) } else { Query::parse(scope, &*text) };
            (text, checked)
        })
    }

    /// The first draft that the checker accepts. The writers keep to the types, but leave the
    /// checker's finer rules, such as those on overlapping guards, to it.
    fn accepted<T>(
        &mut self,
        mut draft: impl FnMut(&mut Generator) -> (String, Result<T, CompileError>),
    ) -> Written<T> {
        let mut refusals = 0;
        loop {
            match draft(self) {
                (text, Ok(checked)) => return Written { text, checked },
                (text, Err(error)) => assert!(refusals < 200, "no draft is accepted:\n{text}\n{error}"),
            }
            refusals += 1;
        }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        self.rng.choice(choices).cloned()
    }

    fn one_of<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.below(N)]
    }
}
