//! Changes a draft in transactions: an edit, and then repairs until the constraints hold again. If a few repairs do not
//! do that, all is undone.

use crate::Blueprint;
use crate::draft::Draft;
use crate::experience::{Choice, Experience, Matter};
use crate::memory::Memory;
use crate::monitor::{Case, Monitor, View};
use crate::palette::{Palette, Style};
use crate::wish::{Goal, Scope, Way, Wish};
use backchain_engine::{Limits, Reading, Value};
use backchain_lang::core::{Expr, Side, deeper};
use backchain_model::{ClassId, FeatureId, ObjId, Schema};
use fastrand::Rng;

/// How many goals one repair may look at.
const GOALS: usize = 400;

/// How many objects a transaction may make for each repair that it is allowed, besides those that a lower bound asks for.
const OBJECTS_PER_STEP: usize = 2;

/// The chance that a repair is kept although it leaves one more case broken.
const DARING: f64 = 0.1;

/// The matter of a goal that is no case of a constraint.
pub(crate) const GOAL: Matter = Matter::Case(usize::MAX, None);

pub(crate) struct Editor<'b> {
    pub blueprint: &'b Blueprint,
    pub schema: &'b Schema,
    pub draft: Draft<'b>,
    pub monitor: Monitor<'b>,
    pub rng: Rng,
    pub palette: &'b Palette,
    /// The most objects of some classes, or of any.
    pub caps: Vec<(Option<ClassId>, usize)>,
    /// The limits of evaluating a whole constraint.
    pub limits: Limits,
    /// Whether to give up.
    pub must_stop: &'b dyn Fn() -> bool,
    /// The [work](Draft::work) after which it gives up too.
    pub budget: u64,
    /// The time at which the transaction began. Later objects are *young*.
    pub began: u64,
    /// What the transaction is for, which no repair may delete or empty.
    pub pinned: Option<(ObjId, Option<FeatureId>)>,
    /// Whether the present repair leaves the old objects alone.
    pub spares_old: bool,
    /// Whether an object may be a root, or get a new root to be in, where there is one already.
    pub wants_roots: bool,
    /// Whether repairs have made so little headway that links should often lead to new objects.
    pub is_pressed: bool,
    pub experience: Experience,
    /// What the present repair is to settle.
    pub matter: Matter,
    /// The object that needs a new one, which is best put nearby.
    pub asker: Option<ObjId>,
    /// How many more goals it may look at.
    fuel: usize,
    /// By constraint, how many transactions have ended with it broken.
    pub blame: Vec<usize>,
    /// The last feature that could not get a value which it needs.
    pub lacked: Option<FeatureId>,
    /// What it remembers, if it is [steered](crate::steer).
    pub memory: Option<Memory>,
}

impl<'b> Editor<'b> {
    pub fn new(
        blueprint: &'b Blueprint,
        draft: Draft<'b>,
        palette: &'b Palette,
        seed: u64,
        has_goals: bool,
    ) -> Self {
        Editor {
            blueprint,
            schema: blueprint.schema(),
            began: draft.now(),
            draft,
            monitor: Monitor::new(blueprint, has_goals),
            rng: Rng::with_seed(seed),
            palette,
            caps: Vec::new(),
            limits: Limits::SAMPLE,
            must_stop: &|| false,
            budget: u64::MAX,
            pinned: None,
            spares_old: false,
            wants_roots: palette.style != Style::Lifelike,
            is_pressed: false,
            experience: Experience::default(),
            matter: GOAL,
            asker: None,
            fuel: 0,
            blame: vec![0; blueprint.constraints.len()],
            lacked: None,
            memory: None,
        }
    }

    pub fn work(&self) -> u64 {
        self.draft.work.load(std::sync::atomic::Ordering::Relaxed)
    }

    pub fn is_spent(&self) -> bool {
        self.work() > self.budget || (self.must_stop)()
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.rng.usize(..count) == 0
    }

    /// The index of one of some weights, each with a chance in proportion to it.
    pub fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> Option<usize> {
        let mut left = self.rng.f64() * weights.clone().sum::<f64>();
        weights.into_iter().position(|weight| {
            left -= weight;
            weight > 0.0 && left <= 0.0
        })
    }

    pub fn is_young(&self, object: ObjId) -> bool {
        self.draft.birth(object) > self.began
    }

    /// The value of a part of a constraint. A failure is `invalid`.
    pub fn value(&self, expr: &Expr, scope: &Scope) -> Value {
        let planned = scope.aim.planned(expr);
        View::new(&self.draft, false)
            .value(&planned, &scope.values(&planned), self.limits)
            .unwrap_or(Value::Invalid)
    }

    /// What evaluating a goal's expression reads.
    pub fn readings(&self, goal: &Goal) -> Vec<Reading> {
        let (planned, view) = (goal.scope.aim.planned(&goal.expr), View::new(&self.draft, true));
        _ = view.value(&planned, &goal.scope.values(&planned), Limits::SAMPLE);
        view.readings()
    }

    /// The goal of making a case hold.
    pub fn goal(&self, case: Case) -> Goal {
        let (constraint, scope) =
            (&self.blueprint.constraints[case.constraint], Scope::of(&self.blueprint.code));
        let own = constraint.context.as_ref().zip(case.object);
        let scope = own.map_or(scope.clone(), |((_, variable), object)| {
            scope.with(variable, Value::Object(Side::Source, object), None)
        });
        Goal::new(&constraint.body, &scope, Wish::truth(true))
    }

    /// Does some edits, all or none.
    pub fn atomic<T>(&mut self, edit: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mark = self.draft.mark();
        let done = edit(self);
        if done.is_none() {
            self.draft.undo(mark);
        }
        done
    }

    /// Makes an edit, and up to `steps` repairs. They must also meet a goal, if one is given.
    pub fn transaction<T>(
        &mut self,
        steps: usize,
        goal: Option<&Goal>,
        edit: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        (self.began, self.pinned, self.spares_old, self.matter) = (self.draft.now(), None, false, GOAL);
        let done = self.atomic(|this| {
            let done = edit(this)?;
            this.restore(steps, goal).map(|()| done)
        });
        self.experience.judge(done.is_some());
        if done.is_none() && self.palette.style == Style::Lifelike {
            self.monitor.postpone(&mut self.draft);
        }
        done
    }

    /// Meets every lower bound, with up to so many new links.
    pub fn fill(&mut self, allowance: &mut usize) -> Option<()> {
        while let Some((object, feature)) = self.draft.shortfall() {
            let is_first = self.draft.count(object, feature) == 0 && self.is_young(object);
            *allowance =
                allowance.checked_sub(usize::from(is_first && self.schema[feature].target().is_some()))?;
            self.spares_old = false;
            if self.atomic(|this| this.extend(object, feature, None)).is_none() {
                self.lacked = Some(feature);
                self.atomic(|this| this.delete(object))?;
                *allowance = allowance.checked_sub(1)?;
            }
        }
        Some(())
    }

    fn restore(&mut self, steps: usize, goal: Option<&Goal>) -> Option<()> {
        let mut allowance = steps * OBJECTS_PER_STEP;
        for step in 0..=steps {
            self.fill(&mut allowance)?;
            let is_open =
                |goal: &&Goal| goal.wish.is_granted(&self.value(&goal.expr, &goal.scope)) == Some(false);
            let open = goal.filter(is_open).cloned();
            self.matter = GOAL;
            let next = match self.monitor.broken(&mut self.draft, &mut self.rng) {
                Some(case) if step == steps || step % 8 == 7 && self.is_spent() => {
                    self.blame[case.constraint] += 1;
                    return None;
                }
                Some(case) => {
                    self.matter = Matter::Case(case.constraint, case.object);
                    self.goal(case)
                }
                None if open.is_none() => return Some(()),
                None => open.filter(|_| step < steps && !self.is_spent())?,
            };
            if self.palette.style == Style::Lifelike && self.matter != GOAL {
                self.repair_warily(&next, &mut allowance);
            } else {
                self.repair(&next);
            }
        }
        None
    }

    /// Makes a repair, and meets the lower bounds. That is mostly undone if it breaks more cases than it mends. Those of
    /// the objects that it makes do not count, or nothing could be built.
    fn repair_warily(&mut self, goal: &Goal, allowance: &mut usize) {
        let (now, choices, mut left) = (self.draft.now(), self.experience.mark(), *allowance);
        let before = self.monitor.count_broken(&mut self.draft, now);
        let kept = self.atomic(|this| {
            this.repair(goal)?;
            this.fill(&mut left)?;
            let more = this.monitor.count_broken(&mut this.draft, now).saturating_sub(before);
            (more == 0 || this.rng.f64() < DARING.powi(more as i32)).then_some(())
        });
        match kept {
            Some(()) => *allowance = left,
            None => self.experience.reject(choices),
        }
    }

    /// Makes one edit that brings a goal nearer, if it finds one. It often tries the young objects first.
    pub fn repair(&mut self, goal: &Goal) -> Option<()> {
        self.experience.next_repair();
        self.memory.iter_mut().for_each(|memory| memory.next_repair(&mut self.rng));
        let has_young = (self.draft.now() > self.began || self.pinned.is_some()) && !self.is_steered();
        for spares_old in [true, false].into_iter().skip(usize::from(!has_young || !self.one_in(3))) {
            (self.spares_old, self.fuel) = (spares_old, GOALS);
            // A few edits are blind, so that no mistaken way is taken for ever.
            if self.one_in(24) && self.shake(goal).is_some() || self.follow(goal).is_some() {
                return Some(());
            }
        }
        self.shake(goal)
    }

    /// Takes one of the ways to a goal at random, and then the others, until one leads to an edit.
    fn follow(&mut self, goal: &Goal) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        let mut ways = self.ways(goal, false);
        ways.extend(goal.escape.iter().map(|escape| (0.2, Way::Goals(vec![Goal::clone(escape)]))));
        let is_young = matches!(self.matter, Matter::Case(_, Some(object)) if self.is_young(object));
        let choice = |index: usize| Choice::Way(goal.expr.address(), index, is_young);
        // In a steered model, a way that is taken again and again is making headway.
        ways.iter_mut()
            .enumerate()
            .filter(|_| !self.is_steered())
            .for_each(|(index, (weight, _))| *weight *= self.experience.merit(choice(index)));
        while let Some(index) = self.weighted(ways.iter().map(|(weight, _)| *weight)) {
            let done = match std::mem::replace(&mut ways[index], (0.0, Way::Shake)).1 {
                Way::Goals(goals) => self.rng.choice(&goals).and_then(|goal| deeper(|| self.follow(goal))),
                Way::Edit(reading, wish) => self.atomic(|this| this.grant(reading, &wish)),
                Way::Shake => self.shake(goal),
            };
            if done.is_some() {
                self.experience.note(choice(index), self.matter);
                return done;
            }
        }
        self.memory.iter_mut().zip(goal.candidate).for_each(|(memory, candidate)| memory.give_up(candidate));
        None
    }

    /// Changes something that a goal's expression reads.
    pub fn shake(&mut self, goal: &Goal) -> Option<()> {
        let mut readings = self.readings(goal);
        self.rng.shuffle(&mut readings);
        readings
            .into_iter()
            .take(GOALS / 10)
            .find_map(|reading| self.atomic(|this| this.grant(reading, &Wish::Other)))
    }

    /// Meets a goal in one transaction.
    pub fn pursue(&mut self, goal: &Goal, steps: usize) -> Option<()> {
        let own = Goal { escape: None, ..goal.clone() };
        let is_granted = own
            .wish
            .is_granted(&Value::Null)
            .and_then(|_| own.wish.is_granted(&self.value(&own.expr, &own.scope)));
        let done = match is_granted {
            Some(true) => return Some(()),
            Some(false) => self.transaction(steps, Some(&own), |_| Some(())),
            None => self.transaction(steps, None, |this| this.repair(&own)),
        };
        let gives_up = self.one_in(4);
        done.or_else(|| self.pursue(goal.escape.as_deref().filter(|_| gives_up)?, steps))
    }

    /// Works on a goal that is about much of the model. It is taken apart until there are many goals, each about one
    /// element, and each of those gets a transaction. So the whole is evaluated once for any number of edits.
    pub fn spread(&mut self, goal: &Goal, steps: usize) -> Option<()> {
        let mut ways = self.ways(goal, true);
        while let Some(index) = self.weighted(ways.iter().map(|(weight, _)| *weight)) {
            let done = match ways.swap_remove(index).1 {
                Way::Goals(goals) => self.repeat(goals.len(), |this, index| match &goals[index] {
                    goal if goal.escape.is_some() => this.pursue(goal, steps),
                    goal => deeper(|| this.spread(goal, steps)),
                }),
                Way::Edit(reading, wish) => {
                    let (count, wish) = match wish {
                        Wish::More(count, class) => (count, Wish::More(1, class)),
                        Wish::Fewer(count) => (count, Wish::Fewer(1)),
                        wish => (1, wish),
                    };
                    self.repeat(count, |this, _| {
                        this.transaction(steps, None, |this| this.grant(reading, &wish))
                    })
                }
                Way::Shake => self.transaction(steps, None, |this| this.shake(goal)),
            };
            if done.is_some() {
                return done;
            }
        }
        None
    }

    /// Tries something a number of times, unless it keeps failing, and says whether it ever worked.
    fn repeat(&mut self, count: usize, each: impl Fn(&mut Self, usize) -> Option<()>) -> Option<()> {
        let mut last = None;
        for index in 0..count {
            if index > last.unwrap_or(0) + GOALS / 10 || self.is_spent() {
                break;
            }
            last = each(self, index).map(|()| index).or(last);
        }
        last.map(drop)
    }
}
