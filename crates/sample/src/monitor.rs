//! Knows which constraints a draft breaks. After an edit it evaluates only the cases that read what changed.
//!
//! A *case* is a constraint on one object. One that takes long, or that reads what very many others read, is *deferred*:
//! it is left alone until the next [review](Monitor::review), so that an edit costs the same in a model of any size.

use crate::Blueprint;
use crate::aim::Planned;
use crate::blueprint::Role;
use crate::draft::Draft;
use backchain_engine::{Evaluator, Failure, FailureKind, Limits, Observer, Reading, Value};
use backchain_lang::core::Side;
use backchain_model::{ClassId, ObjId};
use fastrand::Rng;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

/// The turns of loops beyond which a case is deferred, at first.
const EFFORT: u64 = 256;

/// A case that reads a value counts as so many turns, when the value changes.
const TURNS_PER_READER: u64 = 4;

/// Starting an evaluation takes about as long as so many turns.
const OVERHEAD: u64 = 32;

/// How many of the latest broken cases are looked at for their objects.
const OFFENDERS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Holds,
    Broken,
    Stale,
    Deferred,
    /// Its object is deleted, or it is a goal or a habit that is yet to be met.
    Idle,
}

#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub constraint: usize,
    pub object: Option<ObjId>,
    state: State,
    /// It goes up with each evaluation, and so tells which readings are out of date.
    version: u32,
}

pub(crate) struct Monitor<'b> {
    blueprint: &'b Blueprint,
    /// By constraint.
    programs: Vec<OnceCell<Arc<Planned>>>,
    /// By constraint, whether it applies. A habit does not at first.
    applies: Vec<bool>,
    /// First those of the whole model, and then a run of them for each object.
    cases: Vec<Case>,
    /// By object, its first case.
    starts: Vec<Option<u32>>,
    /// The cases that read each thing, each with its version.
    readers: HashMap<Reading, SmallVec<[(u32, u32); 2]>>,
    stale: Vec<u32>,
    /// All the broken cases, and some that are so no longer.
    broken: Vec<u32>,
    /// By constraint, the turns beyond which a case is deferred.
    efforts: Vec<u64>,
}

/// Shows the interpreter a draft, and may note what it reads.
pub(crate) struct View<'d> {
    draft: &'d Draft<'d>,
    readings: Option<Mutex<Vec<Reading>>>,
}

impl Observer for View<'_> {
    fn read(&self, reading: Reading) {
        self.readings.iter().flat_map(Mutex::lock).for_each(|mut all| all.push(reading));
    }

    fn instances(&self, class: Option<ClassId>) -> &[ObjId] {
        self.draft.extent(class)
    }
}

impl<'d> View<'d> {
    pub fn new(draft: &'d Draft<'d>, notes: bool) -> Self {
        View { draft, readings: notes.then(Mutex::default) }
    }

    /// What it has noted.
    pub fn readings(self) -> Vec<Reading> {
        self.readings.and_then(|all| all.into_inner().ok()).unwrap_or_default()
    }

    fn session<T>(
        &self,
        planned: &Planned,
        limits: Limits,
        work: impl FnOnce(&mut Evaluator<'_, '_>) -> T,
    ) -> T {
        planned.program.observed(&self.draft.model, self, limits, work)
    }

    pub fn value(&self, planned: &Planned, arguments: &[Value], limits: Limits) -> Result<Value, Failure> {
        self.session(planned, limits, |evaluator| self.counted(evaluator, arguments))
    }

    fn counted(&self, evaluator: &mut Evaluator<'_, '_>, arguments: &[Value]) -> Result<Value, Failure> {
        let value = evaluator.value(0, arguments);
        let copied: usize = arguments.iter().chain(&value).map(|value| value.elements().len()).sum();
        self.draft.work.fetch_add(OVERHEAD + evaluator.work() + copied as u64, Ordering::Relaxed);
        value
    }
}

impl Case {
    fn argument(&self) -> Option<Value> {
        self.object.map(|object| Value::Object(Side::Source, object))
    }
}

impl<'b> Monitor<'b> {
    /// With `has_goals`, a goal counts only once it has been met.
    pub fn new(blueprint: &'b Blueprint, has_goals: bool) -> Self {
        let programs = vec![OnceCell::new(); blueprint.constraints.len()];
        let applies = blueprint.constraints.iter().map(|each| !matches!(each.role, Role::Habit(_))).collect();
        let global = blueprint.constraints.iter().enumerate().filter(|(_, each)| each.context.is_none());
        let cases = Vec::from_iter(global.map(|(constraint, each)| {
            let state = if has_goals && each.role == Role::Goal { State::Idle } else { State::Stale };
            Case { constraint, object: None, state, version: 0 }
        }));
        let stale = (0..cases.len() as u32).collect();
        Monitor {
            blueprint,
            programs,
            applies,
            cases,
            starts: Vec::new(),
            readers: HashMap::new(),
            stale,
            broken: Vec::new(),
            efforts: vec![EFFORT; blueprint.constraints.len()],
        }
    }

    fn program(&self, constraint: usize) -> &Arc<Planned> {
        self.programs[constraint]
            .get_or_init(|| self.blueprint.code.planned(&self.blueprint.constraints[constraint].body))
    }

    /// Has new objects, and those that have it at the next review, keep the habit for the `select` at an address.
    pub fn adopt(&mut self, address: usize) {
        let all = self.blueprint.constraints.iter().zip(&mut self.applies);
        all.for_each(|(each, applies)| *applies |= each.role == Role::Habit(address));
    }

    /// Gives up every habit.
    pub fn relax(&mut self) {
        let all = self.blueprint.constraints.iter().zip(&mut self.applies);
        all.for_each(|(each, applies)| *applies &= !matches!(each.role, Role::Habit(_)));
        for index in 0..self.cases.len() {
            if !self.applies[self.cases[index].constraint] {
                self.set(index as u32, State::Idle);
            }
        }
    }

    fn set(&mut self, index: u32, state: State) {
        let case = &mut self.cases[index as usize];
        (case.state, case.version) = (state, case.version.wrapping_add(1));
        match state {
            State::Stale => self.stale.push(index),
            State::Broken => self.broken.push(index),
            State::Holds | State::Deferred | State::Idle => {}
        }
    }

    /// Takes in what has changed in a draft.
    fn catch_up(&mut self, draft: &mut Draft<'_>) {
        for reading in draft.touched.drain(..) {
            let Some(mut readers) = self.readers.remove(&reading) else { continue };
            readers.retain(|&mut (index, version)| self.cases[index as usize].version == version);
            let turns = readers.len() as u64 * TURNS_PER_READER;
            readers.into_iter().for_each(|(index, _)| {
                let is_crowd = turns > self.efforts[self.cases[index as usize].constraint];
                self.set(index, if is_crowd { State::Deferred } else { State::Stale })
            });
        }
        self.starts.resize(draft.model.len(), None);
        while let Some(object) = draft.arrivals.pop() {
            let constraints = &self.blueprint.profile(draft.model.class_of(object)).constraints;
            let start = *self.starts[object.index()].get_or_insert_with(|| {
                let new =
                    |&constraint| Case { constraint, object: Some(object), state: State::Idle, version: 0 };
                self.cases.extend(constraints.iter().map(new));
                (self.cases.len() - constraints.len()) as u32
            });
            for (&constraint, index) in constraints.iter().zip(start..) {
                self.set(
                    index,
                    if draft.birth(object) > 0 && self.applies[constraint] {
                        State::Stale
                    } else {
                        State::Idle
                    },
                );
            }
        }
    }

    fn evaluate(&mut self, index: u32, draft: &Draft<'_>) {
        let (case, view) = (self.cases[index as usize], View::new(draft, true));
        let limits = Limits { work: self.efforts[case.constraint], ..Limits::SMALL };
        let state = match view.value(self.program(case.constraint), case.argument().as_slice(), limits) {
            Ok(value) if value.is_true() => State::Holds,
            Err(failure) if failure.kind == FailureKind::Resource => return self.set(index, State::Deferred),
            _ => State::Broken,
        };
        self.set(index, state);
        let own = (index, self.cases[index as usize].version);
        for reading in view.readings() {
            let readers = self.readers.entry(reading).or_default();
            if readers.len() == readers.capacity() {
                readers.retain(|&mut (index, version)| self.cases[index as usize].version == version);
                readers.reserve(readers.len());
            }
            readers.extend((readers.last() != Some(&own)).then_some(own));
        }
    }

    fn refresh(&mut self, draft: &mut Draft<'_>) {
        self.catch_up(draft);
        while let Some(index) = self.stale.pop() {
            if self.cases[index as usize].state == State::Stale {
                self.evaluate(index, draft);
            }
        }
    }

    /// One of the cases that are broken, but for those that are deferred.
    pub fn broken(&mut self, draft: &mut Draft<'_>, rng: &mut Rng) -> Option<Case> {
        self.refresh(draft);
        while !self.broken.is_empty() {
            let at = rng.usize(..self.broken.len());
            match self.cases[self.broken[at] as usize] {
                case if case.state == State::Broken => return Some(case),
                _ => _ = self.broken.swap_remove(at),
            }
        }
        None
    }

    /// How many cases are broken, of the whole model or of objects that were made by some time.
    pub fn count_broken(&mut self, draft: &mut Draft<'_>, time: u64) -> usize {
        self.refresh(draft);
        self.broken.retain(|&index| self.cases[index as usize].state == State::Broken);
        self.broken.sort_unstable();
        self.broken.dedup();
        let objects = self.broken.iter().map(|&index| self.cases[index as usize].object);
        objects.filter(|object| object.is_none_or(|object| draft.birth(object) <= time)).count()
    }

    /// The objects of some cases that were broken when it last looked.
    pub fn offenders(&self) -> Vec<ObjId> {
        let cases = self.broken.iter().rev().take(OFFENDERS).map(|&index| self.cases[index as usize]);
        cases.filter(|case| case.state == State::Broken).filter_map(|case| case.object).collect()
    }

    /// Leaves what is broken to the next review. A transaction that is undone can leave a case so, since lists change their
    /// order and deferred cases come back, and no later one is to fail for that.
    pub fn postpone(&mut self, draft: &mut Draft<'_>) {
        self.refresh(draft);
        while let Some(index) = self.broken.pop() {
            let case = self.cases[index as usize];
            if case.state == State::Broken {
                let is_invariant = self.blueprint.constraints[case.constraint].role == Role::Invariant;
                self.set(index, if is_invariant { State::Deferred } else { State::Idle });
            }
        }
    }

    /// Evaluates the deferred cases and the goals, and gives those that are not met, each with whether it is a goal that
    /// never was.
    pub fn review(&mut self, draft: &mut Draft<'_>, limits: Limits) -> Vec<(Case, bool)> {
        self.catch_up(draft);
        let mut pending = vec![Vec::new(); self.programs.len()];
        for (case, index) in self.cases.iter().zip(0..) {
            if case.state == State::Deferred
                || case.state == State::Idle
                    && self.applies[case.constraint]
                    && case.object.is_none_or(|object| draft.birth(object) > 0)
            {
                pending[case.constraint].push(index);
            }
        }
        let (view, mut unmet) = (View::new(draft, false), Vec::new());
        for (constraint, indexes) in pending.into_iter().enumerate() {
            let mut indexes = indexes.into_iter().peekable();
            // The cases of one constraint share what they work out, until a failure ends their session.
            while indexes.peek().is_some() {
                view.session(&self.program(constraint).clone(), limits, |evaluator| {
                    for index in indexes.by_ref() {
                        let case = self.cases[index as usize];
                        match view.counted(evaluator, case.argument().as_slice()) {
                            Ok(value) if value.is_true() && case.state == State::Idle => {
                                self.set(index, State::Stale)
                            }
                            Ok(value) if value.is_true() => {}
                            result => {
                                let is_habit =
                                    matches!(self.blueprint.constraints[constraint].role, Role::Habit(_));
                                unmet.extend((!is_habit).then_some((case, case.state == State::Idle)));
                                if result.is_err() {
                                    return;
                                }
                            }
                        }
                    }
                });
            }
        }
        unmet
    }

    /// Defers less of some constraints from now on. It says whether any case of theirs was deferred.
    pub fn tighten(&mut self, constraints: &BTreeSet<usize>) -> bool {
        constraints.iter().for_each(|&each| self.efforts[each] = self.efforts[each].saturating_mul(8));
        let is_freed = |case: &Case| case.state == State::Deferred && constraints.contains(&case.constraint);
        let freed = Vec::from_iter(
            (0..self.cases.len() as u32).filter(|&index| is_freed(&self.cases[index as usize])),
        );
        freed.iter().for_each(|&index| self.set(index, State::Stale));
        !freed.is_empty()
    }
}
