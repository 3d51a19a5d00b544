//! Limits of time and memory, Ctrl-C, and steps with very many rules.
#![cfg(target_os = "linux")]

use backchain::dynamic::{Environment, Input, Metamodel, Program, Query};
use backchain::solve::{Cause, Finder, Outcome, Settings};
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

const MM: &str = "-m S.ecore -m T.ecore";

/// A folder with so many classes on each side, an input, and a module of so many rules.
fn desk(classes: usize, rules: usize, rule: impl Fn(usize) -> String) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for side in ["S", "T"] {
        let text =
            String::from_iter((0..classes).map(|index| format!("class {side}{index} {{ n: Integer }} ")));
        let schema = Metamodel::parse(side, &text).unwrap().schema.clone();
        schema.to_ecore().unwrap().save(folder.path().join(format!("{side}.ecore"))).unwrap();
    }
    let rules = String::from_iter((0..rules).map(|index| format!("rule R{index} {{ {} }}\n", rule(index))));
    std::fs::write(folder.path().join("M.atl"), format!("module M; create OUT : T from IN : S;\n{rules}"))
        .unwrap();
    std::fs::write(folder.path().join("in.xmi"), "<xmi:XMI xmlns:xmi='http://www.omg.org/XMI'/>").unwrap();
    folder
}

fn small() -> tempfile::TempDir {
    desk(1, 1, |_| "from s : S!S0 to t : T!T0 (n <- s.n)".into())
}

/// Starts a line of the shell, in which `$0` is the binary.
fn start(folder: impl AsRef<Path>, line: &str) -> Child {
    let mut command = Command::new("sh");
    command.current_dir(folder).args(["-c", line, env!("CARGO_BIN_EXE_backchain")]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The status, and all that is said. Standard input stays open.
fn end(mut child: Child) -> (Option<i32>, String) {
    let _input = child.stdin.take();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn interrupt(child: &Child) {
    assert_eq!(end(start(".", &format!("kill -INT {}", child.id()))).0, Some(0));
}

fn names(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = folder.as_ref().read_dir().unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn ctrl_c_ends_a_verb_that_is_waiting_for_its_input() {
    let desk = small();
    for verb in ["run M.atl - -o out.xmi", "check -", "find --from - -o found"] {
        let mut child = start(&desk, &format!("exec $0 {verb} {MM}"));
        // More than a pipe holds, so the verb has started when this returns.
        child.stdin.as_mut().unwrap().write_all(&[b' '; 1 << 20]).unwrap();
        interrupt(&child);
        assert_eq!(end(child), (Some(3), "undecided: it was interrupted\n".into()), "{verb}");
    }
}

#[test]
fn ctrl_c_leaves_no_temporary_file() {
    let desk = small();
    assert_eq!(end(start(&desk, "mkfifo trace")).0, Some(0));
    let before = names(&desk);
    // Nobody reads the trace, so the output never takes its place.
    let mut child = start(&desk, &format!("exec $0 run M.atl {MM} in.xmi -o out.xmi --trace trace"));
    while names(&desk) == before && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    interrupt(&child);
    assert_eq!((end(child).0, names(&desk)), (Some(3), before));
}

#[test]
fn a_limit_of_time_ends_a_verb_that_is_waiting_for_its_input() {
    let desk = small();
    let verbs = ["find --from - -o found --timeout 0.1", "qualify M.atl --partial - --budget 0.1"];
    for child in verbs.map(|verb| start(&desk, &format!("exec $0 {verb} {MM}"))) {
        assert_eq!(end(child), (Some(3), "undecided: the time limit was reached\n".into()));
    }
}

#[test]
fn a_verb_that_runs_out_of_memory_says_so() {
    let line =
        "ulimit -v 600000; exec $0 eval -m S.ecore in.xmi -e 'Sequence{1..100000000}->collect(n | n * 2)'";
    let desk = small();
    let (status, said) = end(start(&desk, line));
    assert!(status == Some(2) && said.contains("memory"), "{status:?}: {said}");
}

#[test]
fn a_question_that_runs_out_of_memory_is_undecided() {
    // No repair meets the test, so the question soon comes to the solver.
    let wanted = "'if S0.allInstances()->exists(z | (z.n * z.n).mod(1000003) = 48271) \
                  then S0.allInstances()->forAll(a, b, c | a.n + b.n <> c.n + 1) else false endif'";
    let line =
        format!("ulimit -v 300000; exec $0 find -m S.ecore --scope S0=900..900 --where {wanted} -o found");
    let desk = small();
    let (status, said) = end(start(&desk, &line));
    assert!(status == Some(3) && said.contains("memory"), "{status:?}: {said}");
}

#[test]
fn a_time_out_stops_the_replay_of_a_model() {
    let metamodel = Metamodel::parse("m", "class A { n: Integer }").unwrap();
    let endless = "Sequence{1..1000000}->forAll(a | Sequence{1..1000000}->forAll(b | a + b > 0))";
    let scope = Environment::of(&metamodel);
    let query = Query::constraint(&scope, Input::Text("test", endless));
    let program = Program::new(&query.unwrap());
    let settings = Settings { timeout: Duration::from_millis(500), ..Default::default() };
    let finder = Finder::new(&metamodel)
        .with(settings)
        .confirming_within(move |model, _| program.holds(model) == Ok(true));
    assert!(matches!(finder.find().unwrap(), Outcome::Unknown(why) if why.cause == Cause::TimeLimit));
}

/// A test has room for 24 objects, and each rule needs one of its own.
#[test]
fn a_campaign_on_very_many_rules_decides_every_goal_with_few_tests() {
    let by_class = desk(100, 100, |n| format!("from s : S!S{n} to t : T!T{n} (n <- s.n)"));
    let by_guard = desk(1, 100, |n| format!("from s : S!S0 (s.n = {n}) to t : T!T0 (n <- s.n)"));
    for desk in [by_class, by_guard] {
        let (status, said) = end(start(&desk, &format!("exec $0 qualify M.atl {MM} -o q")));
        assert!(status == Some(0) && said.contains("coverage 100.0%; mutation score 100.0%"), "{said}");
        assert!((5..=25).contains(&names(desk.path().join("q/tests")).len()), "{said}");
    }
}

#[test]
fn lint_shows_the_fault_in_each_of_very_many_rules() {
    let desk = desk(160, 160, |n| format!("from s : S!S{n} to t : T!T{n} (n <- s.n + 1)"));
    let (status, said) = end(start(&desk, &format!("exec $0 lint M.atl {MM}")));
    assert!(status == Some(1) && said.contains("160 faults, 0 undecided"), "{said}");
    assert_eq!(said.matches(&format!("n=\"{}\"", i64::MAX)).count(), 160);
}

/// The test of a model stands for any work that does not listen. It ends only once the question has.
#[test]
fn a_time_out_leaves_work_behind_that_cannot_be_stopped() {
    let metamodel = Metamodel::parse("m", "class A { n: Integer }").unwrap();
    for passed in [0, 1] {
        let ((_answered, waiting), calls) = (std::sync::mpsc::channel::<()>(), AtomicUsize::new(0));
        let (waiting, settings) =
            (Mutex::new(waiting), Settings { timeout: Duration::from_millis(500), ..Default::default() });
        let finder = Finder::new(&metamodel).with(settings).rough().confirming_within(move |_, _| {
            calls.fetch_add(1, Ordering::Relaxed) < passed || waiting.lock().unwrap().recv().is_err()
        });
        assert!(
            matches!(finder.each(2, |_| true).unwrap(), Outcome::Unknown(why) if why.cause == Cause::TimeLimit)
        );
    }
}
