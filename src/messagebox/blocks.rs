//! Bytes in blocks of 4 KiB, each ending in a checksum, so that any range can be read and checked.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use super::lanes::LANES;
use super::segments::{SegmentId, Segments};
use super::vault::Readable;
use crate::error::{Error, ErrorKind, Result};

const BLOCK: u64 = 4096;
const PAYLOAD: u64 = BLOCK - 4;
/// The most that one read brings in.
const WINDOW: u64 = 30 * PAYLOAD;

/// What `length` bytes take up with their checksums.
pub(super) fn stored_length(length: u64) -> u64 {
    length + 4 * length.div_ceil(PAYLOAD)
}

/// The seed and the number make a sound block in the wrong place fail too.
fn checksum(seed: u32, number: u64, payload: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(seed.wrapping_add(number as u32));
    hasher.update(payload);
    hasher.finalize().to_le_bytes()
}

/// Writes one run of blocks after another into a buffer.
#[derive(Default)]
pub(super) struct BlockWriter {
    buffer: Vec<u8>,
    seed: u32,
    /// Of the present run, without checksums.
    length: u64,
}

impl BlockWriter {
    pub fn begin(&mut self, seed: u32) {
        (self.seed, self.length) = (seed, 0);
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn buffered(&self) -> usize {
        self.buffer.len()
    }

    pub fn reserve(&mut self, bytes: usize) {
        self.buffer.reserve(bytes);
    }

    #[inline]
    pub fn push(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let room = (PAYLOAD - self.length % PAYLOAD) as usize;
            let piece;
            (piece, bytes) = bytes.split_at(room.min(bytes.len()));
            self.buffer.extend_from_slice(piece);
            self.length += piece.len() as u64;
            if piece.len() == room {
                self.seal(PAYLOAD as usize);
            }
        }
    }

    fn seal(&mut self, payload: usize) {
        let number = (self.length - 1) / PAYLOAD;
        let sum = checksum(self.seed, number, &self.buffer[self.buffer.len() - payload..]);
        self.buffer.extend_from_slice(&sum);
    }

    fn unsealed(&self) -> usize {
        (self.length % PAYLOAD) as usize
    }

    /// Ends the run, and gives its length.
    pub fn end(&mut self) -> u64 {
        if self.unsealed() > 0 {
            self.seal(self.unsealed());
        }
        std::mem::take(&mut self.length)
    }

    /// Gives a multiple of `unit` bytes of finished blocks, and goes on in `next`.
    pub fn split_off(&mut self, unit: usize, mut next: Vec<u8>) -> Vec<u8> {
        let finished = (self.buffer.len() - self.unsealed()) / unit * unit;
        next.reserve(self.buffer.len() + self.buffer.len() / 8);
        next.extend_from_slice(&self.buffer[finished..]);
        self.buffer.truncate(finished);
        std::mem::replace(&mut self.buffer, next)
    }

    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.buffer)
    }
}

/// One run of blocks in an open file.
pub(super) struct Blocks {
    pub segments: Arc<Segments>,
    pub segment: SegmentId,
    pub file: Readable,
    pub offset: u64,
    pub seed: u32,
    pub length: u64,
}

/// The blocks that were read last, of one batch.
#[derive(Default)]
pub(crate) struct ReadBuffer {
    /// One for each lane that is being read, the last used first.
    windows: Vec<Window>,
    /// What will be asked for, in order and not touching.
    wanted: Vec<Range<u64>>,
}

#[derive(Default)]
struct Window {
    bytes: Vec<u8>,
    blocks: Range<u64>,
    /// Blocks are checked as they are used, which is mostly in order.
    checked: Option<u64>,
}

impl ReadBuffer {
    /// Makes it ready for these ranges of another batch, so that few reads bring them all in.
    pub(super) fn expect(&mut self, ranges: impl IntoIterator<Item = Range<u64>>) {
        self.windows.iter_mut().for_each(|window| window.blocks = 0..0);
        self.wanted.clear();
        let join = |next: &mut Range<u64>, last: &mut Range<u64>| {
            let is_near = (last.start..=last.end + BLOCK).contains(&next.start);
            last.end = if is_near { last.end.max(next.end) } else { last.end };
            is_near
        };
        for mut range in ranges {
            if !self.wanted.last_mut().is_some_and(|last| join(&mut range, last)) {
                self.wanted.push(range);
            }
        }
        self.wanted.sort_unstable_by_key(|range| range.start);
        self.wanted.dedup_by(join);
    }
}

impl Blocks {
    /// Writes nothing that has not been checked.
    #[inline]
    pub fn copy(
        &self,
        range: Range<u64>,
        buffer: &mut ReadBuffer,
        out: &mut dyn Write,
    ) -> Result<()> {
        if range.end > self.length {
            return Err(self.corrupt(range.start, "a message lies past its batch's end"));
        }
        let mut at = range.start;
        while at < range.end {
            let number = at / PAYLOAD;
            if buffer.windows.first().is_none_or(|window| !window.blocks.contains(&number)) {
                self.bring(at..range.end, buffer)?;
            }
            let window = &mut buffer.windows[0];
            let block = &window.bytes[((number - window.blocks.start) * BLOCK) as usize..];
            let (payload, sum) =
                block.split_at((self.length - number * PAYLOAD).min(PAYLOAD) as usize);
            if window.checked != Some(number) {
                if checksum(self.seed, number, payload) != sum[..4] {
                    return Err(self.corrupt(at, "a block does not match its checksum"));
                }
                window.checked = Some(number);
            }
            let rest = &payload[(at % PAYLOAD) as usize..];
            let piece = &rest[..(rest.len() as u64).min(range.end - at) as usize];
            out.write_all(piece)?;
            at += piece.len() as u64;
        }
        Ok(())
    }

    /// Puts first a window that has the start of `range`.
    fn bring(
        &self,
        range: Range<u64>,
        ReadBuffer { windows, wanted }: &mut ReadBuffer,
    ) -> Result<()> {
        let number = range.start / PAYLOAD;
        if let Some(index) = windows.iter().position(|window| window.blocks.contains(&number)) {
            windows[..=index].rotate_right(1);
            return Ok(());
        }
        let is_spent =
            |own: &Window| own.blocks.is_empty() || own.checked == Some(own.blocks.end - 1);
        let index = windows.iter().position(is_spent).unwrap_or_else(|| {
            windows.extend((windows.len() <= LANES).then(Window::default));
            windows.len() - 1
        });
        windows[..=index].rotate_right(1);
        let run = wanted.get(wanted.partition_point(|own| own.end <= range.start));
        let end = run
            .filter(|own| own.start <= range.start)
            .map_or(range.end, |own| own.end.min(self.length).max(range.end));
        self.fill(number..end.min(range.start + WINDOW).div_ceil(PAYLOAD), &mut windows[0])
    }

    fn fill(&self, blocks: Range<u64>, window: &mut Window) -> Result<()> {
        let start = blocks.start * BLOCK;
        let size = ((blocks.end * BLOCK).min(stored_length(self.length)) - start) as usize;
        (window.blocks, window.checked) = Default::default();
        window.bytes.resize(size.max(window.bytes.len()), 0);
        match self.file.read_exact_at(self.offset + start, &mut window.bytes[..size]) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(self.corrupt(blocks.start * PAYLOAD, "the file is cut short"))
            }
            Err(error) => Err(self.segments.unread(self.segment, error)),
            Ok(()) => {
                window.blocks = blocks;
                Ok(())
            }
        }
    }

    #[cold]
    pub fn corrupt(&self, at: u64, what: &str) -> Error {
        let (path, byte) = (self.segments.shown(self.segment), self.offset + at / PAYLOAD * BLOCK);
        Error::new(
            ErrorKind::Corrupt,
            format!("the body file {path} is corrupt at byte {byte}: {what}"),
        )
        .with_help(
            "restore the file and resume the message, or give it a body with `resume --body`",
        )
    }
}
