//! The time and the size of preconditions, and what can then be done with them.

use crate::measure::{on_threads, repeated, timed, waited};
use crate::table::Figure::{Nodes, Seconds};
use crate::table::Target::Within;
use crate::table::{self, compared};
use crate::{Part, part};
use backchain::dynamic::{Backward, Environment, Program, Query};
use backchain::solve::Finder;
use backchain_generator::{Synthetic, WrittenChain, fixtures};

fn precondition(chain: &WrittenChain, post: &Query) -> (Query, f64) {
    let steps = chain.transformations();
    repeated(|| timed(|| Backward::new(chain.source(), &steps).precondition(post).unwrap()))
}

fn worked_cases() {
    let fixtures = fixtures::all();
    let times = fixtures
        .iter()
        .flat_map(|each| each.rows.iter().map(|row| precondition(&each.chain, &row.post.checked).1));
    table::timed("the slowest of Richa's cases", times.fold(0.0, f64::max), Some(0.010));
}

fn long_chains() {
    let [_, short, long] = [5, 15, 50].map(|steps| {
        let Synthetic { chain, requirement, .. } = Synthetic::new(steps);
        let (pre, seconds) = precondition(&chain, &requirement.checked);
        table::timed(&format!("through {steps} steps"), seconds, (steps == 15).then_some(0.1));
        Nodes((pre.size() / steps) as f64)
    });
    compared("its size for each of 50 steps", long, ("of 15", short), Within(1.2), true);
}

fn input(steps: usize) {
    let Synthetic { chain, requirement, .. } = Synthetic::new(steps);
    let finder = Finder::new(chain.source()).require("it", &precondition(&chain, &requirement.checked).0);
    let (name, (outcome, seconds)) =
        (format!("an input through {steps} steps"), repeated(|| waited(|| finder.find().unwrap())));
    let Some(input) = outcome.model() else { return table::stated(&name, &outcome.to_string(), None) };
    assert!(
        Program::new(&requirement.checked)
            .holds(&chain.runnable().run_lenient(input).unwrap().model)
            .unwrap()
    );
    table::timed(&name, seconds, (steps == 15).then_some(2.0));
}

fn evaluation(steps: usize) {
    let synthetic = Synthetic::new(steps);
    let (chain, input) = (&synthetic.chain, synthetic.input(100_000));
    // No pair meets this one, so neither side can stop early.
    let text = synthetic.requirement.text.replace("b.value =", "b.value + 1000000 =");
    let post = &Query::constraint(&Environment::of(chain.target()), &*text).unwrap();
    let (runnable, pre, post) =
        (chain.runnable(), Program::new(&precondition(chain, post).0), Program::new(post));
    let ((expected, forward), (found, backward)) = on_threads(1, || {
        (
            repeated(|| timed(|| post.holds(&runnable.run_lenient(&input).unwrap().model).unwrap())),
            repeated(|| timed(|| pre.holds(&input).unwrap())),
        )
    });
    assert_eq!(found, expected);
    let name = format!("evaluating that of {steps} steps, 10^5");
    compared(
        &name,
        Seconds(backward),
        ("the run and its postcondition", Seconds(forward)),
        Within(3.0),
        true,
    );
}

pub fn parts() -> Vec<Part> {
    let mut parts = vec![part("cases", |_| worked_cases()), part("chains", |_| long_chains())];
    parts.extend([5, 15, 50].map(|steps| part(format!("input {steps} "), move |_| input(steps))));
    parts.extend([1, 5, 15].map(|steps| part(format!("evaluating {steps} "), move |_| evaluation(steps))));
    parts
}
