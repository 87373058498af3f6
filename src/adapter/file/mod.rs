//! Folders on this machine, or mounted on it.

mod append;
mod inbox;
mod lease;
pub(super) mod mask;
mod outbox;
mod staged;
#[cfg(test)]
mod tests;

use std::io;
use std::path::Path;

use super::{Adapter, Address, Polled, Receiver, Sender, Settings};
use crate::disk::Disk;
use crate::error::{Error, Result};

pub(super) const RECEIVED_FILE_NAME: &str = "FILE.ReceivedFileName";
/// How the names of all the adapter's own files and folders begin.
pub(super) const HIDDEN: &str = ".xsluice-";

/// Takes files from a folder, and puts files in one, each exactly once.
#[derive(Default)]
pub struct FileAdapter {
    disk: Disk,
}

impl FileAdapter {
    pub(crate) fn on(disk: Disk) -> Self {
        Self { disk }
    }
}

impl Adapter for FileAdapter {
    fn name(&self) -> &str {
        "FILE"
    }

    fn schemes(&self) -> &[&str] {
        &["file"]
    }

    fn receiver(&self, from: &Address, settings: &Settings<'_>) -> Result<Box<dyn Receiver>> {
        let inbox = inbox::Inbox::new(from, self.disk.clone());
        let inbox = inbox.map_err(|error| settings.blame("from", error))?;
        Ok(Box::new(Polled::new(inbox, settings)?))
    }

    fn sender(&self, to: &Address, settings: &Settings<'_>) -> Result<Box<dyn Sender>> {
        Ok(Box::new(outbox::Outbox::new(to, settings, self.disk.clone())?))
    }
}

/// For `map_err`. `verb` completes "cannot … PATH".
fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + Copy + 'a {
    move |error| Error::io(format_args!("{verb} {}", path.display()), error)
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Turns the error of a missing file into `None`.
fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| if is_missing(&error) { Ok(None) } else { Err(error) })
}

/// Letters and digits that no other name has.
pub(super) fn random_name() -> String {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    format!("{:016x}", high ^ low)
}

/// Whether [`random_name`] could have given it.
#[cfg(any(feature = "ftp", feature = "s3", feature = "sftp"))]
pub(super) fn is_random_name(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
