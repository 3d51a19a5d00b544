//! The tool, from a `.uml` file to its tests.

mod bad_input;
mod command;
mod contracts;
mod editors;
mod examples;
mod expansion;
mod interpreter;
mod messages;
mod pseudostates;
mod random;
mod regions;
mod reuse;
mod semantics;
mod sketch;
mod time;

use statecharts::{Mailboxes, Settings, Suite, System, Test};

fn load(xml: &str, mailboxes: &Mailboxes) -> statecharts::Result<System> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.uml");
    std::fs::write(&path, xml).unwrap();
    System::load(path, mailboxes)
}

fn system(sketch: &str) -> System {
    load(&sketch::xml(sketch), &Mailboxes::default()).unwrap()
}

/// Settings whose time limit no test should meet, however slow the machine.
fn patient() -> Settings {
    Settings { timeout: std::time::Duration::from_secs(600), states: 1000, survey: 20, ..Settings::default() }
}

/// The tests of a model, each of which has been replayed on the interpreter.
fn replayed(xml: &str, settings: &Settings) -> Suite {
    let suite = load(xml, &Mailboxes::default()).unwrap().tests(settings);
    interpreter::replay(&[xml], &suite.tests);
    for finding in [&suite.deadlocks, &suite.overflows, &suite.overlaps].into_iter().flatten() {
        interpreter::replay(&[xml], std::slice::from_ref(&finding.test));
    }
    suite
}

/// What fires at the start, and at each of some events of `M` that have no arguments. The interpreter agrees.
fn trace(sketch: &str, events: &[&str]) -> Vec<String> {
    let messages: Vec<_> = events.iter().map(|&event| ("M", event, Vec::new())).collect();
    let run = system(sketch).run(&messages).unwrap();
    interpreter::replay(&[&sketch::xml(sketch)], std::slice::from_ref(&run));
    let reactions = [&run.start].into_iter().chain(run.steps.iter().map(|step| &step.reaction));
    let line = |it: &statecharts::Reaction| {
        let outputs = it.outputs.iter().map(|output| format!(" !{}", output.arguments["v"]));
        format!("{} => {}{}", it.transitions.join(" "), it.states["M"], outputs.collect::<String>())
    };
    reactions.map(line).collect()
}

/// The first test that fires a transition.
fn firing<'a>(suite: &'a Suite, transition: &str) -> &'a Test {
    suite.tests.iter().find(|test| test.transitions().any(|name| name == transition)).unwrap()
}

fn events(test: &Test) -> Vec<&str> {
    test.steps.iter().map(|step| step.event.as_str()).collect()
}
