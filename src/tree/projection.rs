//! Which nodes of a document some paths can reach. The rest is left out of its tree.

use std::ops::{BitOr, BitOrAssign};

/// A set of kinds of node.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const ELEMENTS: Self = Self(1);
    pub const ATTRIBUTES: Self = Self(2);
    pub const TEXTS: Self = Self(4);
    /// Comments and processing instructions.
    pub const ASIDES: Self = Self(8);
    pub const ALL: Self = Self(15);

    #[inline(always)]
    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }
}

impl BitOr for Kinds {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// What is needed of the nodes that have some name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    /// Whether elements, or attributes, are asked for by this name.
    pub named: Kinds,
    /// What is needed of such an element's own children and attributes,
    pub own: Kinds,
    /// and of everything inside it.
    pub deep: Kinds,
}

/// A node is kept if it is needed, or if something inside it is.
#[derive(Debug, Clone, Default)]
pub(crate) struct Projection {
    /// By the number of a local name.
    pub by_name: Vec<Needs>,
    pub of_every_element: Needs,
    pub of_root: Needs,
    /// Whether a name may be needed inside an element that is not.
    pub searches: bool,
}

impl Projection {
    pub fn everything() -> Self {
        Self { of_root: Needs { deep: Kinds::ALL, ..Needs::default() }, ..Self::default() }
    }

    pub fn is_everything(&self) -> bool {
        self.of_root.deep == Kinds::ALL
    }

    pub fn of_name(&mut self, local: u32) -> &mut Needs {
        self.by_name.resize(self.by_name.len().max(local as usize + 1), Needs::default());
        &mut self.by_name[local as usize]
    }

    pub(super) fn needs(&self, local: u32) -> Needs {
        let (own, any) = (self.by_name.get(local as usize), self.of_every_element);
        let own = own.copied().unwrap_or_default();
        Needs { named: own.named | any.named, own: own.own | any.own, deep: own.deep | any.deep }
    }
}
