//! Builds a chain's test suite, and the evidence that it is enough.
//!
//! A [`Campaign`] derives test requirements from each step, measures the tests that there are, makes
//! tests for what they miss, and tries the suite on mutants. It ends in a [`Report`].
//!
//! ```
//! use backchain::prelude::*;
//! use backchain::qualify::Campaign;
//!
//! metamodel!(mod points { class Point { x: Integer } });
//! metamodel!(mod marks { class Mark { far: Boolean } });
//! transformation!(Mark: points -> marks {
//!     rule PointToMark { from p: Point (p.x > 0) to m: Mark (far <- p.x > 100) }
//! });
//!
//! let report = Campaign::of::<Mark>().run()?;
//! assert!(report.passed());
//! assert_eq!((report.coverage().undecided, report.score().undecided), (0, 0));
//! # Ok::<(), backchain::Error>(())
//! ```

pub use backchain_campaign::*;
