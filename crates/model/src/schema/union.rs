//! One schema made of several, for steps that read or write several models.

use std::sync::Arc;

use super::{
    Class, ClassId, DataType, Declarations, EnumId, Enumeration, Feature, FeatureId, FeatureType, Package,
    PackageId, Schema,
};

/// Where the declarations of one schema are in a [union](Schema::union). Each vector is indexed
/// by the id in the smaller schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Embedding {
    /// The place of each package.
    pub packages: Vec<PackageId>,
    /// The place of each class.
    pub classes: Vec<ClassId>,
    /// The place of each feature.
    pub features: Vec<FeatureId>,
    /// The place of each enumeration.
    pub enums: Vec<EnumId>,
}

impl Embedding {
    /// The embedding of a schema in itself.
    pub fn identity(schema: &Schema) -> Self {
        Self {
            packages: schema.packages().collect(),
            classes: schema.classes().collect(),
            features: schema.features().collect(),
            enums: schema.enums().collect(),
        }
    }

    /// A package's id in the union.
    pub fn package(&self, id: PackageId) -> PackageId {
        self.packages[id.index()]
    }

    /// A class's id in the union.
    pub fn class(&self, id: ClassId) -> ClassId {
        self.classes[id.index()]
    }

    /// A feature's id in the union.
    pub fn feature(&self, id: FeatureId) -> FeatureId {
        self.features[id.index()]
    }

    /// An enumeration's id in the union.
    pub fn enumeration(&self, id: EnumId) -> EnumId {
        self.enums[id.index()]
    }

    fn ty(&self, ty: &FeatureType) -> FeatureType {
        match ty {
            FeatureType::Class(id) => FeatureType::Class(self.class(*id)),
            FeatureType::Enum(id) => FeatureType::Enum(self.enumeration(*id)),
            FeatureType::Data(data) => {
                let package = data.package.map(|id| self.package(id));
                FeatureType::Data(DataType { package, ..data.clone() })
            }
        }
    }

    /// The declarations of `part` in their own order, referring to each other by their new ids.
    fn renumber(&self, part: &Declarations) -> Declarations {
        let mut moved = part.clone();
        for package in &mut moved.packages {
            package.parent = package.parent.map(|id| self.package(id));
        }
        for class in &mut moved.classes {
            class.package = self.package(class.package);
            class.supertypes.iter_mut().for_each(|id| *id = self.class(*id));
            class.features.iter_mut().for_each(|id| *id = self.feature(*id));
            for operation in &mut class.operations {
                let parameters = operation.parameters.iter_mut().flat_map(|each| &mut each.ty);
                parameters.chain(&mut operation.ty).for_each(|ty| *ty = self.ty(ty));
            }
        }
        for feature in &mut moved.features {
            feature.owner = self.class(feature.owner);
            feature.ty = self.ty(&feature.ty);
            feature.keys.iter_mut().chain(&mut feature.opposite).for_each(|id| *id = self.feature(*id));
        }
        for enumeration in &mut moved.enums {
            enumeration.package = self.package(enumeration.package);
        }
        moved
    }
}

impl Schema {
    /// One schema with the packages of all the parts. Identical packages are shared, and the
    /// first part keeps its ids.
    pub fn union(parts: &[Arc<Schema>]) -> (Schema, Vec<Embedding>) {
        let mut whole = Declarations::default();
        let embeddings = parts.iter().map(|part| absorb(&mut whole, &part.declared)).collect();
        let schema = Schema::tolerant(whole).expect("renumbering keeps ids in range and adds no cycle");
        (schema, embeddings)
    }
}

/// Supposes that each package is one of its namesakes, and drops each supposition under which the
/// declarations differ, until those that remain agree with each other.
fn absorb(whole: &mut Declarations, part: &Declarations) -> Embedding {
    let mut namesakes: Vec<Vec<PackageId>> = (part.packages.iter().zip((0..).map(PackageId)))
        .map(|(package, id)| {
            let alike = |&other: &PackageId| {
                let known = &whole.packages[other.index()];
                known.name == package.name
                    && known.uri == package.uri
                    && sizes(whole, other) == sizes(part, id)
            };
            (0..whole.packages.len() as u32).map(PackageId).filter(alike).collect()
        })
        .collect();
    loop {
        let embedding = place(whole, part, &namesakes);
        let moved = embedding.renumber(part);
        if let Some(package) = differing_package(whole, part, &moved, &embedding) {
            namesakes[package.index()].pop();
            continue;
        }
        append(&mut whole.packages, moved.packages, embedding.packages.iter().map(|id| id.index()));
        append(&mut whole.classes, moved.classes, embedding.classes.iter().map(|id| id.index()));
        append(&mut whole.features, moved.features, embedding.features.iter().map(|id| id.index()));
        append(&mut whole.enums, moved.enums, embedding.enums.iter().map(|id| id.index()));
        return embedding;
    }
}

/// The package of each class, each feature and each enumeration.
fn homes(declared: &Declarations) -> [Vec<PackageId>; 3] {
    let of_class = |class: &Class| class.package;
    let of_feature = |feature: &Feature| declared.classes[feature.owner.index()].package;
    [
        declared.classes.iter().map(of_class).collect(),
        declared.features.iter().map(of_feature).collect(),
        declared.enums.iter().map(|each: &Enumeration| each.package).collect(),
    ]
}

fn sizes(declared: &Declarations, package: PackageId) -> [usize; 3] {
    homes(declared).map(|homes| homes.iter().filter(|&&home| home == package).count())
}

/// Pairs the members of a package with those of its last namesake, in order. The rest get new ids.
fn place(whole: &Declarations, part: &Declarations, namesakes: &[Vec<PackageId>]) -> Embedding {
    let mut fresh = (whole.packages.len() as u32..).map(PackageId);
    let packages: Vec<_> =
        namesakes.iter().filter_map(|each| each.last().copied().or_else(|| fresh.next())).collect();
    let (known, added) = (homes(whole), homes(part));
    let ids = |kind: usize| {
        let mut members: Vec<_> = (packages.iter())
            .map(|package| known[kind].iter().zip(0..).filter(move |(home, _)| *home == package))
            .collect();
        let mut fresh = known[kind].len() as u32..;
        let next = |home: &PackageId| members[home.index()].next().map(|(_, id)| id).or_else(|| fresh.next());
        added[kind].iter().filter_map(next).collect::<Vec<u32>>().into_iter()
    };
    let classes = ids(0).map(ClassId).collect();
    let features = ids(1).map(FeatureId).collect();
    let enums = ids(2).map(EnumId).collect();
    Embedding { packages, classes, features, enums }
}

fn differing_package(
    whole: &Declarations,
    part: &Declarations,
    moved: &Declarations,
    embedding: &Embedding,
) -> Option<PackageId> {
    fn differing<T: PartialEq>(
        known: &[T],
        moved: &[T],
        places: impl Iterator<Item = usize>,
    ) -> Option<usize> {
        moved.iter().zip(places).position(|(item, at)| known.get(at).is_some_and(|known| known != item))
    }
    let [classes, features, enums] = homes(part);
    let package = differing::<Package>(
        &whole.packages,
        &moved.packages,
        embedding.packages.iter().map(|id| id.index()),
    );
    let class = differing(&whole.classes, &moved.classes, embedding.classes.iter().map(|id| id.index()));
    let feature = differing(&whole.features, &moved.features, embedding.features.iter().map(|id| id.index()));
    let enumeration = differing(&whole.enums, &moved.enums, embedding.enums.iter().map(|id| id.index()));
    (package.map(|at| PackageId(at as u32)))
        .or(class.map(|at| classes[at]))
        .or(feature.map(|at| features[at]))
        .or(enumeration.map(|at| enums[at]))
}

fn append<T>(known: &mut Vec<T>, moved: Vec<T>, places: impl Iterator<Item = usize>) {
    let count = known.len();
    known.extend(moved.into_iter().zip(places).filter(|&(_, at)| at >= count).map(|(item, _)| item));
}
