//! The table that follows a batch's bodies: where each is, and what is known of it.
//!
//! These types, as postcard writes them, are part of the store's format.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Table {
    /// Every [`Text`] is a range of this.
    pub text: String,
    pub names: Vec<Text>,
    pub values: Vec<Value>,
    pub contexts: Vec<Context>,
    pub frames: Vec<Frame>,
    pub ancestors: Vec<Ancestor>,
    pub envelopes: Vec<Envelope>,
    /// Compaction leaves a gap for each that is gone, so that the others keep their numbers.
    pub entries: Vec<Option<Entry>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Text {
    pub start: usize,
    pub length: usize,
}

/// Bytes among the bodies.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Span {
    pub start: u64,
    pub length: u64,
}

impl Span {
    pub fn range(self) -> Range<u64> {
        self.start..self.start + self.length
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Value {
    pub name: u32,
    pub is_promoted: bool,
    pub text: Text,
}

/// What the records of one input share.
#[derive(Serialize, Deserialize)]
pub(super) struct Context {
    pub name: Text,
    pub values: Range<u32>,
    pub attachments: Vec<(Label, Span)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Label {
    pub name: Text,
    pub content_type: Option<Text>,
    pub charset: Option<Text>,
}

/// What a body is, and what was around it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Frame {
    pub label: Label,
    /// If the body is an element cut from a document: the namespaces that it inherited.
    pub inherited: Option<Text>,
    pub envelope: Option<u32>,
    pub cut_from: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ancestor {
    pub start: u64,
    pub tag: Text,
    pub headers: Vec<(u64, Text)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Envelope {
    pub ancestors: Vec<u32>,
    pub indent: Text,
}

/// One message.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub id: [u8; 16],
    pub context: u32,
    pub frame: u32,
    pub body: Span,
    /// These hide the context's.
    pub values: Range<u32>,
    pub fault: Option<(Text, Resumption)>,
}

/// Where a message that failed on its way in goes on from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Resumption {
    Decode,
    Disassemble,
    Route,
}

impl Table {
    #[inline]
    pub fn text(&self, text: Text) -> &str {
        &self.text[text.start..][..text.length]
    }

    #[inline]
    pub fn keep(&mut self, text: &str) -> Text {
        self.text.push_str(text);
        Text { start: self.text.len() - text.len(), length: text.len() }
    }

    pub fn values(&self, range: &Range<u32>) -> &[Value] {
        &self.values[range.start as usize..range.end as usize]
    }

    pub fn name(&self, value: &Value) -> &str {
        self.text(self.names[value.name as usize])
    }
}
