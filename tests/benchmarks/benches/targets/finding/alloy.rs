//! Alloy as a peer, through its Java API.

use super::cases::Case;
use crate::measure::emf::lines;
use std::path::Path;
use std::process::Command;

/// Alloy is not asked for a larger model, on which it runs out of time or of memory.
pub const MOST_OBJECTS: usize = 300;

/// The problem with one command, in the case's scopes.
fn module(case: &Case) -> String {
    let exactly = if case.models == 0 { "" } else { "exactly " };
    let scopes = case.scopes.iter().map(|(class, count)| format!("{exactly}{count} {class}"));
    let scopes: Vec<String> = scopes.chain(case.alloy_scopes.clone()).collect();
    format!("{}\nrun {{ {} }} for {}\n", case.problem.alloy, case.condition.alloy, scopes.join(", "))
}

/// What to call Alloy's time on a case, and that time.
pub fn time(jar: &Path, folder: &Path, case: &Case, limit: f64) -> (String, f64) {
    if !folder.join("Alloy.class").exists() {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("java/Alloy.java");
        lines(Command::new("javac").arg("-cp").arg(jar).arg("-d").arg(folder).arg(source));
    }
    let files = [("small.als", &(case.problem.sized)(30)), ("timed.als", case)].map(|(name, case)| {
        std::fs::write(folder.join(name), module(case)).unwrap();
        folder.join(name)
    });
    let printed = lines(
        Command::new("java")
            .args(["-Xss64m", &format!("-Djava.library.path={}", folder.display()), "-cp"])
            .arg(std::env::join_paths([folder, jar]).unwrap())
            .arg("Alloy")
            .args(files)
            .args([case.models.max(1).to_string(), limit.to_string()]),
    );
    let words: Vec<&str> = printed.last().unwrap().split(' ').collect();
    let [solver, seconds, found] = words[..] else { panic!("Alloy printed {printed:?}") };
    assert!(found == "-1" || found == case.models.to_string(), "{}: Alloy found {found}", case.name);
    (format!("Alloy, {solver}{}", if found == "-1" { ", stopped" } else { "" }), seconds.parse().unwrap())
}
