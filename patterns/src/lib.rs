//! Code patterns: requirements on generated text.
