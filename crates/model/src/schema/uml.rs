//! What is particular to the metamodel of Eclipse UML2: its many namespaces, the names that older versions used, and
//! which features are subsets of which.

use super::{Annotation, ClassId, Declarations, FeatureId, Name, PackageId, Schema};
use hashbrown::HashMap;

/// The source of the annotation on a class that pairs each feature with one that it subsets or redefines there.
pub(crate) const SUBSETS: &str = "subsets";

/// The source of the annotation on a package or a class that a profile defines. A package's has the profile's `file`
/// and its own `id` there, and a class's the qualified `name` of its stereotype.
pub(crate) const PROFILE: &str = "profile";

/// Classes of older versions, with those that took their place.
const CLASSES: [(&str, &str); 8] = [
    ("CollaborationOccurrence", "CollaborationUse"),
    ("EventOccurrence", "MessageOccurrenceSpecification"),
    ("ExecutionOccurrence", "BehaviorExecutionSpecification"),
    ("Implementation", "InterfaceRealization"),
    ("InteractionOccurrence", "InteractionUse"),
    ("PrimitiveFunction", "OpaqueBehavior"),
    ("StartOwnedBehaviorAction", "StartClassifierBehaviorAction"),
    ("Stop", "DestructionOccurrenceSpecification"),
];

/// Features that older versions stored, with those that hold their values now.
const FEATURES: [(&str, &str); 16] = [
    ("activityGroup_activity", "inActivity"),
    ("appliedProfile", "profileApplication"),
    ("class_", "class"),
    ("containedEdge", "edge"),
    ("containedNode", "node"),
    ("formalParameter", "ownedParameter"),
    ("implementation", "interfaceRealization"),
    ("importedProfile", "appliedProfile"),
    ("mergingPackage", "receivingPackage"),
    ("namespace", "context"),
    ("occurrence", "collaborationUse"),
    ("ownedMember", "packagedElement"),
    ("ownedStereotype", "packagedElement"),
    ("packageableElement_visibility", "visibility"),
    ("returnResult", "ownedParameter"),
    ("subgroup", "subpartition"),
];

/// Derived features that gather several, with the one that a new value goes to.
const GATHERED: [(&str, &str); 2] = [("node", "ownedNode"), ("group", "ownedGroup")];

/// The version of Eclipse UML2 that has a namespace, such as `2.1.0`.
pub(crate) fn version(namespace: &str) -> Option<&str> {
    let version = namespace.strip_prefix("http://www.eclipse.org/uml2/")?.strip_suffix("/UML")?;
    (!version.contains('/')).then_some(version)
}

/// Whether two namespaces are one, or are those of two versions of UML2.
pub(crate) fn is_same_namespace(a: &str, b: &str) -> bool {
    a == b || version(a).and(version(b)).is_some()
}

/// Lets each older name of a class stand for the class that took its place.
pub(super) fn add_older_classes(declared: &Declarations, by_name: &mut HashMap<Name, Vec<ClassId>>) {
    let is_uml = |class: &&ClassId| {
        version(declared.packages[declared.classes[class.index()].package.index()].namespace()).is_some()
    };
    for (old, new) in CLASSES {
        let find = |name| by_name.get(name)?.iter().find(is_uml).copied();
        if let (None, Some(class)) = (find(old), find(new)) {
            by_name.entry(old.into()).or_default().push(class);
        }
    }
}

fn note<'a>(annotations: &'a [Annotation], source: &str) -> Option<&'a Annotation> {
    annotations.iter().find(|note| note.source == source && !note.details.is_empty())
}

impl Schema {
    /// The package of UML, in any version of Eclipse UML2.
    pub fn uml(&self) -> Option<PackageId> {
        self.packages().find(|&id| version(self[id].namespace()).is_some())
    }

    pub(crate) fn is_uml(&self, class: ClassId) -> bool {
        version(self[self[class].package].namespace()).is_some()
    }

    /// What UML now calls a feature that had this name.
    pub fn newer_uml_name(name: &str) -> Option<&'static str> {
        FEATURES.iter().find(|(old, _)| *old == name).map(|&(_, new)| new)
    }

    /// The names under which older files give the values of a class's features.
    pub(crate) fn older_uml_names(&self, class: ClassId) -> impl Iterator<Item = (&str, FeatureId)> {
        let renamed = FEATURES.iter().filter(move |_| self.is_uml(class));
        renamed.filter_map(move |&(old, new)| {
            let stored = |name| self.feature_named(class, name).filter(|&id| self.is_stored(id));
            Some((old, stored(new).filter(|_| stored(old).is_none())?))
        })
    }

    /// The feature that a name means in a file, which may be one of an older UML.
    pub(crate) fn feature_in_file(&self, class: ClassId, name: &str) -> Option<FeatureId> {
        let own = self.feature_named(class, name);
        let older = || self.older_uml_names(class).find(|(old, _)| *old == name).map(|(_, id)| id);
        own.filter(|&id| self.is_stored(id)).or_else(older).or(own)
    }

    /// The feature that takes the values which a rule gives to a name. In UML that may be a derived feature's superset.
    pub fn feature_to_bind(&self, class: ClassId, name: &str) -> Option<FeatureId> {
        let own = self.feature_in_file(class, name)?;
        if self.is_stored(own) || !self.is_uml(class) {
            return Some(own);
        }
        let gathered = GATHERED.iter().filter(|(derived, _)| *derived == name);
        let mut holders = (gathered.filter_map(|(_, holder)| self.feature_named(class, holder)))
            .chain(self.supersets(class, own).into_iter().filter(|&id| self[id].containment));
        holders.find(|&id| self.is_stored(id)).or(Some(own))
    }

    /// The derived feature under whose name UML2 saves the children in one, as it saves each `ownedNode` as a `node`.
    /// They are read back as its guests, which come after all other children.
    pub fn saved_as(&self, feature: FeatureId) -> Option<FeatureId> {
        let class = Some(self[feature].owner).filter(|&class| self.is_uml(class))?;
        let (derived, _) = GATHERED.iter().find(|(_, holder)| **holder == *self[feature].name)?;
        self.feature_named(class, derived)
            .filter(|_| super::extended(&self[feature].annotations, "name") == Some(derived))
    }

    /// The pairs of a feature and a superset of it that a class itself declares.
    pub fn own_subsets(&self, class: ClassId) -> impl Iterator<Item = (FeatureId, FeatureId)> {
        let pairs = note(&self[class].annotations, SUBSETS).into_iter().flat_map(|note| &note.details);
        let named = move |name| self.feature_named(class, name);
        pairs.filter_map(move |(subset, superset)| named(subset).zip(named(superset))).filter(|(a, b)| a != b)
    }

    /// The direct supersets of a feature, in the objects of a class.
    pub fn supersets(&self, class: ClassId, feature: FeatureId) -> Vec<FeatureId> {
        let pairs = self.hierarchy.ancestors(class).flat_map(|ancestor| self.own_subsets(ancestor));
        pairs.filter(|&(subset, _)| subset == feature).map(|(_, superset)| superset).collect()
    }

    /// The stored features that also get each value of one, as `memberEnd` gets each `ownedEnd`.
    pub fn stored_supersets(&self, class: ClassId, feature: FeatureId) -> Vec<FeatureId> {
        let (mut all, mut next) = (vec![feature], 0);
        while let Some(&subset) = all.get(next).filter(|_| self.is_uml(class)) {
            for superset in self.supersets(class, subset) {
                let holder = self.feature_to_bind(class, &self[superset].name).filter(|&id| {
                    // A union holds nothing of its own, whatever an older version kept under its name.
                    let would_move = self[id].containment && all.iter().any(|&other| self[other].containment)
                        || self.is_container_end(id) && self.is_container_end(feature);
                    self.is_stored(id) && !self.is_union(superset) && !would_move
                });
                all.extend(holder.filter(|id| !all.contains(id)));
            }
            next += 1;
        }
        all.split_off(1)
    }

    /// Whether a feature is the union of its subsets.
    pub fn is_union(&self, feature: FeatureId) -> bool {
        self[feature].annotations.iter().any(|note| note.source == "union")
    }

    /// If a class's objects are the applications of a stereotype, the qualified name of that.
    pub fn stereotype(&self, class: ClassId) -> Option<&str> {
        note(&self[class].annotations, PROFILE)?.detail("name")
    }

    /// If a profile defines a package, the profile's file and the package's fragment in it.
    pub fn profile(&self, package: PackageId) -> Option<(&str, &str)> {
        let note = note(&self[package].annotations, PROFILE)?;
        note.detail("file").zip(note.detail("id"))
    }
}
