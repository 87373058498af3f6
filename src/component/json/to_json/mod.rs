//! XML to JSON, from the scanner's events.

use std::io::Write;
use std::ops::Range;

use super::scalar::{Scalar, write_string};
use super::shape::{Form, LOOSE, Member, Role, Shape, write_key};
use super::shelves::{Output, ShelfId};
use super::source::Source;
use super::tokens::too_long;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::limits::Limits;
use crate::scan::{
    Backend, BindingId, EndTag, Handler, Interest, Namespaces, Scanner, StartTag, is_space,
    offset_of,
};
use crate::schema::model::{TypeId, UriId};

mod attributes;
mod children;

/// An open element.
struct Frame<'s> {
    form: &'s Form,
    default: Option<&'s str>,
    offset: u64,
    /// Its local name and then its namespace, in `names`. The latter only if a wildcard needs it.
    name: Range<usize>,
    uri: Range<usize>,
    /// Where its own entries start in `seen`, `waiting` and the shelves.
    first_seen: usize,
    first_waiting: usize,
    mark: usize,
    /// The members before this one have had their turn.
    cursor: usize,
    /// The member whose array is open in the output.
    array: Option<usize>,
    /// Whether its `{` has been written, which comes with the first key.
    has_keys: bool,
    must_be_object: bool,
    has_children: bool,
    is_nil: bool,
    /// Whether it is being written to a shelf of its parent's.
    is_shelved: bool,
    text: Text,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Text {
    /// Only white space may come.
    Refused,
    /// A string is open in the output.
    Streamed,
    /// It gathers in `value`.
    Typed(Scalar),
    /// Children may come between its pieces.
    Mixed { shelf: Option<ShelfId>, is_blank: bool },
}

/// Elements of one name, which wait for their parent's end.
struct Waiting {
    /// In `names`.
    key: Range<usize>,
    member: Option<usize>,
    shelf: ShelfId,
    is_array: bool,
}

struct Converter<'s, 'w> {
    shape: &'s Shape,
    has_outer_object: bool,
    out: Output<'w>,
    frames: Vec<Frame<'s>>,
    /// For each member of each open element.
    seen: Vec<bool>,
    waiting: Vec<Waiting>,
    names: Vec<u8>,
    value: Vec<u8>,
    key: Vec<u8>,
    /// The latest namespace that was looked up.
    known_uri: Option<((u64, BindingId), Option<UriId>)>,
}

pub(super) fn convert(
    shape: &Shape,
    has_outer_object: bool,
    mut source: Source<'_>,
    writer: &mut dyn Write,
) -> Result<()> {
    let (frames, seen, waiting, names, value, key, known_uri) = Default::default();
    let out = Output::new(writer);
    let mut converter = Converter {
        shape,
        has_outer_object,
        out,
        frames,
        seen,
        waiting,
        names,
        value,
        key,
        known_uri,
    };
    let mut scanner = Scanner::new(Limits::default(), Backend::default());
    scanner.syntax.is_lenient = true;
    while !source.has_ended {
        source.advance((scanner.offset - source.start) as usize)?;
        let scanned = scanner.scan(source.window(), source.has_ended, &mut converter);
        scanned.map_err(|error| source.locate(error))?;
    }
    if has_outer_object {
        converter.out.put(b"}");
    }
    converter.out.flush()
}

impl Handler for Converter<'_, '_> {
    #[inline(always)]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        let uri = self.uri_id(tag.namespaces, tag.name().binding);
        if self.frames.is_empty() {
            return self.root(tag, uri).map(|()| Interest::Content);
        }
        let (member, is_shelved) = self.child(tag, uri)?;
        if let (Some(Member { scalar: Some(scalar), .. }), Some(text)) = (member, tag.leaf_text())
            && !(tag.has_attributes() || is_shelved || text.is_empty())
        {
            let written = scalar.write_json(text, &mut self.out.bytes);
            written.map_err(|expected| self.misfit_of(tag, is_not(text, expected)))?;
            return self.out.relieve().map(|()| Interest::Nothing);
        }
        let of_type = member.map_or(LOOSE, |member| member.of_type);
        let default = member.and_then(|member| member.default.as_deref());
        self.open(tag, of_type, default, is_shelved).map(|()| Interest::Content)
    }

    fn end(&mut self, _: &EndTag<'_>) -> Result<()> {
        let frame = self.frame();
        let (text, default, is_nil, offset) =
            (frame.text, frame.default, frame.is_nil, frame.offset);
        match text {
            Text::Refused if is_nil => {}
            Text::Refused => self.finish_children()?,
            Text::Streamed => self.out.put(b"\""),
            Text::Typed(scalar) => {
                let default = default.filter(|_| self.value.is_empty());
                let value = default.map_or(&self.value[..], str::as_bytes);
                let written = scalar.write_json(value, &mut self.out.bytes);
                written.map_err(|expected| self.misfit(offset, "", is_not(value, expected)))?;
            }
            Text::Mixed { shelf, is_blank } => self.finish_mixed(shelf, is_blank)?,
        }
        let frame = self.frame();
        let (name, first_seen, mark) = (frame.name.start, frame.first_seen, frame.mark);
        let (has_keys, is_shelved) = (frame.has_keys, frame.is_shelved);
        if has_keys {
            self.out.put(b"}");
        } else if frame.must_be_object && !is_nil {
            self.out.put(b"{}");
        }
        self.frames.pop();
        self.names.truncate(name);
        self.seen.truncate(first_seen);
        self.out.release(mark);
        if is_shelved { self.out.leave() } else { self.out.relieve() }
    }

    #[inline(always)]
    fn wants_text(&self) -> bool {
        true
    }

    fn text(&mut self, text: &[u8], order: u64) -> Result<()> {
        let Some(frame) = self.frames.last_mut() else { return Ok(()) };
        let is_all_space = || text.iter().all(|&byte| is_space(byte));
        match &mut frame.text {
            Text::Refused if is_all_space() => Ok(()),
            Text::Refused => {
                let message = "there is text here, which the schema or `xsi:nil` rules out";
                Err(self.misfit(offset_of(order), "", message.to_owned()))
            }
            Text::Streamed => write_piece(text, &mut self.out),
            Text::Typed(_) if self.value.len() > Limits::default().name => {
                Err(too_long("number or boolean").at(offset_of(order)))
            }
            Text::Typed(_) => {
                self.value.extend_from_slice(text);
                Ok(())
            }
            Text::Mixed { shelf, is_blank } => {
                *is_blank = *is_blank && is_all_space();
                let shelf = *shelf.get_or_insert_with(|| self.out.new_shelf());
                self.out.enter(shelf);
                write_piece(text, &mut self.out)?;
                self.out.leave()
            }
        }
    }
}

impl<'s> Converter<'s, '_> {
    #[inline(always)]
    fn frame(&mut self) -> &mut Frame<'s> {
        self.frames.last_mut().expect("an element is open")
    }

    #[inline(always)]
    fn uri_id(&mut self, namespaces: &Namespaces, binding: BindingId) -> Option<UriId> {
        let state = (namespaces.generation(), binding);
        match self.known_uri {
            Some((known, id)) if known == state => id,
            _ => self.known_uri.insert((state, self.shape.uri_id(namespaces.uri(binding)))).1,
        }
    }

    #[cold]
    fn root(&mut self, tag: &StartTag<'_>, uri: Option<UriId>) -> Result<()> {
        let local = tag.name().local();
        let declared = uri.and_then(|uri| self.shape.global(uri, local));
        if declared.is_none() && self.shape.schema.is_some() {
            return Err(self.misfit_of(tag, format!("the schema has no root {}", described(tag))));
        }
        if self.has_outer_object {
            self.out.put(b"{");
            write_string(local, &mut self.out.bytes);
            self.out.put(b":");
        }
        self.open(tag, declared.map_or(LOOSE, |root| root.of_type), None, false)
    }

    /// Starts the value of an element.
    fn open(
        &mut self,
        tag: &StartTag<'_>,
        declared: TypeId,
        default: Option<&'s str>,
        is_shelved: bool,
    ) -> Result<()> {
        let marks = self.marks(tag, declared)?;
        let of_type = marks.of_type.as_ref().map_or(declared, |(of_type, _)| *of_type);
        let form = self.shape.form(of_type);
        let name = self.keep(tag.name().local());
        let uri = form.any.map_or(0..0, |_| self.keep(tag.namespaces.uri(tag.name().binding)));
        let is_mixed = form.members.last().is_some_and(|last| last.role != Role::Text);
        self.frames.push(Frame {
            form,
            default,
            offset: tag.offset(),
            name,
            uri,
            first_seen: self.seen.len(),
            first_waiting: self.waiting.len(),
            mark: self.out.mark(),
            cursor: form.attributes,
            array: None,
            has_keys: false,
            must_be_object: form.simple.is_none() && of_type != LOOSE,
            has_children: false,
            is_nil: marks.is_nil,
            is_shelved,
            text: Text::Refused,
        });
        self.seen.resize(self.seen.len() + form.members.len(), false);
        if tag.has_attributes() {
            self.attributes(tag, marks.of_type.as_ref().map(|(_, name)| &name[..]))?;
        }
        let has_keys = self.frame().has_keys;
        self.frame().text = match form.text {
            _ if marks.is_nil => {
                self.out.put(if has_keys { b",\"#text\":null" } else { b"null" });
                Text::Refused
            }
            None => Text::Refused,
            Some(_) if is_mixed => Text::Mixed { shelf: None, is_blank: true },
            Some(scalar) => {
                if has_keys || form.simple.is_none() {
                    self.put_label(b"\"#text\":");
                }
                self.value.clear();
                self.out.bytes.extend((scalar == Scalar::Text).then_some(b'"'));
                if scalar == Scalar::Text { Text::Streamed } else { Text::Typed(scalar) }
            }
        };
        Ok(())
    }

    fn finish_mixed(&mut self, shelf: Option<ShelfId>, is_blank: bool) -> Result<()> {
        self.finish_children()?;
        let frame = self.frame();
        let is_object = frame.has_keys || frame.must_be_object;
        if is_object && (shelf.is_none() || is_blank && frame.has_children) {
            shelf.into_iter().for_each(|shelf| self.out.discard(shelf));
            return Ok(());
        }
        if is_object {
            self.put_label(b"\"#text\":");
        }
        self.out.put(b"\"");
        shelf.into_iter().try_for_each(|shelf| self.out.take(shelf))?;
        self.out.put(b"\"");
        Ok(())
    }

    #[inline(always)]
    fn keep(&mut self, bytes: &[u8]) -> Range<usize> {
        self.names.extend_from_slice(bytes);
        self.names.len() - bytes.len()..self.names.len()
    }

    /// Writes what comes before a key of the innermost element.
    #[inline(always)]
    fn put_label(&mut self, label: &[u8]) {
        let frame = self.frames.last_mut().expect("an element is open");
        if frame.array.take().is_some() {
            self.out.bytes.push(b']');
        }
        self.out.bytes.push(if frame.has_keys { b',' } else { b'{' });
        frame.has_keys = true;
        self.out.put(label);
    }

    /// Puts in `key` that of a name which no schema declares.
    fn make_key(&mut self, role: Role, uri: Option<&[u8]>, local: &[u8]) {
        self.key.clear();
        write_key(role, uri, local, &mut self.key);
    }

    #[cold]
    fn misfit_of(&self, tag: &StartTag<'_>, message: String) -> Error {
        self.misfit(tag.offset(), &format!("/{}", shown(tag.name().local())), message)
    }

    /// `step` leads on from the innermost open element.
    #[cold]
    fn misfit(&self, offset: u64, step: &str, message: String) -> Error {
        let name = |frame: &Frame<'_>| format!("/{}", shown(&self.names[frame.name.clone()]));
        let path: String = self.frames.iter().map(name).collect();
        Error::new(ErrorKind::Invalid, format!("{path}{step}: {message}")).at(offset)
    }
}

/// Writes a piece of a string, without quotes.
fn write_piece(text: &[u8], out: &mut Output<'_>) -> Result<()> {
    let start = out.bytes.len();
    write_string(text, &mut out.bytes);
    out.bytes.pop();
    out.bytes.remove(start);
    out.relieve()
}

#[cold]
fn is_not(text: &[u8], expected: &str) -> String {
    format!("\"{}\" is not {expected}", shown(text))
}

#[cold]
fn described(tag: &StartTag<'_>) -> String {
    match (shown(tag.name().local()), tag.namespaces.uri(tag.name().binding)) {
        (local, b"") => format!("`{local}` in no namespace"),
        (local, uri) => format!("`{local}` in the namespace {}", shown(uri)),
    }
}
