//! What a message is: its parts, its type, and its promoted and written properties.

mod catalog;
mod content;
mod context;
mod lazy;
mod parts;

pub(crate) use catalog::{Catalog, Declared, MESSAGE_TYPE, MessageType, Promotion, SchemaPath};
pub use content::Content;
pub(crate) use context::{Context, Standing};
pub use parts::{Message, Part, Property};
