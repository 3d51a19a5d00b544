//! Random terms, built twice: node by node, and by the constructors that fold. Both must have one value, under
//! substitution too, and Z3 must read their text as having that value.

use super::expressions::NODES;
use super::interpretation::{Datum, Formula, Interpretation};
use super::ratio::Ratio;
use super::{random, scaled};
use crate::formula::{Builtin, Head, Range, Sort, Strings, Term, UNBOUNDED, Writer};
use crate::value::Values;
use backchain_lang::core::{Expr, Metamodel, Query};
use backchain_model::Model;
use fastrand::Rng;

/// The sort of each input, and its range. The first few are variables, which quantifiers bind too.
const INPUTS: [(Sort, Option<Range>); 10] = [
    (Sort::Bool, None),
    (Sort::Bool, None),
    (Sort::Bool, None),
    (Sort::Int, None),
    (Sort::Int, None),
    (Sort::Int, Some((-2, 3))),
    (Sort::Int, Some((0, 1 << 70))),
    (Sort::Real, None),
    (Sort::Text, None),
    (Sort::Text, None),
];
const VARIABLES: usize = 5;

const SORTS: [Sort; 4] = [Sort::Bool, Sort::Int, Sort::Real, Sort::Text];

/// Two tables of terms, which begin with the same inputs.
struct Twins {
    plain: Values,
    folded: Values,
    inputs: Vec<Term>,
    random: Rng,
    /// Whether to keep to truth values, so that quantifiers often meet.
    is_logical: bool,
}

fn constant(sort: Sort, range: Option<Range>, random: &mut Rng) -> Head {
    let (low, high) = range.unwrap_or(UNBOUNDED);
    match sort {
        Sort::Int if random.usize(..8) == 0 => Head::Int(
            random.choice([i64::MAX.into(), i64::MIN.into(), 1 << 70, 300i128]).unwrap().clamp(low, high),
        ),
        Sort::Int => Head::Int(random.i128(-2..4).clamp(low, high)),
        Sort::Real => {
            Head::Real(random.choice([0.0, -0.0, 1.0, -1.5, 0.1, 1e300, 5e-324f64]).unwrap().to_bits())
        }
        Sort::Text => {
            Head::Text(random.choice(["", "a", "ab", "b", "\"\\u{41}", "\u{e9}", "12"]).unwrap().into())
        }
        Sort::Bool | Sort::Object => Head::Bool(random.bool()),
    }
}

fn datum(constant: &Head) -> Datum {
    match constant {
        Head::Bool(value) => Datum::Bool(*value),
        Head::Int(value) => Datum::Int(*value),
        Head::Real(bits) => Datum::Real(Ratio::of(f64::from_bits(*bits)).into()),
        Head::Text(text) => Datum::Text((**text).into()),
        other => panic!("{other:?} is no constant"),
    }
}

impl Twins {
    fn new(seed: u64) -> Twins {
        let mut inputs = Vec::new();
        let [plain, folded] = [(); 2].map(|()| {
            let mut values = Values::new();
            let input = |(index, &(sort, range))| {
                if index < VARIABLES { values.variable(sort) } else { values.fresh(sort, range) }
            };
            inputs = INPUTS.iter().enumerate().map(input).collect();
            values
        });
        Twins { plain, folded, inputs, random: Rng::with_seed(seed), is_logical: false }
    }

    fn leaf(&mut self, sort: Sort) -> [Term; 2] {
        if self.random.usize(..5) < 3 {
            let inputs: Vec<Term> =
                self.inputs.iter().copied().filter(|&input| self.plain[input].sort == sort).collect();
            return [self.random.choice(inputs).unwrap(); 2];
        }
        let head = constant(sort, None, &mut self.random);
        let range = if let Head::Int(value) = head { (value, value) } else { UNBOUNDED };
        [&mut self.plain, &mut self.folded].map(|values| values.make(head.clone(), &[], sort, range))
    }

    /// A term as it is written, and as it folds.
    fn term(&mut self, sort: Sort, depth: usize) -> [Term; 2] {
        use Sort::{Bool, Int, Real, Text};
        if depth == 0 || self.random.usize(..6) == 0 {
            return self.leaf(sort);
        }
        let (any, tests) = (self.random.choice(SORTS).unwrap(), vec![Bool; self.random.usize(2..5)]);
        let named = |builtin, sorts: &[Sort]| (Head::Named(builtin), sorts.to_vec());
        let mut forms = match sort {
            Bool | Sort::Object => vec![
                (Head::Not, vec![Bool]),
                (Head::And, tests.clone()),
                (Head::Or, tests.clone()),
                (Head::AtMost(self.random.u32(..3)), tests),
                (Head::Exists, vec![Bool]),
                (Head::Exists, vec![Bool]),
                (Head::Equal, vec![any; 2]),
                (Head::Equal, vec![Bool; 2]),
                (Head::Equal, vec![Int; 2]),
                (Head::LessOrEqual, vec![Int; 2]),
                (Head::LessOrEqual, vec![Int; 2]),
                (Head::LessOrEqual, vec![Real; 2]),
                (Head::TextLess, vec![Text; 2]),
                named(self.random.choice([Builtin::IsPrefix, Builtin::IsSuffix]).unwrap(), &[Text; 2]),
            ],
            Int => vec![
                (Head::Count, tests),
                (Head::Add, vec![Int; 2]),
                (Head::Add, vec![Int; 2]),
                (Head::Multiply, vec![Int; 2]),
                (Head::Length, vec![Text]),
                named(self.random.choice([Builtin::Div, Builtin::Mod]).unwrap(), &[Int; 2]),
                if self.random.bool() {
                    named(Builtin::IndexOf, &[Text, Text, Int])
                } else {
                    named(Builtin::Floor, &[Real])
                },
            ],
            Real => vec![
                (Head::Add, vec![Real; 2]),
                (Head::Multiply, vec![Real; 2]),
                (Head::ToReal, vec![Int]),
                named(Builtin::Divide, &[Real; 2]),
            ],
            Text => vec![named(Builtin::Concatenate, &[Text; 2]), named(Builtin::Extract, &[Text, Int, Int])],
        };
        forms.push((Head::Ite, vec![Bool, sort, sort]));
        forms.retain(|(_, sorts)| !self.is_logical || sorts.iter().all(|&sort| sort == Bool));
        let (head, sorts) = self.random.choice(forms).unwrap();
        let mut operands: Vec<[Term; 2]> = sorts.into_iter().map(|sort| self.term(sort, depth - 1)).collect();
        if head == Head::Exists {
            operands.insert(0, [self.inputs[self.random.usize(..3)]; 2]);
        } else if let Head::Named(Builtin::Div | Builtin::Mod) = head {
            for [plain, folded] in &mut operands {
                let [zero, minus] = [0, -1].map(|value| self.plain.int(value));
                let negated = self.plain.make(Head::Multiply, &[minus, *plain], Int, UNBOUNDED);
                let is_positive = self.plain.make(Head::LessOrEqual, &[zero, *plain], Bool, UNBOUNDED);
                *plain = self.plain.make(Head::Ite, &[is_positive, *plain, negated], Int, UNBOUNDED);
                *folded = self.folded.absolute(*folded);
            }
        } else if head == Head::Ite && sort == Int && self.random.bool() {
            // Two steps from one term are folded in a way of their own.
            let base = self.term(Int, depth - 1);
            for operand in &mut operands[self.random.usize(1..3)..] {
                *operand = [
                    self.plain.make(Head::Add, &[base[0], operand[0]], Int, UNBOUNDED),
                    self.folded.add(base[1], operand[1]),
                ];
            }
        }
        let [plain, folded] =
            [0, 1].map(|twin| operands.iter().map(|operand| operand[twin]).collect::<Vec<Term>>());
        let folded = match head {
            Head::Named(Builtin::Concatenate) => self.folded.concatenate(folded[0], folded[1]),
            _ => self.folded.folded(head.clone(), &folded, sort, UNBOUNDED),
        };
        [self.plain.make(head, &plain, sort, UNBOUNDED), folded]
    }

    fn constants(&mut self) -> Vec<Head> {
        INPUTS.iter().map(|&(sort, range)| constant(sort, range, &mut self.random)).collect()
    }
}

/// The value of a term at some inputs, unless a number is too large.
fn value(formula: &mut Formula<'_>, inputs: &[Term], data: &[Datum], term: Term) -> Option<Datum> {
    let model = Model::new(formula.query.source.clone());
    let mut at = Interpretation::new(formula, &model);
    for (points, datum) in at.points.iter_mut().zip(&data[VARIABLES..]) {
        points.push((Vec::new(), datum.clone()));
    }
    let value = at.with(&inputs[..VARIABLES], data, |at| at.value(term));
    assert!(at.is_in_doubt || at.stray.is_none(), "a term leaves its range");
    (!at.is_in_doubt).then_some(value)
}

fn formula(values: Values, query: &Query) -> Formula<'_> {
    Formula { values, query, occurrences: Vec::new(), programs: Default::default() }
}

fn no_query() -> Query {
    Metamodel::parse("m", NODES).unwrap().query(Expr::null())
}

#[test]
fn folding_and_substitution_keep_the_value_of_a_term() {
    let (query, mut seeds) = (no_query(), random());
    for seed in (0..scaled(4000)).map(|_| seeds.u64(..)) {
        let mut twins = Twins::new(seed);
        twins.is_logical = seed % 3 == 0;
        let (sorts, variables) = if twins.is_logical { (1, 3) } else { (SORTS.len(), VARIABLES) };
        let sort = if twins.random.bool() { Sort::Bool } else { SORTS[twins.random.usize(..sorts)] };
        let replaced = twins.random.usize(..variables);
        let depth = twins.random.usize(2..5);
        let ([plain, folded], replacement) = (twins.term(sort, depth), twins.term(INPUTS[replaced].0, 1));
        let instance = twins.folded.instance(folded, &[twins.inputs[replaced]], &[replacement[1]]);
        let points: Vec<Vec<Datum>> = (0..4).map(|_| twins.constants().iter().map(datum).collect()).collect();
        let (inputs, [mut written, mut made]) =
            (twins.inputs, [twins.plain, twins.folded].map(|each| formula(each, &query)));
        for data in points {
            let mut moved = data.clone();
            let Some(datum) = value(&mut written, &inputs, &data, replacement[0]) else { continue };
            moved[replaced] = datum;
            for (point, term) in [(&data, folded), (&moved, instance)] {
                let both =
                    value(&mut written, &inputs, point, plain).zip(value(&mut made, &inputs, &data, term));
                assert!(both.as_ref().is_none_or(|(a, b)| a == b), "seed {seed}: {both:?} at {data:?}");
            }
        }
    }
}

#[test]
fn z3_reads_the_text_of_a_term_as_having_its_value() {
    let (query, mut seeds, mut refuted) = (no_query(), random(), 0);
    let count = scaled(150);
    for seed in (0..count).map(|_| seeds.u64(..)) {
        let mut twins = Twins::new(seed);
        let ([term, _], constants) = (twins.term(Sort::Bool, 3), twins.constants());
        let (inputs, mut written) = (twins.inputs, formula(twins.plain, &query));
        let data: Vec<Datum> = constants.iter().map(datum).collect();
        let Some(truth) = value(&mut written, &inputs, &data, term) else { continue };
        let values = &mut written.values;
        let pin = |(&input, head): (&Term, Head)| {
            let sort = values[input].sort;
            let constant = values.make(head, &[], sort, UNBOUNDED);
            values.make(Head::Equal, &[input, constant], Sort::Bool, UNBOUNDED)
        };
        let pins: Vec<Term> = inputs.iter().zip(constants).map(pin).collect();
        for (claim, is_true) in
            [(term, true), (values.make(Head::Not, &[term], Sort::Bool, UNBOUNDED), false)]
        {
            let body = values.make(Head::And, &[&pins[..], &[claim]].concat(), Sort::Bool, UNBOUNDED);
            let closed =
                values.make(Head::Exists, &[&inputs[..VARIABLES], &[body]].concat(), Sort::Bool, UNBOUNDED);
            let full = if seed % 4 == 0 { Strings::Theory } else { Strings::Sequences };
            let mut writer = Writer::new(values, Strings::needed(values, [closed], full), false);
            writer.assert(values, closed);
            let (solver, mut limit) = (z3::Solver::new(), z3::Params::new());
            limit.set_u32("rlimit", 100_000);
            limit.set_bool("combined_solver.ignore_solver1", true);
            solver.set_params(&limit);
            solver.from_string(writer.out.as_str());
            assert_eq!(
                solver.get_assertions().len(),
                writer.out.matches("(assert ").count(),
                "{}",
                writer.out
            );
            let is_refuted = solver.check() == z3::SatResult::Unsat;
            assert!(
                !is_refuted || Datum::Bool(is_true) != truth,
                "seed {seed}: it is true, and Z3 refutes\n{}",
                writer.out
            );
            refuted += usize::from(is_refuted);
        }
    }
    assert!(refuted * 10 > count * 8, "Z3 refutes only {refuted} of {count} that are false");
}
