//! Chains of steps, with their text.

use crate::{Generator, Written};
use backchain_engine::Chain;
use backchain_lang::core::{Metamodel, RuleSet};
use backchain_model::Model;
use std::fmt;
use std::sync::Arc;

/// Steps, each of which reads what the one before makes. It displays as all of its text.
#[derive(Clone, Debug)]
pub struct WrittenChain {
    /// The metamodel of the input, and of each step's output.
    pub metamodels: Vec<Written<Arc<Metamodel>>>,
    /// The steps, of which there is at least one.
    pub steps: Vec<Written<RuleSet>>,
}

impl WrittenChain {
    /// Checks the text of each metamodel and of each step between two, all with their names.
    pub(crate) fn read<T: AsRef<str>>(metamodels: &[(T, T)], steps: &[(T, T)]) -> WrittenChain {
        let metamodels: Vec<_> = (metamodels.iter())
            .map(|(name, text)| Written::read(text.as_ref(), |text| Metamodel::parse(name.as_ref(), text)))
            .collect();
        let steps = steps.iter().zip(metamodels.windows(2)).map(|((name, text), sides)| {
            Written::read(text.as_ref(), |text| {
                RuleSet::parse(name.as_ref(), text, &sides[0].checked, &sides[1].checked, false)
            })
        });
        WrittenChain { steps: steps.collect(), metamodels }
    }

    /// The metamodel of its input.
    pub fn source(&self) -> &Arc<Metamodel> {
        &self.metamodels[0].checked
    }

    /// The metamodel of its output.
    pub fn target(&self) -> &Arc<Metamodel> {
        &self.metamodels[self.steps.len()].checked
    }

    /// The steps, for the backward translation.
    pub fn transformations(&self) -> Vec<RuleSet> {
        self.steps.iter().map(|step| step.checked.clone()).collect()
    }

    /// The steps, ready to be interpreted.
    pub fn runnable(&self) -> Chain {
        let steps = self.transformations().into_iter().map(Chain::from);
        steps.reduce(|chain, step| chain.then(step).expect("the steps fit")).expect("there is a step")
    }
}

impl fmt::Display for WrittenChain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, metamodel) in self.metamodels.iter().enumerate() {
            let step = index.checked_sub(1).map(|index| &self.steps[index]);
            let module = step.map(|step| &step.checked.module);
            if !module.is_some_and(|module| module.refining) {
                writeln!(f, "mod {} {{\n{}}}", metamodel.checked.name, metamodel.text)?;
            }
            if let Some((step, module)) = step.zip(module) {
                let mode = if module.refining { "refining" } else { "->" };
                let [inputs, outputs] = [&module.inputs, &module.outputs].map(|names| names.join(", "));
                writeln!(f, "{}: ({inputs}) {mode} ({outputs}) {{\n{}}}", module.name, step.text)?;
            }
        }
        Ok(())
    }
}

impl Generator {
    /// A chain of so many steps, at least one, on metamodels of its own.
    pub fn chain(&mut self, steps: usize) -> WrittenChain {
        let mut chain = WrittenChain { metamodels: vec![self.metamodel("m0")], steps: Vec::new() };
        let mut inputs = self.model_count();
        for index in 1..=steps.max(1) {
            let source = chain.metamodels[index - 1].clone();
            let refining = self.options.refining && self.chance(22);
            let (target, outputs) = match refining {
                true => (source.clone(), inputs),
                false => (self.metamodel(&format!("m{index}")), self.model_count()),
            };
            let (name, models) = (format!("Step{index}"), [inputs, outputs]);
            chain.steps.push(self.step(&name, [&source.checked, &target.checked], models, refining));
            chain.metamodels.push(target);
            inputs = outputs;
        }
        chain
    }

    /// A [model](Generator::model) with as many documents as a chain reads.
    pub fn input(&mut self, chain: &WrittenChain, objects: usize) -> Model {
        self.documents(chain.source(), objects, chain.steps[0].checked.module.inputs.len())
    }

    fn model_count(&mut self) -> usize {
        1 + usize::from(self.options.several_models && self.chance(10))
    }
}
