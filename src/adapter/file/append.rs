//! Adds staged messages to the end of a file, each exactly once.
//!
//! A file's length can change between a ticket's commit and its completion, so it is recorded at
//! the last moment, in a journal beside the file. The journal is also the lock. Whichever port
//! takes it first finishes what it tells of, and so nobody's bytes can pass for another's. A hard
//! link keeps the file in sight if a consumer takes it meanwhile.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::staged::{Outcome, SUFFIX, Staged, folder_of};
use super::{HIDDEN, cannot, if_present, is_missing};
use crate::adapter::Attempt;
use crate::disk::{Access, Appender, Disk, identity};
use crate::error::Result;

/// How long another's lock is waited for, before the attempt fails.
const PATIENCE: Duration = Duration::from_secs(10);
const BUFFER: usize = 64 << 10;

/// What is about to be appended.
#[derive(Serialize, Deserialize)]
struct Intent {
    identity: u64,
    /// The file's length before.
    length: u64,
    /// The staged files, and their sizes.
    messages: Vec<(PathBuf, u64)>,
}

/// The right to append to one file.
struct Journal<'a> {
    disk: &'a Disk,
    target: &'a Path,
    file: Appender,
    link: PathBuf,
}

/// Appends messages that have one target. On an ordered port no outcome follows a failure.
pub(super) fn append(disk: &Disk, run: &[&Staged], attempt: Attempt) -> Result<Vec<Outcome>> {
    let target = &*run[0].target;
    let unknown = cannot("append to", target);
    // Asked before the journal's folder is made, which would hide that it was missing.
    for staged in run.iter().filter(|_| attempt.is_repeat) {
        if !staged.exists()? {
            _ = staged.missing(true)?;
        }
    }
    let journal = Journal::lock(disk, target);
    let journal = match journal.and_then(|journal| journal.recover().map(|()| journal)) {
        // An earlier call may have begun.
        Err(error) if attempt.is_repeat && Journal::path(target).exists() => {
            return Err(unknown(error));
        }
        journal => journal,
    };

    let mut outcomes = Vec::new();
    for staged in run {
        let outcome =
            if staged.exists()? { None } else { Some(staged.missing(attempt.is_repeat)?) };
        let is_failure = matches!(outcome, Some(Err(_)));
        outcomes.push(outcome);
        if is_failure && attempt.is_ordered {
            break;
        }
    }
    let due = run.iter().zip(&outcomes).filter(|(_, it)| it.is_none()).map(|(staged, _)| *staged);
    let due: Vec<_> = due.collect();
    let (mut delivered, failure) = match journal {
        Ok(journal) => journal.deliver(&due).map_err(unknown)?,
        Err(error) => (0, Some(error)),
    };

    let mut known = Vec::new();
    for (staged, outcome) in run.iter().zip(outcomes) {
        known.push(outcome.unwrap_or_else(|| match (&failure, delivered) {
            (Some(error), 0) => Err(staged.blame(io::Error::new(error.kind(), error.to_string()))),
            _ => {
                delivered -= 1;
                Ok(())
            }
        }));
        if attempt.is_ordered && known.last().is_some_and(Result::is_err) {
            break;
        }
    }
    Ok(known)
}

impl<'a> Journal<'a> {
    fn path(target: &Path) -> PathBuf {
        let name = target.file_name().unwrap_or_default().as_encoded_bytes();
        target.with_file_name(format!("{HIDDEN}append-{:016x}", xxhash_rust::xxh3::xxh3_64(name)))
    }

    fn lock(disk: &'a Disk, target: &'a Path) -> io::Result<Self> {
        let path = Self::path(target);
        disk.create_folders(folder_of(target), Access::Usual)?;
        let file = open_locked(&path, || disk.open_or_create(&path))?;
        Ok(Self { disk, target, file, link: path.with_extension("link") })
    }

    /// Gives how many were delivered, and why the rest certainly were not.
    fn deliver(self, due: &[&Staged]) -> io::Result<(usize, Option<io::Error>)> {
        let mut count = 0;
        let mut failure = None;
        while count < due.len() && failure.is_none() {
            match if_present(open_locked(self.target, || self.disk.append(self.target))) {
                Ok(Some(file)) => match self.extend(file, &due[count..])? {
                    Ok(()) => count = due.len(),
                    // A consumer renames it first, and only then waits for its lock.
                    Err(error) if is_missing(&error) && !self.target.exists() => {}
                    Err(error) => failure = Some(error),
                },
                // A new file appears with its first message in it.
                Ok(None) => match self.disk.rename_new(&due[count].path, self.target) {
                    Ok(()) => count += 1,
                    Err(error) if !due[count].exists()? => return Err(error),
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                        // Somebody has just made it, unless it is a link to nothing.
                        failure = self.target.is_symlink().then_some(error);
                    }
                    Err(error) => failure = Some(error),
                },
                Err(error) => failure = Some(error),
            }
        }
        if_present(self.disk.remove(&self.link))?;
        self.disk.remove(self.file.path())?;
        Ok((count, failure))
    }

    /// The inner error means that the file is as it was. After the outer, the journal must stay.
    fn extend(&self, file: Appender, due: &[&Staged]) -> io::Result<io::Result<()>> {
        let intent = match self.record(&file, due) {
            Ok(intent) => intent,
            Err(error) => return Ok(Err(error)),
        };
        let mut counted = Counted(file, 0);
        let mut out = BufWriter::with_capacity(BUFFER, &mut counted);
        let written = (due.iter())
            .try_for_each(|staged| io::copy(&mut self.disk.open(&staged.path)?, &mut out).map(drop))
            .and_then(|()| out.flush());
        drop(out.into_parts());
        let Counted(file, count) = counted;
        let Err(error) = written.and_then(|()| file.sync()) else {
            return self.retire(intent.messages.iter().map(|(path, _)| &**path)).map(Ok);
        };
        if count > 0 {
            // Bytes can be taken back only if nobody has added to them, or taken them.
            let now = self.target.metadata()?;
            if identity(&now) != intent.identity || now.len() != intent.length + count {
                return Err(error);
            }
            file.truncate(intent.length).and_then(|()| file.sync())?;
        }
        Ok(Err(error))
    }

    fn record(&self, file: &Appender, due: &[&Staged]) -> io::Result<Intent> {
        let sized = |staged: &&Staged| Ok((staged.path.clone(), staged.path.metadata()?.len()));
        let messages = due.iter().map(sized).collect::<io::Result<_>>()?;
        if_present(self.disk.remove(&self.link))?;
        if let Err(error) = self.disk.link(self.target, &self.link) {
            use io::ErrorKind::{PermissionDenied, Unsupported};
            // Not every file system has links.
            if !matches!(error.kind(), PermissionDenied | Unsupported) {
                return Err(error);
            }
        }
        self.disk.sync_folder(folder_of(self.target))?;
        let about = file.file().metadata()?;
        let intent = Intent { identity: identity(&about), length: about.len(), messages };
        let mut journal = self.disk.append(self.file.path())?;
        journal.truncate(0)?;
        journal.write_all(&serde_json::to_vec(&intent)?)?;
        journal.sync().map(|()| intent)
    }

    /// Durably removes staged files, which marks them as delivered.
    fn retire<'p>(&self, paths: impl Iterator<Item = &'p Path>) -> io::Result<()> {
        let mut folders = BTreeSet::new();
        for path in paths {
            if_present(self.disk.remove(path))?;
            folders.insert(folder_of(path));
        }
        folders.into_iter().try_for_each(|it| if_present(self.disk.sync_folder(it)).map(drop))
    }

    /// Retires the messages of an interrupted append that are in the file, and finishes one that is
    /// half there. It cuts nothing.
    fn recover(&self) -> io::Result<()> {
        let mut text = Vec::new();
        self.file.file().read_to_end(&mut text)?;
        // Nothing is appended until the journal is whole.
        let Ok(intent) = serde_json::from_slice::<Intent>(&text) else { return Ok(()) };
        let is_it = |path: &Path| path.metadata().is_ok_and(|it| identity(&it) == intent.identity);
        let lock = || if_present(open_locked(self.target, || self.disk.append(self.target)));
        // A consumer can take it while its lock is awaited.
        let mut writer = if is_it(self.target) { lock()? } else { None };
        writer.take_if(|_| !is_it(self.target));
        let path = match writer {
            _ if is_it(&self.link) => &self.link,
            Some(_) => self.target,
            None => return Ok(()),
        };
        let mut file = BufReader::with_capacity(BUFFER, self.disk.open(path)?);
        let (mut start, mut delivered) = (intent.length, Vec::new());
        // Whoever can write in the folder can write a journal.
        for (staged, size) in intent.messages.iter().take_while(|(path, _)| is_staged(path)) {
            file.seek(SeekFrom::Start(start))?;
            start = start.saturating_add(*size);
            let Some(message) = if_present(self.disk.open_plain(staged))? else {
                delivered.push(&**staged);
                continue;
            };
            let mut message = BufReader::with_capacity(BUFFER, message);
            match (skip_common(&mut file, &mut message)?, &mut writer) {
                (common, _) if common == *size => {}
                (0, _) => continue,
                (_, Some(writer)) if file.fill_buf()?.is_empty() => {
                    io::copy(&mut message, writer)?;
                }
                _ => {
                    let file = self.target.display();
                    tracing::warn!(%file, "a part of a message may be in a file, before the whole");
                    continue;
                }
            }
            delivered.push(staged);
        }
        self.disk.sync_file(path)?;
        self.retire(delivered.into_iter())
    }
}

fn is_staged(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(HIDDEN) && name.ends_with(SUFFIX)
}

/// Reads both as far as they agree, and says how far that was.
fn skip_common(a: &mut impl BufRead, b: &mut impl BufRead) -> io::Result<u64> {
    let mut total = 0;
    loop {
        let common = a.fill_buf()?.iter().zip(b.fill_buf()?).take_while(|(a, b)| a == b).count();
        if common == 0 {
            return Ok(total);
        }
        a.consume(common);
        b.consume(common);
        total += common as u64;
    }
}

/// Opens and locks the file that has the name once the lock is held.
fn open_locked(path: &Path, open: impl Fn() -> io::Result<Appender>) -> io::Result<Appender> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        // Opening a pipe could take for ever.
        if path.metadata().is_ok_and(|about| !about.is_file()) {
            return Err(io::Error::other("it is not a plain file"));
        }
        let file = open()?;
        let is_named = |file: &File| {
            let named = if_present(path.metadata())?.as_ref().map(identity);
            io::Result::Ok(named == Some(identity(&file.metadata()?)))
        };
        match file.file().try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            // A file system without locks still serves a single writer.
            Ok(()) | Err(TryLockError::Error(_)) if is_named(file.file())? => return Ok(file),
            _ => {}
        }
    }
    Err(io::Error::new(io::ErrorKind::TimedOut, "another program keeps it locked"))
}

/// Counts the bytes that have reached the file.
struct Counted(Appender, u64);

impl Write for Counted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|count| self.1 += *count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
