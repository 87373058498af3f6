//! The values that a caller has given to properties.

/// Only a promoted property routes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Promoted,
    Written,
}

#[derive(Clone, Default)]
struct Entry {
    /// `None` leaves the property to the record.
    standing: Option<Standing>,
    is_null: bool,
    /// Stale while there is no value, so that the next needs no allocation.
    value: String,
}

/// By the property's number. What is here hides what the record has.
#[derive(Clone, Default)]
pub(crate) struct Context(Vec<Entry>);

impl Context {
    pub fn put(&mut self, property: u32, value: Option<&str>, standing: Standing) {
        self.0.resize_with(self.0.len().max(property as usize + 1), Entry::default);
        let entry = &mut self.0[property as usize];
        (entry.standing, entry.is_null) = (Some(standing), value.is_none());
        value.unwrap_or_default().clone_into(&mut entry.value);
    }

    pub fn remove(&mut self, property: u32) {
        if let Some(entry) = self.0.get_mut(property as usize) {
            entry.standing = None;
        }
    }

    #[inline(always)]
    pub fn get(&self, property: u32) -> Option<(Option<&str>, Standing)> {
        let entry = self.0.get(property as usize)?;
        Some(((!entry.is_null).then_some(&entry.value), entry.standing?))
    }
}
