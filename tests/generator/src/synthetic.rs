//! A long chain of a regular shape, for measuring.

use crate::{Written, WrittenChain};
use backchain_lang::core::Query;
use backchain_model::{Model, ObjId, Slot};
use fastrand::Rng;

const CLASSES: usize = 10;

/// A chain of steps of 20 rules each, with a requirement on its output.
///
/// Each metamodel has ten kinds of node, with an integer `value` and a `next` node. Two rules compete
/// for each kind by a guard on the value, and each makes a node of another kind with another value.
/// In every third step two rules make two nodes from one. In every fifth, one makes a node from two.
#[derive(Clone, Debug)]
pub struct Synthetic {
    /// The chain.
    pub chain: WrittenChain,
    /// Two nested `exists`, on the output.
    pub requirement: Written<Query>,
    /// An input of two objects whose output meets the requirement.
    pub witness: Model,
}

fn metamodel(level: usize) -> (String, String) {
    let node = format!("abstract class Node{level} {{ value: Integer, next: Node{level}[0..1] }}\n");
    let kinds = (0..CLASSES).map(|kind| format!("class {}: Node{level} {{}}\n", class(kind, level)));
    (format!("level{level}"), node + &kinds.collect::<String>())
}

fn class(kind: usize, level: usize) -> String {
    format!("{}{level}", char::from(b'A' + (kind % CLASSES) as u8))
}

fn step(number: usize) -> (String, String) {
    let (splits, joins, mut text) = (number % 3 == 2, number % 5 == 3, String::new());
    for kind in 0..CLASSES {
        let (from, limit, change) =
            (class(kind, number - 1), 20 + (7 * kind + 11 * number) % 40, 1 + (kind + number) % 5);
        let made = |name: &str, offset: usize, value: &str, next: &str| {
            format!("{name}: {} (value <- {value}, next <- {next})", class(kind + offset, number))
        };
        let mut rule = |name: &str, from: String, to: String| {
            text += &format!("rule {name}{} {{ from {from} to {to} }}\n", class(kind, number))
        };
        let (raised, lowered) = (format!("s.value + {change}"), format!("s.value - {change}"));
        if joins && kind == number % CLASSES {
            let pair =
                format!("s: {from}, u: {} (s.next = u and s.value < u.value)", class(kind + 1, number - 1));
            rule("Move", format!("s: {from}"), made("t", 1, &raised, "s.next"));
            rule("Join", pair, made("t", 5, "u.value - s.value", "u"));
            continue;
        }
        let is_split = splits && [1, 6].contains(&((kind + number) % CLASSES));
        let second =
            if is_split { format!(", {}", made("copy", 7, "2 * s.value", "t")) } else { String::new() };
        rule("Low", format!("s: {from} (s.value < {limit})"), made("t", 1, &raised, "s.next") + &second);
        rule("High", format!("s: {from} (s.value >= {limit})"), made("t", 3, &lowered, "s.next"));
    }
    (format!("Step{number}"), text)
}

impl Synthetic {
    /// The chain of so many steps, at least one.
    pub fn new(steps: usize) -> Synthetic {
        let metamodels: Vec<_> = (0..=steps.max(1)).map(metamodel).collect();
        let chain = WrittenChain::read(&metamodels, &(1..metamodels.len()).map(step).collect::<Vec<_>>());
        let witness = nodes(&chain, 2);
        let output = chain.runnable().run_lenient(&witness).expect("the values are small");
        let (model, schema) = (&output.model, output.model.schema());
        let [first, second] = [0, 1].map(|index| output.trace.targets_of(ObjId(index))[0]);
        let feature = schema.feature_named(model.class_of(first), "value").expect("a node has a value");
        let value = |object| model.integer(object, feature).unwrap_or_default();
        let [a, b] = [first, second].map(|object| &schema[model.class_of(object)].name);
        let text = format!(
            "{a}.allInstances()->exists(a | {b}.allInstances()->exists(b | a.next = b and a.value - b.value = {}))",
            value(first) - value(second)
        );
        Synthetic { requirement: Written::constraint(chain.target(), &text), chain, witness }
    }

    /// An input of so many nodes, of all kinds, in one list.
    pub fn input(&self, objects: usize) -> Model {
        nodes(&self.chain, objects)
    }
}

fn nodes(chain: &WrittenChain, objects: usize) -> Model {
    let (schema, mut rng) = (&chain.source().schema, Rng::with_seed(1));
    let node = schema.class_named("Node0").expect("it is declared");
    let [value, next] =
        ["value", "next"].map(|name| schema.feature_named(node, name).expect("it is declared"));
    let mut model = Model::new(schema.clone());
    for _ in 0..objects {
        let object =
            model.raw_add(schema.concrete_subclasses(node)[rng.usize(..CLASSES)]).expect("there is room");
        model.raw_set(object, value, Slot::Integer(rng.i64(..).rem_euclid(80)));
        if let Some(before) = object.0.checked_sub(1) {
            model.raw_set_reference(ObjId(before), next, object);
        }
    }
    model
}
