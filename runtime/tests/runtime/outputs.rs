//! Where the verbs write, and what they never write over.

use crate::desk::{Desk, MM, package};

#[test]
#[cfg(unix)]
fn no_output_replaces_a_file_that_the_command_reads() {
    let desk = Desk::new();
    let path = |name| desk.0.path().join(name);
    std::os::unix::fs::symlink("trees.ecore", path("soft.xmi")).unwrap();
    std::fs::hard_link(path("Pack.atl"), path("hard.xmi")).unwrap();
    desk.write(
        "sub.ecore",
        &package("sub", "<eClassifiers xsi:type='e:EClass' name='S' eSuperTypes='shop.ecore#//Item'/>"),
    );
    desk.write("steps/1-Pack.xmi", &desk.read("forest.xmi"));
    desk.write("c.output.xmi", "true");
    desk.write("Same.atl", "module Same; create OUT : shop from IN : shop;");
    let mut lines = vec![
        format!("run Pack.atl {MM} forest.xmi -o soft.xmi"),
        format!("run Pack.atl {MM} forest.xmi -o hard.xmi"),
        format!("run Pack.atl {MM} forest.xmi -o out.xmi --trace Labels.atl"),
        format!("run Pack.atl Seal.atl {MM} steps/1-Pack.xmi -o out.xmi --intermediate steps"),
        format!("run Names.atl {MM} forest.xmi -o steps/../forest.xmi"),
        "run Same.atl -m shop.ecore kit.xmi -o kit.xmi".into(),
        "convert -m sub.ecore kit.xmi -o shop.ecore".into(),
        "convert -m shop.ecore kit.xmi -o kit.xmi".into(),
    ];
    if cfg!(feature = "solver") {
        lines.push(format!("prove Pack.atl {MM} --post true --smt Labels.atl"));
        lines.push(format!("prove Pack.atl {MM} --post @c.output.xmi -o c.xmi"));
        lines.push("find -m sub.ecore --export-relaxed shop.ecore".into());
    }
    lines.iter().for_each(|line| desk.refuses(line, &["reads the file"]));
    assert!(!desk.has("out.xmi"));
}

#[test]
#[cfg(unix)]
fn pipes_are_read_and_a_dash_is_a_standard_stream() {
    let desk = Desk::new();
    let line = format!(
        "cat forest.xmi | \"$0\" run Pack.atl {MM} /dev/stdin -o - | \"$0\" eval {MM} - -e 'Box.allInstances()->size()'"
    );
    let mut shell = std::process::Command::new("sh");
    let output =
        shell.current_dir(&desk.0).args(["-c", &line, env!("CARGO_BIN_EXE_backchain")]).output().unwrap();
    assert_eq!(output.stdout, b"4\n", "{output:?}");
    desk.refuses(&format!("run Pack.atl {MM} forest.xmi -o - --trace -"), &["named twice"]);
    assert!(!desk.has("-"));
}

#[test]
fn a_query_writes_its_files_under_the_folder_and_nowhere_else() {
    let desk = Desk::new();
    let query = |body: &str| {
        let helper =
            "helper context trees!Leaf def : put(path : String) : Boolean = self.name.writeTo(path);";
        desk.write("Q.atl", &format!("query Q = trees!Leaf.allInstances()->{body}; {helper}"));
        "run Q.atl -m trees.ecore forest.xmi -o"
    };
    desk.succeeds(&format!("{} a", query("collect(l | l.put('/gen/' + l.name))->first()")));
    desk.succeeds(&format!("{} b", query(r"forAll(l | l.put('C:\\gen\\' + l.name))")));
    assert_eq!(
        ["a/gen/bud", "a/gen/rose", "b/gen/rose"].map(|name| desk.read(name)),
        ["bud", "rose", "rose"]
    );
    desk.succeeds(&format!("{} one.txt", query("last().put('/far/away.txt')")));
    assert_eq!(desk.read("one.txt"), "rose");
    desk.refuses(&format!("{} c", query("forAll(l | l.put('../' + l.name))")), &["outside"]);
    desk.refuses(&format!("{} c", query("forAll(l | l.put('same'))")), &["two texts"]);
    desk.refuses(query("forAll(l | l.put(l.name))").trim_end_matches(" -o"), &["-o DIR"]);
    assert!(!desk.has("c") && !desk.has("bud"));
    desk.write("T.atl", "module T; create OUT : trees from IN : trees; rule R { from n : trees!Leaf ('x'.writeTo('y')) to m : trees!Leaf }");
    desk.refuses("run T.atl -m trees.ecore forest.xmi -o out.xmi", &["only a query"]);
}

#[test]
fn a_failing_query_names_its_line_its_helper_and_its_object() {
    let desk = Desk::new();
    desk.write("Q.atl", "query Q = shop!Item.allInstances()->collect(i | i.loud);\nhelper context shop!Item def : loud : String =\n self.name.toUpper();");
    desk.refuses("run Q.atl -m shop.ecore kit.xmi", &["Q.atl:3", "helper `loud`", "for Item at //@parts.1"]);
    desk.write("Q.atl", "query Q =\n shop!Item.allInstances()->collect(i | i.name.size());");
    desk.refuses("run Q.atl -m shop.ecore kit.xmi", &["Q.atl:2", "for Item at //@parts.1"]);
}
