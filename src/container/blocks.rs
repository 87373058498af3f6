//! bzip2 on many threads. Its blocks are independent, so each is decoded as a stream of its own.
//!
//! Where a block starts is a guess, since its mark can also occur by chance. A guess is used only
//! when the block before it has ended there. A block that wants more is given the next piece too.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::thread::{self, JoinHandle};

use bzip2::{Decompress, Status};

use super::Container::{self, Bzip2};
use super::marks::{Kind, MARK_BITS, Mark, Marks};

/// A block is 900 kB, except that runs of one byte can swell it to 46 MB. The rest then waits.
const OUTPUT_AT_ONCE: usize = 2 << 20;
/// A block of fewer compressed bytes is not worth a thread.
const TINY: usize = 512;
const CHECKSUM_BITS: u64 = 32;

/// The input from one mark to the next.
struct Piece {
    start: Mark,
    end: Mark,
    ahead: Option<JoinHandle<io::Result<Block>>>,
}

struct Block {
    decoder: Decompress,
    output: Vec<u8>,
    /// What the decoder has been offered and has not taken.
    input: Vec<u8>,
    /// The number of the block's bytes that it has been offered.
    offered: u64,
}

impl Block {
    fn decode(input: Vec<u8>) -> io::Result<Self> {
        let mut decoder = Decompress::new(false);
        decoder.decompress(b"BZh9", &mut []).map_err(|error| Bzip2.damaged(error))?;
        let output = Vec::with_capacity(OUTPUT_AT_ONCE);
        let mut block = Self { decoder, output, input: Vec::new(), offered: 0 };
        block.resume(input).map(|()| block)
    }

    /// Replaces the output by what comes next. There is none until the whole block has been
    /// offered, and the decoder verifies the block's checksum with the last of it.
    fn resume(&mut self, more: Vec<u8>) -> io::Result<()> {
        self.offered += more.len() as u64;
        self.input.extend(more);
        self.output.clear();
        let before = self.decoder.total_in();
        match self.decoder.decompress_vec(&self.input, &mut self.output) {
            Ok(Status::MemNeeded) => return Err(io::ErrorKind::OutOfMemory.into()),
            Ok(_) => _ = self.input.drain(..(self.decoder.total_in() - before) as usize),
            Err(_) => return Err(Bzip2.damaged("a block is invalid or fails its checksum")),
        }
        Ok(())
    }
}

pub(super) struct Blocks<R> {
    marks: Marks<R>,
    threads: usize,
    /// The last mark found, and the pieces before it that are yet to be used.
    last: Option<Mark>,
    pieces: VecDeque<Piece>,
    current: Option<Block>,
    delivered: usize,
    checksum: u32,
    is_finished: bool,
    failure: Option<io::Error>,
}

impl<R: BufRead> Blocks<R> {
    pub fn new(source: R, threads: usize) -> Self {
        Self {
            marks: Marks::new(source),
            threads,
            last: None,
            pieces: VecDeque::new(),
            current: None,
            delivered: 0,
            checksum: 0,
            is_finished: false,
            failure: None,
        }
    }

    /// Takes the next piece, and sets threads to work on those after it.
    fn next_piece(&mut self) -> io::Result<Piece> {
        let wanted = if self.threads > 1 { self.threads + 1 } else { 1 };
        while self.pieces.len() < wanted
            && let Some(start) = self.last.filter(|mark| mark.kind != Kind::EndOfInput)
        {
            let end = self.marks.next();
            self.last = Some(end);
            let is_worthy = start.kind == Kind::Block && end.bit - start.bit > 8 * TINY as u64;
            let ahead = (self.threads > 1 && is_worthy).then(|| {
                let input = self.marks.aligned(start.bit, end.bit);
                thread::Builder::new().name("bzip2".into()).spawn(|| Block::decode(input)).ok()
            });
            self.pieces.push_back(Piece { start, end, ahead: ahead.flatten() });
        }
        self.pieces.pop_front().ok_or_else(|| self.ended_early())
    }

    fn ended_early(&mut self) -> io::Error {
        self.marks.failure.take().unwrap_or_else(|| Bzip2.cut_short())
    }

    /// Moves on to more output, or over what lies between two streams.
    fn advance(&mut self) -> io::Result<()> {
        self.delivered = 0;
        if let Some(mut block) = self.current.take()
            && block.output.len() == block.output.capacity()
        {
            block.resume(Vec::new())?;
            self.current = Some(block);
            return Ok(());
        }
        if self.last.is_none() {
            let first = self.marks.next();
            self.last = Some(first);
            return self.pass_header(0, first);
        }
        let piece = self.next_piece()?;
        self.marks.release(piece.start.bit);
        match piece.start.kind {
            Kind::Block => self.take_block(piece),
            _ => self.end_stream(piece),
        }
    }

    fn take_block(&mut self, piece: Piece) -> io::Result<()> {
        let start = piece.start.bit;
        let mut block = match piece.ahead {
            Some(thread) => thread.join().unwrap_or_else(|p| std::panic::resume_unwind(p))?,
            None => Block::decode(self.marks.aligned(start, piece.end.bit))?,
        };
        while block.output.is_empty() {
            let end = self.next_piece()?.end.bit;
            block.resume(self.marks.aligned(start + 8 * block.offered, end))?;
        }
        self.checksum = self.checksum.rotate_left(1) ^ self.checksum_after(piece.start)?;
        self.current = Some(block);
        Ok(())
    }

    fn checksum_after(&mut self, mark: Mark) -> io::Result<u32> {
        let start = mark.bit + MARK_BITS;
        let bytes = self.marks.aligned(start, start + CHECKSUM_BITS);
        bytes.try_into().map(u32::from_be_bytes).map_err(|_| self.ended_early())
    }

    fn end_stream(&mut self, piece: Piece) -> io::Result<()> {
        let after = (piece.start.bit + MARK_BITS + CHECKSUM_BITS).next_multiple_of(8);
        let mut next = piece.end;
        while next.bit < after {
            next = self.next_piece()?.end;
        }
        if self.checksum_after(piece.start)? != std::mem::take(&mut self.checksum) {
            return Err(Bzip2.damaged("a stream fails its checksum"));
        }
        self.pass_header(after, next)
    }

    /// Checks that a stream's header, or nothing but padding, lies between `start` and `next`.
    fn pass_header(&mut self, start: u64, next: Mark) -> io::Result<()> {
        let bytes = self.marks.aligned(start, next.bit);
        let header = &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..];
        let is_header = Container::detect(header) == Some(Bzip2);
        match next.kind {
            Kind::EndOfInput if header.is_empty() && self.marks.failure.is_none() => {
                self.is_finished = true;
                Ok(())
            }
            Kind::EndOfInput if is_header || b"BZh".starts_with(header) => Err(self.ended_early()),
            _ if is_header && header.len() == 4 && next.bit.is_multiple_of(8) => Ok(()),
            _ if is_header => Err(Bzip2.damaged("a stream does not begin with a block")),
            _ => Err(Bzip2.followed_by_junk()),
        }
    }
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(block) = &self.current
                && self.delivered < block.output.len()
            {
                let count = (&block.output[self.delivered..]).read(output)?;
                self.delivered += count;
                return Ok(count);
            }
            if let Some(failure) = &self.failure {
                return Err(io::Error::new(failure.kind(), failure.to_string()));
            }
            if self.is_finished {
                return Ok(0);
            }
            self.failure = self.advance().err();
        }
    }
}
