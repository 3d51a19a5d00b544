//! Runs an ATL query: its value, the files that it writes, and why it fails.

use crate::{Failure, FailureKind, Program, Value};
use backchain_lang::core::{Definitions, Expr, ExprKind, Query, deeper};
use backchain_model::Model;

/// What a query gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// Its value, which is not `invalid`.
    pub value: Value,
    /// The path and the text of each call of `writeTo`, in order. Nothing has been written.
    pub files: Vec<(String, String)>,
}

/// How often an expression can call `writeTo`, up to twice, given that number for each definition.
fn writes(expr: &Expr, defs: &[u8]) -> u8 {
    let each = expr.scoped_children().map(|(child, binders)| {
        let is_repeated =
            !binders.is_empty() && matches!(expr.kind(), ExprKind::Loop(..) | ExprKind::Iterate { .. });
        deeper(|| writes(child, defs)) << u8::from(is_repeated)
    });
    let counts: Vec<u8> = each.collect();
    let own = match expr.kind() {
        ExprKind::If(..) => return (counts[0] + counts[1].max(counts[2])).min(2),
        ExprKind::Call(def, _) => defs[def.index()],
        _ => expr.is_writing().into(),
    };
    counts.into_iter().fold(own, u8::saturating_add).min(2)
}

fn writes_by_definition(defs: &Definitions) -> Vec<u8> {
    let (recursive, writing) = (defs.recursive(), defs.reaching(Expr::is_writing));
    let mut counts = vec![0; writing.len()];
    for def in defs.groups().into_iter().flatten().filter(|def| writing[def.index()]) {
        counts[def.index()] = if recursive[def.index()] { 2 } else { writes(&defs[def].body, &counts) };
    }
    counts
}

impl Answer {
    /// Whether a query can call `writeTo` more than once, as it can inside an iterator.
    pub fn may_have_several_files(query: &Query) -> bool {
        writes(&query.body, &writes_by_definition(&query.defs)) > 1
    }

    /// Evaluates a query. If it is `invalid`, the failure has the place, the helper and the objects where that arose.
    /// `file` is what messages call the query's own file.
    pub fn of(query: &Query, file: &str, model: &Model) -> Result<Answer, Failure> {
        let (value, files) =
            Program::new(query).with(model, None, |evaluator| evaluator.value_and_files())??;
        if value != Value::Invalid {
            return Ok(Answer { value, files });
        }
        let mut failure = Failure::new(FailureKind::Invalid, "the query is invalid");
        let (cause, objects) = Program::watched(query, &[(Vec::new(), query.body.clone())]).with(
            model,
            None,
            |evaluator| evaluator.value_and_files().map(|_| (evaluator.cause(), evaluator.suspects())),
        )??;
        if let Some(mut cause) = cause {
            if cause.place.file.is_empty() {
                cause.place.file = file.into();
            }
            failure.message.extend(cause.helper.iter().map(|helper| format!("\n  in the helper `{helper}`")));
            failure.objects = objects.into_iter().map(|object| (object, model.describe(object))).collect();
            failure = failure.at(&cause.place);
            failure.cause = Some(cause);
        }
        Err(failure)
    }
}
