//! XML Schema 1.0.

pub(crate) mod model;
pub(crate) mod simple;
