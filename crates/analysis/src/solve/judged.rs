//! Inputs that pass a test and inputs that fail it, chosen so that their difference tells which rule is wrong.

use super::Inputs;
use crate::dynamic::{FeatureId, Model, Query};
use backchain_model::{FeatureType, ObjId, Primitive, Slot, fingerprint};
use backchain_sample::{Blueprint, Constants, Varier, shrunk};
use rayon::prelude::*;
use std::collections::HashSet;

/// How many failing inputs are shrunk, and how many variations each then gets.
const STARTS: usize = 12;
const VARIATIONS: usize = 16;

/// The length of the random walk that the other inputs come from, and the most objects of one.
const WALK: usize = 200;
const OBJECTS: usize = 12;

/// An object of an output that is wrong, with the feature of it that is, if that is known.
pub(super) type Wrong = (ObjId, Option<FeatureId>);

pub(super) type Judge<'j> = dyn Fn(Model) -> Option<Judged> + Sync + 'j;

/// An input, and what a test makes of it.
#[derive(Clone, Debug)]
pub struct Judged {
    /// The input.
    pub input: Model,
    /// Whether it passes.
    pub passes: bool,
    /// The objects of the chain's output that the test finds wrong, each with the feature if it can tell.
    pub wrong: Vec<Wrong>,
}

/// A model whose single strings are all there, and are words of which none is a part of another.
fn with_plain_words(model: &Model) -> Model {
    let (schema, mut plain) = (model.schema(), model.clone());
    let slots = model.document_order().iter().flat_map(|&object| {
        schema.all_features(model.class_of(object)).iter().map(move |&feature| (object, feature))
    });
    let strings = slots.filter(|&(_, feature)| {
        let is_string =
            matches!(&schema[feature].ty, FeatureType::Data(ty) if ty.primitive == Primitive::String);
        is_string && schema.is_saved(feature) && !schema[feature].is_many()
    });
    for (number, (object, feature)) in strings.enumerate() {
        // A value that the model refuses, as it would for a date, leaves the former one.
        plain.set(object, feature, Slot::String(&format!("q{number}z"))).ok();
    }
    plain
}

impl Inputs {
    /// Failing and passing inputs: those of a random walk, the smallest forms of some that fail, and their neighbours.
    /// If some fail with plain words too, those are the only failing ones.
    pub(super) fn judged(
        &self,
        known: Vec<Judged>,
        contract: Option<(&Query, &Query)>,
        judge: &Judge<'_>,
    ) -> Vec<Judged> {
        let (pre, post) = contract.unzip();
        let rules = self.chain.steps().iter().flat_map(|step| step.transformation().module.expressions());
        let constants = Constants::of(rules.chain(post.into_iter().flat_map(Query::bodies)));
        let objects = known.iter().map(|each| each.input.len() + 2).min().unwrap_or(0).max(OBJECTS);
        let varier = Varier::new(
            Blueprint::new(self.chain.source(), pre.map(|pre| ("the precondition", pre))),
            objects,
            constants,
        );
        let (control, seed) = (self.finder.control(), u64::from(self.finder.settings().seed));
        let judge =
            |input: Model| (control.stop().is_none() && varier.admits(&input)).then(|| judge(input))?;
        let small = known.iter().map(|each| &each.input).filter(|input| input.len() <= objects);
        let starts = Vec::from_iter(small.take(STARTS).cloned().chain([varier.empty()]));
        let walk = varier.walk(&starts, WALK, &mut fastrand::Rng::with_seed(seed));
        let mut all = known;
        all.par_extend(walk.into_par_iter().filter_map(judge));
        let small = all.par_iter().filter(|each| !each.passes && each.input.len() <= objects);
        let plain = Vec::from_par_iter(small.filter_map(|each| judge(with_plain_words(&each.input))));
        // A contract that an empty or a repeated name breaks would draw the blame away from a fault that needs neither.
        let is_plain = plain.iter().any(|each| !each.passes);
        all.retain(|each| each.passes || !is_plain);
        all.extend(plain);
        let failing = Vec::from_iter(all.iter().filter(|each| !each.passes && each.input.len() <= objects));
        let starts = Vec::from_iter(failing.iter().step_by(failing.len().div_ceil(STARTS).max(1)));
        let near = starts.par_iter().enumerate().flat_map_iter(|(index, start)| {
            let (mut near, rng) = (Vec::new(), &mut fastrand::Rng::with_seed(seed + 1 + index as u64));
            let keep = |smaller| {
                let judged = judge(smaller)?;
                if judged.passes {
                    near.push(judged);
                    None
                } else {
                    Some(judged.input)
                }
            };
            let least = shrunk(&start.input, |smaller| smaller, keep).unwrap_or_else(|| start.input.clone());
            let varied = (0..VARIATIONS).filter_map(|_| varier.vary(&least, rng));
            near.extend(
                varied.filter_map(|each| judge(if is_plain { with_plain_words(&each) } else { each })),
            );
            near.into_iter().chain(judge(least))
        });
        let near = Vec::from_par_iter(near);
        let mut seen = HashSet::new();
        all.into_iter().chain(near).filter(|each| seen.insert(fingerprint(&each.input))).collect()
    }
}
