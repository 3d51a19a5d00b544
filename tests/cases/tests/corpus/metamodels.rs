//! `metamodel!` compiles on each `.ecore` file.

use crate::corpus;
use backchain::dynamic::{Loader, Metamodel};
use backchain::prelude::*;
use std::sync::Arc;

type Included = (&'static str, fn() -> Arc<Metamodel>);

include!(concat!(env!("OUT_DIR"), "/metamodels.rs"));

#[test]
fn each_has_the_classes_of_its_file() {
    assert!(ALL.len() >= 60 && ALL.iter().any(|(file, _)| file.ends_with("/UML.ecore")));
    for (file, metamodel) in ALL {
        let model = Loader::new().model(backchain::dynamic::Schema::ecore(), corpus(file)).unwrap();
        let (ecore, schema) = (model.schema(), &metamodel().schema);
        let class = ecore.class_named("EClass").unwrap();
        let own = model
            .instances(class)
            .iter()
            .filter(|&&each| model.document_of(each) == 0 && model.proxy(each).is_none());
        for &each in own {
            let name = model.get(each, ecore.feature_named(class, "name").unwrap());
            assert!(
                matches!(name, backchain::dynamic::Slot::String(name) if schema.class_named(name).is_some()),
                "{file}"
            );
        }
    }
}
