//! An object's keys to attributes and children, in the schema's order.

use std::mem;
use std::ops::Range;

use super::values::Tag;
use super::{Converter, DEEPEST, misfit};
use crate::component::json::scalar::Scalar;
use crate::component::json::shape::{Form, Role, TYPE_KEY};
use crate::component::json::shelves::ShelfId;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::schema::model::NO_URI;
use crate::write;

/// How much of a value has been read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opening {
    Value,
    /// `{}`
    Empty,
    /// `{`, and the first key.
    Key,
    /// `{`, and there is a key to come.
    Brace,
    /// Nothing of an array that stands for an object with one key.
    Array,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    is_seen: bool,
    shelf: Option<ShelfId>,
    pub items: u64,
}

/// An element whose object is being read.
pub(super) struct Open<'c, 's> {
    pub form: &'c Form,
    pub tag: Tag<'s>,
    pub first_slot: usize,
    /// The start tag stays open while an attribute may come.
    attributes_due: usize,
    pub is_tag_open: bool,
    declares_xsi: bool,
    is_nil: bool,
    /// The first member whose content has not been written.
    next: usize,
    /// The undeclared attributes so far, each with a zero after it.
    pub loose_attributes: Vec<u8>,
}

impl<'c> Converter<'c, '_> {
    /// At a brace: reads up to the first value.
    pub(super) fn open_object(&mut self) -> Result<Opening> {
        self.tokens.eat(b'{')?;
        if self.tokens.eat(b'}')? {
            return Ok(Opening::Empty);
        }
        self.key_at = self.tokens.key(&mut self.key)?;
        Ok(Opening::Key)
    }

    /// Writes the rest of a start tag, and the content.
    pub(super) fn object(&mut self, tag: Tag<'_>, mut opening: Opening) -> Result<()> {
        self.depth += 1;
        if self.depth > DEEPEST {
            let message = format!("objects are nested deeper than the limit of {DEEPEST}");
            return Err(Error::new(ErrorKind::Limit, message).at(self.tokens.offset()));
        }
        let (mut form, mut declares_xsi) = (self.shape.form(tag.of_type), false);
        let mut index = match opening {
            Opening::Empty => None,
            Opening::Brace => self.next_key(form, 0)?,
            _ => form.by_key.get(&self.key[..]).copied(),
        };
        if index.is_none() && opening != Opening::Empty && self.is_type_key() {
            let of_type = self.xsi_type(tag.of_type).map_err(|e| self.within(TYPE_KEY, e))?;
            (form, declares_xsi) = (self.shape.form(of_type), true);
            match self.tokens.goes_on(b'}')? {
                true => index = self.next_key(form, 0)?,
                false => opening = Opening::Empty,
            }
        }
        let mut open = Open {
            form,
            tag,
            first_slot: self.slots.len(),
            attributes_due: form.attributes + usize::from(form.any_attribute.is_some()),
            is_tag_open: true,
            declares_xsi,
            is_nil: false,
            next: form.attributes,
            loose_attributes: Vec::new(),
        };
        let mark = self.out.mark();
        self.slots.resize(open.first_slot + form.members.len(), Slot::default());
        let mut goes_on = opening != Opening::Empty;
        while goes_on {
            match index {
                Some(index) => self
                    .member(&mut open, index)
                    .map_err(|error| self.within(&form.members[index].key, error))?,
                None => self.undeclared(&mut open)?,
            }
            goes_on = opening != Opening::Array && self.tokens.goes_on(b'}')?;
            if goes_on {
                index = self.next_key(form, index.map_or(0, |index| index + 1))?;
            }
        }
        if open.is_nil && self.has_children(&open) {
            let message = "`#text` is null, which means `xsi:nil`, but there are children";
            return Err(misfit(self.tokens.offset() - 1, message));
        }
        self.close_tag(&mut open);
        if self.out.mark() > mark {
            self.write_waiting(&open)?;
            self.out.release(mark);
        }
        if open.loose_attributes.capacity() > 0 {
            self.spare.push(open.loose_attributes);
        }
        self.slots.truncate(open.first_slot);
        self.depth -= 1;
        Ok(())
    }

    fn has_children(&self, open: &Open<'_, '_>) -> bool {
        self.slots[open.first_slot..].iter().any(|slot| slot.items > 0)
    }

    /// Reads a key, which is most likely that of the member `expected`.
    #[inline(always)]
    fn next_key(&mut self, form: &Form, expected: usize) -> Result<Option<usize>> {
        self.tokens.peek()?;
        self.key_at = self.tokens.offset();
        let label = form.members.get(expected).map(|member| &member.label);
        if label.is_some_and(|label| !label.is_empty() && self.tokens.skip(label)) {
            return Ok(Some(expected));
        }
        self.tokens.key(&mut self.key)?;
        Ok(form.by_key.get(&self.key[..]).copied())
    }

    #[inline(always)]
    fn close_tag(&mut self, open: &mut Open<'_, '_>) {
        if mem::take(&mut open.is_tag_open) {
            self.out.bytes.push(b'>');
        }
    }

    /// Prepares to write the content of a member, and says whether that goes on a shelf.
    #[inline(always)]
    pub(super) fn make_way(&mut self, open: &mut Open<'_, '_>, index: usize) -> Result<bool> {
        if open.attributes_due == 0 && open.form.members[index].sequence.is_none() {
            while open.next < index && self.slots[open.first_slot + open.next].is_seen {
                if open.form.members[open.next].sequence.is_some() {
                    break;
                }
                if let Some(shelf) = self.slots[open.first_slot + open.next].shelf.take() {
                    self.close_tag(open);
                    self.out.take(shelf)?;
                }
                open.next += 1;
            }
            if open.next == index && self.slots[open.first_slot + index].shelf.is_none() {
                self.close_tag(open);
                open.next += usize::from(open.form.any != Some(index));
                return Ok(false);
            }
        }
        let shelf = &mut self.slots[open.first_slot + index].shelf;
        let shelf = *shelf.get_or_insert_with(|| self.out.new_shelf());
        self.out.enter(shelf);
        Ok(true)
    }

    #[inline(always)]
    fn member(&mut self, open: &mut Open<'c, '_>, index: usize) -> Result<()> {
        let (member, slot) = (&open.form.members[index], open.first_slot + index);
        if mem::replace(&mut self.slots[slot].is_seen, true) {
            return Err(twice(self.key_at));
        }
        if member.role != Role::Element {
            return self.attribute_or_text(open, index);
        }
        let is_shelved = self.make_way(open, index)?;
        self.slots[slot].items = self.elements(member, open.tag.scope)?;
        if is_shelved { self.out.leave() } else { Ok(()) }
    }

    fn attribute_or_text(&mut self, open: &mut Open<'c, '_>, index: usize) -> Result<()> {
        let member = &open.form.members[index];
        if member.role == Role::Attribute {
            open.attributes_due -= 1;
            let uri = if member.uri == NO_URI { b"" } else { self.shape.uri(member.uri) };
            let scalar = member.scalar.unwrap_or(Scalar::Text);
            return self.attribute(uri, &member.local, index, scalar);
        }
        // Text is the first of the content, so the start tag is still open.
        if self.null()? {
            return if open.tag.is_nillable { self.mark_nil(open) } else { Ok(()) };
        }
        let is_shelved = self.make_way(open, index)?;
        self.scalar(open.form.text.unwrap_or(Scalar::Text), write::text)?;
        if is_shelved { self.out.leave() } else { Ok(()) }
    }

    pub(super) fn mark_nil(&mut self, open: &mut Open<'c, '_>) -> Result<()> {
        if mem::replace(&mut open.is_nil, true) {
            return Err(twice(self.key_at));
        }
        self.nil(open.declares_xsi);
        Ok(())
    }

    /// At the object's end: writes all that is on its shelves.
    fn write_waiting(&mut self, open: &Open<'_, '_>) -> Result<()> {
        let mut index = open.next;
        while let Some(member) = open.form.members.get(index) {
            if member.sequence.is_some() {
                let members = open.form.turn(index);
                index = members.end;
                self.write_turns(open, members)?;
                continue;
            }
            if let Some(shelf) = self.slots[open.first_slot + index].shelf {
                self.out.take(shelf)?;
            }
            index += 1;
        }
        Ok(())
    }

    /// Deals out the arrays of a repeating sequence, if there is only one way to.
    fn write_turns(&mut self, open: &Open<'_, '_>, members: Range<usize>) -> Result<()> {
        let given = members
            .map(|index| (&open.form.members[index], self.slots[open.first_slot + index]))
            .filter(|(_, slot)| slot.items > 0);
        let is_many = |sequence: Option<(usize, bool)>| sequence.is_some_and(|(_, many)| many);
        let turns = given.clone().map(|(m, s)| if is_many(m.sequence) { 1 } else { s.items }).max();
        let turns = turns.unwrap_or(0);
        let is_even = given.clone().all(|(m, s)| !is_many(m.sequence) && s.items == turns);
        if turns > 1 && !is_even && given.clone().count() > 1 {
            let keys: Vec<_> = given.map(|(member, _)| shown(&member.key)).collect();
            let message = format!(
                "`{}` repeat together, and their arrays do not say which belong together",
                keys.join("`, `")
            );
            return Err(misfit(self.tokens.offset() - 1, message)
                .with_help("put the repeating sequence in an element of its own"));
        }
        for _ in 0..turns {
            for (_, slot) in given.clone() {
                for _ in 0..slot.items / turns {
                    self.out.take_item(slot.shelf.expect("a sequence's members all wait"))?;
                }
            }
        }
        Ok(())
    }
}

#[cold]
pub(super) fn twice(offset: u64) -> Error {
    misfit(offset, "the object has this key twice")
}
