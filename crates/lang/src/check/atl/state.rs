//! The attributes of `thisModule` that a module assigns, with `<-` or with `refSetValue`.

use crate::Span;
use crate::check::Checker;
use crate::core::{Expr, Instruction, Literal, Name, Type};
use crate::syntax::tree::{Access, Term, TermKind, Word};

impl Checker<'_> {
    /// The number of an attribute of the module, if it is assigned.
    pub(in crate::check) fn attribute_number(&self, name: &Name) -> Option<usize> {
        self.learned.assigned.iter().position(|assigned| assigned == name)
    }

    /// The guess at the type of an assigned attribute, with the span that it is kept under. It need not be declared.
    fn attribute_type(&self, name: &Name, number: usize) -> (Span, Type) {
        let undeclared = Span { source: u32::MAX, start: number as u32, ..Span::default() };
        match self.module_attribute(name) {
            Some((def, helper)) => (helper.name.span, self.defs[def].ty.clone()),
            None => (undeclared, self.guess(undeclared, Type::Void)),
        }
    }

    /// `thisModule.name <- value`.
    pub(in crate::check) fn store(&mut self, name: &Word, value: Expr) -> Expr {
        if !self.in_rules {
            return self.refuse(name.span, format!("a query cannot assign `{}`; use `iterate`", name.name));
        }
        let Some(number) = self.attribute_number(&name.name) else {
            self.learned.assigned.push(name.name.clone());
            return Expr::null();
        };
        let (span, guess) = self.attribute_type(&name.name, number);
        self.widen(span, &guess, value.ty());
        Instruction::Store(number).of([value], Type::Void).at(name.span.position)
    }

    /// The `thisModule` that a term gives: it is that, or a change to that.
    fn module_of<'t>(&self, term: &'t Term) -> Option<&'t Term> {
        match &*term.kind {
            TermKind::Access(Access { receiver: Some(inner), name, .. })
                if matches!(&*name.name, "refSetValue" | "refUnsetValue") =>
            {
                self.module_of(inner)
            }
            _ => self.is_module(term).then_some(term),
        }
    }

    /// The reflective operations of `thisModule`, what follows them, and an attribute that is assigned but not declared.
    pub(super) fn on_module(&mut self, receiver: &Term, access: &Access) -> Option<Expr> {
        let module = self.module_of(receiver)?;
        if !self.is_module(receiver) {
            let change = self.term(receiver);
            return Some(Expr::block([
                change,
                self.access(&Access { receiver: Some(module.clone()), ..access.clone() }),
            ]));
        }
        let name = &access.name.name;
        let Some(arguments) = &access.arguments else {
            let number = self.attribute_number(name).filter(|_| self.module_attribute(name).is_none())?;
            return Some(Instruction::Load(number).of([], self.attribute_type(name, number).1));
        };
        let (attribute, rest) = arguments.split_first()?;
        if !matches!((&**name, rest), ("refSetValue", [_]) | ("refUnsetValue" | "refGetValue", [])) {
            return None;
        }
        let TermKind::Literal(Literal::String(text)) = &*attribute.kind else {
            return Some(
                self.refuse(attribute.span, "the name of an attribute of the module must be a constant"),
            );
        };
        let word = Word { name: text.clone(), span: attribute.span };
        if &**name == "refGetValue" {
            return Some(self.access(&Access { name: word, arguments: None, ..access.clone() }));
        }
        let value = rest.first().map_or_else(Expr::null, |value| self.term(value));
        Some(self.store(&word, value))
    }
}
