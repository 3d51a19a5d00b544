//! The requirements document: the terminology, then each template with its id, prose, condition and pattern.

use crate::PatternSet;
use crate::form::{Count, Group, Hole, Piece, Role, Template, Term};
use backchain_lang::core::{Expr, Variable};
use backchain_lang::print::expression;

/// The column at which long OCL is broken.
const WIDTH: usize = 96;

/// The formats of the requirements document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    /// CommonMark.
    Markdown,
    /// reStructuredText for Sphinx. Each id is a label, for `:ref:`.
    ReStructuredText,
}

/// OCL on lines of limited length. It is not broken inside a string.
fn wrapped(ocl: &str) -> String {
    let (mut text, mut column, mut is_quoted) = (String::new(), 0, false);
    for word in ocl.split(' ') {
        let gap = if column + word.len() > WIDTH && !is_quoted { "\n    " } else { " " };
        column = word.len() + if gap == " " { column + 1 } else { 4 };
        text.extend([if text.is_empty() { "" } else { gap }, word]);
        is_quoted ^= word.replace("\\\\", "").replace("\\'", "").matches('\'').count() % 2 == 1;
    }
    text
}

/// More backquotes than some code has in a row, and at least so many.
fn fence(code: &str, least: usize) -> String {
    "`".repeat(code.split(|character| character != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

struct Writer<'s> {
    set: &'s PatternSet,
    markup: Markup,
    /// Paragraphs and the like, which blank lines separate.
    blocks: Vec<String>,
}

impl PatternSet {
    /// The requirements document. In doc comments, backquotes mark code; other markup is passed on to
    /// Markdown, and is plain text in reStructuredText.
    pub fn document(&self, markup: Markup) -> String {
        let mut writer = Writer { set: self, markup, blocks: Vec::new() };
        writer.heading(0, &self.form.name);
        writer.prose(&self.form.doc);
        if !self.form.terms.is_empty() {
            writer.heading(1, "Terminology");
            self.form.terms.iter().for_each(|term| writer.term(term));
        }
        let part = |group: &Group| match group.role {
            Role::Fragment => "Fragments",
            Role::File(_) => "Files",
            Role::Requirement => "Requirements",
        };
        for title in ["Files", "Requirements", "Fragments"] {
            for (index, group) in self.form.groups.iter().filter(|group| part(group) == title).enumerate() {
                if index == 0 {
                    writer.heading(1, title);
                }
                writer.group(group);
            }
        }
        writer.blocks.join("\n\n") + "\n"
    }
}

impl Writer<'_> {
    /// A line of prose in this markup.
    fn inline(&self, line: &str) -> String {
        if self.markup == Markup::Markdown {
            return line.into();
        }
        let (mut text, pieces) = (String::new(), line.split('`').collect::<Vec<_>>());
        for (index, piece) in pieces.iter().enumerate() {
            if index % 2 == 1 && index + 1 < pieces.len() && !piece.trim().is_empty() {
                text += if text.is_empty() || text.ends_with([' ', '(']) { "" } else { "\\ " };
                text += &format!("``{}``", piece.trim());
                text +=
                    if pieces[index + 1].starts_with(|next| !" .,;:)".contains(next)) { "\\ " } else { "" };
                continue;
            }
            for character in piece.chars() {
                let opens_block = text.is_empty() && character.is_ascii_punctuation();
                let is_special = "\\*|_".contains(character) || character == ':' && text.ends_with(':');
                text.extend((opens_block || is_special).then_some('\\').into_iter().chain([character]));
            }
        }
        text
    }

    /// Code within a line of prose.
    fn span(&self, code: impl std::fmt::Display) -> String {
        let code = code.to_string();
        match self.markup {
            Markup::Markdown if code.contains('`') => format!("{0} {code} {0}", fence(&code, 1)),
            _ => format!("`{code}`"),
        }
    }

    fn heading(&mut self, level: usize, title: &str) {
        let title = self.inline(title);
        self.blocks.push(match self.markup {
            Markup::Markdown => format!("{} {title}", "#".repeat(level + 1)),
            Markup::ReStructuredText => {
                format!("{title}\n{}", ["=", "-", "~", "^"][level].repeat(title.len().max(4)))
            }
        });
    }

    fn prose(&mut self, doc: &str) {
        for paragraph in doc.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty()) {
            let joiner = if self.markup == Markup::Markdown { "\n" } else { " " };
            self.blocks.push(self.inline(&paragraph.trim().replace('\n', joiner)));
        }
    }

    fn code(&mut self, code: &str) {
        self.blocks.push(match self.markup {
            Markup::Markdown => format!("{0}text\n{code}\n{0}", fence(code, 3)),
            Markup::ReStructuredText => {
                let lines = code.lines().map(|line| format!("\n   {line}").trim_end_matches(' ').to_owned());
                format!(".. code-block:: text\n{}", lines.collect::<String>())
            }
        });
    }

    fn declared(&self, variables: &[Variable]) -> String {
        let declared =
            variables.iter().map(|each| format!("{}: {}", each.name, self.set.query.spell(&each.ty)));
        declared.collect::<Vec<_>>().join(", ")
    }

    fn term(&mut self, term: &Term) {
        let (query, def) = (&self.set.query, &self.set.query.defs[term.def]);
        let (receiver, parameters) = def.parameters.split_at(usize::from(term.has_context));
        let context: String = receiver.iter().map(|this| query.spell(&this.ty) + "::").collect();
        let parameters =
            if term.is_attribute { String::new() } else { format!("({})", self.declared(parameters)) };
        let name = format!("{context}{}{parameters}", def.name);
        self.heading(2, &self.span(&name));
        self.prose(&term.doc);
        self.code(&wrapped(&format!("{name}: {} = {}", query.spell(&def.ty), expression(query, &def.body))));
    }

    fn group(&mut self, group: &Group) {
        if group.is_declared {
            self.heading(2, &self.span(&group.name));
            self.prose(&group.doc);
        }
        for template in &group.templates {
            let id = &template.id;
            self.blocks.push(match self.markup {
                Markup::Markdown => format!("<a id=\"{}\"></a>", id.replace(['"', '<', '>', '&'], "-")),
                Markup::ReStructuredText => {
                    format!(".. _`{}-{}`:", self.set.name(), id.replace(['`', '\\'], "-"))
                }
            });
            self.heading(2 + usize::from(group.is_declared), &self.span(id));
            self.prose(&template.doc);
            for (name, value) in self.facts(group, template) {
                self.blocks.push(format!("**{name}:** {}", self.inline(&value)));
            }
            let mut pattern = String::new();
            self.pieces(&template.body, "", &mut pattern);
            match pattern.trim().is_empty() {
                true => self.blocks.push("**Pattern:** none.".into()),
                false => {
                    self.blocks.push("**Pattern:**".into());
                    self.code(pattern.trim_end());
                }
            }
        }
    }

    fn listed(&self, holes: &[Hole]) -> String {
        holes.iter().map(|&hole| self.set.shown(hole)).collect::<Vec<_>>().join(", ")
    }

    fn facts(&self, group: &Group, template: &Template) -> Vec<(&'static str, String)> {
        let (set, mut facts) = (self.set, Vec::new());
        for (index, parameter) in set.parameters(group).chunks(1).enumerate() {
            let domain = group.domains.get(index).map(|&domain| set.shown(domain));
            let range = domain
                .as_ref()
                .filter(|domain| !domain.ends_with(".allInstances()"))
                .map(|domain| format!(" in {}", self.span(domain)));
            let fact = self.span(self.declared(parameter)) + &range.unwrap_or_default();
            facts.push((if domain.is_some() { "For each" } else { "Parameter" }, fact));
        }
        let guards = [group.guard, template.guard].map(|guard| set.over(guard, set.parameters(group)));
        facts.push(match Expr::all(guards.into_iter().filter(|guard| *guard != Expr::boolean(true))) {
            guard if guard == Expr::boolean(true) => ("Condition", "always".into()),
            guard => ("Condition", self.span(expression(&set.query, &guard))),
        });
        if let Role::File(name) = &group.role {
            facts.push(("Name", self.span(&name.text)));
        }
        if let Some(location) = &template.location {
            let section =
                location.section.as_ref().map(|section| format!("the section {} of ", self.span(section)));
            let arguments =
                location.arguments.as_ref().map(|arguments| format!("({})", self.listed(arguments)));
            let file = &set.form.groups[location.file].name;
            facts.push((
                "Place",
                section.unwrap_or_default() + &self.span(format!("{file}{}", arguments.unwrap_or_default())),
            ));
        }
        for after in &template.after {
            let objects = after.objects.map(|objects| format!(" for {}", self.span(set.shown(objects))));
            facts.push((
                "After",
                self.span(&set.form.groups[after.group].name) + &objects.unwrap_or_default(),
            ));
        }
        let count = match template.count {
            Count::Present => None,
            Count::Never => Some("none; the pattern is forbidden".into()),
            Count::Between(least, most) => Some(match (set.shown(least), most.map(|most| set.shown(most))) {
                (least, None) => format!("at least {}", self.span(least)),
                (least, Some(most)) if least == most => self.span(least),
                (least, Some(most)) => format!("from {} to {}", self.span(least), self.span(most)),
            }),
        };
        facts.extend(count.map(|count| ("Occurrences", count)));
        facts
    }

    /// A body, with its loops and choices in square brackets on lines of their own.
    fn pieces(&self, pieces: &[Piece], margin: &str, out: &mut String) {
        for piece in pieces {
            let branches: Vec<(String, &[Piece])> = match piece {
                Piece::Line(line) => {
                    *out += format!("{margin}{}{}", line.indent, line.text).trim_end();
                    out.push('\n');
                    continue;
                }
                Piece::Let(name, value) => {
                    *out += &format!("{margin}[let {name} = {}]\n", self.set.shown(*value));
                    continue;
                }
                Piece::For { variable, collection, separator, body } => {
                    let separator =
                        separator.as_ref().map(|text| format!(", with {text:?} between")).unwrap_or_default();
                    vec![(format!("for each {variable} in {}{separator}", self.set.shown(*collection)), body)]
                }
                Piece::If(condition, yes, no) => {
                    let otherwise = (!no.is_empty()).then(|| ("else".into(), &no[..]));
                    [(format!("if {}", self.set.shown(*condition)), &yes[..])]
                        .into_iter()
                        .chain(otherwise)
                        .collect()
                }
                Piece::Either(choices) if choices.len() == 2 && choices[1].is_empty() => {
                    vec![("maybe".into(), &choices[0])]
                }
                Piece::Either(choices) => {
                    let words = ["either"].into_iter().chain(std::iter::repeat("or"));
                    words.map(String::from).zip(choices.iter().map(Vec::as_slice)).collect()
                }
                Piece::Repeat(body) => vec![("any number of times".into(), body)],
            };
            for (head, body) in branches {
                *out += &format!("{margin}[{head}]\n");
                self.pieces(body, &format!("{margin}  "), out);
            }
            *out += &format!("{margin}[end]\n");
        }
    }
}
