//! Campaigns on chains that are small enough to work out the right verdicts for.

mod copies;
mod files;
mod goals;
mod justifications;
mod oracles;
mod regression;
mod shop;
mod steering;
mod templates;
mod verdicts;
