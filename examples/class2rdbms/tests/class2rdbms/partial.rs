//! Partial models, each completed in a hundred ways.

use backchain::dynamic::Checker;
use backchain::prelude::*;
use class2rdbms::{ClassToRdbms, classes};
use std::collections::HashSet;

fn completes(partial: &Constraint<classes::Model>) -> backchain::Result<()> {
    let models = find(partial).timeout(std::time::Duration::from_secs(600)).take(100)?;
    let checker = Checker::new(&classes::Model::metamodel());
    for model in &models {
        assert!(partial.holds(model));
        assert_eq!(checker.violations(&model.to_dynamic())?, []);
        ClassToRdbms::run(model)?;
    }
    // Isomorphic models have one fingerprint.
    let different: HashSet<u64> =
        models.iter().map(|model| backchain_model::fingerprint(&model.to_dynamic())).collect();
    assert_eq!(different.len(), 100);
    Ok(())
}

/// P3 of the paper.
#[test]
fn an_association_between_two_subclasses_of_a_persistent_class() -> backchain::Result<()> {
    completes(&partial!(classes:
        one: Class -parent-> top: Class (is_persistent = true), other: Class -parent-> top,
        link: Association -src-> one, link -dest-> other
    ))
}

#[test]
fn a_persistent_class_with_a_primary_attribute() -> backchain::Result<()> {
    completes(&partial!(classes: c: Class (is_persistent = true) -attrs-> a: Attribute (is_primary = true)))
}

#[test]
fn an_attribute_whose_class_is_inlined() -> backchain::Result<()> {
    completes(&partial!(classes:
        outer: Class (is_persistent = true) -attrs-> a: Attribute -type-> inner: Class (is_persistent = false)
    ))
}
