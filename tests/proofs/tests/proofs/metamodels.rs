//! Metamodels with rare declarations, on which the analyses must agree with the engine all the same.

use crate::case::{Case, patient};
use backchain::FailureKind;
use backchain::dynamic::{Chain, Metamodel, RuleSet, Schema};
use std::sync::Arc;

const ECORE: &str = "http://www.eclipse.org/emf/2002/Ecore";

/// The metamodel of an `.ecore` file with some classes, each with its XML attributes and its features.
fn metamodel(name: &str, classes: &[(&str, &[&str])]) -> Arc<Metamodel> {
    let classes = String::from_iter(classes.iter().map(|(class, features)| {
        let features =
            String::from_iter(features.iter().map(|each| format!("<eStructuralFeatures {each}/>")));
        format!("<eClassifiers xsi:type='ecore:EClass' {class}>{features}</eClassifiers>")
    }));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("{name}.ecore"));
    let text = format!(
        "<ecore:EPackage xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xmlns:ecore='{ECORE}'
            name='{name}' nsURI='urn:{name}' nsPrefix='{name}'>{classes}</ecore:EPackage>"
    );
    std::fs::write(&path, text).unwrap();
    Metamodel::of(name, Schema::load(&path).unwrap(), "").into()
}

fn step(source: &Arc<Metamodel>, rules: &str, target: &Arc<Metamodel>) -> Case {
    let step = RuleSet::parse("Step", rules, source, target, false).unwrap_or_else(|error| panic!("{error}"));
    Case(patient(&Chain::from(step), 0.25))
}

#[track_caller]
fn assert_fails(target: &Arc<Metamodel>, elements: &str, kind: FailureKind) {
    let source = metamodel("nodes", &[("name='Node'", &[])]);
    let case = step(&source, &format!("rule R {{ from a: Node to {elements} }}"), target);
    let input = case.assert_refuted("true", "true");
    assert_eq!(case.0.chain.attempt(&input).unwrap_err().kind, kind);
}

#[test]
fn an_upper_bound_of_zero_admits_no_value() {
    let link = "xsi:type='ecore:EReference' name='link' eType='#//Out' upperBound='0'";
    let number =
        format!("xsi:type='ecore:EAttribute' name='n' eType='ecore:EDataType {ECORE}#//EInt' upperBound='0'");
    let target = metamodel("outs", &[("name='Out'", &[link, &number])]);
    for elements in ["b: Out (link <- b)", "b: Out (n <- 0)", "b: Out (n <- 1)"] {
        assert_fails(&target, elements, FailureKind::TooManyValues);
    }
}

#[test]
fn a_child_must_have_the_container_end() {
    let parts = "xsi:type='ecore:EReference' name='parts' eType='#//Base' upperBound='-1' containment='true'
        eOpposite='#//Part/whole'";
    let whole = "xsi:type='ecore:EReference' name='whole' eType='#//Out' eOpposite='#//Out/parts'";
    let target = metamodel(
        "outs",
        &[("name='Out'", &[parts]), ("name='Base'", &[]), ("name='Part' eSuperTypes='#//Base'", &[whole])],
    );
    assert_fails(&target, "b: Out (parts <- c), c: Base", FailureKind::Misfit);
}

#[test]
fn a_recursion_can_go_round_among_built_in_objects() {
    let ty = format!("xsi:type='ecore:EReference' name='ty' eType='ecore:EClass {ECORE}#//EDataType'");
    let rules = "def EClassifier::f(): Boolean = self.ePackage = null or self.ePackage.eClassifiers->forAll(c | c.f());
        rule R { from a: Node (a.ty <> null and a.ty.f().oclIsUndefined()) to b: Out }";
    let case = step(
        &metamodel("nodes", &[("name='Node'", &[&ty])]),
        rules,
        &metamodel("outs", &[("name='Out'", &[])]),
    );
    assert!(!case.is_proved_alone(&case.claim("EPackage.allInstances()->isEmpty()", "true")));
}

#[test]
fn a_contract_brings_no_lower_bounds_of_its_own() {
    let case =
        Case::new(&["class Node { name: String }", "rule R { from a: Node to b: Out }", "class Out {}"]);
    let claim = case.claim("true", "m0!Node.allInstances()->forAll(a | a.name <> null)");
    assert!(case.0.prove(&claim).unwrap().is_proved());
    let lenient = patient(&case.0.chain.without_lower_bounds(), 0.25);
    assert!(lenient.prove(&claim).unwrap().counterexample().is_some());
}
