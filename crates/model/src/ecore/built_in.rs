//! The packages that need no file: Ecore, and the data types of XML Schema.

use crate::schema::Declarations;
use crate::schema::built_in_types::{XML_NAMESPACE_URI, XML_TYPE_URI, data_types};
use crate::{
    Class, ClassId, DataType, ECORE_URI, Feature, FeatureId, FeatureType, Package, PackageId, Schema,
};
use std::sync::{Arc, LazyLock};

/// Each class as `[abstract] Name[:Super]`, with its features as `name:Type` and flags: `*` many,
/// `1` required, `c` containment, `t` transient, `d` derived too, `u` unsettable, `=default`,
/// `/opposite`.
const CLASSES: &[(&str, &str)] = &[
    ("EAttribute:EStructuralFeature", "iD:EBoolean, eAttributeType:EDataType 1 d"),
    (
        "EAnnotation:EModelElement",
        "source:EString, details:EStringToStringMapEntry * c, eModelElement:EModelElement t /eAnnotations, contents:EObject * c, references:EObject *",
    ),
    (
        "EClass:EClassifier",
        "abstract:EBoolean, interface:EBoolean, eSuperTypes:EClass * u, eOperations:EOperation * c /eContainingClass, \
      eAllAttributes:EAttribute * d, eAllReferences:EReference * d, eReferences:EReference * d, eAttributes:EAttribute * d, \
      eAllContainments:EReference * d, eAllOperations:EOperation * d, eAllStructuralFeatures:EStructuralFeature * d, \
      eAllSuperTypes:EClass * d, eIDAttribute:EAttribute d, eStructuralFeatures:EStructuralFeature * c /eContainingClass, \
      eGenericSuperTypes:EGenericType * c u, eAllGenericSuperTypes:EGenericType * d",
    ),
    (
        "abstract EClassifier:ENamedElement",
        "instanceClassName:EString u, instanceClass:EJavaClass d, defaultValue:EJavaObject d, \
      instanceTypeName:EString u, ePackage:EPackage t /eClassifiers, eTypeParameters:ETypeParameter * c",
    ),
    ("EDataType:EClassifier", "serializable:EBoolean =true"),
    ("EEnum:EDataType", "eLiterals:EEnumLiteral * c /eEnum"),
    (
        "EEnumLiteral:ENamedElement",
        "value:EInt, instance:EEnumerator t, literal:EString, eEnum:EEnum t /eLiterals",
    ),
    ("EFactory:EModelElement", "ePackage:EPackage 1 t /eFactoryInstance"),
    ("abstract EModelElement", "eAnnotations:EAnnotation * c /eModelElement"),
    ("abstract ENamedElement:EModelElement", "name:EString"),
    ("EObject", ""),
    (
        "EOperation:ETypedElement",
        "eContainingClass:EClass t /eOperations, eTypeParameters:ETypeParameter * c, \
      eParameters:EParameter * c /eOperation, eExceptions:EClassifier * u, eGenericExceptions:EGenericType * c u",
    ),
    (
        "EPackage:ENamedElement",
        "nsURI:EString, nsPrefix:EString, eFactoryInstance:EFactory 1 t /ePackage, \
      eClassifiers:EClassifier * c /ePackage, eSubpackages:EPackage * c /eSuperPackage, eSuperPackage:EPackage t /eSubpackages",
    ),
    ("EParameter:ETypedElement", "eOperation:EOperation t /eParameters"),
    (
        "EReference:EStructuralFeature",
        "containment:EBoolean, container:EBoolean d, resolveProxies:EBoolean =true, \
      eOpposite:EReference, eReferenceType:EClass 1 d, eKeys:EAttribute *",
    ),
    (
        "abstract EStructuralFeature:ETypedElement",
        "changeable:EBoolean =true, volatile:EBoolean, transient:EBoolean, \
      defaultValueLiteral:EString, defaultValue:EJavaObject d, unsettable:EBoolean, derived:EBoolean, eContainingClass:EClass t /eStructuralFeatures",
    ),
    (
        "abstract ETypedElement:ENamedElement",
        "ordered:EBoolean =true, unique:EBoolean =true, lowerBound:EInt, upperBound:EInt =1, \
      many:EBoolean d, required:EBoolean d, eType:EClassifier u, eGenericType:EGenericType c u",
    ),
    ("EStringToStringMapEntry", "key:EString, value:EString"),
    (
        "EGenericType",
        "eUpperBound:EGenericType c, eTypeArguments:EGenericType * c, eRawType:EClassifier 1 d, \
      eLowerBound:EGenericType c, eTypeParameter:ETypeParameter, eClassifier:EClassifier",
    ),
    ("ETypeParameter:ENamedElement", "eBounds:EGenericType * c"),
];

/// The derived features of Ecore, in OCL.
const DERIVED: &[(&str, &str)] = &[
    ("eAttributeType", "eType.oclAsType(EDataType)"),
    ("eReferenceType", "eType.oclAsType(EClass)"),
    (
        "eRawType",
        "if eTypeParameter = null then eClassifier else eTypeParameter.eBounds->first().eRawType endif",
    ),
    ("eAttributes", "eStructuralFeatures->selectByKind(EAttribute)"),
    ("eReferences", "eStructuralFeatures->selectByKind(EReference)"),
    ("eAllSuperTypes", "eSuperTypes->collect(c | c.eAllSuperTypes->including(c))->asOrderedSet()"),
    ("eAllStructuralFeatures", "eAllSuperTypes->including(self).eStructuralFeatures->asOrderedSet()"),
    ("eAllOperations", "eAllSuperTypes->including(self).eOperations->asOrderedSet()"),
    ("eAllGenericSuperTypes", "eAllSuperTypes->including(self).eGenericSuperTypes->asOrderedSet()"),
    ("eAllAttributes", "eAllStructuralFeatures->selectByKind(EAttribute)"),
    ("eAllReferences", "eAllStructuralFeatures->selectByKind(EReference)"),
    ("eAllContainments", "eAllReferences->select(containment)"),
    ("eIDAttribute", "eAllAttributes->select(iD)->firstOrNull()"),
    ("container", "eOpposite <> null and eOpposite.containment"),
    ("many", "upperBound > 1 or upperBound = -1"),
    ("required", "lowerBound > 0"),
];

pub(super) static ECORE: LazyLock<Arc<Schema>> = LazyLock::new(|| package("ecore", ECORE_URI, CLASSES));
static XML_TYPE: LazyLock<Arc<Schema>> = LazyLock::new(|| package("type", XML_TYPE_URI, &[("AnyType", "")]));
static XML_NAMESPACE: LazyLock<Arc<Schema>> = LazyLock::new(|| package("namespace", XML_NAMESPACE_URI, &[]));

/// The built-in package that a URI names, by its namespace or by its place in Eclipse.
pub(crate) fn built_in(uri: &str) -> Option<Arc<Schema>> {
    let in_eclipse = uri.split_once("org.eclipse.emf.ecore/model/").map(|(_, file)| file);
    match in_eclipse.unwrap_or(uri) {
        ECORE_URI | "Ecore.ecore" if in_eclipse.is_some() || uri == ECORE_URI => Some(ECORE.clone()),
        XML_TYPE_URI | "XMLType.ecore" if in_eclipse.is_some() || uri == XML_TYPE_URI => {
            Some(XML_TYPE.clone())
        }
        XML_NAMESPACE_URI => Some(XML_NAMESPACE.clone()),
        _ => None,
    }
}

fn package(name: &str, uri: &str, table: &[(&str, &str)]) -> Arc<Schema> {
    let heads: Vec<Vec<&str>> =
        table.iter().map(|(head, _)| head.trim_start_matches("abstract ").split(':').collect()).collect();
    let class_named =
        |name: &str| heads.iter().position(|head| head[0] == name).map(|index| ClassId(index as u32));
    let data_types: Vec<DataType> = data_types(uri).collect();
    let mut declared =
        Declarations { packages: vec![Package::new(name, Some(uri.into()))], ..Declarations::default() };
    let mut opposites = Vec::new();
    for (((head, features), names), owner) in table.iter().zip(&heads).zip((0..).map(ClassId)) {
        declared.classes.push(Class {
            is_abstract: head.starts_with("abstract "),
            supertypes: names[1..].iter().filter_map(|name| class_named(name)).collect(),
            is_map_entry: names[0].ends_with("MapEntry"),
            ..Class::new(names[0], PackageId(0))
        });
        for (name, rest) in features.split(", ").filter_map(|feature| feature.split_once(':')) {
            let words: Vec<&str> = rest.split(' ').collect();
            let data = data_types.iter().find(|data| &*data.name == words[0]).cloned();
            let ty = class_named(words[0])
                .map_or_else(|| FeatureType::Data(data.unwrap_or_else(DataType::string)), FeatureType::Class);
            let derivation =
                DERIVED.iter().filter(|(derived, _)| *derived == name).map(|(_, body)| crate::Annotation {
                    source: format!("{ECORE_URI}/OCL/Pivot"),
                    details: vec![("derivation".into(), body.to_string())],
                    line: 0,
                });
            opposites.push(words.iter().find_map(|word| word.strip_prefix('/')));
            declared.features.push(Feature {
                lower: u32::from(words.contains(&"1")),
                upper: (!words.contains(&"*")).then_some(1),
                containment: words.contains(&"c"),
                derived: words.contains(&"d"),
                transient: words.contains(&"t") || words.contains(&"d"),
                unsettable: words.contains(&"u"),
                default: words.iter().find_map(|word| word.strip_prefix('=')).map(Into::into),
                annotations: derivation.collect(),
                ..Feature::new(name, owner, ty)
            });
        }
    }
    for (index, name) in opposites.into_iter().enumerate() {
        let target = declared.features[index].target();
        let found = declared
            .features
            .iter()
            .position(|other| Some(other.owner) == target && Some(&*other.name) == name);
        declared.features[index].opposite = found.map(|index| FeatureId(index as u32));
    }
    Arc::new(Schema::tolerant(declared).expect("the built-in packages have no cycle and no stray id"))
}
