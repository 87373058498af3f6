//! The few things that have a greatest size.

use crate::error::{Error, ErrorKind};

/// Bounds on what must be held whole. Documents, records, text and CDATA have none.
///
/// ```
/// let mut limits = xsluice::Limits::default();
/// limits.depth = 2;
/// let router = xsluice::Router::builder().limits(limits).build()?;
/// assert!(router.session().route(b"<a><b><c/></b></a>", |_| Ok(())).is_err());
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Elements open at once. Default 4,096.
    pub depth: usize,
    /// Bytes in one name. Default 64 KiB.
    pub name: usize,
    /// Bytes in one tag, with its attributes. Default 64 MiB.
    pub tag: usize,
    /// Bytes in one promoted value or computed string. Default 256 MiB.
    pub value: usize,
    /// How many times the input so far a DTD's entities and attribute defaults may add up to,
    /// once they pass 8 MiB. Default 100.
    pub expansion: u64,
    /// Templates of a map that may be running at once. Default 100,000.
    pub recursion: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            depth: 4096,
            name: 64 << 10,
            tag: 64 << 20,
            value: 256 << 20,
            expansion: 100,
            recursion: 100_000,
        }
    }
}

impl Limits {
    /// For markup that has been checked already, under the limits that count.
    pub(crate) fn for_second_reading() -> Self {
        let (depth, name, tag) = (usize::MAX, usize::MAX, usize::MAX);
        Self { depth, name, tag, expansion: u64::MAX, ..Self::default() }
    }

    pub(crate) fn allows_expansion(&self, expanded: u64, read: u64) -> bool {
        expanded <= 8 << 20 || expanded <= read.max(1).saturating_mul(self.expansion)
    }

    pub(crate) fn too_expanded(&self, offset: u64) -> Error {
        let message =
            format!("entities expand past the limit of {} times the input", self.expansion);
        passed(offset, message, "--max-expansion")
    }

    pub(crate) fn too_deep(&self, offset: u64) -> Error {
        let message = format!("elements are nested deeper than the limit of {}", self.depth);
        passed(offset, message, "--max-depth")
    }

    pub(crate) fn name_too_long(&self, offset: u64) -> Error {
        passed(
            offset,
            format!("a name is longer than the limit of {}", size(self.name)),
            "--max-name",
        )
    }

    pub(crate) fn tag_too_long(&self, offset: u64) -> Error {
        passed(offset, format!("a tag is longer than the limit of {}", size(self.tag)), "--max-tag")
    }

    /// An attribute takes more memory than its bytes do, so the tag's limit bounds their number.
    pub(crate) fn attributes(&self) -> usize {
        (self.tag / 64).max(1024)
    }

    pub(crate) fn too_many_attributes(&self, offset: u64) -> Error {
        passed(
            offset,
            format!("a tag has more attributes than the limit of {}", self.attributes()),
            "--max-tag",
        )
    }

    pub(crate) fn string_too_long(&self) -> Error {
        let message = format!("a string is longer than the limit of {}", size(self.value));
        Error::new(ErrorKind::Limit, message).with_help("--max-value raises the limit")
    }

    pub(crate) fn value_too_long(&self, offset: u64) -> Error {
        let message = format!("a value is longer than the limit of {}", size(self.value));
        passed(offset, message, "--max-value")
    }
}

#[cold]
fn passed(offset: u64, message: String, option: &str) -> Error {
    Error::new(ErrorKind::Limit, message).at(offset).with_help(format!("{option} raises the limit"))
}

fn size(bytes: usize) -> String {
    match bytes.trailing_zeros() {
        20.. => format!("{} MiB", bytes >> 20),
        10.. => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}
