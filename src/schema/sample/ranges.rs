//! Numbers, dates and durations within their bounds, as runs of whole steps.

use std::cmp::Ordering;
use std::fmt::Write;

use fastrand::Rng;
use jiff::SignedDuration;
use jiff::civil::DateTime;

use super::words::Topic;
use crate::schema::simple::{Bound, Facets, Lexical};
use crate::value::calendar::{Duration, Moment, Parts};
use crate::value::{Decimal, Total};

const DAY: i128 = 86_400;
const START_OF_2024: i128 = 19_723 * DAY;
/// Far beyond any step that is wanted, and far from overflow.
const FAR: i128 = 10i128.pow(37);

/// The values from `first` to `last` steps. Those near its ends may be just out of bounds.
pub(super) struct Range {
    unit: Unit,
    first: i128,
    last: i128,
    /// The part that looks most like real data.
    usual: (i128, i128),
}

#[derive(Clone, Copy)]
enum Unit {
    /// Ten to the minus this.
    Fraction(u32),
    Time {
        parts: Parts,
        seconds: i128,
        has_zone: bool,
    },
    /// Seconds, on top of some months.
    Span {
        months: i64,
        seconds: i128,
    },
}

impl Range {
    pub fn new(lexical: Lexical, facets: &Facets, topic: Topic) -> Option<Self> {
        match lexical {
            Lexical::Moment(parts) => Self::of_moments(parts, facets),
            Lexical::Duration => Self::of_durations(facets),
            _ if lexical.is_ordered() => {
                let is_whole = matches!(topic, Topic::Count | Topic::Number | Topic::Code);
                let finest = facets.fraction_digits.min(facets.total_digits).min(30) as u32;
                let usual = if is_whole {
                    0
                } else {
                    finest.min(2).min(facets.total_digits.min(9) as u32 - 1)
                };
                (usual..=finest)
                    .chain(0..usual)
                    .find_map(|scale| Self::of_numbers(scale, facets, topic))
            }
            _ => None,
        }
    }

    fn of_numbers(scale: u32, facets: &Facets, topic: Topic) -> Option<Self> {
        let most = 10i128.pow(facets.total_digits.min(37) as u32) - 1;
        let one = 10i128.pow(scale);
        let greatest = match topic {
            Topic::Count => 50,
            Topic::Number | Topic::Code => 99_999,
            _ => 999,
        };
        Self::within(Unit::Fraction(scale), (-most, most), (one, greatest * one), facets, |bound| {
            let far = if bound.text.starts_with('-') { -FAR } else { FAR };
            let exact = Decimal::parse(bound.text.as_bytes()).and_then(|number| number.scaled());
            Some(match exact {
                Some((digits, own)) if own > scale => {
                    let divisor = 10i128.checked_pow(own - scale).unwrap_or(i128::MAX);
                    (digits.div_euclid(divisor), digits % divisor == 0)
                }
                Some((digits, own)) => {
                    (digits.saturating_mul(10i128.pow(scale - own)).clamp(-FAR, FAR), true)
                }
                None => (far, true),
            })
        })
    }

    fn of_moments(parts: Parts, facets: &Facets) -> Option<Self> {
        let parse = |text: &str| Moment::parse(text.as_bytes(), parts);
        // Steps are never shorter than the period, so that no two give the same value.
        let (seconds, first, last) = match parts {
            Parts::DateTime => (1, "0001-01-01T00:00:00", "9999-12-31T00:00:00"),
            Parts::Time => (1, "00:00:00", "23:59:59"),
            Parts::Date => (DAY, "0001-01-01", "9999-12-31"),
            Parts::YearMonth => (31 * DAY, "0001-02", "9999-12"),
            Parts::Year => (366 * DAY, "0002", "9999"),
            Parts::MonthDay => (DAY, "--01-01", "--12-31"),
            Parts::Day => (DAY, "---01", "---31"),
            Parts::Month => (31 * DAY, "--02", "--12"),
        };
        let step = |moment: Moment| moment.seconds.div_euclid(seconds);
        let all = (step(parse(first)?), step(parse(last)?) + i128::from(seconds > DAY));
        let has_zone =
            facets.bounds.iter().any(|bound| parse(&bound.text).is_some_and(|at| at.has_zone));
        let start = START_OF_2024 / seconds;
        let usual = (start, start + (366 * DAY / seconds).max(5));
        Self::within(Unit::Time { parts, seconds, has_zone }, all, usual, facets, |bound| {
            parse(&bound.text).map(|at| (step(at), at.fraction == 0 && at.seconds % seconds == 0))
        })
    }

    fn of_durations(facets: &Facets) -> Option<Self> {
        let parse = |bound: &Bound| Duration::parse(bound.text.as_bytes());
        let months = facets.bounds.first().and_then(parse).map_or(0, |first| first.months);
        let seconds = if facets.bounds.is_empty() { 3600 } else { 1 };
        Self::within(Unit::Span { months, seconds }, (-FAR, FAR), (1, 240), facets, |bound| {
            let own = parse(bound)?;
            let rest = (i128::from(own.months) - i128::from(months)) * 30 * DAY + own.seconds;
            Some((rest - i128::from(own.fraction < 0), own.fraction == 0))
        })
    }

    /// `step_of` gives the last step that is not after a bound, and whether it is on it.
    fn within(
        unit: Unit,
        (mut first, mut last): (i128, i128),
        usual: (i128, i128),
        facets: &Facets,
        step_of: impl Fn(&Bound) -> Option<(i128, bool)>,
    ) -> Option<Self> {
        for bound in &facets.bounds {
            let (step, is_on) = step_of(bound)?;
            if bound.side == Ordering::Greater {
                first = first.max(step + i128::from(!(is_on && bound.is_inclusive)));
            } else {
                last = last.min(step - i128::from(is_on && !bound.is_inclusive));
            }
        }
        let width = usual.1 - usual.0;
        let usual = match usual {
            (start, _) if start > last => ((last - width).max(first), last),
            (start, _) => (start.max(first), (start.max(first) + width).min(last)),
        };
        (first <= last).then_some(Self { unit, first, last, usual })
    }

    pub fn any(&self, rng: &mut Rng, out: &mut String) {
        let width = u64::try_from(self.usual.1 - self.usual.0).unwrap_or(u64::MAX);
        self.write(self.usual.0 + i128::from(rng.u64(..=width)), out);
    }

    /// Counts up from the usual values, and then down from them.
    pub fn nth(&self, serial: u64, out: &mut String) -> Option<()> {
        let up = self.usual.0 + i128::from(serial);
        let step = if up <= self.last { up } else { self.usual.0 - (up - self.last) };
        (step >= self.first).then(|| self.write(step, out))
    }

    fn write(&self, step: i128, out: &mut String) {
        match self.unit {
            Unit::Fraction(0) => out.push_str(itoa::Buffer::new().format(step)),
            Unit::Fraction(scale) => _ = write!(out, "{}", Total::Exact { mantissa: step, scale }),
            Unit::Time { parts, seconds, has_zone } => {
                let since = SignedDuration::from_secs((step * seconds) as i64);
                let at = DateTime::constant(1970, 1, 1, 0, 0, 0, 0).saturating_add(since);
                let start = out.len();
                _ = write!(out, "{at}");
                let (lead, kept) = match parts {
                    Parts::DateTime => ("", 0..19),
                    Parts::Time => ("", 11..19),
                    Parts::Date => ("", 0..10),
                    Parts::YearMonth => ("", 0..7),
                    Parts::Year => ("", 0..4),
                    Parts::MonthDay => ("--", 5..10),
                    Parts::Day => ("---", 8..10),
                    Parts::Month => ("--", 5..7),
                };
                out.truncate(start + kept.end);
                out.replace_range(start..start + kept.start, lead);
                out.extend(has_zone.then_some('Z'));
            }
            Unit::Span { months, seconds } => {
                let (mut months, mut rest) = (i128::from(months), step * seconds);
                // Both must have one sign, so months are exchanged for days.
                if months.signum() * rest.signum() < 0 {
                    let exchanged =
                        (rest.abs() / (30 * DAY) + 1).min(months.abs()) * months.signum();
                    (months, rest) = (months - exchanged, rest + exchanged * 30 * DAY);
                }
                out.push_str(if months < 0 || rest < 0 { "-P" } else { "P" });
                let (months, rest) = (months.abs(), rest.abs());
                for (count, unit) in [(months / 12, 'Y'), (months % 12, 'M'), (rest / DAY, 'D')] {
                    if count > 0 {
                        _ = write!(out, "{count}{unit}");
                    }
                }
                _ = write!(out, "T{}H", rest % DAY / 3600);
                if rest % 3600 > 0 {
                    _ = write!(out, "{}M{}S", rest % 3600 / 60, rest % 60);
                }
            }
        }
    }
}
