//! Loops free what they no longer need. Each of these allocates enough for that to happen many times.

use crate::items::{feature, names, row, run, texts, value};
use backchain_engine::Value;
use backchain_model::ObjId;

/// An expression that is the string `s`, and leaves a few kilobytes of garbage.
fn wasteful(s: &str) -> String {
    format!("Sequence{{1..40}}->collect(w | {s} + '')->last()")
}

/// A number of turns. Far fewer will do with a collection at every turn, which takes quadratic time.
fn turns(count: u32) -> u32 {
    if std::env::var_os("BACKCHAIN_COLLECT").is_some() { count / 25 } else { count }
}

#[test]
fn the_results_of_a_long_loop_are_intact() {
    let count = turns(4000);
    let found =
        value(&format!("Sequence{{1..{count}}}->collect(i | {})", wasteful("'v' + i.toString()")), &row(0));
    assert_eq!(texts(&found), (1..=count).map(|i| format!("v{i}")).collect::<Vec<_>>());
}

#[test]
fn nested_results_and_outer_variables_are_intact() {
    let count = turns(400);
    let query = format!(
        "Sequence{{1..12}}->collect(i | let prefix = 'p' + i.toString() in
            Tuple{{all = Sequence{{1..{count}}}->collect(j | Tuple{{text = {}}})}})
        ->collect(t | t.all->collect(u | u.text))",
        wasteful("prefix + '.' + j.toString()")
    );
    let expected: Vec<_> = (1..=12).flat_map(|i| (1..=count).map(move |j| format!("p{i}.{j}"))).collect();
    assert_eq!(texts(&value(&query, &row(0))), expected);
}

#[test]
fn a_growing_string_is_intact() {
    let count = turns(5000);
    let query = format!(
        "Sequence{{1..{count}}}->iterate(i; all: String = '' | all + {} + 'é')",
        wasteful("i.toString()")
    );
    assert_eq!(value(&query, &row(0)), Value::String((1..=count).map(|i| format!("{i}é")).collect()));
}

#[test]
fn two_extensions_of_one_value_do_not_meet() {
    let query = "let s = Sequence{1..300}->iterate(i; all: String = '' | all + 'x') in
        let q = Sequence{1..300}->iterate(i; all: Sequence(String) = Sequence{} | all->append('x')) in
        let a = s + 'a' in let b = s + 'b' in let c = q->append('c') in let d = q->append('d') in
        Sequence{a, b, s, c->last(), d->last(), q->last()}";
    let s = "x".repeat(300);
    assert_eq!(texts(&value(query, &row(0))), [&format!("{s}a"), &format!("{s}b"), &s, "c", "d", "x"]);
}

#[test]
fn a_growing_set_knows_its_elements() {
    let count = turns(4000);
    let element = wasteful("(i * i).mod(2003).toString()");
    let query =
        format!("Sequence{{1..{count}}}->iterate(i; all: Set(String) = Set{{}} | all->including({element}))");
    let mut seen = std::collections::HashSet::new();
    let expected: Vec<_> =
        (1..=count).map(|i| (i * i % 2003).to_string()).filter(|each| seen.insert(each.clone())).collect();
    assert_eq!(texts(&value(&query, &row(0))), expected);
}

#[test]
fn an_index_goes_with_its_collection() {
    // Each turn's collection has other elements than the last, and is likely to be where an earlier one was.
    let query = "Sequence{1..600}->collect(i | let near = Sequence{i..i + 99} in
        Sequence{100, 200, 300, 400, 500, 600, 700}->select(x | near->includes(x))->sum())";
    let expected: Vec<_> = (1..=600i64).map(|i| Value::Integer((i + 99) / 100 * 100)).collect();
    assert_eq!(value(query, &row(0)).elements(), expected);
}

#[test]
fn a_value_that_is_shared_is_moved_once() {
    let count = turns(3000);
    let query = format!(
        "Sequence{{1..{count}}}->iterate(i; all: Sequence(OclAny) = Sequence{{}} | Sequence{{all, all, {}}})->last()",
        wasteful("i.toString()")
    );
    assert_eq!(value(&query, &row(0)), Value::String(count.to_string()));
}

#[test]
fn a_recursion_frees_what_its_results_replace() {
    let rules = "def path(i: Item): String = let own = i.name + '/' in if i.next = null then own else own + path(i.next) + own endif;
        rule R { from s: Item (s.size < 2) to t: Item (name <- path(s)) }";
    let path = |first| {
        (first..2000)
            .chain((first..2000).rev())
            .map(|i| format!("n{i}/"))
            .collect::<String>()
            .replace("n1999/n1999/", "n1999/")
    };
    assert_eq!(names(&run(rules, &row(2000)).unwrap().model), [path(0), path(1)]);
}

#[test]
fn cached_values_outlive_the_turn_that_made_them() {
    let count = turns(3000);
    let rules = format!(
        "def all: Sequence(String) = Item.allInstances()->asSequence()->collect(i | i.name + '!');
        def Item::label: String = {};
        rule R {{ from s: Item (s.next <> null) to t: Item (name <- s.label + s.next.label + thisModule.all->at(s.size + 1)) }}",
        wasteful("self.name + '?'")
    );
    let expected: Vec<_> = (0..count - 1).map(|i| format!("n{i}?n{}?n{i}!", i + 1)).collect();
    assert_eq!(names(&run(&rules, &row(count)).unwrap().model), expected);
}

#[test]
fn what_a_rule_ranges_over_outlives_each_piece_of_work() {
    let rules = "rule R { from a: Item, b: Item (a.name + '!' <> 'n7!' and a.next = b) to t: Item }";
    let output = run(rules, &row(9000)).unwrap();
    let expected = (0..8999).filter(|&i| i != 7).map(|i| vec![ObjId(i), ObjId(i + 1)]);
    assert!(output.trace.links().map(|link| link.sources).eq(expected));
}

#[test]
fn the_arguments_of_lazy_rules_outlive_their_callers() {
    let rules = format!(
        "rule R {{ from s: Item to t: Item (next <- thisModule.Shared({})) }}
        unique lazy rule Shared {{ from key: String to t: Special (name <- key) }}",
        wasteful("'k' + s.size.mod(700).toString()")
    );
    let model = run(&rules, &row(3000)).unwrap().model;
    assert_eq!(names(&model)[3000..], (0..700).map(|i| format!("k{i}")).collect::<Vec<_>>());
    assert!((0..3000).all(|i| model.reference(ObjId(i), feature("next")) == Some(ObjId(3000 + i % 700))));
}

#[test]
fn locals_and_the_elements_of_a_foreach_are_intact() {
    let count = turns(1000);
    let rules = format!(
        "rule R {{ from s: Item using {{ prefix: String = s.name + ':'; }}
            to t: distinct Item foreach (e in Sequence{{1..{count}}}->collect(i | 'e' + i.toString())) (name <- {}) }}",
        wasteful("prefix + e")
    );
    let expected: Vec<_> = (0..3).flat_map(|s| (1..=count).map(move |i| format!("n{s}:e{i}"))).collect();
    assert_eq!(names(&run(&rules, &row(3)).unwrap().model), expected);
}
