//! Transformations of the forest, by the cases in `rules/`. A case is a line `== title`, some rules, and
//! lines `expression ==> value` on the output. A line `error: words` says that there is no output.
//!
//! Rules that follow `== ATL:` are an `.atl` module's, and others a `transformation!`'s. After
//! `== refining` the output is a forest too.

use crate::fixtures::{agrees, boxes, forest, texts, trees};
use backchain::dynamic::{Atl, Chain, Environment, Model, Program, Query, RuleSet, Unit};
use backchain::{Models, Result};

pub struct Case {
    pub title: String,
    pub rules: String,
    expectations: Vec<String>,
}

pub fn cases() -> Vec<Case> {
    let case = |text: &str| {
        let (title, rest) = text.split_once('\n').unwrap();
        let (expectations, rules): (Vec<&str>, Vec<&str>) =
            rest.lines().partition(|line| line.contains(" ==> ") || line.starts_with("error: "));
        assert!(!expectations.is_empty(), "{title} expects nothing");
        let expectations = expectations.into_iter().map(String::from).collect();
        Case { title: title.into(), rules: rules.join("\n"), expectations }
    };
    texts("rules").iter().flat_map(|text| text.split("\n== ").skip(1).map(case)).collect()
}

/// The transformation of some rules, which are of the kind that a title says.
pub fn compile(title: &str, rules: &str) -> Result<RuleSet> {
    let metamodels = [trees::Model::metamodel(), boxes::Model::metamodel()];
    let refining = title.starts_with("refining") || title.starts_with("ATL: refining");
    if !title.starts_with("ATL:") {
        let target = &metamodels[usize::from(!refining)];
        return Ok(RuleSet::parse("Case", rules, &metamodels[0], target, refining)?);
    }
    let header = if refining { "OUT : trees refining" } else { "OUT : boxes from" };
    let text = format!("module Case; create {header} IN : trees;\n{rules}");
    match (Atl { metamodels: &metamodels, ..Atl::default() }).read(&*text)? {
        Unit::Module(module, _) => Ok(*module),
        Unit::Query(_) => unreachable!("the text starts as a module"),
    }
}

impl Case {
    fn run(&self) -> Result<(Model, Environment)> {
        let chain = Chain::from(compile(&self.title, &self.rules)?);
        Ok((chain.run(&forest())?.model, Environment::of(chain.target())))
    }
}

#[test]
fn each_transformation_gives_its_output() {
    let mut wrong = String::new();
    for case in cases() {
        let output = case.run();
        for line in &case.expectations {
            let (ocl, expected) = line.split_once(" ==> ").unwrap_or(("'an output'", line));
            let found = match &output {
                Ok((model, scope)) => {
                    Program::new(&Query::parse(scope, ocl).unwrap()).evaluate(model).unwrap().to_string()
                }
                Err(error) => format!("error: {error}"),
            };
            if !agrees(&found, expected) {
                wrong += &format!("{}\n  expected {line}\n  found {found}\n", case.title);
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_mistake_that_atl_would_meet_late_can_be_left_to_the_run() {
    let metamodels = [trees::Model::metamodel(), boxes::Model::metamodel()];
    let atl = Atl { metamodels: &metamodels, ..Atl::default() };
    for (mistaken, fails_if_reached) in [
        ("rule M { from n : trees!Node (?) to b : boxes!Box (label <- n.gone) }", true),
        ("rule M { from n : trees!Node (?) to b : boxes!Box (gone <- 1) }", true),
        ("rule M { from n : trees!Node (?) to b : boxes!Box (label <- b) }", true),
        (
            "rule M { from n : trees!Node (?) to b : boxes!Box } rule N { from n : trees!Node (?) to b : boxes!Box }",
            true,
        ),
        ("rule M { from n : trees!Leaf (?) to b : boxes!Box (links <- trees!Forest.allInstances()) }", false),
        ("rule M { from n : trees!Gone (?) to b : boxes!Box (label <- n.name) }", false),
    ] {
        for is_reached in [false, true] {
            let text = format!(
                "module L; create OUT : boxes from IN : trees; {}",
                mistaken.replace('?', &is_reached.to_string())
            );
            assert!(atl.read(&*text).is_err(), "{text}");
            let mut warnings = Vec::new();
            let Some(Unit::Module(step, _)) =
                atl.read_all([(&*text).into()], Some(&mut warnings)).unwrap().pop()
            else {
                panic!()
            };
            assert!(
                matches!(&warnings[..], [only] if only.starts_with("warning: ") && only.contains('^')),
                "{warnings:?}"
            );
            assert_eq!(Chain::from(*step).run(&forest()).is_err(), is_reached && fails_if_reached, "{text}");
        }
    }
}
