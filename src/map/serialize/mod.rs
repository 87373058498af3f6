//! Result trees to bytes, by the xml, html and text methods (XSLT 1.0, section 16).

mod bindings;
mod content;
mod html;
mod prolog;
mod state;
mod tags;
#[cfg(test)]
mod tests;

use std::io::Write;

use state::State;

pub(crate) use crate::charset::Charset;
use crate::charset::Sink;
use crate::error::Result;

/// How much is gathered before it is written.
const BLOCK_SIZE: usize = 128 << 10;

/// A fork fails rather than hold more than this.
const LONGEST_FORK: usize = 4 << 20;

/// So many attributes or declarations are searched in turn, and any more are hashed.
const FEW: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Xml,
    Html,
    Text,
}

/// What `xsl:output` says.
#[derive(Debug, Clone, Default)]
pub(crate) struct Settings {
    /// Without one, it is html if the first element is `html`, and otherwise xml.
    pub method: Option<Method>,
    /// HTML 5 gets its DOCTYPE. XML is always written as 1.0, which section 16.1 allows.
    pub version: Option<String>,
    pub encoding: Charset,
    pub omit_declaration: Option<bool>,
    pub standalone: Option<bool>,
    pub doctype_public: Option<String>,
    pub doctype_system: Option<String>,
    /// URIs and local names.
    pub cdata_elements: Vec<(String, String)>,
    pub indent: Option<bool>,
    /// Spaces for each level. With none, indenting only breaks lines, as Xalan does.
    pub indent_width: u8,
    pub media_type: Option<String>,
}

/// What a finished result was like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Outline {
    pub method: Method,
    /// The elements at the top level.
    pub roots: u64,
    /// Whether the top level has text that is not blank.
    pub has_loose_text: bool,
}

impl Outline {
    /// What the result is, if it is not one element.
    pub fn misfit(&self) -> Option<String> {
        Some(match (self.method, self.roots, self.has_loose_text) {
            (Method::Xml, 1, false) => return None,
            (Method::Html, ..) => "HTML".to_owned(),
            (Method::Text, ..) | (_, 0, true) => "text".to_owned(),
            (_, 0, false) => "no element".to_owned(),
            (_, 1, true) => "text beside its element".to_owned(),
            (_, roots, _) => format!("{roots} elements"),
        })
    }
}

/// Two serializers in one posture answer the same events with the same bytes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Posture {
    state: State,
    tag: Vec<u8>,
}

/// Takes the nodes of a result in document order.
pub(crate) struct Serializer<'a> {
    settings: &'a Settings,
    /// A fork has none.
    sink: Option<Sink<'a>>,
    /// UTF-8, whatever the encoding.
    buffer: Vec<u8>,
    /// Where the latest start tag begins in `buffer`.
    tag_at: usize,
    state: State,
    roots: u64,
    has_loose_text: bool,
}

impl<'a> Serializer<'a> {
    pub fn new(settings: &'a Settings, out: &'a mut (dyn Write + Send)) -> Self {
        let sink = Some(Sink::new(settings.encoding, out));
        Self { sink, ..Self::unattached(settings, State::new(settings), Vec::with_capacity(4096)) }
    }

    fn unattached(settings: &'a Settings, state: State, buffer: Vec<u8>) -> Self {
        Self { settings, sink: None, buffer, tag_at: 0, state, roots: 0, has_loose_text: false }
    }

    /// Writes the rest, and flushes the writer.
    pub fn finish(mut self) -> Result<Outline> {
        self.begin(self.state.method, false)?;
        let document = self.state.current;
        if document.ends_in_block && !document.is_mixed && self.settings.indent != Some(false) {
            self.buffer.push(b'\n');
        }
        if let Some(sink) = &mut self.sink {
            sink.write(&self.buffer, true)?;
        }
        let Self { roots, has_loose_text, .. } = self;
        Ok(Outline { method: self.state.method, roots, has_loose_text })
    }

    pub fn posture(&self) -> Posture {
        Posture { state: self.state.detached(), tag: self.buffer[self.settled()..].to_vec() }
    }

    pub fn is_in(&self, posture: &Posture) -> bool {
        self.state == posture.state && self.buffer[self.settled()..] == posture.tag
    }

    /// A serializer that carries on from `posture`, and keeps its bytes in `spare`.
    pub fn fork(settings: &'a Settings, posture: &Posture, mut spare: Vec<u8>) -> Self {
        spare.clone_from(&posture.tag);
        Self::unattached(settings, posture.state.clone(), spare)
    }

    /// How many bytes wait to be written.
    pub fn buffered(&self) -> usize {
        self.buffer.len()
    }

    /// Takes over from a fork of the present posture, and returns its buffer, emptied.
    pub fn join(&mut self, mut fork: Serializer<'_>) -> Result<Vec<u8>> {
        // The fork has its own copy of an unclosed tag.
        self.buffer.truncate(self.settled());
        let (settled, tag) = fork.buffer.split_at(fork.settled());
        match &mut self.sink {
            Some(sink) if self.buffer.len() + settled.len() >= BLOCK_SIZE / 2 => {
                sink.write(&self.buffer, false)?;
                sink.write(settled, false)?;
                self.buffer.clear();
            }
            _ => self.buffer.extend_from_slice(settled),
        }
        self.tag_at = self.buffer.len();
        self.buffer.extend_from_slice(tag);
        self.state = fork.state;
        self.roots += fork.roots;
        self.has_loose_text |= fork.has_loose_text;
        fork.buffer.clear();
        Ok(fork.buffer)
    }

    /// How much of the buffer can no longer change.
    fn settled(&self) -> usize {
        if self.accepts_attributes() { self.tag_at } else { self.buffer.len() }
    }

    #[inline(always)]
    fn put(&mut self, parts: &[&str]) {
        for part in parts {
            self.buffer.extend_from_slice(part.as_bytes());
        }
    }

    /// Writes the buffer if it is full. No start tag may be unclosed.
    #[inline(always)]
    fn drain(&mut self) -> Result<()> {
        if self.buffer.len() < BLOCK_SIZE {
            return Ok(());
        }
        match &mut self.sink {
            Some(sink) => sink.write(&self.buffer, false).map(|()| self.buffer.clear()),
            None if self.buffer.len() > LONGEST_FORK => Err(super::stream::out_of_turn()),
            None => Ok(()),
        }
    }
}
