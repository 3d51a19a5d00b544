//! Checks the definitions and invariants of a metamodel.

use super::annotations::annotated;
use super::{Checker, Environment, Findings};
use crate::core::{Expr, Invariant, Metamodel, Name, Op, Side, Type, Unapplied, Variable};
use crate::syntax::tree::{self, Constraints, Declaration, Role, Term, TermKind, TypeName};
use crate::{Diagnostic, Sources, Span};
use std::sync::Arc;

/// Adds OCL to a metamodel: that in its schema's annotations, if the file of those is given, and then
/// more. An annotation that does not type-check is no mistake, and is recorded as unapplied.
pub fn metamodel(
    sources: &mut Sources,
    mut base: Metamodel,
    file: Option<&Name>,
    constraints: &Constraints,
) -> Metamodel {
    if let Some(file) = file {
        let annotated = annotated(sources, &base.schema, file);
        (base, _) = declarations(sources, base, annotated);
    }
    if constraints.helpers.is_empty() && constraints.invariants.is_empty() {
        return base;
    }
    let mut scope = scope_of(sources, &base);
    let (checked, findings) = extended(sources, &mut scope, &base, constraints);
    findings.report(sources);
    checked
}

/// Adds the declarations that type-check to a metamodel, and records the others as unapplied. Gives the mistake of each of those.
pub(crate) fn declarations(
    sources: &mut Sources,
    mut base: Metamodel,
    mut pending: Vec<Declaration>,
) -> (Metamodel, Vec<(Role, Diagnostic)>) {
    let (mut left_out, mut mistakes, mut scope) = (Vec::new(), Vec::<Diagnostic>::new(), None);
    loop {
        let count = pending.len();
        pending.retain(|each| {
            let own = || mistakes.iter().find(|mistake| each.has(mistake.span));
            let Some(mistake) = each.parsed.as_ref().err().or_else(own) else { return true };
            base.unapplied.push(each.unapplied(sources, mistake));
            left_out.push((each.role, mistake.clone()));
            false
        });
        if pending.is_empty() {
            return (base, left_out);
        } else if let Some(stray) = mistakes.first().filter(|_| pending.len() == count) {
            // A mistake that is in no declaration is in UML's library, which does not fit this metamodel.
            if scope.as_ref().is_some_and(|scope: &Environment| !scope.uml.helpers.is_empty()) {
                scope = Some(Environment::of(&Arc::new(base.clone())));
            } else {
                pending.iter_mut().for_each(|each| each.parsed = Err(stray.clone()));
                continue;
            }
        }
        let mut all = Constraints::default();
        pending.iter().flat_map(|each| each.parsed.clone()).for_each(|each| all.extend(each));
        let scope = scope.get_or_insert_with(|| scope_of(sources, &base));
        let (checked, Findings { mistakes: found, latent }) = extended(sources, scope, &base, &all);
        // Eclipse lets a futile comparison pass, so an annotation may have one.
        let counts = |mistake: &Diagnostic| sources.all[mistake.span.source as usize].annotation.is_none();
        mistakes = found.into_iter().chain(latent.into_iter().filter(counts)).collect();
        if mistakes.is_empty() {
            return (checked, left_out);
        }
    }
}

impl Declaration {
    /// Whether a span is in it, or in the context that it stands under.
    fn has(&self, inner: Span) -> bool {
        let is_in =
            |outer: Span| outer.source == inner.source && (outer.start..=outer.end).contains(&inner.start);
        let helpers = self.parsed.iter().flat_map(|parsed| &parsed.helpers);
        let mut signatures =
            helpers.filter_map(|helper| Some((helper.name.span, helper.body.as_ref()?.span)));
        // The signature of a `body` is in its context.
        is_in(self.span)
            || self.context.as_ref().is_some_and(|context| context.span().is_some_and(is_in))
            || signatures.any(|(name, body)| is_in(name.to(body)))
    }

    fn unapplied(&self, sources: &Sources, mistake: &Diagnostic) -> Unapplied {
        let name = match &self.context {
            Some(TypeName::Named(path)) => format!("{}::{}", path.last.name, self.name.name).into(),
            Some(_) => format!("OclAny::{}", self.name.name).into(),
            None => self.name.name.clone(),
        };
        Unapplied {
            name,
            place: sources.place(mistake.span),
            reason: mistake.message.clone(),
            is_feature: self.role == Role::Attribute,
            parameters: if let Role::Operation(count) = self.role { Some(count) } else { None },
        }
    }
}

fn scope_of(sources: &mut Sources, base: &Metamodel) -> Environment {
    Environment::of(&Arc::new(base.clone())).with_uml(sources).into_owned()
}

fn extended(
    sources: &Sources,
    scope: &mut Environment,
    base: &Metamodel,
    constraints: &Constraints,
) -> (Metamodel, Findings) {
    scope.source = Arc::new(base.clone());
    Checker::settle(scope, sources, |checker| {
        let mut metamodel = base.clone();
        metamodel.members.extend(checker.declare_helpers(&constraints.helpers));
        metamodel.invariants.extend(constraints.invariants.iter().filter_map(|each| checker.invariant(each)));
        checker.check_helpers();
        Metamodel { defs: std::mem::take(&mut checker.defs), ..metamodel }
    })
}

/// The condition and the message of an invariant that is written `Tuple{status = ..., message = ...}`, with or
/// without `.status`. Eclipse evaluates the message only of an invariant that fails.
fn status_and_message(body: &Term) -> Option<(&Term, Option<&Term>)> {
    match &*body.kind {
        TermKind::Access(access) if &*access.name.name == "status" && access.arguments.is_none() => access
            .receiver
            .as_ref()
            .filter(|tuple| matches!(*tuple.kind, TermKind::Tuple(_)))
            .and_then(status_and_message),
        TermKind::Tuple(parts) => {
            let part =
                |name: &str| parts.iter().find(|(part, _)| &*part.name.name == name).map(|(_, term)| term);
            Some((part("status")?, part("message")))
        }
        _ => None,
    }
}

impl Checker<'_> {
    fn invariant(&mut self, invariant: &tree::Invariant) -> Option<Invariant> {
        let (name, span) = (invariant.name.name.clone(), invariant.name.span);
        self.move_home(None);
        let before = self.diagnostics.len();
        let Type::Object(_, Some(context)) = self.declared_type(&invariant.context) else {
            if self.diagnostics.len() == before {
                self.error(span, "the context of an invariant is a class");
            }
            return None;
        };
        let variable = Variable::fresh("self", Type::Object(Side::Source, Some(context)));
        self.enter(vec![variable.clone()], true, invariant.receiver.as_ref());
        let (term, inner) = status_and_message(&invariant.body).unwrap_or((&invariant.body, None));
        let mut message = inner.or(invariant.message.as_ref()).and_then(|message| self.message(message));
        let mut body = self.term(term);
        if matches!(body.ty(), Type::Tuple(_)) && body.ty().part("status") == Type::Boolean {
            message =
                Some(body.clone().part("message")).filter(|text| *text.ty() == Type::String).or(message);
            body = body.part("status");
        }
        let body = self.fit(body, &Type::Boolean, term.span);
        Some(Invariant { name, place: self.sources.place(span), context, variable, body, message })
    }

    /// The message of an invariant. In Eclipse's files, one that does not type-check costs the invariant nothing.
    fn message(&mut self, term: &Term) -> Option<Expr> {
        let before = (self.diagnostics.len(), self.latent.len());
        let message = self.term(term);
        if self.is_eclipse(term.span) && before != (self.diagnostics.len(), self.latent.len()) {
            self.diagnostics.truncate(before.0);
            self.latent.truncate(before.1);
            return None;
        }
        Some(if *message.ty() == Type::String { message } else { message.then(Op::ToString) })
    }
}
