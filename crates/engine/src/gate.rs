//! The checks around a run. The rules enforce no lower bound and no invariant, so a run refuses an input that is not
//! valid, and its output refuses to be saved if that is not.

use crate::{Chain, Checker, Failure, FailureKind, Output, Step, Violation};
use backchain_lang::core::Side;
use backchain_model::Model;

/// How a check treats a feature with fewer values than its lower bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LowerBounds {
    /// As any other violation.
    Enforced,
    /// As no reason to refuse, since modules in ATL rely on that.
    Noted,
}

impl Checker {
    /// Refuses an input that is not valid. Gives the first lower bound that it misses, if those are only noted.
    pub fn admit_input(&self, input: &Model, bounds: LowerBounds) -> Result<Option<Violation>, Failure> {
        self.admit(input, bounds, "input", FailureKind::InvalidInput)
    }

    fn admit(
        &self,
        model: &Model,
        bounds: LowerBounds,
        role: &str,
        kind: FailureKind,
    ) -> Result<Option<Violation>, Failure> {
        let is_enforced = bounds == LowerBounds::Enforced;
        let findings = self.findings_with(model, if is_enforced { usize::MAX } else { 1 })?;
        let (mut noted, violations): (Vec<_>, Vec<_>) =
            findings.violations.into_iter().partition(|each| each.is_shortfall && !is_enforced);
        if !violations.is_empty() {
            let mut failure = Failure::new(kind, format!("the {role} is not valid"));
            failure.violations = violations;
            return Err(failure);
        }
        findings.undecided.into_iter().next().map_or(Ok(noted.pop()), |(_, failure)| Err(failure))
    }
}

impl Step {
    fn lower_bounds(&self) -> LowerBounds {
        if self.transformation().module.is_atl { LowerBounds::Noted } else { LowerBounds::Enforced }
    }

    fn check_output(&self, output: &Model) -> Result<Option<Violation>, Failure> {
        self.checker(Side::Target).admit(output, self.lower_bounds(), "output", FailureKind::InvalidOutput)
    }

    /// Runs it, as [`Chain::run`] does.
    pub fn run(&self, input: &Model) -> Result<Output, Failure> {
        Chain::from(self.clone()).run(input)
    }
}

impl Chain {
    /// Refuses an input that is not valid. If the first step is in ATL, a missed lower bound is given instead.
    pub fn check_input(&self, input: &Model) -> Result<Option<Violation>, Failure> {
        let first = &self.steps()[0];
        first.checker(Side::Source).admit_input(input, first.lower_bounds())
    }

    /// Refuses an output that is not valid. If the last step is in ATL, a missed lower bound is given instead.
    pub fn check_output(&self, output: &Model) -> Result<Option<Violation>, Failure> {
        self.last().check_output(output)
    }

    /// Runs it on a [valid](Chain::check_input) input. The output can be [saved](Model::save) only if it is
    /// [valid](Chain::check_output) then. [`Chain::run_lenient`] makes neither check.
    pub fn run(&self, input: &Model) -> Result<Output, Failure> {
        self.run_with(input, |_, _| ())
    }

    /// Like [`Chain::run`], and shows a function each step's own output.
    pub fn run_with(&self, input: &Model, see: impl FnMut(usize, &Output)) -> Result<Output, Failure> {
        let shortfall = self.check_input(input)?;
        let (mut output, last) = (self.run_lenient_with(input, see)?, self.last().clone());
        output.trace.shortfall = shortfall.map(Into::into);
        output
            .model
            .set_gate(move |model| last.check_output(model).map(drop).map_err(|failure| failure.to_string()));
        Ok(output)
    }
}
