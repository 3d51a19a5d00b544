//! ATL's library, where EMFVM gives an operation another meaning than OCL does, or has one that OCL lacks.

use super::text::Style;
use crate::Span;
use crate::check::Checker;
use crate::check::callables::Arguments;
use crate::core::{Expr, ExprKind, Instruction, Item, Kind, Literal, Loop, Op, Type, Variable};
use crate::syntax::tree::{Term, Word};

fn one() -> Expr {
    Expr::integer(1)
}

fn range(low: Expr, high: Expr) -> Expr {
    Expr::new(
        ExprKind::Collection(Kind::Sequence, vec![Item::Range(low, high)]),
        Type::collection(Kind::Sequence, Type::Integer),
    )
}

/// Whether a number is an integer, if that is known before it is computed.
fn known_integer(number: &Expr) -> Option<bool> {
    match (number.ty(), number.kind()) {
        (Type::Integer, _) => Some(true),
        (
            Type::Real,
            ExprKind::Literal(Literal::Real(_))
            | ExprKind::Get(..)
            | ExprKind::Op(Op::Divide | Op::ToReal, _),
        ) => Some(false),
        _ => None,
    }
}

/// Whether one of two values may be an integer and the other a real, which Java's `equals` tells apart.
fn may_mix_numbers(a: &Type, b: &Type) -> bool {
    matches!(
        (a, b),
        (Type::Real, Type::Integer | Type::Real | Type::Any) | (Type::Integer | Type::Any, Type::Real)
    ) || matches!((a, b), (Type::Any, Type::Integer) | (Type::Integer, Type::Any))
}

fn are_of_one_kind(a: Expr, b: Expr) -> Expr {
    a.is_a(Type::Integer).with(Op::Equal, b.is_a(Type::Integer))
}

/// `body`, given all the operands, each of which is evaluated once.
fn sharing<const N: usize>(operands: &[Expr], body: impl FnOnce([Expr; N]) -> Expr) -> Expr {
    let mut lets = Vec::new();
    let shared = std::array::from_fn(|index| match operands[index].kind() {
        ExprKind::Variable(_) | ExprKind::Literal(_) => operands[index].clone(),
        _ => {
            let variable = Variable::fresh("operand", operands[index].ty().clone());
            lets.push((variable.clone(), operands[index].clone()));
            variable.expr()
        }
    });
    lets.into_iter().rev().fold(body(shared), |body, (variable, value)| Expr::let_in(variable, value, body))
}

impl Checker<'_> {
    /// The operations whose meaning on EMFVM is not OCL's.
    pub(in crate::check) fn as_in_atl(&self, name: &str, op: Op, operands: &[Expr]) -> Option<Expr> {
        let receiver = operands[0].clone();
        Some(match op {
            _ if !self.is_atl() => return None,
            Op::First => receiver.then(Op::FirstOrNull),
            Op::Last => receiver.then(Op::LastOrNull),
            Op::ToString => self.text(receiver, Style::Atl),
            Op::Contents => receiver.then(op).then(Op::AsSequence),
            Op::IndexOf => sharing(operands, |[whole, sought]| self.index_of(whole, sought)),
            Op::Sum => self.sum(receiver),
            // A mistake that was let pass must still fail the run.
            Op::IsUndefined if receiver == Expr::invalid() => receiver,
            _ => {
                return self
                    .on_strings(name, op, operands)
                    .or_else(|| self.on_numbers(op, operands))
                    .or_else(|| self.on_collections(op, operands));
            }
        })
    }

    /// A string counts from 0, and a collection from 1.
    fn index_of(&self, whole: Expr, sought: Expr) -> Expr {
        let (index, zero) = (whole.clone().with(Op::IndexOf, sought.clone()), Expr::integer(0));
        let is_empty = sought.clone().with(Op::Equal, Expr::string(""));
        let in_string = || Expr::if_else(is_empty, zero.clone(), index.clone().with(Op::Subtract, one()));
        let in_collection =
            || Expr::if_else(whole.clone().with(Op::Includes, sought), index.clone(), zero.clone());
        match whole.ty() {
            Type::String => in_string(),
            Type::Any => Expr::if_else(whole.clone().is_a(Type::String), in_string(), in_collection()),
            _ => in_collection(),
        }
    }

    /// It joins strings too, and on EMFVM the sum of nothing is undefined.
    fn sum(&self, all: Expr) -> Expr {
        let ty = all.ty().element();
        if matches!(ty, Type::String | Type::Any) {
            let sum = all.folded(Expr::null(), ty.clone(), |sum, element| {
                Expr::if_else(
                    sum.clone().with(Op::Equal, Expr::null()),
                    element.clone(),
                    self.concatenation(sum, element),
                )
            });
            return if ty == Type::Any && !self.is_emfvm() { sum.or_else(Expr::integer(0)) } else { sum };
        }
        let unless_empty = |source: Expr, sum: Expr| {
            Expr::if_else(source.then(Op::IsEmpty), Expr::null(), sum.then(Op::Sum))
        };
        match all.kind() {
            _ if !self.is_emfvm() => all.then(Op::Sum),
            // Asking the source lets the loop and the sum be fused.
            ExprKind::Loop(Loop::Map, source, element, body) => source.clone().shared("all", |source| {
                unless_empty(
                    source.clone(),
                    source.looped(Loop::Map, element.clone(), body.clone()).at(all.position()),
                )
            }),
            _ => all.shared("all", |all| unless_empty(all.clone(), all)),
        }
    }

    fn on_strings(&self, name: &str, op: Op, operands: &[Expr]) -> Option<Expr> {
        let receiver = operands[0].clone();
        Some(match op {
            Op::LastIndexOf => sharing(operands, |[text, sought]| {
                let index = text.clone().with(op, sought.clone()).with(Op::Subtract, one());
                Expr::if_else(sought.with(Op::Equal, Expr::string("")), text.then(Op::Size), index)
            }),
            Op::ReplaceAll if name == "replaceAll" && self.is_emfvm() => {
                let first = |index: usize| match operands[index].as_literal() {
                    Some(Literal::String(text)) if text.chars().count() == 1 => operands[index].clone(),
                    _ => operands[index].clone().with(Op::At, one()),
                };
                Expr::op(Op::SubstituteAll, [receiver, first(1), first(2)])
            }
            Op::Substring => sharing(operands, |[text, lower, upper]| {
                let part = self.op(op, [text.clone(), lower.clone(), upper.clone()]);
                let is_empty = Expr::all([
                    lower.with(Op::Equal, upper.clone().with(Op::Add, one())),
                    upper.clone().with(Op::GreaterOrEqual, Expr::integer(0)),
                    upper.with(Op::LessOrEqual, text.then(Op::Size)),
                ]);
                Expr::if_else(is_empty, Expr::string(""), part)
            }),
            Op::ToReal if *receiver.ty() == Type::String => receiver.then(Op::Trim).then(op),
            // The sign of Java's `compareTo` is the order of the strings.
            Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual
                if let ExprKind::Call(def, both) = receiver.kind()
                    && operands[1] == Expr::integer(0)
                    && &*self.defs[*def].name == "compareTo"
                    && &*self.defs[*def].place.file == super::JAVA.0 =>
            {
                Expr::op(op, both.clone())
            }
            _ => return None,
        })
    }

    fn on_numbers(&self, op: Op, operands: &[Expr]) -> Option<Expr> {
        let [a, b] = operands else { return None };
        let is_alike = known_integer(a).is_some() && known_integer(a) == known_integer(b);
        if !self.is_emfvm() || is_alike {
            return None;
        }
        Some(match op {
            // `=` compares the values of two numbers, and `<>` their classes too.
            Op::NotEqual if may_mix_numbers(a.ty(), b.ty()) => sharing(operands, |[a, b]| {
                a.clone().with(op, b.clone()).with(Op::Or, are_of_one_kind(a, b).then(Op::Not))
            }),
            // The result has the class of the receiver.
            Op::Max | Op::Min => sharing(operands, |[a, b]| {
                let floor = |value: Expr| value.then(Op::Floor);
                let is_negative = b.clone().with(Op::Less, Expr::integer(0));
                let cut = Expr::if_else(
                    is_negative,
                    floor(b.clone().then(Op::Negate)).then(Op::Negate),
                    floor(b.clone()),
                );
                let whole = a.clone().with(op, cut);
                match a.ty() {
                    Type::Integer => whole,
                    _ => Expr::if_else(a.clone().is_a(Type::Integer), whole, a.with(op, b).then(Op::ToReal)),
                }
            }),
            Op::Includes | Op::Excludes | Op::Count
                if may_mix_numbers(&a.ty().element(), b.ty())
                    && [&a.ty().element(), b.ty()].contains(&&Type::Real) =>
            {
                sharing(operands, |[all, sought]| {
                    all.each(Loop::Select, "each", |each| are_of_one_kind(each, sought.clone()))
                        .with(op, sought)
                })
            }
            _ => return None,
        })
    }

    fn on_collections(&self, op: Op, operands: &[Expr]) -> Option<Expr> {
        let (receiver, kind) = (operands[0].clone(), operands[0].ty().kind());
        let is_unique = |value: &Expr| value.ty().kind().is_some_and(Kind::is_unique);
        Some(match (op, kind) {
            (Op::Slice, Some(Kind::Set | Kind::OrderedSet)) => sharing(operands, |[all, lower, upper]| {
                let bounds = [lower.with(Op::Max, one()), upper.with(Op::Min, all.clone().then(Op::Size))];
                sharing(&bounds, |[lower, upper]| {
                    self.slice(all.converted(Kind::OrderedSet), lower, upper, Kind::OrderedSet)
                })
            }),
            (Op::Slice, _) => {
                sharing(operands, |[all, lower, upper]| self.slice(all, lower, upper, Kind::Sequence))
            }
            (Op::Union, _) if is_unique(&receiver) => {
                self.op(op, [receiver, operands[1].clone().converted(Kind::Set)])
            }
            (Op::Append, Some(Kind::OrderedSet)) => self.op(Op::Including, operands.to_vec()),
            _ if !self.is_emfvm() => return None,
            // Java compares two sets by their elements, whatever their order.
            (Op::Equal | Op::NotEqual, _)
                if operands.iter().all(is_unique)
                    && operands.iter().any(|set| set.ty().kind() != Some(Kind::Set)) =>
            {
                let as_set = |set: &Expr| {
                    set.clone().shared("set", |set| {
                        Expr::if_else(
                            set.clone().with(Op::Equal, Expr::null()),
                            Expr::null(),
                            set.converted(Kind::Set),
                        )
                    })
                };
                self.op(op, operands.iter().map(as_set))
            }
            // EMFVM puts an element into an ordered set only in front of another.
            (Op::Prepend, Some(Kind::OrderedSet)) => sharing(operands, |[all, element]| {
                self.choice(all.clone().then(Op::IsEmpty), all.clone(), self.op(op, [all, element]))
            }),
            (Op::InsertAt, Some(Kind::OrderedSet)) => sharing(operands, |[all, index, element]| {
                let is_inside = range(one(), all.clone().then(Op::Size)).with(Op::Includes, index.clone());
                let inserted =
                    self.op(op, [all.clone().then(Op::AsSequence), index, element]).then(Op::AsOrderedSet);
                self.choice(is_inside, inserted, all)
            }),
            // A bag loses one occurrence.
            (Op::Excluding, Some(Kind::Bag)) => sharing(operands, |[all, element]| {
                let rest = range(Expr::integer(2), all.clone().with(Op::Count, element.clone()));
                let rest = rest.each(Loop::Map, "turn", |_| element.clone());
                self.op(Op::Union, [all.with(op, element), rest])
            }),
            _ => return None,
        })
    }

    /// It is empty if the bounds cross.
    fn slice(&self, all: Expr, lower: Expr, upper: Expr, kind: Kind) -> Expr {
        let part = self.op(Op::Slice, [all, lower.clone(), upper.clone()]);
        self.choice(upper.with(Op::Less, lower), Expr::collection(kind, []), part)
    }

    /// A feature or an operation that ATL has, and the table of operations lacks.
    pub(in crate::check) fn atl_member(
        &mut self,
        receiver: &Expr,
        name: &Word,
        arguments: Arguments<'_>,
    ) -> Option<Expr> {
        let (receiver, ty) = (receiver.clone(), receiver.ty());
        let is_variable = |(argument, _): &(Expr, Span)| argument.as_literal().is_none();
        Some(match (&*name.name, arguments, ty) {
            _ if !self.is_atl() => return None,
            ("__xmiID__", None, Type::Object(..) | Type::Any) => {
                Instruction::Fragment.of([receiver], Type::String)
            }
            ("name", None, Type::Enum(_)) => receiver.then(Op::ToString),
            ("eClass", Some([]), Type::Object(..)) => receiver.then(Op::TypeName),
            ("isEmpty", Some([]), Type::String) => receiver.with(Op::Equal, Expr::string("")),
            ("get", Some([(index, _)]), Type::Collection(..)) => {
                receiver.with(Op::At, index.clone().with(Op::Add, one()))
            }
            ("keySet", Some([]), Type::Map(..)) => receiver.then(Op::MapKeys),
            ("asMap", Some([]), Type::Tuple(parts)) => receiver.shared("tuple", |tuple| {
                let entries = parts
                    .iter()
                    .map(|(part, _)| (Expr::string(part.clone()), tuple.clone().part(part.clone())));
                Expr::new(ExprKind::Map(entries.collect()), Type::Map(Type::String.into(), Type::Any.into()))
            }),
            ("includingRange", Some([(low, _), (high, _)]), Type::Collection(..)) => {
                return self.library(
                    &Word { name: "union".into(), span: name.span },
                    receiver,
                    &[(range(low.clone(), high.clone()), name.span)],
                );
            }
            ("refGetValue", Some([feature]), _) if is_variable(feature) => {
                self.feature_by_name(receiver, feature.0.clone(), feature.1)
            }
            (_, Some(arguments), &Type::Object(side, Some(class))) => {
                return self.accessor(receiver, (side, class), name, arguments);
            }
            _ => return self.on_class(&receiver, name, arguments),
        })
    }

    /// EMFTVM's `mappedBy`, a map from each key to the set of the elements that have it, or `mappedBySingle`, to the last.
    pub(super) fn mapped_by(&mut self, source: Expr, element: &Word, key: &Term, is_single: bool) -> Expr {
        let element = Variable::fresh(element.name.clone(), source.ty().element());
        let key = self.with(std::slice::from_ref(&element), |checker| checker.term(key));
        let keys = match key.ty() {
            Type::Collection(..) => key,
            Type::Any => Expr::flat([key]),
            _ => Expr::collection(Kind::Sequence, [key]),
        };
        let held =
            if is_single { element.ty.clone() } else { Type::collection(Kind::Set, element.ty.clone()) };
        let ty = Type::Map(keys.ty().element().into(), held.into());
        let accumulator = Variable::fresh("index", ty.clone());
        let body = keys.folded(accumulator.expr(), ty.clone(), |index, key| {
            let others = index.clone().with(Op::MapGet, key.clone()).or_else(Expr::collection(Kind::Set, []));
            let held =
                if is_single { element.expr() } else { self.op(Op::Including, [others, element.expr()]) };
            self.op(Op::Including, [index, key, held])
        });
        let initial = Expr::new(ExprKind::Map(Vec::new()), ty.clone());
        Expr::new(ExprKind::Iterate { source, element, accumulator, initial, body }, ty)
    }
}
