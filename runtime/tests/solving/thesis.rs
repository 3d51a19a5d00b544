//! The preconditions of SimpleATL, from Richa's thesis on the qualification of code generators, proved equal
//! to what a person would write.

use backchain::prelude::*;

metamodel!(mod source { class A { refB: B[*] } class B { refA: A[0..1] } });
metamodel!(mod target { class D { refD: D[0..1], refE: E[*] } class E { refD: D[0..1] } });
transformation!(SimpleAtl: source -> target = include "tests/atl/SimpleATL.atl");

macro_rules! rows {
    ($($name:ident: { $($post:tt)* } => { $($pre:tt)* })*) => {$(
        #[test]
        fn $name() {
            assert_precondition!(SimpleAtl, ocl!(target: $($post)*), ocl!(source: $($pre)*));
        }
    )*};
}

rows! {
    some_d_has_a_d: { D.allInstances()->exists(d | d.refD <> null) }
        => { A.allInstances()->exists(a | a.refB->notEmpty()) }
    some_d_has_an_e: { D.allInstances()->exists(d | d.refE->notEmpty()) }
        => { A.allInstances()->exists(a | a.refB->notEmpty()) }
    some_e_has_a_d: { E.allInstances()->exists(e | e.refD <> null) }
        => { B.allInstances()->exists(b | b.refA <> null and b.refA.refB->notEmpty()) }
    some_e_has_no_d: { E.allInstances()->exists(e | e.refD = null) }
        => { B.allInstances()->exists(b | b.refA = null or b.refA.refB->isEmpty()) }
    every_e_has_a_d: { E.allInstances()->forAll(e | e.refD <> null) }
        => { B.allInstances()->forAll(b | b.refA <> null and b.refA.refB->notEmpty()) }
    every_d_has_an_e: { D.allInstances()->forAll(d | d.refE->notEmpty()) }
        => { A.allInstances()->forAll(a | a.refB->isEmpty()) }
    no_e_points_back: { D.allInstances()->exists(d | d.refE->exists(e | e.refD = d)) }
        => { false }
    three_ds: { D.allInstances()->exists(a, b, c | a <> b and b <> c and a <> c) }
        => { A.allInstances()->exists(a, b | a <> b and a.refB->notEmpty() and b.refB->notEmpty()) }
    at_most_two_es: { E.allInstances()->size() <= 2 }
        => { B.allInstances()->size() <= 2 }
    each_e_has_one_owner: { E.allInstances()->forAll(e | D.allInstances()->one(d | d.refE->includes(e))) }
        => { B.allInstances()->forAll(b | A.allInstances()->one(a | a.refB->includes(b))) }
}

#[test]
#[should_panic(expected = "does not hold, and the expected constraint does")]
fn the_answer_that_a_bound_of_two_gives_is_refuted() {
    assert_precondition!(SimpleAtl, ocl!(target: E.allInstances()->size() <= 2), ocl!(source: true));
}

#[test]
fn what_is_reachable_is_told_from_what_is_not() {
    assert_eq!(assert_reachable!(SimpleAtl, ocl!(target: D.allInstances()->size() = 4)).len(), 3);
    assert_unreachable!(SimpleAtl, ocl!(target: D.allInstances()->exists(d | d.refD = d)));
    assert_unreachable!(SimpleAtl, ocl!(target: D.allInstances()->size() = 3), scope = 3);
}
