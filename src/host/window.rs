//! The hours of the day in which a port works.

use std::time::Duration;

use jiff::civil::{Date, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use crate::error::{Error, Result, printable};

/// How long a window that will never open again says that it stays closed.
const FOR_GOOD: Duration = Duration::from_secs(366 * 86_400);

#[derive(Clone)]
pub(super) struct Window {
    opens: Time,
    /// On the next day, unless it is later than `opens`.
    closes: Time,
    zone: TimeZone,
    /// The first and last days on which it opens.
    pub first_day: Date,
    pub last_day: Date,
}

impl Window {
    pub fn all_day() -> Self {
        Self::between(Time::midnight(), Time::midnight(), TimeZone::system())
    }

    fn between(opens: Time, closes: Time, zone: TimeZone) -> Self {
        Self { opens, closes, zone, first_day: Date::MIN, last_day: Date::MAX }
    }

    /// Such as `08:00-17:00`, in the machine's time zone, or `22:00-06:00 Europe/Paris`.
    pub fn parse(text: &str) -> Result<Self> {
        let misspelled = || {
            Error::usage(format!("\"{}\" is not two times of day", printable(text)))
                .with_help("write \"08:00-17:00\", or \"22:00-06:00 Europe/Paris\"")
        };
        let (opens, rest) = text.split_once(['-', '–']).ok_or_else(misspelled)?;
        let (closes, zone) = rest.trim().split_once(' ').unwrap_or((rest.trim(), ""));
        let time = |text: &str| match text.trim() {
            "24:00" | "24:00:00" => Ok(Time::midnight()),
            text => Time::strptime("%H:%M", text)
                .or_else(|_| Time::strptime("%H:%M:%S", text))
                .map_err(|_| misspelled()),
        };
        let (opens, is_to_the_end, closes) =
            (time(opens)?, closes.starts_with("24"), time(closes)?);
        if opens == closes && !is_to_the_end {
            return Err(Error::usage("the window opens and closes at the same time")
                .with_help("write \"00:00-24:00\" for the whole day"));
        }
        let zone = match zone.trim() {
            "" => TimeZone::system(),
            name => TimeZone::get(name).map_err(|_| {
                Error::usage(format!("this machine knows no time zone `{}`", printable(name)))
                    .with_help("write UTC, or an IANA name such as America/New_York")
            })?,
        };
        Ok(Self::between(opens, closes, zone))
    }

    /// How long it stays closed, unless it is open at `now`.
    pub fn closed_for(&self, now: Timestamp) -> Option<Duration> {
        let today = self.zone.to_datetime(now).date();
        let first = today.yesterday().unwrap_or(today).max(self.first_day);
        let days = first.series(jiff::Span::new().days(1)).take_while(|day| *day <= self.last_day);
        match days.map_while(|day| self.hours_of(day)).find(|(_, closes)| now < *closes) {
            Some((opens, _)) => (now < opens).then(|| opens.duration_since(now).unsigned_abs()),
            None => Some(FOR_GOOD),
        }
    }

    /// When it opens on a day, and when it then closes.
    fn hours_of(&self, day: Date) -> Option<(Timestamp, Timestamp)> {
        let last = if self.closes > self.opens { day } else { day.tomorrow().ok()? };
        let (opens, closes) = (self.reached(day, self.opens)?, self.reached(last, self.closes)?);
        if opens < closes {
            return Some((opens, closes));
        }
        // The clocks skip all of it, and a day's work must not be skipped too.
        let length: SignedDuration =
            last.to_datetime(self.closes).duration_since(day.to_datetime(self.opens));
        Some((opens, opens.checked_add(length).ok()?))
    }

    /// When the clocks first show this time, or jump past it.
    fn reached(&self, day: Date, time: Time) -> Option<Timestamp> {
        let moment = self.zone.to_ambiguous_timestamp(day.to_datetime(time));
        let earlier = moment.earlier().ok()?;
        match moment.offset() {
            AmbiguousOffset::Gap { .. } => Some(self.zone.following(earlier).next()?.timestamp()),
            _ => Some(earlier),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In minutes, with New York's rules, whether or not this machine has them.
    fn closed(hours: &str, now: &str) -> Option<u64> {
        let zone = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        let window = Window { zone, ..Window::parse(hours).unwrap() };
        window.closed_for(now.parse().unwrap()).map(|time| time.as_secs() / 60)
    }

    #[test]
    fn it_is_open_from_its_start_until_its_end() {
        assert_eq!(closed("08:00-17:00", "2027-01-04T07:59-05"), Some(1));
        assert_eq!(closed("8:00 - 17:00", "2027-01-04T08:00-05"), None);
        assert_eq!(closed("08:00-17:00", "2027-01-04T17:00-05"), Some(15 * 60));
        assert_eq!(closed("22:00-06:00", "2027-01-04T05:59-05"), None);
        assert_eq!(closed("22:00-06:00", "2027-01-04T23:00-05"), None);
        assert_eq!(closed("22:00-06:00", "2027-01-04T06:00-05"), Some(16 * 60));
        assert_eq!(closed("00:00-24:00", "2027-01-04T00:00-05"), None);
    }

    #[test]
    fn it_follows_the_clocks_when_they_change() {
        assert_eq!(closed("08:00-17:00", "2027-03-13T17:00-05"), Some(14 * 60));
        assert_eq!(closed("08:00-17:00", "2027-11-06T17:00-04"), Some(16 * 60));
        assert_eq!(closed("02:30-17:00", "2027-03-14T01:50-05"), Some(10));
        assert_eq!(closed("02:10-02:40", "2027-03-14T03:29-04"), None);
        assert_eq!(closed("01:10-01:40", "2027-11-07T01:20-04"), None);
        assert_eq!(closed("01:10-01:40", "2027-11-07T01:20-05"), Some(23 * 60 + 50));
    }

    #[test]
    fn it_keeps_to_its_days() {
        let day = jiff::civil::date(2027, 5, 1);
        let hours = Window::parse("08:00-17:00 UTC").unwrap();
        let window = Window { first_day: day, last_day: day, ..hours };
        let closed = |now: &str| window.closed_for(now.parse().unwrap());
        assert_eq!(closed("2027-04-29T08:00Z"), Some(Duration::from_secs(2 * 86_400)));
        assert_eq!(
            (closed("2027-05-01T09:00Z"), closed("2027-05-02T09:00Z")),
            (None, Some(FOR_GOOD))
        );
    }

    #[test]
    fn other_spellings_are_refused() {
        for text in ["", "08:00", "8-17", "08:00-25:00", "08:00-08:00", "08:00-17:00 Mars/Base"] {
            assert!(Window::parse(text).is_err(), "{text}");
        }
    }
}
