//! Everyday tags, read for the hot loop. Each function gives up at anything unusual.

use super::chars::{is_ascii_name_start, is_space, leading_word, spread};
use super::handler::RawAttribute;
use super::lexer::{QName, built_in_entity};
use super::namespaces::{BindingId, NO_NAMESPACE, Namespaces};
use super::open::SHORT_NAME;
use super::vector::{
    BLOCK, Isa, Stops, first_difference, may_contain, non_letter_bytes, non_name_bytes,
};

/// Room for the attributes of an everyday tag.
pub(super) struct Attributes {
    pub list: [RawAttribute; 64],
    keys: [u64; 64],
}

impl Default for Attributes {
    fn default() -> Self {
        Self { list: [RawAttribute::default(); 64], keys: [0; 64] }
    }
}

/// The bytes around a name: one or two before it, and two after the longest.
type Lookahead = [u8; SHORT_NAME + 4];

/// How a tag's names are read. It is a constant wherever these functions are inlined.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    /// They are ASCII, and none declares a namespace.
    Known(&'a Namespaces),
    /// They may be in any script, and their prefixes are left to the caller.
    Open,
}

impl Scope<'_> {
    #[inline(always)]
    fn is_open(self) -> bool {
        matches!(self, Self::Open)
    }

    #[inline(always)]
    fn may_start_name(self, byte: u8) -> bool {
        is_ascii_name_start(byte) || self.is_open() && !byte.is_ascii()
    }
}

/// Whether `ahead`, which starts with `</`, is the end tag of the first `length` bytes of `name`.
#[inline(always)]
pub(super) fn closes<I: Isa>(
    isa: I,
    ahead: &Lookahead,
    name: &[u8; SHORT_NAME],
    length: usize,
) -> bool {
    first_difference(isa, name_at(ahead, 2), name) >= length && ahead[2 + length] == b'>'
}

#[inline(always)]
pub(super) fn lookahead(bytes: &[u8], at: usize) -> Option<&Lookahead> {
    bytes.get(at..at + size_of::<Lookahead>())?.first_chunk()
}

#[inline(always)]
pub(super) fn name_at(ahead: &Lookahead, start: usize) -> &[u8; SHORT_NAME] {
    ahead[start..].first_chunk().expect("a name starts within two bytes")
}

/// Reads the name that starts at `ahead[1]`, and the binding of its prefix if it has one.
/// The caller must check that the next byte ends a name.
#[inline(always)]
pub(super) fn short_name<I: Isa>(
    (isa, scope): (I, Scope<'_>),
    ahead: &Lookahead,
    bytes: &[u8],
    at: usize,
) -> Option<(QName, Option<BindingId>)> {
    if !scope.may_start_name(ahead[1]) {
        return None;
    }
    let (start, name) = (at + 1, name_at(ahead, 1));
    let ends = match scope {
        Scope::Known(_) => non_name_bytes(isa, name),
        Scope::Open => non_letter_bytes(isa, name),
    };
    let length = ends.trailing_zeros() as usize;
    if ahead[1 + length] != b':' {
        return Some((QName { start, local: start, end: start + length }, None));
    }
    let whole = (ends & ends.wrapping_sub(1)).trailing_zeros() as usize;
    if !scope.may_start_name(ahead[2 + length]) || whole <= length + 1 {
        return None;
    }
    let binding = match scope {
        Scope::Known(namespaces) => namespaces.find_in(bytes, start, length)?,
        Scope::Open => NO_NAMESPACE,
    };
    Some((QName { start, local: start + length + 1, end: start + whole }, Some(binding)))
}

/// What follows the name of a start tag.
pub(super) struct Tail {
    /// Just past `>`.
    pub end: usize,
    /// The first stop after it.
    pub next: usize,
    pub count: usize,
    pub is_empty: bool,
}

/// Reads from the end of a start tag's name to its `>`. The attributes are listed only if `lists`.
#[inline(always)]
pub(super) fn attributes<I: Isa>(
    (isa, scope): (I, Scope<'_>),
    (bytes, checked): (&[u8], &[u8]),
    stops: &Stops,
    (mut at, mut next): (usize, usize),
    room: &mut Attributes,
    lists: bool,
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
        } else if let Some(prefixed) = short_name((isa, scope), ahead, bytes, at) {
            (name, binding) = prefixed;
            if name.end + 1 != open || binding.is_none() && !scope.is_open() {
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
        if key == XMLNS && !scope.is_open() || seen & bit != 0 && earlier.contains(&key) {
            return None;
        }
        (*own, seen) = (key, seen | bit);
        if lists {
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
pub(super) fn cold_path() {}
