//! Models in files: XMI as EMF reads and writes it, and JSON in the form of emfjson.

mod atomic;
mod build;
mod fragment;
mod json_read;
mod json_write;
mod link;
mod loader;
mod spelling;
mod xmi_read;
mod xmi_write;
mod xml;

use std::fmt;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use atomic::{replace_file, write_file};
pub(crate) use fragment::Addresses;
pub use loader::Loader;
pub(crate) use spelling::extended;

use crate::{Model, Schema};

/// A file that cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct FileError {
    /// The file.
    pub file: PathBuf,
    /// The line of the fault, if it has one.
    pub line: Option<u32>,
    /// The cause.
    pub message: String,
}

impl FileError {
    /// A fault of a file as a whole.
    pub fn new(file: impl Into<PathBuf>, cause: impl fmt::Display) -> FileError {
        FileError { file: file.into(), line: None, message: cause.to_string() }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))?;
        write!(f, ": {}", self.message)
    }
}

/// A fault at a byte offset of the text being read.
struct Fault(usize, String);

/// The formats that hold a whole model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// XMI 2.
    Xmi,
    /// JSON, as emfjson has it.
    Json,
}

impl Format {
    /// JSON for `.json`, and XMI for any other extension.
    pub fn of(path: &Path) -> Format {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("json") => Format::Json,
            _ => Format::Xmi,
        }
    }

    /// How deeply objects may be nested in a file.
    pub const fn max_depth(self) -> usize {
        match self {
            Format::Xmi => 200_000,
            Format::Json => 2_000,
        }
    }

    fn check_depth(self, depth: usize) -> Result<(), String> {
        if depth < self.max_depth() {
            return Ok(());
        }
        Err(format!("objects are nested more than {} deep, which is the limit", self.max_depth()))
    }

    fn write(
        self,
        model: &Model,
        path: Option<&Path>,
        out: &mut (impl std::io::Write + std::io::Seek),
    ) -> std::io::Result<()> {
        match self {
            Format::Xmi => xmi_write::write(model, path, out),
            Format::Json => json_write::write(model, path, out),
        }
    }
}

impl Model {
    /// Reads a file, in the [format](Format::of) of its extension. [`Loader`] has the options.
    pub fn load(schema: Arc<Schema>, path: impl AsRef<Path>) -> Result<Model, FileError> {
        Loader::new().model(schema, path)
    }

    /// Reads text.
    pub fn parse(schema: Arc<Schema>, format: Format, text: &str) -> Result<Model, FileError> {
        Loader::new().parse(schema, format, text)
    }

    /// Writes the main document, in the [format](Format::of) of the extension. A failure leaves
    /// an existing file as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let path = path.as_ref();
        let document = &self.documents()[0];
        if document.skipped > 0
            && document.path.as_deref().map(loader::absolute) == Some(loader::absolute(path))
        {
            let cause = format!(
                "saving over this file would lose the {} parts that were skipped in loading it",
                document.skipped
            );
            return Err(FileError::new(path, cause));
        }
        replace_file(path, |file| Format::of(path).write(self, Some(path), file))
    }

    /// The main document as text.
    pub fn to_text(&self, format: Format) -> Result<String, FileError> {
        let mut out = Cursor::new(Vec::new());
        let fail = |cause: &dyn fmt::Display| FileError::new("<text>", cause);
        format.write(self, None, &mut out).map_err(|cause| fail(&cause))?;
        String::from_utf8(out.into_inner()).map_err(|cause| fail(&cause))
    }
}

/// The main document, in the form of the JSON files.
impl serde::Serialize for Model {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::Error;
        let text = self.to_text(Format::Json).map_err(S::Error::custom)?;
        let value: serde_json::Value = serde_json::from_str(&text).map_err(S::Error::custom)?;
        value.serialize(serializer)
    }
}

impl Model {
    /// The inverse of serialising, for any self-describing format.
    pub fn deserialize<'de, D: serde::Deserializer<'de>>(
        schema: Arc<Schema>,
        deserializer: D,
    ) -> Result<Model, D::Error> {
        let value: serde_json::Value = serde::Deserialize::deserialize(deserializer)?;
        Model::parse(schema, Format::Json, &value.to_string())
            .map_err(|error| serde::de::Error::custom(error.message))
    }
}
