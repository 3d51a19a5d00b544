//! The values of a feature as text, and text as values.

use super::{FeatureType, Schema, date};
use crate::Slot;

impl FeatureType {
    /// Whether its values are dates.
    #[inline]
    pub fn is_date(&self) -> bool {
        matches!(self, FeatureType::Data(data) if data.zone().is_some())
    }

    /// Whether a model keeps [how its values were spelled](crate::Spellings).
    #[inline]
    pub fn has_spellings(&self) -> bool {
        self.is_date() || matches!(self, FeatureType::Data(data) if data.is_decimal())
    }

    /// If its values are dates and a text is one, the text that OCL sees: the same instant in UTC, with every field
    /// at full width. Such texts are equal and ordered as the instants are.
    #[inline]
    pub fn date(&self, text: &str) -> Option<String> {
        let FeatureType::Data(data) = self else { return None };
        let zone = data.zone()?;
        Some(date::spelled(date::instant(text)?, zone))
    }
}

impl Schema {
    /// An attribute's value as files spell it. Empty for `null` and for an object.
    pub fn spell<'a>(&'a self, ty: &FeatureType, value: Slot<'a>) -> std::borrow::Cow<'a, str> {
        match (value, ty) {
            (Slot::String(text), _) => text.into(),
            (Slot::Boolean(value), _) => if value { "true" } else { "false" }.into(),
            (Slot::Integer(value), _) => value.to_string().into(),
            (Slot::Real(f64::INFINITY), _) => "Infinity".into(),
            (Slot::Real(f64::NEG_INFINITY), _) => "-Infinity".into(),
            (Slot::Real(value), _) => format!("{value:?}").into(),
            (Slot::Enum(position), FeatureType::Enum(id)) => {
                (*self[*id].literals[position as usize].literal).into()
            }
            _ => "".into(),
        }
    }

    /// Reads an attribute's value as files spell it. `None` if it is no value of the type.
    #[inline]
    pub fn parse_value<'t>(&self, ty: &FeatureType, text: &'t str) -> Option<Slot<'t>> {
        match ty {
            FeatureType::Class(_) => None,
            FeatureType::Data(data) => data.parse(text),
            FeatureType::Enum(id) => {
                let spelled = self[*id].literals.iter().position(|each| &*each.literal == text);
                let position = spelled.map(|position| position as u32);
                position.or_else(|| self[*id].literal_named(text)).map(Slot::Enum)
            }
        }
    }
}
