//! The text of a configuration: its places, its variables, and what errors must not show of it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use toml::de::DeTable;

use super::address::secret_parts;
use crate::error::{Error, Place, Result};

pub(super) struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub base: &'a Path,
    pub no_keys: DeTable<'a>,
    /// The keys that were asked for, by the address of their table.
    pub asked: RefCell<HashMap<usize, BTreeSet<String>>>,
    /// Each with what errors show in its place.
    pub secrets: RefCell<Vec<(String, String)>>,
}

impl<'a> Source<'a> {
    pub fn new(name: &'a str, text: &'a str, base: &'a Path) -> Self {
        let (no_keys, asked, secrets) = Default::default();
        Self { name, text, base, no_keys, asked, secrets }
    }

    pub fn path_to(&self, path: &str) -> Result<PathBuf> {
        let path = std::path::absolute(self.base.join(path));
        path.map_err(|error| Error::io("find the current folder", error))
    }

    /// It has no excerpt, for any line may hold a password.
    pub fn place(&self, offset: usize) -> Place {
        let before = self.text.get(..offset).unwrap_or(self.text);
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        Place {
            name: self.name.to_owned(),
            line: before.matches('\n').count() as u64 + 1,
            column: before[line_start..].chars().count() as u64 + 1,
            before: String::new(),
            after: String::new(),
        }
    }

    /// Places `error` here. A place that it has in another file moves into its message.
    pub fn blame(&self, offset: usize, error: Error) -> Error {
        let mut place = self.place(offset);
        let error = match error.place().cloned() {
            Some(own) if own.name == self.name => return error,
            Some(Place { name, line, column, before, after }) => {
                (place.before, place.after) = (before, after);
                error.with_context(format_args!("{name}:{line}:{column}"))
            }
            None => error,
        };
        error.without_place().of_configuration().with_place(place)
    }

    /// Replaces `${NAME}` by the variable's value, and `$${` by `${`.
    pub fn expand(&self, written: &str) -> Result<String> {
        let (mut text, mut rest) = (String::new(), written);
        while let Some((before, after)) = rest.split_once("${") {
            if before.ends_with('$') {
                text.extend([before, "{"]);
                rest = after;
                continue;
            }
            let is_name = |name: &str| {
                !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            };
            let Some((name, after)) = after.split_once('}').filter(|(name, _)| is_name(name))
            else {
                return Err(Error::usage("`${` must be followed by a variable's name and `}`")
                    .with_help("write `$${` for the two characters themselves"));
            };
            let value = std::env::var(name).map_err(|error| {
                let fault = match error {
                    std::env::VarError::NotPresent => "is not set",
                    std::env::VarError::NotUnicode(_) => "is not UTF-8",
                };
                Error::usage(format!("the environment variable `{name}` {fault}"))
            })?;
            // To hide a shorter one would garble the words of a message.
            if value.len() > 3 {
                self.hide(&value, format!("${{{name}}}"));
            }
            text.extend([before, &value]);
            rest = after;
        }
        text += rest;
        for part in secret_parts(&text).into_iter().flatten() {
            let (mark, secret) = text[part.clone()].split_at(1);
            self.hide(&text[part], format!("{mark}…"));
            if secret.len() > 3 {
                self.hide(secret, "…".to_owned());
            }
        }
        Ok(text)
    }

    pub fn hide(&self, secret: &str, substitute: String) {
        if !secret.is_empty() {
            self.secrets.borrow_mut().push((secret.to_owned(), substitute));
        }
    }

    /// The same error, without any secret that has been read.
    pub fn scrub(&self, error: Error) -> Error {
        let mut secrets = self.secrets.borrow_mut();
        secrets.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        let clean = |text: &str| {
            secrets
                .iter()
                .fold(text.to_owned(), |text, (secret, other)| text.replace(secret, other))
        };
        let mut scrubbed = Error::new(error.kind(), clean(error.message()));
        if let Some(help) = error.help() {
            scrubbed = scrubbed.with_help(clean(help));
        }
        let Some(mut place) = error.place().cloned() else { return scrubbed };
        let excerpt = format!("{}{}", place.before, place.after);
        if clean(&excerpt) != excerpt {
            (place.before, place.after) = Default::default();
        }
        scrubbed.with_place(place)
    }
}
