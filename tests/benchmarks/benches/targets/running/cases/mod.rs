//! What is measured: metamodels, transformations, and inputs of any size.

pub mod classes;
pub mod families;
pub mod shop;
pub mod wide;

use backchain::dynamic::{Chain, Model, Step};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub chain: fn() -> &'static Chain,
    /// An input of about so many objects.
    pub input: fn(usize) -> Model,
}

/// Hand-written Rust on plain structures, with no trace and no checks. Given a case's number of objects
/// and a number of rounds, it gives the output and the best time.
pub type ByHand = fn(usize, usize) -> (Model, f64);

/// The same rules, for the interpreter.
pub fn interpreted(chain: &Chain) -> Chain {
    let steps = chain.steps().iter().map(|step| Chain::from(Step::new(step.transformation().clone())));
    steps.reduce(|before, next| before.then(next).unwrap()).unwrap()
}

/// The files of one run.
pub struct Files {
    /// In the order of the chain.
    pub metamodels: Vec<PathBuf>,
    pub input: PathBuf,
    pub output: PathBuf,
}

impl Files {
    pub fn new(folder: &Path, chain: &Chain, model: &Model) -> Files {
        let targets = chain.steps().iter().map(|step| &step.transformation().target);
        let saved = [chain.source()].into_iter().chain(targets).map(|metamodel| {
            let file = folder.join(format!("{}.ecore", metamodel.name));
            metamodel.schema.to_ecore().unwrap().save(&file).unwrap();
            file
        });
        let (mut metamodels, input) = (saved.collect::<Vec<_>>(), folder.join("input.xmi"));
        metamodels.dedup();
        model.save(&input).unwrap();
        Files { metamodels, input, output: folder.join("output.xmi") }
    }
}
