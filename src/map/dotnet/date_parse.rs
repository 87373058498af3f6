//! Reads dates as .NET's invariant culture does when it is given no format.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use super::World;
use crate::value::time::{MONTHS, WEEKDAYS};

/// `Convert.ToDateTime`. A time with a zone becomes the machine's local time.
pub(crate) fn parse_date(text: &str) -> Option<DateTime> {
    let world = World::default();
    match parse_free(text, &world)? {
        (civil, None) => Some(civil),
        (civil, Some(offset)) => {
            Some(world.now().time_zone().to_datetime(offset.to_timestamp(civil).ok()?))
        }
    }
}

pub(super) fn full_year(year: i32) -> i32 {
    year + if year < 30 { 2000 } else { 1900 }
}

pub(super) fn date_of(year: i32, month: i32, day: i32) -> Option<Date> {
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?)
        .ok()
        .filter(|_| year >= 1)
}

pub(super) fn time_of(hour: i32, minute: i32, second: i32, nanos: i32) -> Option<Time> {
    Time::new(hour.try_into().ok()?, minute.try_into().ok()?, second.try_into().ok()?, nanos).ok()
}

/// The hour of a day, from that of a clock that may have said AM or PM.
pub(super) fn hour_of(hour: i32, is_pm: Option<bool>) -> Option<i32> {
    match is_pm {
        Some(false) if hour > 12 => None,
        Some(false) => Some(hour % 12),
        Some(true) if hour < 12 => Some(hour + 12),
        _ => Some(hour),
    }
}

pub(super) struct Reader<'a>(pub &'a str);

impl<'a> Reader<'a> {
    pub fn eat(&mut self, c: char) -> bool {
        self.0.strip_prefix(c).map(|rest| self.0 = rest).is_some()
    }

    pub fn run(&mut self, most: usize, test: fn(&u8) -> bool) -> &'a str {
        let run;
        (run, self.0) = self.0.split_at(self.0.bytes().take(most).take_while(test).count());
        run
    }

    pub fn number(&mut self, least: usize, most: usize) -> Option<i32> {
        Some(self.run(most, u8::is_ascii_digit)).filter(|run| run.len() >= least)?.parse().ok()
    }

    /// The digits of a fraction of a second, as nanoseconds in whole ticks.
    pub fn fraction(&mut self, least: usize, most: usize) -> Option<i32> {
        let digits = Some(self.run(most, u8::is_ascii_digit)).filter(|run| run.len() >= least)?;
        Some(format!("{digits:0<7.7}").parse::<i32>().ok()? * 100)
    }

    pub fn offset(&mut self) -> Option<Offset> {
        let sign = if self.eat('-') { -1 } else { self.eat('+').then_some(1)? };
        let hours = self.number(1, 2)?;
        let minutes =
            if self.eat(':') { self.number(1, 2)? } else { self.number(2, 2).unwrap_or(0) };
        Offset::from_seconds(sign * (hours * 3600 + minutes * 60))
            .ok()
            .filter(|_| hours <= 14 && minutes < 60)
    }
}

fn find_name(names: &[&str], word: &str) -> Option<i32> {
    let is_it =
        |name: &&str| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..3]);
    names.iter().position(is_it).map(|at| at as i32)
}

/// The time as it is written, and its zone if it has one.
pub(super) fn parse_free(text: &str, world: &World) -> Option<(DateTime, Option<Offset>)> {
    let mut reader = Reader(text.trim());
    // Each number of the date, and whether its length makes it a year.
    let mut numbers = Vec::new();
    let (mut month, mut weekday, mut time, mut is_pm, mut offset) = (None, None, None, None, None);
    while let Some(c) = reader.0.chars().next() {
        if c.is_ascii_digit() {
            let digits = reader.run(9, u8::is_ascii_digit);
            let number: i32 = digits.parse().ok()?;
            let next = reader.0.trim_start().get(..2).unwrap_or("");
            if reader.eat(':') {
                let minute = reader.number(1, 2)?;
                let second = if reader.eat(':') { reader.number(1, 2)? } else { 0 };
                let nanos = if reader.eat('.') { reader.fraction(1, 64)? } else { 0 };
                time.replace((number, minute, second, nanos)).is_none().then_some(())?;
            } else if next.eq_ignore_ascii_case("am") || next.eq_ignore_ascii_case("pm") {
                time.replace((number, 0, 0, 0)).is_none().then_some(())?;
            } else {
                numbers.push((number, digits.len() > 2));
            }
        } else if c.is_ascii_alphabetic() {
            match reader.run(10, u8::is_ascii_alphabetic).to_ascii_uppercase().as_str() {
                "T" if reader.0.contains(':') => {}
                "Z" | "GMT" => offset = Some(Offset::UTC),
                word @ ("AM" | "PM") => is_pm = Some(word == "PM"),
                word => match find_name(&MONTHS, word) {
                    Some(at) => month.replace(at + 1).is_none().then_some(())?,
                    None => weekday = Some(find_name(&WEEKDAYS, word)?),
                },
            }
        } else if c == '+' || c == '-' && is_zone(time.is_some(), &numbers, month) {
            offset = Some(reader.offset()?);
        } else if c.is_whitespace()
            || c == ','
            || "/-.".contains(c) && reader.0.len() < text.trim().len()
        {
            reader.eat(c);
        } else {
            return None;
        }
    }
    let year = |(year, is_full)| if is_full { year } else { full_year(year) };
    let this_year = || world.now().year().into();
    let date = match (month, &numbers[..]) {
        (None, []) if time.is_some() => world.now().date(),
        (None, &[(y, true), (m, false), (d, false)]) => date_of(y, m, d)?,
        (None, &[(m, false), (d, false), y]) => date_of(year(y), m, d)?,
        (None, &[(y, true), (m, false)] | &[(m, false), (y, true)]) => date_of(y, m, 1)?,
        (None, &[(m, false), (d, false)]) => date_of(this_year(), m, d)?,
        (Some(m), &[(y, true), (d, false)]) => date_of(y, m, d)?,
        (Some(m), &[(d, false), y]) => date_of(year(y), m, d)?,
        (Some(m), &[(y, true)]) => date_of(y, m, 1)?,
        (Some(m), &[(d, false)]) => date_of(this_year(), m, d)?,
        _ => return None,
    };
    if weekday.is_some_and(|day| day != i32::from(date.weekday().to_monday_zero_offset())) {
        return None;
    }
    let (hour, minute, second, nanos) = time.unwrap_or_default();
    Some((date.to_datetime(time_of(hour_of(hour, is_pm)?, minute, second, nanos)?), offset))
}

/// Whether a hyphen here begins a zone, or parts the numbers of a date.
fn is_zone(has_time: bool, numbers: &[(i32, bool)], month: Option<i32>) -> bool {
    let parts = numbers.len() + usize::from(month.is_some());
    parts == 3 || has_time && parts == 0
}
