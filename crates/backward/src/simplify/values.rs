//! Strict nodes: constants, tuples, comparisons, type tests and definedness.

use super::logic::negated;
use super::rewrite::{Named, Rewrite};
use super::shapes::is_known;
use super::{Simplifier, Want};
use backchain_engine::{Value, fold};
use backchain_lang::LINE_BREAKS;
use backchain_lang::core::{Expr, ExprKind, Item, Literal, Loop, Op, Type, TypeTest};

fn constant(expr: &Expr) -> Option<Value> {
    match expr.kind() {
        ExprKind::Literal(literal) => Some(literal.into()),
        ExprKind::Collection(kind, items)
            if items
                .iter()
                .all(|item| matches!(item, Item::One(element) if element.as_literal().is_some())) =>
        {
            Some(Value::Collection(*kind, expr.children().filter_map(constant).collect()))
        }
        _ => None,
    }
}

/// For an operation that takes any receiver, the tests of which one is true just if it refuses its arguments. They
/// assume that no operand is undefined.
fn argument_faults(op: Op, operands: &[Expr]) -> Option<Vec<Expr>> {
    let all_are = |ty: Type| operands.iter().all(|operand| *operand.ty() == ty);
    let ranges: &[(i64, i64)] = match op {
        Op::ShiftLeft | Op::ShiftRight if all_are(Type::Integer) => &[(0, 63)],
        Op::Digits | Op::UnsignedDigits if all_are(Type::Integer) => &[(2, 36), (0, 1000)],
        // A regular expression is compiled anew for each way in which a text can end. If it works on one text of each
        // kind it works on all, unless its replacement has an escape or a group.
        Op::Matches | Op::Split | Op::ReplaceAll | Op::ReplaceFirst if all_are(Type::String) => {
            let is_plain = |text: &Expr| matches!(text.as_literal(), Some(Literal::String(text)) if !text.contains(['$', '\\']));
            let works_on = |text: &str| {
                let operands = [Expr::string(text)]
                    .iter()
                    .chain(&operands[1..])
                    .map(constant)
                    .collect::<Option<Vec<_>>>()?;
                Some(fold(op, &operands)?.expr()? != Expr::invalid())
            };
            let works = ["", "a"].iter().chain(&LINE_BREAKS).all(|text| works_on(text) == Some(true));
            return (works && operands[2..].iter().all(is_plain)).then(Vec::new);
        }
        _ => return None,
    };
    let outside = operands[1..].iter().zip(ranges).flat_map(|(argument, &(least, most))| {
        [(Op::Less, least), (Op::Greater, most)]
            .map(|(op, bound)| argument.clone().with(op, Expr::integer(bound)))
    });
    Some(outside.collect())
}

fn has_argument_faults(expr: &Expr) -> bool {
    expr.nodes().any(
        |node| matches!(node.kind(), ExprKind::Op(op, operands) if argument_faults(*op, operands).is_some()),
    )
}

impl Simplifier<'_> {
    /// A strict node like `old` that binds no variable, on operands that have been simplified.
    pub(super) fn strict(&mut self, old: &Expr, operands: Vec<Expr>, want: Want) -> Expr {
        if operands.contains(&Expr::invalid()) {
            return Expr::invalid().by(Rewrite::RefusedOperand, self);
        }
        let is_constructor = matches!(
            old.kind(),
            ExprKind::Tuple(_) | ExprKind::Collection(..) | ExprKind::Map(_) | ExprKind::Op(Op::Union, _)
        );
        for (index, operand) in
            operands.iter().enumerate().filter(|_| !is_constructor && self.fuel > 0).collect::<Vec<_>>()
        {
            let has_invalid = |branch: &Expr| *branch == Expr::invalid();
            if let ExprKind::If(test, yes, no) = operand.kind()
                && (is_known(operand, *old.ty() == Type::Boolean) || has_invalid(yes) || has_invalid(no))
            {
                return self
                    .branch(test.clone(), want, |simplifier, is_yes| {
                        let mut operands = operands.clone();
                        operands[index] = if is_yes { yes } else { no }.clone();
                        simplifier.expr(&old.with_children(operands), want)
                    })
                    .by(Rewrite::IntoBranches, self);
            }
        }
        let first = || operands[0].clone();
        let joined =
            |types: &mut dyn Iterator<Item = &Type>| types.fold(Type::Void, |all, ty| self.join(&all, ty));
        match old.kind() {
            ExprKind::Op(op, _) => self.operation(*op, operands, want),
            ExprKind::Collection(kind, items) if items.len() == operands.len() => old
                .with_children(operands.clone())
                .with_type(Type::collection(*kind, joined(&mut operands.iter().map(Expr::ty)))),
            ExprKind::Tuple(parts) => Expr::tuple(parts.iter().map(|(name, _)| name.clone()).zip(operands)),
            ExprKind::Part(_, name) => match operands[0].kind() {
                ExprKind::Tuple(parts) if self.is_valid(&operands[0]) => parts
                    .iter()
                    .find(|(part, _)| part == name)
                    .map_or_else(Expr::invalid, |(_, value)| value.clone())
                    .by(Rewrite::PartOfTuple, self),
                _ if !matches!(operands[0].ty(), Type::Any | Type::Tuple(_)) => {
                    Expr::invalid().by(Rewrite::RefusedOperand, self)
                }
                _ => Some(first().part(name.clone()))
                    .filter(|part| *part.ty() != Type::Any)
                    .unwrap_or_else(|| old.with_children(operands)),
            },
            ExprKind::Get(..) if *operands[0].ty() == Type::Void => {
                Expr::invalid().by(Rewrite::RefusedOperand, self)
            }
            ExprKind::Get(..) => self.narrowed(old.with_children(operands)),
            ExprKind::Is(_, test) => self.type_test(first(), test),
            ExprKind::Cast(_, ty) if self.conforms(self.narrowed(first()).ty(), ty) => {
                self.narrowed(first()).by(Rewrite::DropCast, self)
            }
            _ => old.with_children(operands),
        }
    }

    fn type_test(&mut self, value: Expr, test: &TypeTest) -> Expr {
        let (facts, value) = (self.facts(&value), self.narrowed(value));
        let is_exact = |ty: &Type| {
            !test.exact
                || matches!(ty, Type::Object(side, Some(class)) if self.query.schema(*side).concrete_subclasses(*class) == [*class])
        };
        let decided = match value.ty() {
            Type::Void => Some(false),
            ty if !self.overlaps(ty, &test.ty) => Some(false),
            ty => (self.conforms(ty, &test.ty) && is_exact(&test.ty) && !matches!(test.ty, Type::Enum(_)))
                .then_some(true),
        };
        match decided {
            Some(true) if test.null_is_false => self
                .operation(Op::NotEqual, vec![value, Expr::null()], Want::Value)
                .by(Rewrite::DecidedTypeTest, self),
            Some(result) if !facts.may_be_invalid && (test.null_is_false || !facts.may_be_null) => {
                Expr::boolean(result).by(Rewrite::DecidedTypeTest, self)
            }
            _ => {
                let plain = TypeTest {
                    null_is_false: test.null_is_false && facts.may_be_null,
                    exact: test.exact && !is_exact(&test.ty),
                    ty: test.ty.clone(),
                };
                if plain != *test {
                    self.record(Rewrite::PlainTypeTest);
                }
                Expr::new(ExprKind::Is(value, plain), Type::Boolean)
            }
        }
    }

    /// `oclIsInvalid` or `oclIsUndefined`, as a test of what would cause it.
    pub(super) fn undefined(&mut self, op: Op, value: &Expr) -> Expr {
        let facts = self.facts(value);
        let (is_null, invalid, undefined) = (
            value.clone().with(Op::Equal, Expr::null()),
            |part: &Expr| part.clone().then(Op::IsInvalid),
            |part: &Expr| part.clone().then(Op::IsUndefined),
        );
        let is_test = |test: &Expr| *test.ty() == Type::Boolean;
        let cause = match value.kind() {
            ExprKind::Literal(literal) => {
                let is_it =
                    *literal == Literal::Invalid || op == Op::IsUndefined && *literal == Literal::Null;
                return Expr::boolean(is_it).by(Rewrite::Fold, self);
            }
            _ if !facts.may_be_invalid => Expr::boolean(false),
            ExprKind::Get(object, side, feature)
                if self.has_feature(object, *side, *feature)
                    && Expr::default_of(self.query.schema(*side), *feature) != Expr::invalid() =>
            {
                undefined(object)
            }
            ExprKind::Tuple(_) | ExprKind::Map(_) => Expr::any(value.children().map(invalid)),
            ExprKind::Collection(_, items) if items.len() == value.children().len() => {
                Expr::any(value.children().map(invalid))
            }
            ExprKind::If(test, yes, no) if is_test(test) => {
                undefined(test).with(Op::Or, Expr::if_else(test.clone(), invalid(yes), invalid(no)))
            }
            ExprKind::Is(operand, test) => {
                if test.null_is_false {
                    invalid(operand)
                } else {
                    undefined(operand)
                }
            }
            ExprKind::Cast(operand, ty) => invalid(operand).with(
                Op::Or,
                operand
                    .clone()
                    .with(Op::NotEqual, Expr::null())
                    .with(Op::And, operand.clone().is_a(ty.clone()).then(Op::Not)),
            ),
            ExprKind::Op(op @ (Op::And | Op::Or), sides)
                if self.is_total(&sides[0]) && is_test(&sides[1]) =>
            {
                (if *op == Op::And { sides[0].clone() } else { negated(&sides[0]) })
                    .with(Op::And, invalid(&sides[1]))
            }
            ExprKind::Op(op, operands)
                if op.is_strict()
                    && let Some(form) =
                        op.signature().total_form(&operands.iter().map(Expr::ty).collect::<Vec<_>>()) =>
            {
                Expr::any(operands.iter().zip(form.operands).map(|(operand, taken)| {
                    if taken.takes_null() { invalid(operand) } else { undefined(operand) }
                }))
            }
            ExprKind::Op(op, operands) if let Some(faults) = argument_faults(*op, operands) => {
                self.record(Rewrite::FaultOfArgument);
                Expr::any(operands.iter().map(undefined).chain(faults))
            }
            // The prover cannot tell when such an operation fails, so neither a `let` nor a large definition may hide one.
            ExprKind::Let(variable, bound, body) if has_argument_faults(value) => {
                let inside = Expr::let_in(variable.clone(), bound.clone(), body.clone().then(op));
                return self.value(&inside).by(Rewrite::CauseOfUndefined, self);
            }
            ExprKind::Call(id, arguments)
                if !self.recursive[id.index()] && has_argument_faults(&self.query.defs[*id].body) =>
            {
                let body = self.inlined(&self.query.defs[*id], arguments.to_vec(), Want::Value);
                return self.undefined(op, &body);
            }
            ExprKind::Op(Op::First | Op::Last, operands)
                if matches!(operands[0].ty(), Type::Collection(..)) =>
            {
                undefined(&operands[0]).with(Op::Or, operands[0].clone().then(Op::IsEmpty))
            }
            ExprKind::Loop(kind @ (Loop::Map | Loop::Select | Loop::IsUnique), source, variable, body)
                if matches!(source.ty(), Type::Collection(..))
                    && (*kind != Loop::Select || is_test(body)) =>
            {
                undefined(source).with(
                    Op::Or,
                    source.clone().looped(
                        Loop::Exists,
                        variable.clone(),
                        if *kind == Loop::Select { undefined(body) } else { invalid(body) },
                    ),
                )
            }
            _ if facts.may_be_null || op == Op::IsInvalid => return value.clone().then(op),
            _ => return invalid(value).by(Rewrite::CauseOfUndefined, self),
        };
        let cause =
            if op == Op::IsUndefined && facts.may_be_null { cause.with(Op::Or, is_null) } else { cause };
        self.value(&cause).by(Rewrite::CauseOfUndefined, self)
    }

    pub(super) fn operation(&mut self, op: Op, operands: Vec<Expr>, want: Want) -> Expr {
        let folded = operands
            .iter()
            .map(constant)
            .collect::<Option<Vec<_>>>()
            .and_then(|values| fold(op, &values)?.expr());
        if let Some(folded) = folded.filter(|folded| folded.size() <= 64) {
            return folded.by(Rewrite::Fold, self);
        }
        let rewritten = match (op, &operands[..]) {
            (Op::NotEqual | Op::IsEmpty | Op::Excludes, _) => {
                let plain = negated(&Expr::op(op, operands));
                let opposite = self.strict(&plain, plain.children().cloned().collect(), want.negated());
                return negated(&opposite).by(Rewrite::AsNegation, self);
            }
            (Op::Equal, [a, b]) => self.equality(a, b, want),
            (Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual, [a, b]) => {
                self.comparison(op, a, b, want)
            }
            (Op::Add, [a, b])
                if a.ty() == b.ty()
                    && matches!(a.ty(), Type::Integer | Type::String)
                    && let Some(unit) = [Expr::integer(0), Expr::string("")]
                        .into_iter()
                        .find(|unit| unit == a || unit == b)
                    && self.facts(a).is_defined()
                    && self.facts(b).is_defined() =>
            {
                Some(if *a == unit { b } else { a }.clone().by(Rewrite::DropUnit, self))
            }
            (Op::Add, [a, b]) if *a.ty() == Type::Integer && a.is_like(b) => {
                Some(Expr::integer(2).with(Op::Multiply, a.clone()).by(Rewrite::Double, self))
            }
            (Op::Multiply, [a, b])
                if *a == Expr::integer(1) && *b.ty() == Type::Integer && self.facts(b).is_defined() =>
            {
                Some(b.clone().by(Rewrite::DropUnit, self))
            }
            (Op::Add, [a, b]) if *a.ty() == Type::Integer => self.counted_together(a, b),
            (Op::Container, [a]) => match self.container_type(a.ty()) {
                Some(Type::Void) => {
                    self.facts(a).is_defined().then(|| Expr::null().by(Rewrite::NoContainer, self))
                }
                ty => ty.map(|ty| self.narrowed(a.clone().then(op).with_type(ty))),
            },
            (Op::ToString, [a]) if *a.ty() == Type::String && self.facts(a).is_defined() => {
                Some(a.clone().by(Rewrite::DropConversion, self))
            }
            (Op::ToReal, [a])
                if *a.ty() == Type::Real
                    && matches!(a.kind(), ExprKind::Get(..))
                    && self.facts(a).is_defined() =>
            {
                Some(a.clone().by(Rewrite::DropConversion, self))
            }
            _ => self.on_collection(op, &operands, want),
        };
        rewritten.unwrap_or_else(|| {
            let ty = op.result(&operands.iter().map(Expr::ty).collect::<Vec<_>>(), &|a, b| self.join(a, b));
            Expr::new(ExprKind::Op(op, operands), ty)
        })
    }

    fn equality(&mut self, a: &Expr, b: &Expr, want: Want) -> Option<Expr> {
        if a.as_literal().is_some() && b.as_literal().is_none() {
            return Some(
                self.operation(Op::Equal, vec![b.clone(), a.clone()], want).by(Rewrite::ConstantLast, self),
            );
        }
        let (left, right) = (self.facts(a), self.facts(b));
        let is_loose =
            |side: &Expr| matches!(side.ty(), Type::Integer | Type::Real | Type::Tuple(_) | Type::Map(..));
        let may_meet = left.may_be_null && right.may_be_null
            || self.overlaps(a.ty(), b.ty())
            || is_loose(a) && is_loose(b);
        let are_valid = !left.may_be_invalid && !right.may_be_invalid;
        let known = self
            .known
            .iter()
            .find_map(|super::knowledge::Known { test, value, .. }| {
                test.as_op(Op::Equal)
                    .filter(|sides| *value && sides[1].as_literal().is_some() && sides[0].is_like(a))
            })
            .map(|sides| sides[1].clone());
        Some(match (a.kind(), b.kind()) {
            _ if !may_meet && (are_valid || want == Want::Is(true)) => {
                Expr::boolean(false).by(Rewrite::DisjointTypes, self)
            }
            (_, ExprKind::Literal(Literal::Null))
                if !left.may_be_null && want == Want::Is(false) && !are_valid =>
            {
                self.undefined(Op::IsInvalid, a).by(Rewrite::NeverNull, self)
            }
            _ if !are_valid => return None,
            _ if a.is_like(b) => Expr::boolean(true).by(Rewrite::Reflexive, self),
            (ExprKind::Op(Op::Add, ours), ExprKind::Op(Op::Add, theirs))
                if let [Some(Literal::String(x)), Some(Literal::String(y))] =
                    [&ours[0], &theirs[0]].map(Expr::as_literal)
                    && (x == y || !x.starts_with(&**y) && !y.starts_with(&**x)) =>
            {
                let rests = vec![ours[1].clone(), theirs[1].clone()];
                let equal =
                    if x == y { self.operation(Op::Equal, rests, want) } else { Expr::boolean(false) };
                equal.by(Rewrite::Prefixes, self)
            }
            (_, ExprKind::Literal(_)) if let Some(known) = known => {
                self.operation(Op::Equal, vec![known, b.clone()], want).by(Rewrite::KnownConstant, self)
            }
            (ExprKind::Tuple(ours), ExprKind::Tuple(theirs)) => {
                let pairs = ours.iter().map(|(name, part)| {
                    Some(
                        part.clone()
                            .with(Op::Equal, theirs.iter().find(|(other, _)| other == name)?.1.clone()),
                    )
                });
                pairs
                    .collect::<Option<Vec<_>>>()
                    .filter(|_| ours.len() == theirs.len())
                    .map_or_else(|| Expr::boolean(false), |pairs| self.junction(Op::And, &pairs, want))
                    .by(Rewrite::TupleEquality, self)
            }
            (_, ExprKind::Literal(Literal::Boolean(value)))
                if *a.ty() == Type::Boolean && !left.may_be_null =>
            {
                let test = if *value { a.clone() } else { negated(a) };
                test.by(Rewrite::BooleanEquality, self)
            }
            (
                ExprKind::Op(Op::Only | Op::FirstOrNull | Op::LastOrNull, operands),
                ExprKind::Literal(Literal::Null),
            ) if !self.facts(&operands[0]).may_hold_null => {
                self.operation(Op::IsEmpty, operands.clone(), want).by(Rewrite::NoFirst, self)
            }
            _ if !(left.may_be_null && right.may_be_null) => return self.comparison(Op::Equal, a, b, want),
            _ => return None,
        })
    }

    /// A comparison that the bounds of two integers decide, or that only asks whether there is any.
    fn comparison(&mut self, op: Op, a: &Expr, b: &Expr, want: Want) -> Option<Expr> {
        let (left, right) = (self.facts(a), self.facts(b));
        if [a, b].iter().any(|side| *side.ty() != Type::Integer) || !left.is_defined() || !right.is_defined()
        {
            return None;
        }
        let holds = |difference: i128| {
            fold(op, &[Value::Integer(difference.signum() as i64), Value::Integer(0)])
                .is_some_and(|result| result.is_true())
        };
        let outcome = |(low, high): (i128, i128)| {
            Some(holds(low)).filter(|&first| first == holds(high) && first == holds(0.clamp(low, high)))
        };
        if let Some(result) = outcome((left.range.0 - right.range.1, left.range.1 - right.range.0)) {
            return Some(Expr::boolean(result).by(Rewrite::DecidedComparison, self));
        }
        let [all] = a.as_op(Op::Size).filter(|_| b.as_literal().is_some())? else { return None };
        let if_any = outcome((1 - right.range.0, left.range.1.max(1) - right.range.0))?;
        let (test, operands) = match all.ty() {
            Type::Collection(..) => (if if_any { Op::NotEmpty } else { Op::IsEmpty }, vec![all.clone()]),
            Type::String if !self.facts(all).may_be_null => {
                (if if_any { Op::NotEqual } else { Op::Equal }, vec![all.clone(), Expr::string("")])
            }
            _ => return None,
        };
        Some(self.operation(test, operands, want).by(Rewrite::SizeAsEmptiness, self))
    }
}
