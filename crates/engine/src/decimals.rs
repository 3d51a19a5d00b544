//! Notices where a decimal has more digits than its real, and that makes a difference. The evaluation then fails, as at a
//! limit. To every analysis a decimal is a real, so working with its digits would give runs that no proof covers.

use crate::evaluate::Val;
use crate::{Failure, FailureKind};
use backchain_lang::core::Op;
use std::cell::Cell;

thread_local! {
    /// A decimal that was taken as equal to another number. Values are compared deep in sets, sorts and indexes, which
    /// have no way to fail.
    static CONFUSED: Cell<Option<String>> = const { Cell::new(None) };
}

fn significant(text: &str) -> String {
    let digits = text.chars().take_while(|c| !matches!(c, 'e' | 'E')).filter(char::is_ascii_digit);
    String::from_iter(digits).trim_matches('0').to_owned()
}

/// The spelling of a value that has more digits than a real keeps.
fn rounded(value: Val<'_>) -> Option<&String> {
    match value {
        Val::Real(real, Some(text)) if significant(text) != significant(&format!("{real:e}")) => Some(text),
        _ => None,
    }
}

fn failure(doing: &str, digits: &str) -> Failure {
    Failure::new(
        FailureKind::Resource,
        format!("{doing} the decimal {digits} would round it; `toReal()` allows that"),
    )
}

/// The failure of an operation that would round one of its operands.
pub(crate) fn rounding(op: Op, operands: &[Val<'_>]) -> Option<Failure> {
    use Op::*;
    let is_whole = |value: &Val<'_>| matches!(value, Val::Real(real, _) if (2.0 * real).fract() == 0.0);
    let digits = match op {
        Add | Subtract | Multiply | Divide | Negate | Abs | ToString => {
            operands.iter().copied().find_map(rounded)
        }
        Floor | Round => operands.iter().copied().filter(is_whole).find_map(rounded),
        Sum => operands[0].items()?.1.iter().find_map(rounded),
        _ => None,
    };
    Some(failure("computing with", digits?))
}

/// Takes note of two numbers that are equal as reals.
#[cold]
pub(crate) fn note_tie(a: Val<'_>, b: Val<'_>) {
    let (a, b) = (rounded(a), rounded(b));
    if a.map(|text| significant(text)) != b.map(|text| significant(text)) {
        CONFUSED.set(a.or(b).cloned());
    }
}

/// The failure of a comparison that this thread has made since it last asked.
pub(crate) fn confusion() -> Option<Failure> {
    CONFUSED.take().map(|digits| failure("comparing", &digits))
}
