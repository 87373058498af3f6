//! The hot loop: text and everyday tags, straight from the index.
//!
//! It only ever accepts. At anything unusual, right or wrong, it stops with nothing changed, and
//! the general code reads that token.

use super::chars::{is_ascii_name_start, is_space, leading_word, spread};
use super::handler::{EndTag, Handler, Interest, RawAttribute, StartTag, has_carriage_return};
use super::lexer::{QName, built_in_entity};
use super::namespaces::{BindingId, NO_NAMESPACE, Namespaces};
use super::open::SHORT_NAME;
use super::vector::{BLOCK, Isa, Stops, Task, first_difference, non_name_bytes};
use super::{AUDIBLE, Scanner};
use crate::error::Result;

/// How far stage two is through an indexed block. All are positions in the window, but `next`.
pub(super) struct Place {
    pub block: usize,
    pub end: usize,
    pub at: usize,
    /// The number of a stop that is not after `at`.
    pub next: usize,
}

/// Room for the attributes of an everyday tag.
pub(super) struct Attributes([RawAttribute; 64]);

impl Default for Attributes {
    fn default() -> Self {
        Self([RawAttribute::default(); 64])
    }
}

/// The bytes around a name: one or two before it, and two after the longest.
type Lookahead = [u8; SHORT_NAME + 4];

impl Scanner {
    /// Reads from `place.at` to the block's end, or to a token that needs the general code.
    pub(super) fn content<H: Handler>(
        &mut self,
        window: &[u8],
        place: &mut Place,
        handler: &mut H,
    ) -> Result<()> {
        // Tags are not measured here, so with limits this low none is shown enough to be read.
        let is_roomy = self.limits.name >= SHORT_NAME && self.limits.tag >= 2 * BLOCK;
        let bytes = &window[place.block..];
        let tags = if is_roomy { bytes } else { &bytes[..0] };
        self.backend.enter(Content { scanner: self, bytes, tags, place, handler })
    }
}

struct Content<'a, H> {
    scanner: &'a mut Scanner,
    /// The window from the block's start.
    bytes: &'a [u8],
    tags: &'a [u8],
    place: &'a mut Place,
    handler: &'a mut H,
}

impl<H: Handler> Task for Content<'_, H> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> Result<()> {
        let Self { scanner, bytes, tags, place, handler } = self;
        let Scanner { state, stops, quick_attributes, offset, .. } = scanner;
        let (stops, base): (&Stops, u64) = (stops, *offset + place.block as u64);
        let checked = &bytes[..place.end - place.block];
        // Where the text that has not been reported yet starts.
        let mut at = place.at - place.block;
        let (mut next, mut depth) = (place.next, state.open.depth);
        while stops.get(next) < at {
            next += 1;
        }

        macro_rules! report_text {
            ($end:expr) => {
                if state.hears_text(handler) && at < $end {
                    lines(&bytes[at..$end], base + at as u64, |text, at| handler.text(text, at))?;
                }
            };
        }
        macro_rules! report_end {
            () => {
                let namespaces = &state.namespaces;
                handler.end(&EndTag {
                    end: base + at as u64,
                    namespaces,
                    inherited: namespaces.len(),
                })?;
            };
        }

        loop {
            let stop = stops.get(next);
            let Some(&byte) = checked.get(stop) else {
                // A last CR waits for the LF that may follow.
                let end = checked.len() - usize::from(checked.last() == Some(&b'\r'));
                report_text!(end);
                at = at.max(end);
                break;
            };
            if byte != b'<' {
                let rest = &checked[stop..];
                if byte == b'&' {
                    report_text!(stop);
                    at = stop;
                    let Some((character, length)) = built_in_entity(rest) else { break };
                    if state.hears_text(handler) {
                        handler.text(&[character], base + at as u64)?;
                    }
                    at += length;
                } else if matches!(rest, [b']'] | [b']', b']'] | [b']', b']', b'>', ..]) {
                    report_text!(stop);
                    at = stop;
                    break;
                }
                next += 1;
                continue;
            }
            report_text!(stop);
            at = stop;
            let Some(ahead) = lookahead(tags, stop) else { break };

            // A tag may run past `checked` here: a byte that matches a name is a good character.
            if ahead[1] == b'/' {
                let element = &state.open.slots[depth - 1];
                let length = element.length;
                if first_difference(isa, name_at(ahead, 2), &element.name) < length
                    || ahead[2 + length] != b'>'
                {
                    break;
                }
                at += length + 3;
                next += 1;
                if H::LISTENS && state.hears_end(depth) {
                    report_end!();
                }
                depth -= 1;
                continue;
            }

            let namespaces = &state.namespaces;
            let Some((name, prefixed)) = short_name(isa, ahead, tags, stop, namespaces) else {
                break;
            };
            let mut tail = Tail { end: name.end + 1, next: next + 1, count: 0, is_empty: false };
            if ahead[name.end - stop] != b'>' {
                let list = &mut quick_attributes.0;
                match attributes(
                    isa,
                    (tags, checked),
                    stops,
                    (name.end, next + 1),
                    namespaces,
                    list,
                ) {
                    Some(read) => tail = read,
                    None => break,
                }
            }
            let Some(element) = state.open.slots.get_mut(depth) else { break };
            element.name = *name_at(ahead, 1);
            element.length = name.end - name.start;
            (at, next) = (tail.end, tail.next);
            depth += usize::from(!tail.is_empty);

            if H::LISTENS && state.muted_at == AUDIBLE {
                let interest = handler.start(&StartTag {
                    source: bytes,
                    name,
                    binding: prefixed.unwrap_or(namespaces.default_binding()),
                    attributes: &quick_attributes.0[..tail.count],
                    following: (
                        at,
                        if stops.get(next) < checked.len() { stops.get(next) } else { 0 },
                    ),
                    is_empty: tail.is_empty,
                    span: base + stop as u64..base + at as u64,
                    namespaces,
                    declared: 0..0,
                })?;
                if !tail.is_empty {
                    state.heed(interest, depth);
                } else if interest != Interest::Nothing {
                    report_end!();
                }
            }
        }
        state.open.depth = depth;
        (place.at, place.next) = (place.block + at, next);
        Ok(())
    }
}

#[inline(always)]
fn lookahead(bytes: &[u8], at: usize) -> Option<&Lookahead> {
    bytes.get(at..at + size_of::<Lookahead>())?.first_chunk()
}

#[inline(always)]
fn name_at(ahead: &Lookahead, start: usize) -> &[u8; SHORT_NAME] {
    ahead[start..].first_chunk().expect("a name starts within two bytes")
}

/// Reads the ASCII name that starts at `ahead[1]`, and the binding of its prefix if it has one.
/// The caller must check that the next byte ends a name.
#[inline(always)]
fn short_name<I: Isa>(
    isa: I,
    ahead: &Lookahead,
    bytes: &[u8],
    at: usize,
    namespaces: &Namespaces,
) -> Option<(QName, Option<BindingId>)> {
    if !is_ascii_name_start(ahead[1]) {
        return None;
    }
    let (start, ends) = (at + 1, non_name_bytes(isa, name_at(ahead, 1)));
    let length = ends.trailing_zeros() as usize;
    if ahead[1 + length] != b':' {
        return Some((QName { start, local: start, end: start + length }, None));
    }
    let whole = (ends & ends.wrapping_sub(1)).trailing_zeros() as usize;
    if !is_ascii_name_start(ahead[2 + length]) || whole <= length + 1 {
        return None;
    }
    let binding = namespaces.find_in(bytes, start, length)?;
    Some((QName { start, local: start + length + 1, end: start + whole }, Some(binding)))
}

/// What follows the name of a start tag.
struct Tail {
    /// Just past `>`.
    end: usize,
    /// The first stop after it.
    next: usize,
    count: usize,
    is_empty: bool,
}

/// Reads from the end of a start tag's name to its `>`.
#[inline(always)]
fn attributes<I: Isa>(
    isa: I,
    (bytes, checked): (&[u8], &[u8]),
    stops: &Stops,
    (mut at, mut next): (usize, usize),
    namespaces: &Namespaces,
    list: &mut [RawAttribute; 64],
) -> Option<Tail> {
    const XMLNS: u64 = u64::from_le_bytes(*b"xmlns\0\0\0");
    // One bit per local name seen. Names are compared only when two share a bit.
    let (mut count, mut seen) = (0, 0u64);
    loop {
        let ahead = lookahead(bytes, at)?;
        if ahead[0] != b' ' || !is_ascii_name_start(ahead[1]) {
            match *ahead {
                [b'>', ..] => return Some(Tail { end: at + 1, next, count, is_empty: false }),
                [b'/', b'>', ..] => return Some(Tail { end: at + 2, next, count, is_empty: true }),
                [first, ..] if !is_space(first) || at >= checked.len() => return None,
                [_, second, ..] if !is_ascii_name_start(second) => {
                    at += 1;
                    continue;
                }
                _ => {}
            }
        }
        let (name, prefixed) = short_name(isa, ahead, bytes, at, namespaces)?;
        let (equals, quote) = (ahead[name.end - at], ahead[name.end - at + 1]);
        if equals != b'=' || !matches!(quote, b'"' | b'\'') || name.end + 1 >= checked.len() {
            return None;
        }
        // Stop `next` is the opening quote. If the one after closes it, the value is plain.
        next += 1;
        let mut close = stops.get(next);
        loop {
            match *checked.get(close)? {
                byte if byte == quote => break,
                b'<' => return None,
                b'&' => _ = built_in_entity(&checked[close..])?,
                _ => {}
            }
            next += 1;
            close = stops.get(next);
        }

        let length = name.end - name.local;
        let word = leading_word(ahead, name.local - at, length);
        let bit = 1 << (spread(word + length as u64) >> 58);
        if word == XMLNS || (seen & bit != 0 && repeats(bytes, name, &list[..count])) {
            return None;
        }
        seen |= bit;
        let binding = prefixed.unwrap_or(NO_NAMESPACE);
        *list.get_mut(count)? = RawAttribute { name, value: (name.end + 2, close), binding };
        (at, next, count) = (close + 1, next + 1, count + 1);
    }
}

#[inline(always)]
fn repeats(bytes: &[u8], name: QName, earlier: &[RawAttribute]) -> bool {
    let length = name.end - name.local;
    earlier.iter().any(|RawAttribute { name: other, .. }| {
        other.end - other.local == length
            && bytes[other.end - 1] == bytes[name.end - 1]
            && other.local(bytes) == name.local(bytes)
    })
}

/// Reports `text`, found at `offset`, in pieces in which CR LF and CR have become LF.
#[inline(always)]
pub(super) fn lines(
    mut text: &[u8],
    mut offset: u64,
    mut report: impl FnMut(&[u8], u64) -> Result<()>,
) -> Result<()> {
    while !text.is_empty() {
        let (piece, length) = match text {
            _ if text[0] != b'\r' && !has_carriage_return(text) => (text, text.len()),
            [b'\r', b'\n', ..] => (&text[1..2], 2),
            [b'\r', ..] => (&b"\n"[..], 1),
            _ => {
                let length = memchr::memchr(b'\r', text).unwrap_or(text.len());
                (&text[..length], length)
            }
        };
        report(piece, offset)?;
        (text, offset) = (&text[length..], offset + length as u64);
    }
    Ok(())
}
