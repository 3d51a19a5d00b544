//! Printing and parsing keeps an expression's value, and simplifying keeps whether it holds.

use crate::cases::{for_each_seed, program, reparsed, value};
use backchain_backward::{Assume, simplified};
use backchain_lang::check::Environment;
use backchain_lang::core::Metamodel;
use backchain_lang::print::Syntax;
use std::sync::Arc;

#[test]
fn printed_expressions_keep_their_value() {
    for_each_seed(300, |generator| {
        let metamodel = generator.metamodel("m");
        let (written, syntax) =
            (generator.expression(&metamodel.checked), [Syntax::Ocl, Syntax::Macro][generator.below(2)]);
        let again = reparsed(&written.checked, &Environment::of(&metamodel.checked), syntax)
            .map_err(|report| format!("{report}\n{}", written.text))?;
        let programs = [&written.checked, &again].map(program);
        (0..6).map(|_| generator.model(&metamodel.checked, 6)).try_for_each(|model| {
            match programs.each_ref().map(|program| value(program, &model)) {
                [Some(before), Some(after)] if before != after => Err(format!(
                    "{before} became {after}\n{}{}\n{}\n{model:?}",
                    metamodel.text, written.text, written.checked
                )),
                _ => Ok(()),
            }
        })
    });
}

#[test]
fn simplified_constraints_hold_of_the_same_models() {
    for_each_seed(400, |generator| {
        let metamodel = generator.metamodel("m");
        let written = generator.constraint(&metamodel.checked);
        let query = if generator.below(3) == 0 { written.checked.negated() } else { written.checked };
        let assume = [Assume::Structure, Assume::Conformance][generator.below(2)];
        let simple = simplified(&query, assume);
        // The models need not satisfy the invariants, nor for `Structure` the lower bounds.
        let plain = Arc::new(Metamodel::new("m", query.source.clone()));
        let programs = [&query, &simple].map(program);
        (0..10).try_for_each(|_| {
            let mut model = generator.model(&plain, 6);
            if assume == Assume::Structure {
                model.retain(|_| generator.below(4) > 0);
            }
            match programs.each_ref().map(|program| value(program, &model)) {
                [Some(before), Some(after)] if before.is_true() != after.is_true() => Err(format!(
                    "{before} became {after}, assuming {assume:?}\n{}{query}\n--\n{simple}\n{model:?}",
                    metamodel.text
                )),
                _ => Ok(()),
            }
        })
    });
}
