//! Start tags that declare namespaces or have names beyond ASCII. They are most of some documents,
//! so the hot loop reads them too, by a call that keeps them out of its way.

use super::everyday::{Attributes, Scope, Tail, attributes, lookahead, short_name};
use super::lexer::QName;
use super::namespaces::{BindingId, Namespaces};
use super::vector::{Isa, Stops, Task};

/// Reads the tag at the `next`th stop, and declares what it declares. If it gives up, the
/// namespaces are as they were.
pub(super) struct Uncommon<'a> {
    pub bytes: &'a [u8],
    pub checked: usize,
    pub stops: &'a Stops,
    pub next: usize,
    pub namespaces: &'a mut Namespaces,
    pub room: &'a mut Attributes,
}

impl Task for Uncommon<'_> {
    type Output = Option<(QName, BindingId, Tail)>;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> Self::Output {
        let Self { bytes, checked, stops, next, namespaces, room } = self;
        let (stop, how) = (stops.get(next), (isa, Scope::Open));
        let (name, _) = short_name(how, lookahead(bytes, stop)?, bytes, stop)?;
        let start = (name.end, next + 1);
        let mut tail = attributes(how, (bytes, bytes.get(..checked)?), stops, start, room, true)?;
        // Past `checked`, a byte that looks like a part of a letter may not be one.
        if tail.end > checked {
            return None;
        }
        let outer = namespaces.len();
        match resolve(bytes, name, &mut tail.count, room, namespaces) {
            Some(binding) => Some((name, binding, tail)),
            None => {
                namespaces.truncate(outer);
                None
            }
        }
    }
}

/// Takes the declarations out of the `count` attributes, and binds the rest and the element.
#[inline(always)]
fn resolve(
    bytes: &[u8],
    element: QName,
    count: &mut usize,
    room: &mut Attributes,
    namespaces: &mut Namespaces,
) -> Option<BindingId> {
    for listed in 0..std::mem::take(count) {
        let raw = room.list[listed];
        if let Some(prefix) = raw.name.declared_prefix(bytes) {
            let uri = raw.is_plain.then(|| &bytes[raw.value.0..raw.value.1])?;
            namespaces.declare(prefix, uri).ok()?;
        } else {
            room.list[*count] = raw;
            *count += 1;
        }
    }
    for raw in room.list[..*count].iter_mut().filter(|raw| raw.name.local > raw.name.start) {
        raw.binding = namespaces.binding_of(raw.name, bytes)?;
    }
    namespaces.binding_of(element, bytes)
}
