//! How much memory solving may take.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// The bytes that Z3 may hold for each context that is open. It counts them only for the whole process.
const PER_CONTEXT: u64 = 2 << 30;

/// The most and the least stack of a thread that calls Z3.
const STACKS: [u64; 2] = [256 << 20, 16 << 20];

/// Under a cap on the address space, the share of it beyond which solving stops. The rest is for reporting.
const USABLE: f64 = 0.75;

static CONTEXTS: AtomicU64 = AtomicU64::new(0);

/// The process's cap on its address space, as `ulimit -v` sets it.
static CAP: LazyLock<Option<u64>> = LazyLock::new(|| {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    number_after(&limits, "Max address space")
});

fn number_after(text: &str, label: &str) -> Option<u64> {
    text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}

/// Whether the process is near its cap on address space. Only Linux tells.
pub(super) fn is_short() -> bool {
    let used = || number_after(&std::fs::read_to_string("/proc/self/status").ok()?, "VmSize:");
    CAP.is_some_and(|cap| used().is_some_and(|kilobytes| 1024.0 * kilobytes as f64 > USABLE * cap as f64))
}

/// The bytes of stack for a thread that calls Z3. Each core may have two, and they count towards a cap.
pub(super) fn stack() -> usize {
    static CORES: LazyLock<u64> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64));
    CAP.map_or(STACKS[0], |cap| (cap / 16 / *CORES).clamp(STACKS[1], STACKS[0])) as usize
}

/// One context's share of Z3's memory, for as long as it lives.
pub(super) struct Allowance(());

impl Allowance {
    pub fn new() -> Allowance {
        CONTEXTS.fetch_add(1, Ordering::Relaxed);
        Allowance(())
    }

    pub fn is_spent(&self) -> bool {
        // SAFETY: this takes no argument, and reads a counter of Z3's.
        let held = unsafe { z3_sys::Z3_get_estimated_alloc_size() };
        held > PER_CONTEXT * CONTEXTS.load(Ordering::Relaxed) || is_short()
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        CONTEXTS.fetch_sub(1, Ordering::Relaxed);
    }
}
