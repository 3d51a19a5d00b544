//! The command line. One implementation serves a compiled chain and the standalone binary.

use crate::Transformation;
use crate::dynamic::Chain;
use crate::patterns::Text;
use std::ffi::OsString;
use std::process::ExitCode;

pub use backchain_cli::Allocator;

/// Runs the verb that the process was given, on a compiled chain.
pub fn main<T: Transformation>() -> ExitCode {
    backchain_cli::run(Some(T::chain()), T::text(), std::env::args_os())
}

/// Runs a command line, which starts with the program's name. Without a chain, its verbs take one as
/// `.atl` files.
pub fn run(chain: Option<&Chain>, arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    backchain_cli::run(chain, Text::default(), arguments)
}
