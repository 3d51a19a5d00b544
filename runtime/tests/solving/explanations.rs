//! With no model, the things that conflict, and where each was written.

use crate::fixtures::{file, library};
use backchain::prelude::*;
use backchain::{Error, Find};

/// Asserts that the conflict has one reason for each of some phrases, and no other.
#[track_caller]
fn conflict(find: Find<library::Model>, phrases: &[&str]) {
    let Err(Error::NoModel(none)) = find.one() else { panic!("there is a model, or another error") };
    let reasons: Vec<String> = none.conflict.iter().map(ToString::to_string).collect();
    let is_said =
        |phrase: &&str| reasons.iter().any(|reason| phrase.split(" ... ").all(|part| reason.contains(part)));
    assert!(reasons.len() == phrases.len() && phrases.iter().all(is_said), "{none}\nnot {phrases:?}");
}

/// Where the fixtures have some text.
fn place(text: &str) -> String {
    let line = include_str!("fixtures.rs").lines().position(|line| line.contains(text)).unwrap();
    format!("fixtures.rs:{}", line + 1)
}

#[test]
fn only_the_guilty_conjunct_and_the_guilty_invariant_are_named() {
    let wanted =
        ocl!(library: Atlas.allInstances()->notEmpty() and Book.allInstances()->exists(b | b.pages < 0));
    let (question, line) = (find(&wanted), line!());
    conflict(
        question,
        &[
            &format!("explanations.rs:{line} ... pages < 0"),
            &format!("`Book::hasPages` ... {}", place("hasPages")),
        ],
    );
}

#[test]
fn a_scope_that_contradicts_a_multiplicity_is_explained() {
    conflict(
        Find::any().scope::<library::Shelf>(2..).scope::<library::Item>(..=3),
        &[
            "at least 2 `Shelf`",
            "at most 3 `Item`",
            &format!("items` has at least 2 ... {}", place("class Shelf")),
        ],
    );
}

#[test]
fn scopes_that_contradict_each_other_are_explained() {
    conflict(
        Find::any().scope::<library::Book>(3..).scope::<library::Item>(..=2),
        &["at least 3 `Book`", "at most 2 `Item`"],
    );
}

#[test]
fn a_partial_model_that_breaks_an_invariant_is_explained() {
    let Err(Error::NoModel(none)) =
        Find::<library::Model>::any().completing_file(file("blank-book.xmi")).unwrap().one()
    else {
        panic!("a book with no pages was completed")
    };
    let text = none.to_string();
    assert_eq!(none.outcome, Outcome::Impossible);
    assert!(
        ["`Book::hasPages`", "the given `pages`", "blank-book.xmi:4"].iter().all(|part| text.contains(part)),
        "{text}"
    );
    assert!(!text.contains("Fine") && !text.contains("`title`"), "{text}");
}
