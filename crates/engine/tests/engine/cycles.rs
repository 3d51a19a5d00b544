//! The checker's short way through an invariant against cycles.

use backchain_engine::{Checker, Limits, Program, Value};
use backchain_lang::core::{Metamodel, Side};
use backchain_model::{Model, ObjId, Slot};
use std::sync::Arc;

fn metamodel(invariant: &str) -> Arc<Metamodel> {
    let text = format!("class N {{ one: N[0..1], many: N[*] }} inv N::acyclic: {invariant};");
    Metamodel::parse("nodes", &text).unwrap()
}

/// So many nodes. A function gives each one's `one` and `many`.
fn graph(metamodel: &Metamodel, count: u32, mut links: impl FnMut(u32) -> (Option<u32>, Vec<u32>)) -> Model {
    let (schema, mut model) = (&metamodel.schema, Model::new(metamodel.schema.clone()));
    let class = schema.class_named("N").unwrap();
    let [one, many] = ["one", "many"].map(|name| schema.feature_named(class, name).unwrap());
    (0..count).for_each(|_| _ = model.add(class).unwrap());
    for node in 0..count {
        let (first, others) = links(node);
        model.set(ObjId(node), one, first.map_or(Slot::Null, |first| Slot::Object(ObjId(first)))).unwrap();
        others
            .into_iter()
            .for_each(|other| model.push(ObjId(node), many, Slot::Object(ObjId(other))).unwrap());
    }
    model
}

#[test]
fn it_finds_what_evaluation_finds() {
    for invariant in [
        "self.many->closure(many)->excludes(self)",
        "not self.one->closure(n | n.one)->includes(self)",
        "self.one = null or self.many->closure(n | n.many->including(n.one))->excludes(self)",
        "self.one.many->closure(one)->excludes(self)",
        "self.many->closure(n | n.one.many)->excludes(self)",
        "self.many->closure(many)->includes(self)",
        "self->closure(one)->excludes(self)",
    ] {
        let metamodel = metamodel(invariant);
        let declared = &metamodel.invariants[0];
        let plain = Program::several(
            &metamodel.query(declared.for_all()),
            &[(vec![declared.variable.clone()], declared.body.clone())],
        );
        let checker = Checker::new(&metamodel);
        for seed in 0..12 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let model = graph(&metamodel, 40, |_| {
                (
                    (seed % 3 == 0 || rng.bool()).then(|| rng.u32(..40)),
                    Vec::from_iter((0..rng.u8(..3)).map(|_| rng.u32(..40))),
                )
            });
            let expected = plain.with(&model, None, |evaluator| {
                let mut holds =
                    |object| evaluator.value(0, &[Value::Object(Side::Source, object)]).unwrap().is_true();
                Vec::from_iter(model.objects().filter(|&object| !holds(object)))
            });
            let found =
                Vec::from_iter(checker.violations(&model).unwrap().into_iter().map(|each| each.object));
            assert_eq!(found, expected.unwrap(), "{invariant}, seed {seed}");
        }
    }
}

#[test]
fn it_does_not_walk_a_long_chain_from_each_object() {
    let metamodel = metamodel("self.many->closure(many)->excludes(self)");
    let model = graph(&metamodel, 5000, |node| (None, Vec::from_iter(node.checked_sub(1))));
    let checker = Checker::new(&metamodel).limited(Limits { work: 100, ..Limits::SMALL });
    assert_eq!(checker.violations(&model).unwrap(), []);
}
