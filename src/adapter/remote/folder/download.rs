//! A remote file as content, which is whole and as it was listed, or fails.

use std::io::{self, Read};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::pool::Pool;
use super::{Done, Facts, Fault, Session};
use crate::adapter::Listed;
use crate::message::Content;
use crate::parallel::lock;

/// So much of a large file is kept, since the host looks at its opening several times.
const HEAD: u64 = 256 << 10;
const CHANGED: &str = "it changed as it was read";

pub(super) fn is_as_listed(file: &Listed, now: &Facts) -> bool {
    let apart = now.modified.duration_since(file.modified).unwrap_or_else(|it| it.duration());
    // A bucket gives fractions of a second only in its listings.
    let slack = Duration::from_secs((file.version != 0).into());
    (now.size, now.version) == (file.size, file.version) && apart <= slack
}

#[derive(Clone)]
pub(super) struct Remote {
    pub pool: Arc<Pool>,
    pub path: String,
    pub file: Listed,
}

impl Remote {
    /// `None` if it has gone or changed. The download of a large file has only begun.
    pub fn content(self) -> Done<Option<Content>> {
        let length = if self.file.is_small() { self.file.size } else { HEAD };
        let (head, download) = match self.begin(length) {
            Ok(begun) => begun,
            Err(fault @ Fault::Refused(_)) => {
                let now = self.pool.with(|session| session.facts(&self.path))?;
                let is_same = now.is_some_and(|now| is_as_listed(&self.file, &now));
                return if is_same { Err(fault) } else { Ok(None) };
            }
            Err(fault) => return Err(fault),
        };
        if self.file.is_small() {
            return Ok(Some(Content::from_bytes(head)));
        }
        let (head, begun) = (Arc::<[u8]>::from(head), Arc::new(Mutex::new(Some(download))));
        Ok(Some(Content::from_reader(move || {
            let rest = Rest { remote: self.clone(), begun: Arc::clone(&begun), download: None };
            Ok(Box::new(io::Cursor::new(Arc::clone(&head)).chain(rest)))
        })))
    }

    fn begin(&self, length: u64) -> Done<(Vec<u8>, Download)> {
        let mut session = self.pool.take()?;
        let reader = match session.read(&self.path, self.file.size) {
            Ok(reader) => reader,
            Err(fault) => {
                self.pool.give_back::<()>(session, &Err(fault.clone()));
                return Err(fault);
            }
        };
        let mut download = Download { reader, session: Some(session), left: self.file.size };
        let (mut head, mut filled) = (vec![0; length as usize], 0);
        loop {
            filled += download.read(self, &mut head[filled..])?;
            if filled == head.len() {
                return Ok((head, download));
            }
        }
    }
}

struct Download {
    reader: Box<dyn Read + Send>,
    /// Until the end has been checked.
    session: Option<Box<dyn Session>>,
    left: u64,
}

impl Download {
    /// The last bytes are given only when the file is known to be whole and unchanged.
    fn read(&mut self, remote: &Remote, into: &mut [u8]) -> Done<usize> {
        let changed = || Fault::Refused(CHANGED.to_owned());
        let (most, mut count) = (self.left.min(into.len() as u64) as usize, 0);
        if most > 0 {
            count = self.reader.read(&mut into[..most]).map_err(Fault::broken)?;
            if count == 0 {
                return Err(Fault::Refused("it ends before its listed size".to_owned()));
            }
            self.left -= count as u64;
        }
        if let Some(mut session) = self.session.take_if(|_| self.left == 0) {
            if self.reader.read(&mut [0]).map_err(Fault::broken)? > 0 {
                return Err(changed());
            }
            let now = session.facts(&remote.path);
            remote.pool.give_back(session, &now);
            now?.filter(|now| is_as_listed(&remote.file, now)).ok_or_else(changed)?;
        }
        Ok(count)
    }
}

/// What follows the head. The first reader to want it goes on with the download that has begun.
struct Rest {
    remote: Remote,
    begun: Arc<Mutex<Option<Download>>>,
    download: Option<Done<Download>>,
}

impl Read for Rest {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let remote = &self.remote;
        let download = self.download.get_or_insert_with(|| {
            let begun = lock(&self.begun).take();
            begun.map_or_else(|| remote.begin(HEAD).map(|(_, download)| download), Ok)
        });
        let read = download.as_mut().map_err(|it| it.clone()).and_then(|it| it.read(remote, into));
        read.map_err(|fault| {
            let error = remote.pool.failure("read", &remote.path, &fault);
            // Whoever reads on must not find an end.
            *download = Err(fault);
            error.into()
        })
    }
}
