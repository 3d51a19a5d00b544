//! The grammar, the checker and the printer, with no run. Expected types and precedences are those of OCL 2.4.

use backchain_lang::CompileError;
use backchain_lang::check::Environment;
use backchain_lang::core::{Kind, Metamodel, Query, RuleSet, Type};
use std::sync::Arc;

fn library() -> Arc<Metamodel> {
    let text = "class Shelf { contains books: Book[*], spare: Book[*] unordered } class Book { title: String, pages: Integer }";
    Metamodel::parse("library", text).unwrap()
}

fn query(text: &str) -> Result<Query, CompileError> {
    Query::parse(&Environment::of(&library()), text)
}

fn printed(text: &str) -> String {
    query(text).unwrap().to_string()
}

/// The column of each mistake in a line of text.
fn columns(error: CompileError) -> Vec<usize> {
    error.mistakes.iter().map(|(place, _)| place.position.column as usize).collect()
}

#[test]
fn operators_bind_as_the_standard_says() {
    for (plain, bracketed, other) in [
        ("1 + 2 * 3", "1 + (2 * 3)", "(1 + 2) * 3"),
        ("1 - 2 - 3", "(1 - 2) - 3", "1 - (2 - 3)"),
        ("true or false and false", "true or (false and false)", "(true or false) and false"),
        ("not true and false", "(not true) and false", "not (true and false)"),
        ("true or false implies false", "(true or false) implies false", "true or (false implies false)"),
    ] {
        assert_eq!(printed(plain), printed(bracketed));
        assert_ne!(printed(plain), printed(other));
    }
}

#[test]
fn expressions_have_the_types_of_the_standard() {
    let many = |kind, element: Type| Type::Collection(Some(kind), element.into());
    for (text, ty) in [
        ("4 / 2", Type::Real),
        ("4.div(2)", Type::Integer),
        ("1 + 0.5", Type::Real),
        ("if true then 1 else 0.5 endif", Type::Real),
        ("Book.allInstances().pages", many(Kind::Bag, Type::Integer)),
        ("Book.allInstances()->sortedBy(pages).title", many(Kind::Sequence, Type::String)),
        ("Sequence{Set{1}}->flatten()", many(Kind::Sequence, Type::Integer)),
        ("Set{1}->union(Bag{2})", many(Kind::Bag, Type::Integer)),
    ] {
        assert_eq!(query(text).unwrap().body.ty(), &ty, "{text}");
    }
}

#[test]
fn a_mistake_has_its_place_and_a_suggestion() {
    let text = "Book.allInstances()->exists(b | b.titel = 'x')";
    let error = query(text).unwrap_err();
    assert!(error.to_string().contains("`title`"), "{error}");
    assert_eq!(columns(error), [text.find("titel").unwrap() + 1]);
}

#[test]
fn each_mistake_in_the_rules_is_reported_once() {
    let text = "rule R { from b: Book to c: Book (title <- b.nothing, pages <- b.neither) }";
    let error = RuleSet::parse("Copy", text, &library(), &library(), false).unwrap_err();
    assert_eq!(columns(error), ["nothing", "neither"].map(|name| text.find(name).unwrap() + 1));
}

#[test]
fn deep_nesting_is_refused() {
    assert!(query(&format!("{}1{}", "(".repeat(20), ")".repeat(20))).is_ok());
    assert!(query(&format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000))).is_err());
}
