//! A tolerant reading of tags, which says how far some damage reaches.

use std::io;
use std::ops::Range;

use memchr::memmem;
use positioned_io::ReadAt;

use crate::tags::name_in;

const BUFFER: usize = 64 << 10;
/// How much of a tag is looked at for its name.
const NAME: usize = 1024;
/// How far past a fault the record's own end tag is waited for, once another record has started.
const PATIENCE: u64 = 256 << 10;

/// Constructs in which a tag is not one.
const ASIDES: [(&[u8], &[u8]); 3] = [(b"<!--", b"-->"), (b"<![CDATA[", b"]]>"), (b"<?", b"?>")];

/// Some damage, and how many elements are open before it and after it.
pub(crate) struct Stretch {
    pub range: Range<u64>,
    pub inside: usize,
    pub ancestors: usize,
}

pub(crate) struct Skimmer<R> {
    image: R,
    length: u64,
    buffer: Vec<u8>,
    start: u64,
    /// Per aside, an offset after which it is known never to be closed.
    unclosed_from: [u64; 3],
}

impl<R: ReadAt> Skimmer<R> {
    pub fn new(image: R, length: u64) -> Self {
        Self { image, length, buffer: Vec::new(), start: 0, unclosed_from: [u64::MAX; 3] }
    }

    /// The bytes from `at` on: at least [`NAME`], if the document has so many.
    pub fn bytes(&mut self, at: u64) -> io::Result<&[u8]> {
        let (at, end) = (at.min(self.length), self.start + self.buffer.len() as u64);
        if at < self.start || (at + NAME as u64).min(self.length) > end {
            self.start = at;
            self.buffer.resize((self.length - at).min(BUFFER as u64) as usize, 0);
            self.image.read_exact_at(at, &mut self.buffer)?;
        }
        Ok(&self.buffer[(at - self.start) as usize..])
    }

    /// The offset of the next `needle`, or of the document's end.
    pub fn find(&mut self, mut at: u64, needle: &[u8]) -> io::Result<u64> {
        while at + needle.len() as u64 <= self.length {
            let bytes = self.bytes(at)?;
            match memmem::find(bytes, needle) {
                Some(found) => return Ok(at + found as u64),
                None => at += (bytes.len() + 1 - needle.len()) as u64,
            }
        }
        Ok(self.length)
    }

    /// The start of the tag that `fault` is in, if it is in one that starts at or after `from`.
    pub fn tag_around(&mut self, from: u64, fault: u64) -> io::Result<Option<u64>> {
        let (mut tag, mut next) = (None, self.find(from, b"<")?);
        while next < fault {
            tag = Some(next);
            next = self.find(next + 1, b"<")?;
        }
        Ok(match tag {
            Some(tag)
                if !self.bytes(tag)?.starts_with(b"<!")
                    && !self.scan_tag(tag)?.is_ok_and(|(end, _)| end <= fault) =>
            {
                Some(tag)
            }
            _ => (next == fault && fault < self.length).then_some(fault),
        })
    }

    /// Where the tag at `at` ends, at the latest before the next, and whether it ends in `/>`.
    pub fn end_of_tag(&mut self, at: u64) -> io::Result<(u64, bool)> {
        self.scan_tag(at).map(|end| end.unwrap_or_else(|guess| guess))
    }

    /// Like [`Self::end_of_tag`], with an `Err` for a tag whose end is only a guess.
    fn scan_tag(&mut self, at: u64) -> io::Result<Result<(u64, bool), (u64, bool)>> {
        let (next, mut quote, mut previous, mut first) = (self.find(at + 1, b"<")?, None, 0, None);
        for offset in at..next {
            let byte = self.bytes(offset)?[0];
            match (byte, quote) {
                (b'>', None) => return Ok(Ok((offset + 1, previous == b'/'))),
                // If a quote is missing, this was the end after all.
                (b'>', Some(_)) => _ = first.get_or_insert((offset + 1, previous == b'/')),
                (b'"' | b'\'', None) => quote = Some(byte),
                _ if quote == Some(byte) => quote = None,
                _ => {}
            }
            previous = byte;
        }
        Ok(Err(first.unwrap_or((next, false))))
    }

    /// The name in the start or end tag at `at`, and whether it is an end tag.
    pub fn name(&mut self, at: u64) -> io::Result<(&[u8], bool)> {
        let bytes = self.bytes(at)?;
        let (bytes, is_end) = (&bytes[..bytes.len().min(NAME)], bytes.starts_with(b"</"));
        Ok((name_in(&bytes[usize::from(is_end)..]), is_end))
    }

    /// The offset of the next tag or XML declaration from `at` on, or of the document's end.
    fn next_tag(&mut self, mut at: u64) -> io::Result<u64> {
        loop {
            at = self.find(at, b"<")?;
            let bytes = self.bytes(at)?;
            let aside = ASIDES
                .iter()
                .position(|(opener, _)| bytes.starts_with(opener) && !bytes.starts_with(b"<?xml "));
            let Some(aside) = aside else { return Ok(at) };
            let end = if at < self.unclosed_from[aside] {
                self.find(at + 2, ASIDES[aside].1)?
            } else {
                self.length
            };
            if end == self.length {
                self.unclosed_from[aside] = self.unclosed_from[aside].min(at);
            }
            at = if end == self.length { at + 1 } else { end };
        }
    }

    /// The start of the outermost element that opens in `range` and is not closed there, and how
    /// many elements that opened before it are closed there.
    pub fn nesting(&mut self, range: Range<u64>) -> io::Result<(Option<u64>, usize)> {
        let (mut depth, mut outermost, mut closed) = (0usize, None, 0);
        let mut at = self.next_tag(range.start)?;
        while at < range.end {
            let (name, is_end) = self.name(at)?;
            if is_end {
                closed += usize::from(depth == 0);
                depth = depth.saturating_sub(1);
            } else if !matches!(name, [] | [b'?' | b'!', ..]) && !self.end_of_tag(at)?.1 {
                outermost = outermost.filter(|_| depth > 0).or(Some(at));
                depth += 1;
            }
            at = self.next_tag(at + 1)?;
        }
        Ok((outermost.filter(|_| depth > 0), closed))
    }

    /// What to set aside for the element at `start`, inside `ancestors`, in which `fault` was found.
    ///
    /// That is the element up to its end tag. If it has none, it ends where a namesake, an ancestor's
    /// namesake or another document starts. Then the scanner took those that follow for its
    /// children, and others of them may lack their end tags too.
    pub fn damage(
        &mut self,
        start: u64,
        ancestors: &[&[u8]],
        fault: u64,
    ) -> io::Result<Vec<Stretch>> {
        let name = self.name(start)?.0.to_vec();
        let unended =
            |at| Stretch { range: at..at, inside: ancestors.len(), ancestors: ancestors.len() };
        // The namesakes that are open. An empty one has not met what would end it yet.
        let (mut open, mut at): (Vec<Stretch>, u64) = (Vec::new(), start);
        while at < self.length {
            let is_settled =
                |stretch: &Stretch| stretch.range.start > fault || !stretch.range.is_empty();
            if at > fault + PATIENCE && open.iter().all(is_settled) {
                break;
            }
            let (found, is_end) = self.name(at)?;
            let (is_namesake, is_document) =
                (found == name, found == b"?xml" || found == b"!DOCTYPE");
            let level =
                ancestors.iter().rposition(|ancestor| *ancestor == found).filter(|_| !is_namesake);
            // How many ancestors are still open if this tag is not inside the element.
            let remaining = match level {
                _ if is_document => Some(0),
                Some(level) if is_end => (at >= fault).then_some(level + 1),
                _ => level.or((is_namesake && !is_end).then_some(ancestors.len())),
            };
            if let (Some(remaining), Some(last)) =
                (remaining, open.last_mut().filter(|last| last.range.is_empty()))
            {
                (last.range.end, last.ancestors) = (at, remaining);
            }
            if is_namesake {
                let (end, is_empty) = self.end_of_tag(at)?;
                open.extend((!is_end).then(|| unended(at)));
                if (is_end || is_empty) && open.pop().is_some() && open.is_empty() {
                    return Ok(vec![Stretch { range: start..end, ..unended(start) }]);
                }
            } else if is_document || is_end && remaining.is_some() {
                break;
            }
            at = self.next_tag(at + 1)?;
        }
        if fault >= self.length {
            // What is cut short may really be nested, so nothing in it is trusted to be a record.
            let is_swallowed =
                self.unclosed_from.iter().any(|from| (start..self.length).contains(from));
            if !is_swallowed && at >= self.length {
                return Ok(vec![Stretch { range: start..self.length, ..unended(start) }]);
            }
            open.truncate(1);
        }
        open.retain(|stretch| stretch.range.start == start || stretch.range.start < fault);
        open.iter_mut()
            .filter(|stretch| stretch.range.is_empty())
            .for_each(|stretch| stretch.range.end = at);
        Ok(open)
    }
}
