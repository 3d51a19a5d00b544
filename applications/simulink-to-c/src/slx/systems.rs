//! Walks the systems of a file, and of the models that it refers to, and lists their blocks.

use super::archive::{File, children, model_name};
use super::configuration::Configuration;
use super::masks::Mask;
use super::matlab::Variable;
use super::settings::{Settings, written};
use super::sheet::{Block, MAX_BLOCKS, NOTHING, Sheet, System, THROUGH};
use super::variables;
use crate::Problem;
use crate::validity::step;
use roxmltree::Node;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

const MAX_DEPTH: usize = 200;

/// The blocks that only show, check or end a signal, or that are only text.
const SINKS: [&str; 11] = [
    "Assertion",
    "CustomCallbackButton",
    "Display",
    "Record",
    "Scope",
    "Terminator",
    "ToFile",
    "ToWorkspace",
    "simulink/Model-Wide Utilities/DocBlock",
    "simulink/Model-Wide Utilities/Model Info",
    "simulink/Sinks/XY Graph",
];

/// One use of a file.
struct Source<'x> {
    file: &'x File<'x>,
    defaults: HashMap<&'x str, Rc<[(&'x str, &'x str)]>>,
    /// The parts that have been read, since each is of one system.
    seen: HashSet<&'x str>,
    /// Its first system.
    root: usize,
    configuration: Configuration<'x>,
}

struct Reader<'x> {
    files: &'x [File<'x>],
    /// The user's variables.
    workspace: Vec<Variable>,
    /// By file, those that come with it.
    provided: HashMap<&'x str, Vec<Variable>>,
    sheet: Sheet<'x>,
}

pub fn sheet<'x>(files: &'x [File<'x>], workspace: Vec<Variable>) -> Result<Sheet<'x>, Problem> {
    let (mut sheet, mut provided, assigned) =
        (Sheet::default(), HashMap::new(), variables::of_callbacks(files));
    for file in files {
        let mut warn = |message: &str| sheet.warnings.push(Problem::new(&step(file.name), message));
        if !["", "UseLocalSettings", "Off"].contains(&file.parameter("DataTypeOverride")) {
            return Err(Problem::new(
                &step(file.name),
                "overriding the data types of a model is unsupported",
            ));
        } else if Configuration::of(file).is_elsewhere {
            warn("its configuration is a reference, which is not read, so Simulink's defaults are assumed");
        }
        // A model's own workspace could hide any of them.
        let variables = match file.parameter("DataDictionary") {
            _ if file.has_workspace() => Vec::new(),
            "" => assigned.clone(),
            _ => variables::of_dictionary(file).unwrap_or_else(|| {
                warn("its data dictionary is no compressed .sldd file in the same folder, so it is not read");
                Vec::new()
            }),
        };
        provided.insert(file.name, variables);
    }
    let mut reader = Reader { files, workspace, provided, sheet };
    reader.model(&files[0], None, reader.variables(&files[0]).into(), 0)?;
    reader.sheet.join_tags();
    reader.sheet.unroll();
    Ok(reader.sheet)
}

fn kind(settings: &Settings<'_>) -> String {
    let kind = match (settings.text("Commented"), settings.block_type) {
        ("on", _) => NOTHING.into(),
        (_, "SubSystem") if settings.text("SimViewingDevice") == "on" => NOTHING.into(),
        ("through", _) => THROUGH.into(),
        (_, "Reference") => Vec::from_iter(settings.text("SourceBlock").split_whitespace()).join(" "),
        (_, other) => other.into(),
    };
    if SINKS.contains(&&*kind) { NOTHING.into() } else { kind }
}

/// The outputs of a block that must resolve to a signal object, or that hold one with an initial value.
fn objects(block: Node<'_, '_>, settings: &Settings<'_>) -> Vec<usize> {
    let is_sign = |(name, value): (&str, &str)| {
        (name, value) == ("MustResolveToSignalObject", "on") || name == "InitialValue" && !value.is_empty()
    };
    let ports = children(block, "PortProperties").chain([block]).flat_map(|holder| children(holder, "Port"));
    let numbers = ports.filter(|port| port.descendants().flat_map(written).any(is_sign)).map(|port| {
        let number = written(port).find(|(name, _)| *name == "PortNumber").map(|(_, number)| number);
        number
            .or(port.attribute("Index"))
            .and_then(|number| number.parse().ok())
            .unwrap_or(1_usize)
            .saturating_sub(1)
    });
    numbers.chain((settings.text("MustResolveToSignalObject") == "on").then_some(0)).collect()
}

impl<'x> Reader<'x> {
    /// The user's variables hide those that come with a file.
    fn variables(&self, file: &File<'_>) -> Vec<Variable> {
        self.provided.get(file.name).into_iter().flatten().chain(&self.workspace).cloned().collect()
    }

    fn model(
        &mut self,
        file: &'x File<'x>,
        block: Option<usize>,
        scope: Rc<[Variable]>,
        depth: usize,
    ) -> Result<(), Problem> {
        let (root, configuration) = (self.sheet.systems.len(), Configuration::of(file));
        let mut source =
            Source { file, defaults: file.defaults(), seen: HashSet::new(), root, configuration };
        self.system(&mut source, file.root()?, block, scope, depth)
    }

    fn system(
        &mut self,
        source: &mut Source<'x>,
        node: Node<'x, 'x>,
        holder: Option<usize>,
        scope: Rc<[Variable]>,
        depth: usize,
    ) -> Result<(), Problem> {
        let path = holder.map_or(step(source.file.name), |holder| self.sheet.blocks[holder].path.clone());
        if depth > MAX_DEPTH || self.sheet.blocks.len() > MAX_BLOCKS {
            let message = format!(
                "the model has more than {MAX_DEPTH} levels or {MAX_BLOCKS} blocks, which is the limit"
            );
            return Err(Problem::new(&path, message));
        }
        let node = match node.attribute("Ref").map(|name| (name, source.file.system(name))) {
            None => node,
            Some((name, Some(part))) if source.seen.insert(name) => part,
            Some((name, Some(_))) => {
                return Err(Problem::new(&path, format!("the file uses the system {name} twice")));
            }
            Some((name, None)) => {
                return Err(Problem::new(&path, format!("the file lacks the system {name}")));
            }
        };
        let system = self.sheet.systems.len();
        let (model, configuration) = (source.root, source.configuration);
        self.sheet.systems.push(System { block: holder, model, configuration, ..System::default() });
        holder.into_iter().for_each(|holder| self.sheet.blocks[holder].inner = Some(system));
        let variants = holder.filter(|holder| self.sheet.blocks[*holder].settings.text("Variant") == "on");
        let (mut ids, mut members) = (HashMap::new(), Vec::new());
        for each in children(node, "Block") {
            let index = self.block(source, each, system, &path, &scope);
            if each.attribute("SID").is_some_and(|id| ids.insert(id, index).is_some()) {
                return Err(Problem::new(&self.sheet.blocks[index].path, "another block has the same SID"));
            }
            members.push(index);
            variants.into_iter().for_each(|variants| self.sheet.choose(index, variants));
            self.enter(source, each, index, depth + 1)?;
        }
        let mut joined = self.ports(system, &members);
        joined = joined
            .and_then(|()| children(node, "Line").try_for_each(|line| self.sheet.join(line, &ids, &path)));
        self.sheet.faults.extend(joined.err());
        variants.into_iter().for_each(|variants| self.sheet.join_choice(variants, system, &members));
        Ok(())
    }

    fn block(
        &mut self,
        source: &Source<'x>,
        node: Node<'x, 'x>,
        system: usize,
        path: &str,
        scope: &Rc<[Variable]>,
    ) -> usize {
        let (name, mask) =
            (node.attribute("Name").unwrap_or_default(), Mask::of(node, children(node, "System").next()));
        let defaults = source.defaults.get(node.attribute("BlockType").unwrap_or_default()).cloned();
        let settings = Settings::new(node, defaults, mask.scope(scope).map_or(scope.clone(), Rc::from));
        let kind = kind(&settings);
        let code = mask.has_code.then(|| "a mask with initialization code is unsupported".into());
        let refusal =
            settings.check_restrictions().err().or(code).filter(|_| kind != NOTHING && kind != THROUGH);
        let (path, inputs) = (format!("{path}/{}", step(name)), Default::default());
        let (objects, inner, iteration) = (objects(node, &settings), None, None);
        self.sheet.blocks.push(Block {
            kind,
            name,
            path,
            settings,
            file: source.file,
            element: node,
            system,
            inner,
            refusal,
            inputs,
            objects,
            iteration,
        });
        self.sheet.blocks.len() - 1
    }

    /// Reads the system inside a block, if it has one.
    fn enter(
        &mut self,
        source: &mut Source<'x>,
        node: Node<'x, 'x>,
        index: usize,
        depth: usize,
    ) -> Result<(), Problem> {
        let Block { kind, settings, path, refusal: None, .. } = &self.sheet.blocks[index] else {
            return Ok(());
        };
        if kind == "SubSystem" {
            let inner = children(node, "System")
                .next()
                .ok_or_else(|| Problem::new(path, "this subsystem has no content"))?;
            self.system(source, inner, Some(index), settings.scope.clone(), depth)?;
        } else if kind == "ModelReference" {
            match self.referred(settings) {
                Ok((file, scope)) => self.model(file, Some(index), scope, depth)?,
                Err(refusal) => self.sheet.blocks[index].refusal = Some(refusal),
            }
        }
        Ok(())
    }

    /// The file that a Model block names, with the variables in it: the user's, unless it has its own, and its arguments.
    fn referred(&self, settings: &Settings<'x>) -> Result<(&'x File<'x>, Rc<[Variable]>), String> {
        let name = settings.text("ModelNameDialog");
        let file = self.files.iter().find(|file| Some(file.name) == model_name(name));
        let file = file.ok_or(format!("the model `{}` is no .slx file in the same folder", step(name)))?;
        let mut scope = self.variables(file);
        scope.extend(file.has_workspace().then(Variable::default));
        for name in
            settings.text("ParameterArgumentNames").split(',').map(str::trim).filter(|name| !name.is_empty())
        {
            scope.push(Variable {
                name: name.into(),
                value: Some(settings.array(name)?),
                ..Variable::default()
            });
        }
        Ok((file, scope.into()))
    }

    fn ports(&mut self, system: usize, members: &[usize]) -> Result<(), Problem> {
        // Several bus element ports can read one input of a subsystem.
        let mut read = HashSet::new();
        for &index in members.iter().filter(|_| system > 0) {
            let block = &mut self.sheet.blocks[index];
            if block.kind == "Inport" && block.settings.is_bus_element_port() && !read.insert(block.port()) {
                block.kind = "InportShadow".into();
            }
        }
        let blocks = &self.sheet.blocks;
        let of = |kinds: &[&str]| {
            Vec::from_iter(members.iter().copied().filter(|index| kinds.contains(&&*blocks[*index].kind)))
        };
        let numbered = |kind| {
            let mut ports = of(&[kind]);
            ports.sort_by_cached_key(|index| blocks[*index].port());
            match (1..).zip(&ports).find(|(number, index)| blocks[**index].port() != Some(*number)) {
                Some((number, &index)) => {
                    let own = blocks[index].settings.text("Port");
                    Err(Problem::new(
                        &blocks[index].path,
                        format!("its port number is {own}, where {number} is next"),
                    ))
                }
                None => Ok(ports),
            }
        };
        let only = |kinds| match of(kinds)[..] {
            [_, second, ..] => Err(Problem::new(&blocks[second].path, "its system has another such port")),
            ref ports => Ok(ports.first().copied()),
        };
        let own = &mut self.sheet.systems[system];
        (own.enable, own.trigger) = (only(&["EnablePort", "ActionPort"])?, only(&["TriggerPort"])?);
        (own.inports, own.outports) = (numbered("Inport")?, numbered("Outport")?);
        for shadow in of(&["InportShadow"]) {
            let block = &self.sheet.blocks[shadow];
            let inport =
                block.port().and_then(|port| self.sheet.systems[system].inports.get(port.checked_sub(1)?));
            self.sheet.feed(
                shadow,
                *inport.ok_or_else(|| Problem::new(&block.path, "no Inport has its port number"))?,
            );
        }
        Ok(())
    }
}
