//! Stops solving from outside: at a deadline, on Ctrl-C, or when the answer is no longer wanted.

use super::undecided::{Cause, Undecided};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Makes every question, from now on, end as undecided. It is for a handler of Ctrl-C to call.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

/// When the work on one question must stop.
#[derive(Clone)]
pub struct Control {
    deadline: Option<Instant>,
    /// Set by whoever asked, once the answer is no longer wanted.
    withdrawn: Arc<AtomicBool>,
}

impl Control {
    /// Starts the clock, which runs out after some time or at a deadline, whichever is first.
    pub(crate) fn new(timeout: Duration, deadline: Option<Instant>, withdrawn: &Arc<AtomicBool>) -> Control {
        let deadline = Instant::now().checked_add(timeout).into_iter().chain(deadline).min();
        Control { deadline, withdrawn: withdrawn.clone() }
    }

    /// Whether [`interrupt`] has been called.
    pub fn is_interrupted() -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }

    /// Why the work must stop, if it must.
    pub fn cause(&self) -> Option<Cause> {
        if Control::is_interrupted() || self.withdrawn.load(Ordering::Relaxed) {
            return Some(Cause::Interrupted);
        }
        self.deadline.filter(|deadline| Instant::now() >= *deadline).map(|_| Cause::TimeLimit)
    }

    /// The same in words.
    pub fn stop(&self) -> Option<String> {
        self.cause().map(|cause| cause.to_string())
    }

    /// The end of work that gave no answer, whether it was stopped or gave up.
    pub fn undecided(&self, explanation: impl std::fmt::Display) -> Undecided {
        self.cause().unwrap_or(Cause::Effort).explained(explanation)
    }

    /// Does some work with Z3 on a thread of its own. That gives it a deep stack, and a new context, so
    /// that its result does not depend on what was solved before.
    pub(crate) fn isolated<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let watched = || {
            let (context, (done, ended)) = (z3::Context::thread_local(), std::sync::mpsc::channel::<()>());
            let handle = context.handle();
            std::thread::scope(|scope| {
                scope.spawn(move || {
                    while ended.recv_timeout(Duration::from_millis(2))
                        == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
                    {
                        self.stop().inspect(|_| handle.interrupt());
                    }
                });
                let _done = done;
                work()
            })
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, watched);
            thread
                .expect("a thread can be started")
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
