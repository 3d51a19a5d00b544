//! Faults that a campaign exposes, and requirements that the user gives.

use crate::shop::{Pack, Shop, orders, parcels, trips};
use crate::verdicts::patient;
use backchain::prelude::*;
use backchain::qualify::{Campaign, CampaignReport, CampaignSettings, Criterion, Mutation};

pub fn only(criterion: Criterion) -> CampaignSettings {
    CampaignSettings { criteria: vec![criterion], mutation: Mutation::Off, effort: 0.3, ..patient() }
}

pub fn verdicts(report: &CampaignReport) -> Vec<String> {
    report.requirements.iter().map(|each| format!("{}: {}", each.description, each.status.word())).collect()
}

#[test]
fn a_run_that_fails_becomes_one_smallest_test() -> backchain::Result<()> {
    transformation!(Careless: orders -> parcels {
        rule Ship { from o: Order to s: Shipment (label <- o.items->first().name) }
    });
    let report = Campaign::of::<Careless>().with(only(Criterion::Ranges)).run()?;
    let failing: Vec<_> = report.tests.iter().filter(|test| !test.problems.is_empty()).collect();
    assert_eq!(Vec::from_iter(failing.iter().map(|test| test.input.len())), [1], "{report}");
    assert!(failing[0].problems[0].oracle.starts_with("the run of `Careless`"));
    assert!(!report.passed() && report.to_junit().contains("failures=\"1\""));

    let filled = ocl!(orders: Order.allInstances()->forAll(o | o.items->notEmpty()));
    assert!(
        Campaign::of::<Careless>()
            .with(only(Criterion::Ranges))
            .assume("filled", filled.query())?
            .run()?
            .passed()
    );
    Ok(())
}

#[test]
fn a_contract_is_proved_or_broken() -> backchain::Result<()> {
    let heavy = contract!(orders -> parcels { post { Chest.allInstances()->forAll(c | c.weight > 5) } });
    let tract = tract!(orders -> parcels {
        source slow { Order.allInstances()->forAll(o | not o.express) }
        target light { Parcel.allInstances()->forAll(p | p.weight < 1005) }
    });
    let report = Campaign::of::<Pack>()
        .with(only(Criterion::Contracts))
        .contract("heavy", heavy.claim())?
        .tract(&tract)?
        .run()?;
    let expected = [
        "`heavy` applies: covered",
        "`heavy` is broken: unreachable",
        "`light` applies: covered",
        "`light` is broken: covered",
        "`light` does not apply: covered",
    ];
    assert_eq!(verdicts(&report), expected);
    let oracles = report.tests.iter().flat_map(|test| &test.problems).map(|problem| &*problem.oracle);
    assert_eq!(Vec::from_iter(oracles), ["the contract `light`"]);
    Ok(())
}

#[test]
fn terms_and_partial_models_may_be_about_any_step() -> backchain::Result<()> {
    let flies = ocl!(trips: Trip.allInstances()->exists(t | t.vehicle = Vehicle::plane));
    let loaded = ocl!(trips: Load.allInstances()->notEmpty());
    let mut partial = parcels::Model::new();
    parcels::Chest::new(&mut partial).set_weight(&mut partial, 333);
    let campaign =
        Campaign::of::<Shop>().with(only(Criterion::Given)).partial(1, "a chest", &partial.to_dynamic())?;
    let report = campaign.classify(2, &[("flies", flies.query()), ("loaded", loaded.query())])?.run()?;
    let expected = [
        "a chest: covered",
        "`flies` is true and `loaded` is true: covered",
        "`flies` is true and `loaded` is false: unreachable",
        "`flies` is false and `loaded` is true: covered",
        "`flies` is false and `loaded` is false: covered",
    ];
    assert_eq!(verdicts(&report), expected);
    assert!(Campaign::of::<Shop>().require(1, "misplaced", flies.query()).is_err());
    Ok(())
}

#[test]
fn an_oracle_in_rust_sees_each_test() -> backchain::Result<()> {
    let campaign = Campaign::of::<Pack>().with(only(Criterion::Rules));
    let report =
        campaign.oracle("the scales", |_, output, _| Err(format!("{} objects", output.len()))).run()?;
    assert!(!report.passed());
    assert!(
        report.tests.iter().all(|test| test.problems[0].message == format!("{} objects", test.input.len()))
    );
    Ok(())
}

#[test]
fn what_the_user_names_counts_under_any_criteria() -> backchain::Result<()> {
    let rare =
        contract!(orders -> parcels { post { Chest.allInstances()->forAll(c | c.weight * 3 <> 1401) } });
    let odd = ocl!(orders: Order.allInstances()->exists(o | o.customer = "odd"));
    let campaign = Campaign::of::<Pack>().with(only(Criterion::Rules)).require(0, "odd", odd.query())?;
    let found = verdicts(&campaign.contract("rare", rare.claim())?.run()?);
    assert!(
        found.contains(&"`rare` is broken: covered".into()) && found.contains(&"odd: covered".into()),
        "{found:?}"
    );
    Ok(())
}

#[test]
fn a_contract_that_cannot_be_evaluated_does_not_pass() -> backchain::Result<()> {
    let endless = contract!(orders -> parcels { post { def up(n: Integer): Boolean = up(n + 1); up(0) } });
    let campaign =
        Campaign::of::<Pack>().with(CampaignSettings { fills_gaps: false, ..only(Criterion::Rules) });
    let input = orders::Model::new().to_dynamic().into_owned();
    let report = campaign.test("empty", input).contract("endless", endless.claim())?.run()?;
    assert!(!report.passed() && report.to_string().contains("cannot be evaluated"), "{report}");
    Ok(())
}
