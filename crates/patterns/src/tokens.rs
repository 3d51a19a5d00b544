//! Cuts text into tokens. Patterns and code go through the same function.

use crate::form::Lexis;
use std::ops::Range;

/// The operators of more than one character, each before its own prefixes.
const OPERATORS: &[&str] = &[
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=",
    "/=", "%=", "&=", "|=", "^=", "##", "::", ":=",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Code,
    /// The inside of a comment.
    Comment,
    /// The end of a directive's line. It has no text.
    DirectiveEnd,
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word_length(text: &str) -> usize {
    text.find(|character| !is_word(character)).unwrap_or(text.len())
}

fn line_length(text: &str) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    let mut last = ' ';
    let ends = |character: char| {
        let is_sign = matches!(character, '+' | '-') && matches!(last, 'e' | 'E' | 'p' | 'P');
        last = character;
        !(is_word(character) || character == '.' || is_sign)
    };
    text.find(ends).unwrap_or(text.len())
}

/// A quote that is not closed on its line is a token by itself.
fn quoted_length(text: &str, quote: u8) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'\n' => break,
            _ if byte == quote => return at + 1,
            _ => {}
        }
    }
    1
}

impl Lexis {
    /// Some text as a comment, unless it would end the comment early.
    pub fn comment(&self, text: &str) -> Option<String> {
        let (open, close) = self.comments.first()?;
        let comment =
            close.as_ref().map_or(format!("{open} {text}"), |close| format!("{open} {text} {close}"));
        let is_spliced = self.has_preprocessor && text.contains(['\n', '\r']);
        (self.comment_at(&comment)?.1 == comment.len() && !is_spliced).then_some(comment)
    }

    /// The inside and the length of the comment that starts some text. The inside of one that is never
    /// closed is `None`.
    fn comment_at(&self, text: &str) -> Option<(Option<Range<usize>>, usize)> {
        let opened = self.comments.iter().filter(|(open, _)| text.starts_with(open));
        let (open, close) = opened.max_by_key(|(open, _)| open.len())?;
        let (start, rest) = (open.len(), &text[open.len()..]);
        let (inside, close) = match close {
            Some(close) => (rest.find(close), close.len()),
            None => (Some(line_length(rest)), 0),
        };
        Some(
            inside.map_or((None, text.len()), |inside| (Some(start..start + inside), start + inside + close)),
        )
    }

    fn token_length(&self, text: &str, first: char) -> usize {
        let is_fraction = first == '.' && text[1..].starts_with(|next: char| next.is_ascii_digit());
        match first {
            _ if !self.is_exact && (first.is_ascii_digit() || is_fraction) => number_length(text),
            _ if is_word(first) => word_length(text),
            '(' | ')' | '[' | ']' | '{' | '}' | ';' | ',' => 1,
            _ if self.is_exact => first.len_utf8(),
            '"' | '\'' => quoted_length(text, first as u8),
            _ => OPERATORS
                .iter()
                .find(|each| text.starts_with(**each))
                .map_or(first.len_utf8(), |each| each.len()),
        }
    }

    /// Shows a function each token and comment in turn. Where layout matters, each blank is a token,
    /// and so is each comment.
    pub fn scan(&self, text: &str, mut see: impl FnMut(Class, Range<usize>)) {
        let (mut at, mut is_line_start, mut is_directive) = (0, true, false);
        while let Some(first) = text[at..].chars().next() {
            let (start, rest) = (at, &text[at..]);
            if !self.is_exact && matches!(first, ' ' | '\t' | '\n' | '\r' | '\x0b' | '\x0c') {
                is_line_start |= matches!(first, '\n' | '\r');
                if is_line_start && std::mem::take(&mut is_directive) {
                    see(Class::DirectiveEnd, at..at);
                }
                at += 1;
            } else if let Some((inside, length)) = self.comment_at(rest) {
                at += length;
                match inside.filter(|_| !self.is_exact) {
                    Some(inside) => see(Class::Comment, start + inside.start..start + inside.end),
                    None => see(Class::Code, start..at),
                }
            } else {
                is_directive |= std::mem::take(&mut is_line_start) && first == '#' && self.has_preprocessor;
                at += self.token_length(rest, first);
                see(Class::Code, start..at);
            }
        }
        if is_directive {
            see(Class::DirectiveEnd, at..at);
        }
    }
}
