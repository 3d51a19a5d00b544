//! A minimal set of facts that conflict.

use super::attempt::{Aim, Attempt, Plan, Solved};
use super::facts::Origin;
use super::problem::Problem;
use crate::formula::{Control, TRUE, Term};
use crate::universe::Space;

/// The indexes of some facts that conflict, of which none can be left out as far as the solver can
/// tell. `conflict` gives a part of some assumptions that cannot all hold, if it finds one.
pub(super) fn minimal(
    facts: &[Term],
    mut conflict: impl FnMut(&[Term]) -> Option<Vec<Term>>,
) -> Option<Vec<usize>> {
    let mut core = conflict(facts)?;
    core.dedup();
    for fact in core.clone().into_iter().rev() {
        let rest: Vec<Term> = core.iter().copied().filter(|&other| other != fact).collect();
        if let Some(smaller) = (rest.len() < core.len()).then(|| conflict(&rest)).flatten() {
            core = smaller;
        }
    }
    Some(
        (0..facts.len())
            .filter(|&index| core.contains(&facts[index]) && !facts[..index].contains(&facts[index]))
            .collect(),
    )
}

/// The facts that conflict within a level. Its pools get a little more room than the user's scopes
/// allow, so that those take their part of the blame.
pub(super) fn within(problem: &Problem<'_>, level: usize, control: &Control) -> Vec<usize> {
    let conflict = |(level, is_tight)| {
        let space = problem.space(problem.pools(level, is_tight).ok()?, level);
        let plan = Plan::new(Space { conforms: false, ..space }, 0.5, Aim::Conflict);
        let core = Attempt::new(problem, &plan, control).ok()?.minimal_conflict()?;
        let is_capped = |index: &usize| is_tight && problem.facts[*index].origin == Origin::Scope;
        Some((0..problem.facts.len()).filter(|index| core.contains(index) || is_capped(index)).collect())
    };
    let mut tries = [level, level.min(4)].into_iter().flat_map(|level| [(level, false), (level, true)]);
    tries.find_map(conflict).unwrap_or_default()
}

/// Some facts, none in the background, that leave no small model. They are likely to leave none at all.
pub(super) fn core(problem: &Problem<'_>, control: &Control) -> Option<Vec<usize>> {
    let plan = Plan::new(problem.space(problem.pools(3, true).ok()?, 3), 0.25, Aim::Core);
    let mut attempt = Attempt::new(problem, &plan, control).ok()?;
    let mut core = attempt.minimal_conflict()?;
    // A fact that the universe meets by construction has no assumption, but may be part of the conflict.
    core.extend(
        (0..problem.facts.len())
            .filter(|&index| attempt.facts[index] == TRUE && !problem.is_background[index]),
    );
    Some(core)
}

impl Attempt<'_> {
    fn minimal_conflict(&mut self) -> Option<Vec<usize>> {
        minimal(&self.facts.clone(), |facts| match self.solve(facts) {
            Ok(Solved::None(core)) => Some(core),
            _ => None,
        })
    }
}
