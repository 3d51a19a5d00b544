//! How files spelled the values that the store holds in another form: decimals, which are reals here and may have
//! had more digits, and dates, which are in UTC here.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashMap;

use super::{Markup, Model};
use crate::{FeatureId, FeatureType, ObjId, Slot};

/// The spellings in one model.
#[derive(Default)]
pub struct Spellings<'m> {
    /// By object, attribute, position in a list, and the [`digest`] of the value that is spelled.
    all: HashMap<(ObjId, FeatureId, Option<usize>, u64), &'m String>,
    /// For each date, the first object that has it in another spelling, and that.
    dates: HashMap<String, (ObjId, &'m str)>,
}

fn digest(value: Slot<'_>) -> Option<u64> {
    match value {
        Slot::Real(real) => Some(real.to_bits()),
        Slot::String(text) => Some(FixedState::default().hash_one(text)),
        _ => None,
    }
}

impl<'m> Spellings<'m> {
    /// How the value at a position of an attribute was spelled, unless that was the usual way.
    #[inline]
    pub fn get(
        &self,
        object: ObjId,
        feature: FeatureId,
        position: usize,
        value: Slot<'_>,
    ) -> Option<&'m String> {
        if self.all.is_empty() {
            return None;
        }
        let digest = digest(value)?;
        [Some(position), None]
            .into_iter()
            .find_map(|at| self.all.get(&(object, feature, at, digest)).copied())
    }

    /// Whether every value was spelled in the usual way.
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// How the model first spelled a date, unless that was the usual way.
    pub fn of_date(&self, date: &str) -> Option<&'m str> {
        self.dates.get(date).map(|&(_, spelling)| spelling)
    }
}

impl Model {
    /// How its files spelled its decimals and dates.
    pub fn spellings(&self) -> Spellings<'_> {
        let mut spellings = Spellings::default();
        for (object, markup) in self.all_markup() {
            let Markup::Digits(name, text, position) = markup else { continue };
            let Some(feature) = self.schema.feature_named(self.class_of(object), name) else { continue };
            let ty = &self.schema[feature].ty;
            let date = ty.date(text);
            let value = date.as_deref().map(Slot::String).or_else(|| self.schema.parse_value(ty, text));
            if let Some(digest) = value.and_then(digest) {
                spellings.all.insert((object, feature, *position, digest), text);
            }
            if let Some(date) = date {
                let first = spellings.dates.entry(date).or_insert((object, text));
                *first = (*first).min((object, text));
            }
        }
        spellings
    }

    /// Records how the last value of an attribute is to be spelled.
    pub fn keep_spelling(&mut self, object: ObjId, feature: FeatureId, spelling: &str) {
        let declared = &self.schema[feature];
        let position = declared.is_many().then(|| self.list(object, feature).len().saturating_sub(1));
        self.keep_markup(object, Markup::Digits(declared.name.to_string(), spelling.into(), position));
    }

    /// Forgets how the values of an attribute were spelled, for when it gets others.
    pub fn forget_spellings(&mut self, object: ObjId, feature: FeatureId) {
        if self.markup(object).is_empty() {
            return;
        }
        let name = self.schema[feature].name.clone();
        if let Some(all) = self.origins_mut().markup.get_mut(&object) {
            all.retain(|markup| !matches!(markup, Markup::Digits(other, ..) if **other == *name));
        }
    }

    /// The values of a decimal attribute, with all their digits. `None` for any other attribute.
    pub(crate) fn decimals<'m>(
        &'m self,
        spellings: &Spellings<'m>,
        object: ObjId,
        feature: FeatureId,
    ) -> Option<Vec<Cow<'m, str>>> {
        let ty = &self.schema[feature].ty;
        let spelled = |(position, value)| match spellings.get(object, feature, position, value) {
            Some(digits) => Cow::from(digits.trim_ascii()),
            None => self.schema.spell(ty, value),
        };
        matches!(ty, FeatureType::Data(data) if data.is_decimal())
            .then(|| self.list(object, feature).enumerate().map(spelled).collect())
    }
}
