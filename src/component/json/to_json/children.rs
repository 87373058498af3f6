//! Child elements to keys and arrays. Those that may come between others wait for the parent's end.

use super::{Converter, Text, Waiting, described};
use crate::component::json::scalar::write_string;
use crate::component::json::shape::{Member, Role};
use crate::error::{Error, ErrorKind, Result};
use crate::scan::StartTag;
use crate::schema::model::UriId;

/// Different names that no schema declares, among one element's children.
const MOST_NAMES: usize = 10_000;

impl<'s> Converter<'s, '_> {
    /// Writes what comes before a child's value. Gives its member, and whether it is on a shelf.
    #[inline(always)]
    pub(super) fn child(
        &mut self,
        tag: &StartTag<'_>,
        uri: Option<UriId>,
    ) -> Result<(Option<&'s Member>, bool)> {
        let frame = self.frames.last_mut().expect("an element is open");
        let (members, local) = (&frame.form.members, tag.name().local());
        let is_it = |member: &Member| {
            *member.local == *local && Some(member.uri) == uri && member.role == Role::Element
        };
        frame.has_children = true;
        if let Text::Mixed { shelf: Some(shelf), is_blank: true } = frame.text {
            self.out.discard(shelf);
        }
        if let Some(member) = frame.array.map(|index| &members[index]).filter(|m| is_it(m)) {
            self.out.bytes.push(b',');
            return Ok((Some(member), false));
        }
        let (cursor, first_seen) = (frame.cursor, frame.first_seen);
        let index = match members.get(cursor) {
            _ if frame.is_nil => None,
            Some(member) if is_it(member) => Some(cursor),
            _ => (cursor..members.len()).chain(0..cursor).find(|index| is_it(&members[*index])),
        };
        let Some(index) = index else {
            return self.undeclared(tag, uri).map(|()| (None, true));
        };
        let member = &members[index];
        if member.is_woven {
            return self.woven(tag, index, member).map(|()| (Some(member), true));
        }
        if index > cursor {
            self.write_empty_arrays(index);
        }
        if std::mem::replace(&mut self.seen[first_seen + index], true) {
            return Err(self.out_of_place(tag, member));
        }
        self.put_label(&member.label);
        let frame = self.frame();
        frame.cursor = cursor.max(index + 1);
        if member.repeats {
            frame.array = Some(index);
            self.out.bytes.push(b'[');
        }
        Ok((Some(member), false))
    }

    #[cold]
    fn out_of_place(&self, tag: &StartTag<'_>, member: &Member) -> Error {
        let message = match member.repeats {
            true => "the element is out of the schema's order",
            false => "the schema allows only one of these",
        };
        self.misfit_of(tag, message.to_owned())
    }

    /// For the members from the cursor to `end`, which can no longer come.
    fn write_empty_arrays(&mut self, end: usize) {
        let frame = self.frame();
        let (form, cursor, first_seen) = (frame.form, frame.cursor, frame.first_seen);
        for index in cursor..end {
            let member = &form.members[index];
            if member.repeats && !member.is_woven && member.role == Role::Element {
                self.seen[first_seen + index] = true;
                self.put_label(&member.label);
                self.out.put(b"[]");
            }
        }
    }

    fn woven(&mut self, tag: &StartTag<'_>, index: usize, member: &Member) -> Result<()> {
        let (first, seen) = (self.frame().first_waiting, self.frame().first_seen + index);
        if std::mem::replace(&mut self.seen[seen], true) && !member.repeats {
            return Err(self.out_of_place(tag, member));
        }
        let found = self.waiting[first..].iter().position(|own| own.member == Some(index));
        self.wait(found.map(|at| first + at), Some(index), member.repeats);
        Ok(())
    }

    fn undeclared(&mut self, tag: &StartTag<'_>, id: Option<UriId>) -> Result<()> {
        let frame = self.frames.last().expect("an element is open");
        let (form, first) = (frame.form, frame.first_waiting);
        if frame.is_nil {
            return Err(self.misfit_of(tag, "an element that is nil cannot have children".into()));
        }
        if !form.wildcards.iter().any(|wildcard| wildcard.takes(id)) {
            return Err(self.misfit_of(tag, format!("the schema has no {} here", described(tag))));
        }
        let (local, uri) = (tag.name().local(), tag.namespaces.uri(tag.name().binding));
        let is_implied =
            *uri == self.names[frame.uri.clone()] || uri.is_empty() && self.shape.schema.is_none();
        let is_bare = is_implied && !form.by_key.contains_key(local);
        self.make_key(Role::Element, (!is_bare).then_some(uri), local);
        let is_it = |own: &Waiting| self.names[own.key.clone()] == *self.key;
        let found = self.waiting[first..].iter().rposition(is_it);
        if found.is_none() && self.waiting.len() - first >= MOST_NAMES {
            let message = format!("children have more names than the limit of {MOST_NAMES}");
            return Err(self.misfit_of(tag, message).with_kind(ErrorKind::Limit));
        }
        self.wait(found.map(|at| first + at), None, false);
        Ok(())
    }

    /// Enters the shelf of the entry `found`, or of a new one.
    fn wait(&mut self, found: Option<usize>, member: Option<usize>, is_array: bool) {
        if let Some(waiting) = found.map(|at| &mut self.waiting[at]) {
            waiting.is_array = true;
            self.out.enter(waiting.shelf);
            return self.out.put(b",");
        }
        let start = self.names.len();
        if member.is_none() {
            self.names.extend_from_slice(&self.key);
        }
        let shelf = self.out.new_shelf();
        self.waiting.push(Waiting { key: start..self.names.len(), member, shelf, is_array });
        self.out.enter(shelf);
    }

    /// Writes the keys that have waited, and the arrays that never came.
    #[inline(always)]
    pub(super) fn finish_children(&mut self) -> Result<()> {
        let frame = self.frame();
        let (form, first, first_seen) = (frame.form, frame.first_waiting, frame.first_seen);
        if frame.cursor < form.members.len() {
            self.write_empty_arrays(form.members.len());
        }
        for (member, index) in form.members.iter().zip(first_seen..).filter(|(m, _)| m.is_woven) {
            if member.repeats && member.role == Role::Element && !self.seen[index] {
                self.put_label(&member.label);
                self.out.put(b"[]");
            }
        }
        for at in first..self.waiting.len() {
            let Waiting { member, shelf, is_array, .. } = self.waiting[at];
            self.put_label(member.map_or(b"", |index| &form.members[index].label));
            if member.is_none() {
                write_string(&self.names[self.waiting[at].key.clone()], &mut self.out.bytes);
                self.out.put(b":");
            }
            self.out.bytes.extend(is_array.then_some(b'['));
            self.out.take(shelf)?;
            self.out.bytes.extend(is_array.then_some(b']'));
        }
        self.waiting.truncate(first);
        if self.frame().array.take().is_some() {
            self.out.put(b"]");
        }
        Ok(())
    }
}
