//! The grammar of graph patterns, and of the DSLTrans layers that are made of them.

use super::tree::{Element, GraphRule, Link, LinkKind, Pattern, Quantity, Term, TermKind, Word};
use super::{Parsed, Parser};
use crate::Diagnostic;

/// How many elements a pattern may have. Each is compared with every other.
pub const MAX_ELEMENTS: usize = 100;

/// What a pattern is for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Match,
    Apply,
}

impl Pattern {
    /// The depth of the expression that it stands for.
    pub(super) fn depth(&self) -> u32 {
        let terms = self.attributes.iter().map(|(.., term)| term).chain(&self.conditions);
        terms.map(|term| term.depth).max().unwrap_or(0) + self.elements.len() as u32
    }
}

impl Parser {
    /// `exists { pattern }` or `forAll { pattern } body`, if one starts here.
    pub(super) fn quantified(&mut self) -> Parsed<Option<TermKind>> {
        let is_universal = self.at("forAll");
        if !(self.is(1, "{") && (self.eat("forAll") || self.eat("exists"))) {
            return Ok(None);
        }
        let pattern = self.pattern(Purpose::Match)?;
        Ok(Some(TermKind::Pattern(pattern, is_universal.then(|| self.term()).transpose()?)))
    }

    /// `layer [name] { rules }`.
    pub(super) fn layer(&mut self) -> Parsed<Vec<GraphRule>> {
        self.expect("layer")?;
        self.attempt(Self::word);
        self.expect("{")?;
        let mut rules = Vec::new();
        self.declarations(&["rule"], |parser| parser.graph_rule().map(|rule| rules.push(rule)));
        self.expect("}").map(|_| rules)
    }

    fn graph_rule(&mut self) -> Parsed<GraphRule> {
        self.expect("rule")?;
        let name = self.word()?;
        self.expect("{")?;
        let matched = self.expect("match").and_then(|_| self.pattern(Purpose::Match))?;
        let applied = self.expect("apply").and_then(|_| self.pattern(Purpose::Apply))?;
        self.expect("}").map(|_| GraphRule { name, matched, applied })
    }

    fn pattern(&mut self, purpose: Purpose) -> Parsed<Pattern> {
        let mut pattern = Pattern::default();
        self.list("{", "}", |parser| {
            if purpose == Purpose::Match && parser.eat_modifier("where") {
                return parser.term().map(|condition| pattern.conditions.push(condition));
            } else if purpose == Purpose::Match && parser.eat("not") {
                let from = parser.word()?;
                let kind = if parser.eat("from") { LinkKind::Trace } else { parser.arrow(purpose)? };
                pattern.links.push(Link { is_negative: true, from, kind, to: parser.word()? });
                return Ok(());
            }
            let mut from = parser.node(&mut pattern, purpose)?;
            while parser.at("-") {
                let (kind, position) = (parser.arrow(purpose)?, pattern.links.len());
                let to = parser.node(&mut pattern, purpose)?;
                pattern.links.insert(position, Link { is_negative: false, from, kind, to: to.clone() });
                from = to;
            }
            Ok(())
        })?;
        Ok(pattern)
    }

    /// `-name->`, `-name*->` or `-*->`.
    fn arrow(&mut self, purpose: Purpose) -> Parsed<LinkKind> {
        self.expect("-")?;
        let name = (!self.at("*") || purpose == Purpose::Apply).then(|| self.word()).transpose()?;
        let is_indirect = purpose == Purpose::Match && self.eat("*");
        self.expect("->")?;
        Ok(match name {
            Some(name) if !is_indirect => LinkKind::Direct(name),
            name => LinkKind::Indirect(name),
        })
    }

    /// `[any | exists | no] name [: Class] [(attributes)] [from name [and name]...]`.
    fn node(&mut self, pattern: &mut Pattern, purpose: Purpose) -> Parsed<Word> {
        let quantities = [("any", Quantity::Any), ("exists", Quantity::Exists), ("no", Quantity::No)];
        let has_quantity = purpose == Purpose::Match && self.is_name(1) && self.is(2, ":");
        let quantity = quantities.into_iter().find(|(word, _)| has_quantity && self.eat(word));
        let name = self.word()?;
        if self.eat(":") {
            if pattern.elements.len() == MAX_ELEMENTS {
                let message = format!("a pattern has at most {MAX_ELEMENTS} elements");
                return Err(Diagnostic::new(name.span, message));
            }
            let quantity = quantity.map_or(Quantity::Any, |(_, quantity)| quantity);
            pattern.elements.push(Element { quantity, name: name.clone(), class: self.path()? });
        }
        if self.at("(") {
            let attribute =
                if purpose == Purpose::Match { Self::attribute_match } else { Self::feature_binding };
            let attributes = self.list("(", ")", attribute)?;
            pattern
                .attributes
                .extend(attributes.into_iter().map(|(feature, term)| (name.clone(), feature, term)));
        }
        if purpose == Purpose::Apply && self.at("from") {
            return Err(Diagnostic::new(self.span(), "a backward link is matched, so it goes in `match`"));
        }
        let mut has_source = self.eat("from");
        while has_source {
            let to = self.word()?;
            pattern.links.push(Link { is_negative: false, from: name.clone(), kind: LinkKind::Trace, to });
            has_source = self.eat("and");
        }
        Ok(name)
    }

    fn attribute_match(&mut self) -> Parsed<(Word, Term)> {
        let feature = self.word()?;
        self.expect("=")?;
        Ok((feature, self.term()?))
    }
}
