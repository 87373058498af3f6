//! The hours of the day in which a port works.

use std::time::Duration;

pub(super) struct Window {}

impl Window {
    /// How long it stays closed, unless it is open at `now`.
    pub fn closed_for(&self, now: jiff::Timestamp) -> Option<Duration> {
        todo!("{now}")
    }
}
