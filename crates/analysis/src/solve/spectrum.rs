//! What the runs that fail a test, and those that pass it, show of each rule and binding.

use super::judged::{Judged, Wrong};
use super::missing::missing;
use super::nearest::nearest;
use super::parts::Parts;
use crate::dynamic::{Chain, Limits, Model, Place, Query, Side};
use backchain_engine::{Failure, Output};
use backchain_lang::core::{Contribution, Owner, Rule, Type};
use backchain_model::ObjId;
use backchain_sample::values;
use rayon::prelude::*;
use std::collections::HashSet;

/// How many failing runs are searched for the objects that are wrong. They are spread over the smaller half.
const EXAMINED: usize = 24;

/// A rule or a binding as it was written, by its step and its place.
pub(super) type Part = (usize, Place);

/// What one run shows of a part.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sign {
    /// The rule fires, or the binding gives a value.
    Acts,
    /// The rule refuses an object that no other takes, or the binding gives nothing.
    Omits,
    /// The run fails there, or the rule makes an object that is wrong, or that comes nearest to one that is missing.
    Blamed,
    /// The rule matches or passes over an object of the input of which the postcondition is false.
    Misuses,
}

/// Whether a binding has given something to one of the objects that its rule made; `None` if it is for no such object.
fn has_given(rule: &Rule, binding: &Contribution, made: &[ObjId], model: &Model) -> Option<bool> {
    let Owner::Created(index) = binding.owner else { return None };
    let owner = made.iter().find(|&&object| model.class_of(object) == rule.creations[index].class)?;
    Some(values(model, *owner, binding.feature).next().is_some())
}

/// Reads the signs of runs.
pub(super) struct Reader<'r> {
    chain: &'r Chain,
    post: Option<Parts<'r>>,
    /// By step and rule, where that is written.
    pub texts: Vec<Vec<Vec<Place>>>,
}

impl<'r> Reader<'r> {
    pub fn new(chain: &'r Chain, post: Option<&'r Query>) -> Self {
        let modules = chain.steps().iter().map(|step| &step.transformation().module);
        let texts = modules.map(|module| module.rules.iter().map(|rule| module.written_in(rule)).collect());
        Reader { chain, post: post.map(|post| Parts::new(post, Limits::SAMPLE)), texts: texts.collect() }
    }

    /// The signs of one step. `blamed` are objects of its output, each perhaps with the feature that is wrong, and
    /// `misused` are objects of its input.
    fn of_step(
        &self,
        index: usize,
        (input, output): (&Model, &Output),
        blamed: &[Wrong],
        misused: &[ObjId],
    ) -> Vec<(Part, Sign)> {
        let (step, links) =
            (self.chain.steps()[index].transformation(), Vec::from_iter(output.trace.links()));
        // Any other rule gets its objects from its caller, which is then to blame for the choice.
        let matched = step.module.rules.iter().filter(|rule| rule.trigger.is_matched());
        let matched: HashSet<&str> = matched.map(|rule| &*rule.name).collect();
        let matches = links.iter().filter(|link| matched.contains(link.rule));
        let taken: HashSet<ObjId> = matches.flat_map(|link| link.sources.iter().copied()).collect();
        let timings = output.trace.timings().flat_map(|(_, rules)| rules);
        let fired: HashSet<&str> = timings.filter(|each| each.firings > 0).map(|each| &*each.rule).collect();
        let mut signs = Vec::new();
        for (rule, texts) in step.module.rules.iter().zip(&self.texts[index]) {
            // An entry point and a called rule may fire without a link.
            let mut own = Vec::from_iter(fired.contains(&*rule.name).then_some(Sign::Acts));
            for link in links.iter().filter(|link| link.rule == &*rule.name) {
                let wrong = Vec::from_iter(blamed.iter().filter(|(object, _)| link.targets.contains(object)));
                let misuses = link.sources.iter().any(|source| misused.contains(source));
                own.push(Sign::Acts);
                own.extend((!wrong.is_empty()).then_some(Sign::Blamed));
                own.extend((misuses && rule.trigger.is_matched()).then_some(Sign::Misuses));
                for binding in &rule.contributions {
                    let has_given = has_given(rule, binding, &link.targets, &output.model);
                    let is_blamed = wrong.iter().any(|(_, feature)| *feature == Some(binding.feature));
                    let shown = has_given
                        .map(|has| if has { Sign::Acts } else { Sign::Omits })
                        .into_iter()
                        .chain(is_blamed.then_some(Sign::Blamed));
                    signs.extend(shown.map(|sign| ((index, binding.place.clone()), sign)));
                }
            }
            if let Some(&Type::Object(Side::Source, Some(class))) =
                rule.variables.first().map(|each| &each.ty)
                && rule.trigger.is_matched()
            {
                for object in input.instances(class).iter().filter(|object| !taken.contains(object)) {
                    own.extend(
                        [Sign::Omits].into_iter().chain(misused.contains(object).then_some(Sign::Misuses)),
                    );
                }
            }
            signs.extend(
                own.iter().flat_map(|sign| texts.iter().map(|place| ((index, place.clone()), *sign))),
            );
        }
        signs
    }

    /// The signs of the rule and the binding at which a run fails.
    fn of_failure(&self, failure: &Failure) -> Vec<(Part, Sign)> {
        let Some((index, _)) = failure.step else { return Vec::new() };
        let rules = self.chain.steps().get(index).map_or(&[][..], |step| &step.transformation().module.rules);
        let own = rules.iter().position(|rule| Some(&rule.name) == failure.rule.as_ref());
        let places = own.into_iter().flat_map(|rule| &self.texts[index][rule]).chain(&failure.place);
        places
            .flat_map(|place| [Sign::Acts, Sign::Blamed].map(|sign| ((index, place.clone()), sign)))
            .collect()
    }

    /// The signs of a run. It is searched for the objects of which the postcondition is false only if it `is_examined`.
    fn of_run(&self, Judged { input, wrong, .. }: &Judged, is_examined: bool) -> HashSet<(Part, Sign)> {
        let (chain, mut outputs) = (self.chain.clone().limited(Limits::REPLAY), Vec::new());
        let run = chain.attempt_whole_with(input, |_, output| outputs.push(output.clone()));
        let (mut blamed, mut misused, mut signs) = (wrong.clone(), Vec::new(), HashSet::new());
        match (&run, &self.post) {
            // The cause may be in another rule than the one that fails. A run that goes on, as ATL's does, shows the others.
            (Err(failure), _) => {
                signs.extend(self.of_failure(failure));
                outputs.clear();
                chain.tolerant().run_lenient_with(input, |_, output| outputs.push(output.clone())).ok();
            }
            (Ok(output), Some(parts)) if is_examined => {
                blamed.extend(nearest(parts, input, output).into_iter().map(|object| (object, None)));
                let found = missing(parts.post, input, output).unwrap_or_default().objects;
                misused.extend(found.iter().filter(|each| each.0 == Side::Source).map(|each| each.1));
            }
            _ => {}
        }
        for (index, output) in outputs.iter().enumerate().rev() {
            let read = index.checked_sub(1).map_or(input, |before| &outputs[before].model);
            let misused = if index == 0 { &misused[..] } else { &[] };
            signs.extend(self.of_step(index, (read, output), &blamed, misused));
            // What a wrong object was made from may be wrong too.
            let links = output
                .trace
                .links()
                .filter(|link| blamed.iter().any(|(object, _)| link.targets.contains(object)));
            blamed = links.flat_map(|link| link.sources).map(|source| (source, None)).collect();
        }
        signs
    }
}

/// The signs of the failing runs, and those of the passing ones.
pub(super) struct Spectrum([Vec<HashSet<(Part, Sign)>>; 2]);

impl Spectrum {
    pub fn new(reader: &Reader<'_>, judged: &[Judged]) -> Spectrum {
        Spectrum([false, true].map(|passes| {
            let mut own = Vec::from_iter(judged.iter().filter(|each| each.passes == passes));
            own.sort_by_key(|each| each.input.len());
            let (stride, own) = ((own.len() / 2 / EXAMINED).max(1), own.into_par_iter().enumerate());
            let is_examined =
                |index: usize| !passes && index.is_multiple_of(stride) && index / stride < EXAMINED;
            own.map(|(index, each)| reader.of_run(each, is_examined(index))).collect()
        }))
    }

    /// How many runs fail, and how many pass.
    pub fn runs(&self) -> [usize; 2] {
        self.0.each_ref().map(Vec::len)
    }

    /// In how many failing runs, and in how many passing ones, a part has a sign.
    pub fn counts(&self, part: &Part, sign: Sign) -> [usize; 2] {
        let key = (part.clone(), sign);
        self.0.each_ref().map(|runs| runs.iter().filter(|run| run.contains(&key)).count())
    }

    /// Of the failing runs in which any part has a sign, the share in which this one has it.
    fn share(&self, part: &Part, sign: Sign) -> f64 {
        let telling = self.0[0].iter().filter(|run| run.iter().any(|(_, own)| *own == sign));
        self.counts(part, sign)[0] as f64 / telling.count().max(1) as f64
    }

    /// From 0 to 1. `relevance` is how much the part has to do with the postcondition, from 0 to 1.
    pub fn suspicion(&self, part: &Part, relevance: f64) -> f64 {
        let runs = self.runs().map(|count| count as f64);
        let [acts, omits] =
            [Sign::Acts, Sign::Omits].map(|sign| self.counts(part, sign).map(|count| count as f64));
        // Unsquared, Ochiai's coefficient would give 0.7 to a part that acts in every run, if half of them fail.
        let squared =
            |[failing, passing]: [f64; 2]| failing.powi(2) / (runs[0] * (failing + passing)).max(1.0);
        // All the rules for a class pass over the same object. The one that fires least is the likeliest to be too narrow.
        let activity = (acts[0] + acts[1]) / (runs[0] + runs[1]).max(1.0);
        let agreement = squared(acts).max(squared(omits) * (1.0 - activity.sqrt() / 2.0));
        let blame = self.share(part, Sign::Blamed) + self.share(part, Sign::Misuses);
        (agreement * (2.0 + relevance + blame) + relevance / 2.0) / 5.5
    }
}
