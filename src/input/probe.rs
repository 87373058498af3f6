//! Tells a flat file from XML.

use super::members::Members;
use super::open::{Opened, Reading};
use super::{Input, Source};
use crate::error::Result;

/// What a job's inputs may be.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Formats {
    #[default]
    Xml,
    XmlOrFlat,
    Flat,
}

impl Formats {
    /// Whether a document that starts with `head` is to be read as a flat file.
    #[inline]
    pub(super) fn is_flat(self, head: &[u8]) -> bool {
        match self {
            Self::Xml => false,
            Self::XmlOrFlat => first_visible(head) != Some(b'<'),
            Self::Flat => true,
        }
    }

    /// Whether a file in a folder or an archive is read, by its name in lower case.
    pub(super) fn is_named(self, name: &str) -> bool {
        match name.rsplit_once('.') {
            Some((_, "xml")) => self != Self::Flat,
            Some((_, "txt" | "csv" | "tsv" | "dat" | "edi")) => self != Self::Xml,
            _ => false,
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Xml => "XML file",
            Self::XmlOrFlat => "XML or flat file",
            Self::Flat => "flat file",
        }
    }
}

/// A byte of the first character that is not blank, in UTF-16 or anything like ASCII.
pub(crate) fn first_visible(head: &[u8]) -> Option<u8> {
    let text = match head {
        [0xEF, 0xBB, 0xBF, rest @ ..] | [0xFF, 0xFE, rest @ ..] | [0xFE, 0xFF, rest @ ..] => rest,
        _ => head,
    };
    text.iter().find(|byte| !byte.is_ascii_whitespace() && **byte != 0).copied()
}

pub(crate) enum Probed<'a> {
    Document { input: Input<'a>, is_flat: bool },
    Members(Members<'a>),
}

impl<'a> Input<'a> {
    /// Looks at its first bytes, and loses none.
    pub(crate) fn probe(self, reading: &Reading) -> Result<Probed<'a>> {
        let formats = reading.selection.formats;
        let glance = Reading { threads: 1, ..reading.untallied() };
        match self.try_clone().map(|again| again.open(&glance)) {
            Some(Ok(Opened::Document(mut document))) => {
                let is_flat = formats.is_flat(document.supply.head());
                return Ok(Probed::Document { input: self, is_flat });
            }
            // Reading it fails in the same way, where it can be set aside.
            Some(Err(_)) => return Ok(Probed::Document { input: self, is_flat: false }),
            Some(Ok(Opened::Members(_))) | None => {}
        }
        let model = self.with_source(Source::Bytes(&[]));
        Ok(match self.open(reading)? {
            Opened::Members(members) => Probed::Members(members),
            Opened::Document(mut document) => {
                let is_flat = formats.is_flat(document.supply.head());
                let source = Source::Reader(Box::new(document.supply.into_reader()));
                let input = Self { source, depth: document.depth, is_counted: true, ..model };
                Probed::Document { input, is_flat }
            }
        })
    }

    /// The XML, in UTF-8, that has been made of the input of this name.
    #[cfg(feature = "flat")]
    pub(crate) fn converted(name: &str, xml: impl std::io::Read + Send + 'a) -> Self {
        Self { is_counted: true, ..Self::new(name, Source::Decoded(Box::new(xml), None)) }
    }
}
