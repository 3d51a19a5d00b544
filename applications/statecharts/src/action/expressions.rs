//! Expressions, with the precedence of OCL 2.4.

use super::{Parser, tokens};
use crate::Result;
use crate::code::{Expr, Operator, Type};

/// How deep an expression's tree may be.
const MAX_DEPTH: usize = 100;

/// The infix operators, from the loosest.
const LEVELS: [&[&str]; 8] = [
    &["implies"],
    &["xor"],
    &["or", "OR", "||"],
    &["and", "AND", "&&"],
    &["=", "==", "<>", "!="],
    &["<", "<=", ">", ">="],
    &["+", "-"],
    &["*", "/", "div", "mod"],
];

type Typed = (Expr, Type);

fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new([left, right]))
}

fn not(operand: Expr) -> Expr {
    Expr::Not(Box::new(operand))
}

/// An operator in terms of the few that are evaluated.
fn lowered(operator: &str, left: Expr, right: Expr) -> Expr {
    match operator {
        "implies" => binary(Operator::Or, not(left), right),
        "or" | "OR" | "||" => binary(Operator::Or, left, right),
        "and" | "AND" | "&&" => binary(Operator::And, left, right),
        "=" | "==" => binary(Operator::Equal, left, right),
        "<>" | "!=" | "xor" => not(binary(Operator::Equal, left, right)),
        "<" => binary(Operator::Less, left, right),
        ">" => binary(Operator::Less, right, left),
        "<=" => not(binary(Operator::Less, right, left)),
        ">=" => not(binary(Operator::Less, left, right)),
        "+" => binary(Operator::Add, left, right),
        "-" => binary(Operator::Subtract, left, right),
        "*" => binary(Operator::Multiply, left, right),
        "div" => binary(Operator::Divide, left, right),
        "mod" => binary(Operator::Modulo, left, right),
        "min" => binary(Operator::Min, left, right),
        _ => binary(Operator::Max, left, right),
    }
}

impl Parser<'_> {
    pub(super) fn typed(&mut self, ty: &Type) -> Result<Expr> {
        let (start, value) = (self.next, self.infix(0)?);
        self.check(start, value, ty)
    }

    pub(super) fn check(&self, token: usize, (value, found): Typed, wanted: &Type) -> Result<Expr> {
        if found == *wanted {
            return Ok(value);
        }
        self.mistake(token, &format!("expected {}, found {}", wanted.name(), found.name()))
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { self.mistake(self.next, "the expression is too deep") } else { Ok(()) }
    }

    /// An expression whose operators are at a level or tighter.
    pub(super) fn infix(&mut self, loosest: usize) -> Result<Typed> {
        let (start, depth) = (self.next, self.depth);
        let mut left = self.prefix()?;
        while let Some(level) = (loosest..LEVELS.len()).find(|&level| LEVELS[level].contains(&self.peek(0))) {
            let operator = self.peek(0);
            if operator == "/" {
                return self.mistake(self.next, "`/` gives a Real, which is not supported; use `div`");
            }
            self.descend()?;
            self.next += 1;
            let (operands, result) = match level {
                0..=3 => (Type::Boolean, Type::Boolean),
                4 => (left.1.clone(), Type::Boolean),
                5 => (Type::Integer, Type::Boolean),
                _ => (Type::Integer, Type::Integer),
            };
            let (second, right) = (self.next, self.infix(level + 1)?);
            left = (
                lowered(operator, self.check(start, left, &operands)?, self.check(second, right, &operands)?),
                result,
            );
        }
        self.depth = depth;
        Ok(left)
    }

    fn prefix(&mut self) -> Result<Typed> {
        self.descend()?;
        let start = self.next;
        if self.eat("not") || self.eat("NOT") || self.eat("!") {
            let operand = self.prefix()?;
            return Ok((not(self.check(start + 1, operand, &Type::Boolean)?), Type::Boolean));
        }
        if self.eat("-") {
            let operand = self.prefix()?;
            let operand = self.check(start + 1, operand, &Type::Integer)?;
            return Ok((binary(Operator::Subtract, Expr::Constant(0), operand), Type::Integer));
        }
        let mut value = self.primary()?;
        while self.eat(".") {
            self.descend()?;
            let name = self.peek(0);
            if !["abs", "div", "mod", "min", "max"].contains(&name) {
                return self.expected("`abs`, `div`, `mod`, `min` or `max`");
            }
            self.next += 1;
            self.expect("(")?;
            let receiver = self.check(start, value, &Type::Integer)?;
            let result = match name {
                "abs" => Expr::Abs(Box::new(receiver)),
                _ => lowered(name, receiver, self.typed(&Type::Integer)?),
            };
            self.expect(")")?;
            value = (result, Type::Integer);
        }
        Ok(value)
    }

    fn primary(&mut self) -> Result<Typed> {
        let (start, text) = (self.next, self.peek(0));
        if self.eat("(") {
            let inner = self.infix(0)?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("if") {
            let condition = self.typed(&Type::Boolean)?;
            self.expect("then")?;
            let (then, ty) = self.infix(0)?;
            self.expect("else")?;
            let otherwise = self.typed(&ty)?;
            return self.expect("endif").map(|()| (Expr::If(Box::new([condition, then, otherwise])), ty));
        }
        if self.eat("true") || self.eat("false") {
            return Ok((Expr::Constant((text == "true").into()), Type::Boolean));
        }
        if text.starts_with(|c: char| c.is_ascii_digit()) {
            self.next += 1;
            let Ok(value) = text.parse() else { return self.mistake(start, "this is no 64-bit integer") };
            return Ok((Expr::Constant(value), Type::Integer));
        }
        if text.starts_with(['\'', '"']) {
            self.next += 1;
            let Some(value) = tokens::unquoted(text) else {
                return self.mistake(start, "the string is not closed");
            };
            let index = crate::instance::interned(self.scope.strings, value);
            return Ok((Expr::Constant(index as i64), Type::Text));
        }
        if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return self.expected("an expression");
        }
        if self.peek(1) == "::" || text != "self" && self.slots(text, false).is_empty() {
            return self.literal();
        }
        self.variable().map(|(slot, ty)| (Expr::Slot(slot), ty))
    }

    fn literal(&mut self) -> Result<Typed> {
        let first = self.word()?;
        let (qualifier, name) = if self.eat("::") { (Some(first), self.word()?) } else { (None, first) };
        let instance = self.instance();
        let signatures =
            instance.outputs.iter().flat_map(|output| output.parameters.iter().chain(&output.result));
        let mut found: Vec<(usize, &Type)> = Vec::new();
        for variable in instance.slots.iter().chain(signatures) {
            if let Type::Enumeration(ty, literals) = &variable.ty
                && qualifier.is_none_or(|qualifier| qualifier == ty)
                && let Some(index) = literals.iter().position(|literal| literal == name)
                && !found.contains(&(index, &variable.ty))
            {
                found.push((index, &variable.ty));
            }
        }
        match found[..] {
            [(index, ty)] => Ok((Expr::Constant(index as i64), ty.clone())),
            [] => self.mistake(self.next - 1, &format!("`{name}` is no attribute, parameter or literal")),
            _ => self.mistake(self.next - 1, &format!("several enumerations have `{name}`")),
        }
    }

    /// The slots that a name may mean. A trigger's parameter hides an attribute.
    fn slots(&self, name: &str, is_attribute: bool) -> Vec<usize> {
        let instance = self.instance();
        let mut groups = vec![(0..instance.attributes).collect::<Vec<_>>()];
        match self.scope.event {
            _ if is_attribute => {}
            Some(event) => groups.insert(0, instance.events[event].slots.clone()),
            None => groups.push((instance.attributes..instance.slots.len()).collect()),
        }
        groups.iter_mut().for_each(|group| group.retain(|&slot| instance.slots[slot].name == name));
        groups.into_iter().find(|group| !group.is_empty()).unwrap_or_default()
    }

    pub(super) fn variable(&mut self) -> Result<(usize, Type)> {
        let is_attribute = self.eat("self");
        if is_attribute {
            self.expect(".")?;
        }
        let (token, name) = (self.next, self.word()?);
        match self.slots(name, is_attribute)[..] {
            [slot] => match &self.instance().slots[slot].ty {
                Type::Unsupported(ty) => {
                    self.mistake(token, &format!("the type of `{name}` ({ty}) is not supported"))
                }
                ty => Ok((slot, ty.clone())),
            },
            [] => self.mistake(token, &format!("`{name}` is no attribute or parameter")),
            _ => self.mistake(token, &format!("`{name}` is declared with several types")),
        }
    }
}
