//! What a message is: its parts, its type, and its promoted and written properties.

mod catalog;
mod component;
mod context;
#[cfg(feature = "service")]
mod id;
mod parts;

#[cfg(feature = "schema")]
pub(crate) use catalog::Promotion;
pub(crate) use catalog::{Catalog, Declared, MESSAGE_TYPE, MessageType, SchemaPath};
pub use component::{Component, Out};
pub(crate) use context::{Context, Standing};
#[cfg(feature = "service")]
pub use id::MessageId;
pub use parts::{Message, Part, Property};

pub use crate::content::Content;

#[cfg(feature = "service")]
pub(crate) const ACK_DESCRIPTION: &str = "BTS.AckDescription";
#[cfg(feature = "service")]
pub(crate) const ERROR_DESCRIPTION: &str = "ErrorReport.Description";
#[cfg(feature = "service")]
pub(crate) const HOP_COUNT: &str = "BTS.HopCount";
#[cfg(feature = "service")]
pub(crate) const INTERCHANGE_ID: &str = "BTS.InterchangeID";
pub(crate) const SEQUENCE_NUMBER: &str = "BTS.InterchangeSequenceNumber";
pub(crate) const SOURCE_CHARSET: &str = "XMLNORM.SourceCharset";
