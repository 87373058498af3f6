//! A table of `app.toml`, read key by key, so that every mistake has its line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Error, Result};

/// A `from` or a `to`.
#[derive(Clone)]
pub struct Address {
    text: String,
    shown: String,
    scheme: String,
}

impl Address {
    /// `written` is the text before `${NAME}` was replaced. A relative path starts at `base`.
    pub(crate) fn new(text: &str, written: &str, base: &Path) -> Self {
        todo!("{text} {written} {base:?}")
    }

    /// A URL, or an absolute path without `file://`. It may hold secrets.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// For logs and properties: as it was written, without a password or a query.
    pub fn shown(&self) -> &str {
        &self.shown
    }

    /// In lower case.
    pub fn scheme(&self) -> &str {
        &self.scheme
    }
}

/// Text that is never printed.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// The text.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// The keys of one table. In text, `${NAME}` stands for an environment variable.
pub struct Settings<'a>(std::marker::PhantomData<&'a ()>);

#[allow(missing_docs, unused_variables)]
impl Settings<'_> {
    /// Gives `read` the top table of `toml`, and then refuses any key that it did not ask for.
    /// Errors call the text `name`, and paths start at `base`.
    pub fn read<T>(
        name: &str,
        toml: &str,
        base: &Path,
        read: impl FnOnce(&Settings<'_>) -> Result<T>,
    ) -> Result<T> {
        todo!()
    }

    pub fn text(&self, key: &str) -> Result<Option<String>> {
        todo!()
    }

    /// A list, or one text.
    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        todo!()
    }

    /// A table of texts, in the order written.
    pub fn pairs(&self, key: &str) -> Result<Vec<(String, String)>> {
        todo!()
    }

    pub fn secret(&self, key: &str) -> Result<Option<Secret>> {
        todo!()
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        todo!()
    }

    pub fn number(&self, key: &str, range: std::ops::RangeInclusive<u64>) -> Result<Option<u64>> {
        todo!()
    }

    /// Such as `"500ms"` or `"1h 30m"`.
    pub fn duration(&self, key: &str) -> Result<Option<Duration>> {
        todo!()
    }

    /// Such as `"64MiB"`, or a number of bytes.
    pub fn size(&self, key: &str) -> Result<Option<u64>> {
        todo!()
    }

    /// Made absolute, from the file's folder.
    pub fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        todo!()
    }

    pub fn address(&self, key: &str) -> Result<Option<Address>> {
        todo!()
    }

    /// One of some words.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        todo!()
    }

    /// Places an error at a key, or at the table if it lacks the key.
    pub fn blame(&self, key: &str, error: Error) -> Error {
        todo!()
    }
}
