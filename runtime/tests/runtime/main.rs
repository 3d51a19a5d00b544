//! Tests of the languages, the macros and the command line, through the public API.

mod annotations;
mod command;
mod expressions;
mod fixtures;
mod fuzzing;
mod graphs;
mod handles;
mod limits;
mod macros;
mod modules;
mod readers;
