//! The last step of a chain that ends in text, as the analyses see it: something that can fail.

use crate::Failure;
use backchain_lang::core::{Place, Query};
use backchain_model::Model;

/// Turns the last model of a chain into text.
pub trait Printer: Sync + std::fmt::Debug {
    /// Its name.
    fn name(&self) -> &str;

    /// Prints a model, and says only whether that failed.
    fn attempt(&self, model: &Model) -> Result<(), Failure>;

    /// Constraints on the model. If they all hold, printing succeeds.
    fn checks(&self) -> Vec<PrinterCheck>;
}

/// A constraint that holds only if one part of a [`Printer`] does not go wrong.
#[derive(Clone, Debug)]
pub struct PrinterCheck {
    /// The part.
    pub place: Place,
    /// What goes wrong.
    pub description: String,
    /// The constraint.
    pub constraint: Query,
    /// Whether printing does fail wherever the constraint does not hold.
    pub is_exact: bool,
}
