//! The sources of recorded signals.

use crate::agreement::{Case, assert_agree};
use crate::gcc::{self, Trial};
use crate::mat::{self, Bytes};
use crate::sketch::Sketch;
use fastrand::Rng;
use simulink_to_c::slx;

const ENDINGS: [&str; 3] = ["Setting to zero", "Holding final value", "Extrapolation"];

/// What `generate` would warn of, or else refuse.
fn said(sketch: &Sketch) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    sketch.write(&folder.path().join("m.slx"));
    let text = |all: Vec<_>| Vec::from_iter(all.iter().map(ToString::to_string)).join("\n");
    slx::import(&folder.path().join("m.slx"), Default::default()).map(|it| text(it.warnings)).map_err(text)
}

fn case(sketch: &Sketch, given: &[(&str, &str)], rng: &mut Rng) -> Case {
    let folder = tempfile::tempdir().unwrap();
    sketch.write(&folder.path().join("m.slx"));
    Case::new(&folder.path().join("m.slx"), given, 40, rng).unwrap()
}

fn workspace(data: &str, interpolate: &str, ending: &str) -> Sketch {
    let mut sketch = Sketch::default();
    let settings = [
        ("VariableName", data),
        ("SampleTime", "0.5"),
        ("Interpolate", interpolate),
        ("OutputAfterFinalValue", ending),
    ];
    let source = sketch.add("FromWorkspace", "data", &[], &settings);
    sketch.add("Outport", "y", &[source], &[]);
    sketch
}

/// A Signal Builder as Simulink saves it, with an output for each of some signals.
fn builder(data: Bytes, count: usize, ending: &str) -> Sketch {
    let mut sketch = Sketch { stored: vec![("bdmxdata.mat".into(), data)], ..Sketch::default() };
    let code = "if ~strcmp(get_param(bdroot(gcbh),'SimulationStatus'),'stopped') tuvar = sigbuilder_block('maskInit'); end";
    let holder = sketch.add("SubSystem", "Signal Builder", &[], &[("Mask", code)]);
    let settings = [
        ("Tag", "STV FromWs"),
        ("VariableName", "tuvar"),
        ("SampleTime", "0.5"),
        ("OutputAfterFinalValue", ending),
        ("SigBuilderData", "bdmxdata:DataTag0"),
    ];
    let source = sketch.add("FromWorkspace", "FromWs", &[], &settings);
    let demux = sketch.add("Demux", "Demux", &[source], &[("Outputs", &count.to_string())]);
    [source, demux].into_iter().for_each(|block| sketch.blocks[block].parent = Some(holder));
    for port in 1..=count {
        let output = sketch.output(demux, port);
        sketch.add("Outport", "y", &[output], &[("Port", &port.to_string())]);
    }
    sketch
}

#[test]
fn data_is_played_as_the_manual_says() {
    let data = "[0.5 2; 1.5 4; 1.5 10; 2.5 6]";
    let groups =
        [vec![[vec![0.0, 9.0], vec![7.0, 7.0]]], vec![[vec![0.0, 1.0, 1.0, 2.0], vec![0.0, 1.0, -4.0, 0.0]]]];
    let cases = [
        (workspace(data, "on", ENDINGS[2]), [1.0, 2.0, 3.0, 10.0, 8.0, 6.0, 4.0]),
        (workspace(data, "on", ENDINGS[1]), [1.0, 2.0, 3.0, 10.0, 8.0, 6.0, 6.0]),
        (workspace(data, "on", ENDINGS[0]), [1.0, 2.0, 3.0, 10.0, 8.0, 6.0, 0.0]),
        (workspace(data, "off", ENDINGS[1]), [0.0, 2.0, 2.0, 10.0, 10.0, 6.0, 6.0]),
        (workspace(data, "off", ENDINGS[0]), [0.0, 2.0, 2.0, 10.0, 10.0, 6.0, 0.0]),
        (builder(mat::builder(&groups, 2), 1, ENDINGS[2]), [0.0, 0.5, -4.0, -2.0, 0.0, 2.0, 4.0]),
    ];
    let calls = "{ double y; compute(&y); SHOW(y); }".repeat(7);
    let trials = cases.iter().map(|(sketch, _)| Trial { files: sketch.generate().1, calls: calls.clone() });
    assert_eq!(gcc::run(&Vec::from_iter(trials)), cases.map(|(_, expected)| expected));
}

/// Times from a start to 12, some of them twice.
fn times(rng: &mut Rng, start: f64) -> Vec<f64> {
    let mut all = vec![start];
    all.extend((5..48).filter(|_| rng.u8(..8) == 0).map(|quarter| f64::from(quarter) / 4.0).chain([12.0]));
    all.into_iter().flat_map(|time| vec![time; 1 + usize::from(rng.u8(..4) == 0)]).collect()
}

#[test]
fn random_recordings_agree_with_the_simulator() {
    let cases = (0..crate::cases(8)).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let (count, ending) = (rng.usize(1..4), rng.usize(..3));
        let number = |rng: &mut Rng| f64::from(rng.i8(-4..5)) / 10.0;
        if seed % 2 == 0 {
            let mut signal = |_| {
                let times = times(rng, 0.0);
                let values = times.iter().map(|_| number(rng)).collect();
                [times, values]
            };
            let groups = [(); 3].map(|()| Vec::from_iter((0..count).map(&mut signal)));
            return case(&builder(mat::builder(&groups, rng.usize(1..4)), count, ENDINGS[ending]), &[], rng);
        }
        let start = f64::from(rng.i8(-1..2));
        let rows = times(rng, start)
            .into_iter()
            .map(|time| (0..count).fold(time.to_string(), |row, _| format!("{row}, {}", number(rng))));
        let data = format!("[{}]", Vec::from_iter(rows).join("; "));
        let mut sketch =
            workspace("u", if ending == 2 || rng.bool() { "on" } else { "off" }, ENDINGS[ending]);
        sketch.configuration =
            vec![("SolverName", "FixedStepDiscrete"), ("FixedStep", ["0.5", "0.25"][rng.usize(..2)])];
        case(&sketch, &[("u", &data)], rng)
    });
    assert_agree(cases.collect(), 0.0);
}

/// A Playback of two ports in a subsystem, a From Workspace with no data, a From File and, last in the file, an Inport.
fn harness(sample_time: &str) -> Sketch {
    let stored = [
        ("OutDataTypeStr", mat::strings(&["Inherit: auto", "int16"])),
        ("PortSampleTimes", mat::strings(&["-1", sample_time])),
        ("PortComplexity", mat::strings(&["auto", "auto"])),
        ("PortDimsModes", mat::strings(&["auto", "auto"])),
        ("PortDimensions", mat::mxarray(mat::cells(&[mat::doubles(&[]), mat::doubles(&[3.0])]))),
    ];
    let mut sketch = Sketch::default();
    let holder = sketch.add("SubSystem", "inner", &[], &[]);
    let playback = sketch.add("Playback", "tape", &[], &[("NumPorts", "2")]);
    sketch.blocks[playback].parent = Some(holder);
    for (name, bytes) in stored {
        sketch.blocks[playback].parameters.push((name, format!("bdmxdata:{name}_1")));
        sketch.stored.push((format!("bdmxdata/{name}_1.mxarray"), bytes));
    }
    let sources = [
        playback,
        sketch.output(playback, 2),
        sketch.add("FromWorkspace", "slow", &[], &[("VariableName", "simin"), ("SampleTime", "3")]),
        sketch.add("FromFile", "file", &[], &[("OutDataTypeStr", "single"), ("SampleTime", "1")]),
        sketch.add("Inport", "u", &[], &[]),
    ];
    for (port, source) in (1..).zip(sources) {
        sketch.add("Outport", "y", &[source], &[("Port", &format!("{port}"))]);
    }
    sketch
}

#[test]
fn a_signal_whose_data_is_elsewhere_is_an_input() {
    let sketch = harness("-1");
    let header = sketch.generate().1.0.iter().find(|(name, _)| name.ends_with(".h")).unwrap().1.to_string();
    let inputs = header.split_once("compute(").unwrap().1.split(", ").take(5);
    assert_eq!(
        Vec::from_iter(inputs.map(|input| input.rsplit_once("_in").unwrap().0)),
        ["double u", "double tape", "const int16_t tape", "double slow", "float file"]
    );
    assert_eq!(said(&sketch).unwrap().matches("is an input of `compute`").count(), 3);
    assert_agree(vec![case(&sketch, &[], &mut Rng::with_seed(0))], 0.0);
}

#[test]
fn what_cannot_be_played_rightly_is_refused() {
    let uneven = [vec![[vec![0.0, 1.0], vec![1.0, 2.0]], [vec![0.0, 2.0], vec![1.0, 2.0]]]];
    let mut other_code = builder(mat::builder(&uneven, 1), 2, ENDINGS[0]);
    other_code.blocks[0].parameters[0].1 += "; gain = 2;";
    let cases = [
        (workspace("[0 1; 1 2]", "off", ENDINGS[2]), "OutputAfterFinalValue"),
        (workspace("[0 1; 1 2]", "off", "Cyclic repetition"), "OutputAfterFinalValue"),
        (workspace("[1 1; 0 2]", "on", ENDINGS[0]), "must be in order"),
        (workspace("[0 1]", "on", ENDINGS[0]), "finite times"),
        (workspace("int8([0 1; 1 2])", "on", ENDINGS[0]), "VariableName"),
        (builder(mat::builder(&uneven, 1), 2, ENDINGS[0]), "from 0 to one time"),
        (builder(mat::builder(&uneven, 2), 2, ENDINGS[0]), "cannot be read"),
        (other_code, "initialization code"),
        (harness("0.1"), "PortSampleTimes"),
    ];
    for (sketch, expected) in cases {
        let refusal = said(&sketch).unwrap_err();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn damaged_data_is_read_or_refused() {
    let whole = builder(mat::builder(&[vec![[vec![0.0, 1.5], vec![1.0, 2.0]]]], 1), 1, ENDINGS[0]);
    let refused = (0..crate::cases(200)).filter(|seed| {
        let (rng, mut sketch) =
            (&mut Rng::with_seed(*seed), if seed % 2 == 0 { whole.clone() } else { harness("-1") });
        let bytes = &mut rng.choice(&mut sketch.stored).unwrap().1;
        for _ in 0..4 {
            *rng.choice(&mut *bytes).unwrap() = [0, 1, 255, rng.u8(..)][rng.usize(..4)];
        }
        said(&sketch).is_err()
    });
    assert!(refused.count() > 0);
}
