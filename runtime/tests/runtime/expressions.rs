//! OCL, by the lines `expression ==> value` of the files in `ocl/`. The values are those of the OCL 2.4
//! specification, in the order that backchain fixes where it leaves one open.
//!
//! An operand in `[brackets]` is also tried as `invalid` and as `null`, and then the value must be
//! `invalid`. One that starts with `[?` may be `null`.

use crate::fixtures::{agrees, forest, texts, value};
use backchain_lang::core::Op;

/// An expression without its brackets, and with one operand replaced by each value that it refuses.
fn variants(marked: &str) -> (String, Vec<String>) {
    let pieces: Vec<&str> = marked.split(['[', ']']).collect();
    let joined = |replaced: usize, undefined: &str| -> String {
        let piece = |(index, piece): (usize, &&str)| match (index % 2, piece.trim_start_matches('?')) {
            (0, _) => piece.to_string(),
            (_, operand) if index == replaced => format!("(if true then {undefined} else {operand} endif)"),
            (_, operand) => operand.into(),
        };
        pieces.iter().enumerate().map(piece).collect()
    };
    let refused = (1..pieces.len()).step_by(2).flat_map(|index| {
        let values = if pieces[index].starts_with('?') { &["invalid"][..] } else { &["invalid", "null"] };
        values.iter().map(move |undefined| (index, undefined))
    });
    (joined(0, ""), refused.map(|(index, undefined)| joined(index, undefined)).collect())
}

/// Each expression of the files, with its value.
pub fn cases() -> Vec<(String, String)> {
    let mut cases = Vec::new();
    for line in texts("ocl").concat().lines().filter(|line| !line.is_empty() && !line.starts_with("--")) {
        let (marked, expected) = line.split_once(" ==> ").unwrap_or_else(|| panic!("no value in {line}"));
        let (plain, refused) = variants(marked);
        cases.push((plain, expected.into()));
        cases.extend(refused.into_iter().map(|ocl| (ocl, "invalid".into())));
    }
    cases
}

#[test]
fn each_expression_has_its_value() {
    let model = forest();
    let wrong = cases().into_iter().filter_map(|(ocl, expected)| {
        let found = value(&model, &ocl);
        (!agrees(&found, &expected)).then(|| format!("{ocl}\n  expected {expected}\n  found {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn each_operation_has_a_case() {
    let all = texts("ocl").concat();
    let is_missing = |op: &&Op| {
        ![format!("{}(", op.name()), format!("{} ", op.name())].iter().any(|call| all.contains(call))
    };
    assert_eq!(Op::ALL.iter().filter(is_missing).collect::<Vec<_>>(), [&Op::Holds]);
}
