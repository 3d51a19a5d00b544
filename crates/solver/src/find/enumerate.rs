//! More models after the first: new shapes while there are any, and then new values and orders.

use super::attempt::{Aim, Attempt, Plan, Solved};
use super::constants::REPEATS;
use super::problem::{Problem, Reach};
use super::strategies::{Tried, level, slots};
use super::{Finder, Outcome, SolveError};
use crate::formula::{Control, Term};
use crate::universe::{Pool, Space};
use backchain_lang::core::Type;
use backchain_model::{Model, diff, fingerprint, shape_fingerprint};
use hashbrown::{HashMap, HashSet};

struct Enumeration<'t> {
    shapes: HashSet<u64>,
    models: HashMap<u64, Vec<Model>>,
    left: usize,
    take: &'t mut (dyn FnMut(Model) -> bool + Send),
}

impl Enumeration<'_> {
    /// Passes a model on if it is new, and says whether it was.
    fn offer(&mut self, model: Model, by_shape: bool) -> bool {
        let (is_new_shape, alike) = (
            self.shapes.insert(shape_fingerprint(&model)),
            self.models.entry(fingerprint(&model)).or_default(),
        );
        let is_new = is_new_shape || !by_shape && alike.iter().all(|other| !diff(other, &model).is_empty());
        if is_new {
            alike.push(model.clone());
            self.left = if (self.take)(model) { self.left - 1 } else { 0 };
        }
        is_new
    }

    /// Takes the models of an attempt by size, and gives whether that was all of them.
    fn drain(
        &mut self,
        attempt: &mut Attempt<'_>,
        sizes: impl Iterator<Item = usize>,
        base: &[Term],
        by_shape: bool,
    ) -> Result<Result<(), String>, SolveError> {
        for size in sizes {
            let (assumptions, mut repeats) = ([base, &[attempt.at_most(size)]].concat(), 0);
            while self.left > 0 && (repeats < REPEATS || !by_shape) {
                let found = match attempt.solve(&assumptions)? {
                    Solved::Model(found) => *found,
                    Solved::None(_) => break,
                    Solved::Unknown(reason) => return Ok(Err(reason)),
                };
                let is_polished =
                    by_shape && attempt.is_hard() && !self.shapes.contains(&shape_fingerprint(&found.model));
                let found = if is_polished { attempt.readable(found)? } else { found };
                attempt.block(&if by_shape { found.shape } else { [found.shape, found.detail].concat() });
                repeats = if self.offer(found.model, by_shape) { 0 } else { repeats + 1 };
            }
        }
        Ok(Ok(()))
    }
}

/// Passes on a first model, and then others.
pub(super) fn others(
    finder: &Finder,
    control: &Control,
    first: Model,
    count: usize,
    take: &mut (dyn FnMut(Model) -> bool + Send),
) -> Result<Outcome<()>, SolveError> {
    let (shapes, values) =
        (&Problem::new(finder, Reach::Classes)?, &Problem::new(finder, Reach::Everything)?);
    let mut enumeration = Enumeration { shapes: HashSet::new(), models: HashMap::new(), left: count, take };
    let (smallest, is_rooted) = (first.len(), first.roots().len() == 1);
    enumeration.offer(first, true);
    let mut levels: Vec<(usize, Vec<_>)> = shapes
        .levels()
        .into_iter()
        .filter_map(|(level, _)| Some((level, shapes.pools(level, true).ok()?)))
        .collect();
    levels.sort_by_key(|(level, _)| *level);
    levels.dedup_by(|later, earlier| later.1 == earlier.1 && std::mem::replace(&mut earlier.0, later.0) > 0);
    for one_root in [true, false].into_iter().skip(usize::from(!is_rooted)) {
        for (size, pools) in levels.iter().filter(|(_, pools)| slots(pools) >= smallest) {
            let wanted = |attempt: &mut Attempt<'_>| {
                one_root.then(|| attempt.one_root(false)).into_iter().collect::<Vec<_>>()
            };
            if enumeration.left > 0
                && let Tried::Model(found) = level(shapes, pools, (*size, true), 1.0, control, &wanted)?
            {
                let (mut attempt, _) = *found;
                let (base, most) = (wanted(&mut attempt), slots(pools));
                _ = enumeration.drain(
                    &mut attempt,
                    if smallest > 40 { most } else { smallest }..=most,
                    &base,
                    true,
                )?;
            }
        }
    }
    let Some((size, pools)) = levels.last().filter(|_| enumeration.left > 0) else {
        return Ok(Outcome::Found(()));
    };
    let mut outcome = enumeration.vary(values, pools, *size, 2, control)?;
    if matches!(outcome, Outcome::NoneWithin(_)) && values.has_palette() {
        outcome = enumeration.vary(values, pools, *size, count.min(200), control)?;
    }
    Ok(outcome)
}

/// The same among concrete models, each from another seed.
pub(super) fn concrete_others(
    finder: &Finder,
    first: Model,
    count: usize,
    take: &mut (dyn FnMut(Model) -> bool + Send),
) -> Result<Outcome<()>, SolveError> {
    let mut enumeration = Enumeration { shapes: HashSet::new(), models: HashMap::new(), left: count, take };
    enumeration.offer(first, true);
    let (mut repeats, mut turn) = (0, 0);
    while enumeration.left > 0 {
        turn += 1;
        let settings =
            super::Settings { seed: finder.settings.seed.wrapping_add(turn << 16), ..finder.settings };
        let (own, control) = (finder.clone().with(settings), finder.control());
        let model = match finder.is_grown() {
            true => own.find()?.into_model::<()>().ok(),
            false => own.climbed(&|| control.stop().is_some()),
        };
        let is_new = model.is_some_and(|model| enumeration.offer(model, repeats < REPEATS / 2));
        repeats = if is_new { 0 } else { repeats + 1 };
        if repeats >= REPEATS || enumeration.left > 0 && control.stop().is_some() {
            return Ok(Outcome::Unknown(control.undecided("the search among concrete models gave no other")));
        }
    }
    Ok(Outcome::Found(()))
}

impl Problem<'_> {
    fn has_palette(&self) -> bool {
        self.reads(&Type::String) || self.reads(&Type::Real)
    }
}

impl Enumeration<'_> {
    /// Takes models that differ in anything, with `spare` strings and reals besides those of the facts.
    fn vary(
        &mut self,
        problem: &Problem<'_>,
        pools: &[Pool],
        size: usize,
        spare: usize,
        control: &Control,
    ) -> Result<Outcome<()>, SolveError> {
        let palette = problem.has_palette().then(|| problem.palette(spare));
        let plan = Plan::new(Space { palette, ..problem.space(pools.to_vec(), size) }, 1.0, Aim::Model);
        let mut attempt = match Attempt::new(problem, &plan, control) {
            Ok(attempt) => attempt,
            Err(reason) => return Ok(Outcome::Unknown(control.undecided(reason))),
        };
        attempt.is_complete = true;
        let ended = self.drain(&mut attempt, 0..=slots(pools), &[], false)?;
        let (mut bounds, schema) = (attempt.bounds(), problem.schema());
        if schema.features().any(|feature| schema[feature].unsettable) {
            bounds.push("no unsettable feature both unset and set to its default".into());
        }
        bounds.extend(
            plan.space.palette.map(|_| "strings and reals from a short list, and small integers".into()),
        );
        Ok(match ended {
            _ if self.left == 0 => Outcome::Found(()),
            Ok(()) if attempt.is_complete => Outcome::NoneWithin(problem.scope(pools, size, bounds)),
            Ok(()) => Outcome::Unknown(
                control.undecided("some of the solver's models did not pass concrete evaluation"),
            ),
            Err(reason) => Outcome::Unknown(control.undecided(reason)),
        })
    }
}
