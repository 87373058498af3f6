//! Connection strings: which source each is bound to, and how to speak of one without its password.

use super::Database;
use crate::error::{Error, Place, Result, printable};

/// The keys whose values name a connection, the most particular first.
const NAMING: [&str; 6] =
    ["Initial Catalog", "Database", "DSN", "File Name", "Data Source", "Server"];

/// Its keys and values. A value in quotes or braces may hold semicolons.
fn settings(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (key, after) = rest.split_once('=')?;
        let (after, value) = (after.trim_start(), &mut "");
        (*value, rest) = match after.chars().next() {
            Some(open @ ('"' | '\'' | '{')) => {
                let (inside, close) = (&after[1..], if open == '{' { '}' } else { open });
                let mut is_closed = false;
                let end = inside.find(|c| {
                    is_closed ^= c == close;
                    is_closed && c == ';'
                });
                let (value, rest) = inside.split_at(end.unwrap_or(inside.len()));
                (value.trim_end().trim_end_matches(close), rest)
            }
            _ => after.split_once(';').unwrap_or((after, "")),
        };
        Some((key.rsplit(';').next().unwrap_or(key).trim(), value.trim()))
    })
}

fn names(connection: &str) -> impl Iterator<Item = &str> {
    NAMING.iter().filter_map(move |wanted| {
        settings(connection).find(|(key, _)| key.eq_ignore_ascii_case(wanted)).map(|own| own.1)
    })
}

/// Of two sources under one name, the later.
pub(in crate::map::biztalk) fn choose(databases: &[Database], connection: &str) -> Result<usize> {
    let mut all = [connection.trim()].into_iter().chain(names(connection)).chain(["*"]);
    all.find_map(|name| databases.iter().rposition(|own| own.connection.eq_ignore_ascii_case(name)))
        .ok_or_else(|| unbound(connection))
}

pub(in crate::map::biztalk) fn unbound(connection: &str) -> Error {
    let (whose, binding) = match names(connection).next().map(printable) {
        Some(name) => (format!("the database `{name}`"), format!("{name}=FILE")),
        None => ("its connection string".into(), "FILE".into()),
    };
    Error::usage(format!("a Database Lookup has no source for {whose}")).with_help(format!(
        "name a CSV or SQLite file with --lookup {binding}, or with `lookup` in app.toml"
    ))
}

/// Takes the excerpt from an error in `text`, if the line that it quotes may hold a password.
pub(in crate::map) fn hide_passwords(error: Error, text: &[u8]) -> Error {
    let Some(place) = error.place().cloned() else { return error };
    let text = String::from_utf8_lossy(text).replace("\r\n", "\n").to_ascii_lowercase();
    let line = text.split(['\n', '\r']).nth(place.line.saturating_sub(1) as usize).unwrap_or("");
    let sets = |key| line.split(key).skip(1).any(|after: &str| after.trim_start().starts_with('='));
    match sets("password") || sets("pwd") {
        true => error.with_place(Place { before: String::new(), after: String::new(), ..place }),
        false => error,
    }
}
