//! What all the values of a column have in common.

use std::sync::LazyLock;

use super::lines::Cell;
use crate::flat::dates::DateFormat;
use crate::value::calendar::{Moment, Parts};

/// A type, and the `datetime_format` that it needs. The first that fits is taken.
const TYPES: [(&str, Option<&str>); 12] = [
    ("integer", None),
    ("decimal", None),
    ("boolean", None),
    ("date", None),
    ("time", None),
    ("dateTime", None),
    ("date", Some("dd/MM/yyyy")),
    ("date", Some("MM/dd/yyyy")),
    ("date", Some("dd.MM.yyyy")),
    ("date", Some("yyyy/MM/dd")),
    ("date", Some("dd-MMM-yyyy")),
    ("dateTime", Some("yyyy-MM-dd HH:mm:ss")),
];

static FORMATS: LazyLock<[Option<DateFormat>; TYPES.len()]> =
    LazyLock::new(|| TYPES.map(|(name, format)| DateFormat::new(format?, name).ok()));

/// Words that are far more often in a column's title than among its values.
const TITLE_WORDS: [&str; 24] = [
    "address",
    "amount",
    "category",
    "city",
    "code",
    "country",
    "customer",
    "date",
    "description",
    "email",
    "id",
    "key",
    "name",
    "note",
    "number",
    "phone",
    "price",
    "product",
    "quantity",
    "status",
    "title",
    "total",
    "type",
    "value",
];

#[derive(Clone, Default)]
pub(super) struct Column {
    /// How many lines reach it.
    pub count: u64,
    blanks: u64,
    with_digits: u64,
    /// Which of the `TYPES` a value has ruled out.
    misfits: [bool; TYPES.len()],
    pub is_quoted: bool,
    has_space_before: bool,
    has_space_after: bool,
}

impl Column {
    pub fn add(&mut self, Cell { value, is_quoted }: &Cell) {
        let trimmed = value.trim_matches(' ');
        self.count += 1;
        self.is_quoted |= is_quoted;
        if trimmed.is_empty() {
            self.blanks += 1;
            return;
        }
        self.has_space_before |= value.starts_with(' ');
        self.has_space_after |= value.ends_with(' ');
        self.with_digits += u64::from(has_digit(trimmed));
        for (index, is_misfit) in self.misfits.iter_mut().enumerate() {
            *is_misfit = *is_misfit || !fits(index, trimmed);
        }
    }

    /// Its XSD type and date format. A blank fits only a string.
    pub fn of_type(&self) -> (&'static str, Option<&'static str>) {
        let mut fitting =
            TYPES.iter().zip(self.misfits).filter(|(_, is_misfit)| !is_misfit).map(|(own, _)| *own);
        match (fitting.next(), fitting.next()) {
            _ if self.blanks > 0 || self.count == 0 => ("string", None),
            // Nothing tells the day from the month.
            (Some((_, Some(_))), Some(_)) | (None, _) => ("string", None),
            (Some(first), _) => first,
        }
    }

    pub fn is_right_justified(&self) -> bool {
        self.has_space_before && !self.has_space_after
    }

    /// Whether `title` is unlike the values, or is a usual title.
    fn stands_under(&self, title: &str) -> bool {
        let values = self.count - self.blanks;
        let is_typed = self.misfits.contains(&false);
        let words: Vec<_> =
            title.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase).collect();
        values > 0 && (is_typed || !has_digit(title) && self.with_digits == values)
            || words.iter().any(|word| TITLE_WORDS.contains(&&**word) || word.ends_with("name"))
    }
}

/// Whether `first` names the `columns` of the lines after it.
pub(super) fn are_titles(first: &[Cell], columns: &[Column]) -> bool {
    let titles = || first.iter().map(|cell| cell.value.trim());
    let is_data = |title: &str| {
        has_digit(title) && !title.contains(char::is_alphabetic)
            || (0..TYPES.len()).any(|index| fits(index, title))
    };
    let empty = Column::default();
    let under = columns.iter().chain(std::iter::repeat(&empty));
    !titles().any(is_data)
        && titles().filter(|title| title.is_empty()).count() <= first.len() / 3
        && titles()
            .zip(under)
            .any(|(title, column)| !title.is_empty() && column.stands_under(title))
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

fn fits(index: usize, value: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    // A leading zero or plus marks a code or a telephone number.
    let is_integer = |text: &str| {
        let digits = text.strip_prefix('-').unwrap_or(text);
        is_digits(digits) && (digits == "0" || !digits.starts_with('0'))
    };
    let is_moment = |parts| Moment::parse(value.as_bytes(), parts).is_some();
    match (&FORMATS[index], TYPES[index].0) {
        (Some(format), _) => has_digit(value) && format.read(value, &mut String::new()).is_ok(),
        (None, "integer") => is_integer(value),
        (None, "decimal") => {
            let (whole, fraction) = value.split_once('.').unwrap_or((value, "0"));
            is_integer(whole) && is_digits(fraction)
        }
        (None, "boolean") => matches!(value, "true" | "false"),
        (None, "date") => is_moment(Parts::Date),
        (None, "time") => is_moment(Parts::Time),
        (None, _) => is_moment(Parts::DateTime),
    }
}
