//! The output folder, and the user's own tests.

use crate::shop::{Pack, orders, parcels};
use crate::verdicts::patient;
use backchain::dynamic::{Model, diff};
use backchain::prelude::*;
use backchain::qualify::{Campaign, CampaignReport, CampaignSettings, Criterion, Mutation, Origin};
use quick_xml::events::Event;
use std::fs;
use std::path::Path;

fn campaign(output: &Path) -> Campaign {
    let criteria = vec![Criterion::Rules, Criterion::Combinations];
    Campaign::of::<Pack>()
        .with(CampaignSettings { criteria, mutation: Mutation::Score, ..patient() })
        .output(output)
}

fn names(report: &CampaignReport) -> Vec<String> {
    report.tests.iter().map(|test| test.name.clone()).collect()
}

fn order(customer: &str) -> Model {
    let mut model = orders::Model::new();
    orders::Order::new(&mut model).set_customer(&mut model, customer);
    model.to_dynamic().into_owned()
}

#[test]
fn each_input_has_its_output_and_a_second_campaign_keeps_them() -> backchain::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let first = campaign(folder.path()).run()?;
    assert_eq!(fs::read_dir(folder.path().join("tests")).unwrap().count(), first.tests.len());
    for name in names(&first) {
        let input = Model::load(
            orders::Model::metamodel().schema.clone(),
            folder.path().join(format!("tests/{name}.xmi")),
        )?;
        let expected = Model::load(
            parcels::Model::metamodel().schema.clone(),
            folder.path().join(format!("expected/{name}.xmi")),
        )?;
        assert!(diff(&Pack::chain().run_lenient(&input)?.model, &expected).is_empty());
    }
    let second = campaign(folder.path()).tests_in(folder.path().join("tests")).run()?;
    assert_eq!(names(&second), names(&first));
    assert!(second.tests.iter().all(|test| test.origin == Origin::Kept));
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("report.json")).unwrap()).unwrap();
    assert_eq!((&json["version"], &json["coverage"]["undecided"]), (&1.into(), &0.into()));
    Ok(())
}

#[test]
fn the_users_files_stay_as_they_are() -> backchain::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let name = &names(&campaign(folder.path()).run()?)[0];
    let paths = [
        "tests/mine.xmi".into(),
        format!("tests/{name}.xmi"),
        format!("expected/{name}.xmi"),
        "notes.txt".into(),
    ];
    let paths = paths.map(|path: String| folder.path().join(path));
    paths.iter().try_for_each(|path| order("edited").save(path))?;
    let read = || paths.each_ref().map(|path| fs::read(path).unwrap());
    let before = read();
    let report = campaign(folder.path()).run()?;
    assert_eq!(read(), before);
    assert_eq!(report.tests.iter().filter(|test| test.origin == Origin::Given).count(), 2);

    fs::write(folder.path().join("report.html"), "mine").unwrap();
    assert!(campaign(folder.path()).run().unwrap_err().to_string().contains("report.html"));
    assert_eq!(fs::read_to_string(folder.path().join("report.html")).unwrap(), "mine");
    Ok(())
}

#[test]
fn a_bad_test_is_named_and_the_rest_go_on() -> backchain::Result<()> {
    let (tests, output) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut stray = orders::Model::new();
    orders::Item::new(&mut stray).set_name(&mut stray, "stray");
    stray.to_dynamic().save(tests.path().join("stray.xmi"))?;
    fs::write(tests.path().join("<torn>.xmi"), "<orders:Order").unwrap();
    order("<b>&bold</b>").save(tests.path().join("good.xmi"))?;
    let report = campaign(output.path()).tests_in(tests.path()).run()?;
    let rejected = report.rejected.iter().map(|each| Path::new(&each.name).file_name().unwrap());
    assert_eq!(Vec::from_iter(rejected), ["<torn>.xmi", "stray.xmi"]);
    assert!(report.tests[0].name.ends_with("good.xmi") && !report.tests[0].meets.is_empty());
    assert!(!report.passed() && report.coverage().undecided == 0);

    let html = report.to_html();
    assert!(html.contains("&lt;b&gt;&amp;bold") && !html.contains("<b>&") && !html.contains("<torn>"));
    let junit = report.to_junit();
    let mut reader = quick_xml::Reader::from_str(&junit);
    let events =
        std::iter::repeat_with(|| reader.read_event().unwrap()).take_while(|event| *event != Event::Eof);
    let cases = events.filter(
        |event| matches!(event, Event::Start(tag) | Event::Empty(tag) if tag.starts_with("testcase ")),
    );
    assert_eq!(cases.count(), report.tests.len() + 2 + report.requirements.len() + report.mutants.len());
    Ok(())
}

#[test]
fn measuring_keeps_the_suite_and_needs_one() -> backchain::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let settings =
        CampaignSettings { criteria: Vec::new(), mutation: Mutation::Off, fills_gaps: false, ..patient() };
    let measuring = campaign(folder.path()).with(settings);
    assert!(measuring.run().unwrap_err().to_string().contains("no tests"));
    let first = campaign(folder.path()).run()?;
    assert_eq!(names(&measuring.run()?), names(&first));
    assert_eq!(fs::read_dir(folder.path().join("expected")).unwrap().count(), first.tests.len());
    Ok(())
}

#[test]
fn a_given_test_has_its_output_too() -> backchain::Result<()> {
    let (tests, output) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::create_dir(tests.path().join("more")).unwrap();
    fs::write(tests.path().join("more/manifest.json"), "{}").unwrap();
    order("mine").save(tests.path().join("more/mine.xmi"))?;
    let report = campaign(output.path()).tests_in(tests.path()).run()?;
    let expected = Vec::from_iter(fs::read_dir(output.path().join("expected")).unwrap().flatten());
    assert_eq!(expected.len(), report.tests.len());
    assert!(expected.iter().any(|file| file.file_name().to_string_lossy().starts_with("mine-")));
    Ok(())
}

#[test]
fn more_invariants_reach_the_target_of_a_compiled_chain() {
    let folder = tempfile::tempdir().unwrap();
    let (file, output) = (folder.path().join("more.ocl"), folder.path().join("out"));
    let status = |invariant: &str| {
        fs::write(&file, format!("context Chest inv weighs: {invariant}")).unwrap();
        let words = ["pack", "qualify", "--criteria", "rules", "--mutation", "off", "-c"].map(Into::into);
        let files = [file.clone().into(), "-o".into(), output.clone().into()];
        backchain::cli::run(Some(Pack::chain()), words.into_iter().chain(files))
    };
    assert_eq!(["weight > 0", "weight < 0"].map(status), [0, 1].map(std::process::ExitCode::from));
}
