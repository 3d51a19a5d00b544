//! ATL's `writeTo`, which is the one thing that a query can do besides having a value.

use super::{Expr, ExprKind, Type};

/// What a call of `writeTo` is a [native](ExprKind::Native) call of. No helper can have this name.
pub const WRITE_TO: &str = "String::writeTo";

impl Expr {
    /// Asks for a text to be written to a path, and is `true`.
    pub fn write_to(text: Expr, path: Expr) -> Expr {
        Expr::new(ExprKind::Native(WRITE_TO.into(), vec![text, path]), Type::Boolean)
    }

    /// Whether this node is a call of `writeTo`.
    pub fn is_writing(&self) -> bool {
        matches!(self.kind(), ExprKind::Native(name, _) if &**name == WRITE_TO)
    }
}
