//! Writes one document of a model as JSON.

use std::cell::RefCell;
use std::io::{self, BufWriter, Write};

use hashbrown::HashSet;
use serde::Serialize;
use serde::ser::{Error, SerializeMap, Serializer};

use super::{CLASS, DOCUMENT, Heading, MARKUP, REFERENCE, map_features};
use crate::file::address::Addresses;
use crate::file::check_depth;
use crate::file::spelling::class_uri;
use crate::store::Markup;
use crate::{FeatureId, Model, ObjId, Slot, Spellings};

/// A deeper model is written on one line, or its file would be mostly indentation.
const INDENTED_DEPTH: usize = 64;

pub(in crate::file) fn write(addresses: &mut Addresses<'_>, out: &mut impl Write) -> io::Result<()> {
    let model = addresses.model;
    let mut out = BufWriter::with_capacity(1 << 16, out);
    if model.objects().any(|object| model.lineage(object).nth(INDENTED_DEPTH).is_some()) {
        serialize(addresses, &mut serde_json::Serializer::new(&mut out))?;
    } else {
        serialize(addresses, &mut serde_json::Serializer::pretty(&mut out))?;
    }
    out.write_all(b"\n")?;
    out.flush()
}

pub(in crate::file) fn serialize<S: Serializer>(
    addresses: &mut Addresses<'_>,
    out: S,
) -> Result<S::Ok, S::Error> {
    let (model, roots) = (addresses.model, addresses.roots());
    let schema = model.schema();
    let writer = Writer {
        model,
        first: roots.first().copied(),
        spellings: model.spellings(),
        addresses: addresses.into(),
        classes: schema.classes().map(|class| class_uri(schema, class)).collect(),
    };
    match &*roots {
        &[only] => writer.object(only, 0, out),
        roots => out.collect_seq(roots.iter().map(|&root| Nested(&writer, Part::Object(root), 0))),
    }
}

struct Writer<'m, 'a> {
    model: &'m Model,
    /// The first root.
    first: Option<ObjId>,
    spellings: Spellings<'m>,
    addresses: RefCell<&'m mut Addresses<'a>>,
    classes: Vec<String>,
}

enum Part<'m> {
    Object(ObjId),
    Feature(ObjId, FeatureId),
    Value(ObjId, FeatureId, Slot<'m>),
}

/// A part of a model, with the depth of its object.
struct Nested<'w, 'm, 'a>(&'w Writer<'m, 'a>, Part<'m>, usize);

impl Serialize for Nested<'_, '_, '_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let &Nested(writer, ref part, depth) = self;
        stacker::maybe_grow(1 << 17, 1 << 22, || match *part {
            Part::Object(object) => writer.object(object, depth, out),
            Part::Feature(object, feature) => writer.feature(object, feature, depth, out),
            Part::Value(object, feature, value) => writer.value(object, feature, value, depth, out),
        })
    }
}

impl<'m> Writer<'m, '_> {
    fn object<S: Serializer>(&self, object: ObjId, depth: usize, out: S) -> Result<S::Ok, S::Error> {
        check_depth(depth).map_err(S::Error::custom)?;
        let (model, schema, class) = (self.model, self.model.schema(), self.model.class_of(object));
        let mut map = out.serialize_map(None)?;
        map.serialize_entry(CLASS, &self.classes[class.index()])?;
        if let Some(id) = model.xmi_id(object) {
            map.serialize_entry(
                if schema.feature_named(class, "_id").is_some() { "@id" } else { "_id" },
                id,
            )?;
        }
        for &feature in schema.all_features(class) {
            if model.is_set(object, feature)
                && (schema.is_saved(feature) || model.guests_in(object, feature).next().is_some())
            {
                let name = Some(&*schema[feature].name).filter(|&name| name != CLASS).unwrap_or("@eClass");
                map.serialize_entry(name, &Nested(self, Part::Feature(object, feature), depth))?;
            }
        }
        // A date is text, which can be spelled in its own place.
        let is_date = |name| schema.feature_named(class, name).is_some_and(|id| schema[id].ty.is_date());
        let markup = model.markup(object).iter();
        let markup: Vec<_> =
            markup.filter(|each| !matches!(each, Markup::Digits(name, ..) if is_date(name))).collect();
        if !markup.is_empty() {
            map.serialize_entry(MARKUP, &markup)?;
        }
        if self.first == Some(object) {
            let addresses = self.addresses.borrow();
            let (document, schema_location) =
                (&model.documents()[addresses.document], addresses.schema_locations());
            let (follows_xml_schema, xml) = (document.follows_xml_schema, document.markup.clone());
            if follows_xml_schema || !xml.is_empty() || !schema_location.is_empty() {
                map.serialize_entry(DOCUMENT, &Heading { follows_xml_schema, schema_location, xml })?;
            }
        }
        map.end()
    }

    fn feature<S: Serializer>(
        &self,
        object: ObjId,
        feature: FeatureId,
        depth: usize,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let (model, schema) = (self.model, self.model.schema());
        let nested = |value| Nested(self, Part::Value(object, feature, value), depth);
        let spelled = |(position, value)| match value {
            Slot::String(_) => {
                self.spellings.get(object, feature, position, value).map_or(value, |date| Slot::String(date))
            }
            _ => value,
        };
        if !schema[feature].is_many() {
            return self.value(object, feature, spelled((0, model.get(object, feature))), depth, out);
        } else if !schema.is_saved(feature) {
            return out
                .collect_seq(model.guests_in(object, feature).map(|&guest| nested(Slot::Object(guest))));
        }
        if let Some((class, key, value)) = map_features(schema, feature) {
            let (entries, mut keys) = (model.references(object, feature), HashSet::new());
            let is_plain = |&entry: &ObjId| {
                model.class_of(entry) == class
                    && model.stands_in(object, feature, entry)
                    && (model.xmi_id(entry).is_none() && model.markup(entry).is_empty())
                    && (model.is_set(entry, value) || !schema[value].unsettable)
                    && model.string(entry, key).is_some_and(|key| keys.insert(key))
            };
            if schema.all_features(class).len() == 2
                && !schema[key].ty.is_character()
                && entries.iter().all(is_plain)
            {
                let pair = |&entry: &ObjId| {
                    (model.string(entry, key), Nested(self, Part::Feature(entry, value), depth + 1))
                };
                return out.collect_map(entries.iter().map(pair));
            }
        }
        out.collect_seq(model.list(object, feature).enumerate().map(spelled).map(nested))
    }

    fn value<S: Serializer>(
        &self,
        object: ObjId,
        feature: FeatureId,
        value: Slot<'m>,
        depth: usize,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let (model, schema) = (self.model, self.model.schema());
        match value {
            Slot::Null => out.serialize_unit(),
            Slot::Boolean(value) => out.serialize_bool(value),
            Slot::Integer(value) => out.serialize_i64(value),
            Slot::Real(value) if value.is_finite() => out.serialize_f64(value),
            Slot::Object(child) if model.stands_in(object, feature, child) => {
                self.object(child, depth + 1, out)
            }
            Slot::Object(target) => {
                let href = self.addresses.borrow_mut().href(target);
                let class = &*self.classes[model.class_of(target).index()];
                out.collect_map([(CLASS, class), (REFERENCE, href.strip_prefix('#').unwrap_or(&href))])
            }
            _ => out.serialize_str(&schema.spell(&schema[feature].ty, value)),
        }
    }
}
