//! A generator of C99 from Simulink models, written as a chain of rules, and the code patterns that
//! specify it.
//!
//! [`slx::read`] gives a [`diagram`] model, [`problems`] says whether it is valid, [`Generator`] turns it
//! into C, and [`Specification`] checks that C against the diagram.

mod source;
mod specification;
mod steps;
mod validity;

pub mod slx;

pub use source::diagram;
pub use specification::Specification;
pub use steps::*;
pub use validity::{Problem, problems};

backchain::chain! {
    /// From a valid diagram to a `.c` and a `.h` file.
    pub Generator = Flatten >> InferTypes >> InferShapes >> Order >> BuildCode >> Expand >> Simplify >> Print,
        specified by Specification
}
