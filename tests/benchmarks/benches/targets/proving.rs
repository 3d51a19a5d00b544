//! Proofs and `lint`, from the checked contract to the verdict.

use crate::measure::{repeated, waited};
use crate::{Part, part, table};
use backchain::dynamic::{Chain, Environment, Metamodel, Query, RuleSet};
use backchain::solve::{Claim, Inputs};
use backchain::{Contract, Transformation as _};
use extended_families::CountriesToCommunities;
use extended_families::contracts::{assoc_city, daughter_mother, four_members, full_name, well_formed};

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
    RuleSet::parse("Layered", &text, &source, &target, false).unwrap().into()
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
        Query::constraint(&Environment::of(chain.source()), "true").unwrap(),
        Query::constraint(&Environment::between(chain.source(), chain.target()), &*post).unwrap(),
    )
}

fn proof(case: &str, limit: f64, inputs: &Inputs, claim: &Claim, is_true: bool) {
    let (verdict, seconds) = repeated(|| waited(|| inputs.prove(claim).unwrap()));
    assert!(
        if is_true { verdict.is_proved() } else { verdict.counterexample().is_some() },
        "{case}: {verdict}"
    );
    table::timed(&format!("{case}, {}", if is_true { "proved" } else { "refuted" }), seconds, Some(limit));
}

pub fn parts() -> Vec<Part> {
    let contracts = [
        ("FourMembers", Contract::new(&well_formed(), &four_members()), true),
        ("FourMembers without its invariants", Contract::always(&four_members()), false),
        ("AssocCity", Contract::always(&assoc_city()), true),
        ("DaughterMother", Contract::always(&daughter_mother()), false),
        ("fullName", Contract::always(&full_name()), true),
    ];
    let mut parts = Vec::from(contracts.map(|(name, contract, is_true)| {
        let inputs = CountriesToCommunities::configured().inputs();
        part(name, move |_| proof(&format!("19 rules, {name}"), 0.1, &inputs, contract.claim(), is_true))
    }));
    parts.extend([(50, 1.0), (500, 10.0)].map(|(rules, limit)| {
        part(format!("{rules} layered rules"), move |_| {
            let inputs = Inputs::new(&layered(rules));
            for (least, is_true) in [(rules / 2 - 1, true), (rules / 2 - 2, false)] {
                let claim = link_is_kept(&inputs.chain, rules, least);
                proof(&format!("{rules} layered rules, a contract"), limit, &inputs, &claim, is_true);
            }
        })
    }));
    parts.push(part("lint", |_| {
        let inputs = Inputs::new(&layered(50));
        let ((), seconds) = repeated(|| waited(|| assert!(inputs.lint().unwrap().findings.is_empty())));
        table::timed("50 layered rules, `lint`", seconds, Some(10.0));
    }));
    parts
}
