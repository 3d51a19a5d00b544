//! Notices where a decimal has more digits than its real, and that makes a difference. The evaluation then fails, as at a
//! limit. To every analysis a decimal is a real, so working with its digits would give runs that no proof covers.

use crate::{Failure, FailureKind};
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

/// Whether a spelling has more digits than its real keeps.
pub(crate) fn is_rounded(real: f64, text: &str) -> bool {
    significant(text) != significant(&format!("{real:e}"))
}

pub(crate) fn failure(doing: &str, digits: &str) -> Failure {
    Failure::new(
        FailureKind::Resource,
        format!("{doing} the decimal {digits} would round it; `toReal()` allows that"),
    )
}

/// Takes note of two numbers that are equal as reals, given the spelling of each that is rounded.
#[cold]
pub(crate) fn note_tie(a: Option<&String>, b: Option<&String>) {
    if a.map(|text| significant(text)) != b.map(|text| significant(text)) {
        CONFUSED.set(a.or(b).cloned());
    }
}

/// The failure of a comparison that this thread has made since it last asked.
pub(crate) fn confusion() -> Option<Failure> {
    CONFUSED.take().map(|digits| failure("comparing", &digits))
}
