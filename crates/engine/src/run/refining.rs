//! What refining adds to linking: which old links stay, what is dropped, and the order of the roots.

use super::linking::{Linker, Refusal};
use backchain_model::{FeatureId, Model, ObjId, Schema};
use fixedbitset::FixedBitSet;
use hashbrown::{HashMap, HashSet};

/// The bindings of references, as they bear on old links.
#[derive(Default)]
struct Rebinding {
    bound: HashSet<(ObjId, FeatureId)>,
    own: HashSet<(ObjId, FeatureId, ObjId)>,
    /// What a new link puts in a single-valued end.
    single: HashMap<(ObjId, FeatureId), ObjId>,
    /// The container that a new link gives to an object.
    holders: HashMap<ObjId, (ObjId, FeatureId)>,
    dropped: FixedBitSet,
}

impl Rebinding {
    fn add(&mut self, schema: &Schema, owner: ObjId, feature: FeatureId, target: ObjId) {
        self.own.extend(schema[feature].opposite.map(|_| (owner, feature, target)));
        for (from, feature, to) in [
            Some((owner, feature, target)),
            schema[feature].opposite.map(|opposite| (target, opposite, owner)),
        ]
        .into_iter()
        .flatten()
        {
            self.single.extend(
                (!schema[feature].is_many() && schema[feature].opposite.is_some())
                    .then_some(((from, feature), to)),
            );
            self.holders.extend(schema[feature].containment.then_some((to, (from, feature))));
        }
    }

    fn stays(&self, schema: &Schema, owner: ObjId, feature: FeatureId, target: ObjId) -> bool {
        let is_taken = |end, by: ObjId| self.single.get(&end).is_some_and(|&other| other != by);
        let is_undone = |opposite| {
            self.bound.contains(&(target, opposite)) && !self.own.contains(&(target, opposite, owner))
                || is_taken((target, opposite), owner)
        };
        !(self.bound.contains(&(owner, feature))
            || self.dropped[target.index()]
            || is_taken((owner, feature), target)
            || schema[feature].opposite.is_some_and(is_undone)
            || schema[feature].containment
                && self.holders.get(&target).is_some_and(|&holder| holder != (owner, feature)))
    }
}

impl Linker<'_> {
    /// Takes away the old links that do not stay, and writes the new ones. Gives the new id of each
    /// object if any was dropped.
    pub(super) fn refine(
        &mut self,
        source: &Model,
        dropped: &[ObjId],
    ) -> Result<Option<Vec<Option<ObjId>>>, Refusal> {
        let (schema, held) = (self.schema, self.held.take().unwrap_or_default());
        let mut rebinding =
            Rebinding { dropped: FixedBitSet::with_capacity(self.model.len()), ..Rebinding::default() };
        rebinding.dropped.extend(dropped.iter().map(|object| object.index()));
        let mut touched = FixedBitSet::with_capacity(schema.features().len());
        let mut touch = |feature: FeatureId| {
            touched.extend(
                [Some(feature), schema[feature].opposite].into_iter().flatten().map(FeatureId::index),
            );
        };
        held.bound.iter().for_each(|&(_, feature)| touch(feature));
        rebinding.bound.extend(held.bound);
        for (column, writes) in
            self.layout.columns.iter().zip(&held.writes).filter(|(_, writes)| !writes.is_empty())
        {
            touch(column.feature);
            writes
                .iter()
                .for_each(|write| rebinding.add(schema, write.owner, column.feature, write.object()));
        }
        let moves = schema.features().any(|feature| touched[feature.index()] && schema[feature].containment);
        let is_affected = |feature: &&FeatureId| {
            (touched[feature.index()] || moves && schema[**feature].containment)
                && !schema.is_container_end(**feature)
        };
        let affected: Vec<Vec<FeatureId>> = schema
            .classes()
            .map(|class| schema.all_features(class).iter().filter(is_affected).copied().collect())
            .collect();
        let mut staying = Vec::new();
        let is_touched = !touched.is_clear();
        for owner in source.objects().take_while(|_| is_touched) {
            for &feature in &affected[source.class_of(owner).index()] {
                let old = source.references(owner, feature);
                staying.clear();
                for &target in old {
                    if rebinding.stays(schema, owner, feature, target) {
                        staying.push(target);
                    } else if schema[feature].containment {
                        self.model.raw_set_root(target, source.document_of(target));
                    }
                }
                if staying.len() < old.len() {
                    self.model.raw_set_references(owner, feature, &staying);
                }
            }
        }
        held.writes.iter().enumerate().try_for_each(|(column, writes)| self.link(column, writes))?;
        let ranks = std::cell::LazyCell::new(|| super::matching::ranks(source));
        self.finish(|object| ranks.get(object.index()).copied().unwrap_or(object.0))?;
        if moves {
            let copies = source.roots().iter().chain(source.document_order()).copied();
            let roots: Vec<ObjId> = copies.filter(|&object| self.model.container(object).is_none()).collect();
            self.model.set_roots(roots).ok();
        }
        Ok(drop_all(&mut self.model, dropped))
    }
}

/// Takes some objects away, with all that they still contain. Gives the new id of each object, unless there are none.
pub(super) fn drop_all(model: &mut Model, dropped: &[ObjId]) -> Option<Vec<Option<ObjId>>> {
    dropped.first()?;
    let mut gone = FixedBitSet::with_capacity(model.len());
    gone.extend(dropped.iter().map(|object| object.index()));
    // A dropped object may have lost its container, so each is taken as a root of its own.
    let mut pending = dropped.to_vec();
    while let Some(object) = pending.pop() {
        pending.extend(model.contents(object).filter(|child| !gone.put(child.index())));
    }
    Some(model.retain(|object| !gone[object.index()]))
}
