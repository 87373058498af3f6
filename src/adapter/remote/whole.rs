//! What senders share whose libraries take a message whole, one to a connection at a time.

use std::io::Read;
use std::sync::Mutex;

use crate::adapter::{Appetite, Settings};
use crate::error::{Error, ErrorKind, Result};
use crate::message::Content;
use crate::parallel::lock;

/// The cause of a failure at which the server was silent.
pub(in crate::adapter) const NO_ANSWER: &str = "no answer within `timeout`";
/// Also the most that a crash can make one connection send again.
const ROUND: usize = 64;

/// Connections of the type `C`, and the keys `concurrency` and `max-size`.
pub(in crate::adapter) struct Outlet<C> {
    idle: Mutex<Vec<C>>,
    concurrency: usize,
    max_size: u64,
}

impl<C> Outlet<C> {
    pub fn read(settings: &Settings<'_>) -> Result<Self> {
        if let Some(entry) = settings.peek("dynamic") {
            let error = Error::usage("this transport has one address");
            return Err(entry.blame_key(error.with_help("its other keys may hold placeholders")));
        }
        Ok(Self {
            idle: Mutex::default(),
            concurrency: settings.number("concurrency", 1..=256)?.unwrap_or(1) as usize,
            max_size: settings.size("max-size")?.unwrap_or(64 << 20),
        })
    }

    pub fn appetite(&self) -> Appetite {
        Appetite { round: ROUND, concurrency: self.concurrency }
    }

    /// Appends `content` to `bytes`, unless that makes them too many.
    pub fn load(&self, content: &Content, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        let most = self.max_size;
        content.open()?.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > most {
            let message = format!("the message is too large: `max-size` is {most} bytes");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(bytes)
    }

    /// A connection that was [kept](Self::keep), which may have been closed since.
    pub fn idle(&self) -> Option<C> {
        lock(&self.idle).pop()
    }

    pub fn keep(&self, connection: C) {
        lock(&self.idle).push(connection);
    }
}
