//! Settles, once for a file, how each class and feature is spelled in it.

use crate::file::spelling::{is_mixed, simple_content};
use crate::file::xml::{XMI_URI, XSI_URI, is_name};
use crate::schema::extended;
use crate::{Annotation, ClassId, ECORE_URI, FeatureId, FeatureType, Model, PackageId, Primitive, Schema};

/// How a feature's values are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// An attribute, whenever it holds a string.
    Text,
    /// An attribute, unless it holds this default.
    Integer(i64),
    /// An attribute, or an element for null.
    Value,
    /// An element for each value.
    Values,
    /// An element for each object.
    Objects,
    /// An attribute, if all the targets are in the file and stand elsewhere in it.
    Links,
    /// An attribute, wherever the targets are, as in `.ecore` files.
    Uris,
    /// An element for each guest. The other targets are transient.
    Guests,
}

pub(super) struct Field {
    pub id: FeatureId,
    pub form: Form,
    /// The start of its attribute, as in ` name="`.
    pub opening: String,
}

#[derive(Default)]
pub(super) struct ClassLayout {
    /// Its qualified name.
    pub name: String,
    pub fields: Vec<Field>,
    /// The feature that gives its elements their text.
    pub content: Option<FeatureId>,
    pub is_mixed: bool,
}

pub(super) struct Conventions<'m> {
    schema: &'m Schema,
    pub follows_xml_schema: bool,
    /// Each namespace in use, with its prefix.
    pub prefixes: Vec<(&'m str, String)>,
    /// By class.
    pub classes: Vec<ClassLayout>,
    /// By feature, its name in the file.
    pub features: Vec<String>,
}

impl<'m> Conventions<'m> {
    pub fn new(model: &'m Model, document: usize) -> Self {
        let schema = &**model.schema();
        let mut layout = Self {
            schema,
            follows_xml_schema: model.documents()[document].follows_xml_schema,
            prefixes: vec![(XMI_URI, "xmi".into()), (XSI_URI, "xsi".into())],
            classes: Vec::new(),
            features: vec![String::new(); schema.features().len()],
        };
        for class in schema.classes() {
            let laid_out =
                if model.rows(class) > 0 { layout.class(model, class) } else { ClassLayout::default() };
            layout.classes.push(laid_out);
        }
        layout
    }

    /// Refuses a model that needs a name which XML does not allow.
    pub fn check(&self, model: &Model) -> Result<(), String> {
        self.check_classes(model)?;
        let is_bad = |name: &str| !name.splitn(2, ':').all(is_name);
        let is_used = |id: FeatureId| model.objects().any(|object| model.is_set(object, id));
        let classes = self.classes.iter().map(|class| &class.name).filter(|name| !name.is_empty());
        let fields = self.classes.iter().flat_map(|class| class.fields.iter().map(|field| field.id));
        let is_misread = |id: FeatureId| {
            let name = self.features[id.index()].as_str();
            is_bad(name) || name.contains(':') && name == &*self.schema[id].name
        };
        let features = fields.filter(|&id| is_misread(id) && is_used(id));
        let mut bad =
            classes.filter(|name| is_bad(name)).chain(features.map(|id| &self.features[id.index()]));
        bad.next().map_or(Ok(()), |name| Err(format!("XML does not allow the name `{name}`; JSON does")))
    }

    /// Refuses a model with an object that would not be read back: its class has the name and the namespace of
    /// another, or it needs child elements where a reader expects text.
    fn check_classes(&self, model: &Model) -> Result<(), String> {
        let schema = self.schema;
        let namespace = |class: ClassId| schema[schema[class].package].namespace();
        for class in schema.classes().filter(|&class| model.rows(class) > 0) {
            let name = &*schema[class].name;
            let has_children = |object| {
                let mut fields = self.classes[class.index()].fields.iter();
                fields.any(|field| {
                    matches!(field.form, Form::Values | Form::Objects) && model.is_set(object, field.id)
                })
            };
            if simple_content(schema, class).is_some()
                && model.objects().any(|object| model.class_of(object) == class && has_children(object))
            {
                return Err(format!(
                    "a `{name}` holds only text in XML, so its lists and children cannot be saved; JSON can"
                ));
            }
            let first = schema.classes_named(name).find(|&other| namespace(other) == namespace(class));
            let is_named = |&object: &crate::ObjId| {
                model.class_of(object) == class
                    && model.containing_feature(object).is_none_or(|id| schema[id].target() != Some(class))
            };
            if first != Some(class) && model.document_order().iter().any(is_named) {
                return Err(format!(
                    "two classes named `{name}` share a namespace, so XMI cannot tell them apart"
                ));
            }
        }
        Ok(())
    }

    fn detail<'a>(&self, annotations: &'a [Annotation], key: &str) -> Option<&'a str> {
        extended(annotations, key).filter(|text| self.follows_xml_schema && !text.is_empty())
    }

    fn class(&mut self, model: &Model, class: ClassId) -> ClassLayout {
        let (schema, declared) = (self.schema, &self.schema[class]);
        let name = self.detail(&declared.annotations, "name").filter(|name| is_name(name));
        let content = simple_content(schema, class).filter(|_| self.follows_xml_schema);
        let written =
            |&id: &FeatureId| Some(id) != content && (schema.is_saved(id) || model.hosts().contains(&id));
        ClassLayout {
            name: self.qualified(declared.package, name.unwrap_or(&declared.name)),
            fields: schema
                .all_features(class)
                .iter()
                .copied()
                .filter(written)
                .map(|id| self.field(model, id))
                .collect(),
            content,
            is_mixed: is_mixed(schema, class),
        }
    }

    fn field(&mut self, model: &Model, id: FeatureId) -> Field {
        let (schema, feature) = (self.schema, &self.schema[id]);
        let package = schema[feature.owner].package;
        let name =
            self.detail(&feature.annotations, "name").filter(|name| is_name(name)).unwrap_or(&feature.name);
        // Beside guests of that name, these children could not be told apart.
        let derived = schema.saved_as(id).filter(|derived| !model.hosts().contains(derived));
        let name = derived.map_or(name, |derived| &schema[derived].name);
        let home = self.detail(&feature.annotations, "namespace").and_then(|uri| match uri {
            "##targetNamespace" => Some(package),
            _ => schema.packages().find(|&id| schema[id].namespace() == uri),
        });
        self.features[id.index()] = home.map_or(name.into(), |package| self.qualified(package, name));
        let is_element = self.detail(&feature.annotations, "kind") == Some("element") || name == "xmlns";
        let form = match (&feature.ty, schema.default_of(id)) {
            (FeatureType::Class(_), _) if !schema.is_saved(id) => Form::Guests,
            (FeatureType::Class(_), _) if feature.containment || is_element => Form::Objects,
            (FeatureType::Class(_), _) if schema[package].namespace() == ECORE_URI => Form::Uris,
            (FeatureType::Class(_), _) => Form::Links,
            _ if feature.is_many() || is_element => Form::Values,
            _ if feature.unsettable || feature.ty.has_spellings() || feature.ty.is_character() => Form::Value,
            (FeatureType::Data(data), crate::Slot::Null) if data.primitive == Primitive::String => Form::Text,
            (FeatureType::Data(data), crate::Slot::Integer(default))
                if !data.nullable && !data.is_unlimited() =>
            {
                Form::Integer(default)
            }
            _ => Form::Value,
        };
        Field { id, form, opening: format!(" {}=\"", self.features[id.index()]) }
    }

    fn qualified(&mut self, package: PackageId, name: &str) -> String {
        let (package, prefixes) = (&self.schema[package], &mut self.prefixes);
        let index = prefixes.iter().position(|(uri, _)| *uri == package.namespace()).unwrap_or_else(|| {
            let wanted = if package.prefix.is_empty() { &*package.name } else { &package.prefix };
            let mut prefix =
                wanted.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.' | '-'), "");
            while !is_name(&prefix)
                || prefix.starts_with("xml")
                || prefixes.iter().any(|(_, taken)| *taken == prefix)
            {
                prefix.insert(0, '_');
            }
            prefixes.push((package.namespace(), prefix));
            prefixes.len() - 1
        });
        format!("{}:{name}", prefixes[index].1)
    }
}
