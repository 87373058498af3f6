//! Files over an SSH connection, with many requests in flight.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use russh::client::Handle;
use russh_sftp::client::error::Error as SftpError;
use russh_sftp::client::rawsession::PendingWrite;
use russh_sftp::client::{Config, RawSftpSession};
use russh_sftp::extensions::{FSYNC, LIMITS, POSIX_RENAME};
use russh_sftp::protocol::{FileAttributes, OpenFlags, SftpHandle, StatusCode};

use super::login::Guard;
use crate::adapter::remote::folder::{
    Delivery, Done, Facts, Fault, Piped, Session, Upload, Wanted, refusal,
};
use crate::adapter::remote::runtime;
use crate::files::kept_mode;

/// The size of a request that every server takes, and the most that is asked of any.
const USUAL: u64 = 32 << 10;
const LARGEST: u64 = 255 << 10;
/// How many bytes are under way at once.
const IN_FLIGHT: u64 = 4 << 20;
const CREATE: OpenFlags = OpenFlags::WRITE.union(OpenFlags::CREATE).union(OpenFlags::TRUNCATE);

pub(super) struct Sftp {
    _ssh: Handle<Guard>,
    raw: Arc<RawSftpSession>,
    read_size: u64,
    write_size: u64,
    can_sync: bool,
    can_replace: bool,
}

impl From<SftpError> for Fault {
    fn from(error: SftpError) -> Self {
        match error {
            SftpError::Status(it) if it.error_message.is_empty() => {
                Self::Refused(it.status_code.to_string())
            }
            SftpError::Status(it) => Self::Refused(it.error_message),
            SftpError::Timeout => Self::broken("the server does not answer"),
            SftpError::UnexpectedBehavior(_) => Self::broken("the connection is lost"),
            other => Self::broken(other),
        }
    }
}

/// Turns one status into `None`.
fn unless<T>(code: StatusCode, result: Result<T, SftpError>) -> Done<Option<T>> {
    match result {
        Err(SftpError::Status(status)) if status.status_code == code => Ok(None),
        other => Ok(Some(other?)),
    }
}

fn wait<T>(request: impl Future<Output = Result<T, SftpError>>) -> Done<T> {
    Ok(runtime().block_on(request)?)
}

fn facts_of(about: &FileAttributes) -> Option<Facts> {
    let modified = UNIX_EPOCH + Duration::from_secs(about.mtime.unwrap_or(0).into());
    // Some servers give permissions without a type.
    let is_file = about.file_type().is_file() || about.permissions.unwrap_or(0) >> 12 == 0;
    is_file.then_some(Facts { size: about.size?, modified, version: 0 })
}

fn named(folder: &str) -> &str {
    match folder {
        "" => ".",
        "/" => folder,
        _ => folder.trim_end_matches('/'),
    }
}

impl Sftp {
    pub async fn start(ssh: Handle<Guard>, timeout: Duration) -> Done<Self> {
        let channel = ssh.channel_open_session().await?;
        channel.request_subsystem(true, "sftp").await?;
        let config = Config { request_timeout_secs: timeout.as_secs().max(1), ..Config::default() };
        let raw = RawSftpSession::new_with_config(channel.into_stream(), config);
        let offers = raw.init().await?.extensions;
        let mut sizes = [USUAL; 2];
        if offers.contains_key(LIMITS) {
            let limits = raw.limits().await?;
            let size = |most: u64| if most == 0 { USUAL } else { most.min(LARGEST) };
            sizes = [limits.max_read_len, limits.max_write_len].map(size);
        }
        Ok(Self {
            _ssh: ssh,
            raw: Arc::new(raw),
            read_size: sizes[0],
            write_size: sizes[1],
            can_sync: offers.contains_key(FSYNC),
            can_replace: offers.contains_key(POSIX_RENAME),
        })
    }

    fn open(&self, path: &str, flags: OpenFlags) -> Done<SftpHandle> {
        Ok(wait(self.raw.open(path, flags, FileAttributes::empty()))?.handle)
    }

    /// Creates a file with the owner, group and permissions of `target`, as far as the server lets it.
    fn create_like(&self, path: &str, target: &str) -> Done<SftpHandle> {
        let old = refusal(wait(self.raw.stat(target)))?.ok().map(|it| it.attrs);
        let Some(FileAttributes { permissions: Some(mode), uid, gid, .. }) =
            old.filter(|it| facts_of(it).is_some())
        else {
            return self.open(path, CREATE);
        };
        let with_mode = |has_owner, has_group| FileAttributes {
            permissions: Some(kept_mode(mode, has_owner, has_group)),
            ..FileAttributes::empty()
        };
        let file = wait(self.raw.open(path, CREATE, with_mode(false, false)))?.handle;
        let set = |new| refusal(wait(self.raw.fsetstat(file.clone(), new))).map(|it| it.is_ok());
        let give_to = |uid: Option<u32>| match uid.and(gid) {
            Some(_) => set(FileAttributes { uid, gid, ..FileAttributes::empty() }),
            None => Ok(false),
        };
        let own = refusal(wait(self.raw.fstat(file.clone())))?.ok().map(|it| it.attrs);
        let (own_uid, own_gid) = own.map_or((None, None), |it| (it.uid, it.gid));
        let has_owner = (own_uid, own_gid) == (uid, gid) || give_to(uid)?;
        let has_group = has_owner || own_gid == gid || give_to(own_uid)?;
        // The server's umask has had its say at the opening.
        set(with_mode(has_owner, has_group)).map(|_| file)
    }
}

/// A server may give less than was asked for. This does so only at the file's end.
async fn read_range(raw: Arc<RawSftpSession>, file: SftpHandle, from: u64, to: u64) -> Done<Bytes> {
    let (mut bytes, length) = (Vec::new(), (to - from) as usize);
    while bytes.len() < length {
        let read = raw.read(file.clone(), from + bytes.len() as u64, (length - bytes.len()) as u32);
        match unless(StatusCode::Eof, read.await)?.filter(|it| !it.data.is_empty()) {
            Some(piece) if bytes.is_empty() => bytes = piece.data,
            Some(piece) => bytes.extend(piece.data),
            None => return Err(Fault::broken("it ends before its listed size")),
        }
    }
    Ok(bytes.into())
}

impl Session for Sftp {
    fn is_alive(&mut self) -> bool {
        !matches!(wait(self.raw.realpath(".")), Err(Fault::Broken(_)))
    }

    fn list(
        &mut self,
        folder: &str,
        wanted: Wanted<'_>,
        each: &mut dyn FnMut(&str, Facts),
    ) -> Done {
        let handle = wait(self.raw.opendir(named(folder)))?.handle;
        let next = || unless(StatusCode::Eof, runtime().block_on(self.raw.readdir(handle.clone())));
        let mut pages = std::iter::from_fn(|| next().transpose());
        let listed = pages.try_for_each(|page| -> Done {
            for file in page?.files {
                let name = file.filename.to_string();
                if let Some(facts) = facts_of(&file.attrs).filter(|_| (wanted.matches)(&name)) {
                    each(&name, facts);
                }
            }
            Ok(())
        });
        wait(self.raw.close(handle)).and(listed)
    }

    fn facts(&mut self, path: &str) -> Done<Option<Facts>> {
        let about = unless(StatusCode::NoSuchFile, runtime().block_on(self.raw.lstat(path)))?;
        Ok(about.and_then(|about| facts_of(&about.attrs)))
    }

    fn read(&mut self, path: &str, size: u64) -> Done<Box<dyn Read + Send>> {
        let (file, step) = (self.open(path, OpenFlags::READ)?, self.read_size);
        let (raw, last) = (Arc::clone(&self.raw), (Arc::clone(&self.raw), file.clone()));
        let pieces = stream::iter((0..size).step_by(step as usize))
            .map(move |at| read_range(Arc::clone(&raw), file.clone(), at, size.min(at + step)))
            .buffered((IN_FLIGHT / step).min(128) as usize);
        let close = async move { Ok(last.0.close(last.1).await.map(|_| Bytes::new())?) };
        Ok(Box::new(Piped::new(pieces.chain(stream::once(close)))))
    }

    fn create(&mut self, path: &str, delivery: &Delivery<'_>) -> Done<Box<dyn Upload>> {
        let file = match delivery.replaces {
            true => self.create_like(path, delivery.target)?,
            false => self.open(path, CREATE)?,
        };
        Ok(Box::new(Writing {
            file,
            raw: Arc::clone(&self.raw),
            step: self.write_size as usize,
            syncs: self.can_sync,
            offset: 0,
            pending: VecDeque::new(),
        }))
    }

    fn remove(&mut self, path: &str) -> Done {
        unless(StatusCode::NoSuchFile, runtime().block_on(self.raw.remove(path))).map(drop)
    }

    fn rename(&mut self, from: &str, to: &str, replaces: bool) -> Done {
        if replaces && self.can_replace {
            return wait(self.raw.posix_rename(from, to)).map(drop);
        }
        // The protocol forbids a rename onto a file, but not every server heeds that.
        if !replaces && matches!(self.facts(to), Ok(Some(_))) {
            return Err(Fault::exists());
        }
        wait(self.raw.rename(from, to)).map(drop)
    }

    fn has_folder(&mut self, folder: &str) -> Done<bool> {
        match wait(self.raw.stat(named(folder))) {
            Err(Fault::Refused(_)) => Ok(false),
            other => other.map(|_| true),
        }
    }

    fn make_folder(&mut self, folder: &str) -> Done {
        wait(self.raw.mkdir(named(folder), FileAttributes::empty())).map(drop)
    }
}

struct Writing {
    raw: Arc<RawSftpSession>,
    file: SftpHandle,
    step: usize,
    syncs: bool,
    offset: u64,
    /// With the offsets that they start at.
    pending: VecDeque<(u64, PendingWrite)>,
}

impl Writing {
    /// Waits until no more than so many bytes are unconfirmed.
    fn drain(&mut self, most: u64) -> Done {
        while self.pending.front().is_some_and(|(start, _)| self.offset - start > most) {
            self.pending.pop_front().map(|(_, write)| wait(write)).transpose()?;
        }
        Ok(())
    }
}

impl Upload for Writing {
    fn write(&mut self, bytes: &[u8]) -> Done {
        for piece in bytes.chunks(self.step) {
            self.drain(IN_FLIGHT)?;
            let write = self.raw.write_nowait(&self.file, self.offset, piece)?;
            self.pending.push_back((self.offset, write));
            self.offset += piece.len() as u64;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Done {
        let mut written = self.drain(0);
        if self.syncs && written.is_ok() {
            let synced = runtime().block_on(self.raw.fsync(self.file.clone()));
            written = unless(StatusCode::OpUnsupported, synced).map(drop);
        }
        if matches!(written, Err(Fault::Broken(_))) {
            return written;
        }
        wait(self.raw.close(self.file.clone())).and(written)
    }
}
