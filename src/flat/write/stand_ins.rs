//! What is written for the children that a record lacks: presets, blanks and bare delimiters.

use super::assembler::Assembler;
use super::layout::{Slot, is_line_end};
use crate::error::Result;
use crate::flat::grammar::Role;

impl<'g> Assembler<'g> {
    /// Writes what stands for the occurrences of `slot` after the first `count`.
    pub(super) fn stand_in(
        &mut self,
        slot: &'g Slot<'g>,
        count: u32,
        is_in_absent_group: bool,
    ) -> Result<()> {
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
