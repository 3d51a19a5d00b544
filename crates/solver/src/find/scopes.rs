//! How much room a search has at each level, from the metamodel's multiplicities and the user's scopes.

use super::constants::SLOTS;
use super::problem::Problem;
use super::{Scope, SolveError};
use crate::universe::{Pool, Space};
use backchain_model::{ClassId, FeatureId};
use petgraph::unionfind::UnionFind;

impl Problem<'_> {
    fn is_a(&self, class: ClassId, wanted: ClassId) -> bool {
        self.schema().conforms(class, wanted)
    }

    /// Whether a feature is a reference that can lead to an object of one of some classes.
    fn leads_to(&self, feature: FeatureId, group: &[ClassId]) -> bool {
        self.schema()[feature].target().is_some_and(|target| group.iter().any(|&own| self.is_a(own, target)))
    }

    /// The most objects that one scope asks for.
    fn largest_scope(&self) -> usize {
        self.finder.scopes.iter().map(|(_, objects)| *objects.start()).max().unwrap_or(0)
    }

    /// Classes share slots if a reference or a scope does not tell them apart.
    fn groups(&self) -> Vec<Vec<ClassId>> {
        let schema = self.schema();
        let scopes = &self.finder.scopes;
        let is_closed =
            |class| scopes.iter().any(|(scoped, objects)| self.is_a(class, *scoped) && *objects.end() == 0);
        let is_used = |feature: &FeatureId| schema[*feature].containment || self.features.contains(feature);
        let targets = schema.features().filter(is_used).filter_map(|feature| schema[feature].target());
        let mut sets = UnionFind::new(schema.classes().len());
        for ty in targets.chain(scopes.iter().map(|(class, _)| *class)).filter(|&ty| !schema.is_eobject(ty)) {
            let members = self.classes.iter().filter(|&&class| self.is_a(class, ty) && !is_closed(class));
            let members = Vec::from_iter(members.map(|class| class.index()));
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
            let (schema, class) = (self.schema(), partial.class_of(object));
            let classes =
                if schema[class].is_abstract { schema.concrete_subclasses(class) } else { &[class] };
            Pool { classes: classes.to_vec(), capacity: 1, given: Some(object) }
        });
        pools.collect()
    }

    /// The fewest objects that the scopes ask of a group, at a guess, and the most that they allow.
    fn bounds(&self, group: &[ClassId], given: &[Pool]) -> (usize, usize) {
        let touches = |scoped: ClassId| group.iter().any(|&class| self.is_a(class, scoped));
        let covers =
            |scoped: ClassId, classes: &[ClassId]| classes.iter().all(|&class| self.is_a(class, scoped));
        let scopes = || self.finder.scopes.iter().filter(|(scoped, _)| touches(*scoped));
        // The objects that a scope asks for also count towards the scope of a superclass.
        let (mut inner, mut outer) = (0usize, 0usize);
        for (scoped, objects) in scopes() {
            let mut others = scopes().filter(|(other, objects)| other != scoped && *objects.start() > 0);
            let sum =
                if others.any(|(other, _)| self.is_a(*scoped, *other)) { &mut inner } else { &mut outer };
            *sum = sum.saturating_add(*objects.start());
        }
        let most_of = |classes: &[ClassId]| {
            let rooms = scopes().filter(|(scoped, _)| covers(*scoped, classes)).map(|(scoped, objects)| {
                let taken = given.iter().filter(|pool| covers(*scoped, &pool.classes)).count();
                objects.end().saturating_sub(taken)
            });
            rooms.min().unwrap_or(usize::MAX)
        };
        (inner.max(outer), most_of(group).min(group.chunks(1).map(most_of).fold(0, usize::saturating_add)))
    }

    /// How many objects of a group one object of a class needs for itself, and how many it may share.
    fn needs(&self, class: ClassId, group: &[ClassId]) -> (usize, usize) {
        let schema = self.schema();
        let references = schema.all_features(class).iter().filter(|&&feature| self.leads_to(feature, group));
        references.fold((0, 0), |(own, shared), &feature| {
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
        let room = |most: usize| if is_tight { most } else { most.saturating_add(2) };
        let bounds: Vec<(usize, usize)> = groups.iter().map(|group| self.bounds(group, &pools)).collect();
        for (classes, &(fewest, most)) in groups.into_iter().zip(&bounds) {
            let is_held =
                schema.features().any(|each| schema[each].containment && self.leads_to(each, &classes));
            let wanted = if self.finder.is_large() && is_held && fewest == 0 {
                least.saturating_mul(level)
            } else {
                level.saturating_add(fewest.saturating_sub(1))
            };
            pools.push(Pool { classes, capacity: wanted.min(room(most)), given: None });
        }
        for _ in 0..3 {
            for (index, &(_, most)) in (given..).zip(&bounds) {
                let (mut own, mut shared) = (0usize, 0);
                for (_, pool) in
                    pools.iter().enumerate().filter(|(other, pool)| *other != index && pool.capacity > 0)
                {
                    let needs = pool.classes.iter().map(|&class| self.needs(class, &pools[index].classes));
                    let each = needs.fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
                    own = if pool.given.is_some() {
                        own + each.0
                    } else {
                        own.max(pool.capacity.saturating_mul(each.0))
                    };
                    shared = shared.max(each.1);
                }
                let ceiling = level.max(least).saturating_add(given).saturating_mul(4).max(64 / level.max(1));
                let needed = own.min(ceiling).max(shared).min(room(most));
                pools[index].capacity = pools[index].capacity.max(needed);
            }
        }
        let slots = pools.iter().fold(0usize, |sum, pool| sum.saturating_add(pool.capacity));
        if slots > SLOTS {
            let message = format!("it needs room for {slots} objects, and the limit is {SLOTS}");
            return Err(SolveError::TooLarge(message));
        }
        pools.retain(|pool| !pool.classes.is_empty() || pool.given.is_none());
        Ok(pools)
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
        let ends = self.finder.scopes.iter().map(|(_, objects)| *objects.end());
        let asked = ends.filter(|&most| most < usize::MAX).max().unwrap_or(0);
        let last = if self.finder.is_large() { 3 } else { self.finder.settings.objects.max(asked.min(64)) };
        let mut levels = Vec::from_iter(self.finder.expected.map(|objects| (objects.max(1), true)));
        let mut level = 1;
        while level < last {
            levels.push((level, true));
            level += if level < 4 { 1 } else { level / 2 };
        }
        levels.push((last, true));
        // A large constant may be a number of objects that some constraint asks for.
        let hints = self
            .constants
            .iter()
            .filter(|each| (last as i64..2000).contains(each) && !self.finder.is_large());
        levels.extend(hints.take(3).map(|&constant| (constant as usize + 1, constant < 24)));
        levels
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
            let end = if *objects.end() == usize::MAX { String::new() } else { objects.end().to_string() };
            format!("{}={}..{end}", schema[*class].name, objects.start())
        });
        bounds.extend(asked);
        let free = pools.iter().filter(|pool| pool.given.is_none());
        let objects = free.map(|pool| (name(&pool.classes), pool.capacity)).collect();
        Scope { objects, bounds, unproved: String::new(), level }
    }
}
