//! The clocks. Work in this process is timed by the processor, on one thread, and a whole process by
//! the wall, on every core. The best of several rounds counts, for the peers too.

use cpu_time::ProcessTime;
use std::process::Command;
use std::time::Instant;

#[allow(dead_code, reason = "the tests of the model use the rest")]
#[path = "../../../../crates/model/tests/corpus/emf.rs"]
pub mod emf;

/// The result of some work, and the seconds that the processor spent on it.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    (std::hint::black_box(work()), start.elapsed().as_secs_f64())
}

/// The same, by the wall.
pub fn waited<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (std::hint::black_box(work()), start.elapsed().as_secs_f64())
}

/// The least of each column.
pub fn least<const N: usize>(rounds: impl Iterator<Item = [f64; N]>) -> [f64; N] {
    rounds.fold([f64::INFINITY; N], |best, round| std::array::from_fn(|at| best[at].min(round[at])))
}

pub fn best<const N: usize>(rounds: usize, round: impl FnMut() -> [f64; N]) -> [f64; N] {
    least(std::iter::repeat_with(round).take(rounds))
}

pub fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

/// The peak of this process's memory, in bytes, where the system tells it.
pub fn peak() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let figure = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse().ok());
    figure.unwrap_or(f64::NAN) * 1024.0
}

/// The seconds and the peak of memory of a command that prints the latter last.
pub fn process(rounds: usize, command: &mut Command) -> [f64; 2] {
    best(rounds, || {
        let (lines, seconds) = waited(|| emf::lines(command));
        [seconds, lines.last().unwrap().parse().unwrap()]
    })
}

/// The last result of some work, and the best of up to five rounds by a clock, within about two seconds.
pub fn repeated<T>(mut round: impl FnMut() -> (T, f64)) -> (T, f64) {
    let (mut result, mut total) = round();
    let mut best = total;
    for _ in 1..5 {
        if total < 2.0 {
            let seconds;
            (result, seconds) = round();
            (best, total) = (best.min(seconds), total + seconds);
        }
    }
    (result, best)
}
