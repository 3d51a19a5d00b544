//! The order in which the search and the prover get their turns.
//!
//! Each turn is a fixed amount of work, and is never cut short by the other side. So the outcome does not
//! depend on which thread is quicker, and a model that is found beside a proof is an error, not a winner.

use super::audit::{self};
use super::contradiction::Contradiction;
use super::problem::{Problem, Reach};
use super::proof::{Prover, Tries};
use super::search::{Pass, Search};
use super::{Finder, Outcome, Scope, SolveError};
use crate::formula::Control;
use backchain_model::Model;

#[derive(Clone, Copy)]
enum Turn {
    Search(Pass),
    Prove(Tries),
}

/// What follows the first round, cheapest first.
const TURNS: [Turn; 5] = [
    Turn::Search(Pass { is_small: true, is_brief: false }),
    Turn::Prove(Tries::Quick),
    Turn::Search(Pass { is_small: false, is_brief: true }),
    Turn::Prove(Tries::Thorough),
    Turn::Search(Pass { is_small: false, is_brief: false }),
];

/// For scopes that ask for a large model, which is then far likelier than a proof.
const LARGE_TURNS: [Turn; 5] = [
    Turn::Search(Pass { is_small: true, is_brief: false }),
    Turn::Search(Pass { is_small: false, is_brief: false }),
    Turn::Prove(Tries::First),
    Turn::Prove(Tries::Quick),
    Turn::Prove(Tries::Thorough),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rounds {
    First,
    All,
}

/// How the solver's turns ended.
enum Ending {
    Model(Model),
    Proof,
    /// With why there is no proof.
    Neither(Outcome<Model>, String),
}

pub(super) fn decide(finder: &Finder, rounds: Rounds) -> Result<Outcome<Model>, SolveError> {
    let finder = &finder.clone().started();
    let control = finder.control();
    let own = finder.clone();
    let ending =
        control.detached(move |control| take_turns(&Problem::new(&own, Reach::Needed)?, control, rounds));
    let ending = ending.unwrap_or_else(|late| Ok(Ending::Neither(Outcome::Unknown(late), String::new())));
    let (outcome, unproved) = match ending? {
        Ending::Model(model) => return Ok(Outcome::Found(model)),
        Ending::Proof => {
            let audited =
                audit::audit(finder, &control, finder.scopes.is_empty() && finder.expected.is_none())?;
            return Ok(
                audited.map_or_else(|why| Outcome::Unknown(control.undecided(why)), |()| Outcome::Impossible)
            );
        }
        Ending::Neither(outcome, unproved) => (outcome, unproved),
    };
    Ok(match outcome {
        Outcome::Found(empty) => Outcome::Found(empty),
        _ if rounds == Rounds::All
            && let Some(model) = audit::sampled_model(finder) =>
        {
            Outcome::Found(model)
        }
        Outcome::NoneWithin(scope) => Outcome::NoneWithin(Scope { unproved, ..scope }),
        other => other,
    })
}

fn take_turns(problem: &Problem<'_>, control: &Control, rounds: Rounds) -> Result<Ending, SolveError> {
    let (mut search, mut prover) = (Search::new(problem, control), Prover::new(problem, control, false));
    if !problem.is_large() {
        // The first round: the audit's search, beside one short try at a proof.
        let (found, is_proved) = std::thread::scope(|scope| {
            let proof = scope.spawn(|| control.isolated(|| prover.attempt(Tries::First).is_some()));
            let found = control.isolated(|| search.pass(audit::SEARCH));
            (found, proof.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let found = found?;
        match (found.as_ref().or(search.empty()), is_proved) {
            (Some(model), true) => return Err(Contradiction::of(problem.finder, model).into()),
            (None, true) => return Ok(Ending::Proof),
            (_, false) => {}
        }
        if let Some(model) = found {
            return Ok(Ending::Model(model));
        }
    }
    let turns = match (rounds, problem.is_large()) {
        (Rounds::First, _) => &[],
        (Rounds::All, true) => &LARGE_TURNS[..],
        (Rounds::All, false) => &TURNS[..],
    };
    control.isolated(|| {
        for &turn in turns {
            match turn {
                Turn::Search(pass) if let Some(model) = search.pass(pass)? => {
                    return Ok(Ending::Model(model));
                }
                Turn::Prove(tries) if search.empty().is_none() && prover.attempt(tries).is_some() => {
                    return Ok(Ending::Proof);
                }
                Turn::Search(_) | Turn::Prove(_) => {}
            }
        }
        Ok(Ending::Neither(search.outcome(), prover.why))
    })
}
