//! Reads the blocks and the lines of an `.slx` file, as they are.

use super::recordings::{self, Points};
use roxmltree::{Document, Node};
use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

type Texts = HashMap<String, String>;

#[derive(Default)]
pub struct Block {
    /// Its type, or the last step of its path in a library.
    pub kind: String,
    pub name: String,
    /// Its own, and the defaults of its file.
    pub parameters: Texts,
    pub mask: Texts,
    /// By port, such as `in:1` or `enable`: the block, its output from 0, and the line's name.
    pub lines: HashMap<String, (usize, usize, Option<String>)>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// What it plays, if it is the source in a Signal Builder.
    pub signals: Vec<Points>,
}

fn parts(path: &Path) -> Texts {
    let mut archive = zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap();
    let all = 0..archive.len();
    let part = |index| {
        let part = archive.by_index(index).unwrap();
        Some((String::from_utf8_lossy(part.name_raw()).into_owned(), std::io::read_to_string(part).ok()?))
    };
    all.filter_map(part).collect()
}

fn tagged<'x>(node: Node<'x, 'x>, tag: &str) -> Vec<Node<'x, 'x>> {
    node.children().filter(|child| child.has_tag_name(tag)).collect()
}

fn parameters(node: Node<'_, '_>) -> Texts {
    let all = [node].into_iter().chain(tagged(node, "InstanceData")).flat_map(|holder| tagged(holder, "P"));
    all.map(|each| (each.attribute("Name").unwrap().into(), each.text().unwrap_or_default().into())).collect()
}

struct Reader<'r> {
    path: &'r Path,
    parts: &'r Texts,
    defaults: HashMap<String, Texts>,
    blocks: &'r mut Vec<Block>,
}

impl Reader<'_> {
    /// The signals of the Signal Builder that has some system inside. Its Demux has an output for each.
    fn built(&self, system: Node<'_, '_>) -> Vec<Points> {
        let count = tagged(system, "Block").into_iter().find_map(|block| parameters(block).remove("Outputs"));
        let mut archive = zip::ZipArchive::new(std::fs::File::open(self.path).unwrap()).unwrap();
        let mut bytes = Vec::new();
        archive.by_name("simulink/bdmxdata.mat").unwrap().read_to_end(&mut bytes).unwrap();
        recordings::built(&bytes, count.unwrap().parse().unwrap())
    }

    fn system(&mut self, system: Node<'_, '_>, parent: usize) {
        if let Some(name) = system.attribute("Ref") {
            let part = Document::parse(&self.parts[&format!("simulink/systems/{name}.xml")]).unwrap();
            return self.system(part.root_element(), parent);
        }
        let mut ids = HashMap::new();
        for node in tagged(system, "Block") {
            let (index, ty) = (self.blocks.len(), node.attribute("BlockType").unwrap());
            let mut all = self.defaults.get(ty).cloned().unwrap_or_default();
            all.extend(parameters(node));
            let kind =
                all.get("SourceBlock").map_or(ty, |path| path.rsplit('/').next().unwrap()).replace('\n', " ");
            let masked = tagged(node, "Mask").into_iter().flat_map(|mask| tagged(mask, "MaskParameter"));
            let mask = masked.filter_map(|each| {
                let value = tagged(each, "Value").first()?.text()?;
                let options = each.descendants().filter(|inner| inner.has_tag_name("Option"));
                let choice = (1..).zip(options).find(|(_, option)| option.text() == Some(value));
                Some((
                    each.attribute("Name")?.into(),
                    choice.map_or(value.into(), |(place, _)| format!("{place}")),
                ))
            });
            let (name, referred) =
                (node.attribute("Name").unwrap().into(), all.get("ModelNameDialog").cloned());
            let signals = if all.contains_key("SigBuilderData") { self.built(system) } else { Vec::new() };
            self.blocks.push(Block {
                signals,
                kind,
                name,
                parameters: all,
                mask: mask.collect(),
                parent: Some(parent),
                ..Block::default()
            });
            self.blocks[parent].children.push(index);
            ids.insert(node.attribute("SID").unwrap(), index);
            tagged(node, "System").into_iter().for_each(|inner| self.system(inner, index));
            referred.into_iter().for_each(|name| {
                _ = read(&self.path.with_file_name(name).with_extension("slx"), self.blocks, index)
            });
        }
        for line in tagged(system, "Line") {
            let own = parameters(line);
            let Some((source, port)) = own.get("Src").and_then(|end| end.split_once("#out:")) else {
                continue;
            };
            let start = (ids[source], port.parse::<usize>().unwrap() - 1, own.get("Name").cloned());
            for end in line.descendants().filter(|each| each.attribute("Name") == Some("Dst")) {
                let (reader, port) = end.text().unwrap().split_once('#').unwrap();
                self.blocks[ids[reader]].lines.insert(port.into(), start.clone());
            }
        }
    }
}

/// What a file says of its whole model.
pub struct Model {
    /// The step of its solver, if that is fixed.
    pub fixed_step: Option<f64>,
    pub has_double_logic: bool,
    /// The expression for each variable of its dictionary or its callback.
    pub definitions: Texts,
}

/// The arrays of `double` in a data dictionary, as MATLAB writes them.
fn dictionary(path: &Path) -> Texts {
    let parts = parts(path);
    let document = Document::parse(&parts["data/chunk0.xml"]).unwrap();
    let definition = |entry: Node<'_, '_>| {
        let is_array = |node: &Node<'_, '_>| {
            node.attribute("Name") == Some("Value") && node.attribute("Class") == Some("double")
        };
        let value = entry.descendants().find(is_array)?;
        let rows =
            value.attribute("Dimension").map_or(1, |text| text.split('*').next().unwrap().parse().unwrap());
        let numbers = Vec::from_iter(value.text()?.split(' '));
        let row = |row| Vec::from_iter(numbers.iter().copied().skip(row).step_by(rows)).join(" ");
        Some((
            parameters(entry).remove("Name")?,
            format!("[{}]", Vec::from_iter((0..rows).map(row)).join("; ")),
        ))
    };
    tagged(document.root_element(), "Object").into_iter().filter_map(definition).collect()
}

/// A variant object stands for its condition.
fn assignments(script: &str) -> Texts {
    let lines = script.lines().filter_map(|line| line.split([';', '%']).next()?.split_once('='));
    lines
        .map(|(name, text)| (name.trim().into(), text.replace("Simulink.Variant", "").replace('\'', "")))
        .collect()
}

/// Adds the blocks of a file under one.
pub fn read(path: &Path, blocks: &mut Vec<Block>, parent: usize) -> Model {
    let parts = parts(path);
    let names = ["blockdiagram", "bddefaults", "configSet0"].map(|name| format!("simulink/{name}.xml"));
    let documents =
        Vec::from_iter(names.iter().filter_map(|name| Some(Document::parse(parts.get(name)?).unwrap())));
    let all = || documents.iter().flat_map(Document::descendants);
    let stated = all()
        .filter(|node| node.has_tag_name("BlockParameterDefaults"))
        .flat_map(|holder| tagged(holder, "Block"));
    let defaults =
        stated.map(|entry| (entry.attribute("BlockType").unwrap().into(), parameters(entry))).collect();
    Reader { path, parts: &parts, defaults, blocks }
        .system(all().find(|node| node.has_tag_name("System")).unwrap(), parent);
    let setting = |name| all().find(|node| node.attribute("Name") == Some(name))?.text();
    let is_fixed = setting("SolverName").is_some_and(|name| name.starts_with("FixedStep"));
    let linked =
        setting("DataDictionary").map(|name| path.with_file_name(name)).filter(|file| file.is_file());
    Model {
        fixed_step: setting("FixedStep").and_then(|step| step.parse().ok()).filter(|_| is_fixed),
        has_double_logic: setting("BooleanDataType") == Some("off"),
        definitions: linked
            .map_or_else(|| assignments(setting("PreLoadFcn").unwrap_or_default()), |file| dictionary(&file)),
    }
}
