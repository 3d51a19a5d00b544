//! Snapshots of compile errors, by topic.
