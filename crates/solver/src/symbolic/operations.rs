//! Which operations have an encoding, and on what.
//!
//! Each family here is matched exhaustively where it is encoded. An operation that is in no family is left
//! unknown, within what the table of operations says of it. So a new operation needs no code here to be sound.

#![deny(clippy::wildcard_enum_match_arm)]

use super::families::{Aggregate, ByPosition, Equality, OnCollection, OnMap, OnTwo, Reflection};
use super::{Encoding, Env, Evaluator};
use crate::formula::{FALSE, Sort, Term};
use crate::value::{Atom, Sym, Values};
use backchain_lang::core::{Expr, ExprKind, Op, Operand};

/// Whether an operand takes a value of some form. `None` if that cannot be told.
fn takes(values: &Values, operand: Operand, atom: &Atom) -> Option<bool> {
    let sort = values.sort_of(atom);
    Some(match operand {
        _ if *atom == Atom::Invalid => false,
        _ if *atom == Atom::Null => operand.takes_null(),
        Operand::Any => true,
        _ if matches!(atom, Atom::Unknown(_)) => return None,
        Operand::Logical | Operand::Condition => sort == Some(Sort::Bool),
        Operand::Number => matches!(sort, Some(Sort::Int | Sort::Real)),
        Operand::Integer => sort == Some(Sort::Int),
        Operand::String => sort == Some(Sort::Text),
        Operand::Collection => matches!(atom, Atom::Collection(_)),
        Operand::Numbers if matches!(atom, Atom::Collection(_)) => return None,
        Operand::Numbers => false,
        Operand::Map => matches!(atom, Atom::Map(_)),
        Operand::Object => matches!(atom, Atom::Object(_)),
    })
}

/// Whether an operation is `invalid` on all lists of so many operands that begin with these.
pub(super) fn refuses(values: &Values, op: Op, count: usize, first: &[Atom]) -> bool {
    op.signature().forms.iter().all(|form| {
        form.operands.len() != count
            || form
                .operands
                .iter()
                .zip(first)
                .any(|(operand, atom)| takes(values, *operand, atom) == Some(false))
    })
}

/// What the table of operations says of the result of a node that has no encoding.
pub(super) struct Outcomes {
    /// Where it is not `invalid`.
    pub is_total: Term,
    pub may_be_null: bool,
}

impl Outcomes {
    pub const ANY: Outcomes = Outcomes { is_total: FALSE, may_be_null: true };

    pub fn of(values: &mut Values, expr: &Expr, operands: Option<&[Sym]>) -> Outcomes {
        let (ExprKind::Op(op, _), Some(operands)) = (expr.kind(), operands) else { return Outcomes::ANY };
        let mut ways = Vec::new();
        for form in op.signature().forms {
            if form.is_total && form.operands.len() == operands.len() {
                let fitting = form.operands.iter().zip(operands).map(|(&operand, &value)| {
                    let mut taken = values.cases(value).to_vec();
                    taken.retain(|(_, atom)| takes(values, operand, atom) == Some(true));
                    values.guard(value, |atom| taken.iter().any(|(_, other)| other == atom))
                });
                let fitting: Vec<Term> = fitting.collect();
                ways.push(values.all(fitting));
            }
        }
        Outcomes { is_total: values.any(ways), may_be_null: op.signature().can_be_null() }
    }
}

impl<E: Encoding> Evaluator<'_, E> {
    /// A strict operation on operands that are valid; `None` if it has no encoding.
    pub(super) fn operation(&mut self, expr: &Expr, op: Op, operands: &[Sym], env: &mut Env) -> Option<Sym> {
        if let Some(equality) = Equality::of(op) {
            let equal = self.equal(operands[0], operands[1]);
            let result = match equality {
                Equality::Equal => equal,
                Equality::NotEqual => self.values.not(equal),
            };
            return Some(self.values.plain(result));
        }
        let (&receiver, arguments) = operands.split_first()?;
        let is_ordered = self.encoding.keeps_order(expr);
        self.by_case(receiver, |evaluator, atom| {
            if refuses(&evaluator.values, op, operands.len(), std::slice::from_ref(atom)) {
                Some(Values::INVALID)
            } else if let Some(reflection) = Reflection::of(op) {
                evaluator.reflect(reflection, atom, is_ordered)
            } else if op == Op::ToString && matches!(atom, Atom::Object(_)) {
                evaluator.reflect(Reflection::TypeName, atom, false)
            } else if let Some(folded) = evaluator.folded(op, atom, arguments) {
                Some(folded)
            } else if let Atom::Map(all) = atom {
                evaluator.on_map(OnMap::of(op)?, all, arguments)
            } else if let Atom::Collection(all) = atom {
                if let Some(op) = OnCollection::of(op) {
                    evaluator.on_collection(expr, op, all, arguments)
                } else if let Some(op) = OnTwo::of(op) {
                    evaluator.by_case(arguments[0], |evaluator, other| {
                        let Atom::Collection(other) = other else { return Some(Values::INVALID) };
                        evaluator.on_two(op, all, other, is_ordered)
                    })
                } else if let Some(op) = ByPosition::of(op) {
                    evaluator.by_position(expr, op, all, arguments, env)
                } else {
                    evaluator.aggregate(expr, Aggregate::of(op)?, all, env)
                }
            } else {
                evaluator.on_scalars(op, &mut vec![atom.clone()], arguments)
            }
        })
    }
}
