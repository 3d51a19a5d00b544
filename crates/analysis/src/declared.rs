//! A chain that a macro has declared, as the analyses see it: without the Rust types of its metamodels.

use backchain_engine::Chain;
use backchain_patterns::PatternSet;

/// The patterns of a chain. For a chain that has none, both are `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text<'p> {
    /// Its last step, which prints the model that the rules before it make.
    pub printer: Option<&'p PatternSet>,
    /// What it is `specified by`: an oracle on its input and its files.
    pub specification: Option<&'p PatternSet>,
}

/// A type that `transformation!` or `chain!` has declared.
pub trait Declared {
    /// Its steps.
    fn declared_chain() -> &'static Chain;

    /// Its patterns.
    fn declared_text() -> Text<'static> {
        Text::default()
    }
}
