//! MIME multipart messages to messages of several parts, and back.

mod decoder;
mod encoder;
mod headers;
mod sections;
mod store;
mod transfer;

pub use decoder::MimeDecoder;
pub use encoder::MimeEncoder;

use crate::error::{Error, ErrorKind};

/// The written property that holds the `Content-ID` of the part called `name`.
fn id_property(name: &str) -> String {
    format!("MIME.ContentID:{name}")
}

#[cold]
fn malformed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Malformed, message)
}
