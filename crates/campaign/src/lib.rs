//! Builds a chain's test suite, and the evidence that it is enough.
//!
//! A [`Campaign`] derives test requirements from each step, measures the tests that there are, makes
//! tests for what they miss, and tries the suite on mutants. It ends in a [`CampaignReport`].

mod audit;
mod blame;
mod campaign;
mod clock;
mod expected;
mod explore;
mod faulty;
mod focus;
mod folder;
mod goals;
mod hurdles;
mod identity;
mod journal;
mod justification;
mod labels;
mod misprints;
mod phases;
mod printers;
mod pursuit;
mod questions;
mod report;
mod subject;
mod suite;
mod work;

pub use blame::Ranking;
pub use campaign::{Campaign, CampaignSettings, Mutation};
pub use goals::{Criterion, Operator};
pub use justification::{Justification, JustificationReport, Standing};
pub use report::{
    CampaignReport, Hashed, MutantReport, Rejected, RequirementReport, Status, Tally, TestReport,
};
pub use subject::Problem;
pub use suite::Origin;
