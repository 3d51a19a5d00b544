//! Finds the corpus.

use std::path::{Path, PathBuf};

/// `BACKCHAIN_CORPUS`, or `../shared/corpus`, from the root of the workspace, if that is there.
pub fn found() -> Option<PathBuf> {
    let named = std::env::var_os("BACKCHAIN_CORPUS").unwrap_or("../shared/corpus".into());
    let mut above = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    above.find(|folder| folder.join("Cargo.lock").exists())?.join(named).canonicalize().ok()
}

pub fn corpus() -> PathBuf {
    found().expect("there is no corpus; set BACKCHAIN_CORPUS")
}
