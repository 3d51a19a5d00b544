//! Makes small valid models from others by random edits. Running a model costs far less than solving for one, so the
//! solver is left with the goals that chance does not reach.

use crate::draft::Draft;
use crate::editor::Editor;
use crate::edits::joined;
use crate::palette::{Palette, Style};
use crate::wish::Wish;
use crate::{Blueprint, Constants, first_class};
use backchain_engine::{Limits, Reading, Value};
use backchain_lang::core::{Expr, Side};
use backchain_model::{ClassId, Model, ObjId};
use fastrand::Rng;
use std::sync::Arc;

/// The repairs that are tried on a model that is not valid.
pub(crate) const REPAIRS: usize = 24;

/// How many objects a tiny model may gain over the first.
const GROWTH: usize = 3;

/// Varies the models of one metamodel.
pub struct Varier {
    pub(crate) blueprint: Arc<Blueprint>,
    /// The most objects of a model.
    pub objects: usize,
    palette: Palette,
    /// The class whose objects it adds, if not any.
    focus: Option<ClassId>,
}

impl Varier {
    /// A varier whose models have at most `objects` objects, and ordinary values.
    pub fn new(blueprint: Blueprint, objects: usize, constants: Constants) -> Varier {
        Varier {
            blueprint: blueprint.into(),
            objects,
            palette: Palette::new(constants, Style::Testing),
            focus: None,
        }
    }

    /// A varier for tiny models of the [first class](first_class) and the constants of some code, with a model
    /// to start from.
    pub fn aimed_at(&self, code: &[&Expr], rng: &mut Rng) -> Option<(Varier, Model)> {
        let (class, palette) =
            (first_class(code)?, Palette::new(Constants::of(code.iter().copied()), self.palette.style));
        let varier =
            Varier { blueprint: self.blueprint.clone(), objects: self.objects, palette, focus: Some(class) };
        let start = varier.containing(class, rng)?;
        Some((Varier { objects: self.objects.min(start.len() + GROWTH), ..varier }, start))
    }

    /// The same, with extreme values too.
    pub fn extreme(self) -> Varier {
        Varier { palette: Palette::new(self.palette.constants, Style::Extreme), ..self }
    }

    /// The model with no object.
    pub fn empty(&self) -> Model {
        Draft::new(&self.blueprint).model
    }

    /// Whether a small model is valid, and meets the requirements.
    pub fn admits(&self, model: &Model) -> bool {
        self.blueprint.admits(model, Limits::SAMPLE)
    }

    pub(crate) fn editor(&self, model: Model, rng: &mut Rng) -> Editor<'_> {
        let caps = vec![(None, self.objects.max(model.len()))];
        let mut editor = Editor::new(
            &self.blueprint,
            Draft::of(&self.blueprint, model),
            &self.palette,
            rng.u64(..),
            false,
        );
        editor.caps = caps;
        editor.monitor.tighten(&(0..self.blueprint.constraints.len()).collect());
        editor
    }

    /// A model after some edits and the repairs that they need, if it is then valid.
    fn edited(
        &self,
        model: Model,
        rng: &mut Rng,
        edit: impl FnOnce(&mut Editor<'_>) -> Option<()>,
    ) -> Option<Model> {
        let mut editor = self.editor(model, rng);
        editor.transaction(REPAIRS, None, edit)?;
        Some(editor.draft.finished()).filter(|model| self.admits(model))
    }

    /// A valid model that started as one object of a class, if a few edits give one.
    pub(crate) fn spawned(&self, class: ClassId, rng: &mut Rng) -> Option<Model> {
        self.edited(self.empty(), rng, |editor| {
            editor.pinned = Some((editor.sprout(Some(class))?, None));
            Some(())
        })
    }

    /// A valid model that is a few edits from another, if those give one.
    pub fn vary(&self, model: &Model, rng: &mut Rng) -> Option<Model> {
        let varied = self.edited(model.clone(), rng, |editor| {
            let edits = (0..editor.rng.usize(1..=3))
                .map(|_| (0..4).find_map(|_| editor.atomic(|editor| editor.mutate(self.focus))));
            edits.fold(None, Option::or)
        });
        varied.filter(|varied| !varied.is_empty() && varied.len() <= self.objects.max(model.len()))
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
    pub fn repaired(&self, model: Model, rng: &mut Rng) -> Option<Model> {
        if self.admits(&model) {
            return Some(model);
        }
        self.edited(model, rng, |editor| editor.trim())
    }
}

impl Editor<'_> {
    /// One random edit. New objects are of one class, if that is given.
    pub(crate) fn mutate(&mut self, focus: Option<ClassId>) -> Option<()> {
        let has_room = self
            .caps
            .iter()
            .all(|&(class, most)| self.draft.extent(class).len() < most.saturating_mul(3) / 4);
        let Some(&object) = self.rng.choice(self.draft.extent(None)) else {
            return self.sprout(focus).map(drop);
        };
        match self.rng.usize(..10) {
            0..=2 if has_room => self.sprout(focus).map(drop),
            0..=3 if self.draft.len() > 1 => match self.rng.usize(..3) {
                0 => self.replace(object),
                1 => {
                    let other = *self.rng.choice(self.draft.extent(self.draft.model.class_of(object)))?;
                    self.bypass(object, other)
                }
                _ => self.draft.delete(object),
            },
            _ => {
                let feature =
                    *self.rng.choice(&self.blueprint.profile(self.draft.model.class_of(object)).features)?;
                let is_list =
                    self.schema[feature].target().is_some() && self.draft.count(object, feature) > 1;
                if is_list && self.schema[feature].ordered && self.one_in(4) {
                    let target = *self.rng.choice(self.draft.model.references(object, feature))?;
                    return self.move_last(object, feature, target);
                }
                self.grant(Reading::Feature(object, feature), &Wish::Other)
            }
        }
    }

    /// Adds an object, with some optional links and parts. It is seldom a second root of its class.
    fn sprout(&mut self, kind: Option<ClassId>) -> Option<ObjId> {
        let object = self.spawn_some(kind)?;
        let class = self.draft.model.class_of(object);
        let is_twin = kind.is_none()
            && self.draft.model.container(object).is_none()
            && self.draft.extent(class).len() > 1;
        if is_twin && self.palette.style != Style::Extreme && !self.one_in(3) {
            return None;
        }
        for &feature in &self.blueprint.profile(class).features {
            if self.schema[feature].target().is_some()
                && self.one_in(3)
                && self.draft.has_room(object, feature)
            {
                self.atomic(|this| this.extend(object, feature, None));
            }
        }
        Some(object)
    }

    /// Deletes an object, and sends the links that led to it to another.
    fn bypass(&mut self, old: ObjId, new: ObjId) -> Option<()> {
        let links = self.draft.links_to(old);
        self.draft.delete(old)?;
        for (owner, feature) in links {
            self.atomic(|this| this.draft.link(owner, feature, new));
        }
        Some(())
    }

    /// Puts an object of another class in the place of one.
    fn replace(&mut self, old: ObjId) -> Option<()> {
        let (container, held_by) =
            self.draft.model.container(old).zip(self.draft.model.containing_feature(old))?;
        let class = *self.rng.choice(self.schema.concrete_subclasses(self.schema[held_by].target()?))?;
        self.draft.unlink(container, held_by, old)?;
        let new = self.create(class, Some((container, held_by)))?;
        for &feature in &self.blueprint.profile(class).features {
            if !self.schema.has_feature(self.draft.model.class_of(old), feature) {
                continue;
            }
            let values = self.draft.values(old, feature);
            if self.schema[feature].target().is_none() {
                self.draft.assign(old, feature, Vec::new())?;
                self.draft.assign(new, feature, values.clone())?;
            }
            for target in values.iter().filter_map(Value::object) {
                self.atomic(|this| {
                    this.grant(
                        Reading::Feature(new, feature),
                        &Wish::With(Value::Object(Side::Source, target)),
                    )
                });
            }
        }
        self.bypass(old, new)
    }

    /// Takes from each feature the values beyond its upper bound, which a model from elsewhere may have.
    fn trim(&mut self) -> Option<()> {
        for object in self.draft.extent(None).to_vec() {
            for &feature in &self.blueprint.profile(self.draft.model.class_of(object)).features {
                let most = self.schema[feature].upper.unwrap_or(u32::MAX) as usize;
                if let excess @ 1.. = self.draft.count(object, feature).saturating_sub(most) {
                    self.grant(Reading::Feature(object, feature), &Wish::Fewer(excess))?;
                }
            }
        }
        Some(())
    }
}
