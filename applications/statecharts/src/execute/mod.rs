//! Symbolic execution of one step: a message from the environment, and all that follows from it.

mod actions;
pub mod path;
pub mod terms;

use crate::code::{Address, Type};
use crate::instance::{Code, Edge};
use crate::system::System;
use crate::translation::stga::{Outcome, Role};
use path::{Fault, Message, Path};
use std::cell::Cell;
use std::collections::{HashMap, VecDeque};
use std::time::Instant;
use terms::{Oracle, int};
use z3::SatResult;
use z3::ast::{Ast, Bool, Int};

/// How many edges one step may take, over all its paths.
const MAX_EDGES: usize = 20_000;
/// How many conditions one path of a step may gather.
const MAX_CONDITIONS: usize = 100;
/// How often a summary goes round a loop before it forgets the variables.
const UNROLLED: usize = 3;

/// How much of the system takes part.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// One instance. What it sends to others is only recorded, and their answers are arbitrary.
    Alone(usize),
    /// The same, but what it sends to itself is only recorded too, and loops are widened.
    Summary(usize),
}

pub struct Executor<'s> {
    pub system: &'s System,
    pub extent: Extent,
    pub oracle: Oracle,
    deadline: Instant,
    edges_left: Cell<usize>,
}

/// Applies a piece of behaviour to each path that has not failed.
fn each<'s>(paths: Vec<Path<'s>>, mut go: impl FnMut(Path<'s>) -> Vec<Path<'s>>) -> Vec<Path<'s>> {
    paths
        .into_iter()
        .flat_map(|path| if path.record.fault.is_some() { vec![path] } else { go(path) })
        .collect()
}

impl<'s> Executor<'s> {
    pub fn new(system: &'s System, extent: Extent, deadline: Instant) -> Self {
        Executor { system, extent, oracle: Oracle::new(), deadline, edges_left: Cell::new(0) }
    }

    pub fn includes(&self, instance: usize) -> bool {
        match self.extent {
            Extent::Whole => true,
            Extent::Alone(only) | Extent::Summary(only) => only == instance,
        }
    }

    /// Whether the deadline has passed, so that paths are cut short.
    pub fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    fn summarises(&self) -> bool {
        matches!(self.extent, Extent::Summary(_))
    }

    /// Every way in which the system can start.
    pub fn boot(&self) -> Vec<Path<'s>> {
        self.edges_left.set(MAX_EDGES);
        let included = || (0..self.system.instances.len()).filter(|&instance| self.includes(instance));
        let mut paths = vec![Path::unborn(self.system)];
        for instance in included() {
            for &(slot, body) in &self.system.instances[instance].initial {
                paths = each(paths, |path| self.initialise(instance, slot, body, path));
            }
        }
        for instance in included() {
            paths = each(paths, |path| self.start(instance, path));
        }
        self.drain(paths)
    }

    /// Takes an instance to its first state, unless it has been there.
    fn start(&self, instance: usize, mut path: Path<'s>) -> Vec<Path<'s>> {
        let node = path.objects[instance].node;
        if self.system.instances[instance].nodes[node].role != Role::Transient {
            return vec![path];
        }
        path.busy.push(instance);
        let mut paths = self.walk(instance, node, None, false, path);
        for path in &mut paths {
            path.busy.pop();
        }
        paths
    }

    /// Every outcome of a message with arbitrary arguments.
    pub fn step(&self, mut path: Path<'s>, to: Address) -> Vec<Path<'s>> {
        let parameters = &self.system.event(to).signature.parameters;
        let arguments = parameters.iter().map(|parameter| path.fresh(&parameter.ty)).collect();
        self.step_with(path, to, arguments)
    }

    /// Every outcome of a message with these arguments.
    pub fn step_with(&self, mut path: Path<'s>, to: Address, arguments: Vec<Int>) -> Vec<Path<'s>> {
        self.edges_left.set(MAX_EDGES);
        path.record.arguments.clone_from(&arguments);
        let mut paths = self.take(to.instance, self.message(to, arguments), usize::MAX, path);
        // A message that is taken at once needs no room, but one that is deferred does.
        let capacity = self.system.instances[to.instance].capacity;
        for path in paths.iter_mut().filter(|path| path.objects[to.instance].mail.len() > capacity) {
            path.record.fault = Some(Fault::Overflow(to.instance));
        }
        self.drain(paths)
    }

    fn message(&self, to: Address, arguments: Vec<Int>) -> Message {
        Message { event: to.event, arguments, rank: self.system.event(to).rank, is_deferred: false }
    }

    /// Handles a message that is out of the mailbox. If it is deferred, it goes back to `place`.
    fn take(&self, instance: usize, message: Message, place: usize, mut path: Path<'s>) -> Vec<Path<'s>> {
        if self.system.instances[instance].ages {
            let dated = path.objects[instance].mail.iter_mut().filter(|waiting| waiting.rank != i64::MAX);
            dated.for_each(|waiting| waiting.rank = (waiting.rank - 1).max(0));
        }
        let mut paths = self.dispatch(instance, &message, path);
        for path in paths.iter_mut().filter(|path| path.is_deferred) {
            let mail = &mut path.objects[instance].mail;
            mail.insert(place.min(mail.len()), Message { is_deferred: true, ..message.clone() });
        }
        paths
    }

    /// Runs until no mailbox has anything to give. The first instance that has mail goes first.
    fn drain(&self, paths: Vec<Path<'s>>) -> Vec<Path<'s>> {
        let (mut pending, mut done) = (VecDeque::from(paths), Vec::new());
        while let Some(mut path) = pending.pop_front() {
            let ready = path.objects.iter().enumerate().filter_map(|(instance, object)| {
                let waiting = object.mail.iter().enumerate().filter(|(_, message)| !message.is_deferred);
                Some((instance, waiting.min_by_key(|(_, message)| message.rank)?.0))
            });
            let ready: Vec<_> = ready.collect();
            let (Some(&(instance, place)), None) = (ready.first(), &path.record.fault) else {
                done.push(path);
                continue;
            };
            path.record.is_race |= ready.len() > 1;
            let (message, result) = (path.objects[instance].mail.remove(place), path.record.result.take());
            for mut next in self.take(instance, message, place, path) {
                next.record.result.clone_from(&result);
                pending.push_back(next);
            }
        }
        done
    }

    /// One instance's run to completion on one message.
    fn dispatch(&self, index: usize, message: &Message, mut path: Path<'s>) -> Vec<Path<'s>> {
        let instance = &self.system.instances[index];
        for (&slot, argument) in instance.events[message.event].slots.iter().zip(&message.arguments) {
            path.objects[index].slots[slot] = argument.clone();
        }
        path.is_deferred = false;
        path.busy.push(index);
        let mut paths = self.walk(index, path.objects[index].node, Some(message.event), false, path);
        for path in &mut paths {
            path.busy.pop();
            path.objects[index].slots[instance.attributes..].fill(int(0));
        }
        paths
    }

    /// Follows edges from a node until the instance waits again, or until an activity ends.
    fn walk(
        &self,
        index: usize,
        from: usize,
        event: Option<usize>,
        is_activity: bool,
        path: Path<'s>,
    ) -> Vec<Path<'s>> {
        let instance = &self.system.instances[index];
        let (mut pending, mut done) = (VecDeque::from([(from, event, path, Vec::new())]), Vec::new());
        while let Some((node, event, mut path, mut trail)) = pending.pop_front() {
            if path.record.fault.is_some() || path.has_returned {
                done.push(path);
                continue;
            }
            if event.is_none() && instance.nodes[node].role != Role::Transient {
                if !is_activity {
                    path.objects[index].node = node;
                }
                done.push(path);
                continue;
            }
            if self.summarises() {
                let visits = trail.iter().filter(|&&seen| seen == node).count();
                trail.push(node);
                if visits > UNROLLED {
                    done.push(path.failed(Fault::Subsumed));
                    continue;
                } else if visits == UNROLLED {
                    path.objects[index].slots =
                        instance.slots.iter().map(|slot| path.fresh(&slot.ty)).collect();
                }
            }
            let is_long = self.edges_left.get() == 0 || path.record.conditions.len() > MAX_CONDITIONS;
            if is_long || self.is_late() {
                done.push(path.failed(Fault::Cut));
                continue;
            }
            self.edges_left.set(self.edges_left.get() - 1);
            for (edge, path) in self.choose(index, node, event, path) {
                let Some(edge) = edge else {
                    let name = &instance.nodes[node].name;
                    done.push(
                        path.failed(Fault::Error(format!(
                            "no guard holds at `{name}` of `{}`",
                            instance.name
                        ))),
                    );
                    continue;
                };
                let paths = self.cross(index, edge, is_activity, path);
                pending.extend(paths.into_iter().map(|path| (edge.target, None, path, trail.clone())));
            }
        }
        done
    }

    fn cross(&self, index: usize, edge: &'s Edge, is_activity: bool, mut path: Path<'s>) -> Vec<Path<'s>> {
        let instance = &self.system.instances[index];
        path.record.fired.extend(edge.transition);
        match (edge.outcome, edge.event) {
            (Outcome::Defer, _) => path.is_deferred = true,
            (Outcome::Reject, Some(event)) => {
                path.record.rejected.push(&instance.events[event].signature.name)
            }
            (Outcome::Fire | Outcome::Serve, Some(_)) => {
                path.record.is_progress |= edge.outcome == Outcome::Fire;
                path.objects[index].mail.iter_mut().for_each(|message| message.is_deferred = false);
            }
            _ => {}
        }
        edge.actions.iter().fold(vec![path], |paths, &body| {
            let mut paths = each(paths, |path| self.perform(index, body, path));
            paths.iter_mut().for_each(|path| path.has_returned &= is_activity);
            paths
        })
    }

    /// The edges that can be taken from a node, each with its path. `None` is for when none can.
    fn choose(
        &self,
        index: usize,
        node: usize,
        event: Option<usize>,
        mut path: Path<'s>,
    ) -> Vec<(Option<&'s Edge>, Path<'s>)> {
        let instance = &self.system.instances[index];
        let edges: Vec<_> = instance.nodes[node].edges.iter().filter(|edge| edge.event == event).collect();
        let mut guards: HashMap<usize, Bool> = HashMap::new();
        for &place in edges.iter().flat_map(|edge| edge.guard.iter().chain(&edge.blockers)) {
            let body = &instance.bodies[place];
            guards.entry(place).or_insert_with(|| match &body.code {
                Code::Value(guard) => {
                    let slots = &path.objects[index].slots;
                    terms::defined(guard, slots) & terms::truth(guard, slots)
                }
                _ => path.unknown(&body.owner, &Type::Integer, true).ne(int(0)),
            });
        }
        let enabled = edges.iter().map(|&edge| {
            let literals = edge.blockers.iter().map(|blocker| guards[blocker].not());
            let literals: Vec<_> = literals.chain(edge.guard.map(|guard| guards[&guard].clone())).collect();
            (edge, Bool::and(&literals).simplify())
        });
        let enabled: Vec<_> = enabled.filter(|(_, condition)| self.is_possible(&path, condition)).collect();
        let is_total = edges.iter().any(|edge| edge.guard.is_none());
        let mut choices = Vec::new();
        for (place, (edge, condition)) in enabled.iter().enumerate() {
            let rivals = enabled.iter().enumerate().filter(|&(other, (rival, _))| {
                other != place && !self.summarises() && edge.guard.is_some() && rival.guard.is_some()
            });
            let mut alone = Some(condition.clone());
            for (_, (rival, rivalry)) in rivals {
                let Some(so_far) = &alone else { break };
                if let Some(mut both) = self.assuming(&path, so_far & rivalry) {
                    both.record.overlaps.push([edge.transition, rival.transition]);
                    choices.push((Some(*edge), both));
                    alone = Some((so_far & rivalry.not()).simplify())
                        .filter(|rest| self.is_possible(&path, rest));
                }
            }
            choices.extend(alone.map(|condition| (Some(*edge), with(&path, condition))));
        }
        if !is_total {
            let any: Vec<_> = enabled.iter().map(|(_, condition)| condition.clone()).collect();
            choices.extend(self.assuming(&path, Bool::or(&any).not()).map(|stuck| (None, stuck)));
        }
        choices
    }

    /// What the solver cannot decide counts as possible, so that no behaviour is lost.
    fn is_possible(&self, path: &Path<'s>, condition: &Bool) -> bool {
        condition
            .as_bool()
            .unwrap_or_else(|| self.oracle.check(path.constraints().chain([condition])) != SatResult::Unsat)
    }

    /// The path on which a condition holds, if there can be one.
    fn assuming(&self, path: &Path<'s>, condition: Bool) -> Option<Path<'s>> {
        let condition = condition.simplify();
        self.is_possible(path, &condition).then(|| with(path, condition))
    }
}

fn with<'s>(path: &Path<'s>, condition: Bool) -> Path<'s> {
    let mut path = path.clone();
    path.record.conditions.extend(condition.as_bool().is_none().then_some(condition));
    path
}
