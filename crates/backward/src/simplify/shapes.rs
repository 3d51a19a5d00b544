//! What the form of an expression shows of its value, where its type is too wide to.

use backchain_lang::core::{Expr, ExprKind, Item, Kind, Literal, Loop, Op, Type, Variable, deeper};

/// The expressions that may give a value.
fn outcomes<'e>(value: &'e Expr, found: &mut Vec<&'e Expr>) {
    match value.kind() {
        ExprKind::If(_, yes, no) => {
            [yes, no].into_iter().for_each(|branch| deeper(|| outcomes(branch, found)))
        }
        _ => found.push(value),
    }
}

fn all_outcomes(value: &Expr) -> Vec<&Expr> {
    let mut found = Vec::new();
    outcomes(value, &mut found);
    found
}

/// The elements of a collection literal with no range.
pub(super) fn listed(collection: &Expr) -> Option<Vec<&Expr>> {
    let ExprKind::Collection(_, items) = collection.kind() else { return None };
    items.iter().map(|item| if let Item::One(element) = item { Some(element) } else { None }).collect()
}

/// The operand of a change of kind.
pub(super) fn unconverted(collection: &Expr) -> Option<(Op, &Expr)> {
    match collection.kind() {
        ExprKind::Op(op @ (Op::AsSequence | Op::AsBag | Op::AsSet | Op::AsOrderedSet), operands)
            if matches!(operands[0].ty(), Type::Collection(..)) =>
        {
            Some((*op, &operands[0]))
        }
        _ => None,
    }
}

/// The source, variable and body of a `collect` whose body is a flat collection.
pub(super) fn flat_map(collection: &Expr) -> Option<(&Expr, &Variable, &Expr)> {
    match collection.as_op(Op::Flatten)?[0].kind() {
        ExprKind::Loop(Loop::Map, source, variable, body)
            if matches!(body.ty(), Type::Collection(..)) && is_flat(body) =>
        {
            Some((source, variable, body))
        }
        _ => None,
    }
}

/// The expressions that may give an element of a collection, if its form shows them.
pub(super) fn elements(collection: &Expr) -> Option<Vec<&Expr>> {
    deeper(|| match collection.kind() {
        _ if let Some((_, inner)) = unconverted(collection) => elements(inner),
        _ if let Some(items) = listed(collection) => Some(items.into_iter().flat_map(all_outcomes).collect()),
        ExprKind::Op(Op::Flatten, operands)
            if let ExprKind::Loop(Loop::Map, _, _, body) = operands[0].kind() =>
        {
            elements(body).filter(|all| !all.iter().any(|each| each.ty().may_be_collection()))
        }
        ExprKind::Loop(Loop::Map, _, _, body) => Some(all_outcomes(body)),
        ExprKind::Loop(Loop::Select | Loop::SortedBy, source, ..) => elements(source),
        ExprKind::If(_, a, b) => Some([elements(a)?, elements(b)?].concat()),
        ExprKind::Op(Op::Union, sides) => Some([elements(&sides[0])?, elements(&sides[1])?].concat()),
        _ => None,
    })
}

/// Whether a value is surely no collection.
pub(super) fn is_single(value: &Expr) -> bool {
    all_outcomes(value).iter().all(|outcome| !outcome.ty().may_be_collection())
}

/// Whether no element of a collection is one.
pub(super) fn is_flat(collection: &Expr) -> bool {
    matches!(collection.ty(), Type::Collection(_, element) if !element.may_be_collection())
        || collection.as_op(Op::Flatten).is_some()
        || elements(collection).is_some_and(|all| all.into_iter().all(is_single))
}

/// Whether a value may be a tuple that is spelled out, or a collection of such.
pub(super) fn is_tagged(value: &Expr) -> bool {
    let is_tuple = |outcome: &&Expr| matches!(outcome.kind(), ExprKind::Tuple(_));
    all_outcomes(value).iter().any(is_tuple) || elements(value).is_some_and(|all| all.iter().any(is_tuple))
}

/// Whether taking each branch of an `if` apart is likely to pay, for an operation that may be a test.
pub(super) fn is_known(value: &Expr, is_tested: bool) -> bool {
    let all = all_outcomes(value);
    is_tagged(value)
        || all.iter().any(|outcome| listed(outcome).is_some())
        || is_tested && all.iter().filter(|outcome| outcome.as_literal().is_none()).count() <= 1
}

/// Whether two values surely differ.
pub(crate) fn are_apart(a: &Expr, b: &Expr) -> bool {
    match (a.kind(), b.kind()) {
        (ExprKind::Tuple(ours), ExprKind::Tuple(theirs)) => ours.iter().any(|(name, part)| {
            theirs.iter().find(|(other, _)| other == name).is_none_or(|(_, other)| are_apart(part, other))
        }),
        (ExprKind::Literal(x), ExprKind::Literal(y)) => {
            x != y && ![x, y].iter().any(|each| matches!(each, Literal::Real(_)))
        }
        _ => false,
    }
}

fn are_all_apart(values: &[&Expr]) -> bool {
    values.len() <= 64
        && values.iter().enumerate().all(|(index, a)| values[..index].iter().all(|b| are_apart(a, b)))
}

/// Whether a value has a variable as itself or as a part, so that it differs when that does.
fn carries(value: &Expr, variable: &Variable) -> bool {
    match value.kind() {
        ExprKind::Tuple(parts) => parts.iter().any(|(_, part)| carries(part, variable)),
        _ => *value == variable.expr(),
    }
}

/// Whether a collection surely has no duplicates.
pub(super) fn is_distinct(collection: &Expr) -> bool {
    let is_injective =
        |all: &[&Expr], variable| are_all_apart(all) && all.iter().all(|each| carries(each, variable));
    collection.ty().kind().is_some_and(Kind::is_unique)
        || deeper(|| match collection.kind() {
            _ if let Some((_, inner)) = unconverted(collection) => is_distinct(inner),
            _ if let Some(items) = listed(collection) => {
                items.len() <= 1 || elements(collection).is_some_and(|all| are_all_apart(&all))
            }
            _ if let Some((source, variable, body)) = flat_map(collection) => {
                is_distinct(source)
                    && is_distinct(body)
                    && elements(body).is_some_and(|all| is_injective(&all, variable))
            }
            ExprKind::Loop(Loop::Map, source, variable, body) => {
                is_distinct(source) && is_injective(&all_outcomes(body), variable)
            }
            ExprKind::Loop(Loop::Select | Loop::SortedBy, source, ..) => is_distinct(source),
            ExprKind::If(_, a, b) => is_distinct(a) && is_distinct(b),
            ExprKind::Op(Op::Union, sides) => {
                let are_disjoint =
                    elements(&sides[0]).zip(elements(&sides[1])).is_some_and(|(ours, theirs)| {
                        ours.iter().all(|a| theirs.iter().all(|b| are_apart(a, b)))
                    });
                are_disjoint && sides.iter().all(is_distinct)
            }
            _ => false,
        })
}
