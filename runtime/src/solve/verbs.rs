//! The solver's verbs on a typed chain. Each is that of [`Inputs`], with models of the right types.

use super::{
    AnyTerm, Classifier, Contract, Diagnosis, Find, Inputs, Lint, Outcome, PathCondition, Settings, Verdict,
};
use crate::dynamic::Model;
use crate::{Configured, Models, Postcondition, Result, Transformation};
use std::time::Duration;

impl<S: Models, T: Models> Configured<S, T> {
    /// Its valid inputs, untyped.
    pub fn inputs(&self) -> Inputs {
        Inputs::new(self.chain()).with(self.settings)
    }

    /// Sets how hard the solver tries.
    pub fn with_settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// Sets the seed. One seed gives one result.
    pub fn seed(self, seed: u32) -> Self {
        let settings = Settings { seed, ..self.settings };
        self.with_settings(settings)
    }

    /// Sets the time after which a question is undecided.
    pub fn timeout(self, timeout: Duration) -> Self {
        let settings = Settings { timeout, ..self.settings };
        self.with_settings(settings)
    }
}

/// Declares each verb once, as a method of [`Configured`] and as a function of [`Solve`].
macro_rules! verbs {
    ($($(#[$doc:meta])* fn $verb:ident($inputs:ident $(, $name:ident: $ty:ty)*) -> $result:ty $body:block)*) => {
        impl<S: Models, T: Models> Configured<S, T> {
            $($(#[$doc])* pub fn $verb(&self $(, $name: $ty)*) -> Result<$result> {
                let $inputs = self.inputs();
                $body
            })*
        }

        /// What the solver can say of any [`Transformation`]. For a parameter, a seed or a limit of time, ask the
        /// same of [`Transformation::configured`].
        pub trait Solve<S: Models, T: Models>: Transformation<Source = S, Target = T> {
            $($(#[$doc])* fn $verb($($name: $ty),*) -> Result<$result> {
                Self::configured().$verb($($name),*)
            })*
        }
    };
}

verbs! {
    /// Asks for inputs on which the run succeeds and a postcondition holds.
    fn find_inputs(inputs, post: &impl Postcondition<S, T>) -> Find<S> {
        inputs.find_inputs(post.as_query()).map(Find::new)
    }

    /// Asks for inputs whose output is a model: the chain, run backward.
    fn run_backward(inputs, output: &T) -> Find<S> {
        inputs.run_backward(&output.to_dynamic()).map(Find::new)
    }

    /// Asks for inputs whose output has every object, value and link of a partial one.
    fn producing(inputs, partial: &T) -> Find<S> {
        inputs.producing(&partial.to_dynamic()).map(Find::new)
    }

    /// A classifying term on its output.
    fn classifier(inputs, term: AnyTerm<'_, T>) -> Classifier {
        inputs.classifier(term.as_ref().query())
    }

    /// Whether a contract holds for every valid input.
    fn prove(inputs, contract: &Contract<S, T>) -> Verdict<S> {
        inputs.prove(contract.claim())?.try_map(S::from_dynamic)
    }

    /// Proves a contract, and looks into the verdict.
    fn diagnose(inputs, contract: &Contract<S, T>) -> (Verdict<Model>, Diagnosis) {
        inputs.diagnose(contract.claim())
    }

    /// Every way in which a run can go wrong, each with an input that shows it.
    fn lint(inputs) -> Lint<S> {
        inputs.lint()?.try_map(S::from_dynamic)
    }

    /// See [`Inputs::path_conditions`].
    fn path_conditions(inputs, slice: &[&str]) -> Box<dyn Iterator<Item = Result<Outcome<PathCondition<Model>>>> + Send> {
        Ok(Box::new(inputs.path_conditions(slice)?))
    }
}

impl<C: Transformation> Solve<C::Source, C::Target> for C {}
