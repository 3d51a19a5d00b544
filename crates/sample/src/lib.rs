//! The generator of concrete models. It grows a model, and repairs what each edit breaks. It trusts only the interpreter,
//! so its models can audit a proof.
//!
//! | module | job |
//! |---|---|
//! | `blueprint` | what is worked out once from a metamodel |
//! | `draft`, `monitor` | a model that is being edited, and the constraints that it breaks |
//! | `editor`, `experience` | transactions, each an edit with its repairs, and what is learnt from them |
//! | `aim`, `wish`, `ways`, `iterators`, `contrast`, `inverse` | from a broken constraint to what should change |
//! | `grant`, `build`, `values`, `palette` | the edits |
//! | `grow`, `balance` | a large, lifelike model |
//! | `pieces` | an input for a large output |
//! | `vary`, `walk`, `climb`, `steer`, `edits` | small models: random ones, two guided searches, and shrinking |

mod aim;
mod balance;
mod blueprint;
mod build;
mod climb;
mod contrast;
mod draft;
mod editor;
mod edits;
mod experience;
mod grant;
mod grow;
mod inverse;
mod iterators;
mod links;
mod memory;
mod monitor;
mod palette;
mod pieces;
mod steer;
mod values;
mod vary;
mod walk;
mod ways;
mod wish;

pub use aim::Aim;
pub use blueprint::{Blueprint, first_class};
pub use climb::distance;
pub use edits::{joined, shrunk, values};
pub use grow::Order;
pub use palette::Constants;
pub use pieces::assembled;
pub use steer::Steering;
pub use vary::Varier;
