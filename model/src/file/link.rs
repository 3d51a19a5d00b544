//! Turns the references that a document spells into links, with both ends of each opposite pair.

use hashbrown::HashSet;

use super::Fault;
use super::build::Pending;
use super::loader::Reading;
use crate::{FeatureId, Model, ObjId};

/// A link that a file states.
pub(super) struct Link {
    object: ObjId,
    feature: FeatureId,
    target: ObjId,
}

/// Lists longer than this are searched through a hash set.
const SHORT: usize = 16;

/// Says in constant time whether a list has an object, however long the list is.
#[derive(Default)]
pub(super) struct Membership {
    indexed: HashSet<(ObjId, FeatureId)>,
    links: HashSet<(ObjId, FeatureId, ObjId)>,
}

impl Membership {
    /// Appends a target that is not there yet, and says whether it did.
    #[inline]
    fn add(&mut self, model: &mut Model, object: ObjId, feature: FeatureId, target: ObjId) -> bool {
        let held = model.references(object, feature);
        let is_new = if held.len() <= SHORT {
            !held.contains(&target)
        } else {
            if self.indexed.insert((object, feature)) {
                self.links.extend(held.iter().map(|&each| (object, feature, each)));
            }
            self.links.insert((object, feature, target))
        };
        if is_new {
            model.raw_push_reference(object, feature, target);
        }
        is_new
    }
}

impl Reading<'_> {
    /// Writes the stated end of each reference.
    pub(super) fn link(&mut self, document: usize, pending: &Pending<'_>) -> Result<(), Fault> {
        if !pending.is_list {
            return self.link_one(document, pending, pending.text.trim_ascii(), None);
        }
        let mut stated_class = None;
        let mut tokens = pending.text.split_ascii_whitespace().peekable();
        while let Some(token) = tokens.next() {
            let is_class = || token.contains(':') && !token.contains(['#', '/']);
            if tokens.peek().is_some_and(|next| next.contains('#')) && is_class() {
                stated_class = token.rsplit(':').next();
            } else {
                self.link_one(document, pending, token, stated_class.take())?;
            }
        }
        Ok(())
    }

    fn link_one(
        &mut self,
        document: usize,
        pending: &Pending<'_>,
        reference: &str,
        stated_class: Option<&str>,
    ) -> Result<(), Fault> {
        let &Pending { object, feature, offset, .. } = pending;
        let schema = self.schema;
        let declared = &schema[feature];
        let Some(wanted) = declared.target() else { return Ok(()) };
        let fail = |cause: String| Fault(offset, format!("`{}` {cause}", schema.qualified_name(feature)));
        let (uri, fragment) = reference.split_once('#').unwrap_or(("", reference));
        let other = if uri.is_empty() { Some(document) } else { self.document_at(uri, document) };
        let target = match other.and_then(|other| self.fragments.find(&self.model, other, fragment)) {
            Some(target) => target,
            None if other == Some(document) && self.loader.skip_unknown => {
                self.skipped += 1;
                return Ok(());
            }
            None if other == Some(document) => {
                return Err(fail(format!("refers to `{reference}`, and the file has no such object")));
            }
            None => {
                let named = stated_class.and_then(|name| {
                    schema.classes_named(name).find(|&class| schema.conforms(class, wanted))
                });
                let class = pending.class.or(named).unwrap_or(wanted);
                self.proxy(class, reference, document).map_err(|cause| fail(cause.to_string()))?
            }
        };
        let model = &mut self.model;
        if !schema.conforms(model.class_of(target), wanted) {
            if self.stand_ins.binary_search(&target).is_ok() {
                return Ok(());
            }
            return Err(fail(format!(
                "holds objects of class `{}`, and `{reference}` is {}",
                schema[wanted].name,
                model.describe(target)
            )));
        }
        if model.reference(object, feature).is_some_and(|held| held != target) {
            return Err(fail("holds one value, and is given several".into()));
        }
        let is_local = other == Some(document);
        if schema.is_container_end(feature) || declared.containment && is_local {
            if is_local {
                self.moves.push((document, Link { object, feature, target }));
            }
        } else if !declared.unique && declared.opposite.is_none() {
            model.raw_push_reference(object, feature, target);
        } else if self.membership.add(model, object, feature, target)
            && declared.opposite.is_some()
            && !declared.containment
        {
            self.one_ended.push((document, Link { object, feature, target }));
        }
        Ok(())
    }

    /// Writes the ends that no file stated. An error comes with its document and the guilty object.
    pub(super) fn complete(&mut self) -> Result<(), (usize, ObjId, String)> {
        let (schema, model) = (self.schema, &mut self.model);
        for &(document, Link { object, feature, target }) in &self.one_ended {
            let Some(opposite) =
                schema[feature].opposite.filter(|&id| schema.has_feature(model.class_of(target), id))
            else {
                continue;
            };
            match model.reference(target, opposite) {
                Some(held) if held == object || model.proxy(target).is_some() => {}
                Some(held) => {
                    let (name, back) = (schema.qualified_name(feature), &schema[opposite].name);
                    let (target, held) = (model.describe(target), model.describe(held));
                    return Err((
                        document,
                        object,
                        format!("`{name}` refers to {target}, but the opposite `{back}` of that is {held}"),
                    ));
                }
                None => _ = self.membership.add(model, target, opposite, object),
            }
        }
        for &(document, Link { object, feature, target }) in &self.moves {
            let change = if schema[feature].is_many() { Model::push } else { Model::set };
            change(model, object, feature, crate::Slot::Object(target))
                .map_err(|cause| (document, object, cause.to_string()))?;
        }
        Ok(())
    }
}
