//! Random models, with awkward strings and numbers, survive both formats.

use backchain_model::{Format, Model};

use crate::{random, zoo};

/// Everything that a file holds, in order, read without the help of `diff`.
fn contents(model: &Model) -> Vec<String> {
    let schema = model.schema();
    let of_object = |&object: &_| {
        let saved = schema.all_features(model.class_of(object)).iter().filter(|&&id| schema.is_saved(id));
        let shown = |&id: &_| Vec::from_iter(model.list(object, id).map(|value| model.show(id, value)));
        format!(
            "{} {:?} {:?}",
            model.describe(object),
            model.xmi_id(object),
            Vec::from_iter(saved.map(shown))
        )
    };
    model.document_order().iter().map(of_object).collect()
}

#[test]
fn random_models_survive_both_formats() {
    for (seed, mut rng) in random::cases(600) {
        let model = random::model(&mut rng);
        for format in [Format::Xmi, Format::Json] {
            let text = model.to_text(format).unwrap();
            let copy = Model::parse(zoo::schema(), format, &text)
                .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
            assert_eq!(contents(&copy), contents(&model), "seed {seed}:\n{text}");
            assert_eq!(copy.to_text(format).unwrap(), text, "seed {seed}");
            zoo::assert_same(&model, &copy);
        }
    }
}

#[test]
fn a_very_deep_tree_survives_both_formats() {
    let depth = 50_000;
    let model = zoo::model(&format!("<z:Pen>{}{}</z:Pen>", "<pens>".repeat(depth), "</pens>".repeat(depth)));
    assert_eq!(model.object_count(), depth + 1);
    assert!(zoo::round_trip(&model).len() < 100 * depth);
}

#[test]
fn the_order_of_a_document_is_that_of_its_features_whatever_the_file_has() {
    let (keeper, pens) =
        ("<keeper name='k'/>", ["<pens name='a'><pens name='b'/></pens>", "<pens name='c'/>"]);
    for place in 0..3 {
        let mut children = pens.to_vec();
        children.insert(place, keeper);
        let model = zoo::model(&format!("<z:Pen>{}</z:Pen><z:Pen/>", children.concat()));
        assert_eq!(model.document_order(), model.subtrees(model.roots()));
    }
}
