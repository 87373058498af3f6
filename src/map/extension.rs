//! Functions and values that a map gets from Rust.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::Arc;

use hashbrown::HashMap;

use super::program::Expanded;
use crate::xpath::Scalar;

/// A parameter of a [`Map`](crate::Map), or an argument or result of an extension function.
///
/// ```
/// use xsluice::MapValue;
///
/// assert_eq!(MapValue::from(" 2.50 ").number(), 2.5);
/// assert_eq!(MapValue::from(2.5).text(), "2.5");
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum MapValue {
    /// A string, or the text of a result tree fragment.
    Text(String),
    /// A number.
    Number(f64),
    /// A boolean.
    Boolean(bool),
    /// The string values of a node-set. In a map, each becomes a `token` element.
    Nodes(Vec<String>),
}

impl MapValue {
    fn scalar(&self) -> Scalar<'_> {
        match self {
            Self::Text(text) => Scalar::Text(text),
            Self::Number(number) => Scalar::Number(*number),
            Self::Boolean(boolean) => Scalar::Boolean(*boolean),
            Self::Nodes(texts) => Scalar::Text(texts.first().map_or("", String::as_str)),
        }
    }

    /// As XPath's `string()` has it.
    pub fn text(&self) -> Cow<'_, str> {
        match self.scalar() {
            Scalar::Text(text) => text.into(),
            other => other.text(&bumpalo::Bump::new()).to_owned().into(),
        }
    }

    /// As XPath's `number()` has it.
    pub fn number(&self) -> f64 {
        self.scalar().number()
    }

    /// As XPath's `boolean()` has it.
    pub fn boolean(&self) -> bool {
        if let Self::Nodes(texts) = self { !texts.is_empty() } else { self.scalar().boolean() }
    }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for MapValue {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(&str => Text, String => Text, f64 => Number, i32 => Number, u32 => Number, bool => Boolean, Vec<String> => Nodes);

pub(super) type Outcome = Result<MapValue, Box<dyn std::error::Error + Send + Sync>>;
type Body = dyn Fn(&mut States, &[MapValue]) -> Outcome + Send + Sync;

#[derive(Clone)]
pub(super) struct Extension {
    pub name: Expanded,
    pub is_stateful: bool,
    pub call: Arc<Body>,
}

/// What the stateful functions of one run share: one value of each type.
#[derive(Default)]
pub(super) struct States(HashMap<TypeId, Box<dyn Any>>);

impl States {
    pub fn get<S: Default + 'static>(&mut self) -> &mut S {
        let state = self.0.entry(TypeId::of::<S>()).or_insert_with(|| Box::new(S::default()));
        state.downcast_mut().expect("it is kept under its type")
    }
}
