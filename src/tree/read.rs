//! Runs a scanner over a document that can be read at any offset.

use super::{Loader, Rules, Tree};
use crate::error::Result;
use crate::input::Text;
use crate::limits::Limits;
use crate::scan::{Backend, Handler, Scanner};

/// How much is read at a time.
const WINDOW: u64 = 256 << 10;

pub(crate) struct Reader {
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

    pub fn scan_whole(&mut self, text: &mut Text<'_>, handler: &mut impl Handler) -> Result<()> {
        self.scanner.reset();
        let damage = text.take_damage();
        self.scan_to(text, text.length(), damage.is_none(), handler)?;
        damage.map_or(Ok(()), |damage| Err(text.locate(damage)))
    }

    /// Goes on to `end`, which is the input's if it `is_last`, and otherwise the end of a tag.
    pub fn scan_to(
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
