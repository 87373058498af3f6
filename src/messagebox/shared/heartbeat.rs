//! Keeps a lease, takes a new one when it is lost, and ends those that others have let expire.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use super::Client;
use super::shifts::Ended;
use super::standing::{DEPARTURE, LEFTOVERS, Standing};
use crate::error::{Error, Result};
use crate::messagebox::database::{Database, Record, values};
use crate::messagebox::lease::Lease;
use crate::messagebox::vault::Vault;
use crate::messagebox::{Time, now};
use crate::parallel::lock;

const BEATS_PER_TERM: u32 = 5;
/// The least time between two beats, and the most while something is away.
const HASTE: Duration = Duration::from_millis(200);
/// In milliseconds. Due times and timeouts go by the hosts' clocks.
const MOST_SKEW: Time = 1000;
const BETWEEN_SWEEPS: Duration = Duration::from_secs(3600);

/// Dropping it gives the lease up.
pub(super) struct Heartbeat {
    /// The shifts whose ends the database has yet to be told.
    pub ended: Arc<Mutex<Vec<Ended>>>,
    /// The threads end when these are gone.
    bells: Option<Arc<[SyncSender<()>; 2]>>,
    thread: Option<JoinHandle<()>>,
}

struct Heart {
    standing: Arc<Standing>,
    database: Database,
    ended: Arc<Mutex<Vec<Ended>>>,
    started: Time,
    swept: Instant,
    /// What the log has been told.
    differs: bool,
    is_skewed: bool,
}

impl Heartbeat {
    /// Returns with a lease. It is given up while `bodies` stay away, so that other hosts take over.
    pub fn start(
        standing: &Arc<Standing>,
        client: &dyn Client,
        bodies: Option<&Arc<dyn Vault>>,
    ) -> Result<Self> {
        let mut heart = Heart {
            standing: Arc::clone(standing),
            database: Database { engine: client.listener() },
            ended: Arc::default(),
            started: now(),
            swept: Instant::now(),
            differs: false,
            is_skewed: false,
        };
        heart.beat()?;
        let ((first, beats), (second, looks)) = (mpsc::sync_channel(1), mpsc::sync_channel(1));
        let (bells, ended) = (Arc::new([first, second]), Arc::clone(&heart.ended));
        let weak: Weak<_> = Arc::downgrade(&bells);
        let ring = move || {
            weak.upgrade().iter().flat_map(|all| all.iter()).for_each(|own| _ = own.try_send(()))
        };
        _ = standing.alarm.set(Box::new(ring));
        let unstarted = |error| Error::io("start a thread", error);
        if let Some(vault) = bodies.cloned() {
            let standing = Arc::clone(standing);
            // On a share that hangs it never ends, so it has a thread that nobody waits for.
            let look = move || repeat(&looks, standing.term, || standing.probe(&*vault).is_ok());
            Builder::new().name("xsluice-bodies".into()).spawn(look).map_err(unstarted)?;
        }
        let thread = Builder::new().name("xsluice-lease".into()).spawn(move || heart.run(&beats));
        Ok(Self { ended, bells: Some(bells), thread: Some(thread.map_err(unstarted)?) })
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        self.bells = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}

/// `act` says whether all is well.
fn repeat(bell: &Receiver<()>, term: Duration, mut act: impl FnMut() -> bool) {
    let (mut last, mut is_well) = (Instant::now(), true);
    loop {
        let pause = if is_well { term / BEATS_PER_TERM } else { HASTE };
        let mut heard = bell.recv_timeout(pause.saturating_sub(last.elapsed()));
        while heard.is_ok() {
            heard = bell.recv_timeout(HASTE.saturating_sub(last.elapsed()));
        }
        if heard == Err(RecvTimeoutError::Disconnected) {
            return;
        }
        last = Instant::now();
        is_well = act();
    }
}

impl Heart {
    fn run(mut self, bell: &Receiver<()>) {
        let (standing, mut mishaps) = (Arc::clone(&self.standing), 0);
        repeat(bell, standing.term, || {
            let fault = self.beat().err().map(|error| error.message().to_owned());
            let old = std::mem::replace(&mut *lock(&standing.database_fault), fault.clone());
            // A commit whose answer was lost has woken nobody here.
            let has_had_mishap = std::mem::replace(&mut mishaps, standing.mishaps()) != mishaps;
            if old.is_some() != fault.is_some() || has_had_mishap && standing.outage().is_none() {
                standing.assume_anything();
            }
            standing.outage().is_none()
        });
        if lock(&standing.database_fault).is_none() {
            _ = self.resign();
        }
    }

    fn beat(&mut self) -> Result<()> {
        let standing = Arc::clone(&self.standing);
        let is_able = !standing.has_lost_bodies();
        let lease = standing.lease().ok().filter(|_| is_able);
        if !lease.map_or(Ok(false), |own| self.renew(&own))? {
            let old = lock(&standing.lease).take();
            if let Some(old) = old {
                old.give_up();
                tracing::warn!("the lease on the store is lost, and other hosts take over");
                standing.assume_anything();
            }
            self.resign()?;
            if is_able {
                self.register()?;
            }
        }
        while let Some(ended) = { lock(&self.ended).pop() } {
            ended.record(&self.database).inspect_err(|_| lock(&self.ended).push(ended.clone()))?;
        }
        self.call_for_sweeps()
    }

    fn call_for_sweeps(&mut self) -> Result<()> {
        // All must look, since only a file's writer knows that no commit is to come for it.
        if self.standing.take_old_trouble() {
            self.database.execute("SELECT pg_notify(current_schema(), ?1)", values![LEFTOVERS])?;
        }
        if self.swept.elapsed() > BETWEEN_SWEEPS {
            self.swept = Instant::now();
            self.standing.hear(DEPARTURE);
        }
        Ok(())
    }

    fn register(&mut self) -> Result<()> {
        let Standing { term, caller, badge, .. } = &*self.standing;
        let (badge, began) = (lock(badge).clone(), Instant::now());
        let sql = "INSERT INTO leases (expires, caller, name, machine, pid, started)
                   VALUES (clock() + ?1, ?2, ?3, ?4, ?5, ?6) RETURNING id";
        let (name, machine) = badge.map(|own| (own.name, own.machine)).unzip();
        let (millis, pid) = (term.as_millis() as u64, std::process::id());
        let id =
            self.database.value(sql, values![millis, caller, name, machine, pid, self.started])?;
        let lease = Arc::new(Lease::new(id.unwrap_or_default(), began, *term));
        if !self.renew(&lease)? {
            lease.give_up();
        }
        *lock(&self.standing.lease) = Some(lease);
        self.standing.assume_anything();
        Ok(())
    }

    /// Returns whether it was still held.
    fn renew(&mut self, lease: &Lease) -> Result<bool> {
        let sql = "UPDATE leases SET expires = clock() + ?2, digest = ?3 WHERE id = ?1 AND expires > clock()
                   RETURNING clock(), EXISTS (SELECT FROM leases WHERE expires <= clock()),
                   EXISTS (SELECT FROM leases WHERE id <> ?1 AND digest <> ?3 AND expires > clock())";
        let digest = lock(&self.standing.badge).as_ref().map(|own| own.digest.clone());
        let (term, began, before) = (self.standing.term, Instant::now(), now());
        let read = |record: Record<'_>| Ok((record.get(0)?, record.get(1)?, record.get(2)?));
        let found =
            self.database.one(sql, values![lease.id, term.as_millis() as u64, digest], read)?;
        let Some((clock, has_expired, differs)) = found else { return Ok(false) };
        lease.extend_to(began + term);
        if std::mem::replace(&mut self.differs, differs) != differs {
            match differs {
                true => {
                    tracing::warn!("another host's app.toml differs: `xsluice hosts` lists them")
                }
                false => tracing::info!("all hosts have the same app.toml again"),
            }
        }
        let is_skewed = !(before - MOST_SKEW..now() + MOST_SKEW).contains(&clock);
        if !std::mem::replace(&mut self.is_skewed, is_skewed) && is_skewed {
            tracing::warn!(milliseconds = before - clock, "this clock is not the database's");
        }
        if has_expired {
            self.evict()?;
        }
        Ok(true)
    }

    fn resign(&self) -> Result<()> {
        let sql = "UPDATE leases SET expires = 0 WHERE caller = ?1";
        self.database.execute(sql, values![self.standing.caller])?;
        self.evict()
    }

    /// A commit that is under way locks its lease's row, so a row goes only after its last commit.
    fn evict(&self) -> Result<()> {
        let sql = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_user
                   AND application_name IN (SELECT caller FROM leases WHERE expires BETWEEN 1 AND clock() AND caller <> ?1)";
        self.database.execute(sql, values![self.standing.caller])?;
        let sql = "WITH gone AS (DELETE FROM leases WHERE id IN
                       (SELECT id FROM leases WHERE expires <= clock() FOR UPDATE SKIP LOCKED) RETURNING digest)
                   SELECT pg_notify(current_schema(), ?1) FROM gone WHERE digest IS NOT NULL";
        self.database.execute(sql, values![DEPARTURE])
    }
}
