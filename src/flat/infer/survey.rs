//! One pass over a sample in one dialect, and the choice among dialects.

use super::columns::Column;
use super::lines::{Cell, Dialect, Line, Sample};
use crate::error::{Error, ErrorKind, Result};

/// The second row is tried only if none of the first cuts a line.
const SEPARATORS: [&[&str]; 2] = [&[",", ";", "\t", "|"], &["~", "^", "*", ":", "\u{1F}"]];
/// How many records decide the separator.
const TRIAL: u64 = 2000;
const MOST_KINDS: usize = 32;
const LONGEST_TAG: usize = 12;

/// Some lines that are described by one record.
#[derive(Default)]
pub(super) struct Kind {
    pub tag: String,
    pub count: u64,
    pub columns: Vec<Column>,
}

pub(super) struct Survey<'a> {
    pub dialect: Dialect<'a>,
    pub first: Option<Line>,
    /// All the lines but the first.
    pub rest: Kind,
    /// All the lines, by their first cell, while those could be tags.
    kinds: Option<Vec<Kind>>,
    last_kind: usize,
    /// Whether a kind comes back after another.
    pub is_interleaved: bool,
    pub has_short_lines: bool,
    pub line_end: &'static str,
    pub has_last_line_end: bool,
    has_apostrophes: bool,
}

/// How well a separator explains a sample, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Sometimes,
    Ragged,
    Regular,
}

impl Kind {
    pub fn add(&mut self, cells: &[Cell]) {
        self.count += 1;
        self.columns.resize_with(self.columns.len().max(cells.len()), Column::default);
        self.columns.iter_mut().zip(cells).for_each(|(column, cell)| column.add(cell));
    }

    pub fn is_regular(&self) -> bool {
        self.columns.iter().all(|column| column.count == self.count)
    }
}

impl<'a> Survey<'a> {
    pub fn new(sample: &Sample<'_>, dialect: Dialect<'a>, most: u64) -> Result<Self> {
        let mut survey = Self {
            dialect,
            first: None,
            rest: Kind::default(),
            kinds: matches!(dialect, Dialect::Delimited { .. }).then(Vec::new),
            last_kind: 0,
            is_interleaved: false,
            has_short_lines: false,
            line_end: "",
            has_last_line_end: false,
            has_apostrophes: false,
        };
        (survey.line_end, survey.has_last_line_end) =
            sample.read(dialect, most, |line| survey.add(line))?;
        Ok(survey)
    }

    /// With the quotes that the sample turns out to have.
    pub fn delimited(sample: &Sample<'_>, separator: &'a str, most: u64) -> Result<Self> {
        let with = |quote| Self::new(sample, Dialect::Delimited { separator, quote }, most);
        match with(Some('"')) {
            Err(error) if error.kind() == ErrorKind::Malformed => with(None),
            Ok(survey) if survey.has_apostrophes && !survey.has_quotes() => {
                Ok(with(Some('\'')).unwrap_or(survey))
            }
            other => other,
        }
    }

    fn add(&mut self, line: &Line) {
        match self.first {
            None => self.first = Some(line.clone()),
            Some(_) => self.rest.add(&line.cells),
        }
        self.has_apostrophes |= line.cells.iter().any(|cell| cell.value.starts_with('\''));
        if let Dialect::Positional(widths) = self.dialect {
            self.has_short_lines |= line.text.chars().count() < widths.iter().sum();
        }
        let (Some(kinds), Some((tag, cells))) = (&mut self.kinds, line.cells.split_first()) else {
            return;
        };
        let known = kinds.iter().position(|kind| kind.tag == tag.value);
        self.is_interleaved |= known.is_some_and(|known| known != self.last_kind);
        self.last_kind = known.unwrap_or(kinds.len());
        kinds.extend(known.is_none().then(|| Kind { tag: tag.value.clone(), ..Kind::default() }));
        kinds[self.last_kind].add(cells);
        let is_tag = (1..=LONGEST_TAG).contains(&tag.value.len())
            && !tag.is_quoted
            && !tag.value.contains(' ');
        if !is_tag || kinds.len() > MOST_KINDS {
            self.kinds = None;
        }
    }

    pub fn first_cells(&self) -> &[Cell] {
        self.first.as_ref().map_or(&[], |first| &first.cells)
    }

    /// Whether the first line is one cell, above lines of several.
    pub fn has_caption(&self) -> bool {
        self.first_cells().len() == 1
            && self.rest.columns.get(1).is_some_and(|second| second.count == self.rest.count)
    }

    fn has_quotes(&self) -> bool {
        self.first_cells().iter().any(|cell| cell.is_quoted)
            || self.rest.columns.iter().any(|column| column.is_quoted)
    }

    fn is_regular(&self) -> bool {
        self.rest.count == 0
            || self.rest.is_regular() && self.rest.columns.len() == self.first_cells().len()
    }

    /// The kinds of line, if the first field says how many follow it.
    pub fn tagged_kinds(&self) -> Option<&[Kind]> {
        let kinds = self
            .kinds
            .as_deref()
            .filter(|kinds| !self.is_regular() && kinds.iter().all(Kind::is_regular))?;
        let is_code = |kind: &Kind| {
            kind.tag.contains(char::is_uppercase) && !kind.tag.contains(char::is_lowercase)
        };
        (kinds.iter().any(|kind| kind.count > 1) || kinds.iter().all(is_code)).then_some(kinds)
    }

    /// Better too where the quotes make sense. `None` if no line is cut.
    fn fit(&self) -> Option<(bool, Fit)> {
        let is_first_cut = self.first_cells().len() > 1;
        let cut =
            u64::from(is_first_cut) + self.rest.columns.get(1).map_or(0, |second| second.count);
        let is_tagged = self.tagged_kinds().is_some();
        let fit = match cut {
            0 => return None,
            _ if self.is_regular() || is_tagged => Fit::Regular,
            _ if cut > self.rest.count => Fit::Ragged,
            _ if 2 * cut > self.rest.count + 1 => Fit::Sometimes,
            _ => return None,
        };
        Some((matches!(self.dialect, Dialect::Delimited { quote: Some(_), .. }), fit))
    }
}

pub(super) fn find_separator(sample: &Sample<'_>) -> Result<&'static str> {
    let refuse =
        |message: String| Error::new(ErrorKind::Mismatch, format!("{}: {message}", sample.name));
    for separators in SEPARATORS {
        let mut fits = Vec::new();
        for &separator in separators {
            fits.extend(
                Survey::delimited(sample, separator, TRIAL)?.fit().map(|fit| (fit, separator)),
            );
        }
        let best = fits.iter().map(|(fit, _)| *fit).max();
        fits.retain(|(fit, _)| Some(*fit) == best);
        match fits[..] {
            [] => {}
            [(_, only)] => return Ok(only),
            _ => {
                let names: Vec<_> =
                    fits.iter().map(|(_, own)| format!("`{}`", own.escape_debug())).collect();
                return Err(refuse(format!(
                    "the separator is ambiguous: it could be {}",
                    names.join(" or ")
                ))
                .with_help("choose one with --delimiter"));
            }
        }
    }
    Err(refuse("no usual separator divides its lines".to_owned())
        .with_help("name one with --delimiter, or give the fields' widths, as in --widths 4,10,8"))
}
