//! Fragments, the part of a URI that names an object in a document: read, and written.

use std::hash::BuildHasher;
use std::path::Path;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::loader;
use crate::{ECORE_URI, FeatureId, Model, ObjId, Slot};

const IN_PATHS: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'?');

/// The indexes that looking up fragments needs, each built on first use.
#[derive(Default)]
pub(super) struct Fragments {
    hasher: DefaultHashBuilder,
    /// By document, each object under its `xmi:id`, and then under its ID attribute.
    ids: HashMap<usize, [HashTable<ObjId>; 2]>,
    /// By container, what an Ecore element holds under each name.
    named: HashMap<ObjId, HashMap<String, Vec<ObjId>>>,
    /// By container and keyed segment without its values, the objects under their values.
    keyed: HashMap<(ObjId, Vec<FeatureId>), HashMap<Vec<String>, ObjId>>,
    /// By document, its roots when it had been read.
    roots: Vec<Vec<ObjId>>,
    /// By class.
    id_attributes: Vec<Option<FeatureId>>,
}

impl Fragments {
    pub fn new(model: &Model) -> Self {
        let schema = model.schema();
        let id_attribute = |class| schema.all_features(class).iter().copied().find(|&id| schema[id].is_id);
        Self { id_attributes: schema.classes().map(id_attribute).collect(), ..Self::default() }
    }

    /// Records the roots of the next document.
    pub fn add_document(&mut self, roots: Vec<ObjId>) {
        self.roots.push(roots);
    }

    /// The object at a fragment.
    pub fn find(&mut self, model: &Model, document: usize, fragment: &str) -> Option<ObjId> {
        let Some(path) = fragment.strip_prefix('/') else {
            let without_query = fragment.strip_suffix('?').and_then(|rest| Some(rest.rsplit_once('?')?.0));
            let id = without_query.unwrap_or(fragment);
            return self
                .with_id(model, document, id)
                .or_else(|| self.with_id(model, document, &percent_decode_str(id).decode_utf8_lossy()));
        };
        let (first, mut rest) = segment(path);
        let root = if first.is_empty() { 0 } else { first.parse().ok()? };
        let mut object = *self.roots[document].get(root)?;
        while let Some(path) = rest {
            let step;
            (step, rest) = segment(path);
            object = match step.strip_prefix('@') {
                Some(step) => self.along(model, object, step)?,
                None => self.by_name(model, object, step)?,
            };
        }
        Some(object)
    }

    fn along(&mut self, model: &Model, object: ObjId, step: &str) -> Option<ObjId> {
        let feature = |name| model.schema().feature_named(model.class_of(object), name);
        if let Some((name, keys)) = step.strip_suffix(']').and_then(|step| step.split_once('[')) {
            return self.by_keys(model, object, feature(name)?, keys);
        }
        let dot = step.bytes().rposition(|byte| byte == b'.');
        let indexed = dot.and_then(|dot| Some((&step[..dot], step[dot + 1..].parse().ok()?)));
        let (name, index): (_, usize) = indexed.unwrap_or((step, 0));
        model.references(object, feature(name)?).get(index).copied()
    }

    fn by_keys(&mut self, model: &Model, object: ObjId, feature: FeatureId, keys: &str) -> Option<ObjId> {
        let schema = model.schema();
        let (mut features, mut values) = (vec![feature], Vec::new());
        for key in keys.split(',') {
            let (name, value) = key.split_once('=')?;
            features.push(schema.feature_named(schema[feature].target()?, name)?);
            values.push(percent_decode_str(value.trim_matches(['\'', '"'])).decode_utf8_lossy().into_owned());
        }
        let index = self.keyed.entry((object, features.clone())).or_insert_with(|| {
            let key = |child, id: FeatureId| match model.get(child, id) {
                Slot::Null => "null".into(),
                value => schema.spell(&schema[id].ty, value).into_owned(),
            };
            let children = model.references(object, feature).iter().rev();
            children.map(|&child| (features[1..].iter().map(|&id| key(child, id)).collect(), child)).collect()
        });
        index.get(&values).copied()
    }

    fn names(&mut self, model: &Model, container: ObjId) -> &HashMap<String, Vec<ObjId>> {
        self.named.entry(container).or_insert_with(|| {
            let mut named: HashMap<_, Vec<_>> = HashMap::new();
            for child in model.contents(container) {
                let text =
                    |name| model.string(child, model.schema().feature_named(model.class_of(child), name)?);
                if let Some(name) =
                    text("name").map(str::to_owned).or_else(|| Some(format!("%{}%", text("source")?)))
                {
                    named.entry(name).or_default().push(child);
                }
            }
            named
        })
    }

    fn by_name(&mut self, model: &Model, object: ObjId, step: &str) -> Option<ObjId> {
        let names = self.names(model, object);
        let lookup = |name: &str, index: usize| {
            let decoded = |name| percent_decode_str(name).decode_utf8_lossy();
            let name = match name.strip_prefix('%').and_then(|name| name.strip_suffix('%')) {
                Some(source) => format!("%{}%", decoded(source)).into(),
                None => decoded(name),
            };
            names.get(&*name)?.get(index).copied()
        };
        lookup(step, 0).or_else(|| {
            let (name, index) = step.rsplit_once('.')?;
            lookup(name, index.parse().ok()?)
        })
    }

    fn with_id(&mut self, model: &Model, document: usize, id: &str) -> Option<ObjId> {
        let Self { hasher, ids, roots, id_attributes, .. } = self;
        let key = |object, which| id_of(model, id_attributes, object, which);
        let tables = ids.entry(document).or_insert_with(|| {
            let objects = model.subtrees(&roots[document]);
            [0, 1].map(|which| {
                let hash = |object: &ObjId| hasher.hash_one(key(*object, which).as_deref());
                let count = objects.iter().filter(|&&object| key(object, which).is_some()).count();
                let mut table = HashTable::with_capacity(count);
                for &object in &objects {
                    if let Some(id) = key(object, which) {
                        table
                            .entry(hash(&object), |&other| key(other, which).as_ref() == Some(&id), hash)
                            .or_insert(object);
                    }
                }
                table
            })
        });
        let hash = hasher.hash_one(Some(id));
        (0..2).find_map(|which| {
            tables[which].find(hash, |&object| key(object, which).as_deref() == Some(id)).copied()
        })
    }

    /// Appends the fragment of an object, which needs no escaping in XML or JSON.
    pub fn write(&mut self, model: &Model, document: usize, object: ObjId, out: &mut String) {
        for which in 0..2 {
            if let Some(id) = id_of(model, &self.id_attributes, object, which)
                && is_plain(&id)
                && self.with_id(model, document, &id) == Some(object)
            {
                return out.push_str(&id);
            }
        }
        let mut lineage: smallvec::SmallVec<[ObjId; 8]> = model.lineage(object).collect();
        let mut container = lineage.pop().unwrap_or(object);
        out.push('/');
        if self.roots[document].len() > 1 {
            out.push_str(itoa::Buffer::new().format(model.position(container)));
        }
        let schema = model.schema();
        for &step in lineage.iter().rev() {
            let Some(feature) = model.containing_feature(step) else { continue };
            out.push('/');
            let is_ecore = |object| schema[schema[model.class_of(object)].package].namespace() == ECORE_URI;
            let name = (is_ecore(step) && is_ecore(container)).then(|| model.label(step)).flatten();
            match name.filter(|name| is_plain(name) && !name.contains('.')) {
                Some(name) if self.by_name(model, container, name) == Some(step) => out.push_str(name),
                _ => {
                    out.push('@');
                    out.push_str(&schema[feature].name);
                    if schema[feature].is_many() {
                        out.push('.');
                        out.push_str(itoa::Buffer::new().format(model.position(step)));
                    }
                }
            }
            container = step;
        }
    }
}

/// Spells the references of a model's main document, for a file at some path.
pub(crate) struct Addresses<'m> {
    model: &'m Model,
    path: Option<&'m Path>,
    fragments: Fragments,
}

impl<'m> Addresses<'m> {
    pub fn new(model: &'m Model, path: Option<&'m Path>) -> Self {
        let mut fragments = Fragments::new(model);
        (0..model.documents().len())
            .for_each(|document| fragments.add_document(model.roots_of(document).to_vec()));
        Self { model, path, fragments }
    }

    /// Whether an object is in the main document.
    #[inline]
    pub fn is_local(&self, object: ObjId) -> bool {
        self.model.proxy(object).is_none() && self.model.document_of(object) == 0
    }

    /// Appends the fragment of a local object.
    #[inline]
    pub fn fragment(&mut self, object: ObjId, out: &mut String) {
        self.fragments.write(self.model, 0, object, out);
    }

    /// The URI of any object.
    pub fn href(&mut self, object: ObjId) -> String {
        self.address(object, Self::relative)
    }

    /// A name for an object of another file that does not depend on where this one is.
    pub fn absolute(&mut self, object: ObjId) -> String {
        self.address(object, |_, file| loader::absolute(file).to_string_lossy().into())
    }

    fn address(&mut self, object: ObjId, name: fn(&Self, &Path) -> String) -> String {
        if let Some(proxy) = self.model.proxy_record(object) {
            let (uri, fragment) = proxy.href.split_once('#').unwrap_or((&proxy.href, ""));
            let file = proxy
                .base
                .as_deref()
                .filter(|_| loader::is_relative(uri))
                .and_then(|base| loader::local_file(uri, Some(base)));
            return file
                .map_or_else(|| proxy.href.clone(), |file| format!("{}#{fragment}", name(self, &file)));
        }
        let number = self.model.document_of(object);
        let document = &self.model.documents()[number];
        let mut href = match (&document.uri, &document.path) {
            _ if number == 0 => String::new(),
            (Some(uri), _) => uri.clone(),
            (None, Some(path)) => name(self, path),
            (None, None) => String::new(),
        };
        href.push('#');
        self.fragments.write(self.model, number, object, &mut href);
        href
    }

    /// How the file being written refers to another.
    pub fn relative(&self, file: &Path) -> String {
        let own = self.path.or(self.model.documents()[0].path.as_deref()).unwrap_or(Path::new("model"));
        let file = loader::absolute(file);
        let relative = loader::absolute(own).parent().and_then(|folder| pathdiff::diff_paths(&file, folder));
        let text = relative.unwrap_or(file).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        utf8_percent_encode(&text, IN_PATHS).to_string()
    }
}

#[inline]
fn id_of<'m>(
    model: &'m Model,
    attributes: &[Option<FeatureId>],
    object: ObjId,
    which: usize,
) -> Option<std::borrow::Cow<'m, str>> {
    if which == 0 {
        return model.xmi_id(object).map(Into::into);
    }
    let attribute = attributes[model.class_of(object).index()].filter(|&id| model.is_set(object, id))?;
    let value = Some(model.get(object, attribute)).filter(|value| *value != Slot::Null)?;
    Some(model.schema().spell(&model.schema()[attribute].ty, value))
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'))
}

#[inline]
fn segment(path: &str) -> (&str, Option<&str>) {
    match path.bytes().position(|byte| byte == b'/') {
        Some(end) => (&path[..end], Some(&path[end + 1..])),
        None => (path, None),
    }
}
