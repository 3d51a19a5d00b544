//! Writes `.slx` files from flat lists of blocks, and adds the ports that lines between systems need.

use backchain::patterns::Files;
use backchain::prelude::*;
use simulink_to_c::{Generator, diagram, problems, slx};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

#[derive(Clone, Default)]
pub struct Block {
    /// Its type, or its path in a library. The input of an EnablePort, a TriggerPort or an ActionPort is that of its subsystem.
    pub kind: &'static str,
    pub name: String,
    /// `Label` names the line from it, and `Object` has that resolve to a signal object. `Mask` is the code of a mask.
    /// The Outports that are added to a subsystem get its parameters.
    pub parameters: Vec<(&'static str, String)>,
    /// By input port, the index of the block that feeds it.
    pub inputs: Vec<usize>,
    /// The index of the subsystem that holds it.
    pub parent: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Sketch {
    pub blocks: Vec<Block>,
    /// Whether each system is a part of its own, as in recent files.
    pub is_split: bool,
    /// Whether each system lists its blocks from the last to the first.
    pub is_reversed: bool,
    /// The parameters of the model itself, and those of its configuration.
    pub parameters: Vec<(&'static str, &'static str)>,
    pub configuration: Vec<(&'static str, &'static str)>,
    /// Its binary parts. A parameter that starts with `bdmxdata:` refers to one.
    pub stored: Vec<(String, Vec<u8>)>,
}

/// By system and source, the ends of a line.
type Lines = BTreeMap<Option<usize>, BTreeMap<String, Vec<String>>>;

const OUTPUT: &str = "(output)";

impl Block {
    fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(known, _)| *known == name).map(|(_, value)| &**value)
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('\n', "&#xA;")
}

pub fn write_archive(path: &Path, parts: &[(String, String)]) {
    write_parts(path, parts.iter().map(|(name, text)| (format!("{name}.xml"), text.clone().into_bytes())));
}

fn write_parts(path: &Path, parts: impl Iterator<Item = (String, Vec<u8>)>) {
    let mut archive = zip::ZipWriter::new(std::fs::File::create(path).unwrap());
    for (name, bytes) in parts {
        archive.start_file(format!("simulink/{name}"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap();
}

impl Sketch {
    pub fn add(
        &mut self,
        kind: &'static str,
        name: &str,
        inputs: &[usize],
        parameters: &[(&'static str, &str)],
    ) -> usize {
        let parameters = parameters.iter().map(|&(name, value)| (name, value.into())).collect();
        self.blocks.push(Block { kind, name: name.into(), parameters, inputs: inputs.into(), parent: None });
        self.blocks.len() - 1
    }

    /// A stand-in for an output of a block that has several, from 1. It is not written.
    pub fn output(&mut self, block: usize, port: usize) -> usize {
        self.add(OUTPUT, "", &[block], &[("Port", &port.to_string())])
    }

    /// The subsystems around a block, innermost first.
    fn around(&self, block: usize) -> Vec<usize> {
        std::iter::successors(self.blocks[block].parent, |&inner| self.blocks[inner].parent).collect()
    }

    /// Adds a port to a subsystem, and gives its index and its number.
    fn port(&mut self, kind: &'static str, subsystem: usize) -> (usize, usize) {
        let number =
            1 + self.blocks.iter().filter(|each| each.kind == kind && each.parent == Some(subsystem)).count();
        let port = self.add(kind, &format!("{kind}{number}"), &[], &[("Port", &number.to_string())]);
        self.blocks[port].parent = Some(subsystem);
        let inherited = self.blocks[subsystem].parameters.clone();
        self.blocks[port]
            .parameters
            .extend(inherited.into_iter().filter(|(name, _)| kind == "Outport" && *name != "Mask"));
        (port, number)
    }

    fn route(&mut self) -> Lines {
        let mut lines = Lines::new();
        let mut join =
            |system, from: String, to| lines.entry(system).or_default().entry(from).or_default().push(to);
        for reader in 0..self.blocks.len() {
            for (input, source) in self.blocks[reader].inputs.clone().into_iter().enumerate() {
                let (source, mut from) = match &self.blocks[source] {
                    each @ Block { kind: OUTPUT, inputs, .. } => {
                        (inputs[0], format!("{}#out:{}", inputs[0], each.parameter("Port").unwrap()))
                    }
                    _ => (source, format!("{source}#out:1")),
                };
                let (reader, to) = match (self.blocks[reader].kind, self.blocks[reader].parent) {
                    (OUTPUT, _) => continue,
                    ("EnablePort", Some(holder)) => (holder, "enable".into()),
                    ("TriggerPort", Some(holder)) => (holder, "trigger".into()),
                    ("ActionPort", Some(holder)) => (holder, "ifaction".into()),
                    _ => (reader, format!("in:{}", input + 1)),
                };
                let (up, down) = (self.around(source), self.around(reader));
                for &left in up.iter().filter(|each| !down.contains(each)) {
                    let (port, number) = self.port("Outport", left);
                    join(
                        Some(left),
                        std::mem::replace(&mut from, format!("{left}#out:{number}")),
                        format!("{port}#in:1"),
                    );
                }
                for &entered in down.iter().rev().filter(|each| !up.contains(each)) {
                    let ((port, number), outer) = (self.port("Inport", entered), self.blocks[entered].parent);
                    join(
                        outer,
                        std::mem::replace(&mut from, format!("{port}#out:1")),
                        format!("{entered}#in:{number}"),
                    );
                }
                join(self.blocks[reader].parent, from, format!("{reader}#{to}"));
            }
        }
        lines
    }

    fn system(&self, system: Option<usize>, lines: &Lines, parts: &mut Vec<(String, String)>) -> String {
        let mut blocks = Vec::new();
        for (id, block) in
            self.blocks.iter().enumerate().filter(|(_, block)| block.parent == system && block.kind != OUTPUT)
        {
            let library = block.kind.contains('/').then(|| ("SourceBlock", block.kind.into()));
            let ty = library.as_ref().map_or(block.kind, |_| "Reference");
            let mut xml = format!(r#"<Block BlockType="{}" Name="{}" SID="{id}">"#, ty, escaped(&block.name));
            xml.extend(block.parameters.iter().chain(&library).map(|(name, value)| match *name {
                "Mask" => format!("<Mask><Initialization>{}</Initialization></Mask>", escaped(value)),
                _ if value.starts_with("bdmxdata:") => format!(r#"<P Name="{name}" Ref="{value}"/>"#),
                _ => format!(r#"<P Name="{name}">{}</P>"#, escaped(value)),
            }));
            let resolves =
                r#"<Port><P Name="PortNumber">1</P><P Name="MustResolveToSignalObject">on</P></Port>"#;
            xml.extend(block.parameter("Object").map(|_| resolves));
            xml.extend((block.kind == "SubSystem").then(|| self.system(Some(id), lines, parts)));
            blocks.push(xml + "</Block>\n");
        }
        if self.is_reversed {
            blocks.reverse();
        }
        let mut xml = format!("<System>{}", blocks.concat());
        for (from, ends) in lines.get(&system).into_iter().flatten() {
            let branch = |end: &String| format!(r#"<Branch><P Name="Dst">{end}</P></Branch>"#);
            let ends = match &ends[..] {
                [only] => format!(r#"<P Name="Dst">{only}</P>"#),
                all => format!(
                    "{}<Branch>{}</Branch>",
                    branch(&all[0]),
                    all[1..].iter().map(branch).collect::<String>()
                ),
            };
            let source = &self.blocks[from.split('#').next().unwrap().parse::<usize>().unwrap()];
            let name = String::from_iter(
                source.parameter("Label").map(|label| format!(r#"<P Name="Name">{label}</P>"#)),
            );
            xml += &format!("<Line>{name}<P Name=\"Src\">{from}</P>{ends}</Line>\n");
        }
        xml += "</System>";
        if !self.is_split {
            return xml;
        }
        let name = system.map_or("system_root".into(), |id| format!("system_{id}"));
        parts.push((format!("systems/{name}"), xml));
        format!(r#"<System Ref="{name}"/>"#)
    }

    pub fn write(&self, path: &Path) {
        let (mut routed, mut parts) = (self.clone(), Vec::new());
        let lines = routed.route();
        let root = routed.system(None, &lines, &mut parts);
        let [own, settings] = [&self.parameters, &self.configuration].map(|all| {
            String::from_iter(
                all.iter().map(|(name, value)| format!(r#"<P Name="{name}">{}</P>"#, escaped(value))),
            )
        });
        let listed = r#"<Info><ConfigSet PartName="/simulink/configSet0.xml" Active="true"/></Info>"#;
        parts.extend([
            (
                "blockdiagram".into(),
                format!("<ModelInformation><Model>{own}{root}</Model></ModelInformation>"),
            ),
            ("configSetInfo".into(), listed.into()),
            ("configSet0".into(), format!("<ConfigSet><Object>{settings}</Object></ConfigSet>")),
        ]);
        let texts = parts.into_iter().map(|(name, text)| (name + ".xml", text.into_bytes()));
        write_parts(path, texts.chain(self.stored.clone()));
    }

    /// The diagram that its file gives, and the code of that, which are both called `m`.
    pub fn generate(&self) -> (diagram::Model, Files) {
        let folder = tempfile::tempdir().unwrap();
        self.write(&folder.path().join("m.slx"));
        let model = slx::read(&folder.path().join("m.slx")).unwrap();
        assert_eq!(problems(&model).unwrap(), []);
        let files = Generator::generate(&model).unwrap();
        (model, files)
    }

    /// The example in Richa's thesis: `Out` is the scalar `In1` plus the previous value of the vector `In2`.
    pub fn thesis() -> Sketch {
        let mut sketch = Sketch::default();
        let first = sketch.add("Inport", "In1", &[], &[("OutDataTypeStr", "int16")]);
        let second = sketch.add(
            "Inport",
            "In2",
            &[],
            &[("OutDataTypeStr", "int16"), ("Port", "2"), ("PortDimensions", "2")],
        );
        let delay = sketch.add("UnitDelay", "Unit Delay 1", &[second], &[]);
        let sum = sketch.add("Sum", "Sum 1", &[first, delay], &[("SaturateOnIntegerOverflow", "on")]);
        sketch.add("Outport", "Out", &[sum], &[]);
        sketch
    }
}
