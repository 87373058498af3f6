//! A message in a hidden file, and how it gets its name. The hidden name is never used again, so
//! whether that file exists says whether the message is still to be delivered.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{cannot, if_present, is_missing};
use crate::adapter::Ticket;
use crate::disk::{Access, Disk};
use crate::error::{Error, ErrorKind, Result};

pub(super) const SUFFIX: &str = ".tmp";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Mode {
    Create,
    Append,
    Overwrite,
}

/// What a ticket says.
#[derive(Serialize, Deserialize)]
pub(super) struct Staged {
    pub mode: Mode,
    pub path: PathBuf,
    pub target: PathBuf,
    /// Whether no other message can have the target's name.
    pub is_unique: bool,
    /// Whether another machine may complete it.
    pub is_shared: bool,
}

/// Whether a message was delivered. Where this is inside an `Err`, nobody knows.
pub(super) type Outcome = Result<()>;

impl Staged {
    pub fn of(ticket: &Ticket) -> Result<Self> {
        serde_json::from_str(&ticket.0).map_err(|_| {
            Error::new(ErrorKind::Corrupt, "a delivery was begun by an adapter other than FILE")
        })
    }

    pub fn ticket(&self) -> Result<Ticket> {
        Ok(Ticket(serde_json::to_string(self).map_err(io::Error::from)?))
    }

    pub fn exists(&self) -> Result<bool> {
        let about = if_present(self.path.symlink_metadata());
        Ok(about.map_err(cannot("look at", &self.path))?.is_some())
    }

    /// What it means that the hidden file is missing.
    pub fn missing(&self, is_repeat: bool) -> Result<Outcome> {
        let (folder, target) = (folder_of(&self.path), self.target.display());
        if !is_repeat {
            let message = format!("cannot write {target}: {} was removed", self.path.display());
            return Ok(Err(Error::new(ErrorKind::Io, message)));
        }
        // A share that is not mounted has none of its files.
        folder.metadata().map(|_| Ok(())).map_err(|error| {
            let action =
                format!("tell whether {target} was delivered, without {}", folder.display());
            Error::io(action, error).with_help("if the folder is gone for good, create it again")
        })
    }

    /// Gives it its name, in a folder that is made if need be.
    pub fn rename(&self, disk: &Disk, is_repeat: bool) -> Result<Outcome> {
        let rename = || match self.mode {
            Mode::Overwrite => disk.rename(&self.path, &self.target),
            Mode::Create if self.is_unique => disk.rename_unrivalled(&self.path, &self.target),
            Mode::Create | Mode::Append => disk.rename_new(&self.path, &self.target),
        };
        let Err(mut error) = rename() else { return Ok(Ok(())) };
        if !self.exists()? {
            return self.missing(is_repeat || !is_missing(&error));
        }
        if is_missing(&error) {
            let made = disk.create_folders(folder_of(&self.target), Access::Usual);
            let Err(again) = made.and_then(|()| rename()) else { return Ok(Ok(())) };
            error = again;
        }
        // A server can rename a file and fail to say so.
        if self.exists()? { Ok(Err(self.blame(error))) } else { self.missing(true) }
    }

    pub fn blame(&self, error: io::Error) -> Error {
        match (error.kind(), cannot("write", &self.target)(error)) {
            (io::ErrorKind::AlreadyExists, error) if self.target.is_file() => error.with_help(
                "put %MessageID% in the name, or set `mode` to \"append\" or \"overwrite\"",
            ),
            (io::ErrorKind::InvalidFilename, error) => error.with_kind(ErrorKind::Record),
            (_, error) => error,
        }
    }
}

/// One empty file for each folder, which stays until the round is settled. Where it can be seen, a
/// hidden file that is gone was delivered, and is not merely on another machine's disk.
pub(super) fn witnesses(round: &[Staged]) -> Vec<PathBuf> {
    let mut firsts: Vec<&Path> = Vec::new();
    for Staged { path, .. } in round.iter().filter(|own| own.is_shared) {
        if firsts.iter().all(|own| folder_of(own).as_os_str() != folder_of(path).as_os_str()) {
            firsts.push(path);
        }
    }
    firsts.iter().map(|path| path.with_extension(format!("round{SUFFIX}"))).collect()
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
