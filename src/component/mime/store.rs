//! Keeps a message's decoded parts. However many they are, they take little memory and one file.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use positioned_io::ReadAt;

use crate::component::Content;
use crate::error::{Error, Result};

const LARGEST_IN_MEMORY: usize = 256 << 10;
const ALL_IN_MEMORY: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Store {
    /// The end of the part that is being decoded.
    pub pending: Vec<u8>,
    in_memory: usize,
    file: Option<Arc<File>>,
    /// What the file holds of that part.
    start: u64,
    end: u64,
}

impl Store {
    pub fn relieve(&mut self) -> Result<()> {
        if self.pending.len() > LARGEST_IN_MEMORY { self.flush().map(drop) } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<Arc<File>> {
        let mut append = || {
            let file = match &self.file {
                Some(file) => Arc::clone(file),
                None => Arc::clone(self.file.insert(Arc::new(tempfile::tempfile()?))),
            };
            io::Write::write_all(&mut &*file, &self.pending)?;
            self.end += self.pending.len() as u64;
            self.pending.clear();
            Ok(file)
        };
        append().map_err(|error| {
            Error::io(format_args!("keep a part in {}", std::env::temp_dir().display()), error)
        })
    }

    pub fn finish_part(&mut self) -> Result<Content> {
        if self.start == self.end && self.in_memory + self.pending.len() <= ALL_IN_MEMORY {
            self.in_memory += self.pending.len();
            return Ok(Content::from_bytes(self.pending.drain(..).as_slice()));
        }
        let file = self.flush()?;
        let (start, length) = (self.start, self.end - self.start);
        self.start = self.end;
        Ok(Content::from_reader(move || Ok(Box::new(Tail(Arc::clone(&file), start).take(length)))))
    }
}

/// Reads a shared file from an offset.
struct Tail(Arc<File>, u64);

impl Read for Tail {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(self.1, out).inspect(|length| self.1 += *length as u64)
    }
}
