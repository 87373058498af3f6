//! What stands outside the root element, and the step from one document to the next.

use std::sync::Arc;

use super::dtd::{Dtd, read_doctype};
use super::handler::{Aside, Handler};
use super::lexer::{Lexed, Lexer};
use super::{Mode, Scanner, declaration};
use crate::error::{Error, shown};

impl Scanner {
    /// Steps over any byte order mark and XML declaration.
    pub(super) fn start_of_input(&mut self, lexer: &mut Lexer<'_>) -> Lexed<()> {
        lexer.take("\u{FEFF}")?;
        if self.syntax.is_lenient && lexer.any_spaces() {
            return Ok(());
        }
        let declared = declaration::read(lexer)?.unwrap_or_default();
        if self.syntax.is_concatenated {
            self.state.encoding = declared.encoding_key();
        }
        (self.state.is_standalone, self.state.mode) = (declared.is_standalone, Mode::Between);
        Ok(())
    }

    /// Reads white space outside the root element, or what can only start another document.
    /// Returns `false` at any other `<`.
    pub(super) fn outside_root<H: Handler>(
        &mut self,
        lexer: &mut Lexer<'_>,
        handler: &mut H,
    ) -> Lexed<bool> {
        let start = lexer.at;
        if lexer.any_spaces() {
            return Ok(true);
        }
        if self.state.seen_root {
            let has_mark = lexer.take("\u{FEFF}")?;
            let declared = declaration::read(lexer)?;
            if has_mark || declared.is_some() {
                self.next_document(lexer.offset(start), "document", handler)?;
                let declared = declared.unwrap_or_default();
                if declared.encoding_key() != self.state.encoding {
                    let message = format!(
                        "this document is in {}, and the first is not",
                        shown(&declared.encoding_key())
                    );
                    return Err(lexer.fail(start, message));
                }
                self.state.is_standalone = declared.is_standalone;
                return Ok(true);
            }
        }
        if lexer.peek()? == b'<' {
            return Ok(false);
        }
        let side = if self.state.seen_root { "after" } else { "before" };
        Err(lexer.fail(start, format!("text is not allowed {side} the root element")))
    }

    /// Forgets the document that has ended, if another may follow. `what` starts at `offset`.
    pub(super) fn next_document<H: Handler>(
        &mut self,
        offset: u64,
        what: &str,
        handler: &mut H,
    ) -> Lexed<()> {
        if !self.syntax.is_concatenated {
            let error = Error::malformed(
                offset,
                format!("a second {what} starts here, after the root element has ended"),
            );
            return Err(error
                .with_help("--concatenated reads documents that follow one another")
                .into());
        }
        (self.state.seen_root, self.state.is_standalone) = (false, false);
        self.state.set_dtd(None);
        Ok(handler.next_document(offset)?)
    }

    /// Reads what follows `<!DOCTYPE`, which began at `start`.
    pub(super) fn doctype<H: Handler>(
        &mut self,
        lexer: &mut Lexer<'_>,
        start: usize,
        handler: &mut H,
    ) -> Lexed<()> {
        if self.state.open.depth > 0 || self.state.dtd.is_some() && !self.state.seen_root {
            return Err(lexer.fail(start, "a DOCTYPE can stand only once, before the root element"));
        }
        if self.state.seen_root {
            self.next_document(lexer.offset(start), "document", handler)?;
        }
        // Documents that come together mostly have the same one.
        let is_standalone = self.state.is_standalone;
        let is_same = |last: &Arc<Dtd>| {
            last.is_standalone == is_standalone && lexer.bytes[start..].starts_with(&last.source)
        };
        let dtd = match self.last_doctype.clone().filter(is_same) {
            Some(last) => last,
            None => Arc::new(read_doctype(
                lexer,
                start,
                is_standalone,
                self.syntax.external_subset.as_deref(),
            )?),
        };
        lexer.at = start + dtd.source.len();
        self.last_doctype = Some(Arc::clone(&dtd));
        self.expansion.add(dtd.expanded as usize, lexer.offset(lexer.at), lexer.limits)?;
        for (target, data) in
            dtd.instructions.iter().filter(|_| self.state.hears_text(handler)).collect::<Vec<_>>()
        {
            handler.aside(Aside::Instruction, target, data.is_empty())?;
            if !data.is_empty() {
                handler.aside(Aside::Instruction, data, true)?;
            }
        }
        self.adopt(dtd, handler);
        Ok(())
    }

    /// Prepares for the root element, which starts at `offset`.
    pub(super) fn start_of_root<H: Handler>(&mut self, offset: u64, handler: &mut H) -> Lexed<()> {
        if self.state.seen_root {
            self.next_document(offset, "root element", handler)?;
        }
        if let (None, Some(external)) = (&self.state.dtd, &self.syntax.external_subset) {
            self.adopt(Arc::clone(&external.alone), handler);
        }
        Ok(())
    }

    fn adopt<H: Handler>(&mut self, dtd: Arc<Dtd>, handler: &mut H) {
        handler.doctype(&dtd);
        self.state.set_dtd(Some(dtd));
    }
}
