//! The small models of a metamodel, over the features that an expression reads.

use backchain_lang::core::{ExprKind, Op, Query};
use backchain_model::{ClassId, FeatureId, FeatureType, Model, ObjId, Primitive, Schema, Slot};
use std::sync::Arc;

/// The most objects in a model, and the most values in a list.
const MOST: usize = 3;

const INTEGERS: [i64; 7] = [1, 0, 2, -1, i64::MAX, i64::MIN, (1 << 53) + 1];
const REALS: [f64; 8] = [1.0, 0.0, 0.1, -1.5, 2.5, 9007199254740992.0, f64::MAX, -5e-324];
const STRINGS: [&str; 6] = ["a", "", "ab", "B\u{30000}a", "true", "1"];

/// The models with up to [`MOST`] objects, in which some features take all their small values.
pub struct Models {
    schema: Arc<Schema>,
    classes: Vec<ClassId>,
    varied: Vec<FeatureId>,
}

impl Models {
    pub fn of(query: &Query) -> Models {
        let schema = query.source.clone();
        let is_read = |feature: FeatureId| {
            query.nodes().any(|node| match node.kind() {
                ExprKind::Get(_, _, read) => *read == feature,
                ExprKind::Op(Op::Container | Op::Contents, _) => schema[feature].containment,
                _ => false,
            })
        };
        let is_required =
            |feature: FeatureId| schema[feature].lower > 0 && schema[feature].target().is_some();
        let varied = schema.features().filter(|&feature| is_read(feature) || is_required(feature)).collect();
        Models {
            classes: schema.classes().filter(|&class| !schema[class].is_abstract).collect(),
            varied,
            schema,
        }
    }

    /// All the valid ones if there are at most so many ways to build one, and else so many that a seed draws.
    pub fn some(&self, most: usize, seed: u64) -> Vec<Model> {
        let mut random = fastrand::Rng::with_seed(seed);
        self.all(most).unwrap_or_else(|| {
            // Few of all the models have one object.
            let drawn = (0..20 * most)
                .filter_map(|_| self.model(2 + random.usize(..MOST - 1), &mut |ways| random.usize(..ways)));
            drawn.take(most).collect()
        })
    }

    fn all(&self, most: usize) -> Option<Vec<Model>> {
        // Each decision of the last model, with how many ways it has. The first is the number of objects.
        let (mut path, mut models) = (vec![(0, MOST + 1)], Vec::new());
        for _ in 0..most {
            let (objects, mut next) = (path[0].0, 0);
            models.extend(self.model(objects, &mut |ways| {
                next += 1;
                path.resize(path.len().max(next + 1), (0, ways));
                path[next].0
            }));
            while path.pop_if(|(choice, ways)| *choice + 1 == *ways).is_some() {}
            let Some((choice, _)) = path.last_mut() else { return Some(models) };
            *choice += 1;
        }
        None
    }

    fn model(&self, objects: usize, below: &mut dyn FnMut(usize) -> usize) -> Option<Model> {
        let (schema, mut model) = (&self.schema, Model::new(self.schema.clone()));
        let objects: Vec<ObjId> =
            (0..objects).map(|_| model.add(self.classes[below(self.classes.len())]).unwrap()).collect();
        for (&object, &feature) in
            objects.iter().flat_map(|object| self.varied.iter().map(move |feature| (object, feature)))
        {
            let (pool, declared) = (self.pool(&model, feature), &schema[feature]);
            if !schema.has_feature(model.class_of(object), feature) || pool.is_empty() {
                continue;
            }
            // A change that the store refuses, such as a cycle of containment, is left out.
            if declared.is_many() {
                for _ in 0..below(MOST + 1) {
                    _ = model.push(object, feature, pool[below(pool.len())]);
                }
            } else if let Some(&value) = pool.get(below(pool.len() + usize::from(declared.lower == 0))) {
                _ = model.set(object, feature, value);
            }
        }
        for &object in &objects {
            for &feature in schema.all_features(model.class_of(object)) {
                let is_attribute = schema[feature].target().is_none();
                if is_attribute && schema[feature].lower > 0 && model.get(object, feature) == Slot::Null {
                    model.set(object, feature, self.pool(&model, feature)[0]).unwrap();
                }
            }
        }
        model.breaches().is_empty().then_some(model)
    }

    fn pool(&self, model: &Model, feature: FeatureId) -> Vec<Slot<'static>> {
        match &self.schema[feature].ty {
            FeatureType::Class(class) => model.instances(*class).iter().copied().map(Slot::Object).collect(),
            FeatureType::Enum(id) => (0..self.schema[*id].literals.len() as u32).map(Slot::Enum).collect(),
            FeatureType::Data(data) => match data.primitive {
                Primitive::Boolean => [true, false].map(Slot::Boolean).into(),
                Primitive::Integer { min, max } => {
                    INTEGERS.map(|value| Slot::Integer(value.clamp(min, max))).into()
                }
                Primitive::Real => REALS.map(Slot::Real).into(),
                Primitive::String => STRINGS.map(Slot::String).into(),
            },
        }
    }
}
