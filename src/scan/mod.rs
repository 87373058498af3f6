//! Windows of bytes to checked, namespace-resolved, borrowed events.
//!
//! [`Reader`] is the public face. Underneath, stage one (`vector`) proves a block's characters
//! and lists the few positions that matter. Stage two walks that list: `content` accepts text and
//! everyday tags, and leaves everything else, and every diagnosis, to `markup` and `tags`.

mod chars;
mod checked;
mod content;
mod declaration;
mod dtd;
mod entities;
mod everyday;
mod handler;
mod lexer;
mod markup;
mod namespaces;
mod open;
#[cfg(feature = "schema")]
mod pair;
mod prolog;
mod reader;
mod rewrite;
mod tags;
mod tape;
#[cfg(test)]
mod tests;
mod uncommon;
mod vector;

#[cfg(feature = "schema")]
pub(crate) use chars::is_space;
#[cfg(any(feature = "flat", feature = "json"))]
pub(crate) use chars::whole_characters;
pub(crate) use chars::{is_char, is_name_char, is_name_start, leading_word, spread};
pub(crate) use checked::checked_text;
pub(crate) use dtd::ExternalSubset;
pub use dtd::{Dtd, Notation};
pub(crate) use handler::{
    Aside, EndTag, Handler, Interest, Name, StartTag, Unheard, offset_of, order_of,
};
pub(crate) use namespaces::{BindingId, NO_NAMESPACE, Namespaces, XML_URI};
#[cfg(feature = "schema")]
pub(crate) use pair::{Deafness, Follower, Leader, Pair, Role};
pub use reader::{Attribute, Element, Event, Reader};
pub(crate) use rewrite::Markup;
pub use vector::Backend;
#[cfg(feature = "flat")]
pub(crate) use vector::marks::ByteSet;

use std::sync::Arc;

use crate::error::{Error, Result, shown};
use crate::limits::Limits;
use handler::RawAttribute;
use lexer::{Halt, Lexer};
use open::OpenElements;
use vector::{BLOCK, Isa, Stops, Task};

/// What counts as XML, beyond the letter of the specification.
#[derive(Debug, Clone, Default)]
pub(crate) struct Syntax {
    /// Whether white space may precede the XML declaration.
    pub is_lenient: bool,
    pub is_concatenated: bool,
    pub external_subset: Option<Arc<ExternalSubset>>,
}

/// What the scanner is in the middle of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Before any byte order mark and XML declaration.
    Start,
    /// Between tokens, inside the root element or outside it.
    Between,
    Comment,
    Instruction,
    Cdata,
}

/// No element is being skipped.
const AUDIBLE: usize = usize::MAX;

/// All that the scanner remembers of the input so far, other than its length.
#[derive(Clone, PartialEq)]
pub(crate) struct State {
    mode: Mode,
    seen_root: bool,
    is_standalone: bool,
    /// Of the first of several documents, which the others must share.
    encoding: Vec<u8>,
    dtd: Option<Arc<Dtd>>,
    /// A copy of the DTD's, for the hot loop.
    ruled_lengths: u64,
    open: OpenElements,
    namespaces: Namespaces,
    /// The depth of the element whose content the handler does not want, or `AUDIBLE`.
    muted_at: usize,
    /// Whether the handler wants that element's end.
    report_end: bool,
}

impl State {
    /// Roughly what a copy would cost, in bytes.
    pub fn size(&self) -> usize {
        self.open.size() + self.namespaces.size()
    }

    /// Every open element's name, outermost first.
    pub fn open_names(&self) -> impl Iterator<Item = &[u8]> {
        self.open.names()
    }

    /// Whether a comment, an instruction or a CDATA section is open.
    pub fn is_in_section(&self) -> bool {
        !matches!(self.mode, Mode::Start | Mode::Between)
    }

    #[cfg(feature = "map")]
    pub fn is_muted(&self) -> bool {
        self.muted_at != AUDIBLE
    }

    pub fn lacks_root(&self) -> bool {
        !self.seen_root
    }

    /// The text that would close everything that is open.
    pub fn closers(&self) -> Vec<u8> {
        let section: &[u8] = match self.mode {
            Mode::Comment => b" -->",
            Mode::Instruction => b"?>",
            Mode::Cdata => b"]]>",
            Mode::Start | Mode::Between => b"",
        };
        let end_tags: Vec<_> = self.open.names().map(|name| [b"</", name, b">"].concat()).collect();
        end_tags.iter().rfold(section.to_vec(), |closers, tag| [closers, tag.clone()].concat())
    }

    fn set_dtd(&mut self, dtd: Option<Arc<Dtd>>) {
        self.ruled_lengths = dtd.as_ref().map_or(0, |dtd| dtd.ruled_lengths);
        self.dtd = dtd;
    }

    /// Makes the scanner report everything from here on.
    pub fn unmute(&mut self) {
        (self.muted_at, self.report_end) = (AUDIBLE, false);
    }

    #[inline(always)]
    fn hears_text<H: Handler>(&self, handler: &H) -> bool {
        H::LISTENS && self.muted_at == AUDIBLE && handler.wants_text()
    }

    /// Acts on the handler's answer for the element that was just opened at `depth`.
    #[inline(always)]
    fn heed(&mut self, interest: Interest, depth: usize) {
        if interest != Interest::Content {
            (self.muted_at, self.report_end) = (depth, interest == Interest::End);
        }
    }

    /// Whether the handler is to hear of the end of the element at `depth`.
    #[inline(always)]
    fn hears_end(&mut self, depth: usize) -> bool {
        if depth == self.muted_at {
            self.muted_at = AUDIBLE;
            return std::mem::take(&mut self.report_end);
        }
        depth < self.muted_at
    }
}

/// A resumable XML scanner that does no I/O.
pub(crate) struct Scanner {
    pub state: State,
    /// The input's offset of the next byte to scan.
    pub offset: u64,
    pub syntax: Syntax,
    /// Whether the input is a part of a document, whose prefixes may be bound outside it.
    is_fragment: bool,
    expansion: dtd::Expansion,
    inside: Option<entities::Inside>,
    /// Handles to DTDs that save reading one again, and counting references to one.
    last_doctype: Option<Arc<Dtd>>,
    spare_dtd: Option<Arc<Dtd>>,
    completed_tag: Vec<u8>,
    limits: Limits,
    backend: Backend,
    stops: Box<Stops>,
    quick_attributes: Box<everyday::Attributes>,
    attributes: Vec<RawAttribute>,
    buffer: Vec<u8>,
}

/// A stretch of a window that stage one has been over.
struct Checked {
    /// Everything before this is whole XML characters.
    end: usize,
    /// Why the character at `end` is not one.
    fault: Option<Error>,
    /// Whether the window has nothing more to check.
    is_last: bool,
}

impl Scanner {
    pub fn new(limits: Limits, backend: Backend) -> Self {
        let state = State {
            mode: Mode::Start,
            seen_root: false,
            is_standalone: false,
            encoding: Vec::new(),
            dtd: None,
            ruled_lengths: 0,
            open: OpenElements::default(),
            namespaces: Namespaces::new(),
            muted_at: AUDIBLE,
            report_end: false,
        };
        Self {
            state,
            offset: 0,
            syntax: Syntax::default(),
            is_fragment: false,
            expansion: dtd::Expansion::default(),
            inside: None,
            last_doctype: None,
            spare_dtd: None,
            completed_tag: Vec::new(),
            limits,
            backend,
            stops: Stops::new(),
            quick_attributes: Box::default(),
            attributes: Vec::new(),
            buffer: Vec::new(),
        }
    }

    pub fn set_options(&mut self, limits: Limits, backend: Backend) {
        // A DTD that is kept was read under the old limits.
        self.last_doctype.take_if(|_| limits != self.limits);
        self.state.open.slots.truncate(limits.depth.max(self.state.open.depth));
        (self.limits, self.backend) = (limits, backend);
    }

    /// A scanner with the same options.
    #[cfg(any(feature = "flat", feature = "map"))]
    pub fn sibling(&self) -> Self {
        Self { syntax: self.syntax.clone(), ..Self::new(self.limits, self.backend) }
    }

    /// Prepares for another document, keeping the memory.
    pub fn reset(&mut self) {
        self.jump_to(0);
        self.state.is_standalone = false;
        self.state.set_dtd(None);
        (self.state.mode, self.state.seen_root) = (Mode::Start, false);
        self.state.unmute();
        self.state.open.clear();
        self.state.namespaces.clear();
    }

    /// Goes to `offset`, for which the caller supplies the state. Entities are counted afresh.
    pub fn jump_to(&mut self, offset: u64) {
        (self.offset, self.inside) = (offset, None);
        self.expansion.reset();
    }

    /// Adds to the count of entities that of `earlier`, which stopped where this scanner jumped to.
    /// Refuses if one scanner might have met the limit on the way.
    pub fn inherit_expansion(&mut self, earlier: &Self) -> bool {
        self.expansion.bytes += earlier.expansion.bytes;
        self.limits.allows_expansion(self.expansion.bytes, earlier.offset)
    }

    /// With this many bytes of a token, the scanner either finishes it or refuses it.
    pub fn longest_token(&self) -> u64 {
        (self.limits.tag as u64).saturating_add(4)
    }

    /// Scans `window`, the bytes from `self.offset` on, and moves the offset past what it has
    /// dealt with. The rest is an unfinished token, to be passed again with more behind it.
    pub fn scan<H: Handler>(&mut self, window: &[u8], last: bool, handler: &mut H) -> Result<()> {
        let mut at = 0;
        loop {
            let from = at;
            let mut checked = self.check(window, from, last);
            at = self.walk(window, from, checked.end, handler)?;
            // A token longer than a block is tried on twice as much each time: linear in all.
            while at == from && checked.fault.is_none() && !checked.is_last {
                let wanted = checked.end + (checked.end - from);
                while checked.end < wanted && checked.fault.is_none() && !checked.is_last {
                    checked = self.check(window, checked.end, last);
                }
                at = self.token(&window[..checked.end], from, handler)?.unwrap_or(from);
                if at > from {
                    (checked.fault, checked.is_last) = (None, false);
                }
            }
            if let Some(fault) = checked.fault {
                return Err(fault);
            }
            if checked.is_last {
                break;
            }
        }
        self.offset += at as u64;
        if last { self.finish(&window[at..]) } else { Ok(()) }
    }

    /// Runs stage one on the block at `from`.
    fn check(&mut self, window: &[u8], from: usize, last: bool) -> Checked {
        struct Index<'a>(&'a [u8], (usize, usize), &'a mut Stops);
        impl Task for Index<'_> {
            type Output = bool;
            #[inline(always)]
            fn run<I: Isa>(self, isa: I) -> bool {
                vector::index(isa, self.0, self.1, self.2)
            }
        }
        let to = window.len().min(from + BLOCK);
        let is_last = to == window.len();
        let proved = self.backend.enter(Index(window, (from, to), &mut self.stops));
        let end = from + chars::whole_characters(&window[from..to]);
        let cut_for_good = last && is_last && end < to;
        if !proved || cut_for_good {
            let suspect = &window[from..if cut_for_good { to } else { end }];
            if let Some((at, fault)) = chars::first_fault(suspect, self.offset + from as u64) {
                return Checked { end: from + at, fault: Some(fault), is_last };
            }
        }
        Checked { end, fault: None, is_last }
    }

    /// Runs stage two on the indexed block `from..end`. Returns how far it got.
    fn walk<H: Handler>(
        &mut self,
        window: &[u8],
        from: usize,
        end: usize,
        handler: &mut H,
    ) -> Result<usize> {
        let mut place = content::Place { block: from, end, at: from, next: 0 };
        while place.at < end {
            if self.state.mode == Mode::Between && self.state.open.depth > 0 {
                self.content(window, &mut place, handler)?;
                if place.at >= end {
                    break;
                }
            }
            match self.token(&window[..end], place.at, handler)? {
                Some(after) => place.at = after,
                None => break,
            }
        }
        Ok(place.at)
    }

    /// Reads one token, or one piece of a long one, at `at`. `None` means that it is unfinished.
    fn token<H: Handler>(
        &mut self,
        bytes: &[u8],
        at: usize,
        handler: &mut H,
    ) -> Result<Option<usize>> {
        let limit = at.saturating_add(self.limits.tag);
        let is_bounded =
            matches!(self.state.mode, Mode::Start | Mode::Between) && bytes.len() >= limit;
        let bytes =
            if is_bounded { &bytes[..chars::whole_characters(&bytes[..limit])] } else { bytes };
        let limits = self.limits;
        let mut lexer = Lexer { bytes, at, base: self.offset, limits: &limits };
        match self.markup(&mut lexer, handler) {
            Ok(()) => Ok(Some(lexer.at)),
            Err(Halt::Starved) if is_bounded => {
                Err(self.limits.tag_too_long(self.offset + at as u64))
            }
            Err(Halt::Starved) => Ok(None),
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    /// Checks that the document is complete. `rest` is what could not be read.
    fn finish(&self, rest: &[u8]) -> Result<()> {
        let inside = match (self.state.mode, rest.first(), self.state.open.name()) {
            (Mode::Comment, ..) => "a comment".to_owned(),
            (Mode::Instruction, ..) => "a processing instruction".to_owned(),
            (Mode::Cdata, ..) => "a CDATA section".to_owned(),
            (_, Some(b'&'), _) => "a reference".to_owned(),
            _ if rest.starts_with(b"<!DOCTYPE") => "the DOCTYPE".to_owned(),
            (_, Some(b'<' | 0xEF), _) => "a tag".to_owned(),
            (_, _, Some(name)) => format!("the element `{}`, which is never closed", shown(name)),
            _ if self.state.seen_root => return Ok(()),
            _ => return Err(Error::malformed(self.offset, "the document has no root element")),
        };
        let error = Error::malformed(
            self.offset + rest.len() as u64,
            format!("the input ends inside {inside}"),
        );
        Err(error.with_help("the input may have been cut short"))
    }
}
