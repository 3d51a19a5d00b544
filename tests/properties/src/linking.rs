//! Works out what each feature of each target object holds, and the order of the objects.

use crate::evaluation::Naive;
use crate::operations::distinct;
use crate::running::Run;
use crate::{Entry, values};
use backchain_engine::Value;
use backchain_lang::core::{Expr, Side, Type};
use backchain_model::{FeatureId, FeatureType, ObjId, Primitive, Schema};
use std::collections::BTreeMap;

struct Links<'n, 'a> {
    naive: &'n Naive<'a>,
    run: &'n Run<'a>,
    schema: &'a Schema,
    /// The objects, in the order of their creation.
    all: Vec<ObjId>,
}

fn target(object: ObjId) -> Value {
    Value::Object(Side::Target, object)
}

impl Naive<'_> {
    /// `None` if the run fails.
    pub(crate) fn link(&self) -> Option<Vec<Entry>> {
        let (run, schema) = (self.run.as_ref()?, self.schemas[1]);
        let copies = if run.module.refining { self.model.document_order() } else { &[] };
        let all = copies
            .iter()
            .copied()
            .chain((copies.len() as u32..run.objects.len() as u32).map(ObjId))
            .collect();
        let (links, mut held, mut containers) =
            (Links { naive: self, run, schema, all }, BTreeMap::new(), BTreeMap::new());
        for &object in &links.all {
            for &feature in schema.all_features(run.objects[object.index()].class) {
                let values = links.held(object, feature)?;
                for child in values.iter().filter_map(Value::object).filter(|_| schema[feature].containment) {
                    if containers.insert(child, object).is_some() {
                        return None;
                    }
                }
                held.insert((object, feature), values);
            }
        }
        let old_roots = if run.module.refining { self.model.roots() } else { &[] };
        let mut roots = old_roots.to_vec();
        roots.extend(links.all.iter().filter(|object| !old_roots.contains(object)));
        roots.retain(|root| !containers.contains_key(root));
        roots.sort_by_key(|root| run.objects[root.index()].document);
        let mut pending: Vec<_> =
            roots.iter().rev().map(|&root| (root, run.objects[root.index()].document, false)).collect();
        let (mut order, mut reached) = (Vec::new(), 0);
        while let Some((object, document, is_in_dropped)) = pending.pop() {
            let is_gone = is_in_dropped || run.dropped.contains(&object);
            let features = schema.containments(run.objects[object.index()].class).iter();
            let children = features.flat_map(|&feature| &held[&(object, feature)]).filter_map(Value::object);
            pending.extend(children.rev().map(|child| (child, document, is_gone)));
            order.extend((!is_gone).then_some((object, document)));
            reached += 1;
        }
        let placed = |value: &Value| match value.object() {
            Some(object) => {
                order.iter().position(|(each, _)| *each == object).map(|place| target(ObjId(place as u32)))
            }
            None => Some(value.clone()),
        };
        let entry = |&(object, document): &(ObjId, usize)| {
            let class = run.objects[object.index()].class;
            let features = schema
                .all_features(class)
                .iter()
                .map(|&id| held[&(object, id)].iter().filter_map(placed).collect());
            Entry { document, class: schema[class].name.to_string(), features: features.collect() }
        };
        // The objects of a cycle are under no root.
        (reached == links.all.len()).then(|| order.iter().map(entry).collect())
    }
}

impl Links<'_, '_> {
    fn own(&self, object: ObjId, feature: FeatureId) -> &[Value] {
        self.run.own.get(&(object, feature)).map_or(&[], |values| values)
    }

    /// The objects that have one among their own values of a feature.
    fn pointing(&self, object: ObjId, feature: FeatureId) -> impl Iterator<Item = Value> {
        self.all
            .iter()
            .filter(move |&&other| self.own(other, feature).contains(&target(object)))
            .map(|&other| target(other))
    }

    /// An object's own values of a feature, and then those that come through its opposite.
    fn new_values(&self, object: ObjId, feature: FeatureId) -> Vec<Value> {
        let pointing =
            self.schema[feature].opposite.into_iter().flat_map(|opposite| self.pointing(object, opposite));
        self.own(object, feature).iter().cloned().chain(pointing).collect()
    }

    fn stays(&self, owner: ObjId, feature: FeatureId, held: ObjId) -> bool {
        let schema = self.schema;
        let is_taken = |object, end: FeatureId, old| {
            !schema[end].is_many() && self.new_values(object, end).iter().any(|new| *new != target(old))
        };
        let is_undone = |opposite| {
            self.run.own.get(&(held, opposite)).is_some_and(|own| !own.contains(&target(owner)))
                || is_taken(held, opposite, owner)
                || is_taken(owner, feature, held)
        };
        let is_moved = |child, holder: (ObjId, FeatureId)| {
            schema.features().filter(|&other| schema[other].containment).any(|other| {
                let own = schema[other].opposite.map_or(&[][..], |end| self.own(child, end));
                self.pointing(child, other)
                    .chain(own.iter().cloned())
                    .any(|new| (new, other) != (target(holder.0), holder.1))
            })
        };
        !(self.run.dropped.contains(&held)
            || schema[feature].opposite.is_some_and(is_undone)
            || schema[feature].containment && is_moved(held, (owner, feature))
            || schema[feature]
                .opposite
                .is_some_and(|other| schema[other].containment && is_moved(owner, (held, other))))
    }

    fn fitted(&self, value: Value, feature: FeatureId) -> Option<Value> {
        match (&self.schema[feature].ty, value) {
            (FeatureType::Enum(id), Value::String(name)) => {
                self.schema[*id].literal_named(&name).map(|_| Value::Enum(name.into()))
            }
            (FeatureType::Enum(id), Value::Enum(name)) => {
                self.schema[*id].literal_named(&name).map(|_| Value::Enum(name))
            }
            (FeatureType::Data(data), Value::Integer(value)) => match data.primitive {
                Primitive::Integer { min, max } => {
                    (min..=max).contains(&value).then_some(Value::Integer(value))
                }
                primitive => (primitive == Primitive::Real).then_some(Value::Real(value as f64)),
            },
            (_, value) => self
                .naive
                .is(&value, &Type::of_value(self.schema, Side::Target, feature), false)
                .then_some(value),
        }
    }

    fn held(&self, object: ObjId, feature: FeatureId) -> Option<Vec<Value>> {
        let (declared, source) = (&self.schema[feature], self.naive.model);
        let is_kept = self.run.module.refining
            && object.index() < source.len()
            && !self.run.own.contains_key(&(object, feature));
        let old = if is_kept { values(source, object, feature) } else { Vec::new() };
        if is_kept && declared.target().is_none() {
            return Some(old);
        }
        let staying = old
            .iter()
            .filter_map(Value::object)
            .filter(|&held| self.stays(object, feature, held))
            .map(target);
        let all = staying.chain(self.new_values(object, feature)).map(|value| self.fitted(value, feature));
        let mut all = all.collect::<Option<Vec<_>>>()?;
        if self.schema.is_distinct(feature) {
            all = distinct(all);
        }
        if all.is_empty() && !declared.is_many() {
            all.extend(
                Expr::default_of(self.schema, feature)
                    .as_literal()
                    .map(Value::from)
                    .filter(|value| *value != Value::Null),
            );
        }
        declared.upper.is_none_or(|upper| all.len() <= upper as usize).then_some(all)
    }
}
