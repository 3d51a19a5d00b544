//! Prints a Markdown table of the time that proofs and `lint` take, from the checked contract to the
//! verdict. `cargo bench -p backchain-proofs [-- FILTER...]` runs the rows whose names hold a filter.

use backchain::dynamic::{Chain, Metamodel, Query, Scope, Transformation};
use backchain::solve::{Claim, Inputs};
use backchain::{Contract, Transformation as _};
use extended_families::CountriesToCommunities;
use extended_families::contracts::{assoc_city, daughter_mother, four_members, full_name, well_formed};
use std::time::Instant;

/// So many rules in DSLTrans, in layers of ten. Half of them each turn a kind of node into a target
/// object. Each of the others, through backward links, puts the objects of one kind into those of an
/// earlier one, so that the kinds form a binary tree; the first makes the root's label.
fn layered(rules: usize) -> Chain {
    let (kinds, mut source, mut target) =
        (rules / 2, String::new(), "class Label { text: String }\n".to_owned());
    let (mut making, mut linking) = (Vec::new(), Vec::new());
    for kind in 0..kinds {
        let children = [2 * kind + 1, 2 * kind + 2].into_iter().filter(|&child| child < kinds);
        let held = |letter| -> String {
            children.clone().map(|child| format!(", contains held{child}: {letter}{child}[*]")).collect()
        };
        source += &format!("class S{kind} {{ name: String, size: Integer{} }}\n", held('S'));
        target += &format!("class T{kind} {{ name: String, size: Integer{} }}\n", held('T'));
        making.push(format!(
            "rule Make{kind} {{ match {{ s: S{kind}, where s.size > {kind} }}
                apply {{ t: T{kind} (name <- s.name + '_{kind}', size <- s.size - 1) }} }}"
        ));
        linking.extend(children.map(|child| {
            format!(
                "rule Link{child} {{
                    match {{ s: S{kind} -held{child}-> c: S{child}, t: T{kind} from s, u: T{child} from c }}
                    apply {{ t -held{child}-> u }} }}"
            )
        }));
    }
    linking.push("rule Title { match { s: S0 } apply { l: Label (text <- s.name) } }".into());
    let layers = making.chunks(10).chain(linking.chunks(10));
    let text: String = layers.map(|rules| format!("layer {{ {} }}\n", rules.join("\n"))).collect();
    let [source, target] =
        [("s", source), ("t", target)].map(|(name, text)| Metamodel::parse(name, &text).unwrap());
    Transformation::parse("Layered", &text, &source, &target, false).unwrap().into()
}

/// That a link between the last kind of node and its parent is kept, if their sizes exceed `least`.
fn link_is_kept(chain: &Chain, rules: usize, least: usize) -> Claim {
    let child = rules / 2 - 1;
    let parent = (child - 1) / 2;
    let post = format!(
        "forAll {{ s: S{parent} -held{child}-> c: S{child}, where s.size > {least} and c.size > {least} }}
         exists {{ t: T{parent} from s, t -held{child}-> u: T{child} (size = c.size - 1) from c }}"
    );
    Claim::Implies(
        Query::constraint(&Scope::of(chain.source()), "true").unwrap(),
        Query::constraint(&Scope::between(chain.source(), chain.target()), &*post).unwrap(),
    )
}

/// Prints the median time of some work, which says whether its result is right.
fn row(case: &str, limit: f64, work: impl Fn() -> bool) {
    let filters: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if !filters.is_empty() && !filters.iter().any(|filter| case.contains(filter)) {
        return;
    }
    let (mut times, mut is_right) = (Vec::new(), true);
    while times.len() < 5 && times.iter().sum::<f64>() < 5.0 {
        let start = Instant::now();
        is_right &= work();
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    let time = times[times.len() / 2];
    let shown = |seconds: f64| {
        if seconds < 1.0 { format!("{:.0} ms", seconds * 1e3) } else { format!("{seconds:.1} s") }
    };
    let met = if !is_right {
        "**wrong verdict**"
    } else if time < limit {
        "yes"
    } else {
        "**no**"
    };
    println!("| {case} | {} | | {:.2}x | < {} | {met} |", shown(time), time / limit, shown(limit));
}

fn proof(case: &str, limit: f64, inputs: &Inputs, claim: &Claim, is_true: bool) {
    row(&format!("{case}, {}", if is_true { "proved" } else { "refuted" }), limit, || {
        let verdict = inputs.prove(claim).unwrap();
        if is_true { verdict.is_proved() } else { verdict.counterexample().is_some() }
    });
}

fn main() {
    println!("| case | measured | against | ratio | target | met |\n|---|--:|---|--:|---|---|");
    let inputs = CountriesToCommunities::configured().inputs();
    for (name, contract, is_true) in [
        ("FourMembers", Contract::new(&well_formed(), &four_members()), true),
        ("FourMembers without its invariants", Contract::always(&four_members()), false),
        ("AssocCity", Contract::always(&assoc_city()), true),
        ("DaughterMother", Contract::always(&daughter_mother()), false),
        ("fullName", Contract::always(&full_name()), true),
    ] {
        proof(&format!("19 rules: {name}"), 0.1, &inputs, contract.claim(), is_true);
    }
    for (rules, limit) in [(50, 1.0), (500, 10.0)] {
        let inputs = Inputs::new(&layered(rules));
        for (least, is_true) in [(rules / 2 - 1, true), (rules / 2 - 2, false)] {
            let claim = link_is_kept(&inputs.chain, rules, least);
            proof(&format!("{rules} layered rules: a contract"), limit, &inputs, &claim, is_true);
        }
    }
    let inputs = Inputs::new(&layered(50));
    row("50 layered rules: lint", 10.0, || inputs.lint().unwrap().findings.is_empty());
}
