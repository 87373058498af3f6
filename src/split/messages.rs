//! Finds the type of each message, and starts the paths of that type.

use super::bodies::Bodiless;
use super::gates::ScopeId;
use super::log::Item;
use super::names::Subject;
use super::splitter::Splitter;
use super::state::Run;
use crate::error::Result;
use crate::scan::StartTag;
use crate::xpath::forward::{Found, Messages, Promotions, SlotKind, TYPE_SLOT};

/// The order of a preset value, which any node of the document precedes.
const LAST: u64 = u64::MAX - 1;

impl Splitter<'_> {
    /// The number of the type that an element's name stands for.
    #[inline]
    fn type_of(&mut self, messages: &Messages, tag: &StartTag<'_>) -> Option<u32> {
        if self.last_type.0 != tag.order {
            let name = tag.name();
            let number = messages.number(tag.namespaces.uri(name.binding), name.local());
            self.last_type = (tag.order, number);
        }
        self.last_type.1
    }

    /// `run` has reached a root element, or a child of an envelope's body.
    #[inline(never)]
    pub(super) fn open_message(&mut self, run: Run, element: &Subject<'_>) -> Result<()> {
        let (Some(messages), Some(tag), false) =
            (&self.rules.automaton.messages, element.tag(), self.state.records.is_inside())
        else {
            return Ok(());
        };
        self.last_message = tag.order;
        let tries = self.type_of(messages, tag).and_then(|number| messages.tries(number));
        let Some((tries, body)) = tries.and_then(|tries| Some((tries, tries.body?))) else {
            if messages.are_records {
                self.state.records.propose(run.scope);
            }
            return Ok(());
        };
        if let Some(promotions) = &tries.enclosed {
            self.level().logs_close = true;
            self.log.items.push(Item::Envelope { depth: self.depth() });
            self.start_promotions(promotions, ScopeId::header(self.depth()), element)?;
        }
        if tries.needs_body {
            self.state.bodiless = Some(Bodiless { depth: self.depth(), stray: None });
        }
        self.activate(body, run.scope, element)
    }

    /// Gives the record that has just been opened its type, and what that promotes.
    #[inline(never)]
    pub(super) fn promote(
        &mut self,
        messages: &Messages,
        scope: ScopeId,
        element: &Subject<'_>,
    ) -> Result<()> {
        let Some(tag) = element.tag() else { return Ok(()) };
        let Some(number) = self.type_of(messages, tag) else {
            let (uri, local) = (tag.namespaces.uri(tag.name().binding), tag.name().local());
            let mut name = std::mem::take(&mut self.scratch.type_name);
            name.clear();
            let bytes = if uri.is_empty() {
                local
            } else {
                [uri, b"#", local].iter().for_each(|part| name.extend_from_slice(part));
                &name
            };
            let found = Found::Bytes { order: tag.order, bytes };
            let outcome = self.deliver(scope, TYPE_SLOT, SlotKind::First, found);
            self.scratch.type_name = name;
            return outcome;
        };
        if let Some(slot) = self.slot(scope, TYPE_SLOT) {
            slot.set_number(number.into());
        }
        match messages.tries(number).and_then(|tries| tries.own.as_ref()) {
            Some(promotions) => self.start_promotions(promotions, scope, element),
            None => Ok(()),
        }
    }

    fn start_promotions(
        &mut self,
        promotions: &Promotions,
        scope: ScopeId,
        element: &Subject<'_>,
    ) -> Result<()> {
        for (slot, text) in &promotions.presets {
            let preset = Found::Bytes { order: LAST, bytes: text.as_bytes() };
            self.deliver(scope, *slot, SlotKind::First, preset)?;
        }
        self.activate(promotions.root, scope, element)
    }
}
