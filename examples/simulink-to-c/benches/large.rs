//! Times the binary on large models: `cargo bench -p simulink-to-c --bench large [-- BLOCKS...]`.
//! Each figure is the least wall-clock time of three runs of a whole process.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/simulink/sketch.rs"]
mod sketch;

use sketch::Sketch;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

/// A model of about so many blocks, of which all but a few are in one of these arrangements.
fn model(arrangement: &str, blocks: usize) -> Sketch {
    let mut sketch = Sketch { is_reversed: arrangement == "reversed chain", ..Sketch::default() };
    let input = sketch.add("Inport", "u", &[], &[("OutDataTypeStr", "int16"), ("PortDimensions", "[2 3]")]);
    let mut last = input;
    match arrangement {
        "chain" | "reversed chain" => {
            for _ in 0..blocks / 4 {
                let gain = sketch.add("Gain", "gain", &[last], &[("Gain", "3")]);
                let limit =
                    sketch.add("Saturate", "limit", &[gain], &[("LowerLimit", "-9"), ("UpperLimit", "9")]);
                let delay = sketch.add("UnitDelay", "delay", &[limit + 2], &[]);
                last = sketch.add("Sum", "sum", &[limit, delay], &[]);
            }
        }
        "fan out and in" => {
            let terms: Vec<usize> = (0..blocks).map(|_| sketch.add("Abs", "abs", &[input], &[])).collect();
            last = sketch.add("Sum", "sum", &terms, &[("Inputs", &blocks.to_string())]);
        }
        "ports" => (0..blocks)
            .for_each(|port| _ = sketch.add("Outport", "y", &[input], &[("Port", &(port + 2).to_string())])),
        _ => {
            sketch.is_split = true;
            for _ in 0..blocks / 4 {
                last = sketch.add("Abs", "abs", &[last], &[]);
                sketch.blocks[last].parent = Some(sketch.add("SubSystem", "system", &[], &[]));
            }
        }
    }
    sketch.add("Outport", "y", &[last], &[]);
    sketch
}

fn seconds(folder: &Path, line: &str, status: i32) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_simulink-to-c"));
    command.current_dir(folder).args(line.split(' ')).stdout(Stdio::null());
    let run = |_| {
        let start = Instant::now();
        assert_eq!(command.status().unwrap().code(), Some(status));
        start.elapsed().as_secs_f64()
    };
    (0..3).map(run).fold(f64::MAX, f64::min)
}

fn main() {
    let sizes: Vec<usize> = std::env::args().filter_map(|word| word.parse().ok()).collect();
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    println!("{:16}{:>8}{:>10}{:>10}{:>16}", "model", "blocks", "generate", "verify", "verify, wrong");
    for arrangement in ["chain", "reversed chain", "fan out and in", "ports", "subsystems"] {
        for &blocks in if sizes.is_empty() { &[10_000, 40_000][..] } else { &sizes } {
            model(arrangement, blocks).write(&folder.join("m.slx"));
            let generating = seconds(folder, "generate m.slx -o .", 0);
            let wrong = std::fs::read_to_string(folder.join("m.c")).unwrap().replace("[j] = ", "[j] += ");
            std::fs::write(folder.join("wrong.c"), wrong).unwrap();
            let verifying =
                [seconds(folder, "verify m.slx m.c", 0), seconds(folder, "verify m.slx wrong.c", 1)];
            println!("{arrangement:16}{blocks:8}{generating:10.3}{:10.3}{:16.3}", verifying[0], verifying[1]);
        }
    }
}
