//! Rewrites a query into what a person would write.
