//! The narrowest type that some values all have.

use crate::schema::simple::{Scratch, SimpleType};

/// Nothing longer is taken for anything but a string.
pub(super) const LONGEST_VALUE: usize = 64;
/// XML Schema asks no validator to take more.
const MOST_DIGITS: usize = 18;

/// The narrowest first.
const TYPES: [&str; 8] =
    ["boolean", "integer", "decimal", "double", "date", "dateTime", "time", "duration"];

/// A bit for each type that a value has not fitted.
#[derive(Clone, Copy, Default)]
pub(super) struct Values {
    refuted: u8,
    is_seen: bool,
}

pub(super) struct Judge {
    types: [&'static SimpleType; TYPES.len()],
    scratch: Scratch,
}

pub(super) fn built_in(name: &str) -> Option<&'static SimpleType> {
    SimpleType::built_ins().iter().find(|(own, ..)| *own == name).map(|(.., simple)| &**simple)
}

impl Judge {
    pub fn new() -> Self {
        let types = TYPES.map(|name| built_in(name).expect("it is built in"));
        Self { types, scratch: Scratch::default() }
    }

    /// Any prefix counts as declared.
    pub fn takes(&mut self, simple: &SimpleType, text: &str) -> bool {
        simple.check(text, &|_| Some(""), &mut self.scratch).is_ok()
    }

    pub fn add(&mut self, values: &mut Values, value: &[u8]) {
        values.is_seen = true;
        if values.refuted == u8::MAX {
            return;
        }
        let text = str::from_utf8(value).ok().filter(|text| text.len() <= LONGEST_VALUE);
        let is_number = text.is_some_and(looks_like_number);
        // A wider kind of number takes what a narrower one does.
        let mut is_proved = false;
        for (at, name) in TYPES.into_iter().enumerate() {
            let fits = values.refuted & 1 << at == 0
                && text.is_some_and(|text| match name {
                    "boolean" => matches!(text.trim_ascii(), "true" | "false"),
                    "integer" | "decimal" | "double" => {
                        is_proved = is_proved || is_number && self.takes(self.types[at], text);
                        is_proved
                    }
                    // Validators differ on white space around these, and on far years.
                    _ => {
                        let is_plain = text.trim_ascii() == text && !text.starts_with('-');
                        let digits = text.split(|c: char| !c.is_ascii_digit());
                        is_plain
                            && digits.map(str::len).all(|length| length <= 9)
                            && self.takes(self.types[at], text)
                    }
                });
            values.refuted |= u8::from(!fits) << at;
        }
    }
}

/// `007` and `+4420` are codes, though XML Schema would take them for numbers.
fn looks_like_number(text: &str) -> bool {
    let text = text.trim_ascii();
    let is_short = text.bytes().filter(u8::is_ascii_digit).count() <= MOST_DIGITS;
    match text.strip_prefix('-').unwrap_or(text).as_bytes() {
        [b'0', b'0'..=b'9', ..] => false,
        [b'0'..=b'9' | b'.', ..] => is_short && text.ends_with(|c: char| c.is_ascii_digit()),
        _ => false,
    }
}

impl Values {
    pub fn type_name(self) -> &'static str {
        let first = TYPES.get(self.refuted.trailing_ones() as usize);
        first.filter(|_| self.is_seen).unwrap_or(&"string")
    }
}
