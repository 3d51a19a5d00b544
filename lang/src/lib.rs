//! The languages of backchain. Text or tokens go through [`syntax`] and [`check`] to the [`core`]
//! form, which [`plan`] prepares for running and [`print`](mod@print) turns back into text.

pub mod check;
pub mod core;
mod diagnostic;
mod front;
pub mod plan;
pub mod print;
pub mod syntax;

pub use diagnostic::{CompileError, Diagnostic, Source, Sources, Span};
pub use front::{Atl, Input, Unit};

/// A regular expression in Java's syntax, which OCL and ATL use, in that of the `regex` crate. In
/// Java the shorthand classes are ASCII, and `\Q` and `\E` enclose plain text.
pub fn regex_source(pattern: &str) -> String {
    let (mut source, mut rest) = (String::new(), pattern);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        source += plain;
        let mut characters = escaped.chars();
        let letter = characters.next();
        rest = characters.as_str();
        match letter {
            Some('Q') => {
                let quoted;
                (quoted, rest) = rest.split_once("\\E").unwrap_or((rest, ""));
                source += &regex_syntax::escape(quoted);
            }
            Some(class @ ('d' | 'w' | 's' | 'D' | 'W' | 'S')) => {
                let name = ["digit", "word", "space"]["dws".find(class.to_ascii_lowercase()).unwrap_or(0)];
                source += &format!("[[:{}{name}:]]", if class.is_uppercase() { "^" } else { "" });
            }
            Some(bracket @ ('<' | '>')) => source.push(bracket),
            other => source.extend(['\\'].into_iter().chain(other)),
        }
    }
    source + rest
}
