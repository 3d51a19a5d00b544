//! Steps in a row, and what running them gives.

use crate::trace::Output;
use crate::{Failure, FailureKind, Limits, Printer, Step, Trace};
use backchain_lang::core::{Literal, Metamodel, RuleSet};
use backchain_model::Model;
use std::sync::Arc;

/// One or more steps, each of which reads what the one before makes.
#[derive(Clone, Debug)]
pub struct Chain {
    steps: Vec<Step>,
    printer: Option<&'static dyn Printer>,
}

impl From<Step> for Chain {
    fn from(step: Step) -> Chain {
        Chain { steps: vec![step], printer: None }
    }
}

impl From<RuleSet> for Chain {
    fn from(transformation: RuleSet) -> Chain {
        Step::new(transformation).into()
    }
}

impl Chain {
    /// This chain and then another.
    pub fn then(mut self, next: impl Into<Chain>) -> Result<Chain, Failure> {
        let next = next.into();
        if !self.target().schema.has_same_models(&next.source().schema) {
            let (maker, reader) = (self.last().name(), next.steps[0].name());
            return Err(Failure::new(
                FailureKind::Setup,
                format!(
                    "`{maker}` makes a model of `{}`, and `{reader}` reads one of `{}`",
                    self.target().name,
                    next.source().name
                ),
            ));
        }
        let [made, read] = [self.target(), next.source()].map(|metamodel| metamodel.documents.len().max(1));
        // A step with one input may read several as one, but its copies would have no model to be in.
        if made != read && (read > 1 || next.steps[0].transformation().module.refining) {
            let (maker, reader) = (self.last().name(), next.steps[0].name());
            let models = if made == 1 { "model" } else { "models" };
            return Err(Failure::new(
                FailureKind::Setup,
                format!("`{maker}` makes {made} {models}, and `{reader}` reads {read}"),
            ));
        }
        self.steps.extend(next.steps);
        Ok(Chain { printer: next.printer, ..self })
    }

    /// This chain, with a printer of its last model or with none.
    pub fn printed_by(self, printer: Option<&'static dyn Printer>) -> Chain {
        Chain { printer, ..self }
    }

    /// What prints its last model, if it ends in text.
    pub fn printer(&self) -> Option<&'static dyn Printer> {
        self.printer
    }

    /// Its steps.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The name of what reads the model after so many steps: a step, the printer, or else `output`.
    pub fn name_of(&self, step: usize) -> &str {
        let last = self.printer.map_or("output", |printer| printer.name());
        self.steps.get(step).map_or(last, |step| step.name())
    }

    /// Its last step.
    pub fn last(&self) -> &Step {
        &self.steps[self.steps.len() - 1]
    }

    /// The metamodel of its input, and then that of each step's output.
    pub fn metamodels(&self) -> impl Iterator<Item = &Arc<Metamodel>> {
        std::iter::once(self.source()).chain(self.steps.iter().map(|step| &step.transformation().target))
    }

    /// The chain of the first `count` steps, unless that is none or more than there are. It has no printer.
    pub fn first(&self, count: usize) -> Option<Chain> {
        self.steps
            .get(..count)
            .filter(|steps| !steps.is_empty())
            .map(|steps| Chain { steps: steps.to_vec(), printer: None })
    }

    /// The same chain with another step, of the same metamodels, at an index.
    pub fn replacing(&self, index: usize, step: Step) -> Chain {
        let mut chain = self.clone();
        chain.steps[index] = step;
        chain
    }

    /// The metamodel of its input.
    pub fn source(&self) -> &Arc<Metamodel> {
        &self.steps[0].transformation().source
    }

    /// The metamodel of its output.
    pub fn target(&self) -> &Arc<Metamodel> {
        &self.last().transformation().target
    }

    /// The same chain, with a value for every parameter of this name, spelled as on a command line.
    pub fn with(mut self, name: &str, value: impl ToString) -> Result<Chain, Failure> {
        let (text, mut is_known) = (value.to_string(), false);
        for step in &mut self.steps {
            is_known |= step.set(name, |is_text| Literal::spelled(&text, is_text))?;
        }
        if is_known {
            Ok(self)
        } else {
            Err(Failure::new(FailureKind::Setup, format!("no step has a parameter `{name}`")))
        }
    }

    /// The same chain, within other limits.
    pub fn limited(self, limits: Limits) -> Chain {
        Chain { steps: self.steps.into_iter().map(|step| step.limited(limits)).collect(), ..self }
    }

    /// The same chain, whose steps from `.atl` files go on where ATL does: the last container or value wins, and a value
    /// that does not fit is skipped. [`Trace::tolerated`] lists those faults. To an analysis, such a run still fails.
    pub fn tolerant(self) -> Chain {
        Chain { steps: self.steps.into_iter().map(Step::tolerant).collect(), ..self }
    }

    /// The same chain on the inputs that may miss their lower bounds, for an analysis that is to cover those too.
    /// Every id stays the same, so that the models and the constraints of this chain serve that one.
    pub fn without_lower_bounds(&self) -> Chain {
        let first = &self.steps[0];
        self.replacing(
            0,
            first.between(
                Arc::new(self.source().without_lower_bounds()),
                first.transformation().target.clone(),
            ),
        )
    }

    /// Runs the rules alone, and checks neither the input nor the output. This is the run that preconditions and
    /// contracts speak of.
    pub fn run_lenient(&self, input: &Model) -> Result<Output, Failure> {
        self.run_lenient_with(input, |_, _| ())
    }

    /// Like [`Chain::run_lenient`], and shows a function each step's own output.
    pub fn run_lenient_with(
        &self,
        input: &Model,
        see: impl FnMut(usize, &Output),
    ) -> Result<Output, Failure> {
        self.run_by(Step::run_lenient, input, see)
    }

    /// Runs it, as [`Step::attempt`] does.
    pub fn attempt(&self, input: &Model) -> Result<Output, Failure> {
        self.run_by(Step::attempt, input, |_, _| ())
    }

    /// Like [`Chain::attempt`], but it also fails if its printer does.
    pub fn attempt_whole(&self, input: &Model) -> Result<Output, Failure> {
        self.attempt_whole_with(input, |_, _| ())
    }

    /// The same, and shows a function each step's own output.
    pub fn attempt_whole_with(
        &self,
        input: &Model,
        see: impl FnMut(usize, &Output),
    ) -> Result<Output, Failure> {
        let output = self.run_by(Step::attempt, input, see)?;
        self.printer.map_or(Ok(()), |printer| {
            printer.attempt(&output.model).map_err(|mut failure| {
                failure.step = Some((self.steps.len(), printer.name().into()));
                failure
            })
        })?;
        Ok(output)
    }

    fn run_by(
        &self,
        run: fn(&Step, &Model) -> Result<Output, Failure>,
        input: &Model,
        mut see: impl FnMut(usize, &Output),
    ) -> Result<Output, Failure> {
        let (mut model, mut trace) = (None, Trace::default());
        for (index, step) in self.steps.iter().enumerate() {
            let output = run(step, model.as_ref().unwrap_or(input)).map_err(|mut failure| {
                failure.step = Some((index, step.name().clone()));
                failure
            })?;
            see(index, &output);
            trace.extend(output.trace);
            model = Some(output.model);
        }
        Ok(Output { model: model.unwrap_or_else(|| input.clone()), trace })
    }
}
