//! The transformation and its contracts on given inputs.

use backchain::Result;
use backchain::prelude::*;
use extended_families::contracts::{assoc_city, daughter_mother, four_members, full_name, well_formed};
use extended_families::{CountriesToCommunities, communities, countries};

fn country() -> Result<countries::Model> {
    countries::Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/models/country.xmi"))
}

#[test]
fn a_country_gives_its_community() -> Result<()> {
    let input = country()?;
    assert_eq!(input.violations()?, []);
    let output = CountriesToCommunities::run(&input)?.model;
    let expected = communities::Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/models/community.xmi"))?;
    assert_model_eq!(output, expected);
    assert_eq!(output.violations()?, []);
    Ok(())
}

#[test]
fn each_of_the_nineteen_rules_fires() -> Result<()> {
    let output = CountriesToCommunities::run(&country()?)?;
    let mut fired: Vec<&str> = output.trace.links().map(|link| link.rule).collect();
    fired.dedup();
    assert_eq!(fired.len(), 19);
    Ok(())
}

#[test]
fn all_contracts_but_daughter_mother_hold() -> Result<()> {
    let input = country()?;
    let output = CountriesToCommunities::run(&input)?;
    let verdicts = [four_members(), assoc_city(), full_name(), daughter_mother()]
        .map(|each| each.holds(&input, &output));
    assert_eq!(verdicts, [true, true, true, false]);
    assert!(well_formed().holds(&input));
    Ok(())
}

#[test]
fn four_members_needs_both_invariants() -> Result<()> {
    let original = country()?;
    let families: Vec<_> = countries::Family::all(&original).collect();
    let (mut homeless, mut misfiled) = (original.clone(), original.clone());
    countries::Country::all(&original)
        .for_each(|country| assert!(country.remove_families(&mut homeless, families[0])));
    families[0].sons(&original).for_each(|son| son.set_family(&mut misfiled, families[1]));
    for input in [homeless, misfiled] {
        assert_eq!(input.violations()?, []);
        assert!(!well_formed().holds(&input));
        assert!(!four_members().holds(&input, &CountriesToCommunities::run(&input)?));
    }
    Ok(())
}

#[test]
fn a_precondition_agrees_with_the_run() -> Result<()> {
    let input = country()?;
    assert!(CountriesToCommunities::precondition(&four_members()).holds(&input));
    assert!(!CountriesToCommunities::precondition(&daughter_mother()).holds(&input));
    Ok(())
}
