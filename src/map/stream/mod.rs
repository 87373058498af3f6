//! Reads an input into a tree, or into a skeleton whose records are read when they are needed.
//!
//! A first pass, the `survey`, checks the whole input and finds its long runs of small siblings.
//! The skeleton is the rest, with a hole for each run.

mod skeleton;
mod survey;

use std::cell::Cell;

pub(super) use skeleton::{Skeleton, SliceReader};
pub(super) use survey::{Cutting, survey};

use crate::error::{Error, ErrorKind, Result};
use crate::input::Text;
use crate::limits::Limits;
use crate::scan::{Backend, Handler, Scanner};
use crate::tree::{Loader, Rules, Tree};

/// How much is read at a time.
const WINDOW: u64 = 256 << 10;

/// Refuses what a thread may not do while others are at earlier records.
pub(super) fn in_order(is_speculative: &Cell<bool>) -> Result<()> {
    if is_speculative.get() { Err(out_of_turn()) } else { Ok(()) }
}

#[cold]
pub(super) fn out_of_turn() -> Error {
    Error::new(ErrorKind::Record, "this must wait for its turn").at(0)
}

pub(super) struct Reader {
    pub scanner: Scanner,
    buffer: Vec<u8>,
}

impl Reader {
    pub fn new(limits: Limits) -> Self {
        let mut scanner = Scanner::new(limits, Backend::default());
        scanner.syntax.is_lenient = true;
        Self::with(scanner)
    }

    pub fn with(scanner: Scanner) -> Self {
        Self { scanner, buffer: Vec::new() }
    }

    /// Reads a whole document into the loader's tree.
    pub fn load<'l>(
        &mut self,
        text: &mut Text<'_>,
        document: u64,
        loader: &'l mut Loader,
        rules: Rules<'_>,
    ) -> Result<&'l Tree> {
        loader.start_document(document, rules)?;
        self.scan_whole(text, &mut loader.handler(rules))?;
        let tree = loader.finish()?;
        tree.path.clone_from(&text.path);
        Ok(tree)
    }

    fn scan_whole(&mut self, text: &mut Text<'_>, handler: &mut impl Handler) -> Result<()> {
        self.scanner.reset();
        let damage = text.take_damage();
        self.scan_to(text, text.length(), damage.is_none(), handler)?;
        damage.map_or(Ok(()), |damage| Err(text.locate(damage)))
    }

    /// Goes on to `end`, which is the input's if it `is_last`, and otherwise the end of a tag.
    fn scan_to(
        &mut self,
        text: &Text<'_>,
        end: u64,
        is_last: bool,
        handler: &mut impl Handler,
    ) -> Result<()> {
        let mut window = WINDOW;
        loop {
            let start = self.scanner.offset;
            let stop = end.min(start + window);
            let bytes = text.read(start..stop, &mut self.buffer)?;
            self.scanner
                .scan(bytes, is_last && stop == end, handler)
                .map_err(|error| text.locate(error))?;
            if stop == end {
                return Ok(());
            }
            window = WINDOW.max(2 * (stop - self.scanner.offset));
        }
    }
}
