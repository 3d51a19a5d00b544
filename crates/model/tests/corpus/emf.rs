//! Runs a Java program on EMF. `BACKCHAIN_EMF` is the class path; by default, Debian's jars.

use std::path::Path;
use std::process::Command;

const DEBIAN: &str = "/usr/share/java/eclipse-emf-common.jar:/usr/share/java/eclipse-emf-ecore.jar:\
    /usr/share/java/eclipse-emf-ecore-xmi.jar";

/// Where EMF's jars are.
pub fn class_path() -> String {
    std::env::var("BACKCHAIN_EMF").unwrap_or(DEBIAN.into())
}

/// The command for a source file, given by its path in this crate.
pub fn java(source: &str) -> Command {
    let mut command = Command::new("java");
    command.arg("-cp").arg(class_path());
    command.arg("-Xss512m").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(source));
    command
}

/// The lines that a command prints.
pub fn lines(command: &mut Command) -> Vec<String> {
    let output = command.output().expect("`java` is not installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().map(Into::into).collect()
}
