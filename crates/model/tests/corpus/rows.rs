//! The rows of the corpus's `expected.tsv`: each file, how to load it, and what EMF read from it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use backchain_model::{FileError, Loader, Model, Schema};

use crate::folder::corpus;

/// What EMF finds in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub objects: usize,
    pub links: usize,
    pub attributes: usize,
    pub roots: usize,
    pub unresolved: usize,
}

impl Counts {
    pub fn parse(fields: &[&str]) -> Option<Counts> {
        let number = |index: usize| fields.get(index)?.parse().ok();
        let (objects, links, attributes) = (number(0)?, number(1)?, number(2)?);
        Some(Counts { objects, links, attributes, roots: number(3)?, unresolved: number(4)? })
    }

    pub fn of(model: &Model) -> Counts {
        let (schema, roots) = (model.schema(), model.roots_of(0));
        let mut counts = Counts { objects: model.object_count(), roots: roots.len(), ..Counts::default() };
        let is_contained = |object| model.containing_feature(object).is_none_or(|id| schema[id].containment);
        let is_in_file = |object| model.file_of(object) == model.documents()[0].path.as_deref();
        let is_counted = |&object: &_| is_in_file(object) && model.lineage(object).all(is_contained);
        for object in model.subtrees(roots).into_iter().filter(is_counted) {
            counts.attributes += model.mixed_text(object).count();
            for &id in schema.all_features(model.class_of(object)) {
                let generic = schema[id].name.replacen('e', "eGeneric", 1);
                let is_erasure = schema
                    .feature_named(model.class_of(object), &generic)
                    .is_some_and(|other| other != id && model.is_set(object, other));
                if is_erasure || !schema.is_saved(id) || schema[id].derived || !model.is_set(object, id) {
                    continue;
                }
                if schema[id].target().is_none() {
                    counts.attributes += if schema[id].is_many() { model.list(object, id).len() } else { 1 };
                }
                for &target in model.references(object, id) {
                    let is_proxy = model.proxy(target).is_some();
                    let is_child = schema[id].containment && !is_proxy && is_in_file(target);
                    counts.links += usize::from(!is_child);
                    counts.unresolved += usize::from(is_proxy);
                }
            }
        }
        counts
    }
}

pub struct Row {
    pub name: String,
    pub path: PathBuf,
    pub metamodels: Vec<PathBuf>,
    /// `None` if EMF refuses the file.
    pub counts: Option<Counts>,
    pub options: String,
}

impl Row {
    pub fn loader(&self) -> Loader {
        self.options.split(',').fold(Loader::new(), |loader, option| match option.split_once(':') {
            Some(("ns", namespace)) => loader.map(namespace, &self.metamodels[0]),
            Some(("map", pair)) => {
                let (uri, file) = pair.split_once('=').unwrap();
                loader.map(uri, corpus().join(file))
            }
            _ => loader,
        })
    }

    pub fn schema(&self) -> Result<Arc<Schema>, FileError> {
        let given: Vec<&Path> = self.metamodels.iter().map(PathBuf::as_path).collect();
        self.loader().schema_for(&self.path, &given)
    }

    pub fn load(&self) -> Result<Model, FileError> {
        self.loader().model(self.schema()?, &self.path)
    }
}

pub fn all() -> Vec<Row> {
    let folder = corpus();
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let row = |line: &str| {
        let fields: Vec<&str> = line.split('\t').collect();
        let metamodels = fields[1].split(' ').filter(|name| *name != "-");
        Row {
            name: fields[0].into(),
            path: folder.join(fields[0]),
            metamodels: metamodels.map(|name| folder.join(name)).collect(),
            counts: Counts::parse(&fields[3..]),
            options: fields[9].into(),
        }
    };
    table.lines().filter(|line| !line.starts_with('#')).skip(1).map(row).collect()
}
