//! How one process stands with a shared store: its lease, what is away, and what it has heard.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::Badge;
use crate::error::{Error, ErrorKind, Result};
use crate::messagebox::lease::{Lease, LeaseId, lost_lease};
use crate::messagebox::segments::SegmentId;
use crate::messagebox::vault::Vault;
use crate::parallel::lock;

/// The file that tells a store's bodies from an empty folder, or from another bucket.
const MARKER: &str = "store";
/// A notice is a lease's id and a line for each queue, or else one of these.
const VISIT: &str = "visit";
pub(super) const TURNOVER: &str = "turnover";
pub(super) const DEPARTURE: &str = "departure";
pub(super) const LEFTOVERS: &str = "leftovers";
/// PostgreSQL's limit is 8,000 bytes.
const LONGEST_NOTICE: usize = 7900;

/// What others have done.
pub(crate) enum News<'a> {
    Queue {
        name: &'a str,
        has_grown: bool,
    },
    /// Anything may have changed.
    Unknown,
}

type Audience = Box<dyn Fn(News<'_>) + Send + Sync>;

pub(crate) struct Standing {
    /// Of a lease.
    pub term: Duration,
    /// No other process has it.
    pub caller: String,
    /// An operator has none.
    pub(super) badge: Mutex<Option<Badge>>,
    pub(super) lease: Mutex<Option<Arc<Lease>>>,
    pub(super) database_fault: Mutex<Option<String>>,
    /// When the marker was last seen, and why it was not at the last look.
    bodies: Mutex<(Option<Instant>, Option<String>)>,
    mishaps: AtomicU64,
    last_mishap: Mutex<Option<Instant>>,
    /// The last that may have left a file behind, until a sweep has been called for.
    trouble: Mutex<Option<Instant>>,
    turnovers: AtomicU64,
    has_had_visit: AtomicBool,
    has_changed: AtomicBool,
    pub(super) needs_sweep: AtomicBool,
    audience: OnceLock<Audience>,
    /// Has the heartbeat look at things at once.
    pub(super) alarm: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl Standing {
    pub(super) fn new(term: Duration, badge: Option<Badge>) -> Arc<Self> {
        Arc::new(Self {
            term,
            caller: format!("xsluice {}", uuid::Uuid::new_v4().simple()),
            badge: Mutex::new(badge),
            lease: Mutex::default(),
            database_fault: Mutex::default(),
            bodies: Mutex::default(),
            mishaps: 0.into(),
            last_mishap: Mutex::default(),
            trouble: Mutex::default(),
            turnovers: 0.into(),
            has_had_visit: false.into(),
            has_changed: false.into(),
            needs_sweep: true.into(),
            audience: OnceLock::new(),
            alarm: OnceLock::new(),
        })
    }

    pub fn lease(&self) -> Result<Arc<Lease>> {
        lock(&self.lease).clone().filter(|own| own.is_held()).ok_or_else(lost_lease)
    }

    pub fn outage(&self) -> Option<String> {
        let fault = lock(&self.database_fault).clone().or_else(|| self.bodies_fault());
        fault.or_else(|| self.lease().err().map(|error| error.message().to_owned()))
    }

    pub fn mishaps(&self) -> u64 {
        self.mishaps.load(SeqCst)
    }

    pub fn note_mishap(&self) {
        self.mishaps.fetch_add(1, SeqCst);
        *lock(&self.last_mishap) = Some(Instant::now());
        self.suspect_leftovers();
        self.raise_alarm();
    }

    pub(in crate::messagebox) fn suspect_leftovers(&self) {
        *lock(&self.trouble) = Some(Instant::now());
    }

    /// Whether leftovers were last suspected a whole lease ago. By then late writes have landed.
    pub(super) fn take_old_trouble(&self) -> bool {
        lock(&self.trouble).take_if(|at| at.elapsed() > self.term).is_some()
    }

    pub fn raise_alarm(&self) {
        self.alarm.get().into_iter().for_each(|alarm| alarm());
    }

    /// It grows whenever a post may have become free.
    pub fn turnovers(&self) -> u64 {
        self.turnovers.load(SeqCst)
    }

    /// `audience` must not block.
    pub fn tell(&self, audience: impl Fn(News<'_>) + Send + Sync + 'static) {
        _ = self.audience.set(Box::new(audience));
    }

    fn spread(&self, news: News<'_>) {
        if let Some(audience) = self.audience.get() {
            audience(news);
        }
    }

    /// For after a gap in what it has heard or done.
    pub fn assume_anything(&self) {
        [VISIT, TURNOVER].into_iter().for_each(|notice| self.hear(notice));
    }

    /// Whoever commits wakes this host's ports, unless the answer to the commit was lost.
    fn is_known(&self, from: &str) -> bool {
        lock(&self.lease).as_ref().is_some_and(|own| from.parse() == Ok(own.id))
            && lock(&self.last_mishap).is_none_or(|at| at.elapsed() > 4 * self.term)
    }

    pub fn hear(&self, notice: &str) {
        let mut lines = notice.split('\n');
        match lines.next().unwrap_or_default() {
            VISIT => self.has_had_visit.store(true, SeqCst),
            TURNOVER => _ = self.turnovers.fetch_add(1, SeqCst),
            DEPARTURE => {
                self.needs_sweep.store(true, SeqCst);
                self.turnovers.fetch_add(1, SeqCst);
            }
            LEFTOVERS => return self.needs_sweep.store(true, SeqCst),
            from if self.is_known(from) => return,
            _ => {}
        }
        self.has_changed.store(true, SeqCst);
        if !notice.contains('\n') {
            self.spread(News::Unknown);
        }
        for (sign, name) in lines.filter_map(|line| line.split_at_checked(1)) {
            self.spread(News::Queue { name, has_grown: sign == "+" });
        }
    }

    /// What others are to hear of a commit that has touched these queues, and made some grow.
    pub(in crate::messagebox) fn notice<'a>(
        &self,
        lease: LeaseId,
        queues: impl Iterator<Item = (&'a String, &'a bool)>,
    ) -> Option<String> {
        if lock(&self.badge).is_none() {
            return Some(VISIT.to_owned());
        }
        let lines: String = queues
            .flat_map(|(name, has_grown)| [if *has_grown { "\n+" } else { "\n-" }, name])
            .collect();
        let told = if lines.len() > LONGEST_NOTICE { "" } else { &lines };
        (!lines.is_empty()).then(|| format!("{lease}{told}"))
    }

    /// Whether an operator has committed since the last call, and whether anybody else has.
    pub(in crate::messagebox) fn take_changes(&self) -> (bool, bool) {
        (self.has_had_visit.swap(false, SeqCst), self.has_changed.swap(false, SeqCst))
    }

    /// Whether a host may have left files behind since the last call.
    pub(in crate::messagebox) fn take_need_to_sweep(&self) -> bool {
        self.needs_sweep.swap(false, SeqCst)
    }

    /// Nothing is written to a place that has not been seen to be the store's.
    pub(in crate::messagebox) fn name_file(&self, vault: &dyn Vault) -> Result<SegmentId> {
        if lock(&self.bodies).0.is_none() {
            self.probe(vault)?;
        }
        self.lease()?.name_file()
    }

    /// Looks whether the bodies can be reached.
    pub(in crate::messagebox) fn probe(&self, vault: &dyn Vault) -> Result<()> {
        let fault = vault.size(MARKER).err().map(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                let message = format!("the store's bodies are not at {}", vault.shown(""));
                Error::new(ErrorKind::Io, message)
                    .with_help("`bodies` must be the same place for every host, and be mounted")
            }
            _ => Error::io(format_args!("reach {}", vault.shown("")), error),
        });
        let had_fault = self.bodies_fault().is_some();
        let mut bodies = lock(&self.bodies);
        let seen = if fault.is_some() { bodies.0 } else { Some(Instant::now()) };
        *bodies = (seen, fault.as_ref().map(|own| own.message().to_owned()));
        drop(bodies);
        match fault {
            Some(_) => {
                self.mishaps.fetch_add(1, SeqCst);
                self.suspect_leftovers();
            }
            None if had_fault => self.assume_anything(),
            None => {}
        }
        fault.map_or(Ok(()), Err)
    }

    /// Whether a host has not seen the bodies for as long as a lease lasts.
    pub(super) fn has_lost_bodies(&self) -> bool {
        lock(&self.badge).is_some()
            && lock(&self.bodies).0.is_some_and(|at| at.elapsed() > self.term)
    }

    pub(super) fn bodies_fault(&self) -> Option<String> {
        let fault = lock(&self.bodies).1.clone();
        fault.or_else(|| self.has_lost_bodies().then(|| "the store's bodies do not answer".into()))
    }
}

pub(super) fn put_marker(vault: &dyn Vault, store: &str) -> Result<()> {
    let put = || {
        vault.prepare()?;
        let mut file = vault.create(MARKER)?;
        writeln!(file, "These are the bodies of the xsluice store at {store}.")?;
        file.sync().and_then(|()| vault.sync())
    };
    match put() {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            Err(Error::io(format_args!("write {}", vault.shown(MARKER)), error))
        }
        _ => Ok(()),
    }
}
