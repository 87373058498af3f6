//! Reads an input into a tree, or into a skeleton whose records are read when they are needed.
//!
//! A first pass, the `survey`, checks the whole input and finds its long runs of small siblings.
//! The skeleton is the rest, with a hole for each run.

mod skeleton;
mod survey;

use std::cell::Cell;

pub(super) use skeleton::{Skeleton, SliceReader};
pub(super) use survey::{Cutting, survey};

use crate::error::{Error, ErrorKind, Result};

/// Refuses what a thread may not do while others are at earlier records.
pub(super) fn in_order(is_speculative: &Cell<bool>) -> Result<()> {
    if is_speculative.get() { Err(out_of_turn()) } else { Ok(()) }
}

#[cold]
pub(super) fn out_of_turn() -> Error {
    Error::new(ErrorKind::Record, "this must wait for its turn").at(0)
}
