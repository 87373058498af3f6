//! Operations on folders that other programs use too.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::path::Path;

use super::{Appender, Disk, Operation};

impl Disk {
    /// Fails with `AlreadyExists` rather than replace anything.
    pub fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.run(Operation::Rename(from, to), || rename_or(from, to, rename_by_link))
    }

    /// The same for a name that nobody else can be about to take. It is one step everywhere.
    pub fn rename_unrivalled(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.run(Operation::Rename(from, to), || rename_or(from, to, rename_after_a_look))
    }

    pub fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.run(Operation::Link(from, to), || fs::hard_link(from, to))
    }

    /// Opens a file to read and to append to, and makes it if there is none.
    pub fn open_or_create(&self, path: &Path) -> io::Result<Appender> {
        let mut options = OpenOptions::new();
        options.read(true).append(true).create(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NOFOLLOW);
        let file = self.run(Operation::Create(path), || options.open(path))?;
        Ok(Appender { disk: self.clone(), path: path.to_owned(), file })
    }

    /// Opens what was listed as a plain file, and may be a link or a pipe by now.
    pub fn open_plain(&self, path: &Path) -> io::Result<File> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            libc::O_NOFOLLOW | libc::O_NONBLOCK,
        );
        self.run(Operation::Read(path), || options.read(true).open(path))
    }

    pub fn sync_file(&self, path: &Path) -> io::Result<()> {
        let open = || OpenOptions::new().read(true).write(cfg!(windows)).open(path);
        self.run(Operation::SyncFile(path), || open()?.sync_data())
    }

    /// Makes a folder's own name durable, and those above it. Whoever made them may have been killed
    /// before it could.
    pub fn sync_above(&self, folder: &Path) -> io::Result<()> {
        use io::ErrorKind::*;
        std::path::absolute(folder)?.ancestors().skip(1).try_for_each(|above| {
            self.sync_folder(above).or_else(|error| match error.kind() {
                // No folder of ours is in such a place.
                NotFound | NotADirectory | PermissionDenied | ReadOnlyFilesystem => Ok(()),
                InvalidInput | Unsupported => Ok(()),
                _ => Err(error),
            })
        })
    }

    /// Syncs everything on the folder's file system, if that [is local](is_local).
    pub fn sync_volume(&self, folder: &Path) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        let sync = || Ok(rustix::fs::syncfs(File::open(folder)?)?);
        #[cfg(not(target_os = "linux"))]
        let sync = || Err(io::ErrorKind::Unsupported.into());
        self.run(Operation::SyncVolume(folder), sync)
    }
}

impl Appender {
    pub fn file(&self) -> &File {
        &self.file
    }
}

/// `fallback` is for a file system, such as NFS, that can only rename over what is there.
fn rename_or(
    from: &Path,
    to: &Path,
    fallback: fn(&Path, &Path) -> io::Result<()>,
) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            renamed => return Ok(renamed?),
        }
    }
    fallback(from, to)
}

fn rename_after_a_look(from: &Path, to: &Path) -> io::Result<()> {
    match to.symlink_metadata() {
        Ok(_) => Err(io::ErrorKind::AlreadyExists.into()),
        Err(_) => fs::rename(from, to),
    }
}

fn rename_by_link(from: &Path, to: &Path) -> io::Result<()> {
    // A second name means that a crash came between these two steps.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(&from.symlink_metadata()?) > 1 {
        return fs::remove_file(from);
    }
    match fs::hard_link(from, to) {
        Ok(()) => _ = fs::remove_file(from),
        // The name is taken, or there are no links either.
        Err(_) => rename_after_a_look(from, to)?,
    }
    Ok(())
}

/// Whether this kernel alone keeps the path's file system. Only then does it know of every writer,
/// and does `syncfs` reach the disk.
pub(crate) fn is_local(path: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        // NFS, CIFS, SMB2, FUSE, 9P and Ceph.
        const REMOTE: [u32; 6] = [0x6969, 0xFF534D42, 0xFE534D42, 0x65735546, 0x01021997, 0xC36400];
        rustix::fs::statfs(path).is_ok_and(|about| !REMOTE.contains(&(about.f_type as u32)))
    }
    #[cfg(not(target_os = "linux"))]
    {
        let _ = path;
        false
    }
}

/// Tells a file from another that has taken its name.
pub(crate) fn identity(about: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(about);
    #[cfg(not(unix))]
    (about.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()))
        .map_or(0, |age| age.as_nanos() as u64)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn neither_fallback_replaces_anything() -> io::Result<()> {
        for rename in [rename_by_link, rename_after_a_look] {
            let folder = tempfile::tempdir()?;
            let [a, b, c, dangling] = ["a", "b", "c", "d"].map(|name| folder.path().join(name));
            fs::write(&a, "a").and(fs::write(&b, "b"))?;
            std::os::unix::fs::symlink("nowhere", &dangling)?;
            for taken in [&b, &dangling] {
                assert_eq!(rename(&a, taken).unwrap_err().kind(), io::ErrorKind::AlreadyExists);
            }
            rename(&a, &c)?;
            assert_eq!((a.exists(), fs::read(&b)?, fs::read(&c)?), (false, "b".into(), "a".into()));
        }
        Ok(())
    }

    #[test]
    fn a_rename_by_link_that_broke_off_happens_once() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let [a, b, taken] = ["a", "b", "taken"].map(|name| folder.path().join(name));
        fs::write(&a, "a").and(fs::hard_link(&a, taken))?;
        rename_by_link(&a, &b)?;
        assert!(!a.exists() && !b.exists());
        Ok(())
    }
}
