//! Imperative ATL on the command line. The expected values follow from the statements, worked through in order.

use crate::desk::{Desk, package};

const RUN: &str = "run M.atl -m S.ecore -m T.ecore in.xmi -o out.xmi";

/// `in.xmi` has three of the class `S`, with the words a, b and a.
fn desk(rules: &str) -> Desk {
    let desk = Desk::new();
    let class = |name: &str, more: &str| {
        format!(
            "<eClassifiers xsi:type='e:EClass' name='{name}'>
             <eStructuralFeatures xsi:type='e:EAttribute' name='word' eType='E:EString'/>
             <eStructuralFeatures xsi:type='e:EAttribute' name='n' eType='E:EInt'/>{more}</eClassifiers>"
        )
    };
    let links = "<eStructuralFeatures xsi:type='e:EReference' name='parts' eType='#//T' upperBound='-1' containment='true'/>
        <eStructuralFeatures xsi:type='e:EReference' name='link' eType='#//T'/>
        <eStructuralFeatures xsi:type='e:EReference' name='mates' eType='#//T' upperBound='-1' eOpposite='#//T/backs'/>
        <eStructuralFeatures xsi:type='e:EReference' name='backs' eType='#//T' upperBound='-1' eOpposite='#//T/mates'/>";
    desk.write("S.ecore", &package("s", &class("S", "")));
    desk.write("T.ecore", &package("t", &class("T", links)));
    desk.write("in.xmi", "<xmi:XMI xmlns:xmi='http://www.omg.org/XMI' xmlns='urn:s'><S word='a' n='1'/><S word='b' n='2'/><S word='a' n='3'/></xmi:XMI>");
    desk.write("M.atl", &format!("module M; create OUT : T from IN : S;\n{rules}"));
    desk
}

#[track_caller]
fn assert_reads(desk: &Desk, query: &str, expected: &str) {
    assert_eq!(desk.succeeds(&format!("eval -m T.ecore out.xmi -e | {query}")).trim(), expected);
}

#[track_caller]
fn assert_gives(rules: &str, query: &str, expected: &str) {
    let desk = desk(rules);
    desk.succeeds(RUN);
    assert_reads(&desk, query, expected);
}

const MEMO: &str = "helper def : seen : Map(String, T!T) = Map{};
    helper def : count : Integer = 10;
    rule Word(word : String) { to t : T!T (word <- word, n <- thisModule.count) do { thisModule.count <- thisModule.count + 1; t; } }
    rule R { from s : S!S to t : T!T do {
        if (thisModule.seen.get(s.word).oclIsUndefined()) thisModule.seen <- thisModule.seen.including(s.word, thisModule.Word(s.word));
        t.link <- thisModule.seen.get(s.word);
    } }";

#[test]
fn attributes_of_the_module_keep_what_is_assigned() {
    assert_gives(MEMO, "T.allInstances()->asSequence()->select(link <> null).link.n", "Sequence{10, 11, 10}");
}

#[test]
fn a_called_rule_can_work_out_its_result_in_variables() {
    let rules = "rule Total(all : Sequence(S!S)) { using { sum : Integer = 0; text : String = ''; } do {
            for (s in all) { if (s.n > 1) { sum <- sum + s.n; } else text <- text + s.word; }
            if (sum > 4) { text + sum; } else { 'few'; }
        } }
        endpoint rule End() { to t : T!T (word <- thisModule.Total(S!S.allInstances()->asSequence())) }";
    assert_gives(rules, "T.allInstances().word", "Bag{'a5'}");
}

#[test]
fn the_target_reads_as_it_is_so_far() {
    let rules = "rule R { from s : S!S to t : T!T (n <- T!T.allInstances()->select(o | not o.word.oclIsUndefined())->size(), word <- s.word) }
        endpoint rule End() { do {
            T!T.newInstance().refSetValue('parts', T!T.allInstances()->select(o | o.n > 0)).refSetValue('wo' + 'rd', 'top');
            for (t in T!T.allInstances()) { if (not t.refImmediateComposite().oclIsUndefined()) t.word <- t.refImmediateComposite().word; }
        } }";
    assert_gives(
        rules,
        "T.allInstances()->sortedBy(n)->collect(word + n.toString())",
        "Sequence{'a0', 'top0', 'top1', 'top2'}",
    );
    let early = "rule R { from s : S!S to t : T!T (word <- u.word), u : T!T (word <- s.word) }";
    assert_gives(early, "T.allInstances()->select(word = null)->size()", "3");
}

#[test]
fn a_matched_rule_evaluates_its_locals_as_it_matches() {
    let rules = "helper def : count : Integer = 0;
        rule R { from s : S!S using { before : Integer = thisModule.count; } to t : T!T (n <- before * 10 + thisModule.count)
            do { thisModule.count <- thisModule.count + 1; } }";
    assert_gives(rules, "T.allInstances()->asSequence().n", "Sequence{0, 1, 2}");
}

#[test]
fn what_atl_lets_pass_fails_the_run_unless_it_is_lenient() {
    let desk = desk(
        "unique lazy rule Shared { from word : String to t : T!T (word <- word) }
         rule R { from s : S!S to t : T!T (parts <- thisModule.Shared(s.word), n <- if s.n = 2 then 'two' else s.n endif) }",
    );
    desk.ends(RUN, 2, &["does not fit"]);
    desk.ends(
        &format!("{RUN} --lenient"),
        0,
        &["warning: M.atl:3:", "two containers", "does not fit", "1 time"],
    );
    assert_reads(
        &desk,
        "T.allInstances()->asSequence()->select(word = null)->collect(n * 10 + parts->size())",
        "Sequence{10, 1, 31}",
    );
}

#[test]
fn a_statement_that_fails_names_its_place() {
    let desk = desk(
        "helper def : last : T!T = OclUndefined;\nrule R { from s : S!S to t : T!T do { thisModule.last.link <- t; thisModule.last <- t; } }",
    );
    desk.ends(RUN, 2, &["M.atl:3:", "`link` is assigned in something that is no object", "rule `R`"]);
    assert!(!desk.has("out.xmi"));
}

#[test]
fn a_module_in_order_is_refuted_by_running_and_never_proved() {
    let (desk, prove) = (desk(MEMO), "prove M.atl -m S.ecore -m T.ecore --post");
    desk.ends(&format!("{prove} | T.allInstances()->forAll(n < 11)"), 1, &["refuted"]);
    desk.ends(&format!("{prove} | true"), 3, &["the assignment to `count`", "M.atl:4:"]);
    desk.ends("lint M.atl -m S.ecore -m T.ecore", 3, &["runs as statements"]);
    desk.ends("qualify M.atl -m S.ecore -m T.ecore -o report", 0, &["killed"]);
    assert!(!desk.read("report/report.json").contains("\"status\": \"equivalent\""));
}

#[test]
fn statements_with_a_declarative_meaning_are_proved() {
    let desk = desk(
        "helper def : root : T!T = OclUndefined;
         entrypoint rule Start() { to r : T!T (word <- 'root') do { thisModule.root <- r; } }
         rule Leaf() { to leaf : T!T (n <- 1) do { leaf; } }
         rule R { from s : S!S to t : T!T (n <- 2) do { thisModule.root.parts <- t; if (s.n > 1) { t.n <- 3; t.parts <- thisModule.Leaf(); } } }",
    );
    desk.succeeds(RUN);
    assert_reads(&desk, "T.allInstances()->asSequence().n", "Sequence{0, 2, 3, 1, 3, 1}");
    let prove = "prove M.atl -m S.ecore -m T.ecore --post";
    desk.ends(&format!("{prove} | T.allInstances()->forAll(t | t.n >= 0 and t.n <= 3)"), 0, &["proved"]);
    desk.ends(&format!("{prove} | T.allInstances()->forAll(t | t.n <> 3)"), 1, &["refuted"]);
}

/// Each module has a declarative look, and a meaning that depends on the order of its steps.
#[test]
fn what_depends_on_the_order_of_a_run_is_not_lowered() {
    let root = "helper def : root : T!T = OclUndefined; entrypoint rule Start() { to r : T!T do { thisModule.root <- r; } }";
    let numbers = "T.allInstances()->asSequence().n";
    for (rules, query, expected) in [
        ("entrypoint rule Start() { to a : T!T (n <- 1), b : T!T (n <- 2) do { b; } }", numbers, "Sequence{1, 2}"),
        (
            "rule A { from s : S!S (s.n = 1) to t : T!T (n <- 7) }
             nodefault rule B { from s : S!S (s.n = 1) using { k : Integer = thisModule.resolveTemp(s, 't').n; } to v : T!T (n <- k) }",
            numbers,
            "Sequence{7, 0}",
        ),
        (
            "helper def : up(x : OclAny) : OclAny = x.refImmediateComposite();
             rule A { from s : S!S (s.n = 1) to t : T!T (parts <- u), u : T!T (n <- if thisModule.up(u) = t then 1 else 2 endif) }",
            numbers,
            "Sequence{0, 1}",
        ),
        (
            "rule A { from s : S!S (s.n = 1) to t : T!T (n <- 1, word <- t.n.toString(), n <- t.n + 1) }",
            "T.allInstances()->collect(word + n.toString())",
            "Bag{'12'}",
        ),
        (
            "rule A { from s : S!S (s.n = 1) to t : T!T (n <- 1), u : T!T (n <- 2), h : T!T do { u.mates <- h; t.mates <- h; } }",
            "T.allInstances()->asSequence().backs.n",
            "Sequence{2, 1}",
        ),
        (
            &format!(
                "{root} rule A {{ from s : S!S (s.n < 3) to t : T!T (n <- 1, mates <- thisModule.root), u : T!T (n <- 2, mates <- thisModule.root) }}
                 endpoint rule End() {{ to e : T!T (word <- thisModule.root.backs->iterate(b; all : String = '' | all + b.n)) }}"
            ),
            "T.allInstances().word->excluding(null)",
            "Bag{'1212'}",
        ),
    ] {
        assert_gives(rules, query, expected);
    }
}

#[test]
fn a_rule_reads_a_copy_and_a_link_to_outside_as_they_are() {
    let desk = desk("");
    desk.write("in.xmi", "<T xmlns='urn:t' n='1'><parts n='2'/></T>");
    let rule =
        "rule A { from s : T!T (s.n = 1) to t : T!T, u : T!T (link <- s.parts->first(), n <- u.link.n * 2) }";
    desk.write("M.atl", &format!("module M; create OUT : T refining IN : T; {rule}"));
    desk.succeeds(RUN);
    assert_reads(&desk, "T.allInstances()->select(link <> null).n", "Bag{4}");

    let rule = "rule A { from a : Ecore!EAttribute to t : Ecore!EAttribute (eType <- a.eType, name <- t.eType.name) }";
    desk.write("M.atl", &format!("module M; create OUT : Ecore from IN : Ecore; {rule}"));
    desk.succeeds("run M.atl S.ecore -o out.xmi");
    assert_eq!(
        desk.succeeds("eval out.xmi -e | EAttribute.allInstances().name").trim(),
        "Bag{'EString', 'EInt'}"
    );
}
