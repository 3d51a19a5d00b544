//! One Z3 solver, with the formulas that it has been told and the values that it gives.
//!
//! Over a bounded universe, Z3 sees no quantifier. One that must be true gets a witness. One that must
//! be false is left out until a model breaks it, and then gains the instance that does.

use super::transcript::Transcript;
use super::{Control, FALSE, Function, Head, Sort, Strings, Substitution, T, TRUE, Terms, Writer};
use backchain_lang::core::Name;
use hashbrown::{HashMap, HashSet};
use z3::ast::{Bool, Dynamic};
use z3::{Params, SatResult};

/// The instances that one question may add.
const INSTANCES: usize = 400;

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
    Unsatisfiable(Vec<T>),
    Unknown(String),
}

pub struct Session {
    solver: z3::Solver,
    writer: Writer,
    pub tuning: Tuning,
    control: Control,
    /// How many of the axioms it has been told.
    axioms: usize,
    /// The terms that have been asserted, or are in one that has, each with whether as true.
    polarities: HashSet<(T, bool)>,
    has_quantifiers: bool,
    /// The quantifiers that a formula may need to be false.
    denied: Vec<T>,
    /// The constant that stands for each assumption.
    assumptions: HashMap<T, Bool>,
    transcript: Option<Transcript>,
}

impl Session {
    /// A solver that knows the axioms and some formulas. Later ones must make do with `strings`.
    pub fn new(
        terms: &mut Terms,
        formulas: &[T],
        strings: Strings,
        tuning: Tuning,
        control: &Control,
    ) -> Session {
        let mut session = Session {
            solver: z3::Solver::new(),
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

    pub fn assert(&mut self, terms: &mut Terms, formula: T) {
        self.writer.assert(terms, formula);
        let mut pending = if self.has_quantifiers { vec![(formula, true)] } else { Vec::new() };
        while let Some((term, is_true)) = pending.pop() {
            let operands = terms[term].operands.clone();
            match terms[term].head {
                _ if !self.polarities.insert((term, is_true)) => {}
                Head::Exists if is_true => {
                    let witness: Vec<T> = operands[1..].iter().map(|_| terms.flag()).collect();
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

    fn instance(terms: &mut Terms, quantifier: T, values: &[T]) -> T {
        let operands = terms[quantifier].operands.clone();
        terms.substitute(
            operands[values.len()],
            &mut Substitution::new(operands.iter().copied().zip(values.iter().copied())),
        )
    }

    /// Whether the formulas and some assumptions can all be true, with each quantifier that must be
    /// false taken at its known instances.
    pub fn check(&mut self, terms: &mut Terms, assumptions: &[T]) -> Answer {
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
        self.solver.from_string(text);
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
            let (mut bound, mut constants) = (HashSet::<T>::new(), Vec::new());
            terms.visit([quantifier], |term| {
                match (&terms[term].head, terms[term].operands.split_last()) {
                    (Head::Exists, Some((_, variables))) => bound.extend(variables),
                    (Head::Apply(_), _) => constants.push(term),
                    _ => {}
                }
                true
            });
            let values: Vec<(T, T)> = constants
                .into_iter()
                .filter(|constant| !bound.contains(constant))
                .map(|constant| (constant, assignment.value(terms, constant)))
                .collect();
            let witness: Vec<T> = (0..variables).map(|_| terms.flag()).collect();
            let open = Self::instance(terms, quantifier, &witness);
            let closed = terms.substitute(open, &mut Substitution::new(values));
            if let Some(mut found) = self.solve_alone(terms, closed)? {
                let values: Vec<T> = witness.iter().map(|&flag| found.value(terms, flag)).collect();
                let instance = Self::instance(terms, quantifier, &values);
                let meaning = terms.implies(instance, quantifier);
                is_refined |= !self.polarities.contains(&(meaning, true));
                self.assert(terms, meaning);
            }
        }
        Ok(is_refined)
    }

    /// A formula on its own, with its quantifiers' full meaning.
    fn solve_alone(&self, terms: &mut Terms, formula: T) -> Result<Option<Assignment>, String> {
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

/// Values for the constants of a formula.
pub struct Assignment {
    model: z3::Model,
    strings: Strings,
    literals: Vec<Name>,
    values: HashMap<T, T>,
    /// The string that each of Z3's values stands for, where those are no strings.
    names: HashMap<String, Name>,
    /// What a string constant should be called, if nothing else decides.
    pub hints: HashMap<T, Name>,
}

impl Assignment {
    fn new(model: z3::Model, writer: &Writer) -> Assignment {
        Assignment {
            model,
            strings: writer.strings,
            literals: writer.literals.clone(),
            values: HashMap::new(),
            names: HashMap::new(),
            hints: HashMap::new(),
        }
    }

    fn takes_as_true(&self, quantifier: T) -> bool {
        self.model
            .get_const_interp(&Bool::new_const(format!("t{}", quantifier.0)))
            .and_then(|value| value.as_bool())
            == Some(true)
    }

    pub fn holds(&mut self, terms: &mut Terms, term: T) -> bool {
        self.value(terms, term) == TRUE
    }

    /// The value of a term, as a constant. An operation that does not fold stays a term of constants.
    pub fn value(&mut self, terms: &mut Terms, term: T) -> T {
        if let Some(&known) = self.values.get(&term) {
            return known;
        }
        let value = match terms[term].head {
            _ if terms.is_constant(term) => return term,
            Head::Apply(function) => self.constant(terms, term, function),
            Head::Exists => T(u32::from(self.takes_as_true(term))),
            _ => {
                let operands: Vec<T> = terms[term]
                    .operands
                    .clone()
                    .iter()
                    .map(|&operand| backchain_lang::core::deeper(|| self.value(terms, operand)))
                    .collect();
                terms.rebuilt(term, &operands)
            }
        };
        self.values.insert(term, value);
        value
    }

    fn raw(&self, name: String, sort: Sort) -> Option<Dynamic> {
        let sort = match (sort, self.strings) {
            (Sort::Bool, _) => z3::Sort::bool(),
            (Sort::Int, _) => z3::Sort::int(),
            (Sort::Real, _) | (Sort::Text, Strings::Ranks) => z3::Sort::real(),
            (Sort::Text, Strings::Theory) => z3::Sort::string(),
            _ => z3::Sort::uninterpreted("Text".into()),
        };
        self.model.get_const_interp(&Dynamic::new_const(name, &sort))
    }

    fn constant(&mut self, terms: &mut Terms, term: T, function: Function) -> T {
        let (sort, range) = (terms[term].sort, terms[term].range);
        let raw = self.raw(Writer::function_name(terms, function), sort);
        match sort {
            Sort::Int => {
                terms.int(raw.and_then(|raw| raw.as_int()?.as_i128()).unwrap_or(0.clamp(range.0, range.1)))
            }
            Sort::Real => terms.real(raw.and_then(|raw| real(&raw)).unwrap_or(0.0)),
            Sort::Text => {
                let text = self.text(terms, term, raw);
                terms.text(text)
            }
            _ => T(u32::from(raw.and_then(|raw| raw.as_bool()?.as_bool()) == Some(true))),
        }
    }

    fn text(&mut self, terms: &Terms, term: T, raw: Option<Dynamic>) -> Name {
        let hint = self.hints.get(&term).cloned().unwrap_or_else(|| "text".into());
        let Some(raw) = raw else { return hint };
        if self.strings == Strings::Theory {
            return unescaped(&raw.as_string().and_then(|text| text.as_string()).unwrap_or_default()).into();
        } else if self.names.is_empty() {
            self.name_known(terms);
        }
        let is_free = |name: &Name| {
            self.literals.binary_search(name).is_err() && !self.names.values().any(|other| other == name)
        };
        let key = raw.to_string();
        let name = self.names.get(&key).cloned().or_else(|| {
            std::iter::once(hint.clone())
                .chain((2..).map(|number| format!("{hint}_{number}").into()))
                .find(is_free)
        });
        self.names.entry(key).or_insert(name.unwrap_or_default()).clone()
    }

    /// Names the values of the literals, and if strings are ranks, all the others to suit their order.
    fn name_known(&mut self, terms: &Terms) {
        if self.strings == Strings::Atoms {
            let known = self.literals.iter().enumerate().filter_map(|(index, literal)| {
                Some((self.raw(format!("s{index}"), Sort::Text)?.to_string(), literal.clone()))
            });
            return self.names = known.collect();
        }
        let functions = (0..terms.functions.len() as u32)
            .map(Function)
            .filter(|function| terms.functions[function.0 as usize].sort == Sort::Text);
        let mut ranks: Vec<(f64, String)> = functions
            .filter_map(|function| self.raw(Writer::function_name(terms, function), Sort::Text))
            .filter_map(|raw| Some((real(&raw)?, raw.to_string())))
            .collect();
        ranks.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranks.dedup();
        let gap = |rank: f64| (rank.ceil().max(0.0) as usize).min(self.literals.len());
        for group in ranks.chunk_by(|a, b| gap(a.0) == gap(b.0)) {
            let above = self.literals.get(gap(group[0].0));
            let below = gap(group[0].0).checked_sub(1).map_or("", |index| &self.literals[index]);
            let width = group.len().to_string().len();
            let stems = [
                "name".to_owned(),
                format!("{below}a"),
                format!("{below}0"),
                format!("{below} "),
                format!("{below}\t"),
            ];
            let stem = stems
                .iter()
                .find(|stem| {
                    stem.as_str() > below && above.is_none_or(|above| format!("{stem}:").as_str() < &**above)
                })
                .unwrap_or(&stems[4]);
            for (number, (rank, key)) in group.iter().enumerate() {
                let literal = above.filter(|_| *rank == gap(*rank) as f64);
                self.names.insert(
                    key.clone(),
                    literal.cloned().unwrap_or_else(|| format!("{stem}{:0width$}", number + 1).into()),
                );
            }
        }
    }
}

fn real(raw: &Dynamic) -> Option<f64> {
    let real = raw.as_real()?;
    let exact =
        real.as_rational().filter(|(above, below)| above.unsigned_abs().max(below.unsigned_abs()) < 1 << 53);
    exact
        .map(|(above, below)| above as f64 / below as f64)
        .or_else(|| real.approx(340).trim_end_matches('?').parse().ok())
        .filter(|value: &f64| value.is_finite())
}

/// A string as Z3 prints it, in which `\u{..}` is a character.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split("\\u{");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        match piece.split_once('}').and_then(|(code, rest)| Some((u32::from_str_radix(code, 16).ok()?, rest)))
        {
            Some((code, rest)) => format!("{text}{}{rest}", char::from_u32(code).unwrap_or('\u{e000}')),
            None => format!("{text}\\u{{{piece}"),
        }
    })
}
