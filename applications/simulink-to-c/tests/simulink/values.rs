//! The compiled code gives the right numbers.

use crate::gcc::{self, Trial};
use crate::random::Random;
use crate::simulator::{Node, Operation, simulate};
use crate::sketch::Sketch;
use backchain::prelude::*;

const STEPS: usize = 5;

#[test]
fn the_thesis_example_adds_the_previous_vector() {
    let calls = "int16_t out[2];
        compute(1, (int16_t[]){10, 20}, out); SHOW(out[0]); SHOW(out[1]);
        compute(2, (int16_t[]){32767, -5}, out); SHOW(out[0]); SHOW(out[1]);
        compute(3, (int16_t[]){0, 0}, out); SHOW(out[0]); SHOW(out[1]);";
    let trials = [false, true].map(|is_split| Trial {
        files: Sketch { is_split, ..Sketch::thesis() }.generate().1,
        calls: calls.into(),
    });
    assert_eq!(gcc::run(&trials), [[1.0, 1.0, 12.0, 22.0, 32767.0, -2.0]; 2]);
}

#[test]
fn in_a_file_that_states_no_defaults_arithmetic_wraps_and_a_switch_saturates() {
    let mut sketch = Sketch::default();
    let hundred = sketch.add("Constant", "hundred", &[], &[("Value", "int8(100)")]);
    let wide = sketch.add("Constant", "wide", &[], &[("Value", "int16(300)")]);
    let narrow = ("OutDataTypeStr", "int8");
    let results = [
        sketch.add("Sum", "sum", &[hundred, hundred], &[narrow]),
        sketch.add("Gain", "gain", &[hundred], &[narrow, ("Gain", "3")]),
        sketch.add("Product", "product", &[hundred, hundred], &[narrow]),
        sketch.add("Switch", "switch", &[wide, hundred, wide], &[narrow]),
    ];
    for (port, source) in ["1", "2", "3", "4"].into_iter().zip(results) {
        sketch.add("Outport", port, &[source], &[("Port", port)]);
    }
    let calls = "int8_t a, b, c, d; compute(&a, &b, &c, &d); SHOW(a); SHOW(b); SHOW(c); SHOW(d);";
    let trial = Trial { files: sketch.generate().1, calls: calls.into() };
    assert_eq!(gcc::run(&[trial]), [[-56.0, 44.0, 16.0, 127.0]]);
}

#[test]
fn parameters_and_types_follow_simulink() {
    let mut sketch = Sketch::default();
    let small = sketch.add("Constant", "small", &[], &[("Value", "int8(100.4)")]);
    let wide = sketch.add("Constant", "wide", &[], &[("Value", "int16([1 2 3; 4 5 6]')")]);
    let wraps = [("SaturateOnIntegerOverflow", "off"), ("InputSameDT", "off"), ("Inputs", "3")];
    let as_first = ("OutDataTypeStr", "Inherit: Same as first input");
    let first = sketch.add("Sum", "as the first", &[small, small, wide], &[&wraps[..], &[as_first]].concat());
    let widest = sketch.add(
        "Sum",
        "as the widest",
        &[small, small, wide],
        &[wraps[2], ("OutDataTypeStr", "Inherit: auto")],
    );
    let ones = sketch.add("Constant", "ones", &[], &[("Value", "ones(1, 2)")]);
    let quarter = sketch.add("Gain", "quarter", &[ones], &[("Gain", "[1/4, -8]")]);
    let limited = sketch.add("Saturate", "limited", &[quarter], &[]);
    for (port, source) in [("3", limited), ("1", first), ("2", widest)] {
        sketch.add("Outport", port, &[source], &[("Port", port)]);
    }
    let calls = "int8_t a[3][2]; int16_t b[3][2]; double c[2]; compute(a, b, c);
        SHOW(a[0][1]); SHOW(a[2][0]); SHOW(b[2][1]); SHOW(c[0]); SHOW(c[1]);";
    assert_eq!(
        gcc::run(&[Trial { files: sketch.generate().1, calls: calls.into() }]),
        [[-52.0, -53.0, 206.0, 0.25, -0.5]]
    );
}

/// C that calls `compute` once, and shows every element of its outputs.
fn step(nodes: &[Node], inputs: &[Vec<f64>]) -> String {
    let (mut inputs, mut before, mut arguments, mut after) =
        (inputs.iter(), String::new(), Vec::new(), String::new());
    for (index, node) in nodes.iter().enumerate() {
        let given = match node.operation {
            Operation::Inport => inputs.next(),
            Operation::Outport => None,
            _ => continue,
        };
        let ty = match node.ty.name {
            "double" => "double".into(),
            "single" => "float".into(),
            "boolean" => "bool".into(),
            integer => format!("{integer}_t"),
        };
        let (rows, columns) = node.shape;
        let is_matrix = columns > 1;
        before += &if is_matrix {
            format!("{ty} v{index}[{rows}][{columns}];")
        } else {
            format!("{ty} v{index}[{rows}];")
        };
        for at in 0..node.size() {
            let element = if is_matrix {
                format!("v{index}[{}][{}]", at / columns, at % columns)
            } else {
                format!("v{index}[{at}]")
            };
            match given {
                Some(numbers) => before += &format!("{element} = {:?};", numbers[at]),
                None => after += &format!("SHOW({element});"),
            }
        }
        arguments.push(format!("{}v{index}", if given.is_some() && rows == 1 { "*" } else { "" }));
    }
    format!("{{ {before} compute({}); {after} }}\n", arguments.join(", "))
}

#[test]
fn random_models_agree_with_the_simulator() {
    let (mut trials, mut expected) = (Vec::new(), Vec::new());
    for seed in 0..crate::cases(16) {
        let mut random = Random::new(seed);
        let (nodes, (model, files)) = (random.nodes.clone(), random.sketch.generate());
        assert_eq!(model.violations().unwrap(), [], "seed {seed}");
        let inports = nodes.iter().filter(|node| matches!(node.operation, Operation::Inport));
        let steps: Vec<Vec<_>> = (0..STEPS)
            .map(|_| inports.clone().map(|node| random.numbers(node.ty, node.size())).collect())
            .collect();
        trials.push(Trial { files, calls: steps.iter().map(|inputs| step(&nodes, inputs)).collect() });
        expected.push(simulate(&nodes, &steps));
    }
    for (seed, (found, expected)) in gcc::run(&trials).iter().zip(expected).enumerate() {
        let is_same = |(a, b): (&f64, &f64)| a == b || a.is_nan() && b.is_nan();
        assert!(
            found.len() == expected.len() && found.iter().zip(&expected).all(is_same),
            "seed {seed}: {found:?} is not {expected:?}\n{}",
            trials[seed].files.0["m.c"]
        );
    }
}
