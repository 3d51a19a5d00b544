//! Alloy as a peer, through its Java API.

use crate::cases::Case;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Alloy is not asked for a larger model, on which it runs out of time or of memory.
pub const MOST_OBJECTS: usize = 300;

pub struct Peer {
    jar: PathBuf,
    folder: tempfile::TempDir,
}

pub struct Timing {
    pub solver: String,
    pub seconds: f64,
    pub gave_up: bool,
}

fn output(command: &mut Command) -> String {
    let output = command.output().expect("a JDK is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The problem with one command, in the case's scopes.
fn module(case: &Case) -> String {
    let exactly = if case.models == 0 { "" } else { "exactly " };
    let scopes = case.scopes.iter().map(|(class, count)| format!("{exactly}{count} {class}"));
    let scopes: Vec<String> = scopes.chain(case.alloy_scopes.clone()).collect();
    format!("{}\nrun {{ {} }} for {}\n", case.problem.alloy, case.condition.alloy, scopes.join(", "))
}

impl Peer {
    pub fn new(jar: PathBuf) -> Peer {
        let folder = tempfile::tempdir().unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("java/Peer.java");
        output(Command::new("javac").arg("-cp").arg(&jar).arg("-d").arg(folder.path()).arg(source));
        Peer { jar, folder }
    }

    pub fn time(&self, case: &Case, limit: f64) -> Timing {
        let folder = self.folder.path();
        let files = [("small.als", &(case.problem.sized)(30)), ("timed.als", case)].map(|(name, case)| {
            std::fs::write(folder.join(name), module(case)).unwrap();
            folder.join(name)
        });
        let printed = output(
            Command::new("java")
                .args(["-Xss64m", &format!("-Djava.library.path={}", folder.display()), "-cp"])
                .arg(std::env::join_paths([folder, &self.jar]).unwrap())
                .arg("Peer")
                .args(files)
                .args([case.models.max(1).to_string(), limit.to_string()]),
        );
        let words: Vec<&str> = printed.lines().last().unwrap_or_default().split(' ').collect();
        let [solver, seconds, found] = words[..] else { panic!("Alloy printed {printed}") };
        let gave_up = found == "-1";
        assert!(gave_up || found == case.models.to_string(), "{}: Alloy found {found}", case.name);
        Timing { solver: solver.into(), seconds: seconds.parse().unwrap(), gave_up }
    }
}
