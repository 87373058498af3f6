//! Where results go: name templates, envelopes, tables, and files that are staged and published.

mod document;
mod files;
mod format;
pub(crate) mod json;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
mod staging;
mod table;
mod template;
pub(crate) mod whole;

pub(crate) use document::{OpenEnvelope, write_bare};
pub(crate) use files::{FileId, Files};
pub use format::Format;
pub(crate) use staging::Folder;
pub(crate) use table::Table;
pub(crate) use template::{LONGEST_SEGMENT, Naming, Purpose, Template};
