//! The model finder as its users meet it: through the typed API, and through the verb `find`.

mod backward;
mod classes;
mod command;
mod explanations;
mod fixtures;
mod large;
mod limits;
mod partial;
mod search;
mod thesis;
mod tracts;
