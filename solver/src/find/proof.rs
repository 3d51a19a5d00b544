//! The proof that no model of any size has the facts. Only `unsat` counts here.

use super::explain::minimal;
use super::problem::{Fact, Origin, Problem};
use crate::formula::{Answer, Control, FALSE, Session, Sort, Strings, T, TRUE, Tuning, Writer};
use crate::symbolic::{Atom, Bounds, Evaluator, Values};
use crate::universe::Unbounded;
use backchain_lang::core::{ExprKind, Loop};

/// The terms that the formula may have.
const TERMS: usize = 400_000;

/// The tries, each with its units of Z3's work and whether it rewrites the formula first.
const TRIES: [(usize, bool); 3] = [(400_000, false), (1_000_000, true), (4_000_000, false)];

/// The evaluator, and the formula of each fact. A scope is no part of a proof. If it `is_lean`, all that
/// it knows of a count is whether that is zero, and it leaves out each fact with a `closure`.
fn encode<'p>(
    problem: &'p Problem<'p>,
    control: &'p Control,
    is_lean: bool,
) -> Result<(Evaluator<'p>, Vec<T>), String> {
    let mut values = Values::new();
    let universe = Box::new(Unbounded::new(&mut values, problem.schema().clone()));
    let objects: Vec<T> = problem.given.iter().map(|_| values.fresh(Sort::Object, None, &[])).collect();
    for (a, b) in
        objects.iter().enumerate().flat_map(|(index, a)| objects[..index].iter().map(move |b| (*a, *b)))
    {
        let are_same = values.equal(a, b);
        let differ = values.not(are_same);
        values.axiom(differ);
    }
    let mut env = problem
        .given
        .iter()
        .cloned()
        .zip(objects.iter().map(|&object| values.just(Atom::Object(object))))
        .collect();
    let counts = problem
        .constants
        .iter()
        .rfind(|constant| !is_lean && (0..=5).contains(*constant))
        .map_or(1, |constant| *constant as usize + 1);
    let bounds = Bounds {
        depth: 0,
        terms: problem.finder.settings.scaled(TERMS),
        assumes_acyclic: false,
        uses_witnesses: false,
        counts,
    };
    let mut evaluator = Evaluator::new(
        values,
        universe,
        problem.schema(),
        &problem.query.defs,
        &problem.observed,
        bounds,
        control,
    );
    let facts = problem
        .facts
        .iter()
        .map(|fact| {
            if fact.origin == Origin::Scope || is_lean && has_closure(problem, fact) {
                TRUE
            } else {
                evaluator.holds(&fact.expr, &mut env)
            }
        })
        .collect();
    if !is_lean {
        evaluator.relate_counts();
    }
    evaluator.notes.failure.take().map_or(Ok((evaluator, facts)), Err)
}

fn has_closure(problem: &Problem<'_>, fact: &Fact) -> bool {
    let mut has_one = false;
    problem.query.defs.observed([&fact.expr], |node, _| {
        has_one |= matches!(node.kind(), ExprKind::Loop(Loop::Closure, ..))
    });
    has_one
}

fn strings(values: &Values, facts: &[T]) -> Strings {
    Strings::needed(values, facts.iter().chain(&values.axioms).copied(), Strings::Sequences)
}

/// Proves that there is no model, or says why not. With `explains` it gives the facts that conflict.
/// It calls `wait` before it tries harder.
pub(super) fn prove(
    problem: &Problem<'_>,
    control: &Control,
    explains: bool,
    wait: impl Fn(),
) -> Result<Vec<usize>, String> {
    let (mut evaluator, mut facts) = encode(problem, control, true)?;
    let mut is_lean = evaluator.has_counts() || problem.facts.iter().any(|fact| has_closure(problem, fact));
    let (settings, mut why) = (&problem.finder.settings, String::new());
    let tries = (settings.seed..).zip(TRIES);
    for (seed, (resources, rewrites)) in tries.clone().take(usize::from(is_lean)).chain(tries) {
        if let Some(index) = facts.iter().position(|&fact| fact == FALSE) {
            return Ok(vec![index]);
        }
        let (strings, values) = (strings(&evaluator.values, &facts), &mut evaluator.values);
        let resources = settings.scaled(resources + 100 * values.len()) as u32;
        let tuning = Tuning { seed, resources, is_unbounded: true, rewrites };
        let mut session = Session::new(values, if explains { &[] } else { &facts }, strings, tuning, control);
        if explains {
            let core = minimal(&facts, |facts| {
                if let Answer::Unsatisfiable(core) = session.check(values, facts) { Some(core) } else { None }
            });
            if let Some(core) = core {
                return Ok(core);
            }
        } else {
            match session.check(values, &[]) {
                Answer::Unsatisfiable(_) => return Ok(Vec::new()),
                Answer::Unknown(reason) => why = reason,
                Answer::Satisfiable(_) if is_lean => {}
                Answer::Satisfiable(_) => {
                    why = "the first-order part alone allows a model".into();
                    break;
                }
            }
        }
        wait();
        control.stop().map_or(Ok(()), Err)?;
        if std::mem::take(&mut is_lean) {
            (evaluator, facts) = encode(problem, control, false)?;
        }
    }
    let approximated = &evaluator.notes.approximated;
    Err(if approximated.is_empty() {
        why
    } else {
        format!("{why}, and the prover only approximates `{}`", approximated.join("`, `"))
    })
}

pub(super) fn export(problem: &Problem<'_>, control: &Control) -> Result<String, String> {
    let (evaluator, facts) = encode(problem, control, false)?;
    let values = &evaluator.values;
    let mut writer = Writer::new(values, strings(values, &facts), false);
    values.axioms.iter().chain(&facts).for_each(|&fact| writer.assert(values, fact));
    Ok(format!(
        "; `unsat` means that no model exists, of any size. Any other answer means nothing.\n(set-logic ALL)\n{}(check-sat)\n",
        writer.out
    ))
}
