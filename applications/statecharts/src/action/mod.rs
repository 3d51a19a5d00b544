//! The language of guards and effects: OCL on plain values, and statements.

mod expressions;
mod statements;
mod tokens;

use crate::code::{Expr, Type};
use crate::instance::Instance;
use crate::{Error, Result};
use tokens::Token;

/// What the names in a body mean.
pub struct Scope<'a> {
    pub instances: &'a [Instance],
    pub instance: usize,
    /// The event whose parameters are in scope. With none, those of every event are.
    pub event: Option<usize>,
    pub strings: &'a mut Vec<String>,
}

/// Reads and checks one body.
pub struct Parser<'a> {
    scope: Scope<'a>,
    owner: &'a str,
    text: &'a str,
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// `owner` is how an error speaks of the body.
    pub fn new(scope: Scope<'a>, owner: &'a str, text: &'a str) -> Self {
        Parser { scope, owner, text, tokens: tokens::of(text), next: 0, depth: 0 }
    }

    /// The whole text as an expression of a type.
    pub fn value(mut self, ty: &Type) -> Result<Expr> {
        let value = self.typed(ty)?;
        self.eat(";");
        if self.peek(0).is_empty() { Ok(value) } else { self.expected("an operator or the end") }
    }

    fn instance(&self) -> &'a Instance {
        &self.scope.instances[self.scope.instance]
    }

    /// The text of a coming token, which is empty at the end.
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.next + ahead).map_or("", |token| token.text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek(0) == text;
        self.next += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn word(&mut self) -> Result<&'a str> {
        let word = self.peek(0);
        if !word.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return self.expected("a name");
        }
        self.next += 1;
        Ok(word)
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        match self.peek(0) {
            "" => self.mistake(self.next, &format!("expected {what}, found the end")),
            found => self.mistake(self.next, &format!("expected {what}, found `{found}`")),
        }
    }

    /// An error that shows the line of a token, and points to it.
    fn mistake<T>(&self, token: usize, message: &str) -> Result<T> {
        let end = (self.text.trim_end().len(), "");
        let (offset, marked) = self.tokens.get(token).map_or(end, |token| (token.offset, token.text));
        let start = self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let shown = self.text[start..].lines().next().unwrap_or("").replace('\t', " ");
        let (line, column) =
            (self.text[..start].matches('\n').count(), self.text[start..offset].chars().count());
        Err(Error::Model(format!(
            "{}, at {}:{}: {message}\n  {shown}\n  {}{}",
            self.owner,
            line + 1,
            column + 1,
            " ".repeat(column),
            "^".repeat(marked.lines().next().map_or(1, |marked| marked.chars().count())),
        )))
    }
}
