//! Generating C from large Simulink models and verifying it, each from reading the `.slx` file.

#[allow(dead_code, reason = "the example's tests use the rest")]
#[path = "../../../../applications/simulink-to-c/tests/simulink/sketch.rs"]
mod sketch;

use crate::measure::{best, waited};
use crate::table::Figure::Seconds;
use crate::table::Target::Within;
use crate::table::{self, compared};
use crate::{Part, part};
use backchain::prelude::*;
use simulink_to_c::{Generator, Print, Specification, problems, slx};
use sketch::Sketch;
use std::path::Path;

/// A model of about so many blocks, of which all but a few are in one of these arrangements.
fn model(arrangement: &str, blocks: usize) -> Sketch {
    let mut sketch = Sketch::default();
    let input = sketch.add("Inport", "u", &[], &[("OutDataTypeStr", "int16"), ("PortDimensions", "[2 3]")]);
    let mut last = input;
    match arrangement {
        "chain" => {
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

/// The seconds to generate, and to verify.
fn seconds(arrangement: &str, blocks: usize, folder: &Path) -> [f64; 2] {
    model(arrangement, blocks).write(&folder.join("m.slx"));
    let valid = || {
        Some(slx::read(&folder.join("m.slx")).unwrap())
            .filter(|model| problems(model).unwrap().is_empty())
            .unwrap()
    };
    let verify = || {
        let code = std::fs::read_to_string(folder.join("m.c")).unwrap();
        assert!(Specification::check_file(&valid(), "Source", "m.c", &code).unwrap().is_ok());
    };
    let generate = || Print::generate(&Generator::run_lenient(&valid()).unwrap().model).unwrap();
    best(2, || [waited(|| generate().save(folder).unwrap()).1, waited(verify).1])
}

pub fn parts() -> Vec<Part> {
    let parts = ["chain", "fan out and in", "ports", "subsystems"].map(|arrangement| {
        part(arrangement, move |folder| {
            let small = seconds(arrangement, 10_000, folder);
            let large = (arrangement == "chain").then(|| seconds(arrangement, 100_000, folder));
            for (index, what) in ["generate", "verify"].into_iter().enumerate() {
                table::timed(&format!("{arrangement}, 10^4 blocks, {what}"), small[index], Some(1.0));
                if let Some(large) = large {
                    let name = format!("{arrangement}, 10^5 blocks, {what}");
                    compared(
                        &name,
                        Seconds(large[index]),
                        ("10^4", Seconds(small[index])),
                        Within(12.0),
                        true,
                    );
                }
            }
        })
    });
    parts.into()
}
