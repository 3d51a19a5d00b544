//! Scopes, counts, seeds, and the ways in which a search ends.

use crate::fixtures::{library, points, value};
use backchain::dynamic::{Format, diff};
use backchain::prelude::*;
use backchain::solve::SolveError;
use backchain::{Error, Find};
use std::time::Duration;

metamodel!(mod trees { class Node { contains children: Node[*] unordered } });
metamodel!(mod functions { class Point { image: Point } });
metamodel!(mod values { enum Size { small, large } class Value { text: String, real: Real, size: Size, list: Integer[*] nonunique } });

#[test]
fn the_first_model_is_the_least_that_the_multiplicities_allow() {
    let model = Find::<library::Model>::any().one().unwrap();
    assert_eq!((model.len(), model.roots().len()), (4, 1));
    assert!(model.violations().unwrap().is_empty());
    assert_eq!(value(&model, "Item.allInstances().cites->size()"), "0");
}

#[test]
fn the_scope_grows_until_there_is_a_model() {
    let model = find(&ocl!(library: Book.allInstances()->size() = 7)).one().unwrap();
    assert_eq!((library::Shelf::all(&model).len(), model.len()), (3, 11));
    assert_eq!(find(&ocl!(points: Point.allInstances()->size() = 20)).one().unwrap().len(), 20);
}

#[test]
fn a_scope_counts_subclasses() {
    let model = Find::any().scope::<library::Item>(5..=5).scope::<library::Atlas>(2..3).one().unwrap();
    assert_eq!((library::Book::all(&model).len(), library::Atlas::all(&model).len()), (3, 2));
}

#[test]
fn values_are_solved_for_in_every_type() {
    let wanted = ocl!(values: Value.allInstances()->exists(v |
        "<" + v.text + ">" = "<née>" and v.real * 4 = 1 and v.size <> Size::small and
        v.list->size() = 3 and v.list->first() = 2 and v.list->last() = 2 and v.list->sum() = 9));
    let model = find(&wanted).one().unwrap();
    let found = value(&model, "Value.allInstances()->collect(v | Sequence{v.text, v.real, v.list})");
    assert!(found.ends_with("{'née', 0.25, 2, 5, 2}"), "{found}");
}

#[test]
fn values_are_readable() {
    let wanted =
        ocl!(library: Item.allInstances()->isUnique(i | i.title) and Book.allInstances()->size() = 3);
    let model = find(&wanted).one().unwrap();
    for book in library::Book::all(&model) {
        let title = book.title(&model);
        assert!((1..16).contains(&title.len()) && title.chars().all(|c| c.is_ascii_graphic()), "{title:?}");
        assert!(book.pages(&model) <= 100);
    }
}

/// The counts are those of OEIS A000081 and A001372.
#[test]
fn counting_gives_each_unlabelled_structure_once() {
    let one_root = ocl!(trees: Node.allInstances()->one(n | n.oclContainer() = null));
    assert_eq!(find(&one_root).scope::<trees::Node>(5..=5).take(100).unwrap().len(), 9);
    let (models, outcome) = Find::any().scope::<functions::Point>(3..=3).up_to(100).unwrap();
    assert_eq!(models.len(), 7);
    assert!(matches!(outcome, Outcome::NoneWithin(_)), "{outcome}");
}

#[test]
fn models_differ_in_shape_before_they_differ_in_values() {
    let models = Find::<library::Model>::any().take(20).unwrap();
    let shapes: std::collections::HashSet<u64> =
        models.iter().map(|model| backchain_model::shape_fingerprint(model)).collect();
    assert_eq!(shapes.len(), 20);
    assert!(models.iter().all(|model| model.violations().unwrap().is_empty()));

    let digit = ocl!(points: Point.allInstances()->forAll(p | p.x >= 0 and p.x < 10));
    let models = find(&digit).scope::<points::Point>(1..=1).take(20).unwrap();
    assert_eq!(models.len(), 10);
    assert!((0..10).all(|a| (0..a).all(|b| !diff(&models[a], &models[b]).is_empty())));
}

#[test]
fn one_seed_gives_one_result() {
    let texts = |seed| -> Vec<String> {
        let models = Find::<library::Model>::any().seed(seed).take(6).unwrap();
        models.iter().map(|model| model.to_text(Format::Xmi).unwrap()).collect()
    };
    assert_eq!(texts(7), texts(7));
}

#[test]
fn impossible_is_told_from_none_within_the_scope() {
    let blank = ocl!(library: Book.allInstances()->exists(b | b.pages = 0));
    assert!(matches!(find(&blank).outcome().unwrap(), Outcome::Impossible));

    let hundred =
        ocl!(points: Point.allInstances().x->sum() = 5 * 5 * 4 and Point.allInstances()->forAll(p | p.x = 1));
    let outcome = find(&hundred).scope::<points::Point>(..=4).outcome().unwrap();
    assert!(matches!(outcome, Outcome::NoneWithin(_)), "{outcome}");
}

#[test]
fn a_time_out_is_undecided() {
    let outcome = Find::<library::Model>::any().timeout(Duration::ZERO).outcome().unwrap();
    assert!(
        matches!(&outcome, Outcome::Unknown(reason) if reason.cause == backchain::solve::Cause::TimeLimit),
        "{outcome}"
    );
}

#[test]
fn a_scope_beyond_the_limit_is_refused() {
    for least in [10_000_000, usize::MAX] {
        let refusal = Find::any().scope::<library::Book>(least..).one().unwrap_err();
        assert!(matches!(refusal, Error::Solve(SolveError::TooLarge(_))), "{refusal}");
    }
}
