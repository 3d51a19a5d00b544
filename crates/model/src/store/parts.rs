//! Parts: children that are in another file than their container. A part has its container like any child, and so
//! is in that one's [document](Model::document_of). Only reading and saving heed the file that it is a root of.

use std::borrow::Cow;
use std::path::Path;

use super::Model;
use crate::{FeatureId, ObjId};

impl Model {
    /// If an object is a part, the document of its file.
    #[inline]
    pub(crate) fn part(&self, object: ObjId) -> Option<usize> {
        let parts = &self.origins.parts;
        if parts.is_empty() {
            None
        } else {
            parts.get(&object).copied().filter(|_| self.container(object).is_some())
        }
    }

    /// Whether an object is written inside this feature of another.
    #[inline]
    pub(crate) fn stands_in(&self, object: ObjId, feature: FeatureId, child: ObjId) -> bool {
        self.holds(object, feature, child) && self.proxy(child).is_none() && self.part(child).is_none()
    }

    /// Every part with the document of its file, in order of id.
    pub(crate) fn parts(&self) -> Vec<(ObjId, usize)> {
        let mut parts: Vec<_> =
            self.origins.parts.keys().filter_map(|&root| Some((root, self.part(root)?))).collect();
        parts.sort_unstable();
        parts
    }

    /// The document of the file that an object stands in.
    pub(crate) fn file_number(&self, object: ObjId) -> usize {
        let part = if self.origins.parts.is_empty() {
            None
        } else {
            self.lineage(object).find_map(|above| self.part(above))
        };
        part.unwrap_or_else(|| self.document_of(object))
    }

    /// The file that an object stands in, which [`Model::line`] is a line of.
    pub fn file_of(&self, object: ObjId) -> Option<&Path> {
        self.documents[self.file_number(object)].path.as_deref()
    }

    /// By document, the outermost objects of its file: its roots and its parts.
    pub(crate) fn file_roots(&self) -> Vec<Cow<'_, [ObjId]>> {
        let mut all: Vec<_> =
            (0..self.documents.len()).map(|number| Cow::from(self.roots_of(number))).collect();
        self.parts().into_iter().for_each(|(part, number)| all[number].to_mut().push(part));
        for roots in &mut all {
            if let Cow::Owned(roots) = roots {
                roots.sort_unstable();
            }
        }
        all
    }

    /// By object, the document of the file that it stands in. Empty if there is only one.
    pub(crate) fn files(&self) -> Vec<u32> {
        if self.documents.len() == 1 {
            return Vec::new();
        }
        let mut files = vec![0; self.len()];
        for (roots, number) in self.file_roots().iter().zip(0..).skip(1) {
            self.below(roots, |_| true).iter().for_each(|object| files[object.index()] = number);
        }
        files
    }

    /// The same model, with the parts of some documents standing inside their containers.
    pub(crate) fn joined(&self, is_joined: impl Fn(usize) -> bool) -> Cow<'_, Model> {
        let mut model = Cow::Borrowed(self);
        for (part, _) in self.parts().into_iter().filter(|&(part, _)| is_joined(self.document_of(part))) {
            model.to_mut().origins_mut().parts.remove(&part);
        }
        model
    }
}
