//! All the blocks of a model in one list, each with the lines that end at it.

use super::archive::{File, children};
use super::configuration::Configuration;
use super::settings::Settings;
use super::stored::Stored;
use crate::Problem;
use roxmltree::Node;
use std::collections::BTreeMap;

/// The kind of a block that takes any line, and gives no signal.
pub const NOTHING: &str = "(nothing)";
/// The kind of a block each of whose outputs is the input of the same number.
pub const THROUGH: &str = "(through)";

/// The most blocks in a model.
pub const MAX_BLOCKS: usize = 1_000_000;

/// Where a line starts.
#[derive(Clone, Copy)]
pub struct Link<'x> {
    pub block: usize,
    /// From 0.
    pub port: usize,
    pub label: Option<&'x str>,
}

/// One of the runs, within a step, of a block in a For Iterator subsystem.
#[derive(Clone, Copy)]
pub struct Iteration {
    /// The block that the file has. It stands for the last run.
    pub original: usize,
    /// The subsystem's ForIterator.
    pub iterator: usize,
    /// From 0.
    pub number: usize,
    pub count: usize,
}

#[derive(Clone)]
pub struct Block<'x> {
    /// Its type, or its path in a library.
    pub kind: String,
    pub name: &'x str,
    pub path: String,
    pub settings: Settings<'x>,
    /// Where it is written.
    pub file: &'x File<'x>,
    pub element: Node<'x, 'x>,
    pub system: usize,
    /// The system inside it.
    pub inner: Option<usize>,
    /// Why it is unsupported, if that is known already.
    pub refusal: Option<String>,
    /// By port, from 0. A line to or from a subsystem is at the port inside it, and a From has one from its Goto.
    pub inputs: BTreeMap<usize, Link<'x>>,
    /// Its outputs that have a signal object, from 0.
    pub objects: Vec<usize>,
    pub iteration: Option<Iteration>,
}

impl Block<'_> {
    /// The value of a parameter that is stored in a binary part.
    pub fn stored(&self, name: &str) -> Option<Stored> {
        let parameter = children(self.element, "P").find(|each| each.attribute("Name") == Some(name))?;
        self.file.stored(parameter.attribute("Ref")?.strip_prefix("bdmxdata:")?)
    }

    /// Its number, if it is a port.
    pub fn port(&self) -> Option<usize> {
        matches!(&*self.kind, "Inport" | "Outport" | "InportShadow")
            .then(|| self.settings.text("Port").parse().ok())?
    }
}

#[derive(Default)]
pub struct System<'x> {
    /// The block that holds it, unless it is the root.
    pub block: Option<usize>,
    pub inports: Vec<usize>,
    pub outports: Vec<usize>,
    /// Its EnablePort or its ActionPort.
    pub enable: Option<usize>,
    pub trigger: Option<usize>,
    /// The root of the model that it is in, which differs from the first system in a model that is referred to.
    pub model: usize,
    /// That of that model.
    pub configuration: Configuration<'x>,
}

impl System<'_> {
    pub fn is_conditional(&self) -> bool {
        self.enable.or(self.trigger).is_some()
    }
}

/// Each system comes after the one around it.
#[derive(Default)]
pub struct Sheet<'x> {
    pub blocks: Vec<Block<'x>>,
    pub systems: Vec<System<'x>>,
    /// What is wrong with lines and ports.
    pub faults: Vec<Problem>,
    /// What is doubtful about a whole model.
    pub warnings: Vec<Problem>,
}

impl<'x> Sheet<'x> {
    pub fn configuration(&self, block: usize) -> &Configuration<'x> {
        &self.systems[self.blocks[block].system].configuration
    }

    /// Whether a block is an Outport of a conditional subsystem.
    pub fn is_conditional_output(&self, block: usize) -> bool {
        self.blocks[block].kind == "Outport" && self.systems[self.blocks[block].system].is_conditional()
    }

    /// A system, and those around it from the inside out.
    pub fn around(&self, system: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(system), |&inner| Some(self.blocks[self.systems[inner].block?].system))
    }
}
