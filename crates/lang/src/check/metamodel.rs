//! Checks the definitions and invariants of a metamodel.

use super::annotations::{Annotated, annotated};
use super::{Checker, Environment, Findings};
use crate::Sources;
use crate::core::{Invariant, Metamodel, Name, Type, Unapplied, Variable};
use crate::syntax::tree::Constraints;
use std::sync::Arc;

/// Adds OCL to a metamodel: that in its schema's annotations, if the file of those is given, and then
/// more. An annotation that does not type-check is no mistake, and is recorded as unapplied.
pub fn metamodel(
    sources: &mut Sources,
    mut base: Metamodel,
    file: Option<&Name>,
    constraints: &Constraints,
) -> Metamodel {
    let mut pending = file.map_or_else(Vec::new, |file| annotated(sources, &base.schema, file));
    while !pending.is_empty() {
        let mut all = Constraints::default();
        pending.iter().filter_map(|each| each.constraints.clone().ok()).for_each(|each| all.extend(each));
        let (checked, Findings { mistakes, .. }) = extended(sources, &base, &all);
        let count = pending.len();
        pending.retain(|Annotated { source, constraints, unapplied }| {
            let mistake = constraints
                .as_ref()
                .err()
                .or_else(|| mistakes.iter().find(|mistake| mistake.span.source == *source));
            base.unapplied.extend(
                mistake.map(|mistake| Unapplied { reason: mistake.message.clone(), ..unapplied.clone() }),
            );
            mistake.is_none()
        });
        if pending.len() == count {
            base = checked;
            break;
        }
    }
    if constraints.helpers.is_empty() && constraints.invariants.is_empty() {
        return base;
    }
    let (checked, findings) = extended(sources, &base, constraints);
    findings.report(sources);
    checked
}

fn extended(sources: &mut Sources, base: &Metamodel, constraints: &Constraints) -> (Metamodel, Findings) {
    let scope = Environment::of(&Arc::new(base.clone()));
    Checker::settle(&scope.with_uml(sources), sources, |checker| {
        let mut metamodel = base.clone();
        metamodel.members.extend(checker.declare_helpers(&constraints.helpers));
        for invariant in &constraints.invariants {
            let (name, span) = (invariant.name.name.clone(), invariant.name.span);
            checker.move_home(None);
            let context = match checker.declared_type(&invariant.context) {
                Type::Object(_, Some(class)) => class,
                Type::Void => continue,
                _ => {
                    checker.error(span, "the context of an invariant is a class");
                    continue;
                }
            };
            let variable = Variable::fresh("self", Type::Object(crate::core::Side::Source, Some(context)));
            checker.enter(vec![variable.clone()], true, invariant.receiver.as_ref());
            let body = checker.term(&invariant.body);
            // Eclipse lets an invariant give its message too, in a tuple.
            let body = if matches!(body.ty(), Type::Tuple(_)) && body.ty().part("status") == Type::Boolean {
                body.part("status")
            } else {
                body
            };
            let body = checker.fit(body, &Type::Boolean, invariant.body.span);
            metamodel.invariants.push(Invariant {
                name,
                place: sources.place(span),
                context,
                variable,
                body,
            });
        }
        checker.check_helpers();
        Metamodel { defs: std::mem::take(&mut checker.defs), ..metamodel }
    })
}
