//! The paper's answers: four classes, and a first specification that is not functional.

use backchain::prelude::*;
use families::{
    FamiliesToPersons, kin, loose_tract, one_daughter_one_son, persons, three_generations, tract,
};

fn full_names(model: &persons::Model) -> Vec<&str> {
    let mut names: Vec<&str> = persons::Person::all(model).map(|person| person.full_name(model)).collect();
    names.sort_unstable();
    names
}

/// The Marches, whose son has his father's name.
fn namesakes() -> kin::Model {
    let mut model = kin::Model::new();
    let family = kin::Family::new(&mut model);
    let [father, mother, son] = ["Jim", "Ann", "Jim"].map(|name| {
        let member = kin::Member::new(&mut model);
        member.set_first_name(&mut model, name);
        member
    });
    family.set_last_name(&mut model, "March");
    family.set_father(&mut model, father);
    family.set_mother(&mut model, mother);
    family.add_sons(&mut model, son);
    model
}

#[test]
fn two_terms_give_four_classes_on_which_the_implementation_passes() {
    let trials = tract().test::<FamiliesToPersons>(&[&one_daughter_one_son(), &three_generations()]).unwrap();
    let labels: Vec<String> = trials.iter().map(|trial| trial.class.label()).collect();
    assert_eq!(labels, ["true, true", "true, false", "false, true", "false, false"]);
    for (index, trial) in trials.into_iter().enumerate() {
        assert!(trial.passed(), "{:?}", trial.broken);
        let source = trial.class.outcome.into_model::<()>().unwrap();
        let values = [one_daughter_one_son(), three_generations()].map(|term| term.holds(&source));
        assert_eq!(values, [index < 2, index % 2 == 0]);
        assert!(source.violations().unwrap().is_empty());
        let expected = trial.run.unwrap().unwrap().model;
        assert_model_eq!(tract().targets_for(source, 1).unwrap().others[0], expected);
    }
}

#[test]
fn namesakes_show_that_the_loose_tract_is_not_functional() {
    assert_eq!(loose_tract().targets_for(namesakes(), 2).unwrap().others.len(), 2);
    let only = tract().targets_for(namesakes(), 2).unwrap().others;
    assert_eq!(only.iter().map(full_names).collect::<Vec<_>>(), [["Ann March", "Jim March", "Jim March"]]);
}

#[test]
fn a_target_is_completed_to_a_source_by_splitting_its_names() {
    let target = FamiliesToPersons::run(&namesakes()).unwrap().model;
    let source = &tract().sources_for(target.clone(), 1).unwrap().others[0];
    assert_eq!(
        kin::Family::all(source).map(|family| family.last_name(source)).collect::<Vec<_>>(),
        ["March"]
    );
    assert_model_eq!(FamiliesToPersons::run(source).unwrap().model, target);
}

#[test]
fn nobody_is_their_own_parent() {
    let own_father = ocl!(kin: Family.allInstances()->exists(f | f.sons->includes(f.father)));
    let refusal = find(&own_father).one().unwrap_err().to_string();
    assert!(refusal.contains("`Family::noCycle`"), "{refusal}");
}
