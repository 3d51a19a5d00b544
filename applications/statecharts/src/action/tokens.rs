//! Splits a body into tokens. Any text can be split; the parser reports what makes no sense.

pub struct Token<'a> {
    pub text: &'a str,
    pub offset: usize,
}

const PAIRS: [&str; 10] = ["<=", ">=", "<>", "==", "!=", "&&", "||", "->", "::", ":="];

/// The length of the string literal at the start of a text, or all of it if it is not closed.
fn quoted(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let closes = |&(_, c): &(usize, char)| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    };
    text.char_indices().skip(1).find(closes).map_or(text.len(), |(offset, _)| offset + 1)
}

pub fn of(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = rest.chars().next() {
        let is_comment = rest.starts_with("--") || rest.starts_with("//");
        let length = match first {
            _ if is_comment => rest.find('\n').unwrap_or(rest.len()),
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            '\'' | '"' => quoted(rest, first),
            _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
            _ => first.len_utf8(),
        };
        if !is_comment {
            tokens.push(Token { text: &rest[..length], offset: text.len() - rest.len() });
        }
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The value of a string literal, if it is closed.
pub fn unquoted(literal: &str) -> Option<String> {
    let mut chars = literal.chars();
    let (quote, mut value) = (chars.next()?, String::new());
    loop {
        value.push(match chars.next()? {
            '\\' => match chars.next()? {
                'n' => '\n',
                't' => '\t',
                other => other,
            },
            c if c == quote => return Some(value),
            c => c,
        });
    }
}
