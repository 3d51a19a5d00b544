//! Pictures of models, metamodels, runs and any other labelled graph. [`columns`] puts each box in a
//! column, [`layout`] orders and places them, and [`svg`] draws the result. [`dot`] leaves all that
//! to Graphviz.

mod columns;
mod dot;
mod layout;
mod subjects;
mod svg;

/// A line of text is cut off after this many characters.
const LINE_LENGTH: usize = 48;

/// The most boxes that SVG and DOT hold. Each holds three times as many lines.
const SVG_BOXES: usize = 200;
const DOT_BOXES: usize = 2000;

/// Boxes, and labelled lines between them.
///
/// ```
/// use backchain_model::{Highlight, Line, Picture};
///
/// let mut picture = Picture::new();
/// let idle = picture.node("Idle", [""; 0], Highlight::Good);
/// let busy = picture.node("Busy", ["entry / start()"], Highlight::None);
/// picture.edge(idle, busy, "job [size > 0]", Line::Arrow);
/// assert!(picture.to_svg()?.contains("job [size &gt; 0]"));
/// # Ok::<(), backchain_model::TooMuchToDraw>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Picture {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The headings of the parts that stand side by side. None, if there is only one.
    panels: Vec<&'static str>,
    /// The boxes of a subject so large that they were only counted.
    uncollected: usize,
}

/// A box of one [`Picture`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

/// How a box stands out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Highlight {
    /// It does not.
    #[default]
    None,
    /// In yellow.
    Marked,
    /// In green.
    Good,
    /// In red.
    Bad,
    /// In grey, with a broken outline.
    Faded,
}

/// What a line means, which decides its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Line {
    /// A link or a transition.
    #[default]
    Arrow,
    /// A link that goes both ways.
    TwoWay,
    /// From a whole to its part, with a diamond at the whole.
    Contains,
    /// From a class to its supertype, with a hollow head.
    Inherits,
    /// From a source to what was made of it, dashed.
    Trace,
}

/// A picture that nobody could read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("too large to draw: {count} {what}, and {format} takes at most {limit}")]
pub struct TooMuchToDraw {
    count: usize,
    what: &'static str,
    format: &'static str,
    limit: usize,
}

#[derive(Clone, Debug)]
struct Node {
    title: String,
    rows: Vec<String>,
    highlight: Highlight,
    panel: usize,
}

#[derive(Clone, Debug)]
struct Edge {
    from: usize,
    to: usize,
    label: String,
    line: Line,
}

impl Picture {
    /// An empty picture.
    pub fn new() -> Picture {
        Picture::default()
    }

    /// Adds a box, with rows of text under its title.
    pub fn node(
        &mut self,
        title: &str,
        rows: impl IntoIterator<Item: AsRef<str>>,
        highlight: Highlight,
    ) -> NodeId {
        let rows = rows.into_iter().map(|row| one_line(row.as_ref())).collect();
        let panel = self.panels.len().saturating_sub(1);
        self.nodes.push(Node { title: one_line(title), rows, highlight, panel });
        NodeId(self.nodes.len() - 1)
    }

    /// Adds a line. The label may be empty.
    ///
    /// # Panics
    /// If the picture lacks either box.
    pub fn edge(&mut self, from: NodeId, to: NodeId, label: &str, line: Line) {
        assert!(from.0.max(to.0) < self.nodes.len(), "the box is from another picture");
        self.edges.push(Edge { from: from.0, to: to.0, label: one_line(label), line });
    }

    /// The picture as SVG, laid out from left to right.
    pub fn to_svg(&self) -> Result<String, TooMuchToDraw> {
        self.check_size("SVG", SVG_BOXES).map(|()| svg::draw(self))
    }

    /// The picture in the language of Graphviz.
    pub fn to_dot(&self) -> Result<String, TooMuchToDraw> {
        self.check_size("DOT", DOT_BOXES).map(|()| dot::draw(self))
    }

    fn check_size(&self, format: &'static str, boxes: usize) -> Result<(), TooMuchToDraw> {
        let sizes =
            [(self.nodes.len() + self.uncollected, "boxes", boxes), (self.edges.len(), "lines", 3 * boxes)];
        match sizes.into_iter().find(|(count, _, limit)| count > limit) {
            Some((count, what, limit)) => Err(TooMuchToDraw { count, what, format, limit }),
            None => Ok(()),
        }
    }
}

impl Highlight {
    /// The colours behind the title and of the outline.
    fn colours(self) -> (&'static str, &'static str) {
        match self {
            Highlight::None => ("#dfe8f5", "#44546a"),
            Highlight::Marked => ("#ffe9a8", "#9a7500"),
            Highlight::Good => ("#cdeccf", "#2b7a35"),
            Highlight::Bad => ("#f9d0cd", "#b3261e"),
            Highlight::Faded => ("#f0f0f0", "#808080"),
        }
    }
}

impl Line {
    fn colour(self) -> &'static str {
        match self {
            Line::Arrow | Line::TwoWay => "#1f5fa8",
            Line::Contains | Line::Inherits => "#333333",
            Line::Trace => "#b0308a",
        }
    }
}

/// Text with its line breaks and other invisible characters spelled out.
fn one_line(text: &str) -> String {
    let mut line = String::new();
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}') {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// As much of a line as is shown.
fn shortened(line: &str) -> std::borrow::Cow<'_, str> {
    match line.char_indices().nth(LINE_LENGTH - 1) {
        Some((end, _)) if line.chars().count() > LINE_LENGTH => format!("{}…", &line[..end]).into(),
        _ => line.into(),
    }
}
