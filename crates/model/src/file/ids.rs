//! Finds the objects of a document by `xmi:id` or by ID attribute.

use std::borrow::Cow;
use std::hash::BuildHasher;

use fixedbitset::FixedBitSet;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{FeatureId, Model, ObjId, Slot};

/// An object under one of its ids. With part of the hash at hand, a search seldom reads an id in vain.
#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    object: ObjId,
}

pub(super) struct Ids {
    hasher: DefaultHashBuilder,
    /// By class, its ID attribute.
    attributes: Vec<Option<FeatureId>>,
    /// Where several objects have one id, the first; and an `xmi:id` comes before an attribute.
    table: HashTable<Entry>,
    /// The objects that share an id with another.
    ambiguous: FixedBitSet,
}

/// Spreads 32 bits over the 64 that the table looks at.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Ids {
    pub fn new(model: &Model, objects: impl FnOnce() -> Vec<ObjId>) -> Self {
        let schema = model.schema();
        let attribute = |class| {
            let features = if model.rows(class) > 0 { schema.all_features(class) } else { &[] };
            features
                .iter()
                .copied()
                .find(|&id| schema[id].is_id && schema.is_saved(id) && schema[id].target().is_none())
        };
        let mut ids = Self {
            hasher: DefaultHashBuilder::default(),
            attributes: schema.classes().map(attribute).collect(),
            table: HashTable::new(),
            ambiguous: FixedBitSet::new(),
        };
        let has_attributes = ids.attributes.iter().any(Option::is_some);
        if !has_attributes && !model.has_xmi_ids() {
            return ids;
        }
        let objects = objects();
        let entry = |id: &str, object| Entry { hash: ids.hash(id), object };
        let mut entries: Vec<_> =
            objects.iter().filter_map(|&object| Some(entry(model.xmi_id(object)?, object))).collect();
        let stated = entries.len();
        if has_attributes {
            entries.extend(
                objects.iter().filter_map(|&object| Some(entry(&ids.attribute(model, object)?, object))),
            );
        }
        let mut table = HashTable::with_capacity(entries.len());
        for (index, &entry) in entries.iter().enumerate() {
            let id = || {
                if index < stated {
                    model.xmi_id(entry.object).map(Cow::from)
                } else {
                    ids.attribute(model, entry.object)
                }
            };
            let is_same = |known: &Entry| {
                known.hash == entry.hash && id().is_some_and(|id| ids.has(model, known.object, &id))
            };
            let first = table
                .entry(widened(entry.hash), is_same, |known| widened(known.hash))
                .or_insert(entry)
                .get()
                .object;
            if first != entry.object {
                [first, entry.object]
                    .into_iter()
                    .for_each(|object| ids.ambiguous.grow_and_insert(object.index()));
            }
        }
        Self { table, ..ids }
    }

    #[inline]
    fn hash(&self, id: &str) -> u32 {
        self.hasher.hash_one(id) as u32
    }

    #[inline]
    fn attribute<'m>(&self, model: &'m Model, object: ObjId) -> Option<Cow<'m, str>> {
        let attribute =
            self.attributes[model.class_of(object).index()].filter(|&id| model.is_set(object, id))?;
        let value = Some(model.get(object, attribute)).filter(|value| *value != Slot::Null)?;
        Some(model.schema().spell(&model.schema()[attribute].ty, value))
    }

    #[inline]
    fn has(&self, model: &Model, object: ObjId, id: &str) -> bool {
        model.xmi_id(object) == Some(id) || self.attribute(model, object).as_deref() == Some(id)
    }

    pub fn find(&self, model: &Model, id: &str) -> Option<ObjId> {
        let hash = self.hash(id);
        Some(
            self.table
                .find(widened(hash), |known| known.hash == hash && self.has(model, known.object, id))?
                .object,
        )
    }

    /// Fills in most of the objects that [`Ids::find`] would. Each loop is short, so that the
    /// processor waits for the memory of many ids at once.
    pub fn find_most(&self, model: &Model, ids: &[&str], found: &mut [Option<ObjId>]) {
        let hashes: Vec<u32> = ids.iter().map(|id| self.hash(id)).collect();
        let probe = |&hash: &u32| Some(self.table.find(widened(hash), |known| known.hash == hash)?.object);
        let guesses: Vec<_> = hashes.iter().map(probe).collect();
        let stated: Vec<_> = guesses.iter().map(|&guess| model.xmi_id(guess?)).collect();
        for (((found, id), guess), stated) in found.iter_mut().zip(ids).zip(guesses).zip(stated) {
            *found = found.or(guess.filter(|&object| stated == Some(id) || self.has(model, object, id)));
        }
    }

    /// An id that only this object has.
    #[inline]
    pub fn unambiguous<'m>(&self, model: &'m Model, object: ObjId) -> Option<Cow<'m, str>> {
        if self.table.is_empty() || self.ambiguous.contains(object.index()) {
            return None;
        }
        model.xmi_id(object).map(Cow::from).or_else(|| self.attribute(model, object))
    }
}
