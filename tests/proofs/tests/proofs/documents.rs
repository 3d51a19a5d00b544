//! With several inputs, each is valid on its own, and nothing is known of them together.

use backchain::prelude::*;

metamodel! {
    mod parts {
        class Part { id code: String, rank: Integer }
        inv Part::ranksDiffer: Part.allInstances()->forAll(other | other = self or other.rank <> self.rank);
    }
}
metamodel!(mod lines { class Line { code: String, rank: Integer, isNew: Boolean } });
transformation! {
    Merge: (old: parts, new: parts) -> lines {
        rule Old { from p: old!Part to l: Line (code <- p.code, rank <- p.rank) }
        rule New { from p: new!Part to l: Line (code <- p.code, rank <- p.rank, isNew <- true) }
    }
}

#[test]
fn ids_and_invariants_hold_within_each_input_only() -> backchain::Result<()> {
    for post in [
        ocl!(lines: Line.allInstances()->isUnique(l | l.code)),
        ocl!(lines: Line.allInstances()->isUnique(l | l.rank)),
    ] {
        let Verdict::Refuted((old, new)) = Merge::prove(&backchain::Contract::always(&post))? else {
            panic!("{post}")
        };
        assert_eq!((old.len(), new.len()), (1, 1));
        assert!(old.violations()?.is_empty() && new.violations()?.is_empty());
        assert!(!post.holds(&Merge::run(&(old, new))?.model));
    }
    let within = ocl!(lines: Line.allInstances()->forAll(a, b |
        a <> b and a.isNew = b.isNew implies a.rank <> b.rank and a.code <> b.code));
    assert_contract!(Merge, backchain::Contract::always(&within));
    Ok(())
}
