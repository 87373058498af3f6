//! The requests that wait for a reply.

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use hashbrown::HashMap;

use super::properties::{ACK_TYPE, REQUEST_TOKEN};
use crate::adapter::{Reply, ReplyTo};
use crate::content::Spool;
use crate::error::{Error, ErrorKind, Result};
use crate::message::Message;
use crate::parallel::lock;

/// By their tokens. A connection does not outlive the process, so they are not stored.
#[derive(Default)]
pub(super) struct Replies(Mutex<HashMap<String, ReplyTo>>);

impl Replies {
    pub fn expect(&self, token: String, reply_to: ReplyTo) {
        lock(&self.0).insert(token, reply_to);
    }

    pub fn withdraw(&self, token: &str) -> Option<ReplyTo> {
        lock(&self.0).remove(token)
    }

    pub fn forget_overdue(&self) {
        let mut waiting = lock(&self.0);
        let now = Instant::now();
        waiting.retain(|_, reply_to| reply_to.deadline > now);
        waiting.shrink_to_fit();
    }

    pub fn is_awaited(&self, token: &str) -> bool {
        lock(&self.0).contains_key(token)
    }

    pub fn send(&self, message: Message, temp_dir: &Path) -> Result<()> {
        // Found now, a map's fault suspends the reply. Later it would only cut the answer short, and
        // the stored body may be gone.
        let mut spool = Spool::in_folder(temp_dir);
        message.content().write_to(&mut spool)?;
        let message = message.with_content(spool.finish()?);
        let reply_to = message.property(REQUEST_TOKEN).and_then(|token| self.withdraw(token));
        let is_fault = message.is_promoted(ACK_TYPE);
        let reply = if is_fault { Reply::Fault(message) } else { Reply::Response(message) };
        // A NACK's message is suspended, so nothing is lost with it.
        if reply_to.is_some_and(|own| (own.send)(reply)) || is_fault {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Record, "the request no longer waits for its reply"))
    }
}
