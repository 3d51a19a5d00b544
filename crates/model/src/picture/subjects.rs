//! What the pictures of a model, a metamodel and a run consist of.

use hashbrown::HashMap;

use super::{DOT_BOXES, Highlight, Line, NodeId, Picture};
use crate::{ECORE_URI, Feature, FeatureId, FeatureType, Model, ObjId, Schema};

/// A box shows this many values of one attribute.
const VALUES: usize = 8;

impl Picture {
    /// A box for each object, with the attributes that are set, and a line for each link.
    pub fn of_model(model: &Model) -> Picture {
        let mut picture = Picture::new();
        picture.add_model(model);
        picture
    }

    /// Two models side by side. The trace has a source object, a target object and the rule's name.
    pub fn of_run(input: &Model, output: &Model, trace: &[(ObjId, ObjId, &str)]) -> Picture {
        let mut picture = Picture::new();
        let [sources, targets] = [("input", input), ("output", output)].map(|(heading, model)| {
            picture.panels.push(heading);
            picture.add_model(model)
        });
        for (source, target, rule) in trace {
            if let Some((&source, &target)) = sources.get(source).zip(targets.get(target)) {
                picture.edge(source, target, rule, Line::Trace);
            }
        }
        picture
    }

    /// A class diagram. Of Ecore it has only what other packages use, unless that is its subject.
    pub fn of_schema(schema: &Schema) -> Picture {
        let mut picture = Picture::new();
        let is_own =
            |package: crate::PackageId| package.index() == 0 || schema[package].namespace() != ECORE_URI;
        let own: Vec<_> = schema.classes().filter(|&id| is_own(schema[id].package)).collect();
        let mut nodes = HashMap::new();
        for &id in &own {
            let class = &schema[id];
            let attributes =
                class.features.iter().map(|&id| &schema[id]).filter(|each| each.target().is_none());
            let row =
                |each: &Feature| format!("{}: {}{}", each.name, schema.type_name(&each.ty), bounds(each));
            let title = format!("{}{}", if class.is_abstract { "«abstract» " } else { "" }, class.name);
            nodes.insert(id, picture.node(&title, attributes.map(row), Highlight::None));
        }
        for declared in schema.enums().map(|id| &schema[id]).filter(|each| is_own(each.package)) {
            let literals = declared.literals.iter().map(|literal| &literal.name);
            picture.node(&format!("«enum» {}", declared.name), literals, Highlight::Marked);
        }
        for &id in &own {
            let supertypes =
                schema[id].supertypes.iter().map(|&above| (above, String::new(), Line::Inherits));
            let association = |&feature: &FeatureId| {
                let FeatureType::Class(target) = schema[feature].ty else { return None };
                let named = |id: FeatureId| format!("{}{}", schema[id].name, bounds(&schema[id]));
                match schema[feature].opposite {
                    _ if schema[feature].containment => Some((target, named(feature), Line::Contains)),
                    Some(other) if schema[other].containment || other < feature => None,
                    Some(other) => {
                        Some((target, format!("{} / {}", named(feature), named(other)), Line::TwoWay))
                    }
                    None => Some((target, named(feature), Line::Arrow)),
                }
            };
            for (target, label, line) in supertypes.chain(schema[id].features.iter().filter_map(association))
            {
                let to = *nodes
                    .entry(target)
                    .or_insert_with(|| picture.node(&schema[target].name, [""; 0], Highlight::Faded));
                picture.edge(nodes[&id], to, &label, line);
            }
        }
        picture
    }

    fn add_model(&mut self, model: &Model) -> HashMap<ObjId, NodeId> {
        let (schema, objects) = (model.schema(), model.document_order());
        if objects.len() > DOT_BOXES {
            self.uncollected += objects.len();
            return HashMap::new();
        }
        let own: HashMap<_, _> =
            objects.iter().map(|&object| (object, self.add_object(model, object))).collect();
        let mut outside = HashMap::new();
        for &object in objects {
            let features = schema.all_features(model.class_of(object)).iter();
            for &id in features.filter(|&&id| !schema.is_container_end(id)) {
                let (feature, targets) = (&schema[id], model.references(object, id));
                for (position, &target) in targets.iter().enumerate() {
                    let mut label = feature.name.to_string();
                    if feature.ordered && targets.len() > 1 {
                        label += &format!(" {position}");
                    }
                    let line = match feature.opposite.filter(|_| own.contains_key(&target)) {
                        _ if feature.containment || model.holds(object, id, target) => Line::Contains,
                        Some(other)
                            if model.holds(target, other, object) || (other, target) < (id, object) =>
                        {
                            continue;
                        }
                        Some(other) => {
                            label += &format!(" / {}", schema[other].name);
                            Line::TwoWay
                        }
                        None => Line::Arrow,
                    };
                    let to = own.get(&target).copied();
                    let to = to.unwrap_or_else(|| {
                        *outside.entry(target).or_insert_with(|| self.add_outsider(model, target))
                    });
                    self.edge(own[&object], to, &label, line);
                }
            }
        }
        own
    }

    fn add_object(&mut self, model: &Model, object: ObjId) -> NodeId {
        let (schema, class) = (model.schema(), model.class_of(object));
        let row = |&id: &FeatureId| {
            let (name, values) = (&schema[id].name, model.list(object, id));
            if !schema[id].is_many() {
                return format!("{name} = {}", model.show(id, model.get(object, id)));
            }
            let more = (values.len() > VALUES).then(|| "…".into());
            let shown: Vec<_> = values.take(VALUES).map(|value| model.show(id, value)).chain(more).collect();
            format!("{name} = [{}]", shown.join(", "))
        };
        let is_shown = |&&id: &&FeatureId| schema[id].target().is_none() && model.is_set(object, id);
        self.node(
            &schema[class].name,
            schema.all_features(class).iter().filter(is_shown).map(row),
            Highlight::None,
        )
    }

    /// Adds an object of another file.
    fn add_outsider(&mut self, model: &Model, object: ObjId) -> NodeId {
        let name = model.label(object).map_or_else(|| model.path(object), Into::into);
        let start = name.split_once('#').and_then(|(file, _)| file.rfind('/')).map_or(0, |slash| slash + 1);
        let name = &name[start..];
        self.node(&model.schema()[model.class_of(object)].name, [name], Highlight::Faded)
    }
}

/// A multiplicity, unless it is 1.
fn bounds(feature: &Feature) -> String {
    match (feature.lower, feature.upper) {
        (1, Some(1)) => String::new(),
        (0, None) => " [*]".into(),
        (lower, None) => format!(" [{lower}..*]"),
        (lower, Some(upper)) => format!(" [{lower}..{upper}]"),
    }
}
