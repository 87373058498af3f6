//! The public event reader. It has the scanner record a stretch of events, and plays them back.

use std::io::Read;
use std::ops::Range;

use super::handler::Aside;
use super::tape::{ASIDE, Named, Recorded, Recorder, Tape, Texts, valid_start};
use super::{Backend, Dtd, Scanner};
use crate::error::{Error, Result};
use crate::input::{
    Decoder, Encoding, Lookahead, Original, Overflow, Position, Sniffer, Trail, Transcoding, View,
    Window,
};
use crate::limits::Limits;

/// How much is scanned at a time.
const STRETCH: usize = 8 << 10;

/// Reads a document in any encoding as events, checking all of it. Offsets count bytes of UTF-8.
///
/// ```
/// use xsluice::scan::{Event, Reader};
///
/// let mut reader = Reader::from_slice(b"<a xmlns='urn:x' n='1'>fish &amp; chips</a>");
/// let mut text = String::new();
/// while let Some(event) = reader.next_event()? {
///     match event {
///         Event::Start(element) => assert_eq!((element.namespace(), element.local_name()), ("urn:x", "a")),
///         Event::Text(piece) => text += piece,
///         _ => {}
///     }
/// }
/// assert_eq!(text, "fish & chips");
/// # Ok::<(), xsluice::Error>(())
/// ```
pub struct Reader<'a> {
    supply: Supply<'a>,
    scanner: Scanner,
    trail: Trail,
    /// The offsets of the stretch that the tape is of.
    stretch: Range<u64>,
    tape: Tape,
    played: usize,
    name: &'a str,
    sniffer: Sniffer,
    is_sniffed: bool,
    /// How the document ended, once the tape has been played.
    ending: Option<Result<()>>,
}

enum Supply<'a> {
    /// The document, and as much of it as is UTF-8.
    Slice(&'a [u8], &'a str),
    /// The bytes are in the trail's carry, and a copy of the scanned ones in the string.
    Stream(Box<dyn Read + 'a>, String),
}

/// One thing in a document. Everything is borrowed until the next event is asked for.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A start tag. An empty-element tag is a `Start` and an `End`.
    Start(Element<'a>),
    /// The document type declaration. Its entities and defaults are applied to what follows.
    Doctype(&'a Dtd),
    /// The end of the innermost open element.
    End,
    /// A piece of text or CDATA, with references and line ends resolved. A text node of any length
    /// comes in any number of pieces.
    Text(&'a str),
    /// A reference to an entity that is not declared. Where the DTD uses parameter entities, that
    /// is well-formed, and the reference has no text.
    UndeclaredEntity(&'a str),
    /// A piece of a comment.
    Comment {
        /// The piece.
        text: &'a str,
        /// Whether the comment ends with it.
        is_last: bool,
    },
    /// A piece of a processing instruction. The first piece is the target, and the rest its data.
    Instruction {
        /// The piece.
        text: &'a str,
        /// Whether the instruction ends with it.
        is_last: bool,
    },
}

/// A start tag.
#[derive(Debug, Clone, Copy)]
pub struct Element<'a> {
    texts: Texts<'a>,
    /// The element's own name, its attributes, and then its namespace declarations.
    names: &'a [Named],
    attributes: usize,
    offset: u64,
}

/// An attribute other than a namespace declaration.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute<'a> {
    /// As it is written, with any prefix.
    pub name: &'a str,
    /// Without the prefix.
    pub local_name: &'a str,
    /// Empty for no namespace.
    pub namespace: &'a str,
    /// Normalised, and with references resolved.
    pub value: &'a str,
}

impl<'a> Element<'a> {
    /// As it is written, with any prefix.
    pub fn name(&self) -> &'a str {
        self.texts.get(&self.names[0].name)
    }

    /// Without the prefix.
    pub fn local_name(&self) -> &'a str {
        &self.name()[self.names[0].local as usize..]
    }

    /// Empty for no namespace.
    pub fn namespace(&self) -> &'a str {
        self.texts.get(&self.names[0].namespace)
    }

    /// The offset of its `<`.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Its attributes, in order.
    pub fn attributes(&self) -> impl ExactSizeIterator<Item = Attribute<'a>> + use<'a> {
        let texts = self.texts;
        self.names[1..=self.attributes].iter().map(move |named| {
            let [name, namespace, value] =
                [&named.name, &named.namespace, &named.value].map(|span| texts.get(span));
            Attribute { name, local_name: &name[named.local as usize..], namespace, value }
        })
    }

    /// The prefixes that it binds, each with its URI. The default namespace has the empty prefix.
    pub fn declarations(&self) -> impl ExactSizeIterator<Item = (&'a str, &'a str)> + use<'a> {
        let texts = self.texts;
        self.names[1 + self.attributes..]
            .iter()
            .map(move |named| (texts.get(&named.name), texts.get(&named.namespace)))
    }
}

impl<'a> Reader<'a> {
    /// Reads a document in memory. Names and text are borrowed from it wherever they can be.
    pub fn from_slice(document: &'a [u8]) -> Self {
        Self::new(Supply::Slice(document, ""))
    }

    /// Reads a stream, in constant memory. It needs no buffer of its own.
    pub fn from_reader(reader: impl Read + 'a) -> Self {
        Self::new(Supply::Stream(Box::new(reader), String::new()))
    }

    /// Reads a message's body as a job would, in its part's encoding if it has one.
    pub(crate) fn of_message(
        body: impl Read + 'a,
        name: &'a str,
        forced: Option<Encoding>,
    ) -> Self {
        let sniffer = Sniffer { forced, is_strict: false };
        let mut reader = Self { name, sniffer, ..Self::from_reader(body) };
        reader.scanner.syntax.is_lenient = true;
        reader
    }

    /// Places an error of the caller's at `offset` of a stream, or as near as is still known.
    pub(crate) fn locate(&self, error: Error, offset: u64) -> Error {
        let view = View { bytes: &self.trail.carry, start: self.stretch.start };
        let window = Window { view, past: &self.trail.past, name: self.name };
        window.locate(error.at(offset.clamp(view.start, view.end())), &mut Position::default())
    }

    fn new(supply: Supply<'a>) -> Self {
        let scanner = Scanner::new(Limits::default(), Backend::default());
        Self {
            supply,
            scanner,
            trail: Trail::default(),
            stretch: 0..0,
            tape: Tape::default(),
            played: 0,
            name: "input",
            sniffer: Sniffer::STRICT,
            is_sniffed: false,
            ending: None,
        }
    }

    /// Replaces the default limits. A tag can be at most 512 MiB here.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.scanner.limits = Limits { tag: limits.tag.min(ASIDE as usize / 4), ..limits };
        self
    }

    /// Uses this vector back end, and not the fastest.
    #[must_use]
    pub fn backend(mut self, backend: Backend) -> Self {
        self.scanner.backend = backend;
        self
    }

    /// The next event, or `None` after the end or an error.
    #[inline(always)]
    pub fn next_event(&mut self) -> Result<Option<Event<'_>>> {
        while self.played == self.tape.events.len() {
            if let Some(ending) = &mut self.ending {
                return std::mem::replace(ending, Ok(())).map(|()| None);
            }
            self.ending = self.record().transpose();
        }
        let input = match &self.supply {
            Supply::Slice(_, text) => text,
            Supply::Stream(_, text) => text.as_str(),
        };
        let texts = Texts { input, side: &self.tape.side };
        self.played += 1;
        Ok(Some(match &self.tape.events[self.played - 1] {
            Recorded::Start { names, attributes, offset } => Event::Start(Element {
                texts,
                names: &self.tape.names[names.start as usize..names.end as usize],
                attributes: *attributes as usize,
                offset: *offset,
            }),
            Recorded::End => Event::End,
            Recorded::UndeclaredEntity(span) => Event::UndeclaredEntity(texts.get(span)),
            Recorded::Doctype(dtd) => Event::Doctype(dtd),
            Recorded::Text(span) => Event::Text(texts.get(span)),
            Recorded::Aside(Aside::Comment, span, is_last) => {
                Event::Comment { text: texts.get(span), is_last: *is_last }
            }
            Recorded::Aside(Aside::Instruction, span, is_last) => {
                Event::Instruction { text: texts.get(span), is_last: *is_last }
            }
        }))
    }

    /// Finds the encoding, and makes the supply UTF-8.
    fn sniff(&mut self) -> Result<()> {
        let reader = match std::mem::replace(&mut self.supply, Supply::Slice(&[], "")) {
            Supply::Slice(document, _)
                if Sniffer::STRICT.decide(document, "input")? == Encoding::Utf8 =>
            {
                self.supply = Supply::Slice(document, "");
                return Ok(());
            }
            Supply::Slice(document, _) => Box::new(document),
            Supply::Stream(reader, _) => reader,
        };
        let mut reader = Lookahead::new(reader);
        let reader: Box<dyn Read + 'a> = match reader.encoding(self.sniffer, self.name)? {
            Encoding::Utf8 => Box::new(reader),
            encoding => {
                let decoder = Decoder::new(Original::new(encoding, None));
                self.trail.past.original = Some(decoder.original.clone());
                Box::new(Transcoding::new(reader, decoder))
            }
        };
        self.supply = Supply::Stream(reader, String::new());
        Ok(())
    }

    /// Records the next stretch. `Some` means that it was the last.
    #[inline(never)]
    fn record(&mut self) -> Result<Option<()>> {
        if !std::mem::replace(&mut self.is_sniffed, true) {
            self.sniff()?;
        }
        let Self { supply, scanner, trail, stretch, tape, played, name, .. } = self;
        (*played, stretch.start) = (0, scanner.offset);
        tape.clear();
        // An unfinished token is scanned again with as much again behind it.
        let unfinished = (stretch.end - stretch.start) as usize;
        let (bytes, last) = match supply {
            Supply::Slice(document, _) => {
                let rest = &document[stretch.start as usize..];
                let length = rest.len().min(2 * unfinished + STRETCH);
                (&rest[..length], length == rest.len())
            }
            Supply::Stream(reader, _) => {
                let done = trail.carry.len() - unfinished;
                let mut carry = std::mem::take(&mut trail.carry);
                trail.pass(
                    View { bytes: &carry[..done], start: stretch.start - done as u64 },
                    None,
                    Overflow::LetGo(usize::MAX),
                )?;
                carry.drain(..done);
                let last = read_more(reader, &mut carry)?;
                trail.carry = carry;
                (&trail.carry[..], last)
            }
        };
        let view = View { bytes, start: stretch.start };
        stretch.end = view.end();
        tape.reserve(bytes.len().min(STRETCH));
        let scanned =
            scanner.scan(bytes, last, &mut Recorder { tape, input: View { bytes, start: 0 } });
        let window = Window { view, past: &trail.past, name };
        let window = match supply {
            Supply::Slice(document, text) => {
                *text = valid_start(&document[stretch.start as usize..stretch.end as usize]);
                Window { view: View { bytes: document, start: 0 }, ..window }
            }
            Supply::Stream(_, text) => {
                valid_start(bytes).clone_into(text);
                window
            }
        };
        scanned
            .map(|()| last.then_some(()))
            .map_err(|error| window.locate(error, &mut Position::default()))
    }
}

/// Reads once, or after a long unfinished token until `buffer` has doubled. Says if that was all.
fn read_more(reader: &mut dyn Read, buffer: &mut Vec<u8>) -> Result<bool, Error> {
    let start = buffer.len();
    if start > 256 {
        return Ok(reader.take(start.max(STRETCH) as u64).read_to_end(buffer)? == 0);
    }
    buffer.resize(start + STRETCH, 0);
    let length = loop {
        match reader.read(&mut buffer[start..]) {
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            read => break read?,
        }
    };
    buffer.truncate(start + length);
    Ok(length == 0)
}
