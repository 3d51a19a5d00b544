//! Generated machines, against the interpreter.

pub mod reused;
pub mod structured;

use crate::interpreter::{Interpreter, Seen};
use crate::{load, patient, replayed, sketch};
use fastrand::Rng;
use statecharts::{Mailboxes, Settings};

/// What every generated class may use.
pub const SIGNALS: &str = "signal Out v \n signal PIn n \n signal QIn n\n";

/// How many machines a test takes: its share, or `BACKCHAIN_CASES`.
pub fn cases(share: u64) -> u64 {
    std::env::var("BACKCHAIN_CASES").map_or(share, |count| count.parse().unwrap())
}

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

/// An instance, an event and its arguments.
type Message<'d> = (&'d str, String, Vec<i64>);

/// Random steps on the interpreter, up to the first that fails. Gives the messages, and what was seen.
fn walk<'d>(
    rng: &mut Rng,
    interpreter: &mut Interpreter<'d>,
    inputs: &[(&'d str, &str)],
) -> (Vec<Message<'d>>, Vec<Seen>) {
    let (mut messages, mut seen) = (Vec::new(), vec![interpreter.start()]);
    while messages.len() < 16 && !seen[messages.len()].fails {
        let (instance, event) = inputs[rng.usize(..inputs.len())];
        let message = match rng.choice(interpreter.due()).filter(|_| rng.u8(..3) == 0) {
            Some((instance, timer)) => (instance, timer, Vec::new()),
            None => (instance, event.to_string(), vec![rng.i64(-2..6)]),
        };
        seen.push(interpreter.step(message.0, &message.1, &message.2));
        messages.push(message);
    }
    (messages, seen)
}

/// Replays the tests of generated machines, compares random runs, and tries to fire what is called unreachable.
fn check(share: u64, generate: impl Fn(&mut Rng, u64) -> (String, &'static [(&'static str, &'static str)])) {
    let (mut dead, mut covered, mut undecided) = (0, 0, 0);
    for seed in 0..cases(share) {
        let rng = &mut Rng::with_seed(seed);
        let (classes, inputs) = generate(rng, seed);
        let text = format!("{SIGNALS}{classes}");
        println!("seed {seed}:\n{text}");
        let xml = sketch::xml(&text);
        let suite = replayed(&xml, &Settings { states: 150, survey: 5, ..patient() });
        let (system, documents) =
            (load(&xml, &Mailboxes::default()).unwrap(), [roxmltree::Document::parse(&xml).unwrap()]);
        for round in 0..30 {
            let mut interpreter = Interpreter::new(&documents);
            interpreter.chance = (round >= 10).then(|| rng.fork());
            let (messages, seen) = walk(rng, &mut interpreter, inputs);
            assert_eq!(
                suite.unreachable.iter().find(|name| interpreter.history.contains(name)),
                None,
                "{messages:?}"
            );
            if round < 5 {
                let sent: Vec<_> =
                    messages.iter().map(|(to, event, values)| (*to, &**event, values.clone())).collect();
                let run = system.run(&sent).unwrap();
                let reactions = [&run.start].into_iter().chain(run.steps.iter().map(|step| &step.reaction));
                for (place, (reaction, seen)) in reactions.zip(&seen).enumerate() {
                    assert_eq!(Seen::from(reaction), *seen, "{:?}", &messages[..place]);
                }
            }
        }
        (dead, covered) = (dead + suite.unreachable.len(), covered + suite.covered.len());
        undecided += suite.undecided.len();
    }
    println!("{covered} covered, {dead} unreachable, {undecided} undecided");
    assert!(dead > 0 && covered > 0);
}

#[test]
fn generated_machines_agree_with_the_interpreter() {
    check(6, |rng, seed| match seed % 3 {
        2 => (
            class(rng, "P", "QIn") + &class(rng, "Q", "PIn"),
            &[("P", "a"), ("P", "b"), ("Q", "a"), ("Q", "b")],
        ),
        _ => (class(rng, "P", "PIn"), &[("P", "a"), ("P", "b"), ("P", "PIn")]),
    });
}

#[test]
fn so_do_those_with_regions_and_every_kind_of_vertex() {
    check(6, |rng, _| (structured::class(rng), &[("P", "a"), ("P", "b"), ("P", "PIn")]));
}

#[test]
fn so_do_those_that_extend_and_hold_others() {
    check(6, |rng, _| (reused::class(rng), &[("P", "PIn"), ("P", "QIn")]));
}
