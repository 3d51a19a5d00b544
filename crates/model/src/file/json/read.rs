//! Reads the objects of one JSON document.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::outline::{Outline, Value};
use super::{CLASS, DOCUMENT, Heading, MARKUP, REFERENCE, map_features};
use crate::file::build::Builder;
use crate::file::spelling::simple_content;
use crate::file::{Fault, check_depth, xml};
use crate::store::Markup;
use crate::{ClassId, FeatureId, ObjId};

pub(in crate::file) fn read(builder: &mut Builder<'_, '_>) -> Result<(), Fault> {
    let outline = Outline::new(builder.text)?;
    let mut reader = Reader { builder, outline: &outline, classes: HashMap::new(), unread: Vec::new() };
    for root in outline.roots() {
        reader.unread.push(Unread { value: root, holder: None, key: None, depth: 0 });
        while let Some(next) = reader.unread.pop() {
            let first = reader.unread.len();
            reader.object(next)?;
            reader.unread[first..].reverse();
        }
    }
    Ok(())
}

/// The namespaces of a document's roots, and the words of its schema location.
pub(in crate::file) fn namespaces(text: &str) -> (Vec<String>, Vec<String>) {
    let (mut namespaces, mut locations) = (Vec::new(), Vec::new());
    let Ok(outline) = Outline::new(text) else { return (namespaces, locations) };
    for (name, value) in outline.roots().filter_map(|root| outline.members(root).ok()).flatten() {
        if let (CLASS, Ok(class)) = (&*name, value.string()) {
            let namespace = class.rsplit_once('#').map(|(namespace, _)| namespace);
            let new = namespace.filter(|&new| namespaces.iter().all(|known| known != new));
            namespaces.extend(new.map(String::from));
        } else if name == DOCUMENT {
            locations = value.parse::<Heading>().unwrap_or_default().schema_location;
        }
    }
    (namespaces, locations)
}

/// An object or a reference that is still to be read.
struct Unread<'t> {
    value: Value<'t>,
    holder: Option<(ObjId, FeatureId)>,
    /// If it is the entry of a map, its key.
    key: Option<Cow<'t, str>>,
    depth: usize,
}

struct Reader<'b, 'a, 't> {
    builder: &'b mut Builder<'a, 't>,
    outline: &'b Outline<'t>,
    classes: HashMap<&'t str, Result<ClassId, String>>,
    /// The next is last.
    unread: Vec<Unread<'t>>,
}

impl<'t> Reader<'_, '_, 't> {
    fn class(&mut self, name: Value<'t>) -> Result<ClassId, String> {
        let find = || self.builder.spelling.class_at(&name.string().map_err(|Fault(_, cause)| cause)?);
        self.classes.entry(name.text).or_insert_with(find).clone()
    }

    fn object(&mut self, Unread { value, holder, key, depth }: Unread<'t>) -> Result<(), Fault> {
        let (schema, offset) = (self.builder.schema, value.offset);
        if let Some((text, (entry, key, held))) =
            key.zip(holder.and_then(|(_, map)| map_features(schema, map)))
        {
            let Some(entry) = self.builder.object(Ok(entry), holder, offset)? else { return Ok(()) };
            self.builder.value(entry, key, &text, offset)?;
            return self.feature(entry, held, value, depth);
        }
        let members = self.outline.members(value)?;
        let member = |wanted| members.iter().find(|(name, _)| name == wanted).map(|&(_, value)| value);
        let class = member(CLASS).map(|name| self.class(name));
        if let Some(((object, feature), reference)) = holder.zip(member(REFERENCE)) {
            return self.builder.reference(
                object,
                feature,
                &reference.string()?,
                class.and_then(Result::ok),
                offset,
            );
        }
        check_depth(depth).map_err(|cause| Fault(offset, cause))?;
        let class = class.unwrap_or_else(|| match holder.map(|(_, feature)| &schema[feature]) {
            Some(feature) => {
                feature.target().filter(|_| feature.containment).ok_or("a reference needs a `$ref`".into())
            }
            None => Err("a root needs an `eClass`".into()),
        });
        let Some(object) = self.builder.object(class, holder, offset)? else { return Ok(()) };
        members.iter().try_for_each(|(name, value)| self.member(object, name, *value, depth))
    }

    fn member(&mut self, object: ObjId, name: &str, value: Value<'t>, depth: usize) -> Result<(), Fault> {
        let class = self.builder.model.class_of(object);
        match (name, self.builder.spelling.feature(class, if name == "@eClass" { CLASS } else { name })) {
            (CLASS, _) => {}
            (_, Some(feature)) => self.feature(object, feature, value, depth)?,
            ("_id" | "@id", _) => self.builder.model.set_xmi_id(object, &value.string()?),
            (MARKUP, _) => {
                let (schema, markup) = (self.builder.schema, well_formed(value.parse()?, value)?);
                let is_content = |markup: &Markup| matches!(markup, Markup::Text(_) | Markup::Element(_));
                if simple_content(schema, class).is_some() && markup.iter().any(is_content) {
                    return Err(Fault(
                        value.offset,
                        format!("`{}` holds only its own text", schema[class].name),
                    ));
                }
                markup.into_iter().for_each(|markup| self.builder.model.keep_markup(object, markup));
            }
            (DOCUMENT, _) => {
                let (heading, document) = (value.parse::<Heading>()?, self.builder.document_mut());
                document.follows_xml_schema = heading.follows_xml_schema;
                document.schema_locations = heading.schema_location;
                document.markup = well_formed(heading.xml, value)?;
            }
            _ => self.builder.unknown_feature(class, name, value.offset)?,
        }
        Ok(())
    }

    fn feature(
        &mut self,
        object: ObjId,
        feature: FeatureId,
        whole: Value<'t>,
        depth: usize,
    ) -> Result<(), Fault> {
        let (schema, outline) = (self.builder.schema, self.outline);
        let unread = |key, value| Unread { value, holder: Some((object, feature)), key, depth: depth + 1 };
        if whole.is_object() && map_features(schema, feature).is_some() {
            self.unread
                .extend(outline.members(whole)?.into_iter().map(|(key, value)| unread(Some(key), value)));
            return Ok(());
        }
        for (index, value) in outline.elements(whole).enumerate() {
            match value.text.as_bytes() {
                _ if index > 0 && !schema[feature].is_many() => {
                    return Err(self.builder.too_many(feature, value.offset));
                }
                b"null" if schema[feature].is_many() && !whole.is_array() => {}
                b"null" => self.builder.null(object, feature, value.offset)?,
                [b'"', ..] => self.builder.value(object, feature, &value.string()?, value.offset)?,
                [b'{', ..] if schema[feature].target().is_some() => self.unread.push(unread(None, value)),
                [b'{' | b'[', ..] => {
                    return Err(Fault(
                        value.offset,
                        format!("`{}` cannot hold this", schema.qualified_name(feature)),
                    ));
                }
                _ => self.builder.value(object, feature, value.text, value.offset)?,
            }
        }
        Ok(())
    }
}

fn well_formed(markup: Vec<Markup>, source: Value<'_>) -> Result<Vec<Markup>, Fault> {
    if markup.iter().all(xml::is_sound) {
        Ok(markup)
    } else {
        Err(Fault(source.offset, "this is not well-formed XML".into()))
    }
}
