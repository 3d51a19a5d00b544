//! Prints the core form as OCL.
