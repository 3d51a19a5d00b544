//! Patterns as they were written, and their grammar.

use crate::form::Lexis;
use backchain_lang::syntax::tree::{Declared, Helper, Term, Word};
use backchain_lang::syntax::{Parsed, Parser, TokenKind};
use backchain_lang::{Diagnostic, core::deeper};

/// How deeply the blocks of a body may be nested.
const MAX_NESTING: usize = 64;

#[derive(Default)]
pub struct Set {
    pub lexis: Lexis,
    pub terms: Vec<(String, Helper)>,
    pub units: Vec<Unit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    File,
    Template,
    Fragment,
}

pub struct Unit {
    pub keyword: Keyword,
    pub head: Head,
    pub parameters: Vec<(Declared, Option<Term>)>,
    pub content: Content,
}

pub enum Content {
    Body(Vec<Piece>),
    Group(Vec<(Head, Vec<Piece>)>),
}

/// The name of a template or a group, with its clauses.
pub struct Head {
    pub doc: String,
    pub name: Word,
    pub id: Option<Word>,
    pub file_name: Option<Word>,
    pub guard: Option<Term>,
    pub location: Option<(Call, Option<Word>)>,
    pub count: Option<Count>,
    pub after: Vec<Call>,
}

pub enum Count {
    Never,
    Between(Term, Option<Term>),
}

pub struct Call {
    pub name: Word,
    pub arguments: Option<Vec<Term>>,
}

pub enum Piece {
    Text(Word),
    For(Declared, Term, Option<Word>, Vec<Piece>),
    Let(Declared, Term),
    If(Term, Vec<Piece>, Vec<Piece>),
    Either(Vec<Vec<Piece>>),
    Repeat(Vec<Piece>),
}

fn at_string(parser: &Parser) -> bool {
    matches!(parser.peek(0), TokenKind::String(_))
}

/// Lines of prose, each as `doc "text"`.
fn doc(parser: &mut Parser) -> Parsed<String> {
    let mut lines = Vec::new();
    while parser.eat("doc") {
        lines.push(parser.string()?.name.trim().to_owned());
    }
    Ok(lines.join("\n"))
}

pub fn set(parser: &mut Parser) -> Parsed<Set> {
    let mut set = Set::default();
    while *parser.peek(0) != TokenKind::End {
        let doc = doc(parser)?;
        if parser.eat("exact") {
            set.lexis.is_exact = true;
        } else if parser.eat("comments") {
            let open = delimiter(parser)?;
            set.lexis.comments.push((open, at_string(parser).then(|| delimiter(parser)).transpose()?));
        } else if parser.at("def") || parser.at("extern") {
            set.terms.push((doc, parser.helper(None, None)?));
        } else {
            set.units.push(unit(parser, doc)?);
        }
        parser.eat(";");
    }
    if !set.lexis.is_exact && set.lexis.comments.is_empty() {
        set.lexis.comments = vec![("/*".into(), Some("*/".into())), ("//".into(), None)];
        set.lexis.has_preprocessor = true;
    }
    Ok(set)
}

fn delimiter(parser: &mut Parser) -> Parsed<String> {
    let word = parser.string()?;
    if word.name.is_empty() {
        return Err(Diagnostic::new(word.span, "the delimiter of a comment cannot be empty"));
    }
    Ok(word.name.to_string())
}

fn unit(parser: &mut Parser, doc: String) -> Parsed<Unit> {
    let keyword = if parser.eat("file") {
        Keyword::File
    } else if parser.eat("fragment") {
        Keyword::Fragment
    } else if parser.eat("template") || parser.at("group") {
        Keyword::Template
    } else {
        return Err(parser.expected("`def`, `file`, `template`, `fragment`, `group`, `exact` or `comments`"));
    };
    let (is_group, name) = (keyword != Keyword::File && parser.eat("group"), parser.word()?);
    let parameter =
        |parser: &mut Parser| Ok((parser.declared()?, parser.eat("in").then(|| parser.term()).transpose()?));
    let parameters = if parser.at("(") { parser.list("(", ")", parameter)? } else { Vec::new() };
    let head = head(parser, doc, name)?;
    let content = if is_group {
        parser.expect("{")?;
        let mut members = Vec::new();
        while !parser.eat("}") {
            let doc = self::doc(parser)?;
            parser.expect("template")?;
            let name = parser.word()?;
            members.push((self::head(parser, doc, name)?, block(parser, 0)?));
        }
        Content::Group(members)
    } else {
        Content::Body(block(parser, 0)?)
    };
    Ok(Unit { keyword, head, parameters, content })
}

pub fn call(parser: &mut Parser) -> Parsed<Call> {
    let name = parser.word()?;
    Ok(Call { name, arguments: parser.at("(").then(|| parser.list("(", ")", Parser::term)).transpose()? })
}

fn count(parser: &mut Parser) -> Parsed<Count> {
    let least = parser.term()?;
    let most = match parser.eat("..") {
        true if parser.eat("*") => None,
        true => Some(parser.term()?),
        false => Some(least.clone()),
    };
    Ok(Count::Between(least, most))
}

fn head(parser: &mut Parser, doc: String, name: Word) -> Parsed<Head> {
    let mut head = Head {
        doc,
        name,
        id: None,
        file_name: None,
        guard: None,
        location: None,
        count: None,
        after: Vec::new(),
    };
    while !parser.at("{") {
        let span = parser.span();
        let is_repeated = if parser.eat("when") {
            head.guard.replace(parser.term()?).is_some()
        } else if parser.eat("id") {
            head.id.replace(parser.string()?).is_some()
        } else if parser.eat("named") {
            head.file_name.replace(parser.string()?).is_some()
        } else if parser.eat("in") {
            head.location
                .replace((call(parser)?, parser.eat(".").then(|| parser.word()).transpose()?))
                .is_some()
        } else if parser.eat("never") {
            head.count.replace(Count::Never).is_some()
        } else if parser.eat("count") {
            head.count.replace(count(parser)?).is_some()
        } else if parser.eat("after") {
            head.after.push(call(parser)?);
            false
        } else {
            return Err(parser.expected("`when`, `in`, `after`, `count`, `never`, `id`, `named` or `{`"));
        };
        if is_repeated {
            return Err(Diagnostic::new(span, "this clause repeats an earlier one"));
        }
    }
    Ok(head)
}

fn block(parser: &mut Parser, depth: usize) -> Parsed<Vec<Piece>> {
    parser.expect("{")?;
    let mut pieces = Vec::new();
    while !parser.eat("}") {
        pieces.push(deeper(|| piece(parser, depth + 1))?);
    }
    Ok(pieces)
}

fn piece(parser: &mut Parser, depth: usize) -> Parsed<Piece> {
    if depth > MAX_NESTING {
        let message = format!("this is nested more than {MAX_NESTING} deep, which is the limit");
        return Err(Diagnostic::new(parser.span(), message));
    }
    Ok(if at_string(parser) {
        Piece::Text(parser.string()?)
    } else if parser.eat("for") {
        let variable = parser.declared()?;
        parser.expect("in")?;
        let collection = parser.term()?;
        let separator = parser.eat("separator").then(|| parser.string()).transpose()?;
        Piece::For(variable, collection, separator, block(parser, depth)?)
    } else if parser.eat("let") {
        let variable = parser.declared()?;
        parser.expect("=")?;
        let value = parser.term()?;
        parser.expect(";")?;
        Piece::Let(variable, value)
    } else if parser.eat("if") {
        let (condition, yes) = (parser.term()?, block(parser, depth)?);
        let no = match parser.eat("else") {
            true if parser.at("if") => vec![piece(parser, depth + 1)?],
            true => block(parser, depth)?,
            false => Vec::new(),
        };
        Piece::If(condition, yes, no)
    } else if parser.eat("either") {
        let mut choices = vec![block(parser, depth)?];
        while parser.eat("or") {
            choices.push(block(parser, depth)?);
        }
        Piece::Either(choices)
    } else if parser.eat("maybe") {
        Piece::Either(vec![block(parser, depth)?, Vec::new()])
    } else if parser.eat("repeat") {
        Piece::Repeat(block(parser, depth)?)
    } else {
        return Err(parser.expected("a string, `for`, `if`, `let`, `either`, `maybe`, `repeat` or `}`"));
    })
}
