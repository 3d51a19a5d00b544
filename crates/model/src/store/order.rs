//! Roots, document order and the instances of each class: worked out on demand, and kept until the
//! containment tree changes.

use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;

use super::{Model, ModelError};
use crate::{ClassId, FeatureId, ObjId};

pub(super) struct Order {
    /// By document.
    roots: Vec<Vec<ObjId>>,
    named_roots: OnceLock<Vec<ObjId>>,
    objects: OnceLock<Vec<ObjId>>,
    /// By class; `None` where every object is an instance.
    instances: Vec<OnceLock<Option<Vec<ObjId>>>>,
    /// By object, its position in the list that holds it.
    positions: OnceLock<Vec<u32>>,
}

/// The objects that pass a test. Writing every one, and advancing only past those, avoids branches that
/// cannot be predicted.
fn filtered(objects: impl Iterator<Item = ObjId>, test: impl Fn(ObjId) -> bool) -> Vec<ObjId> {
    const BATCH: usize = 256;
    let (mut all, mut batch, mut count) = (Vec::new(), [ObjId(0); BATCH], 0);
    for object in objects {
        batch[count % BATCH] = object;
        count += usize::from(test(object));
        if count == BATCH {
            all.extend_from_slice(&batch);
            count = 0;
        }
    }
    all.extend_from_slice(&batch[..count]);
    all
}

impl Model {
    /// Adds an object as the last of the roots or of a feature, unchecked as [`Model::raw_add`] is. A reader that
    /// adds all of them so, in document order, saves the walk that would find that order.
    #[inline]
    pub(crate) fn append(
        &mut self,
        class: ClassId,
        holder: Option<(ObjId, FeatureId)>,
    ) -> Result<ObjId, ModelError> {
        let is_in_order =
            self.is_in_order && holder.is_none_or(|(container, feature)| self.ends_with(container, feature));
        let object = self.raw_add(class)?;
        if let Some((container, feature)) = holder {
            self.raw_push_reference(container, feature, object);
            self.raw_set_container(object, container, feature);
        }
        self.is_in_order = is_in_order;
        Ok(object)
    }

    /// Whether nothing would come after one more object in a feature, given that the ids are in order.
    #[inline]
    fn ends_with(&self, container: ObjId, feature: FeatureId) -> bool {
        let (mut above, mut held_by) = (Some(ObjId(self.len() as u32 - 1)), None);
        while let Some(object) = above.filter(|&object| object != container) {
            (above, held_by) = (self.container(object), self.containing_feature(object));
        }
        let all = self.schema.containments(self.class_of(container));
        let later = || all.iter().skip_while(|&&other| held_by.is_some_and(|held_by| other != held_by));
        above.is_some() && (held_by == Some(feature) || later().any(|&other| other == feature))
    }

    #[inline]
    fn order(&self) -> &Order {
        self.order.get_or_init(|| {
            Arc::new(Order {
                roots: self.find_roots(),
                named_roots: OnceLock::new(),
                objects: OnceLock::new(),
                instances: self.schema.classes().map(|_| OnceLock::new()).collect(),
                positions: OnceLock::new(),
            })
        })
    }

    fn find_roots(&self) -> Vec<Vec<ObjId>> {
        let mut roots = vec![Vec::new(); self.documents.len()];
        if self.holders.is_empty() && self.leading_roots.is_empty() && !self.has_proxies() {
            roots[0] = self.objects().collect();
            return roots;
        }
        if self.documents.len() == 1 && self.leading_roots.is_empty() && !self.has_proxies() {
            roots[0] = filtered(self.objects(), |object| self.container(object).is_none());
            return roots;
        }
        let mut seen = FixedBitSet::with_capacity(self.len());
        for object in self.leading_roots.iter().copied().chain(self.objects()) {
            if self.container(object).is_none() && self.proxy(object).is_none() && !seen.put(object.index()) {
                roots[self.holder(object).feature_or_document as usize].push(object);
            }
        }
        roots
    }

    /// The roots of every document but those loaded on demand.
    pub fn roots(&self) -> &[ObjId] {
        let order = self.order();
        if self.documents.len() == 1 {
            return &order.roots[0];
        }
        order.named_roots.get_or_init(|| {
            let named = self.documents.iter().zip(&order.roots).filter(|(each, _)| !each.on_demand);
            named.flat_map(|(_, roots)| roots).copied().collect()
        })
    }

    /// The roots of one document.
    pub fn roots_of(&self, document: usize) -> &[ObjId] {
        &self.order().roots[document]
    }

    /// The objects that one contains directly, in document order.
    #[inline]
    pub fn contents(&self, object: ObjId) -> impl DoubleEndedIterator<Item = ObjId> + use<'_> {
        let containments = self.schema.containments(self.class_of(object));
        let children = containments.iter().flat_map(move |&feature| self.references(object, feature));
        children.chain(self.guests(object)).copied()
    }

    /// These objects and all that they contain, each before its contents. Proxies are left out.
    pub fn subtrees(&self, roots: &[ObjId]) -> Vec<ObjId> {
        // By class, the containments that hold anything, from the last.
        let (mut columns, mut starts) = (Vec::new(), vec![0]);
        for class in self.schema.classes() {
            let containments = if self.rows(class) > 0 { self.schema.containments(class) } else { &[] };
            columns.extend(containments.iter().rev().filter_map(|feature| {
                let all = &self.columns[feature.index()];
                Some((all.of(class).filter(|column| !column.objects.is_empty())?, all.many))
            }));
            starts.push(columns.len());
        }
        let is_plain = self.hosts().is_empty() && !self.has_proxies();
        let (mut objects, mut pending) = (Vec::with_capacity(self.len()), Vec::new());
        for &root in roots {
            pending.push(root);
            while let Some(object) = pending.pop() {
                if !is_plain {
                    if self.proxy(object).is_some() {
                        continue;
                    }
                    pending.extend(self.guests(object).rev());
                }
                objects.push(object);
                let (class, row) = (self.class_of(object).index(), self.row_of(object));
                for &(column, many) in &columns[starts[class]..starts[class + 1]] {
                    if many {
                        column
                            .listed(row)
                            .unwrap_or_default()
                            .iter()
                            .rev()
                            .for_each(|&child| pending.push(child));
                    } else if let Some(&child) = column.single(row) {
                        pending.push(child);
                    }
                }
            }
        }
        objects
    }

    /// The [roots](Model::roots) and all that they contain, as they would be saved.
    pub fn document_order(&self) -> &[ObjId] {
        let roots = self.roots();
        if roots.len() == self.len() {
            roots
        } else {
            self.order().objects.get_or_init(|| {
                if self.is_in_order { self.objects().collect() } else { self.subtrees(roots) }
            })
        }
    }

    /// The objects of a class and its subclasses, in [document order](Model::document_order).
    pub fn instances(&self, class: ClassId) -> &[ObjId] {
        let some = self.order().instances[class.index()].get_or_init(|| self.select(class));
        some.as_deref().unwrap_or_else(|| self.document_order())
    }

    fn select(&self, class: ClassId) -> Option<Vec<ObjId>> {
        if self.len() < self.rows.len() {
            let objects = self.document_order().iter().copied();
            return Some(
                objects.filter(|&object| self.schema.conforms(self.class_of(object), class)).collect(),
            );
        }
        let wanted: Vec<bool> = self.schema.classes().map(|each| self.schema.conforms(each, class)).collect();
        let sizes = self.rows.iter().zip(&wanted).filter(|(_, wanted)| **wanted);
        let most: usize = sizes.map(|(&rows, _)| rows as usize).sum();
        if most == 0 {
            return Some(Vec::new());
        }
        if most == self.len() {
            return None;
        }
        Some(filtered(self.document_order().iter().copied(), |object| wanted[self.class_of(object).index()]))
    }

    /// An object's position in the feature that contains it, or among the roots of its document.
    #[inline]
    pub fn position(&self, object: ObjId) -> usize {
        let order = self.order();
        let positions = order.positions.get_or_init(|| {
            let mut positions = vec![0; self.len()];
            for container in self.objects() {
                for &feature in self.schema.containments(self.class_of(container)).iter().chain(self.hosts())
                {
                    for (&child, position) in self.references(container, feature).iter().zip(0..) {
                        if self.holds(container, feature, child) {
                            positions[child.index()] = position;
                        }
                    }
                }
            }
            for (root, position) in order.roots.iter().flat_map(|roots| roots.iter().zip(0..)) {
                positions[root.index()] = position;
            }
            positions
        });
        positions[object.index()] as usize
    }
}
