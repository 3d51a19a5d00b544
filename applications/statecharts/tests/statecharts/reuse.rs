//! Submachines and inheritance.

use crate::{events, firing, interpreter, patient, replayed, sketch, trace};
use statecharts::{Mailboxes, System};

const TWICE: &str = "signal e \n signal f \n class M \n initial i \n state One \n state Two \n state Z
    uses One Sub \n uses Two Sub \n reference side Two entry=in \n reference away Two exit=out
    go begin i One \n go next One side \n go leave away Z
    machine Sub \n entryPoint in \n exitPoint out \n initial j \n state A \n state B \n final F
    go first j A \n go ab A B | e \n go end B F | e \n go direct in B \n go quit B out | f | false \n go stop B out | f";

#[test]
fn each_state_has_its_own_copy_of_a_submachine() {
    assert_eq!(
        trace(TWICE, &["e", "e", "f"]),
        ["begin first => A", "ab => B", "end next direct => B", "stop leave => Z"]
    );
    let suite = replayed(&sketch::xml(TWICE), &patient());
    assert_eq!(suite.unreachable, ["quit"]);
    // The first state has no way on from the exit point.
    assert_eq!(suite.errors[0].message, "no guard holds at `out` of `M`");
}

#[test]
fn a_submachine_can_be_in_another_file() {
    let (folder, sub) =
        (tempfile::tempdir().unwrap(), sketch::xml("machine Sub \n initial j \n state A \n go first j A"));
    let main = sketch::xml("class M \n initial i \n state S \n uses S Sub \n go begin i S").replace(
        " submachine=\"Sub\"/>",
        "><submachine xmi:type=\"uml:StateMachine\" href=\"sub.uml#Sub\"/></subvertex>",
    );
    std::fs::write(folder.path().join("main.uml"), &main).unwrap();
    let load = || System::load(folder.path().join("main.uml"), &Mailboxes::default());
    assert!(load().err().unwrap().to_string().ends_with("sub.uml#Sub`, which cannot be read"));
    std::fs::write(folder.path().join("sub.uml"), &sub).unwrap();
    let suite = load().unwrap().tests(&patient());
    assert_eq!(suite.covered, ["begin", "first"]);
    interpreter::replay(&[&main, &sub], &suite.tests);
}

const BASE: &str = "signal Out v \n class Base \n attribute x 1 \n operation e | send Out(1); \n operation f
    initial i \n state A | | send Out(x); \n state B | send Out(2); \n go begin i A \n go on A B | e | x > 0 \n";

#[test]
fn a_class_inherits_its_machine_and_overrides_attributes_and_methods() {
    let sketch =
        format!("{BASE}class M \n extends Base abstract \n attribute x 5 \n operation e | send Out(6);");
    assert_eq!(trace(&sketch, &["e"])[1], "on => B !5 !6 !2");
}

#[test]
fn an_extension_adds_to_a_machine_and_redefines_its_parts() {
    let sketch = format!(
        "{BASE}class M \n extends Base abstract \n state B | send Out(3); \n initial j B \n state C B \n state D
        go inner j C \n go on A D | f \n go more D B | f"
    );
    // The redefined transition keeps its guard and its trigger, and has one more.
    assert_eq!(trace(&sketch, &["e", "f"])[1..], ["on (A -> D) => D !1 !1", "more inner => C !3"]);
    assert_eq!(trace(&sketch, &["f"])[1], "on (A -> D) => D !1");
}

#[test]
fn a_trigger_that_is_inherited_and_repeated_counts_once() {
    let sketch =
        format!("{BASE}go never A A | e | false \n class M \n extends Base abstract \n go on A B | e");
    let suite = replayed(&sketch::xml(&sketch), &patient());
    assert!(suite.depends_on_unknown.is_empty());
    assert_eq!(suite.unreachable, ["never"]);
}

#[test]
fn a_trigger_takes_the_signals_that_specialise_its_own() {
    let sketch = "signal Alarm level \n signal Fire floor \n specialises Fire Alarm \n class M \n initial i \n state A
        go begin i A \n stay heard A A | Alarm | level > 2 \n stay burnt A A | Fire | level = floor and level < 2";
    let run = crate::system(sketch).run(&[("M", "Fire", vec![3, 0])]).unwrap();
    assert_eq!(run.steps[0].reaction.transitions, ["heard"]);
    assert_eq!(events(firing(&replayed(&sketch::xml(sketch), &patient()), "burnt")).last(), Some(&"Fire"));
}

#[test]
fn a_trigger_for_any_message_takes_those_that_its_state_does_not_name() {
    let sketch = "class M \n operation e \n operation f \n initial i \n state A \n state B \n go begin i A
        stay named A A | e | false \n go rest A B | any";
    assert_eq!(trace(sketch, &["e", "f"])[1..], [" => A", "rest => B"]);
}
