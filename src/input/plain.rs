//! An input that is not XML, and so declares no encoding.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use encoding_rs::UTF_8;

use super::lookahead::Lookahead;
use super::mapping::Mapping;
use super::open::{Opened, Reading, read_error};
use super::{Decoder, Encoding, Input, Original, Transcoding};
use crate::error::{Error, Result};

/// One document out of its containers, not yet decoded.
pub(crate) struct Plain<'a> {
    bytes: Lookahead<Box<dyn BufRead + Send + 'a>>,
    name: Arc<str>,
    depth: u8,
    mapping: Option<Arc<Mapping>>,
}

impl<'a> Input<'a> {
    pub(crate) fn plain(self, reading: &Reading) -> Result<Plain<'a>> {
        let name = self.name.clone();
        let Opened::Document(document) = self.open(reading)? else {
            return Err(Error::usage(format!("{name} is not one file")));
        };
        let (depth, mapping) = (document.depth, document.mapping);
        Ok(Plain { bytes: Lookahead::new(document.supply.into_reader()), name, depth, mapping })
    }
}

impl<'a> Plain<'a> {
    /// At least `length` bytes, unless there are fewer.
    pub fn head(&mut self, length: usize) -> &[u8] {
        self.bytes.peek(length)
    }

    /// The text as UTF-8, and the encoding that it was in: `given`, unless a byte order mark says
    /// otherwise. What cannot be decoded becomes a byte that is never UTF-8.
    pub fn decoded(mut self, given: Encoding) -> (Box<dyn Read + Send + 'a>, Encoding) {
        let (encoding, mark) = match encoding_rs::Encoding::for_bom(self.head(3)) {
            Some((marked, length)) if marked == UTF_8 => (Encoding::Utf8, length),
            Some((marked, length)) => (Encoding::Other(marked), length),
            None => (given, 0),
        };
        self.bytes.consume(mark);
        if encoding == Encoding::Utf8 {
            return (Box::new(self), encoding);
        }
        let decoder = Decoder::new(Original::new(encoding, None));
        (Box::new(Transcoding::new(Lookahead::new(self), decoder)), encoding)
    }
}

/// Its errors are [carried](Error::carried_by).
impl Read for Plain<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(out).and_then(|length| match &self.mapping {
            Some(mapping) if length == 0 => mapping.verify().map(|()| 0),
            _ => Ok(length),
        });
        read.map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => error,
            _ => read_error(&self.name, error, self.depth).into(),
        })
    }
}
