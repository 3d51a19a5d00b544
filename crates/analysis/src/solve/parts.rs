//! The parts of a postcondition, each of which can be evaluated on a run to see why the whole is not `true`.

use crate::dynamic::{Evaluator, Limits, Model, Program, Query};
use backchain_engine::{Failure, Output, Value};
use backchain_lang::core::{Expr, ExprKind, Loop, Op, Variable};
use std::collections::HashMap;

/// The deepest nesting of iterators that is looked into.
const DEPTH: usize = 24;

/// An iterator that is a condition, with its source, variable and body. `one` is given as [`Loop::Select`].
pub(super) fn quantifier(expr: &Expr) -> Option<(Loop, &Expr, &Variable, &Expr)> {
    let counted = match expr.as_op(Op::Equal) {
        Some([size, one]) if *one == Expr::integer(1) => size.as_op(Op::Size).and_then(<[Expr]>::first),
        _ => None,
    };
    match (counted.unwrap_or(expr).kind(), counted) {
        (ExprKind::Loop(kind @ Loop::Select, source, variable, body), Some(_))
        | (ExprKind::Loop(kind @ (Loop::ForAll | Loop::Exists), source, variable, body), None) => {
            Some((*kind, source, variable, body))
        }
        _ => None,
    }
}

/// Each part of a condition that may be evaluated, with its variables.
fn gather(expr: &Expr, frame: &[Variable], parts: &mut Vec<(Vec<Variable>, Expr)>) {
    parts.push((frame.to_vec(), expr.clone()));
    match (quantifier(expr), expr.kind()) {
        (Some((_, source, variable, body)), _) if frame.len() < DEPTH => {
            parts.push((frame.to_vec(), source.clone()));
            gather(body, &[frame, std::slice::from_ref(variable)].concat(), parts);
        }
        (_, ExprKind::Op(op @ (Op::And | Op::Or), _)) => {
            expr.operands_of(*op).into_iter().for_each(|part| gather(part, frame, parts))
        }
        (_, ExprKind::Op(Op::Implies, sides)) => gather(&sides[1], frame, parts),
        (_, ExprKind::Op(Op::Equal, sides)) => {
            parts.extend(sides.iter().map(|side| (frame.to_vec(), side.clone())))
        }
        _ => {}
    }
}

/// A postcondition whose parts are ready to evaluate.
pub(super) struct Parts<'q> {
    pub post: &'q Query,
    /// The index of each part in the program, by its address and the number of its variables.
    indexes: HashMap<(usize, usize), usize>,
    program: Program,
}

impl<'q> Parts<'q> {
    pub fn new(post: &'q Query, limits: Limits) -> Self {
        let mut parts = Vec::new();
        gather(&post.body, &[], &mut parts);
        let keys = parts.iter().map(|(frame, part)| (part.address(), frame.len()));
        Parts {
            post,
            indexes: keys.zip(0..).collect(),
            program: Program::several(post, &parts).limited(limits),
        }
    }

    /// Works with an evaluator of the parts on one run.
    pub fn on<T>(
        &self,
        input: &Model,
        output: &Output,
        work: impl FnOnce(&mut Evaluator<'_, '_>) -> T,
    ) -> Result<T, Failure> {
        match self.post.target {
            Some(_) => self.program.with(input, Some(output), work),
            None => self.program.with(&output.model, None, work),
        }
    }

    /// The value of a part, given those of the variables around it.
    pub fn value(&self, evaluator: &mut Evaluator<'_, '_>, part: &Expr, values: &[Value]) -> Option<Value> {
        evaluator.value(*self.indexes.get(&(part.address(), values.len()))?, values).ok()
    }
}
