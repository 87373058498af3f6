//! The router's options for what counts as XML.

use std::sync::Arc;

use super::builder::RouterBuilder;
use super::router::Plan;
use crate::error::{Error, ErrorKind, Result};
use crate::input::{Decoder, Encoding, Original, Sniffer, locate_in};
use crate::limits::Limits;
use crate::scan::{ExternalSubset, Scanner, Syntax};

impl RouterBuilder {
    /// Reads each input as documents that follow one another, with or without XML declarations.
    pub fn concatenated(mut self) -> Self {
        self.syntax.is_concatenated = true;
        self
    }

    /// Supplies the external subset of every document's DTD, whatever file the document names,
    /// and also if it names none. `name` is for errors.
    ///
    /// ```
    /// let router = xsluice::Router::builder()
    ///     .dtd("latin.dtd", b"<!ENTITY uuml '&#252;'>")?
    ///     .field("name", ".")
    ///     .build()?;
    /// router.session().route(b"<author>M&uuml;ller</author>", |record| {
    ///     assert_eq!(record.get("name"), Some("Müller"));
    ///     Ok(())
    /// })?;
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn dtd(mut self, name: &str, bytes: &[u8]) -> Result<Self> {
        let read = || {
            let encoding = Sniffer { forced: None, is_strict: false }.decide(bytes, name)?;
            let mut text = Vec::new();
            match encoding {
                Encoding::Utf8 => text.extend_from_slice(bytes),
                _ => Decoder::new(Original::new(encoding, None))
                    .decode_all(bytes, &mut text, true)?,
            }
            ExternalSubset::new(name, &text, &Limits::default())
                .map_err(|error| locate_in(&text, name, error))
        };
        let subset = read().map_err(|error: Error| match error.kind() {
            ErrorKind::Encoding => {
                error.with_help("start the DTD with <?xml encoding=\"…\"?>, or save it as UTF-8")
            }
            _ => error,
        });
        let subset = subset.map_err(Error::of_configuration)?;
        self.syntax.external_subset = Some(Arc::new(subset));
        Ok(self)
    }
}

impl Plan {
    /// A scanner that takes the slips which have only one reading.
    pub fn scanner(&self) -> Scanner {
        let mut scanner = Scanner::new(self.limits, self.backend);
        self.configure(&mut scanner);
        scanner
    }

    pub fn configure(&self, scanner: &mut Scanner) {
        scanner.set_options(self.limits, self.backend);
        scanner.syntax = Syntax { is_lenient: true, ..self.syntax.clone() };
    }
}
