//! Bytes in blocks of 4 KiB, each ending in a checksum, so that any range can be read and checked.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use positioned_io::ReadAt;

use crate::disk::{Disk, Operation};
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

    /// Moves the finished blocks out of the buffer.
    pub fn drain_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        let finished = self.buffer.len() - self.unsealed();
        out.write_all(&self.buffer[..finished])?;
        self.buffer.drain(..finished);
        Ok(())
    }

    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.buffer)
    }
}

/// One run of blocks in an open file.
pub(super) struct Blocks {
    pub disk: Disk,
    pub path: PathBuf,
    pub file: File,
    pub offset: u64,
    pub seed: u32,
    pub length: u64,
}

/// The blocks that were read last, of one batch.
#[derive(Default)]
pub(crate) struct ReadBuffer {
    bytes: Vec<u8>,
    blocks: Range<u64>,
    /// Blocks are checked when they are first used, which for one reader is in order.
    checked: Range<u64>,
    /// Whether it pays to read past what is asked for.
    reads_ahead: bool,
}

impl ReadBuffer {
    /// For reading on to the batch's end.
    pub(super) fn for_all() -> Self {
        Self { reads_ahead: true, ..Self::default() }
    }

    /// Makes it ready for these messages of another batch.
    pub fn serve(&mut self, batch: &super::Batch, members: &super::Members) {
        (self.blocks, self.checked) = Default::default();
        self.reads_ahead = members.len() >= 32 && members.len() * 8 >= u64::from(batch.len());
    }
}

impl Blocks {
    /// Writes nothing that has not been checked.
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
            if !buffer.blocks.contains(&number) {
                let wanted = if buffer.reads_ahead { self.length } else { range.end };
                self.fill(number..wanted.min(at + WINDOW).div_ceil(PAYLOAD), buffer)?;
            }
            let block = &buffer.bytes[((number - buffer.blocks.start) * BLOCK) as usize..];
            let (payload, sum) =
                block.split_at((self.length - number * PAYLOAD).min(PAYLOAD) as usize);
            if !buffer.checked.contains(&number) {
                if checksum(self.seed, number, payload) != sum[..4] {
                    return Err(self.corrupt(at, "a block does not match its checksum"));
                }
                buffer.checked = number..number + 1;
            }
            let rest = &payload[(at % PAYLOAD) as usize..];
            let piece = &rest[..(rest.len() as u64).min(range.end - at) as usize];
            out.write_all(piece)?;
            at += piece.len() as u64;
        }
        Ok(())
    }

    fn fill(&self, blocks: Range<u64>, buffer: &mut ReadBuffer) -> Result<()> {
        let start = blocks.start * BLOCK;
        let size = ((blocks.end * BLOCK).min(stored_length(self.length)) - start) as usize;
        (buffer.blocks, buffer.checked) = Default::default();
        buffer.bytes.resize(size.max(buffer.bytes.len()), 0);
        let read = || self.file.read_exact_at(self.offset + start, &mut buffer.bytes[..size]);
        match self.disk.run(Operation::Read(&self.path), read) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(self.corrupt(blocks.start * PAYLOAD, "the file is cut short"))
            }
            Err(error) => Err(Error::io(format_args!("read {}", self.path.display()), error)),
            Ok(()) => {
                buffer.blocks = blocks;
                Ok(())
            }
        }
    }

    #[cold]
    pub fn corrupt(&self, at: u64, what: &str) -> Error {
        let (path, byte) = (self.path.display(), self.offset + at / PAYLOAD * BLOCK);
        Error::new(
            ErrorKind::Corrupt,
            format!("the body file {path} is corrupt at byte {byte}: {what}"),
        )
        .with_help(
            "restore the file and resume the message, or give it a body with `resume --body`",
        )
    }
}
