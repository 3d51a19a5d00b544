//! An operation that has no encoding gets an unknown result. Each model that gets it wrong yields a refinement
//! lemma, which gives its true value at one point.

use super::Exact;
use crate::formula::{Assignment, FALSE, Restriction, Sort, TRUE, Term, Terms};
use crate::symbolic::operations::Outcomes;
use crate::symbolic::{Evaluator, unknown};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_engine::{Program, Value, fold};
use backchain_lang::core::{Expr, ExprKind, Kind, Literal, Op, Query, Type};
use backchain_model::Model;

/// The elements that an unknown list may have.
const LISTED: i128 = 6;

/// The most points at which an application gets a lemma before any model is wrong about it.
const POINTS: usize = 256;

/// An application whose result is learnt point by point.
pub(super) struct Pending {
    expr: Expr,
    operands: Vec<Sym>,
    result: Sym,
}

impl Evaluator<'_, Exact<'_>> {
    /// Any value of a type.
    fn arbitrary(&mut self, ty: &Type, outcomes: &Outcomes) -> Sym {
        let choice = &mut |values: &mut Values, _, sort, range| values.fresh(sort, range);
        let own = if let Some(plain) = unknown::plain(&mut self.values, ty, choice) {
            plain
        } else if let Type::Collection(Some(kind), element) = ty {
            self.universe.note_bound(format!("{LISTED} elements in a list that `split` or the like gives"));
            let length = self.values.fresh(Sort::Int, Some((0, LISTED)));
            let items = (0..LISTED).map(|index| {
                let position = self.values.int(index);
                Item::new(self.values.less(position, length), self.arbitrary(element, &Outcomes::ELEMENT))
            });
            let all = Collection::listed(*kind, items);
            self.values.collection(all)
        } else {
            self.give_up("a value that is not plain cannot be left unknown");
            Values::NULL
        };
        outcomes.around(&mut self.values, own, choice)
    }

    /// A node that has no encoding.
    pub(super) fn learnt(&mut self, expr: &Expr, operands: Option<&[Sym]>) -> Sym {
        self.note_approximation(expr);
        self.notes.needs_listing |= self.encoding.witnesses.is_choosing();
        let may_be_real = |ty: &Type| matches!(ty, Type::Real | Type::Any);
        self.notes.spells_reals |=
            matches!(expr.kind(), ExprKind::Op(Op::ToString, _) | ExprKind::Native(..))
                && expr.children().any(|operand| operand.ty().mentions(&may_be_real));
        let (ExprKind::Op(..) | ExprKind::Native(..), Some(operands)) = (expr.kind(), operands) else {
            self.give_up("a loop has no encoding");
            return Values::INVALID;
        };
        let is_same = |other: &&Pending| {
            other.operands == operands && other.expr.with_children(expr.children().cloned()) == *expr
        };
        if let Some(known) = self.encoding.pending.iter().find(is_same) {
            return known.result;
        }
        let outcomes = Outcomes::of(&mut self.values, expr, Some(operands));
        let result = self.arbitrary(expr.ty(), &outcomes);
        self.encoding.pending.push(Pending { expr: expr.clone(), operands: operands.to_vec(), result });
        // With constant operands, the lemma can come before any model does.
        for point in self.points(operands).unwrap_or_default() {
            if let Some(lemma) = self.lemma(self.encoding.pending.len() - 1, &point, &mut |_, term| term) {
                self.values.restrict(Restriction::Refinement, lemma);
            }
        }
        result
    }

    /// Each list of constants that some operands may be, if those are few.
    fn points(&mut self, operands: &[Sym]) -> Option<Vec<Vec<Sym>>> {
        operands.iter().try_fold(vec![Vec::new()], |points, &operand| {
            let choices = self.constants(operand).filter(|choices| choices.len() * points.len() <= POINTS)?;
            let longer = |point: &Vec<Sym>| -> Vec<Vec<Sym>> {
                choices.iter().map(|(_, value)| [&point[..], &[*value]].concat()).collect()
            };
            Some(points.iter().flat_map(longer).collect())
        })
    }

    /// What a pending application gives at the point that some operands have.
    fn lemma(
        &mut self,
        index: usize,
        at: &[Sym],
        value_of: &mut dyn FnMut(&mut Terms, Term) -> Term,
    ) -> Option<Term> {
        let whole = self.values.collection(Collection::listed(
            Kind::Sequence,
            at.iter().map(|&operand| Item::new(TRUE, operand)),
        ));
        let point = self.values.concrete(&self.values.cases(whole)[0].1, value_of)?;
        let Pending { expr, operands, result } = &self.encoding.pending[index];
        let (operands, result) = (operands.clone(), *result);
        let value = match expr.kind() {
            ExprKind::Op(op, _) => fold(*op, point.elements())?,
            _ => {
                let call = expr.with_children(
                    point
                        .elements()
                        .iter()
                        .map(|value| value.expr().unwrap_or_else(|| Literal::Invalid.into())),
                );
                let schema = backchain_model::Schema::ecore();
                Program::new(&Query::new(schema.clone(), call)).evaluate(&Model::new(schema)).ok()?
            }
        };
        let is_there: Vec<Term> = operands
            .iter()
            .zip(point.elements())
            .map(|(&operand, constant)| self.is_just(operand, constant))
            .collect();
        let has_it = self.is_just(result, &value);
        let is_there = self.values.all(is_there);
        // Once the evaluator has given up, its terms mean nothing.
        (!self.is_over()).then(|| self.values.implies(is_there, has_it))
    }

    /// Whether a value is a constant in every way: not 1.0 for 1, nor a set in another order.
    fn is_just(&mut self, value: Sym, constant: &Value) -> Term {
        let mut ways = Vec::new();
        for (guard, atom) in self.values.cases(value).iter() {
            let tests = match (atom, constant) {
                (Atom::Collection(all), Value::Collection(kind, elements)) if all.kind == *kind => {
                    let (size, packed) = (self.size(all), self.values.packed(&all.items));
                    let mut tests = vec![self.values.equals_int(size, elements.len() as i128)];
                    tests.extend(
                        packed.iter().zip(elements).map(|(item, each)| self.is_just(item.value, each)),
                    );
                    tests
                }
                (Atom::Tuple(own), Value::Tuple(parts)) if own.len() == parts.len() => {
                    parts.iter().map(|(name, part)| self.is_just(atom.part(name), part)).collect()
                }
                (Atom::Plain(term), _) => {
                    let (sort, constant) = (self.values[*term].sort, self.values.constant(constant));
                    vec![
                        self.values
                            .term(constant, sort)
                            .map_or(FALSE, |(_, other)| self.values.equal(*term, other)),
                    ]
                }
                (Atom::Invalid, Value::Invalid) | (Atom::Null, Value::Null) => Vec::new(),
                (Atom::Enum(own), Value::Enum(name)) if own == name => Vec::new(),
                _ => continue,
            };
            ways.push(self.values.all(tests.into_iter().chain([*guard])));
        }
        self.values.any(ways)
    }

    /// The lemmas that an assignment has not learnt.
    pub fn refinements(&mut self, assignment: &mut Assignment) -> Vec<Term> {
        let all = (0..self.encoding.pending.len()).filter_map(|index| {
            let operands = self.encoding.pending[index].operands.clone();
            self.lemma(index, &operands, &mut |terms, term| assignment.value(terms, term))
                .filter(|&lemma| !assignment.holds(&mut self.values, lemma))
        });
        all.collect()
    }
}
