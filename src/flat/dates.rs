//! .NET's custom formats of dates and times, to ISO 8601 and back.
//!
//! Each of XSD's three forms is itself such a format, so one reader and one writer serve both directions.

use jiff::civil::{Date, Time};

use crate::error::{Error, Result};
use crate::value::time::{MONTHS, WEEKDAYS};

const HALVES: [&str; 2] = ["AM", "PM"];
/// What a year of two digits is at most, as in .NET.
const LAST_SHORT_YEAR: u32 = 2049;

const ISO_DATE: &str = "yyyy-MM-ddK";
const ISO_TIME: &str = "HH:mm:ss.FFFFFFFFFK";
const ISO_DATE_TIME: &str = "yyyy-MM-ddTHH:mm:ss.FFFFFFFFFK";

#[derive(Clone)]
pub(crate) struct DateFormat {
    pattern: Box<str>,
    flat: Vec<Part>,
    iso: Vec<Part>,
    /// The other forms that hold all that the pattern shows.
    also_written: Vec<Vec<Part>>,
    iso_example: &'static str,
}

#[derive(Clone, Copy)]
enum Part {
    Literal(char),
    /// A letter, and how often it is repeated.
    Run(u8, usize),
    /// `.FFF`, whose point goes with its digits.
    PointAndFraction(usize),
}

#[derive(Default)]
struct Moment {
    date: Date,
    time: Time,
    zone: Option<Zone>,
}

#[derive(Clone, Copy)]
enum Zone {
    Utc,
    Minutes(i32),
}

impl DateFormat {
    /// `of_type` is `date`, `time` or `dateTime`. For any other, the pattern decides.
    pub fn new(pattern: &str, of_type: &str) -> Result<Self> {
        let compile = |pattern| {
            parts(pattern).map_err(|why| Error::usage(format!("the date format `{pattern}` {why}")))
        };
        let flat = compile(pattern)?;
        let (has_date, has_time) = (has_any(&flat, b"yMd"), has_any(&flat, b"HhmsfF"));
        if !has_date && !has_time {
            return Err(Error::usage(format!(
                "the date format `{pattern}` has no part of a date or time"
            ))
            .with_help("a format looks like `yyyyMMdd` or `dd/MM/yyyy HH:mm:ss`"));
        }
        let (iso, iso_example) = match (of_type, has_date, has_time) {
            ("dateTime", ..) => (ISO_DATE_TIME, "2001-12-31T23:59:00"),
            ("date", ..) => (ISO_DATE, "2001-12-31"),
            ("time", ..) | (_, false, _) => (ISO_TIME, "23:59:00"),
            (_, _, false) => (ISO_DATE, "2001-12-31"),
            _ => (ISO_DATE_TIME, "2001-12-31T23:59:00"),
        };
        let forms = [(ISO_DATE_TIME, true), (ISO_DATE, has_date), (ISO_TIME, !has_date)];
        let others = forms.into_iter().filter(|&(form, suffices)| suffices && form != iso);
        let also_written = others.map(|(form, _)| compile(form)).collect::<Result<_>>()?;
        Ok(Self { pattern: pattern.into(), flat, iso: compile(iso)?, also_written, iso_example })
    }

    /// Appends the ISO form of `text`. The error completes "expected …".
    pub fn read(&self, text: &str, iso: &mut String) -> Result<(), String> {
        if text.trim().is_empty() {
            return Ok(());
        }
        let moment =
            Moment::read(&self.flat, text).or_else(|| Moment::read(&self.flat, text.trim()));
        let moment =
            moment.ok_or_else(|| format!("a date or time in the format `{}`", self.pattern))?;
        moment.write(&self.iso, iso);
        Ok(())
    }

    /// Appends `iso` in this format. The error completes "expected …".
    pub fn write(&self, iso: &str, text: &mut String) -> Result<(), String> {
        let iso = iso.trim();
        if iso.is_empty() {
            return Ok(());
        }
        let moment = std::iter::once(&self.iso)
            .chain(&self.also_written)
            .find_map(|form| Moment::read(form, iso));
        let moment =
            moment.ok_or_else(|| format!("a date or time such as {}", self.iso_example))?;
        if moment.zone.is_none() && has_any(&self.flat, b"z") {
            return Err(format!("a time zone, which the format `{}` shows", self.pattern));
        }
        moment.write(&self.flat, text);
        Ok(())
    }
}

fn has_any(parts: &[Part], letters: &[u8]) -> bool {
    parts.iter().any(|part| matches!(part, Part::Run(letter, _) if letters.contains(letter)))
}

fn parts(pattern: &str) -> Result<Vec<Part>, &'static str> {
    let mut parts = Vec::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '%' => {}
            '\\' => parts.push(Part::Literal(chars.next().ok_or("ends in a backslash")?)),
            '\'' | '"' => loop {
                match chars.next().ok_or("has a quote that is not closed")? {
                    end if end == c => break,
                    '\\' => parts.push(Part::Literal(chars.next().ok_or("ends in a backslash")?)),
                    quoted => parts.push(Part::Literal(quoted)),
                }
            },
            'y' | 'M' | 'd' | 'H' | 'h' | 'm' | 's' | 'f' | 'F' | 't' | 'z' | 'K' | 'g' => {
                let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count();
                match c {
                    'f' | 'F' | 'y' if count > 9 => return Err("asks for more than nine digits"),
                    'g' => parts.extend("A.D.".chars().map(Part::Literal)),
                    'F' if parts.pop_if(|last| matches!(last, Part::Literal('.'))).is_some() => {
                        parts.push(Part::PointAndFraction(count));
                    }
                    _ => parts.push(Part::Run(c as u8, count)),
                }
            }
            _ => parts.push(Part::Literal(c)),
        }
    }
    Ok(parts)
}

/// What is left to read.
struct Rest<'a>(&'a str);

impl Rest<'_> {
    fn takes(&mut self, c: char) -> bool {
        let mut characters = self.0.chars();
        (characters.next() == Some(c)).then(|| self.0 = characters.as_str()).is_some()
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<u32> {
        let count = self.0.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        (count >= least)
            .then(|| digits.bytes().fold(0, |number, digit| number * 10 + u32::from(digit - b'0')))
    }

    fn nanoseconds(&mut self, least: usize, most: usize) -> Option<u32> {
        let before = self.0.len();
        Some(self.digits(least, most)? * 10u32.pow((9 - (before - self.0.len())) as u32))
    }

    /// Which of `names` comes next, each cut to `length`.
    fn name(&mut self, names: &[&str], length: usize) -> Option<u32> {
        let mut names = names.iter().map(|name| cut(name, length)).zip(0..);
        let (name, index) = names.find(|(name, _)| {
            self.0.get(..name.len()).is_some_and(|next| next.eq_ignore_ascii_case(name))
        })?;
        self.0 = &self.0[name.len()..];
        Some(index)
    }

    fn zone(&mut self, count: usize) -> Option<Zone> {
        if self.takes('Z') {
            return Some(Zone::Utc);
        }
        let sign = if self.takes('-') { -1 } else { self.takes('+').then_some(1)? };
        let hours = self.digits(count.min(2), 2)?;
        let mut minutes = 0;
        if count > 2 {
            self.takes(':');
            minutes = self.digits(2, 2).filter(|&minutes| minutes < 60)?;
        }
        let minutes = (hours * 60 + minutes) as i32;
        (minutes <= 14 * 60).then_some(Zone::Minutes(sign * minutes))
    }
}

fn cut(name: &str, length: usize) -> &str {
    name.get(..length).unwrap_or(name)
}

/// How many letters of a month's or day's name a run stands for.
fn name_length(count: usize) -> usize {
    if count == 3 { 3 } else { usize::MAX }
}

fn push_digits(out: &mut String, number: u32, least: usize) {
    if least == 2 && number < 100 {
        return out.extend([number / 10, number % 10].map(|digit| char::from(b'0' + digit as u8)));
    }
    let count = least.max(number.checked_ilog10().unwrap_or(0) as usize + 1);
    out.extend(
        (0..count as u32)
            .rev()
            .map(|place| char::from(b'0' + (number / 10u32.pow(place) % 10) as u8)),
    );
}

impl Moment {
    fn read(parts: &[Part], text: &str) -> Option<Self> {
        let mut rest = Rest(text);
        let (mut year, mut month, mut day, mut weekday) = (None, None, None, None);
        let (mut hour, mut minute, mut second, mut nanosecond, mut half, mut zone) =
            (0, 0, 0, 0, None, None);
        for &part in parts {
            match part {
                Part::Literal(c) => rest.takes(c).then_some(())?,
                Part::PointAndFraction(count) if rest.takes('.') => {
                    nanosecond = rest.nanoseconds(1, count)?
                }
                Part::PointAndFraction(_) => {}
                Part::Run(letter, count) => match (letter, count) {
                    (b'y', ..=2) => {
                        year =
                            Some(LAST_SHORT_YEAR - (LAST_SHORT_YEAR - rest.digits(count, 2)?) % 100)
                    }
                    (b'y', _) => year = Some(rest.digits(count, count.max(4))?),
                    (b'M', ..=2) => month = Some(rest.digits(count, 2)?),
                    (b'M', _) => month = Some(rest.name(&MONTHS, name_length(count))? + 1),
                    (b'd', ..=2) => day = Some(rest.digits(count, 2)?),
                    (b'd', _) => weekday = Some(rest.name(&WEEKDAYS, name_length(count))?),
                    (b'H', _) => hour = rest.digits(count.min(2), 2)?,
                    (b'h', _) => hour = rest.digits(count.min(2), 2).filter(|&hour| hour <= 12)?,
                    (b'm', _) => minute = rest.digits(count.min(2), 2)?,
                    (b's', _) => second = rest.digits(count.min(2), 2)?,
                    (b'f', _) => nanosecond = rest.nanoseconds(count, count)?,
                    (b'F', _) => nanosecond = rest.nanoseconds(0, count)?,
                    (b't', _) => half = Some(rest.name(&HALVES, count)?),
                    (b'z', _) => zone = Some(rest.zone(count)?),
                    _ if rest.0.starts_with(['Z', '+', '-']) => zone = Some(rest.zone(3)?),
                    _ => {}
                },
            }
        }
        match half {
            Some(0) if hour > 12 => return None,
            Some(half) => hour = if hour > 12 { hour } else { hour % 12 + 12 * half },
            None => {}
        }
        // Where a day has no year, it gets one with a 29 February.
        let known_year = year.unwrap_or(if month.is_some() { 2000 } else { 1 });
        let known_year = i16::try_from(known_year).ok().filter(|&year| year > 0)?;
        let date = Date::new(known_year, month.unwrap_or(1) as i8, day.unwrap_or(1) as i8).ok()?;
        let time = Time::new(hour as i8, minute as i8, second as i8, nanosecond as i32).ok()?;
        let is_other_day = |weekday| {
            year.and(day).is_some() && date.weekday().to_monday_zero_offset() as u32 != weekday
        };
        (rest.0.is_empty() && !weekday.is_some_and(is_other_day)).then_some(Self {
            date,
            time,
            zone,
        })
    }

    fn write(&self, parts: &[Part], out: &mut String) {
        let Self { date, time, zone } = *self;
        let fraction = |count: usize| time.subsec_nanosecond() as u32 / 10u32.pow(9 - count as u32);
        let push_trimmed_fraction = |out: &mut String, count| {
            push_digits(out, fraction(count), count);
            out.truncate(out.trim_end_matches('0').len());
        };
        for &part in parts {
            match part {
                Part::Literal(c) => out.push(c),
                Part::PointAndFraction(count) | Part::Run(b'F', count) if fraction(count) == 0 => {}
                Part::PointAndFraction(count) => {
                    out.push('.');
                    push_trimmed_fraction(out, count);
                }
                Part::Run(letter, count) => match (letter, count) {
                    (b'y', ..=2) => push_digits(out, date.year() as u32 % 100, count),
                    (b'y', _) => push_digits(out, date.year() as u32, count),
                    (b'M', ..=2) => push_digits(out, date.month() as u32, count),
                    (b'M', _) => {
                        out.push_str(cut(MONTHS[date.month() as usize - 1], name_length(count)))
                    }
                    (b'd', ..=2) => push_digits(out, date.day() as u32, count),
                    (b'd', _) => {
                        out.push_str(cut(
                            WEEKDAYS[date.weekday().to_monday_zero_offset() as usize],
                            name_length(count),
                        ));
                    }
                    (b'H', _) => push_digits(out, time.hour() as u32, count.min(2)),
                    (b'h', _) => push_digits(out, (time.hour() as u32 + 11) % 12 + 1, count.min(2)),
                    (b'm', _) => push_digits(out, time.minute() as u32, count.min(2)),
                    (b's', _) => push_digits(out, time.second() as u32, count.min(2)),
                    (b'f', _) => push_digits(out, fraction(count), count),
                    (b'F', _) => push_trimmed_fraction(out, count),
                    (b't', _) => out.push_str(cut(HALVES[time.hour() as usize / 12], count)),
                    _ => match (zone, letter) {
                        (None, _) => {}
                        (Some(Zone::Utc), b'K') => out.push('Z'),
                        (Some(Zone::Utc), _) => push_offset(out, 0, count),
                        (Some(Zone::Minutes(minutes)), b'K') => push_offset(out, minutes, 3),
                        (Some(Zone::Minutes(minutes)), _) => push_offset(out, minutes, count),
                    },
                },
            }
        }
    }
}

fn push_offset(out: &mut String, minutes: i32, count: usize) {
    out.push(if minutes < 0 { '-' } else { '+' });
    push_digits(out, minutes.unsigned_abs() / 60, count.min(2));
    if count > 2 {
        out.push(':');
        push_digits(out, minutes.unsigned_abs() % 60, 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pattern: &str, of_type: &str, text: &str) -> Result<String, String> {
        let mut iso = String::new();
        DateFormat::new(pattern, of_type).unwrap().read(text, &mut iso).map(|()| iso)
    }

    fn write(pattern: &str, of_type: &str, iso: &str) -> Result<String, String> {
        let mut text = String::new();
        DateFormat::new(pattern, of_type).unwrap().write(iso, &mut text).map(|()| text)
    }

    #[test]
    fn formats_go_both_ways() {
        for (pattern, of_type, text, iso) in [
            ("yyyyMMdd", "date", "20240229", "2024-02-29"),
            ("yyyyMMdd", "dateTime", "20240229", "2024-02-29T00:00:00"),
            ("d/M/yy", "string", "1/12/50", "1950-12-01"),
            ("ddMMMyy", "date", "09Mar49", "2049-03-09"),
            ("dddd, MMMM d 'of' yyyy", "date", "Friday, March 1 of 2024", "2024-03-01"),
            ("h:mm tt", "string", "12:05 AM", "00:05:00"),
            ("hhmmt", "time", "0105P", "13:05:00"),
            ("HHmmssfff", "time", "235900120", "23:59:00.12"),
            (
                "yyyy-MM-dd HH:mm:ss.FFF zzz",
                "",
                "2024-01-02 03:04:10 -05:30",
                "2024-01-02T03:04:10-05:30",
            ),
            ("yyyyMMddTHHmmssK", "dateTime", "20240102T030405Z", "2024-01-02T03:04:05Z"),
            ("yyyyMMdd", "date", "", ""),
        ] {
            assert_eq!(read(pattern, of_type, text).as_deref(), Ok(iso));
            assert_eq!(write(pattern, of_type, iso).as_deref(), Ok(text));
        }
        assert_eq!(read("ddMMMyyyy", "date", "09MAR2024 ").unwrap(), "2024-03-09");
        assert_eq!(write("yyyyMMdd", "date", "2024-03-09T10:00:00").unwrap(), "20240309");
    }

    #[test]
    fn what_is_no_date_is_refused() {
        for text in ["20230229", "2023021", "202302011", "00000000", "2023é201"] {
            assert_eq!(
                read("yyyyMMdd", "date", text).unwrap_err(),
                "a date or time in the format `yyyyMMdd`"
            );
        }
        assert!(read("ddd yyyyMMdd", "date", "Mon 20240301").is_err());
        assert_eq!(
            write("yyyyMMdd", "date", "1/2/2024").unwrap_err(),
            "a date or time such as 2001-12-31"
        );
        assert!(write("HHmmzzz", "time", "10:00:00").unwrap_err().starts_with("a time zone"));
        for pattern in ["", "'yyyy", "yyyy\\", "ffffffffff", "abc"] {
            assert!(DateFormat::new(pattern, "date").is_err(), "{pattern}");
        }
    }
}
