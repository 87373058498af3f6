//! Records as documents: on their own, or together inside their envelopes.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use crate::input::Window;
use crate::split::{Envelope, Mark};
use crate::write::{DECLARATION, name_in};

/// Writes a record as a document, with `inherited` declarations added to its start tag.
pub(crate) fn write_bare(
    window: Window<'_>,
    span: Range<u64>,
    inherited: &[u8],
    out: &mut dyn Write,
) -> io::Result<()> {
    let (mut head, mut length) = (Vec::new(), 256);
    let name_end = loop {
        let bytes = window.view.get(span.clone()).unwrap_or(&head);
        if name_in(bytes).len() + 1 < bytes.len() {
            break span.start + 1 + name_in(bytes).len() as u64;
        }
        head.clear();
        window.write(span.start..span.end.min(span.start + length), &mut head)?;
        length *= 2;
    };
    out.write_all(DECLARATION)?;
    window.write(span.start..name_end, out)?;
    out.write_all(inherited)?;
    window.write(name_end..span.end, out)?;
    out.write_all(b"\n")
}

/// The ancestors that are open in an output.
pub(crate) struct OpenEnvelope {
    marks: Arc<[Mark]>,
    indent: Arc<[u8]>,
    /// The input that the marks' offsets are of.
    input: u64,
    root: u64,
}

impl OpenEnvelope {
    /// Starts a document, and leaves it ready for [`Self::enter`].
    pub fn start(envelope: &Envelope, input: u64, out: &mut impl Write) -> io::Result<Self> {
        out.write_all(DECLARATION.trim_ascii_end())?;
        Ok(Self {
            marks: Arc::new([]),
            indent: Arc::clone(&envelope.indent),
            input,
            root: envelope.root_digest(),
        })
    }

    /// Whether records in `envelope` can go under the same root without changing their meaning.
    #[inline]
    pub fn admits(&self, envelope: &Envelope, input: u64) -> bool {
        self.input == input || self.root == envelope.root_digest()
    }

    /// Closes and opens ancestors until a record of `envelope` can follow.
    #[inline]
    pub fn enter(
        &mut self,
        envelope: &Envelope,
        input: u64,
        out: &mut impl Write,
    ) -> io::Result<()> {
        if !Arc::ptr_eq(&self.marks, &envelope.marks) {
            self.change(envelope, input, out)?;
        }
        self.new_line(self.marks.len(), out)
    }

    fn change(&mut self, envelope: &Envelope, input: u64, out: &mut impl Write) -> io::Result<()> {
        let is_same_input = std::mem::replace(&mut self.input, input) == input;
        // Another input's ancestors go on where they and their headers are the same.
        let is_same = |(old, new): &(&Mark, &Mark)| {
            if is_same_input { old.start == new.start } else { old.digest == new.digest }
        };
        let same = self.marks.iter().zip(&*envelope.marks).take_while(is_same).count();
        // An ancestor with a new header can go on, but nothing inside it can.
        let renewed = (0..same).find(|&level| {
            is_same_input && self.marks[level].last_header != envelope.marks[level].last_header
        });
        let kept = renewed.map_or(same, |level| level + 1).max(self.marks.len().min(1));
        self.close_to(kept, out)?;
        for (level, ancestor) in envelope.ancestors.iter().enumerate().skip(kept.saturating_sub(1))
        {
            let written = match self.marks.get(level).filter(|_| level < kept) {
                Some(old) if is_same_input => old.last_header,
                Some(_) if level < same => u64::MAX,
                Some(_) => 0,
                None => self
                    .new_line(level, out)
                    .and_then(|()| out.write_all(&ancestor.tag))
                    .map(|()| 0)?,
            };
            for (_, header) in ancestor.headers.iter().filter(|(offset, _)| *offset > written) {
                self.new_line(level + 1, out)?;
                out.write_all(header)?;
            }
        }
        self.marks = Arc::clone(&envelope.marks);
        Ok(())
    }

    fn close_to(&self, kept: usize, out: &mut impl Write) -> io::Result<()> {
        for (level, mark) in self.marks.iter().enumerate().skip(kept).rev() {
            self.new_line(level, out)?;
            [&b"</"[..], &mark.name, b">"].into_iter().try_for_each(|part| out.write_all(part))?;
        }
        Ok(())
    }

    #[inline]
    fn new_line(&self, level: usize, out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"\n")?;
        (0..level).try_for_each(|_| out.write_all(&self.indent))
    }

    pub fn finish(self, out: &mut impl Write) -> io::Result<()> {
        self.close_to(0, out)?;
        out.write_all(b"\n")
    }
}
