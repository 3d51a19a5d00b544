//! Ecore files as schemas, and schemas as Ecore files.

use std::sync::Arc;

use backchain_model::{Class, ClassId, Format, Loader, Model, ObjId, Package, PackageId, Schema, Slot};

use crate::zoo::{self, package, values};

fn type_of(schema: &Schema, feature: &str) -> String {
    let id = schema.features().find(|&id| &*schema[id].name == feature).unwrap();
    schema.type_name(&schema[id].ty).into()
}

#[test]
fn packages_without_a_uri_and_types_without_a_class_go_by_name() {
    let text = zoo::file(&format!(
        "<e:EPackage xmlns:e='{0}' name='Book'><eClassifiers xsi:type='e:EClass' name='Book'>
           <eStructuralFeatures xsi:type='e:EAttribute' name='pages' eType='/1/Integer'/>
           <eStructuralFeatures xsi:type='e:EAttribute' name='read' eType='#/1/Boolean'/></eClassifiers></e:EPackage>
         <e:EPackage xmlns:e='{0}' name='Types'><eClassifiers xsi:type='e:EDataType' name='Integer'/>
           <eClassifiers xsi:type='e:EDataType' name='Boolean'/></e:EPackage>",
        backchain_model::ECORE_URI
    ));
    let schema =
        Arc::new(Schema::from_ecore(&Model::parse(Schema::ecore(), Format::Xmi, &text).unwrap()).unwrap());
    let model = Model::parse(schema.clone(), Format::Xmi, "<Book xmlns='Book' pages='12'/>").unwrap();
    let read: Vec<_> = schema.features().map(|id| model.get(ObjId(0), id)).collect();
    assert_eq!(read, [Slot::Integer(12), Slot::Boolean(false)]);
    assert!(zoo::round_trip(&model).contains("xmlns:Book=\"Book\""));
}

#[test]
fn every_spelling_of_ecore_is_the_built_in_one() {
    for place in ["../..", "platform:/plugin", "platform:/resource"] {
        let schema = zoo::small_schema(&format!(
            "<eClassifiers xsi:type='e:EClass' name='A'><eStructuralFeatures xsi:type='e:EAttribute' name='x'
               eType='e:EDataType {place}/org.eclipse.emf.ecore/model/Ecore.ecore#//EBoolean'/></eClassifiers>"
        ));
        assert_eq!(schema.default_of(schema.features().next().unwrap()), Slot::Boolean(false));
    }
}

#[test]
fn generics_are_erased_for_typing_and_kept_on_saving() {
    let contents = "<eClassifiers xsi:type='e:EClass' name='Item'/>
        <eClassifiers xsi:type='e:EClass' name='Box'><eTypeParameters name='T'><eBounds eClassifier='#//Item'/></eTypeParameters>
          <eStructuralFeatures xsi:type='e:EReference' name='held'><eGenericType eTypeParameter='#//Box/T'/></eStructuralFeatures>
        </eClassifiers>
        <eClassifiers xsi:type='e:EClass' name='Crate'>
          <eGenericSuperTypes eClassifier='#//Box'><eTypeArguments eClassifier='#//Item'/></eGenericSuperTypes></eClassifiers>";
    let schema = zoo::small_schema(contents);
    assert_eq!(type_of(&schema, "held"), "Item");
    assert!(schema.feature_named(schema.class_named("Crate").unwrap(), "held").is_some());
    let saved =
        zoo::round_trip(&Model::parse(Schema::ecore(), Format::Xmi, &package("p", contents)).unwrap());
    assert!(saved.contains("<eGenericType eTypeParameter=\"#//Box/T\"/>"), "{saved}");
}

#[test]
fn a_metamodel_refers_to_another_by_path_or_by_namespace() {
    let base = package("base", "<eClassifiers xsi:type='e:EClass' name='Part'/>");
    let user = |uri: &str| {
        let feature =
            format!("xsi:type='e:EReference' name='part' containment='true' eType='e:EClass {uri}#//Part'");
        package(
            "p",
            &format!(
                "<eClassifiers xsi:type='e:EClass' name='A'><eStructuralFeatures {feature}/></eClassifiers>"
            ),
        )
    };
    let folder = zoo::folder(&[
        ("base.ecore", &base),
        ("path.ecore", &user("base.ecore")),
        ("uri.ecore", &user("urn:base")),
    ]);
    let [base, by_path, by_uri] =
        ["base", "path", "uri"].map(|name| folder.path().join(format!("{name}.ecore")));
    for schema in [Schema::load(by_path).unwrap(), Loader::new().schema(&[&by_uri, &base]).unwrap().0] {
        let model = Model::parse(schema, Format::Xmi, "<A xmlns='urn:p'><part/></A>").unwrap();
        assert_eq!(model.describe(ObjId(1)), "Part at //@part");
    }
    let as_model = Model::load(Loader::new().schema_for(&by_uri, &[&base]).unwrap(), &by_uri).unwrap();
    assert_eq!(values(&as_model, zoo::named(&as_model, "part"), "eType"), ["Part"]);
}

#[test]
fn a_schema_survives_export() {
    let text = zoo::schema().to_ecore().unwrap().to_text(Format::Xmi).unwrap();
    let copy = Schema::from_ecore(&Model::parse(Schema::ecore(), Format::Xmi, &text).unwrap()).unwrap();
    assert_eq!(copy, *zoo::schema());
}

#[test]
fn a_relaxed_schema_admits_any_fragment_even_after_export() {
    let exported = zoo::schema().relaxed().to_ecore().unwrap().to_text(Format::Xmi).unwrap();
    let relaxed =
        Schema::from_ecore(&Model::parse(Schema::ecore(), Format::Xmi, &exported).unwrap()).unwrap();
    let fragment = zoo::file("<z:Named/><z:Keeper/>");
    let strict = Loader::new().partial().parse(zoo::schema(), Format::Xmi, &fragment).unwrap();
    let loose = Model::parse(Arc::new(relaxed), Format::Xmi, &fragment).unwrap();
    assert_eq!((strict.breaches().len(), loose.breaches().len()), (2, 0));
    zoo::assert_same(&strict, &loose);
}

#[test]
fn opposites_that_cannot_work_are_dropped() {
    let end = |name, other| {
        format!(
            "<eStructuralFeatures xsi:type='e:EReference' name='{name}' eType='#//A' containment='true' eOpposite='#//A/{other}'/>"
        )
    };
    let schema = zoo::small_schema(&format!(
        "<eClassifiers xsi:type='e:EClass' name='A'>{}{}</eClassifiers>",
        end("x", "y"),
        end("y", "x")
    ));
    let model = Model::parse(schema, Format::Xmi, "<A><x><y/></x></A>").unwrap();
    assert_eq!(model.object_count(), 3);
    zoo::round_trip(&model);
}

#[test]
fn a_schema_reports_its_mistakes() {
    let class = |name, supertypes| Class { supertypes, ..Class::new(name, PackageId(0)) };
    let first_error = |classes| {
        Schema::new(vec![Package::new("p", None)], classes, vec![], vec![]).unwrap_err()[0].to_string()
    };
    assert_eq!(first_error(vec![class("A", vec![]), class("A", vec![])]), "`A` is declared twice");
    assert_eq!(first_error(vec![class("A", vec![ClassId(0)])]), "class `A` inherits from itself");
}

#[test]
fn a_space_in_an_unresolved_reference_survives_in_a_list() {
    let text =
        package("p", "<eClassifiers xsi:type='e:EClass'><eSuperTypes href='urn:a b#//C'/></eClassifiers>");
    let saved = zoo::round_trip(&Model::parse(Schema::ecore(), Format::Xmi, &text).unwrap());
    assert!(saved.contains("eSuperTypes=\"urn:a%20b#//C\""), "{saved}");
}
