//! The forms that results take: envelopes, tables and name templates.

mod document;
mod format;
pub(crate) mod json;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
mod table;
mod template;
pub(crate) mod whole;

pub(crate) use document::{OpenEnvelope, write_bare};
pub use format::Format;
pub(crate) use table::Table;
pub(crate) use template::{LONGEST_SEGMENT, Naming, Purpose, Template};
