//! Reading files, and the guard that keeps a command from writing over one that it has read.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};

use super::FileError;
use super::uri::absolute;

/// What is the same for all the names of one file.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    #[cfg(unix)]
    Node(u64, u64),
    Path(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Identity {
        let path = absolute(path);
        #[cfg(unix)]
        if let Ok(file) = path.metadata() {
            use std::os::unix::fs::MetadataExt;
            return Identity::Node(file.dev(), file.ino());
        }
        Identity::Path(path)
    }
}

#[derive(Default)]
struct Reads {
    files: HashSet<Identity>,
    /// What came from each pipe, which cannot be read twice.
    streams: HashMap<PathBuf, Vec<u8>>,
}

thread_local! {
    static READS: RefCell<Option<Reads>> = const { RefCell::new(None) };
}

/// While it lives, this thread handles files as a command should. No file that it has read can be replaced, under any
/// name. A pipe can be read more than once, and `-` is standard input or output.
pub struct FileGuard {
    outer: Option<Reads>,
    thread: PhantomData<*const ()>,
}

impl FileGuard {
    /// Starts to guard.
    pub fn start() -> FileGuard {
        FileGuard { outer: READS.replace(Some(Reads::default())), thread: PhantomData }
    }

    /// Lets a file that has been read be replaced.
    pub fn release(path: &Path) {
        READS.with_borrow_mut(|reads| reads.as_mut().map(|reads| reads.files.remove(&Identity::of(path))));
    }

    /// Refuses some outputs if one has been read, or if two are one file. Every write checks the former by itself,
    /// and this is for a refusal before any work is done.
    pub fn expect_free<P: AsRef<Path>>(outputs: impl IntoIterator<Item = P>) -> Result<(), FileError> {
        let mut taken = HashSet::new();
        for path in outputs {
            let path = path.as_ref();
            if is_stream(path) && !is_standard(path) {
                continue;
            }
            let identity = Identity::of(path);
            if READS.with_borrow(|reads| reads.as_ref().is_some_and(|reads| reads.files.contains(&identity)))
            {
                return Err(FileError::new(
                    path,
                    "this command reads the file, and writing it would lose what it holds",
                ));
            } else if !taken.insert(identity) {
                return Err(FileError::new(
                    path,
                    "the file is named twice, and one output would replace the other",
                ));
            }
        }
        Ok(())
    }
}

impl Drop for FileGuard {
    fn drop(&mut self) {
        READS.set(self.outer.take());
    }
}

/// Whether a path means standard input or output.
pub(super) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-" && READS.with_borrow(Option::is_some)
}

/// Whether a path leads to a pipe, a device or the like.
pub(super) fn is_stream(path: &Path) -> bool {
    is_standard(path) || path.metadata().is_ok_and(|there| !there.is_file() && !there.is_dir())
}

/// The bytes of a file, which a [`FileGuard`] then protects.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    read_at_least(path, u64::MAX)
}

/// The first so many bytes of a file, or more.
pub(super) fn read_at_least(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    if let Some(known) = READS.with_borrow(|reads| reads.as_ref()?.streams.get(path).cloned()) {
        return Ok(known);
    }
    let (mut bytes, is_standard, is_stream) = (Vec::new(), is_standard(path), is_stream(path));
    if is_standard {
        io::stdin().read_to_end(&mut bytes)?;
    } else if is_stream || limit == u64::MAX {
        bytes = std::fs::read(path)?;
    } else {
        File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    }
    READS.with_borrow_mut(|reads| {
        let Some(reads) = reads else { return };
        // Standard input may come from a file.
        reads.files.insert(Identity::of(if is_standard { Path::new("/dev/stdin") } else { path }));
        if is_stream {
            reads.streams.insert(path.into(), bytes.clone());
        }
    });
    Ok(bytes)
}
