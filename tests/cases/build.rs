//! Finds the corpus, and writes a `metamodel!` for each `.ecore` file in it that EMF loads.

use std::fmt::Write;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-env-changed=BACKCHAIN_CORPUS");
    let named = std::env::var_os("BACKCHAIN_CORPUS").unwrap_or("../shared/corpus".into());
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(named);
    println!("cargo::rustc-env=CORPUS={}", corpus.display());
    let table = corpus.join("expected.tsv");
    println!("cargo::rerun-if-changed={}", table.display());

    let (mut macros, mut list) = (String::new(), String::new());
    for (index, line) in std::fs::read_to_string(table).unwrap_or_default().lines().enumerate() {
        let [file, "-", "ok", .., options] = line.split('\t').collect::<Vec<_>>()[..] else { continue };
        if file.ends_with(".ecore") {
            let maps = options.split(',').filter_map(|option| option.strip_prefix("map:")?.split_once('='));
            let maps: String = maps.map(|(uri, file)| format!(" map {uri:?} = \"$CORPUS/{file}\"")).collect();
            writeln!(macros, "metamodel!(mod row{index} = include \"$CORPUS/{file}\"{maps});").ok();
            write!(list, "({file:?}, row{index}::Model::metamodel), ").ok();
        }
    }
    let out = Path::new(&std::env::var_os("OUT_DIR").unwrap_or_default()).join("metamodels.rs");
    std::fs::write(out, format!("{macros}const ALL: &[Included] = &[{list}];"))
        .expect("cargo gives a folder");
}
