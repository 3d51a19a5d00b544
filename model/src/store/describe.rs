//! Names objects and values, for files and for people.

use std::fmt::Write;

use super::Model;
use crate::{FeatureId, FeatureType, ObjId, Slot};

impl Model {
    /// An object's place in its document, as an XMI fragment such as `//@sons.0`.
    pub fn path(&self, object: ObjId) -> String {
        if let Some(href) = self.proxy(object) {
            return href.into();
        }
        let mut lineage: Vec<_> = self.lineage(object).collect();
        let root = lineage.pop().unwrap_or(object);
        let mut path = String::from("/");
        if self.roots_of(self.document_of(root)).len() > 1 {
            let _ = write!(path, "{}", self.position(root));
        }
        for &step in lineage.iter().rev() {
            let Some(feature) = self.containing_feature(step) else {
                continue;
            };
            let _ = write!(path, "/@{}", self.schema[feature].name);
            if self.schema[feature].is_many() {
                let _ = write!(path, ".{}", self.position(step));
            }
        }
        path
    }

    /// What a person would call an object: its `name`, its ID attribute, or the like.
    pub fn label(&self, object: ObjId) -> Option<&str> {
        let features = self.schema.all_features(self.class_of(object));
        let first = |is_label: &dyn Fn(&crate::Feature) -> bool| {
            features.iter().filter(|&&id| is_label(&self.schema[id])).find_map(|&id| self.string(object, id))
        };
        (first(&|feature| &*feature.name == "name")).or_else(|| first(&|feature| feature.is_id)).or_else(
            || {
                first(&|feature| {
                    feature.name.ends_with("Name") || matches!(&*feature.name, "id" | "title" | "key")
                })
            },
        )
    }

    /// An object's class, label and path, as in `Member 'Ann' at //@sons.0`.
    pub fn describe(&self, object: ObjId) -> String {
        let class = &self.schema[self.class_of(object)].name;
        match self.label(object) {
            Some(label) => format!("{class} '{}' at {}", label.escape_debug(), self.path(object)),
            None => format!("{class} at {}", self.path(object)),
        }
    }

    /// A value of a feature, for a message.
    pub fn show(&self, feature: FeatureId, value: Slot<'_>) -> String {
        match value {
            Slot::Null => "null".into(),
            Slot::Boolean(value) => value.to_string(),
            Slot::Integer(value) => value.to_string(),
            Slot::Real(value) => format!("{value:?}"),
            Slot::String(value) => format!("'{}'", value.escape_debug()),
            Slot::Object(object) => self.describe(object),
            Slot::Enum(position) => {
                let literal = match self.schema[feature].ty {
                    FeatureType::Enum(id) => self.schema[id].literals.get(position as usize),
                    _ => None,
                };
                literal.map_or_else(|| format!("literal {position}"), |literal| literal.name.to_string())
            }
        }
    }
}
