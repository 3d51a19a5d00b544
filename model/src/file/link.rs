//! Turns the references that a document spells into links, with both ends of each opposite pair.

use hashbrown::HashSet;

use super::Fault;
use super::build::{Pending, Unlinked};
use super::reading::Reading;
use crate::store::excerpt;
use crate::{FeatureId, Model, ObjId, Slot};

/// Lists longer than this are searched through a hash set.
const SHORT: usize = 16;
/// This many references are followed together.
const BATCH: usize = 256;

/// A link that a file states.
struct Link {
    object: ObjId,
    feature: FeatureId,
    target: ObjId,
}

/// What linking has to remember.
#[derive(Default)]
pub(super) struct Links {
    members: Membership,
    /// Those whose opposite end may be missing, and whether the target is in the same file.
    one_ended: Vec<(Link, bool)>,
    /// Those that put an object in a container.
    moves: Vec<Link>,
    /// The roots of other files that a containment holds.
    adopted: HashSet<ObjId>,
}

/// Says in constant time whether a list has an object, however long the list is.
#[derive(Default)]
struct Membership {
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
    /// Writes the stated end of each reference of a document.
    pub(super) fn link(&mut self, document: usize, text: &str, unlinked: &Unlinked) -> Result<(), Fault> {
        for &target in &unlinked.guests {
            let holder = self.model.container(target).zip(self.model.containing_feature(target));
            self.links
                .one_ended
                .extend(holder.map(|(object, feature)| (Link { object, feature, target }, true)));
        }
        for batch in unlinked.pending.chunks(BATCH) {
            let spelled = batch.iter().map(|pending| unlinked.text(pending, text));
            let fragments: Vec<&str> =
                spelled.clone().map(|text| text.strip_prefix('#').unwrap_or(text)).collect();
            let found = self.fragments.find_most(&self.model, document, &fragments);
            let classes: Vec<_> = found.iter().map(|&target| Some(self.model.class_of(target?))).collect();
            for (((pending, reference), found), class) in batch.iter().zip(spelled).zip(found).zip(classes) {
                let fits = class
                    .zip(self.schema[pending.feature].target())
                    .is_some_and(|(is, wanted)| self.schema.conforms(is, wanted));
                let result = match found.filter(|&target| fits && self.fragments.has(document, target)) {
                    Some(target) => self.connect(document, pending, target, true),
                    None => self.follow(document, pending, reference, unlinked),
                };
                let name = || self.schema.qualified_name(pending.feature);
                result.map_err(|cause| Fault(pending.offset, format!("`{}` {cause}", name())))?;
            }
        }
        Ok(())
    }

    /// Links a reference of any form.
    fn follow(
        &mut self,
        document: usize,
        pending: &Pending,
        reference: &str,
        unlinked: &Unlinked,
    ) -> Result<(), String> {
        let (schema, detail) = (self.schema, unlinked.detail(pending));
        let Some(wanted) = schema[pending.feature].target() else { return Ok(()) };
        let (uri, fragment) = reference.split_once('#').unwrap_or(("", reference));
        let other = if uri.is_empty() { Some(document) } else { self.document_at(uri, document) };
        let (is_local, position) = (other == Some(document), detail.and_then(|detail| detail.position));
        let mut found = other.and_then(|other| self.fragments.find(&self.model, other, fragment));
        if let (Some(other), Some(_), false) = (other, position, is_local) {
            // Holding only roots of later files, each once, keeps containment a forest.
            let is_free = |root| {
                other > document
                    && self.model.documents()[other].on_demand
                    && self.model.container(root).is_none()
            };
            found = found.filter(|&root| is_free(root) && self.links.adopted.insert(root));
        }
        let misfit = found.filter(|&target| !schema.conforms(self.model.class_of(target), wanted));
        let target = match (found, misfit) {
            (Some(target), None) => target,
            _ if self.loader.skip_unknown && (is_local || misfit.is_some()) => {
                self.skipped += 1;
                return Ok(());
            }
            (_, Some(target)) => {
                let (wanted, target) = (&schema[wanted].name, self.model.describe(target));
                return Err(format!(
                    "holds objects of class `{wanted}`, and `{}` is {target}",
                    excerpt(reference)
                ));
            }
            _ if is_local => {
                return Err(format!("refers to `{}`, and the file has no such object", excerpt(reference)));
            }
            _ => {
                let stated =
                    detail.and_then(|detail| detail.class).filter(|&class| schema.conforms(class, wanted));
                self.proxy(stated.unwrap_or(wanted), reference, document)
                    .map_err(|cause| cause.to_string())?
            }
        };
        let is_local = self.fragments.has(document, target);
        match position {
            Some(position) if !is_local => {
                self.model.replace_reference(pending.object, pending.feature, position, target)
            }
            _ => self.connect(document, pending, target, is_local)?,
        }
        Ok(())
    }

    #[inline]
    fn connect(
        &mut self,
        document: usize,
        pending: &Pending,
        target: ObjId,
        is_local: bool,
    ) -> Result<(), String> {
        let (&Pending { object, feature, .. }, model) = (pending, &mut self.model);
        let (declared, link) = (&self.schema[feature], Link { object, feature, target });
        let is_container_end = self.schema.is_container_end(feature);
        if is_container_end && !is_local {
            return Ok(());
        }
        if model.reference(object, feature).is_some_and(|held| held != target) {
            let cause = if is_container_end {
                "is not the object that contains this one"
            } else {
                "holds one value, and is given several"
            };
            return Err(cause.into());
        }
        if is_container_end || declared.containment {
            self.links.moves.extend(is_local.then_some(link));
        } else if declared.opposite.is_none()
            && !(declared.is_many() && (declared.unique || model.holds(object, feature, target)))
        {
            model.raw_push_reference(object, feature, target);
        } else if self.links.members.add(model, object, feature, target) && declared.opposite.is_some() {
            // A file that is loaded on demand changes no other.
            if is_local || !model.documents()[document].on_demand {
                self.links.one_ended.push((link, is_local));
            }
        }
        Ok(())
    }

    /// Writes the ends that no file stated. An error comes with the guilty object.
    pub(super) fn complete(&mut self) -> Result<(), (ObjId, String)> {
        let (schema, model) = (self.schema, &mut self.model);
        for &(Link { object, feature, target }, is_local) in &self.links.one_ended {
            let has = |&id: &FeatureId| schema.has_feature(model.class_of(target), id);
            let Some(opposite) = schema[feature].opposite.filter(has) else { continue };
            match model.reference(target, opposite) {
                Some(held) if held == object || !is_local => {}
                Some(held) => {
                    let (name, back) = (schema.qualified_name(feature), &schema[opposite].name);
                    let (target, held) = (model.describe(target), model.describe(held));
                    return Err((
                        object,
                        format!("`{name}` refers to {target}, but the opposite `{back}` of that is {held}"),
                    ));
                }
                None => _ = self.links.members.add(model, target, opposite, object),
            }
        }
        for &Link { object, feature, target } in &self.links.moves {
            let change = if schema[feature].is_many() { Model::push } else { Model::set };
            change(model, object, feature, Slot::Object(target))
                .map_err(|cause| (object, cause.to_string()))?;
        }
        Ok(())
    }
}
