//! The transformation's runs, its partial models, and its campaign.

mod campaign;
mod command;
mod partial;
mod runs;
