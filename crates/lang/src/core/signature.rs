//! What the analyses may take for granted of an operation or an iterator: one row of the table in
//! `operation.rs`. A test holds each row to the engine.

use super::Type;

/// What an operation takes at one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// Any value, or `null`.
    Any,
    /// `true`, `false` or `null`.
    Logical,
    /// `true` or `false`.
    Condition,
    /// An integer or a real.
    Number,
    /// An integer.
    Integer,
    /// A string.
    String,
    /// A collection.
    Collection,
    /// A collection of numbers.
    Numbers,
    /// A map.
    Map,
    /// An object.
    Object,
}

impl Operand {
    /// Whether it takes `null`.
    pub fn takes_null(self) -> bool {
        matches!(self, Operand::Any | Operand::Logical)
    }

    /// Whether it takes every value of a type, `null` aside.
    pub fn takes(self, ty: &Type) -> bool {
        *ty == Type::Void
            || match self {
                Operand::Any => true,
                Operand::Logical | Operand::Condition => *ty == Type::Boolean,
                Operand::Number => matches!(ty, Type::Integer | Type::Real),
                Operand::Integer => *ty == Type::Integer,
                Operand::String => *ty == Type::String,
                Operand::Collection => matches!(ty, Type::Collection(..)),
                Operand::Numbers => matches!(ty, Type::Collection(_, each) if Operand::Number.takes(each)),
                Operand::Map => matches!(ty, Type::Map(..)),
                Operand::Object => matches!(ty, Type::Object(..)),
            }
    }
}

/// One list of operands that an operation takes, receiver first. On any other it is `invalid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// The operands. Those of an iterator are its source and its body.
    pub operands: &'static [Operand],
    /// Whether the result is never `invalid` on such operands.
    pub is_total: bool,
}

/// What an `invalid` operand does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// It makes the result `invalid`.
    Strict,
    /// The result may be valid all the same.
    Lenient,
}

/// When a result is `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nullness {
    /// It never is.
    NeverNull,
    /// Only if an operand is.
    PassesNull,
    /// It may be, whatever the operands.
    MayBeNull,
}

/// What a change to a collection, in its order or in its repeats, does to a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing.
    Ignored,
    /// At most the same kind of change, to the result's own elements.
    Carried,
    /// Of order only: as [`Effect::Carried`], but it also decides which of several equal elements
    /// stays. That shows where equal values can differ, as 1 does from 1.0.
    Merged,
    /// Anything.
    Seen,
}

/// All that is known of an operation or an iterator without its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The lists of operands that it takes.
    pub forms: &'static [Form],
    /// What an `invalid` operand does.
    pub strictness: Strictness,
    /// When the result is `null`.
    pub nullness: Nullness,
    /// The effect of the order in each of the first operands. Any later one is a value that is
    /// compared or stored whole, so all of it counts as seen.
    pub order: &'static [Effect],
    /// The effect of a second copy of an element, next to the first, in one of those operands.
    pub repeats: Effect,
}

impl Signature {
    /// The form that takes all operands of these types, `null`s aside.
    pub fn form(&self, types: &[&Type]) -> Option<&'static Form> {
        self.forms.iter().find(|form| {
            form.operands.len() == types.len()
                && form.operands.iter().zip(types).all(|(operand, ty)| operand.takes(ty))
        })
    }

    /// That form, if it is total: the result is then `invalid` only for an operand that is, or for a
    /// `null` that the form does not take.
    pub fn total_form(&self, types: &[&Type]) -> Option<&'static Form> {
        self.form(types).filter(|form| form.is_total)
    }

    /// Whether some form takes `null` at a position.
    pub fn may_take_null(&self, index: usize) -> bool {
        self.forms.iter().any(|form| form.operands.get(index).is_some_and(|operand| operand.takes_null()))
    }

    /// Whether an `invalid` operand always makes the result `invalid`.
    pub fn is_strict(&self) -> bool {
        self.strictness == Strictness::Strict
    }

    /// Whether the result can be `null`.
    pub fn can_be_null(&self) -> bool {
        self.nullness != Nullness::NeverNull
    }
}

/// One row: the forms, each `total` or `partial`, and then the other fields of a [`Signature`].
macro_rules! signature {
    (@total) => { true };
    (@partial) => { false };
    ($($form:ident($($operand:ident),+))|+,
        $strictness:ident, $nullness:ident, order [$($order:ident),*], repeats $repeats:ident
    ) => {
        &$crate::core::Signature {
            forms: &[$($crate::core::Form {
                operands: &[$($crate::core::Operand::$operand),+],
                is_total: signature!(@$form),
            }),+],
            strictness: $crate::core::Strictness::$strictness,
            nullness: $crate::core::Nullness::$nullness,
            order: &[$($crate::core::Effect::$order),*],
            repeats: $crate::core::Effect::$repeats,
        }
    };
}
pub(super) use signature;
