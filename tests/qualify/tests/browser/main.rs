//! The report, as Chromium builds it.

use backchain::prelude::*;
use backchain::qualify::Campaign;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

metamodel!(mod notes { class Note { text: String } });
transformation!(Copy: notes -> notes { rule R { from a: Note (a.text <> "</pre><hr>") to b: Note (text <- a.text) } });

#[test]
fn the_page_has_every_part_and_model_text_stays_text() -> backchain::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let mut model = notes::Model::new();
    notes::Note::new(&mut model).set_text(&mut model, "</svg><hr><script>1</script>");
    let campaign = Campaign::of::<Copy>().test("<hr>", model.to_dynamic().into_owned());
    let report = campaign.output(folder.path()).run()?;

    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args((folder.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    let page =
        chromium.arg(folder.path().join("report.html")).output().expect("chromium is on the PATH").stdout;
    let page = String::from_utf8_lossy(&page);

    let count = |piece: &str| page.matches(piece).count();
    assert_eq!(count("<section id="), 6);
    assert_eq!(count("<svg"), report.tests.len());
    assert_eq!((count("<tr id=\"R"), count("<tr id=\"M")), (report.requirements.len(), report.mutants.len()));
    assert_eq!((count("<hr"), count("<script")), (0, 0));
    assert!(page.contains("&lt;/svg&gt;&lt;hr&gt;") && page.contains("rule R { from a: Note"));
    Ok(())
}
