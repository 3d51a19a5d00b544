//! The worked cases, and the long chain.

use crate::cases::{program, reparsed};
use backchain_backward::Backward;
use backchain_generator::{Generator, Options, Synthetic, fixtures};
use backchain_lang::check::Environment;
use backchain_lang::print::Syntax;

#[test]
fn worked_cases_give_what_a_person_would_write() {
    for fixture in fixtures::all() {
        let (source, steps, mut text) =
            (fixture.chain.source(), fixture.chain.transformations(), String::new());
        let mut generator = Generator::new(0, Options::ALL);
        let models: Vec<_> = (0..200).map(|index| generator.model(source, 2 + index / 10)).collect();
        for row in &fixture.rows {
            let pre = Backward::new(source, &steps).precondition(&row.post.checked).unwrap();
            let [found, expected] = [&pre, &row.expected.checked].map(program);
            for model in &models {
                assert_eq!(found.holds(model), expected.holds(model), "{}\n{pre}\n{model:?}", row.post.text);
            }
            text += &format!("-- {}\n{pre}\n\n", row.post.text);
        }
        insta::assert_snapshot!(fixture.name, text);
    }
}

#[test]
fn the_size_is_linear_in_the_chain() {
    let [short, long] = [15, 30].map(|steps| {
        let Synthetic { chain, requirement, .. } = Synthetic::new(steps);
        Backward::new(chain.source(), &chain.transformations())
            .precondition(&requirement.checked)
            .unwrap()
            .size()
    });
    assert!(2 * long < 5 * short, "{short} nodes grow to {long}");
}

#[test]
fn fifty_steps_print_and_parse() {
    let synthetic = Synthetic::new(50);
    let (chain, post) = (&synthetic.chain, &synthetic.requirement.checked);
    let pre = Backward::new(chain.source(), &chain.transformations()).precondition(post).unwrap();
    let again = program(&reparsed(&pre, &Environment::of(chain.source()), Syntax::Ocl).unwrap());
    assert_eq!(again.holds(&synthetic.witness), Ok(true));
    assert_eq!(
        again.holds(&synthetic.input(1)),
        program(post).holds(&chain.runnable().run_lenient(&synthetic.input(1)).unwrap().model)
    );
}
