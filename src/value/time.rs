//! Dates and timestamps, as XML Schema spells them.

use jiff::civil::Date;

const NANOS_PER_SECOND: i128 = 1_000_000_000;
const SECONDS_PER_DAY: i64 = 86_400;

/// Nanoseconds since the start of 1970 in UTC.
pub(crate) type Instant = i128;

/// Reads `2024-01-31` as days since 1970. A zone after it does not change the day.
pub(crate) fn date(text: &[u8]) -> Option<i32> {
    let (days, rest) = day(text)?;
    zone(rest).map(|_| days)
}

/// Reads `2024-01-31T09:30:00.5+01:00`. A time without a zone counts as UTC.
pub(crate) fn timestamp(text: &[u8]) -> Option<Instant> {
    let (days, &[b'T', h1, h2, b':', m1, m2, b':', s1, s2, ref rest @ ..]) = day(text)? else {
        return None;
    };
    let (hour, minute, second) = (number(&[h1, h2])?, number(&[m1, m2])?, number(&[s1, s2])?);
    let (nanos, rest) = rest.strip_prefix(b".").map_or(Some((0, rest)), fraction)?;
    let is_midnight = (hour, minute, second, nanos) == (24, 0, 0, 0);
    if !(is_midnight || hour < 24 && minute < 60 && second < 60) {
        return None;
    }
    let seconds = i64::from(days) * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second;
    Some(i128::from(seconds - zone(rest)?) * NANOS_PER_SECOND + i128::from(nanos))
}

/// Reads a timestamp as nanoseconds or else microseconds, if that is exact and fits.
pub(crate) fn ticks(text: &[u8], has_nanos: bool) -> Option<i64> {
    let unit = if has_nanos { 1 } else { 1000 };
    (timestamp(text).filter(|nanos| nanos % unit == 0)? / unit).try_into().ok()
}

/// Reads a timestamp, or a date as its first instant in UTC.
pub(crate) fn instant(text: &[u8]) -> Option<Instant> {
    let start = |days| i128::from(i64::from(days) * SECONDS_PER_DAY) * NANOS_PER_SECOND;
    timestamp(text).or_else(|| date(text).map(start))
}

fn day(text: &[u8]) -> Option<(i32, &[u8])> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2, ref rest @ ..] = text else { return None };
    let (year, month, day) = (number(&[y1, y2, y3, y4])?, number(&[m1, m2])?, number(&[d1, d2])?);
    let date = Date::new(year as i16, month as i8, day as i8).ok().filter(|_| year > 0)?;
    let seconds = date.duration_since(Date::constant(1970, 1, 1)).as_secs();
    Some(((seconds / SECONDS_PER_DAY) as i32, rest))
}

/// The nanoseconds that the leading digits stand for, unless they are finer than that.
fn fraction(text: &[u8]) -> Option<(i64, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take_while(|b| b.is_ascii_digit()).count());
    let (kept, finer) = digits.split_at(digits.len().min(9));
    let nanos = number(kept)? * 10i64.pow(9 - kept.len() as u32);
    (!kept.is_empty() && finer.iter().all(|&digit| digit == b'0')).then_some((nanos, rest))
}

/// Seconds east of UTC.
fn zone(text: &[u8]) -> Option<i64> {
    match *text {
        [] | [b'Z'] => Some(0),
        [sign @ (b'+' | b'-'), h1, h2, b':', m1 @ b'0'..=b'5', m2] => {
            let minutes = number(&[h1, h2])? * 60 + number(&[m1, m2])?;
            (minutes <= 14 * 60).then_some(minutes * if sign == b'-' { -60 } else { 60 })
        }
        _ => None,
    }
}

fn number(digits: &[u8]) -> Option<i64> {
    let push = |sum, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
    digits.iter().try_fold(0, push)
}
