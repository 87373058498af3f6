//! Fills a batch's table, and keeps once what its messages share.

use std::sync::Arc;

use hashbrown::HashMap;

use super::table::{self, Context, Entry, Frame, Label, Resumption, Span, Table, Value};
use crate::message::{Message, MessageId, Part, Standing};
use crate::scan::checked_text;
use crate::split::{Ancestor, Envelope};

/// All about a message but its own properties and the bytes of its body.
#[derive(Clone, Copy)]
pub(crate) struct Heading<'a> {
    pub id: MessageId,
    /// Gives the name, the attachments and the properties that are not the message's own.
    pub context: &'a Message,
    pub content_type: Option<&'a str>,
    pub charset: Option<&'a str>,
    /// If the body is an element cut from a document: the namespaces that it inherited.
    pub inherited: Option<&'a [u8]>,
    pub envelope: Option<&'a Arc<Envelope>>,
    /// If it is one of a document's records: a number that only those share.
    pub cut_from: Option<u64>,
    /// Why it failed on its way in.
    pub fault: Option<(&'a str, Resumption)>,
}

impl<'a> Heading<'a> {
    pub fn of(id: MessageId, message: &'a Message) -> Self {
        let (content_type, charset) = (message.body().content_type(), message.body().charset());
        Self {
            id,
            context: message,
            content_type,
            charset,
            inherited: None,
            envelope: None,
            cut_from: None,
            fault: None,
        }
    }
}

/// A property's name, value and standing.
pub(crate) type Setting<'a> = (&'a str, &'a str, Standing);

#[derive(Default)]
pub(super) struct Tabulator {
    pub table: Table,
    names: HashMap<String, u32>,
    /// The last of each is kept alive, so that its address means it.
    context: Option<Message>,
    envelope: Option<Arc<Envelope>>,
}

impl Tabulator {
    pub fn has_context(&self, message: &Message) -> bool {
        self.context.as_ref().is_some_and(|last| last.is_same(message))
    }

    /// Where the last context's copy of this attachment is.
    pub fn attachment(&self, part: &Part) -> Option<Span> {
        let parts = self.context.as_ref()?.parts()[1..].iter();
        let mut kept = parts.zip(&self.table.contexts.last()?.attachments);
        let same = kept.find(|(own, _)| own.content().address() == part.content().address());
        same.map(|(_, (_, span))| *span)
    }

    pub fn add_context(&mut self, message: &Message, attachments: Vec<Span>) {
        let label = |(part, span): (&Part, Span)| {
            (self.label(part.name(), part.content_type(), part.charset()), span)
        };
        let attachments = message.parts()[1..].iter().zip(attachments).map(label).collect();
        let settings =
            message.properties().iter().map(|own| (own.name(), own.value(), own.standing()));
        let like = self.table.contexts.last().map_or(0, |last| last.values.start);
        let (name, values) = (self.table.keep(message.name()), self.values(settings, like));
        self.table.contexts.push(Context { name, values, attachments });
        self.context = Some(message.clone());
    }

    /// Its context must be the last that was added.
    #[inline]
    pub fn add<'a>(
        &mut self,
        heading: &Heading<'_>,
        own: impl Iterator<Item = Setting<'a>>,
        body: Span,
    ) {
        let like =
            self.table.entries.last().and_then(Option::as_ref).map_or(0, |last| last.values.start);
        let entry = Entry {
            id: heading.id.0.into_bytes(),
            context: self.table.contexts.len() as u32 - 1,
            frame: self.frame(heading),
            body,
            values: self.values(own, like),
            fault: heading.fault.map(|(reason, from)| (self.table.keep(reason), from)),
        };
        self.table.entries.push(Some(entry));
    }

    /// The values from `like` on probably have the same names, and many the same texts.
    #[inline]
    fn values<'a>(
        &mut self,
        settings: impl Iterator<Item = Setting<'a>>,
        like: u32,
    ) -> std::ops::Range<u32> {
        let (start, table) = (self.table.values.len() as u32, &mut self.table);
        for (index, (name, text, standing)) in settings.enumerate() {
            let model = table.values.get(like as usize + index).copied();
            let model = model.filter(|model| table.name(model) == name);
            let name = model.map(|model| model.name).unwrap_or_else(|| {
                *self.names.entry_ref(name).or_insert_with(|| {
                    let name = table.keep(name);
                    table.names.push(name);
                    table.names.len() as u32 - 1
                })
            });
            let kept = model.map(|model| model.text).filter(|own| table.text(*own) == text);
            let text = kept.unwrap_or_else(|| table.keep(text));
            table.values.push(Value { name, is_promoted: standing == Standing::Promoted, text });
        }
        start..table.values.len() as u32
    }

    fn label(&mut self, name: &str, content_type: Option<&str>, charset: Option<&str>) -> Label {
        Label {
            name: self.table.keep(name),
            content_type: content_type.map(|own| self.table.keep(own)),
            charset: charset.map(|own| self.table.keep(own)),
        }
    }

    #[inline]
    fn frame(&mut self, heading: &Heading<'_>) -> u32 {
        let Heading { context, content_type, charset, cut_from, .. } = *heading;
        let (name, inherited) = (context.body().name(), heading.inherited.map(checked_text));
        let envelope = heading.envelope.map(|own| self.envelope(own));
        let is_same = |last: &Frame| {
            let Label { name: own_name, content_type: own_type, charset: own_charset } = last.label;
            let texts = [Some(own_name), own_type, own_charset, last.inherited];
            let texts = texts.map(|own| own.map(|own| self.table.text(own)));
            let pairs = texts.into_iter().zip([Some(name), content_type, charset, inherited]);
            // Comparing empty strings is slow on some processors, and most records inherit nothing.
            (last.envelope, last.cut_from) == (envelope, cut_from)
                && pairs.into_iter().all(|pair| match pair {
                    (Some(old), Some(new)) => {
                        old.len() == new.len() && (new.is_empty() || old == new)
                    }
                    (old, new) => old.is_none() && new.is_none(),
                })
        };
        if !self.table.frames.last().is_some_and(is_same) {
            let label = self.label(name, content_type, charset);
            let inherited = inherited.map(|own| self.table.keep(own));
            self.table.frames.push(Frame { label, inherited, envelope, cut_from });
        }
        self.table.frames.len() as u32 - 1
    }

    #[inline]
    fn envelope(&mut self, envelope: &Arc<Envelope>) -> u32 {
        if self.envelope.as_ref().is_none_or(|last| !Arc::ptr_eq(last, envelope)) {
            let last = self.envelope.replace(Arc::clone(envelope));
            let numbers = (envelope.ancestors.iter().enumerate()).map(|(level, ancestor)| {
                let old = last.as_ref().and_then(|last| last.ancestors.get(level));
                match old.filter(|old| Arc::ptr_eq(old, ancestor)).and(self.table.envelopes.last())
                {
                    Some(last) => last.ancestors[level],
                    None => self.ancestor(ancestor),
                }
            });
            let ancestors = numbers.collect();
            let indent = self.table.keep(checked_text(&envelope.indent));
            self.table.envelopes.push(table::Envelope { ancestors, indent });
        }
        self.table.envelopes.len() as u32 - 1
    }

    fn ancestor(&mut self, Ancestor { tag, headers, mark }: &Ancestor) -> u32 {
        let mut keep = |bytes: &[u8]| self.table.keep(checked_text(bytes));
        let headers = headers.iter().map(|(order, header)| (*order, keep(header))).collect();
        let tag = keep(tag);
        self.table.ancestors.push(table::Ancestor { start: mark.start, tag, headers });
        self.table.ancestors.len() as u32 - 1
    }
}
