//! Chooses the values of attributes.

use crate::draft::value_of;
use crate::editor::Editor;
use crate::palette::Style;
use backchain_engine::Value;
use backchain_model::{DataType, FeatureId, FeatureType, ObjId, Primitive};

/// Where arithmetic and text tend to go wrong. The ends of each attribute's own range are tried too.
const EXTREME_INTEGERS: [i64; 6] = [(1 << 53) + 1, 1 << 62, -(1 << 62), 1 << 32, 1 << 31, -2];
const EXTREME_REALS: [f64; 8] = [-0.0, 0.1, 1.0, 1e17, -1e17, 1e-200, f64::MAX, f64::MIN];
const EXTREME_WORDS: [&str; 8] = [" ", "A", "ß", "a b", "7", "a/../b", "x\ny", "\u{30000}"];

impl Editor<'_> {
    /// The values that an attribute of a new object starts with.
    pub fn first_values(&mut self, object: ObjId, feature: FeatureId) -> Vec<Value> {
        let (declared, is_lifelike) = (&self.schema[feature], self.palette.style == Style::Lifelike);
        let has_default = !declared.is_many() && self.draft.count(object, feature) > 0;
        let count = match declared.lower as usize {
            _ if has_default && !is_lifelike && !declared.unsettable && !self.one_in(3) => 0,
            0 if declared.is_many() && is_lifelike => self.rng.usize(0..=3),
            0 if declared.is_many() => usize::from(self.one_in(3)),
            0 if is_lifelike => usize::from(self.is_label(feature) || !self.one_in(5)),
            0 => usize::from(!self.one_in(5)),
            lower => lower,
        };
        let count = count.min(declared.upper.unwrap_or(u32::MAX) as usize);
        (0..count).map(|_| self.fresh_value(object, feature, self.palette.style)).collect()
    }

    /// A value in place of one that would not do. In a lifelike model too, it may be one of the constants.
    pub fn other_value(&mut self, object: ObjId, feature: FeatureId) -> Value {
        let style = if self.palette.style == Style::Lifelike && self.one_in(3) {
            Style::Testing
        } else {
            self.palette.style
        };
        self.fresh_value(object, feature, style)
    }

    /// Whether an attribute is there to tell objects apart.
    pub fn is_label(&self, feature: FeatureId) -> bool {
        let declared = &self.schema[feature];
        declared.is_id || ["name", "id"].iter().any(|label| declared.name.eq_ignore_ascii_case(label))
    }

    fn fresh_value(&mut self, object: ObjId, feature: FeatureId, style: Style) -> Value {
        let data = match &self.schema[feature].ty {
            FeatureType::Data(data) => data,
            FeatureType::Enum(_) if style != Style::Lifelike && self.one_in(4) => {
                return value_of(self.schema, feature, self.schema.default_of(feature));
            }
            FeatureType::Enum(id) => {
                return self
                    .rng
                    .choice(&self.schema[*id].literals)
                    .map_or(Value::Null, |each| Value::Enum(each.name.clone()));
            }
            FeatureType::Class(_) => return Value::Null,
        };
        let (serial, constants) = (self.draft.serial(), &self.palette.constants);
        match (data.primitive, style) {
            (Primitive::Boolean, _) => Value::Boolean(self.rng.bool()),
            (Primitive::String, _)
                if let Some(text) =
                    data.example(self.rng.usize(..if style == Style::Lifelike { 25_000 } else { 4 })) =>
            {
                Value::String(text)
            }
            (_, Style::Extreme) if self.one_in(5) => self.extreme_value(data, self.schema[feature].is_many()),
            (Primitive::Integer { max, .. }, Style::Lifelike) if self.is_label(feature) => {
                Value::Integer((serial as i64).min(max))
            }
            (Primitive::Integer { max, .. }, Style::Lifelike) => {
                Value::Integer((self.spread_number() as i64).min(max))
            }
            (Primitive::Real, Style::Lifelike) => Value::Real((self.spread_number() * 100.0).round() / 100.0),
            (Primitive::String, Style::Lifelike) => {
                let stem = if self.is_label(feature) {
                    &self.schema[self.draft.model.class_of(object)].name
                } else {
                    &self.schema[feature].name
                };
                Value::String(format!("{stem}{serial}"))
            }
            (Primitive::Integer { .. }, _) => Value::Integer(self.small_integer(object)),
            (Primitive::Real, _) if self.rng.bool() => Value::Real(self.small_integer(object) as f64),
            (Primitive::Real, _) => Value::Real(constants.reals[self.rng.usize(..constants.reals.len())]),
            (Primitive::String, _) => Value::String(self.small_text(object)),
        }
    }

    /// A number from 0 to about 1,000, most often below 100.
    fn spread_number(&mut self) -> f64 {
        self.rng.f64() * [10.0, 100.0, 100.0, 1000.0][self.rng.usize(..4)]
    }

    /// A value of a numeric attribute in a range. It is near the end of one that has only one, and not always at it.
    pub fn number_within(&mut self, feature: FeatureId, least: f64, most: f64) -> Option<Value> {
        let FeatureType::Data(data) = &self.schema[feature].ty else { return None };
        let reach = if self.palette.style == Style::Lifelike {
            self.spread_number() / 4.0
        } else {
            self.rng.u8(..3).into()
        };
        // What has had to move will likely have to again, so it gets room in proportion.
        let bound = if least.is_finite() { least } else { most };
        let reach = if self.palette.style == Style::Lifelike && self.one_in(3) {
            reach + self.rng.f64() * bound.abs().min(1e6) / 4.0
        } else {
            reach
        };
        let reach = reach * self.rng.choice([0.0, 0.1, 1.0, 1.0]).unwrap_or(1.0);
        let value = match (least.is_finite(), most.is_finite()) {
            (true, true) => least + self.rng.f64() * (most - least),
            (true, false) => least + reach,
            (false, true) if most >= 0.0 => (most - reach).max(most / 2.0),
            (false, _) => most.min(0.0) - reach,
        };
        match data.primitive {
            Primitive::Integer { min, max } => Some(Value::Integer(
                (value.round().min(most.floor()).max(least.ceil()) as i64).clamp(min, max),
            )),
            Primitive::Real => {
                let short = (value * 100.0).round() / 100.0;
                Some(Value::Real(if (least..=most).contains(&short) { short } else { value }))
            }
            Primitive::Boolean | Primitive::String => None,
        }
    }

    fn extreme_value(&mut self, data: &DataType, is_many: bool) -> Value {
        let value = match data.primitive {
            Primitive::Integer { min, max } => {
                let extremes = [min, max, min, max].into_iter().chain(EXTREME_INTEGERS);
                self.rng
                    .choice(Vec::from_iter(extremes.filter(|value| (min..=max).contains(value))))
                    .map(Value::Integer)
            }
            Primitive::Real => self.rng.choice(EXTREME_REALS).map(Value::Real),
            _ if is_many && self.rng.bool() => None,
            _ => self.rng.choice(EXTREME_WORDS).map(|word| Value::String(word.into())),
        };
        value.unwrap_or(Value::Null)
    }

    fn small_integer(&mut self, object: ObjId) -> i64 {
        match self.rng.usize(..5) {
            0 => object.0.into(),
            1 | 2 => self.rng.i64(0..=3),
            _ => self.palette.constants.integers[self.rng.usize(..self.palette.constants.integers.len())],
        }
    }

    /// Mostly a new name; else a constant of the rules, a string that the model has, or one of a length that the rules
    /// speak of.
    fn small_text(&mut self, object: ObjId) -> String {
        let unusual = match self.rng.usize(..12) {
            0 => Some(String::new()),
            1 => self.rng.choice(&self.palette.constants.words).map(|word| word.to_string()),
            2 => self
                .rng
                .choice(self.draft.extent(None))
                .and_then(|&other| self.draft.model.label(other))
                .map(str::to_owned),
            3 => Some(('a'..='z').cycle().take(self.small_integer(object).clamp(1, 80) as usize).collect()),
            // Code that takes a string apart looks for its constants inside one.
            4 | 5 if self.is_steered() => {
                let piece = |_| match self.rng.choice(&self.palette.constants.words) {
                    Some(word) if self.rng.bool() && (word.len() < 3 || self.rng.bool()) => word.to_string(),
                    _ => self.small_text(object),
                };
                Some((0..3).map(piece).collect())
            }
            _ => None,
        };
        unusual.unwrap_or_else(|| {
            let initial = self.schema[self.draft.model.class_of(object)]
                .name
                .chars()
                .take(1)
                .flat_map(char::to_lowercase);
            format!("{}{}", String::from_iter(initial), self.rng.usize(1..100))
        })
    }
}
