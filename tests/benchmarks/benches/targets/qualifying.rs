//! Campaigns, and the mutation score of each criterion alone and of random models.

use crate::measure::waited;
use crate::{Part, part, table};
use backchain::qualify::{Campaign, CampaignReport, CampaignSettings, Criterion, Mutation, Tally};
use class2rdbms::ClassToRdbms;

fn scoring() -> CampaignSettings {
    CampaignSettings { mutation: Mutation::Score, ..CampaignSettings::default() }
}

fn score(name: &str, campaign: &Campaign) -> (CampaignReport, f64) {
    let (report, seconds) = waited(|| campaign.run().unwrap());
    let (tests, score) = (report.tests.len(), report.score());
    let result = format!("{tests} tests kill {} of {}", score.tested, score.total());
    table::stated(&format!("class2rdbms, mutants killed by {name}"), &result, None);
    (report, seconds)
}

fn random_models() {
    let campaign = Campaign::of::<ClassToRdbms>().with(CampaignSettings {
        criteria: Vec::new(),
        fills_gaps: false,
        ..scoring()
    });
    let random = campaign.random_inputs(1400).unwrap();
    let [_, (report, seconds)] = [10, 1400].map(|count| {
        let inputs = random.iter().take(count).cloned();
        score(
            "random models",
            &inputs.fold(campaign.clone(), |campaign, input| campaign.test("random", input)),
        )
    });
    let name =
        format!("{} models against 200 mutants, from the time for {}", random.len(), report.mutants.len());
    table::timed(&name, seconds * 200.0 / report.mutants.len() as f64, Some(10.0));
}

fn criteria() {
    use Criterion::*;
    let alone = [Ranges, Partitions, Combinations, Rules, Conditions, Filters];
    let choices = alone.map(|each| (format!("`{each:?}`").to_lowercase(), vec![each]));
    for (name, criteria) in choices.into_iter().chain([("all the criteria".into(), alone.into())]) {
        drop(score(&name, &Campaign::of::<ClassToRdbms>().with(CampaignSettings { criteria, ..scoring() })));
    }
}

/// Leaves its evidence in `target/tmp/campaigns`.
fn whole(name: &str, campaign: Campaign, limit: Option<f64>) {
    let output = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("campaigns").join(name);
    _ = std::fs::remove_dir_all(&output);
    let campaign = campaign.output(output);
    let (report, seconds) = waited(|| campaign.run().unwrap());
    assert!(report.passed(), "{report}");
    table::timed(&format!("{name}, a whole campaign: {} tests", report.tests.len()), seconds, limit);
    let decided = |tally: Tally| format!("{} of {}", tally.total() - tally.undecided, tally.total());
    table::stated("its requirements that are decided", &decided(report.coverage()), None);
    let share = |tally: &Tally| tally.undecided as f64 / tally.total().max(1) as f64;
    let steps = report.requirements.iter().map(|each| report.of_step(each.step)[0]);
    let worst = steps.max_by(|a, b| share(a).total_cmp(&share(b))).unwrap();
    table::stated("those of its worst step", &decided(worst), Some(("≥ 95%", share(&worst) <= 0.05)));
    table::stated("its mutants that are decided", &decided(report.score()), None);
}

pub fn parts() -> Vec<Part> {
    vec![
        part("random models", |_| random_models()),
        part("criteria", |_| criteria()),
        part("class2rdbms", |_| whole("class2rdbms", Campaign::of::<ClassToRdbms>(), None)),
        part("three steps", |_| {
            whole("three steps", Campaign::new(crate::running::three_steps()), Some(30.0))
        }),
        part("translation", |_| {
            whole(
                "the translation of statecharts",
                Campaign::of::<statecharts::translation::Translation>(),
                None,
            )
        }),
        part("simulink-to-c", |_| {
            whole("simulink-to-c", Campaign::of::<simulink_to_c::Generator>(), Some(600.0))
        }),
    ]
}
