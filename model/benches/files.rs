//! Times loading and saving against warm EMF, then their growth with size, then `diff`.
//!
//! `cargo bench -p backchain-model --bench files [-- emf | growth | diff | uml]`

#[path = "../tests/corpus/emf.rs"]
mod emf;
#[path = "../tests/corpus/folder.rs"]
mod folder;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use backchain_model::{Loader, Model, ObjId, Schema, Slot, diff};
use fastrand::Rng;

const METAMODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/tree.ecore");

/// Each side runs this often, and the median of the later half counts.
const RUNS: usize = 30;

/// A kind of model.
struct Shape {
    name: &'static str,
    /// The container of each object, which comes before it.
    parent: fn(usize) -> Option<usize>,
    has_links: bool,
    has_ids: bool,
    has_values: bool,
}

const TREE: Shape = Shape {
    name: "tree",
    parent: |index| Some(index.checked_sub(1)? / 10),
    has_links: false,
    has_ids: false,
    has_values: true,
};
const PATHS: Shape = Shape { name: "path references", has_links: true, ..TREE };
const IDS: Shape = Shape { name: "id references", has_ids: true, ..PATHS };
const DEEP: Shape =
    Shape { name: "1,000 deep", parent: |index| (index % 1000 != 0).then(|| index - 1), ..TREE };
const ROOTS: Shape = Shape { name: "many roots", parent: |_| None, ..PATHS };
const ALIKE: Shape = Shape { name: "roots without values", has_values: false, ..ROOTS };

impl Shape {
    /// The same model for every seed, with its roots and children in the seed's order.
    fn build(&self, schema: &Arc<Schema>, count: usize, seed: u64) -> Model {
        let [node, special] = ["Node", "Special"].map(|name| schema.class_named(name).unwrap());
        let [name, size, children, link] =
            ["name", "size", "children", "link"].map(|name| schema.feature_named(node, name).unwrap());
        let (mut model, mut rng) = (Model::new(schema.clone()), Rng::with_seed(0));
        for index in 0..count {
            let object = model.add(if index % 4 == 0 { special } else { node }).unwrap();
            if self.has_values {
                model.raw_set(object, name, Slot::String(&format!("node {index}")));
                model.raw_set(object, size, Slot::Integer(rng.i64(0..1000)));
            }
            if self.has_ids {
                model.set_xmi_id(object, &format!("_{:022x}", rng.u128(..1 << 88)));
            }
            if self.has_links {
                model.raw_set_reference(object, link, ObjId(rng.u32(..count as u32)));
            }
        }
        let mut order: Vec<ObjId> = model.objects().collect();
        Rng::with_seed(seed).shuffle(&mut order);
        order.retain(|&object| {
            let Some(parent) = (self.parent)(object.index()) else { return true };
            model.raw_push_reference(ObjId(parent as u32), children, object);
            model.raw_set_container(object, ObjId(parent as u32), children);
            false
        });
        model.set_roots(order).unwrap();
        model
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

/// The median of the later half, for each column.
fn warm<const N: usize>(runs: impl Iterator<Item = [f64; N]>) -> [f64; N] {
    let runs: Vec<_> = runs.collect();
    std::array::from_fn(|column| {
        let mut times: Vec<f64> = runs[runs.len() / 2..].iter().map(|run| run[column]).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

/// The seconds to load a file, and to save what was loaded.
fn load_and_save(schema: &Arc<Schema>, file: &Path, runs: usize) -> [f64; 2] {
    warm((0..runs).map(|_| {
        let (model, load) = timed(|| Model::load(schema.clone(), file).unwrap());
        let copy = file.with_file_name("copy.xmi");
        let ((), save) = timed(|| model.save(&copy).unwrap());
        [load, save]
    }))
}

fn against_emf(schema: &Arc<Schema>, file: &Path) {
    let count = 100_000;
    println!("\n{count} objects, ms    load     EMF   ratio    save     EMF   ratio");
    for shape in [TREE, PATHS, IDS, DEEP, ROOTS] {
        shape.build(schema, count, 1).save(file).unwrap();
        let ours = load_and_save(schema, file, RUNS);
        let mut peer = emf::java("benches/Peer.java");
        peer.arg(METAMODEL).arg(file).arg(file.with_file_name("peer.xmi")).arg(RUNS.to_string());
        let lines = emf::lines(&mut peer);
        assert_eq!(lines[0], count.to_string());
        let times = |line: &String| {
            <[&str; 2]>::from(line.split_once(' ').unwrap()).map(|time| time.parse().unwrap())
        };
        let theirs = warm(lines[1..].iter().map(times));
        print!("{:<18}", shape.name);
        for (ours, theirs) in ours.into_iter().zip(theirs) {
            print!("{:8.1}{:8.1}{:7.1}x", ours * 1e3, theirs * 1e3, theirs / ours);
        }
        println!();
    }
}

/// Each size is measured in a process of its own, which has a peak of memory of its own.
fn growth(schema: &Arc<Schema>, file: &Path) {
    println!("\nper object          objects  load, ns  save, ns   file, B   peak, B");
    for shape in [TREE, PATHS, IDS, DEEP, ROOTS] {
        for count in [100_000, 1_000_000, 10_000_000] {
            shape.build(schema, count, 1).save(file).unwrap();
            let mut child = Command::new(std::env::current_exe().unwrap());
            print!("{:<18}{count:9}", shape.name);
            for total in emf::lines(child.arg("--measure").arg(file)) {
                print!("{:10.0}", total.parse::<f64>().unwrap() / count as f64);
            }
            println!();
        }
    }
}

fn measure(schema: &Arc<Schema>, file: &Path) {
    let [load, save] = load_and_save(schema, file, 2);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    let bytes = file.metadata().unwrap().len();
    println!("{}\n{}\n{bytes}\n{}", load * 1e9, save * 1e9, peak.unwrap_or(f64::NAN) * 1024.0);
}

fn comparing(schema: &Arc<Schema>, file: &Path) {
    let count = 1_000_000;
    println!("\n2 x {count} objects, ms    load    diff   ratio");
    for shape in [TREE, PATHS, IDS, DEEP, ROOTS, ALIKE] {
        let files = [file.into(), file.with_file_name("shuffled.xmi")];
        files.iter().zip(1..).for_each(|(file, seed)| shape.build(schema, count, seed).save(file).unwrap());
        let [load, compare] = warm((0..4).map(|_| {
            let ([a, b], load) =
                timed(|| files.each_ref().map(|file| Model::load(schema.clone(), file).unwrap()));
            let (differences, compare) = timed(|| diff(&a, &b));
            assert_eq!(differences, []);
            [load, compare]
        }));
        println!("{:<23}{:8.0}{:8.0}{:7.1}x", shape.name, load * 1e3, compare * 1e3, compare / load);
    }
}

fn uml(_: &Arc<Schema>, _: &Path) {
    let folder = folder::corpus().join("ecore/uml");
    let types = "platform:/plugin/org.eclipse.uml2.types/model/Types.ecore";
    let loader = Loader::new().map(types, folder.join("Types.ecore"));
    let load = || timed(|| loader.schema(&[&folder.join("UML.ecore")]).unwrap()).1 * 1e3;
    let (first, [later]) = (load(), warm((0..RUNS).map(|_| [load()])));
    println!("\nUML.ecore as a schema: {first:.1} ms at first, then {later:.1} ms");
}

fn main() {
    let schema = Schema::load(METAMODEL).unwrap();
    let arguments: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [flag, file] = &arguments[..]
        && flag == "--measure"
    {
        return measure(&schema, file.as_ref());
    }
    let folder = tempfile::tempdir().unwrap();
    type Part = fn(&Arc<Schema>, &Path);
    let parts: [(&str, Part); 4] =
        [("uml", uml), ("emf", against_emf), ("diff", comparing), ("growth", growth)];
    for (name, part) in parts {
        if arguments.is_empty() || arguments.iter().any(|word| word == name) {
            part(&schema, &folder.path().join("model.xmi"));
        }
    }
}
