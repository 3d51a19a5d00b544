//! Reads the objects of one XMI document.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::build::{Builder, Pending};
use super::spelling::{extended, feature_of_kind, simple_content};
use super::xml::{Node, XSI_URI, Xml, is_xmi};
use super::{Fault, Format};
use crate::store::Markup;
use crate::{ClassId, FeatureId, ObjId, Slot};

pub(super) fn read(builder: &mut Builder<'_, '_>) -> Result<(), Fault> {
    let schema = builder.schema;
    let in_group = |id: &FeatureId| extended(&schema[*id].annotations, "group").is_some();
    let shape = |class| Shape {
        content: simple_content(schema, class),
        is_mixed: extended(&schema[class].annotations, "kind") == Some("mixed"),
        interleaves: schema.all_features(class).iter().any(in_group),
    };
    let shapes = schema.classes().map(shape).collect();
    Reader {
        xml: Xml::new(builder.text),
        builder,
        classes: HashMap::new(),
        scope: 0,
        shapes,
        open: Vec::new(),
    }
    .read()
}

/// What XML Schema says of the content of a class's elements.
#[derive(Clone, Copy)]
struct Shape {
    content: Option<FeatureId>,
    is_mixed: bool,
    /// Whether the order of children of different features is significant.
    interleaves: bool,
}

/// The attributes that are about an element, and are no features.
#[derive(Default)]
struct Heading<'t> {
    class: Option<Cow<'t, str>>,
    id: Option<Cow<'t, str>>,
    reference: Option<Cow<'t, str>>,
    is_nil: bool,
    markup: Vec<Markup>,
}

struct Reader<'b, 'a, 't> {
    builder: &'b mut Builder<'a, 't>,
    xml: Xml<'t>,
    /// What qualified names mean in the namespaces of `scope`.
    classes: HashMap<Box<str>, ClassId>,
    scope: usize,
    shapes: Vec<Shape>,
    /// The objects whose elements are open; `None` for `xmi:XMI`.
    open: Vec<Option<ObjId>>,
}

impl<'t> Reader<'_, '_, 't> {
    fn read(mut self) -> Result<(), Fault> {
        let mut has_root = false;
        loop {
            match self.xml.next()? {
                Node::Start(_) if has_root && self.open.is_empty() => {
                    return Err(self.xml.fault("a second element follows the root"));
                }
                Node::Start(name) => {
                    has_root = true;
                    Format::Xmi
                        .check_depth(self.open.len().saturating_sub(1))
                        .map_err(|cause| self.xml.fault(cause))?;
                    self.element(name)?;
                }
                Node::Text(text) => self.text(&text)?,
                Node::End => _ = self.open.pop(),
                Node::Done if has_root => return Ok(()),
                Node::Done => return Err(self.xml.fault("the file holds no XML element")),
            }
        }
    }

    #[inline]
    fn shape(&self, object: ObjId) -> Shape {
        self.shapes[self.builder.model.class_of(object).index()]
    }

    #[inline]
    fn text(&mut self, text: &str) -> Result<(), Fault> {
        match self.open.last() {
            Some(&Some(object)) if self.shape(object).is_mixed => {
                self.keep(Some(object), Markup::Text(text.into()))
            }
            _ if text.trim_ascii_start().is_empty() => {}
            Some(&Some(object)) => self.keep(Some(object), Markup::Text(text.into())),
            Some(None) => {}
            None => return Err(self.xml.fault("this is not XML: there is text outside the root element")),
        }
        Ok(())
    }

    fn keep(&mut self, object: Option<ObjId>, markup: Markup) {
        match object {
            Some(object) => self.builder.model.origins_mut().markup.entry(object).or_default().push(markup),
            None => self.builder.model.document_mut(self.builder.document).markup.push(markup),
        }
    }

    /// Keeps the element that has just started, as it was written, with the namespaces that it uses.
    fn keep_element(&mut self, name: &str, parent: Option<ObjId>) -> Result<(), Fault> {
        let start = self.xml.offset + 1 + name.len();
        let scope = self.xml.namespaces.iter().map(|(prefix, uri, _)| (prefix.to_string(), uri.to_string()));
        let mut scope: std::collections::BTreeMap<_, _> = scope.collect();
        let tag = &self.builder.text[start..self.xml.end()];
        self.xml.skip()?;
        let rest = &self.builder.text[start..self.xml.end()];
        scope.retain(|prefix, _| {
            let is_used = name.starts_with(&format!("{prefix}:")) || rest.contains(&format!("{prefix}:"));
            !prefix.is_empty() && is_used && !tag.contains(&format!("xmlns:{prefix}="))
        });
        let declared: String = scope
            .iter()
            .map(|(prefix, uri)| format!(" xmlns:{prefix}=\"{}\"", quick_xml::escape::escape(uri)))
            .collect();
        self.keep(parent, Markup::Element(format!("<{name}{declared}{rest}")));
        Ok(())
    }

    #[inline]
    fn class(&mut self, name: &str) -> Result<ClassId, String> {
        if self.scope != self.xml.scope {
            self.scope = self.xml.scope;
            self.classes.clear();
        }
        if let Some(&class) = self.classes.get(name) {
            return Ok(class);
        }
        let (prefix, local) = split(name);
        if !prefix.is_empty() && self.xml.namespace(prefix).is_empty() {
            return Err(format!("the prefix `{prefix}` is not declared"));
        }
        let class = self.builder.spelling.class(self.xml.namespace(prefix), local)?;
        self.classes.insert(name.into(), class);
        Ok(class)
    }

    /// Takes the attributes of XMI and XML Schema out of the element's.
    #[inline]
    fn heading(&mut self) -> Heading<'t> {
        let mut heading = Heading::default();
        let mut index = 0;
        while let Some(&(name, _)) = self.xml.attributes.get(index) {
            let (prefix, local) = split(name);
            let namespace = if prefix.is_empty() { "" } else { self.xml.namespace(prefix) };
            let is_own = !prefix.is_empty()
                && (namespace == XSI_URI
                    || is_xmi(namespace)
                    || namespace.is_empty() && matches!(prefix, "xmi" | "xsi"));
            if !is_own && (name != "href" || self.open.last().is_none_or(Option::is_none)) {
                index += 1;
                continue;
            }
            let (_, value) = self.xml.attributes.remove(index);
            match local {
                "type" => heading.class = Some(value),
                "id" => heading.id = Some(value),
                "href" | "idref" => heading.reference = Some(value),
                "nil" => heading.is_nil = matches!(&*value, "true" | "1"),
                "version" | "noNamespaceSchemaLocation" => {}
                "schemaLocation" => {
                    self.builder.model.document_mut(self.builder.document).schema_locations =
                        value.split_ascii_whitespace().map(Into::into).collect()
                }
                _ => heading.markup.push(Markup::Attribute(format!("xmi:{local}"), value.into())),
            }
        }
        heading
    }

    #[inline]
    fn element(&mut self, name: &'t str) -> Result<(), Fault> {
        let (prefix, local) = split(name);
        let parent = self.open.last().copied().flatten();
        let heading = self.heading();
        if (!prefix.is_empty() || local == "XMI") && is_xmi(self.xml.namespace(prefix)) {
            if self.open.is_empty() {
                self.open.push(None);
                return Ok(());
            }
            return self.keep_element(name, parent);
        }
        let Some(parent) = parent else { return self.root(name, heading) };
        let class = self.builder.model.class_of(parent);
        match self.builder.spelling.feature(class, local) {
            Some(feature) => self.child(parent, feature, self.builder.schema[feature].target(), heading),
            None => self.foreign(parent, name, heading),
        }
    }

    fn root(&mut self, name: &'t str, heading: Heading<'t>) -> Result<(), Fault> {
        let class = self.class(heading.class.as_deref().unwrap_or(name));
        let (prefix, local) = split(name);
        if (class.is_err() || class.as_ref().is_ok_and(|&class| &*self.builder.schema[class].name != local))
            && let Some(element) = self.builder.spelling.global_element(self.xml.namespace(prefix), local)
            && let Some(document) =
                self.builder.object(Ok(self.builder.schema[element].owner), None, self.xml.offset)?
        {
            self.builder.model.document_mut(self.builder.document).follows_xml_schema = true;
            return self.child(document, element, self.builder.schema[element].target(), heading);
        }
        self.object(class, None, heading)
    }

    /// An element that is no feature of its parent: a global element of an XML Schema, or a fault.
    fn foreign(&mut self, parent: ObjId, name: &'t str, mut heading: Heading<'t>) -> Result<(), Fault> {
        let (schema, class) = (self.builder.schema, self.builder.model.class_of(parent));
        let (prefix, local) = split(name);
        let namespace = self.xml.namespace(prefix).to_owned();
        let element = self.builder.spelling.global_element(&namespace, local);
        let head = element
            .and_then(|element| extended(&schema[element].annotations, "affiliation")?.rsplit('#').next());
        let feature = head
            .and_then(|head| self.builder.spelling.feature(class, head))
            .or_else(|| feature_of_kind(schema, class, "elementWildcard"));
        match (feature, element.filter(|&element| schema[element].containment)) {
            (Some(feature), Some(element)) if schema[feature].containment => {
                heading.markup.push(Markup::Tag(namespace, local.into()));
                self.child(parent, feature, schema[element].target(), heading)
            }
            (Some(_), _) => self.keep_element(name, Some(parent)),
            (None, _) => {
                self.builder.unknown_feature(class, local, self.xml.offset)?;
                self.builder.skipped += self.xml.skip()? - 1;
                Ok(())
            }
        }
    }

    #[inline]
    fn child(
        &mut self,
        parent: ObjId,
        feature: FeatureId,
        declared: Option<ClassId>,
        mut heading: Heading<'t>,
    ) -> Result<(), Fault> {
        let offset = self.xml.offset;
        if self.shape(parent).interleaves || self.shape(parent).is_mixed {
            self.keep(Some(parent), Markup::Turn(self.builder.schema[feature].name.to_string()));
        }
        if heading.is_nil {
            self.builder.store(parent, feature, Slot::Null);
            return self.xml.skip().map(drop);
        }
        let is_containment = self.builder.schema[feature].containment;
        if let Some(declared) = declared.filter(|_| is_containment || heading.reference.is_some()) {
            let class = heading.class.as_deref().map_or(Ok(declared), |name| self.class(name));
            let has_href = class.as_ref().is_ok_and(|&class| {
                heading.reference.is_some()
                    && is_containment
                    && self.builder.spelling.feature(class, "href").is_some()
            });
            match heading.reference.take() {
                Some(text) if has_href => self.xml.attributes.push(("href", text)),
                Some(text) => {
                    self.builder.pending.push(Pending {
                        object: parent,
                        feature,
                        text,
                        is_list: false,
                        class: class.ok(),
                        offset,
                    });
                    return self.xml.skip().map(drop);
                }
                None => {}
            }
            return self.object(class, Some((parent, feature)), heading);
        }
        let text = self.xml.content()?;
        self.builder.value(parent, feature, text, offset)
    }

    #[inline]
    fn object(
        &mut self,
        class: Result<ClassId, String>,
        holder: Option<(ObjId, FeatureId)>,
        heading: Heading<'t>,
    ) -> Result<(), Fault> {
        let offset = self.xml.offset;
        let Some(object) = self.builder.object(class, holder, offset)? else {
            self.builder.skipped += self.xml.skip()? - 1;
            return Ok(());
        };
        if let Some(id) = &heading.id {
            self.builder.model.set_xmi_id(object, id);
        }
        heading.markup.into_iter().for_each(|markup| self.keep(Some(object), markup));
        self.attributes(object)?;
        match self.shape(object).content {
            Some(feature) => self.simple_content(object, feature),
            None => {
                self.open.push(Some(object));
                Ok(())
            }
        }
    }

    fn simple_content(&mut self, object: ObjId, feature: FeatureId) -> Result<(), Fault> {
        let (offset, text) = (self.xml.offset, self.xml.content()?);
        if text.is_empty() {
            return Ok(());
        }
        self.builder.model.document_mut(self.builder.document).follows_xml_schema = true;
        self.builder.value(object, feature, text, offset)
    }

    #[inline]
    fn attributes(&mut self, object: ObjId) -> Result<(), Fault> {
        let (builder, offset) = (&mut *self.builder, self.xml.offset);
        let class = builder.model.class_of(object);
        let mut seen = smallvec::SmallVec::<[FeatureId; 16]>::new();
        for (name, text) in self.xml.attributes.drain(..) {
            let Some(feature) = builder
                .spelling
                .feature(class, name)
                .or_else(|| builder.spelling.feature(class, split(name).1))
            else {
                builder.unknown_feature(class, name, offset)?;
                continue;
            };
            if seen.contains(&feature) {
                return Err(Fault(offset, format!("the attribute `{name}` is given twice")));
            }
            seen.push(feature);
            let declared = &builder.schema[feature];
            if declared.target().is_some() {
                builder.pending.push(Pending { object, feature, text, is_list: true, class: None, offset });
            } else if declared.is_many() {
                text.split_ascii_whitespace()
                    .try_for_each(|word| builder.value(object, feature, word.to_owned().into(), offset))?;
            } else {
                builder.value(object, feature, text, offset)?;
            }
        }
        Ok(())
    }
}

/// The prefix and the local part of a name.
#[inline]
fn split(name: &str) -> (&str, &str) {
    match name.bytes().position(|byte| byte == b':') {
        Some(colon) => (&name[..colon], &name[colon + 1..]),
        None => ("", name),
    }
}
