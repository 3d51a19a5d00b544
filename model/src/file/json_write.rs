//! Writes the main document of a model as JSON, in the form of emfjson.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use hashbrown::HashSet;
use serde::Serialize;
use serde::ser::{Error, SerializeMap, Serializer};

use super::Format;
use super::fragment::Addresses;
use super::spelling::class_uri;
use crate::{ClassId, FeatureId, Model, ObjId, Schema, Slot};

pub(super) fn write(model: &Model, path: Option<&Path>, out: &mut impl Write) -> io::Result<()> {
    let schema = model.schema();
    let writer = Writer {
        model,
        addresses: Addresses::new(model, path).into(),
        classes: schema.classes().map(|class| class_uri(schema, class)).collect(),
    };
    let roots: Vec<_> = model.roots_of(0).iter().map(|&root| Part::Object(&writer, root, 0)).collect();
    let mut out = BufWriter::with_capacity(1 << 16, out);
    match &roots[..] {
        [only] => serde_json::to_writer_pretty(&mut out, only)?,
        _ => serde_json::to_writer_pretty(&mut out, &roots)?,
    }
    out.write_all(b"\n")?;
    out.flush()
}

/// For a feature that is a map: the class of its entries, their key and their value.
pub(super) fn map_features(schema: &Schema, feature: FeatureId) -> Option<(ClassId, FeatureId, FeatureId)> {
    let declared = &schema[feature];
    let entry = declared
        .target()
        .filter(|&class| schema[class].is_map_entry && declared.containment && declared.is_many())?;
    Some((entry, schema.feature_named(entry, "key")?, schema.feature_named(entry, "value")?))
}

struct Writer<'m> {
    model: &'m Model,
    addresses: std::cell::RefCell<Addresses<'m>>,
    classes: Vec<String>,
}

/// A piece of a model, with the depth of its object.
enum Part<'w, 'm> {
    Object(&'w Writer<'m>, ObjId, usize),
    Feature(&'w Writer<'m>, ObjId, FeatureId, usize),
    Value(&'w Writer<'m>, ObjId, FeatureId, Slot<'m>, usize),
}

impl Serialize for Part<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Part::Object(writer, object, depth) => {
                stacker::maybe_grow(1 << 17, 1 << 22, || writer.object(object, depth, serializer))
            }
            Part::Feature(writer, object, feature, depth) => {
                writer.feature(object, feature, depth, serializer)
            }
            Part::Value(writer, object, feature, value, depth) => {
                writer.value(object, feature, value, depth, serializer)
            }
        }
    }
}

impl<'m> Writer<'m> {
    fn object<S: Serializer>(&self, object: ObjId, depth: usize, serializer: S) -> Result<S::Ok, S::Error> {
        Format::Json.check_depth(depth).map_err(S::Error::custom)?;
        let (model, schema, class) = (self.model, self.model.schema(), self.model.class_of(object));
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("eClass", &self.classes[class.index()])?;
        if let Some(id) = model.xmi_id(object) {
            map.serialize_entry(
                if schema.feature_named(class, "_id").is_some() { "@id" } else { "_id" },
                id,
            )?;
        }
        for &feature in schema.all_features(class) {
            if schema.is_saved(feature) && model.is_set(object, feature) {
                map.serialize_entry(&*schema[feature].name, &Part::Feature(self, object, feature, depth))?;
            }
        }
        if !model.markup(object).is_empty() {
            map.serialize_entry("$xml", model.markup(object))?;
        }
        let document = &model.documents()[0];
        if (document.follows_xml_schema || !document.markup.is_empty())
            && model.roots_of(0).first() == Some(&object)
        {
            map.serialize_entry("$document", &(document.follows_xml_schema, &document.markup))?;
        }
        map.end()
    }

    fn feature<S: Serializer>(
        &self,
        object: ObjId,
        feature: FeatureId,
        depth: usize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let (model, schema) = (self.model, self.model.schema());
        if !schema[feature].is_many() {
            return self.value(object, feature, model.get(object, feature), depth, serializer);
        }
        if let Some((class, key, value)) =
            map_features(schema, feature).filter(|&(class, ..)| schema.all_features(class).len() == 2)
        {
            let (entries, mut keys) = (model.references(object, feature), HashSet::new());
            let is_plain = |&entry: &ObjId| {
                model.class_of(entry) == class
                    && model.xmi_id(entry).is_none()
                    && model.string(entry, key).is_some_and(|key| keys.insert(key))
            };
            if entries.iter().all(is_plain) {
                return serializer.collect_map(
                    entries.iter().map(|&entry| {
                        (model.string(entry, key), Part::Feature(self, entry, value, depth + 1))
                    }),
                );
            }
        }
        serializer.collect_seq(
            model.list(object, feature).map(|value| Part::Value(self, object, feature, value, depth)),
        )
    }

    fn value<S: Serializer>(
        &self,
        object: ObjId,
        feature: FeatureId,
        value: Slot<'m>,
        depth: usize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let (model, schema) = (self.model, self.model.schema());
        match value {
            Slot::Null => serializer.serialize_unit(),
            Slot::Boolean(value) => serializer.serialize_bool(value),
            Slot::Integer(value) => serializer.serialize_i64(value),
            Slot::Real(value) if value.is_finite() => serializer.serialize_f64(value),
            Slot::Object(child) if schema[feature].containment && model.container(child) == Some(object) => {
                Part::Object(self, child, depth + 1).serialize(serializer)
            }
            Slot::Object(target) => {
                let href = self.addresses.borrow_mut().href(target);
                serializer.collect_map([
                    ("eClass", &*self.classes[model.class_of(target).index()]),
                    ("$ref", href.trim_start_matches('#')),
                ])
            }
            _ => serializer.serialize_str(&schema.spell(&schema[feature].ty, value)),
        }
    }
}
