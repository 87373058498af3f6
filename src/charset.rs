//! Output encodings. Everything is written as UTF-8 first, and converted on its way out.

use std::io::Write;

use encoding_rs::{DecoderResult, Encoder, EncoderResult, UTF_16BE, UTF_16LE};

use crate::error::{Error, ErrorKind, Result};
use crate::input::Encoding;

/// An encoding that results can be written in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Charset(Form);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Form {
    #[default]
    Utf8,
    /// Little-endian, after a byte order mark.
    Utf16,
    Utf16Le,
    Utf16Be,
    Ascii,
    Latin1,
    Legacy(&'static encoding_rs::Encoding),
}

impl Charset {
    pub fn named(label: &str) -> Result<Self> {
        match label.trim().eq_ignore_ascii_case("UTF-16LE") {
            true => Ok(Self(Form::Utf16Le)),
            false => Encoding::named(label).map(Self::of),
        }
    }

    pub fn of(encoding: Encoding) -> Self {
        Self(match encoding {
            Encoding::Utf8 => Form::Utf8,
            Encoding::Ascii => Form::Ascii,
            Encoding::Latin1 => Form::Latin1,
            Encoding::Other(other) if other == UTF_16LE => Form::Utf16,
            Encoding::Other(other) if other == UTF_16BE => Form::Utf16Be,
            Encoding::Other(other) => Form::Legacy(other),
        })
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Form::Utf8 => Encoding::Utf8.name(),
            Form::Utf16 => "UTF-16",
            Form::Utf16Le => UTF_16LE.name(),
            Form::Utf16Be => UTF_16BE.name(),
            Form::Ascii => Encoding::Ascii.name(),
            Form::Latin1 => Encoding::Latin1.name(),
            Form::Legacy(legacy) => legacy.name(),
        }
    }

    #[inline]
    fn surely_carries(self, text: &str) -> bool {
        matches!(self.0, Form::Utf8 | Form::Utf16 | Form::Utf16Le | Form::Utf16Be)
            || text.is_ascii()
    }

    pub fn carries(self, c: char) -> bool {
        match self.0 {
            _ if c.is_ascii() => true,
            Form::Ascii => false,
            Form::Latin1 => c <= '\u{FF}',
            Form::Legacy(legacy) => survives(legacy, c),
            _ => true,
        }
    }

    /// The first character of `text` that it cannot carry.
    #[inline]
    pub fn misfit_in(self, text: &str) -> Option<char> {
        if self.surely_carries(text) { None } else { text.chars().find(|&c| !self.carries(c)) }
    }

    /// How many bytes `c` takes, if it is carried.
    #[cfg(feature = "flat")]
    pub fn length_of(self, c: char) -> usize {
        match self.0 {
            Form::Utf8 => c.len_utf8(),
            Form::Utf16 | Form::Utf16Le | Form::Utf16Be => 2 * c.len_utf16(),
            Form::Legacy(legacy) if !c.is_ascii() && !legacy.is_single_byte() => {
                let (mut text, mut bytes) = ([0; 4], [0; 16]);
                let text = c.encode_utf8(&mut text);
                legacy.new_encoder().encode_from_utf8_without_replacement(text, &mut bytes, true).2
            }
            _ => 1,
        }
    }

    /// Refuses `text` if it needs a character reference, which `place` does not allow.
    #[inline]
    pub(crate) fn require(self, text: &str, place: &str) -> Result<()> {
        self.misfit_in(text).map_or(Ok(()), |c| Err(self.refusal(c, place)))
    }

    #[cold]
    fn refusal(self, c: char, place: &str) -> Error {
        let (code, name) = (u32::from(c), self.name());
        let message = format!("{place} holds U+{code:04X}, which {name} cannot carry");
        Error::new(ErrorKind::Record, message)
            .with_help("<xsl:output encoding=\"UTF-8\"/> carries every character")
    }

    /// Writes `text` through `escape`, but for the characters that need a reference.
    #[inline(always)]
    pub(crate) fn write(self, out: &mut Vec<u8>, text: &str, escape: impl Fn(&mut Vec<u8>, &[u8])) {
        if self.surely_carries(text) {
            escape(out, text.as_bytes());
        } else {
            self.write_each(out, text, &escape);
        }
    }

    #[inline(never)]
    fn write_each(self, out: &mut Vec<u8>, text: &str, escape: &dyn Fn(&mut Vec<u8>, &[u8])) {
        let mut done = 0;
        for (at, c) in text.char_indices().filter(|&(_, c)| !self.carries(c)) {
            escape(out, &text.as_bytes()[done..at]);
            reference(out, c);
            done = at + c.len_utf8();
        }
        escape(out, &text.as_bytes()[done..]);
    }
}

pub(crate) fn reference(out: &mut Vec<u8>, c: char) {
    // Writing to a vector cannot fail.
    let _ = write!(out, "&#{};", u32::from(c));
}

/// A writer that takes UTF-8, in whole characters that its encoding carries.
pub(crate) struct Sink<'a> {
    out: &'a mut (dyn Write + Send),
    converter: Converter,
}

impl<'a> Sink<'a> {
    pub fn new(charset: Charset, out: &'a mut (dyn Write + Send)) -> Self {
        Self { out, converter: Converter::new(charset) }
    }

    pub fn write(&mut self, utf8: &[u8], is_last: bool) -> Result<()> {
        let written = self.out.write_all(self.converter.encode(utf8, is_last)?);
        let flushed = written.and_then(|()| if is_last { self.out.flush() } else { Ok(()) });
        flushed.map_err(|error| Error::io("write the result", error))
    }
}

/// Whether `c` reads back as itself. Some encoders substitute: Shift_JIS writes `¥` as `\`.
fn survives(encoding: &'static encoding_rs::Encoding, c: char) -> bool {
    let (mut text, mut bytes, mut again) = ([0; 4], [0; 16], [0; 16]);
    let text = &*c.encode_utf8(&mut text);
    let (result, _, length) =
        encoding.new_encoder().encode_from_utf8_without_replacement(text, &mut bytes, true);
    if result != EncoderResult::InputEmpty {
        return false;
    }
    let (result, _, length) = encoding
        .new_decoder_without_bom_handling()
        .decode_to_utf8_without_replacement(&bytes[..length], &mut again, true);
    result == DecoderResult::InputEmpty && again[..length] == *text.as_bytes()
}

/// Takes UTF-8, in whole characters that its encoding carries.
pub(crate) struct Converter {
    form: Form,
    needs_mark: bool,
    /// Kept between calls, because ISO-2022-JP has shift states.
    encoder: Option<Encoder>,
    converted: Vec<u8>,
}

impl Converter {
    pub fn new(Charset(form): Charset) -> Self {
        Self { form, needs_mark: form == Form::Utf16, encoder: None, converted: Vec::new() }
    }

    /// The bytes that stand for `utf8`.
    pub fn encode<'a>(&'a mut self, utf8: &'a [u8], is_last: bool) -> Result<&'a [u8]> {
        if matches!(self.form, Form::Utf8 | Form::Ascii) {
            return Ok(utf8);
        }
        let text = simdutf8::basic::from_utf8(utf8).map_err(|_| self.unfit())?;
        self.convert(text, is_last)?;
        Ok(&self.converted)
    }

    fn convert(&mut self, text: &str, is_last: bool) -> Result<()> {
        let out = &mut self.converted;
        out.clear();
        if std::mem::take(&mut self.needs_mark) {
            out.extend_from_slice(&[0xFF, 0xFE]);
        }
        match self.form {
            Form::Utf8 | Form::Ascii => out.extend_from_slice(text.as_bytes()),
            Form::Utf16 | Form::Utf16Le => {
                out.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
            }
            Form::Utf16Be => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Form::Latin1 => {
                out.resize(text.len(), 0);
                let length = encoding_rs::mem::convert_utf8_to_latin1_lossy(text.as_bytes(), out);
                out.truncate(length);
            }
            Form::Legacy(legacy) => {
                let encoder = self.encoder.get_or_insert_with(|| legacy.new_encoder());
                let room = encoder.max_buffer_length_from_utf8_without_replacement(text.len());
                out.reserve(room.unwrap_or_default());
                let (result, _) =
                    encoder.encode_from_utf8_to_vec_without_replacement(text, out, is_last);
                if result != EncoderResult::InputEmpty {
                    return Err(self.unfit());
                }
            }
        }
        Ok(())
    }

    fn unfit(&self) -> Error {
        let name = Charset(self.form).name();
        Error::new(ErrorKind::Record, format!("the result cannot be written in {name}"))
    }
}
