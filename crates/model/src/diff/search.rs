//! Decides whether two graphs are isomorphic. Hashes only narrow the search: labels and edges
//! themselves are compared before the answer is yes.

use fixedbitset::FixedBitSet;
use hashbrown::{HashMap, HashTable};

use super::colours::through_trees;
use super::graph::{Adjacency, Edge, Graph, NONE};
use super::partition::Partition;

pub(super) fn are_isomorphic(graphs: &[Graph<'_>; 2]) -> bool {
    let [first, second] = graphs;
    if first.len() != second.len() {
        return false;
    }
    let Some((cells, count)) = first_cells(graphs) else { return false };
    if count == first.len() {
        return is_isomorphism(second, first, &cells[count..]);
    }
    Partition::new(&Adjacency::two_way(graphs), cells).is_some_and(|partition| extends(&partition))
}

/// Numbers the nodes of both graphs by label and place in their trees, and counts the numbers.
/// `None` if the second graph has a kind of node that the first lacks.
fn first_cells([first, second]: &[Graph<'_>; 2]) -> Option<(Vec<u32>, usize)> {
    let colours = [first, second].map(|graph| through_trees(graph, graph.hashes.clone()));
    let mut examples = HashTable::<u32>::with_capacity(first.len());
    let mut cells = Vec::with_capacity(2 * first.len());
    let is_like = |example: u32, colour, label: &[u8]| {
        colours[0][example as usize] == colour && first.label(example) == label
    };
    for (node, &colour) in first.nodes().zip(&colours[0]) {
        let (next, alike) = (examples.len() as u32, |&known: &u32| is_like(known, colour, first.label(node)));
        let example =
            *examples.entry(colour, alike, |&known| colours[0][known as usize]).or_insert(node).get();
        cells.push(if example == node { next } else { cells[example as usize] });
    }
    for (node, &colour) in second.nodes().zip(&colours[1]) {
        let example = *examples.find(colour, |&known| is_like(known, colour, second.label(node)))?;
        cells.push(if examples.len() == first.len() { example } else { cells[example as usize] });
    }
    Some((cells, examples.len()))
}

/// Whether a map of nodes that keeps labels is one to one, and keeps edges.
fn is_isomorphism(from: &Graph<'_>, to: &Graph<'_>, images: &[u32]) -> bool {
    let mut taken = FixedBitSet::with_capacity(to.len());
    let (mut mapped, mut wanted) = (Vec::new(), Vec::new());
    from.nodes().zip(images).all(|(node, &image)| {
        mapped.clear();
        mapped.extend(from.edges[node].iter().map(|&edge| Edge { node: images[edge.node as usize], ..edge }));
        if mapped != to.edges[image] {
            to.edges[image].clone_into(&mut wanted);
            wanted.sort_unstable();
            mapped.sort_unstable();
            if mapped != wanted {
                return false;
            }
        }
        !taken.put(image as usize)
    })
}

/// Whether some isomorphism keeps every node in its cell.
fn extends(partition: &Partition<'_>) -> bool {
    if first_guesses_hold(partition.clone()) {
        return true;
    }
    let parts = open_parts(partition);
    stacker::maybe_grow(1 << 16, 1 << 20, || match &parts[..] {
        [only, _] if only.len() == partition.half() as usize => some_guess_holds(partition),
        _ => parts_pair_off(partition, &parts),
    })
}

/// Pairs the nodes of each cell as they come. That is right whenever nodes that look alike are alike.
fn first_guesses_hold(mut partition: Partition<'_>) -> bool {
    let mut cell = 0;
    while cell < partition.cell_count() {
        match partition.members(cell) {
            [&[.., _, first], &[.., second]] => {
                if !partition.suppose(first, second) {
                    return false;
                }
            }
            _ => cell += 1,
        }
    }
    true
}

/// Tries each partner for one node of the smallest cell.
fn some_guess_holds(partition: &Partition<'_>) -> bool {
    let cells = (0..partition.cell_count()).map(|cell| partition.members(cell));
    cells.min_by_key(|[first, _]| first.len()).is_none_or(|[first, candidates]| {
        candidates.iter().any(|&second| {
            let mut supposed = partition.clone();
            supposed.suppose(first[0], second) && extends(&supposed)
        })
    })
}

/// The connected parts that remain of both graphs without the nodes whose partners are known. The
/// nodes of each are in order of cell.
fn open_parts(partition: &Partition<'_>) -> Vec<Vec<u32>> {
    let mut seen = FixedBitSet::with_capacity(2 * partition.half() as usize);
    let mut is_new =
        |node: u32| partition.members(partition.cell_of(node))[0].len() > 1 && !seen.put(node as usize);
    let mut parts = Vec::new();
    for start in 0..2 * partition.half() {
        let (mut part, mut next) = (Vec::from_iter(is_new(start).then_some(start)), 0);
        while let Some(&node) = part.get(next) {
            part.extend(partition.edges[node].iter().map(|edge| edge.node).filter(|&other| is_new(other)));
            next += 1;
        }
        part.sort_unstable_by_key(|&node| partition.cell_of(node));
        parts.extend((next > 0).then_some(part));
    }
    parts
}

/// Whether each graph has as many parts of every shape. The parts do not constrain each other, so a
/// wrong guess in one is never retried for the sake of another.
fn parts_pair_off(partition: &Partition<'_>, parts: &[Vec<u32>]) -> bool {
    let mut shapes = HashMap::<Vec<u32>, Vec<(&[u32], i64)>>::new();
    let mut numbers = vec![NONE; 2 * partition.half() as usize];
    for part in parts {
        let known = shapes.entry(part.iter().map(|&node| partition.cell_of(node)).collect()).or_default();
        let sign = if part[0] < partition.half() { 1 } else { -1 };
        match known.iter_mut().find(|(example, _)| parts_agree(partition, [example, part], &mut numbers)) {
            Some((_, surplus)) => *surplus += sign,
            None => known.push((part, sign)),
        }
    }
    shapes.values().flatten().all(|&(_, surplus)| surplus == 0)
}

/// Whether two parts with the same cells are isomorphic. `numbers` is all [`NONE`], before and after.
fn parts_agree(partition: &Partition<'_>, parts: [&[u32]; 2], numbers: &mut [u32]) -> bool {
    let nodes = parts.concat();
    nodes.iter().zip(0..).for_each(|(&node, number)| numbers[node as usize] = number);
    let mut edges = Adjacency::new();
    for &node in &nodes {
        let renumbered =
            partition.edges[node].iter().map(|&edge| Edge { node: numbers[edge.node as usize], ..edge });
        edges.push(renumbered.filter(|edge| edge.node != NONE));
    }
    nodes.iter().for_each(|&node| numbers[node as usize] = NONE);
    let runs = parts[0].chunk_by(|&a, &b| partition.cell_of(a) == partition.cell_of(b));
    let colours: Vec<u32> = runs.zip(0..).flat_map(|(run, colour)| run.iter().map(move |_| colour)).collect();
    Partition::new(&edges, colours.repeat(2)).is_some_and(|inner| extends(&inner))
}
