//! Lists every small model of a metamodel, as an oracle for the solver.

use backchain_engine::Checker;
use backchain_lang::core::Metamodel;
use backchain_model::{ClassId, FeatureId, FeatureType, Model, ObjId, Primitive, Schema, Slot};
use std::sync::Arc;

/// The values that [`all_models`] gives to attributes. Booleans and enumerations take all of theirs,
/// and what can be `null` is that too.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    /// The integers.
    pub integers: &'a [i64],
    /// The reals.
    pub reals: &'a [f64],
    /// The strings.
    pub strings: &'a [&'a str],
    /// The most values in a many-valued attribute, or in a reference that is not unique.
    pub longest: usize,
}

impl Values<'static> {
    /// Two of each.
    pub const SMALL: Self =
        Values { integers: &[0, 1], reals: &[0.0, 0.5], strings: &["a", "b"], longest: 2 };
}

/// Every model of at most so many objects that conforms and satisfies the invariants, once each, the
/// smallest first. Models that differ only in the order of their roots or of a feature count as
/// different. Their number grows very fast, so `take` what there is time for.
pub fn all_models<'a>(
    metamodel: &Arc<Metamodel>,
    objects: usize,
    values: Values<'a>,
) -> impl Iterator<Item = Model> + use<'a> {
    let (schema, checker) = (metamodel.schema.clone(), Checker::new(metamodel));
    let mut choices = Some(Choices::default());
    let candidates = std::iter::from_fn(move || {
        let model = choices.as_mut()?.model(&schema, objects, &values);
        choices = choices.take()?.following();
        Some(model)
    });
    candidates.flatten().filter(move |model| checker.violations(model).is_ok_and(|found| found.is_empty()))
}

/// One path through the tree of decisions that build a model.
#[derive(Default)]
struct Choices {
    /// Each decision, with how many ways it has.
    made: Vec<(usize, usize)>,
    replayed: usize,
}

impl Choices {
    fn following(mut self) -> Option<Choices> {
        loop {
            let (choice, ways) = self.made.pop()?;
            if choice + 1 < ways {
                self.made.push((choice + 1, ways));
                return Some(Choices { replayed: 0, ..self });
            }
        }
    }

    fn below(&mut self, ways: usize) -> Option<usize> {
        if self.replayed == self.made.len() {
            self.made.push((0, ways));
        }
        self.replayed += 1;
        Some(self.made[self.replayed - 1].0).filter(|_| ways > 0)
    }

    fn list<T: Copy>(
        &mut self,
        mut pool: Vec<T>,
        lower: usize,
        upper: usize,
        unique: bool,
    ) -> Option<Vec<T>> {
        let upper = if unique { upper.min(pool.len()) } else { upper };
        let length = lower + self.below((upper + 1).saturating_sub(lower))?;
        let mut next =
            || self.below(pool.len()).map(|index| if unique { pool.remove(index) } else { pool[index] });
        (0..length).map(|_| next()).collect()
    }

    fn model(&mut self, schema: &Arc<Schema>, objects: usize, values: &Values<'_>) -> Option<Model> {
        let concrete: Vec<ClassId> = schema.classes().filter(|&class| !schema[class].is_abstract).collect();
        let mut model = Model::new(schema.clone());
        for _ in 0..self.below(objects + 1)? {
            self.object(&mut model, &concrete)?;
        }
        let slots: Vec<(ObjId, FeatureId)> = model
            .objects()
            .flat_map(|object| {
                schema.all_features(model.class_of(object)).iter().map(move |&id| (object, id))
            })
            .filter(|&(_, id)| !schema[id].containment && !schema.is_container_end(id))
            .collect();
        let (firsts, seconds): (Vec<_>, Vec<_>) =
            slots.into_iter().partition(|&(_, id)| schema[id].opposite.is_none_or(|opposite| id <= opposite));
        for (object, feature) in firsts {
            self.feature(&mut model, object, feature, values)?;
        }
        for (object, feature) in seconds {
            let held = model.references(object, feature).to_vec();
            model.raw_unset(object, feature);
            for other in self.list(held.clone(), held.len(), held.len(), true)? {
                model.raw_push_reference(object, feature, other);
            }
        }
        Some(model)
    }

    /// Adds an object at the end of the document.
    fn object(&mut self, model: &mut Model, concrete: &[ClassId]) -> Option<()> {
        let (schema, class) = (model.schema().clone(), concrete[self.below(concrete.len())?]);
        let holders: Vec<(ObjId, FeatureId)> = model
            .objects()
            .flat_map(|object| {
                schema.containments(model.class_of(object)).iter().map(move |&id| (object, id))
            })
            .filter(|&(_, id)| schema[id].target().is_some_and(|wanted| schema.conforms(class, wanted)))
            .filter(|&(object, id)| schema[id].is_many() || !model.is_set(object, id))
            .collect();
        let object = model.add(class).ok()?;
        if let Some(index) = self.below(holders.len() + 1)?.checked_sub(1) {
            put(model, holders[index].0, holders[index].1, Slot::Object(object))?;
        }
        (model.document_order().last() == Some(&object)).then_some(())
    }

    fn feature(
        &mut self,
        model: &mut Model,
        object: ObjId,
        id: FeatureId,
        values: &Values<'_>,
    ) -> Option<()> {
        let schema = model.schema().clone();
        let feature = &schema[id];
        let is_free = |&other: &ObjId| {
            feature
                .opposite
                .is_none_or(|opposite| schema[opposite].is_many() || !model.is_set(other, opposite))
        };
        let (pool, is_optional): (Vec<Slot<'_>>, bool) = match &feature.ty {
            FeatureType::Class(class) => {
                (model.instances(*class).iter().copied().filter(is_free).map(Slot::Object).collect(), true)
            }
            FeatureType::Enum(id) => {
                ((0..schema[*id].literals.len() as u32).map(Slot::Enum).collect(), false)
            }
            FeatureType::Data(data) => {
                let pool = match data.primitive {
                    Primitive::Boolean => vec![Slot::Boolean(false), Slot::Boolean(true)],
                    Primitive::Integer { .. } => values.integers.iter().copied().map(Slot::Integer).collect(),
                    Primitive::Real => values.reals.iter().copied().map(Slot::Real).collect(),
                    Primitive::String => values.strings.iter().copied().map(Slot::String).collect(),
                };
                (pool, data.nullable)
            }
        };
        let lower = if is_optional || feature.is_many() { feature.lower as usize } else { 1 };
        let longest = if feature.target().is_some() && feature.unique { pool.len() } else { values.longest };
        let upper = feature.upper.map_or(longest, |upper| longest.max(1).min(upper as usize));
        let chosen = self.list(pool, lower, upper, schema.is_distinct(id))?;
        if chosen.is_empty() && !feature.is_many() {
            model.set(object, id, Slot::Null).ok()?;
        }
        chosen.into_iter().try_for_each(|value| put(model, object, id, value))
    }
}

fn put(model: &mut Model, object: ObjId, feature: FeatureId, value: Slot<'_>) -> Option<()> {
    let is_many = model.schema()[feature].is_many();
    if is_many { model.push(object, feature, value).ok() } else { model.set(object, feature, value).ok() }
}
