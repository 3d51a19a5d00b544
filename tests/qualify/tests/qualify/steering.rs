//! Modules that read XML, whose goals need many particular strings.

use crate::verdicts::patient;
use backchain::dynamic::{Atl, Chain, Metamodel, Unit};
use backchain::qualify::{Campaign, CampaignReport, CampaignSettings};
use std::time::Duration;

const XML: &str = "
    abstract class Node { name: String, value: String, parent: Element[0..1] opposite children }
    class Attribute: Node {}
    class Element: Node { contains children: Node[*] opposite parent }";

const BOXES: &str = "class Box { text: String[0..1], size: EInt, contains parts: Box[*] opposite whole, whole: Box[0..1] opposite parts }";

const HELPERS: &str = "
    helper context S!Element def : attribute(name : String) : String =
        self.children->select(c | c.oclIsKindOf(S!Attribute) and c.name = name)->first().value;
    helper context S!Element def : named(names : Sequence(String)) : Sequence(S!Node) =
        self.children->select(c | names->includes(c.name));";

fn report(rules: &str, settings: CampaignSettings) -> CampaignReport {
    let metamodels = [("S", XML), ("T", BOXES)].map(|(name, text)| Metamodel::parse(name, text).unwrap());
    let atl = Atl { metamodels: &metamodels, libraries: &[], parameters: &[] };
    let text = format!("module M; create OUT : T from IN : S; {HELPERS} {rules}");
    let Ok(Unit::Module(step, _)) = atl.read(&*text) else { panic!("{rules}") };
    Campaign::new(&Chain::from(*step)).with(settings).run().unwrap()
}

/// The settings with which the solver has no time to find anything.
fn unaided() -> CampaignSettings {
    CampaignSettings { timeout: Duration::from_nanos(1), ..CampaignSettings::default() }
}

/// The status of each requirement and mutant with some words in its description.
fn statuses(report: &CampaignReport, words: &str) -> Vec<&'static str> {
    let requirements = report.requirements.iter().map(|each| (&each.description, &each.status));
    let all = requirements.chain(report.mutants.iter().map(|each| (&each.description, &each.status)));
    all.filter(|(description, _)| description.contains(words)).map(|(_, status)| status.word()).collect()
}

#[test]
fn a_run_is_mended_until_it_can_kill() {
    let rule = "rule R { from e : S!Element (if e.name = 'item' and not e.parent.oclIsUndefined() then e.parent.name = 'stock' else false endif)
        to b : T!Box (text <- e.attribute('a') + e.attribute('b') + e.attribute('c') + e.attribute('d') + e.attribute('e'),
            size <- e.attribute('size').toInteger() + 77) }";
    assert_eq!(statuses(&report(rule, unaided()), "`77` becomes"), ["killed"; 2]);
}

#[test]
fn a_difference_is_followed_into_a_helper() {
    let rule = "rule R { from e : S!Element (e.name = 'item')
        to b : T!Box (size <- e.named(Sequence{'nut', 'bolt', 'screw', 'nail', 'rivet', 'pin'})->size()) }";
    assert_eq!(statuses(&report(rule, unaided()), "is left out"), ["killed"; 6]);
    assert_eq!(statuses(&report(rule, patient()), "change places"), ["equivalent"; 5]);
}

#[test]
fn a_module_that_runs_in_order_is_mended_too() {
    let rule = "helper def : count : Integer = 0;
        rule R { from e : S!Element (e.name = 'item') to b : T!Box (text <- e.attribute('a') + e.attribute('b') + e.attribute('c'))
            do { b.size <- thisModule.count; thisModule.count <- thisModule.count + 77; } }";
    assert_eq!(statuses(&report(rule, unaided()), "`77` becomes"), ["killed"; 2]);
}

#[test]
fn a_condition_on_an_accumulator_is_measured() {
    let rule = "rule R { from e : S!Element to b : T!Box (size <- e.children->iterate(c; sum : Integer = 0 |
        if sum = 4 then 0 else if sum = 3 then 9 else sum + 2 endif endif)) }";
    let report = report(rule, CampaignSettings { effort: 0.3, ..CampaignSettings::default() });
    assert_eq!(statuses(&report, "`sum = 4` is"), ["covered"; 2]);
    // The sum is always even.
    assert_ne!(statuses(&report, "`sum = 3` is true"), ["covered"]);
    assert_eq!(statuses(&report, "`sum = 3` is false"), ["covered"]);
}

#[test]
fn a_mutant_that_differs_only_where_the_run_fails_is_equivalent() {
    let rule = "rule R { from e : S!Element (e.name = 'item') to b : T!Box (text <- e.parent.name, size <- if e.parent.oclIsUndefined() then 77 else 1 endif) }";
    assert_eq!(statuses(&report(rule, patient()), "`77` becomes"), ["equivalent"; 2]);
}

#[test]
fn one_end_of_a_pair_can_go_only_if_the_order_stays() {
    let rule = |parts: &str| {
        format!(
            "rule R {{ from a : S!Attribute to box : T!Box (parts <- Sequence{{{parts}}}),
                lid : T!Box (whole <- box, size <- 1), base : T!Box (whole <- box, size <- 2) }}"
        )
    };
    let [as_made, reversed] = ["lid, base", "base, lid"].map(|parts| report(&rule(parts), patient()));
    assert_eq!(statuses(&as_made, "`parts` gives nothing"), ["equivalent"]);
    assert_eq!(statuses(&reversed, "`parts` gives nothing"), ["killed"]);
    assert_eq!(statuses(&reversed, "`whole` gives nothing"), ["equivalent"; 2]);
}
