//! Generated machines, against the interpreter.

use crate::interpreter::{Interpreter, Seen};
use crate::{load, patient, replayed, sketch};
use fastrand::Rng;
use statecharts::{Mailboxes, Settings};

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn guard(rng: &mut Rng, operands: &[&str]) -> String {
    let comparison = pick(rng, &["<", "<=", "=", "<>", ">"]);
    if rng.u8(..3) == 0 {
        String::new()
    } else {
        format!("{} {comparison} {}", pick(rng, operands), rng.i8(-1..4))
    }
}

fn effect(rng: &mut Rng, operands: &[&str], message: &str) -> String {
    let (variable, operand) = (pick(rng, &["x", "y"]), pick(rng, operands));
    match rng.u8(..8) {
        0 => format!("{variable} = {variable} + 1;"),
        1 => format!("{variable} = {operand} - {};", rng.u8(..3)),
        2 => format!("{variable} = {operand} mod 3; send Out({variable});"),
        3 => format!("send {message}({operand});"),
        _ => String::new(),
    }
}

/// A class that takes `{name}In`, and sends `message`.
fn class(rng: &mut Rng, name: &str, message: &str) -> String {
    let mut lines = format!(
        "class {name} \n attribute x 0 \n attribute y 1 \n operation a n \n operation b n \n initial i\n"
    );
    let (mut states, mut targets) = (Vec::<String>::new(), Vec::new());
    let inbox = format!("{name}In");
    lines += &format!("go {name}begin i S0\n");
    for index in 0..rng.usize(2..6) {
        let parent = if index > 0 && rng.bool() { states[rng.usize(..index)].clone() } else { String::new() };
        let [entry, exit] = [(); 2].map(|()| effect(rng, &["x", "y"], "Out"));
        lines += &format!("state S{index} {parent} | {entry} | {exit} | {}\n", pick(rng, &["", "", "", "a"]));
        if !parent.is_empty() && !lines.contains(&format!("initial i{parent} ")) {
            lines += &format!(
                "initial i{parent} {parent} \n go {name}in{parent} i{parent} S{index} \n final F{parent} {parent}\n"
            );
            targets.push(format!("F{parent}"));
        }
        states.push(format!("S{index}"));
    }
    let any = |rng: &mut Rng, vertices: &[String]| vertices[rng.usize(..vertices.len())].clone();
    // No completion leads to a final state, so no step goes on for ever.
    lines += &format!("state End \n choice c {}\n", any(rng, &[String::new(), states[0].clone()]));
    lines += &format!("go {name}end End S0 | | {}\n", guard(rng, &["x", "y"]));
    for (index, target) in targets.iter().enumerate() {
        lines += &format!("go {name}done{index} {} End | | {}\n", &target[1..], guard(rng, &["x", "y"]));
    }
    lines += &format!(
        "go {name}then c {} | | x < {} \n go {name}else c {} | | else\n",
        any(rng, &states),
        rng.u8(..3),
        any(rng, &states)
    );
    targets.extend(states.iter().cloned().chain(["c".into(), "End".into()]));
    for (index, event) in ["a", "b", &inbox].into_iter().cycle().take(rng.usize(4..10)).enumerate() {
        let source = any(rng, &states);
        let (kind, target) =
            if rng.u8(..5) == 0 { ("stay", source.clone()) } else { ("go", any(rng, &targets)) };
        let message = if event == inbox { "Out" } else { message };
        let (guard, effect) = (guard(rng, &["x", "y", "n", "n - x"]), effect(rng, &["x", "y", "n"], message));
        lines += &format!("{kind} {name}t{index} {source} {target} | {event} | {guard} | {effect}\n");
    }
    lines
}

#[test]
fn generated_machines_agree_with_the_interpreter() {
    let cases = std::env::var("BACKCHAIN_CASES").map_or(6, |count| count.parse().unwrap());
    let (mut dead, mut covered) = (0, 0);
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let mut text = String::from("signal Out v \n signal PIn n \n signal QIn n\n");
        text += &if seed % 3 == 2 {
            class(rng, "P", "QIn") + &class(rng, "Q", "PIn")
        } else {
            class(rng, "P", "PIn")
        };
        println!("seed {seed}:\n{text}");
        let xml = sketch::xml(&text);
        let suite = replayed(&xml, &Settings { states: 150, survey: 5, ..patient() });
        let (system, document) =
            (load(&xml, &Mailboxes::default()).unwrap(), roxmltree::Document::parse(&xml).unwrap());
        let inputs: &[_] = if seed % 3 == 2 {
            &[("P", "a"), ("P", "b"), ("Q", "a"), ("Q", "b")]
        } else {
            &[("P", "a"), ("P", "b"), ("P", "PIn")]
        };
        for walk in 0..20 {
            let mut interpreter = Interpreter::new(&document);
            let (mut messages, mut seen) = (Vec::new(), vec![interpreter.start()]);
            while messages.len() < 12 && !seen[messages.len()].fails {
                let ((instance, event), arguments) =
                    (inputs[rng.usize(..inputs.len())], vec![rng.i64(-2..6)]);
                seen.push(interpreter.step(instance, event, &arguments));
                messages.push((instance, event, arguments));
            }
            assert_eq!(suite.unreachable.iter().find(|name| interpreter.history.contains(name)), None);
            if walk < 3 {
                let run = system.run(&messages).unwrap();
                let reactions = [&run.start].into_iter().chain(run.steps.iter().map(|step| &step.reaction));
                assert_eq!(reactions.map(Seen::from).collect::<Vec<_>>(), seen, "{messages:?}");
            }
        }
        (dead, covered) = (dead + suite.unreachable.len(), covered + suite.covered.len());
        println!("seed {seed} leaves undecided: {:?}", suite.undecided);
    }
    println!("{covered} covered, {dead} unreachable");
    assert!(dead > 0 && covered > 0);
}
