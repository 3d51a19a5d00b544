//! Holds this encoding of OCL to backchain's engine, on numbers that do not overflow.

use super::{defined, number};
use crate::action::{Parser, Scope};
use crate::code::Type;
use backchain::Value;
use backchain::dynamic::{Environment, Metamodel, Model, Program, Query};
use z3::ast::Ast;

/// The value of a closed expression as an integer, or `None` if it is invalid.
fn by_terms(text: &str, ty: &Type) -> Option<i64> {
    let scope = Scope { instances: &[], instance: 0, event: None, strings: &mut Vec::new() };
    let expr = Parser::new(scope, "the test", text).value(ty).unwrap();
    let is_defined = defined(&expr, &[]).simplify().as_bool().unwrap();
    is_defined.then(|| number(&expr, &[]).simplify().as_i64().unwrap())
}

fn by_engine(text: &str) -> Option<i64> {
    let metamodel = Metamodel::parse("nothing", "class Nothing {}").unwrap();
    let query = Query::parse(&Environment::of(&metamodel), text).unwrap();
    match Program::new(&query).evaluate(&Model::new(metamodel.schema.clone())).unwrap() {
        Value::Integer(value) => Some(value),
        Value::Boolean(value) => Some(value.into()),
        Value::Invalid => None,
        other => panic!("{text} is {other:?}"),
    }
}

#[test]
fn each_operator_has_the_engines_value() {
    let numbers = ["(-7)", "(-2)", "(-1)", "0", "1", "2", "7", "(1).div(0)"];
    let truths = ["true", "false", "((1).div(0) = 0)"];
    let arithmetic =
        ["A + B", "A - B", "A * B", "(A).div(B)", "(A).mod(B)", "(A).min(B)", "(A).max(B)", "-(A).abs()"];
    let comparisons = ["A = B", "A <> B", "A < B", "A <= B", "A > B", "A >= B"];
    let logic =
        ["A and B", "A or B", "A xor B", "A implies B", "not A", "A = B", "if A then B else true endif"];
    let tables: [(&[&str], &[&str], Type); 3] = [
        (&arithmetic, &numbers, Type::Integer),
        (&comparisons, &numbers, Type::Boolean),
        (&logic, &truths, Type::Boolean),
    ];
    for (patterns, operands, ty) in tables {
        for (a, b) in operands.iter().flat_map(|a| operands.iter().map(move |b| (a, b))) {
            for text in patterns.iter().map(|pattern| pattern.replace('A', a).replace('B', b)) {
                assert_eq!(by_terms(&text, &ty), by_engine(&text), "{text}");
            }
        }
    }
}
