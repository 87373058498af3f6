//! Constants that are compared with a property which has a type of its own.

use super::program::{Filters, Literal, PropertyId, Type, Value};
use crate::error::{Error, Result};
use crate::value::Comparison;

impl Filters {
    /// Reads `literal`, which the filter spells as `spelling`, as a value of the property's type.
    pub(super) fn suited(
        &mut self,
        literal: Literal,
        spelling: &str,
        property: PropertyId,
        comparison: Comparison,
    ) -> Result<Literal> {
        let Some(&of_type) = self.types.get(&property).filter(|own| **own != literal.of_type)
        else {
            return Ok(literal);
        };
        if (of_type, literal.of_type) == (Type::Text, Type::Number) && !comparison.is_equality() {
            // As text, 20 comes after 100, which is hardly what was meant.
            return Err(Error::usage("the property is a string, so it is not ordered as a number")
                .with_help(format!(
                    "write \"{spelling}\" to compare text, or take it with --field NAME:decimal=PATH"
                )));
        }
        let mut text = match self.value(literal) {
            Value::Text(text) => text.to_vec(),
            _ => spelling.as_bytes().to_vec(),
        };
        if of_type == Type::Boolean {
            // BizTalk writes `True`.
            text.make_ascii_lowercase();
        }
        let packed = match of_type.read(property, Some(&text)) {
            Ok(Some(Value::Text(text))) => text.to_vec(),
            Ok(Some(Value::Number(number))) => number.pack(),
            Ok(Some(Value::Boolean(truth))) => vec![b'0' + u8::from(truth)],
            Ok(Some(Value::Time(time))) => time.to_ne_bytes().to_vec(),
            Ok(None | Some(Value::NotANumber)) | Err(_) => return Err(expected(of_type)),
        };
        let start = self.spellings.len() as u32;
        self.spellings.extend(packed);
        Ok(Literal { of_type, start, end: self.spellings.len() as u32 })
    }
}

fn expected(of_type: Type) -> Error {
    let (what, example) = match of_type {
        Type::Text => ("text", "it in quotes"),
        Type::Number | Type::Float => ("a number", "12 or -0.5"),
        Type::Boolean => ("a boolean", "true or false"),
        Type::Time => ("a date or timestamp", "\"2024-01-31\" or \"2024-01-31T09:30:00Z\""),
        Type::TimeOfDay => ("a time", "\"09:30:00\" or \"09:30:00+01:00\""),
    };
    Error::usage(format!("expected {what}")).with_help(format!("write {example}"))
}
