//! Keeps, as annotations of a schema, what UML's metamodel and its profiles say by references between their elements.

use super::element::Element;
use crate::schema::uml::{PROFILE, SUBSETS, version};
use crate::{Annotation, Model, ObjId};

impl<'m> Element<'m> {
    fn notes(self, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = Element<'m>> + use<'m> {
        self.all("eAnnotations").filter(move |note| note.text("source").is_some_and(is_wanted))
    }

    /// Of a class: what its features subset or redefine. One that it inherits and declares again is a "duplicate".
    pub fn subsets(self) -> Option<Annotation> {
        let inherited = self.notes(|source| source == "duplicates").flat_map(|note| note.all("contents"));
        let pairs = self.all("eStructuralFeatures").chain(inherited).flat_map(|feature| {
            let notes = feature.notes(|source| matches!(source, "subsets" | "redefines"));
            let wider = notes.flat_map(|note| note.all("references")).filter(|wider| wider.is("EReference"));
            wider.map(move |wider| (feature.name().to_string(), wider.name().to_string()))
        });
        let details = Vec::from_iter(pairs);
        (!details.is_empty()).then(|| Annotation { source: SUBSETS.into(), details, line: 0 })
    }

    /// Of a class that a profile defines: the stereotype that it stands for.
    pub fn stereotype(self) -> Option<Annotation> {
        let mut defined =
            self.notes(|source| version(source).is_some()).flat_map(|note| note.all("references"));
        let stereotype = defined.find(|each| each.is("Stereotype"))?;
        let mut names = Vec::from_iter(self.0.lineage(stereotype.1).map(|each| Element(self.0, each).name()));
        names.reverse();
        Some(Annotation { source: PROFILE.into(), details: vec![("name".into(), names.join("::"))], line: 0 })
    }

    /// Of a package that a profile defines: where it is.
    pub fn profile(self) -> Option<Annotation> {
        let model = self.0;
        model.lineage(self.1).find(|&above| Element(model, above).is("Profile"))?;
        let file = std::path::absolute(model.documents()[model.document_of(self.1)].path.as_ref()?).ok()?;
        let id = model.xmi_id(self.1).map_or_else(|| model.path(self.1), Into::into);
        let details = vec![("file".into(), file.display().to_string()), ("id".into(), id)];
        Some(Annotation { source: PROFILE.into(), details, line: 0 })
    }
}

impl Model {
    /// The profiles of UML in a document, each with the packages that define it, the newest first.
    pub(crate) fn profiles(&self, document: usize) -> impl Iterator<Item = (ObjId, Vec<ObjId>)> {
        let objects = self.schema().uml().map(|_| self.subtrees(self.roots_of(document))).unwrap_or_default();
        let profiles =
            objects.into_iter().map(|object| Element(self, object)).filter(|each| each.is("Profile"));
        profiles.map(|profile| {
            let contents =
                profile.notes(|source| version(source).is_some()).flat_map(|note| note.all("contents"));
            (profile.1, contents.filter(|each| each.is("EPackage")).map(|package| package.1).collect())
        })
    }

    /// Lets this model link to the profiles among the documents of another, and to their definitions. `objects` has what
    /// stands here for each object of that one.
    pub fn import_profiles(
        &mut self,
        other: &Model,
        objects: &mut [Option<ObjId>],
    ) -> Result<(), crate::ModelError> {
        let profiles = (0..other.documents().len()).flat_map(|document| other.profiles(document));
        for object in profiles.flat_map(|(profile, packages)| packages.into_iter().chain([profile])) {
            let class = self.schema().counterpart(other.schema(), other.class_of(object));
            if let (None, Some(class)) = (objects[object.index()], class) {
                let proxy = self.raw_add(class)?;
                self.origins_mut().proxies.insert(proxy, other.proxy_for(object));
                objects[object.index()] = Some(proxy);
            }
        }
        Ok(())
    }
}
