//! Ends the process in good order where a verb cannot end by itself: on Ctrl-C, past a limit of time, or out of memory.
//!
//! A solving verb looks out for the first two, and reports what it has. It is cut off only if that takes too long.

use crate::console::{self, Status};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// How long a solving verb has to report, once it is told to stop.
#[cfg(feature = "solver")]
const GRACE: Duration = Duration::from_millis(850);

/// A panic is put down to memory if so many bytes cannot be had. A thread or a new piece of stack needs fewer.
const SPARE: usize = 64 << 20;

static IS_SOLVING: AtomicBool = AtomicBool::new(false);

/// Ends the process, and leaves each file as it was or whole. This allocates nothing.
fn end(status: Status, why: &str) -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if IS_ENDING.swap(true, Ordering::Relaxed) {
        std::thread::sleep(Duration::from_secs(1));
    } else {
        backchain_model::abandon_drafts();
        console::note(why);
    }
    // SAFETY: this may be called at any time. Unlike `exit`, it runs no destructor under a thread that is in Z3.
    unsafe { libc::_exit(status as i32) }
}

fn out_of_memory() -> ! {
    match IS_SOLVING.load(Ordering::Relaxed) {
        true => end(Status::Undecided, "undecided: there is not enough memory"),
        false => end(Status::Error, "error: there is not enough memory"),
    }
}

fn on_interrupt() {
    #[cfg(feature = "solver")]
    if IS_SOLVING.load(Ordering::Relaxed) {
        backchain_analysis::solve::interrupt();
        std::thread::sleep(GRACE);
    }
    end(Status::Undecided, "undecided: it was interrupted")
}

/// Prepares the process for a verb.
pub fn prepare(is_solving: bool) {
    static ONCE: Once = Once::new();
    IS_SOLVING.store(is_solving, Ordering::Relaxed);
    ONCE.call_once(|| {
        limit_arenas();
        ctrlc::set_handler(on_interrupt).ok();
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let mut spare = Vec::<u8>::new();
            if spare.try_reserve(SPARE).is_err() {
                out_of_memory();
            }
            drop(std::hint::black_box(spare));
            usual(panic);
        }));
    });
}

/// The C library reserves 64 MB for each of many arenas. Under a cap, those get an eighth of the address space.
fn limit_arenas() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        let mut cap = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the first call writes only to `cap`, and the second takes plain numbers.
        unsafe {
            if libc::getrlimit(libc::RLIMIT_AS, &mut cap) == 0 && cap.rlim_cur != libc::RLIM_INFINITY {
                libc::mallopt(libc::M_ARENA_MAX, (cap.rlim_cur >> 29).clamp(1, 256) as i32);
            }
        }
    }
}

/// Ends the process if it is still there shortly after a limit of time.
#[cfg(feature = "solver")]
pub struct Alarm {
    _alive: std::sync::mpsc::Sender<()>,
}

#[cfg(feature = "solver")]
impl Alarm {
    pub fn after(limit: Duration) -> Alarm {
        let (alive, dropped) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            if dropped.recv_timeout(limit.saturating_add(GRACE))
                == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
            {
                end(Status::Undecided, "undecided: the time limit was reached");
            }
        });
        Alarm { _alive: alive }
    }
}

/// The system's allocator, for `#[global_allocator]`. Where memory runs out, it ends the command with a message and a
/// status, and leaves no temporary file. Rust's own aborts.
pub struct Allocator;

#[inline]
fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { out_of_memory() } else { memory }
}

// SAFETY: each method passes its arguments on to `System`, and gives its result or does not return.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
