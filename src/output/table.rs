//! Rows of fields as CSV or JSON Lines.

use super::{Format, json};
use crate::value::{Column, Decimal, FieldType};

pub(crate) struct Table {
    format: Format,
    /// What precedes each value in JSON.
    keys: Vec<Vec<u8>>,
    columns: Vec<Column>,
    csv: csv_core::Writer,
}

impl Table {
    /// Also writes what starts the table to `out`.
    pub fn new(format: Format, names: &[String], columns: &[Column], out: &mut Vec<u8>) -> Self {
        let key = |(index, name): (usize, &String)| json::key(name.as_bytes(), index == 0);
        let mut table = Self {
            format,
            keys: names.iter().enumerate().map(key).collect(),
            columns: vec![Column::default(); names.len()],
            csv: csv_core::Writer::new(),
        };
        if format != Format::JsonLines {
            table.row(names.iter().map(|name| Some(name.as_bytes())), out);
        }
        table.columns = columns.to_vec();
        table
    }

    /// Writes a row, and returns how many of its cells were guarded.
    #[inline]
    pub fn row<'a>(
        &self,
        values: impl Iterator<Item = Option<&'a [u8]>>,
        out: &mut Vec<u8>,
    ) -> u64 {
        if self.format == Format::JsonLines {
            for (index, value) in values.enumerate() {
                let (key, column) = (&self.keys[index], &self.columns[index]);
                out.extend_from_slice(key);
                match value {
                    Some(list) if column.is_list => out.extend_from_slice(list),
                    _ => json::value(column.of_type, value, out),
                }
            }
            out.extend_from_slice(b"}\n");
            return 0;
        }
        let (start, mut guarded) = (out.len(), 0);
        for (index, value) in values.enumerate() {
            guarded +=
                u64::from(self.csv_cell(&self.columns[index], value.unwrap_or_default(), out));
            out.push(b',');
        }
        out.pop();
        // An empty line would be skipped by most readers.
        if out.len() == start {
            out.extend_from_slice(b"\"\"");
        }
        out.push(b'\n');
        guarded
    }

    #[inline(always)]
    fn csv_cell(&self, column: &Column, value: &[u8], out: &mut Vec<u8>) -> bool {
        let is_guarded =
            self.format == Format::Csv && is_formula(value) && column.of_type == FieldType::Text;
        if self.csv.should_quote(value) {
            out.extend_from_slice(if is_guarded { b"\"'" } else { b"\"" });
            let start = out.len();
            out.resize(start + 2 * value.len(), 0);
            let (_, _, written) = csv_core::quote(value, &mut out[start..], b'"', b'\\', true);
            out.truncate(start + written);
            out.push(b'"');
        } else {
            out.extend(is_guarded.then_some(b'\''));
            out.extend_from_slice(value);
        }
        is_guarded
    }
}

/// Spreadsheets skip leading white space, so that is no protection.
#[inline(always)]
fn is_formula(value: &[u8]) -> bool {
    matches!(value.trim_ascii_start(), [b'=' | b'+' | b'-' | b'@', ..])
        && Decimal::parse(value.trim_ascii()).is_none()
}
