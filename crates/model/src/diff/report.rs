//! Words the differences between two models whose objects have been paired.

use std::fmt;

use hashbrown::HashMap;

use super::graph::{Graph, NONE, align, text};
use crate::store::excerpt;
use crate::{FeatureId, ObjId};

/// A list in a message is cut off after this many items.
const SHOWN: usize = 6;

/// A kind of [`Difference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// An object, with its contents, is only in the first model.
    Removed,
    /// An object, with its contents, is only in the second model.
    Added,
    /// An object is in another container, or another document.
    Moved,
    /// A feature has other values.
    Changed,
    /// A feature has its values in another order.
    Reordered,
}

/// One way in which a second model differs from a first. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Its kind.
    pub change: Change,
    /// The object in the first model.
    pub first: Option<ObjId>,
    /// The object in the second model.
    pub second: Option<ObjId>,
    message: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.change {
            Change::Removed => "removed",
            Change::Added => "added",
            Change::Moved => "moved",
            Change::Changed => "changed",
            Change::Reordered => "reordered",
        };
        write!(f, "{verb} {}", self.message)
    }
}

/// At least one difference, for graphs that are not isomorphic.
pub(super) fn differences(graphs: &[Graph<'_>; 2], partners: &[Vec<u32>; 2]) -> Vec<Difference> {
    let mut report = Report { graphs, partners, found: Vec::new() };
    for node in 0..graphs[0].own as u32 {
        match partners[0][node as usize] {
            NONE => report.alone(0, node),
            partner => report.compare([node, partner]),
        }
    }
    for node in (0..graphs[1].own as u32).filter(|&node| partners[1][node as usize] == NONE) {
        report.alone(1, node);
    }
    if report.found.is_empty() {
        let message = "the metamodel: it declares the same links in another way".into();
        report.found.push(Difference { change: Change::Changed, first: None, second: None, message });
    }
    report.found
}

struct Report<'g, 'm> {
    graphs: &'g [Graph<'m>; 2],
    partners: &'g [Vec<u32>; 2],
    found: Vec<Difference>,
}

impl Report<'_, '_> {
    fn note(&mut self, change: Change, nodes: [u32; 2], detail: String) {
        let [first, second] =
            [0, 1].map(|side| (nodes[side] != NONE).then(|| self.graphs[side].object(nodes[side])));
        let side = usize::from(first.is_none());
        let message = self.describe(side, nodes[side]) + &detail;
        self.found.push(Difference { change, first, second, message });
    }

    fn describe(&self, side: usize, node: u32) -> String {
        self.graphs[side].model.describe(self.graphs[side].object(node))
    }

    /// Reports an object with no partner, unless its container has none either.
    fn alone(&mut self, side: usize, node: u32) {
        let graph = &self.graphs[side];
        let is_alone = |node: u32| self.partners[side][node as usize] == NONE;
        if graph.parent(node).is_some_and(is_alone) {
            return;
        }
        let (model, object) = (graph.model, graph.object(node));
        let is_shown = |&id: &FeatureId| {
            model.is_set(object, id)
                && model.string(object, id).is_none_or(|text| Some(text) != model.label(object))
        };
        let attributes = graph.plan(node).attributes.iter().map(|field| field.id).filter(is_shown);
        let mut details: Vec<String> = attributes
            .map(|id| format!("{} = {}", model.schema()[id].name, shown(graph, object, Some(id))))
            .collect();
        let (mut pending, mut inside) = (vec![node], 0);
        while let Some(next) = pending.pop() {
            let children =
                graph.edges[next].iter().filter(|edge| edge.is_containment() && is_alone(edge.node));
            pending.extend(children.map(|edge| edge.node).inspect(|_| inside += 1));
        }
        if inside > 0 {
            details.insert(0, format!("{inside} object{} inside", if inside == 1 { "" } else { "s" }));
        }
        let detail = if details.is_empty() {
            String::new()
        } else {
            format!(", with {}", listed(details.into_iter()))
        };
        let (change, nodes) = [(Change::Removed, [node, NONE]), (Change::Added, [NONE, node])][side];
        self.note(change, nodes, detail);
    }

    fn compare(&mut self, nodes: [u32; 2]) {
        let [first, second] = self.graphs;
        self.place(nodes);
        let plans = [first.plan(nodes[0]), second.plan(nodes[1])];
        if first.label(nodes[0]) != second.label(nodes[1]) {
            align(&plans[0].attributes, &plans[1].attributes)
                .into_iter()
                .for_each(|ids| self.attribute(nodes, ids));
            let [old, new] =
                [0, 1].map(|side| text(self.graphs[side].model, self.graphs[side].object(nodes[side])));
            if old != new {
                let [old, new] = [old, new].map(|text| excerpt(&text.unwrap_or_default()));
                self.note(Change::Changed, nodes, format!(": its text from '{old}' to '{new}'"));
            }
        }
        let mapped =
            first.edges[nodes[0]].iter().map(|edge| (edge.kind, self.partners[0][edge.node as usize]));
        if !mapped.eq(second.edges[nodes[1]].iter().map(|edge| (edge.kind, edge.node))) {
            for ids in align(&plans[0].references, &plans[1].references) {
                self.reference(nodes, ids);
            }
        }
    }

    fn place(&mut self, nodes: [u32; 2]) {
        let [first, second] = [0, 1].map(|side| {
            let (graph, object) = (&self.graphs[side], self.graphs[side].object(nodes[side]));
            let feature = graph.model.containing_feature(object).map(|id| &*graph.model.schema()[id].name);
            (graph.parent(nodes[side]), feature.ok_or_else(|| graph.model.document_of(object)))
        });
        if (first.0.map(|parent| self.partners[0][parent as usize]), first.1) != second {
            let home = match second {
                (Some(parent), Ok(feature)) => format!("`{feature}` of {}", self.describe(1, parent)),
                (_, Err(document)) if document > 0 => format!("the roots of document {document}"),
                _ => "the roots".into(),
            };
            self.note(Change::Moved, nodes, format!(" to {home}"));
        }
    }

    /// The side and id of a feature that at least one side has.
    fn either(features: [Option<FeatureId>; 2]) -> Option<(usize, FeatureId)> {
        (0..2).find_map(|side| Some((side, features[side]?)))
    }

    fn attribute(&mut self, nodes: [u32; 2], features: [Option<FeatureId>; 2]) {
        let [first, second] = self.graphs;
        let differs = first.value(nodes[0], features[0]) != second.value(nodes[1], features[1]);
        let Some((side, id)) = Self::either(features).filter(|_| differs) else { return };
        let [old, new] = [0, 1]
            .map(|side| shown(&self.graphs[side], self.graphs[side].object(nodes[side]), features[side]));
        let name = &self.graphs[side].model.schema()[id].name;
        let mut detail = format!(": `{name}` from {old} to {new}");
        if let (true, [Some(a), Some(b)]) = (old == new, features) {
            let old = each_shown(first, first.object(nodes[0]), a).into_iter();
            let new = each_shown(second, second.object(nodes[1]), b);
            if let Some((position, (old, new))) = old.zip(new).enumerate().find(|(_, (old, new))| old != new)
            {
                detail = format!(": `{name}` at position {position} from {old} to {new}");
            }
        }
        self.note(Change::Changed, nodes, detail);
    }

    fn reference(&mut self, nodes: [u32; 2], features: [Option<FeatureId>; 2]) {
        let Some((side, id)) = Self::either(features) else { return };
        let schema = self.graphs[side].model.schema();
        let (feature, name) = (&schema[id], &schema[id].name);
        let targets = [0, 1].map(|side| {
            let graph = &self.graphs[side];
            let field =
                graph.plan(nodes[side]).references.iter().find(|field| Some(field.id) == features[side]);
            let edges =
                graph.edges[nodes[side]].iter().filter(|edge| field.is_some_and(|field| edge.is_of(field)));
            edges.map(|edge| edge.node).collect::<Vec<_>>()
        });
        let [(kept, mut lost), (new_order, mut gained)] = [0, 1].map(|side| {
            let mut available = HashMap::<u32, usize>::new();
            targets[1 - side].iter().for_each(|&target| *available.entry(target).or_default() += 1);
            targets[side].iter().partition::<Vec<u32>, _>(|&&target| {
                let count = available.get_mut(&self.partners[side][target as usize]);
                count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
            })
        });
        // A child that comes or goes is reported itself, and so is one end of each two-way link.
        let is_reported_at_other_end = feature.opposite.is_some_and(|other| {
            schema.is_saved(other) && (schema[other].is_many(), other) < (feature.is_many(), id)
        });
        if feature.containment || is_reported_at_other_end {
            lost.retain(|&target| !self.graphs[0].is_own(target));
            gained.retain(|&target| !self.graphs[1].is_own(target));
        }
        let [lost, gained] = [(0, lost), (1, gained)].map(|(side, targets)| {
            (!targets.is_empty())
                .then(|| listed(targets.into_iter().map(|target| self.describe(side, target))))
        });
        let change = match (lost, gained) {
            (Some(lost), Some(gained)) if feature.is_many() => {
                Some(format!("loses {lost} and gains {gained}"))
            }
            (Some(lost), Some(gained)) => Some(format!("from {lost} to {gained}")),
            (Some(lost), None) => Some(format!("loses {lost}")),
            (None, gained) => gained.map(|gained| format!("gains {gained}")),
        };
        if let Some(change) = change {
            self.note(Change::Changed, nodes, format!(": `{name}` {change}"));
        }
        let is_displaced = |&(&old, &new): &(&u32, &u32)| self.partners[0][old as usize] != new;
        if let Some((&old, &new)) = kept.iter().zip(&new_order).find(is_displaced).filter(|_| feature.ordered)
        {
            let (old, new) = (self.describe(0, old), self.describe(0, self.partners[1][new as usize]));
            self.note(Change::Reordered, nodes, format!(": `{name}` now has {new} before {old}"));
        }
    }
}

/// An attribute's value or values.
fn shown(graph: &Graph<'_>, object: ObjId, feature: Option<FeatureId>) -> String {
    let Some(id) = feature else { return "nothing".into() };
    let (declared, mut values) = (&graph.model.schema()[id], each_shown(graph, object, id));
    if declared.is_many() {
        format!("[{}]", listed(values.into_iter()))
    } else if declared.unsettable && !graph.model.is_set(object, id) {
        "unset".into()
    } else {
        values.pop().unwrap_or("null".into())
    }
}

fn each_shown(graph: &Graph<'_>, object: ObjId, feature: FeatureId) -> Vec<String> {
    let model = graph.model;
    match model.decimals(&graph.spellings, object, feature) {
        Some(decimals) => decimals.into_iter().map(String::from).collect(),
        None => model.list(object, feature).map(|value| model.show(feature, value)).collect(),
    }
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(SHOWN);
    let shown: Vec<String> =
        items.take(SHOWN).chain((more > 0).then(|| format!("and {more} more"))).collect();
    shown.join(", ")
}
