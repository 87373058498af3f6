//! Notices an envelope that has something else in place of its body, which would lose its documents.

use std::ops::Range;

use super::splitter::Splitter;
use super::state::Run;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::scan::{EndTag, StartTag};
use crate::xpath::forward::Symbol;

/// An open envelope whose body has not come, and must.
#[derive(Clone, PartialEq)]
pub(super) struct Bodiless {
    pub depth: u32,
    /// The first element beside the way to the body that no path takes.
    pub stray: Option<String>,
}

impl Splitter<'_> {
    /// Looks at an element that has just been opened, while an envelope waits for its body.
    #[inline(never)]
    pub(super) fn seek_body(&mut self, tag: &StartTag<'_>, symbol: Symbol, parent: Range<usize>) {
        let automaton = self.rules.automaton;
        let node = |run: &Run| &automaton.nodes[run.node as usize];
        let (own, parent) = (&self.state.runs[parent.end..], &self.state.runs[parent]);
        let leads_on = |run: &Run| node(run).seeks_records;
        let takes = |run: &Run| !leads_on(run) && automaton.next(node(run).moves, symbol).is_some();
        if own.iter().any(|run| node(run).is_body) {
            self.state.bodiless = None;
        } else if let Some(Bodiless { stray: stray @ None, .. }) = &mut self.state.bodiless
            && parent.iter().any(leads_on)
            && !own.iter().any(leads_on)
            && !parent.iter().any(takes)
        {
            *stray = Some(shown(tag.name().qualified()));
        }
    }

    #[inline(never)]
    pub(super) fn miss_body(&mut self, tag: &EndTag<'_>) -> Result<()> {
        let depth = self.depth();
        let ended = self.state.bodiless.take_if(|envelope| envelope.depth == depth);
        let Some(stray) = ended.and_then(|envelope| envelope.stray) else { return Ok(()) };
        let message = format!(
            "the envelope that ends here has no body, so any documents in its `{stray}` would be lost"
        );
        Err(Error::new(ErrorKind::Invalid, message)
            .at(tag.offset)
            .with_help("compare its names and namespaces with the schema's body_xpath"))
    }
}
