//! Compresses a body, as the commands do an output whose name asks for it.

use std::io::{self, Write};

use super::{Component, Content, Message, Out};
use crate::container::{Container, Packed, Packer};
use crate::error::Result;

/// How much is compressed at a time.
const PIECE: usize = 256 << 10;

/// Compresses the body.
///
/// ```
/// use xsluice::component::{Compress, Content, Message, SendPipeline};
///
/// let pipeline = SendPipeline::builder().encode(Compress::gzip()).build();
/// let sent = pipeline.send(Message::new("a.xml", Content::from_bytes("<a/>")))?;
/// assert_eq!(sent[0].body().content_type(), Some("application/gzip"));
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Compress {
    container: Container,
    content_type: &'static str,
    entry: String,
}

impl Compress {
    fn new(container: Container, content_type: &'static str) -> Self {
        Self { container, content_type, entry: String::new() }
    }

    /// As one gzip member.
    pub fn gzip() -> Self {
        Self::new(Container::Gzip, "application/gzip")
    }

    /// As Zstandard frames.
    pub fn zstd() -> Self {
        Self::new(Container::Zstd, "application/zstd")
    }

    /// As bzip2 streams.
    pub fn bzip2() -> Self {
        Self::new(Container::Bzip2, "application/x-bzip2")
    }

    /// As xz streams.
    pub fn xz() -> Self {
        Self::new(Container::Xz, "application/x-xz")
    }

    /// As a zip archive with one entry of this name.
    pub fn zip(entry: &str) -> Self {
        Self { entry: entry.to_owned(), ..Self::new(Container::Zip, "application/zip") }
    }
}

impl Component for Compress {
    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        let (Self { container, entry, .. }, plain) = (self.clone(), message.content().clone());
        let content = Content::from_writer(move |out| {
            let packed = Packed::new(container, &entry);
            let mut pieces = Pieces { out, packed, packer: Packer::default(), piece: Vec::new() };
            plain.write_to(&mut pieces)?;
            Ok(pieces.pack(true)?)
        });
        // The charset stays, for whoever decompresses it.
        let body = message.body().with_content(content).with_content_type(self.content_type);
        out(message.with_body(body))
    }
}

struct Pieces<'a> {
    out: &'a mut (dyn Write + Send),
    packed: Packed,
    packer: Packer,
    piece: Vec<u8>,
}

impl Pieces<'_> {
    fn pack(&mut self, is_last: bool) -> io::Result<()> {
        self.out.write_all(self.packer.pack(&mut self.packed, &self.piece, is_last)?)?;
        self.piece.clear();
        Ok(())
    }
}

impl Write for Pieces<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.piece.len() == PIECE {
            self.pack(false)?;
        }
        self.piece.write(&bytes[..bytes.len().min(PIECE - self.piece.len())])
    }

    // The pieces must not depend on how the content was written, or two readings could differ.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
