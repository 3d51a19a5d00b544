//! Constraints that have a model, and that an encoding once ruled out.

use crate::tally::brief;
use backchain_lang::check::Environment;
use backchain_lang::core::{Metamodel, Query};
use backchain_solver::Finder;

const NODES: &str = "
    enum E { x, y }
    class N { i: Integer, f: Boolean, e: E, s: String, next: N[0..1], links: N[*], others: N[*], sub: S[0..1] }
    class S: N {}";

#[test]
fn the_prover_refutes_none_and_the_search_finds_each() {
    let metamodel = Metamodel::parse("m", NODES).unwrap();
    for text in [
        "N.allInstances()->exists(a | let all = a.links->collect(n | n.e)->asOrderedSet() in
            all->size() = 2 and all->first() = #y)",
        "N.allInstances()->collect(n | n.s.size())->union(Bag{-1, -2})->sortedBy(v | v)
            ->select(v | v < 0)->first() = -2",
        "N.allInstances()->size() = 2 and N.allInstances()->forAll(a |
            let all = N.allInstances()->sortedBy(n | if n = a then 0 else 1 endif) in all->first() = a)",
        "N.allInstances()->exists(b | b.links->includes(b) and b.next = null) and N.allInstances()->exists(a |
            a.f and (if a.f then a.links->select(b | b.next.i > 0) else a.others endif)->includes(a))",
        "let all = N.allInstances() in all->exists(a | a.i > 4000000000000000000) and all->forAll(a | a.i >= 0)
            and (all->notEmpty() or all->collect(a | a.i * 1000000000000000)->sum() > 0)",
        "N.allInstances()->exists(a | a.i = 9223372036854775807
            and Sequence{a.i, 5, if a.f then 0.5 else -100 endif}->sum() > 0)",
        "N.allInstances()->exists(a | a.i = 1
            and Tuple{p = if a.f then 1.0 else a.i endif}.toString() = 'Tuple{p = 1}')",
        // The type of `own` is known only after that of the closure's variable has been guessed.
        "def N::own = Sequence{self};
        N.allInstances()->exists(a | a.own->closure(b | a.sub)->exists(b | not b.oclIsKindOf(S)))",
        // The recursion would never end on the first object, and is not called on it.
        "def N::flip(): Integer =
            self.links->collect(n | if n.flip().oclIsUndefined() or n.flip() = 0 then 1 else 0 endif)->sum();
        N.allInstances()->exists(a | a.links->includes(a) and a.links->forAll(b | b = a))
            and N.allInstances()->exists(a | a.f and a.flip() = 0)",
    ] {
        let query = Query::constraint(&Environment::of(&metamodel), text).unwrap();
        let finder = Finder::new(&metamodel).with(brief()).require("it", &query);
        assert!(finder.refute_unaudited().unwrap().is_err(), "{text}");
        assert!(finder.find().unwrap().model().is_some(), "{text}");
    }
}
