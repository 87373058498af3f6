//! Database Lookup, Value Extractor and Error Return.
//!
//! A lookup returns its whole row as a string, for the other two to read. So all three are pure, and
//! a map that has them still streams on every thread.

mod connection;
mod csv;
mod file;
#[cfg(feature = "service")]
mod sqlite;

use std::fmt::Write;
use std::sync::{Arc, PoisonError, RwLock};

use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;
use hashbrown::HashMap;

pub(in crate::map) use connection::hide_passwords;
pub(super) use connection::{choose, unbound};
pub use file::LookupFile;

use super::Bindings;
use crate::error::{Error, ErrorKind, Result, printable};

/// The bytes of rows that are kept for each source.
const CACHE_SIZE: usize = 8 << 20;

/// The name and value of each column of a row. A null is an empty string.
pub type LookupRow = Vec<(String, String)>;

/// Where a map's Database Lookup functoids find their rows. [`LookupFile`] is one.
///
/// ```
/// use xsluice::{Lookup, LookupRow, Map};
///
/// struct Countries;
///
/// impl Lookup for Countries {
///     fn find(&self, _table: &str, _column: &str, key: &str) -> xsluice::Result<Option<LookupRow>> {
///         Ok((key == "PT").then(|| vec![("Name".into(), "Portugal".into())]))
///     }
/// }
///
/// let map = Map::builder().lookup("Atlas", Countries).bytes("country.xsl", br#"
///   <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
///       xmlns:db="http://schemas.microsoft.com/BizTalk/2003/ScriptNS0">
///     <xsl:output method="text"/>
///     <xsl:template match="/">
///       <xsl:variable name="row" select="db:DBLookup(0, code, 'Database=Atlas', 'Country', 'Code')"/>
///       <xsl:value-of select="db:DBValueExtract($row, 'Name')"/>
///     </xsl:template>
///   </xsl:stylesheet>"#)?;
/// assert_eq!(map.apply(b"<code>PT</code>")?, b"Portugal");
/// # Ok::<(), xsluice::Error>(())
/// ```
pub trait Lookup: Send + Sync {
    /// The first row of `table` whose `column` has `key`. Any of the three may come from the message.
    fn find(&self, table: &str, column: &str, key: &str) -> Result<Option<LookupRow>>;

    /// A number that changes when `table` does. Each run asks before it first reads the table, and
    /// uses the answers of earlier runs that had the same. By default a table never changes.
    fn version(&self, table: &str) -> Result<u64> {
        let _ = table;
        Ok(0)
    }
}

#[derive(Clone)]
pub(super) struct Database {
    connection: String,
    source: Arc<dyn Lookup>,
    cache: Arc<RwLock<Cache>>,
}

#[derive(Default)]
struct Cache {
    rows: HashMap<Box<str>, Box<str>>,
    size: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub table: &'a str,
    pub column: &'a str,
    pub key: &'a str,
}

/// The database, name and version of the tables that a thread has read in this run.
#[derive(Default)]
pub(super) struct Versions(Vec<(usize, String, u64)>);

impl Versions {
    fn of(&mut self, number: usize, table: &str, source: &dyn Lookup) -> Result<u64> {
        if let Some(known) = self.0.iter().find(|own| own.0 == number && own.1 == table) {
            return Ok(known.2);
        }
        // Names that come from the message have no bound.
        self.0.truncate(63);
        let version = source.version(table)?;
        self.0.push((number, table.into(), version));
        Ok(version)
    }
}

impl Database {
    pub fn new(connection: &str, source: Arc<dyn Lookup>) -> Self {
        Self { connection: connection.trim().into(), source, cache: Arc::default() }
    }

    fn row<'a>(&self, version: u64, query: Query<'_>, arena: &'a Bump) -> Result<&'a str> {
        let (Query { table, column, key }, mut digits) = (query, itoa::Buffer::new());
        let mut name = ArenaString::with_capacity_in(96, arena);
        for part in [digits.format(version), "\0", table, "\0", column, "\0", key] {
            name.push_str(part);
        }
        let cache = self.cache.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(row) = cache.rows.get(&*name) {
            return Ok(arena.alloc_str(row));
        }
        drop(cache);
        let row = self.source.find(table, column, key)?.map(packed).unwrap_or_default();
        let mut cache = self.cache.write().unwrap_or_else(PoisonError::into_inner);
        if cache.size > CACHE_SIZE {
            *cache = Cache::default();
        }
        cache.size += name.len() + row.len() + 96;
        cache.rows.insert(name.as_str().into(), row.as_str().into());
        Ok(arena.alloc_str(&row))
    }
}

/// Each name and value follows its length and a colon.
fn packed(row: LookupRow) -> String {
    let mut text = String::from("row:");
    for field in row.iter().flat_map(|(name, value)| [name, value]) {
        _ = write!(text, "{}:{field}", field.len());
    }
    text
}

fn unpacked(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut field = move || {
        let (length, rest) = text.split_once(':')?;
        let field;
        (field, text) = rest.split_at_checked(length.parse().ok()?)?;
        Some(field)
    };
    std::iter::from_fn(move || Some((field()?, field()?)))
}

pub(super) fn row<'a>(
    bindings: &Bindings,
    number: usize,
    query: Query<'_>,
    versions: &mut Versions,
    arena: &'a Bump,
) -> Result<&'a str> {
    let database = &bindings.databases[number];
    let version = versions.of(number, query.table, &*database.source);
    match version.and_then(|version| database.row(version, query, arena)) {
        // A source that is away has said nothing about the row.
        Err(error) if bindings.reads_errors && error.kind() != ErrorKind::Io => {
            Ok(arena.alloc_str(&format!("error:{}", error.message())))
        }
        outcome => outcome.map_err(|error| error.with_context("a database lookup failed")),
    }
}

/// It is empty if no row was found.
pub(super) fn value<'a>(row: &'a str, column: &str) -> Result<&'a str> {
    let Some(fields) = row.strip_prefix("row:") else { return Ok("") };
    let found = unpacked(fields).find(|(name, _)| is_named(name, column));
    found
        .map(|(_, value)| value)
        .ok_or_else(|| no_column("the table", column, unpacked(fields).map(|own| own.0)))
}

pub(super) fn error(row: &str) -> &str {
    row.strip_prefix("error:").unwrap_or("")
}

/// A name without the brackets or quotes that SQL may put around it.
pub(crate) fn bare(name: &str) -> &str {
    let within = |open, close| name.trim().strip_prefix(open)?.strip_suffix(close);
    within('[', ']').or_else(|| within('"', '"')).unwrap_or(name.trim())
}

fn is_named(name: &str, wanted: &str) -> bool {
    name.eq_ignore_ascii_case(bare(wanted))
}

/// The names to try for a table: as it is written, and then without its database and schema.
fn table_names(table: &str) -> [&str; 2] {
    [bare(table), bare(table.rsplit('.').next().unwrap_or(table))]
}

fn failure(message: String) -> Error {
    Error::new(ErrorKind::Record, message)
}

fn no_column<'a>(
    table: impl std::fmt::Display,
    column: &str,
    known: impl Iterator<Item = &'a str>,
) -> Error {
    failure(format!("{table} has no column `{}`", printable(column)))
        .with_help(format!("it has: {}", printable(&known.collect::<Vec<_>>().join(", "))))
}
