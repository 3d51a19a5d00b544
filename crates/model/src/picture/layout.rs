//! A layered layout, after Sugiyama. A line takes a place of its own in each column that it crosses,
//! so no line runs through a box or a label. The columns are then ordered to avoid crossings, and
//! spaced to keep the lines level.

use super::columns::Columns;
use super::{Line, Picture};

const SWEEPS: usize = 24;
const RELAXATIONS: usize = 200;

/// The room for the end of a line on the side of a box.
const PORT: f64 = 11.0;
const BETWEEN_BOXES: f64 = 14.0;
const BETWEEN_LINES: f64 = 7.0;

/// A box, or the stretch of a line across one column.
#[derive(Clone, Default)]
pub(super) struct Item {
    pub column: usize,
    pub width: f64,
    pub height: f64,
    /// Its middle.
    pub y: f64,
    pub is_labelled: bool,
    /// Those that lines join it to, each with a weight.
    neighbours: Vec<(usize, f64)>,
}

pub(super) struct Layout {
    /// The boxes come first.
    pub items: Vec<Item>,
    /// By line, its items from one box to the other.
    pub routes: Vec<Vec<usize>>,
    pub columns: Columns,
    /// By column, its items from the top.
    order: Vec<Vec<usize>>,
    boxes: usize,
}

impl Layout {
    /// Takes the width and the height of each box, and of each label.
    pub fn new(picture: &Picture, boxes: &[(f64, f64)], labels: &[(f64, f64)]) -> Self {
        let columns = Columns::new(picture);
        let item = |column, (width, height)| Item { column, width, height, ..Item::default() };
        let mut items: Vec<Item> =
            boxes.iter().zip(&columns.of_node).map(|(&size, &at)| item(at, size)).collect();
        let mut routes = Vec::new();
        for (edge, &label) in picture.edges.iter().zip(labels) {
            let ((crossed, labelled), first) = (columns.crossed(picture, edge), items.len());
            items.extend(crossed.into_iter().map(|column| {
                match column == labelled && !edge.label.is_empty() {
                    true => Item { is_labelled: true, ..item(column, label) },
                    false => item(column, (0.0, 0.0)),
                }
            }));
            let route: Vec<usize> =
                [edge.from].into_iter().chain(first..items.len()).chain([edge.to]).collect();
            let weight = if matches!(edge.line, Line::Contains | Line::Inherits) { 2.0 } else { 1.0 };
            for pair in route.windows(2) {
                let weight = if pair[0].min(pair[1]) >= boxes.len() { 4.0 } else { weight };
                items[pair[0]].neighbours.push((pair[1], weight));
                items[pair[1]].neighbours.push((pair[0], weight));
            }
            routes.push(route);
        }
        let mut layout =
            Self { order: vec![Vec::new(); columns.count()], items, routes, columns, boxes: boxes.len() };
        for index in 0..layout.items.len() {
            let ports = [false, true].map(|is_right| layout.side(index, is_right).count());
            let item = &mut layout.items[index];
            layout.order[item.column].push(index);
            if index < boxes.len() {
                item.height = item.height.max(PORT * ports[0].max(ports[1]) as f64);
            }
        }
        layout.untangle();
        layout.level();
        layout
    }

    /// An item's neighbours on one side.
    fn side(&self, item: usize, is_right: bool) -> impl Iterator<Item = (usize, f64)> {
        let Item { column, ref neighbours, .. } = self.items[item];
        neighbours.iter().copied().filter(move |&(other, _)| (self.items[other].column > column) == is_right)
    }

    /// The weighted mean of where some items are, and the sum of their weights.
    fn mean(&self, items: impl Iterator<Item = (usize, f64)>) -> Option<(f64, f64)> {
        let add =
            |(sum, total), (item, weight): (usize, f64)| (sum + self.items[item].y * weight, total + weight);
        let (sum, total) = items.fold((0.0, 0.0), add);
        (total > 0.0).then(|| (sum / total, total))
    }

    /// While the columns are being ordered, `y` is an item's share of the way down its column.
    fn number(&mut self, column: usize) {
        for (position, &item) in self.order[column].iter().enumerate() {
            self.items[item].y = (position as f64 + 0.5) / self.order[column].len() as f64;
        }
    }

    /// Sorts each column by the one before it, back and forth, and keeps the best order found.
    fn untangle(&mut self) {
        let count = self.order.len();
        (0..count).for_each(|column| self.number(column));
        let mut best = (usize::MAX, self.order.clone());
        for is_backwards in (0..SWEEPS).map(|sweep| sweep % 2 == 1) {
            for column in (0..count).map(|step| if is_backwards { count - 1 - step } else { step }) {
                let mut order = std::mem::take(&mut self.order[column]);
                let pull = |item: usize| self.mean(self.side(item, is_backwards)).map(|(y, _)| y);
                let mut drawn: Vec<_> = order.iter().filter_map(|&item| Some((pull(item)?, item))).collect();
                drawn.sort_by(|a, b| a.0.total_cmp(&b.0));
                let slots = order.iter_mut().filter(|item| pull(**item).is_some());
                slots.zip(drawn).for_each(|(slot, (_, item))| *slot = item);
                self.order[column] = order;
                self.number(column);
            }
            (0..count).for_each(|column| self.sift(column));
            let crossings = self.order.iter().flat_map(|order| {
                order
                    .iter()
                    .enumerate()
                    .flat_map(|(at, &upper)| order[at + 1..].iter().map(move |&lower| (upper, lower)))
            });
            let crossings = crossings.map(|(upper, lower)| self.crossings(upper, lower)).sum();
            if crossings < best.0 {
                best = (crossings, self.order.clone());
            }
        }
        self.order = best.1;
    }

    /// How often the lines of two items of a column cross, if the first is above the second.
    fn crossings(&self, upper: usize, lower: usize) -> usize {
        let others = |item: usize| self.items[item].neighbours.iter().map(|&(other, _)| &self.items[other]);
        others(upper).map(|a| others(lower).filter(|b| a.column == b.column && a.y > b.y).count()).sum()
    }

    /// Moves each item up its column for as long as that saves crossings.
    fn sift(&mut self, column: usize) {
        for start in 1..self.order[column].len() {
            for at in (1..=start).rev() {
                let (upper, lower) = (self.order[column][at - 1], self.order[column][at]);
                if self.crossings(lower, upper) >= self.crossings(upper, lower) {
                    break;
                }
                self.order[column].swap(at - 1, at);
            }
        }
        self.number(column);
    }

    /// Draws each item towards its neighbours, again and again, and starts the picture at 0.
    fn level(&mut self) {
        self.items.iter_mut().for_each(|item| item.y = 0.0);
        for round in 0..RELAXATIONS {
            let count = self.order.len();
            (0..count).for_each(|step| self.relax(if round % 2 == 0 { count - 1 - step } else { step }));
        }
        (0..self.routes.len()).for_each(|line| self.straighten(line));
        let top = self.items.iter().map(|item| item.y - item.height / 2.0).fold(f64::INFINITY, f64::min);
        self.items.iter_mut().for_each(|item| item.y -= top);
    }

    /// How far apart the middles of two items must be, if one is above the other.
    fn distance(&self, a: usize, b: usize) -> f64 {
        let gap = if a.min(b) < self.boxes { BETWEEN_BOXES } else { BETWEEN_LINES };
        (self.items[a].height + self.items[b].height) / 2.0 + gap
    }

    /// Carries a long line on at the same height wherever there is room.
    fn straighten(&mut self, line: usize) {
        for step in 2..self.routes[line].len() - 1 {
            let (before, item) = (&self.items[self.routes[line][step - 1]], self.routes[line][step]);
            let Item { column, y, height, .. } = self.items[item];
            let level = before.y + (before.height - height) / 2.0;
            let leaves_room = |&other: &usize| {
                let away = (level - self.items[other].y) * (y - self.items[other].y).signum();
                other == item || away >= self.distance(item, other) - 0.5
            };
            if self.order[column].iter().all(leaves_room) {
                self.items[item].y = level;
            }
        }
    }

    /// Puts a column's items as near to their neighbours as their order and sizes allow: those that
    /// would overlap move as one block.
    fn relax(&mut self, column: usize) {
        let mut offsets: Vec<f64> = Vec::new();
        let mut blocks: Vec<(f64, f64, usize)> = Vec::new();
        for (position, &item) in self.order[column].iter().enumerate() {
            let offset = offsets.last().map_or(0.0, |before| {
                let above = self.order[column][position - 1];
                before + self.distance(above, item)
            });
            offsets.push(offset);
            let (wanted, weight) =
                self.mean(self.items[item].neighbours.iter().copied()).unwrap_or((0.0, 0.01));
            let mut block = (wanted - offset, weight, 1);
            while let Some((start, weight, count)) = blocks.pop_if(|above| above.0 > block.0) {
                block = (
                    (start * weight + block.0 * block.1) / (weight + block.1),
                    weight + block.1,
                    count + block.2,
                );
            }
            blocks.push(block);
        }
        let starts = blocks.into_iter().flat_map(|(start, _, count)| std::iter::repeat_n(start, count));
        for ((&item, offset), start) in self.order[column].iter().zip(offsets).zip(starts) {
            self.items[item].y = start + offset;
        }
    }

    /// The height at which a line leaves its first box, or enters its last.
    pub fn port(&self, line: usize, is_last: bool) -> f64 {
        let end = |line: usize, is_last: bool| match self.routes[line][..] {
            [.., next, node] if is_last => (node, &self.items[next]),
            ref route => (route[0], &self.items[route[1]]),
        };
        let (node, next) = end(line, is_last);
        let ends = (0..self.routes.len()).flat_map(|line| [(line, false), (line, true)]);
        let sharing = ends.filter(|&(line, is_last)| {
            let (other, item) = end(line, is_last);
            other == node && item.column == next.column
        });
        let above = sharing
            .clone()
            .filter(|&other| (end(other.0, other.1).1.y, other) < (next.y, (line, is_last)))
            .count();
        let Item { y, height, .. } = self.items[node];
        y + height * ((above as f64 + 0.5) / sharing.count() as f64 - 0.5)
    }
}
