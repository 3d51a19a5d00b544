//! The link to Z3: its version, limits and interrupts.
