//! Gaps and overlaps among the guards of a group.

use crate::{parse, records};
use backchain::patterns::{Configuration, Coverage, Files, FindingKind, GroupVerdict, Search, completeness};
use backchain::prelude::*;
use backchain::solve::Finder;

fn verdict(patterns: &str) -> GroupVerdict {
    completeness(&parse(patterns), &Finder::new(&records::Model::metamodel())).unwrap().0.remove(0)
}

fn conditions(cases: &[Configuration]) -> Vec<&str> {
    let mut conditions: Vec<&str> = cases.iter().map(|case| &*case.condition).collect();
    conditions.sort_unstable();
    conditions
}

#[test]
fn guards_that_partition_their_group_are_proved() {
    let verdict = verdict(
        "group G(r: Record, f in r.fields) when f.kind <> Kind::flag {
            template Text when f.kind = Kind::text {}
            template Small when f.kind = Kind::number and f.size < 8 {}
            template Large when f.kind = Kind::number and f.size >= 8 {}
        }",
    );
    assert!(!verdict.is_refuted() && verdict.rest == Coverage::Proved, "{verdict:?}");
}

#[test]
fn each_missing_configuration_comes_with_a_model() {
    let patterns = "group G(f: Field) {
        template Wide when f.kind = Kind::number and f.size > 4 {}
        template Text when f.kind = Kind::text {}
    }";
    let verdict = verdict(patterns);
    assert_eq!(
        conditions(&verdict.missing),
        ["f.kind = Kind::flag", "f.kind = Kind::number and not (f.size > 4)"]
    );
    assert!(verdict.overlapping.is_empty() && verdict.rest == Coverage::Proved);
    for case in &verdict.missing {
        let report = parse(patterns).check(&case.model, &Files::from_iter([("f", "")])).unwrap();
        assert_eq!(report.findings[0].kind, FindingKind::Uncovered);
    }
}

#[test]
fn an_overlap_names_its_templates() {
    let verdict = verdict(
        "fragment group G(f: Field) { template A when f.size <= 4 {} template B when f.size >= 4 {} }",
    );
    assert_eq!(conditions(&verdict.overlapping), ["f.size <= 4 and f.size >= 4"]);
    assert_eq!(verdict.overlapping[0].templates, ["G.A".into(), "G.B".into()]);
}

#[test]
fn a_guard_that_can_be_invalid_leaves_a_gap() {
    let verdict = verdict(
        "group G(f: Field) { template A when f.needs->first() = f {} template B when not (f.needs->first() = f) {} }",
    );
    assert!(
        verdict.missing.len() == 1 && verdict.missing[0].condition.contains("oclIsInvalid"),
        "{verdict:?}"
    );
}

#[test]
fn a_bounded_search_proves_nothing() {
    let set = parse("group G(f: Field) { template A {} }");
    let verdicts =
        set.completeness(|_| Ok::<_, backchain::Failure>(Search::NoneWithin("3 Field".into()))).unwrap();
    assert!(!verdicts.is_proved() && verdicts.0[0].rest == Coverage::HoldsUpTo("3 Field".into()));
}
