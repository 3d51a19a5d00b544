//! Tells the cases where their included files are, since trybuild compiles them in a folder of its own.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=UI_FILES={}/cases/files", env!("CARGO_MANIFEST_DIR"));
}
