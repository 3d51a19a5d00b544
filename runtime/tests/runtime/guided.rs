//! One reader under libFuzzer, as `.ci/fuzz` builds it. `READER` names it, and `CORPUS` a folder for its samples.

#![cfg_attr(fuzzing, no_main)]
#![allow(dead_code, unused_imports, reason = "it shares its modules with the tests")]

mod expressions;
mod fixtures;
mod modules;
mod readers;

static READER: std::sync::LazyLock<readers::Reader> =
    std::sync::LazyLock::new(|| match std::env::var("READER").as_deref() {
        Ok("ocl") => readers::ocl(),
        Ok("rules") => readers::rules(),
        Ok("patterns") => readers::patterns(),
        Ok("models") => readers::models(),
        _ => panic!("READER is ocl, rules, patterns or models"),
    });

fn write_samples() {
    let folder = std::path::PathBuf::from(std::env::var_os("CORPUS").expect("CORPUS names a folder"));
    for (number, sample) in READER.samples.iter().enumerate() {
        std::fs::write(folder.join(format!("sample-{number}")), sample).unwrap();
    }
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(init: write_samples(), |bytes: &[u8]| {
    _ = std::str::from_utf8(bytes).is_ok_and(&READER.attempt);
});

#[cfg(not(fuzzing))]
fn main() {}
