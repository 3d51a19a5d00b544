//! Which class or enumeration a name means, and the OCL of Eclipse's classic annotations.

use crate::desk::{Desk, package};

/// The class `Node` with some members, and the enumeration `Kind` with one literal.
fn declarations(literal: &str, members: &str) -> String {
    format!(
        "<eClassifiers xsi:type='e:EClass' name='Node'>{members}
           <eStructuralFeatures xsi:type='e:EAttribute' name='n' eType='E:EInt'/>
         </eClassifiers>
         <eClassifiers xsi:type='e:EEnum' name='Kind'><eLiterals name='{literal}'/></eClassifiers>"
    )
}

fn invariant(form: &str, body: &str) -> String {
    format!(
        "<eAnnotations source='http://www.eclipse.org/emf/2002/Ecore/{form}'><details key='own' value='{body}'/></eAnnotations>"
    )
}

/// `top.ecore` has the packages `p` and `q`, and `in.xmi` has one node of the first and two of the second.
fn two_packages(members_of_q: &str) -> Desk {
    let desk = Desk::new();
    let inner = |name, members| {
        format!(
            "<eSubpackages name='{name}' nsURI='urn:{name}'>{}</eSubpackages>",
            declarations(name, members)
        )
    };
    desk.write("top.ecore", &package("top", &(inner("p", "") + &inner("q", members_of_q))));
    desk.write("in.xmi", "<xmi:XMI xmlns:xmi='http://www.omg.org/XMI' xmlns:p='urn:p' xmlns:q='urn:q'><p:Node/><q:Node n='1'/><q:Node n='2'/></xmi:XMI>");
    desk
}

#[test]
fn a_name_that_could_mean_two_is_an_error_that_lists_them() {
    let desk = two_packages("");
    for (ocl, name) in [
        ("Node.allInstances()", "Node"),
        ("1.oclIsKindOf(top::Node)", "Node"),
        ("Kind.allInstances()", "Kind"),
        ("Kind::p", "Kind"),
    ] {
        desk.refuses(
            &format!("eval -m top.ecore in.xmi -e | {ocl}"),
            &[&format!("`top::p::{name}` or `top::q::{name}`")],
        );
    }
    for unit in [
        "rule R { from a : top!Node to b : top!\"q::Node\" }",
        "rule R { from a : top!\"q::Node\" to b : top!Node }",
        "helper context top!Node def : one : Integer = 1;",
    ] {
        desk.write("T.atl", &format!("module T; create OUT : top from IN : top; {unit}"));
        desk.refuses(
            "run T.atl -m top.ecore in.xmi -o out.xmi --lenient",
            &["`top::p::Node` or `top::q::Node`"],
        );
    }
    desk.write("c.ocl", "context Node inv big: n > 0");
    desk.refuses("check -m top.ecore -c c.ocl in.xmi", &["could mean"]);
    assert_eq!(
        desk.succeeds(
            "eval -m top.ecore in.xmi -e q::Node.allInstances()->size()+p::Kind.allInstances()->size()"
        ),
        "3\n"
    );
}

#[test]
fn a_name_means_what_its_own_package_declares() {
    let own = "Node.allInstances()->size() = 2 and Kind.allInstances() = Set{Kind::q}";
    two_packages(&invariant("OCL/Pivot", own)).succeeds("check -m top.ecore in.xmi");
    let desk = two_packages("");
    for (ocl, status) in [
        (format!("package top::q context Node inv: n > 0 and {own} endpackage"), 0),
        (
            format!(
                "context q::Node def: all: Set(Node) = Node.allInstances() inv: all->size() = 2 and {own}"
            ),
            0,
        ),
        (
            "package q context Node inv: n > 0 endpackage package p context Node inv: n > 0 endpackage"
                .into(),
            1,
        ),
        ("package r context Node inv: true endpackage".into(), 2),
    ] {
        desk.write("c.ocl", &ocl);
        desk.ends("check -m top.ecore -c c.ocl in.xmi", status, &[]);
    }
}

#[test]
fn a_printed_precondition_says_which_class_it_means() {
    let desk = two_packages("");
    desk.write(
        "T.atl",
        "module T; create OUT : boxes from IN : top; rule R { from a : top!\"p::Node\" to b : boxes!Box }",
    );
    let pre = desk.succeeds("pre T.atl -m top.ecore -m boxes.ecore --post Box.allInstances()->size()=1");
    assert_eq!(desk.succeeds(&format!("eval -m top.ecore in.xmi -e | {pre}")), "true\n");
}

#[test]
fn a_printed_precondition_tells_a_literal_from_other_values() {
    let desk = Desk::new();
    desk.write("S.mm", "enum E { e } class A { n: Integer, e: E }");
    desk.write("T.mm", "class B { text: String }");
    desk.write("in.xmi", "<A n='1'/>");
    desk.write(
        "M.atl",
        "module M; create OUT : T from IN : S;
        rule R { from a : S!A to b : T!B (text <- Sequence{a.n, a.e, 'z'}.toString()) }",
    );
    let post = r"B.allInstances()->forAll(b | b.text.startsWith('Sequence {1, #e, '))";
    desk.write("pre.ocl", &desk.succeeds(&format!("pre M.atl -m S.mm -m T.mm --post | {post}")));
    assert_eq!(desk.succeeds("eval -m S.mm in.xmi -e @pre.ocl"), "true\n");
}

#[test]
fn an_invariant_goes_to_the_metamodel_of_its_package() {
    let desk = Desk::new();
    for name in ["u", "v"] {
        desk.write(&format!("{name}.ecore"), &package(name, &declarations("k", "")));
    }
    desk.write("in.xmi", "<Node xmlns='urn:u' n='1'/>");
    desk.write(
        "T.atl",
        "module T; create OUT : v from IN : u; rule R { from a : u!Node to b : v!Node (n <- 2) }",
    );
    for (ocl, status, words) in [
        ("package v context Node inv: n = 2 endpackage package u context Node inv: n = 1 endpackage", 0, ""),
        ("package v context Node inv: n = 1 endpackage", 1, "the output is not valid"),
        ("context Node inv: n > 0", 2, "`u!Node` or `v!Node`"),
    ] {
        desk.write("c.ocl", ocl);
        desk.ends("run T.atl -m u.ecore -m v.ecore -c c.ocl in.xmi -o out.xmi", status, &[words]);
    }
}

#[test]
fn a_classic_closure_has_a_source_only_if_it_reaches_that() {
    let desk = Desk::new();
    let next = "<eStructuralFeatures xsi:type='e:EReference' name='next' upperBound='-1' eType='#//Node'/>";
    for (form, link, status) in
        [("OCL", "", 0), ("OCL/LPG", "", 0), ("OCL", "next='/0'", 1), ("OCL/Pivot", "", 1)]
    {
        let members = invariant(form, "self->closure(next)->excludes(self)") + next;
        desk.write("p.ecore", &package("p", &declarations("k", &members)));
        desk.write("in.xmi", &format!("<xmi:XMI xmlns:xmi='http://www.omg.org/XMI' xmlns='urn:p'><Node next='/1'/><Node {link}/></xmi:XMI>"));
        desk.ends("check -m p.ecore in.xmi", status, &[]);
    }
}

#[test]
fn classes_of_one_name_are_different_types() {
    let nodes =
        "let all = p::Node.allInstances()->asSequence()->union(q::Node.allInstances()->asSequence()) in";
    let same = "all->collect(a | all->select(b | a.oclType() = b.oclType())->size())";
    assert_eq!(
        two_packages("").succeeds(&format!("eval -m top.ecore in.xmi -e | {nodes} {same}")).trim(),
        "Sequence{1, 2, 2}"
    );
}

#[test]
fn of_two_features_with_one_name_a_rule_reads_the_one_that_a_file_sets() {
    let class = |name: &str, above: &str, has_own: bool| {
        let own = "<eStructuralFeatures xsi:type='e:EAttribute' name='n' eType='E:EInt'/>";
        let own = if has_own { own } else { "" };
        format!("<eClassifiers xsi:type='e:EClass' name='{name}' eSuperTypes='{above}'>{own}</eClassifiers>")
    };
    let classes = [
        class("A", "", true),
        class("B", "", true),
        class("C", "#//A", true),
        class("D", "#//A #//B", false),
    ];
    let desk = Desk::new();
    desk.write("p.ecore", &package("p", &classes.concat()));
    desk.write(
        "in.xmi",
        "<xmi:XMI xmlns:xmi='http://www.omg.org/XMI' xmlns='urn:p'><A n='1'/><B n='2'/><C n='3'/><D n='4'/></xmi:XMI>",
    );
    for (class, values) in [("A", "1, 3, 4"), ("B", "2, 4"), ("C", "3"), ("D", "4")] {
        let found =
            desk.succeeds(&format!("eval -m p.ecore in.xmi -e | {class}.allInstances().n->asSequence()"));
        assert_eq!(found.trim(), format!("Sequence{{{values}}}"));
    }
}

#[test]
fn a_reference_that_another_of_its_name_hides_is_not_saved_as_that() {
    let reference =
        |name, rest| format!("<eStructuralFeatures xsi:type='e:EReference' name='{name}' {rest}/>");
    let class = |name, above, feature: String| {
        format!(
            "<eClassifiers xsi:type='e:EClass' name='{name}' eSuperTypes='{above}'>{feature}</eClassifiers>"
        )
    };
    let classes = [
        class("A", "", reference("k", "eType='#//K'")),
        class("D", "#//A", reference("k", "eType='#//K' eOpposite='#//K/d'")),
        class("K", "", reference("d", "eType='#//D' eOpposite='#//D/k'")),
    ];
    let desk = Desk::new();
    desk.write("p.ecore", &package("p", &classes.concat()));
    desk.write("in.xmi", "<A xmlns='urn:p'/>");
    desk.write(
        "T.atl",
        "module T; create OUT : p from IN : p; rule R { from a : p!A to d : p!D, k : p!K (d <- d) }",
    );
    for output in ["out.xmi", "out.json"] {
        desk.refuses(
            &format!("run T.atl -m p.ecore in.xmi -o {output}"),
            &["an earlier feature has its name"],
        );
    }
}

#[test]
fn a_campaign_leaves_a_goal_open_if_no_file_can_hold_its_input() {
    let own = |lower| {
        format!(
            "<eStructuralFeatures xsi:type='e:EAttribute' name='s' eType='E:EString' lowerBound='{lower}'/>"
        )
    };
    let classes = format!(
        "<eClassifiers xsi:type='e:EClass' name='A'>{}</eClassifiers>
         <eClassifiers xsi:type='e:EClass' name='B' eSuperTypes='#//A'>{}</eClassifiers>",
        own(0),
        own(1)
    );
    let desk = Desk::new();
    desk.write("p.ecore", &package("p", &classes));
    desk.write(
        "T.atl",
        "module T; create OUT : p from IN : p; rule R { from b : p!B to a : p!A (s <- b.s) }",
    );
    let (status, _, said) = desk.run("qualify T.atl -m p.ecore --effort 0.1 -o suite");
    assert_ne!(status, 2, "{said}");
    assert!(desk.read("suite/report.json").contains("undecided"));
}
