//! Replaces files in one step, so that a failure leaves the old ones whole.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tempfile::TempPath;

use super::guard::{is_standard, is_stream};
use super::uri::absolute;
use super::{FileError, FileGuard};

/// The temporary files that there are. Whoever makes one, or puts some in their places, holds the lock.
static TEMPORARY: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn temporary() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    TEMPORARY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end: deletes every temporary file, and has each thread that would write another wait
/// for ever. A batch that is being put in its place is finished first.
pub fn abandon_drafts() {
    // This very thread may hold the lock, if it has run out of memory.
    for _ in 0..2000 {
        if let Ok(paths) = TEMPORARY.try_lock() {
            paths.iter().for_each(|path| _ = std::fs::remove_file(path));
            return std::mem::forget(paths);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The entry of a temporary file in [`TEMPORARY`], for as long as it lives.
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        temporary().remove(&self.0);
    }
}

/// New contents, which are yet to take their place.
enum Draft {
    /// A file, and the one beside it that it replaces.
    Beside(Option<TempPath>, PathBuf, #[expect(dead_code, reason = "it is held until it is dropped")] Listed),
    /// What is to go to a device or a pipe.
    Stream(File),
}

/// Several files that are written together. None is replaced until all are ready.
#[derive(Default)]
pub struct Batch(Vec<(PathBuf, Draft)>);

fn unwritable(path: &Path, cause: io::Error) -> FileError {
    FileError::new(path, format!("cannot write: {cause}"))
}

impl Draft {
    fn new(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<Draft> {
        if is_stream(path) {
            let mut file = tempfile::tempfile()?;
            write(&mut file)?;
            file.rewind()?;
            return Ok(Draft::Stream(file));
        } else if path.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        let (listed, mut file) = {
            let mut all = temporary();
            let file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
            all.insert(file.path().into());
            (Listed(file.path().into()), file)
        };
        write(file.as_file_mut())?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(Draft::Beside(Some(file.into_temp_path()), path, listed))
    }

    fn commit(&mut self, path: &Path) -> io::Result<()> {
        let copied = match self {
            Draft::Beside(new, old, _) => return new.take().map_or(Ok(()), |new| Ok(new.persist(old)?)),
            Draft::Stream(file) if is_standard(path) => {
                io::copy(file, &mut io::stdout().lock()).and_then(|_| io::stdout().flush())
            }
            Draft::Stream(file) => io::copy(file, &mut File::create(path)?).map(drop),
        };
        copied.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }
}

impl Batch {
    /// Has `write` fill a new file, which will take the place and the permissions of the one at `path`. A symbolic
    /// link is followed, and a device or a pipe is written to for as long as it is read.
    pub fn add(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), FileError> {
        FileGuard::expect_free([path])?;
        self.0.push((path.into(), Draft::new(path, write).map_err(|cause| unwritable(path, cause))?));
        Ok(())
    }

    /// Adds a file with some text.
    pub fn add_text(&mut self, path: &Path, text: &str) -> Result<(), FileError> {
        self.add(path, |file| file.write_all(text.as_bytes()))
    }

    /// Adds some texts, each under a path that is relative to a folder, and makes the folders that they need. One
    /// that would be outside that folder is refused. A stream can stand for the folder of a single text.
    pub fn add_texts<'t>(
        &mut self,
        folder: &Path,
        texts: impl IntoIterator<Item = (&'t str, &'t str)>,
    ) -> Result<(), FileError> {
        let texts: Vec<_> = texts.into_iter().map(|(name, text)| (folder.join(name), text)).collect();
        if let (true, [(_, only)]) = (is_stream(folder), &texts[..]) {
            return self.add_text(folder, only);
        }
        let root = absolute(folder);
        if let Some((stray, _)) = texts.iter().find(|(path, _)| !absolute(path).starts_with(&root)) {
            return Err(FileError::new(stray, format!("this file would be outside {}", folder.display())));
        }
        FileGuard::expect_free(texts.iter().map(|(path, _)| path))?;
        create_folder(folder)?;
        texts.iter().try_for_each(|(path, text)| {
            let path = absolute(path);
            create_folder(path.parent().unwrap_or(folder))?;
            self.add_text(&path, text)
        })
    }

    /// Puts the files in their places.
    pub fn commit(self) -> Result<(), FileError> {
        FileGuard::expect_free(self.0.iter().map(|(path, _)| path))?;
        let (mut streams, mut files): (Vec<_>, Vec<_>) =
            self.0.into_iter().partition(|(_, draft)| matches!(draft, Draft::Stream(_)));
        let commit = |(path, draft): &mut (PathBuf, Draft)| {
            draft.commit(path).map_err(|cause| unwritable(path, cause))
        };
        // A stream may block, so it is written without the lock.
        streams.iter_mut().try_for_each(commit)?;
        let _lock = temporary();
        files.iter_mut().try_for_each(commit)
    }
}

/// Writes one file, as a [`Batch`] does.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), FileError> {
    let mut batch = Batch::default();
    batch.add(path, write)?;
    batch.commit()
}

/// [Replaces](replace_file) a file by some text.
pub fn write_file(path: impl AsRef<Path>, text: &str) -> Result<(), FileError> {
    replace_file(path.as_ref(), |file| file.write_all(text.as_bytes()))
}

/// Makes a folder, and those above it, unless they are there.
pub fn create_folder(path: &Path) -> Result<(), FileError> {
    if is_standard(path) {
        return Err(FileError::new(path, "standard output takes one file, and this output is a folder"));
    }
    std::fs::create_dir_all(path).map_err(|cause| FileError::new(path, cause))
}
