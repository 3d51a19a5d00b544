//! Writes a batch of random macros. `BACKCHAIN_MACROS` sets the number of transformations.

use backchain_generator::{Generator, Options};
use std::env::var;

/// The truth table of a connective, which random expressions seldom fill.
fn truth_table(connective: &str) -> String {
    format!(
        "def value(i: Integer): Boolean = Sequence{{true, false, null}}->at(i);
        Sequence{{1 .. 4}}->collect(i | Sequence{{1 .. 4}}->collect(j |
            let result = value(i) {connective} value(j) in if result.oclIsInvalid() then 0 else result endif))"
    )
}

fn case(seed: u64) -> String {
    let mut generator = Generator::new(seed, Options { several_models: false, ..Options::ALL });
    let chain = generator.chain(1);
    let (step, mut text) = (&chain.steps[0], String::new());
    let is_refining = step.checked.module.refining;
    for metamodel in &chain.metamodels[..if is_refining { 1 } else { 2 }] {
        let name = &metamodel.checked.name;
        text += &format!("metamodel! {{ mod {name} = \"urn:{name}\" {{\n{}}} }}\n", metamodel.text);
    }
    let header = if is_refining { "refining m0" } else { "m0 -> m1" };
    text += &format!("transformation! {{ Step: {header} {{\n{}}} }}\n", step.text);
    let mut terms: Vec<String> = (0..2).map(|_| generator.constraint(chain.source()).text).collect();
    terms.extend((0..4).map(|_| generator.expression(chain.source()).text));
    terms
        .extend(["and", "or", "xor", "implies"].get(seed as usize).map(|connective| truth_table(connective)));
    let compiled = |text| format!("{{ let term = ocl!(m0: {text}); crate::term::<m0::Model>(&term) }},\n");
    let terms: String = terms.iter().map(compiled).collect();
    format!(
        "mod case{seed} {{\nuse backchain::prelude::*;\n{text}\
         pub fn case() -> crate::Case {{ crate::Case {{ chain: Step::chain(), terms: vec![\n{terms}] }} }}\n}}\n"
    )
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=BACKCHAIN_MACROS");
    let seeds = 0..var("BACKCHAIN_MACROS").map_or(Ok(16), |count| count.parse())?;
    let calls: Vec<String> = seeds.clone().map(|seed| format!("case{seed}::case()")).collect();
    let text = format!(
        "{}fn cases() -> Vec<Case> {{ vec![{}] }}\n",
        seeds.map(case).collect::<String>(),
        calls.join(", ")
    );
    Ok(std::fs::write(var("OUT_DIR")? + "/cases.rs", text)?)
}
