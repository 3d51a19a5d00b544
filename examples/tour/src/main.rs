//! A two-step chain, run forward and solved backward.

fn main() {}
