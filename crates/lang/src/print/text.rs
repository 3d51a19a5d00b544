//! Lays out expressions. One goes on a line if it fits, and is otherwise broken and indented.

use super::Syntax;
use super::names::Taken;
use crate::check::takes_collection;
use crate::core::{DefId, Expr, ExprKind, Item, Literal, Loop, Op, Query, Type, TypeTest, Variable, deeper};
use crate::syntax::Dialect;

const WIDTH: usize = 96;

/// How tightly `let`, a prefix operator and a navigation bind. Infix operators are in between.
const LET: u8 = 0;
const PREFIX: u8 = 9;
const ATOM: u8 = 10;

pub(super) struct Text {
    pub text: String,
    precedence: u8,
}

impl Text {
    fn atom(text: String) -> Text {
        Text { text, precedence: ATOM }
    }

    /// In parentheses, unless it binds at least so tightly.
    fn within(self, least: u8) -> String {
        if self.precedence >= least { self.text } else { format!("({})", self.text.replace('\n', "\n ")) }
    }
}

/// The room on a line.
#[derive(Clone, Copy)]
struct Room(usize);

fn indented(text: &str) -> String {
    format!("\n  {}", text.replace('\n', "\n  "))
}

impl Room {
    fn fits(self, line: &str) -> bool {
        line.len() <= self.0 && !line.contains('\n')
    }

    /// A head and a body, on one line or with the body indented below.
    fn hanging(self, head: &str, body: &str) -> String {
        Some(format!("{head} {body}"))
            .filter(|line| self.fits(line))
            .unwrap_or_else(|| format!("{head}{}", indented(body)))
    }

    fn listed(self, open: &str, items: &[String], close: &str) -> String {
        let line = format!("{open}{}{close}", items.join(", "));
        if self.fits(&line) || items.is_empty() {
            line
        } else {
            format!("{open}{}{close}", indented(&items.join(",\n")))
        }
    }
}

/// The test of a loop that is a `selectByKind` or a `selectByType`.
pub(super) fn selected_type<'e>(kind: Loop, variable: &Variable, body: &'e Expr) -> Option<&'e TypeTest> {
    match body.kind() {
        ExprKind::Is(value, test)
            if kind == Loop::Select && test.null_is_false && *value == variable.expr() =>
        {
            Some(test)
        }
        _ => None,
    }
}

pub(super) struct Printer<'q> {
    query: &'q Query,
    syntax: Syntax,
    taken: Taken,
    /// By definition.
    names: Vec<String>,
    variables: Vec<(Variable, String)>,
    is_message: bool,
}

impl<'q> Printer<'q> {
    pub fn new(query: &'q Query, syntax: Syntax) -> Self {
        let mut taken = Taken::new(query);
        let native = |def: &crate::core::Def| {
            if let ExprKind::Native(name, _) = def.body.kind() { Some(name.to_string()) } else { None }
        };
        query.defs.0.iter().filter_map(native).for_each(|name| _ = taken.take(&name));
        let names =
            query.defs.0.iter().map(|def| native(def).unwrap_or_else(|| taken.take(&def.name))).collect();
        Printer { query, syntax, taken, names, variables: Vec::new(), is_message: false }
    }

    pub fn for_message(query: &'q Query) -> Self {
        let names = query.defs.0.iter().map(|def| def.name.to_string()).collect();
        let (syntax, taken) = (Syntax::Ocl, Taken::default());
        Printer { query, syntax, taken, names, variables: Vec::new(), is_message: true }
    }

    /// `None` for a Rust helper that has been declared already.
    pub fn definition(&mut self, id: DefId) -> Option<String> {
        let (def, name) = (&self.query.defs[id], self.names[id.index()].clone());
        let is_native = matches!(def.body.kind(), ExprKind::Native(..));
        if is_native && self.names[..id.index()].contains(&name) {
            return None;
        }
        let (names, body) = self.under(&def.parameters.iter().collect::<Vec<_>>(), &def.body);
        let parameters: Vec<String> = names
            .iter()
            .zip(&def.parameters)
            .map(|(name, each)| format!("{name} : {}", self.ty(&each.ty)))
            .collect();
        let parameters =
            if parameters.is_empty() { String::new() } else { format!("({})", parameters.join(", ")) };
        let head = format!("def: {name}{parameters} : {}", self.ty(&def.ty));
        Some(if is_native {
            format!("extern {head};\n")
        } else {
            format!("{};\n", self.room().hanging(&format!("{head} ="), &body.text))
        })
    }

    /// Each variable in scope stands for one level of indentation.
    fn room(&self) -> Room {
        Room(WIDTH.saturating_sub(2 * self.variables.len()).max(WIDTH / 2))
    }

    fn ty(&self, ty: &Type) -> String {
        self.syntax.ty(self.query, ty)
    }

    /// A body, with the names that its variables get.
    fn under(&mut self, variables: &[&Variable], body: &Expr) -> (Vec<String>, Text) {
        let names: Vec<String> = variables.iter().map(|variable| self.taken.take(&variable.name)).collect();
        self.variables.extend(variables.iter().map(|&variable| variable.clone()).zip(names.clone()));
        let body = self.expr(body);
        self.variables.truncate(self.variables.len() - names.len());
        names.iter().for_each(|name| self.taken.release(name));
        (names, body)
    }

    fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<String> {
        exprs.into_iter().map(|expr| self.expr(expr).text).collect()
    }

    pub fn expr(&mut self, expr: &Expr) -> Text {
        deeper(|| self.node(expr))
    }

    fn node(&mut self, expr: &Expr) -> Text {
        Text::atom(match expr.kind() {
            ExprKind::Literal(literal) => return self.literal(literal, expr.ty()),
            ExprKind::Variable(variable) => self
                .variables
                .iter()
                .rfind(|(each, _)| each == variable)
                .map_or_else(|| variable.name.to_string(), |(_, name)| name.clone()),
            ExprKind::Let(variable, value, body) => {
                let (value, (names, body)) = (self.expr(value).text, self.under(&[variable], body));
                let head = self.room().hanging(&format!("let {} =", names[0]), &value) + " in";
                let text = Some(format!("{head} {}", body.text))
                    .filter(|line| self.room().fits(line))
                    .unwrap_or_else(|| format!("{head}\n{}", body.text));
                return Text { text, precedence: LET };
            }
            ExprKind::If(..) => self.conditional(expr),
            ExprKind::Collection(kind, items) => {
                let items = items.iter().map(|item| match item {
                    Item::One(element) => self.expr(element).text,
                    Item::Range(low, high) => {
                        format!("{} .. {}", self.expr(low).within(1), self.expr(high).text)
                    }
                });
                let items: Vec<String> = items.collect();
                self.room().listed(&format!("{}{{", kind.name()), &items, "}")
            }
            ExprKind::Tuple(parts) => {
                let parts = Vec::from_iter(parts.iter().map(|(name, part)| {
                    self.room().hanging(&format!("{} =", self.syntax.name(name)), &self.expr(part).within(1))
                }));
                self.room().listed("Tuple{", &parts, "}")
            }
            ExprKind::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, value)| self.room().listed("(", &self.all([key, value]), ")"));
                let entries = Vec::from_iter(entries);
                self.room().listed("Map{", &entries, "}")
            }
            ExprKind::Part(tuple, name) => {
                format!("{}.{}", self.expr(tuple).within(ATOM), self.syntax.name(name))
            }
            ExprKind::Get(object, side, feature) => format!(
                "{}.{}",
                self.expr(object).within(ATOM),
                self.syntax.name(&self.query.schema(*side)[*feature].name)
            ),
            ExprKind::AllInstances(side, class) => {
                format!("{}.allInstances()", self.ty(&Type::Object(*side, *class)))
            }
            ExprKind::Is(value, test) => {
                self.call(value, if test.exact { "oclIsTypeOf" } else { "oclIsKindOf" }, &[self.ty(&test.ty)])
            }
            ExprKind::Cast(value, ty) => self.call(value, "oclAsType", &[self.ty(ty)]),
            ExprKind::Op(op, operands) => return self.operation(expr, *op, operands),
            ExprKind::Loop(kind, source, variable, body) => self.looped(*kind, source, variable, body, None),
            ExprKind::Iterate { source, element, accumulator, initial, body } => {
                let initial = self.expr(initial).within(1);
                let (names, body) = self.under(&[element, accumulator], body);
                let head = format!(
                    "iterate({}; {} : {} = {initial} |",
                    names[0],
                    names[1],
                    self.ty(&accumulator.ty)
                );
                self.iterator(source, &head, &body.text)
            }
            ExprKind::Call(def, arguments) => {
                let name = self.names[def.index()].clone();
                match arguments.first().filter(|_| self.is_message && self.query.defs[*def].has_receiver) {
                    Some(receiver) if arguments.len() == 1 && self.query.defs[*def].cached => {
                        format!("{}.{name}", self.expr(receiver).within(ATOM))
                    }
                    Some(receiver) => {
                        let texts = self.all(&arguments[1..]);
                        self.call(receiver, &name, &texts)
                    }
                    None if arguments.is_empty() => name,
                    None => self.room().listed(&format!("{name}("), &self.all(arguments), ")"),
                }
            }
            ExprKind::Native(name, arguments) => {
                self.room().listed(&format!("{name}("), &self.all(arguments), ")")
            }
            ExprKind::InModel(object, model) => self.call(object, "oclIsInModel", &[model.to_string()]),
            ExprKind::Sources(object) => self.call(object, "oclSources", &[]),
            // The rest are only in rules, and so only in messages.
            ExprKind::Parameter(index) => format!("parameter{}", index + 1),
            ExprKind::Instruction(_, operands) => self.room().listed("statement(", &self.all(operands), ")"),
            ExprKind::Fire(_, arguments) => self.room().listed("lazyRule(", &self.all(arguments), ")"),
            _ => self.room().listed("resolveTemp(", &self.all(expr.children()), ")"),
        })
    }

    fn literal(&self, literal: &Literal, ty: &Type) -> Text {
        let text = match (literal, ty) {
            (Literal::Null, _) => "null".into(),
            (Literal::Invalid, _) => "invalid".into(),
            (Literal::Boolean(value), _) => value.to_string(),
            (Literal::Integer(value), _) => value.to_string(),
            (Literal::Real(bits), _) => format!("{:?}", f64::from_bits(*bits)),
            (Literal::String(text), _) => self.syntax.string(text),
            (Literal::Enum(name), Type::Enum(Some(owner))) => {
                format!("{}::{}", self.syntax.leading(owner), self.syntax.name(name))
            }
            (Literal::Enum(name), _) => {
                format!("#{}{}", if self.syntax == Syntax::Ocl { "" } else { " " }, self.syntax.string(name))
            }
        };
        Text { precedence: if text.starts_with('-') { PREFIX } else { ATOM }, text }
    }

    fn conditional(&mut self, mut expr: &Expr) -> String {
        let mut arms: Vec<(String, String)> = Vec::new();
        // The parser counts each `elseif` as a level, like a nested `if`.
        while let ExprKind::If(test, yes, no) = expr.kind() {
            let test = self.expr(test).text.replace('\n', "\n  ");
            arms.push((
                format!("{} {test} then", if arms.is_empty() { "if" } else { "elseif" }),
                self.expr(yes).text,
            ));
            expr = no;
        }
        arms.push(("else".into(), self.expr(expr).text));
        let laid_out = |gap: &str| {
            arms.iter().map(|(head, body)| self.room().hanging(head, body) + gap).collect::<String>()
                + "endif"
        };
        Some(laid_out(" ")).filter(|line| self.room().fits(line)).unwrap_or_else(|| laid_out("\n"))
    }

    /// A receiver with the arrow or the dot that leaves it as it is.
    fn receiver(&mut self, receiver: &Expr, needs_collection: bool) -> String {
        match receiver.as_op(Op::ToCollection) {
            Some([single])
                if needs_collection && !matches!(single.ty(), Type::Collection(..) | Type::Map(..)) =>
            {
                self.expr(single).within(ATOM) + "->"
            }
            _ => {
                self.expr(receiver).within(ATOM)
                    + if matches!(receiver.ty(), Type::Collection(..) | Type::Map(..)) { "->" } else { "." }
            }
        }
    }

    fn call(&mut self, receiver: &Expr, name: &str, arguments: &[String]) -> String {
        let receiver = self.receiver(receiver, takes_collection(name));
        let call = self.room().listed(&format!("{name}("), arguments, ")");
        let line =
            receiver.lines().last().unwrap_or_default().to_string() + call.lines().next().unwrap_or_default();
        match receiver
            .strip_suffix("->")
            .filter(|_| !self.room().fits(&line) || receiver.contains('\n') && !arguments.is_empty())
        {
            Some(collection) => format!("{collection}{}", indented(&format!("->{call}"))),
            None => receiver + &call,
        }
    }

    fn iterator(&mut self, source: &Expr, head: &str, body: &str) -> String {
        let source = self.receiver(source, true);
        let line = format!("{source}{head} {body})");
        let last = source.lines().last().unwrap_or_default().len();
        if self.room().fits(&line) {
            line
        } else if last > WIDTH / 2 || source.contains('\n') {
            format!(
                "{}{}",
                source.trim_end_matches("->"),
                indented(&format!("->{})", self.room().hanging(head, body)))
            )
        } else {
            format!("{source}{head}{})", indented(body))
        }
    }

    /// `name` takes the place of the iterator's own.
    fn looped(
        &mut self,
        kind: Loop,
        source: &Expr,
        variable: &Variable,
        mut body: &Expr,
        name: Option<&str>,
    ) -> String {
        if let Some(test) = selected_type(kind, variable, body) {
            let select = if test.exact { "selectByType" } else { "selectByKind" };
            let first = if name == Some("any") { "->first()" } else { "" };
            return format!("{}{select}({}){first}", self.receiver(source, true), self.ty(&test.ty));
        }
        let mut variables = vec![variable];
        let name = name.unwrap_or_else(|| match (kind, body.as_op(Op::Not)) {
            (Loop::Select, Some([rejected])) => {
                body = rejected;
                "reject"
            }
            (Loop::Select, _) => "select",
            (Loop::Map, _) if body.ty().may_be_collection() => "collectNested",
            (Loop::Map, _) => "collect",
            (Loop::Exists, _) => "exists",
            (Loop::ForAll, _) => "forAll",
            (Loop::IsUnique, _) => "isUnique",
            (Loop::SortedBy, _) => "sortedBy",
            (Loop::Closure, _) => "closure",
        });
        while let ExprKind::Loop(inner @ (Loop::Exists | Loop::ForAll), same, next, rest) = body.kind()
            && *inner == kind
            && same == source
            && !variables.iter().any(|each| source.reads(each))
        {
            variables.push(next);
            body = rest;
        }
        let (names, body) = self.under(&variables, body);
        let declared = if kind == Loop::Closure && variable.ty != source.ty().element() {
            format!(" : {}", self.ty(&variable.ty))
        } else {
            String::new()
        };
        self.iterator(source, &format!("{name}({}{declared} |", names.join(", ")), &body.text)
    }

    fn operation(&mut self, expr: &Expr, op: Op, operands: &[Expr]) -> Text {
        if op == Op::Equal
            && operands[1] == Expr::integer(1)
            && let Some([counted]) = operands[0].as_op(Op::Size)
            && let ExprKind::Loop(Loop::Select, source, variable, body) = counted.kind()
            && selected_type(Loop::Select, variable, body).is_none()
        {
            return Text::atom(self.looped(Loop::Select, source, variable, body, Some("one")));
        }
        if let Some(precedence) = op.precedence(Dialect::Ocl).filter(|_| !matches!(op, Op::Div | Op::Mod)) {
            let is_chain = matches!(op, Op::And | Op::Or);
            let operands = if is_chain { expr.operands_of(op) } else { operands.iter().collect() };
            // Readers disagree on how `and`, `or` and comparisons mix, so parentheses settle it.
            let least = |index| match precedence {
                _ if op == Op::Implies => 3,
                ..=4 => 5,
                7.. if index == 0 => precedence,
                _ => precedence.max(6) + 1,
            };
            let texts = operands.iter().enumerate().map(|(index, each)| self.expr(each).within(least(index)));
            let texts = Vec::from_iter(texts);
            let mut text = texts.join(&format!(" {} ", op.name()));
            if !(self.room().fits(&text) || precedence > 4 && texts[1].len() < 20) {
                text = texts.join(&format!("\n{}{} ", if precedence > 4 { "  " } else { "" }, op.name()));
            }
            return Text { text, precedence };
        }
        Text::atom(match (op, operands[0].kind()) {
            (Op::Not | Op::Negate, _) => {
                let sign = if op == Op::Not { "not " } else { "-" };
                let text = format!("{sign}{}", self.expr(&operands[0]).within(ATOM));
                return Text { text, precedence: PREFIX };
            }
            (Op::Flatten, ExprKind::Loop(Loop::Map, source, variable, body))
                if body.ty().may_be_collection() =>
            {
                self.looped(Loop::Map, source, variable, body, Some("collect"))
            }
            (Op::First, ExprKind::Loop(Loop::Select, source, variable, body)) => {
                self.looped(Loop::Select, source, variable, body, Some("any"))
            }
            (Op::IsUndefined | Op::IsInvalid | Op::ToCollection, _) => {
                format!("{}.{}()", self.expr(&operands[0]).within(ATOM), op.name())
            }
            _ => {
                let arguments = self.all(&operands[1..]);
                self.call(&operands[0], op.name(), &arguments)
            }
        })
    }
}
