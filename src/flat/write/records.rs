//! The text of the open records: their tags, their fields and their delimiters.
//!
//! A delimiter is written before it is known to be wanted, and taken back if no data follows.

use std::ops::Range;

use super::assembler::Assembler;
use super::layout::Slot;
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
    pub missing: Option<&'g Slot<'g>>,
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
    pub(super) fn record(&mut self) -> &mut Open<'g> {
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
