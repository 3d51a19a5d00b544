//! The analyses of a chain that is known only at run time: preconditions, and with the feature `solver` also
//! contracts, `lint` and path conditions. Campaigns, the command line and the typed API are built on these.

mod declared;
pub mod dynamic;
mod error;
mod plural;
#[cfg(feature = "solver")]
pub mod solve;

pub use declared::{Declared, Text};
pub use error::{Error, Result};
pub use plural::counted;
