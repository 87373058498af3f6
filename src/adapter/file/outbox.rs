//! A folder that messages are put in, by the five steps of the sending contract.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::staged::{Mode, Outcome, SUFFIX, Staged, folder_of, witnesses};
use super::{HIDDEN, append, cannot, if_present, is_missing, random_name};
use crate::adapter::{
    Address, AddressKind, Appetite, Attempt, Destination, Outgoing, Sender, Sent, Settings, Ticket,
};
use crate::disk::{self, Access, Appender, Disk, Operation};
use crate::error::{Error, ErrorKind, Result};
use crate::files::copy_access;
use crate::message::Content;

/// Up to so many files or folders are synced singly, which waits for nobody else's writes.
const FEW: usize = 16;

pub(super) struct Outbox {
    disk: Disk,
    mode: Mode,
    /// The folder of `to`, up to its first placeholder.
    folder: PathBuf,
    /// `to` itself, which is the folder if it is the prefix of dynamic addresses.
    prefix: PathBuf,
    /// With the count, it names an attempt.
    run: String,
    count: AtomicU64,
    /// Whether the folder itself is known to be durable.
    is_anchored: AtomicBool,
}

impl Outbox {
    pub fn new(to: &Address, settings: &Settings<'_>, disk: Disk) -> Result<Self> {
        let modes =
            [("create", Mode::Create), ("append", Mode::Append), ("overwrite", Mode::Overwrite)];
        Ok(Self {
            disk,
            mode: settings.choice("mode", &modes)?.unwrap_or(Mode::Create),
            folder: Destination::fixed_folder(to).map_err(|error| settings.blame("to", error))?,
            prefix: to.text().into(),
            run: random_name(),
            count: AtomicU64::new(0),
            is_anchored: AtomicBool::new(false),
        })
    }

    fn create(&self, staged: &Staged) -> io::Result<Appender> {
        // What was private stays private, also to one who would open it before it is written.
        let old = (self.mode != Mode::Create).then(|| staged.target.metadata().ok());
        let old = old.flatten().filter(fs::Metadata::is_file);
        let access = if old.is_some() { Access::Owner } else { Access::Usual };
        let file = match self.disk.create(&staged.path, access) {
            Err(error) if is_missing(&error) => {
                self.disk.create_folders(folder_of(&staged.path), Access::Usual)?;
                self.disk.create(&staged.path, access)?
            }
            created => created?,
        };
        if let Some(old) = old {
            _ = copy_access(file.file(), &old);
            #[cfg(unix)]
            if self.mode == Mode::Append {
                _ = keep_usable(file.file());
            }
        }
        Ok(file)
    }

    fn anchor(&self, folders: &BTreeSet<&Path>) -> Result<()> {
        folders.iter().try_for_each(|it| self.disk.sync_above(it).map_err(cannot("sync", it)))
    }

    /// Makes files and the names in folders durable.
    fn sync(&self, files: &[Staged], folders: BTreeSet<&Path>) -> Result<()> {
        if let Some(first) = folders.first()
            && files.len().max(folders.len()) > FEW
            && disk::is_local(first)
        {
            // A rename never leaves its file system, so there is only one.
            return self.disk.sync_volume(first).map_err(cannot("sync", first));
        }
        // What is missing is either found out by `complete`, or was taken by a consumer.
        for Staged { path, .. } in files {
            if_present(self.disk.sync_file(path)).map_err(cannot("sync", path))?;
        }
        for folder in folders {
            if_present(self.disk.sync_folder(folder)).map_err(cannot("sync", folder))?;
        }
        Ok(())
    }

    /// Gives outcomes in the order of `all`, and on an ordered port none after a failure.
    fn show(&self, all: &[Staged], attempt: Attempt) -> Result<Vec<Outcome>> {
        let mut outcomes = BTreeMap::new();
        // Appending costs syncs, which the messages for one file share.
        let mut order: Vec<_> = all.iter().enumerate().collect();
        if self.mode == Mode::Append && !attempt.is_ordered {
            order.sort_by_key(|(_, staged)| &staged.target);
        }
        let share = |a: &Staged, b: &Staged| {
            a.mode == Mode::Append && b.mode == Mode::Append && a.target == b.target
        };
        for run in order.chunk_by(|a, b| share(a.1, b.1)) {
            let (first, earlier) = (run[0].1, outcomes.len());
            if first.mode == Mode::Append {
                let staged: Vec<_> = run.iter().map(|(_, staged)| *staged).collect();
                let appended = append::append(&self.disk, &staged, attempt)?;
                outcomes.extend(run.iter().map(|(at, _)| *at).zip(appended));
            } else {
                outcomes.insert(run[0].0, first.rename(&self.disk, attempt.is_repeat)?);
            }
            if attempt.is_ordered && outcomes.range(earlier..).any(|(_, it)| it.is_err()) {
                break;
            }
        }
        Ok(outcomes.into_values().collect())
    }
}

impl Sender for Outbox {
    fn address_kind(&self) -> AddressKind {
        AddressKind::Path
    }

    fn appetite(&self) -> Appetite {
        // One round is mapped and written while another is synced. In the other modes, order shows.
        let cores = crate::parallel::threads_for(0);
        Appetite {
            round: 1_000,
            concurrency: if self.mode == Mode::Create { (cores + 2).min(8) } else { 1 },
        }
    }

    fn sweep(&self, stager: &str) -> Result<()> {
        let own = format!("{HIDDEN}{stager}-");
        for folder in [&self.folder].into_iter().chain(self.prefix.is_dir().then_some(&self.prefix))
        {
            let fail = cannot("list", folder);
            let entries = self.disk.run(Operation::Read(folder), || fs::read_dir(folder));
            // A folder may let files in, and not be listed.
            if entries.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::PermissionDenied) {
                continue;
            }
            for entry in if_present(entries).map_err(fail)?.into_iter().flatten() {
                let name = entry.map_err(fail)?.file_name();
                if name.to_str().is_some_and(|it| it.starts_with(&own) && it.ends_with(SUFFIX)) {
                    let path = folder.join(name);
                    if_present(self.disk.remove(&path)).map_err(cannot("remove", &path))?;
                }
            }
        }
        Ok(())
    }

    fn send(&self, outgoing: &Outgoing<'_>) -> Result<Sent> {
        let target = PathBuf::from(outgoing.address);
        let is_dynamic = folder_of(&target).starts_with(&self.prefix);
        let folder = if is_dynamic { &self.prefix } else { &self.folder };
        let count = self.count.fetch_add(1, Relaxed);
        let path =
            folder.join(format!("{HIDDEN}{}-{}{count:x}{SUFFIX}", outgoing.stager, self.run));
        let is_unique = outgoing.address.to_ascii_lowercase().contains(&outgoing.id.0.to_string());
        let is_shared = outgoing.stager != outgoing.owner;
        let staged = Staged { mode: self.mode, path, target, is_unique, is_shared };
        let ticket = staged.ticket()?;
        let file = self.create(&staged).map_err(cannot("write in", folder))?;
        let written = write(outgoing.message.content(), Blaming(file, folder));
        written.inspect_err(|_| _ = self.disk.remove(&staged.path))?;
        Ok(Sent::Staged(ticket))
    }

    fn secure(&self, tickets: &mut [Ticket]) -> Result<()> {
        let all = tickets.iter().map(Staged::of).collect::<Result<Vec<_>>>()?;
        let folders = folders_of(all.iter().map(|staged| &staged.path));
        for path in witnesses(&all) {
            self.disk.create(&path, Access::Usual).map_err(cannot("write", &path))?;
        }
        if !self.is_anchored.load(Relaxed) {
            self.anchor(&folders)?;
            self.is_anchored.store(!folders.is_empty(), Relaxed);
        }
        self.sync(&all, folders)
    }

    fn complete(&self, tickets: &[Ticket], attempt: Attempt) -> Result<Vec<Result<()>>> {
        let all = tickets.iter().map(Staged::of).collect::<Result<Vec<_>>>()?;
        if attempt.is_repeat {
            for path in witnesses(&all) {
                let help = "the folder must be the same on all hosts. If it is, and was emptied, create that file";
                let action = "tell what another host has delivered, without";
                path.metadata().map_err(|error| cannot(action, &path)(error).with_help(help))?;
            }
            self.anchor(&folders_of(all.iter().map(|staged| &staged.target)))?;
        }
        let mut outcomes = self.show(&all, attempt)?;
        // A power cut may have undone a rename and kept a later one, which must not be sent again.
        for later in all[outcomes.len()..].iter().filter(|_| attempt.is_repeat) {
            if !later.exists()? {
                let unknown = || Error::new(ErrorKind::Io, "deliveries are out of order");
                return Err(outcomes.pop().and_then(Result::err).unwrap_or_else(unknown));
            }
        }
        let shown = || all.iter().zip(&outcomes).filter(|it| it.1.is_ok()).map(|it| it.0);
        let paths = shown().map(|staged| &staged.path).chain(shown().map(|staged| &staged.target));
        self.sync(&[], folders_of(paths))?;
        Ok(outcomes)
    }

    fn abandon(&self, ticket: &Ticket) {
        _ = Staged::of(ticket).map(|staged| self.disk.remove(&staged.path));
    }

    fn forget(&self, tickets: &[Ticket]) {
        let is_shared = |ticket| Staged::of(ticket).is_ok_and(|own| own.is_shared);
        if tickets.first().is_some_and(is_shared) {
            let all: Vec<_> = tickets.iter().flat_map(Staged::of).collect();
            witnesses(&all).iter().for_each(|path| _ = self.disk.remove(path));
        }
    }
}

/// What is to be appended is read again, or becomes the file if that is taken meanwhile.
#[cfg(unix)]
fn keep_usable(file: &fs::File) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let mode = file.metadata()?.permissions().mode();
    file.set_permissions(PermissionsExt::from_mode(mode | 0o600))
}

fn folders_of<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<&'a Path> {
    let mut folders: Vec<_> = paths.map(|path| folder_of(path)).collect();
    // Most are alike, and bytes compare faster than paths.
    folders.dedup_by_key(|folder| folder.as_os_str());
    folders.into_iter().collect()
}

fn write(content: &Content, mut file: Blaming<'_>) -> Result<()> {
    if let Some(bytes) = content.as_bytes() {
        return Ok(file.write_all(bytes)?);
    }
    let mut buffer = Stretches { pending: Vec::with_capacity(4 << 10), file };
    content.write_to(&mut buffer)?;
    Ok(buffer.flush()?)
}

/// Unlike `BufWriter` it writes whole, aligned stretches, for which the page cache uses large pages.
struct Stretches<W> {
    pending: Vec<u8>,
    file: W,
}

impl<W: Write> Write for Stretches<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const STRETCH: usize = 256 << 10;
        if self.pending.len() == STRETCH {
            self.flush()?;
        }
        let piece = &bytes[..bytes.len().min(STRETCH - self.pending.len())];
        self.pending.extend_from_slice(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.pending).map(|()| self.pending.clear())
    }
}

/// Names the folder in its errors, which tells them from those of the content.
struct Blaming<'a>(Appender, &'a Path);

impl Write for Blaming<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(bytes).map_err(cannot("write in", self.1))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
