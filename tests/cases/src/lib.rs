//! Holds the tests whose macros read the corpus as they compile: `cargo test --test corpus`.
