//! Writes a schema into a model of Ecore.

use hashbrown::HashMap;

use super::built_in::{XML_TYPE_URI, built_in, data_types};
use crate::{
    Annotation, DataType, Document, ECORE_URI, FeatureType, Model, ModelError, Name, ObjId, PackageId,
    Parameter, Schema, Slot,
};

/// Adds the packages of a schema to a document. A built-in package that it refers to goes into a
/// document of its own.
pub(crate) fn export(schema: &Schema, model: &mut Model, document: usize) -> Result<(), ModelError> {
    Export {
        schema,
        model,
        packages: Vec::new(),
        classes: Vec::new(),
        enums: Vec::new(),
        data: HashMap::new(),
    }
    .all(document)
}

struct Export<'a> {
    schema: &'a Schema,
    model: &'a mut Model,
    packages: Vec<ObjId>,
    classes: Vec<ObjId>,
    enums: Vec<ObjId>,
    data: HashMap<(Option<PackageId>, Name), ObjId>,
}

impl Export<'_> {
    fn all(&mut self, document: usize) -> Result<(), ModelError> {
        let schema = self.schema;
        let is_own =
            |index: usize, package: &crate::Package| index == 0 || built_in(package.namespace()).is_none();
        for (index, package) in schema.packages().map(|id| &schema[id]).enumerate() {
            let object = self.named("EPackage", &package.name, None)?;
            self.set(object, "nsURI", Slot::String(package.namespace()))?;
            self.set(object, "nsPrefix", Slot::String(&package.prefix))?;
            self.annotate(object, &package.annotations)?;
            let home = if is_own(index, package) { document } else { self.outside(package.namespace()) };
            self.model.raw_set_root(object, home);
            self.packages.push(object);
        }
        for id in schema.packages() {
            if let Some(parent) = schema[id].parent {
                self.set(
                    self.packages[parent.index()],
                    "eSubpackages",
                    Slot::Object(self.packages[id.index()]),
                )?;
            }
        }
        for class in schema.classes().map(|id| &schema[id]) {
            let object = self.named(
                "EClass",
                &class.name,
                Some((self.packages[class.package.index()], "eClassifiers")),
            )?;
            self.classes.push(object);
        }
        for declared in schema.enums().map(|id| &schema[id]) {
            let object = self.named(
                "EEnum",
                &declared.name,
                Some((self.packages[declared.package.index()], "eClassifiers")),
            )?;
            self.enums.push(object);
            for literal in &declared.literals {
                let object = self.named("EEnumLiteral", &literal.name, Some((object, "eLiterals")))?;
                self.set(object, "value", Slot::Integer(literal.value.into()))?;
                if literal.literal != literal.name {
                    self.set(object, "literal", Slot::String(&literal.literal))?;
                }
            }
        }
        for id in schema.packages() {
            for data in data_types(schema[id].namespace()) {
                let object = self.declare(&data, self.packages[id.index()])?;
                self.data.insert((None, data.name), object);
            }
        }
        self.members()
    }

    fn members(&mut self) -> Result<(), ModelError> {
        let schema = self.schema;
        let mut features = vec![ObjId(0); schema.features().len()];
        for (class, object) in schema.classes().map(|id| &schema[id]).zip(self.classes.clone()) {
            self.set(object, "abstract", Slot::Boolean(class.is_abstract))?;
            self.annotate(object, &class.annotations)?;
            if class.is_map_entry {
                self.set(object, "instanceClassName", Slot::String("java.util.Map$Entry"))?;
            }
            for supertype in &class.supertypes {
                self.set(object, "eSuperTypes", Slot::Object(self.classes[supertype.index()]))?;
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
                features[id.index()] = self.feature(&schema[id], object)?;
            }
        }
        for id in schema.features().filter(|&id| schema[id].target().is_some()) {
            let links = (schema[id].opposite.iter().map(|other| ("eOpposite", other)))
                .chain(schema[id].keys.iter().map(|key| ("eKeys", key)));
            for (name, other) in links {
                self.set(features[id.index()], name, Slot::Object(features[other.index()]))?;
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
        self.set(object, "defaultValueLiteral", feature.default.as_deref().map_or(Slot::Null, Slot::String))?;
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
        let ty = match &typed.ty {
            None => return Ok(object),
            Some(FeatureType::Class(id)) => self.classes[id.index()],
            Some(FeatureType::Enum(id)) => self.enums[id.index()],
            Some(FeatureType::Data(data)) => self.data_type(data)?,
        };
        self.set(object, "eType", Slot::Object(ty))?;
        Ok(object)
    }

    fn data_type(&mut self, data: &DataType) -> Result<ObjId, ModelError> {
        let key = (data.package, data.name.clone());
        if let Some(&known) = self.data.get(&key) {
            return Ok(known);
        }
        let home = [ECORE_URI, XML_TYPE_URI]
            .into_iter()
            .find(|uri| data.package.is_none() && data_types(uri).any(|known| known == *data));
        let object = match home {
            Some(uri) => {
                let class = self.class("EDataType")?;
                self.model.add_proxy(class, &format!("{uri}#//{}", data.name))?
            }
            None => self.declare(data, self.packages[data.package.map_or(0, PackageId::index)])?,
        };
        self.data.insert(key, object);
        Ok(object)
    }

    fn declare(&mut self, data: &DataType, package: ObjId) -> Result<ObjId, ModelError> {
        let object = self.named("EDataType", &data.name, Some((package, "eClassifiers")))?;
        if let Some(class) = &data.instance_class {
            self.set(object, "instanceClassName", Slot::String(class))?;
        }
        Ok(object)
    }

    fn outside(&mut self, uri: &str) -> usize {
        self.model.add_document(Document { uri: Some(uri.into()), on_demand: true, ..Document::default() })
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
