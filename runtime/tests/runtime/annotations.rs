//! The OCL of a metamodel: in Ecore annotations of both of Eclipse's forms, and in `.ocl` files.

use crate::fixtures::{file, value};
use backchain::Result;
use backchain::prelude::*;

metamodel!(mod staff = include "tests/runtime/files/staff.ecore");
metamodel!(mod strict = include "tests/runtime/files/staff.ecore" {
    include "tests/runtime/files/staff.ocl";
    inv Team::led: self.leader.isAdult;
});

/// The invariant of each violation, with its line in the model's file.
fn broken(model: &impl Models) -> Result<Vec<String>> {
    let violations = model.violations()?.into_iter();
    Ok(violations.map(|each| format!("{} {}", each.invariant.unwrap().0, each.line.unwrap())).collect())
}

#[test]
fn annotations_give_invariants_features_and_operations() -> Result<()> {
    let team = staff::Model::load(file("files/team.xmi"))?;
    assert_eq!(broken(&team)?, ["small 2", "adult 4", "named 5"]);
    assert_eq!(value(&team, "Team.allInstances().headcount"), "Bag{3}");
    assert_eq!(value(&team, "Team.allInstances().older(20).age"), "Bag{61, 30}");
    assert!(ocl!(staff: Worker.allInstances()->one(not isAdult)).holds(&team));
    Ok(())
}

#[test]
fn an_annotation_that_does_not_check_is_listed_and_stops_nothing() {
    let metamodel = staff::Model::metamodel();
    let [only] = &metamodel.unapplied[..] else { panic!("{:?}", metamodel.unapplied) };
    assert_eq!((&*only.name, &*only.reason), ("Team::stale", "unknown name `budget`"));
}

#[test]
fn a_derived_feature_with_no_definition_is_not_read_as_null() -> Result<()> {
    let team = staff::Model::load(file("files/team.xmi"))?;
    assert!(value(&team, "Team.allInstances().leader").starts_with("error: `leader` is derived"));
    Ok(())
}

#[test]
fn an_ocl_file_adds_definitions_and_invariants() -> Result<()> {
    let team = strict::Model::load(file("files/team.xmi"))?;
    assert_eq!(broken(&team)?, ["small 2", "adult 4", "named 5", "young 2", "working 3"]);
    assert_eq!(
        value(&team, "Team.allInstances()->collect(Sequence{mean(), leader.name})"),
        "Bag{36.0, 'Ann'}"
    );
    Ok(())
}

#[test]
fn a_violation_names_the_part_that_fails() -> Result<()> {
    let violations = staff::Model::load(file("files/team.xmi"))?.violations()?;
    assert_eq!(violations[0].message, "breaks `small`: too large (`self.headcount <= 2` is false)");
    Ok(())
}
