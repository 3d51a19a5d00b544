//! Data types, and how files spell their values.

use super::{Name, PackageId};
use crate::Slot;
use serde::{Deserialize, Serialize};

/// What OCL sees of a data type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Primitive {
    /// `true` or `false`.
    Boolean,
    /// An integer within bounds.
    Integer {
        /// The least value.
        min: i64,
        /// The greatest value.
        max: i64,
    },
    /// A floating-point number.
    Real,
    /// Text. A date is seen as its text in UTC, a character as itself, and a user-defined type as its text in the file.
    String,
}

/// The type of an attribute's plain values.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DataType {
    /// Its name, such as `EInt`.
    pub name: Name,
    /// What OCL sees.
    pub primitive: Primitive,
    /// Whether an attribute of this type can be null. If not, it defaults to 0 or `false`.
    pub nullable: bool,
    /// The package that declares it; `None` for Ecore's own.
    pub package: Option<PackageId>,
    /// The Java class that EMF gives its values.
    pub instance_class: Option<Name>,
    /// The names of the constraints that are declared on its values.
    #[serde(default)]
    pub constraints: Vec<Name>,
}

impl DataType {
    /// `EString`.
    pub fn string() -> Self {
        Self::of_java_class("EString", "java.lang.String")
    }

    /// A type, in no package, whose values EMF holds in this Java class.
    pub fn of_java_class(name: impl Into<Name>, class: &str) -> Self {
        let signed =
            |bits: u32| Primitive::Integer { min: i64::MIN >> (64 - bits), max: i64::MAX >> (64 - bits) };
        let primitive = match class {
            "boolean" | "java.lang.Boolean" => Primitive::Boolean,
            "byte" | "java.lang.Byte" => signed(8),
            "short" | "java.lang.Short" => signed(16),
            "int" | "java.lang.Integer" => signed(32),
            "long" | "java.lang.Long" | "java.math.BigInteger" => signed(64),
            "float" | "java.lang.Float" | "double" | "java.lang.Double" => Primitive::Real,
            "java.math.BigDecimal" => Primitive::Real,
            _ => Primitive::String,
        };
        let nullable = primitive == Primitive::String || class.contains('.');
        let instance_class = Some(class.into());
        Self {
            name: name.into(),
            primitive,
            nullable,
            package: None,
            instance_class,
            constraints: Vec::new(),
        }
    }

    /// If it is seen as text, but EMF reads only some texts: one of those, which differs with the number.
    pub fn example(&self, number: usize) -> Option<String> {
        if let Some(zone) = self.zone() {
            return Some(format!("{}-01-01T00:00:00.{:03}{zone}", 2000 + number / 1000, number % 1000));
        }
        Some(match self.instance_class.as_deref()? {
            "char" | "java.lang.Character" => {
                char::from_u32(u32::from(b'a') + (number % 0xd000) as u32)?.into()
            }
            "byte[]" => format!("{number:08X}"),
            _ => return None,
        })
    }

    /// Whether its values may have more digits than a real keeps.
    #[inline]
    pub fn is_decimal(&self) -> bool {
        self.instance_class.as_deref() == Some("java.math.BigDecimal")
    }

    /// Whether it is UML's type of upper bounds, in which -1 is spelled `*`.
    pub(crate) fn is_unlimited(&self) -> bool {
        &*self.name == "UnlimitedNatural"
    }

    /// If its values are dates, how it writes the zone of UTC.
    #[inline]
    pub(super) fn zone(&self) -> Option<&'static str> {
        match (self.instance_class.as_deref()?, &*self.name) {
            ("java.util.Date", _) => Some("+0000"),
            (_, "DateTime") if self.package.is_none() => Some("Z"),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn parse<'t>(&self, text: &'t str) -> Option<Slot<'t>> {
        match self.primitive {
            Primitive::String => Some(Slot::String(text)),
            Primitive::Boolean => match text.trim_ascii() {
                "1" => Some(Slot::Boolean(true)),
                "0" => Some(Slot::Boolean(false)),
                word if word.eq_ignore_ascii_case("true") => Some(Slot::Boolean(true)),
                word if word.eq_ignore_ascii_case("false") => Some(Slot::Boolean(false)),
                _ => None,
            },
            Primitive::Integer { min, max } => {
                let unlimited = || (text == "*" && self.is_unlimited()).then_some(-1);
                let value = text.trim_ascii().parse().ok().or_else(unlimited)?;
                (min..=max).contains(&value).then_some(Slot::Integer(value))
            }
            Primitive::Real => {
                let text = text.trim_ascii();
                let is_number = text.contains(|c: char| c.is_ascii_digit());
                // Java allows a suffix that gives the width.
                let suffix = |c| is_number && matches!(c, 'd' | 'D' | 'f' | 'F');
                let value: f64 = text.strip_suffix(suffix).unwrap_or(text).parse().ok()?;
                (value.is_finite() || !is_number).then_some(Slot::Real(value))
            }
        }
    }
}
