//! The hand-written Java, compiled beforehand so that no process is timed with the compiler in it.

use crate::measure::emf;
use std::path::Path;
use std::process::Command;

/// The command that runs `Transform`.
pub fn command(folder: &Path) -> Command {
    let (classes, here) = (folder.join("classes"), Path::new(env!("CARGO_MANIFEST_DIR")));
    if !classes.exists() {
        let sources = ["java/Transform.java", "../../model/benches/Peer.java"].map(|file| here.join(file));
        emf::lines(Command::new("javac").args(["-cp", &emf::class_path(), "-d"]).arg(&classes).args(sources));
    }
    let jars = emf::class_path();
    let mut java = Command::new("java");
    java.arg("-cp").arg(std::env::join_paths(std::env::split_paths(&jars).chain([classes])).unwrap());
    // The collector with the best throughput.
    java.args(["-XX:+UseParallelGC", "Transform"]);
    java
}

/// The command that only loads a model.
pub fn loading(folder: &Path, metamodel: &Path, model: &Path) -> Command {
    let mut java = command(folder);
    java.arg("load").arg(metamodel).arg(model);
    java
}
