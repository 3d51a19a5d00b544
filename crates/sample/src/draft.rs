//! A model under construction. Each edit says what it touched, and can be undone.
//!
//! An object that is deleted stays in the store with no links, and may be used again. So ids never change, and the draft
//! keeps its own lists of the objects of each class.

use crate::Blueprint;
use backchain_engine::{Reading, Value};
use backchain_lang::core::{Name, Side};
use backchain_model::{ClassId, Document, FeatureId, FeatureType, Model, ObjId, Schema, Slot};
use hashbrown::HashSet;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

enum Change {
    Born(ObjId),
    Died(ObjId),
    Linked(ObjId, FeatureId, ObjId),
    Unlinked(ObjId, FeatureId, ObjId),
    /// The values that an attribute had.
    Assigned(ObjId, FeatureId, Vec<Value>),
}

pub(crate) struct Draft<'b> {
    blueprint: &'b Blueprint,
    pub model: Model,
    /// By class, the objects of it and its subclasses. The last list has all.
    extents: Vec<Vec<ObjId>>,
    /// By object, when it was made; 0 if it is deleted.
    births: Vec<u64>,
    clock: u64,
    serial: u64,
    /// By class, the deleted objects.
    spare: Vec<Vec<ObjId>>,
    /// By object, links that may lead to it and have no opposite.
    referrers: Vec<SmallVec<[(ObjId, FeatureId); 1]>>,
    /// The values of ID attributes that have been given out.
    ids: HashSet<String>,
    /// A model whose objects are the first here, and keep their values.
    given: Option<Arc<Model>>,
    log: Vec<Change>,
    /// The work of all evaluations on it, in turns of loops.
    pub work: AtomicU64,
    /// What has changed since the constraints were last looked at.
    pub touched: Vec<Reading>,
    /// The objects that have come or gone since then.
    pub arrivals: Vec<ObjId>,
    /// The objects that may miss a lower bound.
    doubtful: Vec<ObjId>,
}

/// A value of a feature as the interpreter has it.
pub(crate) fn value_of(schema: &Schema, feature: FeatureId, slot: Slot<'_>) -> Value {
    match (slot, &schema[feature].ty) {
        (Slot::Boolean(value), _) => Value::Boolean(value),
        (Slot::Integer(value), _) => Value::Integer(value),
        (Slot::Real(value), _) => Value::Real(value),
        (Slot::String(text), _) => Value::String(text.into()),
        (Slot::Enum(position), FeatureType::Enum(id)) => {
            Value::Enum(Name::clone(&schema[*id].literals[position as usize].name))
        }
        (Slot::Object(object), _) => Value::Object(Side::Source, object),
        _ => Value::Null,
    }
}

fn slot_of<'v>(schema: &Schema, feature: FeatureId, value: &'v Value) -> Option<Slot<'v>> {
    Some(match (value, &schema[feature].ty) {
        (Value::Null, _) => Slot::Null,
        (Value::Boolean(value), _) => Slot::Boolean(*value),
        (Value::Integer(value), _) => Slot::Integer(*value),
        (Value::Real(value), _) if value.is_finite() => Slot::Real(*value),
        (Value::String(text), ty) if !ty.is_date() || ty.date(text).is_some() => Slot::String(text),
        (Value::Enum(name), FeatureType::Enum(id)) => Slot::Enum(schema[*id].literal_named(name)?),
        _ => return None,
    })
}

impl<'b> Draft<'b> {
    pub fn new(blueprint: &'b Blueprint) -> Self {
        let mut model = Model::new(blueprint.metamodel.schema.clone());
        for _ in 1..blueprint.metamodel.documents.len() {
            model.add_document(Document::default());
        }
        Self::of(blueprint, model)
    }

    /// One that starts as a self-contained model.
    pub fn of(blueprint: &'b Blueprint, model: Model) -> Self {
        let (schema, classes) = (blueprint.schema(), blueprint.profiles.len());
        let mut draft = Draft {
            blueprint,
            extents: vec![Vec::new(); classes + 1],
            births: vec![0; model.len()],
            clock: 0,
            serial: model.len() as u64,
            spare: vec![Vec::new(); classes],
            referrers: vec![SmallVec::new(); model.len()],
            ids: HashSet::new(),
            given: None,
            log: Vec::new(),
            work: 0.into(),
            touched: Vec::new(),
            arrivals: Vec::new(),
            doubtful: Vec::new(),
            model,
        };
        for object in draft.model.document_order().to_vec() {
            draft.arrive(object);
            for &feature in &blueprint.profile(draft.model.class_of(object)).features {
                if schema[feature].target().is_some() {
                    for &target in
                        draft.model.references(object, feature).iter().filter(|_| is_one_way(schema, feature))
                    {
                        draft.referrers[target.index()].push((object, feature));
                    }
                } else if schema.identifies(feature) {
                    draft.ids.extend(draft.values(object, feature).iter().map(Value::to_string));
                }
            }
        }
        draft
    }

    /// One that starts as a partial model, all of which stays. `None` if that has an object of an abstract class.
    pub fn completing(blueprint: &'b Blueprint, partial: &Arc<Model>) -> Option<Self> {
        let (schema, mut model) = (blueprint.schema(), Draft::new(blueprint).model);
        for object in partial.objects() {
            model.add(partial.class_of(object)).ok().filter(|_| partial.document_of(object) == 0)?;
            partial.xmi_id(object).into_iter().for_each(|id| model.set_xmi_id(object, id));
        }
        for object in partial.objects() {
            for &feature in &blueprint.profile(partial.class_of(object)).features {
                for value in partial.list(object, feature).filter(|_| partial.is_set(object, feature)) {
                    if let Some(child) = value.object().filter(|_| schema[feature].containment) {
                        model.raw_set_container(child, object, feature);
                    }
                    if schema[feature].is_many() {
                        model.raw_push(object, feature, value)
                    } else {
                        model.raw_set(object, feature, value)
                    }
                }
            }
        }
        Some(Draft { given: Some(partial.clone()), ..Draft::of(blueprint, model) })
    }

    /// The model as it stands, without what was deleted.
    pub fn finished(&self) -> Model {
        let mut model = self.model.clone();
        if self.spare.iter().any(|spare| !spare.is_empty()) {
            let gone = HashSet::<&ObjId>::from_iter(self.spare.iter().flatten());
            model.retain(|object| !gone.contains(&object));
        }
        model
    }

    pub fn extent(&self, class: impl Into<Option<ClassId>>) -> &[ObjId] {
        &self.extents[class.into().map_or(self.extents.len() - 1, ClassId::index)]
    }

    pub fn len(&self) -> usize {
        self.extent(None).len()
    }

    /// When an object was made, on a clock that each new one advances. It is 0 for one that is deleted.
    pub fn birth(&self, object: ObjId) -> u64 {
        self.births[object.index()]
    }

    pub fn now(&self) -> u64 {
        self.clock
    }

    /// A number that it has not given before.
    pub fn serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn is_given(&self, object: ObjId) -> bool {
        self.given.as_ref().is_some_and(|given| object.index() < given.len())
    }

    fn given_of(&self, object: ObjId) -> Option<&Model> {
        self.given.as_deref().filter(|given| object.index() < given.len())
    }

    pub fn count(&self, object: ObjId, feature: FeatureId) -> usize {
        self.model.list(object, feature).len()
    }

    pub fn has_room(&self, object: ObjId, feature: FeatureId) -> bool {
        self.blueprint.schema()[feature]
            .upper
            .is_none_or(|upper| self.count(object, feature) < upper as usize)
    }

    /// The values that an attribute was given. One that is unset has none.
    pub fn values(&self, object: ObjId, feature: FeatureId) -> Vec<Value> {
        let slots = self.model.list(object, feature).filter(|_| self.model.is_set(object, feature));
        slots.map(|slot| value_of(self.blueprint.schema(), feature, slot)).collect()
    }

    /// A feature that has fewer values than it must, with its object.
    pub fn shortfall(&mut self) -> Option<(ObjId, FeatureId)> {
        let schema = self.blueprint.schema();
        while let Some(&object) = self.doubtful.last() {
            let is_short = |&&feature: &&FeatureId| {
                self.count(object, feature) < schema[feature].lower as usize
                    || schema.must_be_set(feature) && !self.model.is_set(object, feature)
            };
            match self.blueprint.profile(self.model.class_of(object)).required.iter().find(is_short) {
                Some(&feature) if self.birth(object) > 0 => return Some((object, feature)),
                _ => _ = self.doubtful.pop(),
            }
        }
        None
    }

    fn arrive(&mut self, object: ObjId) {
        self.clock += 1;
        self.births[object.index()] = self.clock;
        self.each_extent(object, |extent| extent.push(object));
        self.doubtful.push(object);
    }

    fn each_extent(&mut self, object: ObjId, change: impl Fn(&mut Vec<ObjId>)) {
        let kinds = self.blueprint.profile(self.model.class_of(object)).kinds.iter().copied();
        for kind in kinds.map(Some).chain([None]) {
            let all = self.extents.len() - 1;
            change(&mut self.extents[kind.map_or(all, ClassId::index)]);
            self.touched.push(Reading::Instances(kind));
        }
        self.arrivals.push(object);
    }

    fn depart(&mut self, object: ObjId) {
        self.births[object.index()] = 0;
        self.each_extent(object, |extent| {
            _ = extent.iter().rposition(|&each| each == object).map(|at| extent.swap_remove(at))
        });
        self.spare[self.model.class_of(object).index()].push(object);
    }

    /// Adds an object, as a root.
    pub fn add(&mut self, class: ClassId) -> Option<ObjId> {
        let object = self.spare[class.index()].pop().or_else(|| self.model.add(class).ok())?;
        self.births.resize(self.model.len(), 0);
        self.referrers.resize(self.model.len(), SmallVec::new());
        self.arrive(object);
        self.log.push(Change::Born(object));
        Some(object)
    }

    /// The links that lead to an object, but for that from its container.
    pub fn links_to(&self, object: ObjId) -> Vec<(ObjId, FeatureId)> {
        let (schema, model) = (self.blueprint.schema(), &self.model);
        let one_way = self.referrers[object.index()].iter().copied();
        let features = self.blueprint.profile(model.class_of(object)).features.iter();
        let ends = features.filter_map(|&feature| {
            Some((feature, schema[feature].opposite.filter(|_| !schema[feature].containment)?))
        });
        let two_way = ends.flat_map(|(feature, end)| {
            model.references(object, feature).iter().map(move |&owner| (owner, end))
        });
        one_way
            .filter(|&(owner, feature)| model.references(owner, feature).contains(&object))
            .chain(two_way)
            .collect()
    }

    /// Deletes an object, with what it contains and the links to those.
    pub fn delete(&mut self, object: ObjId) -> Option<()> {
        let (schema, mut doomed) = (self.blueprint.schema(), vec![object]);
        while let Some(object) = doomed.pop() {
            if self.is_given(object) || self.birth(object) == 0 {
                return None;
            }
            doomed.extend(self.model.contents(object));
            let holder = self.model.container(object).zip(self.model.containing_feature(object));
            for (owner, feature) in holder.into_iter().chain(self.links_to(object)) {
                while self.model.references(owner, feature).contains(&object) {
                    self.unlink(owner, feature, object)?;
                }
            }
            for &feature in &self.blueprint.profile(self.model.class_of(object)).features {
                if schema[feature].target().is_none() {
                    self.assign(object, feature, Vec::new())?;
                }
                while let Some(&target) =
                    schema[feature].target().and(self.model.references(object, feature).last())
                {
                    self.unlink(object, feature, target)?;
                }
            }
            self.depart(object);
            self.log.push(Change::Died(object));
        }
        Some(())
    }

    /// A link as its containment has it, if it is given by the end that leads to the container.
    fn downward(&self, object: ObjId, feature: FeatureId, target: ObjId) -> (ObjId, FeatureId, ObjId) {
        let schema = self.blueprint.schema();
        match schema[feature].opposite.filter(|_| schema.is_container_end(feature)) {
            Some(containment) => (target, containment, object),
            None => (object, feature, target),
        }
    }

    /// Whether a link could be added without taking another away.
    pub fn can_link(&self, object: ObjId, feature: FeatureId, target: ObjId) -> bool {
        let (schema, model) = (self.blueprint.schema(), &self.model);
        let fits = |owner: ObjId, end: FeatureId, value: ObjId| {
            schema.has_feature(model.class_of(owner), end)
                && schema[end].target().is_some_and(|class| schema.conforms(model.class_of(value), class))
                && self.has_room(owner, end)
        };
        let is_new = || match schema[feature].opposite {
            Some(end) if self.count(target, end) < self.count(object, feature) => {
                !model.references(target, end).contains(&object)
            }
            _ => {
                schema[feature].containment
                    || !schema.is_distinct(feature)
                    || !model.references(object, feature).contains(&target)
            }
        };
        self.birth(object).min(self.birth(target)) > 0
            && fits(object, feature, target)
            && schema[feature].opposite.is_none_or(|end| fits(target, end, object))
            && is_new()
    }

    /// Adds a link, if there is room at both its ends. An object that gets a container leaves the one that it had.
    pub fn link(&mut self, object: ObjId, feature: FeatureId, target: ObjId) -> Option<()> {
        let (object, feature, target) = self.downward(object, feature, target);
        if let Some((container, held_by)) =
            self.model.container(target).zip(self.model.containing_feature(target))
            && self.blueprint.schema()[feature].containment
        {
            self.unlink(container, held_by, target)?;
        }
        self.can_link(object, feature, target).then(|| self.connect(object, feature, target))??;
        self.log.push(Change::Linked(object, feature, target));
        Some(())
    }

    /// Takes a link away. An object that loses its container is a root.
    pub fn unlink(&mut self, object: ObjId, feature: FeatureId, target: ObjId) -> Option<()> {
        let (object, feature, target) = self.downward(object, feature, target);
        let is_kept =
            self.given_of(object).is_some_and(|given| given.references(object, feature).contains(&target));
        (!is_kept).then(|| self.disconnect(object, feature, target))??;
        self.log.push(Change::Unlinked(object, feature, target));
        Some(())
    }

    fn connect(&mut self, object: ObjId, feature: FeatureId, target: ObjId) -> Option<()> {
        let schema = self.blueprint.schema();
        let change = if schema[feature].is_many() { Model::push } else { Model::set };
        change(&mut self.model, object, feature, Slot::Object(target)).ok()?;
        let referrers = &mut self.referrers[target.index()];
        if is_one_way(schema, feature) && referrers.last() != Some(&(object, feature)) {
            referrers.push((object, feature));
        }
        self.touch_link(object, feature, target);
        Some(())
    }

    fn disconnect(&mut self, object: ObjId, feature: FeatureId, target: ObjId) -> Option<()> {
        self.model.remove(object, feature, Slot::Object(target)).ok().filter(|&was_there| was_there)?;
        self.doubtful.extend([object, target]);
        self.touch_link(object, feature, target);
        Some(())
    }

    fn touch_link(&mut self, object: ObjId, feature: FeatureId, target: ObjId) {
        let declared = &self.blueprint.schema()[feature];
        self.touched.push(Reading::Feature(object, feature));
        self.touched.extend(declared.opposite.map(|end| Reading::Feature(target, end)));
        if declared.containment {
            self.touched.extend([Reading::Contents(object), Reading::Container(target)]);
        }
    }

    /// Gives an attribute its values, if they fit.
    pub fn assign(&mut self, object: ObjId, feature: FeatureId, values: Vec<Value>) -> Option<()> {
        let (schema, old) = (self.blueprint.schema(), self.values(object, feature));
        let is_given = self.given_of(object).is_some_and(|given| given.is_set(object, feature));
        let is_taken = |value: &Value| {
            *value != Value::Null && !old.contains(value) && self.ids.contains(&value.to_string())
        };
        if is_given && !(schema[feature].is_many() && values.starts_with(&old))
            || schema[feature].upper.is_some_and(|upper| values.len() > upper as usize)
            || schema.identifies(feature) && values.iter().any(is_taken)
        {
            return None;
        }
        self.log.push(Change::Assigned(object, feature, old));
        self.write(object, feature, &values)
    }

    fn write(&mut self, object: ObjId, feature: FeatureId, values: &[Value]) -> Option<()> {
        let schema = self.blueprint.schema();
        if schema.identifies(feature) {
            self.values(object, feature).iter().for_each(|old| _ = self.ids.remove(&old.to_string()));
            self.ids.extend(values.iter().map(Value::to_string));
        }
        self.touched.push(Reading::Feature(object, feature));
        self.doubtful.push(object);
        self.model.unset(object, feature).ok()?;
        values.iter().try_for_each(|value| match slot_of(schema, feature, value)? {
            Slot::Null if schema[feature].is_many() => {
                self.model.raw_push(object, feature, Slot::Null);
                Some(())
            }
            slot if schema[feature].is_many() => self.model.push(object, feature, slot).ok(),
            slot => self.model.set(object, feature, slot).ok(),
        })
    }

    /// A point to [go back](Draft::undo) to.
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// Gives up every mark.
    pub fn commit(&mut self) {
        self.log.clear();
    }

    /// Undoes the edits since a mark. A link that comes back is the last of its list.
    pub fn undo(&mut self, mark: usize) {
        while let Some(change) = (self.log.len() > mark).then(|| self.log.pop()).flatten() {
            match change {
                Change::Born(object) => self.depart(object),
                Change::Died(object) => {
                    self.spare[self.model.class_of(object).index()].retain(|&each| each != object);
                    self.arrive(object);
                }
                Change::Linked(object, feature, target) => _ = self.disconnect(object, feature, target),
                Change::Unlinked(object, feature, target) => _ = self.connect(object, feature, target),
                Change::Assigned(object, feature, values) => _ = self.write(object, feature, &values),
            }
        }
    }
}

fn is_one_way(schema: &Schema, feature: FeatureId) -> bool {
    schema[feature].opposite.is_none() && !schema[feature].containment
}
