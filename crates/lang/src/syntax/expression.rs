//! The grammar of expressions and types.

use super::tree::{Access, Declared, Path, Term, TermKind, TypeName, Word};
use super::{Dialect, Parsed, Parser, RESERVED, TokenKind};
use crate::core::{Kind, Literal, Op};
use crate::{Diagnostic, Span};

const KINDS: [Kind; 4] = [Kind::Set, Kind::OrderedSet, Kind::Bag, Kind::Sequence];

impl Op {
    /// How tightly an infix operator binds; greater is tighter.
    pub fn precedence(self, dialect: Dialect) -> Option<u8> {
        use Op::*;
        Some(match (self, dialect) {
            (Implies, _) | (And | Or | Xor, Dialect::Atl) => 1,
            (Xor, _) => 2,
            (Or, _) => 3,
            (And, _) => 4,
            (Equal | NotEqual, Dialect::Ocl) => 5,
            (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, _) => 6,
            (Add | Subtract, _) => 7,
            (Multiply | Divide | Div | Mod, _) => 8,
            _ => return None,
        })
    }
}

impl TermKind {
    fn depth(&self) -> u32 {
        let below: Vec<&Term> = match self {
            TermKind::Operator(_, _, operands) => operands.iter().collect(),
            TermKind::If(a, b, c) => vec![a, b, c],
            TermKind::Let(_, a, b) => vec![a, b],
            TermKind::Collection(_, _, items) => {
                items.iter().flat_map(|(a, b)| b.iter().chain([a])).collect()
            }
            TermKind::Tuple(parts) => parts.iter().map(|(_, part)| part).collect(),
            TermKind::Map(entries) => entries.iter().flat_map(|(a, b)| [a, b]).collect(),
            TermKind::Access(access) => {
                let initial = access.accumulator.iter().map(|(_, initial)| initial);
                access.receiver.iter().chain(access.arguments.iter().flatten()).chain(initial).collect()
            }
            TermKind::Pattern(pattern, body) => {
                return pattern.depth() + body.as_ref().map_or(0, |body| body.depth) + 1;
            }
            _ => Vec::new(),
        };
        let iterators = if let TermKind::Access(access) = self { access.iterators.len() as u32 } else { 0 };
        below.iter().map(|term| term.depth).max().unwrap_or(0) + iterators.max(1)
    }
}

impl Parser {
    /// An expression.
    pub fn term(&mut self) -> Parsed<Term> {
        self.nested(|parser| parser.binary(1))
    }

    fn finish(&self, start: Span, kind: TermKind) -> Parsed<Term> {
        let depth = kind.depth();
        self.check_depth(depth - 1, self.span())?;
        Ok(Term { kind: Box::new(kind), span: self.since(start), depth })
    }

    pub(super) fn infix(&self) -> Option<(Op, u8)> {
        Op::ALL.iter().find_map(|&op| Some((op, op.precedence(self.dialect).filter(|_| self.at(op.name()))?)))
    }

    fn binary(&mut self, least: u8) -> Parsed<Term> {
        let start = self.span();
        let mut left = self.unary()?;
        while let Some((op, precedence)) = self.infix().filter(|(_, precedence)| *precedence >= least) {
            let span = self.advance();
            let mut operands = vec![left, self.binary(precedence + 1)?];
            while matches!(op, Op::And | Op::Or) && self.eat(op.name()) {
                operands.push(self.binary(precedence + 1)?);
            }
            left = self.finish(start, TermKind::Operator(op, span, operands))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Term> {
        let start = self.span();
        if self.at("-") && *self.peek(1) == TokenKind::Integer(1 << 63) {
            self.advance();
            self.advance();
            return self.finish(start, TermKind::Literal(Literal::Integer(i64::MIN)));
        }
        match [Op::Not, Op::Negate].into_iter().find(|op| self.eat(op.name())) {
            Some(op) => {
                let operand = self.nested(Self::unary)?;
                self.finish(start, TermKind::Operator(op, start, vec![operand]))
            }
            None => self.postfix(),
        }
    }

    pub(super) fn postfix(&mut self) -> Parsed<Term> {
        let start = self.span();
        let mut term = self.primary()?;
        while let Some(symbol) = [".", "->", "?.", "?->"].into_iter().find(|symbol| self.eat(symbol)) {
            let name = self.word()?;
            let access = Access {
                is_arrow: symbol.ends_with('>'),
                is_safe: symbol.starts_with('?'),
                ..self.access(Some(term), name)?
            };
            if access.is_arrow && access.arguments.is_none() {
                return Err(self.expected("`(`"));
            }
            term = self.finish(start, TermKind::Access(access))?;
        }
        Ok(term)
    }

    fn access(&mut self, receiver: Option<Term>, name: Word) -> Parsed<Access> {
        let mut access = Access {
            receiver,
            is_arrow: false,
            is_safe: false,
            name,
            iterators: Vec::new(),
            accumulator: None,
            arguments: None,
        };
        if !self.eat("(") {
            return Ok(access);
        }
        let iterators = self.attempt(|parser| {
            let iterators = parser.separated(Self::declared)?;
            if parser.at("|") || parser.at(";") { Ok(iterators) } else { Err(parser.expected("`|`")) }
        });
        let is_fold = &*access.name.name == "iterate";
        if iterators.is_some() && self.eat(";") || iterators.is_none() && is_fold {
            access.accumulator = Some(self.initialised()?);
        }
        if iterators.is_some() || is_fold {
            self.expect("|")?;
        }
        access.iterators = iterators.unwrap_or_default();
        access.arguments = Some(if self.at(")") { Vec::new() } else { self.separated(Self::term)? });
        self.expect(")")?;
        Ok(access)
    }

    /// `name [: Type]`.
    pub fn declared(&mut self) -> Parsed<Declared> {
        Ok(Declared { name: self.word()?, ty: self.annotation()? })
    }

    /// `[: Type]`.
    pub(super) fn annotation(&mut self) -> Parsed<Option<TypeName>> {
        self.eat(":").then(|| self.type_name()).transpose()
    }

    /// `name [: Type] = value`.
    pub(super) fn initialised(&mut self) -> Parsed<(Declared, Term)> {
        let declared = self.declared()?;
        self.expect("=")?;
        Ok((declared, self.term()?))
    }

    fn primary(&mut self) -> Parsed<Term> {
        let start = self.span();
        let literal = match &self.peek(0).clone() {
            TokenKind::Integer(value) => {
                let too_large = |_| Diagnostic::new(start, "this integer does not fit in 64 bits");
                Literal::Integer(i64::try_from(*value).map_err(too_large)?)
            }
            TokenKind::Real(value) => Literal::Real(value.to_bits()),
            TokenKind::String(first) => {
                // Strings that stand side by side are one.
                let mut text = first.to_string();
                while let TokenKind::String(more) = self.peek(1) {
                    text += more;
                    self.advance();
                }
                Literal::String(text.into())
            }
            _ if self.at("true") || self.at("false") => Literal::Boolean(self.at("true")),
            _ if self.at("OclUndefined") || self.at("null") && self.dialect == Dialect::Ocl => Literal::Null,
            _ if self.at("invalid") && self.dialect == Dialect::Ocl => Literal::Invalid,
            _ if self.eat("(") => {
                let inner = self.term()?;
                self.expect(")")?;
                return Ok(inner);
            }
            _ if self.eat("let") => return self.binding(start),
            _ => {
                let kind = self.compound()?;
                return self.finish(start, kind);
            }
        };
        self.advance();
        self.finish(start, TermKind::Literal(literal))
    }

    fn binding(&mut self, start: Span) -> Parsed<Term> {
        let bindings = self.separated(Self::initialised)?;
        self.expect("in")?;
        let body = self.term()?;
        bindings.into_iter().rev().try_fold(body, |body, (declared, value)| {
            self.finish(start, TermKind::Let(declared, value, body))
        })
    }

    fn conditional(&mut self) -> Parsed<TermKind> {
        let condition = self.term()?;
        self.expect("then")?;
        let (yes, start) = (self.term()?, self.span());
        if self.eat("elseif") {
            let rest = self.nested(Self::conditional)?;
            return Ok(TermKind::If(condition, yes, self.finish(start, rest)?));
        }
        self.expect("else")?;
        let no = self.term()?;
        self.expect("endif")?;
        Ok(TermKind::If(condition, yes, no))
    }

    fn compound(&mut self) -> Parsed<TermKind> {
        if self.eat("if") {
            return self.conditional();
        } else if let Some(quantified) = self.quantified()? {
            return Ok(quantified);
        } else if self.eat("#") {
            // A quoted literal need not be of any enumeration in scope.
            let quoted = self.attempt(Self::string).map(|word| TermKind::Literal(Literal::Enum(word.name)));
            return quoted.map_or_else(|| self.word().map(TermKind::EnumLiteral), Ok);
        }
        let is_free =
            |word: &str| self.dialect == Dialect::Atl && matches!(word, "null" | "invalid" | "elseif");
        if !self.is_name(0) || RESERVED.iter().any(|word| self.at(word) && !is_free(word)) {
            return Err(self.expected("an expression"));
        }
        let kind = KINDS.into_iter().find(|kind| self.at(kind.name()));
        if self.is(1, "{") && (kind.is_some() || self.at("Tuple") || self.at("Map")) {
            return match (&*self.word()?.name, kind) {
                (_, Some(kind)) => self.items(kind, None),
                ("Tuple", _) => self.list("{", "}", Self::initialised).map(TermKind::Tuple),
                _ => self.list("{", "}", Self::entry).map(TermKind::Map),
            };
        }
        match self.type_name()? {
            TypeName::Collection(Some(kind), element) if self.at("{") => self.items(kind, Some(*element)),
            TypeName::Named(Path { model: None, outer, last }) if self.at("(") => {
                let span = last.span;
                let owner = outer.split_last().map(|(last, outer)| Path {
                    model: None,
                    outer: outer.to_vec(),
                    last: last.clone(),
                });
                let receiver = owner.map(|path| self.finish(span, TermKind::Path(path))).transpose()?;
                self.access(receiver, last).map(TermKind::Access)
            }
            TypeName::Named(path) => Ok(TermKind::Path(path)),
            ty => Ok(TermKind::Type(ty)),
        }
    }

    fn items(&mut self, kind: Kind, element: Option<TypeName>) -> Parsed<TermKind> {
        let items = self.list("{", "}", |parser| {
            Ok((parser.term()?, parser.eat("..").then(|| parser.term()).transpose()?))
        })?;
        Ok(TermKind::Collection(kind, element, items))
    }

    fn entry(&mut self) -> Parsed<(Term, Term)> {
        self.expect("(")?;
        let key = self.term()?;
        self.expect(",")?;
        let value = self.term()?;
        self.expect(")")?;
        Ok((key, value))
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
        Ok(Path { model, outer, last })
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
            let first = Box::new(parser.type_name()?);
            let ty = match &*word.name {
                "Map" => TypeName::Map(first, parser.expect(",").and_then(|_| parser.type_name())?.into()),
                _ => TypeName::Collection(kind, first),
            };
            parser.expect(")")?;
            Ok(ty)
        })
    }
}
