//! A verdict must hold of the output as it is saved, which can differ from the model that a run has in memory.

use crate::desk::{Desk, package};

const FILES: &str = "M.atl -m campaign/Orders.ecore -m T.ecore";

fn attribute(name: &str, ty: &str, more: &str) -> String {
    format!("<eStructuralFeatures xsi:type='e:EAttribute' name='{name}' eType='{ty}' {more}/>")
}

/// The two ends of a reference from `O` to `P`, of which the first is transient.
fn transient(more: &str) -> [String; 2] {
    let reference = "<eStructuralFeatures xsi:type='e:EReference'";
    [
        format!(
            "{reference} name='k' eType='#//P' transient='true' upperBound='-1' eOpposite='#//P/up' {more}/>"
        ),
        format!("{reference} name='up' eType='#//O' eOpposite='#//O/k'/>") + &attribute("z", "E:EInt", ""),
    ]
}

/// A step that makes some objects of the classes `O` and `P`, from an order that no random input is likely to have.
fn step([of_o, of_p]: [String; 2], made: &str) -> Desk {
    let desk = Desk::new();
    let classifiers = format!(
        "<eClassifiers xsi:type='e:EClass' name='O'>{of_o}</eClassifiers>
         <eClassifiers xsi:type='e:EClass' name='P'>{of_p}</eClassifiers>
         <eClassifiers xsi:type='e:EEnum' name='K'>
           <eLiterals name='A' literal='same'/><eLiterals name='B' value='1' literal='same'/></eClassifiers>"
    );
    desk.write("T.ecore", &package("T", &classifiers));
    let rule = format!("rule R {{ from a : Orders!Order (a.quantity - 7000 = 116457) to {made} }}");
    desk.write("M.atl", &format!("module M; create OUT : T from IN : Orders; {rule}"));
    let orders = desk.read("campaign/out/tests/t-307935cb.xmi");
    desk.write("rare.xmi", &orders.replace("\"1001\"", "\"123457\"").replace("\"1002\"", "\"123457\""));
    desk
}

#[test]
fn nothing_is_proved_that_saving_undoes() {
    let date = attribute("d", "E:EDate", "") + &attribute("s", "E:EString", "");
    for (features, made, post) in [
        ([date, String::new()], "o : T!O (d <- '2020-12' + '-31', s <- '2020-12-31')", "o.d = o.s"),
        (transient(""), "o : T!O (k <- Sequence{q, p}), p : T!P, q : T!P (z <- 1)", "o.k->first().z = 1"),
        ([attribute("n", "#//K", ""), String::new()], "o : T!O (n <- #B)", "o.n = K::B"),
    ] {
        let (desk, post) = (step(features, made), format!("O.allInstances()->forAll(o | {post})"));
        desk.succeeds(&format!("run {FILES} rare.xmi -o out.xmi"));
        assert_eq!(desk.succeeds(&format!("eval -m T.ecore out.xmi -e | {post}")).trim(), "false", "{post}");
        desk.ends(&format!("prove {FILES} --post | {post}"), 3, &["undecided"]);
    }
}

#[test]
fn no_child_is_put_where_it_would_not_be_saved() {
    let desk = step(transient("containment='true'"), "o : T!O (k <- p), p : T!P");
    desk.refuses(&format!("run {FILES} rare.xmi -o out.xmi"), &["`k`"]);
}

#[test]
fn lint_does_not_pass_an_output_that_check_rejects() {
    let id = |ty| attribute("n", ty, "iD='true'");
    for (features, made) in [
        ([attribute("n", "E:EString", "lowerBound='2'"), String::new()], "o : T!O (n <- 'a')"),
        ([attribute("n", "E:EDouble", "defaultValueLiteral='Infinity'"), String::new()], "o : T!O"),
        ([attribute("n", "E:EDate", "defaultValueLiteral='today'"), String::new()], "o : T!O"),
        ([id("E:EDouble"), String::new()], "o : T!O (n <- -0.0)"),
        ([id("E:EDouble"), id("E:EString")], "o : T!O (n <- 1.0e21), p : T!P (n <- '1e21')"),
    ] {
        let desk = step(features, made);
        desk.succeeds(&format!("run {FILES} --lenient rare.xmi -o out.xmi"));
        desk.ends("check -m T.ecore out.xmi", 1, &[]);
        assert!(matches!(desk.run(&format!("lint {FILES}")).0, 1 | 3), "{made}");
    }
}

#[test]
fn what_would_be_read_back_otherwise_is_not_saved() {
    let kind = "<eAnnotations source='http:///org/eclipse/emf/ecore/util/ExtendedMetaData'><details key='kind' value='simple'/></eAnnotations>";
    let text = format!(
        "<eStructuralFeatures xsi:type='e:EAttribute' name='v' eType='E:EString'>{kind}</eStructuralFeatures>"
    );
    for (features, made, words) in [
        (attribute("n", "E:EInt", "") + &attribute("a:n", "E:EInt", ""), "o : T!O (\"a:n\" <- 1)", "`a:n`"),
        (text + &attribute("s", "E:EString", "upperBound='-1'"), "o : T!O (s <- Sequence{'a'})", "only text"),
    ] {
        let desk = step([features, String::new()], made);
        desk.refuses(&format!("run {FILES} rare.xmi -o out.xmi"), &[words]);
    }
}

#[test]
fn lint_does_not_pass_a_copy_that_falls_back_to_a_bad_default() {
    let desk = step(
        [attribute("n", "E:EDouble", "transient='true' defaultValueLiteral='NaN'"), String::new()],
        "o : T!O",
    );
    desk.write("Same.atl", "module Same; create OUT : T refining IN : T;");
    desk.write("in.xmi", "<O xmlns='urn:T' n='1.5'/>");
    desk.succeeds("check -m T.ecore in.xmi");
    desk.ends("run Same.atl -m T.ecore in.xmi -o out.xmi", 1, &["not valid"]);
    desk.ends("lint Same.atl -m T.ecore", 3, &["default"]);
}
