//! The contracts on all inputs.

use backchain::prelude::*;
use backchain::solve::Settings;
use backchain::{Contract, Result};
use extended_families::CountriesToCommunities;
use extended_families::contracts::{assoc_city, daughter_mother, four_members, full_name, well_formed};
use extended_families::countries::{Child, Family, Parent};
use std::time::Duration;

#[test]
fn four_members_is_proved_given_the_two_invariants() {
    assert_contract!(CountriesToCommunities, Contract::new(&well_formed(), &four_members()));
}

#[test]
fn four_members_is_refuted_without_them() -> Result<()> {
    let verdict = CountriesToCommunities::prove(&Contract::always(&four_members()))?;
    let input = verdict.counterexample().unwrap_or_else(|| panic!("{verdict}"));
    assert_eq!(input.violations()?, []);
    assert!(!well_formed().holds(input));
    assert!(!four_members().holds(input, &CountriesToCommunities::run(input)?));
    Ok(())
}

#[test]
fn assoc_city_is_proved() {
    assert_contract!(CountriesToCommunities, Contract::always(&assoc_city()));
}

#[test]
fn the_full_name_is_proved() {
    assert_contract!(CountriesToCommunities, Contract::always(&full_name()));
}

#[test]
fn daughter_mother_is_refuted_by_a_family_of_two() -> Result<()> {
    let verdict = CountriesToCommunities::prove(&Contract::always(&daughter_mother()))?;
    let input = verdict.counterexample().unwrap_or_else(|| panic!("{verdict}"));
    assert_eq!(input.violations()?, []);
    assert!(!daughter_mother().holds(input, &CountriesToCommunities::run(input)?));
    let counts = [Family::all(input).count(), Parent::all(input).count(), Child::all(input).count()];
    assert_eq!(counts, [1, 1, 1]);
    Ok(())
}

#[test]
fn the_diagnosis_of_daughter_mother_names_the_missing_man() -> Result<()> {
    let mut inputs = CountriesToCommunities::configured().inputs();
    inputs.finder = inputs.finder.with(Settings { timeout: Duration::MAX, ..Settings::default() });
    let contract = Contract::always(&daughter_mother());
    let (_, diagnosis) = inputs.diagnose(contract.claim())?;
    assert!(diagnosis.missing.last().is_some_and(|line| line.contains("man : Man")), "{diagnosis}");
    for rule in ["MotherToWoman", "DaughterToWoman"] {
        assert!(diagnosis.rules.iter().any(|fired| fired == rule), "{diagnosis}");
    }
    // A member needs a city, with a neighborhood, but gives no person if its `family` is another one.
    assert_eq!(diagnosis.smallest, ["CityToTownHall", "NeighborhoodToDistrict", "DistrictJoinsTownHall"]);
    // A man may be a father or a son, so neither of their rules is common to the cases that succeed.
    assert_eq!(diagnosis.common, diagnosis.smallest);
    assert!(diagnosis.picture().is_some_and(|picture| picture.to_svg().is_ok()));
    Ok(())
}
