//! The verbs on models alone: `check`, `eval`, `convert` and `diff`.

use super::arguments::{Check, Convert, Diff, Eval};
use super::console::{self, Status, counted, note_skipped};
use super::project::{Project, ocl, usage};
use crate::dynamic::{self, Checker, FileError, Model, Picture, Program, Query, Schema, write_file};
use crate::{Result, Value};
use serde_json::json;
use std::path::Path;

pub fn check(project: &Project<'_>, verb: &Check) -> Result<Status> {
    let [file] = project.expect_models("one model")?;
    let (model, scope) = project.model(file)?;
    let (violations, unapplied) = (Checker::new(&scope.source).violations(&model)?, &scope.source.unapplied);
    let missing = model.objects().filter_map(|object| model.proxy(object));
    if verb.json {
        let listed = violations.iter().map(|each| {
            let invariant = each.invariant.as_ref().map(|(name, place)| json!({"name": name, "place": place.to_string()}));
            json!({"path": model.path(each.object), "object": each.description, "line": each.line, "invariant": invariant, "message": each.message})
        });
        let unapplied = unapplied
            .iter()
            .map(|each| json!({"name": each.name, "place": each.place.to_string(), "reason": each.reason}));
        console::print(console::json(json!({
            "objects": model.object_count(),
            "violations": listed.collect::<Vec<_>>(),
            "unapplied": unapplied.collect::<Vec<_>>(),
            "unresolved": missing.collect::<Vec<_>>(),
            "skipped": model.documents()[0].skipped,
        })))?;
    } else {
        note_skipped(&model);
        console::note_unapplied(&scope.source);
        missing
            .take(10)
            .for_each(|href| console::note(format_args!("warning: `{href}` could not be loaded")));
        let lines = violations.iter().map(|each| {
            format!(
                "{}{}: {each}",
                file.display(),
                each.line.map_or(String::new(), |line| format!(":{line}"))
            )
        });
        console::print_all(lines.chain([format!(
            "{}, {}",
            counted(model.object_count(), "object"),
            counted(violations.len(), "violation")
        )]))?;
    }
    Ok(violations.is_empty().into())
}

pub fn value_json(value: &Value, model: &Model) -> serde_json::Value {
    match value {
        Value::Invalid => json!({"invalid": true}),
        Value::Null => json!(null),
        Value::Boolean(value) => json!(value),
        Value::Integer(value) => json!(value),
        Value::Real(value) => json!(value),
        Value::String(text) => json!(text),
        Value::Enum(name) => json!(name),
        Value::Object(_, object) => json!({"$ref": model.path(*object)}),
        Value::Collection(_, elements) => elements.iter().map(|element| value_json(element, model)).collect(),
        Value::Tuple(parts) => {
            parts.iter().map(|(name, part)| (name.to_string(), value_json(part, model))).collect()
        }
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| json!([value_json(key, model), value_json(value, model)]))
            .collect(),
    }
}

pub fn eval(project: &Project<'_>, verb: &Eval) -> Result<Status> {
    let [file] = project.expect_models("one model")?;
    let (model, scope) = project.model(file)?;
    note_skipped(&model);
    let query = Query::parse(&scope, ocl("-e", &verb.expression))?;
    let value = Program::new(&query).evaluate(&model)?;
    if value == Value::Invalid {
        let cause = Program::watched(&query, &[(Vec::new(), query.body.clone())]).with(
            &model,
            None,
            |evaluator| evaluator.value(0, &[]).ok().and(evaluator.cause()),
        )?;
        cause.inspect(|cause| console::note(format_args!("note: {cause}")));
    }
    console::print(if verb.json {
        console::json(json!({"value": value_json(&value, &model)}))
    } else {
        value.shown(&model).to_string()
    })?;
    Ok(Status::Yes)
}

fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn expect_picture(file: &Path) -> Result<()> {
    match &*extension(file) {
        "svg" | "dot" => Ok(()),
        _ => usage(format!("{}: a picture is .svg or .dot", file.display())),
    }
}

pub fn write_picture(picture: &Picture, file: &Path) -> Result<()> {
    expect_picture(file)?;
    let text = if extension(file) == "svg" { picture.to_svg() } else { picture.to_dot() };
    Ok(write_file(file, &text.map_err(|cause| FileError::new(file, cause))?)?)
}

pub fn convert(project: &Project<'_>, verb: &Convert) -> Result<Status> {
    let [file] = project.expect_models("one model")?;
    let (model, _) = project.model(file)?;
    note_skipped(&model);
    if !matches!(&*extension(&verb.output), "svg" | "dot" | "png" | "jpg" | "jpeg" | "pdf") {
        return Ok(model.save(&verb.output).map(|()| Status::Yes)?);
    }
    let is_metamodel = !model.is_empty()
        && model.roots().iter().all(|&root| &*model.schema()[model.class_of(root)].name == "EPackage");
    let schema = is_metamodel.then(|| Schema::from_ecore(&model).ok()).flatten();
    write_picture(
        &schema.map_or_else(|| Picture::of_model(&model), |schema| Picture::of_schema(&schema)),
        &verb.output,
    )
    .map(|()| Status::Yes)
}

pub fn diff(project: &Project<'_>, verb: &Diff) -> Result<Status> {
    let [a, b] = project.expect_models("two models")?;
    let models = [project.model(a)?.0, project.model(b)?.0];
    models.iter().for_each(note_skipped);
    let differences = dynamic::diff(&models[0], &models[1]);
    match verb.json {
        true => console::print(console::json(
            json!({"differences": differences.iter().map(ToString::to_string).collect::<Vec<_>>()}),
        ))?,
        false => console::print_all(&differences)?,
    }
    Ok(differences.is_empty().into())
}
