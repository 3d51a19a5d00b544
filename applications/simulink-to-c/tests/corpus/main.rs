//! Files that Simulink wrote, and the document in Sphinx. These need the corpus, gcc and Sphinx.

#[path = "../simulink/gcc.rs"]
mod gcc;

use backchain::patterns::Markup;
use backchain::prelude::*;
use simulink_to_c::{Generator, Specification, problems, slx};
use std::path::Path;
use std::process::Command;

fn trial(name: &str, calls: &str) -> gcc::Trial {
    let corpus = std::env::var_os("BACKCHAIN_CORPUS").unwrap_or("../shared/corpus".into());
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(corpus).join("simulink").join(name);
    let model = slx::read(&path).expect("this test needs the corpus; set BACKCHAIN_CORPUS");
    assert_eq!(problems(&model).unwrap(), []);
    let files = Generator::generate(&model).unwrap();
    let report = Specification::check(&model, &files).unwrap();
    assert!(report.is_ok(), "{report}");
    gcc::Trial { files, calls: format!("double y; {calls}") }
}

#[test]
fn real_models_give_their_values() {
    let trials = [
        trial("Model_example.slx", "compute(1.5, -4, &y); SHOW(y); compute(2, 3, &y); SHOW(y);"),
        trial("algebraicLoop_example.slx", "for (int k = 0; k < 4; k++) { compute(&y); SHOW(y); }"),
        trial("masks.slx", "compute(4.5, &y); SHOW(y);"),
    ];
    assert_eq!(gcc::run(&trials), [vec![2.5, 5.0], vec![1.0, 3.0, 7.0, 15.0], vec![45.0]]);
}

#[test]
fn the_document_builds_with_sphinx_without_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let link = "\nSee :ref:`Specification-Compute.UnitDelay`.\n";
    std::fs::write(folder.path().join("index.rst"), Specification::document(Markup::ReStructuredText) + link)
        .unwrap();
    let built = Command::new("python3")
        .args(["-m", "sphinx", "-C", "-W", "-q", ".", "html"])
        .current_dir(&folder)
        .output();
    let built = built.expect("this test needs python3 on the PATH");
    assert!(
        built.status.success(),
        "this test needs `pip install sphinx`: {}",
        String::from_utf8_lossy(&built.stderr)
    );
    let page = std::fs::read_to_string(folder.path().join("html/index.html")).unwrap();
    assert!(Specification::set().requirements().iter().all(|requirement| page.contains(&*requirement.id)));
}
