//! Reads a schema out of a model of Ecore.

use hashbrown::HashMap;

use super::built_in::built_in;
use crate::schema::Declarations;
use crate::schema::extended;
use crate::{
    Annotation, Class, ClassId, Culprit, DataType, EnumId, EnumLiteral, Enumeration, Feature, FeatureId,
    FeatureType, FileError, Model, Name, ObjId, Operation, Package, PackageId, Parameter, Schema, Slot,
};

/// The schema of the packages in some documents, and of all that they refer to.
pub(crate) fn import(model: &Model, documents: &[usize]) -> Result<Schema, FileError> {
    let mut import = Import {
        model,
        declared: Declarations::default(),
        ids: HashMap::new(),
        classes: Vec::new(),
        features: Vec::new(),
    };
    for &document in documents {
        let roots = model.roots_of(document).iter().map(|&root| Element(model, root));
        roots.filter(|root| root.is("EPackage")).for_each(|root| import.package(root, None));
    }
    let mut next = 0;
    while let Some(&class) = import.classes.get(next) {
        import.class(ClassId(next as u32), class)?;
        next += 1;
    }
    let Import { mut declared, ids, classes, features, .. } = import;
    for (feature, element) in declared.features.iter_mut().zip(&features) {
        let id = |other: Element<'_>| ids.get(&other.1).map(|&id| FeatureId(id));
        feature.opposite = element.one("eOpposite").and_then(id);
        feature.keys = element.all("eKeys").filter_map(id).collect();
    }
    drop_unworkable_opposites(&mut declared.features);
    if declared.packages.is_empty() {
        let file = documents.first().and_then(|&first| model.documents()[first].path.clone());
        return Err(FileError::new(file.unwrap_or_default(), "this is no metamodel: it holds no EPackage"));
    }
    Schema::tolerant(declared).map_err(|errors| match errors[0].culprit {
        Culprit::Class(class) => classes[class.index()].error(&errors[0]),
        Culprit::Feature(feature) => features[feature.index()].error(&errors[0]),
        _ => Element(model, ObjId(0)).error(&errors[0]),
    })
}

/// EMF loads a metamodel whose opposites cannot be kept in step, so it must load here too.
fn drop_unworkable_opposites(features: &mut [Feature]) {
    let workable = |(feature, id): (&Feature, u32)| {
        feature.opposite.filter(|other| {
            let other = &features[other.index()];
            other.opposite == Some(FeatureId(id))
                && other.target().and(feature.target()).is_some()
                && !(other.containment && feature.containment)
        })
    };
    let opposites: Vec<_> = features.iter().zip(0..).map(workable).collect();
    for (index, opposite) in opposites.into_iter().enumerate() {
        features[index].opposite = opposite;
        if opposite.is_some_and(|other| features[other.index()].containment) {
            features[index].upper = Some(1);
        }
    }
}

/// An object of Ecore, read by the names of its features.
#[derive(Clone, Copy)]
struct Element<'m>(&'m Model, ObjId);

impl<'m> Element<'m> {
    fn is(self, class: &str) -> bool {
        &*self.0.schema()[self.0.class_of(self.1)].name == class
    }

    fn feature(self, name: &str) -> Option<FeatureId> {
        self.0.schema().feature_named(self.0.class_of(self.1), name)
    }

    fn get(self, name: &str) -> Slot<'m> {
        self.feature(name).map_or(Slot::Null, |feature| self.0.get(self.1, feature))
    }

    fn text(self, name: &str) -> Option<&'m str> {
        self.0.string(self.1, self.feature(name)?)
    }

    fn name(self) -> Name {
        self.text("name").unwrap_or_default().into()
    }

    fn flag(self, name: &str) -> bool {
        self.get(name) == Slot::Boolean(true)
    }

    fn number(self, name: &str) -> i64 {
        self.feature(name).and_then(|feature| self.0.integer(self.1, feature)).unwrap_or(0)
    }

    fn all(self, name: &str) -> impl Iterator<Item = Element<'m>> + use<'m> {
        let targets = self.feature(name).map_or(&[][..], |feature| self.0.references(self.1, feature));
        targets.iter().map(move |&target| Element(self.0, target))
    }

    fn one(self, name: &str) -> Option<Element<'m>> {
        self.all(name).next()
    }

    fn upper(self) -> Option<u32> {
        match self.number("upperBound") {
            -2 => Some(1),
            bound => u32::try_from(bound).ok(),
        }
    }

    fn annotations(self) -> Vec<Annotation> {
        let text = |element: Element<'_>, name| element.text(name).unwrap_or_default().to_owned();
        // Documentation is most of a large metamodel, and nothing reads it from a schema.
        let notes = self
            .all("eAnnotations")
            .filter(|note| !note.text("source").is_some_and(|source| source.ends_with("/GenModel")));
        let annotation = |note: Element<'_>| Annotation {
            source: text(note, "source"),
            details: note.all("details").map(|detail| (text(detail, "key"), text(detail, "value"))).collect(),
            line: self.0.line(note.1).unwrap_or(0),
        };
        notes.map(annotation).collect()
    }

    /// The classifier that a generic type erases to.
    fn erasure(self) -> Option<Element<'m>> {
        let bounds = std::iter::successors(Some(self), |ty| {
            ty.one("eUpperBound").or_else(|| ty.one("eTypeParameter")?.one("eBounds"))
        });
        bounds.take(64).find_map(|ty| ty.one("eClassifier"))
    }

    fn site(self) -> crate::DeclaredAt {
        let file = self.0.documents()[self.0.document_of(self.1)]
            .path
            .as_deref()
            .and_then(std::path::Path::file_name);
        crate::DeclaredAt {
            file: file.unwrap_or_default().to_string_lossy().into(),
            line: self.0.line(self.1).unwrap_or(0),
        }
    }

    fn error(self, cause: impl std::fmt::Display) -> FileError {
        let file = self.0.documents()[self.0.document_of(self.1)].path.clone();
        FileError { line: self.0.line(self.1), ..FileError::new(file.unwrap_or_default(), cause) }
    }
}

struct Import<'m> {
    model: &'m Model,
    declared: Declarations,
    /// The id of each package, class, enumeration and feature.
    ids: HashMap<ObjId, u32>,
    classes: Vec<Element<'m>>,
    features: Vec<Element<'m>>,
}

impl<'m> Import<'m> {
    fn package(&mut self, root: Element<'m>, parent: Option<PackageId>) {
        let mut pending = vec![(root, parent)];
        while let Some((element, parent)) = pending.pop() {
            let id = PackageId(self.declared.packages.len() as u32);
            if self.model.proxy(element.1).is_some() || self.ids.try_insert(element.1, id.0).is_err() {
                continue;
            }
            let mut package = Package::new(
                element.name(),
                element.text("nsURI").filter(|uri| !uri.is_empty()).map(Into::into),
            );
            package.prefix = element.text("nsPrefix").map_or(package.prefix, Into::into);
            self.declared.packages.push(Package { parent, annotations: element.annotations(), ..package });
            for classifier in element.all("eClassifiers") {
                if classifier.is("EClass") {
                    self.ids.insert(classifier.1, self.classes.len() as u32);
                    self.classes.push(classifier);
                    self.declared.classes.push(Class::new(classifier.name(), id));
                } else if classifier.is("EEnum") {
                    let literal = |each: Element<'_>| EnumLiteral {
                        name: each.name(),
                        literal: each.text("literal").map_or_else(|| each.name(), Into::into),
                        value: each.number("value") as i32,
                    };
                    self.ids.insert(classifier.1, self.declared.enums.len() as u32);
                    self.declared.enums.push(Enumeration {
                        name: classifier.name(),
                        package: id,
                        literals: classifier.all("eLiterals").map(literal).collect(),
                    });
                }
            }
            let first = pending.len();
            pending.extend(element.all("eSubpackages").map(|inner| (inner, Some(id))));
            pending[first..].reverse();
        }
    }

    /// The id of a declaration, whose outermost package joins the schema.
    fn id(&mut self, element: Element<'m>, user: Element<'m>) -> Result<u32, FileError> {
        if let Some(href) = self.model.proxy(element.1) {
            let (name, remedy) = (user.name(), "give that metamodel too, or map its URI to a file");
            return Err(user.error(format!("`{name}` refers to `{href}`, which cannot be loaded; {remedy}")));
        }
        let root = Element(self.model, self.model.lineage(element.1).last().unwrap_or(element.1));
        if root.is("EPackage") {
            self.package(root, None);
        }
        self.ids.get(&element.1).copied().ok_or_else(|| {
            user.error(format!("`{}` refers to `{}`, which is in no package", user.name(), element.name()))
        })
    }

    /// `EObject`, for a reference with no type.
    fn any_object(&mut self) -> ClassId {
        let is_ecore =
            |class: &Class| self.declared.packages[class.package.index()].namespace() == crate::ECORE_URI;
        let known =
            self.declared.classes.iter().position(|class| &*class.name == "EObject" && is_ecore(class));
        ClassId(known.unwrap_or_else(|| {
            self.declared.classes.push(Class::new("EObject", PackageId(self.declared.packages.len() as u32)));
            self.declared.packages.push(Package::new("ecore", Some(crate::ECORE_URI.into())));
            self.classes.push(Element(self.model, ObjId(u32::MAX)));
            self.classes.len() - 1
        }) as u32)
    }

    fn ty(&mut self, typed: Element<'m>) -> Result<Option<FeatureType>, FileError> {
        let Some(ty) = typed.one("eType").or_else(|| typed.one("eGenericType")?.erasure()) else {
            return Ok(None);
        };
        if let Some(href) = self.model.proxy(ty.1).filter(|_| !typed.is("EReference")) {
            return Ok(Some(FeatureType::Data(known_by_name(
                href.rsplit('/').next().unwrap_or(href).into(),
            ))));
        }
        Ok(Some(if ty.is("EEnum") {
            FeatureType::Enum(EnumId(self.id(ty, typed)?))
        } else if ty.is("EDataType") {
            let mut data = match ty.text("instanceClassName").or(ty.text("instanceTypeName")) {
                Some(class) => DataType::of_java_class(ty.name(), class),
                None => known_by_name(ty.name()),
            };
            data.constraints =
                Annotation::constraints(&ty.annotations()).map(|(name, _)| name.into()).collect();
            if let Some(package) =
                ty.one("ePackage").filter(|package| package.text("nsURI").and_then(built_in).is_none())
            {
                data.package = Some(PackageId(self.id(package, typed)?));
            }
            FeatureType::Data(data)
        } else {
            FeatureType::Class(ClassId(self.id(ty, typed)?))
        }))
    }

    fn class(&mut self, id: ClassId, element: Element<'m>) -> Result<(), FileError> {
        if element.1 == ObjId(u32::MAX) {
            return Ok(());
        }
        let generic = element.all("eGenericSuperTypes").filter_map(Element::erasure);
        let mut supertypes = Vec::new();
        for supertype in element.all("eSuperTypes").chain(generic) {
            let supertype = ClassId(self.id(supertype, element)?);
            supertypes.extend(Some(supertype).filter(|supertype| !supertypes.contains(supertype)));
        }
        let operations = element
            .all("eOperations")
            .map(|operation| self.operation(operation))
            .collect::<Result<_, _>>()?;
        let annotations = element.annotations();
        let is_mixed = extended(&annotations, "kind") == Some("mixed");
        element.all("eStructuralFeatures").try_for_each(|feature| self.feature(id, feature, is_mixed))?;
        let class = &mut self.declared.classes[id.index()];
        class.is_abstract = element.flag("abstract") || element.flag("interface");
        class.is_map_entry = element
            .text("instanceClassName")
            .is_some_and(|name| name.starts_with("java.util.Map") && name.ends_with("Entry"));
        (class.supertypes, class.operations, class.annotations) = (supertypes, operations, annotations);
        Ok(())
    }

    fn operation(&mut self, element: Element<'m>) -> Result<Operation, FileError> {
        let mut parameter = |each: Element<'m>| Parameter {
            name: each.name(),
            ty: self.ty(each).ok().flatten(),
            upper: each.upper(),
            ordered: each.flag("ordered"),
            unique: each.flag("unique"),
        };
        let parameters = element.all("eParameters").map(&mut parameter).collect();
        let Parameter { name, ty, upper, ordered, unique } = parameter(element);
        Ok(Operation { name, parameters, ty, upper, ordered, unique, annotations: element.annotations() })
    }

    /// A feature map stores nothing here: the features that EMF derives from it hold its entries.
    fn feature(&mut self, owner: ClassId, element: Element<'m>, is_mixed: bool) -> Result<(), FileError> {
        let annotations = element.annotations();
        let mut ty = match self.ty(element)? {
            Some(ty) => ty,
            None if element.is("EReference") => FeatureType::Class(self.any_object()),
            None => FeatureType::Data(DataType::string()),
        };
        let is_map = matches!(&ty, FeatureType::Data(data) if &*data.name == "EFeatureMapEntry");
        let is_wildcard = is_map
            && extended(&annotations, "kind") == Some("elementWildcard")
            && extended(&annotations, "name") != Some(":mixed");
        if is_wildcard {
            ty = FeatureType::Class(self.any_object());
        } else if is_map {
            return Ok(());
        }
        let is_entry = extended(&annotations, "group").is_some()
            || is_mixed && extended(&annotations, "kind") == Some("element");
        self.ids.insert(element.1, self.features.len() as u32);
        self.features.push(element);
        self.declared.features.push(Feature {
            lower: u32::try_from(element.number("lowerBound")).ok().filter(|_| !is_wildcard).unwrap_or(0),
            upper: element.upper(),
            ordered: element.flag("ordered"),
            unique: element.flag("unique")
                || element.flag("containment")
                || element.one("eOpposite").is_some()
                || is_wildcard,
            containment: matches!(ty, FeatureType::Class(_)) && (element.flag("containment") || is_wildcard),
            default: element.text("defaultValueLiteral").map(|text| ty.date(text).unwrap_or(text.into())),
            unsettable: element.flag("unsettable"),
            transient: element.flag("transient") && !is_entry,
            derived: element.flag("derived") && !is_entry,
            is_id: element.flag("iD"),
            site: element.site(),
            annotations,
            ..Feature::new(element.name(), owner, ty)
        });
        Ok(())
    }
}

/// A data type with no Java class, as ATL understands it.
fn known_by_name(name: Name) -> DataType {
    let class = match &*name.to_lowercase() {
        "boolean" | "bool" => "boolean",
        "integer" | "int" | "unlimitednatural" => "java.lang.Integer",
        "long" => "java.lang.Long",
        "real" | "double" | "float" => "java.lang.Double",
        _ => "java.lang.String",
    };
    DataType::of_java_class(name, class)
}
