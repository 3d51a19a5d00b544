//! The verb `prove`.

use super::{Solving, progress, unapplied_json};
use crate::Result;
use crate::cli::console::{self, Status};
use crate::cli::inspect::write_picture;
use crate::cli::project::Project;
use crate::dynamic::{Format, write_file};
use crate::solve::{Claim, Verdict};
use clap::Args;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct Prove {
    #[command(flatten)]
    pub solving: Solving,
    /// The precondition, on the source
    #[arg(long, value_name = "OCL", default_value = "true", allow_hyphen_values = true)]
    pre: String,
    /// The postcondition, on the last step's target; NAME!Class names a class of the source
    #[arg(long, value_name = "OCL", allow_hyphen_values = true)]
    post: String,
    /// Where to write a counterexample. Its output and a picture go beside it, as NAME.output.xmi and NAME.svg
    #[arg(short, long, value_name = "COUNTEREXAMPLE")]
    output: Option<PathBuf>,
    /// Write the question as SMT-LIB, for another solver to check; `unsat` means proved
    #[arg(long, value_name = "FILE")]
    smt: Option<PathBuf>,
}

pub fn prove(project: &Project<'_>, verb: &Prove) -> Result<Status> {
    let inputs = verb.solving.inputs(project)?;
    let claim = Claim::Implies(
        project.precondition(&inputs.chain, "--pre", &verb.pre)?,
        project.postcondition(&inputs.chain, "--post", &verb.post)?,
    );
    let spinner = progress("proving");
    if let Some(file) = &verb.smt {
        write_file(file, &inputs.to_smt_lib(&claim)?)?;
    }
    let verdict = inputs.prove(&claim)?;
    let diagnosis = inputs.diagnose(&claim, &verdict)?;
    drop(spinner);
    let mut shown = Vec::new();
    if let Some((input, run)) = &diagnosis.run {
        let models = [("the input", "", input)]
            .into_iter()
            .chain(run.as_ref().ok().map(|output| ("its output", "output.xmi", &output.model)));
        for (what, extension, model) in models {
            shown.push(
                match verb.output.as_ref().map(|file| {
                    if extension.is_empty() { file.clone() } else { file.with_extension(extension) }
                }) {
                    Some(file) => model.save(&file).map(|()| format!("{what}: {}", file.display()))?,
                    None => format!("{what}:\n{}", model.to_text(Format::Xmi)?.trim_end()),
                },
            );
        }
        let picture = diagnosis.picture().filter(|picture| picture.to_svg().is_ok());
        if let Some((file, picture)) = verb
            .output
            .as_ref()
            .map(|file| file.with_extension("svg"))
            .filter(|file| Some(file) != verb.output.as_ref())
            .zip(picture)
        {
            write_picture(&picture, &file)?;
            shown.push(format!("a picture: {}", file.display()));
        }
    }
    verb.output.iter().filter(|_| diagnosis.run.is_none()).for_each(|file| super::note_if_stale(file));
    let (name, status) = match &verdict {
        Verdict::Proved => ("proved", Status::Yes),
        Verdict::Refuted(_) => ("refuted", Status::No),
        Verdict::HoldsUpTo(_) => ("holdsUpTo", Status::Undecided),
        Verdict::Unknown(_) => ("unknown", Status::Undecided),
    };
    if verb.solving.json {
        let failure = diagnosis.run.as_ref().and_then(|(_, run)| run.as_ref().err().map(ToString::to_string));
        console::print(console::json(json!({
            "verdict": name,
            "message": verdict.to_string(),
            "counterexample": verdict.counterexample(),
            "failure": failure,
            "rules": diagnosis.rules,
            "smallestRules": diagnosis.smallest,
            "missing": diagnosis.missing,
            "commonRules": diagnosis.common,
            "vacuous": diagnosis.is_vacuous,
            "neverMade": diagnosis.never_made,
            "unapplied": unapplied_json(&inputs.finder),
        })))?;
    } else {
        console::print_all(
            [verdict.to_string()]
                .into_iter()
                .chain(diagnosis.to_string().lines().map(String::from))
                .chain(shown),
        )?;
    }
    Ok(status)
}
