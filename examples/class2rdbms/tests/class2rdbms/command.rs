//! The verb `qualify`, as a process.

use serde_json::Value;
use std::path::Path;
use std::process::{Command, Stdio};

/// `lint` cannot decide most of its questions on these recursive rules, and would spend its whole effort on each.
const BRIEFLY: [&str; 4] = ["--effort", "0.02", "--timeout", "600"];

/// A small campaign, in which the solver has most of the work.
fn qualify(output: &Path, more: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_class2rdbms"));
    command.args(["qualify", "--criteria", "ranges", "--mutation", "off", "--objects", "1"]).args(BRIEFLY);
    command.args(more).arg("-o").arg(output).stdout(Stdio::null());
    command
}

fn report(output: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(output.join("report.json")).unwrap()).unwrap()
}

fn answers(output: &Path) -> usize {
    let campaigns = std::fs::read_dir(output.join("journal")).into_iter().flatten().flatten();
    campaigns.filter_map(|each| std::fs::read_dir(each.path()).ok()).flatten().count()
}

#[test]
fn a_campaign_that_is_killed_or_shared_gives_the_report_of_one_that_runs_through() {
    let folder = tempfile::tempdir().unwrap();
    let [whole, killed, first, second, merged] =
        ["whole", "killed", "1", "2", "merged"].map(|name| folder.path().join(name));
    assert!(qualify(&whole, &[]).status().unwrap().success());
    assert_eq!(report(&whole)["coverage"]["undecided"], 0);

    let mut child = qualify(&killed, &[]).spawn().unwrap();
    while answers(&killed) < 2 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!killed.join("report.json").exists());
    assert!(qualify(&killed, &[]).status().unwrap().success());
    assert_eq!(report(&killed), report(&whole));

    for (shard, output) in [("1/2", &first), ("2/2", &second)] {
        assert!(qualify(output, &["--shard", shard]).status().unwrap().success());
    }
    let shards = ["--merge", first.to_str().unwrap(), "--merge", second.to_str().unwrap()];
    assert!(qualify(&merged, &shards).status().unwrap().success());
    assert_eq!(report(&merged), report(&whole));
    let stranger = qualify(&merged, &shards).args(["--seed", "7"]).output().unwrap();
    assert!(String::from_utf8_lossy(&stranger.stderr).contains("no shard of this campaign"));
}

#[test]
fn the_status_says_whether_tests_pass_and_thresholds_are_met() {
    let folder = tempfile::tempdir().unwrap();
    let status = |more: &[&str]| {
        let mut command = qualify(folder.path(), &["--no-fill", "--tests", "models"]);
        command.args(more).output().unwrap().status.code()
    };
    assert_eq!(status(&[]), Some(0));
    assert_eq!(status(&["--min-coverage", "100"]), Some(1));
    assert_eq!(status(&["--post", "Table.allInstances()->size() = 2"]), Some(0));
    assert_eq!(status(&["--post", "Table.allInstances()->size() = 3"]), Some(1));
    assert_eq!(status(&["--require", "ClassToRdbms:Clazz.allInstances()->isEmpty()"]), Some(2));
    assert_eq!(status(&["--shard", "3/2"]), Some(2));
}

#[test]
fn partial_models_terms_and_assumptions_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let (partial, output) = (folder.path().join("partial.xmi"), folder.path().join("evidence"));
    let class = r#"<c:Class xmlns:c="http://example.org/classes" name="Invoice" is_persistent="true"/>"#;
    std::fs::write(&partial, class).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_class2rdbms"));
    command.args(["qualify", "--criteria", "given", "--mutation", "off"]).args(BRIEFLY).arg("--partial");
    command.arg(&partial).args(["--term", "Association.allInstances()->notEmpty()"]);
    command.args(["--assume", "Association.allInstances()->isEmpty()", "-o"]).arg(&output);
    assert!(command.output().unwrap().status.success());
    let report = report(&output);
    let statuses = report["requirements"].as_array().unwrap().iter().map(|each| each["status"].as_str());
    assert_eq!(Vec::from_iter(statuses.flatten()), ["covered", "unreachable", "covered"]);
    let mut tests = std::fs::read_dir(output.join("tests")).unwrap().flatten();
    assert!(tests.any(|test| std::fs::read_to_string(test.path()).unwrap().contains("Invoice")));
}
