//! What a metamodel declares that a model must meet, and that no OCL here can test.

use super::annotations::is_invariant;
use crate::core::{Metamodel, Place, Position, Unapplied};
use backchain_model::Annotation;

impl Metamodel {
    /// The constraints that its Ecore files declare, and that neither they nor an `.ocl` file give a body. In EMF their
    /// bodies are Java.
    pub fn without_body(&self) -> Vec<Unapplied> {
        let (schema, mut found) = (&self.schema, Vec::<Unapplied>::new());
        let mut add = |owner: &str, name: &str, place: Place, reason: &str| {
            let name = format!("{owner}::{name}").into();
            if !self.unapplied.iter().chain(&found).any(|known| known.name == name) {
                found.push(Unapplied {
                    name,
                    place,
                    reason: reason.into(),
                    is_feature: false,
                    parameters: None,
                });
            }
        };
        let place = |file, line| Place { file, position: Position { line, column: 0 } };
        for class in schema.classes() {
            let declared = &schema[class];
            let operations = declared.operations.iter().filter(|operation| is_invariant(schema, operation));
            let operations = operations.map(|operation| (&*operation.name, 0));
            for (name, line) in Annotation::constraints(&declared.annotations).chain(operations) {
                if !self
                    .invariants
                    .iter()
                    .any(|each| &*each.name == name && schema.conforms(class, each.context))
                {
                    let neighbour =
                        schema.features().find(|&id| schema[schema[id].owner].package == declared.package);
                    let file = neighbour.map_or(self.name.clone(), |id| schema[id].site.file.clone());
                    add(&declared.name, name, place(file, line), "it has no body in OCL");
                }
            }
        }
        for feature in schema.features().map(|id| &schema[id]) {
            for name in schema.constraints(&feature.ty) {
                let place = place(feature.site.file.clone(), feature.site.line);
                add(
                    schema.type_name(&feature.ty),
                    name,
                    place,
                    "it is on a data type, and only a class can have a body for one",
                );
            }
        }
        found
    }
}
