//! Walks the systems of a file, and joins their blocks as their lines say.

use super::matlab::{self, Array};
use super::settings::{Settings, written};
use super::{DEFAULTS, DIAGRAM, SYSTEMS, blocks};
use crate::Problem;
use crate::diagram::{Block, Diagram, Element, Input, Model, SubSystem};
use crate::validity::step;
use backchain::prelude::*;
use roxmltree::{Document, Node};
use std::collections::{HashMap, HashSet};

const MAX_DEPTH: usize = 200;

type Parts<'x> = HashMap<&'x str, Document<'x>>;
/// By block type, the file's default parameters.
type Defaults<'x> = HashMap<&'x str, Vec<(&'x str, &'x str)>>;

/// What lines can join of a block or a subsystem, by port number.
#[derive(Default)]
struct Ends {
    path: String,
    inputs: Vec<Input>,
    outputs: Vec<Block>,
}

struct Reader<'x> {
    parts: &'x Parts<'x>,
    defaults: &'x Defaults<'x>,
    model: Model,
    workspace: Vec<(String, Option<Array>)>,
    /// The parts that have been read, since each is of one system.
    seen: HashSet<&'x str>,
    /// The first sample time that a block declared.
    rate: Option<String>,
    blocks: i64,
}

fn children<'x>(element: Node<'x, 'x>, tag: &'static str) -> impl Iterator<Item = Node<'x, 'x>> {
    element.children().filter(move |child| child.has_tag_name(tag))
}

fn problem(path: &str, message: impl Into<String>) -> Problem {
    Problem { path: path.into(), message: message.into() }
}

pub fn diagram<'x>(parts: &'x Parts<'x>, root: Node<'x, 'x>, name: &str) -> Result<Model, Problem> {
    let holders =
        [DEFAULTS, DIAGRAM].into_iter().filter_map(|part| parts.get(part)).flat_map(Document::descendants);
    let entries = holders
        .filter(|node| node.has_tag_name("BlockParameterDefaults"))
        .flat_map(|all| children(all, "Block"));
    let defaults = &entries
        .filter_map(|entry| Some((entry.attribute("BlockType")?, written(entry).collect())))
        .collect();
    let (model, workspace, seen) = Default::default();
    let mut reader = Reader { parts, defaults, model, workspace, seen, rate: None, blocks: 0 };
    let diagram = Diagram::new(&mut reader.model);
    diagram.set_name(&mut reader.model, name);
    for element in reader.system(root, &step(name), 0)?.0 {
        diagram.add_elements(&mut reader.model, element);
    }
    Ok(reader.model)
}

impl<'x> Reader<'x> {
    /// The element that holds a system's blocks, which may be a part of its own.
    fn content(&mut self, system: Node<'x, 'x>, path: &str) -> Result<Node<'x, 'x>, Problem> {
        let Some(name) = system.attribute("Ref") else { return Ok(system) };
        match self.parts.get(&*format!("{SYSTEMS}{name}.xml")) {
            Some(part) if self.seen.insert(name) => Ok(part.root_element()),
            Some(_) => Err(problem(path, format!("the file uses the system {name} twice"))),
            None => Err(problem(path, format!("the file lacks the system {name}"))),
        }
    }

    /// A system's elements, with its ports last and in order, and the ends that those give it.
    fn system(
        &mut self,
        system: Node<'x, 'x>,
        path: &str,
        depth: usize,
    ) -> Result<(Vec<Element>, Ends), Problem> {
        let system = self.content(system, path)?;
        let (mut elements, mut ports, mut by_id) = (Vec::new(), Vec::new(), HashMap::new());
        let (mut all, mut outside) = (Vec::new(), Ends { path: path.into(), ..Ends::default() });
        for node in children(system, "Block") {
            let name = node.attribute("Name").unwrap_or_default();
            let path = format!("{path}/{}", step(name));
            let (element, ends) =
                match self.block(node, depth > 0).map_err(|message| problem(&path, message))? {
                    None => self.subsystem(node, &path, depth + 1)?,
                    Some((block, None)) => (
                        block.into(),
                        Ends { path, inputs: block.inputs(&self.model).collect(), outputs: vec![block] },
                    ),
                    Some((block, Some(number))) => {
                        let is_output = node.attribute("BlockType") == Some("Outport");
                        ports.push((is_output, number, block, path.clone()));
                        let inputs = block.inputs(&self.model).filter(|_| is_output).collect();
                        (
                            block.into(),
                            Ends { path, inputs, outputs: Vec::from_iter((!is_output).then_some(block)) },
                        )
                    }
                };
            element.set_name(&mut self.model, name);
            elements.extend(element.cast::<crate::diagram::Port>(&self.model).is_none().then_some(element));
            if node.attribute("SID").is_some_and(|id| by_id.insert(id, all.len()).is_some()) {
                return Err(problem(&ends.path, "another block has the same SID"));
            }
            all.push(ends);
        }
        ports.sort_by_key(|&(is_output, number, ..)| (is_output, number));
        for (index, (is_output, number, block, path)) in ports.iter().enumerate() {
            let expected = index + 1 - if *is_output { ports.partition_point(|port| !port.0) } else { 0 };
            if *number != expected {
                return Err(problem(path, format!("its port number is {number}, where {expected} is next")));
            }
            match is_output {
                true => outside.outputs.push(*block),
                false => outside.inputs.extend(block.inputs(&self.model)),
            }
            elements.push((*block).into());
        }
        children(system, "Line")
            .try_for_each(|line| self.line(line, path, |id| by_id.get(id).map(|&index| &all[index])))?;
        for ends in &all {
            if let Some(open) = ends.inputs.iter().position(|input| input.source(&self.model).is_none()) {
                return Err(problem(
                    &ends.path,
                    format!("its input port {} is open: no line is connected to it", open + 1),
                ));
            }
        }
        Ok((elements, outside))
    }

    /// A block, with its number if it is a port. `None` for a subsystem.
    fn block(
        &mut self,
        node: Node<'x, 'x>,
        is_nested: bool,
    ) -> Result<Option<(Block, Option<usize>)>, String> {
        let defaults = self.defaults.get(node.attribute("BlockType").unwrap_or_default());
        let settings = Settings::new(node, defaults.map_or(&[], Vec::as_slice), &self.workspace);
        let block = (settings.block_type != "SubSystem")
            .then(|| blocks::block(&mut self.model, &settings, is_nested));
        let block = block.transpose()?;
        settings.check_restrictions()?;
        if let Some(rate) = settings.rate()
            && let first = self.rate.get_or_insert_with(|| rate.clone())
            && *first != rate
        {
            return Err(format!(
                "its SampleTime is {rate} and another block's is {first}; several rates are unsupported"
            ));
        }
        let Some(block) = block else { return Ok(None) };
        self.blocks += 1;
        block.set_number(&mut self.model, self.blocks);
        let is_port = matches!(settings.block_type, "Inport" | "Outport");
        Ok(Some((block, is_port.then(|| settings.read("Port", |text| text.parse().ok())).transpose()?)))
    }

    fn subsystem(
        &mut self,
        node: Node<'x, 'x>,
        path: &str,
        depth: usize,
    ) -> Result<(Element, Ends), Problem> {
        if depth > MAX_DEPTH {
            return Err(problem(
                path,
                format!("subsystems are nested more than {MAX_DEPTH} deep, which is the limit"),
            ));
        }
        let inner =
            children(node, "System").next().ok_or_else(|| problem(path, "this subsystem has no content"))?;
        let (outer, mask) = (self.workspace.len(), children(node, "Mask").next());
        if mask.iter().flat_map(|mask| children(*mask, "Initialization")).any(|code| code.has_children()) {
            return Err(problem(path, "a mask with initialization code is unsupported"));
        }
        for variable in mask.iter().flat_map(|mask| children(*mask, "MaskParameter")) {
            let text = children(variable, "Value").find_map(|value| value.text());
            let text = text.filter(|_| variable.attribute("Type") == Some("edit"));
            let value = text.and_then(|text| matlab::evaluate(text, &self.workspace[..outer]));
            self.workspace.push((variable.attribute("Name").unwrap_or_default().into(), value));
        }
        let (elements, ends) = self.system(inner, path, depth)?;
        self.workspace.truncate(outer);
        let subsystem = SubSystem::new(&mut self.model);
        for element in elements {
            subsystem
                .add_elements(&mut self.model, element)
                .map_err(|cause| problem(path, cause.to_string()))?;
        }
        Ok((subsystem.into(), ends))
    }

    /// Joins a line's source to the end of each of its branches. A line with no source joins nothing.
    fn line<'e>(
        &mut self,
        line: Node<'x, 'x>,
        path: &str,
        find: impl Fn(&str) -> Option<&'e Ends>,
    ) -> Result<(), Problem> {
        let end = |text: &str, side: &str| {
            let (id, port) = text.split_once('#').unwrap_or((text, ""));
            let ends = find(id)
                .ok_or_else(|| problem(path, format!("a line ends at `{text}`, which is no block here")))?;
            let number =
                port.strip_prefix(side).and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
            let count = if side == "in:" { ends.inputs.len() } else { ends.outputs.len() };
            let missing =
                || problem(&ends.path, format!("a line ends at its port `{port}`, which it does not have"));
            Ok::<_, Problem>((ends, number.filter(|number| *number < count).ok_or_else(missing)?))
        };
        let Some((_, source)) = written(line).find(|(name, _)| *name == "Src") else { return Ok(()) };
        let source = end(source, "out:").map(|(ends, port)| ends.outputs[port])?;
        for (_, target) in line.descendants().flat_map(written).filter(|(name, _)| *name == "Dst") {
            let (ends, port) = end(target, "in:")?;
            if ends.inputs[port].source(&self.model).is_some() {
                return Err(problem(&ends.path, format!("two lines end at its input port {}", port + 1)));
            }
            ends.inputs[port].set_source(&mut self.model, source);
        }
        Ok(())
    }
}
