//! Stops solving from outside: at a deadline, on Ctrl-C, at a limit of memory, or when the answer is no longer wanted.

use super::memory::{self, Allowance};
use super::undecided::{Cause, Undecided};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// How often work with Z3 is looked in on.
const WATCH: Duration = Duration::from_millis(4);

/// How long work that is [late](Control::is_late) is waited for.
const PATIENCE: Duration = Duration::from_millis(300);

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
    is_out_of_memory: Arc<AtomicBool>,
}

impl Control {
    /// Starts the clock, which runs out after some time or at a deadline, whichever is first.
    pub(crate) fn new(timeout: Duration, deadline: Option<Instant>, withdrawn: &Arc<AtomicBool>) -> Control {
        let deadline = Instant::now().checked_add(timeout).into_iter().chain(deadline).min();
        Control { deadline, withdrawn: withdrawn.clone(), is_out_of_memory: Arc::default() }
    }

    /// Whether [`interrupt`] has been called.
    pub fn is_interrupted() -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }

    /// Whether the process is near its cap on address space.
    pub fn is_memory_short() -> bool {
        memory::is_short()
    }

    /// Why the work must stop, if it must.
    pub fn cause(&self) -> Option<Cause> {
        if Control::is_interrupted() || self.withdrawn.load(Ordering::Relaxed) {
            return Some(Cause::Interrupted);
        } else if self.is_out_of_memory.load(Ordering::Relaxed) {
            return Some(Cause::MemoryLimit);
        }
        self.deadline.filter(|deadline| Instant::now() >= *deadline).map(|_| Cause::TimeLimit)
    }

    /// The same in words.
    pub fn stop(&self) -> Option<String> {
        self.cause().map(|cause| cause.to_string())
    }

    /// Whether the work must stop because somebody is waiting.
    pub(super) fn is_late(&self) -> bool {
        self.cause().is_some_and(|cause| cause != Cause::MemoryLimit)
    }

    /// The end of work that gave no answer, whether it was stopped or gave up.
    pub fn undecided(&self, explanation: impl std::fmt::Display) -> Undecided {
        self.cause().unwrap_or(Cause::Effort).explained(explanation)
    }

    /// Does some work on a thread that is left behind if it does not stop when it must. Z3 cannot be interrupted while it
    /// reads a formula, or infers its triggers.
    pub(crate) fn detached<R: Send + 'static>(
        &self,
        work: impl FnOnce(&Control) -> R + Send + 'static,
    ) -> Result<R, Undecided> {
        self.reporting(|control, report| _ = report.send(work(control)), Some)
    }

    /// The same, for work that sends reports. They go to a function until that gives the result.
    pub(crate) fn reporting<M: Send + 'static, R>(
        &self,
        work: impl FnOnce(&Control, Sender<M>) + Send + 'static,
        mut take: impl FnMut(M) -> Option<R>,
    ) -> Result<R, Undecided> {
        let ((report, reports), own, mut late) = (std::sync::mpsc::channel(), self.clone(), None);
        let Ok(thread) = std::thread::Builder::new().spawn(move || work(&own, report)) else {
            self.is_out_of_memory.store(true, Ordering::Relaxed);
            return Err(Cause::MemoryLimit.into());
        };
        while !self.is_late() || late.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            match reports.recv_timeout(PATIENCE / 10).map(&mut take) {
                Ok(Some(result)) => return Ok(result),
                Ok(None) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                    break;
                }
            }
        }
        Err(self.cause().unwrap_or(Cause::Interrupted).into())
    }

    /// Does some work with Z3 on a thread of its own. That gives it a deep stack, and a new context, so
    /// that its result does not depend on what was solved before.
    pub(crate) fn isolated<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let (mut work, mut result) = (Some(work), None);
        let (working, worked) = std::sync::mpsc::channel::<()>();
        let watched = || {
            let _working = working;
            let (context, (done, ended)) = (z3::Context::thread_local(), std::sync::mpsc::channel::<()>());
            let (handle, allowance, own) = (context.handle(), Allowance::new(), self.clone());
            backchain_engine::stop_this_thread_when(move || own.stop().is_some());
            std::thread::scope(|scope| {
                scope.spawn(move || {
                    while ended.recv_timeout(WATCH) == Err(RecvTimeoutError::Timeout) {
                        self.is_out_of_memory.fetch_or(allowance.is_spent(), Ordering::Relaxed);
                        if self.stop().is_some() {
                            handle.interrupt();
                        }
                    }
                });
                let _done = done;
                result = work.take().map(|work| work());
            })
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(memory::stack()).spawn_scoped(scope, watched);
            _ = worked.recv();
            // The thread frees Z3's memory as it ends, which may take seconds. Whoever is late does not wait for that.
            if let Ok(thread) = thread
                && !self.is_late()
            {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            }
        });
        // If there was no room for a thread, the work is done here. It is stopped, and so it is soon over.
        self.is_out_of_memory.fetch_or(work.is_some(), Ordering::Relaxed);
        result.or_else(|| work.map(|work| work())).expect("the work is done on one thread or the other")
    }
}
