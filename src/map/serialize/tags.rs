//! Elements, with their attributes and namespace declarations.
//!
//! A start tag goes straight into the buffer, and is edited there if an attribute is replaced.

use std::io::Write;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::html::{self, BLOCK, HEAD, HTML, Traits, VERBATIM, VOID};
use super::state::{KnownScope, Level, Span, Unclosed};
use super::{FEW, Method, Serializer};
use crate::error::Result;
use crate::scan::XML_URI;
use crate::tags::name_in;
use crate::tree::{Name, Scope};
use crate::write;

/// The name's own prefix, unless Namespaces in XML forbids that.
#[inline(always)]
fn legal_prefix<'a>(name: &Name<'a>) -> &'a str {
    match name.prefix() {
        _ if name.uri.is_empty() => "",
        _ if name.uri == XML_URI => "xml",
        "xml" | "xmlns" => "",
        prefix => prefix,
    }
}

fn prefix_in(qualified: &[u8]) -> &[u8] {
    &qualified[..memchr::memchr(b':', qualified).unwrap_or(0)]
}

impl Serializer<'_> {
    /// Opens an element. `name` must stay alive until its [`end`](Self::end).
    #[inline]
    pub fn start(&mut self, name: Name<'_>) -> Result<()> {
        let is_root = self.state.outer.is_empty();
        if is_root {
            self.begin_root(name)?;
        }
        if self.state.method == Method::Text {
            self.enter(Level::default());
            return Ok(());
        }
        self.settings.encoding.require(name.qualified, "an element's name")?;
        self.close();
        let prefix = legal_prefix(&name);
        let mut level = Level {
            inherited: self.state.bindings.len(),
            in_force: self.state.current.in_force,
            ..Level::default()
        };
        if is_root || self.state.indents || !self.is_plain() {
            self.prepare(&name, &mut level)?;
        }
        self.enter(level);
        self.buffer.push(b'<');
        self.put_name(prefix, name.local());
        let scope = name.scope.identity();
        if scope != 0 && scope != level.in_force.0 {
            self.declare_scope(name.scope, prefix, name.uri)?;
        }
        if !self.state.bindings.binds(prefix, name.uri) {
            self.declare(prefix, name.uri)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn is_plain(&self) -> bool {
        self.state.method == Method::Xml && self.settings.cdata_elements.is_empty()
    }

    #[inline(always)]
    fn enter(&mut self, level: Level) {
        self.state.outer.push(std::mem::replace(&mut self.state.current, level));
        self.state.unclosed = Unclosed::StartTag;
        self.tag_at = self.buffer.len();
    }

    /// Finds how an element is to be written, and writes what goes before it.
    #[inline(never)]
    fn prepare(&mut self, name: &Name<'_>, level: &mut Level) -> Result<()> {
        let is_html = self.state.method == Method::Html;
        let is_listed = |(uri, local): &(String, String)| local == name.local() && uri == name.uri;
        if is_html && name.uri.is_empty() {
            level.html = Traits::of(name.local());
        } else {
            level.has_cdata = !is_html && self.settings.cdata_elements.iter().any(is_listed);
        }
        let is_root = self.state.outer.is_empty();
        let parent = self.state.current;
        let is_block = !is_html || is_root || level.html.has(BLOCK) || parent.html.has(HEAD);
        if self.state.indents {
            level.is_mixed = !is_block || level.html.has(VERBATIM) || parent.is_mixed && !is_root;
        }
        self.place_child(is_block);
        if is_root && !std::mem::replace(&mut self.state.has_root, true) {
            self.doctype(legal_prefix(name), name.local())?;
        }
        Ok(())
    }

    /// Declares what is not in force yet, but leaves the element's `own` prefix to `own_uri`.
    #[inline(never)]
    fn declare_scope(&mut self, scope: &Scope, own: &str, own_uri: &str) -> Result<()> {
        let known = self.state.current.in_force.0;
        let mut unknown = SmallVec::<[(&str, &str); FEW]>::new();
        let mut later = HashSet::new();
        let mut rest = scope;
        while let Some((prefix, uri, outer)) = rest.innermost().filter(|_| rest.identity() != known)
        {
            if unknown.iter().take(FEW).all(|(inner, _)| *inner != prefix)
                && (unknown.len() < FEW || later.insert(prefix))
            {
                unknown.push((prefix, uri));
            }
            rest = outer;
        }
        let mut is_whole = true;
        for &(prefix, uri) in unknown.iter().rev() {
            if prefix == own && uri != own_uri || uri.is_empty() && !prefix.is_empty() {
                is_whole = false;
            } else if !self.state.bindings.binds(prefix, uri) {
                self.declare(prefix, uri)?;
            }
        }
        self.state.current.in_force = KnownScope(if is_whole { scope.identity() } else { 0 });
        Ok(())
    }

    #[inline(never)]
    fn declare(&mut self, prefix: &str, uri: &str) -> Result<()> {
        self.settings.encoding.require(prefix, "a namespace prefix")?;
        self.put(&[if prefix.is_empty() { " xmlns" } else { " xmlns:" }, prefix]);
        self.put_value(uri);
        if prefix.is_empty() || self.state.bindings.find(prefix.as_bytes()).is_some() {
            self.state.current.in_force = KnownScope::default();
        }
        self.state.bindings.push(prefix, uri);
        Ok(())
    }

    /// Whether a start tag is open, with no child yet.
    #[inline]
    pub fn accepts_attributes(&self) -> bool {
        self.state.unclosed == Unclosed::StartTag
    }

    #[inline]
    fn writes_attributes(&self) -> bool {
        self.accepts_attributes() && self.state.method != Method::Text
    }

    /// Adds a namespace node, unless the tag already has another use for its prefix.
    pub fn namespace(&mut self, prefix: &str, uri: &str) -> Result<()> {
        let bindings = &self.state.bindings;
        if !self.writes_attributes() || uri.is_empty() || bindings.binds(prefix, uri) {
            return Ok(());
        }
        let (tag, wanted) = (&self.buffer[self.tag_at..], prefix.as_bytes());
        let uses = |span: &Span| prefix_in(&tag[span.start + 1..span.local_end]) == wanted;
        let is_taken = prefix_in(name_in(tag)) == wanted
            || bindings.find(wanted).is_some_and(|(at, _)| at >= self.state.current.inherited)
            || !prefix.is_empty() && self.state.attributes.iter().any(uses);
        if is_taken { Ok(()) } else { self.declare(prefix, uri) }
    }

    /// Adds an attribute, or replaces the one of the same expanded name.
    #[inline]
    pub fn attribute(&mut self, name: Name<'_>, value: &str) -> Result<()> {
        let local = name.local();
        // Section 7.1.3 lets an attribute named `xmlns` be left out.
        if !self.writes_attributes() || local == "xmlns" && name.uri.is_empty() {
            return Ok(());
        }
        self.settings.encoding.require(name.qualified, "an attribute's name")?;
        let start = if name.uri.is_empty() {
            self.buffer.push(b' ');
            self.buffer.len() - 1
        } else {
            self.put_attribute_prefix(&name, value)?
        };
        let local_at = self.buffer.len() - self.tag_at;
        self.buffer.extend_from_slice(local.as_bytes());
        if self.state.current.html.has(HTML) && name.uri.is_empty() {
            html::attribute_value(&mut self.buffer, self.settings.encoding, local, value);
        } else {
            self.put_value(value);
        }
        let (start, end) = (start - self.tag_at, self.buffer.len() - self.tag_at);
        let span = Span { start, local_at, local_end: local_at + local.len(), end };
        let mut earlier =
            self.state.attributes.iter().take(FEW).position(|span| self.is_named(span, &name));
        if earlier.is_none() && self.state.attributes.len() >= FEW {
            earlier = self.index_attribute(&name);
        }
        match earlier {
            Some(at) => self.replace_attribute(at, span),
            None => self.state.attributes.push(span),
        }
        Ok(())
    }

    /// Notes `name` as the next attribute's, or returns the position of the one that has it.
    #[cold]
    fn index_attribute(&mut self, name: &Name<'_>) -> Option<usize> {
        let (key, next) = ((name.local().into(), name.uri.into()), self.state.attributes.len());
        Some(*self.state.later_attributes.entry(key).or_insert(next)).filter(|&at| at != next)
    }

    /// Writes ` prefix:`, after its declaration if it needs one, and returns where it starts.
    #[inline(never)]
    fn put_attribute_prefix(&mut self, name: &Name<'_>, value: &str) -> Result<usize> {
        let mut other = SmallVec::<[u8; 32]>::new();
        let mut prefix = legal_prefix(name);
        let bindings = &self.state.bindings;
        // A prefix is never bound anew here, since names in this tag may rely on it.
        let is_free = |prefix: &[u8]| bindings.find(prefix).is_none();
        if prefix.is_empty() || !bindings.binds(prefix, name.uri) && !is_free(prefix.as_bytes()) {
            other.extend_from_slice(bindings.prefix_of(name.uri).unwrap_or_default().as_bytes());
            let mut number = 0;
            while other.is_empty() || number > 0 && !is_free(&other) {
                let mut room = [0; 24];
                let mut cursor = std::io::Cursor::new(&mut room[..]);
                write!(cursor, "ns{number}")?;
                other = SmallVec::from_slice(&cursor.get_ref()[..cursor.position() as usize]);
                number += 1;
            }
            prefix = str::from_utf8(&other).unwrap_or_default();
        }
        if !bindings.binds(prefix, name.uri) {
            self.declare(prefix, name.uri)?;
        }
        if self.state.indents && prefix == "xml" && name.local() == "space" && value == "preserve" {
            self.state.current.is_mixed = true;
        }
        let start = self.buffer.len();
        self.put(&[" ", prefix, ":"]);
        Ok(start)
    }

    #[inline(always)]
    fn is_named(&self, span: &Span, name: &Name<'_>) -> bool {
        let tag = &self.buffer[self.tag_at..];
        tag[span.local_at..span.local_end] == *name.local().as_bytes()
            && match &tag[span.start + 1..span.local_at] {
                [] => name.uri.is_empty(),
                b"xml:" => name.uri == XML_URI,
                [prefix @ .., _] => self
                    .state
                    .bindings
                    .find(prefix)
                    .is_some_and(|(_, uri)| uri == name.uri.as_bytes()),
            }
    }

    /// Moves `new`, which ends the tag, to the place of the attribute at `index`.
    #[inline(never)]
    fn replace_attribute(&mut self, index: usize, new: Span) {
        let spans = &mut self.state.attributes;
        let (old, length) = (spans[index], new.end - new.start);
        let moved = |span: Span, from: usize, to: usize| Span {
            start: span.start + to - from,
            local_at: span.local_at + to - from,
            local_end: span.local_end + to - from,
            end: span.end + to - from,
        };
        self.buffer[self.tag_at + old.end..].rotate_right(length);
        self.buffer.drain(self.tag_at + old.start..self.tag_at + old.end);
        spans[index] = moved(new, new.start, old.start);
        for span in &mut spans[index + 1..] {
            *span = moved(*span, old.end, old.start + length);
        }
    }

    /// Closes the element that was started with `name`.
    #[inline]
    pub fn end(&mut self, name: Name<'_>) -> Result<()> {
        if self.state.method == Method::Text {
            self.state.unclosed = Unclosed::Nothing;
        } else if self.accepts_attributes() && !self.state.current.html.has(HTML) {
            self.state.unclosed = Unclosed::Nothing;
            self.state.forget_attributes();
            self.buffer.extend_from_slice(b"/>");
        } else {
            self.close();
            let level = &self.state.current;
            if !level.html.has(VOID) {
                if level.ends_in_block && !level.is_mixed {
                    self.break_line(self.state.outer.len().saturating_sub(1));
                }
                self.buffer.extend_from_slice(b"</");
                self.put_name(legal_prefix(&name), name.local());
                self.buffer.push(b'>');
            }
        }
        self.state.bindings.truncate(self.state.current.inherited);
        self.state.current = self.state.outer.pop().unwrap_or_default();
        self.drain()
    }

    /// Ends a start tag or a CDATA section, if one is unclosed.
    #[inline(always)]
    pub(super) fn close(&mut self) {
        match std::mem::replace(&mut self.state.unclosed, Unclosed::Nothing) {
            Unclosed::Nothing => {}
            Unclosed::Section(_) => self.buffer.extend_from_slice(b"]]>"),
            Unclosed::StartTag => {
                self.state.forget_attributes();
                self.buffer.push(b'>');
                if self.state.current.html.has(HEAD) {
                    self.name_encoding();
                }
            }
        }
    }

    #[cold]
    fn name_encoding(&mut self) {
        let media_type = self.settings.media_type.as_deref().unwrap_or("text/html");
        let content = format!("{media_type}; charset={}", self.settings.encoding.name());
        self.place_child(true);
        self.put(&["<meta http-equiv=\"Content-Type\" content"]);
        self.put_value(&content);
        self.buffer.push(b'>');
    }

    #[inline(always)]
    pub(super) fn put_name(&mut self, prefix: &str, local: &str) {
        if !prefix.is_empty() {
            self.buffer.extend_from_slice(prefix.as_bytes());
            self.buffer.push(b':');
        }
        self.buffer.extend_from_slice(local.as_bytes());
    }

    #[inline(always)]
    fn put_value(&mut self, value: &str) {
        self.buffer.extend_from_slice(b"=\"");
        self.settings.encoding.write(&mut self.buffer, value, write::attribute_text);
        self.buffer.push(b'"');
    }
}
