//! The objects of an output that come nearest to meeting a postcondition. What is missing has no trace, but the object that
//! was meant to meet the condition is mostly there, with one value wrong.

use super::parts::{Parts, quantifier};
use crate::dynamic::{Evaluator, Model, Side};
use backchain_engine::{Output, Value};
use backchain_lang::core::{Expr, ExprKind, Loop, Op};
use backchain_model::ObjId;
use std::collections::HashSet;

/// The most evaluations for one output.
const EVALUATIONS: usize = 4000;

/// How near a comparison is whose value is unset.
const UNSET: f64 = 0.5;

/// How a condition fails to be `true`.
#[derive(Default)]
struct Miss {
    /// From 0 to 1: how far into the condition the evaluation gets.
    progress: f64,
    /// The objects of the output with which it gets so far.
    objects: Vec<ObjId>,
}

/// From 0 to 1, by the pairs of letters that two texts share. It is Dice's coefficient, squared so that chance counts for little.
pub(super) fn likeness(texts: [&str; 2]) -> f64 {
    let [first, second] = texts.map(|text| HashSet::<_>::from_iter(text.chars().zip(text.chars().skip(1))));
    (2.0 * first.intersection(&second).count() as f64 / (first.len() + second.len() + 1) as f64).powi(2)
}

/// Those that get furthest, as one.
fn best(misses: Vec<Miss>) -> Miss {
    let progress = misses.iter().map(|miss| miss.progress).fold(0.0, f64::max);
    let tied = misses.into_iter().filter(|miss| miss.progress == progress);
    Miss { progress, objects: tied.flat_map(|miss| miss.objects).collect() }
}

/// The objects of an output that a postcondition is false of, or that come nearest to being what it asks for. There are
/// none if that takes too long to tell.
pub(super) fn nearest(parts: &Parts<'_>, input: &Model, output: &Output) -> Vec<ObjId> {
    let miss = parts.on(input, output, |evaluator| {
        Search { parts, evaluator, left: EVALUATIONS }.miss(&parts.post.body, &[])
    });
    miss.ok().flatten().flatten().unwrap_or_default().objects
}

/// The search in one output.
struct Search<'s, 'a, 'b> {
    parts: &'s Parts<'s>,
    evaluator: &'s mut Evaluator<'a, 'b>,
    /// How many evaluations it may still make.
    left: usize,
}

impl Search<'_, '_, '_> {
    fn value(&mut self, expr: &Expr, values: &[Value]) -> Option<Value> {
        self.left = self.left.checked_sub(1)?;
        self.parts.value(self.evaluator, expr, values)
    }

    /// The object of the output that a value is, if it is one.
    fn made(&self, value: &Value) -> Option<ObjId> {
        match *value {
            Value::Object(side, object) if side == Side::Target || self.parts.post.target.is_none() => {
                Some(object)
            }
            _ => None,
        }
    }

    /// How a condition fails, if it does. The outer `None` ends the search.
    fn miss(&mut self, expr: &Expr, values: &[Value]) -> Option<Option<Miss>> {
        if self.value(expr, values)?.is_true() {
            return Some(None);
        }
        Some(Some(match (quantifier(expr), expr.kind()) {
            (Some((kind, source, _, body)), _) => self.among(kind, source, body, values)?,
            // People write first what tells which object they mean.
            (_, ExprKind::Op(Op::And, _)) => {
                let parts = expr.operands_of(Op::And);
                for (index, part) in parts.iter().enumerate() {
                    if let Some(miss) = self.miss(part, values)? {
                        let progress = (index as f64 + miss.progress) / parts.len() as f64;
                        return Some(Some(Miss { progress, ..miss }));
                    }
                }
                Miss::default()
            }
            (_, ExprKind::Op(Op::Or, _)) => {
                let parts = expr.operands_of(Op::Or).into_iter();
                best(parts.map(|part| self.miss(part, values)?).collect::<Option<_>>()?)
            }
            (_, ExprKind::Op(Op::Implies, sides)) => self.miss(&sides[1], values)?.unwrap_or_default(),
            (_, ExprKind::Op(Op::Equal, sides)) => {
                let progress = match (self.value(&sides[0], values)?, self.value(&sides[1], values)?) {
                    (Value::String(first), Value::String(second)) => likeness([&first, &second]),
                    (Value::Null, _) | (_, Value::Null) => UNSET,
                    _ => 0.0,
                };
                Miss { progress, objects: Vec::new() }
            }
            _ => Miss::default(),
        }))
    }

    /// How a [`quantifier`] that is not `true` fails.
    fn among(&mut self, kind: Loop, source: &Expr, body: &Expr, values: &[Value]) -> Option<Miss> {
        let (mut misses, mut meeting) = (Vec::new(), Vec::new());
        for element in self.value(source, values)?.elements() {
            let Some(mut miss) = self.miss(body, &[values, std::slice::from_ref(element)].concat())? else {
                meeting.push(self.made(element));
                continue;
            };
            // An element that meets no part of a condition was not meant to.
            miss.objects.extend(self.made(element).filter(|_| kind == Loop::ForAll || miss.progress > 0.0));
            misses.push(miss);
        }
        Some(match meeting.len() {
            _ if kind == Loop::ForAll => Miss {
                progress: misses.iter().map(|miss| miss.progress).fold(1.0, f64::min),
                objects: misses.into_iter().flat_map(|miss| miss.objects).collect(),
            },
            0 | 1 => best(misses),
            _ => Miss { progress: 1.0, objects: meeting.into_iter().flatten().collect() },
        })
    }
}
