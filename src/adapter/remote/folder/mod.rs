//! Folders on a server: one receiver and one sender, over a thin client for each protocol.
//!
//! A path here is decoded, and has `/` between its segments. A folder's is empty or ends in `/`.

mod download;
mod inbox;
mod outbox;
#[cfg(any(feature = "s3", feature = "sftp"))]
mod piped;
mod pool;

use std::fmt::Display;
use std::io::Read;
use std::time::SystemTime;

pub(crate) use inbox::receiver;
pub(crate) use outbox::sender;
#[cfg(any(feature = "s3", feature = "sftp"))]
pub(crate) use piped::Piped;

use crate::error::Error;

pub(crate) type Done<T = ()> = std::result::Result<T, Fault>;

/// Why a call failed, in words that are the same each time that it fails so.
#[derive(Debug, Clone)]
pub(crate) enum Fault {
    /// The server said no, and did nothing. The session is still good.
    Refused(String),
    /// Nothing is known, and the session is of no more use.
    Broken(String),
}

impl Fault {
    pub fn broken(cause: impl Display) -> Self {
        Self::Broken(cause.to_string())
    }

    pub fn exists() -> Self {
        Self::Refused("it exists, and `mode` is not \"overwrite\"".to_owned())
    }
}

/// What shows that a file has changed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Facts {
    pub size: u64,
    pub modified: SystemTime,
    /// A digest of an ETag, or 0.
    pub version: u64,
}

/// A server and an account.
pub(crate) trait Client: Send + Sync + 'static {
    /// The URL that paths follow, without a secret.
    fn origin(&self) -> String;

    /// The path that the decoded path of a URL stands for.
    fn path<'a>(&self, of_url: &'a str) -> &'a str {
        of_url.strip_prefix('/').unwrap_or(of_url)
    }

    /// Whether a file is unseen until it is whole, and so needs no temporary name.
    fn writes_whole(&self) -> bool {
        false
    }

    /// Whether it refuses a name that is taken in the very step that shows the file.
    fn guards_names(&self) -> bool {
        true
    }

    fn connect(&self) -> Done<Box<dyn Session>>;

    /// As [`Server::failure`](super::Server::failure).
    fn failure(&self, action: &str, cause: &str) -> Error;
}

/// Which names a listing is for.
pub(crate) struct Wanted<'a> {
    pub matches: &'a dyn Fn(&str) -> bool,
    /// Whether they may begin with a dot.
    #[cfg_attr(not(feature = "ftp"), allow(dead_code))]
    pub are_hidden: bool,
}

/// What a client may need to know of a file that it creates.
#[cfg_attr(not(all(feature = "s3", feature = "sftp")), allow(dead_code))]
pub(crate) struct Delivery<'a> {
    /// The same at each attempt, so that a repeat knows its own earlier file.
    pub mark: &'a str,
    pub replaces: bool,
    /// The path that it is meant for, which is another than its own if it is staged.
    pub target: &'a str,
}

/// A connection, which does one thing at a time.
pub(crate) trait Session: Send {
    /// Asked after it has been idle.
    fn is_alive(&mut self) -> bool {
        true
    }

    /// Gives the regular files. It fails if the folder is missing.
    fn list(&mut self, folder: &str, wanted: Wanted<'_>, each: &mut dyn FnMut(&str, Facts))
    -> Done;

    /// `None` if there is no such file.
    fn facts(&mut self, path: &str) -> Done<Option<Facts>>;

    /// Whether [`facts`](Self::facts) can also give `None` for a file that the account may not see.
    fn may_hide_files(&self) -> bool {
        false
    }

    /// The session is not used again until the reader has given its end.
    fn read(&mut self, path: &str, size: u64) -> Done<Box<dyn Read + Send>>;

    fn create(&mut self, path: &str, delivery: &Delivery<'_>) -> Done<Box<dyn Upload>>;

    fn remove(&mut self, path: &str) -> Done;

    /// Leaves a file of another [version](Facts::version), where the server can tell in the same
    /// step. Returns whether it is gone.
    fn remove_version(&mut self, path: &str, version: u64) -> Done<bool> {
        let _ = version;
        self.remove(path).map(|()| true)
    }

    /// Without `replaces`, it fails if `to` exists.
    fn rename(&mut self, from: &str, to: &str, replaces: bool) -> Done {
        let _ = (from, to, replaces);
        Err(Fault::Refused("the server cannot rename".to_owned()))
    }

    fn has_folder(&mut self, folder: &str) -> Done<bool> {
        let _ = folder;
        Ok(true)
    }

    fn make_folder(&mut self, folder: &str) -> Done {
        let _ = folder;
        Ok(())
    }
}

/// A file that is being written.
pub(crate) trait Upload: Send {
    fn write(&mut self, bytes: &[u8]) -> Done;

    /// Returns when the file is as durable as the server can make it.
    fn finish(self: Box<Self>) -> Done;
}

/// A client's own words for a refusal, apart from a fault that leaves nothing known.
pub(crate) fn refusal<T>(done: Done<T>) -> Done<Result<T, String>> {
    match done {
        Err(Fault::Refused(cause)) => Ok(Err(cause)),
        other => other.map(Ok),
    }
}

/// Text that does not decode to UTF-8 stays as it is.
fn decoded(text: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(text).decode_utf8();
    decoded.map_or_else(|_| text.to_owned(), Into::into)
}

/// The path that is written in an address.
fn written_path(client: &dyn Client, of_url: &str) -> crate::error::Result<String> {
    let path = decoded(of_url);
    match path.contains(char::is_control) {
        true => Err(Error::usage("a path cannot hold a control character")),
        false => Ok(client.path(&path).to_owned()),
    }
}
