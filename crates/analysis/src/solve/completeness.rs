//! The completeness of a set of patterns.

use super::{Finder, Outcome};
use crate::Result;
use crate::dynamic::Metamodel;
use backchain_patterns::{Completeness, PatternSet, Search};

/// Whether exactly one template of each group applies, in every model that a finder ranges over.
pub fn completeness(set: &PatternSet, models: &Finder) -> Result<Completeness> {
    // Most guards are complete whatever the invariants say, and that is far quicker to prove.
    let unconstrained = Metamodel { invariants: Vec::new(), ..Metamodel::clone(models.metamodel()) };
    let any_model = models.about(&unconstrained.into());
    set.completeness(|constraint| {
        if any_model.clone().require("the guards", constraint).refute()?.is_ok() {
            return Ok(Search::Impossible);
        }
        Ok(match models.clone().require("the guards", constraint).find()? {
            Outcome::Found(model) => Search::Found(model.into()),
            Outcome::Impossible => Search::Impossible,
            Outcome::NoneWithin(scope) => Search::NoneWithin(scope.to_string()),
            Outcome::Unknown(reason) => Search::Unknown(reason.to_string()),
        })
    })
}
