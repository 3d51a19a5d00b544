//! Runs an `.slx` file block by block, as Simulink's manual describes each. It shares no code with the generator.
//!
//! An output is computed when it is first asked for in a step, and only if its subsystem runs and its sample time has come.
//! The states are updated once all outputs are known.

mod conditions;
mod expressions;
mod file;
mod loops;
mod noise;
mod recordings;
mod routing;
mod stateful;
mod stateless;
mod values;

pub use values::{BOOLEAN, DOUBLE, SINGLE, TYPES, Type, Value};

use file::Block;
use std::collections::HashMap;
use std::path::Path;
use values::UNKNOWN;

/// How many steps are run for the types and sizes of signals to get round all loops.
const REHEARSALS: usize = 12;

/// What a block remembers.
#[derive(Clone, Default)]
struct Memory {
    /// The oldest first.
    values: Vec<Value>,
    /// What its reset input, or its control input, has been.
    controls: Vec<f64>,
    runs: usize,
}

pub struct Simulator {
    /// The first is the model itself.
    blocks: Vec<Block>,
    model: file::Model,
    variables: HashMap<String, Value>,
    /// The length of a step, and for each block the steps between its runs.
    seconds: f64,
    periods: Vec<u64>,
    step: u64,
    arguments: Vec<Value>,
    /// In a rehearsal, everything runs.
    is_rehearsal: bool,
    /// By block and port, an input from the last rehearsal.
    forms: HashMap<(usize, usize), Value>,
    /// The outputs of each block's last run, with its step.
    outputs: HashMap<usize, (u64, Vec<Value>)>,
    memories: HashMap<usize, Memory>,
    /// For each conditional subsystem, in this step.
    decisions: HashMap<usize, conditions::Decision>,
    /// For each block, the ForIterator of the subsystem around it.
    iterators: Vec<Option<usize>>,
    /// For each ForIterator that has begun in this step, its iteration from 0.
    iterations: HashMap<usize, usize>,
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Simulator {
    /// A model with no sample time takes the variable `sample time` for it.
    pub fn new(path: &Path, variables: &[(String, String)]) -> Simulator {
        let mut blocks = vec![Block::default()];
        let model = file::read(path, &mut blocks, 0);
        let (fixed_step, iterators) = (model.fixed_step, loops::iterators(&blocks));
        let variables = variables
            .iter()
            .map(|(name, text)| (name.clone(), expressions::evaluate(text, &|_| None)))
            .collect();
        let (periods, arguments, forms, outputs, memories, decisions, iterations) = Default::default();
        let mut simulator = Simulator {
            blocks,
            model,
            variables,
            seconds: 1.0,
            periods,
            step: 0,
            arguments,
            is_rehearsal: true,
            forms,
            outputs,
            memories,
            decisions,
            iterators,
            iterations,
        };
        simulator.schedule(fixed_step);
        simulator
    }

    /// In nanoseconds.
    fn sample_time(&self, block: usize) -> Option<u64> {
        let nanoseconds = |seconds: f64| (seconds * 1e9).round() as u64;
        let (name, default) = match self.kind(block) {
            "DiscretePulseGenerator" if self.text(block, "PulseType", "") == "Time based" => {
                let (period, share) =
                    (self.number(block, "Period", "2"), self.number(block, "PulseWidth", "1") / 100.0);
                return Some(
                    [period, period * share, self.number(block, "PhaseDelay", "0")]
                        .map(nanoseconds)
                        .into_iter()
                        .fold(0, gcd),
                );
            }
            "Memory" | "Clock" | "Ramp" => return Some(0),
            "Scope" | "Display" | "TriggerPort" => return None,
            "RateTransition" => ("OutPortSampleTime", "-1"),
            "Repeating Sequence Stair" => ("tsamp", "-1"),
            "UnitDelay"
            | "ZeroOrderHold"
            | "DiscreteIntegrator"
            | "DiscretePulseGenerator"
            | "DiscreteStateSpace"
            | "DigitalClock" => ("SampleTime", "1"),
            _ => ("SampleTime", "-1"),
        };
        let text = self.text(block, name, default);
        let is_unknown = text.chars().all(char::is_alphabetic) && self.variable(block, text).is_none();
        (!is_unknown)
            .then(|| self.number(block, name, default))
            .filter(|time| time.is_finite() && *time >= 0.0)
            .map(nanoseconds)
    }

    fn schedule(&mut self, fixed_step: Option<f64>) {
        let all = 0..self.blocks.len();
        let times = Vec::from_iter(
            all.clone().map(|block| self.sample_time(block).filter(|_| self.is_present(block))),
        );
        let step = times
            .iter()
            .flatten()
            .copied()
            .chain(fixed_step.map(|step| (step * 1e9).round() as u64))
            .fold(0, gcd);
        self.seconds = self.variables.get("sample time").map_or(step as f64 / 1e9, |value| value.at(0));
        // A block that inherits its sample time runs whenever one of its sources does. That of a constant is 0.
        self.periods = times.iter().map(|time| time.map_or(0, |time| (time / step.max(1)).max(1))).collect();
        let mut before = Vec::new();
        while before != self.periods && self.periods.iter().any(|period| *period > 1) {
            before = self.periods.clone();
            for block in all
                .clone()
                .filter(|block| times[*block].is_none() && self.is_present(*block))
                .collect::<Vec<_>>()
            {
                let sources =
                    (0..self.blocks[block].lines.len().max(1)).filter_map(|port| self.source(block, port));
                let is_argument = self.kind(block) == "Inport" && self.blocks[block].parent == Some(0)
                    || self.lacking(block) > 0;
                self.periods[block] =
                    sources.map(|(source, _)| self.periods[source]).fold(is_argument.into(), gcd);
            }
        }
    }

    fn kind(&self, block: usize) -> &str {
        &self.blocks[block].kind
    }

    fn parent(&self, block: usize) -> usize {
        self.blocks[block].parent.unwrap()
    }

    fn text<'t>(&'t self, block: usize, name: &str, default: &'t str) -> &'t str {
        self.blocks[block].parameters.get(name).map_or(default, |text| text.trim())
    }

    fn variable(&self, block: usize, name: &str) -> Option<Value> {
        let Some(outer) = self.blocks[block].parent else {
            let defined = |text: &String| expressions::evaluate(text, &|name| self.variable(0, name));
            return self
                .variables
                .get(name)
                .cloned()
                .or_else(|| self.model.definitions.get(name).map(defined));
        };
        let is_argument = self.text(block, "ParameterArgumentNames", "") == name;
        match self.blocks[block]
            .mask
            .get(name)
            .or(self.blocks[block].parameters.get(name).filter(|_| is_argument))
        {
            Some(text) => Some(expressions::evaluate(text, &|name| self.variable(outer, name))),
            None => self.variable(outer, name),
        }
    }

    fn matrix(&self, block: usize, name: &str, default: &str) -> Value {
        expressions::evaluate(self.text(block, name, default), &|name| self.variable(block, name))
    }

    fn value(&self, block: usize, name: &str, default: &str) -> Value {
        self.matrix(block, name, default).upright()
    }

    fn number(&self, block: usize, name: &str, default: &str) -> f64 {
        self.matrix(block, name, default).at(0)
    }

    fn count(&self, block: usize, name: &str, default: &str) -> usize {
        self.number(block, name, default) as usize
    }

    /// Whether it is no part of an inactive variant, or of a subsystem that only watches.
    fn is_present(&self, block: usize) -> bool {
        let Some(parent) = self.blocks[block].parent else { return true };
        let is_choice = self.kind(block) == "SubSystem" && self.text(parent, "Variant", "off") == "on";
        self.is_present(parent)
            && self.text(block, "SimViewingDevice", "off") == "off"
            && (!is_choice || self.number(block, "VariantControl", "") != 0.0)
    }

    fn child(&self, system: usize, kind: &str, fits: impl Fn(usize) -> bool) -> Option<usize> {
        self.blocks[system].children.iter().copied().find(|child| self.kind(*child) == kind && fits(*child))
    }

    fn port(&self, system: usize, kind: &str, index: usize) -> Option<usize> {
        self.child(system, kind, |port| self.count(port, "Port", "1") == index + 1)
    }

    /// The line that ends at a block's input, or at the port of its subsystem that it stands for.
    fn line(&self, block: usize, port: usize) -> Option<&(usize, usize, Option<String>)> {
        let (holder, name) = match self.kind(block) {
            "Inport" => (self.parent(block), format!("in:{}", self.count(block, "Port", "1"))),
            "EnablePort" => (self.parent(block), "enable".into()),
            "TriggerPort" => (self.parent(block), "trigger".into()),
            "ActionPort" => (self.parent(block), "ifaction".into()),
            _ => (block, format!("in:{}", port + 1)),
        };
        self.blocks[holder].lines.get(&name)
    }

    /// The block and the output that an input reads. Neither is a subsystem.
    fn source(&self, block: usize, port: usize) -> Option<(usize, usize)> {
        let system = self.blocks[block].parent?;
        let is_variant = |system| self.text(system, "Variant", "off") == "on";
        let namesake = |system| {
            self.child(system, self.kind(block), |other| self.blocks[other].name == self.blocks[block].name)
        };
        let found = match self.kind(block) {
            "InportShadow" => self.port(system, "Inport", self.count(block, "Port", "1") - 1),
            "From" => {
                let has_tag = |goto: usize| {
                    self.kind(goto) == "Goto"
                        && self.text(goto, "GotoTag", "A") == self.text(block, "GotoTag", "A")
                };
                let is_far =
                    |goto: &usize| has_tag(*goto) && self.text(*goto, "TagVisibility", "local") != "local";
                self.child(system, "Goto", has_tag).or_else(|| (0..self.blocks.len()).find(is_far))
            }
            "Inport" if self.blocks[system].parent.is_some_and(is_variant) => namesake(self.parent(system)),
            "Outport" if is_variant(system) => {
                namesake(self.child(system, "SubSystem", |choice| self.is_present(choice))?)
            }
            _ => {
                let &(source, output, _) = self.line(block, port)?;
                return Some(
                    self.port(source, "Outport", output).map_or((source, output), |inner| (inner, 0)),
                );
            }
        };
        Some((found?, 0))
    }

    fn input(&mut self, block: usize, port: usize) -> Value {
        let value = self
            .source(block, port)
            .map_or(Value::of(UNKNOWN, 0.0), |(source, output)| self.run(source).swap_remove(output));
        if self.is_rehearsal {
            self.forms.insert((block, port), value.clone());
        }
        value
    }

    fn inputs(&mut self, block: usize, count: usize) -> Vec<Value> {
        (0..count).map(|port| self.input(block, port)).collect()
    }

    /// A parameter in the type and the size of a block's first input, which need not be known yet.
    fn like_input(&self, block: usize, value: &Value) -> Value {
        value.like(self.forms.get(&(block, 0)).unwrap_or(&Value::of(UNKNOWN, 0.0)))
    }

    fn is_due(&self, block: usize) -> bool {
        self.is_rehearsal || self.step.is_multiple_of(self.periods[block].max(1))
    }

    /// A block's outputs in this step.
    fn run(&mut self, block: usize) -> Vec<Value> {
        self.iterators[block].into_iter().for_each(|iterator| self.iterate(iterator));
        if let Some((_, outputs)) =
            self.outputs.get(&block).filter(|(step, _)| *step == self.step || !self.is_due(block))
        {
            return outputs.clone();
        }
        self.decide(self.parent(block));
        let outputs = match self.kind(block) {
            "Inport" if self.parent(block) == 0 => {
                vec![self.arguments[self.count(block, "Port", "1") - 1].clone()]
            }
            "FromWorkspace" | "FromFile" | "Playback" => self.recorded(block),
            "ForIterator" => vec![self.iteration_number(block)],
            "RandomNumber" | "UniformRandomNumber" => vec![self.noise(block)],
            _ => self
                .conditional(block)
                .or_else(|| self.routing(block))
                .or_else(|| Some(vec![self.stateful(block)?]))
                .unwrap_or_else(|| self.stateless(block)),
        };
        self.outputs.insert(block, (self.step, outputs.clone()));
        outputs
    }

    fn update(&mut self, blocks: &[usize]) {
        let updates = Vec::from_iter(blocks.iter().filter_map(|&block| Some((block, self.updated(block)?))));
        self.memories.extend(updates);
    }

    fn advance(&mut self, arguments: &[Value]) -> Vec<Value> {
        self.arguments = arguments.into();
        self.decisions.clear();
        self.iterations.clear();
        let mut running = Vec::from_iter((1..self.blocks.len()).filter(|block| self.is_present(*block)));
        // An output that is reset when its subsystem is disabled changes without running.
        let outports = Vec::from_iter(
            running
                .iter()
                .copied()
                .filter(|block| self.kind(*block) == "Outport" && self.is_conditional(self.parent(*block))),
        );
        outports.into_iter().for_each(|port| _ = self.run(port));
        running.retain(|&block| self.decide(block).runs && self.is_due(block));
        running.iter().for_each(|block| _ = self.run(*block));
        let ports = Vec::from_iter((0..).map_while(|index| self.port(0, "Outport", index)));
        let shown = ports.into_iter().map(|port| self.run(port).remove(0)).collect();
        running.retain(|block| self.iterators[*block].is_none());
        self.update(&running);
        self.step += 1;
        shown
    }

    /// The outputs at each step, for the inputs at each.
    pub fn simulate(mut self, steps: &[Vec<Value>]) -> Vec<Vec<Value>> {
        for _ in 0..REHEARSALS {
            self.advance(&steps[0]);
            self.memories.clear();
        }
        (self.is_rehearsal, self.step) = (false, 0);
        self.outputs.clear();
        steps.iter().map(|arguments| self.advance(arguments)).collect()
    }
}
