//! XPath 1.0: one parser, the core function library, a forward-only back end and one for trees.

pub(crate) mod forward;
mod functions;
mod parse;
mod scalar;
mod syntax;
pub(crate) mod tree;

pub(crate) use scalar::{Scalar, add_to_total};
pub(crate) use syntax::Axis;
