//! Contracts that only a rare or a large input breaks.

use crate::nodes::{copying, each, nodes, row};
use backchain::dynamic::{Slot, diff};

#[test]
fn one_integer_refutes() {
    let case = copying();
    let input = case.assert_refuted(
        "true",
        &each("c.n.abs().oclIsInvalid() or c.n.div(7) <> 1234567 or c.n.mod(7) <> 5"),
    );
    assert!(diff(&input, &nodes(&case, 1, [(0, "n", Slot::Integer(7 * 1234567 + 5))])).is_empty());
}

#[test]
fn one_string_beyond_ascii_refutes() {
    let case = copying();
    for text in ["Zoë", "名前", "🦉", "\u{10fffd}"] {
        let input = case.assert_refuted("true", &each(&format!("c.s = null or c.s + '!' <> '{text}!'")));
        assert!(diff(&input, &nodes(&case, 1, [(0, "s", Slot::String(text))])).is_empty(), "{text}");
    }
}

#[test]
fn forty_objects_refute() {
    assert_eq!(copying().assert_refuted("true", "Copy.allInstances()->size() < 40").len(), 40);
}

#[test]
fn what_is_false_only_from_forty_objects_is_not_proved() {
    let case = copying();
    let near =
        "Copy.allInstances()->forAll(c, d | c.next->closure(e | e.next)->includes(d) implies d.n - c.n < 39)";
    let counted = "Node.allInstances()->forAll(a | a.next = null or a.next.n = a.n + 1)";
    let numbers = (0..40).map(|index| (index, "n", Slot::Integer(index.into())));
    let links = (1..40).map(|index| (index - 1, "next", Slot::Object(backchain::ObjId(index))));
    let witness = nodes(&case, 40, numbers.chain(links));
    for post in [near, "Copy.allInstances().n->asSet()->size() * 2 < 80"] {
        case.assert_unproved(counted, post, &witness);
    }
    let sum = "Copy.allInstances()->iterate(c; count: Integer = 0 | count + 1) < 40";
    case.assert_unproved("true", sum, &row(&case, 40, "next"));
}

#[test]
fn what_is_false_only_for_a_very_long_string_is_not_proved() {
    let (case, long) = (copying(), "a".repeat(3_000_000));
    let witness = nodes(&case, 1, [(0, "s", Slot::String(&long))]);
    for test in ["c.s.size() < 3000000", "(c.s + c.s).size() <> 6000000", "c.s.at(2999999).oclIsInvalid()"] {
        case.assert_unproved("true", &each(&format!("c.s = null or {test}")), &witness);
    }
}

#[test]
fn a_control_character_can_refute_a_contract() {
    let case = crate::case::Case::new(&[
        "class P { s: String }",
        "rule R { from p: P to m: M (s <- p.s) }",
        "class M { s: String }",
    ]);
    case.assert_refuted(
        "true",
        "M.allInstances()->forAll(m | not (m.s.size() = 3 and m.s.startsWith('id') and m.s.substring(3, 3) < '\\t'))",
    );
}
