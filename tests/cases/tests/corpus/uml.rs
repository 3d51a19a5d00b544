//! UML's library, on the real metamodel.

use crate::corpus;
use backchain::dynamic::{Atl, Environment, Loader, Metamodel, Program, Query, Schema};
use std::sync::Arc;

fn uml() -> Arc<Metamodel> {
    Arc::new(Metamodel::of("UML", Schema::load(corpus("ecore/uml/UML.ecore")).unwrap(), "UML.ecore"))
}

#[test]
fn every_derived_feature_can_be_read_on_both_sides() {
    let uml = uml();
    let schema = &uml.schema;
    let derived = schema.features().map(|id| &schema[id]);
    let derived =
        derived.filter(|feature| feature.derived && Some(schema[feature.owner].package) == schema.uml());
    let reads = Vec::from_iter(derived.flat_map(|feature| {
        let (class, name) = (&schema[feature.owner].name, &feature.name);
        ["IN", "OUT"].map(|model| format!("{model}!{class}.allInstances()->collect(each | each.\"{name}\");"))
    }));
    assert!(reads.len() > 100);
    let module = format!(
        "module M; create OUT : UML from IN : UML; entrypoint rule E() {{ do {{ {} }} }}",
        reads.concat()
    );
    Atl { metamodels: std::slice::from_ref(&uml), ..Atl::default() }.read(&*module).unwrap();
}

#[test]
fn derived_features_meet_the_constraints_of_the_specification() {
    let uml = uml();
    let constraints = [
        "Element.allInstances()->forAll(e | e.ownedElement->forAll(owner = e))",
        "Namespace.allInstances()->forAll(n | n.ownedMember->forAll(namespace = n) and n.member->includesAll(n.ownedMember))",
        "Classifier.allInstances()->forAll(c | c.feature->includesAll(c.attribute) and c.feature->forAll(featuringClassifier->includes(c)))",
        "Transition.allInstances()->forAll(t | t.source.outgoing->includes(t) and t.target.incoming->includes(t))",
        "ActivityEdge.allInstances()->forAll(e | e.activity <> null implies e.activity.node->includes(e.source) or e.source.oclIsKindOf(Pin))",
    ];
    for file in ["ordershipping.uml", "Order-activity-uml2.0.uml", "ShowcaseMachine.uml"] {
        let model =
            Loader::new().uml_libraries().model(uml.schema.clone(), corpus("ecore/uml").join(file)).unwrap();
        for constraint in constraints {
            let query = Query::constraint(&Environment::of(&uml), constraint).unwrap();
            assert!(Program::new(&query).holds(&model).unwrap(), "{file}: {constraint}");
        }
    }
}
