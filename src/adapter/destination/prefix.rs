//! Keeps an address that a message chose under the prefix that its port allows.

use std::borrow::Cow;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf, is_separator};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::adapter::AddressKind;
use crate::adapter::settings::{path_of_url, split_scheme};

/// Why a value is refused.
type Refusal = &'static str;

const ELSEWHERE: Refusal = "it leads elsewhere";
const DOTS: Refusal = "it has a `.` or `..`";

/// An address is always the prefix's own text and a rest, so nothing in a value can replace its
/// folder, host or user.
pub(super) enum Prefix {
    /// `start` ends in a separator. `plain` is the same without any `..`.
    Path { start: String, plain: PathBuf },
    /// `start` ends where its path does.
    Url { start: String, query: String },
}

impl Prefix {
    pub fn new(mut text: String, kind: AddressKind) -> Self {
        if kind == AddressKind::Url {
            let query = Url::split(&text).query.trim_start_matches('?').to_owned();
            text.truncate(text.find(['?', '#']).unwrap_or(text.len()));
            return Self::Url { start: text, query };
        }
        let mut plain = PathBuf::new();
        for component in Path::new(&text).components() {
            match component {
                Component::ParentDir => _ = plain.pop(),
                component => plain.push(component),
            }
        }
        if !text.ends_with(is_separator) {
            text.push(MAIN_SEPARATOR);
        }
        Self::Path { start: text, plain }
    }

    pub fn start(&self) -> &str {
        let (Self::Path { start, .. } | Self::Url { start, .. }) = self;
        start
    }

    /// What `value` adds to [`Self::start`].
    pub fn confine<'a>(&self, value: &'a str) -> Result<Cow<'a, str>, Refusal> {
        match self {
            _ if value.is_empty() => Err("it is empty"),
            Self::Url { start, .. } => rest_of_url(&Url::split(start), value).map(Cow::Owned),
            Self::Path { plain, .. } => match split_scheme(value) {
                None => rest_of_path(plain, value).map(Cow::Borrowed),
                Some(_) => {
                    let path = path_of_url(value).ok_or(ELSEWHERE)?;
                    rest_of_path(plain, &path).map(|rest| rest.to_owned().into())
                }
            },
        }
    }

    /// Adds the prefix's query, which may be its key, before the value's.
    pub fn finish(&self, address: &mut String) {
        if let Self::Url { query, .. } = self
            && !query.is_empty()
        {
            match address.find('?') {
                Some(at) => address.insert_str(at + 1, &format!("{query}&")),
                None => address.extend(["?", query]),
            }
        }
    }
}

fn rest_of_path<'a>(prefix: &Path, value: &'a str) -> Result<&'a str, Refusal> {
    let path = Path::new(value.trim_start_matches("./"));
    let rest = if path.has_root() { path.strip_prefix(prefix).or(Err(ELSEWHERE))? } else { path };
    let rest = rest.to_str().unwrap_or_default();
    if climbs(rest) {
        Err(DOTS)
    } else if rest.is_empty() || value.ends_with(is_separator) {
        Err("it names a folder")
    } else if rest.contains(char::is_control) || cfg!(windows) && rest.contains(':') {
        Err("it has a character that no name should")
    } else if rest.split(is_separator).any(|segment| segment.starts_with('.')) {
        // Such names are the adapter's own, and no consumer looks for them.
        Err("it names a hidden file")
    } else {
        Ok(rest)
    }
}

fn rest_of_url(prefix: &Url<'_>, value: &str) -> Result<String, Refusal> {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'^');
    const ESCAPED: &AsciiSet = &UNSAFE.add(b'`').add(b'{').add(b'|').add(b'}');
    if value.contains(|c: char| c.is_control() || matches!(c, '\\' | '#')) {
        return Err("it has a control character, a `\\` or a `#`");
    }
    let url = Url::split(value);
    let is_elsewhere = url.authority.contains('@')
        || !url.scheme.eq_ignore_ascii_case(prefix.scheme)
        || !url.host().eq_ignore_ascii_case(prefix.host());
    if !url.scheme.is_empty() && is_elsewhere || value.starts_with("//") {
        return Err(ELSEWHERE);
    }
    let (is_folder, folder) = (prefix.path.ends_with('/'), prefix.path.trim_end_matches('/'));
    let below = match url.path.strip_prefix(folder) {
        _ if url.scheme.is_empty() && !url.path.starts_with('/') => url.path,
        Some(rest) if rest.is_empty() || rest.starts_with('/') => rest.trim_start_matches('/'),
        _ => return Err(ELSEWHERE),
    };
    if climbs(below) {
        return Err(DOTS);
    }
    let slash = if is_folder || below.is_empty() { "" } else { "/" };
    Ok([slash, below, url.query].iter().flat_map(|it| utf8_percent_encode(it, ESCAPED)).collect())
}

/// Whether some reader could see a `.` or `..` segment in it. Servers decode a path, even twice,
/// take `\` for `/`, and drop what follows a `;`.
pub(super) fn climbs(path: &str) -> bool {
    let once = percent_decode_str(path).decode_utf8_lossy();
    let twice = percent_decode_str(&once).decode_utf8_lossy();
    twice
        .split(['/', '\\'])
        .any(|segment| matches!(segment.split(';').next().map(str::trim_end), Some("." | "..")))
}

/// The parts of a URL, or of a reference to one. The query and the fragment have their marks.
pub(super) struct Url<'a> {
    pub scheme: &'a str,
    pub authority: &'a str,
    path: &'a str,
    query: &'a str,
    pub fragment: &'a str,
}

impl<'a> Url<'a> {
    pub fn split(text: &'a str) -> Self {
        let cut = |text: &'a str, mark| text.split_at(text.find(mark).unwrap_or(text.len()));
        let (text, fragment) = cut(text, '#');
        let (text, query) = cut(text, '?');
        let (scheme, (authority, path)) =
            split_scheme(text).map_or(("", ("", text)), |(scheme, rest)| (scheme, cut(rest, '/')));
        Self { scheme, authority, path, query, fragment }
    }

    /// With its port, unless that is the usual one.
    fn host(&self) -> &'a str {
        let host = self.authority.rsplit('@').next().unwrap_or_default();
        let usual = match self.scheme.to_ascii_lowercase().as_str() {
            "http" => ":80",
            "https" => ":443",
            _ => "",
        };
        host.strip_suffix(usual).unwrap_or(host)
    }
}
