//! Preconditions are exact on what a saved input does not hold itself: Ecore's built-in objects, which it
//! links to, and the values of transient features, which no step passes on.

use crate::preconditions::{Run, agrees};
use backchain_backward::{Backward, Fault};
use backchain_engine::{Chain, Program};
use backchain_lang::Input;
use backchain_lang::check::Environment;
use backchain_lang::core::{Metamodel, Query, RuleSet};
use backchain_model::{Format, Model, Schema};
use std::sync::Arc;

const BUILT_IN: &str = "http://www.eclipse.org/emf/2002/Ecore#//";

/// Packages with a class, whose attribute and reference are of an own type, a built-in one, or none.
fn packages() -> Vec<Model> {
    let typed = |kind: &str, name: &str| format!(r#"eType="ecore:{kind} {BUILT_IN}{name}""#);
    let attributes = [String::new(), r##"eType="#//Own""##.into(), typed("EDataType", "EString")];
    let references = [r##"eType="#//C""##.into(), typed("EClass", "EClass")];
    let supertypes = [String::new(), format!(r#"eSuperTypes="{BUILT_IN}ENamedElement {BUILT_IN}EObject""#)];
    let mut models = Vec::new();
    for attribute in &attributes {
        for (reference, supertypes) in references.iter().flat_map(|a| supertypes.iter().map(move |b| (a, b)))
        {
            let text = format!(
                r#"<ecore:EPackage xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
                    xmlns:ecore="http://www.eclipse.org/emf/2002/Ecore" name="p">
                  <eClassifiers xsi:type="ecore:EClass" name="C" {supertypes}>
                    <eStructuralFeatures xsi:type="ecore:EAttribute" name="a" changeable="false" {attribute}/>
                    <eStructuralFeatures xsi:type="ecore:EReference" name="r" {reference}/>
                  </eClassifiers>
                  <eClassifiers xsi:type="ecore:EDataType" name="Own"/>
                </ecore:EPackage>"#
            );
            models.push(Model::parse(Schema::ecore(), Format::Xmi, &text).unwrap());
        }
    }
    models
}

/// Holds the precondition of each postcondition to runs, and says which were true of some and not all.
fn exact(source: &Arc<Metamodel>, steps: &[RuleSet], inputs: &[Model], posts: &[&str]) -> Vec<bool> {
    let chain =
        steps.iter().cloned().map(Chain::from).reduce(|chain, next| chain.then(next).unwrap()).unwrap();
    let runs: Vec<Run> =
        inputs.iter().map(|input| Run { output: chain.attempt(input), input: input.clone() }).collect();
    let backward = Backward::new(source, steps);
    let varies = posts.iter().map(|text| {
        let post = Query::constraint(&Environment::of(chain.target()), *text)
            .unwrap_or_else(|error| panic!("{error}"));
        let test = Program::new(&post);
        let holds = |run: &Run| run.output.as_ref().is_ok_and(|output| test.holds(&output.model).unwrap());
        let expected: Vec<(&Run, bool)> = runs.iter().map(|run| (run, holds(run))).collect();
        for backward in [backward, backward.unsimplified()] {
            agrees(text, &backward.precondition(&post).unwrap(), &expected)
                .unwrap_or_else(|report| panic!("{report}"));
        }
        expected.iter().any(|(_, holds)| *holds != expected[0].1)
    });
    varies.collect()
}

const PACKAGES: &str =
    "rule Package { from p: EPackage to q: EPackage (name <- p.name, eClassifiers <- p.eClassifiers) }
    rule Data { from d: EDataType to e: EDataType (name <- d.name) }
    rule Reference { from r: EReference to s: EReference (name <- r.name, eType <- r.eType) }
    rule Class { from c: EClass to d: EClass (
        name <- c.name, eSuperTypes <- c.eSuperTypes, eStructuralFeatures <- c.eStructuralFeatures) }";

const POSTS: &[&str] = &[
    "true",
    "EAttribute.allInstances()->forAll(a | a.eType <> null)",
    "EAttribute.allInstances()->exists(a | a.eType.name = 'EString')",
    "ETypedElement.allInstances()->forAll(t | EClassifier.allInstances()->includes(t.eType))",
    "ETypedElement.allInstances()->forAll(t | t.eType.name.size() < 4)",
    "EReference.allInstances()->exists(r | r.eType.oclIsKindOf(EClass) and r.eType.ePackage.name = 'ecore')",
    "EReference.allInstances()->forAll(r | EPackage.allInstances()->exists(p | p.eClassifiers->includes(r.eType)))",
    "EReference.allInstances()->forAll(r | EClass.allInstances()->exists(c | c.ePackage = r.eType.oclContainer()))",
    "EReference.allInstances()->exists(r | r.eType.oclContents()->size() > 2)",
    "EAttribute.allInstances()->exists(a | a.eType.toString() = 'EDataType')",
    "EClass.allInstances()->forAll(c | c.eSuperTypes->forAll(s | s.name.size() < 4))",
    "EClass.allInstances()->closure(c | c.eSuperTypes)->size() > 1",
    "EPackage.allInstances()->forAll(p | p.eClassifiers->size() = 2)",
    "EDataType.allInstances()->exists(d | d.name = 'Own!')",
];

#[test]
fn links_to_built_in_objects_are_carried_exactly() {
    let mut ecore = [Arc::new(Metamodel::of("ecore", Schema::ecore(), ""))];
    let short = "context EClassifier inv short: self.name.size() < 4";
    Metamodel::constrain(&mut ecore, Input::Text("short", short)).unwrap();
    let [ecore] = ecore;
    let step = |rules: &str, refining| {
        RuleSet::parse("Step", rules, &ecore, &ecore, refining).unwrap_or_else(|error| panic!("{error}"))
    };
    let attributes = |rule: &str| step(&format!("{PACKAGES} rule Attribute {{ {rule} }}"), false);
    let copy = attributes("from a: EAttribute to b: EAttribute (eType <- a.eType)");
    let joined = attributes("from a: EAttribute, t: EClassifier (t = a.eType) to b: EAttribute (eType <- t)");
    let resolved =
        attributes("from a: EAttribute to b: EAttribute (eType <- thisModule.resolveTemp(a.eType, 'e'))");
    let twice =
        attributes("from a: EAttribute to b: EAttribute (eType <- Sequence{a.eType, a.eContainingClass})");
    let renamed = step("rule Data { from d: EDataType to e: EDataType (name <- d.name + '!') }", true);
    let adopted = step(
        "rule Package { from p: EPackage to q: EPackage (
            eClassifiers <- p.eClassifiers->union(ETypedElement.allInstances().eType->asSet())) }",
        true,
    );
    let chains = [
        vec![copy.clone()],
        vec![joined],
        vec![resolved],
        vec![twice],
        vec![renamed.clone()],
        vec![adopted],
        vec![copy.clone(), renamed, copy],
    ];
    let (inputs, mut varying) = (packages(), 0);
    for steps in chains {
        varying += exact(&ecore, &steps, &inputs, POSTS).into_iter().filter(|varies| *varies).count();
        let obligations = Backward::obligations(&steps[0]).unwrap();
        let unresolved = obligations.iter().filter(|each| each.fault == Fault::Unresolved);
        let programs: Vec<Program> = unresolved.map(|each| Program::new(&each.constraint)).collect();
        for input in &inputs {
            if let Ok(output) = Chain::from(steps[0].clone()).attempt(input) {
                let is_whole = programs.iter().all(|program| program.holds(input).unwrap());
                assert_eq!(is_whole, output.trace.unresolved().next().is_none(), "{input:?}");
            }
        }
    }
    assert!(varying > 50, "only {varying} postconditions depend on the input");
}

#[test]
fn no_copy_keeps_a_transient_value() {
    let declared = |kind: &str, name: &str, rest: &str| {
        format!(r#"<eStructuralFeatures xsi:type="ecore:{kind}" name="{name}" {rest}/>"#)
    };
    let number = format!(r#"transient="true" eType="ecore:EDataType {BUILT_IN}EInt""#);
    let features = [
        declared("EAttribute", "n", &format!(r#"{number} defaultValueLiteral="7""#)),
        declared("EAttribute", "ns", &format!(r#"{number} upperBound="-1""#)),
        declared("EReference", "next", r##"transient="true" eType="#//A""##),
    ];
    let text = format!(
        r#"<ecore:EPackage xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" name="s" nsURI="urn:s" nsPrefix="s"
            xmlns:ecore="http://www.eclipse.org/emf/2002/Ecore">
          <eClassifiers xsi:type="ecore:EClass" name="A">{}</eClassifiers>
        </ecore:EPackage>"#,
        features.concat()
    );
    let schema =
        Arc::new(Schema::from_ecore(&Model::parse(Schema::ecore(), Format::Xmi, &text).unwrap()).unwrap());
    let source = Arc::new(Metamodel::of("s", schema.clone(), ""));
    let step = RuleSet::parse("Step", "rule Keep { from a: A to b: A }", &source, &source, true).unwrap();
    let input =
        Model::parse(schema, Format::Xmi, r#"<s:A xmlns:s="urn:s" n="1" ns="1 2" next="/"/>"#).unwrap();
    let posts = ["a.n = 1", "a.ns->notEmpty()", "a.next = a"]
        .map(|test| format!("A.allInstances()->exists(a | {test})"));
    for post in &posts {
        let stated = Query::constraint(&Environment::of(&source), &**post).unwrap();
        assert_eq!(Program::new(&stated).holds(&input), Ok(true));
    }
    let posts = [&posts[0], &posts[1], &posts[2], "A.allInstances()->forAll(a | a.n = 7)"];
    exact(&source, &[step], &[input], &posts);
}
