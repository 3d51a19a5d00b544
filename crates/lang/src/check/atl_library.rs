//! ATL's library, where EMFVM gives an operation another meaning than OCL does.

use super::Checker;
use crate::core::{Expr, ExprKind, Kind, Literal, Op, Type, Variable};

impl Checker<'_> {
    /// The operations whose meaning on EMFVM is not OCL's.
    pub(super) fn as_in_atl(&self, name: &str, op: Op, operands: &[Expr]) -> Option<Expr> {
        let (receiver, one) = (operands[0].clone(), || Expr::integer(1));
        let is_string = |value: &Expr| value.clone().is_a(Type::String);
        let by_kind =
            |for_string: &dyn Fn(Expr) -> Expr, otherwise: &dyn Fn(Expr) -> Expr| match receiver.ty() {
                Type::String => for_string(receiver.clone()),
                Type::Any => receiver.clone().shared("receiver", |value| {
                    self.choice(is_string(&value), for_string(value.clone()), otherwise(value))
                }),
                _ => otherwise(receiver.clone()),
            };
        Some(match op {
            _ if !self.is_atl() => return None,
            Op::First => receiver.then(Op::FirstOrNull),
            Op::Last => receiver.then(Op::LastOrNull),
            Op::ToString => text(receiver),
            Op::LastIndexOf => self.op(op, operands.to_vec()).with(Op::Subtract, one()),
            Op::IndexOf => operands[1].clone().shared("sought", |sought| {
                let index = |value: Expr| value.with(Op::IndexOf, sought.clone());
                let in_collection = |all: Expr| {
                    all.shared("all", |all| {
                        Expr::if_else(
                            all.clone().with(Op::Includes, sought.clone()),
                            index(all),
                            Expr::integer(0),
                        )
                    })
                };
                let in_string = |text: Expr| {
                    Expr::if_else(
                        sought.clone().with(Op::Equal, Expr::string("")),
                        Expr::integer(0),
                        index(text).with(Op::Subtract, one()),
                    )
                };
                by_kind(&in_string, &in_collection)
            }),
            Op::ReplaceAll if name == "replaceAll" => {
                let first = |index: usize| match operands[index].as_literal() {
                    Some(Literal::String(text)) if text.chars().count() == 1 => operands[index].clone(),
                    _ => operands[index].clone().with(Op::At, one()),
                };
                Expr::op(Op::SubstituteAll, [receiver, first(1), first(2)])
            }
            Op::Substring | Op::Slice => receiver.shared("whole", |whole| {
                operands[1].clone().shared("lower", |lower| {
                    operands[2].clone().shared("upper", |upper| {
                        let part = self.op(op, [whole.clone(), lower.clone(), upper.clone()]);
                        if op == Op::Slice {
                            return self.choice(
                                upper.with(Op::Less, lower),
                                Expr::collection(Kind::Sequence, []),
                                part,
                            );
                        }
                        let is_inside = [
                            upper.clone().with(Op::GreaterOrEqual, Expr::integer(0)),
                            upper.clone().with(Op::LessOrEqual, whole.then(Op::Size)),
                        ];
                        let is_empty = Expr::all(
                            [lower.with(Op::Equal, upper.with(Op::Add, one()))].into_iter().chain(is_inside),
                        );
                        Expr::if_else(is_empty, Expr::string(""), part)
                    })
                })
            }),
            Op::Sum if matches!(receiver.ty().element(), Type::String | Type::Any) => {
                receiver.shared("all", |all| {
                    let ty = all.ty().element();
                    let (element, accumulator) =
                        (Variable::fresh("element", ty.clone()), Variable::fresh("sum", ty.clone()));
                    let body = Expr::if_else(
                        accumulator.expr().with(Op::Equal, Expr::null()),
                        element.expr(),
                        self.concatenation(accumulator.expr(), element.expr()),
                    );
                    let initial = Expr::null();
                    let sum = Expr::new(
                        ExprKind::Iterate { source: all, element, accumulator, initial, body },
                        ty.clone(),
                    );
                    if ty == Type::Any { sum.or_else(Expr::integer(0)) } else { sum }
                })
            }
            Op::Union
                if receiver.ty().kind() == Some(Kind::Set)
                    || receiver.ty().kind() == Some(Kind::OrderedSet) =>
            {
                self.op(op, [receiver, operands[1].clone().converted(Kind::Set)])
            }
            Op::Append if receiver.ty().kind() == Some(Kind::OrderedSet) => {
                self.op(Op::Including, operands.to_vec())
            }
            Op::Contents => receiver.then(op).then(Op::AsSequence),
            _ => return None,
        })
    }

    /// ATL's `+`, which after a string takes any value as text.
    pub(super) fn concatenation(&self, left: Expr, right: Expr) -> Expr {
        if *left.ty() == Type::Void {
            return left.with(Op::Add, right).with_type(Type::Void);
        } else if *left.ty() != Type::Any {
            return left.with(Op::Add, text(right));
        }
        left.shared("left", |left| {
            right.shared("right", |right| {
                let joined = left.clone().cast(Type::String).with(Op::Add, text(right.clone()));
                if *right.ty() == Type::String {
                    joined
                } else {
                    Expr::if_else(left.clone().is_a(Type::String), joined, left.with(Op::Add, right))
                }
            })
        })
    }
}

/// A value as EMFVM prints it.
fn text(value: Expr) -> Expr {
    let is_never_null = match value.kind() {
        ExprKind::Literal(literal) => *literal != Literal::Null,
        ExprKind::Op(op, _) => matches!(
            op,
            Op::Add
                | Op::Subtract
                | Op::Multiply
                | Op::Size
                | Op::ToString
                | Op::ToUpper
                | Op::ToLower
                | Op::TypeName
        ),
        _ => false,
    };
    let printed = |value: Expr| if *value.ty() == Type::String { value } else { value.then(Op::ToString) };
    if is_never_null {
        return printed(value);
    }
    value.shared("value", |value| {
        Expr::if_else(
            value.clone().with(Op::Equal, Expr::null()),
            Expr::string("OclUndefined"),
            printed(value),
        )
    })
}
