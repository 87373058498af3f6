//! An output in which what comes too early can wait on a shelf. Large shelves share one file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::mem;
use std::ops::Range;

use positioned_io::{ReadAt, WriteAt};

use crate::error::{Error, Result};

const BLOCK: usize = 64 << 10;
/// What the shelves may keep in memory between them.
const KEPT: usize = 8 << 20;
/// Ends an item on a shelf. Neither XML nor JSON can hold it.
pub(super) const ITEM_END: u8 = 0;

pub(super) type ShelfId = usize;

/// Its content is `front[taken..]`, then `spilled`, then `bytes`.
#[derive(Default)]
struct Shelf {
    front: Vec<u8>,
    taken: usize,
    spilled: VecDeque<Range<u64>>,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Store {
    /// Those from `used` on are empty, and kept for their memory.
    shelves: Vec<Shelf>,
    used: usize,
    file: Option<File>,
    length: u64,
    /// How much of the file is yet to be read. At none, it is used afresh.
    live: u64,
}

pub(super) struct Output<'a> {
    /// The end of the output, or of the shelf that has been entered.
    pub bytes: Vec<u8>,
    entered: Vec<ShelfId>,
    store: Store,
    writer: &'a mut dyn Write,
}

impl<'a> Output<'a> {
    pub fn new(writer: &'a mut dyn Write) -> Self {
        Self { bytes: Vec::new(), entered: Vec::new(), store: Store::default(), writer }
    }

    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// How many shelves are in use.
    #[inline(always)]
    pub fn mark(&self) -> usize {
        self.store.used
    }

    /// Gives up the shelves made since `mark`, which must have been emptied.
    #[inline(always)]
    pub fn release(&mut self, mark: usize) {
        self.store.used = mark;
    }

    pub fn new_shelf(&mut self) -> ShelfId {
        let store = &mut self.store;
        store.used += 1;
        store.shelves.resize_with(store.shelves.len().max(store.used), Shelf::default);
        store.used - 1
    }

    /// Sends what is written to `shelf`, until [`Self::leave`].
    pub fn enter(&mut self, shelf: ShelfId) {
        mem::swap(&mut self.bytes, &mut self.store.shelves[shelf].bytes);
        self.entered.push(shelf);
    }

    pub fn leave(&mut self) -> Result<()> {
        let shelves = self.store.shelves.len();
        if self.bytes.len() > 512 && self.bytes.len() * shelves > KEPT {
            self.flush()?;
            self.bytes = Vec::new();
        }
        self.relieve()?;
        let shelf = self.entered.pop().expect("a shelf has been entered");
        mem::swap(&mut self.bytes, &mut self.store.shelves[shelf].bytes);
        Ok(())
    }

    /// To be called often enough to keep memory small.
    #[inline(always)]
    pub fn relieve(&mut self) -> Result<()> {
        if self.bytes.len() >= BLOCK { self.flush() } else { Ok(()) }
    }

    #[inline(never)]
    pub fn flush(&mut self) -> Result<()> {
        match self.entered.last() {
            None => self.writer.write_all(&self.bytes)?,
            Some(&shelf) => self.store.spill(shelf, &self.bytes).map_err(spill_error)?,
        }
        self.bytes.clear();
        Ok(())
    }

    /// Writes all that is on `shelf`.
    pub fn take(&mut self, shelf: ShelfId) -> Result<()> {
        if !self.store.shelves[shelf].spilled.is_empty() {
            self.flush()?;
            if let Some(&entered) = self.entered.last() {
                let mut spilled = mem::take(&mut self.store.shelves[shelf].spilled);
                self.store.shelves[entered].spilled.append(&mut spilled);
            }
            while self.store.load(shelf, &mut self.bytes)? {
                self.flush()?;
            }
        }
        self.bytes.append(&mut self.store.shelves[shelf].bytes);
        self.relieve()
    }

    /// Writes what is on `shelf` up to the next [`ITEM_END`].
    pub fn take_item(&mut self, id: ShelfId) -> Result<()> {
        loop {
            let shelf = &mut self.store.shelves[id];
            let rest = &shelf.front[shelf.taken..];
            let end = memchr::memchr(ITEM_END, rest);
            self.bytes.extend_from_slice(&rest[..end.unwrap_or(rest.len())]);
            if let Some(end) = end {
                shelf.taken += end + 1;
                return self.relieve();
            }
            let mut front = mem::take(&mut shelf.front);
            front.clear();
            if !self.store.load(id, &mut front)? {
                front.append(&mut self.store.shelves[id].bytes);
            }
            assert!(!front.is_empty(), "an item is taken only if it was put there");
            (self.store.shelves[id].front, self.store.shelves[id].taken) = (front, 0);
            self.relieve()?;
        }
    }

    pub fn discard(&mut self, shelf: ShelfId) {
        let shelf = &mut self.store.shelves[shelf];
        self.store.live -= shelf.spilled.drain(..).map(|run| run.end - run.start).sum::<u64>();
        shelf.bytes.clear();
    }
}

impl Store {
    fn spill(&mut self, shelf: ShelfId, bytes: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = if self.live == 0 { 0 } else { self.length };
        file.write_all_at(start, bytes)?;
        self.length = start + bytes.len() as u64;
        self.live += bytes.len() as u64;
        let spilled = &mut self.shelves[shelf].spilled;
        match spilled.back_mut() {
            _ if bytes.is_empty() => {}
            Some(last) if last.end == start => last.end = self.length,
            _ => spilled.push_back(start..self.length),
        }
        Ok(())
    }

    /// Moves the first block that `shelf` has in the file to `out`, if there is one.
    fn load(&mut self, shelf: ShelfId, out: &mut Vec<u8>) -> Result<bool> {
        let spilled = &mut self.shelves[shelf].spilled;
        let (Some(run), Some(file)) = (spilled.front_mut(), &self.file) else { return Ok(false) };
        let length = (run.end - run.start).min(BLOCK as u64);
        out.resize(length as usize, 0);
        file.read_exact_at(run.start, out).map_err(spill_error)?;
        run.start += length;
        self.live -= length;
        if run.is_empty() {
            spilled.pop_front();
        }
        Ok(true)
    }
}

fn spill_error(error: io::Error) -> Error {
    Error::io(format_args!("use a temporary file in {}", std::env::temp_dir().display()), error)
}
