//! Whether a list of links has an object, told quickly however long the list is.

use crate::{FeatureId, Model, ObjId};
use hashbrown::HashSet;

/// Lists longer than this are searched through a hash set.
pub(super) const SHORT: usize = 16;

/// Says in constant time whether a list has an object, however long the list is.
#[derive(Default)]
pub(super) struct Membership {
    pub(super) indexed: HashSet<(ObjId, FeatureId)>,
    pub(super) links: HashSet<(ObjId, FeatureId, ObjId)>,
}

impl Membership {
    /// Appends a target that is not there yet, and says whether it did.
    #[inline]
    pub fn add(&mut self, model: &mut Model, object: ObjId, feature: FeatureId, target: ObjId) -> bool {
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
