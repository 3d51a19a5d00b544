//! The search for a first model: scopes grow, cheap formulas come before complete ones, and what is
//! found is made smallest and readable.

use super::attempt::{Aim, Attempt, Plan, Solved};
use super::problem::Problem;
use super::scopes::{BANDED, SMALL};
use super::{Outcome, Scope, SolveError};
use crate::formula::{Answer, Control, T, TRUE};
use crate::universe::{Decoded, Layout, Pool};
use backchain_model::Model;

/// Up to so many objects, a model is made as small and as readable as it can be.
const POLISHED: usize = 24;

/// The share of the usual work that a brief pass gets at each level.
const BRIEF: f64 = 0.05;

/// How many of the levels are small. Most questions have a model at one of those, or none at all.
const SMALL_LEVELS: usize = 2;

/// What one level of room gave.
pub(super) enum Tried<'p> {
    Model(Box<(Attempt<'p>, Decoded)>),
    None(Scope),
    Unknown(String),
}

pub(super) fn slots(pools: &[Pool]) -> usize {
    pools.iter().map(|pool| pool.capacity).sum()
}

/// Looks for a model in some pools. `wanted` gives what to assume of it.
pub(super) fn level<'p>(
    problem: &'p Problem<'p>,
    pools: &[Pool],
    (level, is_thorough): (usize, bool),
    share: f64,
    control: &'p Control,
    wanted: &dyn Fn(&mut Attempt<'p>) -> Vec<T>,
) -> Result<Tried<'p>, SolveError> {
    let largest = pools.iter().map(|pool| pool.capacity).max().unwrap_or(0);
    let is_large = slots(pools) > BANDED
        && (problem.is_large() || level > SMALL && problem.finder.expected != Some(level));
    let plain = problem.layout(pools.to_vec(), level);
    let bands = [1, 2, 4, 12].into_iter().filter(|band| is_large && 2 * band < largest);
    let banded = bands.map(|band| Layout { band: Some(band), ..plain.clone() });
    let skeleton = banded.clone().take(2).find_map(|layout| {
        Attempt::new(problem, &Plan::new(layout, share / 2.0, Aim::Tree), control).ok()?.skeleton()
    });
    let fleshed = banded.clone().filter(|_| skeleton.is_some());
    let fleshed = fleshed.map(|layout| Layout { skeleton: skeleton.clone(), ..layout });
    let mut why = String::from("no formula was small enough to build");
    for layout in fleshed.chain(banded).chain(is_thorough.then(|| plain.clone())) {
        let own_share = if layout.band.is_some() { share / 2.0 } else { share };
        let plan = Plan::new(layout, own_share, Aim::Model);
        let first = Attempt::new(problem, &Plan { joins: 0, ..plan.clone() }, control);
        // It is quicker to find a model with more room, and shrink it, than to rule this level out.
        let is_long = first.as_ref().is_ok_and(Attempt::is_long);
        if is_long && level == 1 && problem.pools(2, true).is_ok_and(|wider| wider != pools) {
            break;
        }
        let is_hard = first.as_ref().is_ok_and(Attempt::is_hard) || first.is_err() && slots(pools) <= BANDED;
        let has_joins = first.as_ref().is_ok_and(Attempt::has_cut_joins);
        let depths = if has_joins { &[0, 1, usize::MAX][..] } else { &[usize::MAX][..usize::from(is_hard)] };
        let painted = depths.iter().map(|&joins| {
            let layout = Layout { palette: Some(problem.palette(0)), ..plan.layout.clone() };
            let share = own_share / if is_long { 2.0 } else { 8.0 };
            Attempt::new(problem, &Plan { layout, share, aim: Aim::Model, joins }, control)
        });
        let free =
            std::iter::once_with(|| if has_joins { Attempt::new(problem, &plan, control) } else { first });
        for attempt in painted.chain(free) {
            let Ok(mut attempt) = attempt.map_err(|reason| why = reason) else { continue };
            let assumptions = wanted(&mut attempt);
            attempt.gives_way = !is_hard;
            let solved = attempt.solve(&assumptions)?;
            if std::mem::take(&mut attempt.gives_way) && attempt.is_hard() {
                return self::level(problem, pools, (level, is_thorough), share, control, wanted);
            }
            match solved {
                Solved::Model(found) => return Ok(Tried::Model(Box::new((attempt, *found)))),
                Solved::None(_) if attempt.is_complete => {
                    return Ok(Tried::None(problem.scope(pools, level, attempt.bounds())));
                }
                Solved::None(_) => why = "the solver's models did not pass concrete evaluation".into(),
                Solved::Unknown(reason) => why = reason,
            }
        }
    }
    Ok(Tried::Unknown(why))
}

/// A part of the search: some levels, at some share of the usual work.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    /// Whether it has the first two levels, or all the later ones.
    pub is_small: bool,
    /// Whether it gets only [`BRIEF`] of the work, and ends at the first level that needs more.
    pub is_brief: bool,
}

/// The search for a first model, as far as it has come.
pub(super) struct Search<'p> {
    problem: &'p Problem<'p>,
    control: &'p Control,
    /// The largest scope that is known to have no model, and its pools.
    covered: Option<(Scope, Vec<Pool>)>,
    why: String,
    /// How many levels were too much even for the whole of the work.
    failures: usize,
    /// A model with no object is kept in hand, while one with a root is looked for.
    empty: Option<Model>,
}

impl<'p> Search<'p> {
    pub fn new(problem: &'p Problem<'p>, control: &'p Control) -> Self {
        Search { problem, control, covered: None, why: String::new(), failures: 0, empty: None }
    }

    /// Goes on, and gives a model if it finds one that need not be bettered.
    pub fn pass(&mut self, Pass { is_small, is_brief }: Pass) -> Result<Option<Model>, SolveError> {
        let (problem, control, mut last) = (self.problem, self.control, None);
        let levels = problem.levels().into_iter().enumerate();
        for (index, (size, is_thorough)) in levels.filter(|(index, _)| (*index < SMALL_LEVELS) == is_small) {
            let pools = match problem.pools(size, true) {
                Err(error) if index == 0 => return Err(error),
                Err(_) => continue,
                Ok(pools) => pools,
            };
            let is_repeated = |earlier: &Vec<Pool>| *earlier == pools && !problem.has_lists();
            let is_covered =
                self.covered.as_ref().is_some_and(|(scope, own)| scope.level >= size || is_repeated(own));
            let is_hint = size > problem.finder.settings.objects;
            if is_covered || last.as_ref().is_some_and(is_repeated) || self.failures >= 2 && !is_hint {
                continue;
            } else if control.stop().is_some() {
                break;
            }
            let wanted =
                |attempt: &mut Attempt<'_>| self.empty.iter().map(|_| attempt.one_root(false)).collect();
            let whole = if self.empty.is_some() { 0.1 } else { 1.0 };
            let share = if is_brief { BRIEF } else { whole };
            match level(problem, &pools, (size, is_thorough), share, control, &wanted)? {
                Tried::Model(mut found) => {
                    found.0.scale_work(whole / share);
                    let model = smallest(problem, *found, &pools, control)?;
                    if !model.is_empty() || problem.finder.may_be_empty || problem.finder.is_rough {
                        return Ok(Some(model));
                    }
                    self.empty = Some(model);
                }
                Tried::None(scope) => self.covered = Some((scope, pools.clone())),
                Tried::Unknown(reason) if is_brief => {
                    self.why = reason;
                    break;
                }
                Tried::Unknown(reason) => (self.why, self.failures) = (reason, self.failures + 1),
            }
            last = Some(pools);
        }
        Ok(None)
    }

    /// The model with no object, if that is one and no better has been found.
    pub fn empty(&self) -> Option<&Model> {
        self.empty.as_ref()
    }

    /// How it has ended.
    pub fn outcome(self) -> Outcome<Model> {
        match (self.empty, self.control.stop(), self.covered) {
            (Some(empty), ..) => Outcome::Found(empty),
            (None, Some(reason), Some((scope, _))) => {
                Outcome::Unknown(format!("{reason}; there is none with {scope}"))
            }
            (None, None, Some((scope, _))) => Outcome::NoneWithin(scope),
            (None, reason, None) => Outcome::Unknown(reason.unwrap_or(self.why)),
        }
    }
}

impl Problem<'_> {
    /// Whether the level bounds more than the number of objects.
    fn has_lists(&self) -> bool {
        self.features
            .iter()
            .any(|&feature| self.schema()[feature].is_many() && self.schema()[feature].target().is_none())
    }
}

impl Attempt<'_> {
    pub fn at_most(&mut self, objects: usize) -> T {
        let (universe, values) = self.parts();
        values.at_most(universe.existence(), objects as i128)
    }

    /// That there is one root, or with `or_none` at most one.
    pub fn one_root(&mut self, or_none: bool) -> T {
        let (universe, values) = self.parts();
        let roots = universe.roots(values);
        let both = [values.at_most(roots.clone(), 1), if or_none { TRUE } else { values.any(roots) }];
        values.all(both)
    }

    /// Makes a model have as few of some terms true as it can, and adds that to the assumptions.
    fn minimise(
        &mut self,
        found: &mut Decoded,
        counted: &[T],
        mut least: usize,
        assumptions: &mut Vec<T>,
    ) -> Result<(), SolveError> {
        let count = |found: &Decoded| {
            found
                .shape
                .iter()
                .filter(|term| counted.binary_search(term).is_ok())
                .collect::<hashbrown::HashSet<_>>()
                .len()
        };
        while least < count(found) {
            let most = least + (count(found) - 1 - least) / 2;
            let bound = self.parts().1.at_most(counted.iter().copied(), most as i128);
            match self.briefly(4, |attempt| attempt.solve(&[&assumptions[..], &[bound]].concat()))? {
                Solved::Model(smaller) => *found = *smaller,
                Solved::None(_) => least = most + 1,
                Solved::Unknown(_) => break,
            }
        }
        assumptions.push(self.parts().1.at_most(counted.iter().copied(), count(found) as i128));
        Ok(())
    }

    /// A model of the same shape, with as many of the preferences as are cheap to have.
    pub fn readable(&mut self, found: Decoded) -> Result<Decoded, SolveError> {
        let (mut assumptions, mut budget) = (found.shape.clone(), 16);
        let shape = self.parts().1.all(std::mem::take(&mut assumptions));
        assumptions.push(shape);
        for mut wishes in self.parts().0.preferences.clone().into_iter().filter(|wishes| !wishes.is_empty()) {
            while !wishes.is_empty() && budget > 0 {
                budget -= 1;
                match self.briefly(20, |attempt| attempt.check(&[&assumptions[..], &wishes].concat())) {
                    Answer::Satisfiable(_) => assumptions.append(&mut wishes),
                    Answer::Unsatisfiable(core) => {
                        let guilty: Vec<T> =
                            wishes.iter().copied().filter(|wish| core.contains(wish)).collect();
                        let dropped = if budget > 8 && !guilty.is_empty() {
                            &guilty[guilty.len() - 1..]
                        } else {
                            &guilty[..]
                        };
                        wishes.retain(|wish| !dropped.is_empty() && !dropped.contains(wish));
                    }
                    Answer::Unknown(_) => break,
                }
            }
        }
        let is_same = assumptions.len() == 1;
        Ok(match (!is_same).then(|| self.briefly(10, |attempt| attempt.solve(&assumptions))).transpose()? {
            Some(Solved::Model(better)) => *better,
            _ => found,
        })
    }
}

/// The best model that an attempt has, and whether that is under one root.
fn best(
    problem: &Problem<'_>,
    attempt: &mut Attempt<'_>,
    mut found: Decoded,
    mut assumptions: Vec<T>,
) -> Result<(Decoded, Vec<T>), SolveError> {
    let one_root = attempt.one_root(problem.finder.may_be_empty);
    if !is_rooted(problem, &found.model)
        && let Solved::Model(rooted) =
            attempt.briefly(4, |attempt| attempt.solve(&[&assumptions[..], &[one_root]].concat()))?
    {
        found = *rooted;
    }
    assumptions.extend(is_rooted(problem, &found.model).then_some(one_root));
    if found.model.len() <= POLISHED || !problem.is_large() && found.model.len() <= 200 {
        let objects = attempt.parts().0.existence();
        attempt.minimise(&mut found, &objects, problem.least().max(problem.given.len()), &mut assumptions)?;
    }
    Ok((found, assumptions))
}

fn is_rooted(problem: &Problem<'_>, model: &Model) -> bool {
    model.roots().len() == 1 || model.is_empty() && problem.finder.may_be_empty
}

fn smallest<'p>(
    problem: &'p Problem<'p>,
    (mut attempt, found): (Attempt<'p>, Decoded),
    pools: &[Pool],
    control: &'p Control,
) -> Result<Model, SolveError> {
    if problem.finder.is_rough {
        return Ok(found.model);
    }
    let (mut found, mut assumptions) = best(problem, &mut attempt, found, Vec::new())?;
    // A better model may need more objects of one kind than there was room for.
    let (size, is_rooted_already) = (found.model.len(), is_rooted(problem, &found.model));
    let most = if is_rooted_already { size.saturating_sub(1) } else { size + 2 };
    let room = most.saturating_sub(problem.given.len());
    let wider = problem.pools(room.max(1), true).unwrap_or_default().into_iter().map(|pool| Pool {
        capacity: pool.capacity.min(room.max(usize::from(pool.given.is_some()))),
        ..pool
    });
    let wider: Vec<Pool> = wider.collect();
    if room <= SMALL + 2
        && !attempt.is_long()
        && !problem.is_large()
        && wider.iter().zip(pools).any(|(wide, narrow)| wide.capacity > narrow.capacity)
    {
        let wanted = |attempt: &mut Attempt<'p>| {
            let (one_root, is_no_larger, is_smaller) = (
                attempt.one_root(problem.finder.may_be_empty),
                attempt.at_most(most),
                attempt.at_most(size.saturating_sub(1)),
            );
            vec![
                is_no_larger,
                attempt.parts().1.or(
                    one_root,
                    if is_rooted_already || size == 0 { crate::formula::FALSE } else { is_smaller },
                ),
            ]
        };
        if let Tried::Model(better) = level(problem, &wider, (room.max(1), true), 0.05, control, &wanted)? {
            (attempt, found) = *better;
            let bound = wanted(&mut attempt);
            (found, assumptions) = best(problem, &mut attempt, found, bound)?;
        }
    }
    if found.model.len() - problem.given.len().min(found.model.len()) <= POLISHED && !problem.is_large() {
        let links = attempt.parts().0.optional_links();
        attempt.minimise(&mut found, &links, 0, &mut assumptions)?;
        found = attempt.readable(found)?;
    }
    Ok(found.model)
}
