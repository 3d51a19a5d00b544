//! Triggers that UML tells apart, though a message of the chart has only a name: those on different ports,
//! and those for different signals or operations of one name.

use super::inheritance::{lineage, regions_within, with_parts};
use super::pending::Pending;
use super::{Reader, uml};
use crate::translation::chart::{self, Cause};
use backchain::prelude::*;
use std::collections::HashSet;

/// The signal that a trigger waits for, unless it is a call, and its ports.
type Origin = (Option<uml::Signal>, Vec<uml::Property>);

/// Where the messages of a name come from, if a trigger takes them.
fn origin(source: &uml::Model, trigger: uml::Trigger, name: &str) -> Option<Origin> {
    let event = trigger.event(source)?;
    let mut namesakes =
        uml::Signal::all(source).chain(event.signal(source)).filter(|it| it.name(source) == name);
    let signal = match event.signal(source) {
        Some(general) => Some(namesakes.find(|&it| lineage(source, it.into()).contains(&general.into()))?),
        None if event.cast::<uml::AnyReceiveEvent>(source).is_some() => namesakes.next(),
        None => event.operation(source).filter(|it| it.name(source) == name).map(|_| None)?,
    };
    Some((signal, trigger.port(source).collect()))
}

/// A transition may repeat a trigger that it inherits.
fn origins(source: &uml::Model, pending: &Pending, name: &str) -> HashSet<Origin> {
    let triggers = pending.layers.iter().flat_map(|it| it.trigger(source));
    triggers.filter_map(|trigger| origin(source, trigger, name)).collect()
}

impl Reader<'_> {
    /// Whether to defer an event by name would hold back a message that the deferral does not mean.
    pub(super) fn defers_too_much(&self, deferral: uml::Trigger, event: chart::Event) -> bool {
        let (source, name) = (self.source, event.name(self.out));
        let Some((signal, ports)) = origin(source, deferral, name) else { return false };
        let machines = self.instance.machine.into_iter().flat_map(|it| with_parts(source, it));
        let transitions =
            machines.flat_map(|it| regions_within(source, it)).flat_map(|it| it.transition(source));
        let mut taken =
            transitions.flat_map(|it| it.trigger(source)).filter_map(|it| origin(source, it, name));
        taken.any(|other| other.0 != signal || !ports.is_empty() && other.1 != ports)
    }

    /// For each transition, the events on which it competes with one that waits for another message of that name.
    pub(super) fn confusable(&self, all: &[Pending], events: &[Vec<chart::Event>]) -> Vec<Vec<chart::Event>> {
        let are_active_together = |one, other| {
            self.lineage(one).contains(&other)
                || self.lineage(other).contains(&one)
                || self.parting(one, other).is_some()
        };
        let mut found = vec![Vec::new(); all.len()];
        for event in self.chart.events(self.out).filter(|it| it.cause(self.out) == Cause::Message) {
            let takers: Vec<_> = (0..all.len())
                .filter(|&place| events[place].contains(&event))
                .map(|place| (place, origins(self.source, &all[place], event.name(self.out))))
                .filter(|(_, origins)| !origins.is_empty())
                .collect();
            for (place, own) in &takers {
                let is_rival = |(other, theirs): &(usize, HashSet<Origin>)| {
                    own != theirs && are_active_together(all[*place].ends[0], all[*other].ends[0])
                };
                found[*place].extend(takers.iter().any(is_rival).then_some(event));
            }
        }
        found
    }
}
