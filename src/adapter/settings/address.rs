//! Where a location receives, or a port sends.

use std::ops::Range;
use std::path::Path;

use crate::input::path_in_file_url;

/// A `from` or a `to`.
#[derive(Clone)]
pub struct Address {
    text: String,
    /// How much of `text` is the folder that a relative path starts at.
    base: usize,
    shown: String,
    scheme: String,
}

impl Address {
    /// `written` is the text before `${NAME}` was replaced. A relative path starts at `base`.
    pub(crate) fn new(text: &str, written: &str, base: &Path) -> Self {
        let shown = without_secrets(written);
        let path = match split_scheme(text) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => {
                path_of_url(text).unwrap_or_else(|| rest.to_owned())
            }
            Some((scheme, _)) => {
                let scheme = scheme.to_ascii_lowercase();
                return Self { text: text.to_owned(), base: 0, shown, scheme };
            }
            None => text.to_owned(),
        };
        let path = path.trim_start_matches("./");
        let base = std::path::absolute(base.join(".")).unwrap_or_else(|_| base.to_owned());
        let text = base.join(path).to_string_lossy().into_owned();
        let base = text.strip_suffix(path).map_or(0, str::len);
        Self { text, base, shown, scheme: "file".to_owned() }
    }

    /// A URL, or an absolute path without `file://`. It may hold secrets.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text in two: the folder that a relative path starts at, and what was written. Only the
    /// second can hold masks and placeholders, whatever the folder is called.
    pub fn parts(&self) -> (&str, &str) {
        self.text.split_at(self.base)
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

/// A scheme has two characters or more, so that a drive letter is none.
pub(crate) fn split_scheme(text: &str) -> Option<(&str, &str)> {
    text.split_once("://").filter(|(scheme, _)| {
        scheme.len() > 1
            && scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}

/// Whether it is a `file://` URL that names a machine.
pub(super) fn is_remote_file(text: &str) -> bool {
    split_scheme(text).is_some_and(|(scheme, _)| {
        scheme.eq_ignore_ascii_case("file") && path_of_url(text).is_none()
    })
}

/// The absolute path of a `file://` URL on this machine. Escapes are decoded, and `%Macros%` kept.
pub(crate) fn path_of_url(url: &str) -> Option<String> {
    let rest = path_in_file_url(url)?;
    let is_macro = |name: &str| {
        name.bytes().take(3).filter(u8::is_ascii_alphabetic).count() == 3
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c))
    };
    let signs: Vec<_> = rest.match_indices('%').map(|(at, _)| at).collect();
    let (mut path, mut done) = (String::new(), 0);
    for pair in signs.windows(2) {
        if pair[0] >= done && is_macro(&rest[pair[0] + 1..pair[1]]) {
            path += &percent_decoded(&rest[done..pair[0]]);
            path += &rest[pair[0]..=pair[1]];
            done = pair[1] + 1;
        }
    }
    Some(path + &percent_decoded(&rest[done..])).filter(|path| Path::new(path).is_absolute())
}

/// Escapes that are not UTF-8 become U+FFFD.
pub(crate) fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Where a URL has its password, and its query. Each range starts at its `:` or `?`.
pub(super) fn secret_parts(text: &str) -> [Option<Range<usize>>; 2] {
    let Some((scheme, rest)) = text.split_once("://") else { return [None, None] };
    if scheme.eq_ignore_ascii_case("file") {
        return [None, None];
    }
    let start = text.len() - rest.len();
    let authority = &rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())];
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let is_port = |port: &str| port.starts_with(['$', '{']) || port.parse::<u16>().is_ok();
    // What does not end like a host is a password with a `/` that should have been escaped.
    let is_cut = !host.ends_with(']') && host.rsplit_once(':').is_some_and(|it| !is_port(it.1));
    let at = if is_cut { rest } else { authority }.rfind('@').unwrap_or(0);
    let password = rest[..at].find(':').map(|colon| start + colon..start + at);
    [password, rest[at..].find('?').map(|mark| start + at + mark..text.len())]
}

pub(in crate::adapter) fn without_secrets(text: &str) -> String {
    let mut shown = text.to_owned();
    for part in secret_parts(text).into_iter().rev().flatten() {
        shown.replace_range(part, "");
    }
    shown
}
