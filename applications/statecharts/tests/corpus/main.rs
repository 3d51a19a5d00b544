//! Files that Papyrus wrote. These need the corpus.

#[path = "../statecharts/interpreter.rs"]
mod interpreter;

use statecharts::{Mailboxes, Settings, System};
use std::path::{Path, PathBuf};

fn file(name: &str) -> PathBuf {
    let corpus = std::env::var_os("BACKCHAIN_CORPUS").unwrap_or("../shared/corpus".into());
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(corpus).join("ecore/uml").join(name)
}

#[test]
fn the_showcase_is_covered_and_its_beans_are_marked() {
    let path = file("ShowcaseMachine.uml");
    let xml = std::fs::read_to_string(&path).expect("this test needs the corpus; set BACKCHAIN_CORPUS");
    let suite = System::load(&path, &Mailboxes::default()).unwrap().tests(&Settings::default());
    assert_eq!(suite.covered.len(), xml.matches("<transition ").count());
    interpreter::replay(&xml, &suite.tests);
    assert_eq!(suite.depends_on_unknown["A"], ["the guard of `A`"]);
    assert!(!suite.depends_on_unknown.contains_key("K"));
    assert!(
        suite
            .tests
            .iter()
            .all(|test| test.depends_on_unknown.contains(&"the effect of `initial -> S0`".into()))
    );
}

#[test]
fn files_with_no_machine_are_refused() {
    for name in ["Order-activity-uml2.0.uml", "fUML-Exception-Tests.uml", "uml2simulink-activity.uml"] {
        let error = System::load(file(name), &Mailboxes::default()).err().unwrap().to_string();
        assert!(error.ends_with("there is no state machine"), "{error}");
    }
}
