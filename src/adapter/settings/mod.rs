//! A table of `app.toml`, read key by key, so that every mistake has its line.

mod address;
mod entry;
mod source;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use toml::de::DeTable;

pub use address::Address;
#[cfg(feature = "remote")]
pub(super) use address::percent_decoded;
pub(super) use address::{path_of_url, split_scheme, without_secrets};
pub(crate) use entry::Entry;
use source::Source;

use crate::error::{Error, Result, nearest, printable};

/// Text that is never printed.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// The text.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// The keys of one table. In text, `${NAME}` stands for an environment variable, and `$${` for `${`.
///
/// ```
/// use xsluice::adapter::Settings;
///
/// let read = |toml| Settings::read("app.toml", toml, ".".as_ref(), |it| it.duration("settle"));
/// assert_eq!(read("settle = '2s'")?, Some(std::time::Duration::from_secs(2)));
/// assert_eq!(
///     read("\nsetle = '2s'").unwrap_err().to_string(),
///     "app.toml:2:1: unknown key `setle`\n  help: did you mean `settle`?",
/// );
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct Settings<'a> {
    source: &'a Source<'a>,
    /// Its own, and then those that it inherits from.
    tables: Vec<&'a DeTable<'a>>,
    offset: usize,
}

impl Settings<'_> {
    /// Gives `read` the top table of `toml`, and then refuses any key that it did not ask for.
    /// Errors call the text `name`, and paths start at `base`.
    pub fn read<T>(
        name: &str,
        toml: &str,
        base: &Path,
        read: impl FnOnce(&Settings<'_>) -> Result<T>,
    ) -> Result<T> {
        Self::skim(name, toml, base, |settings| {
            let value = read(settings)?;
            settings.refuse_unknown().map(|()| value)
        })
    }

    /// Like [`Self::read`], but other keys are let be.
    pub(crate) fn skim<T>(
        name: &str,
        toml: &str,
        base: &Path,
        read: impl FnOnce(&Settings<'_>) -> Result<T>,
    ) -> Result<T> {
        let text = toml.trim_start_matches('\u{feff}');
        let source = Source::new(name, text, base);
        let table = DeTable::parse(text).map_err(|fault| {
            let offset = fault.span().map_or(0, |span| span.start);
            let error = source.blame(offset, Error::usage(printable(fault.message())));
            hint(text, offset).into_iter().fold(error, Error::with_help)
        })?;
        let settings = Settings { source: &source, tables: vec![table.get_ref()], offset: 0 };
        read(&settings).map_err(|error| source.scrub(error))
    }

    /// The text of a file in UTF-8, or in UTF-16 with a byte order mark.
    pub(crate) fn text_of(path: &Path) -> Result<String> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|it| Error::io(format_args!("read {name}"), it))?;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        let Some(at) = text.find(|c| c == '\0' || is_damaged && c == '\u{fffd}') else {
            return Ok(text.into_owned());
        };
        let source = Source::new(&name, &text, path);
        let error = Error::usage("this is not UTF-8, nor UTF-16 with a byte order mark");
        Err(source.blame(at, error.with_help("save the file as UTF-8")))
    }
}

impl<'a> Settings<'a> {
    /// Text in quotes.
    pub fn text(&self, key: &str) -> Result<Option<String>> {
        self.get(key, Entry::text)
    }

    /// A list, or one text.
    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        self.items(key).iter().map(Entry::text).collect()
    }

    /// A table of texts, in the order written.
    pub fn pairs(&self, key: &str) -> Result<Vec<(String, String)>> {
        let pair = |(name, entry): (String, Entry<'_>)| Ok((name, entry.scalar()?));
        self.leaves(key)?.into_iter().map(pair).collect()
    }

    /// Text that no error will show.
    pub fn secret(&self, key: &str) -> Result<Option<Secret>> {
        self.get(key, Entry::secret)
    }

    /// `true` or `false`.
    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.get(key, Entry::flag)
    }

    /// A whole number.
    pub fn number(&self, key: &str, range: RangeInclusive<u64>) -> Result<Option<u64>> {
        self.get(key, |entry| entry.number(range))
    }

    /// Such as `"500ms"` or `"1h 30m"`.
    pub fn duration(&self, key: &str) -> Result<Option<Duration>> {
        self.get(key, Entry::duration)
    }

    /// Such as `"64MiB"`, or a number of bytes.
    pub fn size(&self, key: &str) -> Result<Option<u64>> {
        self.get(key, Entry::size)
    }

    /// Made absolute, from the file's folder.
    pub fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        self.get(key, Entry::path)
    }

    /// A URL or a path.
    pub fn address(&self, key: &str) -> Result<Option<Address>> {
        self.get(key, Entry::address)
    }

    /// One of some words.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        self.get(key, |entry| entry.choice(choices))
    }

    /// A table within this one. Its keys that nobody asks for are errors too.
    pub fn table(&self, key: &str) -> Result<Option<Self>> {
        self.get(key, Entry::table)
    }

    /// A list of tables, or one.
    pub fn tables(&self, key: &str) -> Result<Vec<Self>> {
        self.items(key).iter().map(Entry::table).collect()
    }

    /// Places an error at a key, or at the table if it lacks the key.
    pub fn blame(&self, key: &str, error: Error) -> Error {
        match self.entry(key) {
            Some(entry) => entry.blame(error),
            None => self.source.blame(self.offset, error),
        }
    }

    /// A mistake at `key`.
    pub(crate) fn mistake(&self, key: &str, message: impl Into<String>) -> Error {
        self.blame(key, Error::usage(message))
    }

    /// A length of time that is not zero.
    pub(crate) fn time_limit(&self, key: &str, default: Duration) -> Result<Duration> {
        match self.duration(key)? {
            Some(Duration::ZERO) => Err(self.mistake(key, format!("`{key}` must be more than 0"))),
            time => Ok(time.unwrap_or(default)),
        }
    }

    /// Places an error at the table, unless it is placed already.
    pub(crate) fn blame_table(&self, error: Error) -> Error {
        self.source.blame(self.offset, error)
    }

    pub(crate) fn entry(&self, key: &str) -> Option<Entry<'a>> {
        // An inherited key counts as known even where it is overridden.
        self.tables.iter().for_each(|table| self.note(table, key));
        self.tables.iter().flat_map(|table| self.entries_of(table)).find(|entry| entry.key == key)
    }

    /// The same, but not an inherited one.
    pub(crate) fn own(&self, key: &str) -> Option<Entry<'a>> {
        self.note(self.tables[0], key);
        self.peek(key)
    }

    /// The same, but looking does not make the key a known one.
    pub(crate) fn peek(&self, key: &str) -> Option<Entry<'a>> {
        self.entries_of(self.tables[0]).find(|entry| entry.key == key)
    }

    /// A table with no keys, for one that was left out.
    pub(crate) fn empty(&self) -> Self {
        Self { tables: vec![&self.source.no_keys], ..*self }
    }

    /// Made absolute, from the file's folder.
    pub(crate) fn path_to(&self, path: &str) -> Result<PathBuf> {
        self.source.path_to(path)
    }

    /// Lets every key be, at any depth.
    pub(crate) fn ignore(&self) {
        let items = self.entries().into_iter().flat_map(|entry| entry.items());
        items.filter(Entry::is_table).flat_map(|item| item.table()).for_each(|own| own.ignore());
    }

    pub(crate) fn get<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Entry<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.entry(key).as_ref().map(read).transpose()
    }

    /// A key that must be there. `need` is the message if it is not.
    pub(crate) fn required(&self, key: &str, need: &str) -> Result<Entry<'a>> {
        self.entry(key).ok_or_else(|| {
            let mut unread = self.entries_of(self.tables[0]).filter(|it| !self.is_known(it.key));
            match unread.find(|entry| nearest(key, [entry.key].into_iter()).is_some()) {
                Some(misspelled) => unknown(&misspelled, Some(key)),
                None => self.blame_table(Error::usage(need)),
            }
        })
    }

    /// The items of a list, or the one value.
    pub(crate) fn items(&self, key: &str) -> Vec<Entry<'a>> {
        self.entry(key).map_or_else(Vec::new, |entry| entry.items())
    }

    /// All that the table under `key` holds, in the order written.
    pub(crate) fn members(&self, key: &str) -> Result<Vec<Entry<'a>>> {
        Ok(self.table(key)?.map_or_else(Vec::new, |table| table.entries()))
    }

    /// The same, where names may have dots: TOML reads `BTS.Operation = …` as a table in a table.
    pub(crate) fn leaves(&self, key: &str) -> Result<Vec<(String, Entry<'a>)>> {
        let mut leaves = Vec::new();
        let Some(table) = self.table(key)? else { return Ok(leaves) };
        for entry in table.entries() {
            if entry.is_table() {
                let within = table.leaves(entry.key)?.into_iter();
                leaves.extend(within.map(|(name, leaf)| (format!("{}.{name}", entry.key), leaf)));
            } else {
                leaves.push((entry.key.to_owned(), entry));
            }
        }
        Ok(leaves)
    }

    /// Its own keys, in the order written.
    pub(crate) fn entries(&self) -> Vec<Entry<'a>> {
        let mut entries: Vec<_> = self.entries_of(self.tables[0]).collect();
        entries.sort_by_key(|entry| entry.key_offset);
        entries.iter().for_each(|entry| self.note(self.tables[0], entry.key));
        entries
    }

    /// Its own keys on one line, as [`Entry::to_toml`] writes them.
    pub(crate) fn to_toml(&self) -> String {
        format!(
            "{{{}}}",
            Vec::from_iter(self.entries_of(self.tables[0]).map(Entry::to_toml)).join(", ")
        )
    }

    /// The folder that paths start at.
    pub(crate) fn base(&self) -> &'a Path {
        self.source.base
    }

    /// These keys, and those of `parent` that they do not override.
    pub(crate) fn over(&self, parent: &Self) -> Self {
        Self { tables: [&self.tables[..], &parent.tables[..]].concat(), ..*self }
    }

    /// Fails at the first of its own keys that nobody has asked for, or of those of the tables in
    /// it that were read.
    pub(crate) fn refuse_unknown(&self) -> Result<()> {
        let own = self.tables[0];
        for entry in self.entries_of(own) {
            if !self.is_known(entry.key) {
                let asked = self.source.asked.borrow();
                let known = asked.get(&identity(own)).into_iter().flatten().map(String::as_str);
                return Err(unknown(&entry, nearest(entry.key, known)));
            }
            for item in entry.items() {
                if item.is_table() {
                    item.table()?.refuse_unknown()?;
                }
            }
        }
        Ok(())
    }

    fn entries_of(&self, table: &'a DeTable<'a>) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let source = self.source;
        table.iter().map(move |(key, value)| Entry {
            source,
            key: key.get_ref(),
            key_offset: key.span().start,
            value,
        })
    }

    fn note(&self, table: &DeTable<'_>, key: &str) {
        self.source.asked.borrow_mut().entry(identity(table)).or_default().insert(key.to_owned());
    }

    fn is_known(&self, key: &str) -> bool {
        let asked = self.source.asked.borrow();
        asked.get(&identity(self.tables[0])).is_some_and(|keys| keys.contains(key))
    }
}

/// Names the usual causes of a syntax error that are hard to see.
fn hint(text: &str, offset: usize) -> Option<&'static str> {
    let (before, after) = text.split_at_checked(offset)?;
    let line = [before.rsplit('\n').next()?, after.split('\n').next()?].concat();
    if before.ends_with('\\') {
        Some("text with backslashes goes in single quotes")
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        Some("the line has a no-break or other special space, where TOML needs a plain one")
    } else {
        line.contains(['“', '”', '‘', '’'])
            .then_some("the line has curly quotes, and TOML needs straight ones")
    }
}

fn identity(table: &DeTable<'_>) -> usize {
    std::ptr::from_ref(table).addr()
}

fn unknown(entry: &Entry<'_>, meant: Option<&str>) -> Error {
    let error = Error::usage(format!("unknown key `{}`", printable(entry.key)));
    entry.blame_key(match meant {
        Some(meant) => error.with_help(format!("did you mean `{meant}`?")),
        None => error,
    })
}
