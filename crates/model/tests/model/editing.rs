//! Changes to a model keep its opposites and its containment consistent.

use std::sync::Arc;

use backchain_model::{Model, ModelError, ObjId, Schema, Slot};

use crate::random;
use crate::zoo::{self, feature, named, values};

fn farm() -> Model {
    zoo::model(
        "<z:Pen name='north'><animals name='Ada'/><animals name='Bo' follows='/0/@animals.0'/>
           <pens name='pond'/><keeper name='Kim' feeds='/0/@animals.0 /0/@animals.1'/></z:Pen>
         <z:Pen name='south'><keeper name='Lee'/></z:Pen>",
    )
}

#[test]
fn an_unset_attribute_reads_as_its_default() {
    let mut model = farm();
    let ada = named(&model, "Ada");
    assert_eq!(model.get(ada, feature("call")), Slot::String("grunt"));
    model.set(ada, feature("call"), Slot::Null).unwrap();
    assert_eq!(model.get(ada, feature("call")), Slot::Null);
    model.unset(ada, feature("call")).unwrap();
    assert_eq!(model.get(ada, feature("call")), Slot::String("grunt"));
    model.set(ada, feature("legs"), Slot::Integer(4)).unwrap();
    model.set(ada, feature("tame"), Slot::Boolean(false)).unwrap();
    assert_eq!(["legs", "tame"].map(|name| model.is_set(ada, feature(name))), [false, true]);
}

#[test]
fn setting_one_end_moves_the_other() {
    let mut model = farm();
    let [ada, kim, lee] = ["Ada", "Kim", "Lee"].map(|name| named(&model, name));
    model.set(ada, feature("feeder"), Slot::Object(lee)).unwrap();
    assert_eq!([kim, lee].map(|keeper| values(&model, keeper, "feeds")), [["Bo"], ["Ada"]]);
    assert_eq!(model.remove(lee, feature("feeds"), Slot::Object(ada)), Ok(true));
    assert_eq!(model.reference(ada, feature("feeder")), None);
}

#[test]
fn an_object_has_one_container() {
    let mut model = farm();
    let [ada, kim, lee, north, south] =
        ["Ada", "Kim", "Lee", "north", "south"].map(|name| named(&model, name));
    model.set(ada, feature("pen"), Slot::Object(south)).unwrap();
    assert_eq!([north, south].map(|pen| values(&model, pen, "animals")), [["Bo"], ["Ada"]]);
    model.set(south, feature("keeper"), Slot::Object(kim)).unwrap();
    assert_eq!(model.reference(north, feature("keeper")), None);
    assert_eq!(model.roots(), [north, south, lee]);
}

#[test]
fn a_refused_change_leaves_the_model_alone() {
    let mut model = farm();
    let [ada, north, pond] = ["Ada", "north", "pond"].map(|name| named(&model, name));
    let refusals = [
        model.push(pond, feature("pens"), Slot::Object(north)),
        model.set(ada, feature("legs"), Slot::Integer(1 << 31)),
        model.set(ada, feature("follows"), Slot::Object(pond)),
        model.set(pond, feature("legs"), Slot::Integer(1)),
        model.set(ada, feature("tricks"), Slot::String("sit")),
        model.push(ada, feature("legs"), Slot::Integer(1)),
        model.set(ada, feature("follows"), Slot::Object(ObjId(99))),
        model.add(zoo::schema().class_named("Named").unwrap()).map(drop),
    ];
    assert!(matches!(
        refusals.map(Result::unwrap_err),
        [
            ModelError::ContainmentCycle(_),
            ModelError::DoesNotFit { .. },
            ModelError::DoesNotFit { .. },
            ModelError::NoSuchFeature { .. },
            ModelError::NotSingle(_),
            ModelError::NotMany(_),
            ModelError::NoSuchObject(_),
            ModelError::AbstractClass(_),
        ]
    ));
    zoo::assert_same(&model, &farm());
}

#[test]
fn a_clone_is_independent() {
    let original = farm();
    let (mut clone, ada) = (original.clone(), named(&original, "Ada"));
    clone.set(ada, feature("name"), Slot::String("Eve")).unwrap();
    clone.unset(named(&original, "north"), feature("animals")).unwrap();
    assert_eq!((clone.label(ada), clone.container(ada)), (Some("Eve"), None));
    zoo::assert_same(&original, &farm());
}

#[test]
fn deleting_an_object_deletes_the_links_to_it() {
    let mut model = farm();
    let ada = named(&model, "Ada");
    model.retain(|object| object != ada);
    assert_eq!(values(&model, named(&model, "Kim"), "feeds"), ["Bo"]);
    assert_eq!(values(&model, named(&model, "Bo"), "follows"), [""; 0]);
    assert_eq!(model.object_count(), 6);
}

#[test]
fn a_merged_model_comes_apart_again() {
    let parts = [zoo::schema().to_ecore().unwrap(), farm()];
    let (union, places) = Schema::union(&parts.each_ref().map(|part| part.schema().clone()));
    let whole = Model::merge(Arc::new(union), &[(&parts[0], &places[0]), (&parts[1], &places[1])]);
    for (number, part) in parts.iter().enumerate() {
        zoo::assert_same(&whole.extract(number, part.schema().clone(), &places[number]).unwrap().0, part);
    }
}

#[test]
fn breaches_name_the_object_and_the_bound() {
    let model = farm();
    let breaches = model.breaches().into_iter().map(|breach| (model.label(breach.object), breach.message));
    assert_eq!(
        Vec::from_iter(breaches),
        [(Some("Lee"), "`feeds` has 0 values, and needs at least 1".into())]
    );
}

#[test]
fn random_edits_keep_both_ends_in_step() {
    for (seed, mut rng) in random::cases(200) {
        let (model, schema) = (random::model(&mut rng), zoo::schema());
        let mut order = model.document_order().to_vec();
        order.sort();
        assert_eq!(order, Vec::from_iter(model.objects()), "seed {seed}");
        for (object, id) in model.objects().flat_map(|object| schema.features().map(move |id| (object, id))) {
            for &target in model.references(object, id) {
                let back = schema[id].opposite.map(|opposite| model.references(target, opposite));
                assert!(back.is_none_or(|back| back.contains(&object)), "seed {seed}");
                assert!(!schema[id].containment || model.container(target) == Some(object), "seed {seed}");
            }
        }
    }
}
