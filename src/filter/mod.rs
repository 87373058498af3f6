//! The filter language, and the index that makes many filters cost no more than a few.

mod index;
mod parse;
mod program;
mod typed;

pub(crate) use index::Subscriptions;
pub(crate) use program::{FilterId, Filters, Mistyped, PropertyId};

#[cfg(test)]
mod tests;
