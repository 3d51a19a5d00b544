//! The grammar of definitions and invariants: in macros, in `.ocl` files, and before an expression.

use super::tree::{Constraints, Declared, Helper, Invariant, Path, Query, TypeName, Word};
use super::{Parsed, Parser, TokenKind};
use crate::Diagnostic;

/// Takes the last name off a path, and gives what is left as a type.
fn split(path: Path) -> (Option<TypeName>, Word) {
    let Path { model, mut outer, last } = path;
    (outer.pop().map(|last| TypeName::Named(Path { model, outer, last })), last)
}

/// Has a context with no qualifier mean a class of the package that it is declared in.
fn qualify(context: &mut TypeName, package: &Path) {
    if let TypeName::Named(path) = context
        && path.bare().is_some_and(|word| {
            !matches!(
                &*word.name,
                "OclElement" | "OclAny" | "OclVoid" | "Boolean" | "Integer" | "Real" | "String"
            )
        })
    {
        path.model = package.model.clone();
        path.outer = package.outer.iter().chain([&package.last]).cloned().collect();
    }
}

impl Parser {
    fn parameters(&mut self) -> Parsed<Option<Vec<Declared>>> {
        self.at("(").then(|| self.list("(", ")", Self::declared)).transpose()
    }

    /// Whether a definition starts here.
    pub(super) fn at_helper(&self) -> bool {
        (self.at("def") || self.at("helper") || self.at("extern") || self.at("static"))
            && (self.is_name(1) || self.is(1, ":"))
    }

    /// `[helper [context Type]] [extern] def [:] [Class::]name [(parameters)] [: Type] = body [;]`.
    pub fn helper(&mut self, mut context: Option<TypeName>, receiver: Option<Word>) -> Parsed<Helper> {
        let is_helper = self.eat("helper");
        if self.eat("context") {
            context = Some(self.type_name()?);
        }
        if self.eat("static") {
            context = None;
        }
        let is_extern = self.eat("extern");
        if !self.eat("def") && !is_helper {
            return Err(self.expected("`def`"));
        }
        // A definition in an `.ocl` file may have a label, as in `def label: name : Type = ...`.
        if receiver.is_some()
            && self.is(1, ":")
            && self.is_name(2)
            && (self.is(3, ":") || self.is(3, "(") && self.is(5, ":") || self.is(3, "(") && self.is(4, ")"))
        {
            self.advance();
        }
        self.eat(":");
        let (owner, name) = split(self.path()?);
        let (parameters, ty) = (self.parameters()?, self.annotation()?);
        let body = (!is_extern).then(|| self.expect("=").and_then(|_| self.term())).transpose()?;
        self.eat(";");
        Ok(Helper { dialect: self.dialect, context: owner.or(context), receiver, name, parameters, ty, body })
    }

    /// `inv Class::name: body;`.
    pub(super) fn invariant(&mut self) -> Parsed<Invariant> {
        self.expect("inv")?;
        let (context, name) = split(self.path()?);
        let context = context.ok_or_else(|| {
            Diagnostic::new(name.span, "an invariant needs its class, as in `inv Class::name: ...`")
        })?;
        self.expect(":")?;
        let body = self.term()?;
        self.expect(";")?;
        Ok(Invariant { context, receiver: None, name, body })
    }

    /// An `.ocl` file.
    pub fn constraints(&mut self) -> Parsed<Constraints> {
        let (mut constraints, mut package) = (Constraints::default(), None);
        self.declarations(&["context", "package", "endpackage"], |parser| {
            if parser.eat("import") || parser.eat("include") {
                parser.attempt(|parser| parser.word().and_then(|_| parser.expect(":")));
                constraints.imports.extend(Some(parser.string()?).filter(|file| file.name.ends_with(".ocl")));
                parser.eat(";");
            } else if parser.eat("package") {
                package = Some(parser.path()?);
            } else if parser.eat("endpackage") {
                package = None;
            } else {
                let mut found = Constraints::default();
                if parser.at_helper() {
                    found.helpers.push(parser.helper(None, None)?);
                } else {
                    parser.context(&mut found, constraints.invariants.len())?;
                }
                let contexts = found.helpers.iter_mut().filter_map(|helper| helper.context.as_mut());
                for context in contexts.chain(found.invariants.iter_mut().map(|each| &mut each.context)) {
                    package.iter().for_each(|package| qualify(context, package));
                }
                constraints.extend(found);
            }
            Ok(())
        });
        self.end().map(|()| constraints)
    }

    /// `earlier` counts the invariants before these, to number those that have no name.
    fn context(&mut self, constraints: &mut Constraints, earlier: usize) -> Parsed<()> {
        let span = self.expect("context")?;
        let receiver = self.attempt(|parser| parser.word().and_then(|word| parser.expect(":").map(|_| word)));
        let receiver = Some(receiver.unwrap_or(Word { name: "self".into(), span }));
        let context = match self.type_name()? {
            TypeName::Named(path) if self.at("(") || self.at(":") => {
                return self.feature_context(path, constraints);
            }
            context => context,
        };
        loop {
            let span = self.span();
            if self.at_helper() {
                constraints.helpers.push(self.helper(Some(context.clone()), receiver.clone())?);
            } else if self.eat("inv") {
                let name = self.label()?.unwrap_or_else(|| Word {
                    name: format!("inv{}", earlier + constraints.invariants.len() + 1).into(),
                    span,
                });
                constraints.invariants.push(Invariant {
                    context: context.clone(),
                    receiver: receiver.clone(),
                    name,
                    body: self.term()?,
                });
                self.eat(";");
            } else {
                return Ok(());
            }
        }
    }

    /// `[name [(message)]] :`.
    fn label(&mut self) -> Parsed<Option<Word>> {
        let name = self.is_name(0).then(|| self.word()).transpose()?;
        if self.at("(") {
            self.list("(", ")", Self::term)?;
        }
        self.expect(":").map(|_| name)
    }

    /// The context of a property or an operation.
    fn feature_context(&mut self, path: Path, constraints: &mut Constraints) -> Parsed<()> {
        let (context, name) = split(path);
        let (parameters, ty) = (self.parameters()?, self.annotation()?);
        loop {
            if ["pre", "post", "init"].iter().any(|word| self.eat(word)) {
                // These speak of calls and of new objects, and constrain no model.
                let ends = ["pre", "post", "init", "body", "derive", "context", "endpackage"];
                while *self.peek(0) != TokenKind::End && !ends.iter().any(|word| self.at(word)) {
                    let is_member = self.at(".") || self.at("@");
                    (0..=usize::from(is_member)).for_each(|_| _ = self.advance());
                }
            } else if self.eat("body") || self.eat("derive") {
                self.label()?;
                let (context, name, parameters, ty) =
                    (context.clone(), name.clone(), parameters.clone(), ty.clone());
                constraints.helpers.push(Helper {
                    dialect: self.dialect,
                    context,
                    receiver: None,
                    name,
                    parameters,
                    ty,
                    body: Some(self.term()?),
                });
            } else {
                return Ok(());
            }
        }
    }

    /// Definitions, and then one expression.
    pub fn query(&mut self) -> Parsed<Query> {
        let mut constraints = Constraints::default();
        loop {
            if self.at_helper() {
                constraints.helpers.push(self.helper(None, None)?);
            } else if self.at("context") && self.is_name(1) {
                self.context(&mut constraints, 0)?;
            } else {
                break;
            }
        }
        if let Some(invariant) = constraints.invariants.first() {
            return Err(Diagnostic::new(
                invariant.name.span,
                "expected an expression here, not an invariant",
            ));
        }
        let body = self.term()?;
        self.end().map(|()| Query { dialect: self.dialect, helpers: constraints.helpers, body })
    }
}
