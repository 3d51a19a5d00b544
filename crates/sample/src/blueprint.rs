//! What the generator works out once from a metamodel: where objects can go, and what must hold of them.

use crate::Aim;
use backchain_engine::{Checker, Limits, Program};
use backchain_lang::core::{Expr, ExprKind, Loop, Metamodel, Op, Query, Side, Type, Variable};
use backchain_model::{ClassId, ECORE_URI, FeatureId, Model, Schema};
use std::sync::{Arc, OnceLock};

/// One thing that must be `true`: of each object of a class, or of the whole model.
pub(crate) struct Constraint {
    pub name: String,
    pub context: Option<(ClassId, Variable)>,
    pub body: Expr,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It holds after each transaction.
    Invariant,
    /// It may wait until the model is large enough, as "there are 500 books" must.
    Goal,
    /// It says that an object is not among those of the `select` at an address. No model need meet it. Where too many have
    /// been selected, it keeps their number from growing, at far less cost than counting them.
    Habit(usize),
}

/// What the generator knows of a class.
#[derive(Clone, Default)]
pub(crate) struct Profile {
    /// It and all that it inherits from.
    pub kinds: Vec<ClassId>,
    /// The features that an edit can give a value, but for the ends that lead to a container.
    pub features: Vec<FeatureId>,
    /// The features that must have a value, with those ends.
    pub required: Vec<FeatureId>,
    /// The containments that can hold it.
    pub homes: Vec<FeatureId>,
    /// The fewest containments from a root down to it. It is 0 for a class that makes a good root.
    pub rank: usize,
    /// The fewest objects in a tree that has it on top.
    pub weight: usize,
    /// Its constraints, by index.
    pub constraints: Vec<usize>,
}

/// The valid models of a metamodel that meet some requirements.
pub struct Blueprint {
    pub(crate) metamodel: Arc<Metamodel>,
    /// It has the definitions that the constraints call.
    pub(crate) code: Aim,
    pub(crate) constraints: Vec<Constraint>,
    pub(crate) profiles: Vec<Profile>,
    /// The classes that a model is made of.
    pub(crate) classes: Vec<ClassId>,
    /// Conditions that are wanted, and are not required.
    pub(crate) hints: Vec<Aim>,
    requirements: Vec<Program>,
    checker: OnceLock<Checker>,
}

/// Stands for a rank or a weight that nothing reaches.
const FAR: usize = 1 << 20;

/// The constraints that a closed condition amounts to.
fn split(name: &str, condition: &Expr, role: Role, found: &mut Vec<Constraint>) {
    for part in condition.operands_of(Op::And) {
        let (name, body) = (name.to_owned(), part.clone());
        let ExprKind::Loop(Loop::ForAll, all, variable, inner) = part.kind() else {
            found.push(Constraint { name, context: None, body, role });
            continue;
        };
        let &ExprKind::AllInstances(_, Some(class)) = all.kind() else {
            found.push(Constraint { name, context: None, body, role });
            continue;
        };
        for body in inner.operands_of(Op::And).into_iter().cloned() {
            // What does not speak of its object is the same for all of them.
            let (context, body) = match body.reads(variable) {
                true => (Some((class, variable.clone())), body),
                false => (None, all.clone().then(Op::NotEmpty).with(Op::Implies, body)),
            };
            found.push(Constraint { name: name.clone(), context, body, role: Role::Invariant });
        }
    }
}

fn habit(node: &Expr) -> Option<Constraint> {
    let ExprKind::Loop(Loop::Select, _, variable, body) = node.kind() else { return None };
    let Type::Object(Side::Source, Some(class)) = variable.ty else { return None };
    (body.free_variables() == std::slice::from_ref(variable)).then(|| Constraint {
        name: String::new(),
        context: Some((class, variable.clone())),
        body: body.clone().then(Op::Not),
        role: Role::Habit(node.address()),
    })
}

impl Blueprint {
    /// That of the models which meet a metamodel's invariants and some named constraints.
    pub fn new<'q>(
        metamodel: &Arc<Metamodel>,
        requirements: impl IntoIterator<Item = (&'q str, &'q Query)>,
    ) -> Blueprint {
        let schema = &*metamodel.schema;
        let mut query =
            Query { defs: metamodel.defs.clone(), ..Query::new(metamodel.schema.clone(), Expr::null()) };
        let (mut constraints, mut programs) = (Vec::new(), Vec::new());
        for invariant in &metamodel.invariants {
            let name = format!("the invariant `{}::{}`", schema[invariant.context].name, invariant.name);
            split(&name, &invariant.for_all(), Role::Invariant, &mut constraints);
        }
        for feature in schema.features().filter(|&feature| !schema.keys(feature).is_empty()) {
            let owners = Expr::all_instances(Side::Source, schema[feature].owner);
            let differ = |owner: Expr| owner.get(schema, Side::Source, feature).keys_differ(schema, feature);
            let name = format!("the keys of `{}`", schema.qualified_name(feature));
            split(&name, &owners.each(Loop::ForAll, "owner", differ), Role::Invariant, &mut constraints);
        }
        for (name, requirement) in requirements {
            split(name, &query.absorb(requirement), Role::Goal, &mut constraints);
            programs.push(Program::new(requirement));
        }
        let code = constraints.iter().map(|each| &each.body).chain(query.defs.0.iter().map(|def| &def.body));
        constraints.extend(Vec::from_iter(code.flat_map(Expr::nodes).filter_map(habit)));
        let is_ecore = |class: ClassId| schema[schema[class].package].namespace() == ECORE_URI;
        let is_concrete = |&class: &ClassId| !schema[class].is_abstract && !schema.is_eobject(class);
        let classes = Vec::from_iter(schema.classes().filter(is_concrete));
        let mut profiles = Vec::from_iter(schema.classes().map(|class| profile(schema, class, &constraints)));
        // Ecore's classes are in any metamodel that refers to one of them, and are none of its own.
        let own = Vec::from_iter(classes.iter().copied().filter(|&class| !is_ecore(class)));
        let classes = if own.is_empty() { classes } else { own };
        rank(schema, &classes, &mut profiles);
        weigh(schema, &mut profiles);
        Blueprint {
            metamodel: metamodel.clone(),
            code: Aim::new(query),
            constraints,
            profiles,
            classes,
            hints: Vec::new(),
            requirements: programs,
            checker: OnceLock::new(),
        }
    }

    /// The same, with a condition that a search tries to make true.
    pub fn hinting(mut self, condition: &Query) -> Blueprint {
        self.hints.push(Aim::new(condition.clone()));
        self
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.metamodel.schema
    }

    pub(crate) fn profile(&self, class: ClassId) -> &Profile {
        &self.profiles[class.index()]
    }

    /// Whether a whole model is one of those that it describes, by the test that `check` makes.
    pub fn admits(&self, model: &Model, limits: Limits) -> bool {
        let checker = self.checker.get_or_init(|| Checker::new(&self.metamodel));
        let documents = &self.metamodel.documents;
        let is_at_home = |&object: &backchain_model::ObjId| {
            documents
                .get(model.document_of(object))
                .is_some_and(|classes| classes.contains(&model.class_of(object)))
        };
        (documents.is_empty() || model.document_order().iter().all(is_at_home))
            && checker.passes(model, limits)
            && self
                .requirements
                .iter()
                .all(|program| program.clone().limited(limits).holds(model) == Ok(true))
    }
}

/// The first class whose objects some code ranges over.
pub fn first_class(code: &[&Expr]) -> Option<ClassId> {
    code.iter().flat_map(|expr| expr.nodes()).find_map(|node| match node.kind() {
        ExprKind::AllInstances(Side::Source, class) => *class,
        _ => None,
    })
}

/// Whether the generator gives a feature values.
pub(crate) fn is_free(schema: &Schema, feature: FeatureId) -> bool {
    schema.is_stored(feature) && !schema.holds_generic_types(feature)
}

fn profile(schema: &Schema, class: ClassId, constraints: &[Constraint]) -> Profile {
    let all = schema.all_features(class).iter().copied();
    let required = Vec::from_iter(all.clone().filter(|&feature| schema.demands(feature).lower > 0));
    let holds = |&feature: &FeatureId| {
        let fits = schema[feature].target().is_some_and(|held| schema.conforms(class, held));
        let has_end = schema[feature].opposite.is_none_or(|end| schema.has_feature(class, end));
        schema[feature].containment
            && is_free(schema, feature)
            && schema[feature].upper != Some(0)
            && fits
            && has_end
    };
    let mut homes = Vec::from_iter(schema.features().filter(holds));
    let is_required = |&home: &FeatureId| schema[home].opposite.is_some_and(|end| required.contains(&end));
    // What holds any object at all, as an annotation does, is no natural place for one.
    let is_particular =
        |&home: &FeatureId| schema[home].target().is_some_and(|held| !schema.is_eobject(held));
    for prefers in [&is_required as &dyn Fn(&FeatureId) -> bool, &is_particular] {
        if homes.iter().any(prefers) {
            homes.retain(prefers);
        }
    }
    let applies = |&index: &usize| {
        constraints[index].context.as_ref().is_some_and(|(own, _)| schema.conforms(class, *own))
    };
    Profile {
        kinds: schema.classes().filter(|&kind| schema.conforms(class, kind)).collect(),
        features: all
            .filter(|&feature| is_free(schema, feature) && !schema.is_container_end(feature))
            .collect(),
        required,
        homes,
        rank: FAR,
        weight: FAR,
        constraints: (0..constraints.len()).filter(applies).collect(),
    }
}

/// Chooses roots until every class can be under one: first those that nothing can hold, and then one that holds many
/// classes for its size.
fn rank(schema: &Schema, classes: &[ClassId], profiles: &mut [Profile]) {
    let mut held = vec![Vec::new(); profiles.len()];
    for class in schema.classes().filter(|&class| !schema[class].is_abstract) {
        for &home in &profiles[class.index()].homes {
            for owner in schema.concrete_subclasses(schema[home].owner) {
                let inside: &mut Vec<ClassId> = &mut held[owner.index()];
                inside.extend((inside.last() != Some(&class)).then_some(class));
            }
        }
    }
    let mut level =
        Vec::from_iter(classes.iter().copied().filter(|class| profiles[class.index()].homes.is_empty()));
    loop {
        for rank in 0..FAR {
            level.retain(|class| {
                profiles[class.index()].rank == FAR
                    && std::mem::replace(&mut profiles[class.index()].rank, rank) > 0
            });
            level = level.iter().flat_map(|class| held[class.index()].iter().copied()).collect();
            if level.is_empty() {
                break;
            }
        }
        let merit = |class: &&ClassId| {
            let (profile, inside) = (&profiles[class.index()], &held[class.index()]);
            let stands_alone = !profile.required.iter().any(|&feature| schema.is_container_end(feature));
            (stands_alone, inside.contains(class), 100 * inside.len() / (1 + profile.features.len()))
        };
        match classes.iter().rev().filter(|class| profiles[class.index()].rank == FAR).max_by_key(merit) {
            Some(&root) => level = vec![root],
            None => return,
        }
    }
}

fn weigh(schema: &Schema, profiles: &mut [Profile]) {
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for class in schema.classes().filter(|&class| !schema[class].is_abstract) {
            let parts =
                profiles[class.index()].required.iter().filter(|&&feature| schema[feature].containment);
            let parts = parts.map(|&feature| {
                let classes =
                    schema[feature].target().map_or(&[][..], |held| schema.concrete_subclasses(held));
                let least = classes.iter().map(|held| profiles[held.index()].weight).min().unwrap_or(FAR);
                least.saturating_mul(schema[feature].lower as usize)
            });
            let weight = parts.fold(1, usize::saturating_add);
            if weight < profiles[class.index()].weight {
                (profiles[class.index()].weight, has_changed) = (weight, true);
            }
        }
    }
}
