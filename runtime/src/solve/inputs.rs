//! Questions about the inputs of a chain.

use super::{Extent, Finder, description};
use crate::dynamic::{self, Chain, Limits, Model, Program, Query, diff};
use crate::{Error, Result};
use backchain_lang::core::Expr;

/// The most objects of a model that is to be described by a constraint.
const DESCRIBED: usize = 300;

/// The inputs of a chain that a [`Finder`] allows. Each method gives a narrower finder, whose models
/// are confirmed by running the chain.
#[derive(Clone)]
pub struct Inputs {
    /// The chain.
    pub chain: Chain,
    /// What is asked of every input.
    pub finder: Finder,
}

impl Inputs {
    /// All the valid inputs of a chain.
    pub fn new(chain: &Chain) -> Inputs {
        Inputs { chain: chain.clone(), finder: Finder::new(chain.source()) }
    }

    /// Those on which the first `steps` steps succeed, and give a model that meets a requirement. It is
    /// a constraint on that model, or on the input and that model.
    pub fn reaching(&self, steps: usize, name: &str, requirement: &Query) -> Result<Finder> {
        let Some(chain) = self.chain.first(steps) else {
            return Ok(self.finder.clone().require(name, requirement));
        };
        let pre = dynamic::precondition(&chain, requirement)?;
        let (chain, program, has_both) = (
            chain.limited(Limits::REPLAY),
            Program::new(requirement).limited(Limits::REPLAY),
            requirement.target.is_some(),
        );
        Ok(self.finder.clone().require(name, &pre).confirming(move |input| {
            let value = chain.attempt(input).and_then(|output| {
                if has_both { program.evaluate_run(input, &output) } else { program.evaluate(&output.model) }
            });
            value.is_ok_and(|value| value.is_true())
        }))
    }

    /// Those on which the run succeeds and a postcondition holds.
    pub fn meeting(&self, post: &Query) -> Result<Finder> {
        self.reaching(self.chain.steps().len(), "the precondition of the postcondition", post)
    }

    /// Those on which the run succeeds.
    pub fn succeeding(&self) -> Result<Finder> {
        self.reaching(
            self.chain.steps().len(),
            "that the run succeeds",
            &Query::new(self.chain.target().schema.clone(), Expr::boolean(true)),
        )
    }

    /// Those that give, after `steps` steps, a model with all that a partial one has.
    pub fn producing(&self, steps: usize, partial: &Model) -> Result<Finder> {
        match self.chain.first(steps) {
            Some(chain) => self
                .reaching(
                    steps,
                    "the precondition of the partial model",
                    &described(&chain, partial, Extent::Partial)?,
                )
                .map(|finder| finder.expecting(partial.len())),
            None => Ok(self.finder.clone().completing(partial.clone(), Extent::Partial)),
        }
    }

    /// Those whose output is a model, but for ids, the order of roots and that of unordered features.
    pub fn giving(&self, output: &Model) -> Result<Finder> {
        let finder = self.reaching(
            self.chain.steps().len(),
            "the precondition of the output",
            &described(&self.chain, output, Extent::Whole)?,
        )?;
        let (chain, wanted) = (self.chain.clone().limited(Limits::REPLAY), output.clone());
        Ok(finder.expecting(output.len()).confirming(move |input| {
            chain.attempt(input).is_ok_and(|output| diff(&output.model, &wanted).is_empty())
        }))
    }
}

fn described(chain: &Chain, model: &Model, extent: Extent) -> Result<Query> {
    let schema = &chain.target().schema;
    if !model.schema().has_same_models(schema) && **model.schema() != schema.relaxed() {
        return Err(Error::Usage(format!(
            "expected a model of `{}`, found one of `{}`",
            chain.target().name,
            model.schema().name()
        )));
    } else if model.len() > DESCRIBED {
        return Err(super::SolveError::TooLarge(format!(
            "the model has {} objects, and the limit is {DESCRIBED}",
            model.len()
        ))
        .into());
    }
    Ok(description(schema, model, extent))
}
