//! The first phase: finds each rule's matches, makes their objects, and settles who claims what.

use crate::evaluate::firing::{Frame, SEVERAL, UNMATCHED};
use crate::evaluate::record::Matches;
use crate::evaluate::{Cx, Items, Val};
use crate::rules::layout::RuleLayout;
use crate::rules::warming::{BATCH, warm};
use crate::trace::Block;
use crate::{Failure, FailureKind};
use backchain_lang::core::{Making, Rule, RuleId, Side, Trigger};
use backchain_lang::plan::Choice;
use backchain_model::{Model, ObjId};
use smallvec::SmallVec;

/// The search for one rule's matches.
pub(super) struct Search<'s, 'a> {
    pub matches: &'s Matches<'a>,
    pub rule: RuleId,
    /// The variables, in the order in which their objects are chosen.
    pub order: &'s [Choice],
}

impl<'a> Search<'_, 'a> {
    fn frame(&self) -> Frame<'a> {
        Frame::from_elem(Val::Null, self.order.len())
    }

    /// What a variable ranges over: a collection, one object, or `null` for none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn domain(&self, cx: &Cx<'a>, layout: &RuleLayout, choice: Choice, frame: &[Val<'a>]) -> Val<'a> {
        match cx.root(layout.first_root + choice.variable, frame) {
            only @ (Val::Object(..) | Val::Null) if choice.is_single => only,
            all @ (Val::Objects(..) | Val::Values(..)) => all,
            _ => {
                cx.fail(
                    self.rule,
                    None,
                    frame,
                    FailureKind::Invalid,
                    "what a source element ranges over is invalid".into(),
                );
                Val::Null
            }
        }
    }

    /// What the first variable ranges over.
    pub fn start(&self, cx: &Cx<'a>) -> Items<'a> {
        let first =
            self.domain(cx, &self.matches.layout.rules[self.rule.index()], self.order[0], &self.frame());
        cx.kept(first).items().map_or(Items::Values(&[]), |(_, kept)| kept)
    }

    /// The tuples, end to end, that pass the guard and start with one of some objects.
    pub fn tuples(&self, cx: &Cx<'a>, first: Items<'a>) -> Vec<ObjId> {
        if let (Items::Objects(side, all), [_]) = (first, self.order) {
            return self.singles(cx, side, all);
        }
        let mut found = Vec::with_capacity(first.len() * self.order.len());
        let mut batch = Vec::new();
        self.choose(cx, 0, &vec![ObjId(0); self.order.len()], first, &mut batch, &mut found);
        self.extend(cx, 1, &mut batch, &mut found);
        if !self.order.is_sorted_by_key(|choice| choice.variable) {
            self.sort(cx.model(Side::Source), &mut found);
        }
        found
    }

    fn singles(&self, cx: &Cx<'a>, side: Side, all: &[ObjId]) -> Vec<ObjId> {
        let (layout, mut found) = (&self.matches.layout.rules[self.rule.index()], all.to_vec());
        if layout.is_unguarded {
            return found;
        }
        // Writing every object, and advancing only past those that pass, avoids an unpredictable branch.
        let (mut count, mut region) = (0, cx.region());
        for batch in all.chunks(BATCH) {
            warm(cx.model(Side::Source), batch, 1, &layout.reads[0]);
            for &object in batch.iter().take_while(|_| !cx.has_stopped()) {
                found[count] = object;
                count += usize::from(cx.passes(self.rule, layout.guard, &[Val::Object(side, object)]));
                // SAFETY: only ids outlive the turn.
                unsafe { cx.sweep(&mut region, &mut []) };
            }
        }
        found.truncate(count);
        found
    }

    /// Adds a tuple to a batch with each choice for its next variable. A full batch goes on to the next.
    #[inline]
    fn choose(
        &self,
        cx: &Cx<'a>,
        depth: usize,
        tuple: &[ObjId],
        choices: Items<'_>,
        batch: &mut Vec<ObjId>,
        found: &mut Vec<ObjId>,
    ) {
        for choice in choices.iter().take_while(|_| cx.spends(1)) {
            let Val::Object(_, chosen) = choice else { continue };
            let variable = self.order[depth].variable;
            batch.extend(
                tuple.iter().enumerate().map(|(at, &held)| if at == variable { chosen } else { held }),
            );
            if batch.len() == BATCH * tuple.len() {
                self.extend(cx, depth + 1, batch, found);
                batch.clear();
            }
        }
    }

    /// Completes a batch of tuples, of which `depth` variables have been chosen.
    fn extend(&self, cx: &Cx<'a>, depth: usize, tuples: &mut [ObjId], found: &mut Vec<ObjId>) {
        let (layout, width) = (&self.matches.layout.rules[self.rule.index()], self.order.len());
        let reads =
            |choice: Choice| layout.reads[0].iter().filter(move |read| read.variable == choice.variable);
        warm(cx.model(Side::Source), tuples, width, reads(self.order[depth - 1]));
        if depth == width && layout.is_unguarded {
            found.extend_from_slice(tuples);
        } else {
            // An object that is the only choice is taken on the spot, unless it is worth reading ahead.
            let (chosen, open) = self.order.split_at(depth);
            let forced =
                open.iter().take_while(|&&choice| choice.is_single && reads(choice).next().is_none());
            let (forced, open) = open.split_at(forced.count());
            let (mut frame, mut batch, mut region) = (self.frame(), Vec::new(), cx.region());
            let frame = &mut frame[..];
            for tuple in tuples.chunks_exact_mut(width).take_while(|_| !cx.has_stopped()) {
                for &Choice { variable, .. } in chosen {
                    frame[variable] = Val::Object(layout.sides[variable], tuple[variable]);
                }
                let is_whole = forced.iter().all(|&choice| {
                    let Val::Object(side, only) = self.domain(cx, layout, choice, frame) else {
                        return false;
                    };
                    (frame[choice.variable], tuple[choice.variable]) = (Val::Object(side, only), only);
                    true
                });
                if is_whole && let Some(&next) = open.first() {
                    let domain = [self.domain(cx, layout, next, frame)];
                    let choices = domain[0].items().map_or(Items::Values(&domain), |(_, all)| all);
                    self.choose(cx, width - open.len(), tuple, choices, &mut batch, found);
                } else if is_whole && (layout.is_unguarded || cx.passes(self.rule, layout.guard, frame)) {
                    found.extend_from_slice(tuple);
                }
                // SAFETY: only ids outlive the turn.
                unsafe { cx.sweep(&mut region, &mut []) };
            }
            if !batch.is_empty() {
                self.extend(cx, width - open.len() + 1, &mut batch, found);
            }
        }
        cx.admits(found.len());
    }

    /// Puts tuples in the order that they would have if the variables had been taken as declared. The
    /// first always is.
    fn sort(&self, source: &Model, tuples: &mut [ObjId]) {
        let (width, mut rest) = (self.order.len(), tuples);
        while let Some(&first) = rest.first() {
            let count = rest.iter().step_by(width).take_while(|&&other| other == first).count();
            let (group, later) = rest.split_at_mut(count * width);
            if count > 1 {
                let ranks = self.matches.ranks.get_or_init(|| ranks(source));
                let ranked: SmallVec<[_; 32]> =
                    group.iter().map(|&each| (ranks[each.index()], each)).collect();
                let mut sorted: SmallVec<[_; 16]> = ranked.chunks(width).collect();
                sorted.sort_unstable();
                group
                    .iter_mut()
                    .zip(sorted.into_iter().flatten())
                    .for_each(|(place, (_, object))| *place = *object);
            }
            rest = later;
        }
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
    claimed: Vec<bool>,
    /// By source object.
    pub defaults: Vec<u32>,
    pub dropped: Vec<ObjId>,
}

impl Claims {
    pub fn new(source: &Model, refining: bool) -> Claims {
        let defaults =
            if refining { (0..source.len() as u32).collect() } else { vec![UNMATCHED; source.len()] };
        Claims { claimed: vec![false; source.len()], defaults, dropped: Vec::new() }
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
            end: 0,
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
        block.end = target.len() as u32;
        let rival = |tuple| rivals().find(|other| matches.find(other, tuple).is_some());
        let mut tuples = (0..block.len()).map(|index| block.tuple(index));
        let contested = match (rule.trigger, &block.sides[..]) {
            (Trigger::Claiming, [Side::Source]) => {
                self.claim(&block, rule).and_then(|index| tuples.nth(index))
            }
            (Trigger::Claiming, _) if rivals().next().is_some() => {
                tuples.find(|tuple| rival(tuple).is_some())
            }
            _ => None,
        };
        if let Some(tuple) = contested {
            let other = &matches.module[rival(tuple).map_or(id, |other| other.rule)].name;
            let message = format!("the rules `{other}` and `{}` claim the same match", rule.name);
            cx.fail(id, None, &values(tuple), FailureKind::Conflict, message);
            return cx.outcome();
        }
        if rule.drops {
            self.dropped.extend(block.tuples.iter().step_by(block.sides.len()));
        }
        matches.blocks[id.index()].get_or_init(|| block);
        Ok(())
    }

    /// Claims single source objects, and gives them their default targets. Finds the first that is taken.
    fn claim(&mut self, block: &Block, rule: &Rule) -> Option<usize> {
        let (objects, defaults) = (block.tuples.iter().map(|object| object.index()), &mut self.defaults[..]);
        match rule.creations.first().map(|first| &first.making) {
            Some(Making::One) => objects
                .clone()
                .enumerate()
                .for_each(|(index, object)| defaults[object] = block.ids(index).start),
            Some(Making::Each(_)) => objects.clone().for_each(|object| defaults[object] = SEVERAL),
            Some(Making::Keep) | None => {}
        }
        objects.into_iter().position(|object| std::mem::replace(&mut self.claimed[object], true))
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
