//! The body of an outgoing request, which never looks complete unless all of it could be read.

use std::io::{self, Cursor, Read};

use super::SMALL;
use crate::error::{Error, ErrorKind, Result};
use crate::message::Content;

pub(super) struct Upload {
    reader: Box<dyn Read + Send>,
    /// Of the length that is announced.
    left: Option<u64>,
    is_small: bool,
    is_finished: bool,
    failure: Option<Error>,
}

impl Upload {
    /// A small body is read whole, so that its length is known.
    pub fn open(content: &Content, length: Option<u64>) -> Result<Self> {
        let mut reader = content.open()?;
        let mut left = content.as_bytes().map(|bytes| bytes.len() as u64);
        if left.is_none() {
            let mut opening = Vec::new();
            let count = reader.by_ref().take(SMALL as u64 + 1).read_to_end(&mut opening)?;
            let opening = Cursor::new(opening);
            reader =
                if count <= SMALL { Box::new(opening) } else { Box::new(opening.chain(reader)) };
            left = if count <= SMALL { Some(count as u64) } else { length.filter(|it| *it > 0) };
        }
        let is_small = left.is_some_and(|length| length <= SMALL as u64);
        Ok(Self { reader, left, is_small, is_finished: left == Some(0), failure: None })
    }

    /// Before any of it is read: its length, if that is known.
    pub fn length(&self) -> Option<u64> {
        self.left
    }

    pub fn is_small(&self) -> bool {
        self.is_small
    }

    /// Whether all of it was taken, or the content's own error.
    pub fn finish(self) -> Result<bool> {
        self.failure.map_or(Ok(self.is_finished), Err)
    }

    fn next(&mut self, into: &mut [u8]) -> Result<usize> {
        let count = self.read_some(into)?;
        let Some(left) = self.left else {
            self.is_finished = count == 0;
            return Ok(count);
        };
        self.left = left.checked_sub(count as u64);
        // A reader may fail at its very end, so the last bytes are held back until that is seen.
        self.is_finished = self.left == Some(0) && self.read_some(&mut [0])? == 0;
        if !self.is_finished && (count == 0 || matches!(self.left, None | Some(0))) {
            return Err(Error::new(ErrorKind::Io, "the body is not of the length that it had"));
        }
        Ok(count)
    }

    fn read_some(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.reader.read(into) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }
}

impl Read for Upload {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.next(into).map_err(|error| {
            self.failure = Some(error);
            io::Error::other("the body could not be read")
        })
    }
}
