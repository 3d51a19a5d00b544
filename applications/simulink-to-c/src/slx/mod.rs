//! Reads `.slx` files: those with one `blockdiagram.xml`, and those with a part for each system.
//!
//! `systems` lists the blocks of a file with their lines, `rates` says when each runs, `blocks` defines each in terms of
//! the few that a diagram has, and `net` makes the diagram of those.

mod archive;
mod arrays;
mod blocks;
mod configuration;
mod defaults;
mod initial;
mod iterations;
mod lines;
mod masks;
mod matlab;
mod net;
mod rates;
mod settings;
mod sheet;
mod stored;
mod systems;
mod variables;
mod variants;
mod workspace;

pub use workspace::Workspace;

use crate::{Problem, diagram};
use backchain::prelude::*;
use std::collections::HashSet;
use std::path::Path;

/// A diagram that has been read.
pub struct Import {
    /// It is named after the file, and may still have [`problems`](crate::problems).
    pub model: diagram::Model,
    /// Its open inputs, its tunable parameters, its step if it has several sample times, and where Simulink may differ.
    pub warnings: Vec<Problem>,
}

/// The diagram in a file that needs no variables.
pub fn read(path: &Path) -> Result<diagram::Model, Vec<Problem>> {
    import(path, Workspace::default()).map(|import| import.model)
}

/// The diagram in a file, or each block of it that is unsupported.
pub fn import(path: &Path, workspace: Workspace) -> Result<Import, Vec<Problem>> {
    let archives = archive::unpack(path).map_err(|problem| vec![problem])?;
    let files = archives
        .iter()
        .map(archive::File::parse)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|problem| vec![problem])?;
    let (sheet, net) =
        (systems::sheet(&files, workspace.0).map_err(|problem| vec![problem])?, net::Net::default());
    let placed = |faults: Vec<net::Fault>| {
        let mut seen = HashSet::new();
        let original = |block: usize| sheet.blocks[block].iteration.map_or(block, |it| it.original);
        let distinct =
            faults.into_iter().filter(|(block, message)| seen.insert((original(*block), message.clone())));
        Vec::from_iter(distinct.map(|(block, message)| Problem::new(&sheet.blocks[block].path, message)))
    };
    let (rates, mut refusals) = rates::Rates::of(&sheet);
    let defined = blocks::define(&net, &sheet, &rates);
    refusals.extend(defined.refusals.into_iter().chain(sheet.doubtful_first_values()));
    // The lines and the ports of a block that is refused would only be refused too.
    if !refusals.is_empty() {
        return Err(placed(refusals));
    } else if !sheet.faults.is_empty() {
        return Err(sheet.faults.clone());
    }
    let layout = net::Layout {
        name: &archives[0].name,
        subsystems: sheet
            .systems
            .iter()
            .filter_map(|system| system.block)
            .map(|block| &sheet.blocks[block])
            .map(|block| (block.name, block.system))
            .collect(),
        blocks: sheet.blocks.iter().map(|block| (block.name, block.system, block.port())).collect(),
    };
    let (model, doubts) = net.diagram(&layout).map_err(placed)?;
    let mut warnings = [sheet.warnings.clone(), placed([defined.warnings, doubts].concat())].concat();
    warnings.extend(diagram::Tunable::all(&model).map(|tunable| {
        Problem::new(
            tunable.name(&model),
            "it has no value, so the code has it as a tunable scalar, which its caller must set",
        )
    }));
    let several = |step| format!("it has several sample times, so `compute` must be called every {step} s");
    warnings.extend(rates.common_step().map(|step| Problem::new(layout.name, several(step))));
    Ok(Import { model, warnings })
}
