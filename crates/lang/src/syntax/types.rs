//! The grammar of types and of qualified names.

use super::tree::{Path, TypeName, Word};
use super::{Parsed, Parser, TokenKind};
use crate::core::Kind;

pub(crate) const KINDS: [Kind; 4] = [Kind::Set, Kind::OrderedSet, Kind::Bag, Kind::Sequence];

impl Parser {
    /// The qualifiers of a name, with packages in place of an import's alias.
    pub(super) fn unaliased(&self, mut words: Vec<Word>) -> Vec<Word> {
        let alias =
            words.first().and_then(|first| self.aliases.iter().rfind(|(alias, _)| *alias == first.name));
        if let Some((_, names)) = alias {
            let span = words.remove(0).span;
            // An alias of a whole file is followed by the name of its package.
            if words.first().map(|next| &next.name) != names.last() {
                words.splice(0..0, names.iter().map(|name| Word { name: name.clone(), span }));
            }
        }
        words
    }

    /// A type with its multiplicity, if it has one. `Type[*]` is a collection, and the bounds are not kept.
    pub(super) fn bounded_type(&mut self) -> Parsed<TypeName> {
        let ty = self.type_name()?;
        let is_many = self.attempt(Self::is_multiple) == Some(true);
        Ok(if is_many { TypeName::Collection(None, ty.into()) } else { ty })
    }

    /// Reads a multiplicity such as `[?]`, `[0..2]` or `[*|1]`, and gives whether it admits several values.
    pub(super) fn is_multiple(&mut self) -> Parsed<bool> {
        self.expect("[")?;
        let bound = |parser: &mut Self| {
            let is_many = match *parser.peek(0) {
                TokenKind::Integer(bound) => bound > 1,
                TokenKind::Symbol(symbol @ ("*" | "+" | "?")) => symbol != "?",
                _ => return Err(parser.expected("a bound")),
            };
            parser.advance();
            Ok(is_many)
        };
        let mut is_many = bound(self)?;
        if self.eat("..") {
            is_many = bound(self)?;
        }
        if self.eat("|") {
            bound(self)?;
        }
        self.expect("]").map(|_| is_many)
    }

    /// A type inside a collection's or a map's. A multiplicity after it is that of the collection.
    fn element_type(&mut self) -> Parsed<TypeName> {
        let ty = self.type_name()?;
        self.attempt(Self::is_multiple);
        Ok(ty)
    }

    /// `[model!][package::]Name`.
    pub fn path(&mut self) -> Parsed<Path> {
        let first = self.word()?;
        let (model, last) = if self.eat("!") { (Some(first), self.word()?) } else { (None, first) };
        let mut words = vec![last];
        while self.eat("::") {
            words.push(self.word()?);
        }
        // ATL quotes a qualified name as a whole.
        let split = |word: &Word| {
            word.name.split("::").map(|name| Word { name: name.into(), span: word.span }).collect::<Vec<_>>()
        };
        let mut outer: Vec<Word> = words.iter().flat_map(split).collect();
        let last = outer.pop().ok_or_else(|| self.expected("a name"))?;
        Ok(Path { model, outer: self.unaliased(outer), last })
    }

    /// A type.
    pub fn type_name(&mut self) -> Parsed<TypeName> {
        let kind = KINDS.into_iter().find(|kind| self.at(kind.name()));
        let is_compound =
            kind.is_some() || ["Collection", "Tuple", "TupleType", "Map"].iter().any(|word| self.at(word));
        if !is_compound || !self.is(1, "(") {
            return self.path().map(TypeName::Named);
        }
        let word = self.word()?;
        self.nested(|parser| {
            if word.name.starts_with("Tuple") {
                return parser.list("(", ")", Self::declared).map(TypeName::Tuple);
            }
            parser.expect("(")?;
            let first = Box::new(parser.element_type()?);
            let ty = match &*word.name {
                "Map" => TypeName::Map(first, parser.expect(",").and_then(|_| parser.element_type())?.into()),
                _ => TypeName::Collection(kind, first),
            };
            parser.expect(")")?;
            Ok(ty)
        })
    }
}
