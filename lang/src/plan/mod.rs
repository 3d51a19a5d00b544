//! Plans the evaluation of the core form.
