//! A universe of numbered slots, each of which may hold an object.
//!
//! The slots of a pool are alike, so they may be taken to be in document order, whatever the model.
//! Every symmetry that is broken here follows from that alone, so none of them fixes an order that a
//! constraint could observe.

use super::{Palette, Universe};
use crate::formula::{Assignment, FALSE, Restriction, TRUE, Term};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_lang::core::{Kind, Name};
use backchain_model::{ClassId, FeatureId, Model, ObjId, Schema};
use hashbrown::{HashMap, HashSet};
use std::sync::Arc;

/// Slots for the objects of some classes.
#[derive(Clone, PartialEq)]
pub(crate) struct Pool {
    pub classes: Vec<ClassId>,
    pub capacity: usize,
    /// The object of a partial model that its one slot is for.
    pub given: Option<ObjId>,
}

/// By slot: whether it holds an object, and the slot and the feature that contain that.
pub(crate) type Skeleton = [(bool, Option<(usize, FeatureId)>)];

/// What a bounded universe has room for.
#[derive(Clone)]
pub(crate) struct Space {
    pub schema: Arc<Schema>,
    pub pools: Vec<Pool>,
    /// If set, a slot links only to those about so many places from its own, in proportion to the sizes
    /// of their pools. That keeps a large formula linear, and leaves out most models.
    pub band: Option<usize>,
    /// If set, the objects and their tree are these, and only the rest is left to the solver.
    pub skeleton: Option<Arc<Skeleton>>,
    /// If set, strings and reals are chosen from it.
    pub palette: Option<Arc<Palette>>,
    /// The most values of a many-valued attribute, unless it needs more.
    pub list: usize,
    /// How often a reference that is not unique may hold one object.
    pub repeats: usize,
    /// The features whose order is observed, and whether that of the whole document is.
    pub ordered: Arc<(HashSet<FeatureId>, bool)>,
    /// By document, the classes that may be its roots. Empty if there is one.
    pub documents: Vec<Vec<ClassId>>,
    pub partial: Option<Arc<Model>>,
    /// Whether each required feature has a value.
    pub conforms: bool,
}

pub(super) struct Slot {
    pub pool: usize,
    /// Its place in the pool.
    pub place: usize,
    pub exists: Term,
    /// Whether it is of each class of the pool, if it exists.
    pub classes: Vec<Term>,
}

pub(crate) struct Bounded {
    pub(super) space: Space,
    pub(super) slots: Vec<Slot>,
    /// By the feature that stands for each pair of opposites.
    pub(super) links: HashMap<FeatureId, Links>,
    /// By slot: each link that may contain it, with the container and the feature.
    pub(super) holders: Vec<Vec<(Term, usize, FeatureId)>>,
    pub(super) features: HashMap<(usize, FeatureId), Sym>,
    pub(super) ranks: Ranks,
    /// What each string should be called, if nothing else decides.
    pub hints: HashMap<Term, Name>,
    /// What makes a model readable, from the most wanted.
    pub preferences: [Vec<Term>; 3],
    /// The bounds that it has come to rely on, besides its pools.
    pub bounds: Vec<String>,
}

/// By slot, each link with the slot at its other end: from the owner, and from the target.
pub(super) struct Links(pub [Vec<Vec<(Term, usize)>>; 2]);

/// Numbers that put objects in order. Equal ones leave them in the order of their slots.
#[derive(Default)]
pub(super) struct Ranks {
    /// By slot, once they are needed. They order the roots, and the contents of each containment.
    pub slots: Vec<Term>,
    /// Whether they are the document order too.
    pub(super) is_preorder: bool,
    /// For each link of a reference that is no containment.
    pub links: HashMap<(usize, FeatureId), Vec<Term>>,
    /// By slot, if there are several documents.
    pub documents: Vec<Term>,
}

impl Bounded {
    pub fn new(values: &mut Values, space: Space) -> Bounded {
        let mut slots: Vec<Slot> = Vec::new();
        for (index, pool) in space.pools.iter().enumerate() {
            for place in 0..pool.capacity {
                let is_fixed = space.skeleton.as_ref().map(|skeleton| skeleton[slots.len()].0);
                let exists =
                    is_fixed.map_or_else(|| values.flag(), |exists| if exists { TRUE } else { FALSE });
                let classes = one_of(values, pool.classes.len());
                if let Some(before) = slots.last().filter(|_| place > 0 && space.band.is_none()) {
                    let is_prefix = values.implies(exists, before.exists);
                    values.restrict(Restriction::Symmetry, is_prefix);
                }
                slots.push(Slot { pool: index, place, exists, classes });
            }
        }
        let holders = vec![Vec::new(); slots.len()];
        let mut universe = Bounded {
            space,
            slots,
            links: HashMap::new(),
            holders,
            features: HashMap::new(),
            ranks: Ranks::default(),
            hints: HashMap::new(),
            preferences: Default::default(),
            bounds: Vec::new(),
        };
        universe.build_tree(values);
        universe
    }

    pub(super) fn pool_of(&self, slot: usize) -> &Pool {
        &self.space.pools[self.slots[slot].pool]
    }

    /// The slots that may hold an object of a class.
    pub(super) fn slots_of(&self, class: Option<ClassId>) -> impl Iterator<Item = usize> {
        let may_hold: Vec<bool> = self
            .space
            .pools
            .iter()
            .map(|pool| {
                pool.classes
                    .iter()
                    .any(|&own| class.is_none_or(|class| self.space.schema.conforms(own, class)))
            })
            .collect();
        (0..self.slots.len()).filter(move |&slot| may_hold[self.slots[slot].pool])
    }

    fn has_class(&self, values: &mut Values, slot: usize, test: impl Fn(ClassId) -> bool) -> Term {
        let classes = || self.pool_of(slot).classes.iter().zip(&self.slots[slot].classes);
        if classes().all(|(&class, _)| test(class)) {
            TRUE
        } else {
            values.any(classes().filter(|(class, _)| test(**class)).map(|(_, flag)| *flag))
        }
    }

    /// Whether a slot holds an object of a class.
    pub(super) fn holds(&self, values: &mut Values, slot: usize, class: Option<ClassId>) -> Term {
        let is_typed = self
            .has_class(values, slot, |own| class.is_none_or(|class| self.space.schema.conforms(own, class)));
        values.and(self.slots[slot].exists, is_typed)
    }

    pub fn object(values: &mut Values, slot: usize) -> Sym {
        let number = values.int(slot as i128);
        values.just(Atom::Object(number))
    }

    /// How many items `allInstances` has.
    pub fn candidates(&self, class: Option<ClassId>) -> usize {
        let may_hold = |pool: &&Pool| {
            pool.classes.iter().any(|&own| class.is_none_or(|class| self.space.schema.conforms(own, class)))
        };
        self.space.pools.iter().filter(may_hold).map(|pool| pool.capacity).sum()
    }

    /// Whether each slot holds an object.
    pub fn existence(&self) -> Vec<Term> {
        self.slots.iter().map(|slot| slot.exists).collect()
    }

    /// The objects and the tree of an assignment.
    pub fn skeleton(&self, values: &mut Values, assignment: &mut Assignment) -> Arc<Skeleton> {
        let slots = self.slots.iter().zip(&self.holders).map(|(slot, holders)| {
            let holder = holders.iter().find(|(link, ..)| assignment.holds(values, *link));
            (
                assignment.holds(values, slot.exists),
                holder.map(|&(_, container, feature)| (container, feature)),
            )
        });
        slots.collect()
    }

    /// Whether each slot holds a root.
    pub fn roots(&self, values: &mut Values) -> Vec<Term> {
        (0..self.slots.len()).map(|slot| self.is_root(values, slot)).collect()
    }

    pub(super) fn is_root(&self, values: &mut Values, slot: usize) -> Term {
        let is_held = values.any(self.holders[slot].iter().map(|(link, ..)| *link));
        values.and_not(self.slots[slot].exists, is_held)
    }

    pub fn note_bound(&mut self, bound: String) {
        if !self.bounds.contains(&bound) {
            self.bounds.push(bound);
        }
    }

    /// The one of some slots whose guard is true, or `null`.
    pub(super) fn single(values: &mut Values, slots: &[(Term, usize)]) -> Sym {
        let has_any = values.any(slots.iter().map(|(guard, _)| *guard));
        let none = (values.not(has_any), Atom::Null);
        let cases: Vec<_> = slots
            .iter()
            .map(|&(guard, slot)| (guard, Atom::Object(values.int(slot as i128))))
            .chain([none])
            .collect();
        values.of(cases)
    }

    pub(super) fn items(values: &mut Values, slots: &[(Term, usize)]) -> Vec<Item> {
        slots.iter().map(|&(guard, slot)| Item::new(guard, Bounded::object(values, slot))).collect()
    }
}

/// Flags of which exactly one is true.
pub(super) fn one_of(values: &mut Values, count: usize) -> Vec<Term> {
    let mut flags: Vec<Term> = (1..count).map(|_| values.flag()).collect();
    let (is_one, has_any) = (values.at_most(flags.clone(), 1), values.any(flags.clone()));
    values.restrict(Restriction::OneChoice, is_one);
    flags.insert(0, values.not(has_any));
    flags.truncate(count);
    flags
}

fn slot(values: &Values, object: Term) -> usize {
    values.as_int(object).unwrap_or_default() as usize
}

impl Universe for Bounded {
    fn is_of(&mut self, values: &mut Values, object: Term, class: Option<ClassId>, exact: bool) -> Term {
        self.has_class(values, slot(values, object), |own| {
            class.map_or(!exact, |class| own == class || !exact && self.space.schema.conforms(own, class))
        })
    }

    fn instances(&mut self, values: &mut Values, class: Option<ClassId>, is_ordered: bool) -> Sym {
        let slots: Vec<(Term, usize)> = self
            .slots_of(class)
            .map(|slot| (self.holds(values, slot, class), slot))
            .filter(|(guard, _)| *guard != FALSE)
            .collect();
        let items = if is_ordered {
            self.in_document_order(values, &slots, true)
        } else {
            Bounded::items(values, &slots)
        };
        values.collection(Collection::listed(Kind::Set, items))
    }

    fn get(&mut self, values: &mut Values, object: Term, feature: FeatureId) -> Sym {
        let key = (slot(values, object), feature);
        self.features.get(&key).copied().unwrap_or_else(|| {
            let schema = &self.space.schema;
            if !schema.is_stored(feature) && !schema[feature].containment && !schema.is_container_end(feature)
            {
                self.note_bound(format!("`{}` unset, as it is not saved", schema.qualified_name(feature)));
            } else if schema.may_link_built_in(feature) {
                self.note_bound("no link to a built-in object, such as `EString`".into());
            }
            let value = if self.space.schema[feature].target().is_some() {
                self.reference(values, key.0, feature)
            } else {
                self.attribute(values, key.0, feature)
            };
            *self.features.entry(key).or_insert(value)
        })
    }

    fn container(&mut self, values: &mut Values, object: Term) -> Sym {
        Bounded::single(
            values,
            &self.holders[slot(values, object)]
                .iter()
                .map(|&(link, container, _)| (link, container))
                .collect::<Vec<_>>(),
        )
    }

    fn contents(&mut self, values: &mut Values, object: Term, is_ordered: bool) -> Sym {
        let container = slot(values, object);
        let held = |child: usize| {
            (
                values.any(
                    self.holders[child].iter().filter(|holder| holder.1 == container).map(|holder| holder.0),
                ),
                child,
            )
        };
        let slots: Vec<(Term, usize)> =
            (0..self.slots.len()).map(held).filter(|(guard, _)| *guard != FALSE).collect();
        let items = if is_ordered {
            self.in_document_order(values, &slots, true)
        } else {
            Bounded::items(values, &slots)
        };
        values.collection(Collection::listed(Kind::OrderedSet, items))
    }

    fn document(&mut self, values: &mut Values, object: Term) -> Term {
        self.ranks.documents.get(slot(values, object)).copied().unwrap_or_else(|| values.int(0))
    }
}
