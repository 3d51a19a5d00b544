//! Writes the main document of a model as XMI that EMF reads.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use hashbrown::HashMap;

use super::fragment::Addresses;
use super::spelling::{extended, simple_content};
use super::xml::{XMI_URI, XSI_URI, escape};
use super::{Format, loader};
use crate::store::Markup;
use crate::{ClassId, ECORE_URI, FeatureId, Model, ObjId, Schema, Slot};

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>";
/// Indentation stops growing here, so that a deep tree makes a file of linear size.
const INDENTS: &str = "\n                                                                ";

pub(super) fn write(model: &Model, path: Option<&Path>, out: &mut (impl Write + Seek)) -> io::Result<()> {
    let mut writer = Writer::new(model, path);
    let mut roots = model.roots_of(0);
    let document = &model.documents()[0];
    let mut steps = Vec::new();
    let is_wrapped = roots.len() != 1 || !document.markup.is_empty();
    let mut holder = None;
    if let &[root] = roots
        && document.follows_xml_schema
        && extended(&model.schema()[model.class_of(root)].annotations, "name") == Some("")
        && let Some(element) = model.contents(root).next()
    {
        holder = model.containing_feature(element);
        roots = holder.map_or(roots, |feature| model.references(root, feature));
    }
    if is_wrapped {
        writer.text.push_str("\n<xmi:XMI");
        writer.namespaces();
        writer.text.push('>');
    }
    for &root in roots {
        writer.open(root, holder, usize::from(is_wrapped), &mut steps)?;
        loop {
            if writer.text.len() > 1 << 16 {
                out.write_all(writer.text.as_bytes())?;
                writer.text.clear();
            }
            let Some((step, depth)) = steps.pop() else { break };
            writer.step(step, depth, &mut steps)?;
        }
    }
    if is_wrapped {
        document.markup.iter().try_for_each(|markup| writer.step(Step::Markup(markup), 1, &mut steps))?;
        writer.text.push_str("\n</xmi:XMI>");
    }
    writer.text.push('\n');
    out.write_all(writer.text.as_bytes())?;
    if writer.needs_1_1 {
        out.seek(SeekFrom::Start(0))?;
        out.write_all(DECLARATION.replace("1.0", "1.1").as_bytes())?;
    }
    Ok(())
}

/// What remains to be written of an open element.
enum Step<'m> {
    /// A range of the values of a feature, each as an element.
    Values(ObjId, FeatureId, std::ops::Range<usize>),
    Markup(&'m Markup),
    /// The end tag, and whether it starts a line.
    Close(ObjId, Option<FeatureId>, bool),
}

type Steps<'m> = Vec<(Step<'m>, usize)>;

struct Writer<'m> {
    model: &'m Model,
    schema: &'m Schema,
    addresses: Addresses<'m>,
    text: String,
    /// Each namespace in use, with its prefix.
    prefixes: Vec<(&'m str, String)>,
    /// By class, its qualified name.
    classes: Vec<String>,
    /// By class, the features that are saved.
    saved: Vec<Vec<FeatureId>>,
    /// By feature, its name in the file.
    features: Vec<String>,
    follows_xml_schema: bool,
    needs_1_1: bool,
    /// Whether the next element follows text, so that a line break would change the content.
    is_inline: bool,
}

impl<'m> Writer<'m> {
    fn new(model: &'m Model, path: Option<&'m Path>) -> Self {
        let schema = &**model.schema();
        let follows_xml_schema = model.documents()[0].follows_xml_schema;
        let mut prefixes = vec![(XMI_URI, "xmi".to_owned()), (XSI_URI, "xsi".to_owned())];
        let mut qualified = |package: crate::PackageId, name: &str| {
            let package = &schema[package];
            let index =
                prefixes.iter().position(|(uri, _)| *uri == package.namespace()).unwrap_or_else(|| {
                    let wanted = if package.prefix.is_empty() { &*package.name } else { &package.prefix };
                    let mut prefix: String = wanted
                        .chars()
                        .filter(|&c| c.is_alphanumeric() || matches!(c, '_' | '.' | '-'))
                        .collect();
                    while !prefix.starts_with(|c: char| c.is_alphabetic() || c == '_')
                        || prefix.starts_with("xml")
                        || prefixes.iter().any(|(_, taken)| *taken == prefix)
                    {
                        prefix.insert(0, '_');
                    }
                    prefixes.push((package.namespace(), prefix));
                    prefixes.len() - 1
                });
            format!("{}:{name}", prefixes[index].1)
        };
        let detail = |annotations, key| {
            extended(annotations, key).filter(|text| follows_xml_schema && !text.is_empty())
        };
        let (mut classes, mut saved) =
            (vec![String::new(); schema.classes().len()], vec![Vec::new(); schema.classes().len()]);
        let mut features = vec![String::new(); schema.features().len()];
        for class in schema.classes().filter(|&class| model.rows(class) > 0) {
            let declared = &schema[class];
            classes[class.index()] =
                qualified(declared.package, detail(&declared.annotations, "name").unwrap_or(&declared.name));
            for &id in schema.all_features(class).iter().filter(|&&id| schema.is_saved(id)) {
                let feature = &schema[id];
                let name = detail(&feature.annotations, "name").unwrap_or(&feature.name);
                features[id.index()] = match detail(&feature.annotations, "namespace") {
                    Some("##targetNamespace") => qualified(schema[feature.owner].package, name),
                    Some(uri) => schema
                        .packages()
                        .find(|&id| schema[id].namespace() == uri)
                        .map_or(name.into(), |package| qualified(package, name)),
                    None => name.into(),
                };
                saved[class.index()].push(id);
            }
        }
        let (addresses, text) = (Addresses::new(model, path), DECLARATION.into());
        Self {
            model,
            schema,
            addresses,
            text,
            prefixes,
            classes,
            saved,
            features,
            follows_xml_schema,
            needs_1_1: false,
            is_inline: false,
        }
    }

    fn namespaces(&mut self) {
        let document = &self.model.documents()[0];
        let mut attributes = vec![("xmi:version".to_owned(), "2.0".to_owned())];
        if self.follows_xml_schema
            && extended(&self.schema[self.model.class_of(ObjId(0))].annotations, "name").is_some()
        {
            attributes.clear();
        }
        attributes
            .extend(self.prefixes.iter().map(|(uri, prefix)| (format!("xmlns:{prefix}"), uri.to_string())));
        let locations = document.schema_locations.chunks_exact(2).map(|pair| {
            let (uri, fragment) = pair[1].split_at(pair[1].find('#').unwrap_or(pair[1].len()));
            let file = loader::local_file(uri, document.path.as_deref())
                .filter(|_| !uri.is_empty() && loader::is_relative(uri));
            format!(
                "{} {}{fragment}",
                pair[0],
                file.map_or(uri.into(), |file| self.addresses.relative(&file))
            )
        });
        let locations: Vec<String> = locations.collect();
        attributes
            .extend((!locations.is_empty()).then(|| ("xsi:schemaLocation".into(), locations.join(" "))));
        for (name, value) in attributes {
            self.text.extend([" ", &name, "=\"", &quick_xml::escape::escape(value), "\""]);
        }
    }

    #[inline]
    fn line(&mut self, depth: usize) {
        if !std::mem::take(&mut self.is_inline) {
            self.text.push_str(&INDENTS[..(1 + 2 * depth).min(INDENTS.len())]);
        }
    }

    #[inline]
    fn escaped(&mut self, object: ObjId, text: &str) -> io::Result<()> {
        let refuse = |c: char| {
            io::Error::other(format!(
                "{} holds U+{:04X}, which XML cannot; JSON can",
                self.model.describe(object),
                c as u32
            ))
        };
        self.needs_1_1 |= escape(text, &mut self.text).map_err(refuse)?;
        Ok(())
    }

    #[inline]
    fn value(&mut self, object: ObjId, feature: FeatureId, value: Slot<'_>) -> io::Result<()> {
        match value {
            Slot::String(text) => self.escaped(object, text),
            Slot::Integer(number) => {
                self.text.push_str(itoa::Buffer::new().format(number));
                Ok(())
            }
            _ => self.escaped(object, &self.schema.spell(&self.schema[feature].ty, value)),
        }
    }

    #[inline]
    fn attribute_start(&mut self, feature: FeatureId) {
        self.text.push(' ');
        self.text.push_str(&self.features[feature.index()]);
        self.text.push_str("=\"");
    }

    /// Writes an object's tag, and says whether that names its class.
    #[inline]
    fn tag(&mut self, object: ObjId, holder: Option<FeatureId>) -> bool {
        if self.follows_xml_schema
            && let Some(Markup::Tag(uri, name)) =
                self.model.markup(object).iter().find(|markup| matches!(markup, Markup::Tag(..)))
            && let Some((_, prefix)) = self.prefixes.iter().find(|(known, _)| known == uri)
        {
            self.text.extend([prefix, ":", name]);
            return false;
        }
        self.text.push_str(match holder {
            Some(feature) => &self.features[feature.index()],
            None => &self.classes[self.model.class_of(object).index()],
        });
        holder.is_none()
    }

    fn class_attribute(&mut self, class: ClassId, feature: Option<FeatureId>) {
        if feature.and_then(|feature| self.schema[feature].target()) != Some(class) {
            self.text.extend([" xsi:type=\"", &self.classes[class.index()], "\""]);
        }
    }

    #[inline]
    fn open(
        &mut self,
        object: ObjId,
        holder: Option<FeatureId>,
        depth: usize,
        steps: &mut Steps<'m>,
    ) -> io::Result<()> {
        Format::Xmi.check_depth(depth.saturating_sub(1)).map_err(io::Error::other)?;
        let (model, class) = (self.model, self.model.class_of(object));
        self.line(depth);
        self.text.push('<');
        let names_class = self.tag(object, holder);
        if depth == 0 {
            self.namespaces();
        }
        if !names_class {
            self.class_attribute(class, holder);
        }
        if let Some(id) = model.xmi_id(object) {
            self.text.push_str(" xmi:id=\"");
            self.escaped(object, id)?;
            self.text.push('"');
        }
        let first = steps.len();
        let content = self.follows_xml_schema.then(|| simple_content(self.schema, class)).flatten();
        for index in 0..self.saved[class.index()].len() {
            let feature = self.saved[class.index()][index];
            if Some(feature) != content {
                let elements = self.attribute(object, feature)?;
                steps.extend(
                    (elements > 0).then_some((Step::Values(object, feature, 0..elements), depth + 1)),
                );
            }
        }
        let markup = model.markup(object);
        if !markup.is_empty() {
            self.interleave(object, markup, depth + 1, first, steps)?;
        }
        let content = content.filter(|&feature| model.is_set(object, feature));
        if steps.len() == first && content.is_none() {
            self.text.push_str("/>");
            return Ok(());
        }
        self.text.push('>');
        if let Some(feature) = content {
            self.value(object, feature, model.get(object, feature))?;
        }
        let is_mixed = extended(&self.schema[class].annotations, "kind") == Some("mixed");
        self.is_inline = content.is_some() || is_mixed;
        steps.push((Step::Close(object, holder, !self.is_inline), depth));
        steps[first..].reverse();
        Ok(())
    }

    /// Writes a feature as an XML attribute, or says how many elements it needs.
    #[inline]
    fn attribute(&mut self, object: ObjId, feature: FeatureId) -> io::Result<usize> {
        let (model, declared) = (self.model, &self.schema[feature]);
        let is_element =
            self.follows_xml_schema && extended(&declared.annotations, "kind") == Some("element");
        if declared.target().is_some() {
            let targets = model.references(object, feature);
            let is_ecore = || self.schema[self.schema[declared.owner].package].namespace() == ECORE_URI;
            if targets.is_empty() || declared.containment || is_element {
                return Ok(targets.len());
            } else if is_ecore() {
                return self.ecore_references(object, feature, targets);
            } else if !targets.iter().all(|&target| self.addresses.is_local(target)) {
                return Ok(targets.len());
            }
            self.attribute_start(feature);
            for &target in targets {
                self.addresses.fragment(target, &mut self.text);
                self.text.push(' ');
            }
            self.text.pop();
        } else {
            let value = model.get(object, feature);
            if !(matches!(value, Slot::String(_)) && declared.default.is_none()
                || model.is_set(object, feature))
            {
                return Ok(0);
            } else if declared.is_many() {
                return Ok(model.list(object, feature).len());
            } else if matches!(value, Slot::Null) || is_element {
                return Ok(1);
            }
            self.attribute_start(feature);
            self.value(object, feature, value)?;
        }
        self.text.push('"');
        Ok(0)
    }

    /// `.ecore` files hold even their references to other files in attributes.
    fn ecore_references(
        &mut self,
        object: ObjId,
        feature: FeatureId,
        targets: &[ObjId],
    ) -> io::Result<usize> {
        let mut words = Vec::new();
        for &target in targets {
            let class = self.model.class_of(target);
            if !self.addresses.is_local(target) && self.schema[feature].target() != Some(class) {
                words.push(self.classes[class.index()].clone());
            }
            words.push(self.addresses.href(target).replace(' ', "%20"));
        }
        self.attribute_start(feature);
        self.escaped(object, &words.join(" "))?;
        self.text.push('"');
        Ok(0)
    }

    /// Puts what an element held besides its features among them, and them in the file's order.
    fn interleave(
        &mut self,
        object: ObjId,
        markup: &'m [Markup],
        depth: usize,
        first: usize,
        steps: &mut Steps<'m>,
    ) -> io::Result<()> {
        let mut rest = steps.split_off(first);
        let positions = rest.iter().enumerate().filter_map(|(position, (step, _))| match step {
            Step::Values(_, feature, _) => Some((&*self.schema[*feature].name, position)),
            _ => None,
        });
        let positions: HashMap<&str, usize> = positions.collect();
        let mut last = Vec::new();
        let has_turns = markup.iter().any(|markup| matches!(markup, Markup::Turn(_)));
        for markup in markup {
            match markup {
                Markup::Attribute(name, value) => {
                    self.text.extend([" ", name, "=\""]);
                    self.escaped(object, value)?;
                    self.text.push('"');
                }
                Markup::Turn(name) => {
                    if let Some((Step::Values(_, feature, range), _)) =
                        positions.get(&**name).map(|&position| &mut rest[position])
                    {
                        steps.extend(
                            range
                                .next()
                                .map(|index| (Step::Values(object, *feature, index..index + 1), depth)),
                        );
                    }
                }
                Markup::Tag(..) => {}
                _ if has_turns => steps.push((Step::Markup(markup), depth)),
                _ => last.push((Step::Markup(markup), depth)),
            }
        }
        steps.extend(rest.into_iter().chain(last));
        Ok(())
    }

    #[inline]
    fn step(&mut self, step: Step<'m>, depth: usize, steps: &mut Steps<'m>) -> io::Result<()> {
        match step {
            Step::Values(object, feature, mut range) => {
                let Some(index) = range.next() else { return Ok(()) };
                steps.extend((!range.is_empty()).then_some((Step::Values(object, feature, range), depth)));
                self.element(object, feature, index, depth, steps)?;
            }
            Step::Markup(Markup::Text(text)) => {
                self.escaped(ObjId(0), text)?;
                self.is_inline = true;
            }
            Step::Markup(Markup::Element(text)) => {
                self.line(depth);
                self.text.push_str(text);
            }
            Step::Markup(_) => {}
            Step::Close(object, holder, starts_line) => {
                self.is_inline |= !starts_line;
                self.line(depth);
                self.text.push_str("</");
                self.tag(object, holder);
                self.text.push('>');
            }
        }
        Ok(())
    }

    #[inline]
    fn element(
        &mut self,
        object: ObjId,
        feature: FeatureId,
        index: usize,
        depth: usize,
        steps: &mut Steps<'m>,
    ) -> io::Result<()> {
        let model = self.model;
        self.is_inline |= extended(&self.schema[model.class_of(object)].annotations, "kind") == Some("mixed");
        let value = model.list(object, feature).nth(index).unwrap_or(Slot::Null);
        if let Slot::Object(child) = value
            && self.schema[feature].containment
            && model.container(child) == Some(object)
            && model.proxy(child).is_none()
        {
            return self.open(child, Some(feature), depth, steps);
        }
        self.line(depth);
        self.text.extend(["<", &self.features[feature.index()]]);
        match value {
            Slot::Null => self.text.push_str(" xsi:nil=\"true\"/>"),
            Slot::Object(target) if !self.follows_xml_schema => {
                self.class_attribute(model.class_of(target), Some(feature));
                self.text.push_str(" href=\"");
                let href = self.addresses.href(target);
                self.escaped(object, &href)?;
                self.text.push_str("\"/>");
            }
            _ => {
                self.text.push('>');
                match value.object().map(|target| self.addresses.href(target)) {
                    Some(href) => self.escaped(object, &href)?,
                    None => self.value(object, feature, value)?,
                }
                self.text.extend(["</", &self.features[feature.index()], ">"]);
            }
        }
        Ok(())
    }
}
