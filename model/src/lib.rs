//! Schemas, the model store and the file formats of backchain.
