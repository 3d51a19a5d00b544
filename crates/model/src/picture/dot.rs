//! Writes a picture in the language of Graphviz.

use super::{Highlight, Line, Picture, shortened};

/// A line of text as it goes between quotes, where Graphviz expands both escapes and entities.
fn quoted(line: &str) -> String {
    shortened(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

pub(super) fn draw(picture: &Picture) -> String {
    let font = "fontname=\"monospace\", fontsize=11";
    let mut out = format!("digraph {{\n  rankdir=LR;\n  node [shape=box, {font}];\n  edge [{font}];\n");
    for panel in 0..picture.panels.len().max(1) {
        let heading = picture.panels.get(panel);
        out.extend(heading.map(|heading| format!("  subgraph cluster_{panel} {{\n  label=\"{heading}\";\n")));
        for (number, node) in picture.nodes.iter().enumerate().filter(|(_, node)| node.panel == panel) {
            let (title, (fill, stroke)) = (quoted(&node.title), node.highlight.colours());
            let rows: String = node.rows.iter().map(|row| quoted(row) + "\\l").collect();
            let style = if node.highlight == Highlight::Faded { "filled,dashed" } else { "filled" };
            let look = format!("style=\"{style}\", fillcolor=\"{fill}\", color=\"{stroke}\"");
            out += &format!("  n{number} [label=\"{title}\\n{rows}\", {look}];\n");
        }
        out.extend(heading.map(|_| "  }\n"));
    }
    for edge in &picture.edges {
        let (from, to, ends) = match edge.line {
            Line::Arrow => (edge.from, edge.to, "dir=forward"),
            Line::TwoWay => (edge.from, edge.to, "dir=both"),
            Line::Contains => (edge.from, edge.to, "dir=back, arrowtail=diamond"),
            Line::Inherits => (edge.to, edge.from, "dir=back, arrowtail=empty"),
            Line::Trace => (edge.from, edge.to, "style=dashed"),
        };
        let (label, colour) = (quoted(&edge.label), edge.line.colour());
        out += &format!(
            "  n{from} -> n{to} [label=\"{label}\", {ends}, color=\"{colour}\", fontcolor=\"{colour}\"];\n"
        );
    }
    out + "}\n"
}
