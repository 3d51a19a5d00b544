//! Makes valid models from others by random edits. Running a model costs far less than solving for
//! one, so the solver is left with the goals that chance does not reach.

use crate::constants::{EXTREME_INTEGERS, EXTREME_REALS, EXTREME_WORDS};
use crate::edits::{bypassing, editable, joined, put, values, without};
use crate::{Constants, Validity};
use backchain_lang::core::{Expr, ExprKind, Side};
use backchain_model::{ClassId, Document, FeatureId, FeatureType, Model, ObjId, Primitive, Schema, Slot};
use fastrand::Rng;
use std::sync::Arc;

/// The edits that are tried on a model that is not valid.
const REPAIRS: usize = 24;

/// How far the creation of one object may lead to that of others.
const DEPTH: usize = 5;

/// How many objects a tiny model may gain over the first.
const GROWTH: usize = 3;

/// The first class whose objects some code ranges over.
pub fn first_class(code: &[&Expr]) -> Option<ClassId> {
    code.iter().flat_map(|expr| expr.nodes()).find_map(|node| match node.kind() {
        ExprKind::AllInstances(Side::Source, class) => *class,
        _ => None,
    })
}

/// Varies the models of one metamodel.
pub struct Varier {
    schema: Arc<Schema>,
    /// What its models meet.
    pub validity: Arc<Validity>,
    /// The most objects of a model.
    pub objects: usize,
    constants: Constants,
    /// Whether it also tries what no ordinary model has: extreme numbers, odd text, and `null` in a list.
    is_extreme: bool,
    /// The class whose objects it adds, if not any.
    focus: Option<ClassId>,
}

struct Editor<'a> {
    varier: &'a Varier,
    schema: &'a Schema,
    rng: &'a mut Rng,
    model: Model,
}

impl Varier {
    /// A varier whose models have at most `objects` objects, and ordinary values.
    pub fn new(schema: Arc<Schema>, validity: Validity, objects: usize, constants: Constants) -> Varier {
        Varier { schema, validity: validity.into(), objects, constants, is_extreme: false, focus: None }
    }

    /// A varier for tiny models of the [first class](first_class) and the constants of some code, with a model
    /// to start from.
    pub fn aimed_at(&self, code: &[&Expr], rng: &mut Rng) -> Option<(Varier, Model)> {
        let (schema, validity, class) = (self.schema.clone(), self.validity.clone(), first_class(code)?);
        let constants = Constants::of(code.iter().copied());
        let varier = Varier { schema, validity, constants, focus: Some(class), ..*self };
        let start = varier.containing(class, rng)?;
        Some((Varier { objects: self.objects.min(start.len() + GROWTH), ..varier }, start))
    }

    /// The same, with extreme values too.
    pub fn extreme(self) -> Varier {
        Varier { is_extreme: true, ..self }
    }

    /// The model with no object.
    pub fn empty(&self) -> Model {
        let mut model = Model::new(self.schema.clone());
        for _ in 1..self.validity.documents.len() {
            model.add_document(Document::default());
        }
        model
    }

    /// A valid model that started as one object of a class, if a few edits give one.
    pub(crate) fn spawned(&self, class: ClassId, rng: &mut Rng) -> Option<Model> {
        let class = *rng.choice(self.schema.concrete_subclasses(class))?;
        let mut editor = Editor { varier: self, schema: &self.schema, rng, model: self.empty() };
        editor.spawn(class, 0)?;
        self.repaired(editor.model, rng)
    }

    /// A valid model that is a few edits from another, if those give one.
    pub fn vary(&self, model: &Model, rng: &mut Rng) -> Option<Model> {
        let mut editor = Editor { varier: self, schema: &self.schema, rng, model: model.clone() };
        for _ in 0..editor.rng.usize(1..=3) {
            editor.edit();
        }
        self.repaired(editor.model, rng).filter(|model| !model.is_empty() && model.len() <= self.objects)
    }

    /// A valid model with the objects of two, if they fit.
    pub fn crossed(&self, first: &Model, second: &Model, rng: &mut Rng) -> Option<Model> {
        if first.len() + second.len() > self.objects {
            return None;
        }
        let both = joined(first, second, true, "b").or_else(|| joined(first, second, false, "b"))?;
        self.repaired(both, rng).filter(|model| !model.is_empty() && model.len() <= self.objects)
    }

    /// A model made valid by edits near what is wrong with it, if a few do that.
    pub fn repaired(&self, mut model: Model, rng: &mut Rng) -> Option<Model> {
        let mut culprits = self.validity.culprits(&model);
        for _ in 0..REPAIRS {
            let Some(culprit) = rng.choice(&culprits).copied() else { break };
            let mut editor = Editor { varier: self, schema: &self.schema, rng, model: model.clone() };
            match culprit {
                Some(object) => editor.edit_near(object),
                None => editor.edit(),
            }
            let left = self.validity.culprits(&editor.model);
            // An object may need several more parts before it is any better.
            let has_grown = (model.len()..=self.objects).contains(&editor.model.len());
            if left.len() < culprits.len() || left.len() == culprits.len() && has_grown {
                (model, culprits) = (editor.model, left);
            }
        }
        culprits.is_empty().then_some(model)
    }
}

impl Editor<'_> {
    fn one_in(&mut self, count: usize) -> bool {
        self.rng.usize(..count) == 0
    }

    fn edit(&mut self) {
        let has_room = self.model.len() < self.varier.objects * 3 / 4;
        match (self.rng.choice(self.model.objects()), self.rng.usize(..10)) {
            (None, _) => self.grow(),
            (_, 0..=2) if has_room => self.grow(),
            (Some(object), 0..=3)
                if self.model.container(object).is_some() || self.model.roots().len() > 1 =>
            {
                match (self.rng.usize(..3), bypassing(&self.model, object).count()) {
                    (0, _) => _ = self.replace(object),
                    (1, ways @ 1..) => {
                        let smaller = bypassing(&self.model, object).nth(self.rng.usize(..ways));
                        smaller.into_iter().for_each(|smaller| self.model = smaller);
                    }
                    _ => self.model = without(&self.model, object),
                }
            }
            (Some(object), _) => self.change(object),
        }
    }

    fn edit_near(&mut self, object: ObjId) {
        let near = match self.rng.usize(..8) {
            0 => return self.model = without(&self.model, object),
            1 => self.model.container(object),
            2 | 3 => self.rng.choice(self.model.subtrees(&[object])),
            _ => None,
        };
        self.change(near.unwrap_or(object));
    }

    fn grow(&mut self) {
        if let Some(focus) = self.varier.focus {
            if let Some(&class) = self.rng.choice(self.schema.concrete_subclasses(focus)) {
                self.spawn(class, 0);
            }
            return;
        }
        let classes = self
            .schema
            .classes()
            .filter(|&class| !self.schema[class].is_abstract && !self.schema.is_eobject(class));
        let classes: Vec<_> = classes.collect();
        if let Some(class) = self.rng.choice(classes) {
            let is_another_root = self.model.roots().iter().any(|&root| self.model.class_of(root) == class);
            if !is_another_root || self.one_in(3) || self.varier.is_extreme {
                self.spawn(class, 0);
            }
        }
    }

    /// Puts an object of another class in the place of one.
    fn replace(&mut self, old: ObjId) -> Option<()> {
        let (container, feature) = self.model.container(old).zip(self.model.containing_feature(old))?;
        let class = *self.rng.choice(self.schema.concrete_subclasses(self.schema[feature].target()?))?;
        let (new, before) = (self.model.add(class).ok()?, self.model.clone());
        put(&mut self.model, container, feature, Slot::Object(new));
        for feature in editable(self.schema, class) {
            if self.schema.has_feature(before.class_of(old), feature) {
                values(&before, old, feature).for_each(|value| put(&mut self.model, new, feature, value));
            } else {
                self.fill(new, feature, 1);
            }
        }
        let redirected = bypassing(&self.model, old).last();
        self.model = redirected.unwrap_or_else(|| without(&self.model, old));
        Some(())
    }

    fn has_room(&self, object: ObjId, feature: FeatureId) -> bool {
        self.schema[feature]
            .upper
            .is_none_or(|upper| values(&self.model, object, feature).count() < upper as usize)
    }

    /// Adds an object, in a container if its class can have one.
    fn spawn(&mut self, class: ClassId, depth: usize) -> Option<ObjId> {
        let schema = self.schema;
        let holds = |feature: &FeatureId| {
            schema[*feature].containment
                && schema[*feature].target().is_some_and(|held| schema.conforms(class, held))
        };
        let homes = self.model.objects().flat_map(|owner| {
            schema
                .containments(self.model.class_of(owner))
                .iter()
                .filter(|each| holds(each))
                .map(move |each| (owner, *each))
        });
        let homes: Vec<_> = homes.filter(|&(owner, feature)| self.has_room(owner, feature)).collect();
        let home = self.rng.choice(homes).or_else(|| {
            let outer =
                schema.features().filter(|each| holds(each) && !schema.conforms(class, schema[*each].owner));
            let feature = self.rng.choice(outer.collect::<Vec<_>>()).filter(|_| depth < DEPTH)?;
            let owner = *self.rng.choice(schema.concrete_subclasses(schema[feature].owner))?;
            Some((self.spawn(owner, depth + 1)?, feature))
        });
        match home {
            Some((owner, feature)) if !self.has_room(owner, feature) => None,
            _ => self.create(class, home, depth),
        }
    }

    fn create(&mut self, class: ClassId, home: Option<(ObjId, FeatureId)>, depth: usize) -> Option<ObjId> {
        if self.model.len() > self.varier.objects || depth > DEPTH {
            return None;
        }
        let object = self.model.add(class).ok()?;
        let documents = &self.varier.validity.documents;
        if let Some((owner, feature)) = home {
            put(&mut self.model, owner, feature, Slot::Object(object));
        } else if !documents.is_empty() {
            let welcoming = (0..documents.len()).filter(|&document| documents[document].contains(&class));
            self.model.move_to_document(object, self.rng.choice(Vec::from_iter(welcoming))?).ok()?;
        }
        editable(self.schema, class).into_iter().for_each(|feature| self.fill(object, feature, depth));
        Some(object)
    }

    fn fill(&mut self, object: ObjId, feature: FeatureId, depth: usize) {
        let declared = &self.schema[feature];
        let has_default = !declared.is_many() && self.model.get(object, feature) != Slot::Null;
        if has_default && !declared.unsettable && !self.one_in(3) {
            return;
        }
        let has = if declared.target().is_some() { values(&self.model, object, feature).count() } else { 0 };
        for _ in has..(declared.lower as usize).min(self.varier.objects) {
            self.extend(object, feature, depth);
        }
        let is_wanted = match declared.target() {
            None if !declared.is_many() => declared.lower == 0 && !self.one_in(5),
            _ => depth < 2 && self.one_in(3) && self.has_room(object, feature),
        };
        if is_wanted {
            self.extend(object, feature, depth + 1);
        }
    }

    fn change(&mut self, object: ObjId) {
        let Some(feature) = self.rng.choice(editable(self.schema, self.model.class_of(object))) else {
            return;
        };
        let (declared, before) = (&self.schema[feature], self.model.clone());
        let present: Vec<_> = values(&before, object, feature).collect();
        match (self.rng.choice(&present).copied(), self.rng.usize(..4)) {
            (Some(value), 0) if declared.is_many() && declared.ordered => {
                self.model.remove(object, feature, value).ok();
                put(&mut self.model, object, feature, value);
            }
            (Some(Slot::Object(child)), turn)
                if declared.containment && (turn == 1 || !self.has_room(object, feature)) =>
            {
                self.change(child)
            }
            (Some(value), 1) if declared.is_many() => _ = self.model.remove(object, feature, value),
            (Some(_), 1) if declared.lower == 0 => _ = self.model.unset(object, feature),
            _ => self.extend(object, feature, 1),
        }
    }

    /// Gives a feature one more value, or another if it has only one.
    fn extend(&mut self, object: ObjId, feature: FeatureId, depth: usize) {
        let (declared, text) = (&self.schema[feature], self.text(object));
        let reals = &self.varier.constants.reals;
        let value = match &declared.ty {
            FeatureType::Class(class) => {
                let existing = self.rng.choice(self.model.instances(*class)).copied();
                let Some(&class) = self.rng.choice(self.schema.concrete_subclasses(*class)) else { return };
                if declared.containment {
                    self.create(class, Some((object, feature)), depth + 1);
                    return;
                }
                let existing = existing.filter(|_| depth > 1 || !self.one_in(6));
                existing.or_else(|| self.spawn(class, depth + 1)).map_or(Slot::Null, Slot::Object)
            }
            FeatureType::Enum(_) if self.one_in(4) => self.schema.default_of(feature),
            FeatureType::Enum(id) => {
                Slot::Enum(self.rng.u32(..self.schema[*id].literals.len().max(1) as u32))
            }
            FeatureType::Data(data) if self.varier.is_extreme && self.one_in(5) => match data.primitive {
                Primitive::Boolean => Slot::Boolean(self.rng.bool()),
                Primitive::Integer { min, max } => {
                    let extremes = [min, max, min, max].into_iter().chain(EXTREME_INTEGERS);
                    let within = Vec::from_iter(extremes.filter(|value| (min..=max).contains(value)));
                    self.rng.choice(within).map_or(Slot::Null, Slot::Integer)
                }
                Primitive::Real => self.rng.choice(EXTREME_REALS).map_or(Slot::Null, Slot::Real),
                Primitive::String if declared.is_many() && self.rng.bool() => Slot::Null,
                Primitive::String => self.rng.choice(EXTREME_WORDS).map_or(Slot::Null, Slot::String),
            },
            FeatureType::Data(data) => match data.primitive {
                Primitive::Boolean => Slot::Boolean(self.rng.bool()),
                Primitive::Integer { .. } => Slot::Integer(self.integer(object)),
                Primitive::Real if self.rng.bool() => Slot::Real(self.integer(object) as f64),
                Primitive::Real => Slot::Real(reals[self.rng.usize(..reals.len())]),
                Primitive::String => Slot::String(&text),
            },
        };
        put(&mut self.model, object, feature, value);
    }

    fn integer(&mut self, object: ObjId) -> i64 {
        match self.rng.usize(..5) {
            0 => object.0.into(),
            1 | 2 => self.rng.i64(0..=3),
            _ => self.varier.constants.integers[self.rng.usize(..self.varier.constants.integers.len())],
        }
    }

    /// Mostly a new name; else a constant of the rules, a string that the model has, or one of a
    /// length that the rules speak of.
    fn text(&mut self, object: ObjId) -> String {
        let unusual = match self.rng.usize(..12) {
            0 => Some(String::new()),
            1 => self.rng.choice(&self.varier.constants.words).map(|word| word.to_string()),
            2 => self
                .rng
                .choice(self.model.objects())
                .and_then(|other| self.model.label(other))
                .map(str::to_owned),
            3 => Some(('a'..='z').cycle().take(self.integer(object).clamp(1, 80) as usize).collect()),
            _ => None,
        };
        unusual.unwrap_or_else(|| {
            let initial =
                self.schema[self.model.class_of(object)].name.chars().take(1).flat_map(char::to_lowercase);
            format!("{}{}", String::from_iter(initial), self.rng.usize(1..100))
        })
    }
}
