//! The verb `find`.

use super::results::Numbered;
use super::{Solving, outcome_json, progress, status, unapplied_json};
use crate::console::{self, Status, counted};
use crate::pre::requirement;
use crate::project::{Project, ocl, usage};
use backchain_analysis::Result;
use backchain_analysis::dynamic::{Chain, Environment, Query};
use backchain_analysis::solve::{Classifier, Extent, Finder, Inputs, NoModel, Outcome};
use clap::Args;
use serde_json::json;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

#[derive(Args)]
pub struct Find {
    #[command(flatten)]
    pub solving: Solving,
    /// A constraint on the models
    #[arg(long = "where", value_name = "OCL", allow_hyphen_values = true)]
    wanted: Vec<String>,
    /// A constraint on what the chain makes of them
    #[arg(long, value_name = "OCL", allow_hyphen_values = true)]
    post: Vec<String>,
    /// State --post on the input of this step, by its name or its number from 1
    #[arg(long, value_name = "STEP", requires = "post")]
    before: Option<String>,
    /// A partial model to complete, of the source or of what any step makes
    #[arg(long, value_name = "PARTIAL")]
    from: Option<PathBuf>,
    /// The output that the chain must give
    #[arg(long, value_name = "OUTPUT")]
    gives: Option<PathBuf>,
    /// A Boolean or integer term, on the source or the target; one model is written for each class
    #[arg(long, value_name = "OCL", allow_hyphen_values = true, conflicts_with = "count")]
    pub classify: Vec<String>,
    /// How many models to write, no two of them isomorphic
    #[arg(long, default_value = "1")]
    count: NonZeroUsize,
    /// Write the relaxed metamodel, of which any partial model is an instance, and stop
    #[arg(long, value_name = "FILE.ecore")]
    export_relaxed: Option<PathBuf>,
    /// The folder for 1.xmi, 2.xmi, ...
    #[arg(short, long, value_name = "DIR", required_unless_present = "export_relaxed")]
    output: Option<PathBuf>,
}

/// The question, narrowed to the completions of a partial model of any point of the chain.
fn completing(project: &Project<'_>, finder: Finder, chain: Option<&Chain>, file: &Path) -> Result<Finder> {
    let load =
        |schema: &backchain_analysis::dynamic::Schema| project.loader.model(Arc::new(schema.relaxed()), file);
    let first_error = match load(&finder.metamodel().schema) {
        Ok(partial) => return Ok(finder.completing(partial, Extent::Partial)),
        Err(error) => error,
    };
    let Some(chain) = chain else { return Err(first_error.into()) };
    for (index, step) in chain.steps().iter().enumerate().rev() {
        if let Ok(partial) = load(&step.transformation().target.schema) {
            return Inputs { chain: chain.clone(), finder }.producing_after(index + 1, &partial);
        }
    }
    Err(first_error.into())
}

fn question(
    project: &Project<'_>,
    verb: &Find,
    deadline: Option<Instant>,
) -> Result<(Finder, Vec<Classifier>)> {
    project.expect_models::<0>("only .atl files")?;
    let chain = project.has_chain().then(|| project.chain()).transpose()?;
    let metamodel = match &chain {
        Some(chain) => chain.source().clone(),
        None if !verb.post.is_empty() || verb.gives.is_some() => {
            return usage("--post and --gives need the steps of a chain");
        }
        None => project.first_metamodel()?,
    };
    let (mut finder, scope) = (verb.solving.finder(&metamodel, deadline)?, Environment::of(&metamodel));
    for text in &verb.wanted {
        let constraint = match &chain {
            Some(chain) => project.precondition(chain, "--where", text)?,
            None => Query::constraint(&scope, ocl("--where", text))?,
        };
        finder = finder.require("--where", &constraint);
    }
    if let Some(file) = &verb.from {
        finder = completing(project, finder, chain.as_ref(), file)?;
    }
    if let Some(chain) = &chain {
        let inputs = |finder| Inputs { chain: chain.clone(), finder };
        for text in &verb.post {
            let (post, steps) = requirement(project, chain, text, verb.before.as_deref())?;
            finder = match verb.before {
                Some(_) => inputs(finder).reaching(steps, "the precondition of --post", &post)?,
                None => inputs(finder).giving("the precondition of --post", &post)?,
            };
        }
        finder = match &verb.gives {
            Some(file) => {
                inputs(finder).run_backward(&project.loader.model(chain.target().schema.clone(), file)?)?
            }
            None if verb.post.is_empty() => inputs(finder).succeeding()?,
            None => finder,
        };
    }
    let terms =
        verb.classify.iter().map(|text| match (Query::parse(&scope, ocl("--classify", text)), &chain) {
            (Ok(term), _) => Classifier::new(&term),
            (Err(_), Some(chain))
                if let Ok(term) = Query::parse(&Environment::of(chain.target()), ocl("--classify", text)) =>
            {
                Inputs::new(chain).classifier(&term)
            }
            (Err(error), _) => Err(error.into()),
        });
    Ok((finder, terms.collect::<Result<_>>()?))
}

fn classify(verb: &Find, finder: &Finder, terms: &[Classifier], mut folder: Numbered<'_>) -> Result<Status> {
    let classes = Classifier::classes(finder, terms)?;
    let mut listed = Vec::new();
    let mut lines = Vec::new();
    for class in &classes {
        let file = class.outcome.model().map(|model| folder.write(model)).transpose()?;
        listed.push(json!({"values": class.label(), "outcome": outcome_json(&class.outcome), "file": file}));
        let result = file.map_or_else(|| class.outcome.to_string(), |file| file.display().to_string());
        lines.push(format!("{}: {result}", class.label()));
    }
    match verb.solving.json {
        true => console::print_json(json!({"classes": listed, "unapplied": unapplied_json(finder)}))?,
        false => console::print_all(lines)?,
    }
    let mut outcomes = classes.iter().map(|class| &class.outcome);
    Ok(match folder.files.is_empty() {
        _ if outcomes.clone().any(|outcome| matches!(outcome, Outcome::Unknown(_))) => Status::Undecided,
        false => Status::Yes,
        true if outcomes.all(|outcome| matches!(outcome, Outcome::Impossible)) => Status::No,
        true => Status::Undecided,
    })
}

pub fn find(project: &Project<'_>, verb: &Find, deadline: Option<Instant>) -> Result<Status> {
    let (finder, terms) = question(project, verb, deadline)?;
    if let Some(file) = &verb.export_relaxed {
        finder.metamodel().schema.relaxed().to_ecore()?.save(file)?;
        return Ok(Status::Yes);
    }
    let Some(folder) = &verb.output else { return usage("expected -o DIR") };
    let (mut folder, spinner) = (Numbered::open(folder)?, progress("searching"));
    if !terms.is_empty() {
        return classify(verb, &finder, &terms, folder);
    }
    let mut written = Ok(());
    let outcome = finder.each(verb.count.get(), |model| {
        written = folder.write(&model).map(|file| spinner.set_message(format!("wrote {}", file.display())));
        written.is_ok()
    })?;
    written?;
    let none = folder.files.is_empty().then(|| NoModel::new(&finder, outcome.clone()));
    drop(spinner);
    if verb.solving.json {
        let conflict = none.iter().flat_map(|none| &none.conflict).map(|reason| json!({"description": reason.description, "place": reason.place.as_ref().map(ToString::to_string)}));
        console::print_json(
            json!({"outcome": outcome_json(&outcome), "files": folder.files, "conflict": conflict.collect::<Vec<_>>(), "unapplied": unapplied_json(&finder)}),
        )?;
    } else {
        let files = folder.files.iter().filter(|file| !console::is_standard(file));
        console::print_all(files.map(|file| file.display()))?;
        console::print_all(&none)?;
        if none.is_none() && outcome.model().is_none() {
            let found = counted(folder.files.len(), "model");
            console::note(format_args!("only {found}; as for another, {outcome}"));
        }
    }
    Ok(if none.is_none() && matches!(outcome, Outcome::NoneWithin(_)) {
        Status::Yes
    } else {
        status(&outcome)
    })
}
