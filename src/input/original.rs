//! The way back from UTF-8 to the bytes that came, for documents that are routed whole.
//!
//! Most encodings are simply reversed. Those of East Asia have several codes for some characters,
//! so their bytes are kept for as long as the root element may be the record.

use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use encoding_rs::{CoderResult, UTF_16BE};
use tempfile::SpooledTempFile;

use super::encoding::Encoding;
use super::trail::Overflow;

/// What an input was before it was transcoded.
pub(crate) struct Original {
    pub encoding: Encoding,
    kept: Mutex<Option<Kept>>,
}

struct Kept {
    bytes: SpooledTempFile,
    /// How many more may be kept.
    room: usize,
    /// How long they are as UTF-8.
    decoded: u64,
}

impl Original {
    /// Without `overflow`, no bytes are kept.
    pub fn new(encoding: Encoding, overflow: Option<Overflow<'_>>) -> Self {
        let kept = overflow.filter(|_| !encoding.is_reversible()).map(|overflow| {
            let (most, folder, room) = match overflow {
                Overflow::Spool(most, folder) => (most, folder, usize::MAX),
                Overflow::LetGo(most) => (usize::MAX, Path::new(""), most),
            };
            Kept { bytes: tempfile::spooled_tempfile_in(most, folder), room, decoded: 0 }
        });
        Self { encoding, kept: Mutex::new(kept) }
    }

    fn kept(&self) -> std::sync::MutexGuard<'_, Option<Kept>> {
        self.kept.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Takes the next bytes, which are `decoded` bytes of UTF-8.
    pub(super) fn keep(&self, bytes: &[u8], decoded: usize) -> io::Result<()> {
        let mut kept = self.kept();
        kept.take_if(|kept| kept.room < bytes.len());
        let Some(kept) = &mut *kept else { return Ok(()) };
        kept.room -= bytes.len();
        kept.decoded += decoded as u64;
        kept.bytes.write_all(bytes)
    }

    pub(super) fn forget(&self) {
        *self.kept() = None;
    }

    /// Writes what a range of the input was. `text` writes that range as UTF-8.
    pub(super) fn write(
        &self,
        range: Range<u64>,
        text: &dyn Fn(&mut dyn Write) -> io::Result<()>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if let Some(kept) = self.kept().as_mut().filter(|kept| range == (0..kept.decoded)) {
            kept.bytes.rewind()?;
            let copied = io::copy(&mut kept.bytes, out);
            return kept.bytes.seek(SeekFrom::End(0)).and(copied).map(drop);
        }
        let library = match self.encoding {
            Encoding::Other(other) if !self.encoding.is_utf16() => Some(other.new_encoder()),
            _ => None,
        };
        let (text_left, bytes) = Default::default();
        text(&mut Reversing { encoding: self.encoding, library, text: text_left, bytes, out })
    }
}

/// Encodes UTF-8 that comes cut anywhere.
struct Reversing<'a> {
    encoding: Encoding,
    library: Option<encoding_rs::Encoder>,
    text: Vec<u8>,
    bytes: Vec<u8>,
    out: &'a mut dyn Write,
}

impl Write for Reversing<'_> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        let piece = &piece[..piece.len().min(32 << 10)];
        self.text.extend_from_slice(piece);
        let whole = simdutf8::compat::from_utf8(&self.text).map_or_else(
            |error| error.error_len().is_none().then(|| error.valid_up_to()),
            |text| Some(text.len()),
        );
        let text = whole.and_then(|whole| simdutf8::basic::from_utf8(&self.text[..whole]).ok());
        let mut text = text.ok_or_else(|| io::Error::other("the document is not text"))?;
        let (length, bytes) = (text.len(), &mut self.bytes);
        bytes.clear();
        match (&mut self.library, self.encoding) {
            (Some(library), _) => loop {
                bytes.reserve(text.len() + 32);
                match library.encode_from_utf8_to_vec(text, bytes, false) {
                    (CoderResult::InputEmpty, ..) => break,
                    (CoderResult::OutputFull, read, _) => text = &text[read..],
                }
            },
            (None, Encoding::Other(order)) => {
                let mut units = vec![0; length + 1];
                let count = encoding_rs::mem::convert_str_to_utf16(text, &mut units);
                let is_big = order == UTF_16BE;
                let pair =
                    |unit: &u16| if is_big { unit.to_be_bytes() } else { unit.to_le_bytes() };
                bytes.extend(units[..count].iter().flat_map(pair));
            }
            (None, _) => bytes.extend_from_slice(&encoding_rs::mem::encode_latin1_lossy(text)),
        }
        self.text.drain(..length);
        self.out.write_all(bytes).map(|()| piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
