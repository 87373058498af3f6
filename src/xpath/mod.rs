//! XPath 1.0: one parser, the core function library, a forward-only back end and one for trees.

pub(crate) mod forward;
mod functions;
mod parse;
mod scalar;
mod syntax;
// Paths need only a part of what maps do.
#[cfg_attr(not(feature = "map"), allow(dead_code, unused_imports))]
pub(crate) mod tree;

pub(crate) use scalar::{Scalar, add_to_total};
#[cfg(feature = "map")]
pub(crate) use syntax::Axis;
