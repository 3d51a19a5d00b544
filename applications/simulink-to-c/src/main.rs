//! The command line: this generator's own verbs, and those of every compiled chain.

use backchain::patterns::Markup;
use backchain::prelude::*;
use backchain::solve::Finder;
use clap::{CommandFactory, Parser};
use simulink_to_c::{Generator, Print, Specification, diagram, problems, slx};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// How many problems of a diagram are shown.
const SHOWN: usize = 20;

/// Generates C from Simulink models, and verifies it.
#[derive(Parser)]
#[command(after_help = "MODEL is an .slx file, or a diagram in XMI or JSON.\n\
    The verbs of every backchain chain, such as run, check, pre and find, work on those diagrams too.")]
enum Verb {
    /// Writes a .c and a .h file
    Generate {
        model: PathBuf,
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
    /// Checks a .c file against the specification: 0 if it matches, 1 if not, 2 if a file cannot be read
    Verify { model: PathBuf, code: PathBuf },
    /// Saves a model as a diagram in XMI or JSON
    Import {
        model: PathBuf,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Proves the specification complete: 0 if it is, 1 if it is not, 3 if that is undecided
    Completeness {
        /// Leaves out the template with this id
        #[arg(long, value_name = "ID")]
        without: Option<String>,
        /// Saves a diagram for each configuration that is missing or is covered twice
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
    },
    /// Writes the specification: as reStructuredText to an .rst file, and else as Markdown
    Document {
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

fn load(path: &Path) -> Fallible<diagram::Model> {
    let is_saved = path.extension().is_some_and(|extension| extension == "xmi" || extension == "json");
    Ok(if is_saved { diagram::Model::load(path)? } else { slx::read(path)? })
}

fn valid(path: &Path) -> Fallible<diagram::Model> {
    let model = load(path)?;
    let problems = problems(&model)?;
    let mut lines: Vec<String> = problems.iter().take(SHOWN).map(ToString::to_string).collect();
    lines.extend((problems.len() > SHOWN).then(|| format!("and {} more", problems.len() - SHOWN)));
    if lines.is_empty() { Ok(model) } else { Err(lines.join("\nerror: ").into()) }
}

fn completeness(without: Option<String>, folder: Option<PathBuf>) -> Fallible<u8> {
    let whole = Specification::set();
    let set =
        without.map(|id| whole.without(&id).ok_or(format!("no template has the id `{id}`"))).transpose()?;
    let diagrams = Finder::new(&diagram::Model::metamodel());
    let verdicts = patterns::completeness(set.as_ref().unwrap_or(whole), &diagrams)?;
    write!(std::io::stdout(), "{verdicts}").ok();
    let cases: Vec<_> =
        verdicts.0.iter().flat_map(|group| group.missing.iter().chain(&group.overlapping)).collect();
    if let Some(folder) = folder {
        std::fs::create_dir_all(&folder).map_err(|cause| format!("{}: {cause}", folder.display()))?;
        (1..)
            .zip(&cases)
            .try_for_each(|(number, case)| case.model.save(folder.join(format!("{number}.xmi"))))?;
    }
    Ok(if verdicts.is_proved() {
        0
    } else if cases.is_empty() {
        3
    } else {
        1
    })
}

/// The exit status.
fn perform(verb: Verb) -> Fallible<u8> {
    match verb {
        Verb::Generate { model, output } => {
            // The diagram has been checked, so only the model that is printed needs to be.
            Print::generate(&Generator::run_lenient(&valid(&model)?)?.model)?.save(output)?
        }
        Verb::Verify { model, code } => {
            let (model, name) = (valid(&model)?, code.display().to_string());
            let bytes = std::fs::read(&code).map_err(|cause| format!("{name}: cannot read: {cause}"))?;
            let report =
                Specification::check_file(&model, "Source", &name, &String::from_utf8_lossy(&bytes))?;
            writeln!(std::io::stdout(), "{report}").ok();
            return Ok(u8::from(!report.is_ok()));
        }
        Verb::Import { model, output } => load(&model)?.save(output)?,
        Verb::Completeness { without, output } => return completeness(without, output),
        Verb::Document { output } => {
            let is_rst = output.extension().is_some_and(|extension| extension == "rst");
            let markup = if is_rst { Markup::ReStructuredText } else { Markup::Markdown };
            backchain::dynamic::write_file(output, &Specification::document(markup))?;
        }
    }
    Ok(0)
}

fn main() -> ExitCode {
    let word = std::env::args_os().nth(1).unwrap_or("-h".into());
    if !word.to_string_lossy().starts_with('-') && Verb::command().find_subcommand(word).is_none() {
        return backchain::cli::main::<Generator>();
    }
    ExitCode::from(perform(Verb::parse()).unwrap_or_else(|error| {
        writeln!(std::io::stderr(), "error: {error}").ok();
        2
    }))
}
