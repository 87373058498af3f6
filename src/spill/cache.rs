//! Each thread's cache of pages read back from disk, shared by all arrays.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most bytes in a page.
pub(super) const PAGE: usize = 4096;
const WAYS: usize = 4;
const SETS: usize = 256;

/// Names the contents of a file. None is used twice, so no cache need be told of a change.
#[derive(Clone, Copy)]
pub(super) struct Version(u64);

impl Version {
    pub(super) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        // An odd factor keeps versions distinct, and starts each file at a different set.
        Self(NEXT.fetch_add(1, Relaxed).wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }
}

/// What a slot holds. No version is 0, so the default is an empty slot.
#[derive(Clone, Copy, Default)]
struct Tag {
    version: u64,
    page: usize,
    last_used: u64,
}

struct Cache {
    sets: Vec<[Tag; WAYS]>,
    bytes: Vec<u8>,
    clock: u64,
    /// The version, page and slot of the last hit. The next is mostly the same.
    last: (u64, usize, usize),
}

thread_local! {
    static CACHE: RefCell<Cache> =
        const { RefCell::new(Cache { sets: Vec::new(), bytes: Vec::new(), clock: 0, last: (0, 0, 0) }) };
}

/// Passes a page to `look`, after `load` has filled it if this thread does not have it.
#[inline]
pub(super) fn with_page<R>(
    version: Version,
    page: usize,
    load: impl FnOnce(&mut [u8]),
    look: impl FnOnce(&[u8]) -> R,
) -> R {
    CACHE.with_borrow_mut(|cache| {
        if (cache.last.0, cache.last.1) != (version.0, page) {
            cache.find(version, page, load);
        }
        look(&cache.bytes[cache.last.2 * PAGE..][..PAGE])
    })
}

impl Cache {
    #[inline(never)]
    fn find(&mut self, version: Version, page: usize, load: impl FnOnce(&mut [u8])) {
        let set = page.wrapping_add((version.0 >> 56) as usize) % SETS;
        let held = |tag: &Tag| tag.page == page && tag.version == version.0;
        let way = match self.sets.get(set).and_then(|tags| tags.iter().position(held)) {
            Some(way) => way,
            None => self.admit(set, Tag { version: version.0, page, last_used: 0 }, load),
        };
        self.clock += 1;
        self.sets[set][way].last_used = self.clock;
        self.last = (version.0, page, set * WAYS + way);
    }

    /// Loads a page over the one in its set that was used longest ago.
    #[cold]
    fn admit(&mut self, set: usize, tag: Tag, load: impl FnOnce(&mut [u8])) -> usize {
        if self.sets.is_empty() {
            self.sets = vec![Default::default(); SETS];
            self.bytes = vec![0; SETS * WAYS * PAGE];
        }
        let way = (0..WAYS).min_by_key(|&way| self.sets[set][way].last_used).unwrap_or(0);
        // `load` may unwind with the slot half written.
        (self.sets[set][way], self.last) = Default::default();
        load(&mut self.bytes[(set * WAYS + way) * PAGE..][..PAGE]);
        self.sets[set][way] = tag;
        way
    }
}
