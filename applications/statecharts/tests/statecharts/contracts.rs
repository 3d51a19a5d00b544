//! What the translation promises: proved for charts of every size on which it succeeds.

use backchain::prelude::*;
use backchain::solve::Settings;

use statecharts::translation::{Translation, chart, stga};
use std::time::Duration;

fn limits() -> Settings {
    Settings { effort: 4.0, timeout: Duration::from_secs(900), ..Settings::default() }
}

#[test]
fn every_element_has_a_translation() {
    for post in [
        ocl!(chart -> stga: forAll { c: Chart } exists { g: Graph from c, g -mailbox-> m: Mailbox }),
        ocl!(chart -> stga: forAll { v: Vertex } exists { n: Node (name = v.name) from v }),
        ocl!(chart -> stga: forAll { t: Transition } exists { e: Edge (transition = t.name) from t }),
        ocl!(chart -> stga: forAll { s: chart!Event } exists { t: stga!Event (name = s.name) from s }),
        ocl!(chart -> stga: forAll { s: chart!Variable } exists { t: stga!Variable (name = s.name) from s }),
        ocl!(chart -> stga: forAll { s: chart!Link } exists { t: stga!Link (peer = s.peer) from s }),
        ocl!(chart -> stga: forAll { s: chart!Body } exists { t: stga!Body (text = s.text) from s }),
    ] {
        let breaking = find(&Translation::liberal_precondition(&post).not()).with(limits());
        assert_eq!(breaking.finder().refute().unwrap(), Ok(()), "{post}");
    }
}

/// `holds` is free, so this is for any values of the attributes and parameters.
#[test]
fn exclusive_guards_at_a_choice_point_stay_exclusive() {
    let exclusive = ocl!(chart:
        Transition.allInstances()->forAll(t, u |
            t <> u and t.source = u.source and t.source.kind = Kind::branch implies
                t.event = u.event and (t.isElse <> u.isElse or not (t.guard.holds and u.guard.holds)))
    );
    let overlap = ocl!(stga:
        Edge.allInstances()->exists(e, f |
            e <> f and e.source = f.source and e.source.isBranch and e.isEnabled and f.isEnabled)
    );
    let overlapping = Translation::find_inputs(&overlap).unwrap().with(limits());
    assert_eq!(overlapping.and(&exclusive).finder().refute().unwrap(), Ok(()));

    // The proof is not vacuous: the tank's choice meets the condition, and overlaps without its `else`.
    let tank = concat!(env!("CARGO_MANIFEST_DIR"), "/models/tank.uml");
    let mut tank = statecharts::uml::read(tank.as_ref(), &statecharts::Mailboxes::default()).unwrap();
    assert!(exclusive.holds(&tank));
    for transition in chart::Transition::all(&tank).collect::<Vec<_>>() {
        transition.set_is_else(&mut tank, false);
        transition.guard(&tank).unwrap().set_holds(&mut tank, true);
    }
    assert!(!exclusive.holds(&tank) && overlap.holds(&Translation::run(&tank).unwrap().model));
}
