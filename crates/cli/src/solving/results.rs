//! The files that the solving verbs write. Each ends in a stamp, by which a later command knows that it may delete it.

use crate::console;
use backchain_analysis::Result;
use backchain_analysis::dynamic::{FileError, Format, Model, write_file};
use backchain_model::{FileGuard, create_folder};
use sha2::{Digest, Sha256};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const STAMP: &str = "<!-- result of backchain, stamp version 1, ";

fn stamped(xml: &str) -> String {
    let hash: String = Sha256::digest(xml)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{xml}{STAMP}{hash} -->\n")
}

/// Whether a file is a result that nobody has changed.
fn is_result(file: &Path) -> bool {
    let is_stamped = |text: String| text.rsplit_once(STAMP).is_some_and(|(xml, _)| stamped(xml) == text);
    file.symlink_metadata().is_ok_and(|there| there.is_file())
        && std::fs::read_to_string(file).is_ok_and(is_stamped)
}

fn remove(file: &Path) -> Result<()> {
    Ok(std::fs::remove_file(file).map_err(|cause| FileError::new(file, format!("cannot delete: {cause}")))?)
}

/// Writes a result that is XML.
pub fn write_xml(file: &Path, xml: &str) -> Result<()> {
    Ok(write_file(file, &stamped(xml))?)
}

/// Writes a model that the solver made, or the output of one.
pub fn write_model(file: &Path, model: &Model) -> Result<()> {
    match Format::of(file) {
        Format::Xmi => write_xml(file, &model.to_text(Format::Xmi)?),
        Format::Json => Ok(model.save(file)?),
    }
}

/// Sees to a file that this command had no need to write, and that could be taken for its result.
pub fn clear_stale(file: &Path) -> Result<()> {
    if is_result(file) {
        return remove(file);
    } else if file.is_file() {
        console::note(format_args!(
            "note: {} was there before, and is no result of this command",
            file.display()
        ));
    }
    Ok(())
}

/// Writes models as 1.xmi, 2.xmi and so on. The folder is made for the first.
pub struct Numbered<'p> {
    folder: &'p Path,
    pub files: Vec<PathBuf>,
}

impl<'p> Numbered<'p> {
    /// Deletes the results of an earlier command. Any other file with the name of a result is refused.
    pub fn open(folder: &'p Path) -> Result<Numbered<'p>> {
        let entries = match std::fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()),
        };
        let mut earlier = entries.map_err(|cause| FileError::new(folder, cause))?;
        earlier.retain(|file| {
            let number = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".xmi"));
            number.is_some_and(|number| number.parse::<usize>().is_ok() && !number.starts_with(['0', '+']))
        });
        earlier.sort();
        FileGuard::expect_free(&earlier)?;
        if let Some(foreign) = earlier.iter().find(|file| !is_result(file)) {
            let cause = "this would be taken for a result, and is not one as backchain wrote it; move it, or give another folder";
            return Err(FileError::new(foreign, cause).into());
        }
        earlier.iter().try_for_each(|file| remove(file))?;
        Ok(Numbered { folder, files: Vec::new() })
    }

    pub fn write(&mut self, model: &Model) -> Result<PathBuf> {
        let mut file = self.folder.to_owned();
        if !console::is_standard(self.folder) {
            create_folder(self.folder)?;
            file.push(format!("{}.xmi", self.files.len() + 1));
        }
        write_model(&file, model)?;
        self.files.push(file.clone());
        Ok(file)
    }
}
