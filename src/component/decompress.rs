//! Takes a body out of its containers, as the commands do an input.

use super::{Component, Message, Out};
use crate::container::Container;
use crate::error::Result;
use crate::input::{Reading, Selection, unpack_content};

/// Decompresses gzip, zstd, bzip2 and xz, and yields a message for each file in a zip archive. It
/// knows them by their content, and passes any other message on as it is.
///
/// ```
/// use xsluice::component::{Compress, Content, Decompress, Message, ReceivePipeline};
///
/// let pipeline = ReceivePipeline::builder().decode(Compress::xz()).decode(Decompress::new()).build();
/// let received = pipeline.receive_all(Message::new("a.txt", Content::from_bytes("abc")))?;
/// assert_eq!(received.documents[0].content().to_vec()?, b"abc");
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct Decompress(Selection);

impl Decompress {
    /// Takes every file of an archive.
    pub fn new() -> Self {
        Self::only(&["*"]).expect("it is a pattern")
    }

    /// Takes the files of an archive whose name or path matches one of these patterns.
    pub fn only(patterns: &[&str]) -> Result<Self> {
        let patterns: Vec<_> = patterns.iter().map(|pattern| (*pattern).to_owned()).collect();
        Selection::new(&patterns).map(Self)
    }
}

impl Default for Decompress {
    fn default() -> Self {
        Self::new()
    }
}

impl Component for Decompress {
    fn probe(&self, opening: &[u8], _: &Message) -> bool {
        Container::detect(opening).is_some()
    }

    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        if !self.probe(&message.content().opening(8)?, &message) {
            return out(message);
        }
        let reading = Reading { selection: self.0.clone(), ..Reading::plain() };
        unpack_content((message.name(), message.content(), 0), &reading, &mut |name, content| {
            let body = message.body().with_content(content).with_content_type(None);
            let entry = name.strip_prefix(message.name()).and_then(|rest| rest.strip_prefix('/'));
            let body = entry.map_or(body.clone(), |entry| body.with_name(entry));
            out(message.with_name(name).with_body(body))
        })
    }
}
