//! The router's options for what counts as XML.

use std::sync::Arc;

use super::router::{Plan, RouterBuilder};
use crate::error::Result;
use crate::input::{Past, Position, View, Window};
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
        let text = String::from_utf8_lossy(bytes);
        let subset = ExternalSubset::new(name, &text, &Limits::default()).map_err(|error| {
            let window = Window {
                view: View { bytes: text.as_bytes(), start: 0 },
                past: &Past::default(),
                name,
            };
            window.locate(error, &mut Position::default()).of_configuration()
        })?;
        self.syntax.external_subset = Some(Arc::new(subset));
        Ok(self)
    }
}

impl Plan {
    /// A scanner that takes the slips which have only one reading.
    pub fn scanner(&self) -> Scanner {
        let mut scanner = Scanner::new(self.limits, self.backend);
        scanner.syntax = Syntax { is_lenient: true, ..self.syntax.clone() };
        scanner
    }
}
