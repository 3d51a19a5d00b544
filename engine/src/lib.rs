//! Evaluates OCL and runs transformations, compiled or interpreted.
