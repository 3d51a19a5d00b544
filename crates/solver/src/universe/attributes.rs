//! The attributes of a bounded universe, which exist only once a constraint reads them.

use super::bounded::one_of;
use super::{Bounded, is_required, kind_of};
use crate::formula::{Builtin, FALSE, Restriction, Sort, TRUE, Term};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_lang::core::{Expr, Name};
use backchain_model::{FeatureId, FeatureType, Primitive};

impl Bounded {
    /// What a string would be called: after its class if it is a name, and else after its feature.
    pub(super) fn hint(&self, slot: usize, feature: FeatureId, number: usize) -> Name {
        let (schema, pool) = (&self.space.schema, self.pool_of(slot));
        let class = pool
            .classes
            .iter()
            .copied()
            .reduce(|a, b| schema.common_superclass(a, b).unwrap_or(a))
            .unwrap_or(schema[feature].owner);
        let stem = if &*schema[feature].name == "name" { &schema[class].name } else { &schema[feature].name };
        let is_alike = |other: &usize| {
            self.pool_of(*other).classes.iter().any(|&own| {
                schema.has_feature(own, feature)
                    && (schema[feature].name != "name".into() || schema.conforms(own, class))
            })
        };
        let place = if self.space.pools.len() == 1 || self.slots.len() > 200 {
            self.slots[slot].place
        } else {
            (0..slot).filter(is_alike).count()
        };
        let spelled = match &schema[feature].ty {
            FeatureType::Data(data) => data.example(slot + number * self.slots.len()),
            _ => None,
        };
        let suffix = if number > 0 { format!("_{}", number + 1) } else { String::new() };
        spelled.unwrap_or_else(|| format!("{stem}{}{suffix}", place + 1)).into()
    }

    pub(super) fn attribute(&mut self, values: &mut Values, slot: usize, feature: FeatureId) -> Sym {
        let schema = self.space.schema.clone();
        let declared = &schema[feature];
        if !declared.is_many() {
            let default = Expr::default_of(&schema, feature)
                .as_literal()
                .map_or(Values::NULL, |literal| values.constant(&literal.into()));
            if !schema.is_stored(feature) {
                return default;
            }
            let is_set = self.space.conforms && is_required(&schema, feature);
            let is_null = if matches!(&declared.ty, FeatureType::Data(data) if data.nullable && !is_set) {
                values.flag()
            } else {
                FALSE
            };
            self.preferences[0].push(values.not(is_null));
            let value = self.one_value(values, slot, feature, 0);
            return values.either(is_null, Values::NULL, value);
        }
        let given = self
            .space
            .partial
            .as_ref()
            .zip(self.pool_of(slot).given)
            .map_or(0, |(partial, object)| partial.list(object, feature).len());
        let most = if schema.is_stored(feature) {
            self.space.list.max(schema.demands(feature).lower as usize).max(given + 1)
        } else {
            0
        };
        let upper = schema.demands(feature).upper;
        if upper.is_none_or(|upper| upper as usize > most) && most > 0 {
            self.note_bound(format!("{} values in a many-valued attribute", self.space.list));
        }
        if most > 0 && matches!(&declared.ty, FeatureType::Data(data) if data.primitive == Primitive::String)
        {
            self.note_bound("no null among the values of an attribute".into());
        }
        let mut is_there = TRUE;
        let items: Vec<Item> = (0..most.min(upper.map_or(usize::MAX, |upper| upper as usize + 1)))
            .map(|number| {
                let flag = values.flag();
                is_there = values.and(is_there, flag);
                self.preferences[2].push(values.not(is_there));
                Item::new(is_there, self.one_value(values, slot, feature, number))
            })
            .collect();
        values.collection(Collection::listed(kind_of(declared), items))
    }

    fn one_value(&mut self, values: &mut Values, slot: usize, feature: FeatureId, number: usize) -> Sym {
        let schema = self.space.schema.clone();
        let primitive = match &schema[feature].ty {
            FeatureType::Data(data) => data.primitive,
            FeatureType::Enum(id) if !schema[*id].literals.is_empty() => {
                let flags = one_of(values, schema[*id].literals.len());
                return values.of(flags
                    .into_iter()
                    .zip(schema[*id].literals.iter().map(|literal| Atom::Enum(literal.name.clone()))));
            }
            _ => return Values::NULL,
        };
        let term = match (primitive, self.space.palette.clone()) {
            (Primitive::Boolean, _) => values.flag(),
            (Primitive::Integer { min, max }, palette) => {
                let most = palette.map_or(i128::MAX, |palette| palette.integers);
                let term =
                    values.fresh(Sort::Int, Some((i128::from(min).max(-most), i128::from(max).min(most))));
                self.preferences[1].push(values.within(term, (0, 100)));
                term
            }
            (Primitive::Real | Primitive::String, Some(palette)) => {
                let terms: Vec<Term> = match primitive {
                    Primitive::Real => {
                        [1.5].iter().chain(&palette.reals).map(|&real| values.real(real)).collect()
                    }
                    _ => [self.hint(slot, feature, number)]
                        .into_iter()
                        .chain(palette.strings.iter().cloned())
                        .map(|text| values.text(text))
                        .collect(),
                };
                let flags = one_of(values, terms.len());
                self.preferences[1].push(flags[0]);
                return values.of(flags.into_iter().zip(terms.into_iter().map(Atom::Plain)));
            }
            (Primitive::Real, None) => {
                let (term, [low, high, steps]) = (
                    values.fresh(Sort::Real, None),
                    [f64::MIN, f64::MAX, 1024.0].map(|bound| values.real(bound)),
                );
                let (is_finite, scaled) = (values.between(low, term, high), values.multiply(steps, term));
                values.restrict(Restriction::FiniteReal, is_finite);
                [(1, scaled), (2, term)].into_iter().for_each(|(rank, real)| {
                    self.preferences[rank].push(values.named(Builtin::IsWhole, &[real]))
                });
                term
            }
            (Primitive::String, None) => {
                let term = values.fresh(Sort::Text, None);
                self.hints.insert(term, self.hint(slot, feature, number));
                term
            }
        };
        values.plain(term)
    }

    /// With Z3's own strings: that each is one that a file can hold, and what would make it readable.
    pub fn spell_strings(&mut self, values: &mut Values) -> Vec<Term> {
        let mut hints: Vec<(Term, Name)> =
            self.hints.iter().map(|(term, hint)| (*term, hint.clone())).collect();
        hints.sort();
        let storable = hints.into_iter().map(|(term, hint)| {
            let hint = values.text(hint);
            self.preferences[1].push(values.equal(term, hint));
            self.preferences[2].push(values.matches(term, "[a-zA-Z0-9]+").unwrap_or(TRUE));
            values.matches(term, r"[\x{1}-\x{d7ff}\x{e000}-\x{fffd}\x{10000}-\x{10ffff}]*").unwrap_or(TRUE)
        });
        storable.collect()
    }
}

impl Bounded {
    /// Gives the solver the choice of some features in every slot, although nothing may read them.
    pub fn vary(&mut self, values: &mut Values, features: &[FeatureId]) {
        for &feature in features {
            let declared = &self.space.schema[feature];
            let is_plain_link = declared.target().is_some() && !self.space.ordered.0.contains(&feature);
            for slot in self
                .slots_of(Some(declared.owner))
                .take(if is_plain_link { 1 } else { usize::MAX })
                .collect::<Vec<_>>()
            {
                let object = values.int(slot as i128);
                super::Universe::get(self, values, object, feature);
            }
        }
    }
}
