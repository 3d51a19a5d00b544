//! What the oracle found, and how it is shown.

use super::code::Code;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use backchain_lang::core::{Name, Place, Position};
use backchain_model::ObjId;
use std::fmt;
use std::ops::Range;

/// How many findings of each kind are traced to a place in the code, and how many a report displays.
pub const EXPLAINED: usize = 20;

/// The ways in which code can fail its patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// A file is not there.
    MissingFile,
    /// A file does not have its outline.
    Outline,
    /// A pattern is not where it belongs.
    Missing,
    /// A `never` pattern is there.
    Forbidden,
    /// A pattern is there too often or too seldom.
    Count,
    /// A pattern comes before one that it must follow.
    Order,
    /// No pattern accounts for some code in a closed section.
    Unaccounted,
    /// No template of a group applies to some objects, so their code is not specified.
    Uncovered,
}

/// One way in which code fails its patterns. It displays as rustc would show it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub kind: FindingKind,
    /// What is wrong, in a line.
    pub message: String,
    /// The id of the template, file or group, and where that was declared.
    pub template: (Name, Place),
    /// The objects that the template applies to, each with its description.
    pub objects: Vec<(ObjId, String)>,
    /// The place in the code, if there is one to show. Of many findings, only the first have one.
    pub place: Option<Place>,
    /// What is wrong at that place, such as the first token that differs.
    pub label: String,
    /// The line of that place, and the faulty bytes in it.
    line: (String, Range<usize>),
}

impl Finding {
    pub(super) fn new(
        kind: FindingKind,
        message: String,
        template: (Name, Place),
        objects: Vec<(ObjId, String)>,
    ) -> Finding {
        Finding {
            kind,
            message,
            template,
            objects,
            place: None,
            label: String::new(),
            line: Default::default(),
        }
    }

    pub(super) fn point(&mut self, code: &Code<'_>, tokens: Range<usize>, label: String) {
        /// The most bytes that are kept on each side of the place.
        const MARGIN: usize = 200;
        let (text, span) = (code.text, code.span(tokens));
        let start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
        let end = text[span.start..].find(['\n', '\r']).map_or(text.len(), |length| span.start + length);
        let position = Position {
            line: text[..start].matches('\n').count() as u32 + 1,
            column: text[start..span.start].chars().count() as u32 + 1,
        };
        let start = text.ceil_char_boundary(start.max(span.start.saturating_sub(MARGIN)));
        let end = text.floor_char_boundary(end.min(span.start + MARGIN));
        self.place = Some(Place { file: code.name.into(), position });
        self.line = (text[start..end].into(), span.start - start..span.end.min(end) - start);
        self.label = label;
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snippet = self.place.as_ref().map(|place| {
            let faulty = AnnotationKind::Primary.span(self.line.1.clone()).label(&*self.label);
            Snippet::source(&*self.line.0)
                .path(&*place.file)
                .line_start(place.position.line as usize)
                .annotation(faulty)
        });
        let declared = format!("`{}` is declared at {}", self.template.0, self.template.1);
        let notes = self.objects.iter().map(|(_, object)| format!("for {object}")).chain([declared]);
        let group = Level::ERROR
            .primary_title(&*self.message)
            .elements(snippet)
            .elements(notes.map(|note| Level::NOTE.message(note)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

/// The oracle's verdict on some code. It displays, and debugs, as its first findings.
#[derive(Clone, Default)]
#[must_use = "the code is right only if the report `is_ok`"]
#[non_exhaustive]
pub struct Report {
    /// Every way in which the code fails.
    pub findings: Vec<Finding>,
    /// How many instances of files and templates were looked for.
    pub checked: usize,
}

impl Report {
    /// Whether the code matches.
    pub fn is_ok(&self) -> bool {
        self.findings.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().take(EXPLAINED).try_for_each(|finding| write!(f, "{finding}\n\n"))?;
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        match self.findings.len() {
            0 => write!(f, "the code matches {} pattern{}", self.checked, plural(self.checked)),
            count @ ..=EXPLAINED => write!(f, "the code does not match: {count} finding{}", plural(count)),
            count => write!(
                f,
                "the code does not match: {count} findings, of which the first {EXPLAINED} are shown"
            ),
        }
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
