//! An input's bytes: in memory whole, or as a stream.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use super::lookahead::Lookahead;
use super::mapping::Mapping;
use super::meter::Meter;

/// Enough of an input to know any container by.
const SIGNATURE: usize = 512;
/// How much of a mapping a decoder is given at a time.
const STRETCH: usize = 512 << 10;

/// An input that is in memory whole.
#[derive(Clone)]
pub(super) enum Resident<'a> {
    Slice(&'a [u8]),
    Owned(Arc<[u8]>),
    Mapped(Arc<Mapping>),
}

impl Resident<'_> {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Slice(bytes) => bytes,
            Self::Owned(bytes) => bytes,
            Self::Mapped(mapping) => mapping.bytes(),
        }
    }
}

/// Gives a decoder the bytes where they are, and lets go of them behind it.
struct ResidentReader<'a> {
    resident: Resident<'a>,
    meter: Meter,
    at: usize,
    end: usize,
}

impl BufRead for ResidentReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.end {
            self.end = self.resident.bytes().len().min(self.at + STRETCH);
            self.meter.add(self.end - self.at);
            if let Resident::Mapped(mapping) = &self.resident {
                mapping.release(self.at);
                mapping.populate(self.at..self.end);
            }
        }
        Ok(&self.resident.bytes()[self.at..self.end])
    }

    fn consume(&mut self, length: usize) {
        self.at += length;
    }
}

impl Read for ResidentReader<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(out).inspect(|length| self.consume(*length))
    }
}

pub(super) enum Supply<'a> {
    Resident(Resident<'a>, Meter),
    Stream(Lookahead<Box<dyn Read + Send + 'a>>),
}

impl<'a> Supply<'a> {
    pub fn stream(reader: impl Read + Send + 'a) -> Self {
        Self::Stream(Lookahead::new(Box::new(reader)))
    }

    pub fn head(&mut self) -> &[u8] {
        match self {
            Self::Resident(resident, _) => resident.bytes(),
            Self::Stream(stream) => stream.peek(SIGNATURE),
        }
    }

    pub fn into_reader(self) -> Box<dyn BufRead + Send + 'a> {
        match self {
            Self::Resident(resident, meter) => {
                Box::new(ResidentReader { resident, meter, at: 0, end: 0 })
            }
            Self::Stream(stream) => Box::new(stream),
        }
    }
}
