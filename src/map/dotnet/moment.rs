//! .NET's `DateTime`.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use jiff::tz::{AmbiguousOffset, Offset};

use super::World;

pub(super) const SECOND: i64 = 10_000_000;
pub(super) const MINUTE: i64 = 60 * SECOND;
pub(super) const HOUR: i64 = 60 * MINUTE;
pub(super) const DAY: i64 = 24 * HOUR;
/// The last tick of the year 9999.
pub(super) const LAST: i64 = 3_652_059 * DAY - 1;
const FIRST: DateTime = date(1, 1, 1).at(0, 0, 0, 0);

/// `DateTimeKind`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Zone {
    #[default]
    Unspecified,
    Utc,
    Local,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    /// Tenths of a microsecond since the year 1 began.
    pub ticks: i64,
    pub zone: Zone,
}

impl Moment {
    pub fn at(civil: DateTime, zone: Zone) -> Self {
        let since = civil.duration_since(FIRST);
        Self {
            ticks: (since.as_secs() * SECOND + i64::from(since.subsec_nanos() / 100)).max(0),
            zone,
        }
    }

    pub fn civil(self) -> DateTime {
        FIRST.saturating_add(SignedDuration::new(
            self.ticks / SECOND,
            (self.ticks % SECOND) as i32 * 100,
        ))
    }

    pub fn shifted(self, seconds: i32, zone: Zone) -> Self {
        Self { ticks: (self.ticks + i64::from(seconds) * SECOND).clamp(0, LAST), zone }
    }

    /// Seconds east of UTC. A time that a change of the clocks skips or repeats is standard time.
    pub fn offset(self, world: &World) -> i32 {
        if self.zone == Zone::Utc {
            return 0;
        }
        match world.now().time_zone().to_ambiguous_timestamp(self.civil()).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset.seconds(),
            AmbiguousOffset::Gap { before, after } | AmbiguousOffset::Fold { before, after } => {
                before.min(after).seconds()
            }
        }
    }

    pub fn to_utc(self, world: &World) -> Self {
        self.shifted(-self.offset(world), Zone::Utc)
    }

    pub fn to_local(self, world: &World) -> Self {
        let instant =
            Offset::UTC.to_timestamp(self.civil()).ok().filter(|_| self.zone != Zone::Local);
        self.shifted(
            instant.map_or(0, |it| world.now().time_zone().to_offset(it).seconds()),
            Zone::Local,
        )
    }
}
