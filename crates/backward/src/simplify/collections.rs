//! `select`, `collect` and the operations of collections, pushed through the unions and the `collect`s
//! that tagged tuples come in.

use super::logic::truth;
use super::rewrite::{Named, Rewrite};
use super::shapes::{flat_map, is_distinct, is_flat, is_single, is_tagged, listed, unconverted};
use super::{Simplifier, Want};
use backchain_lang::core::{Expr, ExprKind, Kind, Literal, Loop, Op, Type, Variable};

/// A literal with more elements than this is not unrolled.
pub(super) const UNROLLED: usize = 8;

fn is_empty(collection: &Expr) -> bool {
    listed(collection).is_some_and(|items| items.is_empty())
}

fn has_duplicates(collection: &Expr) -> bool {
    collection.ty().kind().is_some_and(|kind| !kind.is_unique())
}

/// Whether a collection is built in a way that a quantifier can see through.
fn is_built(collection: &Expr) -> bool {
    unconverted(collection).is_some()
        || flat_map(collection).is_some()
        || listed(collection).is_some_and(|items| {
            items.len() <= UNROLLED && items.iter().any(|item| item.as_literal().is_none())
                || items.len() <= 1
        })
        || matches!(
            collection.kind(),
            ExprKind::Loop(Loop::Select | Loop::Map | Loop::SortedBy, ..)
                | ExprKind::Op(Op::Union | Op::ToCollection, _)
                | ExprKind::If(..)
        )
}

impl Simplifier<'_> {
    /// An iterator other than a quantifier, over a source that has been simplified.
    pub(super) fn looped(&mut self, kind: Loop, source: Expr, variable: &Variable, body: &Expr) -> Expr {
        if *source.ty() == Type::Void {
            return Expr::invalid().by(Rewrite::RefusedOperand, self);
        } else if matches!(kind, Loop::Select | Loop::Map)
            && self.step()
            && !self.may_drop_unlike(&source)
            && let Some(pushed) = self.pushed(kind, &source, variable, body)
        {
            return pushed;
        } else if kind == Loop::IsUnique
            && let Some(keys) =
                is_tagged(&source).then(|| self.looped(Loop::Map, source.clone(), variable, body))
        {
            let unique = match keys.kind() {
                _ if is_distinct(&keys) && self.is_valid(&keys) => Expr::boolean(true),
                ExprKind::Loop(Loop::Map, source, variable, key) => {
                    source.clone().looped(kind, variable.clone(), key.clone())
                }
                _ => keys.each(kind, "key", |key| key),
            };
            return unique.by(Rewrite::UniqueKeys, self);
        } else if kind == Loop::Closure {
            let fresh = Variable::fresh(variable.name.clone(), variable.ty.clone());
            self.variables.insert(fresh.clone(), super::Facts::argument(true));
            let body = self.given(variable, fresh.expr(), |simplifier| simplifier.value(body));
            return source.looped(kind, fresh, body);
        }
        let (fresh, body) = self.enter(&source, variable, |simplifier| simplifier.value(body));
        let is_collection = self.is_collection(&source);
        match (kind, source.ty().kind(), source.kind()) {
            (Loop::Select, ..) if is_collection && truth(&body) == Some(true) => {
                source.by(Rewrite::ConstantFilter, self)
            }
            (Loop::Select, Some(kind), _) if is_collection && truth(&body) == Some(false) => {
                Expr::collection(kind, []).by(Rewrite::ConstantFilter, self)
            }
            (Loop::Select, _, ExprKind::Loop(Loop::Select, inner, own, test))
                if is_collection
                    && self
                        .enter(&source, &fresh, |simplifier| {
                            let body = simplifier.value(&body);
                            simplifier.is_total(&body)
                        })
                        .1 =>
            {
                let both = Expr::let_in(own.clone(), fresh.expr(), test.clone()).with(Op::And, body);
                self.looped(kind, inner.clone(), &fresh, &both).by(Rewrite::MergeFilters, self)
            }
            (Loop::Map, Some(kind), _) if body == fresh.expr() => self
                .operation(Kind::new(kind.is_ordered(), false).conversion(), vec![source], Want::Value)
                .by(Rewrite::IdentityMap, self),
            (Loop::Select, ..)
                if let ExprKind::Is(value, test) = body.kind()
                    && *value == fresh.expr()
                    && self.conforms(&test.ty, &fresh.ty) =>
            {
                let narrowed = Type::Collection(source.ty().kind(), test.ty.clone().into());
                source.looped(kind, fresh, body.clone()).with_type(narrowed)
            }
            _ => source.looped(kind, fresh, body),
        }
    }

    /// A `select` or a `collect`, moved inside what its source is built from.
    fn pushed(&mut self, kind: Loop, source: &Expr, variable: &Variable, body: &Expr) -> Option<Expr> {
        let over = |inner: &Expr| inner.clone().looped(kind, variable.clone(), body.clone());
        let on = |element: &Expr| Expr::let_in(variable.clone(), element.clone(), body.clone());
        let (rewrite, rewritten) = match source.kind() {
            _ if let Some((op, inner)) = unconverted(source) => (
                Rewrite::LoopOverConversion,
                match kind {
                    Loop::Select => over(inner).then(op),
                    _ if has_duplicates(source) || is_distinct(inner) => {
                        over(inner).then(if matches!(op, Op::AsSequence | Op::AsOrderedSet) {
                            Op::AsSequence
                        } else {
                            Op::AsBag
                        })
                    }
                    _ => return None,
                },
            ),
            _ if let Some(items) = listed(source)
                .filter(|items| items.len() <= UNROLLED && (has_duplicates(source) || items.len() <= 1)) =>
            {
                let own = source.ty().kind().filter(|_| self.is_valid(source))?;
                let unrolled = match kind {
                    Loop::Map => {
                        Expr::collection(Kind::new(own.is_ordered(), false), items.into_iter().map(on))
                    }
                    _ => {
                        let each = items.into_iter().map(|item| {
                            Expr::if_else(
                                on(item),
                                Expr::collection(own, [item.clone()]),
                                Expr::collection(own, []),
                            )
                        });
                        Expr::balanced(Op::Union, each).unwrap_or_else(|| source.clone())
                    }
                };
                (Rewrite::LoopOverLiteral, unrolled)
            }
            ExprKind::If(test, yes, no) => {
                (Rewrite::IntoBranches, Expr::if_else(test.clone(), over(yes), over(no)))
            }
            ExprKind::Op(Op::Union, sides)
                if sides.iter().all(|side| matches!(side.ty(), Type::Collection(..)))
                    && (kind == Loop::Select || has_duplicates(source))
                    && is_tagged(source) =>
            {
                (Rewrite::LoopOverUnion, over(&sides[0]).with(Op::Union, over(&sides[1])))
            }
            _ if let Some((outer, own, inner)) = flat_map(source).filter(|_| is_tagged(source)) => {
                let (_, is_safe) = self.enter(outer, own, |simplifier| {
                    let each = simplifier.value(inner);
                    let may_nest = kind == Loop::Map
                        && body.ty().may_be_collection()
                        && !is_flat(&simplifier.value(&over(inner)));
                    simplifier.is_collection(&each) && !may_nest
                });
                let nested = is_safe.then(|| outer.clone().looped(Loop::Map, own.clone(), over(inner)))?;
                (Rewrite::LoopOverFlatMap, nested.then(Op::Flatten))
            }
            ExprKind::Loop(Loop::Map, inner, own, element)
                if (kind == Loop::Map || is_tagged(source)) && self.is_valid(source) =>
            {
                let moved = inner.clone().looped(kind, own.clone(), on(element));
                let whole = if kind == Loop::Map {
                    moved
                } else {
                    moved.looped(Loop::Map, own.clone(), element.clone())
                };
                (Rewrite::LoopOverMap, whole)
            }
            _ => return None,
        };
        Some(self.value(&rewritten).by(rewrite, self))
    }

    /// An operation whose receiver may be a collection that is built.
    pub(super) fn on_collection(&mut self, op: Op, operands: &[Expr], want: Want) -> Option<Expr> {
        let receiver = &operands[0];
        if op == Op::ToCollection || !matches!(receiver.ty(), Type::Collection(..)) {
            return (op == Op::ToCollection && self.is_collection(receiver))
                .then(|| receiver.clone().by(Rewrite::DropConversion, self));
        }
        let facts = self.facts(receiver);
        let (rewrite, rewritten) = match (op, &operands[1..]) {
            (Op::AsSequence | Op::AsBag | Op::AsSet | Op::AsOrderedSet, _) => {
                return self.converted(op, receiver, facts.may_be_null);
            }
            (Op::Flatten, _) => {
                return Some(self.flattened(receiver, facts.may_be_null)?.by(Rewrite::PushFlatten, self));
            }
            (Op::Excluding, [value])
                if *value == Expr::null() && !facts.may_hold_null && !facts.may_be_null =>
            {
                return Some(receiver.clone().by(Rewrite::NoNullElement, self));
            }
            _ if !facts.is_defined() => return None,
            (Op::NotEmpty, _) if facts.size.0 > 0 || facts.size.1 == 0 => {
                return Some(Expr::boolean(facts.size.0 > 0).by(Rewrite::KnownSize, self));
            }
            (Op::NotEmpty, _) if is_built(receiver) => {
                return Some(self.quantified(receiver, |_| Expr::boolean(true), want));
            }
            (Op::Includes, [value])
                if (is_built(receiver) || matches!(receiver.kind(), ExprKind::AllInstances(..)))
                    && self.is_valid(value) =>
            {
                return Some(self.quantified(
                    receiver,
                    |element| element.with(Op::Equal, value.clone()),
                    want,
                ));
            }
            (Op::Includes, [value]) if !facts.may_hold_null && *value == Expr::null() => {
                return Some(Expr::boolean(false).by(Rewrite::NoNullElement, self));
            }
            (Op::IncludesAll | Op::ExcludesAll, [other]) if is_tagged(other) && self.is_collection(other) => {
                let test = if op == Op::IncludesAll { Op::Includes } else { Op::Excludes };
                (
                    Rewrite::AsIterator,
                    other.clone().each(Loop::ForAll, "each", |each| receiver.clone().with(test, each)),
                )
            }
            (Op::Excluding, [value]) if is_built(receiver) && self.is_valid(value) => {
                let differs = |each: Expr| each.with(Op::NotEqual, value.clone());
                (Rewrite::AsIterator, receiver.clone().each(Loop::Select, "each", differs))
            }
            (Op::Union, [other])
                if is_empty(other)
                    && (has_duplicates(receiver) || other.ty().kind().is_some_and(Kind::is_unique)) =>
            {
                return Some(receiver.clone().by(Rewrite::EmptyUnion, self));
            }
            (Op::Union, [other])
                if is_empty(receiver)
                    && has_duplicates(receiver)
                    && matches!(other.ty(), Type::Collection(..)) =>
            {
                (Rewrite::EmptyUnion, other.clone().then(receiver.ty().kind()?.conversion()))
            }
            (Op::Size, _) if facts.size.0 == facts.size.1 => {
                (Rewrite::KnownSize, Expr::integer(facts.size.0 as i64))
            }
            (Op::Size, _) => (Rewrite::PushSize, self.size(receiver)?),
            (Op::Only | Op::FirstOrNull, _) => {
                (Rewrite::PushFirst, self.first(op, receiver, facts.may_hold_null)?)
            }
            _ => return None,
        };
        Some(self.expr(&rewritten, want).by(rewrite, self))
    }

    fn quantified(&mut self, source: &Expr, body: impl FnOnce(Expr) -> Expr, want: Want) -> Expr {
        let variable = Variable::fresh("each", source.ty().element());
        self.quantifier(Loop::Exists, source.clone(), &variable, &body(variable.expr()), want)
            .by(Rewrite::AsIterator, self)
    }

    fn converted(&mut self, op: Op, collection: &Expr, may_be_null: bool) -> Option<Expr> {
        let kind = [Kind::Set, Kind::OrderedSet, Kind::Bag, Kind::Sequence]
            .into_iter()
            .find(|kind| kind.conversion() == op)?;
        match unconverted(collection) {
            _ if collection.ty().kind() == Some(kind) && !may_be_null => {
                Some(collection.clone().by(Rewrite::DropConversion, self))
            }
            Some((_, inner)) if kind.is_unique() || has_duplicates(collection) || is_distinct(inner) => {
                Some(self.operation(op, vec![inner.clone()], Want::Value).by(Rewrite::MergeConversions, self))
            }
            _ => listed(collection).filter(|items| items.len() <= 1 || has_duplicates(collection)).map(
                |items| {
                    Expr::collection(kind, items.into_iter().cloned()).by(Rewrite::MergeConversions, self)
                },
            ),
        }
    }

    fn flattened(&mut self, collection: &Expr, may_be_null: bool) -> Option<Expr> {
        if is_flat(collection) && !may_be_null {
            return Some(collection.clone());
        }
        let kind = collection.ty().kind().filter(|kind| !kind.is_unique())?;
        let leaves = |simplifier: &mut Self, value: &Expr| match value {
            _ if is_single(value) => Some(Expr::collection(kind, [value.clone()])),
            _ => (matches!(value.ty(), Type::Collection(..)) && !simplifier.facts(value).may_be_null)
                .then(|| value.clone().then(kind.conversion()).then(Op::Flatten)),
        };
        let rewritten = match collection.kind() {
            _ if let Some((op, inner)) =
                unconverted(collection).filter(|(_, inner)| has_duplicates(inner)) =>
            {
                inner.clone().then(Op::Flatten).then(op)
            }
            _ if let Some(items) = listed(collection) => Expr::balanced(
                Op::Union,
                items.into_iter().map(|item| leaves(self, item)).collect::<Option<Vec<_>>>()?,
            )?,
            ExprKind::Op(Op::Union, sides) if sides.iter().all(has_duplicates) => {
                sides[0].clone().then(Op::Flatten).with(Op::Union, sides[1].clone().then(Op::Flatten))
            }
            ExprKind::Loop(Loop::Map, source, variable, body) => match (listed(body).as_deref(), body.kind())
            {
                (Some([only]), _) if is_single(only) => {
                    source.clone().looped(Loop::Map, variable.clone(), (*only).clone())
                }
                (Some([]), _) if self.is_collection(source) => Expr::collection(kind, []),
                (_, ExprKind::If(test, yes, no)) if is_empty(no) => source
                    .clone()
                    .looped(Loop::Select, variable.clone(), test.clone())
                    .looped(Loop::Map, variable.clone(), yes.clone())
                    .then(Op::Flatten),
                _ => return None,
            },
            _ => return None,
        };
        Some(self.value(&rewritten))
    }

    /// The size of a collection that is defined, from those of its parts.
    fn size(&mut self, collection: &Expr) -> Option<Expr> {
        let size = |part: &Expr| part.clone().then(Op::Size);
        Some(match collection.kind() {
            _ if let Some((_, inner)) = unconverted(collection)
                .filter(|(_, inner)| has_duplicates(collection) || is_distinct(inner)) =>
            {
                size(inner)
            }
            _ if let Some((source, variable, body)) =
                flat_map(collection).filter(|_| is_tagged(collection)) =>
            {
                let (variable, each) =
                    self.enter(source, variable, |simplifier| simplifier.value(&size(body)));
                if matches!(each.as_literal(), Some(Literal::Integer(_))) {
                    each.with(Op::Multiply, size(source))
                } else {
                    source.clone().looped(Loop::Map, variable, each).then(Op::Sum)
                }
            }
            ExprKind::Loop(Loop::Map | Loop::SortedBy, source, ..) => size(source),
            ExprKind::Op(Op::Union, sides) if has_duplicates(collection) && is_tagged(collection) => {
                size(&sides[0]).with(Op::Add, size(&sides[1]))
            }
            ExprKind::Loop(Loop::Select, source, variable, test) => {
                size(&self.navigated(source, variable, test)?)
            }
            _ => return None,
        })
    }

    /// The sum of two counts of one collection's elements, as one count, if no element is in both.
    pub(super) fn counted_together(&mut self, a: &Expr, b: &Expr) -> Option<Expr> {
        let [ours, theirs] = [&a.as_op(Op::Size)?[0], &b.as_op(Op::Size)?[0]];
        let (
            ExprKind::Loop(Loop::Select, source, variable, first),
            ExprKind::Loop(Loop::Select, same, other, second),
        ) = (ours.kind(), theirs.kind())
        else {
            return None;
        };
        if !source.is_like(same)
            || theirs.reads(variable)
            || !self.is_collection(ours)
            || !self.is_collection(theirs)
        {
            return None;
        }
        let joined =
            |op| first.clone().with(op, Expr::let_in(other.clone(), variable.expr(), second.clone()));
        let (_, both) = self.enter(source, variable, |simplifier| simplifier.value(&joined(Op::And)));
        let either = source.clone().looped(Loop::Select, variable.clone(), joined(Op::Or));
        (truth(&both) == Some(false))
            .then(|| self.value(&either.then(Op::Size)).by(Rewrite::MergeCounts, self))
    }

    /// The first element, or `null`, of a collection that is defined.
    fn first(&mut self, op: Op, collection: &Expr, may_hold_null: bool) -> Option<Expr> {
        let first = |part: &Expr| part.clone().then(op);
        Some(match collection.kind() {
            _ if let Some((_, inner)) = unconverted(collection) => first(inner),
            _ if let Some(items) = listed(collection) => {
                items.first().map_or_else(Expr::null, |item| (*item).clone())
            }
            ExprKind::Op(Op::ToCollection, single)
                if !matches!(single[0].ty(), Type::Any | Type::Collection(..) | Type::Map(..)) =>
            {
                single[0].clone()
            }
            ExprKind::Op(Op::Union, sides) if is_tagged(collection) => {
                Expr::if_else(sides[0].clone().then(Op::NotEmpty), first(&sides[0]), first(&sides[1]))
            }
            ExprKind::Loop(Loop::Map, source, variable, body)
                if is_tagged(collection) && !self.facts(source).may_hold_null =>
            {
                Expr::let_in(
                    variable.clone(),
                    first(source),
                    Expr::if_else(variable.expr().with(Op::Equal, Expr::null()), Expr::null(), body.clone()),
                )
            }
            ExprKind::Loop(Loop::Select, source, variable, test) if !may_hold_null => {
                match source.as_op(Op::ToCollection) {
                    Some([single]) if matches!(single.ty(), Type::Object(..)) => Expr::let_in(
                        variable.clone(),
                        single.clone(),
                        Expr::if_else(
                            variable.expr().with(Op::NotEqual, Expr::null()).with(Op::And, test.clone()),
                            variable.expr(),
                            Expr::null(),
                        ),
                    ),
                    _ => first(
                        &self
                            .navigated(source, variable, test)
                            .filter(|near| op == Op::Only || self.facts(near).size.1 <= 1)?,
                    ),
                }
            }
            _ => return None,
        })
    }
}
