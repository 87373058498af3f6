//! How a plan differs for XML that has been made of a flat file, with a document on each line.

use super::router::Plan;
use crate::error::Error;
use crate::scan::Syntax;

impl Plan {
    pub fn for_converted(&self) -> Self {
        let syntax = Syntax { is_concatenated: true, ..Syntax::default() };
        Self { syntax, is_converted: true, ..self.clone() }
    }

    /// Replaces a place in such XML, which nobody sees, with the input's name and a number.
    #[cold]
    pub fn relocate(&self, error: Error, input: &str) -> Error {
        let place = error.place().filter(|place| self.is_converted && place.name == input);
        let Some(line) = place.map(|place| place.line) else { return error };
        let context = match &self.records {
            _ if error.message().starts_with("record ") => input.to_owned(),
            None => format!("{input}: record {line}"),
            Some(_) => format!("{input}: document {line}"),
        };
        error.without_place().with_context(context)
    }
}
