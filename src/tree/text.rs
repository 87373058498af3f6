//! A node's text: in its record if it is short, which saves a second look at the disk.

use std::ops::Range;

use super::{Record, Tree};
use crate::error::Result;
use crate::scan::{checked_text, leading_word};

/// The top bits of `Record::name` are the length of a text that is in the record, or `ELSEWHERE`.
pub(super) const NAME_BITS: u32 = 28;
const ELSEWHERE: u32 = 15;
/// For text that is elsewhere, `Record::text` has its start above so many bits of its length. With
/// all of those set, the length is in `Tree::long_texts`.
const LENGTH_BITS: u32 = 20;
const LONG: usize = (1 << LENGTH_BITS) - 1;
/// How much text is brought back from disk at a time.
const PIECE: usize = 64 << 10;

impl Record {
    #[inline(always)]
    fn short_text(&self) -> Option<&[u8]> {
        self.text.get(..(self.name >> NAME_BITS) as usize)
    }
}

impl Tree {
    /// Appends a record with its text.
    #[inline(always)]
    pub(super) fn push(&mut self, mut record: Record, text: &[u8]) -> Result<()> {
        if text.len() <= record.text.len() {
            record.text = leading_word(text, 0, text.len()).to_le_bytes();
            record.name |= (text.len() as u32) << NAME_BITS;
        } else {
            self.point(
                &mut record,
                self.records.len() as u32,
                self.text.len()..self.text.len() + text.len(),
            );
            self.text.extend(text)?;
        }
        self.records.push(record)
    }

    /// Adds to the text of the last record.
    pub(super) fn append(&mut self, more: &[u8]) -> Result<()> {
        let index = self.records.len() as u32 - 1;
        let mut record = self.record(index);
        let start = match record.short_text() {
            Some(short) => self.text.extend(short).map(|()| self.text.len() - short.len())?,
            None => self.range_of(record, index).start,
        };
        self.text.extend(more)?;
        self.point(&mut record, index, start..self.text.len());
        self.records.update(index as usize, |own| *own = record)
    }

    #[inline(always)]
    fn point(&mut self, record: &mut Record, index: u32, range: Range<usize>) {
        record.name |= ELSEWHERE << NAME_BITS;
        record.text =
            ((range.start as u64) << LENGTH_BITS | range.len().min(LONG) as u64).to_le_bytes();
        if range.len() >= LONG {
            self.long_texts.insert(index, range.len());
        }
    }

    #[inline(always)]
    fn range_of(&self, record: Record, index: u32) -> Range<usize> {
        let word = u64::from_le_bytes(record.text);
        let (start, length) = ((word >> LENGTH_BITS) as usize, word as usize & LONG);
        start..start + if length < LONG { length } else { self.long_texts[&index] }
    }

    /// A record's own text, if it is in memory.
    #[inline(always)]
    pub(super) fn resident_text(&self, index: u32) -> Option<&str> {
        let record = self.records.resident(index as usize..index as usize + 1)?.first()?;
        record
            .short_text()
            .or_else(|| self.text.resident(self.range_of(*record, index)))
            .map(checked_text)
    }

    /// Gives a record's own text in pieces, none of them empty.
    pub(super) fn pieces(
        &self,
        index: u32,
        each: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let record = self.record(index);
        if let Some(bytes) =
            record.short_text().or_else(|| self.text.resident(self.range_of(record, index)))
        {
            return if bytes.is_empty() { Ok(()) } else { each(checked_text(bytes)) };
        }
        let (mut range, mut short, mut long) = (self.range_of(record, index), [0; 128], Vec::new());
        let buffer = short.get_mut(..range.len()).unwrap_or_else(|| {
            long.resize(range.len().min(PIECE), 0);
            &mut long
        });
        while !range.is_empty() {
            let mut length = range.len().min(buffer.len());
            while length < range.len() && self.text.get(range.start + length).leading_ones() == 1 {
                length -= 1;
            }
            self.text.read(range.start, &mut buffer[..length]);
            each(checked_text(&buffer[..length]))?;
            range.start += length;
        }
        Ok(())
    }
}
