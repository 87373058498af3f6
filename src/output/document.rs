//! Records as documents: on their own, or together inside their envelopes.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use crate::scan::Markup;
use crate::split::{Envelope, Mark};
use crate::write::{AfterName, DECLARATION};

/// Writes a record as a document, with `inherited` declarations added to its start tag.
pub(crate) fn write_bare(
    markup: Markup<'_>,
    span: Range<u64>,
    inherited: &[u8],
    out: &mut dyn Write,
) -> io::Result<()> {
    out.write_all(DECLARATION)?;
    markup.write(span, &mut AfterName { out, inserted: inherited })?;
    out.write_all(b"\n")
}

/// Tells documents apart: an input's number, and where in it the document starts.
pub(crate) type DocumentId = (u64, u64);

/// The ancestors that are open in an output.
pub(crate) struct OpenEnvelope {
    marks: Arc<[Mark]>,
    indent: Arc<[u8]>,
    /// The document that the marks' places are of.
    document: DocumentId,
    root: u64,
}

impl OpenEnvelope {
    /// Starts a document, and leaves it ready for [`Self::enter`].
    pub fn start(
        envelope: &Envelope,
        document: DocumentId,
        out: &mut impl Write,
    ) -> io::Result<Self> {
        out.write_all(DECLARATION.trim_ascii_end())?;
        Ok(Self {
            marks: Arc::new([]),
            indent: Arc::clone(&envelope.indent),
            document,
            root: envelope.root_digest(),
        })
    }

    /// Whether records in `envelope` can go under the same root without changing their meaning.
    #[inline]
    pub fn admits(&self, envelope: &Envelope, document: DocumentId) -> bool {
        // Without a header of their own, they would seem to have the last document's.
        let renews_headers = || {
            self.marks
                .first()
                .is_none_or(|root| root.header_names & !envelope.marks[0].header_names == 0)
        };
        self.document == document || self.root == envelope.root_digest() && renews_headers()
    }

    /// Closes and opens ancestors until a record of `envelope` can follow.
    #[inline]
    pub fn enter(
        &mut self,
        envelope: &Envelope,
        document: DocumentId,
        out: &mut impl Write,
    ) -> io::Result<()> {
        if !Arc::ptr_eq(&self.marks, &envelope.marks) {
            self.change(envelope, document, out)?;
        }
        self.new_line(self.marks.len(), out)
    }

    fn change(
        &mut self,
        envelope: &Envelope,
        document: DocumentId,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let is_same_document = std::mem::replace(&mut self.document, document) == document;
        // Another document's ancestors go on where they and their headers are the same.
        let is_same = |(old, new): &(&Mark, &Mark)| {
            if is_same_document { old.start == new.start } else { old.digest == new.digest }
        };
        let same = self.marks.iter().zip(&*envelope.marks).take_while(is_same).count();
        // An ancestor with a new header can go on, but nothing inside it can.
        let renewed = (0..same).find(|&level| {
            is_same_document && self.marks[level].last_header != envelope.marks[level].last_header
        });
        let kept = renewed.map_or(same, |level| level + 1).max(self.marks.len().min(1));
        self.close_to(kept, out)?;
        for (level, ancestor) in envelope.ancestors.iter().enumerate().skip(kept.saturating_sub(1))
        {
            let written = match self.marks.get(level).filter(|_| level < kept) {
                Some(old) if is_same_document => old.last_header,
                Some(_) if level < same => u64::MAX,
                Some(_) => 0,
                None => self
                    .new_line(level, out)
                    .and_then(|()| out.write_all(&ancestor.tag))
                    .map(|()| 0)?,
            };
            for (_, header) in ancestor.headers.iter().filter(|(order, _)| *order > written) {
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
