//! The second phase: evaluates the contributions of each firing into a log, and fires lazy rules.
//! Nothing here touches the target, so threads can bind side by side.

use super::firing::{Firing, Frame, Matches};
use super::layout::{Holds, Site};
use super::trace::Block;
use crate::evaluate::{Cx, Val};
use crate::{Failure, FailureKind};
use backchain_lang::core::{Kind, Making, RuleId, Side, Trigger};
use backchain_model::{ClassId, Model, ObjId, Primitive};
use std::ops::Range;

/// What one stretch of firings does to the target.
#[derive(Default)]
pub(super) struct Log {
    /// The classes of the objects of lazy rules.
    pub created: Vec<ClassId>,
    pub writes: Vec<Write>,
    /// The strings that are written, end to end.
    pub text: String,
}

#[derive(Clone, Copy)]
pub(super) struct Write {
    pub owner: ObjId,
    pub site: u32,
    pub value: Written,
}

#[derive(Clone, Copy)]
pub(super) enum Written {
    /// The feature of a copy loses its old values.
    Bound,
    Boolean(bool),
    Integer(i64),
    Real(f64),
    Literal(u32),
    /// The start and the end of a string in the log's text.
    Text(u32, u32),
    Object(ObjId),
    /// A source object with no default target.
    Unresolved(ObjId),
}

/// One thread's part in binding.
#[derive(Default)]
pub(crate) struct Binder<'a> {
    pub(super) log: Log,
    /// The id of the next object. Only one thread makes any.
    pub(super) next: u32,
    pub(super) lazy: Vec<Firing<'a>>,
}

impl<'a> Cx<'a> {
    /// Stops the run for a fault of a rule, or of one of its contributions, on a tuple.
    #[cold]
    pub(super) fn fail(
        &self,
        rule: RuleId,
        site: Option<&Site>,
        tuple: &[Val<'a>],
        kind: FailureKind,
        message: String,
    ) {
        if let Some(matches) = self.shared.matches.as_ref().filter(|_| !self.has_stopped()) {
            let (rule, source) = (&matches.module[rule], self.model(Side::Source));
            let mut failure = Failure::new(kind, message)
                .at(site.map_or(&rule.place, |site| &rule.contributions[site.index].place));
            failure.rule = Some(rule.name.clone());
            failure.binding = site.map(|site| self.shared.schemas[1][site.feature].name.clone());
            failure.objects = sources(&tuple[..rule.variables.len().min(tuple.len())])
                .iter()
                .take(8)
                .map(|&object| (object, source.describe(object)))
                .collect();
            failure.cause = self.cause.get().filter(|_| kind == FailureKind::Invalid).cloned();
            self.stop(failure);
        }
    }

    /// Whether a tuple passes a rule's guard.
    #[inline]
    pub(super) fn passes(&self, rule: RuleId, guard: usize, tuple: &[Val<'a>]) -> bool {
        match self.root(guard, tuple) {
            Val::Boolean(passes) => return passes,
            Val::Null => {}
            _ => self.fail(rule, None, tuple, FailureKind::Invalid, "the guard is invalid".into()),
        }
        false
    }

    /// Makes the objects of one firing of a lazy rule, or of one that has a loop.
    pub(super) fn create(&self, matches: &Matches<'a>, id: RuleId, tuple: &[Val<'a>]) -> Option<Firing<'a>> {
        let (rule, layout) = (&matches.module[id], &matches.layout.rules[id.index()]);
        let (mut loops, mut roots) = (Frame::new(), layout.guard + 1..);
        for creation in rule.creations.iter().filter(|_| layout.pattern.is_none()) {
            loops.push(
                creation.each().and_then(|_| roots.next()).map_or(Val::Null, |root| self.root(root, tuple)),
            );
            if creation.each().is_some() && loops.last()?.items().is_none() {
                self.fail(
                    id,
                    None,
                    tuple,
                    FailureKind::Invalid,
                    format!("the collection of `{}` is invalid or null", creation.variable.name),
                );
                return None;
            }
        }
        let (mut frame, mut binder) = (Frame::from_slice(tuple), self.binder.borrow_mut());
        let first = binder.next;
        for (index, creation) in rule.creations.iter().enumerate() {
            let start = binder.next;
            let count = match creation.making {
                Making::One => 1,
                Making::Keep => 0,
                Making::Each(_) => loops[index].items()?.1.len(),
            };
            if start as usize + count >= Model::MAX_OBJECTS {
                self.stop(Failure::new(
                    FailureKind::Resource,
                    backchain_model::ModelError::TooManyObjects.to_string(),
                ));
                return None;
            }
            binder.next += count as u32;
            binder.log.created.extend(std::iter::repeat_n(creation.class, count));
            frame.push(match (&creation.making, tuple.first()) {
                (Making::Keep, Some(&Val::Object(_, old))) => Val::Object(Side::Target, old),
                (Making::Each(_), _) => {
                    Val::Objects(Kind::Sequence, Side::Target, self.slice((start..binder.next).map(ObjId)))
                }
                _ => Val::Object(Side::Target, ObjId(start)),
            });
        }
        Some(Firing {
            rule: id,
            ids: [first, binder.next],
            arity: tuple.len(),
            frame: self.keep(&frame),
            loops: self.keep(&loops),
        })
    }

    /// Fires a lazy rule.
    pub(crate) fn fire(&self, id: RuleId, arguments: &[Val<'a>]) -> Val<'a> {
        let Some(matches) = &self.shared.matches else { return Val::Invalid };
        let rule = &matches.module[id];
        let key = (rule.trigger == Trigger::UniqueLazy)
            .then(|| self.shared.code.outline.functions.len() + id.index());
        key.and_then(|key| self.recall(key, arguments, true)).unwrap_or_else(|| {
            self.nested(&rule.name, &rule.place, &|| {
                let passes = self.passes(id, matches.layout.rules[id.index()].guard, arguments);
                let firing = passes.then(|| self.create(matches, id, arguments)).flatten();
                let made =
                    firing.and_then(|firing| firing.frame.get(firing.arity).copied()).unwrap_or(Val::Null);
                key.inspect(|&key| _ = self.remember(key, arguments, made));
                if let Some(firing) = firing {
                    self.binder.borrow_mut().lazy.push(firing);
                    self.bind(matches, id, &mut Frame::from_slice(firing.frame), firing.loops);
                }
                if self.has_stopped() { Val::Invalid } else { made }
            })
        })
    }

    /// Binds some firings of a matched rule, and gives their log.
    pub(super) fn bind_all(&self, matches: &Matches<'a>, block: &Block, firings: Range<usize>) -> Log {
        let (irregular, mut frame, mut region) =
            (matches.irregular[block.rule.index()].get(), Frame::new(), self.region());
        self.binder
            .borrow_mut()
            .log
            .writes
            .reserve(firings.len() * matches.layout.rules[block.rule.index()].sites.len());
        for index in firings.take_while(|_| !self.has_stopped()) {
            frame.clear();
            matches.fill(block, index, &mut frame);
            self.bind(matches, block.rule, &mut frame, irregular.map_or(&[], |all| all[index].loops));
            self.sweep(&mut region, &mut []);
        }
        std::mem::take(&mut self.binder.borrow_mut().log)
    }

    #[inline]
    fn bind(&self, matches: &Matches<'a>, id: RuleId, frame: &mut Frame<'a>, loops: &[Val<'a>]) {
        let layout = &matches.layout.rules[id.index()];
        for (root, (local, _)) in (layout.first_local..).zip(&matches.module[id].locals) {
            match self.root(root, frame) {
                Val::Invalid => {
                    return self.fail(
                        id,
                        None,
                        frame,
                        FailureKind::Invalid,
                        format!("`{}` is invalid", local.name),
                    );
                }
                value => frame.push(value),
            }
        }
        for number in layout.sites.clone() {
            let site = &matches.layout.sites[number];
            match (frame[site.owner], site.looped.and_then(|creation| loops[creation].items())) {
                (Val::Object(_, owner), _) => self.contribute(matches, number, owner, frame),
                (Val::Objects(_, _, owners), Some((_, elements))) => {
                    let mut region = self.region();
                    for (position, &owner) in owners.iter().enumerate() {
                        frame.extend([elements.at(position), Val::Integer(position as i64 + 1)]);
                        self.contribute(matches, number, owner, frame);
                        frame.truncate(frame.len() - 2);
                        self.sweep(&mut region, &mut []);
                    }
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn contribute(&self, matches: &Matches<'a>, number: usize, owner: ObjId, frame: &[Val<'a>]) {
        let site = &matches.layout.sites[number];
        let value = self.root(site.root, frame);
        let Log { writes, text, .. } = &mut self.binder.borrow_mut().log;
        let mut write = |value| writes.push(Write { owner, site: number as u32, value });
        if site.replaces {
            write(Written::Bound);
        }
        let mut misfit = None;
        value.leaves(&mut |value| match (value, site.holds) {
            (Val::Null, _) => {}
            (Val::String(value), Holds::Plain(Primitive::String))
                if text.len() + value.len() <= u32::MAX as usize =>
            {
                let start = text.len();
                text.push_str(value);
                write(Written::Text(start as u32, text.len() as u32));
            }
            (Val::Object(Side::Target, target), Holds::Objects) => write(Written::Object(target)),
            (Val::Object(Side::Source, source), Holds::Objects) => match self.default_target(matches, source)
            {
                Val::Object(_, target) => write(Written::Object(target)),
                Val::Objects(_, _, targets) => {
                    targets.iter().for_each(|&target| write(Written::Object(target)))
                }
                _ => write(Written::Unresolved(source)),
            },
            (Val::Boolean(value), Holds::Plain(Primitive::Boolean)) => write(Written::Boolean(value)),
            (Val::Integer(value), Holds::Plain(Primitive::Integer { min, max }))
                if (min..=max).contains(&value) =>
            {
                write(Written::Integer(value))
            }
            (Val::Integer(value), Holds::Plain(Primitive::Real)) => write(Written::Real(value as f64)),
            (Val::Real(value), Holds::Plain(Primitive::Real)) => write(Written::Real(value)),
            (Val::Enum(name) | Val::String(name), Holds::Literals(id))
                if let Some(position) = self.shared.schemas[1][id].literal_named(name) =>
            {
                write(Written::Literal(position))
            }
            _ => _ = misfit.get_or_insert(value),
        });
        if let Some(value) = misfit {
            self.refuse(site, value, frame);
        }
    }

    #[cold]
    fn refuse(&self, site: &Site, value: Val<'a>, frame: &[Val<'a>]) {
        let schema = self.shared.schemas[1];
        let (name, ty) = (&schema[site.feature].name, schema.type_name(&schema[site.feature].ty));
        let (kind, message) = match (value, site.holds) {
            (Val::Invalid, _) => (FailureKind::Invalid, format!("the value of `{name}` is invalid")),
            (Val::String(_), Holds::Plain(Primitive::String)) => (
                FailureKind::Resource,
                "a few thousand firings bind more than 4 GiB of text, which is the limit".into(),
            ),
            _ => (
                FailureKind::Misfit,
                format!(
                    "{} does not fit `{name}`, of type `{ty}`",
                    self.owned(value).shown(self.model(Side::Source))
                ),
            ),
        };
        self.fail(site.rule, Some(site), frame, kind, message);
    }
}

/// The source objects in a tuple and in its collections, each once.
pub(super) fn sources(tuple: &[Val<'_>]) -> smallvec::SmallVec<[ObjId; 2]> {
    let mut found = smallvec::SmallVec::<[ObjId; 2]>::new();
    for value in tuple {
        value.leaves(&mut |leaf| {
            found.extend(if let Val::Object(Side::Source, object) = leaf { Some(object) } else { None })
        });
    }
    if found.len() > 1 {
        let mut seen = hashbrown::HashSet::with_capacity(found.len());
        found.retain(|object| seen.insert(*object));
    }
    found
}
