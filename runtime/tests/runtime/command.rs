//! The `backchain` binary: what each verb prints, and its exit status.

use crate::desk::{Desk, MM};
use std::process::Command;

#[test]
fn run_writes_the_output_the_trace_and_each_model_between() {
    let desk = Desk::new();
    let line = format!(
        "run Pack.atl Seal.atl {MM} forest.xmi -o out.json --trace trace.json --intermediate steps --timings"
    );
    let (status, out, err) = desk.run(&line);
    assert_eq!((status, &*out), (0, ""), "{err}");
    assert!(
        ["load", "Pack::NodeToBox (4 firings)", "Seal::Outer", "save"]
            .iter()
            .all(|stage| err.contains(stage)),
        "{err}"
    );
    assert_eq!(desk.labels("out.json"), "Bag{'oak', 'bud', 'rose', 'lid', 'elm', 'lid'}");
    assert_eq!(desk.labels("steps/1-Pack.xmi"), "Bag{'oak', 'bud', 'rose', 'elm'}");
    let trace: serde_json::Value = serde_json::from_str(&desk.read("trace.json")).unwrap();
    let expected = serde_json::json!({"rule": "NodeToBox", "sources": ["//@trees.1"], "targets": ["/1"]});
    assert_eq!(trace["steps"][0]["links"][3], expected);
}

#[test]
fn run_takes_parameters_that_some_step_has() {
    let (desk, line) = (Desk::new(), format!("run Pack.atl Seal.atl {MM} forest.xmi -o out.xmi"));
    desk.succeeds(&format!("{line} --param prefix=1 --param least=25"));
    assert_eq!(desk.labels("out.xmi"), "Bag{'1oak', 'lid'}");
    desk.refuses(
        &format!("{line} --param lest=1"),
        &["no step has a parameter `lest`; did you mean `least`?"],
    );
    desk.refuses(
        &format!("{line} --param least=many"),
        &["expected `Integer`, found `String`", "least=many"],
    );
    desk.refuses(&format!("check {MM} forest.xmi --param least=1"), &["parameter `least`"]);
    desk.edit("Pack.atl", "helper def : least : Integer = 0;", "", "Pack.atl");
    desk.succeeds(&format!("{line} --param least=20"));
    assert_eq!(desk.labels("out.xmi"), "Bag{'oak', 'lid', 'elm', 'lid'}");
}

#[test]
fn run_takes_libraries_queries_and_several_models() {
    let desk = Desk::new();
    desk.edit("Labels.atl", "self.name", "self.name.toUpper()", "Loud.atl");
    desk.succeeds(&format!("run Pack.atl {MM} --lib Loud.atl forest.xmi -o out.xmi"));
    assert_eq!(desk.labels("out.xmi"), "Bag{'OAK', 'BUD', 'ROSE', 'ELM'}");
    assert_eq!(desk.succeeds("run Names.atl -m trees.ecore forest.xmi"), "leaves: bud rose\n");
    desk.edit("forest.xmi", "wood", "copse", "copse.xmi");
    let line = format!("run Split.atl {MM} --in SECOND=copse.xmi --in FIRST=forest.xmi --out OLD=old.xmi");
    desk.refuses(&line, &["--out NEW=FILE"]);
    desk.succeeds(&format!("{line} --out NEW=new.xmi"));
    assert_eq!([desk.labels("old.xmi"), desk.labels("new.xmi")], ["Bag{'wood'}", "Bag{'copse'}"]);
}

#[test]
fn two_names_for_one_metamodel_keep_their_models_apart() {
    let desk = Desk::new();
    desk.edit("forest.xmi", "wood", "copse", "copse.xmi");
    let rules = "module Apart; create X : P, Y : Q from V : A, W : B;
        rule Early { from f : A!Forest to b : P!Box (label <- f.name) }
        rule Late { from f : B!Forest to b : Q!Box (label <- f.name + B!Node.allInstances()->size()) }";
    std::fs::write(desk.0.path().join("Apart.atl"), rules).unwrap();
    let metamodels = "-m A=trees.ecore -m B=trees.ecore -m P=boxes.ecore -m Q=boxes.ecore";
    desk.succeeds(&format!("run Apart.atl {metamodels} forest.xmi copse.xmi --out X=x.xmi --out Y=y.xmi"));
    assert_eq!([desk.labels("x.xmi"), desk.labels("y.xmi")], ["Bag{'wood'}", "Bag{'copse4'}"]);
}

#[test]
fn links_between_outputs_survive_awkward_names() {
    let desk = Desk::new();
    let rules = "module Two; create A : boxes, B : boxes from IN : trees;
        rule R { from f : trees!Forest to a : boxes!Box in A (link <- b), b : boxes!Box in B (label <- 'far') }";
    std::fs::write(desk.0.path().join("Two.atl"), rules).unwrap();
    for name in ["b#1.xmi", "b%41.xmi"] {
        desk.succeeds(&format!("run Two.atl {MM} forest.xmi --out A=a.xmi --out B={name}"));
        assert_eq!(
            desk.succeeds("eval -m boxes.ecore a.xmi -e Box.allInstances().link.label"),
            "Bag{'far'}\n"
        );
    }
}

#[test]
fn no_file_of_a_run_takes_the_place_of_another() {
    let (desk, line) = (Desk::new(), format!("run Pack.atl {MM} forest.xmi"));
    let before = desk.read("forest.xmi");
    for files in ["-o ./forest.xmi", "-o out.xmi --trace forest.xmi"] {
        desk.refuses(&format!("{line} {files}"), &["reads the file"]);
    }
    desk.refuses(&format!("{line} -o out.xmi --trace out.xmi"), &["named twice"]);
    desk.refuses(&format!("{line} -o out.xmi --picture out.png"), &[".svg or .dot"]);
    desk.refuses("convert -m trees.ecore forest.xmi -o forest.png", &[".svg or .dot"]);
    assert!(desk.read("forest.xmi") == before && !desk.0.path().join("out.xmi").exists());
    desk.succeeds(&format!("{line} -o out.xmi"));
    desk.succeeds(&format!("run Seal.atl {MM} out.xmi -o out.xmi"));
}

#[test]
fn a_run_with_invariants_refuses_an_input_that_breaks_them() {
    let desk = Desk::new();
    std::fs::write(desk.0.path().join("small.ocl"), "context Node inv small: size < 25").unwrap();
    let (status, _, err) = desk.run(&format!("run Pack.atl {MM} -c small.ocl forest.xmi -o out.xmi"));
    assert!(status == 1 && err.contains("forest.xmi:4") && err.contains("small"), "{err}");
    assert!(!desk.0.path().join("out.xmi").exists());
}

#[test]
fn a_run_that_cannot_finish_leaves_the_old_output() {
    let desk = Desk::new();
    desk.succeeds(&format!("run Pack.atl {MM} forest.xmi -o out.xmi"));
    let before = desk.read("out.xmi");
    for (old, new, words) in [
        ("n.size,", "n.sise,", &["Bad.atl:10:", "count <- n.sise", "^^^^", "did you mean `size`?"][..]),
        ("n.size,", "n.size", &["Bad.atl:10:", "expected `,` or `)`", "^"]),
        ("n.size,", "n.next.size,", &["Bad.atl:10:", "rule `NodeToBox`", "`count`", "Flower 'rose'"]),
        ("uses Labels", "uses Lables", &["there is no library `Lables`", "no feature `label`"]),
        ("IN : trees", "IN : woods", &["-m woods=FILE.ecore"]),
        (
            "helper def : least : Integer = 0",
            "extern def least : Integer",
            &["cannot call the Rust helper `least`"],
        ),
    ] {
        desk.edit("Pack.atl", old, new, "Bad.atl");
        desk.refuses(&format!("run Bad.atl {MM} forest.xmi -o out.xmi"), words);
    }
    desk.edit("forest.xmi", "size=\"20\"", "size=\"big\"", "bad.xmi");
    desk.refuses(&format!("run Pack.atl {MM} bad.xmi -o out.xmi"), &["bad.xmi:11", "big"]);
    desk.refuses(
        &format!("run Seal.atl Pack.atl {MM} forest.xmi -o out.xmi"),
        &["`Seal` makes", "`Pack` reads"],
    );
    desk.refuses(&format!("run Labels.atl {MM} forest.xmi -o out.xmi"), &["library"]);
    assert_eq!(desk.read("out.xmi"), before);
}

/// A write past the limit on a file's size kills the process, or fails as on a full disk if that is ignored.
#[test]
#[cfg(target_os = "linux")]
fn a_save_that_is_cut_short_leaves_the_old_output() {
    let desk = Desk::new();
    desk.edit("forest.xmi", "wood", &"wood".repeat(10_000), "large.xmi");
    desk.edit("forest.xmi", "wood", "copse", "out.xmi");
    let old = desk.read("out.xmi");
    for (signal, status) in [("''", Some(2)), ("-", None)] {
        let script = format!(
            "trap {signal} XFSZ; ulimit -c 0; ulimit -f 8; exec \"$0\" convert {MM} large.xmi -o out.xmi"
        );
        let mut shell = Command::new("sh");
        let output =
            shell.current_dir(&desk.0).args(["-c", &script, env!("CARGO_BIN_EXE_backchain")]).output();
        let (output, message) = (output.unwrap(), "out.xmi: cannot write");
        assert_eq!(output.status.code(), status);
        assert!(status.is_none() || String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
        assert_eq!(desk.read("out.xmi"), old);
    }
    desk.refuses(&format!("convert {MM} large.xmi -o /dev/full"), &["/dev/full", "No space left"]);
}

#[test]
fn eval_prints_a_value() {
    let (desk, eval) = (Desk::new(), "eval -m trees.ecore forest.xmi");
    assert_eq!(desk.succeeds(&format!("{eval} -e | Leaf.allInstances().name")), "Bag{'bud', 'rose'}\n");
    assert_eq!(desk.succeeds(&format!("{eval} -e | -1 / 2")), "-0.5\n");
    assert_eq!(desk.succeeds("eval boxes.ecore -e | EClass.allInstances().name"), "Bag{'Box', 'Crate'}\n");
    let report = desk.succeeds(&format!("{eval} --json -e | Tuple{{all = Flower.allInstances()}}"));
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["value"]["all"][0]["$ref"], "//@trees.0/@children.1");
    let (status, out, err) = desk.run(&format!("{eval} -e | 1 / 0"));
    assert!((status, &*out) == (0, "invalid\n") && err.contains("divides by zero"), "{out}{err}");
    std::fs::write(desk.0.path().join("two.ocl"), "def two : Integer = 2;\ntwo * tow").unwrap();
    desk.refuses(&format!("{eval} -e @two.ocl"), &["two.ocl:2:7", "^^^", "did you mean `two`?"]);
    desk.refuses(&format!("{eval} -e | def f(n : Integer) : Integer = f(n + 1); f(0)"), &["`f`", "limit"]);
}

#[test]
fn check_reports_each_violation() {
    let desk = Desk::new();
    assert_eq!(desk.succeeds("check -m trees.ecore forest.xmi"), "5 objects, 0 violations\n");
    let (status, out, err) = desk.run("check -m staff.ecore team.xmi");
    assert_eq!((status, out.lines().last()), (1, Some("4 objects, 3 violations, 1 constraint not checked")));
    assert!(
        out.contains("team.xmi:4: Worker 'Bo'") && err.contains("`Team::stale` is not applied"),
        "{out}{err}"
    );
    let (status, out, _) = desk.run("check -m trees.ecore -m staff.ecore -c staff.ocl team.xmi --json");
    let report: serde_json::Value = serde_json::from_str(&out).unwrap();
    assert_eq!(
        (status, &report["objects"], report["violations"].as_array().unwrap().len()),
        (1, &4.into(), 5)
    );
    desk.edit("staff.ocl", "w.age", "w.aeg", "bad.ocl");
    desk.ends("check -m staff.ecore -c bad.ocl team.xmi", 1, &["bad.ocl:18:", "did you mean `age`"]);
    desk.refuses("check team.xmi", &["team.xmi:2", "http://example.org/staff"]);
    desk.refuses("check -m trees.ecore absent.xmi", &["absent.xmi"]);
}

#[test]
fn convert_and_diff_agree() {
    let desk = Desk::new();
    for (from, to) in
        [("forest.xmi", "a.json"), ("a.json", "b.xmi"), ("b.xmi", "c.svg"), ("trees.ecore", "d.dot")]
    {
        desk.succeeds(&format!("convert -m trees.ecore {from} -o {to}"));
    }
    assert!(desk.read("c.svg").contains("<svg") && desk.read("d.dot").contains("Flower"));
    assert_eq!(desk.succeeds("diff -m trees.ecore forest.xmi b.xmi"), "");
    desk.edit("b.xmi", "size=\"20\"", "size=\"21\"", "b.xmi");
    let (status, out, _) = desk.run("diff -m trees.ecore a.json b.xmi");
    assert_eq!((status, &*out), (1, "changed Node 'elm' at //@trees.1: `size` from 20 to 21\n"));
    desk.refuses("diff -m trees.ecore a.json", &["expected two models"]);
}

#[test]
fn a_constraint_on_the_wrong_metamodel_names_the_right_one() {
    let desk = Desk::new();
    let pre = format!("pre Pack.atl {MM} -m staff.ecore --post");
    desk.refuses(
        &format!("{pre} | Leaf.allInstances()->isEmpty()"),
        &["no class `Leaf` in `boxes`", "`trees!Leaf`"],
    );
    desk.refuses(
        &format!("{pre} | Team.allInstances()->isEmpty()"),
        &["no class `Team` in `boxes`", "in `staff`"],
    );
    desk.succeeds(&format!("{pre} | Box.allInstances()->size() = trees!Node.allInstances()->size()"));
    desk.succeeds(&format!("{pre} | forAll {{ n: trees!Leaf }} exists {{ b: Box from n }}"));
}
