//! Reads the objects of one JSON document.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::build::{Builder, Pending};
use super::{Fault, Format};
use crate::{ClassId, FeatureId, ObjId, Slot};

/// A string that borrows from the file where it can.
#[derive(Deserialize)]
struct Text<'t>(#[serde(borrow)] Cow<'t, str>);

/// The members of a JSON object, in order and still unparsed, so that each has its place.
struct Members<'t>(Vec<(Text<'t>, &'t RawValue)>);

impl<'t> Deserialize<'t> for Members<'t> {
    fn deserialize<D: Deserializer<'t>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'t> Visitor<'t> for Members<'t> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

impl<'t> Members<'t> {
    fn get(&self, name: &str) -> Option<&'t RawValue> {
        self.0.iter().find(|(key, _)| key.0 == name).map(|&(_, value)| value)
    }
}

/// An object still to be read, with what holds it, and its depth.
type Unread<'t> = (&'t RawValue, Option<(ObjId, FeatureId)>, usize);

pub(super) fn read(builder: &mut Builder<'_, '_>) -> Result<(), Fault> {
    let text = builder.text;
    let whole: &RawValue = serde_json::from_str(text).map_err(|cause| {
        let lines = text.split_inclusive('\n').take(cause.line().saturating_sub(1));
        Fault(lines.map(str::len).sum(), format!("malformed JSON: {cause}"))
    })?;
    let mut reader = Reader { builder, classes: hashbrown::HashMap::new() };
    let mut unread: Vec<Unread<'_>> =
        reader.elements(whole)?.into_iter().rev().map(|root| (root, None, 0)).collect();
    while let Some(next) = unread.pop() {
        let first = unread.len();
        reader.object(next, &mut unread)?;
        unread[first..].reverse();
    }
    Ok(())
}

struct Reader<'b, 'a, 't> {
    builder: &'b mut Builder<'a, 't>,
    classes: hashbrown::HashMap<&'t str, Result<ClassId, String>>,
}

impl<'t> Reader<'_, '_, 't> {
    fn offset(&self, value: &RawValue) -> usize {
        value.get().as_ptr().addr() - self.builder.text.as_ptr().addr()
    }

    fn parse<T: Deserialize<'t>>(&self, value: &'t RawValue) -> Result<T, Fault> {
        serde_json::from_str(value.get()).map_err(|cause| {
            let cause = cause.to_string();
            Fault(self.offset(value), cause.split(" at line ").next().unwrap_or_default().into())
        })
    }

    /// The elements of an array, or any other value alone.
    fn elements(&self, value: &'t RawValue) -> Result<Vec<&'t RawValue>, Fault> {
        if value.get().starts_with('[') { self.parse(value) } else { Ok(vec![value]) }
    }

    fn class(&mut self, members: &Members<'t>) -> Result<Option<Result<ClassId, String>>, Fault> {
        let Some(name) = members.get("eClass") else { return Ok(None) };
        if !self.classes.contains_key(name.get()) {
            let class = self.builder.spelling.class_at(&self.parse::<Text>(name)?.0);
            self.classes.insert(name.get(), class);
        }
        Ok(self.classes.get(name.get()).cloned())
    }

    fn object(
        &mut self,
        (value, holder, depth): Unread<'t>,
        unread: &mut Vec<Unread<'t>>,
    ) -> Result<(), Fault> {
        let offset = self.offset(value);
        Format::Json.check_depth(depth).map_err(|cause| Fault(offset, cause))?;
        let members: Members = self.parse(value)?;
        let class = self.class(&members)?;
        if let Some((object, feature)) = holder {
            let reference = members.get("$ref");
            if reference.is_some() || !self.builder.schema[feature].containment {
                let reference =
                    reference.ok_or_else(|| Fault(offset, "a reference needs a `$ref`".into()))?;
                let (Text(text), class) = (self.parse(reference)?, class.and_then(Result::ok));
                self.builder.pending.push(Pending { object, feature, text, is_list: false, class, offset });
                return Ok(());
            }
        }
        let declared = holder.and_then(|(_, feature)| self.builder.schema[feature].target());
        let class = class.or(declared.map(Ok)).unwrap_or_else(|| Err("a root needs an `eClass`".into()));
        let Some(object) = self.builder.object(class, holder, offset)? else { return Ok(()) };
        let class = self.builder.model.class_of(object);
        for (Text(name), value) in members.0 {
            match (&*name, self.builder.spelling.feature(class, &name)) {
                ("eClass", _) => {}
                (_, Some(feature)) => self.feature(object, feature, value, depth, unread)?,
                ("_id" | "@id", _) => {
                    let Text(id) = self.parse(value)?;
                    self.builder.model.set_xmi_id(object, &id);
                }
                ("$xml", _) => {
                    let markup = self.parse(value)?;
                    self.builder.model.origins_mut().markup.insert(object, markup);
                }
                ("$document", _) => {
                    let kept = self.parse(value)?;
                    let document = self.builder.model.document_mut(self.builder.document);
                    (document.follows_xml_schema, document.markup) = kept;
                }
                _ => self.builder.unknown_feature(class, &name, self.offset(value))?,
            }
        }
        Ok(())
    }

    fn feature(
        &mut self,
        object: ObjId,
        feature: FeatureId,
        value: &'t RawValue,
        depth: usize,
        unread: &mut Vec<Unread<'t>>,
    ) -> Result<(), Fault> {
        let schema = self.builder.schema;
        let declared = &schema[feature];
        if let Some((entry, key, held)) =
            super::json_write::map_features(schema, feature).filter(|_| value.get().starts_with('{'))
        {
            for (Text(name), value) in self.parse::<Members>(value)?.0 {
                let offset = self.offset(value);
                if let Some(entry) = self.builder.object(Ok(entry), Some((object, feature)), offset)? {
                    self.builder.value(entry, key, name, offset)?;
                    self.feature(entry, held, value, depth + 1, unread)?;
                }
            }
            return Ok(());
        }
        let elements = self.elements(value)?;
        if elements.len() > 1 && !declared.is_many() {
            return Err(self.builder.too_many(feature, self.offset(value)));
        }
        for value in elements {
            let offset = self.offset(value);
            match value.get().as_bytes()[0] {
                b'n' => self.builder.store(object, feature, Slot::Null),
                b'"' => self.builder.value(object, feature, self.parse::<Text>(value)?.0, offset)?,
                b'{' if declared.target().is_some() => {
                    unread.push((value, Some((object, feature)), depth + usize::from(declared.containment)))
                }
                b'{' | b'[' => {
                    return Err(Fault(
                        offset,
                        format!("`{}` cannot hold this", schema.qualified_name(feature)),
                    ));
                }
                _ => self.builder.value(object, feature, value.get().into(), offset)?,
            }
        }
        Ok(())
    }
}
