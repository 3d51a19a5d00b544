//! The verb `run`.

use super::arguments::Run;
use super::console::{self, Status, counted};
use super::inspect::{expect_picture, write_picture};
use super::project::{Program, Project, usage};
use crate::dynamic::{self, Chain, Checker, Model, Query, picture, write_file};
use crate::patterns::PatternSet;
use crate::{Output, Result, Value};
use backchain_lang::core::Name;
use backchain_model::{Embedding, create_folder};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The file of each of some models, from the named ones and, in order, the others.
fn files<'p>(
    models: &[Name],
    named: &'p [(String, PathBuf)],
    others: &[&'p Path],
    option: &str,
) -> Result<Vec<Option<&'p Path>>> {
    if let Some((unknown, _)) = named.iter().find(|(name, _)| !models.iter().any(|model| **model == **name)) {
        return usage(format!("{option} names `{unknown}`, and the models are `{}`", models.join("`, `")));
    }
    let mut others = others.iter().copied();
    let files = models
        .iter()
        .map(|model| {
            named
                .iter()
                .find(|(name, _)| **name == **model)
                .map(|(_, file)| &**file)
                .or_else(|| others.next())
        })
        .collect();
    others.next().map_or(Ok(files), |extra| usage(format!("{} is one file too many", extra.display())))
}

fn query(project: &Project<'_>, verb: &Run, query: &Query) -> Result<Status> {
    let files: Vec<&Path> =
        project.models.iter().copied().chain(verb.inputs.iter().map(|(_, file)| &**file)).collect();
    let model = if files.is_empty() {
        Model::new(query.source.clone())
    } else {
        project.loader.documents(query.source.clone(), &files)?
    };
    let text = match dynamic::Program::new(query).evaluate(&model)? {
        Value::Invalid => return usage("the query is invalid on this model"),
        Value::String(text) => text,
        value => value.shown(&model).to_string(),
    };
    verb.output
        .as_ref()
        .map_or_else(|| console::print(&text), |file| Ok(write_file(file, &text)?))
        .map(|()| Status::Yes)
}

fn save(model: &Model, files: &[Option<&Path>]) -> Result<()> {
    if let [Some(only)] = files {
        return Ok(model.save(only)?);
    }
    let mut model = model.clone();
    for (document, file) in files.iter().enumerate() {
        file.inspect(|file| *model.document_mut(document) = backchain_model::Document::at(file));
    }
    let mut wanted = files.iter().enumerate().filter_map(|(document, file)| Some((document, (*file)?)));
    wanted.try_for_each(|(document, file)| {
        Ok(model
            .extract(document, model.schema().clone(), &Embedding::identity(model.schema()))?
            .0
            .save(file)?)
    })
}

/// The trace of each step, given every model of the run.
fn trace(chain: &Chain, output: &Output, models: &[&Model]) -> serde_json::Value {
    let steps = chain.steps().iter().enumerate().map(|(index, step)| {
        let paths = |model: &Model, objects: &[crate::ObjId]| objects.iter().map(|&object| model.path(object)).collect::<Vec<_>>();
        let (source, target) = (models[index], models[index + 1]);
        let links = output.trace.links().filter(|link| link.step == index);
        let links = links.map(|link| json!({"rule": link.rule, "sources": paths(source, &link.sources), "targets": paths(target, &link.targets)}));
        let unresolved = output.trace.unresolved().filter(|each| each.step == index).map(|each| {
            json!({"rule": each.rule, "target": target.path(each.owner), "feature": target.schema()[each.feature].name, "source": source.path(each.source)})
        });
        json!({"name": step.name(), "links": links.collect::<Vec<_>>(), "unresolved": unresolved.collect::<Vec<_>>()})
    });
    json!({"steps": steps.collect::<Vec<_>>()})
}

/// Refuses a file that would take the place of another of a run's. Only an input may be replaced, by an output of
/// its own metamodel.
fn expect_apart(chain: &Chain, verb: &Run, inputs: &[&Path], outputs: &[Option<&Path>]) -> Result<()> {
    let (outputs, is_in_place) =
        (outputs.iter().flatten().copied(), chain.source().schema == chain.target().schema);
    let place =
        |file: &Path| file.canonicalize().or_else(|_| std::path::absolute(file)).unwrap_or(file.into());
    let mut taken: Vec<PathBuf> = inputs.iter().map(|file| place(file)).collect();
    let extras = [&verb.trace, &verb.picture].into_iter().flatten().map(|file| (&**file, false));
    for (file, may_replace) in outputs.map(|file| (file, is_in_place)).chain(extras) {
        let is_device = file.metadata().is_ok_and(|there| !there.is_file());
        if !is_device && taken[if may_replace { inputs.len() } else { 0 }..].contains(&place(file)) {
            return usage(format!(
                "{} is named twice, and writing it would lose what it holds",
                file.display()
            ));
        }
        taken.push(place(file));
    }
    verb.picture.iter().try_for_each(|file| expect_picture(file))
}

/// A run enforces no invariant, but a user who names some is told that no proof covers this input.
fn note_violations(chain: &Chain, input: &Model) -> Result<()> {
    if let [first, rest @ ..] = &Checker::new(chain.source()).violations(input)?[..] {
        let count = counted(rest.len() + 1, "violation");
        console::note(format_args!(
            "warning: the input is not valid; `check` lists its {count}, of which one is: {first}"
        ));
    }
    Ok(())
}

/// `printer` is the last step of the compiled chain, if that ends in text.
pub fn run(project: &Project<'_>, verb: &Run, printer: Option<&PatternSet>) -> Result<Status> {
    let printer = printer.filter(|_| project.steps.is_empty());
    let chain = match project.program()? {
        Program::Chain(chain) => chain,
        Program::Query(asked) => return query(project, verb, &asked),
    };
    let [first, last] = [&chain.steps()[0], chain.last()].map(|step| &step.transformation().module);
    let inputs = files(&first.inputs, &verb.inputs, &project.models, "--in")?;
    let outputs = files(&last.outputs, &verb.outputs, verb.output.as_deref().as_slice(), "--out")?;
    // The inputs that a refining step only reads are among its outputs, and need no file.
    let needed = &outputs[..if last.refining || printer.is_some() { 1 } else { outputs.len() }];
    for (files, names, hint) in [
        (&inputs[..], &first.inputs, ["the input model", "--in"]),
        (needed, &last.outputs, [if printer.is_some() { "-o DIR" } else { "-o FILE" }, "--out"]),
    ] {
        if let Some(missing) = files.iter().position(Option::is_none) {
            return usage(if names.len() == 1 {
                format!("expected {}", hint[0])
            } else {
                format!("expected {} {}=FILE", hint[1], names[missing])
            });
        }
    }
    let inputs: Vec<&Path> = inputs.into_iter().flatten().collect();
    expect_apart(&chain, verb, &inputs, &outputs)?;
    let start = Instant::now();
    let input = project.loader.documents(chain.source().schema.clone(), &inputs)?;
    console::note_skipped(&input);
    if !verb.sources.constraints.is_empty() {
        note_violations(&chain, &input)?;
    }
    let (loading, mut between) = (start.elapsed(), Vec::new());
    let output = chain.run_with(&input, |step, output| {
        between.extend(
            (step + 1 < chain.steps().len() && (verb.trace.is_some() || verb.intermediate.is_some()))
                .then(|| output.model.clone()),
        );
    })?;
    let running = start.elapsed() - loading;
    match printer.zip(outputs[0]) {
        Some((printer, folder)) => printer.generate(&output.model)?.save(folder)?,
        None => save(&output.model, &outputs)?,
    }
    if verb.timings {
        let rules = output.trace.timings().flat_map(|(step, rules)| {
            rules.iter().map(move |each| {
                (format!("  {step}::{} ({})", each.rule, counted(each.firings, "firing")), each.time)
            })
        });
        let stages =
            [(format!("load ({})", counted(input.len(), "object")), loading), ("transform".into(), running)]
                .into_iter()
                .chain(rules);
        for (stage, time) in stages.chain([(
            format!("save ({})", counted(output.model.len(), "object")),
            start.elapsed() - loading - running,
        )]) {
            console::note(format_args!("{:>10.3} ms  {stage}", time.as_secs_f64() * 1e3));
        }
    }
    if let Some(folder) = &verb.intermediate {
        create_folder(folder)?;
        for (index, (model, step)) in between.iter().zip(chain.steps()).enumerate() {
            model.save(folder.join(format!(
                "{}-{}.xmi",
                index + 1,
                step.name().replace(|c: char| !c.is_alphanumeric(), "_")
            )))?;
        }
    }
    if let Some(file) = &verb.trace {
        write_file(
            file,
            &console::json(trace(
                &chain,
                &output,
                &[&input].into_iter().chain(&between).chain([&output.model]).collect::<Vec<_>>(),
            )),
        )?;
    }
    verb.picture.iter().try_for_each(|file| write_picture(&picture(&input, &output), file))?;
    let left_out = output.trace.unresolved().count();
    if left_out > 0 && verb.trace.is_none() {
        console::note(format_args!(
            "note: bindings left out {} that no rule matches; --trace lists them",
            counted(left_out, "object")
        ));
    }
    // Freeing a large model takes time that a process about to end need not spend.
    std::mem::forget((input, output));
    Ok(Status::Yes)
}
