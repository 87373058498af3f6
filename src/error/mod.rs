//! What went wrong, and where.

mod wording;

use std::{fmt, io};

use unicode_width::UnicodeWidthStr;
pub(crate) use wording::{counted, nearest, printable, shown};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with its cause, its place and, where there is one, the way out.
///
/// ```
/// let error = xsluice::check(b"<a>\n  <b></c>\n</a>").unwrap_err();
/// assert_eq!(error.kind(), xsluice::ErrorKind::Malformed);
/// assert_eq!(error.place().map(|place| (place.line, place.column)), Some((2, 6)));
/// ```
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    offset: Option<u64>,
    place: Option<Place>,
    source: Option<io::Error>,
    violation: Option<Violation>,
}

/// Whose fault an [`Error`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input breaks a rule of XML or of Namespaces in XML.
    Malformed,
    /// The input's bytes are not text in its encoding, or the encoding is unknown.
    Encoding,
    /// The input passes one of the [`Limits`](crate::Limits).
    Limit,
    /// The input is well-formed, and not valid against its schema.
    Invalid,
    /// The input is well-formed, but the paths have no single right reading on it.
    Mismatch,
    /// One record cannot be filtered, routed or named.
    Record,
    /// A path, filter, destination or option is wrong.
    Usage,
    /// No send port subscribes to a message.
    Unrouted,
    /// What the store holds of a message does not match its checksum.
    Corrupt,
    /// Reading or writing failed.
    Io,
}

/// Where an [`Error`] is: in an input, or in the text of a path or filter.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The name of the input or expression.
    pub name: String,
    /// Counted from 1. LF, CR LF and CR each end a line.
    pub line: u64,
    /// Counted in characters, from 1.
    pub column: u64,
    /// The text just before the fault, on its line.
    pub before: String,
    /// The text from the fault on, on its line.
    pub after: String,
}

/// How a document breaks its schema.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The element's or attribute's, by local names, such as `/Batch/Order/@id`.
    pub path: String,
    /// What is there, in words. A value is in quotes, and is shortened if it is long.
    pub found: String,
    /// What the schema asks for, in words.
    pub expected: String,
}

impl Error {
    /// An error of the caller's own, as a [`Component`](crate::component::Component) raises.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            message,
            help: None,
            offset: None,
            place: None,
            source: None,
            violation: None,
        }))
    }

    #[cold]
    pub(crate) fn malformed(offset: u64, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, message).at(offset)
    }

    #[cold]
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// `action` completes "cannot …".
    #[cold]
    pub(crate) fn io(action: impl fmt::Display, source: io::Error) -> Self {
        Self::carried_by(source).unwrap_or_else(|source| {
            Self::new(ErrorKind::Io, format!("cannot {action}: {source}")).with_source(source)
        })
    }

    /// The error that `source` was made from, if it was.
    pub(crate) fn carried_by(source: io::Error) -> Result<Self, io::Error> {
        source.downcast().map(|Carried(error)| error)
    }

    /// The same, without taking it out.
    pub(crate) fn seen_in(source: &io::Error) -> Option<&Self> {
        source.get_ref()?.downcast_ref().map(|Carried(error)| error)
    }

    pub(crate) fn at(mut self, offset: u64) -> Self {
        self.0.offset = Some(offset);
        self
    }

    /// Says what to do about it.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// With the name that was probably meant as its help, if there is one.
    pub(crate) fn suggesting<'a>(self, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let help = nearest(name, known).map(|near| format!("did you mean `{near}`?"));
        help.into_iter().fold(self, Self::with_help)
    }

    pub(crate) fn with_source(mut self, source: io::Error) -> Self {
        self.0.source = Some(source);
        self
    }

    /// Puts `context` before the message.
    pub(crate) fn with_context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Takes back [`Self::with_context`].
    #[cfg(feature = "flat")]
    pub(crate) fn without_context(mut self, context: &str) -> Self {
        if let Some(rest) = self.0.message.strip_prefix(&format!("{context}: ")) {
            self.0.message = rest.to_owned();
        }
        self
    }

    /// For a fault in a text that the user never sees.
    pub(crate) fn without_place(mut self) -> Self {
        (self.0.place, self.0.offset) = (None, None);
        self
    }

    /// Blames the caller for a fault in a file that configures the job.
    pub(crate) fn of_configuration(self) -> Self {
        self.with_kind(ErrorKind::Usage)
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// The operating system's error that this is, or else one that wraps it.
    pub(crate) fn into_io(mut self) -> io::Error {
        self.0.source.take().unwrap_or_else(|| io::Error::other(self))
    }

    #[cfg(feature = "schema")]
    pub(crate) fn with_violation(mut self, violation: Violation) -> Self {
        self.0.violation = Some(violation);
        self
    }

    pub(crate) fn with_place(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    /// Places an error whose offset counts into `text`, a path, filter or template.
    pub(crate) fn in_expression(self, name: &str, text: &str) -> Self {
        let at = self.offset().map_or(0, |offset| offset as usize);
        let (before, after) = text.split_at_checked(at).unwrap_or((text, ""));
        let column = before.chars().count() as u64 + 1;
        let (before, after) = (printable(before), printable(after));
        self.with_place(Place { name: name.to_owned(), line: 1, column, before, after })
    }

    /// Whose fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, in one line, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The byte offset of the fault in the input or expression.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The line, column and excerpt of the fault.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The details of an error of the kind [`Invalid`](ErrorKind::Invalid).
    pub fn violation(&self) -> Option<&Violation> {
        self.0.violation.as_ref()
    }

    /// The operating system's error, or a decompressor's.
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.source.as_ref()
    }

    /// Whether the input is at fault, rather than the caller or the machine.
    pub fn blames_input(&self) -> bool {
        !matches!(self.kind(), ErrorKind::Usage | ErrorKind::Io)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place() {
            None => f.write_str(self.message())?,
            Some(Place { name, line, column, before, after }) => {
                write!(f, "{name}:{line}:{column}: {}", self.message())?;
                if !(before.is_empty() && after.is_empty()) {
                    write!(f, "\n  | {before}{after}\n  | {:1$}^", "", before.width())?;
                }
            }
        }
        self.help().map_or(Ok(()), |help| write!(f, "\n  help: {help}"))
    }
}

// `fn main() -> Result<()>` prints with `Debug`, and should read as well as the command does.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(source: io::Error) -> Self {
        Self::carried_by(source).unwrap_or_else(|source| {
            Self::new(ErrorKind::Io, source.to_string()).with_source(source)
        })
    }
}

/// Lets an error pass through `Read` and `Write`. [`Error::from`] gives it back whole.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(Carried(error))
    }
}

#[derive(Debug)]
struct Carried(Error);

impl fmt::Display for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Carried {}
