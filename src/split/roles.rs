//! What the splitter tells a validator that runs beside it.

use super::splitter::Splitter;
use crate::scan::{Leader, Role, StartTag};

impl Leader for Splitter<'_> {
    #[inline(always)]
    fn role(&self, tag: &StartTag<'_>) -> Option<Role> {
        let is_record = self.state.records.verdict_on(tag.order)?;
        Some(Role { is_record, is_message: self.last_message == tag.order })
    }
}

impl Splitter<'_> {
    /// The offset of each open element that may be a record, outermost first.
    pub fn open_records(&self) -> impl Iterator<Item = u64> {
        self.state.open_records().map(|(start, _)| start)
    }

    /// Whether records that have ended are yet to be logged.
    pub fn holds_back(&self) -> bool {
        self.state.records.holds_back()
    }
}
