//! Which rule is wrong: a ranking from inputs that pass and fail. After Troya, Segura, Parejo and Ruiz-Cortés.
//!
//! The main evidence is Ochiai's coefficient, of a rule's firing or of its passing over an object. Rules that always
//! fire together tie on that, so two more kinds count: whether a rule had a part in the objects of which the
//! postcondition is false, and whether it makes, binds or spells what the postcondition reads.

use super::Inputs;
use super::judged::{Judge, Judged};
use super::relevance::Relevance;
use super::spectrum::{Part, Reader, Sign, Spectrum};
use crate::dynamic::{Place, Query};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

/// A rule that may be the cause of a failure.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Suspect {
    /// The index of its step.
    pub step: usize,
    /// Its name. What a rule inherits counts for the rule in which it is written.
    pub rule: String,
    /// Where it is.
    pub place: Place,
    /// From 0 to 1. It orders the suspects of one ranking, and is no probability.
    pub suspicion: f64,
    /// On how many of the failing inputs it fires, and how many of those there are.
    pub failing: (usize, usize),
    /// The same of the passing inputs.
    pub passing: (usize, usize),
    /// Its bindings, the most suspicious first.
    pub bindings: Vec<SuspectBinding>,
}

/// A binding of a [`Suspect`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SuspectBinding {
    /// The feature that it binds.
    pub feature: String,
    /// Where it is.
    pub place: Place,
    /// From 0 to 1.
    pub suspicion: f64,
}

impl Suspect {
    /// How many a summary lists.
    pub const SHOWN: usize = 3;
}

impl fmt::Display for Suspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Suspect { rule, place, suspicion, failing, passing, bindings, .. } = self;
        write!(
            f,
            "`{rule}` ({place}), {suspicion:.2}: it fires on {} of {} failing inputs",
            failing.0, failing.1
        )?;
        write!(f, " and {} of {} passing ones", passing.0, passing.1)?;
        match &bindings[..] {
            _ if failing.0 == 0 => f.write_str("; perhaps it should have fired"),
            [first, rest @ ..] if rest.last().is_none_or(|last| last.suspicion < first.suspicion) => {
                write!(
                    f,
                    "; see first the binding of `{}`, on line {}",
                    first.feature, first.place.position.line
                )
            }
            _ => Ok(()),
        }
    }
}

impl Inputs {
    /// Ranks the rules by how likely each is to be why some inputs fail a test. If there is a `judge`, it gets more inputs
    /// than the `known` ones, and gives `None` for one that says nothing. `contract` is the test's precondition and
    /// postcondition, if it has them. Rules against which there is no evidence are left out.
    pub fn suspects(
        &self,
        known: Vec<Judged>,
        contract: Option<(&Query, &Query)>,
        judge: Option<&Judge<'_>>,
    ) -> Vec<Suspect> {
        let post = contract.map(|(_, post)| post);
        let steps = Vec::from_iter(self.chain.steps().iter().map(|step| step.transformation()));
        let reader = Reader::new(&self.chain, post);
        let judged = match judge {
            Some(judge) => self.judged(known, contract, judge),
            None => known,
        };
        let spectrum = Spectrum::new(&reader, &judged);
        let runs = spectrum.runs();
        let mut suspects = BTreeMap::<Part, Suspect>::new();
        for (index, step) in steps.iter().enumerate() {
            let relevance = Relevance::new(step, post, [index == 0, index + 1 == steps.len()]);
            for (rule, places) in step.module.rules.iter().zip(&reader.texts[index]) {
                for place in places {
                    let (part, written) = ((index, place.clone()), step.module.notes.enclosing(place));
                    let is_here = |at: &Place| step.module.notes.enclosing(at) == written;
                    let [failing, passing] = spectrum.counts(&part, Sign::Acts);
                    let suspect = suspects.entry(part.clone()).or_insert_with(|| Suspect {
                        step: index,
                        rule: self.rule_name(index, written.map_or(&rule.name, |(_, name)| name)),
                        place: place.clone(),
                        suspicion: 0.0,
                        failing: (failing, runs[0]),
                        passing: (passing, runs[1]),
                        bindings: Vec::new(),
                    });
                    let suspicion = spectrum.suspicion(&part, relevance.of_rule(rule, &is_here));
                    suspect.suspicion = suspect.suspicion.max(suspicion);
                    for binding in rule.contributions.iter().filter(|each| is_here(&each.place)) {
                        if suspect.bindings.iter().all(|other| other.place != binding.place) {
                            let part = (index, binding.place.clone());
                            suspect.bindings.push(SuspectBinding {
                                feature: step.target.schema[binding.feature].name.to_string(),
                                suspicion: spectrum.suspicion(&part, relevance.of_binding(binding)),
                                place: part.1,
                            });
                        }
                    }
                }
            }
        }
        let mut ranked = Vec::from_iter(suspects.into_values().filter(|suspect| suspect.suspicion > 0.0));
        ranked.iter_mut().for_each(|each| each.bindings.sort_by(|a, b| b.suspicion.total_cmp(&a.suspicion)));
        ranked.sort_by(|a, b| b.suspicion.total_cmp(&a.suspicion));
        ranked
    }
}
