//! A port's `to`, filled in for a message.

use super::{Address, AddressKind};
use crate::error::Result;
use crate::message::MessageId;

/// A message's properties by name, promoted or written.
pub(crate) type Lookup<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

pub(crate) struct Destination {}

#[allow(unused_variables)]
impl Destination {
    /// `to` may hold `{property}`, `{n}`, `{file}` and `%Macros%`.
    pub fn new(to: &Address, kind: AddressKind) -> Result<Self> {
        todo!()
    }

    /// The address is the value of `property`, and must lie under `prefix`.
    pub fn dynamic(prefix: &Address, property: &str, kind: AddressKind) -> Result<Self> {
        todo!()
    }

    /// The properties that it names, for checking.
    pub fn properties(&self) -> Vec<&str> {
        todo!()
    }

    /// Whether it has `{n}`.
    pub fn is_numbered(&self) -> bool {
        todo!()
    }

    /// Whether two records of one input can differ in their series.
    pub fn depends_on_record(&self) -> bool {
        todo!()
    }

    /// Appends what messages must agree on to share a file: the address with its values filled in,
    /// but not its number, id or time. `input` is the name of the message's interchange.
    pub fn series(&self, input: &str, get: Lookup<'_>, out: &mut String) -> Result<()> {
        todo!()
    }

    /// An error blames the message.
    pub fn fill(&self, input: &str, get: Lookup<'_>, id: MessageId, number: u64) -> Result<String> {
        todo!()
    }
}
