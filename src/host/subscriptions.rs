//! The filters of all send ports and groups, in one index.

use crate::error::Result;

/// Acknowledgements and failed messages go only to filters that name one of their own properties.
/// Otherwise `true`, or any `not`, would take them too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience {
    All,
    /// Filters that name a `BTS.Ack…` property.
    OfAcknowledgements,
    /// Filters that name an `ErrorReport.…` property.
    OfFailures,
}

pub(super) struct Routes {}

#[allow(unused_variables)]
impl Routes {
    /// The properties that any filter names. `get` takes a position in this list.
    pub fn properties(&self) -> &[String] {
        todo!()
    }

    /// Appends the send ports that subscribe, each once and in ascending order. `get` gives
    /// promoted values. A value of the wrong type is an error of the kind `Record`.
    pub fn matches<'a>(
        &self,
        audience: Audience,
        get: &impl Fn(u32) -> Option<&'a [u8]>,
        out: &mut Vec<u32>,
    ) -> Result<()> {
        todo!()
    }

    /// Whether any filter is in it.
    pub fn has(&self, audience: Audience) -> bool {
        todo!()
    }

    /// For a message that nothing matches: which filter came closest, and where it failed.
    pub fn closest<'a>(&self, get: &impl Fn(u32) -> Option<&'a [u8]>) -> String {
        todo!()
    }
}
