//! The macros and the interpreter on the corpus, which is at `BACKCHAIN_CORPUS` or `../shared/corpus`.

mod metamodels;
mod outputs;
mod rules;
mod solving;
mod uml;

/// A file of the corpus.
fn corpus(file: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CORPUS")).join(file)
}
