//! Saves a model: which of its documents goes to which file, and what forbids that.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt;
use std::io::{self, Cursor, Seek, Write};
use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::data::DataFormat;
use super::guard::is_stream;
use super::uri::absolute;
use super::{Addresses, Batch, FileError, FileGuard, Format, json, xmi};
use crate::{FeatureId, Model, Slot};

/// Refuses a link to an object that a transient containment keeps out of the file.
fn check_links(model: &Model) -> Result<(), String> {
    let schema = model.schema();
    let is_dropped = |id: FeatureId| schema[id].containment && schema[id].transient;
    if !schema.features().any(is_dropped) {
        return Ok(());
    }
    let tops = model.objects().filter(|&object| model.containing_feature(object).is_some_and(is_dropped));
    let dropped: HashSet<_> = model.subtrees(&Vec::from_iter(tops)).into_iter().collect();
    for &object in
        model.document_order().iter().filter(|&object| !dropped.is_empty() && !dropped.contains(object))
    {
        for &id in schema.all_features(model.class_of(object)).iter().filter(|&&id| schema.is_saved(id)) {
            if let Some(&target) =
                model.references(object, id).iter().find(|&target| dropped.contains(target))
            {
                let (object, target) = (model.describe(object), model.describe(target));
                return Err(format!(
                    "{object} refers to {target}, which is transient and would not be saved"
                ));
            }
        }
    }
    Ok(())
}

/// Refuses digits in place of a character, which would be read back as its code.
fn check_characters(model: &Model) -> Result<(), String> {
    let schema = model.schema();
    for id in schema.features().filter(|&id| schema[id].ty.is_character() && schema.is_saved(id)) {
        let is_code = |value| matches!(value, Slot::String(text) if text.len() > 1 && schema[id].ty.read(text).is_some());
        if let Some(&object) =
            model.instances(schema[id].owner).iter().find(|&&each| model.list(each, id).any(is_code))
        {
            return Err(format!("{}: `{}` is not one character", model.describe(object), schema[id].name));
        }
    }
    Ok(())
}

/// Refuses a value of a feature that an earlier one of its name hides, since it would be read back into that.
fn check_hidden(model: &Model) -> Result<(), String> {
    let schema = model.schema();
    for class in schema.classes().filter(|&class| model.rows(class) > 0) {
        let mut names = HashSet::new();
        let features = schema.all_features(class).iter().copied();
        for id in features.filter(|&id| !names.insert(&schema[id].name) && schema.is_saved(id)) {
            let has_value = |&&object: &&_| model.class_of(object) == class && model.is_set(object, id);
            if let Some(&object) = model.instances(class).iter().find(has_value) {
                let (object, name) = (model.describe(object), schema.qualified_name(id));
                return Err(format!(
                    "{object}: no file can hold `{name}`, since an earlier feature has its name"
                ));
            }
        }
    }
    Ok(())
}

impl Format {
    fn write(self, addresses: &mut Addresses<'_>, out: &mut (impl Write + Seek)) -> io::Result<()> {
        match self {
            Format::Xmi => xmi::write(addresses, out),
            Format::Json => json::write(addresses, out),
        }
    }
}

/// A file for a part, beside that of its container's document: `part.xmi` of `out.xmi` is `out.part.xmi`.
fn beside(main: &Path, part: &Path, number: usize) -> PathBuf {
    let mut name = OsString::from(main.file_stem().unwrap_or_default());
    name.extend([".".as_ref(), part.file_stem().unwrap_or_default()]);
    if number > 1 {
        name.push(format!("-{number}"));
    }
    let extension = if Format::of(main) == Format::of(part) { part.extension() } else { main.extension() };
    name.extend([".".as_ref(), extension.unwrap_or("xmi".as_ref())]);
    main.with_file_name(name)
}

impl Model {
    /// Writes the main document, in the [format](Format::of) of the extension. A failure leaves the existing files as
    /// they were. The output of a run is refused if it is not valid.
    ///
    /// A child that came from another file goes to a file beside this one, such as `out.part.xmi`. Only when the model
    /// is saved over the file that it came from does the child go back to its own.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let mut batch = Batch::default();
        self.save_in(&mut batch, &[Some(path.as_ref())])?;
        batch.commit()
    }

    /// Adds the first documents to a batch, each under its path if it has one, as [`Model::save`] would write them.
    pub fn save_in(&self, batch: &mut Batch, paths: &[Option<&Path>]) -> Result<(), FileError> {
        let Some(first) = paths.iter().flatten().next() else { return Ok(()) };
        let model = self
            .pass_gate()
            .and_then(|()| {
                self.as_saved(|document| paths.get(document).copied().flatten().is_some_and(is_stream))
            })
            .map_err(|cause| FileError::new(first, format!("cannot write: {cause}")))?;
        let places = model.places(paths)?;
        let mut addresses = Addresses::moved(&model, places.clone());
        for (document, place) in places.iter().enumerate() {
            if let Some(path) = place {
                if DataFormat::named(path).is_some_and(|format| format != DataFormat::Json) {
                    return Err(FileError::new(
                        path,
                        "YAML and TOML are only read; save the model as .xmi or .json",
                    ));
                }
                addresses.aim_at(document);
                batch.add(path, |file| Format::of(path).write(&mut addresses, file))?;
            }
        }
        Ok(())
    }

    /// If a path leads to the file that a document came from, lets a [`FileGuard`] replace that, and those of its parts.
    pub fn release_files(&self, document: usize, path: &Path) {
        if self.is_from(document, path) {
            let parts = self.parts().into_iter().filter(|&(root, _)| self.document_of(root) == document);
            let files = parts.filter_map(|(_, part)| self.documents()[part].path.as_deref());
            files.chain([path]).for_each(FileGuard::release);
        }
    }

    /// What files are to hold of it, with the parts of some documents inside their containers.
    fn as_saved(&self, is_joined: impl Fn(usize) -> bool) -> Result<Cow<'_, Model>, String> {
        check_links(self)?;
        check_characters(self)?;
        check_hidden(self)?;
        crate::ecore::without_erasures(self.joined(is_joined))
    }

    fn is_from(&self, document: usize, path: &Path) -> bool {
        self.documents()[document].path.as_deref().is_some_and(|own| absolute(own) == absolute(path))
    }

    /// By document, the file that it is written to.
    fn places(&self, paths: &[Option<&Path>]) -> Result<Vec<Option<PathBuf>>, FileError> {
        let documents = self.documents();
        let mut places: Vec<_> = paths.iter().map(|path| path.map(Path::to_path_buf)).collect();
        places.resize(documents.len(), None);
        let mut taken: HashSet<PathBuf> =
            documents.iter().filter_map(|each| each.path.as_deref()).map(absolute).collect();
        for (document, path) in
            places.iter().enumerate().filter_map(|(number, path)| Some((number, path.as_ref()?)))
        {
            let cause = match (self.is_from(document, path), documents[0].skipped) {
                (true, skipped @ 1..) => {
                    format!(
                        "saving over this file would lose the {skipped} parts that were skipped in loading it"
                    )
                }
                (false, _) if !taken.insert(absolute(path)) && !is_stream(path) => {
                    "this is another of the model's files, and writing it would lose what it holds".into()
                }
                _ => continue,
            };
            return Err(FileError::new(path, cause));
        }
        for (root, part) in self.parts() {
            let whole = self.document_of(root);
            let (None, Some(main), Some(old)) =
                (&places[part], paths.get(whole).copied().flatten(), &documents[part].path)
            else {
                continue;
            };
            places[part] = match self.is_from(whole, main) {
                true => Some(old.clone()),
                false => {
                    (1..).map(|number| beside(main, old, number)).find(|new| taken.insert(absolute(new)))
                }
            };
        }
        Ok(places)
    }

    /// The main document as text, with the children that came from other files inside it.
    pub fn to_text(&self, format: Format) -> Result<String, FileError> {
        let mut out = Cursor::new(Vec::new());
        let fail = |cause: &dyn fmt::Display| FileError::new("<text>", cause);
        let model = self.as_saved(|document| document == 0).map_err(|cause| fail(&cause))?;
        format.write(&mut Addresses::new(&model), &mut out).map_err(|cause| fail(&cause))?;
        String::from_utf8(out.into_inner()).map_err(|cause| fail(&cause))
    }
}

/// The main document, in the form of the JSON files.
impl serde::Serialize for Model {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let model = self.as_saved(|document| document == 0).map_err(serde::ser::Error::custom)?;
        json::serialize(&mut Addresses::new(&model), serializer)
    }
}
