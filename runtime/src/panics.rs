//! The few calls that panic, where an error would only be unwrapped.

use std::fmt;

/// The value, for the few calls that return no `Result`, and that say when they panic.
#[track_caller]
pub(crate) fn surely<T, E: fmt::Display>(result: Result<T, E>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
