//! One state machine, with the graph that it runs as.

use crate::code::{Expr, Signature, Statement, Variable};
use crate::translation::stga::{Outcome, Role};
use std::collections::HashMap;

pub struct Event {
    pub signature: Signature,
    /// Where its arguments go.
    pub slots: Vec<usize>,
    pub rank: i64,
    pub method: Option<usize>,
    /// Whether a transition, a method or a deferral ever takes it.
    pub is_handled: bool,
    /// Whether the environment may send it.
    pub is_input: bool,
}

/// A guard, an action or an initial value.
pub struct Body {
    pub owner: String,
    pub code: Code,
}

pub enum Code {
    Unknown,
    Value(Expr),
    Statements(Vec<Statement>),
    /// The node at which it starts.
    Activity(usize),
}

pub struct Edge {
    /// The index of its transition's name.
    pub transition: Option<usize>,
    pub outcome: Outcome,
    pub target: usize,
    pub event: Option<usize>,
    pub guard: Option<usize>,
    pub blockers: Vec<usize>,
    pub actions: Vec<usize>,
}

pub struct Node {
    pub name: String,
    pub role: Role,
    pub edges: Vec<Edge>,
}

pub struct Instance {
    pub name: String,
    pub root: usize,
    pub nodes: Vec<Node>,
    /// The attributes, and then the parameters of the events.
    pub slots: Vec<Variable>,
    pub attributes: usize,
    /// Each attribute that has an initial value, with its body.
    pub initial: Vec<(usize, usize)>,
    pub events: Vec<Event>,
    pub outputs: Vec<Signature>,
    /// The peer of each link: empty for the environment, and `None` if it could be several.
    pub links: HashMap<String, Option<String>>,
    pub bodies: Vec<Body>,
    pub capacity: usize,
    pub ages: bool,
}

/// The place of an item in a list, to which it is added if it is new.
pub fn interned<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
