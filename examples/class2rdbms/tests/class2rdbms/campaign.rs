//! The campaign, with no test to start from.

use backchain::qualify::{Campaign, CampaignSettings, Criterion};
use class2rdbms::ClassToRdbms;

#[test]
fn every_mutant_is_killed_or_proved_equivalent() -> backchain::Result<()> {
    let criteria = vec![Criterion::Rules, Criterion::Conditions];
    let settings = CampaignSettings {
        criteria,
        timeout: std::time::Duration::from_secs(600),
        ..CampaignSettings::default()
    };
    let report = Campaign::of::<ClassToRdbms>().with(settings).run()?;
    assert!(report.passed() && report.notes.iter().all(|note| note.contains("`lint` leaves")), "{report}");
    let open: Vec<_> = report.mutants.iter().filter(|mutant| mutant.status.word() == "undecided").collect();
    assert!(open.is_empty(), "{open:#?}");
    assert!(report.score().tested > 100 && report.tests.len() <= 25, "{report}");
    Ok(())
}
