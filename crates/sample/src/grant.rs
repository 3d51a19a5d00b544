//! The edits that grant a wish about one thing that a constraint reads.

use crate::editor::{Editor, GOAL};
use crate::wish::Wish;
use backchain_engine::{Reading, Value};
use backchain_lang::core::Type;
use backchain_model::{ClassId, FeatureId, ObjId};

/// The most values that one edit adds or takes away.
const AT_ONCE: usize = 64;

impl Editor<'_> {
    /// Makes an edit that grants a wish, or goes some way to it.
    pub fn grant(&mut self, reading: Reading, wish: &Wish) -> Option<()> {
        let is_free = |this: &Self, object: ObjId| {
            let is_pinned = this.pinned.is_some_and(|(pinned, _)| pinned == object);
            this.draft.birth(object) > 0
                && (!this.spares_old || is_pinned || this.is_young(object) || this.concerns_young(wish))
        };
        match reading {
            Reading::Feature(object, _) | Reading::Container(object) | Reading::Contents(object)
                if !is_free(self, object) =>
            {
                None
            }
            Reading::Feature(object, feature)
                if !self.schema.has_feature(self.draft.model.class_of(object), feature)
                    || !crate::blueprint::is_free(self.schema, feature) =>
            {
                None
            }
            Reading::Feature(object, feature) if self.is_settled(object, feature) => None,
            Reading::Feature(object, feature) if self.schema.is_container_end(feature) => {
                self.place(object, self.schema[feature].opposite, wish)
            }
            Reading::Feature(object, feature) if self.schema[feature].target().is_some() => {
                self.relink(object, feature, wish)
            }
            Reading::Feature(object, feature) => self.reassign(object, feature, wish),
            Reading::Container(object) => self.place(object, None, wish),
            Reading::Contents(object) => {
                let holder = wish_object(wish).and_then(|child| self.draft.model.containing_feature(child));
                let any =
                    self.rng.choice(self.schema.containments(self.draft.model.class_of(object))).copied();
                self.grant(Reading::Feature(object, holder.or(any)?), wish)
            }
            Reading::Instances(class) => {
                let some = self.rng.choice(self.draft.extent(class)).copied();
                match wish {
                    Wish::Without(shunned) => self.delete(shunned.object()?),
                    Wish::Fewer(_) => self.delete(some?),
                    Wish::Other if some.is_some() && self.one_in(4) => self.delete(some?),
                    Wish::More(1, wanted) if self.is_steered() => {
                        let classes = self.classes_for(class.or(*wanted)?, wish);
                        let class = self.plainest(&classes, wanted.or(class))?;
                        if self.rng.bool() { self.spawn(class) } else { self.spawn_apart(class) }.map(drop)
                    }
                    Wish::More(count, wanted) => {
                        (0..AT_ONCE.min(*count)).try_for_each(|_| self.spawn_some(wanted.or(class)).map(drop))
                    }
                    Wish::Other => self.spawn_freely(class).map(drop),
                    _ => None,
                }
            }
        }
    }

    fn concerns_young(&self, wish: &Wish) -> bool {
        wish_object(wish).is_some_and(|object| self.is_young(object))
    }

    /// Deletes an object, unless the transaction is for it.
    pub fn delete(&mut self, object: ObjId) -> Option<()> {
        let is_pinned = self
            .pinned
            .is_some_and(|(pinned, _)| self.draft.model.lineage(pinned).any(|above| above == object));
        // To add one object must not cost many.
        let is_dear = self.pinned.is_some()
            && !self.is_young(object)
            && self.draft.model.contents(object).nth(1).is_some();
        (!is_pinned && !is_dear && !self.holds_settled(object) && (!self.spares_old || self.is_young(object)))
            .then(|| self.draft.delete(object))?
    }

    /// The classes that an object may be of, for a wish.
    fn classes_for(&self, declared: ClassId, wish: &Wish) -> Vec<ClassId> {
        let fits = |&class: &ClassId| match wish {
            Wish::Typed(Type::Object(_, Some(kind)), is_it) => self.schema.conforms(class, *kind) == *is_it,
            Wish::More(_, Some(kind)) => self.schema.conforms(class, *kind),
            _ => true,
        };
        self.schema.concrete_subclasses(declared).iter().copied().filter(fits).collect()
    }

    /// One of some classes. In a steered model it is mostly the one that was asked for, since its subclasses have more rules.
    fn plainest(&mut self, classes: &[ClassId], asked: Option<ClassId>) -> Option<ClassId> {
        let asked = asked.filter(|asked| self.is_steered() && classes.contains(asked) && !self.one_in(8));
        asked.or_else(|| self.rng.choice(classes).copied())
    }

    /// Adds an object as a root, unless it must be in a container.
    fn spawn_apart(&mut self, class: ClassId) -> Option<ObjId> {
        let required = &self.blueprint.profile(class).required;
        match required.iter().any(|&feature| self.schema.is_container_end(feature)) {
            true => self.spawn(class),
            false => self.create(class, None),
        }
    }

    /// Moves an object to another container, in one containment if that is given.
    fn place(&mut self, object: ObjId, only: Option<FeatureId>, wish: &Wish) -> Option<()> {
        let (class, model) = (self.draft.model.class_of(object), &self.draft.model);
        let mut homes = only.map_or_else(|| self.blueprint.profile(class).homes.clone(), |only| vec![only]);
        let (container, held_by) = (model.container(object), model.containing_feature(object));
        match wish {
            Wish::Equal(Value::Null) | Wish::Fewer(_) => {
                let others = self.blueprint.profile(class).homes.iter().copied();
                homes = others.filter(|&home| only.is_some_and(|only| only != home)).collect();
                if homes.is_empty() {
                    return self.draft.unlink(container?, held_by?, object);
                }
            }
            Wish::Equal(Value::Object(_, owner)) | Wish::With(Value::Object(_, owner)) => {
                homes.retain(|&home| self.schema.has_feature(model.class_of(*owner), home));
                return self.draft.link(*owner, self.rng.choice(homes)?, object);
            }
            _ => {}
        }
        let home = self.rng.choice(homes)?;
        let classes = self.classes_for(self.schema[home].owner, wish);
        let kind =
            if matches!(wish, Wish::Typed(..)) { self.rng.choice(classes)? } else { self.schema[home].owner };
        let known = self.owner_with_room(kind, home).filter(|&owner| Some(owner) != container);
        let known = known.filter(|&owner| self.draft.model.lineage(owner).all(|above| above != object));
        let owner = if self.is_steered() && !self.one_in(4) {
            let class = self.plainest(self.schema.concrete_subclasses(kind), Some(kind))?;
            self.spawn_apart(class)?
        } else {
            known.or_else(|| self.spawn_freely(Some(kind)))?
        };
        self.draft.link(owner, home, object)
    }

    /// Takes one value out of a reference. A child is deleted, or now and then goes elsewhere.
    fn drop_link(&mut self, object: ObjId, feature: FeatureId, target: ObjId) -> Option<()> {
        if !self.schema[feature].containment {
            // A new object that only joins others, as an edge does, may be what is too much.
            let is_needed = self.schema[feature].opposite.is_some_and(|end| self.schema[end].lower > 0);
            let may_go = is_needed && self.is_young(target) && self.rng.bool();
            let deleted = may_go.then(|| self.atomic(|this| this.delete(target))).flatten();
            return deleted.or_else(|| self.draft.unlink(object, feature, target));
        } else if self.draft.model.container(target) != Some(object) || self.holds_settled(target) {
            return None;
        }
        let deleted = (!self.one_in(4)).then(|| self.atomic(|this| this.delete(target))).flatten();
        deleted.or_else(|| self.place(target, None, &Wish::Other))
    }

    /// Moves a link to the end of its list, unless it is there.
    pub fn move_last(&mut self, object: ObjId, feature: FeatureId, target: ObjId) -> Option<()> {
        self.draft
            .model
            .references(object, feature)
            .split_last()
            .filter(|(_, rest)| rest.contains(&target))?;
        self.draft.unlink(object, feature, target)?;
        self.draft.link(object, feature, target)
    }

    fn relink(&mut self, object: ObjId, feature: FeatureId, wish: &Wish) -> Option<()> {
        let declared = &self.schema[feature];
        let some = self.rng.choice(self.draft.model.references(object, feature)).copied();
        match wish {
            Wish::Equal(Value::Null) => self.drop_link(object, feature, some?)?,
            Wish::Without(shunned) => self.drop_link(object, feature, shunned.object()?)?,
            Wish::Fewer(count) => {
                for _ in 0..AT_ONCE.min(*count) {
                    let links = self.draft.model.references(object, feature);
                    let young = links.last().copied().filter(|&last| self.is_young(last));
                    let target = young.or(self.rng.choice(links).copied())?;
                    self.drop_link(object, feature, target)?;
                }
            }
            Wish::Equal(wanted) | Wish::With(wanted) => {
                let target = wanted.object().filter(|&target| self.draft.birth(target) > 0)?;
                if !self.draft.has_room(object, feature) {
                    self.drop_link(object, feature, some?)?;
                }
                let class = self.draft.model.class_of(target);
                if let Some(end) = declared
                    .opposite
                    .filter(|&end| self.schema.has_feature(class, end) && !self.draft.has_room(target, end))
                {
                    self.draft.unlink(
                        target,
                        end,
                        *self.rng.choice(self.draft.model.references(target, end))?,
                    )?;
                }
                self.draft.link(object, feature, target)?;
                if !declared.is_many() {
                    self.settle(object, feature);
                }
            }
            Wish::Other if self.is_steered() && self.draft.count(object, feature) > 1 && self.one_in(3) => {
                self.move_last(object, feature, some?)?
            }
            Wish::Behind(moved) => self.move_last(object, feature, moved.object()?)?,
            _ => {
                let count = if let Wish::More(count, _) = wish { AT_ONCE.min(*count) } else { 1 };
                let is_swap = matches!(wish, Wish::Other) && some.is_some() && self.rng.bool();
                if is_swap || !self.draft.has_room(object, feature) {
                    self.drop_link(object, feature, some?)?;
                }
                let may_stay_empty =
                    matches!(wish, Wish::Other | Wish::Differ(Value::Object(..))) && some.is_some();
                if !(may_stay_empty && self.one_in(4)) {
                    let classes = self.classes_for(declared.target()?, wish);
                    let is_narrow = classes.len() < self.schema.concrete_subclasses(declared.target()?).len();
                    let asked = if let Wish::More(_, asked) = wish { *asked } else { None };
                    for _ in 0..count {
                        let class = if is_narrow { Some(self.plainest(&classes, asked)?) } else { None };
                        self.extend(object, feature, class)?;
                    }
                }
            }
        }
        // No repair may take back the link that a goal has just got.
        if self.matter == GOAL
            && self.pinned.is_none()
            && self.draft.count(object, feature) > 0
            && some.is_none()
        {
            self.pinned = Some((object, Some(feature)));
        }
        let is_emptied =
            self.pinned == Some((object, Some(feature))) && self.draft.count(object, feature) == 0;
        (!is_emptied).then_some(())
    }

    fn reassign(&mut self, object: ObjId, feature: FeatureId, wish: &Wish) -> Option<()> {
        let (declared, old) = (&self.schema[feature], self.draft.values(object, feature));
        let mut values = if declared.is_many() { old.clone() } else { Vec::new() };
        match wish {
            Wish::Equal(Value::Null) => {}
            Wish::Equal(Value::Collection(_, wanted)) => values = wanted.clone(),
            Wish::Without(shunned) => values.retain(|value| value != shunned),
            Wish::Fewer(count) => values.truncate(values.len().saturating_sub(*count)),
            Wish::More(count, _) => {
                values.extend((0..AT_ONCE.min(*count)).map(|_| self.other_value(object, feature)))
            }
            Wish::Within(least, most) if !declared.is_many() => {
                values.push(self.number_within(feature, *least, *most)?)
            }
            Wish::Equal(Value::Real(wanted)) if wanted.fract() == 0.0 => {
                values.push(self.number_within(feature, *wanted, *wanted)?)
            }
            Wish::Equal(wanted) | Wish::With(wanted) => values.push(wanted.clone()),
            Wish::Differ(Value::Boolean(shunned)) => values.push(Value::Boolean(!shunned)),
            Wish::Other if !old.is_empty() && old.len() > declared.lower as usize && self.one_in(4) => {
                self.rng.shuffle(&mut values);
                values.pop();
            }
            _ => values.push(self.other_value(object, feature)),
        }
        (values != old).then(|| self.draft.assign(object, feature, values.clone()))??;
        // Strings that are equal may be a name and a reference to it.
        if self.is_steered()
            && matches!(&old[..], [Value::String(text)] if !text.is_empty())
            && matches!(wish, Wish::Equal(_))
            && self.rng.bool()
        {
            for other in self.draft.extent(self.schema[feature].owner).to_vec() {
                if self.draft.values(other, feature) == old {
                    self.atomic(|this| this.draft.assign(other, feature, values.clone()));
                }
            }
        }
        if matches!(wish, Wish::Equal(_) | Wish::Within(..)) {
            self.settle(object, feature);
        }
        Some(())
    }
}

fn wish_object(wish: &Wish) -> Option<ObjId> {
    match wish {
        Wish::Equal(value) | Wish::Differ(value) | Wish::With(value) | Wish::Without(value) => value.object(),
        _ => None,
    }
}
