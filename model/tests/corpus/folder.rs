//! Finds the corpus.

use std::path::{Path, PathBuf};

/// `BACKCHAIN_CORPUS`, or `../shared/corpus`, from the root of the workspace.
pub fn corpus() -> PathBuf {
    let named = std::env::var_os("BACKCHAIN_CORPUS").unwrap_or("../shared/corpus".into());
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(named);
    folder.canonicalize().unwrap_or_else(|_| panic!("no corpus at {folder:?}; set BACKCHAIN_CORPUS"))
}
