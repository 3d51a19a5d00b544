//! States and transitions.

use super::behaviours::guard_text;
use super::{Reader, names, refuse, uml};
use crate::Result;
use crate::translation::chart::{self, Kind};
use backchain::prelude::*;
use std::collections::HashMap;

/// How deeply states may be nested.
const MAX_NESTING: usize = 64;

/// What has been seen of a machine.
#[derive(Default)]
struct Parts {
    vertices: HashMap<uml::Vertex, chart::Vertex>,
    transitions: Vec<uml::Transition>,
    initials: Vec<uml::Vertex>,
}

impl Reader<'_> {
    /// The vertex at which a machine starts.
    pub(super) fn machine(&mut self, machine: uml::StateMachine) -> Result<chart::Vertex> {
        let (source, mut parts) = (self.source, Parts::default());
        if let Some(point) = machine.connection_point(source).next() {
            return refuse(source, point, "entry and exit points are not supported");
        }
        if machine.extended_state_machine(source).len() > 0 {
            return refuse(source, machine, "inheritance is not supported");
        }
        let start = self.regions(machine.into(), machine.region(source).collect(), &[], &mut parts)?;
        let Some(start) = start else { return refuse(source, machine, "it has no initial state") };
        for &transition in &parts.transitions {
            self.transitions(transition, start, &parts)?;
        }
        match parts.initials.iter().find(|initial| parts.vertices[initial].outgoing(self.out).len() == 0) {
            Some(&initial) => refuse(source, initial, "an initial state needs an outgoing transition"),
            None => Ok(start),
        }
    }

    /// Reads the region of a machine or a state, and gives its initial vertex.
    fn regions(
        &mut self,
        owner: uml::NamedElement,
        regions: Vec<uml::Region>,
        around: &[chart::Vertex],
        parts: &mut Parts,
    ) -> Result<Option<chart::Vertex>> {
        let (source, mut initial) = (self.source, None);
        let region = match regions[..] {
            [] => return Ok(None),
            _ if around.len() > MAX_NESTING => return refuse(source, owner, "states are nested too deeply"),
            [region] => region,
            _ => return refuse(source, owner, "parallel regions are not supported"),
        };
        parts.transitions.extend(region.transition(source));
        for element in region.subvertex(source) {
            let kind = match element.cast::<uml::Pseudostate>(source).map(|it| it.kind(source)) {
                None if element.cast::<uml::FinalState>(source).is_some() => Kind::Final,
                None => Kind::State,
                Some("" | "initial") => Kind::Initial,
                Some("choice") => Kind::Branch,
                Some(kind) => return refuse(source, element, &format!("the kind `{kind}` is not supported")),
            };
            let vertex = self.vertex(&names::of_vertex(source, element.into()), kind);
            parts.vertices.insert(element, vertex);
            if let Some(&parent) = around.last() {
                vertex.set_parent(self.out, parent);
            }
            if kind == Kind::Initial {
                parts.initials.push(element);
                if initial.replace(vertex).is_some() {
                    return refuse(source, owner, "it has several initial states");
                }
            }
            if let Some(state) = element.cast::<uml::State>(source) {
                self.state(state, vertex)?;
                let inside = [around, &[vertex]].concat();
                if let Some(first) =
                    self.regions(state.into(), state.region(source).collect(), &inside, parts)?
                {
                    vertex.set_initial(self.out, first);
                }
            }
        }
        Ok(initial)
    }

    fn state(&mut self, state: uml::State, vertex: chart::Vertex) -> Result<()> {
        let source = self.source;
        let unsupported = [
            (state.do_activity(source).is_some(), "do activities"),
            (state.submachine(source).is_some(), "submachines"),
            (state.connection_point(source).len() > 0, "entry and exit points"),
        ];
        if let Some((_, what)) = unsupported.into_iter().find(|&(is_used, _)| is_used) {
            return refuse(source, state, &format!("{what} are not supported"));
        }
        if let Some(entry) = state.entry(source) {
            let body =
                self.behaviour(entry, &format!("the entry action of `{}`", state.name(source)), None)?;
            vertex.set_entry(self.out, body);
        }
        if let Some(exit) = state.exit(source) {
            let body = self.behaviour(exit, &format!("the exit action of `{}`", state.name(source)), None)?;
            vertex.set_exit(self.out, body);
        }
        for trigger in state.deferrable_trigger(source) {
            let event = self.trigger(trigger, state.into())?;
            vertex.add_defers(self.out, event);
        }
        Ok(())
    }

    fn trigger(&mut self, trigger: uml::Trigger, owner: uml::NamedElement) -> Result<chart::Event> {
        let source = self.source;
        let Some(event) = trigger.event(source) else {
            return refuse(source, owner, "its trigger has no call event or signal event");
        };
        let signal = event.signal(source);
        if let Some(signal) = signal.filter(|signal| signal.generalization(source).len() > 0) {
            return refuse(source, signal, "inheritance is not supported");
        }
        let element = event.operation(source).map(uml::NamedElement::from).or(signal.map(Into::into));
        match element.filter(|element| !element.name(source).is_empty()) {
            Some(element) => Ok(self.event(element)),
            None => {
                let user = owner.name(source);
                refuse(
                    source,
                    event,
                    &format!("`{user}` can only be triggered by a named operation or signal"),
                )
            }
        }
    }

    /// One transition of the chart for each trigger.
    fn transitions(&mut self, element: uml::Transition, start: chart::Vertex, parts: &Parts) -> Result<()> {
        let source = self.source;
        let ends =
            [element.source(source), element.target(source)].map(|end| parts.vertices.get(&end?).copied());
        let [Some(from), Some(to)] = ends else {
            return refuse(source, element, "both of its ends must be vertices of its own machine");
        };
        let mut events = Vec::new();
        for trigger in element.trigger(source) {
            events.push(Some(self.trigger(trigger, element.into())?));
        }
        events.dedup();
        if from == start && !events.is_empty() {
            // An object waits here until it is created.
            from.set_kind(self.out, Kind::State);
        }
        let (kind, from_kind) = (element.kind(source), from.kind(self.out));
        let is_internal = kind == "internal";
        let mistakes = [
            (kind == "local", "local transitions are not supported"),
            (
                is_internal && (from != to || events.is_empty()),
                "an internal transition needs a trigger, and one state",
            ),
            (from_kind == Kind::Final, "nothing can leave a final state"),
            (
                from_kind != Kind::State && !events.is_empty(),
                "a transition from a pseudostate cannot have a trigger",
            ),
            (to == start || to.kind(self.out) == Kind::Initial, "nothing can enter an initial state"),
        ];
        if let Some((_, why)) = mistakes.into_iter().find(|&(is_made, _)| is_made) {
            return refuse(source, element, why);
        }
        let name = self.names.get(&element.object_id()).map_or("", String::as_str);
        let guard = match element.guard(source).or(element.pre_condition(source)) {
            Some(constraint) => constraint.specification(source).and_then(|value| guard_text(source, value)),
            None => Some("true".into()),
        };
        for event in if events.is_empty() { vec![None] } else { events } {
            let transition = self.transition(name, [from, to], guard.clone(), event);
            transition.set_is_internal(self.out, is_internal);
            if let Some(event) = event {
                transition.set_event(self.out, event);
            }
            if let Some(effect) = element.effect(source) {
                let effect = self.behaviour(effect, &format!("the effect of `{name}`"), event)?;
                transition.set_effect(self.out, effect);
            }
        }
        Ok(())
    }
}
