//! The unlimited natural `*`. It is a literal of no enumeration, so arithmetic on it is `invalid`, and comparisons are
//! written to rank it above every number. Ecore stores it as -1.

use super::Checker;
use crate::Span;
use crate::core::{Expr, ExprKind, Literal, Op, Type};
use crate::syntax::tree::{Declared, TypeName, Word};

pub(super) fn unlimited() -> Expr {
    Literal::Enum("*".into()).into()
}

/// Whether an expression is the constant `*`.
pub(super) fn is_unlimited(value: &Expr) -> bool {
    matches!(value.as_literal(), Some(Literal::Enum(name)) if &**name == "*")
}

/// A number in place of a value if that is `*`, and else the value, which must be of a type.
fn replaced(value: Expr, number: i64, ty: Type) -> Expr {
    if is_unlimited(&value) {
        return Expr::integer(number);
    }
    value.shared("value", |value| {
        Expr::if_else(value.clone().with(Op::Equal, unlimited()), Expr::integer(number), value.cast(ty))
    })
}

impl Checker<'_> {
    fn may_be_unlimited(&self, value: &Expr) -> bool {
        self.learned.has_unlimited && matches!(value.ty(), Type::Any | Type::Enum(None))
    }

    /// Whether a variable is declared `UnlimitedNatural`, which otherwise means `Integer`, and may get `*`.
    pub(super) fn keeps_unlimited(&self, declared: &Declared, value: &Expr) -> bool {
        matches!(&declared.ty, Some(TypeName::Named(path)) if &*path.last.name == "UnlimitedNatural")
            && self.may_be_unlimited(value)
    }

    /// A value that is written with `*`, where an integer is wanted. Only Ecore's own declarations take it.
    pub(super) fn limited(&mut self, value: &Expr, wanted: &Type, span: Span) -> Option<Expr> {
        (*wanted == Type::Integer && self.may_be_unlimited(value) && value.nodes().any(is_unlimited)).then(
            || match self.sources.all.get(span.source as usize).and_then(|source| source.annotation) {
                Some(_) => replaced(value.clone(), -1, Type::Integer),
                None => self.error(span, "`*` is no integer; declare the type that takes it as `OclAny`"),
            },
        )
    }

    /// A comparison, `max` or `min`, if an operand may be `*`.
    pub(super) fn with_unlimited(
        &self,
        name: &Word,
        left: &Expr,
        arguments: &[(Expr, Span)],
    ) -> Option<Expr> {
        use Op::*;
        let [(right, _)] = arguments else { return None };
        let op = [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Max, Min]
            .into_iter()
            .find(|op| op.name() == &*name.name)?;
        let is_number = |value: &Expr| matches!(value.ty(), Type::Integer | Type::Real);
        let is_written = is_unlimited(left) || is_unlimited(right);
        let is_about_it = match op {
            Equal | NotEqual => is_written && (is_number(left) || is_number(right)),
            _ => self.may_be_unlimited(left) || self.may_be_unlimited(right),
        };
        if !is_about_it || *left.ty() == Type::String || *right.ty() == Type::String {
            return None;
        }
        // Beside `*`, a -1 that comes from the model is what Ecore stores for it.
        let restored = |value: &Expr| {
            let is_read =
                value.nodes().any(|node| matches!(node.kind(), ExprKind::Variable(_) | ExprKind::Get(..)));
            if !(is_written && is_read && *value.ty() == Type::Integer) {
                return value.clone();
            }
            value.clone().shared("bound", |bound| {
                Expr::if_else(bound.clone().with(Equal, Expr::integer(-1)), unlimited(), bound)
            })
        };
        let (left, right) = (restored(left), restored(right));
        if matches!(op, Equal | NotEqual) {
            // As `OclAny`, so that the comparison is not taken for a slip when it is printed and read again.
            return Some(left.cast(Type::Any).with(op, right));
        }
        let rank = |value: &Expr| {
            if is_number(value) { value.clone() } else { replaced(value.clone(), i64::MAX, Type::Any) }
        };
        Some(left.shared("left", |left| {
            right.shared("right", |right| match op {
                Max | Min => {
                    let prefers_right =
                        rank(&left).with(if op == Max { Less } else { Greater }, rank(&right));
                    let is_negative = |value: &Expr| rank(value).with(Less, Expr::integer(0));
                    let extreme = Expr::if_else(prefers_right, right.clone(), left.clone());
                    // Only a natural number is in one order with `*`.
                    let is_refused =
                        Expr::all([Expr::boolean(is_written), Expr::any([&left, &right].map(is_negative))]);
                    Expr::if_else(is_refused, Expr::invalid(), extreme)
                }
                _ => rank(&left).with(op, rank(&right)),
            })
        }))
    }
}
