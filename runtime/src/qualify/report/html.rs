//! A report as one page, which has no script and loads nothing.

use super::{Report, Status, Tally, TestReport, escaped, label};
use crate::dynamic::{Picture, Place};
use std::collections::BTreeMap;
use std::path::Path;

/// The most tests that have a column in the matrix and a picture.
const SHOWN: usize = 100;

/// The lines of source that are shown around a marked one.
const CONTEXT: u32 = 3;

/// A requirement or a mutant.
struct Row<'r> {
    id: String,
    step: usize,
    kind: String,
    description: &'r str,
    place: Option<&'r Place>,
    status: &'r Status,
    /// By test, whether it meets or kills this.
    marks: Vec<bool>,
}

/// Text in which backticks mark code.
fn prose(text: &str) -> String {
    let pieces = text.split('`').map(escaped).enumerate();
    pieces
        .map(|(index, piece)| if index % 2 == 1 { format!("<code>{piece}</code>") } else { piece })
        .collect()
}

fn badge(status: &Status) -> String {
    format!("<span class=\"badge {0}\">{0}</span>", status.word())
}

fn bar(tally: Tally) -> String {
    let parts = [("covered", tally.tested), ("unreachable", tally.proved), ("undecided", tally.undecided)];
    let parts = parts.map(|(class, count)| format!("<i class=\"{class}\" style=\"flex:{count}\"></i>"));
    format!("<span class=\"bar\">{}</span>", parts.concat())
}

fn cells(tally: Tally) -> String {
    format!(
        "<td class=n>{}<td class=n>{}<td class=n>{}<td>{}",
        tally.tested,
        tally.proved,
        tally.undecided,
        bar(tally)
    )
}

/// A macro names its file from the root of its workspace, which may be above the current folder.
fn source_of(file: &str) -> Option<String> {
    let here = std::env::current_dir().ok()?;
    here.ancestors().find_map(|folder| std::fs::read_to_string(folder.join(Path::new(file))).ok())
}

impl Row<'_> {
    fn text(&self) -> String {
        let reason = self.status.reason().map(|reason| format!("<small>{}</small>", prose(reason)));
        format!("{}{}", prose(self.description), reason.unwrap_or_default())
    }
}

impl Report {
    fn shown(&self) -> &[TestReport] {
        &self.tests[..self.tests.len().min(SHOWN)]
    }

    fn rows(&self) -> [Vec<Row<'_>>; 2] {
        let marks = |has: &dyn Fn(&TestReport) -> bool| self.shown().iter().map(has).collect();
        let requirements = self.requirements.iter().enumerate().map(|(index, each)| Row {
            id: format!("R{}", index + 1),
            step: each.step,
            kind: label(&each.criterion),
            description: &each.description,
            place: each.place.as_ref(),
            status: &each.status,
            marks: marks(&|test| test.meets.contains(&index)),
        });
        let mutants = self.mutants.iter().enumerate().map(|(index, each)| Row {
            id: format!("M{}", index + 1),
            step: each.step,
            kind: label(&each.operator),
            description: &each.description,
            place: Some(&each.place),
            status: &each.status,
            marks: marks(&|test| test.kills.contains(&index) || test.stops.contains(&index)),
        });
        [requirements.collect(), mutants.collect()]
    }

    fn summary(&self) -> String {
        let passing = self.tests.iter().filter(|test| test.problems.is_empty()).count();
        let total = self.tests.len() + self.rejected.len();
        let largest = self.tests.iter().map(|test| test.input.len()).max().unwrap_or(0);
        let card = |class: &str, figure: String, title: &str, detail: String| {
            format!("<div class=\"card {class}\"><b>{figure}</b>{title}<small>{detail}</small></div>")
        };
        let tallied = |tally: Tally, title, [tested, proved]: [&str; 2]| {
            let detail = format!(
                "{} {tested}, {} proved {proved}, {} undecided",
                tally.tested, tally.proved, tally.undecided
            );
            let class = if tally.undecided == 0 { "good" } else { "open" };
            if tally.total() == 0 { String::new() } else { card(class, tally.to_string(), title, detail) }
        };
        let mut html = format!(
            "<div class=cards>{}{}{}</div>",
            card(
                if self.passed() { "good" } else { "bad" },
                format!("{passing} of {total}"),
                "tests pass",
                format!("the largest has {largest} objects")
            ),
            tallied(self.coverage(), "coverage", ["covered", "unreachable"]),
            tallied(self.score(), "mutation score", ["killed", "equivalent"]),
        );
        for (number, test) in (1..).zip(&self.tests) {
            for each in &test.problems {
                let (name, oracle, message) =
                    (escaped(&test.name), prose(&each.oracle), escaped(&each.message));
                html += &format!(
                    "<div class=problem><a href=\"#T{number}\">{name}</a> fails {oracle}<pre>{message}</pre></div>"
                );
            }
        }
        for each in &self.rejected {
            html += &format!(
                "<div class=problem>{} is no test<pre>{}</pre></div>",
                escaped(&each.name),
                escaped(&each.reason)
            );
        }
        html.extend(
            self.emptiness
                .iter()
                .map(|why| format!("<div class=problem>undecided<pre>{}</pre></div>", escaped(why))),
        );
        html.extend(
            self.oracles.iter().map(|name| {
                format!("<p>Each test was put to the oracle <code>{}</code>.</p>", escaped(name))
            }),
        );
        html.extend(self.notes.iter().map(|note| format!("<p class=note>{}</p>", prose(note))));
        html += "<table><tr><th>step<th class=n>covered<th class=n>unreachable<th class=n>undecided<th>requirements\
                 <th class=n>killed<th class=n>equivalent<th class=n>undecided<th>mutants";
        for (index, name) in self.steps.iter().enumerate() {
            html += &format!("<tr><td>{}{}", escaped(name), self.of_step(index).map(cells).concat());
        }
        html + "</table>"
    }

    fn matrix(&self, rows: &[Row<'_>], [kind, what]: [&str; 2]) -> String {
        let heads =
            (1..=self.shown().len()).map(|number| format!("<th class=m><a href=\"#T{number}\">{number}</a>"));
        let (heads, mut html) = (String::from_iter(heads), String::new());
        for group in rows.chunk_by(|a, b| a.step == b.step) {
            let (name, open) =
                (escaped(&self.steps[group[0].step]), if rows.len() <= 400 { " open" } else { "" });
            html += &format!(
                "<details{open}><summary>{name} <small>{}</small></summary><div class=wide><table class=matrix>\
                 <tr><th><th>{kind}<th>{what}<th>status{heads}",
                group.len()
            );
            for row in group {
                let marks = row
                    .marks
                    .iter()
                    .map(|&is_marked| if is_marked { "<td class=m>●" } else { "<td class=m>" });
                let place = row.place.map(escaped).unwrap_or_default();
                html += &format!(
                    "\n<tr id={0}><td>{0}<td>{1}<td title=\"{place}\">{2}<td>{3}{4}",
                    row.id,
                    row.kind,
                    row.text(),
                    badge(row.status),
                    String::from_iter(marks)
                );
            }
            html += "</table></div></details>";
        }
        html
    }

    fn listings<'r>(rows: impl Iterator<Item = &'r Row<'r>>) -> String {
        let mut files = BTreeMap::<&str, BTreeMap<u32, Vec<&Row<'_>>>>::new();
        for (row, place) in rows.filter_map(|row| Some((row, row.place?))) {
            files.entry(&place.file).or_default().entry(place.position.line).or_default().push(row);
        }
        let mut html = String::new();
        for (file, marked) in files {
            html += &format!("<details open><summary>{}</summary>", escaped(file));
            let Some(text) = source_of(file) else {
                html += "<p class=note>This file was not found from the folder in which the campaign ran.</p></details>";
                continue;
            };
            html += "<div class=wide><table class=source>";
            let is_near = |number: u32| {
                marked.range(number.saturating_sub(CONTEXT)..=number + CONTEXT).next().is_some()
            };
            for (number, line) in (1..).zip(text.lines()).filter(|(number, _)| is_near(*number)) {
                let rows = marked.get(&number).map_or(&[][..], Vec::as_slice);
                let tally = Tally::of(rows.iter().map(|row| row.status));
                let class = match tally {
                    Tally { undecided: 1.., .. } => "undecided",
                    Tally { tested: 1.., .. } => "covered",
                    Tally { proved: 1.., .. } => "unreachable",
                    _ => "plain",
                };
                let count = if rows.is_empty() {
                    String::new()
                } else {
                    format!("{}/{}", tally.tested, tally.total())
                };
                html += &format!(
                    "\n<tr class={class}><td class=n>{number}<td class=n>{count}<td><pre>{}</pre>",
                    escaped(line)
                );
                for row in rows.iter().filter(|row| row.status.reason().is_some()) {
                    html += &format!(
                        "<p><a href=\"#{0}\">{0}</a> {1} {2}</p>",
                        row.id,
                        badge(row.status),
                        prose(row.description)
                    );
                }
            }
            html += "</table></div></details>";
        }
        html
    }

    fn pictures(&self) -> String {
        let mut html = String::new();
        for (number, test) in (1..).zip(self.shown()) {
            let picture = match Picture::of_model(&test.input).to_svg() {
                Ok(svg) => svg[svg.find("<svg").unwrap_or(0)..].to_owned(),
                Err(error) => format!("<p class=note>{}</p>", escaped(error)),
            };
            html += &format!(
                "\n<figure id=T{number}><figcaption><b>{number}. {}</b> <span class=\"badge {}\">{}</span><small>{}; {} objects; \
                 meets {} requirements; kills {} mutants</small>{}</figcaption><div class=wide>{picture}</div></figure>",
                escaped(&test.name),
                if test.problems.is_empty() { "covered" } else { "fails" },
                if test.problems.is_empty() { "passes" } else { "fails" },
                label(&test.origin),
                test.input.len(),
                test.meets.len(),
                test.kills.len() + test.stops.len(),
                String::from_iter(
                    test.warnings.iter().map(|each| format!("<small>warning: {}</small>", prose(each)))
                ),
            );
        }
        if self.tests.len() > SHOWN {
            html += &format!(
                "<p class=note>This page shows the first {SHOWN} tests. report.json has them all.</p>"
            );
        }
        html
    }

    fn provenance(&self) -> String {
        let settings = &self.settings;
        let facts = [
            ("backchain", env!("CARGO_PKG_VERSION").into()),
            ("criteria", settings.criteria.iter().map(label).collect::<Vec<_>>().join(",")),
            ("mutation", label(&settings.mutation)),
            ("fills gaps", settings.fills_gaps.to_string()),
            ("seed", settings.seed.to_string()),
            ("timeout", format!("{:?}", settings.timeout)),
            ("effort", settings.effort.to_string()),
            ("objects", settings.objects.to_string()),
        ];
        let hashes = self.inputs.iter().map(|input| (&*input.name, input.sha256.clone()));
        let rows = facts.into_iter().chain(hashes);
        let rows =
            rows.map(|(name, value)| format!("<tr><td>{}<td><code>{}</code>", escaped(name), escaped(value)));
        format!("<div class=wide><table>{}</table></div>", String::from_iter(rows))
    }

    /// The text of `report.html`. It reads the source files that it marks.
    pub fn to_html(&self) -> String {
        let [requirements, mutants] = self.rows();
        let sections = [
            ("Summary", self.summary()),
            ("Source", Report::listings(requirements.iter().chain(&mutants))),
            ("Requirements", self.matrix(&requirements, ["criterion", "requirement"])),
            ("Mutants", self.matrix(&mutants, ["operator", "fault"])),
            ("Tests", self.pictures()),
            ("Inputs", self.provenance()),
        ];
        let sections = sections.iter().filter(|(_, body)| !body.is_empty());
        let links = sections.clone().map(|(title, _)| format!("<a href=\"#{title}\">{title}</a>"));
        let bodies = sections
            .map(|(title, body)| format!("<section id={title}><h2>{title}</h2>\n{body}\n</section>\n"));
        let title = escaped(self.steps.join(" → "));
        format!(
            "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n\
             <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
             <title>Qualification of {title}</title>\n<style>\n{}</style>\n\
             <header><h1>Qualification of {title}</h1><nav>{}</nav></header>\n{}</html>\n",
            include_str!("page.css"),
            String::from_iter(links),
            String::from_iter(bodies)
        )
    }
}
