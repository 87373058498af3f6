//! Flat files to XML and back, by BizTalk's flat-file schemas.

mod compile;
mod dates;
pub(crate) mod grammar;
mod infer;
mod parse;
mod settings;
pub(crate) mod write;

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::input::{Encoding, Input, Reading};
use crate::schema::Schema;
use grammar::Grammar;
pub use infer::{FlatInference, FlatSchema};
use parse::{Layout, Program};

/// How much of an input chooses between several schemas.
const PROBED: usize = 16 << 10;

/// A flat-file format: a schema for the body, and perhaps one each for a header and a trailer.
/// Clones share it.
///
/// ```
/// use xsluice::{FlatFile, Input, Schema};
///
/// let format = FlatFile::new(&Schema::from_file("corpus/flat/stock.xsd")?)?;
/// let mut xml = Vec::new();
/// format.parse(Input::bytes("stock.csv", b"7,\"bolt, M6\"\n"), &mut xml)?;
/// assert_eq!(xml, b"<Stock><Item><Count>7</Count><Name>bolt, M6</Name></Item></Stock>\n");
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct FlatFile {
    schema: Schema,
    bodies: Vec<Arc<Compiled>>,
    header: Option<(Schema, Arc<Compiled>)>,
    trailer: Option<(Schema, Arc<Compiled>)>,
}

self_cell::self_cell!(
    struct Compiled {
        owner: Grammar,
        #[covariant]
        dependent: Program,
    }
);

/// Takes what a flat file is read as.
pub(crate) trait Receiver: Send {
    /// The header as a document, and its text. It comes before any body.
    fn header(&mut self, _xml: &[u8], _text: &[u8]) -> Result<()> {
        Ok(())
    }

    /// The next piece of XML, cut anywhere. A line feed ends each document, and is nowhere else.
    fn xml(&mut self, bytes: &[u8]) -> Result<()>;

    fn skips_bad_lines(&self) -> bool {
        false
    }

    /// A line that does not fit, with its line end.
    fn bad_line(&mut self, _line: &[u8], error: Error) -> Result<()> {
        Err(error)
    }
}

/// Writes documents, and counts them.
struct Counting<W>(W, u64);

impl<W: Write + Send> Receiver for Counting<W> {
    fn xml(&mut self, bytes: &[u8]) -> Result<()> {
        self.1 += bytecount::count(bytes, b'\n') as u64;
        Ok(self.0.write_all(bytes)?)
    }
}

impl FlatFile {
    /// The body is any of the flat-file schemas among `schema`'s files: each input takes the one
    /// that its opening fits.
    pub fn new(schema: &Schema) -> Result<Self> {
        Ok(Self {
            schema: schema.clone(),
            bodies: compile_all(schema)?,
            header: None,
            trailer: None,
        })
    }

    /// Each input starts with a header of this schema, which is not part of any document.
    pub fn with_header(self, schema: &Schema) -> Result<Self> {
        Ok(Self { header: Some((schema.clone(), compile_one(schema, "header")?)), ..self })
    }

    /// Each input ends with a trailer of this schema, which is not part of any document.
    pub fn with_trailer(self, schema: &Schema) -> Result<Self> {
        Ok(Self { trailer: Some((schema.clone(), compile_one(schema, "trailer")?)), ..self })
    }

    /// Writes the XML of `input`, a document per line, and returns how many there are. A large
    /// input is read on all cores.
    pub fn parse(&self, input: Input<'_>, out: &mut (dyn Write + Send)) -> Result<u64> {
        let reading = Reading { threads: crate::parallel::threads_for(0), ..Reading::plain() };
        let mut out = Counting(out, 0);
        self.read(input, &reading, &mut out).map(|_| out.1)
    }

    pub(crate) fn is_described_by(schema: &Schema) -> bool {
        !compile::roots(schema.model()).is_empty()
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(crate) fn header_schema(&self) -> Option<&Schema> {
        self.header.as_ref().map(|(schema, _)| schema)
    }

    pub(crate) fn trailer_schema(&self) -> Option<&Schema> {
        self.trailer.as_ref().map(|(schema, _)| schema)
    }

    pub(crate) fn bodies(&self) -> impl Iterator<Item = &Grammar> {
        self.bodies.iter().map(|body| body.borrow_owner())
    }

    pub(crate) fn header(&self) -> Option<&Grammar> {
        self.header.as_ref().map(|(_, header)| header.borrow_owner())
    }

    pub(crate) fn trailer(&self) -> Option<&Grammar> {
        self.trailer.as_ref().map(|(_, trailer)| trailer.borrow_owner())
    }

    /// Reads one file, and returns how many bytes of text it had.
    pub(crate) fn read(
        &self,
        input: Input<'_>,
        reading: &Reading,
        out: &mut dyn Receiver,
    ) -> Result<u64> {
        let name = Arc::clone(&input.name);
        let mut plain = input.plain(reading)?;
        let body = match &self.bodies[..] {
            [only] => only,
            _ => self.choose(&name, plain.head(PROBED), reading)?,
        };
        let trailer = self.trailer.as_ref().map(|(_, trailer)| trailer.borrow_dependent());
        let layout =
            Layout { trailer, threads: reading.threads, ..self.layout(body, &name, reading) };
        let (text, encoding) = plain.decoded(layout.encoding);
        Layout { encoding, ..layout }.parse(text, out)
    }

    fn layout<'a>(&'a self, body: &'a Compiled, name: &'a str, reading: &Reading) -> Layout<'a> {
        let declared = body.borrow_owner().encoding.or(self.header().and_then(|own| own.encoding));
        let encoding = reading.sniffer.forced.or(declared).unwrap_or(Encoding::Utf8);
        let header = self.header.as_ref().map(|(_, header)| header.borrow_dependent());
        let body = body.borrow_dependent();
        Layout { header, body, trailer: None, name, encoding, code_page: encoding, threads: 1 }
    }

    /// The one body that fits an input that starts with `head`, or else the one that gets farthest.
    fn choose(&self, name: &str, head: &[u8], reading: &Reading) -> Result<&Arc<Compiled>> {
        let is_all = head.len() < PROBED && self.trailer.is_none();
        let reach = |body: &Compiled| -> Result<u64> {
            let layout = self.layout(body, name, reading);
            let (text, _) =
                Input::bytes(name, head).plain(&reading.untallied())?.decoded(layout.encoding);
            let failure = layout.parse(text, &mut Counting(std::io::sink(), 0)).err();
            // The cut, or the trailer, makes the end fail.
            let offset = failure.map(|error| error.offset().unwrap_or(0));
            Ok(offset
                .filter(|&offset| is_all || offset < head.len() as u64 / 2)
                .unwrap_or(u64::MAX))
        };
        let reaches = self.bodies.iter().map(|body| Ok((reach(body)?, body)));
        let mut reaches = reaches.collect::<Result<Vec<_>>>()?;
        reaches.sort_by_key(|(reach, _)| std::cmp::Reverse(*reach));
        if let [(_, first), (u64::MAX, second), ..] = reaches[..] {
            let [first, second] = [first, second].map(|body| &body.borrow_owner().file);
            let message = format!("{name} fits both {first} and {second}");
            return Err(Error::new(ErrorKind::Mismatch, message).with_help("give only one of them"));
        }
        Ok(reaches[0].1)
    }
}

impl fmt::Debug for FlatFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = self.header().into_iter().chain(self.bodies()).chain(self.trailer());
        f.debug_tuple("FlatFile").field(&Vec::from_iter(all.map(|own| &own.file))).finish()
    }
}

fn compile_all(schema: &Schema) -> Result<Vec<Arc<Compiled>>> {
    let (model, roots) = (schema.model(), compile::roots(schema.model()));
    if roots.is_empty() {
        let message = format!("{} is not a flat-file schema", model.files[0].name);
        let help = "its b:schemaInfo needs standard=\"Flat File\"; `xsluice flat infer` writes such a schema";
        return Err(Error::usage(message).with_help(help));
    }
    let compile =
        |root| Ok(Arc::new(Compiled::new(compile::grammar(model, root)?, |own| Program::new(own))));
    roots.into_iter().map(compile).collect()
}

fn compile_one(schema: &Schema, part: &str) -> Result<Arc<Compiled>> {
    let only = <[_; 1]>::try_from(compile_all(schema)?);
    only.map(|[only]| only)
        .map_err(|_| Error::usage(format!("the {part} takes one schema, not several")))
}
