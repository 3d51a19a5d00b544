//! Grows a large, lifelike model.
//!
//! Each step adds an object of the class that is furthest from its scope, and then tries each of its optional links. Every
//! one of those is a [transaction](crate::editor). The deferred constraints are reviewed each time the model has grown by
//! a factor, and if they cannot be mended it goes back to the last review. So the whole takes near linear time.

use crate::balance::Balance;
use crate::draft::Draft;
use crate::editor::Editor;
use crate::palette::{Palette, Style};
use crate::{Blueprint, Constants};
use backchain_engine::Limits;
use backchain_model::{ClassId, FeatureId, Model, ObjId};
use hashbrown::HashMap;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The repairs of one transaction, at first. They double for as long as none succeeds, up to [`MOST_STEPS`].
const STEPS: usize = 24;
const MOST_STEPS: usize = 384;

/// The repairs that an optional link is worth.
const LINK_STEPS: usize = 8;

/// How many transactions in a row may bring no progress, besides one for each object that is wanted, up to [`PATIENT`].
const PATIENCE: usize = 24;
const PATIENT: usize = 1000;

/// Where an object takes more than so much work, only [`INVENTION`] goes into adding them one by one, which gives
/// variety. The rest are copies of parts of the model, each of at most [`COPIED`] objects.
const CHEAP: u64 = 5_000;
const INVENTION: u64 = 100_000_000;
const COPIED: usize = 160;

/// The rounds of repairs in a review that may bring no progress.
const ROUNDS: usize = 8;

/// After so many of those, an object that still breaks an invariant is deleted.
const PRUNED: usize = 2;

/// A scope that lies within another is filled when that one is so far, which leaves room for what its objects need.
const LEAD: f64 = 0.8;

/// What a large model is to be like.
pub struct Order<'a> {
    /// The numbers of objects of some classes.
    pub scopes: &'a [(ClassId, RangeInclusive<usize>)],
    /// A partial model, all of which is kept.
    pub given: Option<&'a Arc<Model>>,
    /// A valid model to start from, if there is no partial one. Any of it may change.
    pub start: Option<Model>,
    /// One seed gives one model.
    pub seed: u64,
    /// The factor on its patience.
    pub effort: f64,
    /// The most work, in turns of loops of the interpreter.
    pub work: u64,
    /// Whether to give up.
    pub must_stop: &'a dyn Fn() -> bool,
}

/// How often something has been tried, and has worked.
#[derive(Clone, Copy, Default)]
struct Record {
    tries: u32,
    successes: u32,
}

impl Record {
    fn chance(self) -> f64 {
        f64::from(self.successes + 1) / f64::from(self.tries + 1)
    }

    fn note(&mut self, has_worked: bool) {
        *self = Record { tries: self.tries + 1, successes: self.successes + u32::from(has_worked) };
    }
}

struct Grower<'a> {
    editor: Editor<'a>,
    order: &'a Order<'a>,
    /// By class.
    classes: Vec<Record>,
    links: HashMap<(ClassId, FeatureId), Record>,
    balance: Balance,
    /// The work of adding objects one by one, and how many that has given.
    invented: (u64, usize),
    /// The same for copies, by the scope that they were for and the class that was copied.
    copied: HashMap<(ClassId, ClassId), (u64, usize)>,
    /// The classes of roots that have turned out to need one another.
    plural_roots: Vec<ClassId>,
    /// The constraints that the last review found broken.
    neglected: BTreeSet<usize>,
    /// Whether the scopes ask for anything. If not, a partial model gains only what it must.
    is_lifelike: bool,
}

impl Blueprint {
    /// A model that is meant to be one of its own, and is yet to be [checked](Blueprint::admits). Or else the names of what
    /// stayed broken.
    pub fn grow(&self, order: &Order<'_>) -> Result<Model, Vec<String>> {
        let code = self
            .constraints
            .iter()
            .map(|each| &each.body)
            .chain(self.code.query().defs.0.iter().map(|def| &def.body));
        let palette = Palette::new(Constants::of(code), Style::Lifelike);
        let draft = match (order.given, &order.start) {
            (Some(given), _) => Draft::completing(self, given).ok_or_else(Vec::new)?,
            (None, Some(start)) => Draft::of(self, start.clone()),
            (None, None) => Draft::new(self),
        };
        let is_lifelike =
            order.scopes.iter().any(|(class, objects)| *objects.start() > draft.extent(*class).len());
        let mut editor = Editor::new(self, draft, &palette, order.seed, true);
        (editor.limits, editor.must_stop, editor.budget) =
            (Limits { work: order.work, ..Limits::REPLAY }, order.must_stop, order.work);
        editor.caps = order.scopes.iter().map(|(class, objects)| (Some(*class), *objects.end())).collect();
        let classes = vec![Record::default(); self.profiles.len()];
        let mut grower = Grower {
            balance: Balance::new(editor.schema, order.scopes),
            editor,
            order,
            invented: (0, 0),
            copied: HashMap::new(),
            classes,
            links: HashMap::new(),
            plural_roots: Vec::new(),
            neglected: BTreeSet::new(),
            is_lifelike,
        };
        match grower.grow() {
            Some(()) => Ok(grower.editor.draft.finished()),
            None => Err(grower.obstacles()),
        }
    }
}

impl Editor<'_> {
    /// Deletes an object, or else the nearest one around it whose loss can be mended. Roots stay.
    fn prune(&mut self, object: ObjId) -> Option<()> {
        let model = &self.draft.model;
        let around = Vec::from_iter(model.lineage(object).filter(|&each| model.container(each).is_some()));
        around.into_iter().find_map(|each| self.transaction(STEPS, None, |editor| editor.delete(each)))
    }
}

impl Grower<'_> {
    fn grow(&mut self) -> Option<()> {
        let wanted: usize = self.order.scopes.iter().map(|(_, objects)| *objects.start()).sum();
        let patience = ((PATIENCE + wanted.min(PATIENT)) as f64 * self.order.effort) as usize;
        let size = self.editor.draft.len();
        // The lower bounds of a partial model come first, and its invariants are left to the review.
        let begun =
            (0..ROUNDS).find_map(|_| self.editor.atomic(|editor| editor.fill(&mut (MOST_STEPS + 8 * size))));
        self.editor.monitor.postpone(&mut self.editor.draft);
        begun?;
        self.review(false)?;
        self.editor.draft.commit();
        let (mut best, mut idle, mut next_review, mut is_covered) =
            (0, 0, 4 * self.editor.draft.len().max(16), false);
        let (mut reviewed, mut setbacks) = (0, 0);
        while idle <= patience && !self.editor.is_spent() {
            let (scope, progress) = (self.neediest(), self.progress());
            (best, idle) = if progress > best { (progress, 0) } else { (best, idle + 1) };
            if self.is_lifelike && !is_covered && 2 * progress >= wanted {
                is_covered = true;
                self.cover();
            } else if scope.is_none() || self.editor.draft.len() >= next_review {
                let is_valid = self.review(scope.is_none()).is_some();
                if is_valid && scope.is_none() && self.neediest().is_none() {
                    return Some(());
                } else if is_valid {
                    self.editor.draft.commit();
                    next_review = 3 * self.editor.draft.len();
                } else {
                    self.editor.draft.undo(0);
                    self.editor.monitor.postpone(&mut self.editor.draft);
                }
                // A review may delete objects, even all that came since the last.
                best = self.progress();
                if !is_valid || best <= reviewed {
                    setbacks += 1;
                    (self.editor.monitor.tighten(&self.neglected) && setbacks < ROUNDS
                        || is_valid && setbacks < 4 * ROUNDS)
                        .then_some(())?;
                }
                reviewed = reviewed.max(best);
            } else if idle % 16 == 15 {
                self.shed();
                if 4 * idle > patience {
                    self.editor.monitor.relax();
                }
            } else if self.is_too_slow(wanted - progress) && idle % 32 < 12 {
                self.copy(scope?);
            } else if let Some(class) = self.next_class(scope?, idle, 2 * idle > patience) {
                let (work, size) = (self.editor.work(), self.editor.draft.len());
                // Many short tries do better than a few long ones, unless the object needs many others.
                let hardness = self.classes[class.index()].chance().recip().log2() as usize;
                let longer = if self.editor.one_in(4) { hardness } else { 0 };
                self.add(class, (STEPS << (idle / 8).max(longer).min(8)).min(MOST_STEPS));
                self.invented = (
                    self.invented.0 + self.editor.work() - work,
                    self.invented.1 + self.editor.draft.len().saturating_sub(size),
                );
            }
        }
        None
    }

    /// Whether adding objects one by one has had its share of the work so far, and would take too much for those that are left.
    fn is_too_slow(&self, left: usize) -> bool {
        let (work, objects) = self.invented;
        let allowed = (INVENTION.min(self.order.work / 4)).max(objects as u64 * CHEAP);
        let share = self.editor.draft.len() as f64 / (self.editor.draft.len() + left) as f64;
        work as f64 > allowed as f64 * share.sqrt() && work / (objects as u64 + 1) > CHEAP
    }

    /// Copies an object, of the class whose copies have done most for a scope for their work.
    fn copy(&mut self, scope: ClassId) {
        let Editor { blueprint, draft, .. } = &self.editor;
        let classes = blueprint
            .classes
            .iter()
            .filter(|&&class| !draft.extent(class).is_empty() && !self.is_lone_root(class));
        let classes = Vec::from_iter(classes.copied());
        let record = |class: &ClassId| self.copied.get(&(scope, *class)).copied().unwrap_or_default();
        let weights = Vec::from_iter(
            classes
                .iter()
                .map(record)
                .map(|(work, objects)| ((objects + 1) as f64 / (work + CHEAP) as f64).powi(2)),
        );
        let editor = &mut self.editor;
        let Some(class) = editor.weighted(weights.iter().copied()).map(|index| classes[index]) else {
            return;
        };
        let (work, count) = (editor.work(), editor.draft.extent(scope).len());
        editor.transaction(2 * STEPS, None, |editor| {
            let top = *editor.rng.choice(editor.draft.extent(class))?;
            editor.copy(top, COPIED)?;
            (editor.draft.extent(scope).len() > count).then_some(())
        });
        let record = self.copied.entry((scope, class)).or_default();
        record.0 += editor.work() - work + CHEAP / 10;
        record.1 += editor.draft.extent(scope).len().saturating_sub(count);
    }

    /// How many of the objects that the scopes ask for are there.
    fn progress(&self) -> usize {
        self.order
            .scopes
            .iter()
            .map(|(class, objects)| self.editor.draft.extent(*class).len().min(*objects.start()))
            .sum()
    }

    /// The class of the scope that is furthest from its lower end, unless all are there.
    fn neediest(&self) -> Option<ClassId> {
        let (scopes, schema) = (self.order.scopes, self.editor.schema);
        let shares = scopes.iter().filter_map(|(class, objects)| {
            let count = self.editor.draft.extent(*class).len();
            let around =
                scopes.iter().filter(|(other, _)| other != class && schema.conforms(*class, *other)).count();
            (count < *objects.start())
                .then(|| (*class, count as f64 / *objects.start() as f64 * LEAD.powi(around as i32)))
        });
        shares.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(class, _)| class)
    }

    /// A class for the next object: mostly one within a scope, and now and then one that no scope speaks of.
    fn next_class(&mut self, scope: ClassId, idle: usize, is_stuck: bool) -> Option<ClassId> {
        let Editor { blueprint, schema, .. } = self.editor;
        let is_unscoped =
            |class: &ClassId| !self.order.scopes.iter().any(|(scoped, _)| schema.conforms(*class, *scoped));
        let scopes = self.balance.beside(scope).map_or_else(|| vec![scope], Vec::from_iter);
        let mut classes =
            Vec::from_iter(scopes.iter().flat_map(|&each| schema.concrete_subclasses(each)).copied());
        let leads = self.balance.leads(&self.editor.draft);
        // Where the scope is stuck, another kind of object may be what it lacks, or its own kind may be in the way.
        if self.editor.one_in(if idle > 4 { 2 } else { 5 }) {
            let others = Vec::from_iter(
                blueprint.classes.iter().copied().filter(|class| idle > 4 || is_unscoped(class)),
            );
            classes = if others.iter().any(|&class| !self.is_lone_root(class)) { others } else { classes };
        }
        let is_forced =
            is_stuck || schema.concrete_subclasses(scope).iter().all(|&class| self.is_lone_root(class));
        let weights = Vec::from_iter(classes.iter().map(|&class| match self.editor.has_room_for(class) {
            true if is_forced && schema.conforms(class, scope) || !self.is_lone_root(class) => {
                self.classes[class.index()].chance() * self.balance.merit(class, &leads)
            }
            _ => 0.0,
        }));
        let class = self.editor.weighted(weights.iter().copied()).map(|index| classes[index])?;
        // A scope on a part of one root's worth needs more roots.
        self.editor.wants_roots = is_stuck;
        Some(class)
    }

    /// Whether another object of a class would be a second root.
    fn is_lone_root(&self, class: ClassId) -> bool {
        self.editor.blueprint.profile(class).homes.is_empty()
            && !self.editor.draft.extent(class).is_empty()
            && !self.plural_roots.contains(&class)
    }

    /// Adds an object with what it needs, and gives each new object some optional links.
    fn add(&mut self, class: ClassId, steps: usize) -> bool {
        let leads = self.balance.leads(&self.editor.draft);
        let added = self.editor.transaction(steps, None, |editor| {
            let object = editor.spawn(class)?;
            editor.pinned = Some((object, None));
            Some(())
        });
        self.classes[class.index()].note(added.is_some());
        let (editor, all) = (&self.editor, self.editor.draft.extent(None));
        let young = Vec::from_iter(all.iter().rev().take_while(|&&object| editor.is_young(object)).copied());
        let roots = young.iter().filter(|&&object| editor.draft.model.container(object).is_none());
        if let [first, ref others @ ..] =
            Vec::from_iter(roots.map(|&root| editor.draft.model.class_of(root)))[..]
            && (others.contains(&first) || editor.draft.extent(first).len() > 2)
            && !self.plural_roots.contains(&first)
        {
            self.plural_roots.push(first);
        }
        // An older object gets a turn too, or links would only lead back in time.
        let older =
            self.editor.rng.choice(self.editor.draft.extent(None)).copied().filter(|_| self.editor.one_in(8));
        for object in young.into_iter().chain(older).filter(|_| added.is_some()) {
            self.decorate(object);
        }
        if added.is_some() {
            self.balance.note(class, &leads, &self.editor.draft);
        }
        added.is_some()
    }

    fn decorate(&mut self, object: ObjId) {
        let Editor { blueprint, schema, .. } = self.editor;
        let class = self.editor.draft.model.class_of(object);
        for &feature in &blueprint.profile(class).features {
            let Some(kind) = schema[feature].target().filter(|_| !schema[feature].containment) else {
                continue;
            };
            let record = self.links.entry((class, feature)).or_default();
            while self.editor.draft.has_room(object, feature)
                && self.editor.rng.f64() < 0.5 * (2.0 * record.chance()).min(1.0)
            {
                let linked = self.editor.transaction(LINK_STEPS, None, |editor| {
                    editor.pinned = Some((object, Some(feature)));
                    let target = editor.target(object, feature, kind)?;
                    editor.draft.link(object, feature, target)
                });
                record.note(linked.is_some());
                if linked.is_none() {
                    break;
                }
            }
        }
    }

    /// Tries each class and each reference that the model lacks.
    fn cover(&mut self) {
        let Editor { blueprint, schema, .. } = self.editor;
        let is_tight = |class: ClassId, editor: &Editor<'_>| {
            let is_near = |(scoped, objects): &(ClassId, RangeInclusive<usize>)| {
                schema.conforms(class, *scoped)
                    && 4 * editor.draft.extent(*scoped).len() > objects.end().saturating_mul(3)
            };
            self.order.scopes.iter().any(is_near) || editor.is_spent()
        };
        for &class in &blueprint.classes {
            let lacks = |editor: &Editor<'_>| {
                editor.draft.extent(class).iter().all(|&object| editor.draft.model.class_of(object) != class)
            };
            for _ in 0..4 {
                if lacks(&self.editor) && !is_tight(class, &self.editor) {
                    self.add(class, 2 * STEPS);
                }
            }
        }
        for feature in schema
            .features()
            .filter(|&feature| schema.is_saved(feature) && crate::blueprint::is_free(schema, feature))
        {
            let is_own = |&kind: &ClassId| {
                schema.concrete_subclasses(kind).iter().any(|class| blueprint.classes.contains(class))
            };
            let Some(kind) = schema[feature].target().filter(is_own) else { continue };
            let editor = &mut self.editor;
            for _ in 0..4 {
                let owners = editor.draft.extent(schema[feature].owner);
                let is_used = owners.iter().any(|&owner| editor.draft.count(owner, feature) > 0);
                let Some(&owner) = editor.rng.choice(owners).filter(|_| !is_used && !is_tight(kind, editor))
                else {
                    break;
                };
                editor.transaction(2 * STEPS, None, |editor| {
                    editor.pinned = Some((owner, Some(feature)));
                    editor.extend(owner, feature, None)
                });
            }
        }
    }

    /// Deletes a leaf, to make room where the last few objects do not fit a scope. It is of a class that there is too much of.
    fn shed(&mut self) {
        let editor = &mut self.editor;
        let is_spare =
            |editor: &Editor<'_>, object: ObjId| editor.draft.model.contents(object).nth(2).is_none();
        let leads = self.balance.leads(&editor.draft);
        let draws = if leads.len() > 1 { ROUNDS * ROUNDS } else { ROUNDS };
        let drawn =
            Vec::from_iter((0..draws).filter_map(|_| editor.rng.choice(editor.draft.extent(None)).copied()));
        let merit = |object: &ObjId| self.balance.merit(editor.draft.model.class_of(*object), &leads);
        let some = drawn
            .into_iter()
            .filter(|&object| is_spare(editor, object))
            .min_by(|a, b| merit(a).total_cmp(&merit(b)));
        editor.transaction(STEPS, None, |editor| editor.delete(some?));
    }

    /// Mends the deferred constraints, and works on the goals. Those that were never met may stay so, until the last time.
    fn review(&mut self, is_last: bool) -> Option<()> {
        let editor = &mut self.editor;
        let (mut fewest, mut idle, mut pruned) = (usize::MAX, 0, BTreeSet::new());
        self.neglected.clear();
        loop {
            let unmet = editor.monitor.review(&mut editor.draft, editor.limits);
            self.neglected.extend(unmet.iter().map(|(case, _)| case.constraint));
            if unmet.is_empty() || idle >= ROUNDS * (1 + 3 * usize::from(is_last)) || editor.is_spent() {
                let faults = Vec::from_iter(unmet.iter().filter(|(_, is_goal)| is_last || !is_goal));
                faults.iter().for_each(|(case, _)| editor.blame[case.constraint] += PATIENT);
                let is_valid = faults.is_empty() && !editor.is_spent();
                if is_valid {
                    editor.monitor.tighten(&pruned);
                }
                return is_valid.then_some(());
            }
            (fewest, idle) = if unmet.len() < fewest { (unmet.len(), 0) } else { (fewest, idle + 1) };
            editor.is_pressed = idle % 2 == 1;
            // What was learnt on new objects may mislead here.
            let learnt = (idle > 0).then(|| std::mem::take(&mut editor.experience));
            for (case, _) in unmet {
                let goal = editor.goal(case);
                let is_there =
                    !editor.is_spent() && case.object.is_none_or(|object| editor.draft.birth(object) > 0);
                // What is small is met in one transaction, whose edits may depend on each other.
                let is_small = editor.draft.len() < MOST_STEPS;
                if is_there
                    && !(is_small && editor.pursue(&goal, 4 * STEPS).is_some())
                    && !editor.value(&goal.expr, &goal.scope).is_true()
                {
                    match case.object.filter(|_| idle >= PRUNED && !is_small) {
                        Some(object) if editor.prune(object).is_some() => _ = pruned.insert(case.constraint),
                        _ => _ = editor.spread(&goal, (STEPS << (idle / 2).min(4)).min(MOST_STEPS)),
                    }
                }
            }
            editor.is_pressed = false;
            learnt.into_iter().for_each(|learnt| editor.experience = learnt);
        }
    }

    /// The names of what most often kept a transaction from succeeding.
    fn obstacles(&self) -> Vec<String> {
        let Editor { blueprint, schema, blame, lacked, .. } = &self.editor;
        let worst = blame.iter().copied().max().unwrap_or(0);
        let blamed =
            blueprint.constraints.iter().zip(blame).filter(|(_, count)| **count > 0 && 8 * **count >= worst);
        let mut names = Vec::from_iter(blamed.map(|(constraint, _)| constraint.name.clone()));
        names.dedup();
        names.retain(|name| !name.is_empty());
        if names.is_empty() {
            names.extend(
                lacked.map(|feature| format!("the lower bound of `{}`", schema.qualified_name(feature))),
            );
            names.extend(self.neediest().map(|class| format!("the scope of `{}`", schema[class].name)));
        }
        names
    }
}
