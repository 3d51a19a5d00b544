//! The typed API that `metamodel!` generates.

use crate::fixtures::{boxes, forest, trees};
use backchain::Result;
use backchain::prelude::*;

#[test]
fn attributes_start_at_their_defaults() {
    let mut model = trees::Model::new();
    let flower = trees::Flower::new(&mut model);
    assert_eq!((flower.name(&model), flower.size(&model), flower.weight(&model)), (None, 0, None));
    assert_eq!((flower.colour(&model), flower.scent(&model)), (trees::Colour::Red, "rose"));
    flower.set_name(&mut model, "iris");
    flower.set_weight(&mut model, 0.5);
    flower.set_colour(&mut model, trees::Colour::Blue);
    flower.set_scent(&mut model, "faint");
    assert_eq!((flower.name(&model), flower.weight(&model)), (Some("iris"), Some(0.5)));
    assert_eq!((flower.colour(&model), flower.scent(&model)), (trees::Colour::Blue, "faint"));
    flower.unset_scent(&mut model);
    assert_eq!(flower.scent(&model), "rose");
}

#[test]
fn many_values_are_added_and_removed() {
    let mut model = trees::Model::new();
    let node = trees::Node::new(&mut model);
    ["a", "b", "a"].into_iter().for_each(|tag| node.add_tags(&mut model, tag));
    assert_eq!(node.tags(&model).collect::<Vec<_>>(), ["a", "b", "a"]);
    assert!(node.remove_tags(&mut model, "b") && !node.remove_tags(&mut model, "c"));
    assert_eq!(node.tags(&model).len(), 2);
}

#[test]
fn setters_keep_opposites_and_containment() -> Result<()> {
    let mut model = boxes::Model::new();
    let [a, b, c] = [(); 3].map(|()| boxes::Box::new(&mut model));
    a.add_items(&mut model, c)?;
    c.set_owner(&mut model, b)?;
    assert_eq!((a.items(&model).len(), b.items(&model).next()), (0, Some(c)));
    a.set_lid(&mut model, c)?;
    assert_eq!(c.owner(&model), None);
    a.set_left(&mut model, b);
    c.set_left(&mut model, b);
    assert_eq!((a.left(&model), b.right(&model)), (None, Some(c)));
    assert!(c.add_items(&mut model, a).is_err());
    Ok(())
}

#[test]
fn handles_convert_between_classes() {
    let model = forest();
    let flower = trees::Flower::all(&model).next().unwrap();
    let (node, scented): (trees::Node, trees::Scented) = (flower.into(), flower.into());
    assert_eq!(scented.cast::<trees::Node>(&model), Some(node));
    assert_eq!(node.cast::<trees::Forest>(&model), None);
    assert_eq!(trees::Leaf::from_id(&model, flower.object_id()), Some(flower.into()));
    let names: Vec<_> = trees::Named::all(&model).filter_map(|each| each.name(&model)).collect();
    assert_eq!(names, ["wood", "oak", "bud", "rose", "elm"]);
}

#[test]
#[should_panic(expected = "this `Node` is an object of another model")]
fn a_handle_reads_no_other_model() {
    let (one, other) = (forest(), forest());
    trees::Node::all(&one).next().unwrap().size(&other);
}

#[test]
#[should_panic(expected = "this `Node` is an object of another model")]
fn a_handle_is_stored_in_no_other_model() {
    let (one, mut other) = (forest(), forest());
    let [foreign, own] = [&one, &other].map(|model| trees::Node::all(model).next().unwrap());
    own.set_next(&mut other, foreign);
}

#[test]
fn a_clone_takes_the_handles_of_its_original() {
    let original = forest();
    let (mut clone, oak) = (original.clone(), trees::Node::all(&original).next().unwrap());
    oak.set_size(&mut clone, 31);
    assert_eq!((oak.size(&original), oak.size(&clone)), (30, 31));
}

#[test]
#[should_panic(expected = "this `Node` is an object of another model")]
fn an_object_that_is_added_to_a_clone_is_foreign_to_the_original() {
    let mut original = forest();
    let mut clone = original.clone();
    let (added, _) = (trees::Node::new(&mut clone), trees::Node::new(&mut original));
    added.size(&original);
}

#[test]
#[should_panic(expected = "this `Node` is an object of another model")]
fn an_object_that_is_added_to_the_original_is_foreign_to_a_clone() {
    let mut original = forest();
    let mut clone = original.clone();
    let (added, _) = (trees::Node::new(&mut original), trees::Node::new(&mut clone));
    added.size(&clone);
}

#[test]
fn a_model_survives_both_formats_and_serde() -> Result<()> {
    let (folder, model) = (tempfile::tempdir().unwrap(), forest());
    for name in ["forest.xmi", "forest.json"] {
        model.save(folder.path().join(name))?;
        let loaded = trees::Model::load(folder.path().join(name))?;
        assert_model_eq!(loaded, model);
    }
    let decoded: trees::Model = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
    assert_model_eq!(decoded, model);
    assert!(boxes::Model::load(folder.path().join("forest.xmi")).is_err());
    Ok(())
}

metamodel! {
    mod awkward {
        enum Option { Some, none, NONE, r#type }
        class Model { r#type: String, self: Integer, cast: Boolean, fooBar: Real, foo_bar: Real, kind: Option }
        class Result: Model { setKind: String, contains: String, id: Integer }
        class Self {}
    }
}

#[test]
fn names_that_are_taken_get_a_suffix() {
    let mut model = awkward::Model::new();
    let result = awkward::Result::new(&mut model);
    result.set_type(&mut model, "t");
    result.set_foo_bar_(&mut model, 1.5);
    result.set_kind(&mut model, awkward::Option::None_);
    awkward::Self_::new(&mut model);
    let base: awkward::Model_ = result.into();
    assert_eq!((base.r#type(&model), base.self_(&model), base.cast_(&model)), ("t", 0, false));
    assert_eq!((result.set_kind_(&model), result.contains(&model), result.id(&model)), ("", "", 0));
    assert!(ocl!(awkward: Model.allInstances()->exists(m | m.type = "t" and m.foo_bar = 1.5 and m.kind = Option::NONE)).holds(&model));
}
