//! One value of a configuration.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use toml::Spanned;
use toml::de::DeValue;

use super::address::is_remote_file;
use super::{Address, Secret, Settings, Source};
use crate::error::{Error, Place, Result, printable};

/// The value of a key, or an item of a list.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(super) source: &'a Source<'a>,
    pub key: &'a str,
    pub(super) key_offset: usize,
    pub(super) value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Entry<'a> {
    /// Places an error at the value, or within it if the error is in its text as an expression.
    pub fn blame(&self, error: Error) -> Error {
        let span = self.value.span();
        let own = error.place().filter(|own| own.name != self.source.name).cloned();
        let text = self.written().and_then(|written| self.source.expand(written).ok());
        let (Some(Place { before, after, .. }), Some(text)) = (own, text) else {
            return self.source.blame(span.start, error);
        };
        // A path's expression may start with the folder that was put before it.
        let (excerpt, shown) = (format!("{before}{after}"), printable(&text));
        let Some(added) = excerpt.strip_suffix(&shown) else {
            return self.source.blame(span.start, error);
        };
        let before = before.get(added.len()..).unwrap_or("").to_owned();
        let within = text.char_indices().nth(before.chars().count()).map_or(text.len(), |it| it.0);
        let literal = self.source.text.get(span.clone()).unwrap_or("");
        let offset = span.start + literal.rfind(&text).map_or(0, |start| start + within);
        let place = Place { before, after, ..self.source.place(offset) };
        error.without_place().of_configuration().with_place(place)
    }

    pub fn blame_key(&self, error: Error) -> Error {
        self.source.blame(self.key_offset, error)
    }

    /// `what` completes "KEY must be …".
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        self.blame(Error::usage(format!("`{}` must be {what}", printable(self.key))))
    }

    /// Its text, if it is one, with `${NAME}` as it stands.
    pub fn written(&self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    /// Its key and its value on one line, without comments and with `${NAME}` as it stands.
    pub fn to_toml(self) -> String {
        use toml_writer::ToTomlKey;
        format!("{} = {}", self.key.to_toml_key(), self.value_to_toml())
    }

    fn value_to_toml(self) -> String {
        use toml_writer::ToTomlValue;
        match (self.value.get_ref(), self.table()) {
            (_, Ok(table)) => table.to_toml(),
            (DeValue::Array(_), _) => {
                let items = self.items().into_iter().map(Self::value_to_toml);
                format!("[{}]", Vec::from_iter(items).join(", "))
            }
            (DeValue::String(text), _) => text.to_toml_value(),
            _ => self.source.text[self.value.span()].to_owned(),
        }
    }

    pub fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn table(&self) -> Result<Settings<'a>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(Settings { source: self.source, tables: vec![table], offset: self.key_offset })
    }

    /// A table with no keys, in the place of a value that stands for one.
    pub fn empty_table(&self) -> Settings<'a> {
        let (source, offset) = (self.source, self.value.span().start);
        Settings { source, tables: vec![&source.no_keys], offset }
    }

    /// Its items if it is a list, or else itself.
    pub fn items(&self) -> Vec<Self> {
        match self.value.get_ref().as_array() {
            Some(items) => items.iter().map(|value| Self { value, ..*self }).collect(),
            None => vec![*self],
        }
    }

    pub fn text(&self) -> Result<String> {
        let written = self.written().ok_or_else(|| self.expected("text in quotes"))?;
        self.source.expand(written).map_err(|error| self.blame(error))
    }

    /// Its text, or the spelling of a number, a date or a truth value.
    pub fn scalar(&self) -> Result<String> {
        match self.value.get_ref() {
            DeValue::Boolean(flag) => Ok(flag.to_string()),
            DeValue::Datetime(time) => Ok(time.to_string()),
            DeValue::Float(number) => Ok(number.as_str().to_owned()),
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map(|number| number.to_string())
                .map_err(|_| self.expected("a smaller number")),
            _ => self.text(),
        }
    }

    /// What `parse` makes of its text.
    pub fn parse<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parse(&self.text()?).map_err(|error| self.blame(error))
    }

    /// A value that may also come in quotes, and so from the environment.
    fn spelled<T>(&self, what: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let text = if self.written().is_some() { Some(self.text()?) } else { self.scalar().ok() };
        text.and_then(|text| parse(text.trim())).ok_or_else(|| self.expected(what))
    }

    pub fn secret(&self) -> Result<Secret> {
        let text = self.text()?;
        self.source.hide(&text, "…".to_owned());
        Ok(Secret(text))
    }

    pub fn flag(&self) -> Result<bool> {
        self.spelled("true or false", |text| text.parse().ok())
    }

    pub fn number(&self, range: RangeInclusive<u64>) -> Result<u64> {
        let what = match (range.start(), *range.end()) {
            (least, u64::MAX) => format!("a whole number, {least} or more"),
            (least, most) => format!("a whole number from {least} to {most}"),
        };
        self.spelled(&what, |text| text.parse().ok().filter(|number| range.contains(number)))
    }

    pub fn duration(&self) -> Result<Duration> {
        // Any longer, and adding it to a clock's reading could overflow.
        const LONGEST: Duration = Duration::from_secs(100 * 366 * 86_400);
        self.spelled(r#"a duration with its unit, such as "500ms", "5m" or "1h 30m""#, |text| {
            let span: jiff::Span = if text == "0" { "0s" } else { text }.parse().ok()?;
            let signed = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
            Duration::try_from(signed).ok().filter(|duration| *duration <= LONGEST)
        })
    }

    pub fn size(&self) -> Result<u64> {
        self.spelled(r#"a size, such as "64MiB""#, |text| parse_size::parse_size(text).ok())
    }

    pub fn path(&self) -> Result<PathBuf> {
        let text = self.text()?;
        if text.is_empty() {
            return Err(self.expected("a path, and is empty"));
        }
        self.source.path_to(&text).map_err(|error| self.blame(error))
    }

    pub fn address(&self) -> Result<Address> {
        let text = self.text()?;
        if text.trim().is_empty() {
            return Err(self.expected("a path or a URL, and is empty"));
        }
        if is_remote_file(&text) {
            let help = "write file:///folder/name, or a path without file://";
            return Err(self.expected("a file on this machine").with_help(help));
        }
        Ok(Address::new(&text, self.written().unwrap_or(&text), self.source.base))
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let words: Vec<_> = choices.iter().map(|(word, _)| format!("\"{word}\"")).collect();
        let what = match words.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => words.concat(),
        };
        self.spelled(&what, |text| choices.iter().find(|it| it.0 == text).map(|it| it.1))
    }
}
