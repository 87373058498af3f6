//! Taking mail from a POP3 mailbox: a session retrieves a group, commits it, and then deletes it.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustls::ClientConfig;
use xxhash_rust::xxh3::Xxh3;

use super::Security;
use super::parts::{self, Opener};
use super::pop3::Session;
use crate::adapter::remote::{Server, listen};
use crate::adapter::{Address, Arrival, Identity, Intake, Receiver, Running, Settings, tls};
use crate::content::Spool;
use crate::error::{Error, Result};
use crate::parallel::lock;

const GROUP_MAILS: usize = 1_000;
const GROUP_BYTES: usize = 16 << 20;
/// After this a group takes no further mail, so that a stop is not kept waiting.
const GROUP_TIME: Duration = Duration::from_secs(5);

pub(super) struct Pop3Receiver(Arc<Mailbox>);

struct Mailbox {
    server: Server,
    security: Security,
    tls: Option<Arc<ClientConfig>>,
    opener: Opener,
    poll: Duration,
    keeps: bool,
    /// The ids of kept mails that need not be retrieved again.
    known: Mutex<HashSet<String>>,
}

/// How many mails a session took, and how many it left for the next.
struct Tally {
    taken: usize,
    left: usize,
}

impl Pop3Receiver {
    pub fn new(from: &Address, settings: &Settings<'_>) -> Result<Self> {
        let (server, security) = super::server("from", from, settings, (110, 995))?;
        if server.user.is_none() {
            let error = Error::usage("a mailbox needs a `user` and a `password`");
            return Err(settings.blame("from", error));
        }
        Ok(Self(Arc::new(Mailbox {
            server,
            security,
            tls: (security != Security::Never).then(|| tls::client(settings)).transpose()?,
            opener: Opener::read(from, settings)?,
            poll: settings.time_limit("poll", Duration::from_secs(60))?,
            keeps: settings.flag("keep")?.unwrap_or(false),
            known: Mutex::default(),
        })))
    }
}

impl Receiver for Pop3Receiver {
    fn properties(&self) -> Vec<String> {
        parts::PROMOTED.map(str::to_owned).into()
    }

    fn start(&self, intake: Arc<dyn Intake>) -> Result<Running> {
        let mailbox = Arc::clone(&self.0);
        listen(intake, move |intake, (): &mut ()| {
            Ok(if mailbox.take(intake)?.left > 0 { Duration::ZERO } else { mailbox.poll })
        })
    }

    fn take_once(&self, intake: &dyn Intake) -> Result<()> {
        // What comes later is for the next run, or a busy mailbox would never let this one end.
        let mut wanted = usize::MAX;
        while wanted > 0 && intake.pause().is_none() {
            let Tally { taken, left } = self.0.take(intake)?;
            wanted = wanted.saturating_sub(taken).min(left);
        }
        Ok(())
    }
}

impl Mailbox {
    fn take(&self, intake: &dyn Intake) -> Result<Tally> {
        let failed = |error| self.failure(error);
        let session = Session::open(&self.server, self.security, self.tls.as_ref());
        let mut session =
            session.map_err(|error| self.server.failure("log in to the mailbox", error))?;
        let mut known = lock(&self.known);
        let (old, mut new): (Vec<_>, Vec<_>) =
            session.list().map_err(failed)?.into_iter().partition(|(_, id)| known.contains(id));
        *known = old.into_iter().map(|(_, id)| id).collect();

        let (mut arrivals, mut bytes, began) = (Vec::new(), 0, Instant::now());
        let (mut rest, mut refusal) = (std::mem::take(&mut new).into_iter(), None);
        for (number, id) in rest.by_ref() {
            // One that the server will not give must not hold back the others.
            match session.retrieve(number).map_err(failed)? {
                Err(error) => refusal = refusal.or(Some(failed(error))),
                Ok(()) => {
                    arrivals.push(self.read(&mut session, &id, intake, &mut bytes)?);
                    new.push((number, id));
                }
            }
            if new.len() == GROUP_MAILS || bytes > GROUP_BYTES || began.elapsed() > GROUP_TIME {
                break;
            }
        }
        let tally = Tally { taken: arrivals.len(), left: rest.len() };
        let outcome = refusal.filter(|_| tally.left == 0).map_or(Ok(tally), Err);
        let identities = arrivals.iter().filter_map(|arrival| arrival.identity.as_ref());
        let keys: Vec<_> = identities.map(|identity| identity.key.clone()).collect();
        if !arrivals.is_empty() {
            intake.receive(arrivals)?;
        }
        if self.keeps || new.is_empty() {
            known.extend(new.into_iter().map(|(_, id)| id));
            return session.quit().map_err(failed).and(outcome);
        }
        new.iter().try_for_each(|(number, _)| session.delete(*number)).map_err(failed)?;
        session.quit().map_err(failed)?;
        intake.forget(&keys).and(outcome)
    }

    /// Adds the mail's size to `bytes`.
    fn read(
        &self,
        session: &mut Session,
        id: &str,
        intake: &dyn Intake,
        bytes: &mut usize,
    ) -> Result<Arrival> {
        let (mut spool, mut digest) = (Spool::in_folder(intake.temp_dir()), Xxh3::new());
        let mut is_past_headers = false;
        let retrieved = session.lines(&mut |line| {
            // A server may use an id again, and may add a header to a mail that has been read.
            is_past_headers |= line == b"\r\n";
            digest.update(if is_past_headers { line } else { &[] });
            *bytes += line.len();
            spool.write_all(line)
        });
        retrieved.map_err(|error| self.failure(error))?;
        let Server { host, user, .. } = &self.server;
        let user = user.as_deref().unwrap_or_default();
        let key = format!("pop3/{user}@{host}/{id}/{:032x}", digest.digest128());
        let identity = Some(Identity { key, fingerprint: 0, lifetime: None });
        Ok(Arrival { identity, ..self.opener.open(spool.finish()?)? })
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::carried_by(error).unwrap_or_else(|error| self.server.failure("take mail", error))
    }
}
