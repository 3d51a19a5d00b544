//! Reads a `.uml` file as one chart for each instance, and refuses what is outside the subset.

mod behaviours;
mod data;
mod machines;
mod metamodel;
mod names;

use crate::translation::chart;
use crate::{Error, Mailboxes, Result};
use backchain::ObjId;
use backchain::dynamic::{Format, Loader};
use backchain::prelude::*;
use metamodel::{NAMESPACE, uml};
use std::collections::HashMap;
use std::path::Path;

/// Reads a file that Papyrus or Eclipse UML2 saved.
pub fn read(path: &Path, mailboxes: &Mailboxes) -> Result<chart::Model> {
    let source = load(path)?;
    let instances = instances(&source)?;
    if instances.iter().all(|instance| instance.machine.is_none()) {
        return Err(Error::Model(format!("{}: there is no state machine", path.display())));
    }
    let names = names::of_transitions(&source);
    let mut charts = chart::Model::new();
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
        };
        reader.read()?;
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
fn load(path: &Path) -> Result<uml::Model> {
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

/// An object of the running system.
struct Instance {
    name: String,
    class: uml::Class,
    machine: Option<uml::StateMachine>,
    declared: Option<uml::InstanceSpecification>,
}

/// The error for an element, with its kind, name and line.
fn refuse<T>(source: &uml::Model, element: impl Into<ObjId>, why: &str) -> Result<T> {
    let id = element.into();
    let kind = &source.schema()[source.class_of(id)].name;
    let name = uml::NamedElement::from_id(source, id).map(|named| named.name(source));
    let name = name.filter(|name| !name.is_empty()).or(source.xmi_id(id)).unwrap_or("unnamed");
    let line = source.line(id).map(|line| format!(" on line {line}")).unwrap_or_default();
    Err(Error::Model(format!("{kind} `{name}`{line}: {why}")))
}

fn machine_of(source: &uml::Model, class: uml::Class) -> Result<Option<uml::StateMachine>> {
    let behaviours = class.classifier_behavior(source).into_iter().chain(class.owned_behavior(source));
    let mut machines: Vec<uml::StateMachine> = behaviours.filter_map(|each| each.cast(source)).collect();
    machines.extend(class.cast::<uml::StateMachine>(source));
    machines.sort();
    machines.dedup();
    match machines[..] {
        [] | [_] => Ok(machines.pop()),
        _ => refuse(source, class, "a class with several state machines is not supported"),
    }
}

fn instances(source: &uml::Model) -> Result<Vec<Instance>> {
    let mut instances: Vec<Instance> = Vec::new();
    let (behaviours, classes): (Vec<_>, Vec<_>) =
        uml::Class::all(source).partition(|class| class.cast::<uml::Behavior>(source).is_some());
    let machines = behaviours.into_iter().filter(|class| class.cast::<uml::StateMachine>(source).is_some());
    for class in classes.into_iter().chain(machines) {
        let machine = machine_of(source, class)?;
        if instances.iter().any(|known| known.machine.is_some() && known.machine == class.cast(source)) {
            continue;
        }
        let mut declared: Vec<_> = uml::InstanceSpecification::all(source)
            .filter(|each| each.classifier(source).any(|classifier| classifier == class.into()))
            .map(Some)
            .collect();
        if declared.is_empty() && machine.is_some() {
            declared.push(None);
        }
        for declared in declared {
            let own = declared.map(|each| each.name(source)).filter(|name| !name.is_empty());
            let mut name = own.unwrap_or(class.name(source)).to_string();
            while name.is_empty() || instances.iter().any(|known| known.name == name) {
                name.push('_');
            }
            instances.push(Instance { name, class, machine, declared });
        }
    }
    Ok(instances)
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
    events: HashMap<&'a str, chart::Event>,
}

impl Reader<'_> {
    fn read(&mut self) -> Result<()> {
        let (chart, class) = (self.chart, self.instance.class);
        if class.generalization(self.source).len() > 0 {
            return refuse(self.source, class, "inheritance is not supported");
        }
        chart.set_name(self.out, &self.instance.name);
        chart.set_capacity(self.out, self.mailboxes.capacity.into());
        chart.set_policy(self.out, self.mailboxes.policy);
        chart.set_rejects(self.out, self.mailboxes.rejects);
        self.attributes()?;
        self.operations()?;
        self.outputs();
        let start = match self.instance.machine {
            Some(machine) => self.machine(machine)?,
            None => self.vertex("", chart::Kind::Final),
        };
        chart.set_start(self.out, start);
        Ok(())
    }

    fn vertex(&mut self, name: &str, kind: chart::Kind) -> chart::Vertex {
        let vertex = chart::Vertex::new(self.out);
        vertex.set_name(self.out, name);
        vertex.set_kind(self.out, kind);
        self.chart.add_vertices(self.out, vertex);
        vertex
    }

    /// The class and its machine, either of which may declare attributes and operations.
    fn declarers(&self) -> Vec<uml::Class> {
        let machine = self.instance.machine.map(uml::Class::from);
        [self.instance.class].into_iter().chain(machine.filter(|&own| own != self.instance.class)).collect()
    }
}
