//! The output folder. A manifest has the hash of each file that a campaign wrote, and no other file is
//! ever changed or deleted.

use backchain_analysis::Result;
use backchain_analysis::dynamic::{FileError, write_file};
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

const MANIFEST: &str = "manifest.json";

/// The file whose lock a campaign holds. It is in the journal's folder, which users do not keep.
const LOCK: &str = "journal/lock";

/// The files that a campaign must be able to write.
pub const REPORTS: [&str; 3] = ["report.html", "report.json", "junit.xml"];

/// By path, the hashes that a file may have if it is a campaign's. There are two while it is replaced.
type Hashes = BTreeMap<String, BTreeSet<String>>;

#[derive(serde::Serialize, serde::Deserialize)]
struct Manifest {
    /// The version of the format. A manifest without one is of version 1.
    version: Option<u32>,
    #[serde(rename = "writtenByBackchain")]
    files: Hashes,
}

pub struct Folder {
    root: PathBuf,
    files: Hashes,
    /// Locked for as long as it is open. The system unlocks it if the process dies.
    _lock: File,
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The models in a folder and in those below it, in the order of their paths.
pub fn models_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let fail = |error| FileError::new(folder, error);
    let is_manifest = |bytes: Vec<u8>| serde_json::from_slice::<Manifest>(&bytes).is_ok();
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(fail)? {
        let entry = entry.map_err(fail)?;
        let (path, is_hidden) = (entry.path(), entry.file_name().to_string_lossy().starts_with('.'));
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match entry.file_type().map_err(fail)?.is_dir() {
            _ if is_hidden => {}
            true if std::fs::read(path.join(MANIFEST)).is_ok_and(is_manifest) => {}
            true => files.extend(models_in(&path)?),
            false => files.extend((extension != "md" && extension != "txt").then_some(path)),
        }
    }
    files.sort();
    Ok(files)
}

fn locked(root: &Path) -> Result<File> {
    let path = root.join(LOCK);
    backchain_model::create_folder(path.parent().unwrap_or(root))?;
    let file = File::options()
        .create(true)
        .append(true)
        .open(&path)
        .map_err(|error| FileError::new(&path, error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(FileError::new(root, "another campaign is using this folder").into())
        }
        Err(TryLockError::Error(error)) => Err(FileError::new(&path, error).into()),
    }
}

impl Folder {
    pub fn open(root: &Path) -> Result<Folder> {
        let in_the_way = |name| {
            FileError::new(root.join(name), "a campaign did not write this file, and will not replace it")
        };
        let lock = locked(root)?;
        let files = match std::fs::read(root.join(MANIFEST)) {
            Ok(bytes) => serde_json::from_slice::<Manifest>(&bytes).map_err(|_| in_the_way(MANIFEST))?.files,
            Err(error) if error.kind() == ErrorKind::NotFound => Hashes::new(),
            Err(error) => return Err(FileError::new(root.join(MANIFEST), error).into()),
        };
        let folder = Folder { root: root.into(), files, _lock: lock };
        match REPORTS.into_iter().find(|name| folder.is_users(name)) {
            Some(name) => Err(in_the_way(name).into()),
            None => Ok(folder),
        }
    }

    /// The text of a file that a campaign wrote, and that nobody has changed.
    pub fn own(&self, name: &str) -> Option<String> {
        let path = self.root.join(name);
        let is_inside = Path::new(name).components().all(|step| matches!(step, Component::Normal(_)));
        let text = std::fs::read_to_string(&path).ok().filter(|_| is_inside && !path.is_symlink())?;
        self.files.get(name)?.contains(&sha256(&text)).then_some(text)
    }

    fn is_users(&self, name: &str) -> bool {
        self.root.join(name).symlink_metadata().is_ok() && self.own(name).is_none()
    }

    /// The tests of an earlier campaign, each with its name and its text.
    pub fn earlier_tests(&self) -> Vec<(String, String)> {
        let tests = self
            .files
            .keys()
            .filter_map(|path| Some((path.strip_prefix("tests/")?.strip_suffix(".xmi")?, path)));
        tests.filter_map(|(name, path)| Some((name.to_owned(), self.own(path)?))).collect()
    }

    /// The files that hold the expected output with a name, whoever wrote them, each with its text.
    pub fn expected(&self, stem: &str) -> Result<BTreeMap<String, String>> {
        let mut pending = vec![format!("expected/{stem}.xmi"), format!("expected/{stem}")];
        let mut found = BTreeMap::new();
        while let Some(name) = pending.pop() {
            let path = self.root.join(&name);
            let fail = |error| FileError::new(&path, error);
            if path.is_file() {
                found.insert(name, std::fs::read_to_string(&path).map_err(fail)?);
            } else if path.is_dir() && !path.is_symlink() {
                for entry in std::fs::read_dir(&path).map_err(fail)? {
                    let own = entry.map_err(fail)?.file_name().to_string_lossy().into_owned();
                    let inner = format!("{name}/{own}");
                    // An editor or a file manager may leave a hidden file.
                    pending
                        .extend((!own.starts_with('.') || self.files.contains_key(&inner)).then_some(inner));
                }
            }
        }
        Ok(found)
    }

    /// Takes some files as the campaign's own, so that it may replace them.
    pub fn adopt(&mut self, files: &BTreeMap<String, String>) {
        for (name, text) in files {
            self.files.entry(name.clone()).or_default().insert(sha256(text));
        }
    }

    /// Whether a path leads to a file that a campaign wrote.
    pub fn has_written(&self, path: &Path) -> bool {
        let (Ok(path), Ok(root)) = (path.canonicalize(), self.root.canonicalize()) else { return false };
        path.strip_prefix(root)
            .is_ok_and(|name| self.own(&name.to_string_lossy().replace('\\', "/")).is_some())
    }

    /// The user's own files among the tests.
    pub fn users_tests(&self) -> Result<Vec<PathBuf>> {
        let tests = self.root.join("tests");
        if tests.is_dir() { models_in(&tests) } else { Ok(Vec::new()) }
    }

    /// Those of some files that are in the way of a campaign's.
    pub fn obstacles<'f>(&self, files: &'f BTreeMap<String, String>) -> impl Iterator<Item = &'f String> {
        files.keys().filter(|name| self.is_users(name))
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.root.join(name);
        backchain_model::create_folder(path.parent().unwrap_or(&self.root))?;
        Ok(write_file(path, text)?)
    }

    fn record(&self, files: Hashes) -> Result<()> {
        self.write(MANIFEST, &format!("{:#}\n", serde_json::json!(Manifest { version: Some(1), files })))
    }

    /// Has the campaign's files be these, but for any whose place a user's file has.
    pub fn replace(self, mut files: BTreeMap<String, String>) -> Result<()> {
        files.retain(|name, _| !self.is_users(name));
        let new: Hashes = files.iter().map(|(name, text)| (name.clone(), [sha256(text)].into())).collect();
        let mut both = self.files.clone();
        new.iter().for_each(|(name, hash)| both.entry(name.clone()).or_default().extend(hash.clone()));
        self.record(both)?;
        for (name, text) in files.iter().filter(|(name, text)| self.own(name).as_ref() != Some(text)) {
            self.write(name, text)?;
        }
        for name in self.files.keys().filter(|name| !files.contains_key(*name) && self.own(name).is_some()) {
            let path = self.root.join(name);
            std::fs::remove_file(&path).map_err(|error| FileError::new(&path, error))?;
            let folders =
                path.ancestors().skip(1).take(Path::new(name).components().count().saturating_sub(2));
            folders.for_each(|emptied| _ = std::fs::remove_dir(emptied));
        }
        self.record(new)
    }
}
