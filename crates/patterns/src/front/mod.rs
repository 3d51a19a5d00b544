//! From tokens to a checked [`PatternSet`], for the macro and for text alike.

pub(crate) mod holes;
mod lower;
mod text;
mod tree;

use crate::PatternSet;
use backchain_lang::Sources;
use backchain_lang::check::Environment;
use backchain_lang::syntax::Parser;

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
