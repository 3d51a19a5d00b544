//! The mutation score of each criterion alone and of random models, and the time to run every pair of
//! 1,400 models and the mutants.

use backchain::qualify::{Campaign, Criterion, Mutation, Report, Settings};
use class2rdbms::ClassToRdbms;
use std::time::Instant;

fn show(name: &str, campaign: &Campaign) -> backchain::Result<Report> {
    let start = Instant::now();
    let report = campaign.run()?;
    let (tests, score) = (report.tests.len(), report.score());
    println!(
        "{name:22} {tests:4} tests kill {:3} of {} mutants; {:.2?}",
        score.tested,
        score.total(),
        start.elapsed()
    );
    Ok(report)
}

fn main() -> backchain::Result<()> {
    let campaign = Campaign::of::<ClassToRdbms>();
    let scoring = Settings { mutation: Mutation::Score, ..Settings::default() };
    let measuring =
        campaign.clone().with(Settings { criteria: Vec::new(), fills_gaps: false, ..scoring.clone() });
    let random = measuring.random_inputs(1400)?;
    for count in [5, 25, 1400] {
        let inputs = random.iter().take(count).cloned();
        drop(show(
            "random models",
            &inputs.fold(measuring.clone(), |campaign, input| campaign.test("random", input)),
        )?);
    }
    use Criterion::*;
    for criterion in [Ranges, Partitions, Combinations, Rules, Conditions, Filters] {
        drop(show(
            &format!("{criterion:?}"),
            &campaign.clone().with(Settings { criteria: vec![criterion], ..scoring.clone() }),
        )?);
    }
    drop(show("every criterion", &campaign.clone().with(scoring))?);
    println!("{}", show("the whole campaign", &campaign)?);
    Ok(())
}
