//! Colour refinement on two graphs at once, by Hopcroft's method.

use super::graph::Adjacency;

/// Cells of nodes that nothing has told apart yet. With `n` nodes in each graph, those below `n` are
/// the first's. A cell has as many nodes of one graph as of the other.
#[derive(Clone)]
pub(super) struct Partition<'g> {
    pub edges: &'g Adjacency,
    /// The nodes of each graph, with the members of a cell together.
    sides: [Vec<u32>; 2],
    /// By node, its cell.
    cells: Vec<u32>,
    /// By node, its place in its side.
    places: Vec<u32>,
    ranges: Vec<Cell>,
    /// The cells that may yet split others.
    queue: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Cell {
    start: u32,
    len: u32,
    is_queued: bool,
}

impl<'g> Partition<'g> {
    /// Refines some colours, which are numbered from 0 without gaps. `None` if that shows the graphs
    /// to differ.
    pub fn new(edges: &'g Adjacency, colours: Vec<u32>) -> Option<Self> {
        let half = colours.len() / 2;
        let mut sizes = vec![[0, 0]; colours.iter().max().map_or(0, |&last| last as usize + 1)];
        let mut places = Vec::with_capacity(colours.len());
        for (node, &colour) in colours.iter().enumerate() {
            let size = &mut sizes[colour as usize][usize::from(node >= half)];
            places.push(*size);
            *size += 1;
        }
        let (mut ranges, mut start) = (Vec::with_capacity(sizes.len()), 0);
        for [len, other] in sizes {
            ranges.push((len == other).then_some(Cell { start, len, is_queued: true })?);
            start += len;
        }
        let mut sides = [vec![0; half], vec![0; half]];
        for (node, &colour) in colours.iter().enumerate() {
            places[node] += ranges[colour as usize].start;
            sides[usize::from(node >= half)][places[node] as usize] = node as u32;
        }
        let queue = (0..ranges.len() as u32).collect();
        let mut partition = Self { edges, sides, cells: colours, places, ranges, queue };
        partition.refine().then_some(partition)
    }

    /// How many nodes each graph has.
    pub fn half(&self) -> u32 {
        self.sides[0].len() as u32
    }

    pub fn cell_count(&self) -> u32 {
        self.ranges.len() as u32
    }

    pub fn cell_of(&self, node: u32) -> u32 {
        self.cells[node as usize]
    }

    /// A cell's nodes in each graph.
    pub fn members(&self, cell: u32) -> [&[u32]; 2] {
        let Cell { start, len, .. } = self.ranges[cell as usize];
        self.sides.each_ref().map(|side| &side[start as usize..][..len as usize])
    }

    /// Supposes that two nodes of a cell correspond. `false` if they turn out not to.
    pub fn suppose(&mut self, first: u32, second: u32) -> bool {
        self.split(self.cell_of(first), [first, second].into_iter());
        self.refine()
    }

    /// Splits cells until the nodes of each have the same edges into every other.
    fn refine(&mut self) -> bool {
        let (mut hits, mut touched) = (Vec::new(), Vec::new());
        while let Some(splitter) = self.queue.pop() {
            self.ranges[splitter as usize].is_queued = false;
            hits.clear();
            for &node in self.members(splitter).into_iter().flatten() {
                hits.extend_from_slice(&self.edges[node]);
            }
            hits.sort_unstable();
            for alike in hits.chunk_by(|a, b| (a.kind, a.position) == (b.kind, b.position)) {
                let parallel = alike.chunk_by(|a, b| a.node == b.node);
                touched.clear();
                touched.extend(parallel.map(|run| (self.cell_of(run[0].node), run.len(), run[0].node)));
                touched.sort_unstable();
                for group in touched.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
                    if group.partition_point(|&(.., node)| node < self.half()) * 2 != group.len() {
                        return false;
                    }
                    self.split(group[0].0, group.iter().map(|&(.., node)| node));
                }
            }
        }
        true
    }

    /// Makes a new cell of some nodes of one, as many from each graph, unless they are all of it.
    #[inline]
    fn split(&mut self, cell: u32, nodes: impl ExactSizeIterator<Item = u32>) {
        let (old, fresh, len) = (self.ranges[cell as usize], self.cell_count(), nodes.len() as u32 / 2);
        if len == old.len {
            return;
        }
        let mut ends = [old.start + old.len; 2];
        for node in nodes {
            let side = usize::from(node >= self.half());
            ends[side] -= 1;
            let (place, displaced) = (self.places[node as usize], self.sides[side][ends[side] as usize]);
            self.sides[side].swap(place as usize, ends[side] as usize);
            self.places.swap(node as usize, displaced as usize);
            self.cells[node as usize] = fresh;
        }
        self.ranges[cell as usize].len -= len;
        self.ranges.push(Cell { start: ends[0], len, is_queued: false });
        // Hopcroft's trick: if the whole cell has already been a splitter, only its smaller part need be one.
        let next = if old.is_queued || len * 2 <= old.len { fresh } else { cell };
        self.ranges[next as usize].is_queued = true;
        self.queue.push(next);
    }
}
