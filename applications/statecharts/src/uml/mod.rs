//! Reads a `.uml` file as one chart for each instance, and refuses what is outside the subset.

mod activities;
mod bars;
mod behaviours;
mod data;
mod inheritance;
mod instances;
mod machines;
mod metamodel;
mod methods;
mod names;
mod pending;
mod rivals;
mod transitions;
mod triggers;

use crate::instance::interned;
use crate::translation::chart;
use crate::{Error, Mailboxes, Result};
use backchain::ObjId;
use backchain::dynamic::{Format, Loader};
use backchain::prelude::*;
use instances::Instance;
use metamodel::NAMESPACE;
pub use metamodel::uml;
use std::collections::HashMap;
use std::path::Path;

/// Reads a file that Papyrus or Eclipse UML2 saved. An error lists all that is refused, one to a line.
pub fn read(path: &Path, mailboxes: &Mailboxes) -> Result<chart::Model> {
    let source = load(path)?;
    let instances = instances::of(&source);
    if instances.iter().all(|instance| instance.machine.is_none()) {
        return Err(Error::Model(format!("{}: there is no state machine", path.display())));
    }
    let names = names::of_transitions(&source);
    let (mut charts, mut refusals) = (chart::Model::new(), Vec::new());
    for instance in &instances {
        let chart = chart::Chart::new(&mut charts);
        let mut reader = Reader {
            source: &source,
            instances: &instances,
            instance,
            mailboxes,
            names: &names,
            out: &mut charts,
            chart,
            events: HashMap::new(),
            refusals: &mut refusals,
        };
        reader.read();
    }
    if !refusals.is_empty() {
        return Err(Error::Model(refusals.join("\n")));
    }
    let is_received = |name: &str| chart::Event::all(&charts).any(|event| event.name(&charts) == name);
    match mailboxes.ranks.keys().find(|name| !is_received(name)) {
        Some(name) => {
            Err(Error::Model(format!("a rank is given to `{name}`, which is no event of the model")))
        }
        None => Ok(charts),
    }
}

/// Loads a file, taking every version of UML's namespace as one.
pub fn load(path: &Path) -> Result<uml::Model> {
    let loader = Loader::new().skip_unknown();
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let declared = text.split("xmlns:uml=\"").nth(1).and_then(|rest| rest.split('"').next());
    let Some(other) = declared.filter(|&namespace| namespace != NAMESPACE) else {
        return Ok(uml::Model::load_with(&loader, path)?);
    };
    let text = text.replace(&format!("xmlns:uml=\"{other}\""), &format!("xmlns:uml=\"{NAMESPACE}\""));
    let model = loader.parse(uml::Model::metamodel().schema.clone(), Format::Xmi, &text);
    let model = model.map_err(|mut error| {
        error.file = path.into();
        backchain::Error::from(error)
    })?;
    Ok(uml::Model::from_dynamic(model)?)
}

/// What is said of an element, after its kind, name and line.
fn remark(source: &uml::Model, element: impl Into<ObjId>, text: &str) -> String {
    let id = element.into();
    let kind = &source.schema()[source.class_of(id)].name;
    let name = uml::NamedElement::from_id(source, id).map(|named| named.name(source));
    let name = name.filter(|name| !name.is_empty()).or(source.xmi_id(id)).unwrap_or("unnamed");
    let line = source.line(id).map(|line| format!(" on line {line}")).unwrap_or_default();
    format!("{kind} `{name}`{line}: {text}")
}

/// Writes the chart of one instance.
struct Reader<'a> {
    source: &'a uml::Model,
    instances: &'a [Instance],
    instance: &'a Instance,
    mailboxes: &'a Mailboxes,
    names: &'a HashMap<ObjId, String>,
    out: &'a mut chart::Model,
    chart: chart::Chart,
    /// What the instance receives, by name.
    events: HashMap<String, chart::Event>,
    refusals: &'a mut Vec<String>,
}

impl Reader<'_> {
    fn read(&mut self) {
        let chart = self.chart;
        chart.set_name(self.out, &self.instance.name);
        chart.set_capacity(self.out, self.mailboxes.capacity.into());
        chart.set_policy(self.out, self.mailboxes.policy);
        chart.set_rejects(self.out, self.mailboxes.rejects);
        self.attributes();
        self.operations();
        self.receptions();
        self.outputs();
        let start = self.instance.machine.and_then(|machine| self.machine(machine));
        let start = start.unwrap_or_else(|| self.vertex("", chart::Kind::Final));
        chart.set_start(self.out, start);
    }

    /// Notes why the model gives no tests. Reading goes on, so as to find every such reason.
    fn refuse(&mut self, element: impl Into<ObjId>, why: &str) {
        interned(self.refusals, remark(self.source, element, why));
    }

    fn warn(&mut self, element: impl Into<ObjId>, what: &str) {
        self.chart.add_warnings(self.out, &remark(self.source, element, what));
    }

    fn vertex(&mut self, name: &str, kind: chart::Kind) -> chart::Vertex {
        let vertex = chart::Vertex::new(self.out);
        vertex.set_name(self.out, name);
        vertex.set_kind(self.out, kind);
        self.chart.add_vertices(self.out, vertex);
        vertex
    }
}
