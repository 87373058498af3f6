//! XML documents to a flat file.

mod assembler;
mod layout;
mod records;
mod stand_ins;
mod threads;
mod values;

use std::io::Write;

use assembler::Assembler;
pub(crate) use layout::{Layout, Supplied};

use super::FlatFile;
use crate::charset::{Charset, Converter};
use crate::error::{Error, Result};
use crate::input::{Encoding, Input, Reading};
use crate::limits::Limits;
use crate::scan::{Backend, Scanner};

const CHUNK_SIZE: usize = 512 << 10;

impl FlatFile {
    /// Writes the XML documents that follow one another in `input` as one flat file, on all cores,
    /// and returns how many bodies it has. Each document's root chooses its schema.
    ///
    /// The header and the trailer are the first and the last document if those are of their types,
    /// and are otherwise made from their schemas' default and fixed values.
    ///
    /// ```
    /// use xsluice::{FlatFile, Input, Schema};
    ///
    /// let sample = Input::bytes("parts.csv", b"Part;Count\nbolt;7\nnut;12\n");
    /// let inferred = FlatFile::infer(sample).root("Stock").run()?;
    /// let file = FlatFile::new(&Schema::from_bytes("stock.xsd", inferred.text.as_bytes())?)?;
    /// let xml = b"<Stock><Record><Part>screw</Part><Count>3</Count></Record></Stock>";
    /// let mut text = Vec::new();
    /// file.write(Input::bytes("stock.xml", xml), &mut text)?;
    /// assert_eq!(text, b"Part;Count\nscrew;3\n");
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn write(&self, input: Input<'_>, out: &mut (dyn Write + Send)) -> Result<u64> {
        self.write_all([Ok((input, None))], None, Supplied::default(), out)
    }

    /// Writes several inputs, each with any encoding that it is known to be in, as one file.
    pub(crate) fn write_all<'a>(
        &self,
        inputs: impl IntoIterator<Item = Result<(Input<'a>, Option<Encoding>)>>,
        target: Option<Charset>,
        supplied: Supplied,
        out: &mut (dyn Write + Send),
    ) -> Result<u64> {
        let failed = |error| Error::io("write the flat file", error);
        let layout = Layout::new(self, target, supplied);
        let mut reading = Reading { threads: crate::parallel::threads_for(0), ..Reading::plain() };
        let mut scanner = Scanner::new(Limits::default(), Backend::default());
        scanner.syntax.is_lenient = true;
        let (mut writer, mut bodies) = (Writer::new(&layout), 0);
        let mut send = |bytes: &[u8]| out.write_all(bytes).map_err(failed);
        for input in inputs {
            let (input, encoding) = input?;
            reading.sniffer.forced = encoding;
            input.for_each_document(&reading, &mut |input, reading| {
                let source = Source {
                    reading,
                    scanner: &scanner,
                    chunk_size: CHUNK_SIZE,
                    after_chunk: &|| Ok(()),
                };
                writer.add(input, &source, &mut send).map(|added| bodies += added)
            })?;
        }
        writer.finish(&mut send)?;
        out.flush().map_err(failed).map(|()| bodies)
    }
}

/// How an input is read.
pub(crate) struct Source<'a> {
    pub reading: &'a Reading,
    /// Has the options for the threads' own.
    pub scanner: &'a Scanner,
    pub chunk_size: usize,
    pub after_chunk: &'a (dyn Fn() -> Result<()> + Sync),
}

/// Takes the file's bytes, in order.
type Bytes<'a> = dyn FnMut(&[u8]) -> Result<()> + Send + 'a;

/// One flat file that is being written.
pub(crate) struct Writer<'g> {
    assembler: Assembler<'g>,
    converter: Option<Converter>,
}

struct Output<'a> {
    converter: &'a mut Option<Converter>,
    send: &'a mut Bytes<'a>,
}

impl<'g> Writer<'g> {
    pub fn new(layout: &'g Layout<'g>) -> Self {
        Self { assembler: Assembler::new(layout), converter: None }
    }

    /// Adds the documents of `input`, which is no folder or archive, and counts the bodies.
    pub fn add(
        &mut self,
        input: Input<'_>,
        source: &Source<'_>,
        send: &mut Bytes<'_>,
    ) -> Result<u64> {
        threads::assemble(
            input,
            source,
            &mut self.assembler,
            Output { converter: &mut self.converter, send },
        )?;
        Ok(std::mem::take(&mut self.assembler.bodies))
    }

    pub fn finish(mut self, send: &mut Bytes<'_>) -> Result<()> {
        self.assembler.finish()?;
        let state = &self.assembler.state;
        Output { converter: &mut self.converter, send }.write(&state.text, state.charset, true)
    }
}

impl Output<'_> {
    fn write(&mut self, text: &str, charset: Charset, is_last: bool) -> Result<()> {
        let converter = self.converter.get_or_insert_with(|| Converter::new(charset));
        (self.send)(converter.encode(text.as_bytes(), is_last)?)
    }
}
