//! The hot loop: text and everyday tags, straight from the index.
//!
//! It only ever accepts. At anything unusual, right or wrong, it stops with nothing changed, and
//! the general code reads that token.

use super::chars::{is_ascii_name_start, is_space, leading_word, spread};
use super::handler::{EndTag, Handler, Interest, RawAttribute, StartTag, Unheard, order_of};
use super::lexer::{QName, built_in_entity};
use super::namespaces::{BindingId, NO_NAMESPACE, Namespaces};
use super::open::SHORT_NAME;
use super::vector::{BLOCK, Isa, Stops, Task, first_difference, may_contain, non_name_bytes};
use super::{AUDIBLE, Scanner, State};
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
pub(super) struct Attributes {
    list: [RawAttribute; 64],
    keys: [u64; 64],
}

impl Default for Attributes {
    fn default() -> Self {
        Self { list: [RawAttribute::default(); 64], keys: [0; 64] }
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
        let block = Block {
            checked: &bytes[..place.end - place.block],
            bytes: if is_roomy { bytes } else { &[] },
            stops: &self.stops,
            offset: self.offset + place.block as u64,
        };
        let mut progress = (place.at - place.block, place.next);
        while block.stops.get(progress.1) < progress.0 {
            progress.1 += 1;
        }
        let (state, room) = (&mut self.state, &mut *self.quick_attributes);
        if H::LISTENS && state.open.depth > state.muted_at {
            let floor = state.muted_at;
            self.backend.enter(Content {
                block: &block,
                progress: &mut progress,
                floor,
                state,
                room,
                handler: &mut Unheard,
            })?;
        }
        if !H::LISTENS || state.open.depth <= state.muted_at {
            self.backend.enter(Content {
                block: &block,
                progress: &mut progress,
                floor: 0,
                state,
                room,
                handler,
            })?;
        }
        (place.at, place.next) = (place.block + progress.0, progress.1);
        Ok(())
    }
}

/// An indexed block. Positions count from its start.
#[derive(Clone, Copy)]
struct Block<'a> {
    checked: &'a [u8],
    /// On to the window's end. A tag may run past `checked`, since a byte that matches a name is
    /// a good character.
    bytes: &'a [u8],
    stops: &'a Stops,
    offset: u64,
}

struct Content<'a, H> {
    block: &'a Block<'a>,
    /// Where the text that has not been reported yet starts, and the first stop from there.
    progress: &'a mut (usize, usize),
    /// A handler that does not listen stops before the end tag at this depth.
    floor: usize,
    state: &'a mut State,
    room: &'a mut Attributes,
    handler: &'a mut H,
}

impl<H: Handler> Task for Content<'_, H> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> Result<()> {
        let Self { block, progress, floor, state, room, handler } = self;
        let Block { checked, bytes, stops, .. } = *block;
        let ((mut at, mut next), mut depth) = (*progress, state.open.depth);
        let mut hears_text = state.hears_text(handler);

        macro_rules! report_text {
            ($end:expr) => {
                if hears_text && at < $end {
                    let (text, offset) = (&checked[at..$end], block.offset + at as u64);
                    if may_contain(isa, bytes, at..$end, b'\r'..=b'\r') {
                        lines(text, offset, &mut |text, offset| handler.text(text, offset))?;
                    } else {
                        handler.text(text, order_of(offset))?;
                    }
                }
            };
        }
        macro_rules! report_end {
            () => {
                let (end, namespaces) = (block.offset + at as u64, &state.namespaces);
                handler.end(&EndTag {
                    offset: end - 1,
                    end,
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
                    if hears_text {
                        handler.text(&[character], order_of(block.offset + at as u64))?;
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
            let Some(ahead) = lookahead(bytes, stop) else { break };
            // Fetching a later block now overlaps its latency with work that needs no memory.
            isa.prefetch(ahead.as_ptr().wrapping_add(2 * BLOCK));

            if ahead[1] == b'/' {
                let element = &state.open.slots[depth - 1];
                if !closes(isa, ahead, &element.name, element.length)
                    || !H::LISTENS && depth == floor
                {
                    break;
                }
                (at, next) = (at + element.length + 3, next + 1);
                if H::LISTENS {
                    if state.hears_end(depth) {
                        report_end!();
                    }
                    hears_text = handler.wants_text();
                }
                depth -= 1;
                continue;
            }

            let namespaces = &state.namespaces;
            let Some((name, prefixed)) = short_name(isa, ahead, bytes, stop, namespaces) else {
                let Some((end, after)) = cdata(checked, stops, next) else { break };
                at += CDATA.len();
                report_text!(end);
                (at, next) = (end + "]]>".len(), after);
                continue;
            };
            let mut tail = Tail { end: name.end + 1, next: next + 1, count: 0, is_empty: false };
            if ahead[name.end - stop] != b'>' {
                let start = (name.end, next + 1);
                let Some(read) =
                    attributes::<I, H>(isa, (bytes, checked), stops, start, namespaces, room)
                else {
                    break;
                };
                tail = read;
            }
            let Some(element) = state.open.slots.get_mut(depth) else { break };
            let (own_name, length) = (name_at(ahead, 1), name.end - name.start);
            if state.ruled_lengths >> length & 1 != 0 {
                cold_path();
                if state.dtd.as_ref().is_some_and(|dtd| dtd.has_rules_for(&own_name[..length])) {
                    break;
                }
            }
            (element.name, element.length) = (*own_name, length);
            if !H::LISTENS {
                (at, next, depth) = (tail.end, tail.next, depth + usize::from(!tail.is_empty));
                continue;
            }

            if state.muted_at == AUDIBLE {
                (at, next) = (tail.end, tail.next);
                let end = stops.get(next);
                // No closure: it would not be compiled for this instruction set.
                let is_leaf = match lookahead(bytes, end) {
                    Some(ahead @ [b'<', b'/', ..]) if !tail.is_empty && end < checked.len() => {
                        closes(isa, ahead, own_name, length)
                    }
                    _ => false,
                };
                let content = if is_leaf && !may_contain(isa, bytes, at..end, b'\r'..=b'\r') {
                    Some(&bytes[at..end])
                } else {
                    tail.is_empty.then_some(&[][..])
                };
                let interest = handler.start(&StartTag {
                    source: bytes,
                    name,
                    binding: prefixed.unwrap_or(namespaces.default_binding()),
                    attributes: &room.list[..tail.count],
                    content,
                    order: order_of(block.offset + stop as u64),
                    span: block.offset + stop as u64..block.offset + at as u64,
                    namespaces,
                    declared: 0..0,
                })?;
                if tail.is_empty || is_leaf && interest != Interest::Content {
                    if is_leaf {
                        (at, next) = (end + length + 3, next + 1);
                    }
                    if interest != Interest::Nothing {
                        report_end!();
                    }
                    hears_text = handler.wants_text();
                    continue;
                }
                depth += 1;
                state.heed(interest, depth);
                hears_text = state.hears_text(handler);
                if interest == Interest::Content {
                    continue;
                }
            }
            // What nobody listens to goes through the loop that has no calls in it.
            (*progress, state.open.depth) = ((at, next), depth);
            isa.enter(Content {
                block,
                progress,
                floor: depth,
                state,
                room,
                handler: &mut Unheard,
            })?;
            (at, next) = *progress;
            if state.open.depth > depth || !checked[at.min(checked.len())..].starts_with(b"</") {
                return Ok(());
            }
        }
        (*progress, state.open.depth) = ((at, next), depth);
        Ok(())
    }
}

const CDATA: &[u8] = b"<![CDATA[";

/// If stop `next` starts a CDATA section that ends in the block: its `]]>`, and the stop after that.
#[inline(always)]
fn cdata(checked: &[u8], stops: &Stops, mut next: usize) -> Option<(usize, usize)> {
    checked[stops.get(next)..].strip_prefix(CDATA)?;
    loop {
        next += 1;
        match checked.get(stops.get(next)..)? {
            [] => return None,
            [b']', b']', b'>', ..] => return Some((stops.get(next), next + 2)),
            _ => {}
        }
    }
}

/// Whether `ahead`, which starts with `</`, is the end tag of the first `length` bytes of `name`.
#[inline(always)]
fn closes<I: Isa>(isa: I, ahead: &Lookahead, name: &[u8; SHORT_NAME], length: usize) -> bool {
    first_difference(isa, name_at(ahead, 2), name) >= length && ahead[2 + length] == b'>'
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

/// Reads from the end of a start tag's name to its `>`. The attributes are listed only if `H` listens.
#[inline(always)]
fn attributes<I: Isa, H: Handler>(
    isa: I,
    (bytes, checked): (&[u8], &[u8]),
    stops: &Stops,
    (mut at, mut next): (usize, usize),
    namespaces: &Namespaces,
    room: &mut Attributes,
) -> Option<Tail> {
    // One bit per key seen. Keys are compared only when two share a bit.
    let (mut count, mut seen) = (0, 0u64);
    loop {
        let ahead = lookahead(bytes, at)?;
        if ahead[0] == b'>' {
            return Some(Tail { end: at + 1, next, count, is_empty: false });
        }
        if ahead[..2] == *b"/>" {
            return Some(Tail { end: at + 2, next, count, is_empty: true });
        }
        if ahead[0] != b' ' {
            cold_path();
            if !is_space(ahead[0]) {
                return None;
            }
            // An attribute on a line of its own.
            let indent = first_difference(isa, name_at(ahead, 1), &[b' '; SHORT_NAME]);
            if indent > 0 && at < checked.len() {
                at += indent;
                continue;
            }
        }
        isa.prefetch(ahead.as_ptr().wrapping_add(2 * BLOCK));
        // The index says where the quotes are, so nothing below waits for the name to be measured.
        let (open, mut close) = (stops.get(next), stops.get(next + 1));
        let length = open.wrapping_sub(at + 2);
        let (name, binding);
        if is_ascii_name_start(ahead[1])
            && non_name_bytes(isa, name_at(ahead, 1)).trailing_zeros() as usize == length
        {
            (name, binding) = (QName { start: at + 1, local: at + 1, end: open - 1 }, None);
        } else if let Some(prefixed) = short_name(isa, ahead, bytes, at, namespaces) {
            (name, binding) = prefixed;
            if name.end + 1 != open || binding.is_none() {
                return None;
            }
        } else if !is_ascii_name_start(ahead[1]) && at < checked.len() {
            at += 1;
            continue;
        } else {
            return None;
        }
        let quote = ahead[length + 2];
        if ahead[length + 1] != b'=' || (quote != b'"' && quote != b'\'') {
            return None;
        }
        let mut has_reference = false;
        next += 2;
        while *checked.get(close)? != quote {
            cold_path();
            if checked[close] == b'<'
                || checked[close] == b'&' && built_in_entity(&checked[close..]).is_none()
            {
                return None;
            }
            has_reference |= checked[close] == b'&';
            (close, next) = (stops.get(next), next + 1);
        }

        let key = key_of(ahead, name.local - at, name.end - name.local);
        let bit = 1 << (spread(key) >> 58);
        let (earlier, [own, ..]) = room.keys.split_at_mut_checked(count)? else { return None };
        if key == XMLNS || seen & bit != 0 && earlier.contains(&key) {
            return None;
        }
        (*own, seen) = (key, seen | bit);
        if H::LISTENS {
            let binding = binding.unwrap_or(NO_NAMESPACE);
            let is_plain = !has_reference && !may_contain(isa, bytes, open + 1..close, 0..=0x1F);
            room.list[count] = RawAttribute { name, value: (open + 1, close), is_plain, binding };
        }
        (at, count) = (close + 1, count + 1);
    }
}

const XMLNS: u64 = u64::from_le_bytes(*b"xmlns\0\0\0");

/// Equal for equal names, and hardly ever for others.
#[inline(always)]
fn key_of(ahead: &Lookahead, start: usize, length: usize) -> u64 {
    let word = leading_word(ahead, start, length);
    if length <= 8 {
        word
    } else {
        word ^ spread(leading_word(ahead, start + length - 8, 8) ^ length as u64)
    }
}

/// Tells the compiler that the branch which calls it is rare.
#[cold]
#[inline(always)]
fn cold_path() {}

/// Reports `text`, found at `offset`, in pieces in which CR LF and CR have become LF.
pub(super) fn lines(
    mut text: &[u8],
    mut offset: u64,
    report: &mut dyn FnMut(&[u8], u64) -> Result<()>,
) -> Result<()> {
    while !text.is_empty() {
        let (piece, length) = match text {
            [b'\r', b'\n', ..] => (&text[1..2], 2),
            [b'\r', ..] => (&b"\n"[..], 1),
            _ => {
                let length = memchr::memchr(b'\r', text).unwrap_or(text.len());
                (&text[..length], length)
            }
        };
        report(piece, order_of(offset))?;
        (text, offset) = (&text[length..], offset + length as u64);
    }
    Ok(())
}
