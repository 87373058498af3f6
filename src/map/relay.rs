//! A map's output, where the caller needs its own error back.

use std::io::{self, Write};

use crate::error::{Error, Result};

/// Keeps the error of `write`, which says better than the map can what could not be written.
pub(crate) struct Relay<F> {
    pub write: F,
    pub failure: Option<Error>,
}

impl<F: FnMut(&[u8]) -> Result<()>> Write for Relay<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.write)(bytes).map(|()| bytes.len()).map_err(|error| {
            self.failure.get_or_insert(error);
            io::ErrorKind::Other.into()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
