//! A document with its damage blanked out.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;

use positioned_io::ReadAt;

pub(crate) struct Mended<R> {
    image: R,
    /// Where the image ends, or is cut.
    pub end: u64,
    /// In order, and apart.
    blanks: Vec<Range<u64>>,
    /// End tags that stand in blanks, for elements that ended with the damage. By their offsets.
    pub end_tags: BTreeMap<u64, Vec<u8>>,
    /// What closes everything that is open at the end.
    pub closers: Vec<u8>,
    /// Where it is being read.
    pub offset: u64,
}

impl<R: ReadAt> Mended<R> {
    pub fn new(image: R, length: u64) -> Self {
        Self {
            image,
            end: length,
            blanks: Vec::new(),
            end_tags: BTreeMap::new(),
            closers: Vec::new(),
            offset: 0,
        }
    }

    /// Blanks a stretch, and says whether any of it was not blank yet.
    pub fn blank(&mut self, range: Range<u64>) -> bool {
        let first = self.blanks.partition_point(|blank| blank.end < range.start);
        let last = self.blanks.partition_point(|blank| blank.start <= range.end);
        let touched = &self.blanks[first..last];
        let joined = touched
            .iter()
            .fold(range.clone(), |all, blank| all.start.min(blank.start)..all.end.max(blank.end));
        let is_new = !range.is_empty() && touched != [joined.clone()];
        self.blanks.splice(first..last, [joined]);
        is_new
    }
}

impl<R: ReadAt> Read for Mended<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.offset;
        let length = match start.checked_sub(self.end) {
            Some(past) => self.closers.get(past as usize..).unwrap_or_default().read(buffer)?,
            None => {
                let length = (self.end - start).min(buffer.len() as u64) as usize;
                let (buffer, end) = (&mut buffer[..length], start + length as u64);
                self.image.read_exact_at(start, buffer)?;
                let blanks =
                    &self.blanks[self.blanks.partition_point(|blank| blank.end <= start)..];
                for blank in blanks.iter().take_while(|blank| blank.start < end) {
                    let bytes = &mut buffer[(blank.start.max(start) - start) as usize
                        ..(blank.end.min(end) - start) as usize];
                    bytes
                        .iter_mut()
                        .filter(|byte| !matches!(byte, b'\n' | b'\r'))
                        .for_each(|byte| *byte = b' ');
                }
                let is_here = |(at, tags): &(&u64, &Vec<u8>)| **at + tags.len() as u64 > start;
                for (at, tags) in self.end_tags.range(..end).rev().take_while(is_here) {
                    let bytes = (*at..).zip(tags).filter(|(at, _)| (start..end).contains(at));
                    bytes.for_each(|(at, byte)| buffer[(at - start) as usize] = *byte);
                }
                length
            }
        };
        self.offset += length as u64;
        Ok(length)
    }
}
