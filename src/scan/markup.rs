//! Every token that the hot loop leaves: comments, CDATA, instructions, references.

use memchr::memchr_iter;

use super::content::lines;
use super::handler::{Aside, Handler};
use super::lexer::{Halt, Lexed, Lexer, Reference};
use super::{Mode, Scanner};
use crate::error::Error;

impl Scanner {
    /// Reads one token, or one piece of a long one.
    pub(super) fn markup<H: Handler>(
        &mut self,
        lexer: &mut Lexer<'_>,
        handler: &mut H,
    ) -> Lexed<()> {
        let mode = self.state.mode;
        match mode {
            Mode::Start => self.start_of_input(lexer)?,
            Mode::Between if self.state.open.depth == 0 && self.outside_root(lexer, handler)? => {}
            Mode::Between if lexer.peek()? == b'<' => self.angle_bracket(lexer, handler)?,
            Mode::Between => self.in_text(lexer, handler)?,
            Mode::Comment => self.section(lexer, b"--", Some(Aside::Comment), handler)?,
            Mode::Instruction => self.section(lexer, b"?>", Some(Aside::Instruction), handler)?,
            Mode::Cdata => self.section(lexer, b"]]>", None, handler)?,
        }
        Ok(())
    }

    fn angle_bracket<H: Handler>(&mut self, lexer: &mut Lexer<'_>, handler: &mut H) -> Lexed<()> {
        let start = lexer.at;
        match lexer.bytes.get(start + 1).ok_or(Halt::Starved)? {
            b'/' => return self.end_tag(lexer, handler),
            b'?' => return self.instruction(lexer, handler),
            b'!' => {}
            _ => return self.start_tag(lexer, handler),
        }
        if lexer.take("<!--")? {
            self.state.mode = Mode::Comment;
            self.start_aside(lexer, start, handler)?;
        } else if lexer.take("<![CDATA[")? {
            if self.state.open.depth == 0 {
                return Err(
                    lexer.fail(start, "a CDATA section is not allowed outside the root element")
                );
            }
            self.state.mode = Mode::Cdata;
        } else if lexer.take("<!DOCTYPE")? {
            self.doctype(lexer, start, handler)?;
        } else {
            return Err(
                lexer.fail(start, "`<!` must start a comment, a CDATA section or a DOCTYPE")
            );
        }
        Ok(())
    }

    fn in_text<H: Handler>(&mut self, lexer: &mut Lexer<'_>, handler: &mut H) -> Lexed<()> {
        let start = lexer.at;
        if lexer.take("]]>")? {
            let error = Error::malformed(lexer.offset(start), "`]]>` is not allowed in text");
            return Err(error.with_help("it is written `]]&gt;`").into());
        }
        if lexer.peek()? != b'&' {
            // A `]` or CR that the hot loop could not see past: it waits for the next block.
            return Err(Halt::Starved);
        }
        match lexer.reference()? {
            Reference::Character(c) if self.state.hears_text(handler) => {
                Ok(handler.text(c.encode_utf8(&mut [0; 4]).as_bytes(), self.order(lexer, start))?)
            }
            Reference::Character(_) => Ok(()),
            Reference::Entity(name) => {
                Ok(self.expand(lexer, start, &lexer.bytes[name], handler)?)
            }
        }
    }

    fn instruction<H: Handler>(&mut self, lexer: &mut Lexer<'_>, handler: &mut H) -> Lexed<()> {
        let start = lexer.at;
        lexer.at += 2;
        let (target, is_over) = lexer.instruction_target()?;
        if !is_over {
            self.state.mode = Mode::Instruction;
        }
        self.start_aside(lexer, start, handler)?;
        if self.state.hears_text(handler) {
            handler.aside(Aside::Instruction, target, is_over)?;
        }
        Ok(())
    }

    fn start_aside<H: Handler>(
        &mut self,
        lexer: &Lexer<'_>,
        at: usize,
        handler: &mut H,
    ) -> Lexed<()> {
        self.count_nodes(1)?;
        if self.state.hears_text(handler) {
            handler.aside_at(self.order(lexer, at));
        }
        Ok(self.count_nodes(1)?)
    }

    /// Reads as much of a comment, instruction or CDATA section as there is.
    fn section<H: Handler>(
        &mut self,
        lexer: &mut Lexer<'_>,
        closer: &[u8],
        aside: Option<Aside>,
        handler: &mut H,
    ) -> Lexed<()> {
        let rest = &lexer.bytes[lexer.at..];
        let may_close = |&at: &usize| rest[at..].iter().zip(closer).all(|(a, b)| a == b);
        let length = memchr_iter(closer[0], rest)
            .find(may_close)
            .unwrap_or(rest.len() - usize::from(rest.ends_with(b"\r")));
        let hears = self.state.hears_text(handler);
        if length > 0 {
            let mut report = |piece: &[u8], order| match aside {
                Some(kind) => handler.aside(kind, piece, false),
                None => handler.text(piece, order),
            };
            match self.inside {
                _ if !hears => {}
                // In an entity, a CR can only have come from a reference.
                Some(_) => report(&rest[..length], self.order(lexer, lexer.at))?,
                None => lines(&rest[..length], lexer.offset(lexer.at), &mut report)?,
            }
            lexer.at += length;
            return Ok(());
        }
        if !rest.starts_with(closer) {
            return Err(Halt::Starved);
        }
        lexer.at += closer.len();
        if aside == Some(Aside::Comment) && !lexer.take(">")? {
            return Err(lexer.fail(lexer.at - 2, "`--` is not allowed inside a comment"));
        }
        self.state.mode = Mode::Between;
        self.count_nodes(usize::from(aside.is_some()))?;
        match aside {
            Some(kind) if hears => Ok(handler.aside(kind, &[], true)?),
            _ => Ok(()),
        }
    }
}
