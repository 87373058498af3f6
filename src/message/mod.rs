//! What a message is besides its body: its type, and its promoted and written properties.

mod catalog;
mod context;

pub(crate) use catalog::{Catalog, Declared, MESSAGE_TYPE, MessageType, Promotion, SchemaPath};
pub(crate) use context::{Context, Standing};
