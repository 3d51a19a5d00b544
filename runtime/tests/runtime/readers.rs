//! What is fuzzed: each reader of text, with samples to start from. Whatever it is given, it refuses with a
//! place or accepts, and what it accepts is then used.

use crate::fixtures::{file, forest, trees};
use crate::{expressions, modules};
use backchain::dynamic::{
    Chain, CompileError, Environment, Format, Input, Limits, Loader, Metamodel, Model, Program, Query,
    Schema, diff,
};
use backchain::patterns::{Files, Markup, PatternSet};
use backchain::{Error, Models};
use std::sync::Arc;

pub struct Reader {
    pub samples: Vec<String>,
    /// Says whether a text is accepted, and panics on a finding.
    pub attempt: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

const METAMODEL: &str = "enum Kind { a, b } abstract class Named { id name: String = 'x', kind: Kind = b }
    class Node: Named { contains all: Node[0..*] opposite up, up: Node[0..1] opposite all, size: Integer[1] = -3 }
    class Pair: Node, Named { ends: Node[2..2] unordered nonunique, ratio: Real = 0.5 }
    def Node::depth: Integer = if up = null then 0 else up.depth + 1 endif; inv Pair::low: depth < size;";

/// Patterns, and after the `@` some code to check against them.
const PATTERNS: &str = r#"doc 'é `x`' def Node::twice: Integer = self.size * 2;
    file F(r: Forest) named 'f' { '#if é' 'f(${section t}) { ${comment r.name}' '  ${closed section s}' '}' }
    group G(n: Node) in F(Forest.allInstances()->any(true)).s after G(n.children) {
        template A when n.size = 1 { either { '${?v(n) = /\\w+/} = "${/.*/}";' } or { '${B(n)}' } }
        template C when n.size > 1 count 1..2 { repeat { '${...};' } 'x${n.twice}/* ${/y/} */' }
    }
    template D id 'd' never { 'goto' }
    fragment B(n: Node) { for k in Sequence{1..2} separator ',' { let m = k; maybe { '${m}' } } }
@#if é
f(int) { /* wood */ y; x4 é = "é"; x60 x40
}
"#;

fn has_places(error: &CompileError) {
    assert!(!error.mistakes.is_empty() && error.mistakes.iter().all(|(place, _)| place.position.line > 0));
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(file("files").join(name)).unwrap()
}

/// Expressions, metamodels and `.ocl` files.
pub fn ocl() -> Reader {
    let (model, scope) = (forest(), Environment::of(&trees::Model::metamodel()));
    let staff =
        Arc::new(Metamodel::of("staff", Schema::load(file("files/staff.ecore")).unwrap(), "staff.ecore"));
    let mut samples: Vec<String> = expressions::cases().into_iter().map(|(ocl, _)| ocl).collect();
    let share = samples.len() / 4;
    samples.extend([METAMODEL.into(), sample("staff.ocl")].into_iter().cycle().take(share));
    let attempt = move |text: &str| {
        let value = |query: &Query| Program::new(query).limited(Limits::SMALL).evaluate(&model).ok();
        let Ok(query) = Query::parse(&scope, text).inspect_err(has_places) else {
            return Metamodel::parse("mutant", text).inspect_err(has_places).is_ok()
                || Metamodel::constrain(&mut [staff.clone()], Input::from(text))
                    .inspect_err(has_places)
                    .is_ok();
        };
        let printed = query.to_string();
        let again = Query::parse(&scope, &*printed).unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert_eq!(value(&query), value(&again), "{text}\nprints as\n{printed}");
        true
    };
    Reader { samples, attempt: Box::new(attempt) }
}

/// Rules, in ATL and in the macros' syntax. The first line says which.
pub fn rules() -> Reader {
    let model = forest();
    let attempt = move |text: &str| {
        let (title, rules) = text.split_once('\n').unwrap_or(("ATL:", text));
        match modules::compile(title, rules) {
            Ok(step) => {
                let output = Chain::from(step).limited(Limits::SMALL).run(&model);
                output.is_ok_and(|output| output.model.to_text(Format::Xmi).is_ok())
            }
            Err(Error::Compile(error)) => {
                has_places(&error);
                false
            }
            Err(error) => panic!("{error}"),
        }
    };
    let samples = modules::cases().into_iter().map(|case| format!("{}\n{}", case.title, case.rules));
    Reader { samples: samples.collect(), attempt: Box::new(attempt) }
}

/// Code patterns, and code.
pub fn patterns() -> Reader {
    let (model, metamodel) = (forest(), trees::Model::metamodel());
    let attempt = move |text: &str| {
        let (patterns, code) = text.split_once('@').unwrap_or((text, ""));
        let Ok(set) = PatternSet::parse(&metamodel, "Spec", patterns).inspect_err(has_places) else {
            return false;
        };
        drop(set.check(&model, &Files::from_iter([("f", code)])).map(|report| report.to_string()));
        drop(set.generate(&model));
        assert!(set.document(Markup::ReStructuredText).contains("Spec"));
        true
    };
    let samples = ["", "exact; comments '/*' '*/';"].map(|header| format!("{header}{PATTERNS}"));
    Reader { samples: samples.into(), attempt: Box::new(attempt) }
}

/// Models and metamodels, as XMI and as JSON.
pub fn models() -> Reader {
    let schemas = [trees::Model::metamodel().schema.clone(), Schema::ecore()];
    let samples = schemas.iter().zip(["forest.xmi", "staff.ecore"]).flat_map(|(schema, name)| {
        let model = Model::parse(schema.clone(), Format::Xmi, &sample(name)).unwrap();
        [model.to_text(Format::Json).unwrap(), sample(name)]
    });
    let samples = samples.collect();
    let attempt = move |text: &str| {
        let format = if text.starts_with('{') { Format::Json } else { Format::Xmi };
        let (schema, loader) = (&schemas[usize::from(text.contains("EPackage"))], Loader::new());
        let Ok(model) = loader
            .parse(schema.clone(), format, text)
            .or_else(|_| loader.skip_unknown().parse(schema.clone(), format, text))
        else {
            return false;
        };
        for (format, saved) in [Format::Xmi, Format::Json]
            .into_iter()
            .filter_map(|format| Some((format, model.to_text(format).ok()?)))
        {
            let copy = Model::parse(schema.clone(), format, &saved)
                .unwrap_or_else(|error| panic!("{error}\n{saved}"));
            assert_eq!(diff(&model, &copy), [], "{saved}");
        }
        drop((
            model.breaches(),
            Schema::from_ecore(&model).map(|schema| Metamodel::of("m", schema.into(), "m.ecore")),
        ));
        true
    };
    Reader { samples, attempt: Box::new(attempt) }
}
