//! From tokens to a checked [`PatternSet`], for the macro and for text alike.

mod lower;
mod text;
mod tree;

use crate::PatternSet;
use backchain_lang::check::Environment;
use backchain_lang::core::Metamodel;
use backchain_lang::syntax::{Dialect, Parser, lex};
use backchain_lang::{CompileError, Sources};
use std::sync::Arc;

/// Parses and checks the declarations that a parser has. `None` if they have mistakes, which are then
/// in `sources`. A line of a doc comment is the two tokens `doc "text"`.
pub fn compile(
    sources: &mut Sources,
    scope: &Environment,
    parser: Parser,
    name: &str,
    doc: &str,
) -> Option<PatternSet> {
    let syntax = sources.parse_with(parser, tree::set)?;
    let (mut form, query) = lower::set(sources, scope, &syntax)?;
    (form.name, form.doc) = (name.into(), doc.into());
    Some(PatternSet::new(form, query))
}

impl PatternSet {
    /// Reads what would be the body of a `patterns!`. In text, a doc comment is written `doc 'text'`.
    pub fn parse(metamodel: &Arc<Metamodel>, name: &str, text: &str) -> Result<PatternSet, CompileError> {
        let mut sources = Sources::default();
        let source = sources.add(name, Some(text.into()));
        let tokens =
            lex(&sources.all[0], source, Dialect::Ocl).map_err(|mistake| sources.diagnostics.push(mistake));
        let set = tokens.ok().and_then(|tokens| {
            compile(&mut sources, &Environment::of(metamodel), Parser::new(tokens, Dialect::Ocl), name, "")
        });
        sources.finish(set)
    }
}
