//! The order in which the search and the prover get their turns.
//!
//! Each turn is a fixed amount of work, and is never cut short by the other side. So the outcome does not
//! depend on which thread is quicker, and a model that is found beside a proof is an error, not a winner.

use super::audit::{self};
use super::constants::{POLISHED, SEARCHED, SOLVED_FIRST};
use super::contradiction::Contradiction;
use super::problem::{Problem, Reach};
use super::proof::{Prover, Tries};
use super::search::{Pass, Search};
use super::{Finder, Outcome, Scope, SolveError};
use crate::formula::{Cause, Control};
use backchain_model::Model;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

#[derive(Clone, Copy)]
enum Turn {
    Search(Pass),
    Prove(Tries),
    /// The guided search among concrete models.
    Climb,
}

/// What follows the first round, cheapest first.
const TURNS: [Turn; 8] = [
    Turn::Climb,
    Turn::Prove(Tries::Deep),
    Turn::Search(Pass { is_small: true, is_brief: false }),
    Turn::Prove(Tries::Quick),
    Turn::Search(Pass { is_small: false, is_brief: true }),
    Turn::Prove(Tries::Thorough),
    Turn::Prove(Tries::Last),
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

/// The guided search starts beside the solver once that has taken so long, in case it takes all the time there is.
const HEAD_START: Duration = Duration::from_millis(500);

/// The guided search, which is made at most once, by whoever first needs it.
struct Climb {
    finder: Finder,
    result: OnceLock<Option<Model>>,
    is_dropped: AtomicBool,
}

impl Climb {
    fn model(&self, control: &Control) -> Option<&Model> {
        let must_stop = || self.is_dropped.load(Ordering::Relaxed) || control.stop().is_some();
        self.result.get_or_init(|| self.finder.climbed(&must_stop)).as_ref()
    }
}

pub(super) fn decide(finder: &Finder, rounds: Rounds) -> Result<Outcome<Model>, SolveError> {
    let finder = &finder.clone().started();
    if let Some(model) = finder.proposed() {
        return Ok(Outcome::Found(model));
    }
    let control = finder.control();
    let is_brief = finder.size() <= SOLVED_FIRST && finder.untranslated.is_none();
    let mut obstacles = match grown(finder, &control, is_brief)? {
        Break(outcome) => return Ok(outcome),
        Continue(obstacles) => obstacles,
    };
    let outcome = match &finder.untranslated {
        Some(reason) => {
            let model = finder.climbed(&|| control.stop().is_some()).or_else(|| audit::sampled_model(finder));
            let cause = control.cause().unwrap_or(Cause::Unsupported);
            model.map_or_else(|| Outcome::Unknown(cause.explained(reason)), Outcome::Found)
        }
        None => solved(finder, &control, rounds)?,
    };
    if is_brief && matches!(outcome, Outcome::Unknown(_)) && control.stop().is_none() {
        obstacles = match grown(finder, &control, false)? {
            Break(outcome) => return Ok(outcome),
            Continue(obstacles) => obstacles,
        };
    }
    Ok(match outcome {
        Outcome::Unknown(reason) if !obstacles.is_empty() => {
            let broken = format!("no model could be grown, as this stayed broken: {}", obstacles.join(", "));
            Outcome::Unknown(reason.cause.explained(if finder.size() > SEARCHED {
                broken
            } else {
                format!("{reason}; {broken}")
            }))
        }
        other => other,
    })
}

/// Grows a model, if that suits the finder. It ends with an outcome, or goes on with the names of what stayed broken.
fn grown(
    finder: &Finder,
    control: &Control,
    is_brief: bool,
) -> Result<ControlFlow<Outcome<Model>, Vec<String>>, SolveError> {
    if !finder.is_grown() {
        return Ok(Continue(Vec::new()));
    }
    let own = finder.clone();
    Ok(match control.detached(move |control| control.isolated(|| own.grown(control, is_brief))) {
        Ok(grown) => grown?.map_or_else(Continue, |model| Break(Outcome::Found(model))),
        Err(late) => Break(Outcome::Unknown(late)),
    })
}

fn solved(finder: &Finder, control: &Control, rounds: Rounds) -> Result<Outcome<Model>, SolveError> {
    let climb = Arc::new(Climb { finder: finder.clone(), result: OnceLock::new(), is_dropped: false.into() });
    let advice = Arc::<OnceLock<String>>::default();
    let ending = std::thread::scope(|scope| {
        let advice = advice.clone();
        let ((working, worked), own) = (std::sync::mpsc::channel::<()>(), climb.clone());
        if rounds == Rounds::All {
            let climb = &climb;
            _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                (worked.recv_timeout(HEAD_START) == Err(RecvTimeoutError::Timeout))
                    .then(|| climb.model(control));
            });
        }
        let ending = control.detached(move |control| {
            take_turns(
                &Problem { advice, ..Problem::new(&own.finder, Reach::Needed)? },
                control,
                rounds,
                &own,
            )
        });
        climb.is_dropped.store(true, Ordering::Relaxed);
        drop(working);
        ending
    });
    let ending = ending.unwrap_or_else(|late| Ok(Ending::Neither(Outcome::Unknown(late), String::new())));
    let climbed = climb.result.get().cloned().flatten();
    let (outcome, unproved) = match ending? {
        Ending::Model(model) => return Ok(Outcome::Found(model)),
        Ending::Proof if let Some(model) = &climbed => return Err(Contradiction::of(finder, model).into()),
        Ending::Proof => {
            let audited =
                audit::audit(finder, control, finder.scopes.is_empty() && finder.expected.is_none())?;
            return Ok(
                audited.map_or_else(|why| Outcome::Unknown(control.undecided(why)), |()| Outcome::Impossible)
            );
        }
        Ending::Neither(outcome, unproved) => (outcome, unproved),
    };
    let advised = |why: String| advice.get().into_iter().fold(why, |why, advice| format!("{why}; {advice}"));
    Ok(match outcome {
        Outcome::Found(empty) => Outcome::Found(empty),
        _ if let Some(model) = climbed => Outcome::Found(model),
        _ if rounds == Rounds::All
            && let Some(model) = audit::sampled_model(finder) =>
        {
            Outcome::Found(model)
        }
        Outcome::NoneWithin(scope) => Outcome::NoneWithin(Scope { unproved: advised(unproved), ..scope }),
        Outcome::Unknown(reason) if advice.get().is_some() => {
            Outcome::Unknown(reason.cause.explained(advised(reason.to_string())))
        }
        other => other,
    })
}

fn take_turns(
    problem: &Problem<'_>,
    control: &Control,
    rounds: Rounds,
    climb: &Climb,
) -> Result<Ending, SolveError> {
    let (mut search, mut prover) = (Search::new(problem, control), Prover::new(problem, control, false));
    let is_large = problem.finder.is_large() || problem.finder.size() > SEARCHED;
    if !is_large {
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
    let turns = match (rounds, is_large) {
        (Rounds::First, _) => &[],
        (Rounds::All, true) => &LARGE_TURNS[..],
        (Rounds::All, false) => &TURNS[..],
    };
    control.isolated(|| {
        let mut climbed = None;
        for &turn in turns {
            match turn {
                Turn::Climb => climbed = climb.model(control),
                // With a model in hand, the solver only looks briefly for one that is smaller and plainer.
                Turn::Search(Pass { is_small, is_brief })
                    if climbed.is_some_and(|model| {
                        model.len() > POLISHED || problem.finder.is_intricate() || !is_small && !is_brief
                    }) => {}
                Turn::Prove(_) if climbed.is_some() => {}
                Turn::Search(_) if problem.finder.size() > SEARCHED => {}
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
