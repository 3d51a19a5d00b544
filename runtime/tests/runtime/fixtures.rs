//! The metamodels and the model that most tests use.

use backchain::prelude::*;
use backchain::{Term, Value};
use std::path::{Path, PathBuf};

metamodel! {
    pub mod trees = "http://example.org/trees" {
        enum Colour { red, green, blue }
        abstract class Named { name: String[0..1] }
        class Forest: Named { contains trees: Node[*] }
        class Node: Named {
            size: Integer,
            weight: Real[0..1],
            colour: Colour,
            tags: String[*] nonunique,
            contains children: Node[*] opposite parent,
            parent: Node[0..1] opposite children,
            next: Node[0..1],
            friends: Node[*] unordered,
        }
        class Leaf: Node {}
        abstract class Scented { scent: String = "rose" }
        class Flower: Leaf, Scented {}
    }
}

metamodel! {
    pub mod boxes = "http://example.org/boxes" {
        enum Shade { green, red }
        class Box {
            label: String[0..1],
            count: EInt = 7,
            ratio: Real,
            shade: Shade,
            notes: String[*],
            contains items: Box[*] opposite owner,
            owner: Box[0..1] opposite items,
            contains lid: Box[0..1],
            link: Box[0..1],
            links: Box[*],
            left: Box[0..1] opposite right,
            right: Box[0..1] opposite left,
        }
        class Crate: Box {}
    }
}

/// One of the files beside the tests.
pub fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runtime").join(name)
}

/// The forest `wood`, with the trees `oak` and `elm`. The oak has the leaf `bud` and the flower `rose`.
pub fn forest() -> trees::Model {
    trees::Model::load(file("files/forest.xmi")).unwrap()
}

/// The value of some OCL, spelled as OCL.
pub fn value<M: Models>(model: &M, ocl: &str) -> String {
    let value: backchain::Result<Value> = Term::<M>::parse(ocl).and_then(|term| term.evaluate(model));
    value.map_or_else(|error| format!("error: {error}"), |value| value.to_string())
}

/// The text of each file in a folder beside the tests.
pub fn texts(folder: &str) -> Vec<String> {
    let mut paths: Vec<_> = file(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// Whether a result is the expected one. `error: ` and some words stand for an error that has them.
pub fn agrees(found: &str, expected: &str) -> bool {
    match expected.strip_prefix("error: ") {
        Some(words) => found.starts_with("error: ") && words.split(" ... ").all(|part| found.contains(part)),
        None => found == expected,
    }
}
