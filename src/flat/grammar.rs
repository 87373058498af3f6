//! A flat-file schema, with every default and inheritance settled.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::dates::DateFormat;
use crate::input::Encoding;

pub(crate) struct Grammar {
    /// The schema's file.
    pub file: Arc<str>,
    /// A record.
    pub root: Node,
    /// Its `codepage`.
    pub encoding: Option<Encoding>,
    /// What all data is converted to when it is written.
    pub case: Option<Case>,
    /// Whether positions count the bytes of the code page, and not characters.
    pub counts_bytes: bool,
    /// `parser_optimization="complexity"`
    pub looks_ahead: bool,
    pub suppress_empty_nodes: bool,
    pub generate_empty_nodes: bool,
    pub allow_early_termination: bool,
    pub early_terminate_optional_fields: bool,
    pub breaks_up_infix_root: bool,
    /// Characters that may not be written.
    pub restricted: Vec<RangeInclusive<char>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Case {
    Upper,
    Lower,
}

pub(crate) struct Node {
    /// Both are empty for a group.
    pub uri: Box<str>,
    pub local: Box<str>,
    pub min: u32,
    /// `u32::MAX` is unbounded.
    pub max: u32,
    pub role: Role,
    /// Its place in a walk of the grammar, for tables about nodes. The root's is 0.
    pub number: usize,
    /// The delimiters, of its own record and of those around that, at which its text ends. One that
    /// cannot apply there is not among them, and so is data.
    pub stops: Vec<Delimiter>,
}

pub(crate) enum Role {
    Field(Field),
    Record(Record),
    /// These make no element: their members count as children of the record around them. A sequence
    /// that occurs exactly once is dissolved.
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
}

pub(crate) struct Record {
    pub tag: Option<Box<str>>,
    pub structure: Structure,
    /// In the order of the file, attributes among them.
    pub children: Vec<Node>,
}

pub(crate) enum Structure {
    Delimited {
        /// With none, the record only groups its children.
        delimiter: Option<Delimiter>,
        order: Order,
        /// Stands between two occurrences of one child, in place of `delimiter`.
        repeating: Option<Delimiter>,
        preserves_delimiters: bool,
        suppresses_trailing: bool,
    },
    Positional {
        tag_offset: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    Prefix,
    Infix,
    Postfix,
}

/// As the schema spells it, and never empty. In reading, any line end stands for any other.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Delimiter(pub Box<str>);

pub(crate) struct Field {
    pub is_attribute: bool,
    /// Whether its type takes an empty value, as no number or date does.
    pub is_text: bool,
    pub is_right_justified: bool,
    /// `None` if nothing is trimmed.
    pub pad: Option<char>,
    /// In a positional record: the gap before it, and its width.
    pub position: Option<(usize, usize)>,
    pub min_length: usize,
    pub wrap: Option<char>,
    /// Of the nearest record around it that has one.
    pub escape: Option<char>,
    pub date: Option<DateFormat>,
    /// Its default or fixed value.
    pub preset: Option<Box<str>>,
}

impl Node {
    pub fn children(&self) -> &[Self] {
        match &self.role {
            Role::Field(_) => &[],
            Role::Record(Record { children, .. })
            | Role::Sequence(children)
            | Role::Choice(children) => children,
        }
    }

    pub fn tag(&self) -> Option<&str> {
        match &self.role {
            Role::Record(record) => record.tag.as_deref(),
            _ => None,
        }
    }

    pub fn is_attribute(&self) -> bool {
        matches!(&self.role, Role::Field(field) if field.is_attribute)
    }

    /// Those between its own children.
    pub fn delimiters(&self) -> impl Iterator<Item = &Delimiter> {
        let own = match &self.role {
            Role::Record(Record {
                structure: Structure::Delimited { delimiter, repeating, .. },
                ..
            }) => [delimiter.as_ref(), repeating.as_ref()],
            _ => [None, None],
        };
        own.into_iter().flatten()
    }

    /// It and all the nodes inside it, in the order of their numbers.
    pub fn walk(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children().iter().flat_map(Self::walk)).collect()
    }
}
