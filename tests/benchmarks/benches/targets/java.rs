//! The hand-written Java, compiled beforehand so that no process is timed with the compiler in it.

use crate::measure::{emf, least};
use std::path::Path;
use std::process::Command;

/// The command that runs `Transform` or `Emf`.
pub fn command(folder: &Path, class: &str) -> Command {
    let (classes, here) = (folder.join("classes"), Path::new(env!("CARGO_MANIFEST_DIR")));
    if !classes.exists() {
        let sources = ["java/Transform.java", "java/Emf.java"].map(|file| here.join(file));
        emf::lines(Command::new("javac").args(["-cp", &emf::class_path(), "-d"]).arg(&classes).args(sources));
    }
    let jars = emf::class_path();
    let mut java = Command::new("java");
    java.arg("-cp").arg(std::env::join_paths(std::env::split_paths(&jars).chain([classes])).unwrap());
    // The collector with the best throughput.
    java.args(["-XX:+UseParallelGC", "-Xss512m", class]);
    java
}

/// The command that only loads a model.
pub fn loading(folder: &Path, metamodel: &Path, model: &Path) -> Command {
    let mut java = command(folder, "Transform");
    java.arg("load").arg(metamodel).arg(model);
    java
}

/// The least of each column of the times that a command prints.
pub fn times<const N: usize>(command: &mut Command) -> [f64; N] {
    let row = |line: &String| <[f64; N]>::try_from(Vec::from_iter(line.split(' ').flat_map(str::parse))).ok();
    least(emf::lines(command).iter().filter_map(row))
}
