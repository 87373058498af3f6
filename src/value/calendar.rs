//! All of XML Schema's points in time and its durations, with their partial orders.
//!
//! Years have up to 18 digits. Seconds are compared to 18 places.

use std::cmp::Ordering;

use super::leading_digits;
use super::time::{SECONDS_PER_DAY, clock, days_since_1970, fraction, in_places, number, zone};

const PLACES: usize = 18;
const DAY: i128 = SECONDS_PER_DAY as i128;
/// Stands in for a year that is not given. It is a leap year.
const ANY_YEAR: i64 = 1972;

/// Which parts a point in time is written with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parts {
    DateTime,
    Time,
    Date,
    YearMonth,
    Year,
    MonthDay,
    Day,
    Month,
}

/// A point in time, or the start of a period.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Moment {
    /// Since 1970, in UTC if it has a zone.
    pub seconds: i128,
    pub fraction: i64,
    pub has_zone: bool,
}

impl Moment {
    #[inline(always)]
    pub fn parse(text: &[u8], parts: Parts) -> Option<Self> {
        let (year, rest) = match parts {
            Parts::Time => (ANY_YEAR, text),
            Parts::MonthDay | Parts::Month => (ANY_YEAR, text.strip_prefix(b"-")?),
            Parts::Day => (ANY_YEAR, text.strip_prefix(b"--")?),
            _ => year(text)?,
        };
        let (month, rest) = match parts {
            Parts::Time | Parts::Year | Parts::Day => (1, rest),
            _ => after_hyphen(rest)?,
        };
        let (day, rest) = match parts {
            Parts::Time | Parts::Year | Parts::YearMonth | Parts::Month => (1, rest),
            _ => after_hyphen(rest)?,
        };
        let (seconds, fraction, rest) = match parts {
            Parts::DateTime => clock(rest.strip_prefix(b"T")?)?,
            Parts::Time => clock(rest)?,
            _ => (0, &[][..], rest),
        };
        let seconds = if parts == Parts::Time { seconds % SECONDS_PER_DAY } else { seconds };
        Some(Self {
            seconds: days(year, month, day)? * DAY + i128::from(seconds - zone(rest)?),
            fraction: in_places(fraction, PLACES),
            has_zone: !rest.is_empty(),
        })
    }
}

impl PartialOrd for Moment {
    /// One without a zone is before or after one with a zone only if it is so in every zone.
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let doubt = if self.has_zone == other.has_zone { 0 } else { 14 * 3600 };
        let shifted = |by| (self.seconds + by, self.fraction).cmp(&(other.seconds, other.fraction));
        Some(shifted(doubt)).filter(|ordering| *ordering == shifted(-doubt))
    }
}

#[inline(always)]
fn year(text: &[u8]) -> Option<(i64, &[u8])> {
    if let &[y1, y2, y3, y4, b'-', ..] = text {
        return Some((number(&[y1, y2, y3, y4]).filter(|year| *year != 0)?, &text[4..]));
    }
    let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let (digits, rest) = leading_digits(text);
    if !(digits.len() == 4 || (5..=18).contains(&digits.len()) && digits[0] != b'0') {
        return None;
    }
    Some((sign * number(digits).filter(|year| *year != 0)?, rest))
}

#[inline(always)]
fn after_hyphen(text: &[u8]) -> Option<(i64, &[u8])> {
    let &[b'-', tens, ones, ref rest @ ..] = text else { return None };
    Some((number(&[tens, ones])?, rest))
}

/// Days since 1970, for any year: the calendar repeats every 400.
#[inline(always)]
fn days(year: i64, month: i64, day: i64) -> Option<i128> {
    let (cycles, year) = if (0..10_000).contains(&year) {
        (0, year)
    } else {
        (year.div_euclid(400), year.rem_euclid(400))
    };
    Some(i128::from(cycles) * 146_097 + i128::from(days_since_1970(year, month, day)?))
}

/// All three numbers have the duration's sign.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Duration {
    pub months: i64,
    pub seconds: i128,
    pub fraction: i64,
}

impl Duration {
    /// Reads `-P1Y2M3DT4H5M6.7S`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
        let mut rest = text.strip_prefix(b"P").filter(|rest| !rest.is_empty())?;
        let (mut counts, mut finer) = ([0i64; 6], 0);
        for (index, unit) in b"YMDHMS".iter().enumerate() {
            if *unit == b'H' && !rest.is_empty() {
                rest = rest.strip_prefix(b"T").filter(|rest| !rest.is_empty())?;
            }
            let (digits, after) = leading_digits(rest);
            let (places, after) = if *unit == b'S' { fraction(after)? } else { (&[][..], after) };
            if let Some(after) = after.strip_prefix(&[*unit]) {
                counts[index] = str::from_utf8(digits).ok()?.parse().ok()?;
                (rest, finer) = (after, in_places(places, PLACES));
            }
        }
        let [years, months, days, hours, minutes, seconds] = counts.map(i128::from);
        rest.is_empty().then_some(Self {
            months: sign * i64::try_from(years * 12 + months).ok()?,
            seconds: i128::from(sign) * (days * DAY + hours * 3600 + minutes * 60 + seconds),
            fraction: sign * finer,
        })
    }

    /// Where it ends if it starts on the first of a month, as whole seconds and a fraction.
    fn end(&self, (year, month): (i64, i64)) -> Option<(i128, i64)> {
        let month = month - 1 + self.months % 12;
        let year = year + self.months / 12 + month.div_euclid(12);
        let second = 10i64.pow(PLACES as u32);
        let seconds = self.seconds + i128::from(self.fraction.div_euclid(second));
        let start = days(year, month.rem_euclid(12) + 1, 1)? * DAY;
        Some((start + seconds, self.fraction.rem_euclid(second)))
    }
}

impl PartialOrd for Duration {
    /// The order from each of the four dates of Part 2, 3.2.6.2, if they agree.
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let [first, others @ ..] = [(1696, 9), (1697, 2), (1903, 3), (1903, 7)]
            .map(|start| self.end(start).cmp(&other.end(start)));
        others.iter().all(|ordering| *ordering == first).then_some(first)
    }
}

#[cfg(test)]
mod tests {
    use Ordering::*;

    use super::*;

    #[test]
    fn times_with_and_without_a_zone_are_ordered_only_when_far_apart() {
        let parse = |text: &str| Moment::parse(text.as_bytes(), Parts::DateTime).unwrap();
        for (left, right, ordering) in [
            ("2000-01-15T12:00:00", "2000-01-16T12:00:00Z", Some(Less)),
            ("2000-01-16T12:00:00", "2000-01-16T12:00:00Z", None),
            ("2000-01-16T00:00:00", "2000-01-16T14:00:00Z", None),
            ("2000-01-16T13:00:00+01:00", "2000-01-16T12:00:00.000Z", Some(Equal)),
            ("1999-12-31T24:00:00", "2000-01-01T00:00:00", Some(Equal)),
            ("12000-02-29T00:00:00", "9999-12-31T00:00:00", Some(Greater)),
            ("-0044-03-15T00:00:00", "0001-01-01T00:00:00", Some(Less)),
        ] {
            assert_eq!(parse(left).partial_cmp(&parse(right)), ordering, "{left} and {right}");
        }
    }

    #[test]
    fn months_and_days_are_ordered_only_when_every_month_agrees() {
        let parse = |text: &str| Duration::parse(text.as_bytes()).unwrap();
        for (left, right, ordering) in [
            ("P1Y", "P364D", Some(Greater)),
            ("P1Y", "P365D", None),
            ("P1M", "P31D", None),
            ("P1M", "P32D", Some(Less)),
            ("P1Y1D", "P12MT24H", Some(Equal)),
            ("-PT1.5S", "-PT1S", Some(Less)),
        ] {
            assert_eq!(parse(left).partial_cmp(&parse(right)), ordering, "{left} and {right}");
        }
    }
}
