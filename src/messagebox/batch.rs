//! A stored batch, read back.

use std::io::Write;
use std::sync::{Arc, OnceLock};

use super::blocks::{Blocks, ReadBuffer};
use super::table::{Context, Entry, Frame, Label, Resumption, Span, Table, Value};
use super::tabulator::{Heading, Setting};
use crate::error::Result;
use crate::message::{Content, Message, MessageId, Part, Standing};
use crate::split::{Ancestor, Envelope};
use crate::write::{AfterName, DECLARATION};

/// In an embedded store its file stays open, so it can be read after it has left.
pub(crate) struct Batch {
    blocks: Blocks,
    table: Table,
    ancestors: Vec<OnceLock<Arc<Ancestor>>>,
    envelopes: Vec<OnceLock<Arc<Envelope>>>,
    /// About how much memory it takes.
    pub weight: usize,
}

impl Batch {
    pub(super) fn read(blocks: Blocks, bodies: u64) -> Result<Self> {
        let table = Table::read(&blocks, bodies)?;
        let weight = table.text.len()
            + size_of_val(&table.values[..])
            + size_of_val(&table.entries[..])
            + size_of_val(&table.shared.contexts[..]);
        let ancestors = vec![OnceLock::new(); table.shared.ancestors.len()];
        let envelopes = vec![OnceLock::new(); table.shared.envelopes.len()];
        Ok(Self { blocks, table, ancestors, envelopes, weight })
    }

    /// Makes `buffer` ready for these messages.
    pub fn prepare(self: &Arc<Self>, buffer: &mut ReadBuffer, members: &super::Members) {
        buffer.expect(
            members.iter().filter_map(|number| Some(self.get(number).ok()?.entry.body().range())),
        );
    }

    #[inline]
    pub fn get(self: &Arc<Self>, number: u32) -> Result<Stored<'_>> {
        let numbers = self.table.shared.numbers.as_ref();
        let index = numbers.map_or(Some(number as usize), |own| own.binary_search(&number).ok());
        match index.and_then(|index| self.table.entries.get(index)) {
            Some(entry) => Ok(Stored { batch: self, entry }),
            _ => Err(self.blocks.corrupt(0, "its table lacks a message")),
        }
    }

    fn envelope(&self, number: u32) -> &Arc<Envelope> {
        let bytes = |text| self.table.text(text).as_bytes();
        let ancestor = |number: &u32| {
            let own = &self.table.shared.ancestors[*number as usize];
            Arc::clone(self.ancestors[*number as usize].get_or_init(|| {
                let headers = own.headers.iter().map(|(order, text)| (*order, bytes(*text).into()));
                Arc::new(Ancestor::new(own.start, bytes(own.tag).into(), headers.collect()))
            }))
        };
        self.envelopes[number as usize].get_or_init(|| {
            let own = &self.table.shared.envelopes[number as usize];
            Arc::new(Envelope::new(
                own.ancestors.iter().map(ancestor).collect(),
                bytes(own.indent).into(),
            ))
        })
    }
}

/// One message of a batch.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    batch: &'a Arc<Batch>,
    entry: &'a Entry,
}

impl<'a> Stored<'a> {
    pub fn id(self) -> MessageId {
        MessageId(uuid::Uuid::from_u128(super::table::number(self.entry.id)))
    }

    fn table(self) -> &'a Table {
        &self.batch.table
    }

    fn shared(self) -> &'a Context {
        &self.table().shared.contexts[self.entry.context as usize]
    }

    fn frame(self) -> &'a Frame {
        &self.table().shared.frames[self.entry.frame as usize]
    }

    /// Whether `other` is from the same batch, and has the same context.
    pub fn shares_context(self, other: Self) -> bool {
        std::ptr::eq(self.shared(), other.shared())
    }

    /// The name of the input that it came in.
    pub fn input(self) -> &'a str {
        self.table().text(self.shared().name)
    }

    fn settings(self, values: &'a [Value]) -> impl Iterator<Item = Setting<'a>> + Clone {
        values.iter().map(move |value| {
            let standing = if value.key % 2 == 1 { Standing::Promoted } else { Standing::Written };
            (self.table().name(value), self.table().text(value.text), standing)
        })
    }

    /// The properties that it does not share with the rest of its input.
    pub fn own_properties(self) -> impl Iterator<Item = Setting<'a>> + Clone {
        self.settings(self.table().values(self.entry.values))
    }

    fn shared_properties(self) -> impl Iterator<Item = Setting<'a>> {
        self.settings(self.table().values(self.shared().values))
    }

    #[inline]
    fn find(self, name: &str) -> Option<Setting<'a>> {
        let table = self.table();
        let among = |values| table.values(values).iter().find(|own| table.is_named(own, name));
        let value = among(self.entry.values).or_else(|| among(self.shared().values))?;
        self.settings(std::slice::from_ref(value)).next()
    }

    #[inline]
    pub fn property(self, name: &str) -> Option<&'a str> {
        self.find(name).map(|(_, value, _)| value)
    }

    pub fn promoted(self, name: &str) -> Option<&'a str> {
        self.find(name).filter(|own| own.2 == Standing::Promoted).map(|(_, value, _)| value)
    }

    /// How many processes it was offered to, unless a subscriber is certain to take it.
    pub fn claimants(self) -> u32 {
        self.entry.claimants
    }

    /// Why it failed on its way in, and where it would go on from.
    pub fn fault(self) -> Option<(&'a str, Resumption)> {
        let (reason, from) = self.table().shared.faults[self.entry.fault.checked_sub(1)? as usize];
        Some((self.table().text(reason), from))
    }

    #[inline]
    pub fn envelope(self) -> Option<&'a Arc<Envelope>> {
        self.frame().envelope.map(|number| self.batch.envelope(number))
    }

    /// If it is an element cut from a document: the namespaces that it inherited.
    #[inline]
    pub fn inherited(self) -> Option<&'a [u8]> {
        self.frame().inherited.map(|text| self.table().text(text).as_bytes())
    }

    /// If it is one of a document's records: a number that only those share.
    #[inline]
    pub fn cut_from(self) -> Option<u64> {
        self.frame().cut_from
    }

    /// Of its body as a document.
    #[inline]
    pub fn size(self) -> u64 {
        let added = self.inherited().map_or(0, |inherited| DECLARATION.len() + inherited.len() + 1);
        self.entry.body().length + added as u64
    }

    /// With its attachments.
    pub fn stored_size(self) -> u64 {
        self.entry.body().length
            + self.shared().attachments.iter().map(|(_, span)| span.length).sum::<u64>()
    }

    /// Writes the bytes that are stored. `buffer` must be new, or prepared for its batch.
    #[inline]
    pub fn write_stored(self, buffer: &mut ReadBuffer, out: &mut dyn Write) -> Result<()> {
        self.batch.blocks.copy(self.entry.body().range(), buffer, out)
    }

    fn part(self, label: Label, span: Span, inherited: Option<&[u8]>) -> Part {
        let (batch, inherited) = (Arc::clone(self.batch), inherited.map(Box::<[u8]>::from));
        let content = Content::from_writer(move |out| {
            let copy = |out: &mut dyn Write| {
                batch.blocks.copy(span.range(), &mut ReadBuffer::default(), out)
            };
            let Some(inserted) = &inherited else { return copy(out) };
            out.write_all(DECLARATION)?;
            copy(&mut AfterName { out, inserted })?;
            Ok(out.write_all(b"\n")?)
        });
        let text = |text: Option<_>| text.map(|text| self.table().text(text));
        (Part::new(self.table().text(label.name), content))
            .with_content_type(text(label.content_type))
            .with_charset(text(label.charset))
    }

    /// A message that has these properties over those of its input. Nothing is read until its
    /// content is.
    pub fn to_message(self, own: impl IntoIterator<Item = Setting<'a>>) -> Message {
        let body = self.part(self.frame().label, self.entry.body(), self.inherited());
        let attachments =
            self.shared().attachments.iter().map(|(label, span)| self.part(*label, *span, None));
        let shared = self.shared_properties();
        let settings =
            shared.chain(own).map(|(name, value, standing)| (name, Some(value), standing));
        Message::of_parts(self.input(), [body].into_iter().chain(attachments))
            .with_properties(settings)
    }

    /// For storing it again. `context` is what [`Self::to_message`] gave.
    pub fn heading(self, context: &'a Message) -> Heading<'a> {
        let (inherited, envelope, fault) = (self.inherited(), self.envelope(), self.fault());
        let text = |text: Option<_>| text.map(|text| self.table().text(text));
        let Label { content_type, charset, .. } = self.frame().label;
        let (content_type, charset) = (text(content_type), text(charset));
        let (id, cut_from, claimants) = (self.id(), self.cut_from(), self.claimants());
        Heading {
            id,
            context,
            content_type,
            charset,
            inherited,
            envelope,
            cut_from,
            fault,
            claimants,
        }
    }
}
