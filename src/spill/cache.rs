//! Each thread's cache of pages read back from disk, shared by all arrays.
//!
//! Pages are small, so that what is needed here and there in a large tree fits. An array that is
//! read in order is read well ahead.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most bytes in a page.
pub(super) const PAGE: usize = 1024;
const WAYS: usize = 4;
const SETS: usize = 2048;
/// How many pages a miss reads, and how many if it goes on where another ended.
const AHEAD: usize = 2;
const FAR_AHEAD: usize = 32;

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

/// A version and a page. No version is 0, so the default is no page.
type Key = (u64, usize);

#[derive(Clone, Copy, Default)]
struct Set {
    keys: [Key; WAYS],
    last_used: [u64; WAYS],
}

#[derive(Default)]
struct Cache {
    sets: Vec<Set>,
    bytes: Vec<u8>,
    clock: u64,
    /// The last hit and its slot. The next is mostly the same.
    last: (Key, usize),
    /// Where the latest reads of a few files ended.
    ends: [Key; 8],
    incoming: Vec<u8>,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// Passes a page to `look`. If this thread does not have it, `load` reads from its start on.
/// `extent` is the length of a page, and how many the file has from this one on.
#[inline]
pub(super) fn with_page<R>(
    version: Version,
    page: usize,
    extent: (usize, usize),
    load: impl FnOnce(&mut [u8]),
    look: impl FnOnce(&[u8]) -> R,
) -> R {
    CACHE.with_borrow_mut(|cache| {
        if cache.last.0 != (version.0, page) {
            cache.find((version.0, page), extent, load);
        }
        look(&cache.bytes[cache.last.1 * PAGE..][..PAGE])
    })
}

impl Cache {
    #[inline(never)]
    fn find(&mut self, key: Key, (length, pages): (usize, usize), load: impl FnOnce(&mut [u8])) {
        if self.sets.is_empty() {
            (self.sets, self.bytes) = (vec![Set::default(); SETS], vec![0; SETS * WAYS * PAGE]);
            self.incoming = vec![0; FAR_AHEAD * PAGE];
        }
        if !self.sets[set_of(key)].keys.contains(&key) {
            let stream = (key.0 >> 61) as usize;
            let count = pages.min(if self.ends[stream] == key { FAR_AHEAD } else { AHEAD });
            load(&mut self.incoming[..count * length]);
            self.ends[stream] = (key.0, key.1 + count);
            for number in 0..count {
                let slot = self.claim((key.0, key.1 + number));
                self.bytes[slot * PAGE..][..length]
                    .copy_from_slice(&self.incoming[number * length..][..length]);
            }
        }
        self.last = (key, self.claim(key));
    }

    /// The slot that has `key`, or else the one in its set that was used longest ago.
    #[inline]
    fn claim(&mut self, key: Key) -> usize {
        let set = &mut self.sets[set_of(key)];
        let oldest = || (0..WAYS).min_by_key(|&way| set.last_used[way]).unwrap_or(0);
        let way = set.keys.iter().position(|own| *own == key).unwrap_or_else(oldest);
        self.clock += 1;
        (set.keys[way], set.last_used[way]) = (key, self.clock);
        set_of(key) * WAYS + way
    }
}

fn set_of((version, page): Key) -> usize {
    page.wrapping_add((version >> 48) as usize) % SETS
}
