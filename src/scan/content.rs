//! The hot loop: text and everyday tags, straight from the index.
//!
//! It only ever accepts. At anything unusual, right or wrong, it stops with nothing changed, and
//! the general code reads that token.

use super::everyday::{
    Attributes, Scope, Tail, attributes, closes, cold_path, lookahead, name_at, short_name,
};
use super::handler::{EndTag, Handler, Interest, StartTag, Unheard, order_of};
use super::lexer::built_in_entity;
use super::open::{SHORT_NAME, Special};
use super::uncommon::Uncommon;
use super::vector::{BLOCK, Isa, Stops, Task, may_contain};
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
        if !H::LISTENS || state.open.depth > state.muted_at {
            let floor = if H::LISTENS { state.muted_at } else { 0 };
            self.backend.enter(Content::<_, true> {
                block: &block,
                progress: &mut progress,
                floor,
                state,
                room,
                handler: &mut Unheard,
            })?;
        }
        if H::LISTENS && state.open.depth <= state.muted_at {
            self.backend.enter(Content::<_, false> {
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

/// A `LEAN` loop has no code for uncommon tags. At the first, it hands over to one that has.
struct Content<'a, H, const LEAN: bool> {
    block: &'a Block<'a>,
    /// Where the text that has not been reported yet starts, and the first stop from there.
    progress: &'a mut (usize, usize),
    /// A handler that does not listen stops before the end tag at this depth.
    floor: usize,
    state: &'a mut State,
    room: &'a mut Attributes,
    handler: &'a mut H,
}

impl<H: Handler, const LEAN: bool> Task for Content<'_, H, LEAN> {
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
        // `$outer` counts the bindings outside an element that may declare some.
        macro_rules! close {
            ($outer:expr, $is_heard:expr) => {
                if H::LISTENS {
                    if $is_heard {
                        let (end, namespaces) = (block.offset + at as u64, &state.namespaces);
                        let inherited = $outer.unwrap_or(namespaces.len());
                        handler.end(&EndTag { offset: end - 1, end, namespaces, inherited })?;
                    }
                    hears_text = handler.wants_text();
                }
                if let Some(outer) = $outer {
                    cold_path();
                    state.namespaces.truncate(outer);
                }
            };
        }

        'tokens: loop {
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
                let (mut length, mut outer) = (element.length, None);
                if !closes(isa, ahead, &element.name, length) {
                    cold_path();
                    match element.special() {
                        Some(Special { length: own, outer: bindings })
                            if !LEAN && depth > 1 && closes(isa, ahead, &element.name, own) =>
                        {
                            (length, outer) = (own, Some(bindings));
                        }
                        _ => break,
                    }
                }
                if !H::LISTENS && depth == floor {
                    break;
                }
                (at, next) = (at + length + 3, next + 1);
                close!(outer, state.hears_end(depth));
                depth -= 1;
                continue;
            }

            let how = (isa, Scope::Known(&state.namespaces));
            let everyday = 'read: {
                let Some((name, binding)) = short_name(how, ahead, bytes, stop) else {
                    let Some((end, after)) = cdata(checked, stops, next) else { break 'read None };
                    at += CDATA.len();
                    report_text!(end);
                    (at, next) = (end + "]]>".len(), after);
                    continue 'tokens;
                };
                let start = (name.end, next + 1);
                if ahead[name.end - stop] == b'>' {
                    let tail = Tail { end: name.end + 1, next: start.1, count: 0, is_empty: false };
                    break 'read Some((name, binding, tail));
                }
                let tail = attributes(how, (bytes, checked), stops, start, room, H::LISTENS);
                tail.map(|tail| (name, binding, tail))
            };
            let mut outer = None;
            let (name, prefixed, tail) = match everyday {
                Some(tag) => tag,
                None if LEAN => break,
                None => {
                    // Nothing below may give up once the tag's namespaces are declared.
                    let is_muted = H::LISTENS && state.muted_at != AUDIBLE;
                    if is_muted || state.ruled_lengths != 0 || depth == state.open.slots.len() {
                        break;
                    }
                    let (before, namespaces) = (state.namespaces.len(), &mut state.namespaces);
                    let checked = checked.len();
                    let task = Uncommon { bytes, checked, stops, next, namespaces, room };
                    let read = if H::LISTENS { isa.enter(task) } else { task.run(isa) };
                    let Some((name, binding, tail)) = read else { break };
                    outer = (state.namespaces.len() > before).then_some(before);
                    (name, Some(binding), tail)
                }
            };
            let Some(element) = state.open.slots.get_mut(depth) else { break };
            let (own_name, length) = (name_at(ahead, 1), name.end - name.start);
            if state.ruled_lengths >> length & 1 != 0 {
                cold_path();
                if state.dtd.as_ref().is_some_and(|dtd| dtd.has_rules_for(&own_name[..length])) {
                    break;
                }
            }
            (element.name, element.length) = (*own_name, length);
            if let Some(outer) = outer {
                element.make_special(outer);
                if !H::LISTENS && tail.is_empty {
                    state.namespaces.truncate(outer);
                }
            }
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
                let namespaces = &state.namespaces;
                let interest = handler.start(&StartTag {
                    source: bytes,
                    name,
                    binding: prefixed.unwrap_or(namespaces.default_binding()),
                    attributes: &room.list[..tail.count],
                    content,
                    is_empty: tail.is_empty,
                    order: order_of(block.offset + stop as u64),
                    span: block.offset + stop as u64..block.offset + at as u64,
                    namespaces,
                    declared: outer.map_or(0..0, |outer| outer as u32..namespaces.len() as u32),
                })?;
                if tail.is_empty || is_leaf && interest != Interest::Content {
                    if is_leaf {
                        (at, next) = (end + length + 3, next + 1);
                    }
                    close!(outer, interest != Interest::Nothing);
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
            isa.enter(Content::<_, true> {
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
        match checked.get(at..) {
            Some([b'<', second, ..]) if LEAN && (*second != b'/' || depth > floor) => {
                isa.enter(Content::<_, false> { block, progress, floor, state, room, handler })
            }
            _ => Ok(()),
        }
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
