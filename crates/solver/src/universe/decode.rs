//! From the solver's assignment to a model.

use super::Bounded;
use super::links::primary;
use crate::formula::{Assignment, Sort, Term};
use crate::value::{Atom, Sym, Values};
use backchain_model::{Document, FeatureId, FeatureType, Model, ObjId, Primitive, Slot};

/// A model, with what the assignment says that makes it so.
pub(crate) struct Decoded {
    pub model: Model,
    /// What is true of its objects and links.
    pub shape: Vec<Term>,
    /// What is true of its order and its attributes.
    pub detail: Vec<Term>,
}

struct Reader<'r> {
    values: &'r mut Values,
    assignment: &'r mut Assignment,
    /// All that has been read, as terms that are true.
    read: Vec<Term>,
    /// Whether a term may name a string that the formula does not have.
    spells_strings: bool,
}

impl Reader<'_> {
    fn holds(&mut self, term: Term) -> bool {
        let holds = self.assignment.holds(self.values, term);
        self.read.push(if holds { term } else { self.values.not(term) });
        holds
    }

    fn value(&mut self, term: Term) -> Term {
        let value = self.assignment.value(self.values, term);
        if self.values[term].sort != Sort::Text || self.spells_strings {
            self.read.push(self.values.equal(term, value));
        }
        value
    }

    fn atom(&mut self, value: Sym) -> Atom {
        let cases = self.values.cases(value);
        let (guard, atom) =
            cases.iter().find(|(guard, _)| self.assignment.holds(self.values, *guard)).unwrap_or(&cases[0]);
        self.read.push(*guard);
        if let Atom::Plain(term) = atom { Atom::Plain(self.value(*term)) } else { atom.clone() }
    }

    /// Sorts by ranks, where there are any.
    fn sort<E>(&mut self, list: &mut [(Option<Term>, E)]) {
        list.sort_by_cached_key(|(rank, _)| {
            rank.map(|rank| self.assignment.value(self.values, rank))
                .and_then(|rank| self.values.as_int(rank))
        });
        for (a, b) in list.windows(2).filter_map(|pair| pair[0].0.zip(pair[1].0)) {
            // Of equal ranks, the older term's comes first.
            self.read.push(if a < b { self.values.less_or_equal(a, b) } else { self.values.less(a, b) });
        }
    }
}

impl Bounded {
    pub fn decode(
        &self,
        values: &mut Values,
        assignment: &mut Assignment,
        spells_strings: bool,
    ) -> Option<Decoded> {
        assignment.hints.clone_from(&self.hints);
        let (schema, mut reader) =
            (&self.space.schema, Reader { values, assignment, read: Vec::new(), spells_strings });
        let (mut model, mut objects) = (Model::new(schema.clone()), vec![None; self.slots.len()]);
        (1..self.space.documents.len()).for_each(|_| _ = model.add_document(Document::default()));
        for (index, slot) in
            self.slots.iter().enumerate().filter(|(_, slot)| reader.holds(slot.exists)).collect::<Vec<_>>()
        {
            let class =
                self.pool_of(index).classes[slot.classes.iter().position(|&flag| reader.holds(flag))?];
            let object = *objects[index].insert(model.add(class).ok()?);
            let given = self.space.partial.as_ref().zip(self.pool_of(index).given);
            given
                .and_then(|(partial, given)| partial.xmi_id(given))
                .inspect(|id| model.set_xmi_id(object, id));
        }
        let present = || objects.iter().enumerate().filter_map(|(slot, object)| Some((slot, (*object)?)));
        let mut lists = Vec::new();
        for (slot, object) in present() {
            for &feature in schema
                .all_features(model.class_of(object))
                .iter()
                .filter(|&&feature| !schema.is_container_end(feature))
            {
                let (primary, end) = primary(schema, feature);
                let links =
                    self.links.get(&primary).map_or(&[][..], |links| &links.0[end][slot]).iter().enumerate();
                let own_ranks = self.ranks.links.get(&(slot, feature));
                let rank = |index: usize, other: usize| {
                    if schema[feature].containment {
                        self.ranks.slots.get(other).copied()
                    } else {
                        own_ranks.map(|ranks| ranks[index])
                    }
                };
                let list: Vec<_> = links
                    .filter(|(_, (link, other))| objects[*other].is_some() && reader.holds(*link))
                    .map(|(index, &(_, other))| (rank(index, other), other))
                    .collect();
                lists.extend((!list.is_empty()).then_some((slot, object, feature, list)));
            }
        }
        let shape = std::mem::take(&mut reader.read);
        for (slot, object, feature, mut list) in lists {
            if !(self.space.ordered.0.contains(&feature)
                || schema[feature].containment && self.space.ordered.1)
            {
                list.iter_mut().for_each(|(rank, _)| *rank = None);
                list.sort_by_key(|(_, other)| self.given_place(slot, feature, *other));
            }
            reader.sort(&mut list);
            for target in list.into_iter().filter_map(|(_, other)| objects[other]) {
                model.raw_push_reference(object, feature, target);
                if schema[feature].containment {
                    model.raw_set_container(target, object, feature);
                }
            }
        }
        let mut roots: Vec<_> = present()
            .filter(|(_, object)| model.container(*object).is_none())
            .map(|(slot, object)| (self.ranks.slots.get(slot).copied(), (slot, object)))
            .collect();
        reader.sort(&mut roots);
        for &(_, (slot, root)) in roots.iter().filter(|_| !self.ranks.documents.is_empty()) {
            let document = reader.value(self.ranks.documents[slot]);
            model.move_to_document(root, reader.values.as_int(document)? as usize).ok()?;
        }
        model.set_roots(roots.into_iter().map(|(_, (_, root))| root).collect::<Vec<_>>()).ok()?;
        for (slot, object) in present() {
            for &feature in schema
                .all_features(model.class_of(object))
                .iter()
                .filter(|&&feature| schema[feature].target().is_none() && schema.is_stored(feature))
            {
                match self.features.get(&(slot, feature)) {
                    Some(&value) => Self::read_attribute(&mut reader, &mut model, object, feature, value)?,
                    None => self.invent(&mut model, slot, object, feature),
                }
            }
        }
        Some(Decoded { model, shape, detail: reader.read })
    }

    /// Where a partial model has a link, or the end.
    fn given_place(&self, slot: usize, feature: FeatureId, other: usize) -> usize {
        let ends = self.pool_of(slot).given.zip(self.pool_of(other).given);
        let place = self.space.partial.as_ref().zip(ends).and_then(|(partial, (from, to))| {
            partial.references(from, feature).iter().position(|&target| target == to)
        });
        place.unwrap_or(usize::MAX)
    }

    fn read_attribute(
        reader: &mut Reader<'_>,
        model: &mut Model,
        object: ObjId,
        feature: FeatureId,
        value: Sym,
    ) -> Option<()> {
        let schema = model.schema().clone();
        let atoms = match reader.atom(value) {
            Atom::Collection(all) => all
                .items
                .iter()
                .filter_map(
                    |item| if reader.holds(item.guard) { Some(reader.atom(item.value)) } else { None },
                )
                .collect(),
            single => vec![single],
        };
        for atom in atoms {
            use crate::formula::Head;
            let slot = match (&atom, &schema[feature].ty) {
                (Atom::Enum(name), FeatureType::Enum(id)) => Slot::Enum(schema[*id].literal_named(name)?),
                (Atom::Plain(term), _) => match &reader.values[*term].head {
                    Head::Bool(value) => Slot::Boolean(*value),
                    Head::Int(value) => Slot::Integer((*value).try_into().ok()?),
                    Head::Real(bits) => Slot::Real(f64::from_bits(*bits)),
                    Head::Text(text) => Slot::String(text),
                    _ => return None,
                },
                _ => Slot::Null,
            };
            match schema[feature].is_many() {
                true => model.raw_push(object, feature, slot),
                false if slot == Slot::Null && schema.default_of(feature) == Slot::Null => {}
                false => model.raw_set(object, feature, slot),
            }
        }
        Some(())
    }

    /// Gives a readable value to an attribute that nothing reads, if it needs one or is a name.
    fn invent(&self, model: &mut Model, slot: usize, object: ObjId, feature: FeatureId) {
        let (schema, declared) = (&self.space.schema, &self.space.schema[feature]);
        if schema.must_be_set(feature) {
            model.raw_set(object, feature, schema.default_of(feature));
        }
        let FeatureType::Data(data) = &declared.ty else { return };
        let is_name = declared.name.to_lowercase().ends_with("name")
            && data.primitive == Primitive::String
            && self.pool_of(slot).given.is_none();
        if declared.is_many()
            || !(declared.is_id
                || (declared.lower > 0 || is_name) && schema.default_of(feature) == Slot::Null)
        {
            return;
        }
        let text = if declared.is_id && data.example(0).is_none() {
            format!("{}{}", schema[model.class_of(object)].name, object.0 + 1).into()
        } else {
            self.hint(slot, feature, 0)
        };
        model.raw_set(
            object,
            feature,
            match data.primitive {
                Primitive::Boolean => Slot::Boolean(false),
                Primitive::Integer { .. } => {
                    Slot::Integer(if declared.is_id { i64::from(object.0) + 1 } else { 0 })
                }
                Primitive::Real => Slot::Real(f64::from(object.0)),
                Primitive::String => Slot::String(&text),
            },
        );
    }
}
