//! What is refused, and how.

use crate::{load, sketch};
use statecharts::Mailboxes;

const START: &str = "signal S n \n class M \n attribute x 0 \n attribute r:Real \n operation e n \n initial i \n state A \n go begin i A \n";

fn error(xml: &str) -> String {
    load(xml, &Mailboxes::default()).err().expect(xml).to_string()
}

#[test]
fn a_bad_guard_names_its_transition_and_shows_the_place() {
    assert_eq!(
        error(&sketch::xml(&format!("{START}go t A A | e | x + levle > 0"))),
        "the guard of `t`, at 1:5: `levle` is no attribute, parameter or literal\n  x + levle > 0\n      ^^^^^"
    );
}

#[test]
fn mistakes_in_bodies_are_explained() {
    let (deep, long) = ("(".repeat(5000), "1 + ".repeat(5000));
    for (guard, effect, message) in [
        ("x", "", "expected Boolean, found Integer"),
        ("x >", "", "expected an expression, found the end"),
        ("x / 2 = 1", "", "use `div`"),
        ("r > 1", "", "the type of `r` (Real) is not supported"),
        ("x = 99999999999999999999", "", "no 64-bit integer"),
        ("'é", "", "the string is not closed"),
        (&deep, "", "too deep"),
        (&long, "", "too deep"),
        ("", "x = true;", "expected Integer, found Boolean"),
        ("", "y = 1;", "`y` is no attribute or parameter"),
        ("", "send T;", "`T` is no operation or signal"),
        ("", "send S;", "`S` takes 1 arguments, not 0"),
        ("", "nobody.e(1);", "`nobody` is no instance"),
        ("", "x = e(1);", "`e` returns nothing"),
        ("", "x = 1 x = 2", "expected `;`"),
    ] {
        let error = error(&sketch::xml(&format!("{START}go t A A | e | {guard} | {effect}")));
        assert!(error.contains(" of `t`, at 1:") && error.contains(message), "{error}");
    }
}

#[test]
fn what_is_outside_the_subset_is_refused_by_name() {
    let xml = |rest: &str| sketch::xml(&format!("{START}{rest}"));
    let activity = "operation f \n node s InitialNode \n node split ForkNode \n flow a s split";
    for (xml, start, end) in [
        (xml("shallowHistory H A"), "Pseudostate `H`", "the kind `shallowHistory` is not supported"),
        (
            xml("state B A").replacen("</region>", "</region><region/>", 1),
            "State `A`",
            "parallel regions are not supported",
        ),
        (
            xml("state B | x = 1;").replace("entry", "doActivity"),
            "State `B`",
            "do activities are not supported",
        ),
        (
            xml("go t A A | S").replace("uml:SignalEvent", "uml:TimeEvent").replace("signal=\"S\"", ""),
            "TimeEvent `S.event`",
            "operation or signal",
        ),
        (xml("go t A Nowhere | e"), "Transition `t`", "vertices of its own machine"),
        (xml("initial j A"), "Pseudostate `j`", "needs an outgoing transition"),
        (xml(activity), "ForkNode `split`", "this kind of node is not supported"),
    ] {
        let error = error(&xml);
        assert!(error.starts_with(start) && error.ends_with(end), "{error}");
    }
}

#[test]
fn other_versions_of_uml_are_read() {
    let xml = sketch::xml(START).replace("uml2/5.0.0/UML", "uml2/3.0.0/UML");
    assert_eq!(load(&xml, &Mailboxes::default()).unwrap().run(&[]).unwrap().start.states["M"], "A");
    assert!(error(&xml[..xml.len() / 2]).contains("model.uml"));
}
