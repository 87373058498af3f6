//! Guesses where a chunk can be entered, and in what state.
//!
//! Large documents repeat themselves: before the next `<Order`, things most likely stand as they
//! did before the last. A guess is never trusted. The chunk before must end exactly there, in
//! exactly that state, or the work is thrown away.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use memchr::memmem::Finder;

use crate::error::Result;
use crate::scan::{EndTag, Handler, Interest, Scanner, StartTag};
use crate::tags::name_in;

/// A start tag that repeats, and the state just before one of them.
pub(crate) struct Anchor<S> {
    finder: Finder<'static>,
    pub state: S,
}

impl<S> Anchor<S> {
    /// `tag` starts with the tag.
    pub fn new(tag: &[u8], state: S) -> Self {
        Self { finder: Finder::new(&tag[..1 + name_in(tag).len()]).into_owned(), state }
    }

    /// The position of the first such tag in `bytes`, or of something that looks like one.
    pub fn find(&self, bytes: &[u8]) -> Option<usize> {
        let length = self.finder.needle().len();
        self.finder.find_iter(bytes).find(|&at| {
            at + length < bytes.len() && name_in(&bytes[at..=at + length]).len() < length
        })
    }
}

/// Looks through `bytes`, which `scanner` has reached, for the offset of a start tag that would
/// make a good anchor: the last of the outermost that repeat an earlier sibling's name. Outermost,
/// because the fewer elements are open, the less can differ.
pub(crate) fn find_landmark(scanner: &mut Scanner, bytes: &[u8]) -> Option<u64> {
    scanner.state.unmute();
    let mut survey = Landmarks { depth: 0, siblings: Vec::new(), best: None };
    // The elements that are open are earlier siblings too.
    scanner.state.open_names().for_each(|name| _ = survey.open(name));
    // Whatever is wrong here will be found again by the real scan.
    _ = scanner.scan(bytes, false, &mut survey);
    survey.best.map(|(_, offset)| offset)
}

struct Landmarks {
    depth: usize,
    /// Per depth, a bit for each name seen there under the present parent.
    siblings: Vec<[u64; 4]>,
    best: Option<(usize, u64)>,
}

impl Landmarks {
    /// Opens an element, and says whether it seems to repeat an earlier sibling's name.
    fn open(&mut self, name: &[u8]) -> bool {
        self.siblings.resize(self.depth + 1, [0; 4]);
        let hash = FixedState::default().hash_one(name) % 256;
        let (word, bit) = (&mut self.siblings[self.depth][hash as usize / 64], 1 << (hash % 64));
        self.depth += 1;
        std::mem::replace(word, *word | bit) & bit != 0
    }
}

impl Handler for Landmarks {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        let (depth, is_in_input) = (self.depth, tag.span.start == tag.offset());
        if self.open(tag.name().qualified())
            && is_in_input
            && self.best.is_none_or(|(best, _)| depth <= best)
        {
            self.best = Some((depth, tag.span.start));
        }
        Ok(if self.best.is_some_and(|(depth, _)| self.depth > depth) {
            Interest::End
        } else {
            Interest::Content
        })
    }

    fn end(&mut self, _: &EndTag<'_>) -> Result<()> {
        self.depth -= 1;
        Ok(())
    }
}

/// Spaces out the searches for an anchor while they do not help.
#[derive(Default)]
pub(crate) struct Backoff {
    misses: u64,
}

impl Backoff {
    pub fn hit(&mut self) {
        self.misses = 0;
    }

    /// Notes a chunk without a good guess, and says whether to search again.
    pub fn miss(&mut self) -> bool {
        self.misses += 1;
        self.misses.is_power_of_two() || self.misses.is_multiple_of(32)
    }
}
