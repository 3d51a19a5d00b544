//! One Z3 solver, with the formulas that it has been told and the values that it gives.
//!
//! Over a bounded universe, Z3 sees no quantifier. One that must be true gets a witness. One that must
//! be false is left out until a model breaks it, and then gains the instance that does.

use super::transcript::Transcript;
use super::{Assignment, Control, FALSE, Head, Strings, Substitution, Term, Terms, Writer};
use hashbrown::{HashMap, HashSet};
use std::cell::RefCell;
use std::rc::Rc;
use z3::ast::Bool;
use z3::{Params, SatResult};

/// The instances that one question may add.
const INSTANCES: usize = 400;

/// About so many bytes of text, in whole lines, go to Z3 at first and then at a time. It cannot be stopped while it
/// reads them, and it reads ever more slowly.
const PIECES: [usize; 2] = [1 << 19, 1 << 15];

/// How Z3 is to go about its work.
#[derive(Clone, Copy, Default)]
pub struct Tuning {
    pub seed: u32,
    /// The units of work that one check may take. They are the same on every machine.
    pub resources: u32,
    /// Whether quantifiers are over all sizes, and so are Z3's to handle.
    pub is_unbounded: bool,
    /// Whether Z3 rewrites the whole formula before it searches.
    pub rewrites: bool,
    /// Whether it instantiates quantifiers only by their triggers, and never from a candidate model.
    pub only_matches: bool,
    /// Whether it hands its theories only the atoms that the formula's truth rests on.
    pub is_selective: bool,
}

pub enum Answer {
    Satisfiable(Assignment),
    /// With the assumptions that it rests on.
    Unsatisfiable(Vec<Term>),
    Unknown(String),
}

thread_local! {
    /// The solvers that are freed only as their thread ends.
    static ABANDONED: RefCell<Vec<Rc<z3::Solver>>> = const { RefCell::new(Vec::new()) };
}

/// Z3's solver. Freeing a large one takes seconds, so that is put off if the work is [late](Control::is_late).
struct Solver(Rc<z3::Solver>, Control);

impl std::ops::Deref for Solver {
    type Target = z3::Solver;

    fn deref(&self) -> &z3::Solver {
        &self.0
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        if self.1.is_late() {
            ABANDONED.with_borrow_mut(|abandoned| abandoned.push(self.0.clone()));
        }
    }
}

pub struct Session {
    solver: Solver,
    writer: Writer,
    pub tuning: Tuning,
    control: Control,
    /// How many of the axioms it has been told.
    axioms: usize,
    /// The terms that have been asserted, or are in one that has, each with whether as true.
    polarities: HashSet<(Term, bool)>,
    has_quantifiers: bool,
    /// The quantifiers that a formula may need to be false.
    denied: Vec<Term>,
    /// The constant that stands for each assumption.
    assumptions: HashMap<Term, Bool>,
    transcript: Option<Transcript>,
}

impl Session {
    /// A solver that knows the axioms and some formulas. Later ones must make do with `strings`.
    pub fn new(
        terms: &mut Terms,
        formulas: &[Term],
        strings: Strings,
        tuning: Tuning,
        control: &Control,
    ) -> Session {
        let mut session = Session {
            solver: Solver(Rc::new(z3::Solver::new()), control.clone()),
            writer: Writer::new(terms, strings, !tuning.is_unbounded),
            tuning,
            control: control.clone(),
            axioms: 0,
            polarities: HashSet::new(),
            has_quantifiers: !tuning.is_unbounded && terms.nodes().any(|node| node.head == Head::Exists),
            denied: Vec::new(),
            assumptions: HashMap::new(),
            transcript: Transcript::open(),
        };
        formulas.iter().for_each(|&formula| session.assert(terms, formula));
        session
    }

    pub fn assert(&mut self, terms: &mut Terms, formula: Term) {
        self.writer.assert(terms, formula);
        let mut pending = if self.has_quantifiers { vec![(formula, true)] } else { Vec::new() };
        while let Some((term, is_true)) = pending.pop() {
            let operands = terms[term].operands.clone();
            match terms[term].head {
                _ if !self.polarities.insert((term, is_true)) => {}
                Head::Exists if is_true => {
                    let witness: Vec<Term> = operands[1..].iter().map(|_| terms.flag()).collect();
                    let instance = Self::instance(terms, term, &witness);
                    let meaning = terms.implies(term, instance);
                    self.writer.assert(terms, meaning);
                    pending.push((instance, true));
                }
                Head::Exists => self.denied.push(term),
                Head::And | Head::Or => pending.extend(operands.iter().map(|&operand| (operand, is_true))),
                Head::Not | Head::AtMost(_) => {
                    pending.extend(operands.iter().map(|&operand| (operand, !is_true)))
                }
                _ => pending.extend(operands.iter().flat_map(|&operand| [(operand, true), (operand, false)])),
            }
        }
    }

    fn instance(terms: &mut Terms, quantifier: Term, values: &[Term]) -> Term {
        let operands = terms[quantifier].operands.clone();
        terms.substitute(
            operands[values.len()],
            &mut Substitution::new(operands.iter().copied().zip(values.iter().copied())),
        )
    }

    /// Whether the formulas and some assumptions can all be true, with each quantifier that must be
    /// false taken at its known instances.
    pub fn check(&mut self, terms: &mut Terms, assumptions: &[Term]) -> Answer {
        for &assumption in assumptions {
            if !self.assumptions.contains_key(&assumption) {
                let flag = terms.flag();
                let meaning = terms.implies(flag, assumption);
                self.assumptions.insert(assumption, Bool::new_const(self.writer.prepare(terms, flag)));
                self.assert(terms, meaning);
            }
        }
        while let Some(&axiom) = terms.axioms.get(self.axioms) {
            self.axioms += 1;
            self.assert(terms, axiom);
        }
        if let Some(reason) = self.control.stop() {
            return Answer::Unknown(reason);
        }
        let mut parameters = Params::new();
        parameters.set_u32("rlimit", self.tuning.resources);
        parameters.set_u32("random_seed", self.tuning.seed);
        parameters.set_bool("ctrl_c", false);
        parameters.set_bool("combined_solver.ignore_solver1", !self.tuning.rewrites);
        if self.tuning.only_matches {
            parameters.set_bool("mbqi", false);
            // Guessing `false` keeps Z3 from making up objects that then need others.
            parameters.set_u32("phase_selection", 0);
        }
        parameters.set_u32("relevancy", if self.tuning.is_selective || self.has_quantifiers { 2 } else { 0 });
        let start = std::time::Instant::now();
        self.solver.set_params(&parameters);
        if let Some(refusal) = self.send() {
            return Answer::Unknown(self.control.stop().unwrap_or(refusal));
        }
        let flags: Vec<Bool> =
            assumptions.iter().map(|assumption| self.assumptions[assumption].clone()).collect();
        let (sending, result) = (start.elapsed(), self.solver.check_assumptions(&flags));
        if let Some(transcript) = &mut self.transcript {
            let size = if self.tuning.is_unbounded { "for all sizes" } else { "bounded" };
            let what = format!("{result:?}, {size}, {} terms, limit {}", terms.len(), self.tuning.resources);
            transcript.check(&what, &flags, [sending, start.elapsed()]);
        }
        // Once interrupted, Z3 may have answered for only a part of the formula.
        if let Some(reason) = self.control.stop() {
            return Answer::Unknown(reason);
        }
        match result {
            SatResult::Sat if let Some(model) = self.solver.get_model() => {
                Answer::Satisfiable(Assignment::new(model, &self.writer))
            }
            SatResult::Unsat => {
                let core = self.solver.get_unsat_core();
                Answer::Unsatisfiable(
                    assumptions
                        .iter()
                        .zip(&flags)
                        .filter(|(_, flag)| core.contains(flag))
                        .map(|(assumption, _)| *assumption)
                        .collect(),
                )
            }
            _ => Answer::Unknown(match self.solver.get_reason_unknown().unwrap_or_default() {
                reason if reason.contains("resource") || reason.contains("cancel") => {
                    "the solver reached its limit of work".into()
                }
                reason => format!("the solver gave up: {reason}"),
            }),
        }
    }

    /// Hands Z3 what has been written. It reports a refusal only by leaving the text out, so the text
    /// ends with one more assertion, to look for.
    fn send(&mut self) -> Option<String> {
        if self.writer.out.is_empty() {
            return None;
        }
        let count = |solver: &z3::Solver| solver.get_assertions().len();
        let (text, before) = (std::mem::take(&mut self.writer.out), count(&self.solver));
        let expected = before + text.matches("(assert ").count();
        self.transcript.iter_mut().for_each(|transcript| transcript.write(&text));
        let mut rest = &text[..];
        while !rest.is_empty() && self.control.stop().is_none() {
            let size = PIECES[usize::from(rest.len() < text.len())];
            let line_end = rest.bytes().skip(size).position(|byte| byte == b'\n');
            let piece;
            (piece, rest) = rest.split_at(line_end.map_or(rest.len(), |end| size + end + 1));
            self.solver.from_string(piece);
        }
        if !rest.is_empty() {
            return self.control.stop();
        }
        (count(&self.solver) < expected).then(|| "the solver refused the formula".into())
    }

    /// Adds an instance of each quantifier that an assignment takes to be false and is not, and says
    /// whether there was any.
    pub fn refine(&mut self, terms: &mut Terms, assignment: &mut Assignment) -> Result<bool, String> {
        let mut is_refined = false;
        for quantifier in self
            .denied
            .clone()
            .into_iter()
            .filter(|&quantifier| !assignment.takes_as_true(quantifier))
            .collect::<Vec<_>>()
        {
            let variables = terms[quantifier].operands.len() - 1;
            let (mut bound, mut constants) = (HashSet::<Term>::new(), Vec::new());
            terms.visit([quantifier], |term| {
                match (&terms[term].head, terms[term].operands.split_last()) {
                    (Head::Exists, Some((_, variables))) => bound.extend(variables),
                    (Head::Apply(_), _) => constants.push(term),
                    _ => {}
                }
                true
            });
            let values: Vec<(Term, Term)> = constants
                .into_iter()
                .filter(|constant| !bound.contains(constant))
                .map(|constant| (constant, assignment.value(terms, constant)))
                .collect();
            let witness: Vec<Term> = (0..variables).map(|_| terms.flag()).collect();
            let open = Self::instance(terms, quantifier, &witness);
            let closed = terms.substitute(open, &mut Substitution::new(values));
            if let Some(mut found) = self.solve_alone(terms, closed)? {
                let values: Vec<Term> = witness.iter().map(|&flag| found.value(terms, flag)).collect();
                let instance = Self::instance(terms, quantifier, &values);
                let meaning = terms.implies(instance, quantifier);
                is_refined |= !self.polarities.contains(&(meaning, true));
                self.assert(terms, meaning);
            }
        }
        Ok(is_refined)
    }

    /// A formula on its own, with its quantifiers' full meaning.
    fn solve_alone(&self, terms: &mut Terms, formula: Term) -> Result<Option<Assignment>, String> {
        if formula == FALSE {
            return Ok(None);
        }
        let strings = Strings::needed(terms, [formula], Strings::Theory);
        let mut session = Session {
            axioms: terms.axioms.len(),
            ..Session::new(terms, &[formula], strings, self.tuning, &self.control)
        };
        for _ in 0..INSTANCES {
            match session.check(terms, &[]) {
                Answer::Satisfiable(mut assignment) => {
                    if !session.refine(terms, &mut assignment)? {
                        return Ok(Some(assignment));
                    }
                }
                Answer::Unsatisfiable(_) => return Ok(None),
                Answer::Unknown(reason) => return Err(reason),
            }
        }
        Err("a quantifier needed too many instances".into())
    }
}
