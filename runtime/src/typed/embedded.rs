//! Decodes what the macros embed in a program.

use crate::dynamic::{Metamodel, Program, Query};
use backchain_engine::generated::Compiled;
use backchain_lang::core::load;
use std::sync::{Arc, OnceLock};

/// Stands in for what a macro would have generated but for a mistake, which stops the build.
pub fn mistaken<T>() -> T {
    unreachable!("a macro with a mistake does not compile")
}

pub(super) fn embedded<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> T {
    load(bytes).unwrap_or_else(mistaken)
}

/// A query and its compiled code, decoded when it is first used.
pub struct Embedded(&'static [u8], &'static [Compiled], OnceLock<Arc<(Query, Program)>>);

impl Embedded {
    /// That of a stored query and of its compiled code.
    pub const fn new(bytes: &'static [u8], roots: &'static [Compiled]) -> Embedded {
        Embedded(bytes, roots, OnceLock::new())
    }

    pub(super) fn get(
        &self,
        source: fn() -> Arc<Metamodel>,
        target: Option<fn() -> Arc<Metamodel>>,
    ) -> &(Query, Program) {
        self.2.get_or_init(|| {
            let (defs, body, outline) = embedded(self.0);
            let query = Query {
                source: source().schema.clone(),
                target: target.map(|target| target().schema.clone()),
                defs,
                body,
            };
            let program = Program::compiled(&query, outline, self.1);
            Arc::new((query, program))
        })
    }
}
