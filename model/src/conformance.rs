//! What a schema demands of a model beyond what the store enforces: multiplicities, distinct values
//! and ids, and concrete classes.

use hashbrown::{HashMap, HashSet};

use crate::{FeatureId, Model, ObjId, Slot};

/// A way in which an object breaks its schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// The object.
    pub object: ObjId,
    /// The feature at fault, if it is one.
    pub feature: Option<FeatureId>,
    /// What is wrong.
    pub message: String,
}

impl Model {
    /// Every breach, in document order. Derived and transient features are exempt.
    pub fn breaches(&self) -> Vec<Breach> {
        let schema = self.schema();
        let (mut breaches, mut ids, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
        let mut document = 0;
        for &object in self.document_order() {
            if self.container(object).is_none() {
                document = self.document_of(object);
            }
            let class = self.class_of(object);
            if schema[class].is_abstract {
                breaches.push(Breach {
                    object,
                    feature: None,
                    message: format!("the class `{}` is abstract", schema[class].name),
                });
            }
            for &id in schema.all_features(class).iter().filter(|&&id| schema.is_checked(id)) {
                let (feature, values) = (&schema[id], self.list(object, id));
                let mut breach = |message: String| {
                    breaches.push(Breach {
                        object,
                        feature: Some(id),
                        message: format!("`{}` {message}", feature.name),
                    })
                };
                let count = values.len() as u32;
                let held = || if count == 1 { "1 value".into() } else { format!("{count} values") };
                if count < feature.lower {
                    breach(format!("has {}, and needs at least {}", held(), feature.lower));
                }
                if let Some(upper) = feature.upper.filter(|&upper| count > upper) {
                    breach(format!("has {}, and may have at most {upper}", held()));
                }
                if feature.unique && count > 1 && feature.target().is_none() {
                    seen.clear();
                    if let Some(value) =
                        values.clone().find(|&value| !seen.insert(schema.spell(&feature.ty, value)))
                    {
                        breach(format!("has {} twice", self.show(id, value)));
                    }
                }
                let value = self.get(object, id);
                if feature.is_id && value != Slot::Null && self.is_set(object, id) {
                    let key = (document, schema.spell(&feature.ty, value));
                    if let Err(taken) = ids.try_insert(key, object) {
                        breach(format!("is an ID, and {} has the same", self.describe(*taken.entry.get())));
                    }
                }
            }
        }
        breaches
    }
}
