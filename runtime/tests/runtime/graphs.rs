//! Compiled graph patterns, against plain Rust and regular expressions.

use crate::fixtures::{boxes, trees};
use crate::macros::run_both;
use backchain::Result;
use backchain::prelude::*;

/// Every word of up to some length, over `a`, `é` and a space.
fn words(length: u32) -> Vec<String> {
    let word = |length, number: u32| {
        (0..length).map(|place| ['a', 'é', ' '][(number / 3u32.pow(place) % 3) as usize]).collect()
    };
    (0..=length).flat_map(|length| (0..3u32.pow(length)).map(move |number| word(length, number))).collect()
}

#[test]
fn wildcards_match_as_regular_expressions_do() {
    let mut model = trees::Model::new();
    words(4).iter().for_each(|word| trees::Leaf::new(&mut model).set_name(&mut model, word));
    let agrees = ocl!(trees:
        let pieces = Sequence{"", "a", " ", "aé"} in Leaf.allInstances()->forAll(n | pieces->forAll(p, q, r |
            exists { n (name = p + _ + q + _ + r) } = n.name.matches(p + ".*" + q + ".*" + r)
            and exists { n (name = _ + p + _ + q + _) } = n.name.matches(".*" + p + ".*" + q + ".*")
            and exists { n (name = p + _ + q + r) } = n.name.matches(p + ".*" + q + r))));
    assert!(agrees.holds(&model));
    trees::Flower::new(&mut model);
    assert!(ocl!(trees: not exists { f: Flower (name = _) }).holds(&model));
}

transformation! {
    Survey: trees -> boxes {
        layer {
            rule Nodes { match { n: Node } apply { b: Box (label <- n.name) } }
        }
        layer {
            rule OneWay {
                match { a: Node -friends-> b: Node, not b -friends-> a, x: Box from a, y: Box from b }
                apply { x -links-> y }
            }
            rule Broker {
                match {
                    a: Node -friends-> exists m: Node -friends-> c: Node,
                    c -friends-> no other: Node,
                    x: Box from a,
                }
                apply { x (notes <- "via " + c.name) }
            }
            rule Reach {
                match { c: Node, a: Node -friends*-> c, x: Box from a }
                apply { x (notes <- "to " + c.name) }
            }
        }
    }
}

#[test]
fn layers_agree_with_plain_rust_on_graphs_of_four_nodes() -> Result<()> {
    let traced = ocl!(trees -> boxes:
        forAll { x: Box -links-> y: Box } exists { a: Node -friends-> b: Node, x from a, y from b, not y from a });
    let all = || 0..4usize;
    for graph in (0..1u32 << 16).step_by(331) {
        let edge = |a: usize, b: usize| graph >> (4 * a + b) & 1 == 1;
        let mut input = trees::Model::new();
        let nodes = [(); 4].map(|()| trees::Node::new(&mut input));
        for a in all() {
            nodes[a].set_name(&mut input, &a.to_string());
            all().filter(|&b| edge(a, b)).for_each(|b| nodes[a].add_friends(&mut input, nodes[b]));
        }
        let output = run_both::<Survey>(&input)?;
        let made: Vec<_> = boxes::Box::all(&output).collect();
        for a in all() {
            let links: Vec<_> = all().filter(|&b| edge(a, b) && !edge(b, a)).map(|b| made[b]).collect();
            assert_eq!(made[a].links(&output).collect::<Vec<_>>(), links, "{graph}");
            let brokers = |c: usize, m: usize| {
                m != a
                    && m != c
                    && edge(a, m)
                    && edge(m, c)
                    && all().all(|o| [a, m, c].contains(&o) || !edge(c, o))
            };
            let reached = all().fold(vec![a], |seen, _| {
                all().filter(|&b| seen.iter().any(|&from| from == b || edge(from, b))).collect()
            });
            let via = all().filter(|&c| c != a && all().any(|m| brokers(c, m))).map(|c| format!("via {c}"));
            let notes: Vec<String> =
                via.chain(reached.iter().filter(|&&c| c != a).map(|c| format!("to {c}"))).collect();
            assert_eq!(made[a].notes(&output).collect::<Vec<_>>(), notes, "{graph}");
        }
        assert!(traced.holds(&input, &Survey::run(&input)?));
    }
    Ok(())
}
