//! Lets a map start again on another plan without taking back what it has written.
//!
//! Every plan gives the same bytes, so the second attempt's first ones are checked and dropped.

use std::io::{self, Write};

use crc32fast::Hasher;

pub(super) struct Resumable<'w> {
    out: &'w mut (dyn Write + Send),
    /// This attempt's bytes so far.
    length: u64,
    checksum: Hasher,
    /// The length and checksum of the attempt before, until this one has caught up.
    earlier: Option<(u64, u32)>,
}

impl<'w> Resumable<'w> {
    pub fn new(out: &'w mut (dyn Write + Send)) -> Self {
        Self { out, length: 0, checksum: Hasher::new(), earlier: None }
    }

    pub fn start_again(&mut self) {
        let (length, checksum) =
            (std::mem::take(&mut self.length), std::mem::take(&mut self.checksum));
        self.earlier = (length > 0).then(|| (length, checksum.finalize()));
    }

    pub fn finish(&self) -> io::Result<()> {
        self.earlier.map_or(Ok(()), |_| Err(differs()))
    }
}

fn differs() -> io::Error {
    io::Error::other(
        "the map gave another result when it started again: an extension function is not pure, or a file has changed",
    )
}

impl Write for Resumable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = match self.earlier {
            Some((length, _)) => {
                bytes.len().min(usize::try_from(length - self.length).unwrap_or(usize::MAX))
            }
            None => self.out.write(bytes)?,
        };
        self.checksum.update(&bytes[..taken]);
        self.length += taken as u64;
        match self.earlier.take_if(|(length, _)| *length == self.length) {
            Some((_, checksum)) if checksum != self.checksum.clone().finalize() => Err(differs()),
            _ => Ok(taken),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
