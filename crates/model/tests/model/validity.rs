//! What makes a model valid, and self-contained.

use backchain_model::{DataType, FeatureType, Format, Model, ObjId, Schema, Slot};

use crate::{random, zoo};

/// The messages of the breaches in some roots, whose class `A` has these features. `B` and `C: B` have none but `C.back`.
fn breaches(features: &str, roots: &str) -> Vec<String> {
    let features = features.replace("<a ", "<eStructuralFeatures xsi:type='e:EAttribute' name='x' ");
    let features = features.replace("<r ", "<eStructuralFeatures xsi:type='e:EReference' name='x' ");
    let back = "<eStructuralFeatures xsi:type='e:EReference' name='back' eType='#//A' eOpposite='#//A/x'/>";
    let schema = zoo::small_schema(&format!(
        "<eClassifiers xsi:type='e:EClass' name='A'>{features}</eClassifiers><eClassifiers xsi:type='e:EClass' name='B'/>
         <eClassifiers xsi:type='e:EClass' name='C' eSuperTypes='#//B'>{}</eClassifiers>",
        if features.contains("eOpposite") { back } else { "" }
    ));
    let text = zoo::file(roots).replacen(' ', " xmlns='urn:p' ", 1);
    Model::parse(schema, Format::Xmi, &text)
        .unwrap()
        .breaches()
        .into_iter()
        .map(|each| each.message)
        .collect()
}

#[test]
fn nothing_that_a_proof_rules_out_is_valid() {
    for (features, good, bad, words) in [
        ("<a eType='E:EDouble'/>", "<A x='1e308'/>", "<A x='NaN'/>", "not a finite"),
        (
            "<a eType='E:EDouble' upperBound='-1'/>",
            "<A><x>1</x></A>",
            "<A><x>1</x><x>-Infinity</x></A>",
            "not a finite",
        ),
        ("<a eType='E:EFloat' transient='true'/>", "<A x='2'/>", "<A x='Infinity'/>", "not a finite"),
        ("<a eType='E:EDouble' defaultValueLiteral='NaN'/>", "<A x='0'/>", "<A/>", "not a finite"),
        (
            "<a eType='E:EDoubleObject' iD='true'/>",
            "<A x='0'/><A x='1'/><A/><A/>",
            "<A x='0'/><A x='-0.0'/>",
            "an ID",
        ),
        (
            "<a eType='E:EDouble' upperBound='-1'/>",
            "<A><x>0</x><x>1</x></A>",
            "<A><x>0</x><x>-0.0</x></A>",
            "twice",
        ),
        (
            "<a eType='E:EString' upperBound='-1'/>",
            "<A><x/><x xsi:nil='true'/></A>",
            "<A><x/><x/></A>",
            "twice",
        ),
        (
            "<a eType='E:EString' lowerBound='1' defaultValueLiteral='d'/>",
            "<A/>",
            "<A><x xsi:nil='true'/></A>",
            "at least 1",
        ),
        (
            "<a eType='E:EString'/>",
            "<A xmi:id='a'/><A xmi:id='b'/>",
            "<A xmi:id='a'/><B xmi:id='a'/>",
            "the id `a`",
        ),
        ("<a eType='E:EString' iD='true'/>", "<A xmi:id='a' x='a'/>", "<B xmi:id='a'/><A x='a'/>", "an ID"),
        ("<a eType='E:EDate'/>", "<A x='2020-12-31'/>", "<A x='31/12/2020'/>", "no date"),
        ("<r eType='#//B' eOpposite='#//C/back'/>", "<A x='/1'/><C/>", "<A x='/1'/><B/>", "cannot hold"),
        (
            "<r eType='#//B' containment='true' eOpposite='#//C/back'/>",
            "<A><x xsi:type='C'/></A>",
            "<A><x/></A>",
            "cannot hold",
        ),
        ("<r eType='#//B' containment='true' transient='true'/>", "<A/>", "<A><x/></A>", "transient"),
    ] {
        assert_eq!(breaches(features, good), [""; 0], "{features}");
        let found = breaches(features, bad);
        assert!(matches!(&found[..], [only] if only.contains(words)), "{features}: {found:?}");
    }
}

#[test]
fn the_survey_of_columns_misses_no_multiplicity() {
    let plain = zoo::schema();
    for (seed, mut rng) in random::cases(60) {
        let mut features: Vec<_> = plain.features().map(|id| plain[id].clone()).collect();
        for feature in &mut features {
            if rng.u8(..4) == 0 {
                feature.lower = rng.u32(1..=feature.upper.unwrap_or(2));
            } else if feature.upper.is_none() && rng.bool() {
                feature.upper = Some(2);
            }
        }
        let schema = Schema::new(
            plain.packages().map(|id| plain[id].clone()).collect(),
            plain.classes().map(|id| plain[id].clone()).collect(),
            features,
            plain.enums().map(|id| plain[id].clone()).collect(),
        );
        let (schema, sample) = (std::sync::Arc::new(schema.unwrap()), random::model(&mut rng));
        let model =
            Model::parse(schema.clone(), Format::Json, &sample.to_text(Format::Json).unwrap()).unwrap();
        let mut expected = Vec::new();
        for &object in model.document_order() {
            for &id in schema.all_features(model.class_of(object)).iter().filter(|&&id| schema.is_checked(id))
            {
                let is_unset = schema[id].unsettable && !model.is_set(object, id);
                let count = if is_unset { 0 } else { model.list(object, id).len() as u32 };
                if count < schema[id].lower || schema[id].upper.is_some_and(|upper| count > upper) {
                    expected.push((object, Some(id)));
                }
            }
        }
        let found =
            model.breaches().into_iter().filter(|each| each.is_shortfall || each.message.contains("at most"));
        assert_eq!(Vec::from_iter(found.map(|each| (each.object, each.feature))), expected, "seed {seed}");
    }
}

#[test]
fn a_date_is_its_instant_in_utc() {
    let ty = FeatureType::Data(DataType::built_in("EDate").unwrap());
    for (text, instant) in [
        ("2000-03-01T00:30:00.000+0100", Some("2000-02-29T23:30:00.000")),
        ("1999-12-31T23:59:59.5-00:30", Some("2000-01-01T00:29:59.500")),
        ("1900-03-01T00:00+0001", Some("1900-02-28T23:59:00.000")),
        ("2021-13-32", Some("2022-02-01T00:00:00.000")),
        ("0000-1-1T00:00:00Z", Some("0000-01-01T00:00:00.000")),
        ("9999-12-31T23:59:59.999", Some("9999-12-31T23:59:59.999")),
        ("10000-01-01", None),
        ("2020-12", None),
        ("2000000000-2000000000-2000000000", None),
        ("", None),
    ] {
        assert_eq!(ty.date(text), instant.map(|instant| format!("{instant}+0000")), "{text}");
    }
    for (year, month) in (0..10_000).step_by(7).flat_map(|year| [1, 2, 3, 12].map(|month| (year, month))) {
        for day in [1, 28] {
            let text = format!("{year:04}-{month:02}-{day:02}T00:00:00.000+0000");
            assert_eq!(ty.date(&text), Some(text));
        }
    }
}

#[test]
fn only_links_to_built_in_objects_leave_a_model_self_contained() {
    let ecore = |ty: &str| {
        let class = format!(
            "<eClassifiers xsi:type='e:EClass' name='A'><eStructuralFeatures xsi:type='e:EAttribute' eType='{ty}'/></eClassifiers>"
        );
        zoo::package("p", &class)
    };
    let other = zoo::package("q", "<eClassifiers xsi:type='e:EDataType' name='T'/>");
    for (ty, is_self_contained) in [("E:EString", true), ("q.ecore#//T", false), ("gone.ecore#//T", false)] {
        let folder = zoo::folder(&[("p.ecore", &ecore(ty)), ("q.ecore", &other)]);
        let model = Model::load(Schema::ecore(), folder.path().join("p.ecore")).unwrap();
        assert_eq!(model.is_self_contained(), is_self_contained, "{ty}");
        let link = model.schema().feature_named(model.class_of(ObjId(2)), "eType").unwrap();
        assert!(model.schema().may_link_built_in(link));
        assert!(
            matches!(model.get(ObjId(2), link), Slot::Object(target) if model.is_built_in(target) == is_self_contained)
        );
    }
}
