//! The filter language, and the index that makes many filters cost no more than a few.

#[cfg(feature = "service")]
mod condition;
#[cfg(feature = "service")]
mod explain;
mod index;
mod parse;
mod program;
mod typed;

#[cfg(feature = "service")]
pub(crate) use condition::{Condition, Resolve};
#[cfg(feature = "service")]
pub(crate) use explain::{Never, Worded};
pub(crate) use index::Subscriptions;
pub(crate) use program::{FilterId, Filters, Mistyped, PropertyId};

#[cfg(test)]
mod tests;
