//! The well-formedness of a document in memory.

use crate::error::Result;
use crate::input::{Encoding, Sniffer, locate_in};
use crate::limits::Limits;
use crate::scan::{Backend, Reader, Scanner, Unheard};

/// Checks that `document` is well-formed XML with namespaces.
///
/// ```
/// assert!(xsluice::check(b"<a>&lt;</a>").is_ok());
/// assert!(xsluice::check(b"<p:a/>").is_err());
/// ```
pub fn check(document: &[u8]) -> Result<()> {
    if Sniffer::STRICT.decide(document, "input")? != Encoding::Utf8 {
        let mut reader = Reader::from_slice(document);
        while reader.next_event()?.is_some() {}
        return Ok(());
    }
    let mut scanner = Scanner::new(Limits::default(), Backend::default());
    let scanned = scanner.scan(document, true, &mut Unheard);
    scanned.map_err(|error| locate_in(document, "input", error))
}
