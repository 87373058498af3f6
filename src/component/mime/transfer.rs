//! Transfer encodings, a block at a time.

use std::io::{self, BufRead, Write};

use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, STANDARD};
use base64::{DecodeError, Engine, alphabet};
use mail_parser::decoders::quoted_printable::quoted_printable_decode_char;

use super::malformed;
use super::store::Store;
use crate::error::{Result, shown};

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
/// The bytes that make a line of 76 characters.
const LINE: usize = 57;
/// More white space than this is taken for content, even at the end of a line.
const MOST_PADDING: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Transfer {
    Plain,
    Base64,
    QuotedPrintable,
}

impl Transfer {
    pub fn named(name: Option<&str>) -> Result<Self> {
        let name = name.unwrap_or_default();
        match name.split(['(', ';']).next().unwrap_or_default().trim() {
            "" | "7bit" | "8bit" | "binary" => Ok(Self::Plain),
            "base64" => Ok(Self::Base64),
            "quoted-printable" => Ok(Self::QuotedPrintable),
            _ => Err(malformed(format!(
                "`{}` is no known transfer encoding",
                shown(name.as_bytes())
            ))),
        }
    }

    /// Unless a boundary proves the content `is_whole`, base64 must have its padding.
    pub fn decode(self, reader: &mut dyn BufRead, is_whole: bool, store: &mut Store) -> Result<()> {
        let mut carry = Vec::new();
        loop {
            let block = reader.fill_buf()?;
            let (length, out) = (block.len(), &mut store.pending);
            let is_last = length == 0;
            let done = match self {
                Self::Plain => {
                    out.extend_from_slice(block);
                    0
                }
                Self::Base64 => {
                    carry.extend(block.iter().filter(|byte| !byte.is_ascii_whitespace()));
                    if is_last && !is_whole && !carry.is_empty() {
                        return Err(cut_short());
                    }
                    let done = if is_last { carry.len() } else { carry.len() / 4 * 4 };
                    decode_base64(&carry[..done], out)?;
                    done
                }
                Self::QuotedPrintable => {
                    carry.extend_from_slice(block);
                    decode_quoted(&carry, is_last, out)
                }
            };
            carry.drain(..done);
            reader.consume(length);
            store.relieve()?;
            if is_last {
                return Ok(());
            }
        }
    }
}

fn cut_short() -> crate::error::Error {
    malformed("the base64 ends in the middle of a group").with_help("it may have been cut short")
}

fn decode_base64(mut text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    while !text.is_empty() {
        // Some senders pad each piece that they encode.
        let end =
            memchr::memchr(b'=', text).map_or(text.len(), |at| text.len().min(at / 4 * 4 + 4));
        LENIENT.decode_vec(&text[..end], out).map_err(|error| match error {
            DecodeError::InvalidByte(_, byte) => {
                malformed(format!("the base64 has a stray `{}`", byte.escape_ascii()))
            }
            _ => cut_short(),
        })?;
        text = &text[end..];
    }
    Ok(())
}

/// Decodes as much as cannot depend on what follows, and says how much that is. The libraries'
/// decoders need the whole text, and drop or refuse what RFC 2045 says to keep.
fn decode_quoted(text: &[u8], is_last: bool, out: &mut Vec<u8>) -> usize {
    let mut done = 0;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let end = [&b"\r\n"[..], b"\n"].into_iter().find(|end| line.ends_with(end));
        let body = &line[..line.len() - end.map_or(0, <[u8]>::len)];
        let is_open = end.is_none() && !is_last;
        let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\t') || is_open && **byte == b'\r';
        let most = MOST_PADDING + usize::from(is_open);
        let body =
            &body[..body.len() - body.iter().rev().take(most).take_while(is_padding).count()];
        if is_open {
            let escape = (body.len().saturating_sub(2)..body.len()).find(|&at| body[at] == b'=');
            let settled = &body[..escape.unwrap_or(body.len())];
            unescape(settled, out);
            return done + settled.len();
        }
        unescape(body.strip_suffix(b"=").unwrap_or(body), out);
        out.extend_from_slice(end.filter(|_| !body.ends_with(b"=")).unwrap_or_default());
        done += line.len();
    }
    done
}

fn unescape(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(b'=', text) {
        let digits = text[at + 1..].first_chunk();
        let byte = digits.and_then(|&[high, low]| quoted_printable_decode_char(high, low));
        out.extend_from_slice(&text[..at]);
        out.push(byte.unwrap_or(b'='));
        text = &text[at + if byte.is_some() { 3 } else { 1 }..];
    }
    out.extend_from_slice(text);
}

/// Writes base64 in lines, each with its CR LF.
pub(super) struct Base64Lines<'a> {
    out: &'a mut (dyn Write + Send),
    pending: Vec<u8>,
    lines: String,
}

impl<'a> Base64Lines<'a> {
    pub fn new(out: &'a mut (dyn Write + Send)) -> Self {
        Self { out, pending: Vec::new(), lines: String::new() }
    }

    fn encode(&mut self, length: usize) -> io::Result<()> {
        self.lines.clear();
        for line in self.pending.drain(..length).as_slice().chunks(LINE) {
            STANDARD.encode_string(line, &mut self.lines);
            self.lines.push_str("\r\n");
        }
        self.out.write_all(self.lines.as_bytes())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.encode(self.pending.len())
    }
}

impl Write for Base64Lines<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(1024 * LINE);
        self.pending.extend_from_slice(&bytes[..taken]);
        self.encode(self.pending.len() / LINE * LINE).map(|()| taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
