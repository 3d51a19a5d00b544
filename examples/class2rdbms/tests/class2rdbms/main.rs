//! The transformation's runs, its partial models, and its command line.

mod command;
mod partial;
mod runs;
