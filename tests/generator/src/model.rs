//! Builds random models that conform.

use crate::Generator;
use backchain_engine::Checker;
use backchain_lang::core::Metamodel;
use backchain_model::{ClassId, Embedding, FeatureId, FeatureType, Model, ObjId, Primitive, Slot};
use std::sync::Arc;

const WINDOW: usize = 32;

impl Generator {
    /// A model of at most so many objects, which conforms and satisfies the invariants.
    pub fn model(&mut self, metamodel: &Arc<Metamodel>, objects: usize) -> Model {
        self.documents(metamodel, objects, 1)
    }

    /// Like [`Generator::model`], with its roots spread over some documents.
    pub fn documents(&mut self, metamodel: &Arc<Metamodel>, objects: usize, documents: usize) -> Model {
        let schema = &metamodel.schema;
        let concrete: Vec<ClassId> = schema.classes().filter(|&class| !schema[class].is_abstract).collect();
        let (empty, identity) = (Model::new(schema.clone()), Embedding::identity(schema));
        let mut model = Model::merge(schema.clone(), &vec![(&empty, &identity); documents]);
        for _ in 0..self.rng.usize(..=objects).max(self.rng.usize(..=objects)) {
            let Some(class) = self.pick(&concrete) else { break };
            let object = model.add(class).expect("the class is concrete");
            model.move_to_document(object, self.below(documents)).expect("a new object is a root");
        }
        for object in model.objects() {
            for &feature in schema.all_features(model.class_of(object)) {
                self.fill(&mut model, object, feature);
            }
        }
        let checker = Checker::new(metamodel);
        loop {
            let violations = checker.violations(&model).expect("the invariants end");
            if violations.is_empty() {
                return model;
            }
            model.retain(|object| violations.iter().all(|violation| violation.object != object));
        }
    }

    fn fill(&mut self, model: &mut Model, object: ObjId, feature: FeatureId) {
        let schema = model.schema().clone();
        let declared = &schema[feature];
        let has_room = |model: &Model, object, feature: FeatureId| {
            schema[feature].upper.is_none_or(|upper| model.references(object, feature).len() < upper as usize)
        };
        let wanted = match declared.is_many() {
            true => self.rng.u32(..=declared.upper.unwrap_or(3)),
            false => u32::from(self.chance(if declared.opposite.is_some() { 45 } else { 75 })),
        };
        for _ in 0..wanted.max(declared.lower) {
            let value = match declared.target() {
                Some(_) if !has_room(model, object, feature) => return,
                Some(class) => {
                    let is_free = |&other: &ObjId| {
                        schema.conforms(model.class_of(other), class)
                            && !(declared.containment && model.container(other).is_some())
                            && declared.opposite.is_none_or(|opposite| has_room(model, other, opposite))
                    };
                    // A window of the objects keeps the time linear in a large model.
                    let start = self.below(model.len().saturating_sub(WINDOW) + 1) as u32;
                    let free: Vec<ObjId> =
                        (start..model.len() as u32).take(WINDOW).map(ObjId).filter(is_free).collect();
                    let Some(other) = self.pick(&free) else { return };
                    Slot::Object(other)
                }
                None => self.slot(model, feature),
            };
            // The store refuses a cycle of containment, which only leaves the feature shorter.
            _ = if declared.is_many() {
                model.push(object, feature, value)
            } else {
                model.set(object, feature, value)
            };
        }
    }

    fn slot(&mut self, model: &Model, feature: FeatureId) -> Slot<'static> {
        let is_rare = self.chance(4);
        match &model.schema()[feature].ty {
            FeatureType::Class(_) => Slot::Null,
            FeatureType::Enum(id) => Slot::Enum(self.below(model.schema()[*id].literals.len()) as u32),
            FeatureType::Data(data) => match data.primitive {
                Primitive::Boolean => Slot::Boolean(self.chance(50)),
                Primitive::Integer { min, max } if is_rare && self.options.arithmetic => {
                    Slot::Integer(self.one_of([min, max, 100]))
                }
                Primitive::Integer { .. } => Slot::Integer(self.rng.i64(-1..4)),
                Primitive::Real if is_rare => Slot::Real(self.one_of([1e308, -0.0, 0.1])),
                Primitive::Real => Slot::Real(self.one_of([0.0, 0.5, 1.0, -1.5, 2.0])),
                Primitive::String if is_rare => Slot::String(self.one_of(["é🦉", " a'\"", "red", "12"])),
                Primitive::String => Slot::String(self.one_of(["", "a", "a", "b", "ab"])),
            },
        }
    }
}
