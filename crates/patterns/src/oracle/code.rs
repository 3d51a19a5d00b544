//! One generated file, as tokens, with what makes searching it quick.

use crate::form::Lexis;
use crate::tokens::{Class, is_word};
use hashbrown::HashMap;
use std::ops::Range;

pub struct Code<'t> {
    /// What messages call it.
    pub name: &'t str,
    pub text: &'t str,
    pub is_exact: bool,
    /// The tokens in a row. Unless layout matters, a space is between two words and nowhere else.
    pub joined: String,
    pub tokens: Vec<Token>,
    /// The words of each comment, with the index of the token that follows it.
    comments: Vec<(usize, String)>,
    places: HashMap<String, Vec<usize>>,
}

pub struct Token {
    pub joined: Range<usize>,
    /// Its bytes in the file.
    pub written: Range<usize>,
    /// The bracket that it opens or closes with, and else its own index.
    pub partner: usize,
    /// How many brackets are around it.
    pub depth: u32,
}

pub fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Joins lines that end in a backslash, as C's preprocessor does. Gives the joined text, and for each join its offset
/// in that text, with the number of bytes removed up to there.
fn spliced(text: &str) -> (String, Vec<(usize, usize)>) {
    let (mut left, mut cuts, mut from) = (String::new(), Vec::new(), 0);
    for (at, _) in text.match_indices(['\\', '?']) {
        let Some(rest) = text[at..].strip_prefix('\\').or(text[at..].strip_prefix("??/")) else { continue };
        let rest = rest.trim_start_matches([' ', '\t']);
        if let Some(rest) = ["\r\n", "\n", "\r"].iter().find_map(|end| rest.strip_prefix(end)) {
            left += &text[from..at];
            from = text.len() - rest.len();
            cuts.push((left.len(), from - left.len()));
        }
    }
    (left + &text[from..], cuts)
}

impl<'t> Code<'t> {
    pub fn new(name: &'t str, text: &'t str, lexis: &Lexis) -> Code<'t> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let (scanned, cuts) = if lexis.has_preprocessor { spliced(text) } else { (text.into(), Vec::new()) };
        let written =
            |at: usize| at + cuts[..cuts.partition_point(|cut| cut.0 <= at)].last().map_or(0, |cut| cut.1);
        let (joined, tokens, comments, places) = Default::default();
        let mut code = Code { name, text, is_exact: lexis.is_exact, joined, tokens, comments, places };
        lexis.scan(&scanned, |class, range| match class {
            Class::Comment => code.comments.push((code.tokens.len(), words(&scanned[range]))),
            Class::Code => code.push(&scanned[range.clone()], written(range.start)..written(range.end)),
            Class::DirectiveEnd => code.push("\n", written(range.start)..written(range.end)),
        });
        if !lexis.is_exact {
            code.pair_brackets();
        }
        code
    }

    fn push(&mut self, token: &str, written: Range<usize>) {
        if !self.is_exact && self.joined.ends_with(is_word) && token.starts_with(is_word) {
            self.joined.push(' ');
        }
        let (start, index) = (self.joined.len(), self.tokens.len());
        self.joined += token;
        self.places.entry_ref(token).or_default().push(index);
        self.tokens.push(Token { joined: start..self.joined.len(), written, partner: index, depth: 0 });
    }

    fn pair_brackets(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.tokens.len() {
            let closes = |opener: &mut usize| {
                matches!((self.token(*opener), self.token(index)), ("(", ")") | ("[", "]") | ("{", "}"))
            };
            if let Some(opener) = open.pop_if(closes) {
                (self.tokens[opener].partner, self.tokens[index].partner) = (index, opener);
            }
            self.tokens[index].depth = open.len() as u32;
            open.extend(matches!(self.token(index), "(" | "[" | "{").then_some(index));
        }
    }

    /// The text of a token; none past the end.
    pub fn token(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &self.joined[token.joined.clone()])
    }

    /// The indexes of the tokens with some text.
    pub fn places(&self, token: &str) -> &[usize] {
        self.places.get(token).map_or(&[], |places| places)
    }

    pub fn has_comment_before(&self, index: usize, words: &str) -> bool {
        let from = self.comments.partition_point(|(before, _)| *before < index);
        self.comments[from..].iter().take_while(|(before, _)| *before == index).any(|(_, text)| text == words)
    }

    /// Whether a token starts a statement, or, where layout matters, a line.
    pub fn is_start(&self, index: usize) -> bool {
        match index.checked_sub(1).map(|before| self.token(before)) {
            None | Some("\n") => true,
            Some(before) => !self.is_exact && matches!(before, ";" | "{" | "}"),
        }
    }

    /// The bytes of the file from one token to just before another.
    pub fn span(&self, tokens: Range<usize>) -> Range<usize> {
        let end = self.tokens.last().map_or(0, |last| last.written.end);
        let start = self.tokens.get(tokens.start).map_or(end, |first| first.written.start);
        start..self.tokens.get(tokens).and_then(<[_]>::last).map_or(start, |last| last.written.end)
    }
}
