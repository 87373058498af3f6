//! Other encodings to UTF-8, as the bytes come.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use encoding_rs::{DecoderResult, UTF_16BE, UTF_16LE, mem};

use super::encoding::Encoding;
use super::original::Original;

/// Stands for bytes that cannot be decoded. It is never UTF-8, so the scanner reports its place.
const UNDECODABLE: u8 = 0xFF;
/// Room in which a decoder can always go on.
const LEAST_ROOM: usize = 32;
/// Markup is nearly all ASCII, which is copied this many characters at a time, in loops that the
/// compiler vectorises. The library gets the other blocks.
const BLOCK: usize = 64;

pub(crate) struct Decoder {
    pub original: Arc<Original>,
    library: Option<encoding_rs::Decoder>,
    /// The bytes per character of ASCII and the way to copy it, unless it depends on the context.
    ascii: Option<(usize, CopyAscii)>,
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
        let ascii: Option<(_, CopyAscii)> = match original.encoding {
            Encoding::Other(other) if other == UTF_16LE => Some((2, copy_units::<false>)),
            Encoding::Other(other) if other == UTF_16BE => Some((2, copy_units::<true>)),
            Encoding::Other(other) if !other.is_single_byte() => None,
            _ => Some((1, copy_bytes)),
        };
        Self {
            original: Arc::new(original),
            library,
            ascii,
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
            if let Some((width, copy)) = self.ascii {
                if self.is_between_characters {
                    let count = copy(&bytes[read..], &mut out[written..]);
                    (read, written) = (read + count * width, written + count);
                }
                // Up to the end of a code unit, so that the next block may be copied.
                end = end.min(read + BLOCK * width - usize::from(self.is_inside_unit));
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

/// Copies the leading blocks that are all ASCII, and returns how many characters they have.
type CopyAscii = fn(&[u8], &mut [u8]) -> usize;

fn copy_bytes(bytes: &[u8], out: &mut [u8]) -> usize {
    let blocks = bytes.as_chunks::<BLOCK>().0.iter().zip(out.as_chunks_mut::<BLOCK>().0);
    let copy = |(block, out): (&[u8; BLOCK], &mut [u8; BLOCK])| {
        *out = *block;
        block.is_ascii().then_some(BLOCK)
    };
    blocks.map_while(copy).sum()
}

fn copy_units<const IS_BIG: bool>(bytes: &[u8], out: &mut [u8]) -> usize {
    let blocks = bytes.as_chunks::<2>().0.as_chunks::<BLOCK>().0;
    let mut count = 0;
    for (block, out) in blocks.iter().zip(out.as_chunks_mut::<BLOCK>().0) {
        let mut bits = 0;
        for (pair, byte) in block.iter().zip(out) {
            let unit = if IS_BIG { u16::from_be_bytes(*pair) } else { u16::from_le_bytes(*pair) };
            (*byte, bits) = (unit as u8, bits | unit);
        }
        if bits >= 0x80 {
            break;
        }
        count += BLOCK;
    }
    count
}
