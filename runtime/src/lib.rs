//! Write, test and prove model transformations.
