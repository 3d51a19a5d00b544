//! Random walks through the valid models, which no goal guides.

use crate::Varier;
use crate::edits::{editable, put};
use backchain_model::{ClassId, ECORE_URI, Format, Model, Slot};
use fastrand::Rng;

/// How many edits may fail for each model that is wanted.
const TRIES: usize = 2;

/// How often a class is tried from nothing.
const STARTS: usize = 4;

/// Some built-in objects, each with its class.
const BUILT_IN: [(&str, &str); 4] = [
    ("EString", "EDataType"),
    ("EInt", "EDataType"),
    ("EClass", "EClass"),
    ("ENamedElement/name", "EAttribute"),
];

impl Varier {
    /// A small valid model with an object of a class, if a few tries give one.
    pub fn containing(&self, class: ClassId, rng: &mut Rng) -> Option<Model> {
        let mut tries = (0..STARTS).filter_map(|_| self.spawned(class, rng));
        tries.find(|model| !model.instances(class).is_empty())
    }

    /// A valid model that is another with one more link, to a built-in object such as `EString`.
    pub fn with_built_in(&self, model: &Model, rng: &mut Rng) -> Option<Model> {
        let schema = model.schema();
        let links = model.document_order().iter().flat_map(|&object| {
            let features = editable(schema, model.class_of(object)).into_iter();
            features
                .filter(|&feature| schema.may_link_built_in(feature))
                .map(move |feature| (object, feature))
        });
        let ((object, feature), (name, class)) = (rng.choice(Vec::from_iter(links))?, rng.choice(BUILT_IN)?);
        let class = schema
            .classes_named(class)
            .find(|&class| schema[schema[class].package].namespace() == ECORE_URI)?;
        // Loading turns a proxy into the object that it names.
        let mut linked = model.clone();
        let proxy = linked.add_proxy(class, &format!("{ECORE_URI}#//{name}")).ok()?;
        put(&mut linked, object, feature, Slot::Object(proxy));
        let linked = Model::parse(schema.clone(), Format::Xmi, &linked.to_text(Format::Xmi).ok()?).ok()?;
        (linked.is_self_contained() && self.admits(&linked)).then_some(linked)
    }

    /// Up to `count` valid models, each a few edits from one of `starts` or from one before it. They are
    /// mostly small, since a small model is quick to run and shows most faults.
    pub fn walk(&self, starts: &[Model], count: usize, rng: &mut Rng) -> Vec<Model> {
        let (empty, mut models) = (self.empty(), Vec::<Model>::new());
        for _ in 0..TRIES * count {
            let parent = match rng.usize(..8) {
                0 => None,
                1 => rng.choice(starts),
                2 | 3 => rng.choice(&models),
                _ => models.last(),
            };
            let parent = parent.or_else(|| rng.choice(starts).filter(|_| rng.bool())).unwrap_or(&empty);
            models.extend(self.vary(parent, rng));
            if models.len() == count {
                break;
            }
        }
        models
    }
}
