//! The tables that follow from inheritance.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use super::{ClassId, Declarations, FeatureId, Name};

/// Answers about each class, indexed by its id.
#[derive(Clone)]
pub(super) struct Hierarchy {
    /// For each class, those that it conforms to.
    ancestors: Vec<FixedBitSet>,
    pub features: Vec<Vec<FeatureId>>,
    pub containments: Vec<Vec<FeatureId>>,
    pub concrete: Vec<Vec<ClassId>>,
    pub by_name: HashMap<Name, Vec<ClassId>>,
}

impl Hierarchy {
    /// `order` has every class after its supertypes.
    pub fn new(declared: &Declarations, order: &[ClassId]) -> Self {
        let classes = &declared.classes;
        let count = classes.len();
        let mut ancestors = vec![FixedBitSet::new(); count];
        let mut features = vec![Vec::new(); count];
        for id in order {
            let mut above = FixedBitSet::with_capacity(count);
            let mut all = Vec::new();
            for supertype in &classes[id.index()].supertypes {
                let is_new = |id: &&FeatureId| !above[declared.features[id.index()].owner.index()];
                all.extend(features[supertype.index()].iter().filter(is_new));
                above.union_with(&ancestors[supertype.index()]);
            }
            above.insert(id.index());
            all.extend(&classes[id.index()].features);
            ancestors[id.index()] = above;
            features[id.index()] = all;
        }
        for top in (0..count).filter(|&index| declared.is_eobject(&classes[index])) {
            ancestors.iter_mut().for_each(|above| above.insert(top));
        }

        let mut concrete = vec![Vec::new(); count];
        let mut by_name = HashMap::<Name, Vec<ClassId>>::with_capacity(count);
        for (class, id) in classes.iter().zip((0..).map(ClassId)) {
            by_name.entry(class.name.clone()).or_default().push(id);
            if !class.is_abstract {
                ancestors[id.index()].ones().for_each(|above| concrete[above].push(id));
            }
        }
        let contains = |id: &FeatureId| declared.features[id.index()].containment;
        let containments =
            features.iter().map(|all| all.iter().copied().filter(contains).collect()).collect();
        Self { ancestors, features, containments, concrete, by_name }
    }

    #[inline]
    pub fn conforms(&self, sub: ClassId, sup: ClassId) -> bool {
        self.ancestors[sub.index()].contains(sup.index())
    }

    /// The classes that a class conforms to, in order of id.
    pub fn ancestors(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        self.ancestors[class.index()].ones().map(|index| ClassId(index as _))
    }
}

impl std::fmt::Debug for Hierarchy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Hierarchy").finish_non_exhaustive()
    }
}
