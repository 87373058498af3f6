//! A port's maps, chosen by message type.

use super::Message;
use crate::error::Result;

/// Applies at most one of its maps to a message.
#[derive(Clone)]
pub struct Maps {}

impl Maps {
    /// The result, whose content is derived when it is read, or `None` if no map is for it.
    pub(crate) fn apply(&self, message: &Message) -> Result<Option<Message>> {
        todo!("{message:?}")
    }

    /// Like `apply`, but at once, and with the result's own type and promotions over the context.
    pub(crate) fn apply_and_promote(&self, message: &Message) -> Result<Option<Message>> {
        todo!("{message:?}")
    }
}
