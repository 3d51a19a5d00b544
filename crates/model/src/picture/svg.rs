//! Draws a picture as SVG. The font is monospaced, so that text can be measured without it.

use std::fmt::Write;

use quick_xml::escape::partial_escape;

use super::layout::{Item, Layout};
use super::{Edge, Highlight, Line, Node, Picture, shortened};

const CHARACTER: f64 = 7.3;
const ROW: f64 = 16.0;
const PADDING: f64 = 7.0;
const TITLE: f64 = ROW + PADDING;
const MARGIN: f64 = 16.0;
/// The length of the head of a line.
const HEAD: f64 = 11.0;

fn width(line: &str) -> f64 {
    let is_wide = |c: char| matches!(c, '\u{1100}'..'\u{1160}' | '\u{2e80}'..);
    shortened(line).chars().map(|c| if is_wide(c) { 2.0 * CHARACTER } else { CHARACTER }).sum()
}

fn size(node: &Node) -> (f64, f64) {
    let widest = node.rows.iter().chain([&node.title]).map(|line| width(line)).fold(24.0, f64::max);
    let rows = if node.rows.is_empty() { 0.0 } else { ROW * node.rows.len() as f64 + PADDING };
    (widest + 2.0 * PADDING, TITLE + rows)
}

pub(super) fn draw(picture: &Picture) -> String {
    let boxes: Vec<_> = picture.nodes.iter().map(size).collect();
    let labels: Vec<_> = picture.edges.iter().map(|edge| (width(&edge.label), ROW - 2.0)).collect();
    let layout = Layout::new(picture, &boxes, &labels);
    let mut canvas = Canvas { spans: spans(&layout), layout: &layout, out: String::new() };
    let top = MARGIN + if picture.panels.is_empty() { 0.0 } else { 2.0 * ROW };
    let bottom = layout.items.iter().map(|item| item.y + item.height / 2.0).fold(0.0, f64::max) + MARGIN;
    let (wide, high) = (canvas.spans.last().map_or(0.0, |last| last.1) + 2.0 * MARGIN, top + bottom);
    canvas.add(format_args!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{wide:.0}' height='{high:.0}' \
         viewBox='-{MARGIN} -{top} {wide:.0} {high:.0}' \
         font-family='DejaVu Sans Mono, Menlo, Consolas, monospace' font-size='12' xml:space='preserve'>\n\
         <rect x='-{MARGIN}' y='-{top}' width='{wide:.0}' height='{high:.0}' fill='white'/>"
    ));
    for (heading, columns) in picture.panels.iter().zip(&layout.columns.panels) {
        let left = canvas.spans[columns.start].0 - PADDING;
        let right = canvas.spans[columns.end - 1].1 + PADDING;
        let (y, wide, high) = (PADDING - top, right - left, high - 2.0 * PADDING);
        canvas.add(format_args!(
            "<rect x='{left:.1}' y='{y}' width='{wide:.1}' height='{high:.1}' rx='6' fill='#f6f6f2'/>"
        ));
        canvas.text(
            (left + right) / 2.0,
            y + ROW,
            heading,
            " text-anchor='middle' font-weight='bold' font-size='15'",
        );
    }
    picture.edges.iter().enumerate().for_each(|(number, edge)| canvas.line(number, edge));
    picture.nodes.iter().zip(&layout.items).for_each(|(node, item)| canvas.node(node, item));
    canvas.out + "</svg>\n"
}

/// The left and the right of each column. The steeper the lines between two, the further apart they are.
fn spans(layout: &Layout) -> Vec<(f64, f64)> {
    let mut widths = vec![0.0; layout.columns.count()];
    let mut gaps = widths.clone();
    layout.items.iter().for_each(|item| widths[item.column] = item.width.max(widths[item.column]));
    for pair in layout.routes.iter().flat_map(|route| route.windows(2)) {
        let [a, b] = [pair[0], pair[1]].map(|item| &layout.items[item]);
        let gap = &mut gaps[a.column.max(b.column)];
        *gap = (2.0 * HEAD + 4.0 + (a.y - b.y).abs() / 6.0).min(110.0).max(*gap);
    }
    layout
        .columns
        .panels
        .iter()
        .skip(1)
        .for_each(|panel| gaps[panel.start] = gaps[panel.start].max(3.0 * PADDING));
    let place = |right: &mut f64, (width, gap): (f64, f64)| {
        *right += gap + width;
        Some((*right - width, *right))
    };
    widths.into_iter().zip(gaps).scan(0.0, place).collect()
}

struct Canvas<'l> {
    layout: &'l Layout,
    spans: Vec<(f64, f64)>,
    out: String,
}

impl Canvas<'_> {
    fn add(&mut self, element: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.out, "{element}");
    }

    /// Writes a line of text around a height. One that is cut off has the whole as its tooltip.
    fn text(&mut self, x: f64, y: f64, line: &str, style: &str) {
        let shown = shortened(line);
        let whole =
            if shown == line { String::new() } else { format!("<title>{}</title>", partial_escape(line)) };
        self.add(format_args!(
            "<text x='{x:.1}' y='{:.1}'{style}>{}{whole}</text>",
            y + 4.0,
            partial_escape(shown)
        ));
    }

    fn node(&mut self, node: &Node, item: &Item) {
        let ((left, right), top) = (self.spans[item.column], item.y - item.height / 2.0);
        let (fill, stroke) = node.highlight.colours();
        let dashes = if node.highlight == Highlight::Faded { " stroke-dasharray='4 3'" } else { "" };
        let band = if node.rows.is_empty() { item.height } else { TITLE };
        let outline = format!("fill='none' stroke='{stroke}'{dashes}");
        for (height, paint) in
            [(item.height, "fill='white'"), (band, &format!("fill='{fill}'")), (item.height, &outline)]
        {
            let wide = right - left;
            self.add(format_args!(
                "<rect x='{left:.1}' y='{top:.1}' width='{wide:.1}' height='{height:.1}' rx='3' {paint}/>"
            ));
        }
        self.text(
            (left + right) / 2.0,
            top + band / 2.0,
            &node.title,
            " text-anchor='middle' font-weight='bold'",
        );
        for (number, row) in node.rows.iter().enumerate() {
            self.text(left + PADDING, top + TITLE + PADDING / 2.0 + ROW * (number as f64 + 0.5), row, "");
        }
    }

    /// The side of an item that faces another, and which way that is.
    fn side(&self, item: usize, other: usize) -> (f64, f64) {
        let [column, towards] = [item, other].map(|item| self.layout.items[item].column);
        if towards > column { (self.spans[column].1, 1.0) } else { (self.spans[column].0, -1.0) }
    }

    fn line(&mut self, number: usize, edge: &Edge) {
        let (layout, colour) = (self.layout, edge.line.colour());
        let route = &layout.routes[number];
        let [start, end] = [(edge.from, route[1], false), (edge.to, route[route.len() - 2], true)].map(
            |(node, next, is_last)| {
                let (x, way) = self.side(node, next);
                Tip { x, y: layout.port(number, is_last), way }
            },
        );
        let mut pen = Pen { path: format!("M{:.1} {:.1}", start.x, start.y), at: (start.x, start.y) };
        pen.across(start.base().0);
        for step in route.windows(3) {
            let (item, (near, way)) = (&layout.items[step[1]], self.side(step[1], step[0]));
            let (left, right) = self.spans[item.column];
            let label = if self.side(step[1], step[2]).1 == way {
                pen.turn((near + 3.0 * way, item.y), way, end.base());
                (near - way * item.width / 2.0, item.y)
            } else {
                pen.curve((near, item.y + item.height / 2.0));
                pen.across(left + right - near);
                ((left + right) / 2.0, item.y - 1.0)
            };
            if item.is_labelled {
                self.text(label.0, label.1, &edge.label, &format!(" text-anchor='middle' fill='{colour}'"));
            }
        }
        pen.curve(end.base());
        pen.across(end.x);
        let dashes = if edge.line == Line::Trace { " stroke-dasharray='5 3'" } else { "" };
        self.add(format_args!("<path d='{}' fill='none' stroke='{colour}'{dashes}/>", pen.path));
        let (arrow, diamond) = (&[(8.0, -3.5), (8.0, 3.5)][..], &[(5.5, -4.0), (HEAD, 0.0), (5.5, 4.0)][..]);
        match edge.line {
            Line::Contains => self.head(start, diamond, colour, colour),
            Line::Inherits => self.head(end, &[(HEAD, -5.0), (HEAD, 5.0)], "white", colour),
            Line::TwoWay => [start, end].into_iter().for_each(|tip| self.head(tip, arrow, colour, colour)),
            Line::Arrow | Line::Trace => self.head(end, arrow, colour, colour),
        }
    }

    /// Draws a polygon with its tip on the side of a box, given its other corners from there.
    fn head(&mut self, Tip { x, y, way }: Tip, corners: &[(f64, f64)], fill: &str, stroke: &str) {
        let corners: String =
            corners.iter().map(|(out, down)| format!(" {:.1},{:.1}", x + way * out, y + down)).collect();
        self.add(format_args!("<polygon points='{x:.1},{y:.1}{corners}' fill='{fill}' stroke='{stroke}'/>"));
    }
}

/// Where a line meets a box, and which way it leaves: 1 to the right, -1 to the left.
#[derive(Clone, Copy)]
struct Tip {
    x: f64,
    y: f64,
    way: f64,
}

impl Tip {
    /// The other end of the head.
    fn base(self) -> (f64, f64) {
        (self.x + self.way * HEAD, self.y)
    }
}

/// Builds the path of a line. Each stroke starts and ends level.
struct Pen {
    path: String,
    at: (f64, f64),
}

impl Pen {
    fn across(&mut self, x: f64) {
        self.at.0 = x;
        let _ = write!(self.path, "H{x:.1}");
    }

    /// A stroke that bends at some distance from the left.
    fn bend(&mut self, through: f64, (x, y): (f64, f64)) {
        let _ = write!(self.path, "C{through:.1} {:.1} {through:.1} {y:.1} {x:.1} {y:.1}", self.at.1);
        self.at = (x, y);
    }

    fn curve(&mut self, to: (f64, f64)) {
        self.bend((self.at.0 + to.0) / 2.0, to);
    }

    /// Goes out to a point and turns to come back `way`, to an end in the column that it came from.
    fn turn(&mut self, (x, y): (f64, f64), way: f64, end: (f64, f64)) {
        let (from, down) = (self.at.1, 4.0_f64.copysign(end.1 - self.at.1));
        if (y - down - from) * down > 0.0 && (end.1 - y - down) * down > 0.0 {
            let _ = write!(
                self.path,
                "Q{x:.1} {from:.1} {x:.1} {y:.1}Q{x:.1} {1:.1} {0:.1} {1:.1}",
                end.0, end.1
            );
            self.at = end;
        } else {
            self.curve((x + 5.0 * way, y - down));
            self.bend(x - 1.5 * way, (x + 5.0 * way, y + down));
        }
    }
}
