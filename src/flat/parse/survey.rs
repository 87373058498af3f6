//! Finds what a lenient schema would misread: another separator, or a title above the records.

use super::faults::spell;
use super::program::{Delimiter, Kind, Program, Record, Step};
use crate::error::{Error, ErrorKind};

pub(super) const TITLE: &str =
    "describe a title with a record of its own, or give its schema with --header";
const SEPARATORS: &[u8] = b",;\t|";
/// How many lines are looked at.
const LINES: usize = 12;

/// Says so if `line` has a common separator, and not `own`.
pub(super) fn other_separator(line: &[u8], own: &Delimiter) -> Option<String> {
    let count = |byte: &u8| bytecount::count(line, *byte);
    let other = SEPARATORS.iter().filter(|byte| count(byte) > 0).max_by_key(|byte| count(byte))?;
    (*own != Delimiter::LineEnd && cells(line, Some(own)).len() == 1).then(|| {
        let other = spell(&Delimiter::Byte(*other));
        format!("the line is separated by {other}, and the schema says {}", spell(own))
    })
}

/// Whether `line` has the cells of a line of `body`, which `trailer` would take as fewer fields.
pub(super) fn is_wide(trailer: &Program<'_>, body: &Program<'_>, line: &[u8]) -> bool {
    let [trailer, body] = [trailer, body]
        .map(|own| own.root.openers().find(|step| step.is_line()).and_then(Step::as_record));
    trailer.zip(body).is_some_and(|(trailer, body)| {
        let count = body.children.len();
        trailer.tag_offset.is_none()
            && body.delimiter.is_some()
            && trailer.children.len() < count
            && cells(line, body.delimiter.as_ref()).len() == count
    })
}

/// The fault in the first line of `text` if it is no record, and whether it is a title. Tags leave
/// no doubt, and need no survey.
pub(super) fn first_line(program: &Program<'_>, text: &[u8]) -> Option<(Error, bool)> {
    let step = program.root.openers().find(|step| step.is_line())?;
    let mut openers = program.root.openers().take_while(|own| own.node.number <= step.node.number);
    let record = step.as_record().filter(|record| record.children.len() > 1)?;
    let is_plain = record.children.iter().all(|child| matches!(child.kind, Kind::Field(_)));
    if !is_plain || step.openers().any(|own| own.node.tag().is_some()) {
        return None;
    }
    let lines = text.split(|byte| matches!(byte, b'\r' | b'\n')).filter(|line| !line.is_empty());
    let lines: Vec<_> = lines.take(LINES).collect();
    // A line that ends inside quotes is only part of a record.
    let (first, others) =
        lines.split_first().filter(|(first, _)| bytecount::count(first, b'"').is_multiple_of(2))?;
    // The cells are found without escapes, and with only the usual quotes.
    let misleads = |child: &Step<'_>| {
        let Kind::Field(field) = &child.kind else { return false };
        let mut own =
            field.rules.wrap.filter(|&wrap| wrap != '"').into_iter().chain(field.rules.escape);
        own.any(|own| String::from_utf8_lossy(first).contains(own))
    };
    if record.children.iter().any(misleads) {
        return None;
    }
    let fault = |message: &str| Error::new(ErrorKind::Malformed, message);
    let own = record.delimiter.as_ref();
    if let Some(own) = own
        && let Some(message) = other_separator(first, own)
        && others.iter().all(|line| {
            let count = cells(line, Some(own)).len();
            count == 1 || count < record.children.len() && other_count(line) == other_count(first)
        })
    {
        return Some((fault(&message), false));
    }
    // A first line of a kind of its own may well be meant to be the title.
    let is_alone =
        openers.all(|own| own.children().len() == 1 || own.node.number == step.node.number);
    if step.max == 1 && !(is_alone && program.debatches) {
        return None;
    }
    let (titles, rows) =
        (cells(first, own), Vec::from_iter(others.iter().map(|line| cells(line, own))));
    let is_caption = own.is_some()
        && titles.len() == 1
        && !rows.is_empty()
        && rows.iter().all(|row| row.len() > 1);
    let has_numbers = own.is_some() && heads_numbers(&titles, &rows, record);
    if !(is_caption || has_numbers || names_fields(&titles, record)) {
        return None;
    }
    let message = format!(
        "the first line is a title, not a record `{}`, and the schema does not describe it",
        step.node.local
    );
    Some((fault(&message).with_help(TITLE), true))
}

fn other_count(line: &[u8]) -> usize {
    SEPARATORS.iter().map(|byte| bytecount::count(line, *byte)).max().unwrap_or(0)
}

/// Roughly: quotes hide delimiters, and a positional line is cut into words.
fn cells<'a>(line: &'a [u8], delimiter: Option<&Delimiter>) -> Vec<&'a [u8]> {
    let Some(delimiter) = delimiter.map(Delimiter::bytes) else {
        return line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
    };
    let (mut cells, mut start, mut is_quoted) = (Vec::new(), 0, false);
    for at in 0..line.len() {
        if at >= start && !is_quoted && line[at..].starts_with(delimiter) {
            cells.push(&line[start..at]);
            start = at + delimiter.len();
        } else if line[at] == b'"' {
            is_quoted = !is_quoted && line.get(start) == Some(&b'"');
        }
    }
    cells.push(&line[start..]);
    cells
}

fn names_fields(titles: &[&[u8]], record: &Record<'_>) -> bool {
    let key = |text: &[u8]| -> String {
        let text = String::from_utf8_lossy(text);
        text.chars().filter(|own| own.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let names = record.children.iter().map(|child| key(child.node.local.as_bytes()));
    // A letter or two is as likely to be data.
    let named = names.zip(titles).filter(|(name, title)| name.len() > 1 && *name == key(title));
    named.count() > (record.children.len() / 2).max(1)
}

/// Whether words stand over a column whose type they cannot have, or over several of numbers.
fn heads_numbers(titles: &[&[u8]], rows: &[Vec<&[u8]>], record: &Record<'_>) -> bool {
    let has_digit = |cell: &[u8]| cell.iter().any(u8::is_ascii_digit);
    let is_word = |cell: &[u8]| cell.iter().any(u8::is_ascii_alphabetic);
    let (mut typed, mut untyped) = (0, 0);
    for (column, (child, title)) in record.children.iter().zip(titles).enumerate() {
        let mut below = rows.iter().map(|row| row.get(column).copied().unwrap_or_default());
        match &child.kind {
            Kind::Field(field) if !field.rules.is_text && has_digit(title) => return false,
            Kind::Field(field) if !field.rules.is_text => {
                typed += usize::from(is_word(title) && below.any(has_digit))
            }
            _ => {
                untyped += usize::from(
                    !has_digit(title) && below.all(|cell| has_digit(cell) && !is_word(cell)),
                )
            }
        }
    }
    let is_distinct = |(at, title): (usize, &&[u8])| !titles[..at].contains(title);
    !rows.is_empty()
        && titles.iter().enumerate().all(is_distinct)
        && (typed > 0 || untyped > 1 && rows.len() > 1 && titles.iter().all(|title| is_word(title)))
}
