//! A proof that its audit has shown to be false.

use super::Finder;
use backchain_lang::core::Metamodel;
use backchain_model::{FileError, Model, create_folder, fingerprint, write_file};
use std::path::PathBuf;

/// A proof, and a model which shows that it is false.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(
    "internal error: backchain proved that there is no model for {question}, and its audit found one. \
     No verdict is given. Please report this fault of backchain{}",
    match saved {
        Ok(folder) => format!(", with the case in {}", folder.display()),
        Err(error) => format!(". The case could not be saved: {error}"),
    }
)]
#[non_exhaustive]
pub struct Contradiction {
    /// What was asked for.
    pub question: String,
    /// The folder with the model, its metamodel and the question, or why there is none.
    pub saved: Result<PathBuf, String>,
}

impl Contradiction {
    /// Saves the case in the temporary folder. `details` is the question in full.
    pub fn new(metamodel: &Metamodel, model: &Model, question: &str, details: &str) -> Contradiction {
        let name = format!("backchain-contradiction-{}-{:016x}", std::process::id(), fingerprint(model));
        let folder = std::env::temp_dir().join(name);
        let save = || -> Result<(), FileError> {
            create_folder(&folder)?;
            write_file(folder.join("question.txt"), &format!("{question}\n\n{details}\n"))?;
            model.save(folder.join("model.xmi"))?;
            let ecore = metamodel.schema.to_ecore().map_err(|error| FileError::new(&folder, error))?;
            ecore.save(folder.join("metamodel.ecore"))
        };
        let saved = save().map(|()| folder.clone()).map_err(|error| error.to_string());
        Contradiction { question: question.into(), saved }
    }

    pub(super) fn of(finder: &Finder, model: &Model) -> Contradiction {
        let names = Vec::from_iter(finder.constraints.iter().map(|each| &*each.name));
        let question = if names.is_empty() { "the metamodel".into() } else { names.join(" and ") };
        let details = finder.constraints.iter().map(|each| format!("-- {}\n{}\n", each.name, each.query));
        Contradiction::new(&finder.metamodel, model, &question, &String::from_iter(details))
    }
}
