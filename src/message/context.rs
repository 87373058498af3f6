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

/// By the property's number.
#[derive(Clone, Default)]
pub(crate) struct Context {
    /// These hide what the record has.
    entries: Vec<Entry>,
    /// The values of a flat file's header, which the record's own hide.
    inherited: Vec<Option<String>>,
}

impl Context {
    pub fn put(&mut self, property: u32, value: Option<&str>, standing: Standing) {
        self.entries.resize_with(self.entries.len().max(property as usize + 1), Entry::default);
        let entry = &mut self.entries[property as usize];
        (entry.standing, entry.is_null) = (Some(standing), value.is_none());
        value.unwrap_or_default().clone_into(&mut entry.value);
    }

    #[cfg(feature = "flat")]
    pub fn inherit(&mut self, property: u32, value: &str) {
        self.inherited.resize(self.inherited.len().max(property as usize + 1), None);
        self.inherited[property as usize] = Some(value.to_owned());
    }

    #[inline]
    pub fn inherited(&self, property: u32) -> Option<&str> {
        self.inherited.get(property as usize)?.as_deref()
    }

    pub fn remove(&mut self, property: u32) {
        if let Some(entry) = self.entries.get_mut(property as usize) {
            entry.standing = None;
        }
    }

    #[inline(always)]
    pub fn get(&self, property: u32) -> Option<(Option<&str>, Standing)> {
        let entry = self.entries.get(property as usize)?;
        Some(((!entry.is_null).then_some(&entry.value), entry.standing?))
    }
}
