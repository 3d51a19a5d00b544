//! Finds the mistakes in a metamodel's declarations.

use hashbrown::{HashMap, HashSet};
use petgraph::graph::{DiGraph, NodeIndex};

use super::{ClassId, Declarations, EnumId, FeatureId, FeatureType, PackageId, Schema};

/// The declaration that a [`SchemaError`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Culprit {
    /// A package.
    Package(PackageId),
    /// A class.
    Class(ClassId),
    /// A feature.
    Feature(FeatureId),
    /// An enumeration.
    Enum(EnumId),
}

/// The part of a declaration that a [`SchemaError`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    /// Its name, which is taken.
    Name,
    /// A feature's default.
    Default,
    /// A feature's opposite.
    Opposite,
    /// A feature's opposite, which does not name it in return.
    OneSided,
    /// Any other.
    Other,
}

/// A mistake in a metamodel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SchemaError {
    /// The guilty declaration.
    pub culprit: Culprit,
    /// Its guilty part.
    pub aspect: Aspect,
    /// What is wrong with it.
    pub message: String,
}

/// Orders the classes after their supertypes, having checked that every id names something.
pub(super) fn supertypes_first(declared: &Declarations) -> Result<Vec<ClassId>, Vec<SchemaError>> {
    if let Some(culprit) = stray_id(declared) {
        let message = format!("{culprit:?} has an id that does not fit the schema");
        return Err(vec![SchemaError { culprit, aspect: Aspect::Other, message }]);
    }
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = declared.classes.iter().map(|_| graph.add_node(())).collect();
    for (class, &node) in declared.classes.iter().zip(&nodes) {
        graph.extend_with_edges(class.supertypes.iter().map(|above| (node, nodes[above.index()])));
    }
    let class_at = |node: &NodeIndex| ClassId(node.index() as u32);
    let components = petgraph::algo::kosaraju_scc(&graph);
    let cycles: Vec<_> = (components.iter())
        .filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]))
        .filter_map(|nodes| nodes.iter().min().map(class_at))
        .map(|class| SchemaError {
            culprit: Culprit::Class(class),
            aspect: Aspect::Other,
            message: format!("class `{}` inherits from itself", declared.classes[class.index()].name),
        })
        .collect();
    if cycles.is_empty() { Ok(components.iter().flatten().map(class_at).collect()) } else { Err(cycles) }
}

fn stray_id(declared: &Declarations) -> Option<Culprit> {
    let Declarations { packages, classes, features, enums } = declared;
    let package = |id: &PackageId| id.index() < packages.len();
    let class = |id: &ClassId| id.index() < classes.len();
    let feature = |id: &FeatureId| id.index() < features.len();
    let ty = |ty: &FeatureType| match ty {
        FeatureType::Class(id) => class(id),
        FeatureType::Enum(id) => id.index() < enums.len(),
        FeatureType::Data(data) => data.package.iter().all(package),
    };
    let packages_fit = packages
        .iter()
        .zip((0..).map(PackageId))
        .map(|(each, id)| (Culprit::Package(id), each.parent.is_none_or(|parent| parent < id)));
    let classes_fit = classes.iter().zip((0..).map(ClassId)).map(|(each, id)| {
        let mut signatures = each.operations.iter().flat_map(|operation| {
            operation.parameters.iter().flat_map(|parameter| &parameter.ty).chain(&operation.ty)
        });
        let fits = package(&each.package)
            && each.supertypes.iter().all(class)
            && each.features.iter().all(|own| feature(own) && features[own.index()].owner == id)
            && signatures.all(ty);
        (Culprit::Class(id), fits)
    });
    let features_fit = features.iter().zip((0..).map(FeatureId)).map(|(each, id)| {
        let fits = class(&each.owner) && each.keys.iter().chain(&each.opposite).all(feature);
        (Culprit::Feature(id), fits && ty(&each.ty))
    });
    let enums_fit =
        (enums.iter().zip((0..).map(EnumId))).map(|(each, id)| (Culprit::Enum(id), package(&each.package)));
    let mut all = packages_fit.chain(classes_fit).chain(features_fit).chain(enums_fit);
    all.find(|(_, fits)| !fits).map(|(culprit, _)| culprit)
}

/// Everything else that is wrong with a schema.
pub(super) fn mistakes(schema: &Schema) -> Vec<SchemaError> {
    let mut errors = Vec::new();
    let mut report = |culprit, message| errors.push(SchemaError { culprit, aspect: Aspect::Name, message });
    repeated_types(schema, &mut report);
    repeated_features(schema, &mut report);
    errors.extend(schema.features().filter_map(|id| {
        let (aspect, problem) = feature_problem(schema, id).or_else(|| opposite_problem(schema, id))?;
        let message = format!("`{}` {problem}", schema.qualified_name(id));
        Some(SchemaError { culprit: Culprit::Feature(id), aspect, message })
    }));
    errors
}

fn repeated_types(schema: &Schema, report: &mut impl FnMut(Culprit, String)) {
    let classes = schema.classes().map(|id| (Culprit::Class(id), schema[id].package, &schema[id].name));
    let enums = schema.enums().map(|id| (Culprit::Enum(id), schema[id].package, &schema[id].name));
    let mut seen = HashSet::new();
    for (culprit, package, name) in classes.chain(enums) {
        if !seen.insert((package, name)) {
            report(culprit, format!("`{name}` is declared twice"));
        }
    }
    for id in schema.enums() {
        let mut seen = HashSet::new();
        for literal in schema[id].literals.iter().filter(|literal| !seen.insert(&literal.name)) {
            let message = format!("`{}` has two literals named `{}`", schema[id].name, literal.name);
            report(Culprit::Enum(id), message);
        }
    }
}

fn repeated_features(schema: &Schema, report: &mut impl FnMut(Culprit, String)) {
    for class in schema.classes() {
        let mut seen = HashMap::new();
        for &id in schema.all_features(class) {
            let Some(first) = seen.insert(&schema[id].name, id) else {
                continue;
            };
            let has_both =
                |&above: &ClassId| schema.has_feature(above, first) && schema.has_feature(above, id);
            if schema[class].supertypes.iter().any(has_both) {
                continue;
            }
            let culprit =
                if schema[id].owner == class { Culprit::Feature(id) } else { Culprit::Class(class) };
            let (class, name) = (&schema[class].name, &schema[id].name);
            report(culprit, format!("class `{class}` has two features named `{name}`"));
        }
    }
}

fn feature_problem(schema: &Schema, id: FeatureId) -> Option<(Aspect, String)> {
    let feature = &schema[id];
    if feature.upper.is_some_and(|upper| upper < feature.lower.max(1)) {
        return Some((Aspect::Other, "has an upper bound that is 0 or below its lower bound".into()));
    }
    if feature.containment && feature.target().is_none() {
        return Some((Aspect::Other, "is an attribute, and only objects can be contained".into()));
    }
    let default = feature.default.as_ref()?;
    let ty = schema.type_name(&feature.ty);
    let is_bad = schema.parse_value(&feature.ty, default).is_none();
    is_bad.then(|| (Aspect::Default, format!("has the default `{default}`, which is no value of `{ty}`")))
}

/// Why a feature and its opposite cannot be kept in step, if they cannot.
fn opposite_problem(schema: &Schema, id: FeatureId) -> Option<(Aspect, String)> {
    let feature = &schema[id];
    let other = &schema[feature.opposite?];
    let name = schema.qualified_name(feature.opposite?);
    let problem = match feature.target() {
        None => "is an attribute, and cannot have an opposite".into(),
        Some(target) if !schema.conforms(target, other.owner) => {
            format!("refers to `{}`, which does not have the opposite `{name}`", schema[target].name)
        }
        _ if other.opposite != Some(id) => {
            return Some((
                Aspect::OneSided,
                format!("has the opposite `{name}`, which does not name it in return"),
            ));
        }
        _ if other.containment && feature.containment => {
            format!("and its opposite `{name}` are both containments")
        }
        _ if other.containment && feature.is_many() => {
            format!("is the opposite of the containment `{name}`, so it holds at most one object")
        }
        _ => return None,
    };
    Some((Aspect::Opposite, problem))
}
