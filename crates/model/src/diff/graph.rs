//! A model as a graph: a node for each object, labelled by its class and attributes, and an edge for
//! each link. It holds everything that is compared, and nothing else.

use std::ops::Index;

use hashbrown::HashMap;

use super::hash::{hash, mix};
use crate::file::Addresses;
use crate::{ClassId, FeatureId, FeatureType, Model, ObjId, Slot, Spellings};

/// In place of a node.
pub(super) const NONE: u32 = u32::MAX;

/// Numbers the names of classes and features alike in the models being compared.
#[derive(Default)]
pub(super) struct Names(HashMap<String, u32>);

impl Names {
    fn number(&mut self, name: &str) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry_ref(name).or_insert(next)
    }
}

/// A link, as seen from one of its ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    /// The number of the feature's name times four, plus the flags below.
    pub kind: u32,
    /// Its place in an ordered feature, or 0.
    pub position: u32,
    /// The other end.
    pub node: u32,
}

impl Edge {
    const CONTAINMENT: u32 = 1;
    const INCOMING: u32 = 2;

    pub fn is_of(self, field: &Field) -> bool {
        self.kind / 4 == field.name
    }

    pub fn is_containment(self) -> bool {
        self.kind & Self::CONTAINMENT != 0
    }
}

/// The edges of each node.
pub(super) struct Adjacency {
    starts: Vec<usize>,
    edges: Vec<Edge>,
}

impl Adjacency {
    pub fn new() -> Self {
        Self { starts: vec![0], edges: Vec::new() }
    }

    /// Adds the next node.
    pub fn push(&mut self, edges: impl IntoIterator<Item = Edge>) {
        self.edges.extend(edges);
        self.starts.push(self.edges.len());
    }

    /// The graphs side by side, each numbered after the last, with every edge at both of its ends.
    pub fn two_way(graphs: &[Graph<'_>]) -> Self {
        let each_end = |visit: &mut dyn FnMut(u32, Edge)| {
            let mut first = 0;
            for graph in graphs {
                for node in graph.nodes() {
                    for &edge in &graph.edges[node] {
                        let (from, to) = (first + node, first + edge.node);
                        visit(from, Edge { node: to, ..edge });
                        visit(to, Edge { kind: edge.kind | Edge::INCOMING, node: from, ..edge });
                    }
                }
                first += graph.len() as u32;
            }
        };
        let mut starts = vec![0; graphs.iter().map(Graph::len).sum::<usize>() + 2];
        each_end(&mut |node, _| starts[node as usize + 2] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut edges = vec![Edge::default(); starts.pop().unwrap_or(0)];
        each_end(&mut |node, edge| {
            edges[starts[node as usize + 1]] = edge;
            starts[node as usize + 1] += 1;
        });
        Self { starts, edges }
    }
}

impl Index<u32> for Adjacency {
    type Output = [Edge];

    #[inline]
    fn index(&self, node: u32) -> &[Edge] {
        &self.edges[self.starts[node as usize]..self.starts[node as usize + 1]]
    }
}

/// A feature that is compared.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub id: FeatureId,
    /// The number of its name.
    pub name: u32,
    hash: u64,
}

/// The features that are compared in the objects of a class. Fields are in order of name.
#[derive(Default)]
pub(super) struct Plan {
    /// The number of its qualified name.
    pub name: u32,
    hash: u64,
    pub attributes: Vec<Field>,
    pub references: Vec<Field>,
}

impl Plan {
    fn new(model: &Model, class: ClassId, names: &mut Names, with_values: bool) -> Self {
        let schema = model.schema();
        let name = format!("{}#{}", schema[schema[class].package].namespace(), schema[class].name);
        let mut features = schema.all_features(class).to_vec();
        features.retain(|&id| schema.is_saved(id) || schema[id].containment || model.hosts().contains(&id));
        features.retain(|&id| with_values || schema[id].target().is_some());
        features.sort_by_key(|&id| &schema[id].name);
        let field = |id: FeatureId| Field {
            id,
            name: names.number(&schema[id].name),
            hash: hash(schema[id].name.as_bytes()),
        };
        let (references, attributes) =
            features.into_iter().map(field).partition(|field| schema[field.id].target().is_some());
        Self { name: names.number(&name), hash: hash(name.as_bytes()), attributes, references }
    }
}

/// The nodes are the model's own objects in document order, then those of other files that it names.
pub(super) struct Graph<'m> {
    pub model: &'m Model,
    pub spellings: Spellings<'m>,
    /// By node.
    pub objects: Vec<ObjId>,
    /// By object, its node.
    pub node_of: Vec<u32>,
    /// How many nodes are the model's own.
    pub own: usize,
    pub edges: Adjacency,
    /// By node, a hash of its label that does not depend on how names are numbered.
    pub hashes: Vec<u64>,
    /// By number, the hash of a feature's name.
    name_hashes: Vec<u64>,
    plans: Vec<Plan>,
    labels: Vec<u8>,
    label_starts: Vec<usize>,
}

impl<'m> Graph<'m> {
    pub fn new(model: &'m Model, names: &mut Names, with_values: bool) -> Self {
        let schema = model.schema();
        let plan = |class| match model.rows(class) {
            0 => Plan::default(),
            _ => Plan::new(model, class, names, with_values),
        };
        let plans: Vec<Plan> = schema.classes().map(plan).collect();
        let mut name_hashes = vec![0; names.0.len()];
        for field in plans.iter().flat_map(|plan| &plan.references) {
            name_hashes[field.name as usize] = field.hash;
        }
        let objects = model.document_order().to_vec();
        let mut node_of = vec![NONE; model.len()];
        objects.iter().zip(0..).for_each(|(object, node)| node_of[object.index()] = node);
        let mut graph = Self {
            model,
            spellings: model.spellings(),
            own: objects.len(),
            hashes: Vec::with_capacity(objects.len()),
            objects,
            node_of,
            edges: Adjacency::new(),
            name_hashes,
            plans,
            labels: Vec::new(),
            label_starts: vec![0],
        };
        model.document_order().iter().for_each(|&object| graph.add_label(object, with_values));
        graph.add_edges();
        graph
    }

    fn add_label(&mut self, object: ObjId, with_values: bool) {
        let model = self.model;
        let plan = &self.plans[model.class_of(object).index()];
        let document = model.container(object).is_none().then(|| model.document_of(object));
        let document = document.filter(|&number| !model.documents()[number].on_demand).unwrap_or(0) as u32;
        self.labels.extend([plan.name.to_le_bytes(), document.to_le_bytes()].as_flattened());
        let mut whole = mix(plan.hash, document.into());
        // The versions of UML differ in which attributes can be set to their default, and that means nothing.
        let schema = model.schema();
        let is_plain = |id: FeatureId| {
            schema[id].unsettable
                && schema.is_uml(schema[id].owner)
                && !schema[id].is_many()
                && model.get(object, id) == schema.default_of(id)
        };
        for field in
            plan.attributes.iter().filter(|field| model.is_set(object, field.id) && !is_plain(field.id))
        {
            self.labels.extend(field.name.to_le_bytes());
            let start = self.labels.len();
            encode(model, &self.spellings, object, field.id, &mut self.labels);
            whole = mix(whole, field.hash ^ hash(&self.labels[start..]));
        }
        if with_values && !model.markup(object).is_empty() {
            let text = text(model, object);
            self.labels
                .extend(text.iter().flat_map(|text| NONE.to_le_bytes().into_iter().chain(text.bytes())));
            whole = text.map_or(whole, |text| mix(whole, hash(text.as_bytes())));
        }
        self.hashes.push(whole);
        self.label_starts.push(self.labels.len());
    }

    fn add_edges(&mut self) {
        let (model, schema) = (self.model, self.model.schema());
        let (mut addresses, mut outside) = (None, HashMap::new());
        for &object in model.document_order() {
            for field in &self.plans[model.class_of(object).index()].references {
                let feature = &schema[field.id];
                let is_guest =
                    |target: ObjId| !model.hosts().is_empty() && model.holds(object, field.id, target);
                let is_compared =
                    |&&target: &&ObjId| feature.containment || !feature.transient || is_guest(target);
                for (&target, position) in
                    model.references(object, field.id).iter().filter(is_compared).zip(0..)
                {
                    let node = &mut self.node_of[target.index()];
                    if *node == NONE {
                        let addresses = addresses.get_or_insert_with(|| Addresses::new(model));
                        *node = *outside.entry(addresses.absolute(target)).or_insert_with_key(|address| {
                            self.labels.extend(NONE.to_le_bytes().iter().chain(address.as_bytes()));
                            self.label_starts.push(self.labels.len());
                            self.hashes.push(hash(address.as_bytes()));
                            self.objects.push(target);
                            self.objects.len() as u32 - 1
                        });
                    }
                    let holds = (feature.containment || is_guest(target)) && (*node as usize) < self.own;
                    self.edges.edges.push(Edge {
                        kind: field.name * 4 + u32::from(holds) * Edge::CONTAINMENT,
                        position: if feature.ordered { position } else { 0 },
                        node: *node,
                    });
                }
            }
            self.edges.push([]);
        }
        (self.own..self.len()).for_each(|_| self.edges.push([]));
    }

    pub fn len(&self) -> usize {
        self.objects.len()
    }

    pub fn nodes(&self) -> std::ops::Range<u32> {
        0..self.len() as u32
    }

    pub fn is_own(&self, node: u32) -> bool {
        (node as usize) < self.own
    }

    pub fn object(&self, node: u32) -> ObjId {
        self.objects[node as usize]
    }

    /// The node that contains one of the model's own.
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.node_of[self.model.container(self.object(node))?.index()])
    }

    pub fn plan(&self, node: u32) -> &Plan {
        &self.plans[self.model.class_of(self.object(node)).index()]
    }

    /// Bytes that are the same exactly when the classes and attributes are.
    #[inline]
    pub fn label(&self, node: u32) -> &[u8] {
        &self.labels[self.label_starts[node as usize]..self.label_starts[node as usize + 1]]
    }

    /// A hash of an edge's feature that does not depend on how names are numbered.
    #[inline]
    pub fn feature_hash(&self, edge: Edge) -> u64 {
        self.name_hashes[edge.kind as usize / 4]
    }

    /// One attribute's part of a label; empty if it is not set.
    pub fn value(&self, node: u32, feature: Option<FeatureId>) -> Vec<u8> {
        let (object, mut bytes) = (self.object(node), Vec::new());
        if let Some(feature) = feature.filter(|&feature| self.model.is_set(object, feature)) {
            encode(self.model, &self.spellings, object, feature, &mut bytes);
        }
        bytes
    }
}

/// The words between an element's children, if it has any.
pub(super) fn text(model: &Model, object: ObjId) -> Option<String> {
    let text: String = model.mixed_text(object).collect();
    Some(text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")).filter(|words| !words.is_empty())
}

/// A decimal in the one form that all its spellings share: its significant digits, and the place of its point.
fn normalised(decimal: &str) -> String {
    let (number, exponent) =
        decimal.trim_end_matches(['d', 'D', 'f', 'F']).split_once(['e', 'E']).unwrap_or((decimal, "0"));
    let digits: String = number.chars().filter(char::is_ascii_digit).collect();
    let decimals =
        number.split_once('.').map_or(0, |(_, rest)| rest.bytes().filter(u8::is_ascii_digit).count());
    let significant = digits.trim_start_matches('0');
    let point =
        exponent.parse::<i128>().unwrap_or(0).saturating_add(significant.len() as i128 - decimals as i128);
    match significant.trim_end_matches('0') {
        _ if digits.is_empty() => decimal.into(),
        "" => "0".into(),
        digits => format!("{}.{digits}e{point}", if number.starts_with('-') { "-" } else { "" }),
    }
}

/// Appends an attribute's values, so that different values never give the same bytes.
#[inline]
fn encode<'m>(model: &'m Model, spellings: &Spellings<'m>, object: ObjId, id: FeatureId, out: &mut Vec<u8>) {
    if let Some(decimals) = model.decimals(spellings, object, id) {
        let mut decimals: Vec<String> = decimals.iter().map(|decimal| normalised(decimal) + " ").collect();
        if !model.schema()[id].ordered {
            decimals.sort_unstable();
        }
        return out.extend([7].into_iter().chain(decimals.concat().bytes()).chain([0]));
    }
    let (schema, values) = (model.schema(), model.list(object, id));
    let one = |value: Slot<'_>, out: &mut Vec<u8>| {
        let (tag, number, text) = match (value, &schema[id].ty) {
            (Slot::Boolean(value), _) => (1, value.into(), ""),
            (Slot::Integer(value), _) => (2, value as u64, ""),
            (Slot::Real(value), _) => (3, if value.is_nan() { u64::MAX } else { value.to_bits() }, ""),
            (Slot::String(text), _) => (4, text.len() as u64, text),
            (Slot::Enum(position), &FeatureType::Enum(id)) => {
                let name = &*schema[id].literals[position as usize].name;
                (5, name.len() as u64, name)
            }
            _ => (6, 0, ""),
        };
        out.push(tag);
        out.extend(number.to_le_bytes());
        out.extend_from_slice(text.as_bytes());
    };
    if schema[id].ordered || values.len() < 2 {
        values.for_each(|value| one(value, out));
    } else {
        let mut encoded = vec![Vec::new(); values.len()];
        values.zip(&mut encoded).for_each(|(value, bytes)| one(value, bytes));
        encoded.sort_unstable();
        out.extend(encoded.concat());
    }
    out.push(0);
}

/// The fields of two lists that have the same name, and those that only one list has.
pub(super) fn align(first: &[Field], second: &[Field]) -> Vec<[Option<FeatureId>; 2]> {
    let mut rest = second.to_vec();
    let mut aligned = Vec::new();
    for field in first {
        let other = rest.iter().position(|other| other.name == field.name);
        aligned.push([Some(field.id), other.map(|position| rest.remove(position).id)]);
    }
    aligned.extend(rest.iter().map(|field| [None, Some(field.id)]));
    aligned
}
