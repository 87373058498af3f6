//! Gives every message a constant.

use super::{Component, Message, Out};
use crate::error::Result;
use crate::message::Standing;

/// Sets a property to a constant, in place of any value that it has.
#[derive(Debug, Clone)]
pub struct SetProperty {
    name: String,
    value: String,
    standing: Standing,
}

impl SetProperty {
    /// So that filters see it.
    pub fn promoted(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), value: value.to_owned(), standing: Standing::Promoted }
    }

    /// So that filters do not see it.
    pub fn written(name: &str, value: &str) -> Self {
        Self { standing: Standing::Written, ..Self::promoted(name, value) }
    }
}

impl Component for SetProperty {
    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        out(message.with_properties([(&*self.name, Some(&*self.value), self.standing)]))
    }
}
