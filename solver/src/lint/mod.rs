//! Finds each way in which a run can fail.
