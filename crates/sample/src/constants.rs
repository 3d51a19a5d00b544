//! The values that are worth trying in a model, since some code compares with them.

use backchain_lang::core::{Expr, Literal, Name};

/// The constants of some code, and their neighbours.
#[derive(Clone, Debug)]
pub struct Constants {
    pub(crate) words: Vec<Name>,
    pub(crate) integers: Vec<i64>,
    pub(crate) reals: Vec<f64>,
}

impl Constants {
    /// Those of some expressions, with a few small numbers.
    pub fn of<'e>(code: impl IntoIterator<Item = &'e Expr>) -> Constants {
        let (mut words, mut integers, mut reals) = (Vec::new(), vec![-1, 0, 1], vec![-1.5, 0.0, 0.5, 2.0]);
        for literal in code.into_iter().flat_map(Expr::nodes).filter_map(Expr::as_literal) {
            match literal {
                Literal::String(text) if !text.contains(char::is_control) => words.push(text.clone()),
                Literal::Integer(value) => integers.extend([
                    value.saturating_sub(1),
                    *value,
                    value.saturating_add(1),
                    value.saturating_neg(),
                ]),
                Literal::Real(bits) => reals.extend([-0.5, 0.0, 0.5].map(|by| f64::from_bits(*bits) + by)),
                _ => {}
            }
        }
        words.sort();
        words.dedup();
        integers.sort();
        integers.dedup();
        Constants { words, integers, reals }
    }
}

/// Where arithmetic and text tend to go wrong. The ends of each attribute's own range are tried too.
pub(crate) const EXTREME_INTEGERS: [i64; 6] = [(1 << 53) + 1, 1 << 62, -(1 << 62), 1 << 32, 1 << 31, -2];
pub(crate) const EXTREME_REALS: [f64; 8] = [-0.0, 0.1, 1.0, 1e17, -1e17, 1e-200, f64::MAX, f64::MIN];
pub(crate) const EXTREME_WORDS: [&str; 8] = [" ", "A", "ß", "a b", "7", "a/../b", "x\ny", "\u{30000}"];

/// Only the few small numbers.
impl Default for Constants {
    fn default() -> Constants {
        Constants::of([])
    }
}
