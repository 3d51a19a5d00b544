//! The firings of a run so far, and the questions that expressions ask of them.

use super::record::{Firing, Matches, Members};
use crate::evaluate::{Cx, Val, grouped};
use crate::rules::layout::RunLayout;
use crate::trace::Block;
use backchain_lang::core::{CreationId, Kind, Module, Side, deeper};
use backchain_model::{ClassId, ObjId};
use hashbrown::HashTable;
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};

/// In place of a default target: the object has none.
pub(crate) const UNMATCHED: u32 = u32::MAX;

/// In place of a default target: the object has a sequence of them.
pub(crate) const SEVERAL: u32 = u32::MAX - 1;

pub(crate) type Frame<'a> = SmallVec<[Val<'a>; 8]>;

/// How a target object came about.
pub(crate) struct Origin<'a> {
    pub(crate) firing: Firing<'a>,
    index: usize,
    position: usize,
}

impl<'a> Origin<'a> {
    pub fn creation(&self) -> CreationId {
        CreationId { rule: self.firing.rule, index: self.index }
    }

    pub fn argument(&self, index: usize) -> Val<'a> {
        let Firing { arity, frame, loops, .. } = self.firing;
        match (index.checked_sub(arity), loops.get(self.index).and_then(|all| all.items())) {
            (None, _) => frame[index],
            (Some(0), Some((_, elements))) => elements.at(self.position),
            (Some(1), Some(_)) => Val::Integer(self.position as i64 + 1),
            _ => Val::Invalid,
        }
    }

    pub fn sibling(&self, index: usize) -> Val<'a> {
        self.firing.frame.get(self.firing.arity + index).copied().unwrap_or(Val::Invalid)
    }
}

impl<'a> Matches<'a> {
    pub(crate) fn new(module: &'a Module, layout: &'a RunLayout) -> Self {
        fn table<T>(module: &Module) -> Vec<OnceLock<T>> {
            module.rules.iter().map(|_| OnceLock::new()).collect()
        }
        Matches {
            module,
            layout,
            blocks: Arc::new(table(module)),
            irregular: table(module),
            defaults: OnceLock::new(),
            outside: OnceLock::new(),
            by_tuple: table(module),
            by_member: module.rules.iter().map(|_| Default::default()).collect(),
            ranks: OnceLock::new(),
        }
    }

    /// Each rule that has been matched.
    pub(crate) fn matched(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter_map(OnceLock::get)
    }

    /// The firing of a matched rule for a tuple.
    pub(crate) fn find(&self, block: &Block, tuple: &[ObjId]) -> Option<usize> {
        if let [only] = *tuple {
            return self.holding(block, block.sides[0], only).next();
        }
        let hash = |tuple: &[ObjId]| {
            Val::hashed_together(0, tuple.iter().map(|&object| Val::Object(Side::Source, object)))
        };
        let table = self.by_tuple[block.rule.index()].get_or_init(|| {
            let mut table = HashTable::with_capacity(block.len());
            (0..block.len() as u32).for_each(|index| {
                _ = table.insert_unique(hash(block.tuple(index as usize)), index, |&other| {
                    hash(block.tuple(other as usize))
                })
            });
            table
        });
        table.find(hash(tuple), |&index| block.tuple(index as usize) == tuple).map(|&index| index as usize)
    }

    fn find_values(&self, block: &Block, tuple: &[Val<'a>]) -> Option<usize> {
        let objects = tuple.iter().zip(&block.sides).map(|(value, side)| {
            if let Val::Object(found, object) = value { (found == side).then_some(*object) } else { None }
        });
        self.find(block, &objects.collect::<Option<SmallVec<[ObjId; 4]>>>()?)
    }

    /// The default targets of a source object that has a sequence of them.
    fn several(&self, object: ObjId) -> Val<'a> {
        let mut givers = self
            .matched()
            .filter(|block| self.module[block.rule].gives_default() && block.sides == [Side::Source]);
        givers.find_map(|block| Some(self.made(block, self.find(block, &[object])?, 0))).unwrap_or(Val::Null)
    }

    /// The tuple of a firing, and what it made.
    fn frame(&self, block: &Block, index: usize) -> Frame<'a> {
        if let Some(firings) = self.irregular[block.rule.index()].get() {
            return Frame::from_slice(firings[index].frame);
        }
        let mut frame =
            Frame::from_elem(Val::Null, block.sides.len() + self.module[block.rule].creations.len());
        block.fill(index, &mut frame);
        frame
    }

    #[inline]
    fn made(&self, block: &Block, firing: usize, creation: usize) -> Val<'a> {
        match (self.irregular[block.rule.index()].get(), creation.checked_sub(block.keeps.into())) {
            (Some(firings), _) => firings[firing].frame[block.sides.len() + creation],
            (None, Some(offset)) => Val::Object(Side::Target, ObjId(block.ids(firing).start + offset as u32)),
            (None, None) => Val::Object(Side::Target, block.tuple(firing)[0]),
        }
    }

    /// The firings of a matched rule whose tuples hold an object, in order.
    #[inline]
    fn holding(&self, block: &Block, side: Side, object: ObjId) -> impl Iterator<Item = usize> {
        let members =
            self.by_member[block.rule.index()][side as usize].get_or_init(|| Members::new(block, side));
        let at = object.index().wrapping_sub(members.first);
        let ends = members.starts.get(at..at.saturating_add(2)).unwrap_or(&[0, 0]);
        members.firings[ends[0] as usize..ends[1] as usize].iter().map(|entry| entry.1 as usize)
    }
}

impl Members {
    fn new(block: &Block, side: Side) -> Members {
        let mut entries = Vec::with_capacity(block.len());
        for index in 0..block.len() {
            block.members(index, side).for_each(|object| entries.push((object.0, index as u32)));
        }
        let ids = entries.iter().map(|entry| entry.0 as usize);
        let (first, last) = (ids.clone().min().unwrap_or(0), ids.max().unwrap_or(0));
        let (starts, firings) = grouped(&entries, last - first + 1, |entry| entry.0 as usize - first);
        Members { first, starts, firings }
    }
}

impl<'a> Cx<'a> {
    #[inline]
    pub(crate) fn made(&self, creations: &[CreationId], tuple: &[Val<'a>]) -> Val<'a> {
        let Some(matches) = &self.shared.matches else { return Val::Invalid };
        let found = creations.iter().find_map(|creation| {
            let block = matches.blocks[creation.rule.index()].get()?;
            let firing = match (tuple, matches.defaults.get()) {
                ([Val::Object(Side::Source, object)], Some(defaults)) if block.is_direct => {
                    let first =
                        Some(defaults[object.index()]).filter(|first| block.all_ids().contains(first))?;
                    return Some(Val::Object(Side::Target, ObjId(first + creation.index as u32)));
                }
                (&[Val::Object(side, object)], _) => matches.holding(block, side, object).next()?,
                _ => matches.find_values(block, tuple)?,
            };
            Some(matches.made(block, firing, creation.index))
        });
        found.unwrap_or(Val::Null)
    }

    pub(crate) fn traced(&self, creations: &[CreationId], value: Val<'a>) -> Val<'a> {
        let (Some(matches), Val::Object(side, object)) = (&self.shared.matches, value) else {
            return Val::Values(Kind::Sequence, &[]);
        };
        let mut all = SmallVec::<[ObjId; 8]>::new();
        for (creation, block) in creations
            .iter()
            .filter_map(|creation| Some((creation, matches.blocks[creation.rule.index()].get()?)))
        {
            for firing in matches.holding(block, side, object) {
                match matches.made(block, firing, creation.index) {
                    Val::Object(_, made) => all.push(made),
                    Val::Objects(_, _, made) => all.extend_from_slice(made),
                    _ => {}
                }
            }
        }
        if creations.len() > 1 {
            all.sort_unstable();
        }
        Val::Objects(Kind::Sequence, Side::Target, self.slice(all.iter().copied()))
    }

    /// The default target of a source object: an object, a sequence of them, or `null`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn default_target(&self, matches: &Matches<'a>, object: ObjId) -> Val<'a> {
        match matches.defaults.get().map_or(UNMATCHED, |defaults| defaults[object.index()]) {
            UNMATCHED => Val::Null,
            SEVERAL => matches.several(object),
            id => Val::Object(Side::Target, ObjId(id)),
        }
    }

    pub(crate) fn resolved(&self, value: Val<'a>) -> Val<'a> {
        match (value, value.items(), &self.shared.matches) {
            (Val::Object(Side::Source, object), _, Some(matches)) => self.default_target(matches, object),
            (_, Some((kind, items)), _) => self.collection(
                kind,
                &items.iter().map(|item| deeper(|| self.resolved(item))).collect::<Frame<'a>>(),
            ),
            _ => value,
        }
    }

    fn firing_of(&self, object: ObjId) -> Option<Firing<'a>> {
        let matches = self.shared.matches.as_ref()?;
        let among = |firings: &[Firing<'a>]| {
            firings.get(firings.partition_point(|firing| firing.ids[1] <= object.0)).copied()
        };
        let is_copy = matches.module.refining && object.index() < self.model(Side::Source).len();
        let (block, index) = if is_copy {
            matches
                .matched()
                .filter(|block| block.keeps)
                .find_map(|block| Some((block, matches.find(block, &[object])?)))?
        } else if let Some(block) = matches.matched().find(|block| block.all_ids().contains(&object.0)) {
            (block, block.firing_of(object.0))
        } else {
            return among(&self.binder.borrow().lazy);
        };
        if let Some(firings) = matches.irregular[block.rule.index()].get() {
            return Some(firings[index]);
        }
        let (frame, ids) = (matches.frame(block, index), block.ids(index));
        Some(Firing {
            rule: block.rule,
            ids: [ids.start, ids.end],
            arity: block.sides.len(),
            frame: self.slice(frame.into_iter()),
            loops: &[],
        })
    }

    pub(crate) fn origin(&self, value: Val<'a>) -> Option<Origin<'a>> {
        let Val::Object(Side::Target, object) = value else { return None };
        let firing = self.firing_of(object)?;
        firing.frame[firing.arity..].iter().enumerate().find_map(|(index, made)| match made {
            Val::Object(_, made) if *made == object => Some(Origin { firing, index, position: 0 }),
            Val::Objects(_, _, made) => {
                made.binary_search(&object).ok().map(|position| Origin { firing, index, position })
            }
            _ => None,
        })
    }

    /// The class of a target object, while the target is being made.
    pub(crate) fn class_made(&self, object: ObjId) -> ClassId {
        if let Some(live) = self.live() {
            return live.model.class_of(object);
        }
        let (source, matches) = (self.model(Side::Source), self.shared.matches.as_ref());
        let made = matches.filter(|matches| !matches.module.refining || object.index() >= source.len());
        let class = made.and_then(|matches| {
            Some(matches.module[self.origin(Val::Object(Side::Target, object))?.creation()].class)
        });
        class.unwrap_or_else(|| source.class_of(object))
    }
}
