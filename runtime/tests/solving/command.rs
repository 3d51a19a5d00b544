//! The verb `find`: what it writes and prints, and its exit status.

use crate::fixtures::{ToPersons, families, file, persons, value};
use backchain::prelude::*;
use std::path::PathBuf;
use std::process::Command;

/// A folder with the files of the tests, the rules, and both metamodels.
struct Desk(tempfile::TempDir);

const CHAIN: &str = "Families2Persons.atl -m Persons.ecore";

impl Desk {
    fn new() -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        let files = file("").read_dir().unwrap().map(|entry| entry.unwrap().path());
        for path in files.chain([file("../../atl/Families2Persons.atl")]) {
            std::fs::copy(&path, desk.0.path().join(path.file_name().unwrap())).unwrap();
        }
        families::Model::save_metamodel(desk.path("Families.ecore")).unwrap();
        persons::Model::save_metamodel(desk.path("Persons.ecore")).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Some words, and then one argument after each ` | `.
    fn command(&self, line: &str) -> Command {
        let (mut parts, mut command) = (line.split(" | "), Command::new(env!("CARGO_BIN_EXE_backchain")));
        command.current_dir(&self.0).args("find -m Families.ecore -c rules.ocl -o found".split(' '));
        command.args(parts.next().unwrap().split_whitespace()).args(parts);
        command
    }

    /// Asserts the status, and that some phrases are printed. It gives standard output.
    #[track_caller]
    fn find(&self, line: &str, status: i32, phrases: &[&str]) -> String {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{out}{err}");
        assert!(phrases.iter().all(|phrase| out.contains(phrase) || err.contains(phrase)), "{out}{err}");
        out
    }

    fn found(&self) -> Vec<families::Model> {
        let files =
            (1..).map(|number| self.path(&format!("found/{number}.xmi"))).take_while(|file| file.exists());
        files.map(|file| families::Model::load(file).unwrap()).collect()
    }
}

#[test]
fn models_are_numbered_and_within_their_scopes() {
    let desk = Desk::new();
    let out = desk.find("--scope Member=4..5 --scope Family=1 --count 3 --seed 5", 0, &[]);
    assert_eq!((out.lines().count(), desk.found().len()), (3, 3));
    assert!(desk.found().iter().all(|model| (5..=6).contains(&model.len()) && model.roots().len() == 1));
}

#[test]
fn a_constraint_on_the_input_and_one_on_the_output_combine() {
    let desk = Desk::new();
    let conditions =
        "--where | Family.allInstances()->forAll(sons->isEmpty()) | --post | Male.allInstances()->size() = 2";
    desk.find(&format!("{CHAIN} {conditions}"), 0, &[]);
    assert_eq!(value(&desk.found()[0], "Family.allInstances()->size()"), "2");
}

#[test]
fn impossible_is_status_1_and_names_the_place() {
    let desk = Desk::new();
    let phrases = ["impossible at any size", "`Member::named`", "rules.ocl:3"];
    desk.find("--where | Member.allInstances()->exists(firstName = 'Nobody')", 1, &phrases);
    assert!(!desk.path("found").exists());
}

#[test]
fn none_within_the_scope_is_status_3() {
    let phrases = ["none within this scope", "at most 4 `Member`"];
    Desk::new().find("--scope Member=0..4 --where | Member.allInstances()->size() = 5", 3, &phrases);
}

#[test]
fn a_time_out_is_status_3() {
    Desk::new().find("--timeout 0", 3, &["undecided", "time limit"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_the_models_that_were_written() {
    let desk = Desk::new();
    let mut command = desk.command("--count 1000000 --timeout 600");
    let mut child =
        command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).spawn().unwrap();
    while !desk.path("found/2.xmi").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(
        Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap().success()
    );
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("undecided"));
    assert_eq!(desk.found().len(), String::from_utf8_lossy(&output.stdout).lines().count());
}

#[test]
fn a_partial_model_may_be_of_the_source_or_of_the_target() {
    let desk = Desk::new();
    desk.find("--from son.xmi", 0, &[]);
    assert_eq!(value(&desk.found()[0], "Family.allInstances()->any(true).sons.firstName"), "Sequence{'Tom'}");
    desk.find(&format!("{CHAIN} --from someone.xmi"), 0, &[]);
    assert_eq!(value(&desk.found()[0], "Family.allInstances()->any(true).lastName"), "'Lee'");
}

#[test]
fn the_relaxed_metamodel_requires_nothing() {
    let desk = Desk::new();
    desk.find("--export-relaxed relaxed.ecore", 0, &[]);
    let [strict, relaxed] =
        ["Families.ecore", "relaxed.ecore"].map(|name| std::fs::read_to_string(desk.path(name)).unwrap());
    assert!(
        strict.contains("lowerBound") && !relaxed.contains("lowerBound") && relaxed.contains("\"daughters\"")
    );
}

#[test]
fn gives_runs_the_chain_backward() {
    let desk = Desk::new();
    desk.find(&format!("{CHAIN} --gives people.xmi"), 0, &[]);
    assert_model_eq!(
        ToPersons::run(&desk.found()[0]).unwrap().model,
        persons::Model::load(file("people.xmi")).unwrap()
    );
}

#[test]
fn classify_lists_every_class() {
    let terms =
        "--classify | Family.allInstances()->notEmpty() | --classify | Male.allInstances()->notEmpty()";
    let desk = Desk::new();
    let out = desk.find(&format!("{CHAIN} --json {terms}"), 0, &[]);
    let report: serde_json::Value = serde_json::from_str(&out).unwrap();
    let kinds: Vec<_> =
        report["classes"].as_array().unwrap().iter().map(|class| &class["outcome"]["kind"]).collect();
    assert_eq!(kinds, ["found", "impossible", "impossible", "found"]);
    assert_eq!(desk.found().len(), 2);
}

#[test]
fn bad_requests_are_status_2() {
    let desk = Desk::new();
    desk.find("--scope Membre=1..2", 2, &["no class `Membre`", "Member"]);
    desk.find("--scope Member=3..2", 2, &["LO no greater than HI"]);
    desk.find("--scope Member=10000000..", 2, &["too large"]);
    desk.find("--where 1+1", 2, &["Boolean"]);
    desk.find("--post true", 2, &["need the steps"]);
    desk.find("--from missing.xmi", 2, &["missing.xmi"]);
    desk.find("--classify 1.5", 2, &["a Boolean or an Integer"]);
    desk.find("--count 0", 2, &["--count"]);
    desk.find("--effort NaN", 2, &["--effort"]);
    desk.find("--before 1", 2, &["--post"]);
}

#[test]
fn older_results_go_and_no_other_file_does() {
    let desk = Desk::new();
    desk.find("--count 3", 0, &["3.xmi"]);
    std::fs::write(desk.path("found/notes.txt"), "mine").unwrap();
    desk.find("--count 2", 0, &[]);
    assert_eq!(
        ["2.xmi", "3.xmi", "notes.txt"].map(|name| desk.path("found").join(name).exists()),
        [true, false, true]
    );
    desk.find("--from found/2.xmi", 2, &["reads the file"]);
    let edited = std::fs::read_to_string(desk.path("found/2.xmi")).unwrap().replacen('\n', "\n\n", 1);
    std::fs::write(desk.path("found/2.xmi"), edited).unwrap();
    desk.find("", 2, &["2.xmi", "move it"]);
    std::fs::remove_file(desk.path("found/2.xmi")).unwrap();
    desk.find("--where false", 1, &[]);
    assert!(!desk.path("found/1.xmi").exists());
}
