//! The graphs of a model, with their guards and statements checked and ready to execute.

use crate::action::{Parser, Scope};
use crate::code::{Address, Delivery, Expr, Statement, Type};
use crate::code::{Signature, Variable};
use crate::instance::{Body, Code, Edge, Event, Instance, Node, interned};
use crate::translation::Translation;
use crate::translation::stga::{self, Outcome};
use crate::{Mailboxes, Result};
use backchain::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// The instances of a model, each as a symbolic transition graph with a mailbox.
pub struct System {
    pub(crate) charts: crate::translation::chart::Model,
    pub(crate) instances: Vec<Instance>,
    /// The name of each transition, and of each guarded flow.
    pub(crate) transitions: Vec<String>,
    pub(crate) strings: Vec<String>,
}

/// The places of objects in their lists.
type Places = HashMap<backchain::ObjId, usize>;

impl System {
    /// Reads a `.uml` file, translates it, and checks its guards and effects.
    pub fn load(path: impl AsRef<Path>, mailboxes: &Mailboxes) -> Result<System> {
        let charts = crate::uml::read(path.as_ref(), mailboxes)?;
        let model = Translation::run(&charts)?.model;
        let graphs: Vec<_> = stga::Graph::all(&model).collect();
        let mut places = Places::new();
        for graph in &graphs {
            places.extend(graph.nodes(&model).map(Into::into).zip(0..));
            places.extend(graph.events(&model).map(Into::into).zip(0..));
            places.extend(graph.bodies(&model).map(Into::into).zip(0..));
        }
        let mut transitions = Vec::new();
        let instances =
            graphs.iter().map(|&graph| instance(&model, graph, &places, &mut transitions)).collect();
        let mut system = System { charts, instances, transitions, strings: vec![String::new()] };
        for (index, &graph) in graphs.iter().enumerate() {
            let bodies = graph.bodies(&model).map(|body| system.body(&model, index, body, &places));
            system.instances[index].bodies = bodies.collect::<Result<_>>()?;
        }
        for (sender, to) in system.connections() {
            system.instances[to.instance].events[to.event].is_input &= sender == to.instance;
        }
        Ok(system)
    }

    /// Lets the environment send the events that the instances send to each other, and private ones.
    #[must_use]
    pub fn opened(mut self) -> System {
        let events = self.instances.iter_mut().flat_map(|instance| &mut instance.events);
        events.for_each(|event| event.is_input = event.is_handled);
        self
    }

    fn body(&mut self, model: &stga::Model, index: usize, body: stga::Body, places: &Places) -> Result<Body> {
        let (instance, place) = (&self.instances[index], places[&body.object_id()]);
        let event = body.event(model).map(|event| places[&event.object_id()]);
        let scope = Scope { instances: &self.instances, instance: index, event, strings: &mut self.strings };
        let parser = Parser::new(scope, body.owner(model), body.text(model));
        let is_guard =
            instance.nodes.iter().flat_map(|node| &node.edges).any(|edge| edge.guard == Some(place));
        let initialised = instance.initial.iter().find(|&&(_, initial)| initial == place);
        let code = match (body.start(model), initialised) {
            _ if body.is_unknown(model) => Code::Unknown,
            (Some(start), _) => Code::Activity(places[&start.object_id()]),
            (_, Some(&(slot, _))) => match &instance.slots[slot].ty {
                Type::Unsupported(_) => Code::Value(Expr::Constant(0)),
                ty => Code::Value(parser.value(ty)?),
            },
            _ if is_guard => Code::Value(parser.value(&Type::Boolean)?),
            _ => Code::Statements(parser.statements()?),
        };
        Ok(Body { owner: body.owner(model).into(), code })
    }

    pub(crate) fn event(&self, address: Address) -> &Event {
        &self.instances[address.instance].events[address.event]
    }

    /// Every event that something takes.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = Address> {
        let counts = self.instances.iter().map(|instance| instance.events.len()).enumerate();
        let all =
            counts.flat_map(|(instance, count)| (0..count).map(move |event| Address { instance, event }));
        all.filter(|&address| self.event(address).is_handled)
    }

    /// Each sender, with an event that it may send.
    fn connections(&self) -> BTreeSet<(usize, Address)> {
        let mut connections = BTreeSet::new();
        for (sender, instance) in self.instances.iter().enumerate() {
            for body in &instance.bodies {
                let Code::Statements(statements) = &body.code else { continue };
                for statement in statements {
                    let Statement::Invoke(invocation) = statement else { continue };
                    connections.extend(invocation.delivery.addresses().iter().map(|&to| (sender, to)));
                }
            }
        }
        connections
    }

    /// Some instances, with all whose messages can lead to one for them.
    pub(crate) fn with_suppliers(&self, mut instances: BTreeSet<usize>) -> BTreeSet<usize> {
        let connections = self.connections();
        while let Some(&(sender, _)) = connections
            .iter()
            .find(|(sender, to)| instances.contains(&to.instance) && !instances.contains(sender))
        {
            instances.insert(sender);
        }
        instances
    }

    /// Whether an action is in another language, and so might send anything.
    pub(crate) fn has_unknown_actions(&self) -> bool {
        self.instances.iter().any(|instance| {
            let actions = instance.nodes.iter().flat_map(|node| &node.edges).flat_map(|edge| &edge.actions);
            let methods = instance.events.iter().flat_map(|event| &event.method);
            actions.chain(methods).any(|&body| matches!(instance.bodies[body].code, Code::Unknown))
        })
    }
}

impl Delivery {
    /// The events that it causes.
    pub fn addresses(&self) -> &[Address] {
        match self {
            Delivery::Post(addresses) => addresses,
            Delivery::Call(address) => std::slice::from_ref(address),
            Delivery::Local(_) => &[],
        }
    }
}

fn variable(model: &stga::Model, variable: stga::Variable) -> Variable {
    let literals: Vec<String> = variable.literals(model).map(Into::into).collect();
    let ty = match variable.r#type(model) {
        name if !literals.is_empty() => Type::Enumeration(name.into(), literals),
        "Integer" => Type::Integer,
        "Boolean" => Type::Boolean,
        "String" => Type::Text,
        name => Type::Unsupported(name.into()),
    };
    Variable { name: variable.name(model).into(), ty }
}

fn signature(model: &stga::Model, event: stga::Event) -> Signature {
    Signature {
        name: event.name(model).into(),
        is_signal: event.is_signal(model),
        parameters: event.parameters(model).map(|each| variable(model, each)).collect(),
        result: event.result(model).map(|each| variable(model, each)),
    }
}

/// An instance, as yet without its bodies.
fn instance(
    model: &stga::Model,
    graph: stga::Graph,
    places: &Places,
    transitions: &mut Vec<String>,
) -> Instance {
    let of_body = |body: stga::Body| places[&body.object_id()];
    let of_node = |node: Option<stga::Node>| node.map_or(0, |node| places[&node.object_id()]);
    let mut edge = |edge: stga::Edge| Edge {
        transition: Some(edge.transition(model))
            .filter(|name| !name.is_empty())
            .map(|name| interned(transitions, name.to_string())),
        outcome: edge.outcome(model),
        target: of_node(edge.target(model)),
        event: edge.event(model).map(|event| places[&event.object_id()]),
        guard: edge.guard(model).map(of_body),
        blockers: edge.blockers(model).map(of_body).collect(),
        actions: edge.actions(model).map(of_body).collect(),
    };
    let nodes: Vec<Node> = graph
        .nodes(model)
        .map(|node| Node {
            name: node.name(model).into(),
            role: node.role(model),
            edges: node.edges(model).map(&mut edge).collect(),
        })
        .collect();
    let mut slots: Vec<_> = graph.variables(model).map(|each| variable(model, each)).collect();
    let (attributes, mut parameters) = (slots.len(), Vec::new());
    let events = graph.events(model).enumerate().map(|(index, event)| {
        let signature = signature(model, event);
        let takes = |edge: &Edge| {
            edge.event == Some(index) && !matches!(edge.outcome, Outcome::Ignore | Outcome::Reject)
        };
        let is_handled = nodes.iter().flat_map(|node| &node.edges).any(takes);
        Event {
            slots: signature
                .parameters
                .iter()
                .map(|each| attributes + interned(&mut parameters, each.clone()))
                .collect(),
            signature,
            rank: event.rank(model),
            method: event.method(model).map(of_body),
            is_handled,
            is_input: is_handled && !event.is_private(model),
        }
    });
    let events = events.collect();
    slots.extend(parameters);
    let initial = graph
        .variables(model)
        .enumerate()
        .filter_map(|(slot, each)| Some((slot, of_body(each.initial(model)?))));
    let peer = |link: stga::Link| (!link.is_ambiguous(model)).then(|| link.peer(model).to_string());
    let mailbox = graph.mailbox(model);
    Instance {
        name: graph.name(model).into(),
        root: of_node(graph.root(model)),
        nodes,
        slots,
        attributes,
        initial: initial.collect(),
        events,
        outputs: graph.outputs(model).map(|event| signature(model, event)).collect(),
        links: graph.links(model).map(|link| (link.name(model).to_string(), peer(link))).collect(),
        bodies: Vec::new(),
        capacity: mailbox.map_or(0, |mailbox| mailbox.capacity(model) as usize),
        ages: mailbox.is_some_and(|mailbox| mailbox.ages(model)),
    }
}

impl Instance {
    /// Its transitions, some more than once.
    pub fn transitions(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().flat_map(|node| &node.edges).filter_map(|edge| edge.transition)
    }
}
