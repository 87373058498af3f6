//! Tables in CSV files, which are held in memory.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use csv_core::{ReadFieldResult, ReaderBuilder};
use hashbrown::HashMap;

use super::file::{stamp, unreadable};
use super::{Lookup, LookupRow, failure, is_named, no_column, table_names};
use crate::error::{Result, counted, printable};
use crate::parallel::lock;

pub(super) struct Tables {
    path: PathBuf,
    is_folder: bool,
    /// By their names in lower case.
    loaded: Mutex<HashMap<String, Table>>,
}

struct Table {
    path: PathBuf,
    stamp: u64,
    width: usize,
    /// The fields, the header's first, and where each ends.
    text: String,
    ends: Vec<usize>,
    /// For each column that has been searched, the first row of each key.
    indexes: HashMap<usize, HashMap<Box<str>, usize>>,
}

impl Tables {
    pub fn in_folder(path: &Path) -> Self {
        Self { path: path.into(), is_folder: true, loaded: Mutex::default() }
    }

    /// It is read now, so that a fault shows before any message is mapped.
    pub fn in_file(path: &Path) -> Result<Self> {
        Table::read(path).map(|_| Self { is_folder: false, ..Self::in_folder(path) })
    }

    /// A name is compared with the folder's files, and never made into a path.
    fn file_of(&self, table: &str) -> Result<PathBuf> {
        let entries = self.path.read_dir().map_err(|error| unreadable(&self.path, error))?;
        let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        files.sort();
        let found = table_names(table).into_iter().find_map(|name| {
            let name = format!("{name}.csv");
            files
                .iter()
                .find(|own| own.file_name().is_some_and(|own| own.eq_ignore_ascii_case(&name)))
        });
        found.cloned().ok_or_else(|| {
            let name = printable(table_names(table)[1]);
            failure(format!("{} has no file `{name}.csv`", self.path.display()))
        })
    }

    fn with<R>(&self, table: &str, work: impl FnOnce(&mut Table) -> Result<R>) -> Result<R> {
        let mut loaded = lock(&self.loaded);
        let path = if self.is_folder { None } else { Some(&self.path) };
        let name = table_names(table)[usize::from(path.is_some())].to_ascii_lowercase();
        if let Some(table) = loaded.get_mut(&name) {
            return work(table);
        }
        if let (Some(path), Some(other)) = (path, loaded.keys().next()) {
            let (path, name, other) = (path.display(), printable(&name), printable(other));
            return Err(failure(format!(
                "{path} cannot be both the tables `{other}` and `{name}`"
            ))
            .with_help("name a folder that has a CSV file for each table"));
        }
        let path = path.cloned().map_or_else(|| self.file_of(table), Ok)?;
        // One file has any number of names, if they come from the message.
        let same = loaded.extract_if(|_, own| own.path == path).next();
        let table = same.map_or_else(|| Table::read(&path), |(_, table)| Ok(table))?;
        work(loaded.entry(name).or_insert(table))
    }
}

impl Lookup for Tables {
    fn find(&self, table: &str, column: &str, key: &str) -> Result<Option<LookupRow>> {
        self.with(table, |table| table.find(column, key))
    }

    fn version(&self, table: &str) -> Result<u64> {
        self.with(table, |table| {
            if stamp(&table.path)? != table.stamp {
                *table = Table::read(&table.path)?;
            }
            Ok(table.stamp)
        })
    }
}

/// SQL Server's default collation ignores case, and spaces at the end.
fn collated(key: &str) -> String {
    key.trim_end_matches(' ').to_lowercase()
}

/// The delimiter that Excel's first line `sep=;` gives, and what follows that line.
fn declared_delimiter(text: &str) -> Option<(u8, &str)> {
    let (line, rest) = text.split_once(['\r', '\n'])?;
    match line.as_bytes() {
        [key @ .., delimiter] if key.eq_ignore_ascii_case(b"sep=") => Some((*delimiter, rest)),
        _ => None,
    }
}

/// The commonest in the header of those that spreadsheets write.
fn delimiter(text: &str) -> u8 {
    let header = text.trim_start().lines().next().unwrap_or("");
    let count =
        |own: &u8| header.split('"').step_by(2).flat_map(str::bytes).filter(|c| c == own).count();
    b"\t;,".iter().copied().max_by_key(count).unwrap_or(b',')
}

impl Table {
    fn read(path: &Path) -> Result<Self> {
        let stamp = stamp(path)?;
        let bytes = std::fs::read(path).map_err(|error| unreadable(path, error))?;
        let refuse = |why: &str| failure(format!("{} {why}", path.display()));
        let (source, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        if is_damaged {
            return Err(refuse("is neither UTF-8 nor UTF-16").with_help("save it as CSV UTF-8"));
        }
        let (delimiter, body) =
            declared_delimiter(&source).unwrap_or_else(|| (delimiter(&source), &source));
        let is_padding = |byte: &u8| matches!(byte, b' ' | b'\t') && *byte != delimiter;
        let is_break = |byte: &u8| matches!(byte, b'\r' | b'\n');
        let line_of = |rest: &[u8]| {
            let before = &source.as_bytes()[..source.len() - rest.len()];
            1 + bytecount::count(before, b'\n').max(bytecount::count(before, b'\r'))
        };
        let mut reader = ReaderBuilder::new().delimiter(delimiter).build();
        let (mut rest, mut text) = (body.as_bytes(), vec![0; source.len() + 1]);
        let (mut ends, mut length, mut width, mut fields) = (Vec::new(), 0, 0, 0);
        let mut row = rest;
        loop {
            // The reader would take a quote after a space for text, and a line of spaces for a row.
            let is_skipped = |byte: &&u8| is_padding(byte) || fields == 0 && is_break(byte);
            rest = &rest[rest.iter().take_while(is_skipped).count()..];
            row = if fields == 0 { rest } else { row };
            let (mut outcome, read, written) = reader.read_field(rest, &mut text[length..]);
            if outcome == ReadFieldResult::InputEmpty {
                outcome = reader.read_field(&[], &mut []).0;
            }
            let field = &rest[..read];
            if field.starts_with(b"\"") && bytecount::count(field, b'"') % 2 == 1 {
                return Err(refuse(&format!("has an unclosed quote in line {}", line_of(rest))));
            }
            let ReadFieldResult::Field { record_end } = outcome else { break };
            let backwards =
                field.iter().rev().skip_while(|own| is_break(own) || **own == delimiter);
            length += written - backwards.take_while(|own| is_padding(own)).count().min(written);
            ends.push(length);
            (rest, fields) = (&rest[read..], fields + 1);
            if !record_end {
                continue;
            }
            width = if width == 0 { fields } else { width };
            if fields != width {
                let (fields, line) = (counted(fields as u64, "field"), line_of(row));
                return Err(refuse(&format!(
                    "has {fields} in line {line}, and {width} in its header"
                )));
            }
            fields = 0;
        }
        if width == 0 {
            return Err(refuse("is empty, and needs a header row"));
        }
        text.truncate(length);
        let text = String::from_utf8(text).expect("only ASCII has been taken out of it");
        Ok(Self { path: path.into(), stamp, width, text, ends, indexes: HashMap::new() })
    }

    fn field(&self, row: usize, column: usize) -> &str {
        let at = row * self.width + column;
        &self.text[at.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[at]]
    }

    fn header(&self) -> impl Iterator<Item = &str> {
        (0..self.width).map(|column| self.field(0, column).trim())
    }

    fn find(&mut self, column: &str, key: &str) -> Result<Option<LookupRow>> {
        let found = self.header().position(|name| is_named(name, column));
        let column = found.ok_or_else(|| no_column(self.path.display(), column, self.header()))?;
        if !self.indexes.contains_key(&column) {
            let rows = (1..self.ends.len() / self.width).rev();
            let index = rows.map(|row| (collated(self.field(row, column)).into(), row)).collect();
            self.indexes.insert(column, index);
        }
        Ok(self.indexes[&column].get(&*collated(key)).map(|&row| {
            let values = (0..).map(|column| self.field(row, column).to_owned());
            self.header().map(str::to_owned).zip(values).collect()
        }))
    }
}
