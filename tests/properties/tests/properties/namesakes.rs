//! An invariant means the same beside another package whose classes have the same names.

use backchain_engine::Checker;
use backchain_generator::{Generator, Options, seeds};
use backchain_lang::core::Metamodel;
use backchain_model::Model;
use std::sync::Arc;

#[test]
fn a_package_of_namesakes_changes_no_invariant() {
    for seed in seeds(60) {
        let mut generator = Generator::new(seed, Options { invariants: false, ..Options::FIRST_ORDER });
        let text = generator.metamodel("m").text;
        let twins = ["p", "q"].map(|name| Metamodel::parse(name, &text).unwrap());
        let own = generator.below(2);
        let mut bodies = std::iter::repeat_with(|| generator.constraint(&twins[own]).text);
        let body = bodies.find(|body| !body.contains("def") && !body.contains('!')).unwrap();
        let file = format!("package {} context A inv i: {body} endpackage", twins[own].name);
        let constrained = |mut all: Vec<Arc<Metamodel>>| {
            Metamodel::constrain(&mut all, (*file).into()).unwrap_or_else(|error| panic!("{text}{error}"));
            all
        };
        let count = |metamodel, model| Checker::new(metamodel).violations(model).unwrap().len();

        let models = twins.each_ref().map(|metamodel| generator.model(metamodel, 5));
        let (alone, apart) = (constrained(vec![twins[own].clone()]), constrained(twins.to_vec()));
        let expected = count(&alone[0], &models[own]);
        assert_eq!(count(&apart[own], &models[own]), expected, "{text}{file}");
        assert!(apart[1 - own].invariants.is_empty(), "{text}{file}");

        let (union, parts) = Metamodel::union(&twins);
        let both = Model::merge(union.schema.clone(), &[(&models[0], &parts[0]), (&models[1], &parts[1])]);
        let together = constrained(vec![Arc::new(Metamodel::new("both", union.schema.clone()))]);
        assert_eq!(count(&together[0], &both), expected, "{text}{file}");
    }
}
