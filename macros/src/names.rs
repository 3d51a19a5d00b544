//! Rust names for what a metamodel declares.

use proc_macro2::{Ident, Span};
use std::collections::HashSet;

/// The names that are in use in one namespace.
#[derive(Clone)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn new(taken: &[&str]) -> Names {
        Names(
            ["Self", "self", "super", "crate", "_"]
                .iter()
                .chain(taken)
                .map(|name| name.to_string())
                .collect(),
        )
    }

    /// A name like the wanted one that is free after each of some prefixes, all of which it takes.
    pub fn take(&mut self, wanted: &str, prefixes: &[&str]) -> String {
        let mut name: String =
            wanted.chars().map(|c| if c.is_alphabetic() || c.is_ascii_digit() { c } else { '_' }).collect();
        if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            name.insert(0, '_');
        }
        while prefixes.iter().any(|prefix| self.0.contains(&format!("{prefix}{name}"))) {
            name.push('_');
        }
        self.0.extend(prefixes.iter().map(|prefix| format!("{prefix}{name}")));
        name
    }
}

/// A name as an identifier, which may be spelled like a keyword.
pub fn ident(name: &str) -> Ident {
    Ident::new_raw(name, Span::call_site())
}
