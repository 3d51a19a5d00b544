//! Prints a Markdown table of the model finder's times, beside those of Alloy 6 if `ALLOY_JAR` names its jar.
//!
//! `cargo bench -p backchain-finder-benchmark [-- FILTER...]` runs the cases whose names hold a filter.
//! Times are the processor's, and the best of up to five rounds. The finder's count every thread, building
//! the formula, and replaying the model. Alloy's count the one thread that translates and solves, in a JVM
//! that has solved a small case twenty times. `FINDER_LIMIT` is the seconds after which either gives up.

mod alloy;
mod cases;

use backchain_lang::check::Scope;
use backchain_lang::core::{Metamodel, Query};
use backchain_solver::{Finder, Outcome, Settings};
use cases::{Case, Target};
use cpu_time::ProcessTime;
use std::time::Duration;

fn finder(case: &Case, limit: f64) -> Finder {
    let metamodel = Metamodel::parse(case.problem.name, case.problem.metamodel).unwrap();
    let settings = Settings { timeout: Duration::from_secs_f64(limit), ..Settings::default() };
    let wanted = Query::constraint(&Scope::of(&metamodel), case.condition.ocl).unwrap();
    let finder = Finder::new(&metamodel).with(settings).require("the query", &wanted);
    case.scopes.iter().fold(finder, |finder, &(class, most)| {
        let least = if case.models == 0 { 0 } else { most };
        finder.scope(metamodel.schema.class_named(class).unwrap(), least..=most)
    })
}

/// The seconds that the right answer took, or what came in its place.
fn ours(case: &Case, limit: f64) -> Result<f64, String> {
    let (finder, mut rounds) = (finder(case, limit), Vec::new());
    while rounds.len() < 5 && rounds.iter().sum::<f64>() < 2.0 {
        let start = ProcessTime::now();
        let outcome = finder.each(case.models.max(1), |_| true).map_err(|error| error.to_string())?;
        let seconds = start.elapsed().as_secs_f64();
        match (case.models, outcome) {
            (1.., Outcome::Found(())) | (0, Outcome::Impossible | Outcome::NoneWithin(_)) => {
                rounds.push(seconds)
            }
            (_, other) => return Err(format!("{other}, after {}", shown(seconds))),
        }
    }
    Ok(rounds.into_iter().fold(f64::INFINITY, f64::min))
}

fn shown(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1e3) } else { format!("{seconds:.2} s") }
}

fn row(case: &Case, ours: Result<f64, String>, theirs: Option<alloy::Timing>) {
    let over = if theirs.as_ref().is_some_and(|theirs| theirs.gave_up) { "> " } else { "" };
    let ratio = theirs.as_ref().zip(ours.as_ref().ok()).map(|(theirs, ours)| theirs.seconds / ours);
    let (target, is_met) = match case.target {
        Target::Beats(least) => {
            let is_known = |ratio: &f64| over.is_empty() || *ratio >= least;
            let is_met = ratio.filter(is_known).map(|ratio| ratio >= least);
            (format!("≥ {least}x less"), if ours.is_ok() { is_met } else { Some(false) })
        }
        Target::Under(most) => (format!("< {most} s"), Some(ours.as_ref().is_ok_and(|ours| *ours < most))),
        Target::None => (String::new(), None),
    };
    println!(
        "| {} | {} | {} | {} | {target} | {} |",
        case.name,
        ours.map_or_else(|failure| failure, shown),
        theirs.map_or(String::new(), |theirs| format!(
            "Alloy, {}: {over}{}",
            theirs.solver,
            shown(theirs.seconds)
        )),
        ratio.map_or(String::new(), |ratio| match ratio {
            1.0.. => format!("{over}{ratio:.1}x less"),
            _ => format!("{:.1}x more", 1.0 / ratio),
        }),
        is_met.map_or("", |is_met| if is_met { "yes" } else { "**no**" }),
    );
}

fn main() {
    let filters: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let limit = std::env::var("FINDER_LIMIT").map_or(60.0, |text| text.parse().expect("a number of seconds"));
    let peer = std::env::var_os("ALLOY_JAR").map(|jar| alloy::Peer::new(jar.into()));
    println!("| case | measured | against | ratio | target | met |\n|---|--:|---|--:|---|---|");
    for case in cases::all() {
        if filters.is_empty() || filters.iter().any(|filter| case.name.contains(filter)) {
            let peer = peer.as_ref().filter(|_| case.objects() <= alloy::MOST_OBJECTS);
            row(&case, ours(&case, limit), peer.map(|peer| peer.time(&case, limit)));
        }
    }
}
