//! Guesses which objects of two different models are the same, so that few differences remain.
//! The surest guesses come first, and each spreads to the objects around it.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::colours::{across, upwards};
use super::graph::{Adjacency, Graph, NONE, align};
use super::hash::{hash, mix};

/// Hashes by which a node is matched, from the most specific: its contents and neighbours up to two links away, and
/// one; its contents; its attributes; its name; its class.
type Keys = [u64; 6];
const CONTENTS: usize = 2;
const CLASS: usize = 5;

/// How many objects of the right class are considered as the partner of one that has changed.
const CANDIDATES: usize = 32;

/// For each graph, the partner of each node, or [`NONE`]. Partners are of the same class.
pub(super) fn pair(graphs: &[Graph<'_>; 2]) -> [Vec<u32>; 2] {
    let mut pairing = Pairing {
        graphs,
        keys: graphs.each_ref().map(keys),
        around: graphs.each_ref().map(|graph| Adjacency::two_way(std::slice::from_ref(graph))),
        partners: graphs.each_ref().map(|graph| vec![NONE; graph.len()]),
        fresh: VecDeque::new(),
    };
    let everything = graphs.each_ref().map(|graph| graph.nodes().collect());
    let roots = graphs
        .each_ref()
        .map(|graph| graph.model.roots().iter().map(|root| graph.node_of[root.index()]).collect::<Vec<_>>());
    pairing.pair_unique(everything, CLASS);
    pairing.pair_unique(roots.clone(), CLASS + 1);
    pairing.spread();
    pairing.pair_the_rest(roots);
    for node in graphs[0].nodes() {
        let partner = pairing.partners[0][node as usize];
        if partner != NONE {
            let children = pairing.open_neighbours([&graphs[0].edges, &graphs[1].edges], [node, partner]);
            children
                .into_iter()
                .filter(|(holds, _)| *holds)
                .for_each(|(_, lists)| pairing.pair_the_rest(lists));
        }
    }
    pairing.partners
}

fn keys(graph: &Graph<'_>) -> Vec<Keys> {
    let contents = upwards(graph, graph.hashes.clone());
    let near = upwards(graph, across(graph, &contents, false));
    let far = across(graph, &near, false);
    let of_node = |node: u32| {
        let (index, label) = (node as usize, graph.hashes[node as usize]);
        if !graph.is_own(node) {
            return [label; 6];
        }
        let class = mix(graph.plan(node).name.into(), 0);
        let name =
            graph.model.label(graph.object(node)).map_or(label, |name| mix(class, hash(name.as_bytes())));
        [far[index], near[index], contents[index], label, name, class]
    };
    graph.nodes().map(of_node).collect()
}

struct Pairing<'g, 'm> {
    graphs: &'g [Graph<'m>; 2],
    keys: [Vec<Keys>; 2],
    around: [Adjacency; 2],
    partners: [Vec<u32>; 2],
    /// The pairs that have not spread yet.
    fresh: VecDeque<[u32; 2]>,
}

impl Pairing<'_, '_> {
    fn is_open(&self, side: usize, node: u32) -> bool {
        self.partners[side][node as usize] == NONE
    }

    fn key(&self, side: usize, node: u32, level: usize) -> u64 {
        self.keys[side][node as usize][level]
    }

    fn join(&mut self, [first, second]: [u32; 2]) {
        if self.is_open(0, first)
            && self.is_open(1, second)
            && self.key(0, first, CLASS) == self.key(1, second, CLASS)
        {
            (self.partners[0][first as usize], self.partners[1][second as usize]) = (second, first);
            self.fresh.push_back([first, second]);
        }
    }

    /// Pairs the nodes that are alone, in both lists, in having one of the first few keys.
    fn pair_unique(&mut self, mut lists: [Vec<u32>; 2], levels: usize) {
        for level in 0..levels {
            let mut holders = HashMap::<u64, [(usize, u32); 2]>::new();
            for (side, list) in lists.iter_mut().enumerate() {
                list.retain(|&node| self.is_open(side, node));
                for &node in list.iter() {
                    let holder = &mut holders.entry(self.key(side, node, level)).or_default()[side];
                    *holder = (holder.0 + 1, node);
                }
            }
            for &node in &lists[0] {
                if let [(1, first), (1, second)] = holders[&self.key(0, node, level)] {
                    self.join([first, second]);
                }
            }
        }
    }

    /// For each kind of edge that leads from both nodes to some without partners: whether it is a
    /// containment, and those nodes.
    fn open_neighbours(&self, edges: [&Adjacency; 2], nodes: [u32; 2]) -> Vec<(bool, [Vec<u32>; 2])> {
        let mut kinds = std::collections::BTreeMap::<u32, (bool, [Vec<u32>; 2])>::new();
        for side in 0..2 {
            for edge in edges[side][nodes[side]].iter().filter(|edge| self.is_open(side, edge.node)) {
                let (holds, lists) = kinds.entry(edge.kind).or_default();
                *holds = edge.is_containment();
                lists[side].push(edge.node);
            }
        }
        kinds.into_values().filter(|(_, lists)| lists.iter().all(|list| !list.is_empty())).collect()
    }

    fn spread(&mut self) {
        while let Some(nodes) = self.fresh.pop_front() {
            for (holds, lists) in self.open_neighbours(self.around.each_ref(), nodes) {
                // A mere reference may have been turned to another object of the same class.
                self.pair_unique(lists, CLASS + usize::from(holds));
            }
        }
    }

    /// Pairs siblings that look alike, in order.
    fn pair_the_rest(&mut self, [first, second]: [Vec<u32>; 2]) {
        let pairs = first.iter().zip(&second).map(|(&first, &second)| [first, second]);
        let from_the_end =
            first.iter().rev().zip(second.iter().rev()).map(|(&first, &second)| [first, second]);
        let model = self.graphs[0].model;
        let holder = first.first().and_then(|&node| model.containing_feature(self.graphs[0].object(node)));
        if holder.is_some_and(|feature| model.schema()[feature].ordered) {
            for level in 0..=CONTENTS {
                self.pair_while_alike(pairs.clone(), level);
                self.pair_while_alike(from_the_end.clone(), level);
            }
        }
        for level in 0..=CLASS {
            let mut waiting = HashMap::<u64, VecDeque<u32>>::new();
            for &node in second.iter().filter(|&&node| self.is_open(1, node)) {
                waiting.entry(self.key(1, node, level)).or_default().push_back(node);
            }
            for &node in &first {
                let queue = waiting.get_mut(&self.key(0, node, level)).filter(|_| self.is_open(0, node));
                if let Some(partner) = queue.and_then(|queue| self.take_closest(node, queue, level)) {
                    self.join([node, partner]);
                    self.spread();
                }
            }
        }
    }

    fn pair_while_alike(&mut self, pairs: impl Iterator<Item = [u32; 2]>, level: usize) {
        for [first, second] in pairs {
            if self.key(0, first, level) != self.key(1, second, level) {
                return;
            }
            self.join([first, second]);
            self.spread();
        }
    }

    fn take_closest(&self, node: u32, queue: &mut VecDeque<u32>, level: usize) -> Option<u32> {
        while queue.pop_front_if(|&mut other| !self.is_open(1, other)).is_some() {}
        if level < CLASS || !self.graphs[0].is_own(node) {
            return queue.pop_front();
        }
        let [first, second] = self.graphs;
        let fields = align(&first.plan(node).attributes, &second.plan(*queue.front()?).attributes);
        let values: Vec<_> = fields.iter().map(|&[feature, _]| first.value(node, feature)).collect();
        let distance = |other: u32| {
            fields
                .iter()
                .zip(&values)
                .filter(|&(&[_, feature], value)| second.value(other, feature) != *value)
                .count()
        };
        let candidates =
            queue.iter().take(CANDIDATES).enumerate().filter(|&(_, &other)| self.is_open(1, other));
        let (position, _) = candidates.min_by_key(|&(_, &other)| distance(other))?;
        queue.remove(position)
    }
}
