//! The text of an attribute or an element, against its type and any fixed value.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::identity::open_names;
use super::notes::{Keyed, Note, quoted};
use super::{Validator, bound};
use crate::error::Result;
use crate::scan::Namespaces;
use crate::schema::model::{Content, Preset, UriId};
use crate::schema::simple::{IdKind, Prefixes, SimpleType};

/// Past this, a value is checked in pieces if its type allows that.
const LONG: usize = 64 << 10;

/// The innermost open element, or one of its attributes.
#[derive(Clone, Copy)]
pub(super) struct Subject<'s> {
    pub offset: u64,
    pub attribute: Option<(Option<UriId>, &'s str)>,
}

impl<'a> Validator<'a> {
    /// Of the innermost open element. Mixed content has no type.
    #[inline(always)]
    fn type_and_preset(&mut self) -> (Option<&'a Arc<SimpleType>>, Option<&'a Preset>) {
        let (model, frame) = (self.rules.model, *self.frame());
        let simple = if let Content::Simple(simple) = &model.types[frame.of_type as usize].content {
            Some(simple)
        } else {
            None
        };
        (
            simple,
            model.elements.get(frame.element as usize).and_then(|element| element.preset.as_ref()),
        )
    }

    pub(super) fn keep_text(&mut self, text: &str) -> Result<()> {
        if let Some(long) = &mut self.scratch.long {
            long.push(text);
            return Ok(());
        }
        let before = self.state.value.len();
        self.state.value.push_str(text);
        if before <= LONG && self.state.value.len() > LONG && !self.is_field() {
            let (simple, preset) = self.type_and_preset();
            let long = simple
                .filter(|_| preset.is_none_or(|preset| !preset.is_fixed))
                .and_then(SimpleType::in_pieces);
            self.scratch.long = long.map(Box::new);
            self.scratch.long.iter_mut().for_each(|long| long.push(&self.state.value));
        }
        match self.scratch.long.is_none() && self.state.value.len() > self.rules.limits.value {
            true => Err(self.rules.limits.value_too_long(self.state.value_at.unwrap_or(0))),
            false => Ok(()),
        }
    }

    /// Checks the text that has been kept of the element at `offset`, which has ended.
    pub(super) fn kept_value(&mut self, offset: u64, namespaces: &Namespaces) {
        let mut text = std::mem::take(&mut self.state.value);
        match self.scratch.long.take() {
            _ if self.frame().has_bad_text => {}
            None => self.element_value(&text, offset, namespaces),
            Some(long) => {
                if let Err(invalid) =
                    long.finish(&|prefix| bound(namespaces, prefix), &mut self.scratch.simple)
                {
                    self.fault(offset, None, quoted(&text), invalid.expected);
                }
            }
        }
        text.clear();
        self.state.value = text;
    }

    #[inline(always)]
    pub(super) fn element_value(&mut self, text: &str, offset: u64, namespaces: &Namespaces) {
        let subject = Subject { offset, attribute: None };
        match self.type_and_preset() {
            (simple, Some(preset)) if text.is_empty() => {
                self.value(simple, None, &preset.text, subject, &|prefix| preset.scope.uri(prefix))
            }
            (simple, preset) => {
                self.value(simple, preset, text, subject, &|prefix| bound(namespaces, prefix))
            }
        }
    }

    #[inline(always)]
    pub(super) fn value(
        &mut self,
        simple: Option<&Arc<SimpleType>>,
        preset: Option<&Preset>,
        text: &str,
        subject: Subject<'_>,
        prefixes: Prefixes<'_>,
    ) {
        match simple {
            Some(simple)
                if preset.is_none() && !simple.has_ids() && !self.state.identity.is_active() =>
            {
                if !simple.takes_anything()
                    && let Err(invalid) = simple.check(text, prefixes, &mut self.scratch.simple)
                {
                    self.bad_value(text, subject, invalid.expected);
                }
            }
            _ => self.any_value(
                simple,
                preset.filter(|preset| preset.is_fixed),
                text,
                subject,
                prefixes,
            ),
        }
    }

    #[cold]
    fn bad_value(&mut self, text: &str, subject: Subject<'_>, expected: String) {
        let step = subject.attribute.map(|(_, local)| format!("@{local}"));
        self.fault(subject.offset, step.as_deref(), quoted(text), expected);
    }

    #[inline(never)]
    fn any_value(
        &mut self,
        simple: Option<&Arc<SimpleType>>,
        fixed: Option<&Preset>,
        text: &str,
        subject: Subject<'_>,
        prefixes: Prefixes<'_>,
    ) {
        let [mut key, mut fixed_key] = std::mem::take(&mut self.scratch.keys);
        let is_keyed = fixed.is_some() || self.is_field_at(subject);
        let mut write_key = |text: &str, prefixes: Prefixes<'_>, key: &mut Vec<u8>| {
            key.clear();
            match simple {
                Some(simple) if is_keyed => {
                    simple.write_key(text, prefixes, &mut self.scratch.simple, key)
                }
                Some(simple) => simple.check(text, prefixes, &mut self.scratch.simple),
                None => {
                    key.extend(text.bytes());
                    Ok(())
                }
            }
        };
        let mut checked = write_key(text, prefixes, &mut key).map_err(|invalid| invalid.expected);
        if let Some(fixed) = fixed
            && (write_key(&fixed.text, &|prefix| fixed.scope.uri(prefix), &mut fixed_key).is_err()
                || checked.is_err()
                || key != fixed_key)
        {
            checked = Err(format!("the fixed value {}", quoted(&fixed.text)));
        }
        if self.state.identity.is_active() {
            self.fill_fields(subject, checked.is_ok().then_some(&key), text);
        }
        self.scratch.keys = [key, fixed_key];
        match (checked, simple) {
            (Err(expected), _) => self.bad_value(text, subject, expected),
            (_, Some(simple)) if simple.has_ids() => self.note_ids(simple, text, subject, prefixes),
            _ => {}
        }
    }

    fn note_ids(
        &mut self,
        simple: &SimpleType,
        text: &str,
        subject: Subject<'_>,
        prefixes: Prefixes<'_>,
    ) {
        let Self { rules, state, scratch, notes, .. } = self;
        let [mark, attribute] = subject.attribute.map_or(["", ""], |(_, local)| ["/@", local]);
        simple.each_id(text, prefixes, &mut scratch.simple, &mut |kind, id| {
            let names =
                open_names(rules.model, &state.frames, &state.undeclared).map(|(_, local)| local);
            let text =
                notes.keep(names, &[mark, attribute, " \"", super::identity::shortened(id), "\""]);
            let keyed = Keyed {
                hash: xxh3_128_with_seed(id.as_bytes(), rules.tables.seed),
                offset: subject.offset,
                text,
            };
            notes.items.push(if kind == IdKind::Id {
                Note::Id(keyed)
            } else {
                Note::IdReference(keyed)
            });
        });
    }
}
