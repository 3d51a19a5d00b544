//! Gives each box a column. A part stands next to its whole, a class next to its supertype, and any
//! other box next to the first that refers to it. Between two columns of boxes is one for labels.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Edge, Line, Picture};

/// A longer chain of boxes turns back, so that the picture fits a screen.
const WIDEST: usize = 7;

pub(super) struct Columns {
    /// By box.
    pub of_node: Vec<usize>,
    /// By panel. The second is mirrored, so that the leaves of both face each other.
    pub panels: Vec<Range<usize>>,
}

impl Columns {
    pub fn new(picture: &Picture) -> Self {
        let folded = |rank: usize| (rank % (2 * WIDEST)).min(2 * WIDEST - 1 - rank % (2 * WIDEST));
        let ranks: Vec<usize> = ranks(picture).into_iter().map(folded).collect();
        let mut columns = Self { of_node: vec![0; ranks.len()], panels: Vec::new() };
        for panel in 0..picture.panels.len().max(1) {
            let members = (0..ranks.len()).filter(|&node| picture.nodes[node].panel == panel);
            let start = columns.panels.last().map_or(0, |before| before.end + 1);
            let end = start + members.clone().map(|node| 2 * ranks[node]).max().unwrap_or(0) + 2;
            for node in members {
                columns.of_node[node] =
                    if panel == 1 { end - 1 - 2 * ranks[node] } else { start + 2 * ranks[node] };
            }
            columns.panels.push(start..end);
        }
        columns
    }

    pub fn count(&self) -> usize {
        self.panels.last().map_or(0, |last| last.end)
    }

    /// The columns that a line crosses between its ends, and the one of them that has its label.
    pub fn crossed(&self, picture: &Picture, edge: &Edge) -> (Vec<usize>, usize) {
        let (from, to) = (self.of_node[edge.from], self.of_node[edge.to]);
        let [panel, other] = [edge.from, edge.to].map(|node| picture.nodes[node].panel);
        let crossed: Vec<usize> = match from.cmp(&to) {
            std::cmp::Ordering::Equal => vec![if panel == 1 { from - 1 } else { from + 1 }],
            std::cmp::Ordering::Less => (from + 1..to).collect(),
            std::cmp::Ordering::Greater => (to + 1..from).rev().collect(),
        };
        let label = if panel == other { crossed[0] } else { self.panels[0].end };
        (crossed, label)
    }
}

/// Each box's tree of wholes and supertypes, as its root and its depth in that.
fn trees(picture: &Picture) -> Vec<(usize, usize)> {
    let mut parents: Vec<Option<usize>> = vec![None; picture.nodes.len()];
    let lineage = |parents: &[Option<usize>], node| {
        Vec::from_iter(std::iter::successors(Some(node), |&below| parents[below]))
    };
    let of_kind = |line| picture.edges.iter().filter(move |edge: &&Edge| edge.line == line);
    let supertypes = of_kind(Line::Inherits).map(|edge| (edge.to, edge.from));
    for (parent, child) in supertypes.chain(of_kind(Line::Contains).map(|edge| (edge.from, edge.to))) {
        if parents[child].is_none() && !lineage(&parents, parent).contains(&child) {
            parents[child] = Some(parent);
        }
    }
    (0..parents.len())
        .map(|node| lineage(&parents, node))
        .map(|line| (line[line.len() - 1], line.len() - 1))
        .collect()
}

/// Spreads out from the trees that nothing refers to.
fn ranks(picture: &Picture) -> Vec<usize> {
    let trees = trees(picture);
    let joins = |edge: &&Edge| {
        trees[edge.from].0 != trees[edge.to].0
            && picture.nodes[edge.from].panel == picture.nodes[edge.to].panel
    };
    let links: Vec<&Edge> = picture.edges.iter().filter(joins).collect();
    let mut roots: Vec<usize> = (0..trees.len()).filter(|&node| trees[node].1 == 0).collect();
    roots.sort_by_key(|&root| links.iter().any(|edge| trees[edge.to].0 == root));
    let mut starts: Vec<Option<usize>> = vec![None; trees.len()];
    for root in roots {
        let mut queue = VecDeque::from([(root, 0)]);
        while let Some((root, start)) = queue.pop_front() {
            if starts[root].is_none() {
                starts[root] = Some(start);
                let leaving = links.iter().filter(|edge| trees[edge.from].0 == root);
                queue.extend(leaving.map(|edge| {
                    let (root, depth) = trees[edge.to];
                    (root, if depth == 0 { start + trees[edge.from].1 + 1 } else { start })
                }));
            }
        }
    }
    trees.iter().map(|&(root, depth)| starts[root].unwrap_or(0) + depth).collect()
}
