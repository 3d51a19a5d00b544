//! An object of Ecore, read by the names of its features.

use crate::schema::extended;
use crate::{Annotation, FeatureId, FileError, Model, Name, ObjId, Slot};

const FACETS: &str = "minInclusive minExclusive maxInclusive maxExclusive length minLength maxLength totalDigits \
    fractionDigits pattern enumeration";

/// An object, with its model.
#[derive(Clone, Copy)]
pub(super) struct Element<'m>(pub &'m Model, pub ObjId);

impl<'m> Element<'m> {
    pub fn is(self, class: &str) -> bool {
        &*self.0.schema()[self.0.class_of(self.1)].name == class
    }

    pub fn feature(self, name: &str) -> Option<FeatureId> {
        self.0.schema().feature_named(self.0.class_of(self.1), name)
    }

    pub fn get(self, name: &str) -> Slot<'m> {
        self.feature(name).map_or(Slot::Null, |feature| self.0.get(self.1, feature))
    }

    pub fn text(self, name: &str) -> Option<&'m str> {
        self.0.string(self.1, self.feature(name)?)
    }

    pub fn name(self) -> Name {
        self.text("name").unwrap_or_default().into()
    }

    pub fn flag(self, name: &str) -> bool {
        self.get(name) == Slot::Boolean(true)
    }

    pub fn number(self, name: &str) -> i64 {
        self.feature(name).and_then(|feature| self.0.integer(self.1, feature)).unwrap_or(0)
    }

    pub fn all(self, name: &str) -> impl Iterator<Item = Element<'m>> + use<'m> {
        let targets = self.feature(name).map_or(&[][..], |feature| self.0.references(self.1, feature));
        targets.iter().map(move |&target| Element(self.0, target))
    }

    pub fn one(self, name: &str) -> Option<Element<'m>> {
        self.all(name).next()
    }

    pub fn upper(self) -> Option<u32> {
        match self.number("upperBound") {
            -2 => Some(1),
            bound => u32::try_from(bound).ok(),
        }
    }

    pub fn annotations(self) -> Vec<Annotation> {
        let text = |element: Element<'_>, name| element.text(name).unwrap_or_default().to_owned();
        // Documentation is most of a large metamodel, and nothing reads it from a schema.
        let notes = self
            .all("eAnnotations")
            .filter(|note| !note.text("source").is_some_and(|source| source.ends_with("/GenModel")));
        let annotation = |note: Element<'_>| Annotation {
            source: text(note, "source"),
            details: note.all("details").map(|detail| (text(detail, "key"), text(detail, "value"))).collect(),
            line: self.0.line(note.1).unwrap_or(0),
        };
        notes.map(annotation).collect()
    }

    /// The names of the constraints on a data type, with the facets that it has from an XML Schema.
    pub fn constraints(self) -> Vec<Name> {
        let notes = self.annotations();
        let facets = FACETS.split(' ').filter(|facet| extended(&notes, facet).is_some());
        Annotation::constraints(&notes).map(|(name, _)| name).chain(facets).map(Into::into).collect()
    }

    /// The classifier that a generic type erases to.
    pub fn erasure(self) -> Option<Element<'m>> {
        let bounds = std::iter::successors(Some(self), |ty| {
            ty.one("eUpperBound").or_else(|| ty.one("eTypeParameter")?.one("eBounds"))
        });
        bounds.take(64).find_map(|ty| ty.one("eClassifier"))
    }

    pub fn site(self) -> crate::DeclaredAt {
        let file = self.0.documents()[self.0.document_of(self.1)]
            .path
            .as_deref()
            .and_then(std::path::Path::file_name);
        crate::DeclaredAt {
            file: file.unwrap_or_default().to_string_lossy().into(),
            line: self.0.line(self.1).unwrap_or(0),
        }
    }

    pub fn error(self, cause: impl std::fmt::Display) -> FileError {
        let file = self.0.documents()[self.0.document_of(self.1)].path.clone();
        FileError { line: self.0.line(self.1), ..FileError::new(file.unwrap_or_default(), cause) }
    }
}
