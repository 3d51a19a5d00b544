//! The engine agrees with a naive reading of the core form, and with itself on any number of threads.

use crate::cases::{Checked, for_each_seed, program, value};
use backchain_engine::{Limits, Step};
use backchain_generator::{Generator, Synthetic};
use backchain_lang::check::Environment;
use backchain_lang::core::{Expr, ExprKind, Metamodel, Query, RuleSet};
use backchain_model::Model;
use backchain_properties::{entries, evaluate, run};

/// The larger ones have collections that are long enough to be indexed.
const SIZES: [usize; 4] = [4, 8, 8, 70];

#[test]
fn expressions_have_their_naive_value() {
    for_each_seed(200, |generator| {
        let metamodel = generator.metamodel("m");
        let written = if generator.below(2) == 0 {
            generator.expression(&metamodel.checked)
        } else {
            generator.constraint(&metamodel.checked)
        };
        let program = program(&written.checked);
        SIZES.iter().try_for_each(|&objects| {
            let model = generator.model(&metamodel.checked, objects);
            match evaluate(&written.checked, &model).map(|expected| (expected, value(&program, &model))) {
                Ok((expected, Some(found))) if found != expected => Err(format!(
                    "{found} should be {expected}\n{}{}\n{model:?}",
                    metamodel.text, written.text
                )),
                _ => Ok(()),
            }
        })
    });
}

fn has_naive_output(step: &RuleSet, input: &Model) -> Checked {
    let Ok(expected) = run(step, input) else { return Ok(()) };
    match Step::new(step.clone()).limited(Limits::SMALL).attempt(input).map(|output| output.model) {
        Err(failure) if !failure.kind.is_fault() => Ok(()),
        found if found.as_ref().ok().map(entries) == expected => Ok(()),
        found => Err(format!("{input:?}\ngives {found:?}\nand should give {expected:?}")),
    }
}

#[test]
fn runs_have_their_naive_output() {
    for_each_seed(150, |generator| {
        let chain = generator.chain(1);
        let mut inputs = SIZES.iter().map(|&objects| generator.input(&chain, objects));
        inputs
            .try_for_each(|input| has_naive_output(&chain.steps[0].checked, &input))
            .map_err(|report| format!("{chain}{report}"))
    });
}

/// Each searches one collection many times, or allocates enough in a loop to have its arena swept.
#[test]
fn searches_and_long_loops_have_their_naive_value() {
    let metamodel = Metamodel::parse(
        "m",
        "class N { n: Integer[0..1], x: Real, s: String, next: N[0..1], all: N[*] nonunique }",
    )
    .unwrap();
    let mut generator = Generator::new(3, backchain_generator::Options::ALL);
    let model =
        std::iter::repeat_with(|| generator.model(&metamodel, 150)).find(|model| model.len() > 120).unwrap();
    let bodies = [
        "all->select(b | b.n = a.n)",
        "all->select(b | b.x = a.n and b <> a)->size()",
        "all->select(b | b.next.n = a.n)->oclIsInvalid()",
        "all->exists(b | b.next.s = a.s and b.n > 2)",
        "all->forAll(b | b.next <> a or b.n < 2)",
        "all->select(b | b.all->includes(a))",
        "all->select(b | a.all->includes(b.next))",
        "all.next->count(a) + all.s->asSequence()->append(a.s)->indexOf(a.s)",
        "(all - a.all)->intersection(all.next)->size()",
        "a->closure(b | b.all)->collect(b | Tuple{from = a.s + b.s, to = b.all})->asSet()",
        "all->iterate(b; text : String = a.s | text + b.s + b.n.toString())",
        "all->iterate(b; seen : OrderedSet(String) = OrderedSet{a.s} | seen->append(b.s + b.next?.s.toString() + a.s))",
        "all->asSequence()->subSequence(1, 60)->iterate(b; sets : Sequence(Set(N)) = Sequence{} | sets->including(b.all->including(a)->asSet()))->at(50)",
        "all->iterate(b; map : Map(String, N) = Map{} | map->including(b.s + a.s + b.x.toString(), b))",
        "all->collect(b | b.s + a.s + b.x.toString())->sortedBy(text | text)->last()",
    ];
    for body in bodies {
        let text = format!(
            "let all = N.allInstances() in all->asSequence()->collectNested(a | let r = {body} in if r.oclIsInvalid() then 'invalid' else r endif)"
        );
        let query = Query::parse(&Environment::of(&metamodel), &*text).unwrap();
        assert_eq!(value(&program(&query), &model), Some(evaluate(&query, &model).expect(body)), "{body}");
    }
}

/// A step's output, or its failure, which must not depend on the threads.
fn outcome(step: &Step, input: &Model, threads: usize) -> Result<Vec<backchain_properties::Entry>, String> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| step.attempt(input))
        .map(|output| entries(&output.model))
        .map_err(|failure| failure.to_string())
}

#[test]
fn threads_do_not_change_the_output() {
    let synthetic = Synthetic::new(3);
    let mut input = synthetic.input(45_000);
    for step in synthetic.chain.runnable().steps() {
        assert!(outcome(step, &input, 1) == outcome(step, &input, 4));
        input = step.run_lenient(&input).unwrap().model;
    }
    for_each_seed(4, |generator| {
        (generator.options.classes, generator.options.invariants) = (2, false);
        let is_linear = |step: &RuleSet| {
            let lists =
                |expr: &Expr| expr.nodes().any(|node| matches!(node.kind(), ExprKind::AllInstances(..)));
            step.module.rules.iter().all(|rule| rule.domains.len() <= 1)
                && step.module.expressions().filter(|expr| lists(expr)).count()
                    == step.module.rules.iter().map(|rule| rule.domains.len()).sum::<usize>()
        };
        let chain = std::iter::repeat_with(|| generator.chain(1))
            .find(|chain| is_linear(&chain.steps[0].checked))
            .unwrap();
        let (step, input) = (Step::new(chain.steps[0].checked.clone()), generator.input(&chain, 20_000));
        let [one, several] = [1, 4].map(|threads| outcome(&step, &input, threads));
        if one == several { Ok(()) } else { Err(format!("{chain}{:?}\n{:?}", one.err(), several.err())) }
    });
}
