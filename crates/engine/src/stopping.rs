//! Stops evaluations from outside, for a caller that has a limit of time.

use std::cell::RefCell;
use std::sync::Arc;

pub(crate) type MustStop = Arc<dyn Fn() -> bool + Send + Sync>;

thread_local! {
    static MUST_STOP: RefCell<Option<MustStop>> = const { RefCell::new(None) };
}

/// Has each evaluation that this thread starts from now on ask a function, every so often, whether it must stop. If so,
/// it fails for want of [resources](crate::FailureKind::Resource). This is not for a thread of a pool, which does
/// the work of others too.
pub fn stop_this_thread_when(must_stop: impl Fn() -> bool + Send + Sync + 'static) {
    MUST_STOP.set(Some(Arc::new(must_stop)));
}

pub(crate) fn must_stop() -> Option<MustStop> {
    MUST_STOP.with_borrow(Clone::clone)
}
