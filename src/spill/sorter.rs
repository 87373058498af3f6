//! A stable sort of more keys than fit in memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};

use super::budget::{Budget, Share, capacity_for};
use super::file::SpillFile;
use crate::error::{Error, ErrorKind, Result};

/// The most bytes of items in one run, so that an [`Entry`] can count them in 32 bits.
const LONGEST_RUN: usize = 1 << 30;

/// Sorts byte keys, each with a payload. Equal keys stay in the order they came in.
pub(crate) struct Sorter<P> {
    entries: Vec<Entry>,
    /// Each item's key, then its payload.
    items: Vec<u8>,
    runs: Option<Runs>,
    share: Share,
    payload: PhantomData<P>,
}

struct Entry {
    /// Decides most comparisons without a look at the key.
    prefix: u64,
    start: u32,
    key_length: u32,
}

impl Entry {
    fn key<'a>(&self, items: &'a [u8]) -> &'a [u8] {
        &items[self.start as usize..][..self.key_length as usize]
    }
}

fn prefix(key: &[u8]) -> u64 {
    u64::from_be_bytes(
        key.first_chunk()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|index| key.get(index).copied().unwrap_or(0))),
    )
}

/// The memory that a sort may always use, so that its runs are not tiny.
fn floor(budget: &Budget) -> usize {
    if budget.limit() == 0 { 4 << 10 } else { 1 << 20 }
}

impl<P: Pod> Sorter<P> {
    pub(crate) fn new(budget: &Arc<Budget>) -> Self {
        let share = Share::new(budget);
        Self { entries: Vec::new(), items: Vec::new(), runs: None, share, payload: PhantomData }
    }

    pub(crate) fn push(&mut self, key: &[u8], payload: P) -> Result<()> {
        let Ok(key_length) = u32::try_from(key.len()) else {
            return Err(Error::new(ErrorKind::Limit, "a sort key is longer than 4 GiB"));
        };
        let size = key.len() + size_of::<P>();
        if self.entries.len() == self.entries.capacity()
            || size > self.items.capacity() - self.items.len()
        {
            self.make_room(size)?;
        }
        self.entries.push(Entry { prefix: 0, start: self.items.len() as u32, key_length });
        self.items.extend_from_slice(key);
        self.items.extend_from_slice(bytes_of(&payload));
        Ok(())
    }

    #[cold]
    fn make_room(&mut self, size: usize) -> Result<()> {
        let entries = capacity_for(&self.entries, 1).max(32);
        let items = capacity_for(&self.items, size).max(1000);
        let bytes =
            (entries * size_of::<Entry>() + items).saturating_sub(floor(&self.share.budget));
        // A run holds at least one item, however large.
        if (items <= LONGEST_RUN && self.share.raise_to(bytes)) || self.entries.is_empty() {
            self.entries.reserve_exact(entries - self.entries.len());
            self.items.reserve_exact(items - self.items.len());
            return Ok(());
        }
        self.write_run()?;
        self.items.shrink_to(LONGEST_RUN);
        self.make_room(size)
    }

    fn sort(&mut self) {
        let items = &self.items[..];
        // Keys such as `customer-0042` differ only after what they all begin with.
        let first = self.entries.first().map_or(&[][..], |entry| entry.key(items));
        let shared = self.entries.iter().fold(first.len(), |shared, entry| {
            first[..shared].iter().zip(entry.key(items)).take_while(|(a, b)| a == b).count()
        });
        for entry in &mut self.entries {
            entry.prefix = prefix(&entry.key(items)[shared..]);
        }
        let decided_by_prefix = |entry: &Entry| entry.key_length as usize <= shared + 8;
        self.entries.sort_unstable_by(|a, b| {
            let by_key = || match decided_by_prefix(a) && decided_by_prefix(b) {
                true => a.key_length.cmp(&b.key_length),
                false => a.key(items).cmp(b.key(items)),
            };
            a.prefix.cmp(&b.prefix).then_with(|| by_key().then(a.start.cmp(&b.start)))
        });
    }

    /// The keys and payloads in memory, in the order of the entries.
    fn held(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.entries.iter().map(|entry| {
            let (key, rest) =
                self.items[entry.start as usize..].split_at(entry.key_length as usize);
            (key, &rest[..size_of::<P>()])
        })
    }

    fn write_run(&mut self) -> Result<()> {
        self.sort();
        let mut runs = match self.runs.take() {
            Some(runs) => runs,
            None => Runs::create(&self.share.budget, size_of::<P>())?,
        };
        self.held().try_for_each(|(key, payload)| runs.add(key, payload))?;
        runs.end_run()?;
        self.runs = Some(runs);
        self.entries.clear();
        self.items.clear();
        Ok(())
    }

    /// Passes every item to `each`, in order.
    pub(crate) fn finish(mut self, mut each: impl FnMut(&[u8], P) -> Result<()>) -> Result<()> {
        let mut each = |key: &[u8], payload: &[u8]| each(key, pod_read_unaligned(payload));
        if self.runs.is_none() {
            self.sort();
            return self.held().try_for_each(|(key, payload)| each(key, payload));
        }
        self.write_run()?;
        let mut runs = self.runs.take().expect("a run was just written");
        let budget = Arc::clone(&self.share.budget);
        drop(self);
        let ways = (floor(&budget) / (runs.block + runs.longest_key)).max(2);
        while runs.spans.len() > ways {
            let mut merged = Runs::create(&budget, runs.payload_size)?;
            for spans in runs.spans.chunks(ways) {
                runs.merge(spans, &mut |key, payload| merged.add(key, payload))?;
                merged.end_run()?;
            }
            runs = merged;
        }
        runs.merge(&runs.spans, &mut each)
    }
}

/// Sorted runs, end to end in one file. An item is its key's length, its key and its payload.
struct Runs {
    file: SpillFile,
    spans: Vec<Range<u64>>,
    written: u64,
    unwritten: Vec<u8>,
    /// How much of a run is read at a time.
    block: usize,
    payload_size: usize,
    longest_key: usize,
}

type Each<'a> = dyn FnMut(&[u8], &[u8]) -> Result<()> + 'a;

impl Runs {
    fn create(budget: &Arc<Budget>, payload_size: usize) -> Result<Self> {
        Ok(Self {
            file: SpillFile::create(budget)?,
            spans: Vec::new(),
            written: 0,
            unwritten: Vec::new(),
            block: (floor(budget) / 128).max(512),
            payload_size,
            longest_key: 0,
        })
    }

    fn add(&mut self, key: &[u8], payload: &[u8]) -> Result<()> {
        self.longest_key = self.longest_key.max(key.len());
        self.unwritten.extend_from_slice(&(key.len() as u32).to_ne_bytes());
        self.unwritten.extend_from_slice(key);
        self.unwritten.extend_from_slice(payload);
        if self.unwritten.len() >= 60 << 10 { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.file.write(self.written, &self.unwritten)?;
        self.written += self.unwritten.len() as u64;
        self.unwritten.clear();
        Ok(())
    }

    fn end_run(&mut self) -> Result<()> {
        self.flush()?;
        self.spans.push(self.spans.last().map_or(0, |span| span.end)..self.written);
        Ok(())
    }

    fn merge(&self, spans: &[Range<u64>], each: &mut Each<'_>) -> Result<()> {
        let mut readers: Vec<_> = spans.iter().cloned().map(RunReader::new).collect();
        let mut heads = BinaryHeap::with_capacity(readers.len());
        for (run, reader) in readers.iter_mut().enumerate() {
            let mut head = Head { prefix: 0, key: Vec::new(), run };
            if reader.advance(self, &mut head)? {
                heads.push(Reverse(head));
            }
        }
        while let Some(mut least) = heads.peek_mut() {
            let reader = &mut readers[least.0.run];
            each(&least.0.key, reader.take(self, self.payload_size)?)?;
            if !reader.advance(self, &mut least.0)? {
                PeekMut::pop(least);
            }
        }
        Ok(())
    }
}

/// The next key of a run. Of equal keys, the earlier run's comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    prefix: u64,
    key: Vec<u8>,
    run: usize,
}

struct RunReader {
    unread: Range<u64>,
    buffer: Vec<u8>,
    taken: usize,
}

impl RunReader {
    fn new(unread: Range<u64>) -> Self {
        Self { unread, buffer: Vec::new(), taken: 0 }
    }

    /// Puts the next key in `head`, unless the run has ended.
    fn advance(&mut self, runs: &Runs, head: &mut Head) -> Result<bool> {
        if self.unread.is_empty() && self.taken == self.buffer.len() {
            return Ok(false);
        }
        let length: u32 = pod_read_unaligned(self.take(runs, size_of::<u32>())?);
        let key = self.take(runs, length as usize)?;
        head.prefix = prefix(key);
        key.clone_into(&mut head.key);
        Ok(true)
    }

    #[inline]
    fn take(&mut self, runs: &Runs, count: usize) -> Result<&[u8]> {
        if self.buffer.len() - self.taken < count {
            self.refill(runs, count)?;
        }
        self.taken += count;
        Ok(&self.buffer[self.taken - count..self.taken])
    }

    #[cold]
    fn refill(&mut self, runs: &Runs, count: usize) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        let kept = self.buffer.len();
        let more = (self.unread.end - self.unread.start).min((count.max(runs.block) - kept) as u64);
        self.buffer.resize(kept + more as usize, 0);
        runs.file.read(self.unread.start, &mut self.buffer[kept..])?;
        self.unread.start += more;
        Ok(())
    }
}
