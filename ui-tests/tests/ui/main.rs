//! Each file in `cases/` fails to compile, with the messages beside it. `INSTA_UPDATE=always` renews those.
//!
//! The cases go straight to rustc, with the library that cargo has built for this test. A project of their own, as
//! `trybuild` makes, would build every dependency again.

use std::path::{Path, PathBuf};
use std::process::Command;

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The newest build of `backchain`. Cargo has just brought one up to date, so no newer one is of older sources.
fn library(deps: &Path) -> PathBuf {
    let is_it = |name: &str| name.starts_with("libbackchain-") && name.ends_with(".rlib");
    let builds = files_in(deps).filter(|path| is_it(&path.file_name().unwrap().to_string_lossy()));
    builds
        .max_by_key(|path| path.metadata().unwrap().modified().unwrap())
        .expect("the library is beside this test")
}

/// Messages with no line numbers of any file but the case, since edits elsewhere change those.
fn normalised(messages: &str, case: &str) -> String {
    let (mut text, mut is_elsewhere) = (String::new(), false);
    for line in messages.lines().take_while(|line| !line.starts_with("error: aborting")) {
        let place = line.trim_start().strip_prefix("--> ").filter(|place| place.contains(".rs:"));
        is_elsewhere = place.map_or(is_elsewhere, |place| !place.starts_with(case));
        let code = line.trim_start_matches(|each: char| each == ' ' || each.is_ascii_digit());
        match place.and_then(|place| place.split_once(':')) {
            Some((file, _)) if is_elsewhere => text += &format!("--> {file}"),
            _ if is_elsewhere && code.starts_with(['|', '=']) => text += code,
            _ => text += line,
        }
        text.push('\n');
    }
    text
}

#[test]
fn mistakes_are_reported_at_their_tokens() {
    let (root, out) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let deps = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let cases =
        files_in(&root.join("cases")).filter(|path| path.extension().is_some_and(|each| each == "rs"));
    let names = Vec::from_iter(cases.map(|path| path.file_stem().unwrap().to_string_lossy().into_owned()));
    assert!(!names.is_empty());
    for name in names {
        let case = format!("cases/{name}.rs");
        let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
        rustc.current_dir(root).env("CARGO_MANIFEST_DIR", root).env("UI_FILES", root.join("cases/files"));
        rustc.args([
            &*case,
            "--edition=2024",
            "--emit=metadata",
            "--diagnostic-width=140",
            "--verbose",
            "-Adead_code",
        ]);
        rustc.arg(format!("--extern=backchain={}", library(&deps).display()));
        let output = rustc.arg("-L").arg(&deps).arg("--out-dir").arg(out.path()).output().unwrap();
        assert!(!output.status.success(), "{case} compiles");

        let workspace = format!("{}/", root.parent().unwrap().display());
        let messages = normalised(&String::from_utf8_lossy(&output.stderr).replace(&workspace, ""), &case);
        insta::with_settings!({ snapshot_path => root.join("cases"), prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, messages);
        });
    }
}
