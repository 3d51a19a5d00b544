//! Tests of schemas, the store, files, comparisons and pictures, through the public interface.

mod comparing;
mod isomorphism;
mod random;
mod zoo;
