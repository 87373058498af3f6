//! Sessions that are kept between uses.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::{Client, Done, Fault, Session};
use crate::error::Error;
use crate::parallel::lock;

/// A session that has been idle for so long is tried before it is used.
const IDLE: Duration = Duration::from_millis(500);

pub(super) struct Pool {
    pub client: Box<dyn Client>,
    idle: Mutex<Vec<(Box<dyn Session>, Instant)>>,
}

impl Pool {
    pub fn new(client: impl Client) -> Self {
        Self { client: Box::new(client), idle: Mutex::default() }
    }

    pub fn take(&self) -> Done<Box<dyn Session>> {
        let last = lock(&self.idle).pop();
        if let Some((mut session, since)) = last {
            if since.elapsed() < IDLE || session.is_alive() {
                return Ok(session);
            }
            // The others are older still.
            lock(&self.idle).clear();
        }
        self.client
            .connect()
            .map_err(|(Fault::Refused(cause) | Fault::Broken(cause))| Fault::Broken(cause))
    }

    /// Keeps a session unless its last call has broken it.
    pub fn give_back<T>(&self, session: Box<dyn Session>, last: &Done<T>) {
        match last {
            Err(Fault::Broken(_)) => lock(&self.idle).clear(),
            _ => lock(&self.idle).push((session, Instant::now())),
        }
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut dyn Session) -> Done<T>) -> Done<T> {
        let mut session = self.take()?;
        let done = work(&mut *session);
        self.give_back(session, &done);
        done
    }

    /// `verb` completes "cannot … PATH".
    pub fn failure(&self, verb: &str, path: &str, fault: &Fault) -> Error {
        let (Fault::Refused(cause) | Fault::Broken(cause)) = fault;
        let path = if path.is_empty() { "." } else { path };
        self.client.failure(&format!("{verb} {path}"), cause)
    }
}
