//! Whole records as JSON. A first pass learns one [`Shape`], and a second writes every record in it.

mod learn;
mod markup;
mod render;
mod shape;
mod tree;

pub(crate) use learn::Learner;
pub(crate) use render::{Layout, render};
pub(crate) use shape::Shape;
pub(crate) use tree::Tree;

use shape::Step;

use crate::uris::XSI;

/// `xsi:nil`, which is a mark and not data.
const NIL: Step<'_> = Step { is_attribute: true, local: b"nil", uri: XSI.as_bytes() };

fn is_true(value: &[u8]) -> bool {
    crate::value::boolean(value.trim_ascii()) == Some(true)
}

#[inline]
fn is_blank(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_whitespace)
}
