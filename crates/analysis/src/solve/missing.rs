//! The part of a postcondition that is missing from an output.

use super::parts::Parts;
use crate::Result;
use crate::dynamic::{Evaluator, Limits, Model, Query, Side};
use backchain_engine::{Output, Value};
use backchain_lang::core::{Expr, ExprKind, Loop, Op};
use backchain_lang::print::expression;
use backchain_model::ObjId;
use std::cmp::Reverse;

/// The way to a part that is not `true`.
#[derive(Default)]
pub(super) struct Missing {
    /// The elements that were found, and then the part.
    pub lines: Vec<String>,
    /// Those of the elements that are objects.
    pub objects: Vec<(Side, ObjId)>,
}

impl From<String> for Missing {
    fn from(line: String) -> Missing {
        Missing { lines: vec![line], objects: Vec::new() }
    }
}

/// Finds how far into a postcondition one run gets.
struct Search<'q> {
    query: &'q Query,
    models: [&'q Model; 2],
    parts: &'q Parts<'q>,
}

impl Search<'_> {
    /// How deep the deepest part that is not `true` lies, and the way to it. `None` if the expression holds.
    fn missing(
        &self,
        evaluator: &mut Evaluator<'_, '_>,
        expr: &Expr,
        values: &[Value],
    ) -> Option<(usize, Missing)> {
        let mut value_of = |expr: &Expr| self.parts.value(evaluator, expr, values);
        if value_of(expr)?.is_true() {
            return None;
        }
        let inner = match expr.kind() {
            ExprKind::Loop(kind @ (Loop::ForAll | Loop::Exists), source, variable, body) => {
                let (name, word) = (&variable.name, if *kind == Loop::ForAll { "for" } else { "with" });
                let elements = value_of(source).unwrap_or(Value::Null);
                let tries = elements.elements().iter().filter_map(|element| {
                    let values = [values, std::slice::from_ref(element)].concat();
                    let (depth, mut way) = self.missing(evaluator, body, &values)?;
                    let shown = match element {
                        &Value::Object(side, object) => {
                            way.objects.push((
                                if self.query.target.is_some() { side } else { Side::Target },
                                object,
                            ));
                            self.models[side as usize].describe(object)
                        }
                        _ => element.to_string(),
                    };
                    way.lines.insert(0, format!("{word} {name} = {shown}"));
                    Some((depth + 1, way))
                });
                tries.min_by_key(|(depth, _)| Reverse(*depth)).or_else(|| {
                    let (ty, source) = (self.query.spell(&variable.ty), expression(self.query, source));
                    Some((0, format!("missing: {name} : {ty}, in `{source}`").into()))
                })
            }
            ExprKind::Op(Op::And, _) => {
                expr.operands_of(Op::And).into_iter().enumerate().find_map(|(index, part)| {
                    self.missing(evaluator, part, values).map(|(depth, way)| (depth + index, way))
                })
            }
            ExprKind::Op(Op::Implies, sides) => self.missing(evaluator, &sides[1], values),
            _ => None,
        };
        inner.or_else(|| Some((0, format!("missing: `{}`", expression(self.query, expr)).into())))
    }
}

pub(super) fn missing(post: &Query, input: &Model, output: &Output) -> Result<Missing> {
    let parts = Parts::new(post, Limits::default());
    let first = if post.target.is_some() { input } else { &output.model };
    let search = Search { query: post, models: [first, &output.model], parts: &parts };
    let way = parts.on(input, output, |evaluator| search.missing(evaluator, &post.body, &[]))?;
    Ok(way.map(|(_, way)| way).unwrap_or_default())
}
