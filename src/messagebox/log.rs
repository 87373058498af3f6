//! The shared body file as a log. A small publication is written there with all that the database
//! needs to know of it. So one sync makes it durable, and the database's can wait.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::drafted::{Drafted, Summary};
use super::segments::{Segment, SegmentId};
use super::transaction::{Note, Transaction};
use crate::disk::Disk;
use crate::error::{Error, Result};

/// The note of a file, and of how far the database has taken it in.
pub(super) const POSITION: &str = "log";
pub(super) type Position = (SegmentId, u64);

/// A frame starts with two lengths and a checksum. Then come its entries, and then their blocks.
const HEAD: usize = 8 + 8 + 4;

#[derive(Serialize, Deserialize)]
struct Entry {
    draft: Summary,
    length: u64,
    notes: Vec<Note>,
}

fn checksum<'a>((segment, offset): Position, parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(segment.0 as u32 ^ offset as u32);
    parts.into_iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}

impl Transaction {
    /// Whether it only publishes, and has all its bytes in the shared file.
    pub(super) fn can_be_logged(&self) -> bool {
        let is_small = |draft: &Drafted| draft.holds.is_empty() && !draft.shared.is_empty();
        (self.moves.is_empty() && self.instances.is_empty() && self.steps.is_empty())
            && self.published.as_ref().is_some_and(is_small)
    }
}

/// Writes a frame up to its blocks, which must follow in the same order.
pub(super) fn begin_frame(file: &mut Segment, group: &mut [Transaction]) -> Result<()> {
    let mut entries = Vec::new();
    for Transaction { published, notes, .. } in &mut *group {
        if let Some(draft) = published {
            entries.push(Entry {
                length: draft.shared.len() as u64,
                draft: draft.summary()?,
                notes: notes.clone(),
            });
        }
    }
    let length: u64 = entries.iter().map(|entry| entry.length).sum();
    let entries = postcard::to_stdvec(&entries).expect("a vector has room");
    let blocks = group.iter().flat_map(|own| &own.published).map(|draft| &*draft.shared);
    let sum = checksum((file.hold.id, file.length), [&*entries].into_iter().chain(blocks));
    let head =
        [&(entries.len() as u64).to_le_bytes()[..], &length.to_le_bytes(), &sum.to_le_bytes()];
    Ok(file.write_all(&[&*head.concat(), &entries].concat())?)
}

/// The transactions that are in the log, and that a power cut has taken from the database.
pub(super) fn unfinished(
    disk: &Disk,
    bodies: &Path,
    position: Position,
) -> Result<Vec<Transaction>> {
    let path = bodies.join(position.0.to_string());
    let read = || -> io::Result<_> {
        let mut file = BufReader::new(disk.open(&path)?);
        file.seek(SeekFrom::Start(position.1))?;
        let (mut transactions, mut position) = (Vec::new(), position);
        while let Some(frame) = read_frame(&mut file, &mut position)? {
            transactions.extend(frame);
        }
        // A host that was killed may have written a frame and not synced it.
        disk.append(&path)?.sync().map(|()| transactions)
    };
    match read() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read.map_err(|error| Error::io(format_args!("read {}", path.display()), error)),
    }
}

/// Gives `None` at the end, and at a frame that was not written whole, and so never acknowledged.
fn read_frame(
    file: &mut impl Read,
    position: &mut Position,
) -> io::Result<Option<Vec<Transaction>>> {
    let mut next = |length: u64| {
        let mut bytes = Vec::new();
        file.by_ref().take(length).read_to_end(&mut bytes).map(|_| bytes)
    };
    let Ok(head) = <[u8; HEAD]>::try_from(next(HEAD as u64)?) else { return Ok(None) };
    let length = |at: usize| u64::from_le_bytes(std::array::from_fn(|index| head[at + index]));
    let (entries, blocks) = (next(length(0))?, next(length(8))?);
    if checksum(*position, [&*entries, &*blocks]).to_le_bytes() != head[16..] {
        return Ok(None);
    }
    position.1 += (HEAD + entries.len()) as u64;
    let restore = |Entry { draft, length, notes }| {
        let published = Some(Drafted::restored(draft, *position)?);
        position.1 += length;
        Ok(Transaction { published, notes, ..Transaction::default() })
    };
    let entries = postcard::from_bytes::<Vec<Entry>>(&entries).ok();
    entries.map(|entries| entries.into_iter().map(restore).collect()).transpose()
}
