//! The oldest files of a source, and since when each has been unchanged.

use std::collections::BinaryHeap;
use std::time::{Duration, Instant};

use super::Listed;

/// So many are kept from a listing, which bounds memory and still makes listings rare.
const MOST: usize = if cfg!(test) { 2_500 } else { 100_000 };

/// Keeps the oldest of the files that it is given.
#[derive(Default)]
pub(super) struct Listing {
    oldest: BinaryHeap<Listed>,
    pub is_cut: bool,
}

impl Listing {
    pub fn add(&mut self, file: Listed) {
        if self.oldest.len() < MOST {
            return self.oldest.push(file);
        }
        self.is_cut = true;
        if let Some(mut newest) = self.oldest.peek_mut().filter(|newest| file < **newest) {
            *newest = file;
        }
    }
}

pub(super) struct Waiting {
    pub file: Listed,
    /// `None` until a listing has been made that cannot have missed an older file.
    since: Option<Instant>,
    /// Whether it had settled, and could not be taken.
    pub is_stuck: bool,
}

impl Waiting {
    pub fn stuck(file: Listed) -> Self {
        Self { file, since: Some(Instant::now()), is_stuck: true }
    }

    /// When it will have settled.
    pub fn due(&self, settle: Duration) -> Option<Instant> {
        self.since.map(|since| if self.is_stuck { since } else { since + settle })
    }
}

/// Gives the listing in order, with the times of those that are as they were `before`.
///
/// A listing takes time, and can miss a file that came just before one that it shows. The next one
/// cannot. So no file's time starts until it, or a newer one, has been listed twice.
pub(super) fn update(mut before: Vec<Waiting>, listing: Listing, admits_new: bool) -> Vec<Waiting> {
    before.sort_unstable_by(|a, b| a.file.cmp(&b.file));
    let mut files = listing.oldest.into_vec();
    files.sort_unstable();
    let (mut after, mut confirmed) = (Vec::with_capacity(files.len()), 0);
    let mut before = before.into_iter().peekable();
    for file in files {
        while before.next_if(|known| known.file < file).is_some() {}
        if let Some(known) = before.next_if(|known| known.file == file) {
            after.push(known);
            confirmed = after.len();
        } else if admits_new {
            after.push(Waiting { file, since: None, is_stuck: false });
        }
    }
    let now = Instant::now();
    after[..confirmed].iter_mut().for_each(|waiting| _ = waiting.since.get_or_insert(now));
    after
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    fn listing(seconds: impl IntoIterator<Item = u64>) -> Listing {
        let mut listing = Listing::default();
        for second in seconds {
            let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
            listing.add(Listed { modified, name: "a".into(), claim: None, size: 1, version: 0 });
        }
        listing
    }

    #[test]
    fn a_file_that_a_listing_missed_is_not_overtaken() {
        let first = update(Vec::new(), listing([2]), true);
        assert_eq!(first[0].since, None);
        let second = update(first, listing([4, 2, 1]), true);
        assert!(second[0].since.is_some() && second[0].since == second[1].since);
        assert_eq!(second[2].since, None);
    }

    #[test]
    fn only_the_oldest_are_kept() {
        let all = listing((0..3 * MOST as u64).rev());
        assert!(all.is_cut);
        let kept = update(Vec::new(), all, true).into_iter().map(|waiting| waiting.file);
        assert!(kept.eq(listing(0..MOST as u64).oldest.into_sorted_vec()));
    }
}
