//! A step that copies nodes, so that a contract can ask anything of its input.

use crate::case::Case;
use backchain::ObjId;
use backchain::dynamic::{Model, Slot};

pub fn copying() -> Case {
    Case::new(&[
        "class Node {
            n: Integer, x: Real, s: String[0..1], ns: Integer[*] nonunique,
            next: Node[0..1], links: Node[*], contains parts: Node[*],
        }",
        "rule NodeToCopy {
            from a: Node
            to   b: Copy (n <- a.n, x <- a.x, s <- a.s, next <- a.next, links <- a.links, parts <- a.parts)
        }",
        "class Copy {
            n: Integer, x: Real, s: String[0..1], next: Copy[0..1], links: Copy[*], contains parts: Copy[*],
        }",
    ])
}

/// So many nodes, with values for some of their features.
pub fn nodes<'a>(
    case: &Case,
    count: u32,
    values: impl IntoIterator<Item = (u32, &'a str, Slot<'a>)>,
) -> Model {
    let schema = &case.0.chain.source().schema;
    let (mut model, node) = (Model::new(schema.clone()), schema.class_named("Node").unwrap());
    (0..count).for_each(|_| _ = model.add(node).unwrap());
    for (index, name, value) in values {
        match schema.feature_named(node, name).unwrap() {
            feature if schema[feature].is_many() => model.push(ObjId(index), feature, value).unwrap(),
            feature => model.set(ObjId(index), feature, value).unwrap(),
        }
    }
    model
}

/// So many nodes, each of which leads to the one after it by a feature.
pub fn row(case: &Case, count: u32, feature: &str) -> Model {
    nodes(case, count, (1..count).map(|index| (index - 1, feature, Slot::Object(ObjId(index)))))
}

/// That every copy `c` passes a test.
pub fn each(test: &str) -> String {
    format!("Copy.allInstances()->forAll(c | {test})")
}
