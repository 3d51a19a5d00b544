//! The time and the size of preconditions: `cargo bench -p backchain-properties`.

use backchain_backward::Backward;
use backchain_engine::Program;
use backchain_generator::{Synthetic, fixtures};
use backchain_lang::check::Scope;
use backchain_lang::core::Query;
use rustix::time::{ClockId, clock_gettime};

/// The processor time of all threads, in milliseconds.
fn now() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

/// The result, and the least of three times.
fn timed<T>(mut work: impl FnMut() -> T) -> (T, f64) {
    let runs = (0..3).map(|_| {
        let start = now();
        (work(), now() - start)
    });
    runs.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

fn worked_cases() {
    println!("{:<16} {:>4} {:>8} {:>6}", "case", "row", "ms", "nodes");
    for fixture in fixtures::all() {
        let steps = fixture.chain.transformations();
        for (index, row) in fixture.rows.iter().enumerate() {
            let (pre, time) = timed(|| {
                Backward::new(fixture.chain.source(), &steps).precondition(&row.post.checked).unwrap()
            });
            println!("{:<16} {:>4} {time:>8.2} {:>6}", fixture.name, index + 1, pre.size());
        }
    }
}

fn long_chains() {
    println!(
        "\n{:>5} {:>8} {:>8} {:>9} {:>9} {:>9}",
        "steps", "ms", "nodes", "bytes", "print ms", "parse ms"
    );
    for count in [5, 15, 50] {
        let Synthetic { chain, requirement, .. } = Synthetic::new(count);
        let steps = chain.transformations();
        let (pre, time) =
            timed(|| Backward::new(chain.source(), &steps).precondition(&requirement.checked).unwrap());
        let (text, printing) = timed(|| pre.to_string());
        let (_, parsing) = timed(|| Query::constraint(&Scope::of(chain.source()), &*text).unwrap());
        println!("{count:>5} {time:>8.1} {:>8} {:>9} {printing:>9.1} {parsing:>9.1}", pre.size(), text.len());
    }
}

fn large_models() {
    println!(
        "\n{:>5} {:>8} {:>12} {:>16} {:>6}",
        "steps", "objects", "run+post ms", "precondition ms", "ratio"
    );
    for count in [1, 5, 15] {
        let synthetic = Synthetic::new(count);
        let (chain, input) = (&synthetic.chain, synthetic.input(100_000));
        // No pair meets this one, so neither side can stop early.
        let text = synthetic.requirement.text.replace("b.value =", "b.value + 1000000 =");
        let post = &Query::constraint(&Scope::of(chain.target()), &*text).unwrap();
        let pre = Backward::new(chain.source(), &chain.transformations()).precondition(post).unwrap();
        let (runnable, post, pre) = (chain.runnable(), Program::new(post), Program::new(&pre));
        let (expected, forward) = timed(|| post.holds(&runnable.run(&input).unwrap().model).unwrap());
        let (found, backward) = timed(|| pre.holds(&input).unwrap());
        assert_eq!(found, expected);
        println!(
            "{count:>5} {:>8} {forward:>12.1} {backward:>16.1} {:>6.1}",
            input.len(),
            backward / forward
        );
    }
}

fn main() {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let parts: [(_, fn()); 3] = [("cases", worked_cases), ("chains", long_chains), ("models", large_models)];
    parts
        .iter()
        .filter(|(name, _)| wanted.as_ref().is_none_or(|wanted| wanted == name))
        .for_each(|(_, part)| part());
}
