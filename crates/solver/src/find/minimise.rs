//! Makes a model that was found as small and as readable as is cheap.

use super::SolveError;
use super::attempt::{Attempt, Solved};
use super::constants::{BRIEF, MINIMISED, POLISHED, READABLE_CHECKS, SMALL};
use super::problem::Problem;
use super::strategies::{Tried, level};
use crate::formula::{Answer, Control, FALSE, TRUE, Term};
use crate::universe::{Decoded, Pool};
use backchain_model::Model;

impl Attempt<'_> {
    pub fn at_most(&mut self, objects: usize) -> Term {
        let (universe, values) = self.parts();
        values.at_most(universe.existence(), objects as i128)
    }

    /// That there is one root, or with `or_none` at most one.
    pub fn one_root(&mut self, or_none: bool) -> Term {
        let (universe, values) = self.parts();
        let roots = universe.roots(values);
        let both = [values.at_most(roots.clone(), 1), if or_none { TRUE } else { values.any(roots) }];
        values.all(both)
    }

    /// Makes a model have as few of some terms true as it can, and adds that to the assumptions.
    fn minimise(
        &mut self,
        found: &mut Decoded,
        counted: &[Term],
        mut least: usize,
        assumptions: &mut Vec<Term>,
    ) -> Result<(), SolveError> {
        let count = |found: &Decoded| {
            let terms = found.shape.iter().filter(|term| counted.binary_search(term).is_ok());
            terms.collect::<hashbrown::HashSet<_>>().len()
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
        let mut assumptions = vec![self.parts().1.all(found.shape.clone())];
        let mut budget = READABLE_CHECKS;
        for mut preferred in
            self.parts().0.preferences.clone().into_iter().filter(|preferred| !preferred.is_empty())
        {
            while !preferred.is_empty() && budget > 0 {
                budget -= 1;
                match self.briefly(20, |attempt| attempt.check(&[&assumptions[..], &preferred].concat())) {
                    Answer::Satisfiable(_) => assumptions.append(&mut preferred),
                    Answer::Unsatisfiable(core) => {
                        let mut dropped =
                            Vec::from_iter(preferred.iter().copied().filter(|each| core.contains(each)));
                        if budget > READABLE_CHECKS / 2 {
                            dropped = Vec::from_iter(dropped.pop());
                        }
                        preferred.retain(|term| !dropped.is_empty() && !dropped.contains(term));
                    }
                    Answer::Unknown(_) => break,
                }
            }
        }
        if assumptions.len() == 1 {
            return Ok(found);
        }
        Ok(match self.briefly(10, |attempt| attempt.solve(&assumptions))? {
            Solved::Model(better) => *better,
            _ => found,
        })
    }
}

/// The smallest model that an attempt has, under one root if it can be, and the assumptions that keep it so.
fn best(
    problem: &Problem<'_>,
    attempt: &mut Attempt<'_>,
    mut found: Decoded,
    mut assumptions: Vec<Term>,
) -> Result<(Decoded, Vec<Term>), SolveError> {
    let one_root = attempt.one_root(problem.finder.may_be_empty);
    if !is_rooted(problem, &found.model)
        && let Solved::Model(rooted) =
            attempt.briefly(4, |attempt| attempt.solve(&[&assumptions[..], &[one_root]].concat()))?
    {
        found = *rooted;
    }
    assumptions.extend(is_rooted(problem, &found.model).then_some(one_root));
    if found.model.len() <= POLISHED || !problem.finder.is_large() && found.model.len() <= MINIMISED {
        let objects = attempt.parts().0.existence();
        attempt.minimise(
            &mut found,
            &objects,
            problem.finder.least().max(problem.given.len()),
            &mut assumptions,
        )?;
    }
    Ok((found, assumptions))
}

fn is_rooted(problem: &Problem<'_>, model: &Model) -> bool {
    model.roots().len() == 1 || model.is_empty() && problem.finder.may_be_empty
}

pub(super) fn smallest<'p>(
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
        && !problem.finder.is_large()
        && wider.iter().zip(pools).any(|(wide, narrow)| wide.capacity > narrow.capacity)
    {
        let wanted = |attempt: &mut Attempt<'p>| {
            let one_root = attempt.one_root(problem.finder.may_be_empty);
            let is_no_larger = attempt.at_most(most);
            let is_smaller = attempt.at_most(size.saturating_sub(1));
            let is_smaller = if is_rooted_already || size == 0 { FALSE } else { is_smaller };
            vec![is_no_larger, attempt.parts().1.or(one_root, is_smaller)]
        };
        if let Tried::Model(better) = level(problem, &wider, (room.max(1), true), BRIEF, control, &wanted)? {
            (attempt, found) = *better;
            let bound = wanted(&mut attempt);
            (found, assumptions) = best(problem, &mut attempt, found, bound)?;
        }
    }
    if found.model.len() - problem.given.len().min(found.model.len()) <= POLISHED
        && !problem.finder.is_large()
    {
        let links = attempt.parts().0.optional_links();
        attempt.minimise(&mut found, &links, 0, &mut assumptions)?;
        found = attempt.readable(found)?;
    }
    Ok(found.model)
}
