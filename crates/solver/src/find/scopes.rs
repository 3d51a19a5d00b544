//! How much room a search has at each level, from the metamodel's multiplicities and the user's scopes.

use super::constants::{BANDED, SLOTS, SMALL};
use super::problem::Problem;
use super::{Scope, SolveError};
use crate::universe::{Pool, Space};
use backchain_model::{ClassId, FeatureId};
use petgraph::unionfind::UnionFind;

impl Problem<'_> {
    fn is_a(&self, class: ClassId, wanted: ClassId) -> bool {
        self.schema().conforms(class, wanted)
    }

    /// The most objects that one scope asks for.
    fn largest_scope(&self) -> usize {
        self.finder.scopes.iter().map(|(_, objects)| *objects.start()).max().unwrap_or(0)
    }

    /// A number of objects that every model has, by the scopes of classes that share none.
    pub fn least(&self) -> usize {
        let (mut scopes, mut counted, mut sum) = (self.finder.scopes.clone(), Vec::new(), 0usize);
        scopes.sort_by_key(|(_, objects)| std::cmp::Reverse(*objects.start()));
        for (class, objects) in scopes {
            let classes = self.schema().concrete_subclasses(class);
            if !classes.iter().any(|own| counted.contains(own)) {
                counted.extend_from_slice(classes);
                sum = sum.saturating_add(*objects.start());
            }
        }
        sum
    }

    /// Whether the scopes ask for so many objects that finding a model matters more than polishing it.
    pub fn is_large(&self) -> bool {
        self.largest_scope() > SMALL || self.least() > BANDED
    }

    /// Classes share slots if a reference or a scope does not tell them apart.
    fn groups(&self) -> Vec<Vec<ClassId>> {
        let schema = self.schema();
        let is_closed = |class: ClassId| {
            self.finder
                .scopes
                .iter()
                .any(|(scoped, objects)| self.is_a(class, *scoped) && *objects.end() == 0)
        };
        let is_used = |feature: &FeatureId| schema[*feature].containment || self.features.contains(feature);
        let types = schema
            .features()
            .filter(is_used)
            .filter_map(|feature| schema[feature].target())
            .chain(self.finder.scopes.iter().map(|(class, _)| *class));
        let mut sets = UnionFind::new(schema.classes().len());
        for ty in types.filter(|&ty| !schema.is_eobject(ty)) {
            let members: Vec<usize> = self
                .classes
                .iter()
                .filter(|&&class| self.is_a(class, ty) && !is_closed(class))
                .map(|class| class.index())
                .collect();
            members.iter().for_each(|&member| _ = sets.union(members[0], member));
        }
        let mut groups: Vec<Vec<ClassId>> = Vec::new();
        for &class in &self.classes {
            match groups.iter_mut().find(|group| sets.equiv(group[0].index(), class.index())) {
                Some(group) => group.push(class),
                None => groups.push(vec![class]),
            }
        }
        groups
    }

    /// The objects of the partial model, each with the classes that it may turn out to have.
    fn given_pools(&self) -> Vec<Pool> {
        let Some((partial, _)) = &self.finder.partial else { return Vec::new() };
        let pools = partial.document_order().iter().map(|&object| {
            let class = partial.class_of(object);
            Pool {
                classes: if self.schema()[class].is_abstract {
                    self.schema().concrete_subclasses(class).to_vec()
                } else {
                    vec![class]
                },
                capacity: 1,
                given: Some(object),
            }
        });
        pools.collect()
    }

    /// The fewest objects that the scopes ask of a group, at a guess, and the most that they allow.
    fn bounds(&self, group: &[ClassId], given: &[Pool]) -> (usize, usize) {
        let scopes = || {
            self.finder
                .scopes
                .iter()
                .filter(|(scoped, _)| group.iter().any(|&class| self.is_a(class, *scoped)))
        };
        let is_inner = |scoped: ClassId| {
            scopes()
                .any(|(other, objects)| *other != scoped && self.is_a(scoped, *other) && *objects.start() > 0)
        };
        let total = |is_wanted: bool| {
            scopes()
                .filter(|(scoped, _)| is_inner(*scoped) == is_wanted)
                .fold(0usize, |sum, (_, objects)| sum.saturating_add(*objects.start()))
        };
        let room = |scoped: ClassId, most: usize| {
            most.saturating_sub(
                given
                    .iter()
                    .filter(|pool| pool.classes.iter().all(|&class| self.is_a(class, scoped)))
                    .count(),
            )
        };
        let most_of = |classes: &[ClassId]| {
            scopes()
                .filter(|(scoped, _)| classes.iter().all(|&class| self.is_a(class, *scoped)))
                .map(|(scoped, objects)| room(*scoped, *objects.end()))
                .min()
                .unwrap_or(usize::MAX)
        };
        (
            total(true).max(total(false)),
            most_of(group).min(group.chunks(1).map(most_of).fold(0, usize::saturating_add)),
        )
    }

    /// How many objects of a group one object of a class needs for itself, and how many it may share.
    fn needs(&self, class: ClassId, group: &[ClassId]) -> (usize, usize) {
        let schema = self.schema();
        let leads_there = |feature: &&FeatureId| {
            schema[**feature].target().is_some_and(|target| group.iter().any(|&own| self.is_a(own, target)))
        };
        schema.all_features(class).iter().filter(leads_there).fold((0, 0), |(own, shared), &feature| {
            let (declared, lower) = (&schema[feature], schema.demands(feature).lower as usize);
            if declared.containment || declared.opposite.is_some_and(|opposite| !schema[opposite].is_many()) {
                (own + lower, shared)
            } else {
                (own, shared.max(lower))
            }
        })
    }

    /// The pools at a level. With `is_tight`, none has more room than the user's scopes allow.
    pub fn pools(&self, level: usize, is_tight: bool) -> Result<Vec<Pool>, SolveError> {
        let (schema, mut pools, least) = (self.schema(), self.given_pools(), self.largest_scope());
        if let Some(&long) =
            self.features.iter().find(|&&feature| schema.demands(feature).lower as usize > SLOTS)
        {
            let name = schema.qualified_name(long);
            return Err(SolveError::TooLarge(format!(
                "`{name}` needs more than {SLOTS} values, which is the limit"
            )));
        }
        let (given, groups) = (pools.len(), self.groups());
        let bounds: Vec<(usize, usize)> = groups.iter().map(|group| self.bounds(group, &pools)).collect();
        for (classes, &(fewest, most)) in groups.into_iter().zip(&bounds) {
            let is_held = schema.features().any(|feature| {
                schema[feature].containment
                    && schema[feature]
                        .target()
                        .is_some_and(|held| classes.iter().any(|&class| self.is_a(class, held)))
            });
            let wanted = if self.is_large() && is_held && fewest == 0 {
                least.saturating_mul(level)
            } else {
                level.saturating_add(fewest.saturating_sub(1))
            };
            pools.push(Pool {
                classes,
                capacity: wanted.min(if is_tight { most } else { most.saturating_add(2) }),
                given: None,
            });
        }
        for _ in 0..3 {
            for (index, &(_, most)) in (given..).zip(&bounds) {
                let others =
                    pools.iter().enumerate().filter(|(other, pool)| *other != index && pool.capacity > 0);
                let needed = others.fold((0usize, 0), |(own, shared), (_, pool)| {
                    let each = pool
                        .classes
                        .iter()
                        .map(|&class| self.needs(class, &pools[index].classes))
                        .fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
                    (
                        if pool.given.is_some() {
                            own + each.0
                        } else {
                            own.max(pool.capacity.saturating_mul(each.0))
                        },
                        shared.max(each.1),
                    )
                });
                let ceiling = level.max(least).saturating_add(given).saturating_mul(4).max(64 / level.max(1));
                pools[index].capacity =
                    pools[index].capacity.max(needed.0.min(ceiling).max(needed.1).min(if is_tight {
                        most
                    } else {
                        most.saturating_add(2)
                    }));
            }
        }
        match pools.iter().fold(0usize, |sum, pool| sum.saturating_add(pool.capacity)) {
            ..=SLOTS => Ok(pools
                .into_iter()
                .filter(|pool| !pool.classes.is_empty() || pool.given.is_none())
                .collect()),
            slots => Err(SolveError::TooLarge(format!(
                "it needs room for {slots} objects, and the limit is {SLOTS}"
            ))),
        }
    }

    /// The most times that a reference of the partial model has one object.
    fn given_repeats(&self) -> usize {
        let Some((partial, _)) = &self.finder.partial else { return 0 };
        let (schema, mut times) = (self.schema(), hashbrown::HashMap::<_, usize>::new());
        for object in partial.objects() {
            let features = schema.all_features(partial.class_of(object)).iter().copied();
            for feature in features.filter(|&each| schema.is_stored(each) && !schema.is_distinct(each)) {
                for target in partial.list(object, feature).filter_map(backchain_model::Slot::object) {
                    *times.entry((object, feature, target)).or_default() += 1;
                }
            }
        }
        times.into_values().max().unwrap_or(0)
    }

    pub fn space(&self, pools: Vec<Pool>, level: usize) -> Space {
        Space {
            schema: self.schema().clone(),
            pools,
            band: None,
            skeleton: None,
            palette: None,
            list: level.clamp(2, 64),
            repeats: self.given_repeats().max(if level < 3 { 2 } else { 3 }),
            ordered: self.ordered.clone(),
            documents: self.finder.metamodel.documents.clone(),
            partial: self.finder.partial.as_ref().map(|(partial, _)| partial.clone()),
            conforms: true,
        }
    }

    /// The levels to try in turn, each with whether to try every link at it.
    pub fn levels(&self) -> Vec<(usize, bool)> {
        let asked = self
            .finder
            .scopes
            .iter()
            .map(|(_, objects)| *objects.end())
            .filter(|&most| most < usize::MAX)
            .max();
        let last =
            if self.is_large() { 3 } else { self.finder.settings.objects.max(asked.unwrap_or(0).min(64)) };
        let steps = std::iter::successors(Some(1usize), |level| {
            Some(if *level < 4 { level + 1 } else { level + level / 2 })
        })
        .take_while(|&level| level < last);
        let hints = self
            .constants
            .iter()
            .filter(|&&constant| constant >= last as i64 && constant < 2000 && !self.is_large())
            .take(3)
            .map(|&constant| (constant as usize + 1, constant < 24));
        self.finder
            .expected
            .map(|objects| (objects.max(1), true))
            .into_iter()
            .chain(steps.chain([last]).map(|level| (level, true)))
            .chain(hints)
            .collect()
    }

    pub fn scope(&self, pools: &[Pool], level: usize, mut bounds: Vec<String>) -> Scope {
        let schema = self.schema();
        let name = |classes: &[ClassId]| {
            let common = classes.iter().copied().try_fold(classes[0], |a, b| schema.common_superclass(a, b));
            let is_all = |common: &ClassId| {
                self.classes.iter().filter(|&&class| self.is_a(class, *common)).count() == classes.len()
            };
            common.filter(is_all).map_or_else(
                || classes.iter().map(|&class| &*schema[class].name).collect::<Vec<_>>().join(" or "),
                |common| schema[common].name.to_string(),
            )
        };
        let asked = self.finder.scopes.iter().map(|(class, objects)| {
            format!(
                "{}={}..{}",
                schema[*class].name,
                objects.start(),
                Some(*objects.end())
                    .filter(|&end| end < usize::MAX)
                    .map_or(String::new(), |end| end.to_string())
            )
        });
        bounds.extend(asked);
        Scope {
            objects: pools
                .iter()
                .filter(|pool| pool.given.is_none())
                .map(|pool| (name(&pool.classes), pool.capacity))
                .collect(),
            bounds,
            unproved: String::new(),
            level,
        }
    }
}
