//! Prints a Markdown table of every target for speed and memory, with what was measured.
//!
//! `cargo bench -p backchain-benchmarks [-- FILTER...]` runs the parts whose names hold a filter.
//! `release-build` runs only when a filter names it, since it first builds backchain once more.
//! `-- --repeat NAME OBJECTS [interpreted]` only repeats one transformation, for a profiler.

mod cases;
mod commands;
mod java;
mod measure;
mod peers;
mod rebuild;
mod table;
mod workloads;

use cases::{ByHand, classes, families, shop};
use std::path::Path;
use std::process::ExitCode;

/// A part has a name, and is given a folder for its files.
type Part = (String, Box<dyn Fn(&Path)>);

fn parts() -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for (case, by_hand) in [(families::CASE, families::by_hand as ByHand), (classes::CASE, classes::by_hand)]
    {
        for power in [3, 5, 6] {
            parts.push((
                format!("{} 10^{power}", case.name),
                Box::new(move |folder| peers::compare(&case, by_hand, power, folder)),
            ));
        }
    }
    for (name, chain) in shop::workloads() {
        parts.push((format!("workload: {name}"), Box::new(move |_| workloads::measure(name, chain))));
    }
    type Measure = fn(&Path);
    let others: [(&str, Measure); 7] = [
        ("DSLTrans", workloads::layers),
        ("threads", workloads::threads),
        ("tiny", workloads::tiny),
        ("chain", commands::chain),
        ("growth", commands::growth),
        ("eval", commands::eval),
        ("rebuild", rebuild::debug),
    ];
    parts.extend(others.map(|(name, part)| (name.to_owned(), Box::new(part) as _)));
    parts
}

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let Some(status) = commands::serve(&words) {
        return status;
    }
    if let [flag, name, count, rest @ ..] = &words[..]
        && flag == "--repeat"
    {
        workloads::repeat(name, count.parse().expect("the count is a number"), !rest.is_empty());
        return ExitCode::SUCCESS;
    }
    let folder = tempfile::tempdir().unwrap();
    table::heading();
    for (name, part) in parts() {
        if words.is_empty() || words.iter().any(|word| name.contains(word)) {
            part(folder.path());
        }
    }
    if words.iter().any(|word| word == "release-build") {
        rebuild::release();
    }
    ExitCode::SUCCESS
}
