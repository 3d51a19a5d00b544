//! Random, well-typed metamodels, models, expressions and transformations.
