//! The stack of open elements.

/// The longest name that one vector comparison covers.
pub(super) const SHORT_NAME: usize = 32;

/// An open element. It owns its name, because the input's window moves on.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Element {
    /// A short name, followed by anything.
    pub name: [u8; SHORT_NAME],
    /// The length of `name`, or `NOT_PLAIN`.
    pub length: usize,
    special: Special,
}

/// Marks an element that takes more than a pop to close: the root, one with a long name, or one
/// that declares namespaces.
const NOT_PLAIN: usize = usize::MAX;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Special {
    /// Of its name.
    pub length: usize,
    /// How many bindings are in scope outside it.
    pub outer: usize,
}

impl Element {
    #[inline(always)]
    pub fn special(&self) -> Option<Special> {
        (self.length == NOT_PLAIN).then_some(self.special)
    }

    #[inline(always)]
    pub fn make_special(&mut self, outer: usize) {
        (self.special, self.length) = (Special { length: self.length, outer }, NOT_PLAIN);
    }

    fn name_length(&self) -> usize {
        self.special().map_or(self.length, |special| special.length)
    }

    fn short_name(&self) -> Option<&[u8]> {
        self.name.get(..self.name_length())
    }
}

#[derive(Clone, Default)]
pub(super) struct OpenElements {
    /// The first `depth` are open. There are never more than the depth limit.
    pub slots: Vec<Element>,
    pub depth: usize,
    /// One after another, outermost first.
    long_names: Vec<u8>,
}

impl PartialEq for OpenElements {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&Element, &Element)| {
            a.special() == b.special() && a.short_name() == b.short_name()
        };
        self.depth == other.depth
            && self.slots[..self.depth].iter().zip(&other.slots).all(same)
            && self.long_names == other.long_names
    }
}

impl OpenElements {
    pub fn clear(&mut self) {
        self.depth = 0;
        self.long_names.clear();
    }

    /// Roughly what a copy would cost, in bytes, beyond what the depth limit bounds.
    pub fn size(&self) -> usize {
        self.long_names.len()
    }

    /// Makes room for another element, and for a few more: the hot loop stops where there is none.
    pub fn make_room(&mut self, limit: usize) {
        if self.depth == self.slots.len() {
            self.slots.resize(limit.min(self.depth + 12), Element::default());
        }
    }

    /// Opens an element. `outer` and `inner` count the bindings in scope outside and inside it.
    pub fn push(&mut self, name: &[u8], outer: usize, inner: usize) {
        let element = &mut self.slots[self.depth];
        element.length = name.len();
        match element.name.get_mut(..name.len()) {
            Some(room) => room.copy_from_slice(name),
            None => self.long_names.extend_from_slice(name),
        }
        if self.depth == 0 || name.len() > SHORT_NAME || outer != inner {
            element.make_special(outer);
        }
        self.depth += 1;
    }

    /// Closes the innermost element. Returns how many bindings were in scope outside it, unless
    /// it is known to have declared none.
    pub fn pop(&mut self) -> Option<usize> {
        self.depth -= 1;
        let Special { length, outer } = self.slots[self.depth].special()?;
        if length > SHORT_NAME {
            self.long_names.truncate(self.long_names.len() - length);
        }
        Some(outer)
    }

    /// Every open element's name, outermost first.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        let mut long_names = &self.long_names[..];
        self.slots[..self.depth].iter().filter_map(move |element| {
            element.short_name().or_else(|| long_names.split_off(..element.name_length()))
        })
    }

    /// The innermost element's name.
    pub fn name(&self) -> Option<&[u8]> {
        let element = &self.slots[self.depth.checked_sub(1)?];
        let long_name = || &self.long_names[self.long_names.len() - element.name_length()..];
        Some(element.short_name().unwrap_or_else(long_name))
    }
}
