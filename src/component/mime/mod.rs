//! MIME multipart messages to messages of several parts, and back.

mod decoder;
mod encoder;
mod headers;
mod sections;
mod store;
mod transfer;

pub use decoder::MimeDecoder;
pub use encoder::MimeEncoder;

use hashbrown::HashMap;

use crate::error::{Error, ErrorKind};

/// Names the written properties that hold the `Content-ID`s of a message's parts.
#[derive(Default)]
struct IdProperties(HashMap<String, usize>);

impl IdProperties {
    /// That of the next part, which is called `name`. Earlier parts may be called that too.
    fn next(&mut self, name: &str) -> String {
        let count = self.0.entry_ref(name).or_default();
        *count += 1;
        match count {
            1 => format!("MIME.ContentID:{name}"),
            _ => format!("MIME.ContentID{count}:{name}"),
        }
    }
}

#[cold]
fn malformed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Malformed, message)
}
