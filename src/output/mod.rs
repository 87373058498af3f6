//! Where results go: name templates, envelopes, tables, and files that are staged and published.

mod document;
mod files;
mod staging;
mod table;
mod template;

pub(crate) use document::{OpenEnvelope, write_bare};
pub(crate) use files::{FileId, Files};
pub(crate) use staging::Folder;
pub use table::Format;
pub(crate) use table::Table;
pub(crate) use template::{Naming, Template};
