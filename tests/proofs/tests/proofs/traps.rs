//! The known ways to a wrong proof. Each false contract comes with an input that breaks it.

use crate::nodes::{copying, each, nodes, row};
use backchain::ObjId;
use backchain::dynamic::Slot::{Integer, Object, Real, String as Text};
use backchain::solve::Verdict;

#[test]
fn the_equation_of_an_endless_helper_is_not_assumed() {
    let case = copying();
    let endless = "def Copy::f: Integer = if self.n = 0 then 0 else self.f + 1 endif;";
    // With `f = f + 1` as an axiom, every `n` would be 0.
    let post = format!("{endless} {}", each("c.n = 0 or c.n <> 1 and c.f > 0"));
    case.assert_unproved("true", &post, &nodes(&case, 1, [(0, "n", Integer(1))]));
    let post = format!("def Copy::f: Integer = self.f + 1; {}", each("c.n <> 1 and c.f > 0"));
    case.assert_unproved("true", &post, &nodes(&case, 1, [(0, "n", Integer(1))]));
}

#[test]
fn the_equation_of_a_helper_does_not_rule_out_cycles() {
    let case = copying();
    let depth = "def Copy::depth: Integer = if self.next = null then 0 else self.next.depth + 1 endif;";
    let post = format!("{depth} {}", each("c.next <> c and c.depth >= 0"));
    case.assert_unproved("true", &post, &nodes(&case, 1, [(0, "next", Object(ObjId(0)))]));
}

#[test]
fn a_recursion_goes_deeper_than_it_is_unrolled() {
    let case = copying();
    let depth = "def Copy::depth: Integer = if self.next = null then 0 else self.next.depth + 1 endif;";
    case.assert_unproved("true", &format!("{depth} {}", each("c.depth < 70")), &row(&case, 71, "next"));
}

#[test]
fn characters_go_beyond_those_of_the_solver() {
    let case = copying();
    let with = |text| nodes(&case, 1, [(0, "s", Text(text))]);
    for (test, witness) in [
        ("c.s.size() <> 1 or c.s <= '\u{2ffff}'", "\u{30000}"),
        ("c.s <> '\u{10ffff}'", "\u{10ffff}"),
        ("c.s <> '\u{e0041}' or c.s.size() <> 1", "\u{e0041}"),
        ("c.s.size() <> 1 or c.s <= '\u{30000}' or c.s >= '\u{30002}'", "\u{30001}"),
        (r"c.s.size() <> 1 or c.s.matches('[\\x00-\\x{2ffff}]')", "\u{30000}"),
        (r"c.s <> '\\u{41}' or c.s.size() = 1", r"\u{41}"),
        ("c.s.toUpperCase().size() = c.s.size()", "ß"),
    ] {
        case.assert_unproved("true", &each(&format!("c.s = null or {test}")), &with(witness));
    }
}

#[test]
fn reals_are_rounded() {
    let case = copying();
    let pre = "Node.allInstances()->forAll(a | a.x >= 0.0 and a.x < 1e20)";
    for (test, witness) in [
        ("c.x + 1.0 > c.x", 1e17),
        ("c.x + 0.1 - 0.1 = c.x", 0.2),
        ("c.x / 49.0 * 49.0 = c.x", 1.0),
        ("c.x = 0.0 or c.x * c.x > 0.0", 1e-200),
        ("c.x = 0.0 or c.x / 2.0 > 0.0", f64::from_bits(1)),
        ("c.x <> 0.1 or c.x * 3.0 <> 0.30000000000000004", 0.1),
        ("c.x + 0.5 < 1.0 or c.x >= 0.5", 0.49999999999999994),
    ] {
        case.assert_unproved(pre, &each(test), &nodes(&case, 1, [(0, "x", Real(witness))]));
    }
}

#[test]
fn reals_overflow_and_zero_has_a_sign() {
    let case = copying();
    let with = |x| nodes(&case, 1, [(0, "x", Real(x))]);
    case.assert_unproved("true", &each("not (c.x * 2.0).oclIsInvalid()"), &with(1e308));
    case.assert_unproved("true", &each("c.x <> 0.0 or c.x.toString() = '0.0'"), &with(-0.0));
}

#[test]
fn a_large_integer_is_rounded_as_a_real() {
    let case = copying();
    let pre = "Node.allInstances()->forAll(a | a.n > 0 and a.n < 4000000000000000000)";
    let witness = nodes(&case, 1, [(0, "n", Integer((1 << 53) + 1))]);
    case.assert_unproved(pre, &each("(c.n / 1).floor() = c.n"), &witness);
}

#[test]
fn integers_overflow_and_divide_toward_zero() {
    let case = copying();
    for test in ["c.n + 1 > c.n", "c.n.abs() >= 0", "c.n.mod(3) >= 0", "c.n.div(2) * 2 <= c.n"] {
        case.assert_refuted("true", &each(test));
    }
}

#[test]
fn no_order_of_the_objects_is_assumed() {
    let case = copying();
    let pre = "Node.allInstances()->exists(a, b | a <> b)";
    for first in ["asSequence()->first()", "asSequence()->at(2)", "any(true)"] {
        // Whichever way symmetry were broken, one of each pair would seem to hold.
        for test in ["f.n <= c.n", "f.n >= c.n", "c = f or c.next <> f", "c = f or f.next <> c"] {
            case.assert_refuted(pre, &format!("let f = Copy.allInstances()->{first} in {}", each(test)));
        }
    }
}

#[test]
fn no_order_of_the_links_is_assumed() {
    let case = copying();
    for feature in ["links", "parts"] {
        let pre = format!("Node.allInstances()->forAll(a | a.{feature}->size() <= 2 and a.n.abs() < 9)");
        let digits = format!("c.{feature}->iterate(l; all: Integer = 0 | 10 * all + l.n)");
        case.assert_refuted(&pre, &each(&format!("{digits} <> 21")));
        case.assert_refuted(&pre, &each(&format!("{digits} <> 12")));
    }
    let agree = "Copy.allInstances()->forAll(a, b |
        a.links->notEmpty() and a.links->asSet() = b.links->asSet() implies a.links->first() = b.links->first())";
    case.assert_refuted("true", agree);
    let in_order =
        "c.links->asSequence() = Copy.allInstances()->asSequence()->select(d | c.links->includes(d))";
    case.assert_refuted("true", &each(in_order));
}

#[test]
fn a_closure_may_have_cycles_and_be_long() {
    let case = copying();
    case.assert_refuted("true", &each("c.links->closure(d | d.links)->excludes(c)"));
    case.assert_unproved(
        "true",
        &each("c.links->closure(d | d.links)->size() < 50"),
        &row(&case, 52, "links"),
    );
    case.assert_unproved(
        "true",
        &each("c.parts->closure(d | d.parts)->size() < 50"),
        &row(&case, 52, "parts"),
    );
}

#[test]
fn a_count_of_values_is_no_count_of_objects() {
    let case = copying();
    case.assert_refuted("true", "Copy.allInstances().n->asSet()->size() = Copy.allInstances()->size()");
    case.assert_refuted("true", "Copy.allInstances().links->size() <= Copy.allInstances()->size()");
    case.assert_refuted("true", "Node.allInstances()->forAll(a | a.ns->size() = a.ns->asSet()->size())");
    case.assert_refuted("true", &each("c.links->forAll(d | d.n <= c.links.n->sum())"));
}

#[test]
fn what_is_undefined_is_not_true() {
    let case = copying();
    case.assert_refuted("true", &each("c.next.n = c.next.n"));
    case.assert_refuted("true", &each("c.s.size() >= 0"));
    case.assert_refuted("true", &each("c.n.div(c.n) = 1 or c.n.div(c.n) <> 1"));
}

#[test]
fn a_scope_is_no_part_of_a_proof() {
    let mut case = copying();
    let node = case.0.chain.source().schema.class_named("Node").unwrap();
    case.0.finder = case.0.finder.scope(node, 0..=2);
    let verdict = case.prove("true", "Copy.allInstances()->size() <= 2");
    assert!(matches!(verdict, Verdict::HoldsUpTo(_)), "{verdict}");
}
