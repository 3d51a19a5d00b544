//! Equality, and the operations of collections and maps.

use backchain_engine::{Value, fold};
use backchain_lang::core::{Kind, Op};

pub fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Collection(kind, a), Value::Collection(other, b)) => {
            let are_alike = || match kind.is_ordered() {
                true => a.iter().zip(b).all(|(a, b)| equal(a, b)),
                false => a.iter().all(|each| count(a, each) == count(b, each)),
            };
            kind == other && a.len() == b.len() && are_alike()
        }
        (Value::Tuple(a), Value::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && equal(&a.1, &b.1))
        }
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len() && a.iter().all(|a| b.iter().any(|b| equal(&a.0, &b.0) && equal(&a.1, &b.1)))
        }
        (&Value::Integer(integer), &Value::Real(real)) | (&Value::Real(real), &Value::Integer(integer)) => {
            real.fract() == 0.0 && real as i128 == i128::from(integer)
        }
        _ => a == b,
    }
}

fn count(all: &[Value], value: &Value) -> usize {
    all.iter().filter(|each| equal(each, value)).count()
}

pub fn has(all: &[Value], value: &Value) -> bool {
    all.iter().any(|each| equal(each, value))
}

pub fn distinct(values: impl IntoIterator<Item = Value>) -> Vec<Value> {
    values.into_iter().fold(Vec::new(), |mut kept, value| {
        if !has(&kept, &value) {
            kept.push(value);
        }
        kept
    })
}

pub fn collection(kind: Kind, values: impl IntoIterator<Item = Value>) -> Value {
    Value::Collection(kind, if kind.is_unique() { distinct(values) } else { values.into_iter().collect() })
}

pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
    let mut kept: Vec<(Value, Value)> = Vec::new();
    for (key, value) in entries {
        match kept.iter_mut().find(|entry| equal(&entry.0, &key)) {
            Some(entry) => entry.1 = value,
            None => kept.push((key, value)),
        }
    }
    Value::Map(kept)
}

pub fn leaves(value: &Value) -> Vec<Value> {
    match value {
        Value::Collection(_, elements) => elements.iter().flat_map(leaves).collect(),
        single => vec![single.clone()],
    }
}

/// A strict operation on valid operands; `None` for `invalid`.
pub fn apply(op: Op, operands: &[Value]) -> Option<Value> {
    Some(match (op, operands) {
        (Op::Equal | Op::NotEqual, [a, b]) => Value::Boolean(equal(a, b) == (op == Op::Equal)),
        (Op::ToCollection, [Value::Null]) => collection(Kind::Set, []),
        (Op::ToCollection, [whole @ Value::Collection(..)]) => whole.clone(),
        (Op::ToCollection, [single]) => collection(Kind::Set, [single.clone()]),
        (Op::Sum | Op::Greatest | Op::Least | Op::ToString | Op::TypeName, _) => fold(op, operands)?,
        (_, [Value::Collection(kind, all), rest @ ..]) => on_collection(op, *kind, all, rest)?,
        (_, [Value::Map(entries), rest @ ..]) => on_map(op, entries, rest)?,
        _ => fold(op, operands)?,
    })
}

fn on_collection(op: Op, kind: Kind, all: &[Value], rest: &[Value]) -> Option<Value> {
    let each = || all.iter().cloned();
    let offset = |index: &Value| {
        if let Value::Integer(index @ 1..) = index { Some(*index as usize - 1) } else { None }
    };
    let inserted = |at: Option<usize>, value: &Value| {
        let mut others: Vec<Value> =
            each().filter(|other| !kind.is_unique() || !equal(other, value)).collect();
        let at = Some(at.unwrap_or(others.len())).filter(|at| *at <= others.len())?;
        others.insert(at, value.clone());
        Some(Value::Collection(kind, others))
    };
    Some(match (op, rest) {
        (Op::Size, _) => Value::Integer(all.len() as i64),
        (Op::IsEmpty | Op::NotEmpty, _) => Value::Boolean(all.is_empty() == (op == Op::IsEmpty)),
        (Op::AsSet, _) => collection(Kind::Set, each()),
        (Op::AsOrderedSet, _) => collection(Kind::OrderedSet, each()),
        (Op::AsBag, _) => collection(Kind::Bag, each()),
        (Op::AsSequence, _) => collection(Kind::Sequence, each()),
        (Op::First, _) => each().next()?,
        (Op::Last, _) => each().next_back()?,
        (Op::FirstOrNull | Op::Only, _) => each().next().unwrap_or(Value::Null),
        (Op::LastOrNull, _) => each().next_back().unwrap_or(Value::Null),
        (Op::Reverse, _) => collection(kind, each().rev()),
        (Op::Flatten, _) => collection(kind, all.iter().flat_map(leaves)),
        (Op::At, [index]) => all.get(offset(index)?)?.clone(),
        (Op::Slice, [low, high]) => {
            collection(kind, all.get(offset(low)?..=offset(high)?).filter(|part| !part.is_empty())?.to_vec())
        }
        (Op::Includes | Op::Excludes, [value]) => Value::Boolean(has(all, value) == (op == Op::Includes)),
        (Op::Count, [value]) => Value::Integer(count(all, value) as i64),
        (Op::IndexOf, [value]) => {
            Value::Integer(all.iter().position(|other| equal(other, value))? as i64 + 1)
        }
        (Op::Including, [value]) => collection(kind, each().chain([value.clone()])),
        (Op::Excluding, [value]) => collection(kind, each().filter(|other| !equal(other, value))),
        (Op::Append, [value]) => inserted(None, value)?,
        (Op::Prepend, [value]) => inserted(Some(0), value)?,
        (Op::InsertAt, [index, value]) => inserted(Some(offset(index)?), value)?,
        (_, [Value::Collection(other, theirs)]) => on_collections(op, [kind, *other], all, theirs)?,
        _ => return None,
    })
}

fn on_collections(op: Op, [kind, other]: [Kind; 2], ours: &[Value], theirs: &[Value]) -> Option<Value> {
    let only = |a: &[Value], b: &[Value]| a.iter().filter(|each| !has(b, each)).cloned().collect::<Vec<_>>();
    Some(match op {
        Op::IncludesAll => Value::Boolean(only(theirs, ours).is_empty()),
        Op::ExcludesAll => Value::Boolean(only(theirs, ours).len() == theirs.len()),
        Op::Subtract => collection(kind, only(ours, theirs)),
        Op::SymmetricDifference => collection(Kind::Set, [only(ours, theirs), only(theirs, ours)].concat()),
        Op::Union => collection(
            Kind::new(kind.is_ordered(), kind.is_unique() && other.is_unique()),
            [ours, theirs].concat(),
        ),
        Op::Intersection => {
            let kept = (0..ours.len()).filter(|&at| count(&ours[..at], &ours[at]) < count(theirs, &ours[at]));
            collection(
                Kind::new(kind.is_ordered(), kind.is_unique() || other.is_unique()),
                kept.map(|at| ours[at].clone()),
            )
        }
        Op::Product => {
            let pair = |a: &Value, b: &Value| {
                Value::Tuple(vec![("first".into(), a.clone()), ("second".into(), b.clone())])
            };
            let (ours, theirs) = (distinct(ours.to_vec()), distinct(theirs.to_vec()));
            Value::Collection(
                Kind::Set,
                ours.iter().flat_map(|a| theirs.iter().map(|b| pair(a, b))).collect(),
            )
        }
        _ => return None,
    })
}

fn on_map(op: Op, entries: &[(Value, Value)], rest: &[Value]) -> Option<Value> {
    let each = || entries.iter().cloned();
    Some(match (op, rest) {
        (Op::Size, _) => Value::Integer(entries.len() as i64),
        (Op::IsEmpty | Op::NotEmpty, _) => Value::Boolean(entries.is_empty() == (op == Op::IsEmpty)),
        (Op::MapGet, [key]) => each().find(|entry| equal(&entry.0, key)).map_or(Value::Null, |entry| entry.1),
        (Op::MapKeys, _) => collection(Kind::Set, each().map(|entry| entry.0)),
        (Op::MapValues, _) => collection(Kind::Bag, each().map(|entry| entry.1)),
        (Op::Including, [key, value]) => map(each().chain([(key.clone(), value.clone())])),
        (Op::Union, [Value::Map(others)]) => map(each().chain(others.iter().cloned())),
        _ => return None,
    })
}
