//! The text of the open records: their tags, their delimiters, and what stands for absent children.
//!
//! A delimiter is written before it is known to be wanted, and taken back if no data follows.

use std::ops::Range;

use super::assembler::Assembler;
use super::layout::{Slot, is_line_end};
use crate::error::{Error, ErrorKind, Result, shown};
use crate::flat::grammar::{Field, Order, Record, Role, Structure};

/// A place in the text. All places in what has been sent on are -1, so that states can be equal.
pub(super) type Mark = isize;

/// An open record. An *item* is one occurrence of one of its children.
#[derive(Clone, PartialEq)]
pub(super) struct Open<'g> {
    pub slot: &'g Slot<'g>,
    /// How many steps and waiting attributes belong to the records around it.
    pub steps: usize,
    pub attributes: usize,
    pub start: Mark,
    /// Where the present item starts, with its delimiter.
    pub item: Mark,
    /// The end of the last item that stays even if no data follows, and whether there is one.
    pub kept: Mark,
    keeps_items: bool,
    last_item: Option<&'g Slot<'g>>,
    /// Empty items since the last data, whose delimiters are written only if they are trailing.
    dropped: u32,
    /// A required child that is absent, and has left nothing to hold its place.
    missing: Option<&'g Slot<'g>>,
}

/// How far a record or group has come: `members[0]` has occurred `count` times.
#[derive(Clone, PartialEq)]
pub(super) struct Step<'g> {
    pub members: &'g [Slot<'g>],
    pub count: u32,
}

/// An attribute whose turn has not come: its text, and whether it is data.
pub(super) type Waiting<'g> = (&'g Slot<'g>, Range<usize>, bool);

impl<'g> Assembler<'g> {
    #[inline(always)]
    fn here(&self) -> Mark {
        self.state.text.len() as Mark
    }

    #[inline(always)]
    fn record(&mut self) -> &mut Open<'g> {
        self.state.records.last_mut().expect("a record is open")
    }

    #[inline(always)]
    pub(super) fn confirm(&mut self) {
        self.state.data_end = self.here();
    }

    /// Refuses `slot` if it would be read in the place of something absent.
    #[inline(always)]
    pub(super) fn check_place(&mut self, slot: &Slot<'_>) -> Result<()> {
        let record = self.record();
        record.missing.map_or(Ok(()), |missing| Err(shifted(record.slot, missing, slot)))
    }

    #[inline(always)]
    pub(super) fn begin_item(&mut self, slot: &'g Slot<'g>, repeats: bool) {
        let here = self.here();
        let record = self.record();
        record.item = here;
        let Slot { delimiter, repeating, order, .. } = *record.slot;
        let before = match record.last_item {
            Some(last) if repeats && last == slot => repeating.or(delimiter),
            Some(_) => delimiter,
            None => delimiter.filter(|_| order == Order::Prefix),
        };
        push(before, &mut self.state.text);
    }

    /// An empty item that `is_soft` stays only if data follows it.
    #[inline(always)]
    pub(super) fn end_item(&mut self, slot: &'g Slot<'g>, is_soft: bool) {
        let (here, data_end) = (self.here(), self.state.data_end);
        let record = self.record();
        let is_data = data_end > record.item;
        let stays = is_data || !(is_soft || record.slot.suppresses_trailing);
        if is_data || record.slot.preserves_delimiters {
            (record.last_item, record.dropped) = (Some(slot), 0);
            if stays {
                (record.kept, record.keeps_items) = (here, true);
            }
        } else {
            record.dropped = record.dropped.saturating_add(u32::from(stays));
            let item = record.item;
            self.state.text.truncate(item as usize);
        }
    }

    /// Appends a field's text, and says whether it is data.
    #[inline(always)]
    pub(super) fn push_value(
        &mut self,
        slot: &Slot<'_>,
        field: &Field,
        value: &str,
    ) -> Result<bool> {
        self.style().write(slot, field, value, &mut self.scratch, &mut self.state.text)
    }

    #[inline(always)]
    pub(super) fn write_field(
        &mut self,
        slot: &'g Slot<'g>,
        field: &Field,
        value: &str,
        repeats: bool,
    ) -> Result<()> {
        self.begin_item(slot, repeats);
        let start = self.state.text.len();
        if self.push_value(slot, field, value)? {
            if value.is_empty() {
                self.clear_for_tags(field, start);
            }
            self.confirm();
        }
        self.end_item(slot, false);
        Ok(())
    }

    /// Blanks the empty field from `start` on if a tag lies in it, where its padding is no data.
    fn clear_for_tags(&mut self, field: &Field, start: usize) {
        let (style, text) = (self.style(), &mut self.state.text);
        let Some((gap, width)) = field.position.filter(|_| field.pad.is_some_and(|pad| pad != ' '))
        else {
            return;
        };
        let covers = |record: &Open<'_>| {
            positional_tag(record.slot).is_some_and(|(tag, offset)| {
                let column = style.width(&text[record.start as usize..start]) + gap;
                column < offset + style.width(tag) && offset < column + width
            })
        };
        if self.state.records.iter().any(covers) {
            text.truncate(start);
            style.fill(' ', gap + width, text);
        }
    }

    #[inline]
    pub(super) fn open_record(&mut self, slot: &'g Slot<'g>) {
        let start = self.here();
        if let Some(tag) = slot.tag().filter(|_| !slot.is_positional) {
            self.state.text.push_str(tag);
            self.confirm();
        }
        let (here, state) = (self.here(), &mut self.state);
        state.records.push(Open {
            slot,
            steps: state.steps.len(),
            attributes: state.attributes.len(),
            start,
            item: here,
            kept: here,
            keeps_items: false,
            last_item: None,
            dropped: 0,
            missing: None,
        });
        state.steps.push(Step { members: &slot.members, count: 0 });
    }

    /// Ends the innermost record, and its item in the record around it.
    #[inline]
    pub(super) fn close_record(&mut self) -> Result<()> {
        while self.state.steps.len() > self.record().steps {
            self.pass()?;
        }
        let keeps_empty_records = self.style().grammar.generate_empty_nodes;
        let state = &mut self.state;
        let Open { slot, start, kept, mut keeps_items, dropped, attributes, .. } =
            state.records.pop().expect("a record is open");
        if let Some((_, first, _)) = state.attributes.get(attributes) {
            state.attribute_text.truncate(first.start);
            state.attributes.truncate(attributes);
        }
        if !state.records.last().is_some_and(|outer| outer.slot.is_positional) {
            state.text.truncate(kept as usize);
        }
        for _ in 0..dropped {
            push(
                slot.delimiter.filter(|_| keeps_items || slot.order == Order::Prefix),
                &mut state.text,
            );
            keeps_items = true;
        }
        push(
            slot.delimiter.filter(|_| keeps_items && slot.order == Order::Postfix),
            &mut state.text,
        );
        if let Some((tag, offset)) = positional_tag(slot) {
            self.place_tag(slot, tag, offset, start as usize)?;
        }
        if !(keeps_empty_records || slot.is_positional || self.state.data_end > start) {
            self.state.text.truncate(start as usize);
        } else if self.here() > start {
            self.confirm();
        }
        if !self.state.records.is_empty() {
            self.end_item(slot, false);
        }
        Ok(())
    }

    /// Puts a tag into the positional record from `start` on, where there must be room for it.
    fn place_tag(&mut self, slot: &Slot<'_>, tag: &str, offset: usize, start: usize) -> Result<()> {
        let (style, text) = (self.style(), &mut self.state.text);
        let advance = |text: &mut String, mut at: usize, mut width: usize| {
            while width > 0 {
                let c = text[at..].chars().next().unwrap_or_else(|| {
                    text.push(' ');
                    ' '
                });
                (at, width) = (at + c.len_utf8(), width.saturating_sub(style.width_of(c)));
            }
            at
        };
        let from = advance(text, start, offset);
        let to = advance(text, from, style.width(tag));
        let found = &text[from..to];
        if !found
            .chars()
            .zip(tag.chars().chain(std::iter::repeat(' ')))
            .all(|(own, tag)| own == tag || own == ' ')
        {
            let (name, found) = (&slot.node.local, shown(found.as_bytes()));
            let message =
                format!("the fields of `{name}` have \"{found}\" where its tag `{tag}` must stand");
            return Err(Error::new(ErrorKind::Record, message));
        }
        if found != tag {
            text.replace_range(from..to, tag);
        }
        Ok(())
    }

    /// Leaves the present member of the innermost step behind, or the step if it has none.
    #[inline(always)]
    pub(super) fn pass(&mut self) -> Result<()> {
        let step = self.state.steps.last_mut().expect("a record is open");
        let Some((slot, rest)) = step.members.split_first() else {
            self.state.steps.pop();
            return Ok(());
        };
        let count = std::mem::take(&mut step.count);
        step.members = rest;
        if count == slot.node.max { Ok(()) } else { self.stand_in(slot, count, false) }
    }

    /// Writes what stands for the occurrences of `slot` after the first `count`.
    fn stand_in(&mut self, slot: &'g Slot<'g>, count: u32, is_in_absent_group: bool) -> Result<()> {
        let (node, record) = (slot.node, self.record().slot);
        let required = if is_in_absent_group { 0 } else { node.min };
        match &node.role {
            Role::Field(_) if slot.is_attribute() && self.write_attribute(slot)? => return Ok(()),
            Role::Field(field) => {
                let supplied = self
                    .filling
                    .and_then(|values| values.iter().find(|(number, _)| *number == node.number));
                let takes_preset = !is_in_absent_group
                    && (field.is_attribute || self.filling.is_some() || count < required);
                let preset = supplied
                    .map(|(_, value)| &**value)
                    .or(field.preset.as_deref().filter(|_| takes_preset));
                let written = required.max(u32::from(preset.is_some()));
                for done in count..written {
                    if preset.is_some() {
                        self.check_place(slot)?;
                    } else if !record.preserves_delimiters && record.delimiter.is_some() {
                        self.record().missing.get_or_insert(slot);
                    }
                    match preset {
                        None if field.position.is_none() && field.min_length == 0 => {
                            self.write_gap(slot, done > 0, false)
                        }
                        _ => self.write_field(slot, field, preset.unwrap_or(""), done > 0)?,
                    }
                }
                return self.hold_places(slot, count.max(written), is_in_absent_group);
            }
            Role::Record(_)
                if slot.is_constant
                    || self.filling.is_some()
                    || record.is_positional && slot.tag().is_none() =>
            {
                for done in count..required {
                    self.check_place(slot)?;
                    self.begin_item(slot, done > 0);
                    self.open_record(slot);
                    self.close_record()?;
                }
            }
            // A reader knows a tagged record wherever it stands.
            Role::Record(_) if slot.tag().is_some() && !record.is_positional => {}
            Role::Sequence(_) => {
                let is_optional = required == 0 && node.max == 1;
                for _ in count..required.max(u32::from(is_optional)) {
                    slot.members
                        .iter()
                        .try_for_each(|member| self.stand_in(member, 0, is_optional))?;
                }
                return Ok(());
            }
            Role::Choice(_)
                if slot.may_be_absent() || slot.members.iter().all(|own| own.tag().is_some()) => {}
            Role::Record(_) | Role::Choice(_) if count < required => {
                _ = self.record().missing.get_or_insert(slot)
            }
            Role::Record(_) | Role::Choice(_) => {}
        }
        match slot.is_element && slot.tag().is_none() {
            true => self.hold_places(slot, count.max(required), true),
            false => Ok(()),
        }
    }

    /// Keeps what follows from being read as further, optional occurrences of `slot`.
    fn hold_places(&mut self, slot: &'g Slot<'g>, count: u32, is_soft: bool) -> Result<()> {
        let (max, record) = (slot.node.max, self.record().slot);
        if record.is_positional {
            let grammar = self.style().grammar;
            let ends_early =
                grammar.allow_early_termination && grammar.early_terminate_optional_fields;
            for _ in (count..max).take_while(|_| max != u32::MAX) {
                self.begin_item(slot, false);
                self.push_blank(slot)?;
                self.end_item(slot, is_soft || ends_early || max > 1);
            }
        } else if count == 0 && (max == 1 || record.repeating.is_some()) {
            let is_line = record.delimiter.is_some_and(is_line_end);
            let next = self.state.steps.last().and_then(|step| step.members.first());
            let is_record = matches!(slot.node.role, Role::Record(_));
            if !(is_line && is_record || next.is_some_and(|next| next.tag().is_some())) {
                self.write_gap(slot, false, is_soft);
            }
        }
        Ok(())
    }

    fn write_gap(&mut self, slot: &'g Slot<'g>, repeats: bool, is_soft: bool) {
        self.begin_item(slot, repeats);
        self.end_item(slot, is_soft);
    }

    /// Appends one occurrence of a positional node, with no values.
    fn push_blank(&mut self, slot: &Slot<'_>) -> Result<()> {
        let members = match &slot.node.role {
            Role::Field(field) => return self.push_value(slot, field, "").map(drop),
            Role::Choice(_) => &slot.members[..slot.members.len().min(1)],
            _ => &slot.members,
        };
        for member in members {
            let Slot { node, .. } = member;
            (0..if node.max == u32::MAX { node.min } else { node.max })
                .try_for_each(|_| self.push_blank(member))?;
        }
        Ok(())
    }

    /// Says whether the record's start tag had it.
    fn write_attribute(&mut self, slot: &'g Slot<'g>) -> Result<bool> {
        let own = self.record().attributes;
        let waiting = self.state.attributes[own..].iter().find(|(waiting, ..)| *waiting == slot);
        let Some((_, range, is_data)) = waiting.cloned() else { return Ok(false) };
        self.check_place(slot)?;
        self.begin_item(slot, false);
        self.state.text.push_str(&self.state.attribute_text[range]);
        if is_data {
            self.confirm();
        }
        self.end_item(slot, false);
        Ok(true)
    }
}

#[inline(always)]
fn push(delimiter: Option<&str>, text: &mut String) {
    match delimiter {
        // This spares a call for the commonest kind.
        Some(one) if one.len() == 1 => text.push(char::from(one.as_bytes()[0] & 0x7F)),
        Some(delimiter) => text.push_str(delimiter),
        None => {}
    }
}

pub(super) fn positional_tag<'g>(slot: &Slot<'g>) -> Option<(&'g str, usize)> {
    match &slot.node.role {
        Role::Record(Record {
            tag: Some(tag),
            structure: Structure::Positional { tag_offset },
            ..
        }) => Some((tag, *tag_offset)),
        _ => None,
    }
}

#[cold]
fn shifted(record: &Slot<'_>, missing: &Slot<'_>, next: &Slot<'_>) -> Error {
    let names: Vec<_> =
        Slot::flatten(std::slice::from_ref(missing)).iter().map(|own| &*own.node.local).collect();
    let (record, missing, next) = (&record.node.local, names.join("` or `"), &next.node.local);
    Error::new(
        ErrorKind::Record,
        format!("`{record}` lacks `{missing}` before `{next}`, which would be read in its place"),
    )
}
