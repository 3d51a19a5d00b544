//! One metamodel, which serves as both sides, and the means to ask and run things on it.

use backchain_engine::{Failure, Output, Program, Step, Value};
use backchain_lang::check::Environment;
use backchain_lang::core::{Metamodel, Query, RuleSet};
use backchain_model::{FeatureId, Model, ObjId, Slot};
use std::sync::{Arc, LazyLock};

static ITEMS: LazyLock<Arc<Metamodel>> = LazyLock::new(|| {
    let text = "
        class Item {
            name: String[0..1], size: Integer, next: Item[0..1], links: Item[*], tags: String[*],
            contains parts: Item[*] opposite whole, whole: Item[0..1] opposite parts,
            friends: Item[*] opposite friendOf, friendOf: Item[*] opposite friends,
        }
        class Special: Item {}";
    Metamodel::parse("items", text).unwrap()
});

pub fn feature(name: &str) -> FeatureId {
    ITEMS.schema.feature_named(ITEMS.schema.class_named("Item").unwrap(), name).unwrap()
}

/// Item `i` has the name `n<i>`, the size `i`, and item `i + 1` as its next. Every third is special.
pub fn row(count: u32) -> Model {
    let mut model = Model::new(ITEMS.schema.clone());
    for index in 0..count {
        let class = ITEMS.schema.class_named(if index % 3 == 0 { "Special" } else { "Item" }).unwrap();
        let item = model.add(class).unwrap();
        model.set(item, feature("name"), Slot::String(&format!("n{index}"))).unwrap();
        model.set(item, feature("size"), Slot::Integer(index.into())).unwrap();
        if let Some(before) = index.checked_sub(1) {
            model.set(ObjId(before), feature("next"), Slot::Object(item)).unwrap();
        }
    }
    model
}

/// Names and sizes repeat, some names and nexts are null, and document order is not that of the ids.
pub fn tangle(count: u32, seed: u64) -> Model {
    let (mut model, mut rng) = (row(count), fastrand::Rng::with_seed(seed));
    for item in model.objects() {
        let name = format!("n{}", rng.u32(..count / 4));
        let [next, link, other] = [(); 3].map(|()| Slot::Object(ObjId(rng.u32(..count))));
        model
            .set(item, feature("name"), if rng.u8(..8) == 0 { Slot::Null } else { Slot::String(&name) })
            .unwrap();
        model.set(item, feature("size"), Slot::Integer(rng.i64(0..9))).unwrap();
        model.set(item, feature("next"), if rng.u8(..8) == 0 { Slot::Null } else { next }).unwrap();
        for link in [link, other].into_iter().take(rng.usize(..3)) {
            model.push(item, feature("links"), link).unwrap();
        }
        if item.0 > 0 && rng.bool() {
            model.push(ObjId(rng.u32(..item.0)), feature("parts"), Slot::Object(item)).unwrap();
        }
    }
    model
}

pub fn program(text: &str) -> Program {
    Program::new(&Query::parse(&Environment::of(&ITEMS), text).unwrap_or_else(|error| panic!("{error}")))
}

pub fn value(text: &str, model: &Model) -> Value {
    program(text).evaluate(model).unwrap()
}

pub fn step(rules: &str, refining: bool) -> Step {
    Step::new(
        RuleSet::parse("Step", rules, &ITEMS, &ITEMS, refining).unwrap_or_else(|error| panic!("{error}")),
    )
}

pub fn run(rules: &str, model: &Model) -> Result<Output, Failure> {
    step(rules, false).run(model)
}

/// The name of each object, in the order of creation.
pub fn names(model: &Model) -> Vec<&str> {
    model.objects().map(|item| model.string(item, feature("name")).unwrap_or_default()).collect()
}

pub fn texts(value: &Value) -> Vec<&str> {
    let texts = value.elements().iter().map(|element| match element {
        Value::String(text) => text.as_str(),
        _ => panic!("{element} is no string"),
    });
    texts.collect()
}
