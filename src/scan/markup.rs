//! Every token that the hot loop leaves: comments, CDATA, instructions, references, the prolog.

use memchr::memchr_iter;

use super::chars::is_space;
use super::content::lines;
use super::handler::{Aside, Handler};
use super::lexer::{Halt, Lexed, Lexer, Reference};
use super::{Mode, Scanner, declaration};
use crate::error::{Error, shown};

impl Scanner {
    /// Reads one token, or one piece of a long one, and returns the position after it.
    pub(super) fn markup<H: Handler>(
        &mut self,
        bytes: &[u8],
        at: usize,
        handler: &mut H,
    ) -> Lexed<usize> {
        let limits = self.limits;
        let lexer = &mut Lexer { bytes, at, base: self.offset, limits: &limits };
        match self.state.mode {
            Mode::Start => {
                declaration::read(lexer)?;
                self.state.mode = Mode::Between;
            }
            Mode::Between if lexer.peek()? == b'<' => self.angle_bracket(lexer, handler)?,
            Mode::Between if self.state.open.depth == 0 => self.outside_root(lexer)?,
            Mode::Between => self.in_text(lexer, handler)?,
            Mode::Comment => self.section(lexer, b"--", Some(Aside::Comment), handler)?,
            Mode::Instruction => self.section(lexer, b"?>", Some(Aside::Instruction), handler)?,
            Mode::Cdata => self.section(lexer, b"]]>", None, handler)?,
        }
        Ok(lexer.at)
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
        } else if lexer.take("<![CDATA[")? {
            if self.state.open.depth == 0 {
                return Err(
                    lexer.fail(start, "a CDATA section is not allowed outside the root element")
                );
            }
            self.state.mode = Mode::Cdata;
        } else if lexer.take("<!DOCTYPE")? {
            return Err(lexer.fail(start, "documents with a DOCTYPE are not read"));
        } else {
            return Err(
                lexer.fail(start, "`<!` must start a comment, a CDATA section or a DOCTYPE")
            );
        }
        Ok(())
    }

    fn outside_root(&mut self, lexer: &mut Lexer<'_>) -> Lexed<()> {
        let spaces = lexer.bytes[lexer.at..].iter().take_while(|&&byte| is_space(byte)).count();
        if spaces == 0 {
            let side = if self.state.seen_root { "after" } else { "before" };
            return Err(
                lexer.fail(lexer.at, format!("text is not allowed {side} the root element"))
            );
        }
        lexer.at += spaces;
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
                Ok(handler.text(c.encode_utf8(&mut [0; 4]).as_bytes(), lexer.offset(start))?)
            }
            Reference::Character(_) => Ok(()),
            Reference::Entity(name) => Err(undeclared(lexer, name)),
        }
    }

    fn instruction<H: Handler>(&mut self, lexer: &mut Lexer<'_>, handler: &mut H) -> Lexed<()> {
        let start = lexer.at;
        lexer.at += 2;
        let target = &lexer.bytes[lexer.name("the target of a processing instruction")?];
        if target.eq_ignore_ascii_case(b"xml") {
            let message = "the XML declaration must be `<?xml `, at the very start of the document";
            return Err(lexer.fail(start, message));
        }
        let is_over = lexer.take("?>")?;
        if !is_over {
            if !lexer.spaces()? {
                return Err(lexer.expected("white space or `?>` after the target"));
            }
            self.state.mode = Mode::Instruction;
        }
        if self.state.hears_text(handler) {
            handler.aside(Aside::Instruction, target, is_over)?;
        }
        Ok(())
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
            if hears {
                lines(&rest[..length], lexer.offset(lexer.at), &mut |piece, offset| match aside {
                    Some(kind) => handler.aside(kind, piece, false),
                    None => handler.text(piece, offset),
                })?;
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
        match aside {
            Some(kind) if hears => Ok(handler.aside(kind, &[], true)?),
            _ => Ok(()),
        }
    }
}

#[cold]
pub(super) fn undeclared(lexer: &Lexer<'_>, name: std::ops::Range<usize>) -> Halt {
    let message = format!("the entity `&{};` is not declared", shown(&lexer.bytes[name.clone()]));
    let help = "XML itself knows only &amp; &lt; &gt; &quot; &apos; and numbers such as &#160;";
    Error::malformed(lexer.offset(name.start - 1), message).with_help(help).into()
}
