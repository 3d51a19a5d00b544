//! Metamodels and inputs that are written as XML with no regard for what is valid. Of those that `check` accepts, the
//! prover may rule out none, and an output must read from its file as it does in memory.

use backchain::dynamic::{Chain, Checker, Format, Metamodel, Model, RuleSet, Schema};
use backchain::solve::{Extent, Finder, Settings};
use backchain_generator::{Generator, Options, seeds};
use std::sync::Arc;

const ECORE: &str = "http://www.eclipse.org/emf/2002/Ecore";
const XSI: &str = "xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'";
const CLASSES: [&str; 3] = ["A", "B", "C"];

/// Data types, each with values that are easily taken for equal, for different, or for valid.
const TYPES: [(&str, &[&str]); 8] = [
    ("EDouble", &["0.0", "-0.0", "NaN", "1.5"]),
    ("EDoubleObject", &["0.0", "-0.0", "Infinity", "0"]),
    ("EFloat", &["0.1", "0.100000001", "NaN"]),
    ("EBigDecimal", &["1.0", "1.00", "0.10000000000000000001"]),
    ("EInt", &["0", "1", "01"]),
    ("EString", &["a", "", "A"]),
    ("EDate", &["2020-01-01", "2020-01-01T01:00:00.000+0100", "soon"]),
    ("EBoolean", &["true", "false"]),
];

struct Feature {
    owner: usize,
    name: String,
    /// What a file may give it.
    values: &'static [&'static str],
    is_many: bool,
    declaration: String,
}

struct Writer(Generator);

impl Writer {
    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len())]
    }

    fn feature(&mut self, owner: usize, name: String, values: &'static [&str], rest: String) -> Feature {
        let (bounds, is_many) = self.one_of(&[
            ("", false),
            ("", false),
            ("", false),
            ("lowerBound='1'", false),
            ("upperBound='-1'", true),
            ("upperBound='2'", true),
        ]);
        let flag = self.one_of(&[
            "",
            "",
            "",
            "transient='true'",
            "unsettable='true'",
            "unique='false'",
            "ordered='false'",
        ]);
        let declaration = format!("<eStructuralFeatures name='{name}' {bounds} {flag} {rest}/>");
        Feature { owner, name, values, is_many, declaration }
    }

    fn attribute(&mut self) -> Vec<Feature> {
        let (owner, (ty, values)) = (self.one_of(&[0, 0, 1]), self.one_of(&TYPES));
        let values = self.one_of(&[values, &values[..2]]);
        let default = format!("defaultValueLiteral='{}'", self.one_of(values));
        let more = self.one_of(&["", "iD='true'", "iD='true'", &default]);
        let rest = format!("xsi:type='ecore:EAttribute' eType='ecore:EDataType {ECORE}#//{ty}' {more}");
        vec![self.feature(owner, "value".into(), values, rest)]
    }

    /// Two references that name each other as opposites, whether or not their types agree.
    fn opposites(&mut self) -> Vec<Feature> {
        let (owners, names) = ([self.0.below(3), self.0.below(3)], ["there", "back"]);
        let end = |end: usize| {
            let other = CLASSES[owners[1 - end]];
            let target = self.one_of(&[other, other, "A"]);
            let rest = format!(
                "xsi:type='ecore:EReference' eType='#//{target}' eOpposite='#//{other}/{}'",
                names[1 - end]
            );
            self.feature(owners[end], names[end].into(), &["/0", "/1", "/2"], rest)
        };
        Vec::from([0, 1].map(end))
    }

    /// `B` and `C` are subclasses of `A`.
    fn metamodel(&mut self) -> (String, Vec<Feature>) {
        let features = if self.0.below(3) == 0 { self.opposites() } else { self.attribute() };
        let classes = String::from_iter(CLASSES.iter().enumerate().map(|(index, name)| {
            let own = features.iter().filter(|each| each.owner == index).map(|each| &*each.declaration);
            let (above, own) = (if index > 0 { "eSuperTypes='#//A'" } else { "" }, String::from_iter(own));
            format!("<eClassifiers xsi:type='ecore:EClass' name='{name}' {above}>{own}</eClassifiers>\n")
        }));
        let text = format!(
            "<ecore:EPackage {XSI} xmlns:ecore='{ECORE}' name='m' nsURI='urn:m' nsPrefix='m'>\n{classes}</ecore:EPackage>"
        );
        (text, features)
    }

    fn input(&mut self, features: &[Feature]) -> String {
        let mut objects = String::new();
        for _ in 0..2 + self.0.below(2) {
            let class = self.0.below(3);
            objects += &format!("<m:{}", CLASSES[class]);
            for feature in features.iter().filter(|each| [0, class].contains(&each.owner)) {
                let count =
                    self.one_of(&[0, 1, 1, 1, 1]) << usize::from(feature.is_many && self.0.below(2) == 0);
                let values = Vec::from_iter((0..count).map(|_| self.one_of(feature.values)));
                if count > 0 {
                    objects += &format!(" {}='{}'", feature.name, values.join(" "));
                }
            }
            objects += "/>\n";
        }
        format!("<xmi:XMI xmlns:xmi='http://www.omg.org/XMI' xmlns:m='urn:m'>\n{objects}</xmi:XMI>")
    }
}

fn is_ruled_out(metamodel: &Arc<Metamodel>, model: Model) -> bool {
    let finder = Finder::new(metamodel).with(Settings { effort: 0.01, ..Settings::default() });
    finder.completing(model, Extent::Whole).refute_unaudited().unwrap().is_ok()
}

/// Each object's values of each feature, in no order.
fn readings(model: &Model) -> Vec<Vec<String>> {
    let features = model.objects().flat_map(|object| {
        model.schema().all_features(model.class_of(object)).iter().map(move |&feature| (object, feature))
    });
    let values = features.map(|(object, feature)| {
        let mut values = Vec::from_iter(model.list(object, feature).map(|value| format!("{value:?}")));
        values.sort();
        values
    });
    values.collect()
}

#[test]
fn what_check_accepts_is_covered_by_proofs() {
    let (folder, mut accepted) = (tempfile::tempdir().unwrap(), 0);
    for seed in seeds(300) {
        let mut writer = Writer(Generator::new(seed, Options::ALL));
        let ((declared, features), path) = (writer.metamodel(), folder.path().join("m.ecore"));
        std::fs::write(&path, &declared).unwrap();
        let Ok(schema) = Schema::load(&path) else { continue };
        let (metamodel, text) = (Arc::new(Metamodel::of("m", schema.clone(), "")), writer.input(&features));
        let Ok(input) = Model::parse(schema.clone(), Format::Xmi, &text) else { continue };
        if !Checker::new(&metamodel).violations(&input).unwrap().is_empty() {
            continue;
        }
        accepted += 1;
        let case = format!("seed {seed}\n{declared}\n{text}");
        let (twice, embeddings) = Metamodel::union(&[metamodel.clone(), metamodel.clone()]);
        let both = Model::merge(twice.schema.clone(), &[(&input, &embeddings[0]), (&input, &embeddings[1])]);
        assert!(!is_ruled_out(&metamodel, input.clone()), "{case}");
        assert!(!is_ruled_out(&twice, both), "as both of two inputs, {case}");

        let copying = Chain::from(RuleSet::parse("Same", "", &metamodel, &metamodel, true).unwrap());
        let output = copying.attempt(&input).unwrap().model;
        let loaded = Model::parse(schema, Format::Xmi, &output.to_text(Format::Xmi).unwrap()).unwrap();
        assert_eq!(readings(&output), readings(&loaded), "{case}");
    }
    assert!(accepted >= seeds(300).count() / 4, "only {accepted} inputs are valid");
}
