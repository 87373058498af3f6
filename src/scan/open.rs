//! The stack of open elements.

/// The longest name that one vector comparison covers.
pub(super) const SHORT_NAME: usize = 32;

/// An open element. It owns its name, because the input's window moves on.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Element {
    /// The name of a plain element, followed by anything.
    pub name: [u8; SHORT_NAME],
    /// The length of `name`, or `NOT_PLAIN`.
    pub length: usize,
}

/// Marks an element that takes more than a pop to close: the root, one with a long name, or one
/// that declares namespaces.
const NOT_PLAIN: usize = usize::MAX;

#[derive(Clone, PartialEq)]
struct Special {
    /// Where its name starts in `special_names`.
    name: usize,
    /// How many bindings were in scope outside it.
    bindings: usize,
}

#[derive(Clone, Default)]
pub(super) struct OpenElements {
    /// The first `depth` are open. There are never more than the depth limit.
    pub slots: Vec<Element>,
    pub depth: usize,
    specials: Vec<Special>,
    special_names: Vec<u8>,
}

impl PartialEq for OpenElements {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&Element, &Element)| a.name.get(..a.length) == b.name.get(..b.length);
        self.depth == other.depth
            && self.slots[..self.depth].iter().zip(&other.slots).all(same)
            && self.specials == other.specials
            && self.special_names == other.special_names
    }
}

impl OpenElements {
    pub fn clear(&mut self) {
        self.depth = 0;
        self.specials.clear();
        self.special_names.clear();
    }

    /// Roughly what a copy would cost, in bytes, beyond what the depth limit bounds.
    pub fn size(&self) -> usize {
        self.special_names.len()
    }

    /// Opens an element. `outer` and `inner` count the bindings in scope outside and inside it.
    pub fn push(&mut self, name: &[u8], outer: usize, inner: usize) {
        if self.depth == self.slots.len() {
            self.slots.push(Element::default());
        }
        let element = &mut self.slots[self.depth];
        if self.depth > 0 && name.len() <= SHORT_NAME && outer == inner {
            element.name[..name.len()].copy_from_slice(name);
            element.length = name.len();
        } else {
            element.length = NOT_PLAIN;
            self.specials.push(Special { name: self.special_names.len(), bindings: outer });
            self.special_names.extend_from_slice(name);
        }
        self.depth += 1;
    }

    /// Closes the innermost element. Returns how many bindings were in scope outside it, unless
    /// it is known to have declared none.
    pub fn pop(&mut self) -> Option<usize> {
        self.depth -= 1;
        let special = self.specials.pop_if(|_| self.slots[self.depth].length == NOT_PLAIN)?;
        self.special_names.truncate(special.name);
        Some(special.bindings)
    }

    /// Every open element's name, outermost first.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        let ends =
            self.specials.iter().skip(1).map(|next| next.name).chain([self.special_names.len()]);
        let mut specials = self
            .specials
            .iter()
            .zip(ends)
            .map(|(special, end)| &self.special_names[special.name..end]);
        self.slots[..self.depth].iter().filter_map(move |element| {
            element.name.get(..element.length).or_else(|| specials.next())
        })
    }

    /// The innermost element's name.
    pub fn name(&self) -> Option<&[u8]> {
        let element = &self.slots[self.depth.checked_sub(1)?];
        let special = || Some(&self.special_names[self.specials.last()?.name..]);
        element.name.get(..element.length).or_else(special)
    }
}
