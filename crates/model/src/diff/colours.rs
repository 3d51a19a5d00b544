//! Hashes of a node's surroundings. An isomorphism keeps each of them.

use hashbrown::HashSet;

use super::graph::{Edge, Graph};
use super::hash::mix;

/// A fingerprint stops looking further around each node after this many rounds.
const ROUNDS: usize = 12;

#[inline]
fn placed(graph: &Graph<'_>, edge: Edge) -> u64 {
    graph.feature_hash(edge).wrapping_add(edge.position.into())
}

/// Each node's colour mixed with those of all that it contains.
pub(super) fn upwards(graph: &Graph<'_>, mut colours: Vec<u64>) -> Vec<u64> {
    for node in graph.nodes().rev() {
        let children = graph.edges[node].iter().filter(|edge| edge.is_containment());
        let contents = children.map(|&edge| mix(placed(graph, edge), colours[edge.node as usize]));
        colours[node as usize] = mix(colours[node as usize], contents.fold(0, u64::wrapping_add));
    }
    colours
}

/// Each node's colour mixed with those of its whole tree, and with its place in that.
pub(super) fn through_trees(graph: &Graph<'_>, colours: Vec<u64>) -> Vec<u64> {
    let mut colours = upwards(graph, colours);
    for node in graph.nodes() {
        for &edge in graph.edges[node].iter().filter(|edge| edge.is_containment()) {
            let place = colours[node as usize] ^ placed(graph, edge);
            colours[edge.node as usize] = mix(place, colours[edge.node as usize]);
        }
    }
    colours
}

/// Each node's colour mixed with those of the nodes that it refers to, and that refer to it.
pub(super) fn across(graph: &Graph<'_>, colours: &[u64], uses_order: bool) -> Vec<u64> {
    let mut sums = vec![0u64; colours.len()];
    for node in graph.nodes() {
        for &edge in graph.edges[node].iter().filter(|edge| !edge.is_containment()) {
            let label = if uses_order { placed(graph, edge) } else { graph.feature_hash(edge) };
            let (from, to) = (node as usize, edge.node as usize);
            let is_loop = u64::from(from == to);
            sums[from] = sums[from].wrapping_add(mix(label, colours[to] ^ is_loop));
            sums[to] = sums[to].wrapping_add(mix(!label, colours[from]));
        }
    }
    sums.iter_mut().zip(colours).for_each(|(sum, &colour)| *sum = mix(colour, *sum));
    sums
}

pub(super) fn fingerprint(graph: &Graph<'_>) -> u64 {
    let (mut colours, mut distinct) = (graph.hashes.clone(), 0);
    for _ in 0..ROUNDS {
        colours = through_trees(graph, across(graph, &colours, true));
        let count = colours.iter().collect::<HashSet<_>>().len();
        if std::mem::replace(&mut distinct, count) == count {
            break;
        }
    }
    colours.into_iter().fold(0, u64::wrapping_add)
}
