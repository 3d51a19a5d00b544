//! Where Ecore's values and rules are not the obvious ones. What is expected is what EMF 2.29 gives.

use crate::desk::{Desk, package};

/// A desk with `p.ecore`, whose class `A` has some features. `<a` starts an attribute, and `<r` a reference to `A`.
fn with_class(features: &str, others: &str) -> Desk {
    let features = features.replace("<a ", "<eStructuralFeatures xsi:type='e:EAttribute' ");
    let features = features.replace("<r ", "<eStructuralFeatures xsi:type='e:EReference' eType='#//A' ");
    let class = format!("<eClassifiers xsi:type='e:EClass' name='A'>{features}</eClassifiers>{others}");
    let desk = Desk::new();
    desk.write("p.ecore", &package("p", &class));
    desk
}

impl Desk {
    /// Writes `in.xmi`, and a step `T.atl` with some bindings.
    fn given(&self, root: &str, bindings: &str) -> &Desk {
        self.write("in.xmi", &root.replacen("<A", "<A xmlns='urn:p'", 1));
        let rule = format!("rule R {{ from s : p!A to t : p!A ({bindings}) }}");
        self.write("T.atl", &format!("module T; create OUT : p from IN : p; {rule}"));
        self
    }

    fn value(&self, model: &str, text: &str) -> String {
        self.succeeds(&format!("eval {model} -e | {text}")).trim().into()
    }
}

const IN: &str = "-m p.ecore in.xmi";

const GENERIC: &str = "<eClassifiers xsi:type='e:EClass' name='G'>
      <eTypeParameters name='T'/><eTypeParameters name='U'><eBounds eClassifier='#//A'/></eTypeParameters>
      <eOperations name='op'><eGenericType eTypeParameter='#//G/T'/><eGenericExceptions eTypeParameter='#//G/U'/></eOperations>
      <eStructuralFeatures xsi:type='e:EReference' name='any'><eGenericType eTypeParameter='#//G/T'/></eStructuralFeatures>
      <eStructuralFeatures xsi:type='e:EReference' name='some'><eGenericType eTypeParameter='#//G/U'/></eStructuralFeatures>
    </eClassifiers>
    <eClassifiers xsi:type='e:EClass' name='H'><eGenericSuperTypes eClassifier='#//G'><eTypeArguments/></eGenericSuperTypes></eClassifiers>";

#[test]
fn a_generic_type_has_its_erasure_which_no_file_holds() {
    let desk = with_class("", GENERIC);
    desk.succeeds("convert p.ecore -o p.json");
    desk.succeeds("convert p.json -o q.ecore");
    assert!(["eType=", "eSuperTypes", "eExceptions"].iter().all(|name| !desk.read("q.ecore").contains(name)));
    for (text, expected) in [
        ("ETypedElement.allInstances().eType.name->asSequence()", "Sequence{'EJavaObject', 'EObject', 'A'}"),
        ("EOperation.allInstances().eExceptions.name->asSequence()", "Sequence{'A'}"),
        ("EClass.allInstances()->last().eAllReferences.name->asSequence()", "Sequence{'any', 'some'}"),
        ("EReference.allInstances()->last().eGenericType.eRawType.name", "'A'"),
    ] {
        assert_eq!(desk.value("q.ecore", text), expected);
    }
    let step = |mode: &str, rules: &[(&str, &str)]| {
        let rule = |(class, bindings): &(&str, &str)| {
            format!("rule {class} {{ from s : Ecore!{class} to t : Ecore!{class} ({bindings}) }}")
        };
        let rules = String::from_iter(rules.iter().map(rule));
        desk.write("T.atl", &format!("module T; create OUT : Ecore {mode} IN : Ecore; {rules}"));
    };
    step("refining", &[("EReference", "eType <- s.eContainingClass")]);
    desk.refuses("run T.atl p.ecore -o out.ecore", &["`eType`", "generic type"]);
    step("from", &[("EReference", "eType <- s.eType, eGenericType <- s.eGenericType"), ("EGenericType", "")]);
    assert!(!desk.succeeds("run T.atl p.ecore -o -").contains("eType="));
    step("from", &[("EReference", "eGenericType <- s.eGenericType"), ("EGenericType", "")]);
    #[cfg(feature = "solver")]
    desk.ends("prove T.atl --post | EReference.allInstances()->forAll(r | r.eType = null)", 3, &["generic"]);
}

#[test]
fn an_unset_literal_or_instance_type_follows_from_the_others() {
    let desk = with_class(
        "",
        "<eClassifiers xsi:type='e:EDataType' name='D' instanceTypeName='java.util.List&lt;java.lang.String>[]'/>
         <eClassifiers xsi:type='e:EDataType' name='I' instanceClassName='int'/>
         <eClassifiers xsi:type='e:EEnum' name='K'><eLiterals name='a'/><eLiterals name='b' literal='B'/></eClassifiers>",
    );
    let all =
        |class, feature| desk.value("p.ecore", &format!("{class}.allInstances()->asSequence().{feature}"));
    assert_eq!(all("EEnumLiteral", "literal"), "Sequence{'a', 'B'}");
    assert_eq!(all("EDataType", "instanceClassName"), "Sequence{'java.util.List[]', 'int', null}");
    assert_eq!(
        all("EDataType", "instanceTypeName"),
        "Sequence{'java.util.List<java.lang.String>[]', 'int', null}"
    );
}

#[test]
fn a_character_is_itself_and_files_hold_its_code() {
    let desk =
        with_class("<a name='c' eType='E:EChar'/><a name='d' eType='E:EChar' defaultValueLiteral='55'/>", "");
    for (root, expected) in [("<A c='65'/>", "'A7'"), ("<A c='A' d='66'/>", "'AB'")] {
        assert_eq!(
            desk.given(root, "c <- s.d, d <- 'z'")
                .value(IN, "A.allInstances()->any(true)->collect(c + d)->any(true)"),
            expected
        );
    }
    desk.ends(&format!("run T.atl {IN} -o -"), 0, &["c=\"66\" d=\"122\""]);
    assert_eq!(desk.given("<A/>", "").value(IN, "A.allInstances()->any(true).c.size()"), "1");
}

#[test]
fn a_computed_date_is_an_instant_to_the_next_step() {
    let desk = with_class("<a name='day' eType='E:EDate'/><a name='text' eType='E:EString'/>", "");
    desk.given("<A text='02'/>", "text <- s.day").edit("T.atl", "module T", "module U", "U.atl");
    desk.given("<A text='02'/>", "day <- '2020-01-' + s.text");
    desk.ends(&format!("run T.atl {IN} -o -"), 0, &["\"2020-01-02\""]);
    desk.ends(&format!("run T.atl U.atl {IN} -o -"), 0, &["2020-01-02T00:00:00.000+0000"]);
}

/// Features, a valid model, one that is not and why, and bindings that keep a model valid and that may not.
const RULES: [[&str; 6]; 5] = [
    [
        "<a name='x' eType='E:EChar'/>",
        "<A x='7'/>",
        "<A x='xy'/>",
        "one character",
        "x <- s.x",
        "x <- s.x + s.x",
    ],
    [
        "<a name='x' eType='E:EFloat'/>",
        "<A x='3.4028235E38'/>",
        "<A x='-1e39'/>",
        "32 bits",
        "x <- s.x",
        "x <- s.x * 2",
    ],
    [
        "<a name='x' eType='E:EInt' lowerBound='1' unsettable='true'/>",
        "<A x='0'/>",
        "<A/>",
        "at least 1",
        "x <- s.x",
        "",
    ],
    [
        "<a name='x' eType='E:EInt'/><r name='k' upperBound='-1' containment='true' eKeys='#//A/x'/>",
        "<A><k/><k x='1'/></A>",
        "<A><k/><k x='0'/></A>",
        "keys",
        "k <- s.k, x <- s.x",
        "k <- s.k",
    ],
    [
        "<a name='x' eType='E:EInt'/><a name='y' eType='E:EString'/><r name='k' upperBound='-1' containment='true' eKeys='#//A/x #//A/y'/>",
        "<A><k/><k y=''/></A>",
        "<A><k/><k/></A>",
        "keys",
        "",
        "k <- s.k, x <- s.x",
    ],
];

#[test]
fn check_the_finder_and_lint_agree_on_what_is_valid() {
    for [features, good, bad, words, _keeps, breaks] in RULES {
        let desk = with_class(features, "");
        desk.given(good, breaks).succeeds(&format!("check {IN}"));
        desk.given(bad, breaks).ends(&format!("check {IN}"), 1, &[words]);
        #[cfg(feature = "solver")]
        {
            desk.ends("lint T.atl -m p.ecore", if breaks.is_empty() { 3 } else { 1 }, &["the output of `T`"]);
            desk.given(good, _keeps).succeeds("lint T.atl -m p.ecore");
            desk.succeeds("find -m p.ecore --scope A=3..3 -o found");
            desk.succeeds("check -m p.ecore found/1.xmi");
        }
    }
}

#[test]
fn a_constraint_on_a_type_is_never_passed_over() {
    let declared = "source='http://www.eclipse.org/emf/2002/Ecore'><details key='constraints' value='Odd'/>";
    let facet =
        "source='http:///org/eclipse/emf/ecore/util/ExtendedMetaData'><details key='maxLength' value='2'/>";
    for (class, note, name) in [("EEnum", declared, "K::Odd"), ("EDataType", facet, "K::maxLength")] {
        let ty = format!(
            "<eClassifiers xsi:type='e:{class}' name='K'><eAnnotations {note}</eAnnotations></eClassifiers>"
        );
        with_class("<a name='x' eType='#//K'/>", &ty).given("<A/>", "").ends(
            &format!("check {IN}"),
            3,
            &[name],
        );
    }
}

#[test]
fn an_opposite_that_one_end_declares_is_kept_or_reported() {
    let kids = "<r name='k' upperBound='-1' containment='true'/><r name='up' eOpposite='#//A/k'/>";
    let desk = with_class(&format!("{kids}<r name='v' eOpposite='#//A/w'/><r name='w'/>"), "");
    let text = "let a = A.allInstances()->first() in a.k->first().up = a and a.w = a.k->first()";
    assert_eq!(desk.given("<A><k v='/'/></A>", "").value(IN, text), "true");
    let desk = with_class(&format!("{kids}<r name='too' eOpposite='#//A/k'/>"), "");
    desk.given("<A/>", "").ends(&format!("check {IN}"), 3, &["oppositeOf_up", "oppositeOf_too"]);
}
