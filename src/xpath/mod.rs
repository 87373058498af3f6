//! XPath 1.0: one parser, the core function library, and a forward-only back end.

pub(crate) mod forward;
mod functions;
mod parse;
mod scalar;
mod syntax;

pub(crate) use scalar::{Scalar, add_to_total};
