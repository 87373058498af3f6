//! Text, comments and processing instructions, and the white space between nodes.

use super::html::SCRIPT;
use super::prolog::{Kind, is_blank};
use super::state::Unclosed;
use super::{BLOCK_SIZE, Method, Serializer};
use crate::charset::reference;
use crate::error::{Error, ErrorKind, Result};
use crate::write;

/// Deeper elements are indented no further, so that the result stays linear in the input.
const DEEPEST_INDENT: usize = 64;

impl Serializer<'_> {
    /// Writes a piece of a text node. Where the node is cut makes no difference.
    #[inline]
    pub fn text(&mut self, text: &str) -> Result<()> {
        let state = &mut self.state;
        if state.method == Method::Text
            || state.current.has_cdata
            || state.current.html.has(SCRIPT)
            || state.outer.is_empty()
            || !(1..=BLOCK_SIZE).contains(&text.len())
        {
            return self.any_text(text, false);
        }
        state.current.is_mixed |= state.indents;
        self.close();
        self.settings.encoding.write(&mut self.buffer, text, write::text);
        self.drain()
    }

    /// Writes text with output escaping disabled.
    pub fn raw_text(&mut self, text: &str) -> Result<()> {
        self.any_text(text, true)
    }

    #[inline(never)]
    fn any_text(&mut self, mut text: &str, is_raw: bool) -> Result<()> {
        let kind = if is_raw { Kind::RawText } else { Kind::Text };
        if text.is_empty() || self.state.prolog.is_some() && self.put_off(kind, text)? {
            return Ok(());
        }
        let is_loose = self.state.outer.is_empty();
        self.has_loose_text = self.has_loose_text || is_loose && !is_blank(text);
        self.state.current.is_mixed |= self.state.indents || is_loose;
        while !text.is_empty() {
            let cut = (BLOCK_SIZE..text.len()).find(|&at| text.is_char_boundary(at));
            let (piece, rest) = text.split_at(cut.unwrap_or(text.len()));
            self.put_piece(piece, is_raw)?;
            self.drain()?;
            text = rest;
        }
        Ok(())
    }

    fn put_piece(&mut self, text: &str, is_raw: bool) -> Result<()> {
        let charset = self.settings.encoding;
        if self.state.method == Method::Text {
            charset.require(text, "the text")?;
            self.state.unclosed = Unclosed::Nothing;
            self.put(&[text]);
        } else if self.state.current.has_cdata && !is_raw {
            self.put_cdata(text);
        } else {
            self.close();
            if self.state.current.html.has(SCRIPT) {
                charset.require(text, "a script or style element")?;
                self.put(&[text]);
            } else if is_raw {
                // Section 16.4: what the encoding cannot carry is escaped all the same.
                charset.write(&mut self.buffer, text, Vec::extend_from_slice);
            } else {
                charset.write(&mut self.buffer, text, write::text);
            }
        }
        Ok(())
    }

    fn put_cdata(&mut self, text: &str) {
        for c in text.chars() {
            if c == '\r' || !self.settings.encoding.carries(c) {
                self.close();
                reference(&mut self.buffer, c);
                continue;
            }
            let brackets = match self.state.unclosed {
                Unclosed::Section(brackets) if brackets < 2 || c != '>' => brackets,
                _ => {
                    self.close();
                    self.put(&["<![CDATA["]);
                    0
                }
            };
            self.state.unclosed = Unclosed::Section(if c == ']' { 2.min(brackets + 1) } else { 0 });
            match u8::try_from(c) {
                Ok(byte @ ..0x80) => self.buffer.push(byte),
                _ => self.put(&[c.encode_utf8(&mut [0; 4])]),
            }
        }
    }

    /// Writes a comment, with a space after each `-` that may not stand where it does.
    pub fn comment(&mut self, text: &str) -> Result<()> {
        if self.state.prolog.is_some() && self.put_off(Kind::Comment, text)? || !self.place_aside()
        {
            return Ok(());
        }
        self.settings.encoding.require(text, "a comment")?;
        self.put(&["<!--"]);
        self.put_apart(text, b'-', |next| matches!(next, None | Some(b'-')));
        self.put(&["-->"]);
        self.drain()
    }

    /// Writes a processing instruction, with a space inside each `?>`.
    pub fn instruction(&mut self, target: &str, data: &str) -> Result<()> {
        let kind = || Kind::Instruction { target: target.to_owned() };
        if self.state.prolog.is_some() && self.put_off(kind(), data)? || !self.place_aside() {
            return Ok(());
        }
        let is_html = self.state.method == Method::Html;
        if is_html && data.contains('>') {
            let message =
                format!("the processing instruction `{target}` holds `>`, which ends it in HTML");
            return Err(Error::new(ErrorKind::Record, message));
        }
        self.settings.encoding.require(target, "a processing instruction")?;
        self.settings.encoding.require(data, "a processing instruction")?;
        self.put(&["<?", target, if data.is_empty() { "" } else { " " }]);
        self.put_apart(data, b'?', |next| next == Some(b'>'));
        self.put(&[if is_html { ">" } else { "?>" }]);
        self.drain()
    }

    /// Writes `text` with a space after each `mark` that `clashes` with the byte after it.
    fn put_apart(&mut self, text: &str, mark: u8, clashes: impl Fn(Option<u8>) -> bool) {
        let mut done = 0;
        for end in memchr::memchr_iter(mark, text.as_bytes()).map(|at| at + 1) {
            if clashes(text.as_bytes().get(end).copied()) {
                self.put(&[&text[done..end], " "]);
                done = end;
            }
        }
        self.put(&[&text[done..]]);
    }

    /// Prepares for a comment or a processing instruction. Returns whether the method writes them.
    fn place_aside(&mut self) -> bool {
        if self.state.method == Method::Text {
            self.state.unclosed = Unclosed::Nothing;
            return false;
        }
        self.close();
        self.place_child(self.state.method == Method::Xml || self.state.outer.is_empty());
        true
    }

    /// Starts a line for a child that is not text, if that is wanted and safe.
    pub(super) fn place_child(&mut self, is_block: bool) {
        let (depth, parent) = (self.state.outer.len(), self.state.current);
        if self.state.indents || depth == 0 {
            self.state.current.ends_in_block = is_block;
        }
        if self.state.indents && is_block && !parent.is_mixed && (depth > 0 || parent.ends_in_block)
        {
            self.break_line(depth);
        }
    }

    #[inline(never)]
    pub(super) fn break_line(&mut self, depth: usize) {
        self.buffer.push(b'\n');
        let width = depth.min(DEEPEST_INDENT) * usize::from(self.settings.indent_width);
        self.buffer.resize(self.buffer.len() + width, b' ');
    }
}
