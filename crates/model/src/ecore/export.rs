//! Writes a schema into a model of Ecore.

use crate::schema::built_in_types::{XML_TYPE_URI, data_types};
use crate::schema::declaration_uri;
use crate::{
    Annotation, DataType, ECORE_URI, FeatureType, Model, ModelError, ObjId, PackageId, Parameter, Schema,
    Slot,
};
use hashbrown::HashMap;

/// Adds some outermost packages of a schema to a document. What they use of others becomes a proxy.
pub(crate) fn export(
    schema: &Schema,
    roots: &[PackageId],
    model: &mut Model,
    document: usize,
) -> Result<(), ModelError> {
    let (packages, classifiers) = Default::default();
    Export { schema, model, packages, classifiers }.all(roots, document)
}

struct Export<'a> {
    schema: &'a Schema,
    model: &'a mut Model,
    /// By package; `None` for one that is left out.
    packages: Vec<Option<ObjId>>,
    classifiers: HashMap<FeatureType, ObjId>,
}

impl Export<'_> {
    fn all(&mut self, roots: &[PackageId], document: usize) -> Result<(), ModelError> {
        let schema = self.schema;
        for (id, package) in schema.packages().map(|id| (id, &schema[id])) {
            let parent = package.parent.and_then(|parent| self.packages[parent.index()]);
            if parent.is_none() && !roots.contains(&id) {
                self.packages.push(None);
                continue;
            }
            let object =
                self.named("EPackage", &package.name, parent.map(|parent| (parent, "eSubpackages")))?;
            self.set(object, "nsURI", Slot::String(package.namespace()))?;
            self.set(object, "nsPrefix", Slot::String(&package.prefix))?;
            self.annotate(object, &package.annotations)?;
            if parent.is_none() {
                self.model.raw_set_root(object, document);
            }
            self.packages.push(Some(object));
        }
        let classes = schema.classes().map(|id| (schema[id].package, FeatureType::Class(id)));
        let enums = schema.enums().map(|id| (schema[id].package, FeatureType::Enum(id)));
        let built_in =
            |id: PackageId| data_types(schema[id].namespace()).map(move |data| (id, FeatureType::Data(data)));
        for (package, ty) in classes.chain(enums).chain(schema.packages().flat_map(built_in)) {
            if self.packages[package.index()].is_some() {
                self.classifier(&ty)?;
            }
        }
        self.members()
    }

    /// The object for a type, made on first use.
    fn classifier(&mut self, ty: &FeatureType) -> Result<ObjId, ModelError> {
        if let Some(&known) = self.classifiers.get(ty) {
            return Ok(known);
        }
        let (schema, name) = (self.schema, self.schema.type_name(ty));
        let (class, home) = match ty {
            FeatureType::Class(id) => ("EClass", Ok(schema[*id].package)),
            FeatureType::Enum(id) => ("EEnum", Ok(schema[*id].package)),
            FeatureType::Data(data) => ("EDataType", self.home(data)),
        };
        let object = match (home.ok().and_then(|package| self.packages[package.index()]), home) {
            (Some(package), _) => {
                let object = self.named(class, name, Some((package, "eClassifiers")))?;
                self.define(object, ty)?;
                object
            }
            (None, Ok(package)) => {
                self.model.add_proxy(self.class(class)?, &declaration_uri(schema, package, name))?
            }
            (None, Err(namespace)) => {
                self.model.add_proxy(self.class(class)?, &format!("{namespace}#//{name}"))?
            }
        };
        self.classifiers.insert(ty.clone(), object);
        Ok(object)
    }

    /// The package of a data type, or the namespace of a built-in one that the schema lacks.
    fn home(&self, data: &DataType) -> Result<PackageId, &'static str> {
        let schema = self.schema;
        let has = |namespace: &str| data_types(namespace).any(|known| known == *data);
        let declared = data.package.or_else(|| schema.packages().find(|&id| has(schema[id].namespace())));
        let built_in = || [ECORE_URI, XML_TYPE_URI].into_iter().find(|namespace| has(namespace));
        declared.map_or_else(|| built_in().map_or(Ok(PackageId(0)), Err), Ok)
    }

    fn define(&mut self, object: ObjId, ty: &FeatureType) -> Result<(), ModelError> {
        let constraints = self.schema.constraints(ty);
        if !constraints.is_empty() {
            let details = vec![("constraints".into(), constraints.join(" "))];
            self.annotate(object, &[Annotation { source: ECORE_URI.into(), details, line: 0 }])?;
        }
        match ty {
            FeatureType::Class(_) => Ok(()),
            FeatureType::Data(data) => {
                let class = data.instance_class.as_deref().map_or(Slot::Null, Slot::String);
                self.set(object, "instanceClassName", class)
            }
            FeatureType::Enum(id) => self.schema[*id].literals.iter().try_for_each(|literal| {
                let object = self.named("EEnumLiteral", &literal.name, Some((object, "eLiterals")))?;
                let spelling = Some(&*literal.literal).filter(|&spelling| *spelling != *literal.name);
                self.set(object, "value", Slot::Integer(literal.value.into()))?;
                self.set(object, "literal", spelling.map_or(Slot::Null, Slot::String))
            }),
        }
    }

    fn members(&mut self) -> Result<(), ModelError> {
        let schema = self.schema;
        let mut features = vec![None; schema.features().len()];
        for (id, class) in schema.classes().map(|id| (id, &schema[id])) {
            if self.packages[class.package.index()].is_none() {
                continue;
            }
            let object = self.classifier(&FeatureType::Class(id))?;
            self.set(object, "abstract", Slot::Boolean(class.is_abstract))?;
            self.annotate(object, &class.annotations)?;
            if class.is_map_entry {
                self.set(object, "instanceClassName", Slot::String("java.util.Map$Entry"))?;
            }
            for supertype in &class.supertypes {
                let supertype = self.classifier(&FeatureType::Class(*supertype))?;
                self.set(object, "eSuperTypes", Slot::Object(supertype))?;
            }
            for operation in &class.operations {
                let crate::Operation { name, ty, upper, ordered, unique, .. } = operation.clone();
                let result = self.typed(
                    "EOperation",
                    &Parameter { name, ty, upper, ordered, unique },
                    (object, "eOperations"),
                )?;
                self.annotate(result, &operation.annotations)?;
                operation
                    .parameters
                    .iter()
                    .try_for_each(|each| self.typed("EParameter", each, (result, "eParameters")).map(drop))?;
            }
            for &id in &class.features {
                features[id.index()] = Some(self.feature(&schema[id], object)?);
            }
        }
        for id in schema.features().filter(|&id| schema[id].target().is_some()) {
            let links = (schema[id].opposite.iter().map(|other| ("eOpposite", other)))
                .chain(schema[id].keys.iter().map(|key| ("eKeys", key)));
            for (name, other) in links {
                if let Some((feature, other)) = features[id.index()].zip(features[other.index()]) {
                    self.set(feature, name, Slot::Object(other))?;
                }
            }
        }
        Ok(())
    }

    fn feature(&mut self, feature: &crate::Feature, owner: ObjId) -> Result<ObjId, ModelError> {
        let crate::Feature { name, ty, upper, ordered, unique, .. } = feature.clone();
        let (class, flag) = match feature.target() {
            Some(_) => ("EReference", ("containment", feature.containment)),
            None => ("EAttribute", ("iD", feature.is_id)),
        };
        let object = self.typed(
            class,
            &Parameter { name, ty: Some(ty), upper, ordered, unique },
            (owner, "eStructuralFeatures"),
        )?;
        self.set(object, "lowerBound", Slot::Integer(feature.lower.into()))?;
        let default = feature.default.as_ref().map(|text| self.schema.spell(&feature.ty, Slot::String(text)));
        self.set(object, "defaultValueLiteral", default.as_deref().map_or(Slot::Null, Slot::String))?;
        for (name, value) in [
            flag,
            ("unsettable", feature.unsettable),
            ("transient", feature.transient),
            ("derived", feature.derived),
        ] {
            self.set(object, name, Slot::Boolean(value))?;
        }
        self.annotate(object, &feature.annotations)?;
        Ok(object)
    }

    fn typed(&mut self, class: &str, typed: &Parameter, holder: (ObjId, &str)) -> Result<ObjId, ModelError> {
        let object = self.named(class, &typed.name, Some(holder))?;
        self.set(object, "upperBound", Slot::Integer(typed.upper.map_or(-1, i64::from)))?;
        self.set(object, "ordered", Slot::Boolean(typed.ordered))?;
        self.set(object, "unique", Slot::Boolean(typed.unique))?;
        if let Some(ty) = &typed.ty {
            let ty = self.classifier(ty)?;
            self.set(object, "eType", Slot::Object(ty))?;
        }
        Ok(object)
    }

    fn annotate(&mut self, object: ObjId, annotations: &[Annotation]) -> Result<(), ModelError> {
        for annotation in annotations {
            let note = self.add("EAnnotation", Some((object, "eAnnotations")))?;
            self.set(note, "source", Slot::String(&annotation.source))?;
            for (key, value) in &annotation.details {
                let detail = self.add("EStringToStringMapEntry", Some((note, "details")))?;
                self.set(detail, "key", Slot::String(key))?;
                self.set(detail, "value", Slot::String(value))?;
            }
        }
        Ok(())
    }

    fn class(&self, name: &str) -> Result<crate::ClassId, ModelError> {
        super::class(self.model.schema(), name).ok_or_else(|| ModelError::ForeignClass(name.into()))
    }

    fn add(&mut self, class: &str, holder: Option<(ObjId, &str)>) -> Result<ObjId, ModelError> {
        let object = self.model.add(self.class(class)?)?;
        holder.map_or(Ok(()), |(container, feature)| self.set(container, feature, Slot::Object(object)))?;
        Ok(object)
    }

    fn named(&mut self, class: &str, name: &str, holder: Option<(ObjId, &str)>) -> Result<ObjId, ModelError> {
        let object = self.add(class, holder)?;
        self.set(object, "name", Slot::String(name))?;
        Ok(object)
    }

    /// Sets a single-valued feature, or appends to a many-valued one.
    fn set(&mut self, object: ObjId, name: &str, value: Slot<'_>) -> Result<(), ModelError> {
        let (schema, class) = (self.model.schema(), self.model.class_of(object));
        let feature = schema.feature_named(class, name).ok_or_else(|| ModelError::NoSuchFeature {
            class: schema[class].name.clone(),
            feature: name.into(),
        })?;
        if schema[feature].is_many() {
            self.model.push(object, feature, value)
        } else {
            self.model.set(object, feature, value)
        }
    }
}
