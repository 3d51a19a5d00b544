//! Assertions on models.

use crate::dynamic::{Model, diff};

/// Asserts that two models are equal but for ids, the order of roots, and the order of unordered
/// features. A failure lists the differences.
#[macro_export]
macro_rules! assert_model_eq {
    ($left:expr, $right:expr $(,)?) => {
        match (&$left, &$right) {
            (left, right) => $crate::__private::assert_model_eq(left, right),
        }
    };
}

/// The body of [`assert_model_eq!`].
#[track_caller]
pub fn assert_model_eq(left: &Model, right: &Model) {
    const SHOWN: usize = 30;
    let differences = diff(left, right);
    let listed: String = differences.iter().take(SHOWN).map(|difference| format!("\n{difference}")).collect();
    assert!(differences.is_empty(), "the models have {} differences:{listed}", differences.len());
}
