//! Unpacks an `.slx` file, and the models that it refers to.

use super::settings::written;
use super::stored::Stored;
use crate::Problem;
use roxmltree::{Document, Node};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The most bytes of XML that a model may unpack to.
const MAX_BYTES: u64 = 512 << 20;

const DIAGRAM: &str = "simulink/blockdiagram.xml";
const DEFAULTS: &str = "simulink/bddefaults.xml";
const SYSTEMS: &str = "simulink/systems/";
const STORED: &str = "simulink/bdmxdata";
const CONFIGURATIONS: &str = "simulink/configSet";

pub struct Archive {
    path: PathBuf,
    pub name: String,
    /// The text of each part that describes the diagram, by its name in the archive.
    parts: HashMap<String, String>,
    has_workspace: bool,
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Problem {
    Problem::new(&path.display().to_string(), format!("cannot read: {cause}"))
}

pub fn children<'x>(element: Node<'x, 'x>, tag: &'static str) -> impl Iterator<Item = Node<'x, 'x>> {
    element.children().filter(move |child| child.has_tag_name(tag))
}

/// The model that the text of a `ModelNameDialog` names, if that is a plain name.
pub fn model_name(text: &str) -> Option<&str> {
    Some(text.strip_suffix(".slx").unwrap_or(text)).filter(|name| {
        !name.is_empty() && name.chars().all(|each| each.is_ascii_alphanumeric() || each == '_')
    })
}

fn unpack_one(path: &Path, room: &mut u64) -> Result<Archive, Box<dyn std::error::Error>> {
    let file = std::io::BufReader::new(std::fs::File::open(path)?);
    let mut archive = zip::ZipArchive::new(file).map_err(|cause| format!("it is no .slx file ({cause})"))?;
    let (mut parts, mut has_workspace) = (HashMap::new(), false);
    for index in 0..archive.len() {
        let part = archive.by_index(index)?;
        let name = String::from_utf8_lossy(part.name_raw()).trim_start_matches('/').to_owned();
        has_workspace |= name.to_lowercase().starts_with("simulink/modelworkspace");
        if [DIAGRAM, DEFAULTS, SYSTEMS, CONFIGURATIONS].iter().any(|start| name.starts_with(start))
            && name.ends_with(".xml")
        {
            let mut text = String::new();
            *room -= part.take(*room).read_to_string(&mut text).map_err(|cause| format!("{name}: {cause}"))?
                as u64;
            if *room == 0 {
                return Err(
                    format!("it unpacks to {} MB or more, which is the limit", MAX_BYTES >> 20).into()
                );
            }
            parts.insert(name, text);
        }
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
    Ok(Archive { path: path.into(), name, parts, has_workspace })
}

/// A file, and then those in its folder that it refers to, however indirectly.
pub fn unpack(path: &Path) -> Result<Vec<Archive>, Problem> {
    let (mut archives, mut paths, mut room) = (Vec::new(), vec![path.to_owned()], MAX_BYTES);
    while let Some(next) = paths.get(archives.len()) {
        let archive = unpack_one(next, &mut room).map_err(|cause| unreadable(next, cause))?;
        let mentions =
            archive.parts.values().flat_map(|text| text.split(r#"Name="ModelNameDialog">"#).skip(1));
        for name in mentions.filter_map(|rest| model_name(rest.split('<').next()?)) {
            let other = path.with_file_name(format!("{name}.slx"));
            if other.is_file() && !paths.contains(&other) {
                paths.push(other);
            }
        }
        archives.push(archive);
    }
    Ok(archives)
}

/// One part of an archive.
fn entry(path: &Path, name: &str) -> Option<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(std::io::BufReader::new(std::fs::File::open(path).ok()?)).ok()?;
    let mut bytes = Vec::new();
    archive.by_name(name).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// The parsed parts of an archive.
pub struct File<'x> {
    pub name: &'x str,
    has_workspace: bool,
    parts: HashMap<&'x str, Document<'x>>,
    path: &'x Path,
}

impl<'x> File<'x> {
    pub fn parse(archive: &'x Archive) -> Result<File<'x>, Problem> {
        let Archive { path, name, parts, has_workspace } = archive;
        let parsed = parts.iter().map(|(name, text)| {
            Ok((
                &**name,
                Document::parse(text).map_err(|cause| unreadable(path, format!("{name}: {cause}")))?,
            ))
        });
        let parts = parsed.collect::<Result<_, _>>()?;
        Ok(File { name, has_workspace: *has_workspace, parts, path })
    }

    pub fn part(&'x self, name: &str) -> Option<Node<'x, 'x>> {
        self.parts.get(name).map(Document::root_element)
    }

    /// The element that holds its root system.
    pub fn model(&'x self) -> Option<Node<'x, 'x>> {
        self.part(DIAGRAM)?.children().find(|model| children(*model, "System").next().is_some())
    }

    /// A parameter of the model itself, which may be in one of its groups of settings. Empty if it has none.
    pub fn parameter(&'x self, name: &str) -> &'x str {
        let holders = self.model().into_iter().flat_map(|model| model.children().chain([model]));
        holders.flat_map(written).find(|(known, _)| *known == name).map_or("", |(_, value)| value)
    }

    /// Whether it has variables of its own, which are not read.
    pub fn has_workspace(&'x self) -> bool {
        self.has_workspace
            || ["WSMATLABCode", "WSSourceFileName"].iter().any(|name| !self.parameter(name).is_empty())
    }

    /// The text of its data dictionary, if that is an archive in the same folder.
    pub fn dictionary(&'x self) -> Option<String> {
        let name = model_name(self.parameter("DataDictionary").strip_suffix(".sldd")?)?;
        String::from_utf8(entry(&self.path.with_file_name(format!("{name}.sldd")), "data/chunk0.xml")?).ok()
    }

    /// A MATLAB value, which has a part of its own in recent files, and is a variable of one part in older ones.
    pub fn stored(&self, name: &str) -> Option<Stored> {
        let part = |name: String| entry(self.path, &name);
        match part(format!("{STORED}/{name}.mxarray")) {
            Some(bytes) => Stored::read(&bytes, None),
            None => Stored::read(&part(format!("{STORED}.mat"))?, Some(name)),
        }
    }

    pub fn root(&'x self) -> Result<Node<'x, 'x>, Problem> {
        self.model()
            .and_then(|model| children(model, "System").next())
            .ok_or_else(|| unreadable(self.path, format!("it has no {DIAGRAM} with a system in it")))
    }

    /// The system that is a part of its own.
    pub fn system(&'x self, name: &str) -> Option<Node<'x, 'x>> {
        self.part(&format!("{SYSTEMS}{name}.xml"))
    }

    /// By block type, the default parameters that it states.
    pub fn defaults(&'x self) -> HashMap<&'x str, std::rc::Rc<[(&'x str, &'x str)]>> {
        let holders = [DEFAULTS, DIAGRAM]
            .into_iter()
            .filter_map(|part| self.parts.get(part))
            .flat_map(Document::descendants);
        let entries = holders
            .filter(|node| node.has_tag_name("BlockParameterDefaults"))
            .flat_map(|all| children(all, "Block"));
        entries.filter_map(|entry| Some((entry.attribute("BlockType")?, written(entry).collect()))).collect()
    }
}
