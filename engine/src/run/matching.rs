//! The first phase: finds each rule's matches, makes their objects, and settles who claims what.

use super::firing::{Frame, Matches, SEVERAL, UNMATCHED};
use super::trace::Block;
use crate::evaluate::{Cx, Items, Val};
use crate::{Failure, FailureKind};
use backchain_lang::core::{Making, RuleId, Side, Trigger};
use backchain_model::{Model, ObjId};
use fixedbitset::FixedBitSet;

/// The search for one rule's matches.
pub(super) struct Search<'s, 'a> {
    pub matches: &'s Matches<'a>,
    pub rule: RuleId,
    /// The variables, in the order in which their objects are chosen.
    pub order: &'s [usize],
}

impl<'a> Search<'_, 'a> {
    fn frame(&self) -> Frame<'a> {
        Frame::from_elem(Val::Null, self.order.len())
    }

    fn domain(&self, cx: &Cx<'a>, depth: usize, frame: &Frame<'a>) -> Items<'a> {
        let domain = cx
            .root(self.matches.layout.rules[self.rule.index()].first_root + self.order[depth], frame)
            .items();
        domain.map_or_else(
            || {
                cx.fail(
                    self.rule,
                    None,
                    frame,
                    FailureKind::Invalid,
                    "what a source element ranges over is invalid".into(),
                );
                Items::Values(&[])
            },
            |(_, items)| items,
        )
    }

    /// What the first variable ranges over.
    pub fn start(&self, cx: &Cx<'a>) -> Items<'a> {
        let first = self.domain(cx, 0, &self.frame());
        cx.keep(&[first.as_kind(backchain_lang::core::Kind::Sequence)])[0]
            .items()
            .map_or(first, |(_, kept)| kept)
    }

    /// The tuples, end to end, that pass the guard and start with one of some objects.
    pub fn tuples(&self, cx: &Cx<'a>, first: Items<'a>) -> Vec<ObjId> {
        let mut found = Vec::with_capacity(first.len());
        let rule = &self.matches.module[self.rule];
        match first {
            Items::Objects(_, all)
                if self.order.len() == 1 && rule.guard == backchain_lang::core::Expr::boolean(true) =>
            {
                found.extend_from_slice(all)
            }
            _ => self.extend(cx, 0, first, &mut self.frame(), &mut found),
        }
        found
    }

    fn extend(
        &self,
        cx: &Cx<'a>,
        depth: usize,
        choices: Items<'a>,
        frame: &mut Frame<'a>,
        found: &mut Vec<ObjId>,
    ) {
        let (guard, variable) = (self.matches.layout.rules[self.rule.index()].guard, self.order[depth]);
        let (is_last, mut region) = (depth + 1 == self.order.len(), cx.region());
        for choice in choices.iter() {
            frame[variable] = choice;
            if !is_last {
                self.extend(cx, depth + 1, self.domain(cx, depth + 1, frame), frame, found);
                cx.admits(found.len());
            } else if cx.passes(self.rule, guard, frame) {
                frame.iter().for_each(|value| {
                    found.extend(if let Val::Object(_, object) = value { Some(*object) } else { None })
                });
            }
            if cx.has_stopped() {
                return;
            }
            cx.sweep(&mut region, &mut []);
        }
    }

    /// Puts tuples in the order that they would have if the variables had been taken as declared.
    pub fn sort(&self, source: &Model, tuples: &mut Vec<ObjId>) {
        if self.order.is_sorted() {
            return;
        }
        let ranks = ranks(source);
        let mut sorted: Vec<&[ObjId]> = tuples.chunks(self.order.len()).collect();
        sorted.sort_by(|a, b| {
            a.iter().map(|each| ranks[each.index()]).cmp(b.iter().map(|each| ranks[each.index()]))
        });
        *tuples = sorted.concat();
    }
}

/// By object, its place in document order.
pub(super) fn ranks(model: &Model) -> Vec<u32> {
    let mut ranks = vec![0; model.len()];
    model.document_order().iter().zip(0..).for_each(|(object, rank)| ranks[object.index()] = rank);
    ranks
}

/// What the rules so far have claimed.
pub(super) struct Claims {
    claimed: FixedBitSet,
    /// By source object.
    pub defaults: Vec<u32>,
    pub dropped: Vec<ObjId>,
}

impl Claims {
    pub fn new(source: &Model, refining: bool) -> Claims {
        let defaults =
            if refining { (0..source.len() as u32).collect() } else { vec![UNMATCHED; source.len()] };
        Claims { claimed: FixedBitSet::with_capacity(source.len()), defaults, dropped: Vec::new() }
    }

    /// Makes the objects of a rule's matches, and records them.
    pub fn settle<'a>(
        &mut self,
        cx: &Cx<'a>,
        matches: &Matches<'a>,
        id: RuleId,
        tuples: Vec<ObjId>,
        target: &mut Model,
    ) -> Result<(), Failure> {
        let (rule, layout) = (&matches.module[id], &matches.layout.rules[id.index()]);
        let is_direct = rule.gives_default() && layout.pattern.is_some() && !layout.keeps;
        let width = layout.pattern.as_ref().map_or(0, Vec::len) as u32;
        let mut block = Block {
            rule: id,
            sides: layout.sides.clone(),
            tuples,
            first: target.len() as u32,
            width,
            ends: Vec::new(),
            keeps: layout.keeps,
            is_direct,
        };
        let values = |tuple: &[ObjId]| {
            layout
                .sides
                .iter()
                .zip(tuple)
                .map(|(&side, &object)| Val::Object(side, object))
                .collect::<Frame<'a>>()
        };
        let too_many =
            |cause: backchain_model::ModelError| Failure::new(FailureKind::Resource, cause.to_string());
        if let Some(pattern) = &layout.pattern {
            target.raw_add_pattern(pattern, block.len()).map_err(too_many)?;
        } else {
            cx.binder.borrow_mut().next = block.first;
            let firings: Vec<_> = (0..block.len())
                .map_while(|index| cx.create(matches, id, &values(block.tuple(index))))
                .collect();
            cx.outcome()?;
            cx.binder
                .borrow_mut()
                .log
                .created
                .drain(..)
                .try_for_each(|class| target.raw_add(class).map(drop))
                .map_err(too_many)?;
            block.ends = firings.iter().map(|firing| firing.ids[1]).collect();
            matches.irregular[id.index()].get_or_init(|| firings);
        }
        let rivals = || {
            matches.matched().filter(|other| {
                matches.module[other.rule].trigger == Trigger::Claiming && other.sides == block.sides
            })
        };
        let (is_single, has_rivals) = (block.sides == [Side::Source], rivals().next().is_some());
        for index in
            (0..block.len()).filter(|_| rule.trigger == Trigger::Claiming && (is_single || has_rivals))
        {
            let tuple = block.tuple(index);
            if (!is_single || self.claimed.put(tuple[0].index()))
                && let Some(rival) = rivals().find(|other| matches.find(other, tuple).is_some())
            {
                let message = format!(
                    "the rules `{}` and `{}` claim the same match",
                    matches.module[rival.rule].name, rule.name
                );
                cx.fail(id, None, &values(tuple), FailureKind::Conflict, message);
                return cx.outcome();
            }
            match rule.creations.first().filter(|_| is_single).map(|first| &first.making) {
                Some(Making::One) => self.defaults[tuple[0].index()] = block.ids(index).start,
                Some(Making::Each(_)) => self.defaults[tuple[0].index()] = SEVERAL,
                Some(Making::Keep) | None => {}
            }
        }
        if rule.drops {
            self.dropped.extend(block.tuples.iter().step_by(block.sides.len()));
        }
        matches.blocks[id.index()].get_or_init(|| block);
        Ok(())
    }

    /// Takes away the copies of dropped objects, as default targets.
    pub fn finish(&mut self) -> Vec<u32> {
        for object in &self.dropped {
            if self.defaults[object.index()] == object.0 {
                self.defaults[object.index()] = UNMATCHED;
            }
        }
        std::mem::take(&mut self.defaults)
    }
}
