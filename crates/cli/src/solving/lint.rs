//! The verbs `lint` and `paths`, which look at every rule.

use super::results::Numbered;
use super::{Solving, outcome_json, progress, unapplied_json};
use crate::console::{self, Status};
use crate::project::Project;
use backchain_analysis::Result;
use backchain_analysis::dynamic::Format;
use backchain_analysis::solve::{Outcome, Severity};
use clap::Args;
use serde_json::json;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(Args)]
pub struct Budget {
    /// The seconds after which the whole command ends, and reports what it has
    #[arg(long, value_name = "SECONDS", value_parser = super::seconds)]
    pub budget: Option<Duration>,
}

#[derive(Args)]
pub struct Lint {
    #[command(flatten)]
    pub solving: Solving,
    #[command(flatten)]
    pub budget: Budget,
    /// The folder for the inputs that show the faults, which are otherwise printed
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Paths {
    #[command(flatten)]
    pub solving: Solving,
    #[command(flatten)]
    pub budget: Budget,
    /// A rule of the slice; without any, the slice is every rule
    #[arg(long, value_name = "RULE")]
    rule: Vec<String>,
    /// Stop after so many combinations
    #[arg(long, default_value = "100")]
    count: NonZeroUsize,
    /// The folder for their inputs
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn lint(project: &Project<'_>, verb: &Lint, deadline: Option<Instant>) -> Result<Status> {
    let (inputs, spinner) = (verb.solving.inputs(project, deadline)?, progress("looking for faults"));
    let (mut folder, mut listed) = (verb.output.as_deref().map(Numbered::open).transpose()?, Vec::new());
    let lint = inputs.lint_with(|finding| {
        let input = finding.outcome.model();
        let file = folder.as_mut().zip(input).map(|(folder, input)| folder.write(input)).transpose()?;
        if !verb.solving.json {
            let shown = match (&file, input) {
                (Some(file), _) => format!("\n  shown by {}", file.display()),
                (None, Some(input)) => {
                    let text = input.to_text(Format::Xmi)?;
                    format!("\n  shown by:\n    {}", text.trim_end().replace('\n', "\n    "))
                }
                (None, None) => String::new(),
            };
            return spinner.suspend(|| console::print(format_args!("{finding}{shown}")));
        }
        listed.push(json!({
            "severity": format!("{:?}", finding.severity).to_lowercase(),
            "kind": finding.fault.map_or("Conformance".into(), |fault| format!("{fault:?}")),
            "step": inputs.chain.name_of(finding.step),
            "place": finding.place.as_ref().map(ToString::to_string),
            "description": finding.description,
            "failure": finding.failure.as_ref().map(ToString::to_string),
            "outcome": outcome_json(&finding.outcome),
            "input": input,
            "file": file,
        }));
        Ok(())
    })?;
    drop(spinner);
    let [faults, undecided] = [Severity::Fault, Severity::Undecided].map(|severity| lint.count(severity));
    match verb.solving.json {
        true => console::print_json(
            json!({"findings": listed, "proved": lint.proved, "unapplied": unapplied_json(&inputs.finder)}),
        )?,
        false => console::print(lint.summary())?,
    }
    Ok(if faults == 0 && undecided > 0 { Status::Undecided } else { (faults == 0).into() })
}

pub fn paths(project: &Project<'_>, verb: &Paths, deadline: Option<Instant>) -> Result<Status> {
    let inputs = verb.solving.inputs(project, deadline)?;
    let slice = verb.rule.iter().map(String::as_str).collect::<Vec<_>>();
    let (mut folder, mut listed, mut end) =
        (verb.output.as_deref().map(Numbered::open).transpose()?, Vec::new(), Outcome::Found(()));
    for outcome in inputs.path_conditions(&slice)?.take(verb.count.get()) {
        let Ok(path) = outcome?.into_model().map_err(|outcome| end = outcome) else { break };
        let file = folder.as_mut().map(|folder| folder.write(&path.input)).transpose()?;
        if !verb.solving.json {
            let rules = if path.rules.is_empty() { "(none)".into() } else { path.rules.join(", ") };
            let file = String::from_iter(file.iter().map(|file| format!(": {}", file.display())));
            console::print(rules + &file)?;
        }
        listed.push(json!({"rules": path.rules, "input": path.input, "file": file}));
        if console::is_closed() && folder.is_none() {
            break;
        }
    }
    match verb.solving.json {
        true => {
            let (another, unapplied) = (outcome_json(&end), unapplied_json(&inputs.finder));
            console::print_json(json!({"combinations": listed, "another": another, "unapplied": unapplied}))?
        }
        false if end.model().is_none() => console::note(format_args!("as for another combination, {end}")),
        false => {}
    }
    Ok(if matches!(end, Outcome::Found(()) | Outcome::Impossible) { Status::Yes } else { Status::Undecided })
}
