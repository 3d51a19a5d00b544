//! Preconditions of worked cases, solved.

use backchain_backward::Backward;
use backchain_engine::Program;
use backchain_generator::{Synthetic, WrittenChain, fixtures};
use backchain_lang::core::Query;
use backchain_solver::{Finder, Outcome};

/// Finds an input for a postcondition, and checks it by a run. It says whether there was one.
fn reaches(chain: &WrittenChain, post: &Query) -> bool {
    let pre = Backward::new(chain.source(), &chain.transformations()).precondition(post).unwrap();
    match Finder::new(chain.source()).require("the precondition", &pre).find().unwrap() {
        Outcome::Found(input) => {
            assert!(Program::new(post).holds(&chain.runnable().run_lenient(&input).unwrap().model).unwrap());
            true
        }
        Outcome::Impossible => false,
        other => panic!("{other}"),
    }
}

#[test]
fn each_worked_postcondition_is_reached_exactly_if_its_known_precondition_has_a_model() {
    for fixture in fixtures::all() {
        for row in &fixture.rows {
            let known =
                Finder::new(fixture.chain.source()).require("it", &row.expected.checked).find().unwrap();
            assert_eq!(
                reaches(&fixture.chain, &row.post.checked),
                known.model().is_some(),
                "{}",
                row.post.text
            );
        }
    }
}

#[test]
fn a_requirement_is_reached_through_ten_steps() {
    let synthetic = Synthetic::new(10);
    assert!(reaches(&synthetic.chain, &synthetic.requirement.checked));
}
