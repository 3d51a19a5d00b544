//! The model finder on other people's metamodels and models.

use crate::corpus;
use crate::rules::{Families2Persons, SimpleCmg, code, persons};
use backchain::Result;
use backchain::prelude::*;

#[test]
fn families_to_persons_runs_backward_from_the_output_of_eclipse_atl() -> Result<()> {
    let output = persons::Model::load(corpus("cases/Families2Persons/sample-Persons.xmi"))?;
    let input = Families2Persons::run_backward(&output)?.one()?;
    // The Marches, the Sailors, and their nine members.
    assert_eq!(input.len(), 11);
    assert_model_eq!(Families2Persons::run(&input)?.model, output);
    Ok(())
}

/// The method of Richa's thesis runs out of 70 GB on this requirement.
#[test]
fn an_input_is_found_for_an_assignment_of_a_sum_to_a_variable() -> Result<()> {
    let wanted = ocl!(code: AsgnStmt.allInstances()->exists(a |
        a.leftExp.oclIsKindOf(VarExp) and a.rightExp.oclIsKindOf(BinExp) and
        a.leftExp.oclAsType(VarExp).variable <> null));
    let input = SimpleCmg::find_inputs(&wanted)?.one()?;
    assert!(wanted.holds(&SimpleCmg::run(&input)?.model));
    Ok(())
}
