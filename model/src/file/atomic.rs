//! Replaces a file in one step, so that a failure leaves the old one whole.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use super::FileError;

/// Has `write` fill a new file, which then takes the place and the permissions of the one at
/// `path`. A symbolic link is followed, and a device or a pipe is written to for as long as it is read.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), FileError> {
    let replace = || {
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            let mut device = File::create(path)?;
            let mut file = tempfile::tempfile()?;
            write(&mut file)?;
            file.rewind()?;
            return match io::copy(&mut file, &mut device) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
                _ => Ok(()),
            };
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        write(file.as_file_mut())?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(&path)?;
        Ok(())
    };
    replace().map_err(|cause| FileError::new(path, format!("cannot write: {cause}")))
}

/// [Replaces](replace_file) a file by some text.
pub fn write_file(path: impl AsRef<Path>, text: &str) -> Result<(), FileError> {
    replace_file(path.as_ref(), |file| file.write_all(text.as_bytes()))
}

/// Makes a folder, and those above it, unless they are there.
pub fn create_folder(path: &Path) -> Result<(), FileError> {
    std::fs::create_dir_all(path).map_err(|cause| FileError::new(path, cause))
}
