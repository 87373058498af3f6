//! Rows of fields as CSV or JSON Lines.

use crate::value::Decimal;
use crate::xpath::forward::as_text;

/// How [`Job::extract`](crate::Job::extract) writes its table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Format {
    /// One object per line, with the keys in the order given. Values are text or null.
    #[default]
    JsonLines,
    /// A header row, then one row per record, with LF line ends. A cell that a spreadsheet would
    /// run as a formula gets a leading apostrophe.
    Csv,
    /// CSV with every cell as it is.
    RawCsv,
}

pub(crate) struct Table {
    format: Format,
    /// What precedes each value in JSON.
    keys: Vec<Vec<u8>>,
    csv: csv_core::Writer,
}

impl Table {
    /// Also writes what starts the table to `out`.
    pub fn new(format: Format, names: &[String], out: &mut Vec<u8>) -> Self {
        let key = |(column, name): (usize, &String)| {
            let mut key = vec![if column == 0 { b'{' } else { b',' }];
            json_string(name.as_bytes(), &mut key);
            key.push(b':');
            key
        };
        let table = Self {
            format,
            keys: names.iter().enumerate().map(key).collect(),
            csv: csv_core::Writer::new(),
        };
        if format != Format::JsonLines {
            table.row(names.iter().map(|name| Some(name.as_bytes())), out);
        }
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
            for (key, value) in self.keys.iter().zip(values) {
                out.extend_from_slice(key);
                match value {
                    Some(value) => json_string(value, out),
                    None => out.extend_from_slice(b"null"),
                }
            }
            out.extend_from_slice(b"}\n");
            return 0;
        }
        let (start, mut guarded) = (out.len(), 0);
        for value in values {
            guarded += u64::from(self.csv_cell(value.unwrap_or_default(), out));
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
    fn csv_cell(&self, value: &[u8], out: &mut Vec<u8>) -> bool {
        let is_guarded = self.format == Format::Csv && is_formula(value);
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

#[inline]
fn json_string(text: &[u8], out: &mut Vec<u8>) {
    if text
        .iter()
        .fold(false, |found, &byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\'))
    {
        return serde_json::to_writer(out, as_text(text)).expect("writing to memory cannot fail");
    }
    out.push(b'"');
    out.extend_from_slice(text);
    out.push(b'"');
}
