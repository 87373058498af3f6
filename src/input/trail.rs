//! What is kept of an input once its window has moved on.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use positioned_io::{ReadAt, WriteAt};

use super::original::Original;
use super::position::Position;
use super::window::{EXCERPT, View};
use crate::error::{Error, Result};

/// How much of a stream's open record is kept in memory. It must hold the largest header.
pub(crate) const KEPT_IN_MEMORY: usize = 2 << 20;

/// The bytes before a window. A copy is cheap, and is not changed by what happens to the original.
#[derive(Clone, Default)]
pub(crate) struct Past {
    /// The input itself, if it can be read again. Then nothing else is kept.
    file: Option<Arc<File>>,
    /// The first byte that is still needed.
    origin: Position,
    /// The bytes from `origin` to `recent_start`, unless they were let go.
    spool: Option<Arc<File>>,
    recent_start: Position,
    recent: Arc<Vec<u8>>,
    /// The positions before `recent_start` that an error may yet point at.
    pins: Vec<Position>,
    /// What the input was, if it has been transcoded.
    pub original: Option<Arc<Original>>,
}

impl Past {
    pub(super) fn of_file(file: Arc<File>) -> Self {
        Self { file: Some(file), ..Self::default() }
    }

    /// Says that the input will not be written as a whole document.
    pub fn forget_original(&self) {
        self.original.iter().for_each(|original| original.forget());
    }

    pub(super) fn write(
        &self,
        range: Range<u64>,
        out: &mut (impl Write + ?Sized),
    ) -> io::Result<()> {
        if let Some(file) = &self.file {
            return copy(file, range, out);
        }
        let (origin, recent) = (self.origin.offset, self.recent_start.offset);
        if range.start < recent.min(range.end) {
            let Some(spool) = self.spool.as_ref().filter(|_| range.start >= origin) else {
                return Err(io::Error::other(
                    "the record was too large to keep in memory; use its range",
                ));
            };
            copy(spool, range.start - origin..range.end.min(recent) - origin, out)?;
        }
        out.write_all(
            &self.recent[range.start.saturating_sub(recent) as usize
                ..range.end.saturating_sub(recent) as usize],
        )
    }

    /// The stretch around `offset` that can still be read, in a window that ends at `end`.
    pub(super) fn readable(&self, offset: u64, end: u64) -> Range<u64> {
        match &self.spool {
            _ if self.file.is_some() => 0..end,
            Some(_) if offset >= self.origin.offset => self.origin.offset..end,
            None if offset >= self.recent_start.offset => self.recent_start.offset..end,
            _ => offset..offset,
        }
    }

    /// The last known position from which the input can be read up to `offset`. For bytes that
    /// were let go and not pinned, it is that of the first of them.
    pub(super) fn position_before(&self, offset: u64) -> Position {
        match self.recent_start {
            recent if offset >= recent.offset => recent,
            _ if self.spool.is_some() && offset >= self.origin.offset => self.origin,
            _ => {
                let pin = self.pins.iter().find(|pin| pin.offset == offset);
                let mut position = *pin.unwrap_or(&self.origin);
                position.offset = offset;
                position
            }
        }
    }
}

fn copy(file: &File, range: Range<u64>, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
    const BUFFER: u64 = 256 << 10;
    let mut buffer = vec![0; (range.end - range.start).min(BUFFER) as usize];
    for at in range.clone().step_by(BUFFER as usize) {
        let piece = &mut buffer[..(range.end - at).min(BUFFER) as usize];
        file.read_exact_at(at, piece)?;
        out.write_all(piece)?;
    }
    Ok(())
}

/// What becomes of needed bytes beyond so many.
#[derive(Clone, Copy)]
pub(crate) enum Overflow<'a> {
    Spool(usize, &'a Path),
    LetGo(usize),
}

/// Follows a stream: it keeps the unfinished token, and as much before it as is still needed.
#[derive(Default)]
pub(crate) struct Trail {
    pub past: Past,
    /// The bytes that the scanner has seen and not finished with.
    pub carry: Vec<u8>,
    /// The offsets whose positions must outlast their bytes, in order.
    pinned: Vec<u64>,
}

impl Trail {
    /// Prepares for another input, keeping the memory.
    pub fn reset(&mut self) {
        self.carry.clear();
        self.pin([]);
        let Past { origin, spool, recent_start, recent, original, .. } = &mut self.past;
        (*origin, *recent_start, *spool, *original) = Default::default();
        Arc::make_mut(recent).clear();
    }

    /// Names the offsets that an error may yet point at, in place of those named before.
    pub fn pin(&mut self, offsets: impl IntoIterator<Item = u64>) {
        self.pinned.clear();
        self.pinned.extend(offsets);
        self.pinned.sort_unstable();
        self.past.pins.retain(|pin| self.pinned.binary_search(&pin.offset).is_ok());
    }

    /// Moves past `view`, which the scanner has finished with.
    pub fn pass(
        &mut self,
        view: View<'_>,
        needed_from: Option<u64>,
        overflow: Overflow<'_>,
    ) -> Result<()> {
        let Past { origin, spool, recent_start, recent, pins, .. } = &mut self.past;
        let mut advance = |position: &mut Position, mut bytes: &[u8]| {
            let stretch = position.offset..position.offset + bytes.len() as u64;
            for offset in self.pinned.iter().filter(|offset| stretch.contains(offset)) {
                let before;
                (before, bytes) = bytes.split_at((offset - position.offset) as usize);
                position.advance(before);
                pins.push(*position);
            }
            position.advance(bytes);
        };
        let context = view.end().saturating_sub(EXCERPT);
        let from = needed_from.map_or(context, |needed| needed.min(context));
        let recent = Arc::make_mut(recent);
        if from >= recent_start.offset {
            let done = recent.len().min((from - recent_start.offset) as usize);
            advance(recent_start, &recent[..done]);
            recent.drain(..done);
            advance(recent_start, view.up_to(from.max(view.start)).bytes);
            (*origin, *spool) = (*recent_start, None);
        }
        recent.extend_from_slice(view.from(from.max(view.start)));

        let (Overflow::Spool(most, _) | Overflow::LetGo(most)) = overflow;
        // Each chunk copies `recent`, which is no use once the record has a spool.
        if recent.len() > if spool.is_some() { EXCERPT as usize } else { most } {
            let older = recent.len() - EXCERPT as usize;
            if let Overflow::Spool(_, folder) = overflow {
                append(spool, recent_start.offset - origin.offset, &recent[..older], folder)
                    .map_err(|error| {
                        Error::io(
                            format_args!("keep a large record in {}", folder.display()),
                            error,
                        )
                        .with_help("--temp-dir chooses another folder")
                    })?;
            }
            advance(recent_start, &recent[..older]);
            recent.drain(..older);
        }
        Ok(())
    }
}

fn append(spool: &mut Option<Arc<File>>, at: u64, bytes: &[u8], folder: &Path) -> io::Result<()> {
    let file = match spool {
        Some(file) => file,
        None => spool.insert(Arc::new(tempfile::tempfile_in(folder)?)),
    };
    file.try_clone()?.write_all_at(at, bytes)
}
