//! What the values of a model are drawn from.

use backchain_lang::core::{Expr, Literal, Name};

/// The constants of some code, and their neighbours. They are worth trying, since the code compares with them.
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

/// Only the few small numbers.
impl Default for Constants {
    fn default() -> Constants {
        Constants::of([])
    }
}

/// What a model is for, which decides what its values look like.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// Spread numbers, and names that differ.
    Lifelike,
    /// Small numbers, constants, and values that repeat.
    Testing,
    /// The same, with what no ordinary model has: extreme numbers, odd text, and `null` in a list.
    Extreme,
}

pub(crate) struct Palette {
    pub constants: Constants,
    pub style: Style,
}

impl Palette {
    pub fn new(constants: Constants, style: Style) -> Palette {
        Palette { constants, style }
    }
}
