//! The proof that no model of any size has the facts. Only `unsat` counts here.

use super::constants::{CROWDED, FIRST_TERMS, UNROLLED_TERMS};
use super::encoder::{Detail, evaluator, strings};
use super::explain::{self, minimal};
use super::facts::Origin;
use super::induction::Induction;
use super::problem::Problem;
use crate::formula::{Answer, Control, FALSE, Session, TRUE, Term, Tuning, Writer};
use crate::symbolic::{Approximate, Evaluator, TOO_LARGE};
use backchain_lang::core::{Expr, ExprKind, Loop, Op, Type};
use hashbrown::HashSet;

/// One way to put the question.
#[derive(Clone, Copy, PartialEq)]
struct Try {
    facts: Facts,
    detail: Detail,
    depth: Depth,
}

#[derive(Clone, Copy, PartialEq)]
enum Facts {
    /// Those that leave no small model, if there are many others or a reason is wanted.
    Core,
    /// All but those in the background.
    Light,
    /// The constraints, and the rest as far as it reads a feature that those do.
    Bearing,
    All,
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// Recursions are unrolled, and nothing is known of folds, positions or spelling.
    Shallow,
    /// With all the lemmas, and all that induction has shown of helpers and folds.
    Deep,
    /// The same, and the counterexample is taken to be a least one.
    Least,
}

const LEAN: Detail = Detail { has_lemmas: false, names_links: true, spells: false, explains: false };
const RICH: Detail = Detail { has_lemmas: true, ..LEAN };
const LEAST: Try = Try { facts: Facts::Light, detail: LEAN, depth: Depth::Shallow };
const FULL: Try = Try { facts: Facts::All, detail: Detail { names_links: false, ..RICH }, ..LEAST };
const DEEP: Try = Try { facts: Facts::All, detail: Detail { spells: true, ..LEAN }, depth: Depth::Deep };

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Matching,
    Models,
    Rewriting,
}

/// The tries, each with its turn and its units of Z3's work.
const TRIES: [(Tries, Try, Method, usize); 15] = [
    (Tries::First, LEAST, Method::Matching, 150_000),
    (Tries::Deep, Try { facts: Facts::Bearing, ..DEEP }, Method::Matching, 1_000_000),
    (Tries::Quick, Try { facts: Facts::Core, ..LEAST }, Method::Matching, 1_000_000),
    (Tries::Quick, Try { facts: Facts::All, ..LEAST }, Method::Matching, 600_000),
    (Tries::Quick, Try { facts: Facts::Bearing, depth: Depth::Least, ..DEEP }, Method::Matching, 1_000_000),
    (Tries::Quick, Try { detail: LEAN, ..DEEP }, Method::Matching, 400_000),
    (Tries::Thorough, Try { facts: Facts::Core, detail: RICH, ..LEAST }, Method::Models, 1_000_000),
    (Tries::Thorough, Try { detail: RICH, ..LEAST }, Method::Matching, 200_000),
    (
        Tries::Thorough,
        Try { detail: Detail { names_links: false, ..LEAN }, ..LEAST },
        Method::Models,
        300_000,
    ),
    (Tries::Thorough, Try { detail: RICH, ..FULL }, Method::Models, 400_000),
    (Tries::Thorough, FULL, Method::Rewriting, 1_000_000),
    (Tries::Thorough, Try { facts: Facts::All, ..LEAST }, Method::Matching, 1_500_000),
    (Tries::Thorough, FULL, Method::Models, 2_000_000),
    (Tries::Last, Try { detail: Detail { spells: true, ..RICH }, ..DEEP }, Method::Matching, 2_000_000),
    (
        Tries::Last,
        Try { depth: Depth::Least, detail: Detail { spells: true, ..RICH }, ..DEEP },
        Method::Models,
        2_000_000,
    ),
];

/// Whether a deep try knows much more of a node than another does.
fn is_deep(node: &Expr) -> bool {
    use Op::*;
    match node.kind() {
        ExprKind::Iterate { .. } | ExprKind::Loop(Loop::Closure | Loop::SortedBy, ..) => true,
        ExprKind::Op(Sum | IndexOf | At | Slice | First | Last | FirstOrNull | LastOrNull, _) => true,
        ExprKind::Op(Matches | StartsWith | EndsWith, _) => true,
        ExprKind::Op(Add, sides) if sides.iter().all(|side| side.as_op(Size).is_some()) => true,
        ExprKind::Op(..) => *node.ty() == Type::String,
        _ => false,
    }
}

/// The evaluator, and the formula of each fact. A scope is no part of a proof.
fn encode<'p>(
    problem: &'p Problem<'p>,
    control: &'p Control,
    Try { facts, detail, depth }: Try,
    core: &[usize],
    induction: Option<&Induction>,
) -> Result<(Evaluator<'p, Approximate>, Vec<Term>), String> {
    let knowledge = induction.map(|induction| induction.knowledge.clone());
    let (mut evaluator, mut env) = evaluator(problem, control, detail, knowledge);
    let read_by = |roots: &[&Expr]| {
        let reached = problem.query.defs.reached(roots.iter().copied());
        let bodies = problem
            .query
            .defs
            .0
            .iter()
            .zip(reached)
            .filter(|(_, is_reached)| *is_reached)
            .map(|(def, _)| &def.body);
        let nodes = bodies.chain(roots.iter().copied()).flat_map(Expr::nodes);
        HashSet::<_>::from_iter(nodes.filter_map(|node| {
            if let ExprKind::Get(_, _, feature) = node.kind() { Some(*feature) } else { None }
        }))
    };
    let read = if facts == Facts::Bearing { read_by(&[&problem.query.body]) } else { HashSet::new() };
    let facts = problem.facts.iter().enumerate().map(|(index, fact)| {
        let is_wanted = match facts {
            Facts::Core => core.contains(&index),
            Facts::Light => !problem.is_background[index],
            Facts::Bearing => fact.origin != Origin::Metamodel || !read_by(&[&fact.expr]).is_disjoint(&read),
            Facts::All => true,
        };
        let least =
            induction.filter(|_| depth == Depth::Least).map(|each| each.least_counterexample(&fact.expr));
        match is_wanted && fact.origin != Origin::Scope {
            true => evaluator.holds(least.as_ref().unwrap_or(&fact.expr), &mut env),
            false => TRUE,
        }
    });
    let facts = facts.collect();
    evaluator.relate();
    evaluator.outcome().map(|()| (evaluator, facts))
}

/// The turns of the prover, each of which has some of the [`TRIES`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tries {
    First,
    Deep,
    Quick,
    Thorough,
    Last,
}

/// The proof that there is no model, as far as it has come.
pub(super) struct Prover<'p> {
    problem: &'p Problem<'p>,
    control: &'p Control,
    /// Whether a proof must name the facts that conflict.
    explains: bool,
    /// The facts that leave no small model, once those have been looked for.
    core: Option<Option<Vec<usize>>>,
    /// What tells each formula that has been tried from the others, with the work that it got.
    tried: Vec<((usize, usize, Method), usize)>,
    /// What has been proved of helpers and folds, once that is needed.
    induction: Option<Induction>,
    /// Whether no later try can do better, unless it is deep.
    is_hopeless: bool,
    /// Why there is no proof yet.
    pub why: String,
}

impl<'p> Prover<'p> {
    pub fn new(problem: &'p Problem<'p>, control: &'p Control, explains: bool) -> Self {
        Prover {
            problem,
            control,
            explains,
            core: None,
            tried: Vec::new(),
            induction: None,
            is_hopeless: false,
            why: String::new(),
        }
    }

    /// Proves that there is no model, or says why not. With `explains` it gives the facts that conflict.
    pub fn alone(
        problem: &'p Problem<'p>,
        control: &'p Control,
        explains: bool,
    ) -> Result<Vec<usize>, String> {
        let mut prover = Prover::new(problem, control, explains);
        // With nothing in the background, a later try is the first with more work.
        let is_repeated = !prover.is_crowded() && !explains && !problem.is_background.contains(&true);
        let mut numbers = Vec::from_iter(usize::from(is_repeated)..TRIES.len());
        // A deep try costs more than a quick one, and seldom helps.
        let turns = [Tries::First, Tries::Quick, Tries::Deep, Tries::Thorough, Tries::Last];
        numbers.sort_by_key(|&number| turns.iter().position(|&turn| turn == TRIES[number].0));
        numbers.into_iter().find_map(|number| prover.once(number)).ok_or(prover.why)
    }

    /// Proves that there is no model in its first two turns, or says why not.
    pub fn briefly(problem: &'p Problem<'p>, control: &'p Control) -> Result<(), String> {
        let mut prover = Prover::new(problem, control, false);
        prover.attempt(Tries::First).or_else(|| prover.attempt(Tries::Deep)).map(drop).ok_or(prover.why)
    }

    /// Takes a turn, and gives the facts that conflict if it ends in a proof.
    pub fn attempt(&mut self, tries: Tries) -> Option<Vec<usize>> {
        (0..TRIES.len()).filter(|&number| TRIES[number].0 == tries).find_map(|number| self.once(number))
    }

    fn is_crowded(&self) -> bool {
        self.problem.facts.len() >= CROWDED && !self.problem.finder.is_large()
    }

    fn core(&mut self) -> Option<Vec<usize>> {
        let (&Prover { problem, control, explains, .. }, is_crowded) = (&*self, self.is_crowded());
        let find = || match is_crowded {
            true => explain::core(problem, control),
            false => explains.then(|| explain::within(problem, 3, control)).filter(|core| !core.is_empty()),
        };
        self.core.get_or_insert_with(find).clone()
    }

    fn once(&mut self, number: usize) -> Option<Vec<usize>> {
        let &Prover { problem, control, explains, .. } = &*self;
        let ((turn, mut how, method, resources), settings) = (TRIES[number], problem.finder.settings);
        if let Some(reason) = control.stop() {
            self.why = reason;
            return None;
        }
        let is_recursive =
            || problem.query.defs.recursive_from(problem.facts.iter().map(|fact| &fact.expr)).contains(&true);
        let is_shallow = how.depth == Depth::Shallow;
        let is_worth_it = || match turn {
            _ if is_shallow => !self.is_hopeless,
            // An induction uses facts that a conflict would not name.
            _ if explains
                && (is_recursive()
                    || problem.has(|node| matches!(node.kind(), ExprKind::Iterate { .. }))) =>
            {
                false
            }
            Tries::Last if problem.has(|node| node.as_op(Op::Size).is_some()) => true,
            _ => is_recursive() || problem.has(is_deep),
        };
        if !is_worth_it() {
            return None;
        }
        how.detail = Detail { explains, ..how.detail };
        let core = if how.facts == Facts::Core { self.core()? } else { Vec::new() };
        let Prover { why, tried, is_hopeless, induction, .. } = self;
        let induction =
            (!is_shallow).then(|| &*induction.get_or_insert_with(|| Induction::of(problem, control)));
        induction
            .iter()
            .flat_map(|each| &each.advice)
            .for_each(|advice| _ = problem.advice.set(advice.clone()));
        let Ok((mut evaluator, facts)) =
            encode(problem, control, how, &core, induction).map_err(|reason| *why = reason)
        else {
            *is_hopeless |= turn == Tries::First;
            return None;
        };
        if let Some(index) = facts.iter().position(|&fact| fact == FALSE) {
            return Some(vec![index]);
        }
        let exceeds = |terms: usize| evaluator.values.len() > settings.scaled(terms).max(terms);
        if (number == 0 || !is_shallow) && exceeds(FIRST_TERMS)
            || is_shallow && exceeds(UNROLLED_TERMS) && is_recursive()
        {
            *why = TOO_LARGE.into();
            return None;
        }
        let (strings, values) = (strings(&evaluator.values, &facts), &mut evaluator.values);
        let formula = (values.len(), values.axioms.len(), method);
        if tried.iter().any(|&(earlier, work)| earlier == formula && work >= resources) {
            return None;
        }
        tried.push((formula, resources));
        let tuning = Tuning {
            seed: settings.seed.wrapping_add(number as u32),
            resources: settings
                .scaled(resources + if how.facts == Facts::Core { 0 } else { 50 * values.len() })
                as u32,
            is_unbounded: true,
            rewrites: method == Method::Rewriting,
            only_matches: method == Method::Matching,
            is_selective: true,
        };
        let mut session = Session::new(values, if explains { &[] } else { &facts }, strings, tuning, control);
        let core = minimal(if explains { &facts } else { &[] }, |facts| match session.check(values, facts) {
            Answer::Unsatisfiable(core) => Some(core),
            Answer::Unknown(reason) => {
                *why = reason;
                None
            }
            Answer::Satisfiable(_) => {
                *why = "the first-order part alone allows a model".into();
                *is_hopeless |= how.facts == Facts::All && how.detail.has_lemmas && !how.detail.names_links;
                None
            }
        });
        if !evaluator.notes.approximated.is_empty() {
            *why += &format!(
                ", and the prover only approximates `{}`",
                evaluator.notes.approximated.join("`, `")
            );
        }
        core
    }
}

pub(super) fn export(problem: &Problem<'_>, control: &Control) -> Result<String, String> {
    let (evaluator, facts) = encode(problem, control, FULL, &[], None)?;
    let values = &evaluator.values;
    let mut writer = Writer::new(values, strings(values, &facts), false);
    values.axioms.iter().chain(&facts).for_each(|&fact| writer.assert(values, fact));
    Ok(format!(
        "; `unsat` means that no model exists, of any size. Any other answer means nothing.\n(set-logic ALL)\n{}(check-sat)\n",
        writer.out
    ))
}
