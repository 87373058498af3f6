//! Names as numbers, so that any node test is one mask and one comparison.

use bytemuck::{Pod, Zeroable};
use hashbrown::HashMap;

use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Root,
    Element,
    Attribute,
    Namespace,
    Text,
    Comment,
    Instruction,
    Hole,
}

const KIND: u32 = 0b111;
const URI_SHIFT: u32 = 3;
const LOCAL_SHIFT: u32 = 14;
const LOCAL: u32 = u32::MAX << LOCAL_SHIFT;
const URI: u32 = !(KIND | LOCAL);

/// A node's kind, and the numbers of its namespace and local name. Those that no path mentions
/// are 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Symbol(u32);

impl Symbol {
    pub const fn of(kind: Kind) -> Self {
        Self(kind as u32)
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        use Kind::*;
        match self.0 & KIND {
            0 => Root,
            1 => Element,
            2 => Attribute,
            3 => Namespace,
            4 => Text,
            5 => Comment,
            6 => Instruction,
            _ => Hole,
        }
    }

    #[inline(always)]
    pub fn is(self, kind: Kind) -> bool {
        self.0 & KIND == kind as u32
    }

    #[inline(always)]
    pub fn local(self) -> u32 {
        self.0 >> LOCAL_SHIFT
    }
}

/// A node test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Test {
    mask: u32,
    value: u32,
}

impl Test {
    pub const ANY: Self = Self { mask: 0, value: 0 };

    pub const fn of(kind: Kind) -> Self {
        Self { mask: KIND, value: kind as u32 }
    }

    #[inline(always)]
    pub fn matches(self, symbol: Symbol) -> bool {
        symbol.0 & self.mask == self.value
    }

    pub fn kind(self) -> Option<Kind> {
        (self.mask != 0).then(|| Symbol(self.value).kind())
    }

    pub fn admits(self, kind: Kind) -> bool {
        self.kind().is_none_or(|own| own == kind)
    }

    pub fn local(self) -> Option<u32> {
        (self.mask & LOCAL != 0).then(|| Symbol(self.value).local())
    }

    pub fn has_uri(self) -> bool {
        self.mask & URI != 0
    }

    /// Whether it matches every node that `other` does.
    pub fn covers(self, other: Self) -> bool {
        self.mask & !other.mask == 0 && self.matches(Symbol(other.value))
    }

    /// The test for the nodes that both match, if there can be any.
    pub fn and(self, other: Self) -> Option<Self> {
        ((self.value ^ other.value) & self.mask & other.mask == 0)
            .then_some(Self { mask: self.mask | other.mask, value: self.value | other.value })
    }
}

/// The local names and namespaces that some paths mention.
#[derive(Debug, Clone, Default)]
pub(crate) struct Symbols {
    locals: HashMap<Box<str>, u32>,
    uris: HashMap<Box<str>, u32>,
}

impl Symbols {
    /// The test for nodes of `kind`. `None` stands for any namespace, or any local name.
    pub fn test(&mut self, kind: Kind, uri: Option<&str>, local: Option<&str>) -> Result<Test> {
        let mut test = Test::of(kind);
        let parts =
            [(&mut self.uris, uri, URI, "namespaces"), (&mut self.locals, local, LOCAL, "names")];
        for (numbers, text, mask, what) in parts {
            let Some(text) = text else { continue };
            let (next, shift) = (numbers.len() as u32 + 1, mask.trailing_zeros());
            let (number, most) = (*numbers.entry(text.into()).or_insert(next), mask >> shift);
            if number > most {
                return Err(Error::usage(format!("the paths mention more than {most} {what}")));
            }
            (test.mask, test.value) = (test.mask | mask, test.value | number << shift);
        }
        Ok(test)
    }

    pub fn symbol(&self, kind: Kind, uri: &str, local: &str) -> Symbol {
        let uri = self.uris.get(uri).map_or(0, |number| number << URI_SHIFT);
        Symbol(kind as u32 | uri | self.local(local) << LOCAL_SHIFT)
    }

    pub fn local(&self, local: &str) -> u32 {
        self.locals.get(local).copied().unwrap_or(0)
    }
}
