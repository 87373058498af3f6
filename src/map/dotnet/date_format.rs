//! The format strings of `DateTime` and `TimeSpan`, for writing and for reading.

use std::fmt::Write;

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::World;
use super::date_parse::{Reader, date_of, full_year, hour_of, time_of};
use super::moment::{DAY, HOUR, MINUTE, Moment, SECOND, Zone};
use super::run::{Outcome, throw};
use crate::value::time::{MONTHS, WEEKDAYS};

enum Piece {
    /// A letter, and how often it is repeated.
    Field(char, usize),
    Literal(char),
}

/// The invariant culture's custom format for a standard one.
fn custom(format: &str) -> Option<&str> {
    Some(match format {
        "d" => "MM/dd/yyyy",
        "D" => "dddd, dd MMMM yyyy",
        "f" => "dddd, dd MMMM yyyy HH:mm",
        "F" | "U" => "dddd, dd MMMM yyyy HH:mm:ss",
        "g" => "MM/dd/yyyy HH:mm",
        "G" | "" => "MM/dd/yyyy HH:mm:ss",
        "m" | "M" => "MMMM dd",
        "o" | "O" => "yyyy-MM-ddTHH:mm:ss.fffffffK",
        "r" | "R" => "ddd, dd MMM yyyy HH:mm:ss 'GMT'",
        "s" => "yyyy-MM-ddTHH:mm:ss",
        "t" => "HH:mm",
        "T" => "HH:mm:ss",
        "u" => "yyyy-MM-dd HH:mm:ssZ",
        "y" | "Y" => "yyyy MMMM",
        _ if format.len() == 1 => return None,
        _ => format,
    })
}

fn pieces(format: &str) -> Option<Vec<Piece>> {
    let (mut pieces, mut chars) = (Vec::with_capacity(format.len()), format.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '%' => {}
            '\\' => pieces.push(Piece::Literal(chars.next()?)),
            '\'' | '"' => loop {
                match chars.next()? {
                    end if end == c => break,
                    '\\' => pieces.push(Piece::Literal(chars.next()?)),
                    literal => pieces.push(Piece::Literal(literal)),
                }
            },
            'd' | 'f' | 'F' | 'g' | 'h' | 'H' | 'K' | 'm' | 'M' | 's' | 't' | 'y' | 'z' => {
                let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count();
                (count <= if matches!(c, 'f' | 'F') { 7 } else { 64 }).then_some(())?;
                pieces.push(Piece::Field(c, count));
            }
            _ => pieces.push(Piece::Literal(c)),
        }
    }
    Some(pieces)
}

fn bad_format<T>(format: &str) -> Outcome<T> {
    throw("FormatException", format!("Input string was not in a correct format: `{format}`."))
}

fn pad(out: &mut String, n: impl Into<i64>, width: usize) {
    _ = write!(out, "{:0width$}", n.into());
}

fn fraction(out: &mut String, ticks: i64, letter: char, count: usize) {
    let digits = &format!("{:07}", (ticks % SECOND).abs())[..count];
    *out += if letter == 'f' { digits } else { digits.trim_end_matches('0') };
}

fn name(name: &'static str, count: usize) -> &'static str {
    if count == 3 { &name[..3] } else { name }
}

pub(super) fn format(moment: Moment, format: &str, world: &World) -> Outcome<String> {
    let Some(pieces) = custom(format).and_then(pieces) else { return bad_format(format) };
    let moment = if format == "U" { moment.to_utc(world) } else { moment };
    let (civil, mut text) = (moment.civil(), String::with_capacity(32));
    let out = &mut text;
    for piece in pieces {
        match piece {
            Piece::Literal(c) => out.push(c),
            Piece::Field('y', count @ ..=2) => pad(out, civil.year() % 100, count),
            Piece::Field('y', count) => pad(out, civil.year(), count),
            Piece::Field('M', count @ ..=2) => pad(out, civil.month(), count),
            Piece::Field('M', count) => *out += name(MONTHS[civil.month() as usize - 1], count),
            Piece::Field('d', count @ ..=2) => pad(out, civil.day(), count),
            Piece::Field('d', count) => {
                *out += name(WEEKDAYS[civil.weekday().to_monday_zero_offset() as usize], count)
            }
            Piece::Field('H', count) => pad(out, civil.hour(), count.min(2)),
            Piece::Field('h', count) => pad(out, (civil.hour() + 11) % 12 + 1, count.min(2)),
            Piece::Field('m', count) => pad(out, civil.minute(), count.min(2)),
            Piece::Field('s', count) => pad(out, civil.second(), count.min(2)),
            Piece::Field('t', count) => {
                *out += &(if civil.hour() < 12 { "AM" } else { "PM" })[..count.min(2)]
            }
            Piece::Field('g', _) => *out += "A.D.",
            Piece::Field(letter @ ('f' | 'F'), count) => {
                fraction(out, moment.ticks, letter, count);
                if out.ends_with('.') {
                    out.pop();
                }
            }
            Piece::Field('K', _) if moment.zone == Zone::Unspecified => {}
            Piece::Field('K', _) if moment.zone == Zone::Utc => out.push('Z'),
            Piece::Field(letter, count) => {
                let (minutes, count) =
                    (moment.offset(world) / 60, if letter == 'K' { 3 } else { count });
                out.push(if minutes < 0 { '-' } else { '+' });
                pad(out, minutes.abs() / 60, count.min(2));
                if count > 2 {
                    out.push(':');
                    pad(out, minutes.abs() % 60, 2);
                }
            }
        }
    }
    Ok(text)
}

pub(super) fn format_span(ticks: i64, format: &str) -> Outcome<String> {
    let part = |text, is_shown| if is_shown { text } else { "" };
    let (sign, has_days, has_fraction) =
        (part("\\-", ticks < 0), ticks / DAY != 0, ticks % SECOND != 0);
    let custom = match format {
        "" | "c" | "t" | "T" => {
            [sign, part("d\\.", has_days), "hh\\:mm\\:ss", part("\\.fffffff", has_fraction)]
                .concat()
        }
        "g" => {
            [sign, part("d\\:", has_days), "h\\:mm\\:ss", part("\\.FFFFFFF", has_fraction)].concat()
        }
        "G" => [sign, "d\\:hh\\:mm\\:ss\\.fffffff"].concat(),
        // Every separator must be quoted.
        _ if format.len() == 1
            || !format.contains(['\\', '\'', '"']) && format.contains([':', '.', ' ']) =>
        {
            return bad_format(format);
        }
        _ => format.into(),
    };
    let mut out = String::new();
    for piece in pieces(&custom).map_or_else(|| bad_format(format), Ok)? {
        match piece {
            Piece::Literal(c) => out.push(c),
            Piece::Field('d', count) => pad(&mut out, (ticks / DAY).abs(), count),
            Piece::Field('h', count @ ..=2) => pad(&mut out, (ticks / HOUR % 24).abs(), count),
            Piece::Field('m', count @ ..=2) => pad(&mut out, (ticks / MINUTE % 60).abs(), count),
            Piece::Field('s', count @ ..=2) => pad(&mut out, (ticks / SECOND % 60).abs(), count),
            Piece::Field(letter @ ('f' | 'F'), count) => fraction(&mut out, ticks, letter, count),
            Piece::Field(..) => return bad_format(format),
        }
    }
    Ok(out)
}

/// The ticks of `[-]d` or `[-][d.]hh:mm[:ss[.fffffff]]`.
pub(super) fn parse_span(text: &str) -> Option<i64> {
    let mut reader = Reader(text.trim());
    let (sign, first) = (if reader.eat('-') { -1 } else { 1 }, reader.number(1, 7)?);
    if reader.0.is_empty() {
        return Some(sign * i64::from(first) * DAY);
    }
    let (days, hours) = if reader.eat('.') { (first, reader.number(1, 2)?) } else { (0, first) };
    let minutes = reader.eat(':').then(|| reader.number(1, 2))??;
    let seconds = if reader.eat(':') { reader.number(1, 2)? } else { 0 };
    let nanos = if reader.eat('.') { reader.fraction(1, 7)? } else { 0 };
    time_of(hours, minutes, seconds, nanos).filter(|_| reader.0.is_empty())?;
    Some(
        sign * (i64::from(days) * DAY
            + i64::from(hours * 3600 + minutes * 60 + seconds) * SECOND
            + i64::from(nanos / 100)),
    )
}

/// Which of the names, cut to `length`, comes next.
fn one_of(reader: &mut Reader, names: &[&str], length: usize) -> Option<i32> {
    names.iter().zip(0..).find_map(|(name, at)| {
        let name = &name[..length.min(name.len())];
        let (_, rest) =
            reader.0.split_at_checked(name.len()).filter(|it| it.0.eq_ignore_ascii_case(name))?;
        reader.0 = rest;
        Some(at)
    })
}

/// `ParseExact`: the time as it is written, and its zone if it has one.
pub(super) fn parse_exact(
    text: &str,
    format: &str,
    styles: i64,
    world: &World,
) -> Option<(DateTime, Option<Offset>)> {
    let text = if styles & 1 != 0 { text.trim_start() } else { text };
    let mut reader = Reader(if styles & 2 != 0 { text.trim_end() } else { text });
    let (mut year, mut month, mut day, mut weekday, mut is_pm, mut offset) =
        (None, None, None, None, None, None);
    let (mut hour, mut minute, mut second, mut nanos) = (0, 0, 0, 0);
    let pieces = pieces(custom(format).filter(|_| !format.is_empty())?)?;
    for (at, piece) in pieces.iter().enumerate() {
        if styles & 4 != 0 {
            reader.0 = reader.0.trim_start();
        }
        let name_length = |count| if count == 3 { 3 } else { usize::MAX };
        match *piece {
            Piece::Literal(' ') if styles & 4 != 0 => {}
            Piece::Literal('.') if matches!(pieces.get(at + 1), Some(Piece::Field('F', _))) => {
                _ = reader.eat('.')
            }
            Piece::Literal(c) => reader.eat(c).then_some(())?,
            Piece::Field('y', count @ ..=2) => year = Some(full_year(reader.number(count, 2)?)),
            Piece::Field('y', count) => year = Some(reader.number(count, count.max(4))?),
            Piece::Field('M', count @ ..=2) => month = Some(reader.number(count, 2)?),
            Piece::Field('M', count) => {
                month = Some(one_of(&mut reader, &MONTHS, name_length(count))? + 1)
            }
            Piece::Field('d', count @ ..=2) => day = Some(reader.number(count, 2)?),
            Piece::Field('d', count) => {
                weekday = Some(one_of(&mut reader, &WEEKDAYS, name_length(count))?)
            }
            Piece::Field('H', count) => hour = reader.number(count.min(2), 2)?,
            Piece::Field('h', count) => {
                hour = reader.number(count.min(2), 2).filter(|it| *it <= 12)?;
                is_pm.get_or_insert(false);
            }
            Piece::Field('m', count) => minute = reader.number(count.min(2), 2)?,
            Piece::Field('s', count) => second = reader.number(count.min(2), 2)?,
            Piece::Field('f', count) => nanos = reader.fraction(count, count)?,
            Piece::Field('F', count) => nanos = reader.fraction(0, count)?,
            Piece::Field('t', count) => {
                is_pm = Some(one_of(&mut reader, &["AM", "PM"], count)? == 1)
            }
            Piece::Field('g', _) => _ = one_of(&mut reader, &["A.D."], 4)?,
            Piece::Field('K', _) if reader.eat('Z') => offset = Some(Offset::UTC),
            Piece::Field('K', _) if !reader.0.starts_with(['+', '-']) => {}
            Piece::Field(..) => offset = Some(reader.offset()?),
        }
    }
    // An unquoted Z or GMT is a zone as well as text.
    if format.len() > 1
        && (format.ends_with('Z') && !format.ends_with("\\Z") || format.ends_with("GMT"))
    {
        offset = Some(Offset::UTC);
    }
    let date = match (year, month, day) {
        (None, None, None) if styles & 8 != 0 => date_of(1, 1, 1)?,
        (None, None, None) => world.now().date(),
        _ => date_of(
            year.unwrap_or_else(|| world.now().year().into()),
            month.unwrap_or(1),
            day.unwrap_or(1),
        )?,
    };
    let is_sound = reader.0.is_empty()
        && weekday.is_none_or(|it| it == i32::from(date.weekday().to_monday_zero_offset()));
    is_sound.then_some((
        date.to_datetime(time_of(hour_of(hour, is_pm)?, minute, second, nanos)?),
        offset,
    ))
}
