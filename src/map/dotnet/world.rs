//! The clock and the source of GUIDs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use jiff::ZonedDateTime;
use uuid::Uuid;

/// What a map can learn of the world: the time, and new GUIDs. The default is the real one.
#[derive(Clone, Debug, Default)]
pub struct World {
    fixed: Option<(ZonedDateTime, Arc<AtomicU64>)>,
}

impl World {
    /// A world whose clock stands at `now`, in its zone, and whose GUIDs count up from 1.
    /// Clones share the count.
    pub fn fixed(now: ZonedDateTime) -> Self {
        Self { fixed: Some((now, Arc::default())) }
    }

    /// The local time.
    pub fn now(&self) -> ZonedDateTime {
        self.fixed.as_ref().map_or_else(ZonedDateTime::now, |(now, _)| now.clone())
    }

    /// A GUID that this world has not given before.
    pub fn new_guid(&self) -> Uuid {
        match &self.fixed {
            Some((_, count)) => Uuid::from_u64_pair(0, count.fetch_add(1, Ordering::Relaxed) + 1),
            None => Uuid::new_v4(),
        }
    }
}
