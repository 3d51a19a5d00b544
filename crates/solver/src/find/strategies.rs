//! The formulas that are tried within one scope: cheap ones, which leave models out, before the complete one.

use super::attempt::{Aim, Attempt, Plan, Solved};
use super::constants::{BANDED, SMALL, WITH_PALETTE, WITH_PALETTE_AND_WITNESSES};
use super::problem::Problem;
use super::{Scope, SolveError};
use crate::formula::{Control, Term};
use crate::universe::{Decoded, Pool, Space};

/// Which links a formula allows.
#[derive(Clone, Copy)]
enum Links {
    /// The containment tree is solved first, alone, and then kept. Other links stay within a [band](Space::band).
    TreeFirst(usize),
    Banded(usize),
    /// The only one that can show that a scope has no model.
    All,
}

/// The strategies for links, in order, each with its share of the work.
const LINKS: [(Links, f64); 9] = [
    (Links::TreeFirst(1), 0.5),
    (Links::TreeFirst(2), 0.5),
    (Links::TreeFirst(4), 0.5),
    (Links::TreeFirst(12), 0.5),
    (Links::Banded(1), 0.5),
    (Links::Banded(2), 0.5),
    (Links::Banded(4), 0.5),
    (Links::Banded(12), 0.5),
    (Links::All, 1.0),
];

/// The bands within which a containment tree is looked for.
const TREE_BANDS: [usize; 2] = [1, 2];

/// Which strings and reals a formula allows.
#[derive(Clone, Copy)]
enum Values {
    /// Those of the [palette](Space::palette), with the joins of a long chain nested at most so deep.
    ShallowJoins(usize),
    /// Those of the palette, if free ones would be hard.
    Palette,
    Free,
}

/// The strategies for values, which are tried in order under each strategy for links.
const VALUES: [Values; 4] = [Values::ShallowJoins(0), Values::ShallowJoins(1), Values::Palette, Values::Free];

/// The result of searching one scope.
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
    wanted: &dyn Fn(&mut Attempt<'p>) -> Vec<Term>,
) -> Result<Tried<'p>, SolveError> {
    let largest = pools.iter().map(|pool| pool.capacity).max().unwrap_or(0);
    let is_large = slots(pools) > BANDED
        && (problem.finder.is_large() || level > SMALL && problem.finder.expected != Some(level));
    let plain = problem.space(pools.to_vec(), level);
    let with_band =
        |band| (is_large && 2 * band < largest).then(|| Space { band: Some(band), ..plain.clone() });
    let skeleton = TREE_BANDS.into_iter().filter_map(with_band).find_map(|space| {
        Attempt::new(problem, &Plan::new(space, share / 2.0, Aim::Tree), control).ok()?.skeleton()
    });
    let mut why = String::from("no formula was small enough to build");
    for (links, own_share) in LINKS {
        let space = match links {
            Links::TreeFirst(_) if skeleton.is_none() => None,
            Links::TreeFirst(band) => {
                with_band(band).map(|space| Space { skeleton: skeleton.clone(), ..space })
            }
            Links::Banded(band) => with_band(band),
            Links::All => is_thorough.then(|| plain.clone()),
        };
        let Some(space) = space else { continue };
        let plan = Plan::new(space, share * own_share, Aim::Model);
        // The formula with no nested joins is cheap to build, and tells which strategies for values apply.
        let first = Attempt::new(problem, &Plan { joins: 0, ..plan.clone() }, control);
        // It is quicker to find a model with more room, and shrink it, than to rule this level out.
        let is_long = first.as_ref().is_ok_and(Attempt::is_long);
        if is_long && level == 1 && problem.pools(2, true).is_ok_and(|wider| wider != pools) {
            break;
        }
        let is_hard = first.as_ref().is_ok_and(Attempt::is_hard) || first.is_err() && slots(pools) <= BANDED;
        let has_joins = first.as_ref().is_ok_and(Attempt::has_cut_joins);
        let with_palette = |joins| {
            let space = Space { palette: Some(problem.palette(0)), ..plan.space.clone() };
            let share = plan.share * if is_long { WITH_PALETTE_AND_WITNESSES } else { WITH_PALETTE };
            Attempt::new(problem, &Plan { space, share, aim: Aim::Model, joins }, control)
        };
        let mut whole = (!has_joins).then_some(first);
        for values in VALUES {
            let attempt = match values {
                Values::ShallowJoins(depth) if has_joins => with_palette(depth),
                Values::Palette if has_joins || is_hard => with_palette(usize::MAX),
                Values::ShallowJoins(_) | Values::Palette => continue,
                Values::Free => whole.take().unwrap_or_else(|| Attempt::new(problem, &plan, control)),
            };
            let Ok(mut attempt) = attempt.map_err(|reason| why = reason) else { continue };
            let assumptions = wanted(&mut attempt);
            attempt.stops_if_hard = !is_hard;
            let solved = attempt.solve(&assumptions)?;
            if std::mem::take(&mut attempt.stops_if_hard) && attempt.is_hard() {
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
