//! Other encodings to UTF-8, as the bytes come.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use encoding_rs::{DecoderResult, UTF_16BE, mem};

use super::encoding::Encoding;
use super::original::Original;
use super::units::Units;

/// Stands for bytes that cannot be decoded. It is never UTF-8, so the scanner reports its place.
const UNDECODABLE: u8 = 0xFF;
/// Room in which a decoder can always go on.
const LEAST_ROOM: usize = 32;

pub(crate) struct Decoder {
    pub original: Arc<Original>,
    library: Option<encoding_rs::Decoder>,
    units: Option<Units>,
    is_between_characters: bool,
    is_inside_unit: bool,
    is_finished: bool,
}

impl Decoder {
    pub fn new(original: Original) -> Self {
        let library = match original.encoding {
            Encoding::Other(other) => Some(other.new_decoder_without_bom_handling()),
            _ => None,
        };
        let units = Units::of(original.encoding);
        Self {
            original: Arc::new(original),
            library,
            units,
            is_between_characters: true,
            is_inside_unit: false,
            is_finished: false,
        }
    }

    /// Decodes some of `bytes`, and says how many it has read and written.
    fn decode(&mut self, bytes: &[u8], out: &mut [u8], last: bool) -> io::Result<(usize, usize)> {
        let (mut read, mut written) = (0, 0);
        loop {
            let mut end = bytes.len();
            if let Some(units) = &self.units {
                if self.is_between_characters {
                    let copied = units.copy(&bytes[read..], &mut out[written..]);
                    (read, written) = (read + copied.0, written + copied.1);
                }
                // Up to the end of a code unit, so that copying may go on.
                end = end.min(read + 16 - usize::from(self.is_inside_unit));
            }
            if out.len() - written < LEAST_ROOM {
                break;
            }
            let step =
                self.step(&bytes[read..end], &mut out[written..], last && end == bytes.len());
            (read, written) = (read + step.0, written + step.1);
            if read == bytes.len() || step == (0, 0) {
                break;
            }
        }
        self.original.keep(&bytes[..read], written).map(|()| (read, written))
    }

    /// Decodes any characters, up to the first that is bad.
    fn step(&mut self, bytes: &[u8], out: &mut [u8], last: bool) -> (usize, usize) {
        let (room, encoding) = (out.len() - 1, self.original.encoding);
        let (read, written, is_bad) = match (&mut self.library, encoding) {
            _ if self.is_finished => return (0, 0),
            (Some(library), _) => {
                let (result, read, written) =
                    library.decode_to_utf8_without_replacement(bytes, &mut out[..room], last);
                let is_drained = result == DecoderResult::InputEmpty;
                self.is_finished = last && is_drained;
                if encoding.is_utf16() {
                    self.is_inside_unit ^= read % 2 == 1;
                    let is_big = encoding == Encoding::Other(UTF_16BE);
                    let high =
                        bytes[..read].last_chunk::<2>().map(|unit| unit[usize::from(!is_big)]);
                    self.is_between_characters = is_drained
                        && !self.is_inside_unit
                        && high.is_some_and(|high| high & 0xFC != 0xD8);
                }
                (read, written, matches!(result, DecoderResult::Malformed(..)))
            }
            (None, Encoding::Latin1) => {
                let (read, written) = mem::convert_latin1_to_utf8_partial(bytes, out);
                (read, written, false)
            }
            (None, _) => {
                let bytes = &bytes[..bytes.len().min(room)];
                let good = mem::copy_ascii_to_ascii(bytes, out);
                (bytes.len().min(good + 1), good, good < bytes.len())
            }
        };
        if is_bad {
            out[written] = UNDECODABLE;
        }
        (read, written + usize::from(is_bad))
    }

    /// Appends all that `bytes` decode to.
    pub fn decode_all(
        &mut self,
        mut bytes: &[u8],
        out: &mut Vec<u8>,
        last: bool,
    ) -> io::Result<()> {
        loop {
            let start = out.len();
            out.resize(start + bytes.len().min(64 << 10) + LEAST_ROOM, 0);
            let (read, written) = self.decode(bytes, &mut out[start..], last)?;
            out.truncate(start + written);
            bytes = &bytes[read..];
            if (read, written) == (0, 0) {
                return Ok(());
            }
        }
    }
}

/// Reads a stream as UTF-8.
pub(crate) struct Transcoding<R> {
    reader: R,
    decoder: Decoder,
    /// Decoded for a read that had too little room, and not yet given.
    spare: Vec<u8>,
}

impl<R: BufRead> Transcoding<R> {
    pub fn new(reader: R, decoder: Decoder) -> Self {
        Self { reader, decoder, spare: Vec::new() }
    }

    fn decode(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let bytes = self.reader.fill_buf()?;
            let last = bytes.is_empty();
            let (read, written) = self.decoder.decode(bytes, out, last)?;
            self.reader.consume(read);
            if written > 0 || last {
                return Ok(written);
            }
        }
    }
}

impl<R: BufRead> Read for Transcoding<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.spare.is_empty() {
            if out.len() >= LEAST_ROOM {
                return self.decode(out);
            }
            let mut spare = [0; LEAST_ROOM];
            let length = self.decode(&mut spare)?;
            self.spare.extend_from_slice(&spare[..length]);
        }
        self.spare.as_slice().read(out).inspect(|&length| drop(self.spare.drain(..length)))
    }
}
