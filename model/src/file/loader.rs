//! Loads a file, and on demand the local files that it refers to.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;
use percent_encoding::percent_decode_str;

use super::build::{Builder, Pending, newlines};
use super::fragment::Fragments;
use super::link::{Link, Membership};
use super::spelling::Spelling;
use super::{Fault, FileError, Format, json_read, xmi_read, xml};
use crate::store::Proxy;
use crate::{ClassId, Document, ECORE_URI, Model, ModelError, ObjId, Schema, ecore};

/// How files are found and read. Nothing is ever fetched from a network.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    files: HashMap<String, PathBuf>,
    pub(super) skip_unknown: bool,
    pub(super) partial: bool,
}

impl Loader {
    /// The defaults: no mapped URIs, and nothing skipped.
    pub fn new() -> Loader {
        Loader::default()
    }

    /// Reads a file wherever a URI is named, as a document or as a namespace. A URI that ends in
    /// `/` maps a whole folder.
    pub fn map(mut self, uri: impl Into<String>, file: impl Into<PathBuf>) -> Loader {
        self.files.insert(uri.into(), file.into());
        self
    }

    /// Skips what the metamodel does not declare, and counts it in [`Document::skipped`].
    pub fn skip_unknown(self) -> Loader {
        Loader { skip_unknown: true, ..self }
    }

    /// Admits objects of abstract classes, as a partial model may have.
    pub fn partial(self) -> Loader {
        Loader { partial: true, ..self }
    }

    /// Reads a model.
    pub fn model(&self, schema: Arc<Schema>, path: impl AsRef<Path>) -> Result<Model, FileError> {
        self.documents(schema, &[path.as_ref()])
    }

    /// Reads several files as the documents of one model, so that they can refer to each other.
    pub fn documents(&self, schema: Arc<Schema>, paths: &[&Path]) -> Result<Model, FileError> {
        let mut reading = Reading::new(self, &schema);
        let bytes: Vec<Vec<u8>> = paths.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
        let texts = paths.iter().zip(&bytes).map(|(path, bytes)| xml::decode(path, bytes));
        let texts: Vec<Cow<str>> = texts.collect::<Result<_, _>>()?;
        let mut read = Vec::new();
        for (path, text) in paths.iter().zip(&texts) {
            read.push(reading.read(Document::at(path), Format::of(path), text)?);
        }
        reading.finish(texts.iter().map(|text| &**text).zip(read))
    }

    /// Reads a model from text.
    pub fn parse(&self, schema: Arc<Schema>, format: Format, text: &str) -> Result<Model, FileError> {
        let text = text.trim_start_matches('\u{feff}');
        let mut reading = Reading::new(self, &schema);
        let pending = reading.read(Document::default(), format, text)?;
        reading.finish([(text, pending)])
    }

    /// Reads `.ecore` files, with those that they refer to, as one schema. Also gives the files read.
    pub fn schema(&self, paths: &[&Path]) -> Result<(Arc<Schema>, Vec<PathBuf>), FileError> {
        let mut schemas = self.schemas(paths, &[(0..paths.len()).collect()])?;
        Ok(schemas.swap_remove(0))
    }

    /// Reads `.ecore` files together, and gives a schema for each group of indexes into `paths`.
    pub fn schemas(
        &self,
        paths: &[&Path],
        groups: &[Vec<usize>],
    ) -> Result<Vec<(Arc<Schema>, Vec<PathBuf>)>, FileError> {
        let model = self.documents(Schema::ecore(), paths)?;
        let files: Vec<PathBuf> =
            model.documents().iter().filter_map(|document| document.path.clone()).collect();
        groups.iter().map(|group| Ok((Arc::new(ecore::import(&model, group)?), files.clone()))).collect()
    }

    /// The schema for a model file: the given `.ecore` files, with any others that its root names
    /// by `xsi:schemaLocation` or by a mapped namespace, and Ecore if it uses that.
    pub fn schema_for(&self, model: &Path, given: &[&Path]) -> Result<Arc<Schema>, FileError> {
        let mut schema = if given.is_empty() { None } else { Some(self.schema(given)?.0) };
        let knows = |schema: &Option<Arc<Schema>>, namespace: &str| {
            schema.iter().any(|schema| schema.packages().any(|id| schema[id].namespace() == namespace))
        };
        let mut files: Vec<PathBuf> = given.iter().map(|path| path.to_path_buf()).collect();
        let mut inline = Vec::new();
        for (namespace, location) in self.namespaces(model)? {
            let named = self.file(&namespace, None).filter(|_| !is_relative(&namespace));
            let file = named.or_else(|| self.file(location.as_deref()?.split('#').next()?, Some(model)));
            match file
                .filter(|file| file.is_file() && !files.iter().any(|known| absolute(known) == absolute(file)))
            {
                _ if knows(&schema, &namespace) => {}
                _ if namespace == ECORE_URI => inline.push(Schema::ecore()),
                _ if location.is_some_and(|location| location.starts_with('#')) => {
                    let packages = self.clone().skip_unknown().model(Schema::ecore(), model)?;
                    inline.push(Arc::new(ecore::import(&packages, &[0])?));
                }
                Some(file) => files.push(file),
                None => {}
            }
        }
        if files.len() > given.len() {
            schema = Some(self.schema(&files.iter().map(PathBuf::as_path).collect::<Vec<_>>())?.0);
        }
        let parts: Vec<_> = schema.into_iter().chain(inline).collect();
        Ok(match &parts[..] {
            [] => Schema::ecore(),
            [only] => only.clone(),
            _ => Arc::new(Schema::union(&parts).0),
        })
    }

    /// The namespaces that the start of a file declares, each with its schema location.
    fn namespaces(&self, path: &Path) -> Result<Vec<(String, Option<String>)>, FileError> {
        if Format::of(path) == Format::Json {
            let uses_ecore =
                memchr::memmem::find(&read(path)?, format!("\"{ECORE_URI}#//EPackage\"").as_bytes())
                    .is_some();
            return Ok(uses_ecore.then(|| (ECORE_URI.into(), None)).into_iter().collect());
        }
        let attributes = xml::root_attributes(path)?;
        let locations = attributes.iter().filter(|(name, _)| name.ends_with(":schemaLocation"));
        let locations: Vec<&str> = locations.flat_map(|(_, value)| value.split_ascii_whitespace()).collect();
        let location = |namespace: &str| {
            locations.chunks_exact(2).find(|pair| pair[0] == namespace).map(|pair| pair[1].to_owned())
        };
        let declared = attributes.iter().filter(|(name, _)| name.starts_with("xmlns"));
        Ok(declared.map(|(_, namespace)| (namespace.clone(), location(namespace))).collect())
    }

    fn file(&self, uri: &str, base: Option<&Path>) -> Option<PathBuf> {
        let folders =
            self.files.iter().filter(|(prefix, _)| prefix.ends_with('/') && uri.starts_with(*prefix));
        let in_folder = || {
            let (prefix, folder) = folders.max_by_key(|(prefix, _)| prefix.len())?;
            Some(folder.join(&*percent_decode_str(&uri[prefix.len()..]).decode_utf8_lossy()))
        };
        self.files.get(uri).cloned().or_else(in_folder).or_else(|| local_file(uri, base))
    }

    /// For each mapped URI, the namespace of the package in its file.
    fn aliases(&self) -> HashMap<String, String> {
        let namespace = |file| xml::root_attributes(file).ok()?.into_iter().find(|(name, _)| name == "nsURI");
        self.files.iter().filter_map(|(uri, file)| Some((uri.clone(), namespace(file)?.1))).collect()
    }
}

impl Schema {
    /// Reads an `.ecore` file, with those that it refers to.
    pub fn load(path: impl AsRef<Path>) -> Result<Arc<Schema>, FileError> {
        Ok(Loader::new().schema(&[path.as_ref()])?.0)
    }
}

/// One load in progress.
pub(super) struct Reading<'a> {
    pub loader: &'a Loader,
    pub schema: &'a Schema,
    pub model: Model,
    pub fragments: Fragments,
    pub membership: Membership,
    /// Links whose opposite end may be missing, and links that put an object in a container.
    pub one_ended: Vec<(usize, Link)>,
    pub moves: Vec<(usize, Link)>,
    pub stand_ins: Vec<ObjId>,
    pub skipped: usize,
    aliases: HashMap<String, String>,
    started: usize,
    /// What each URI, as written in each document, has led to.
    located: Vec<HashMap<String, Option<usize>>>,
    by_file: HashMap<PathBuf, Option<usize>>,
    proxies: HashMap<(usize, String), ObjId>,
    unlinked: VecDeque<(usize, Vec<Pending<'static>>)>,
}

impl<'a> Reading<'a> {
    fn new(loader: &'a Loader, schema: &'a Arc<Schema>) -> Self {
        let model = Model::new(schema.clone());
        Self {
            loader,
            schema,
            fragments: Fragments::new(&model),
            model,
            membership: Membership::default(),
            one_ended: Vec::new(),
            moves: Vec::new(),
            stand_ins: Vec::new(),
            skipped: 0,
            aliases: loader.aliases(),
            started: 0,
            located: Vec::new(),
            by_file: HashMap::new(),
            proxies: HashMap::new(),
            unlinked: VecDeque::new(),
        }
    }

    /// Adds a document, whose objects `fill` makes.
    fn add<T>(&mut self, document: Document, fill: impl FnOnce(&mut Self, usize) -> T) -> T {
        let (number, first) = (self.started, self.model.len());
        self.started += 1;
        self.by_file.extend(document.path.as_deref().map(|path| (absolute(path), Some(number))));
        match number {
            0 => *self.model.document_mut(0) = document,
            _ => _ = self.model.add_document(document),
        }
        self.located.push(HashMap::new());
        let result = fill(self, number);
        let objects = self.model.objects().skip(first);
        self.fragments
            .add_document(objects.filter(|&object| self.model.container(object).is_none()).collect());
        result
    }

    fn read<'t>(
        &mut self,
        document: Document,
        format: Format,
        text: &'t str,
    ) -> Result<Vec<Pending<'t>>, FileError> {
        self.add(document, |this, number| {
            let mut builder = Builder {
                model: &mut this.model,
                schema: this.schema,
                spelling: Spelling::new(this.schema, &this.aliases),
                loader: this.loader,
                document: number,
                text,
                pending: Vec::new(),
                stand_ins: Vec::new(),
                skipped: 0,
                counted: (0, 1),
            };
            let result = match format {
                Format::Xmi => xmi_read::read(&mut builder),
                Format::Json => json_read::read(&mut builder),
            };
            let Builder { pending, stand_ins, skipped, .. } = builder;
            this.stand_ins.extend(stand_ins);
            this.skipped += skipped;
            result.map(|()| pending).map_err(|fault| this.located_fault(number, text, fault))
        })
    }

    fn located_fault(&self, document: usize, text: &str, Fault(offset, message): Fault) -> FileError {
        self.error(document, Some(1 + newlines(&text[..text.floor_char_boundary(offset)])), message)
    }

    fn error(&self, document: usize, line: Option<u32>, message: String) -> FileError {
        let file = self.model.documents()[document].path.clone();
        FileError { file: file.unwrap_or_else(|| "<text>".into()), line, message }
    }

    fn finish<'t>(
        mut self,
        read: impl IntoIterator<Item = (&'t str, Vec<Pending<'t>>)>,
    ) -> Result<Model, FileError> {
        for (document, (text, pending)) in read.into_iter().enumerate() {
            for each in &pending {
                self.link(document, each).map_err(|fault| self.located_fault(document, text, fault))?;
            }
        }
        while let Some((document, pending)) = self.unlinked.pop_front() {
            for each in &pending {
                self.link(document, each)
                    .map_err(|Fault(_, cause)| self.error(document, self.model.line(each.object), cause))?;
            }
        }
        self.complete()
            .map_err(|(document, object, cause)| self.error(document, self.model.line(object), cause))?;
        if !self.stand_ins.is_empty() {
            self.model.retain(|object| self.stand_ins.binary_search(&object).is_err());
        }
        self.model.document_mut(0).skipped = self.skipped;
        Ok(self.model)
    }

    /// The document that a URI in another one leads to, if it can be loaded.
    pub fn document_at(&mut self, uri: &str, from: usize) -> Option<usize> {
        if let Some(&known) = self.located[from].get(uri) {
            return known;
        }
        let found = self
            .package_document(uri)
            .or_else(|| self.file_document(uri, from))
            .or_else(|| self.given_document(uri));
        self.located[from].insert(uri.into(), found);
        found
    }

    /// The document with the package of a namespace: one that was given, or a built-in one.
    fn package_document(&mut self, uri: &str) -> Option<usize> {
        let built_in = ecore::built_in(uri);
        let uri = built_in
            .as_ref()
            .and_then(|schema| Some(schema[schema.packages().next()?].namespace()))
            .unwrap_or(uri);
        let namespace = ecore::namespace_feature(self.schema)?;
        let mut documents = 0..self.started;
        if let Some(built_in) = &built_in {
            return documents
                .find(|&number| self.model.documents()[number].uri.as_deref() == Some(uri))
                .or_else(|| {
                    let document = Document { uri: Some(uri.into()), on_demand: true, ..Document::default() };
                    self.add(document, |this, number| {
                        ecore::export(built_in, &mut this.model, number).ok().map(|()| number)
                    })
                });
        }
        documents.find(|&number| {
            self.fragments
                .find(&self.model, number, "/")
                .is_some_and(|root| self.model.string(root, namespace) == Some(uri))
        })
    }

    fn file_document(&mut self, uri: &str, from: usize) -> Option<usize> {
        let path = self.loader.file(uri, self.model.documents()[from].path.as_deref())?;
        if let Some(&known) = self.by_file.get(&absolute(&path)) {
            return known;
        }
        let bytes = read(Some(&path).filter(|path| path.is_file())?).ok()?;
        let text = xml::decode(&path, &bytes).ok()?;
        let document =
            Document { uri: (!is_relative(uri)).then(|| uri.into()), on_demand: true, ..Document::at(&path) };
        let number = self.started;
        let Ok(pending) = self.read(document, Format::of(&path), &text) else {
            self.by_file.insert(absolute(&path), None);
            return None;
        };
        let owned = |each: Pending<'_>| Pending { text: each.text.into_owned().into(), ..each };
        self.unlinked.push_back((number, pending.into_iter().map(owned).collect()));
        Some(number)
    }

    /// The one given document whose file has the name that a URI ends in.
    fn given_document(&self, uri: &str) -> Option<usize> {
        let name = uri.rsplit('/').next()?;
        let named = |document: &Document| {
            !document.on_demand && document.path.as_deref().and_then(Path::file_name) == Some(name.as_ref())
        };
        let mut found = self.model.documents().iter().enumerate().filter(|(_, document)| named(document));
        found.next().filter(|_| found.next().is_none()).map(|(number, _)| number)
    }

    /// The stand-in for an object that cannot be loaded.
    pub fn proxy(&mut self, class: ClassId, href: &str, from: usize) -> Result<ObjId, ModelError> {
        let key = (from, href.to_owned());
        if let Some(&known) =
            self.proxies.get(&key).filter(|&&known| self.schema.conforms(self.model.class_of(known), class))
        {
            return Ok(known);
        }
        let object = self.model.raw_add(class)?;
        let base = self.model.documents()[from].path.as_deref().map(|path| absolute(path).into());
        self.model.origins_mut().proxies.insert(object, Proxy { href: href.into(), base });
        self.proxies.insert(key, object);
        Ok(object)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    std::fs::read(path).map_err(|cause| FileError::new(path, format!("cannot read: {cause}")))
}

/// Whether a URI has neither a scheme nor a root.
pub(super) fn is_relative(uri: &str) -> bool {
    !uri.starts_with('/') && !uri.split('/').next().is_some_and(|first| first.contains(':'))
}

/// The file that a URI names on this disk, if it names one.
pub(super) fn local_file(uri: &str, base: Option<&Path>) -> Option<PathBuf> {
    let path = uri.strip_prefix("file:").map(|path| path.strip_prefix("//").unwrap_or(path));
    let path = path
        .or((is_relative(uri) || uri.starts_with('/')).then_some(uri))
        .filter(|path| !path.starts_with("//"))?;
    let folder = base.and_then(Path::parent).unwrap_or(Path::new(""));
    Some(folder.join(&*percent_decode_str(path).decode_utf8_lossy()))
}

/// One spelling for each file, whether or not it exists yet.
pub(super) fn absolute(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let existing = whole
        .ancestors()
        .find_map(|above| Some(above.canonicalize().ok()?.join(whole.strip_prefix(above).ok()?)));
    existing.unwrap_or(whole).components().collect()
}
