//! Lists a source, and brings what has settled to the intake.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::backlog::{self, Listing, Waiting};
use super::ledger::Ledger;
use super::{Claim, Listed, Pace, Signal, Source};
use crate::adapter::{Arrival, Identity, Intake};
use crate::error::{Error, Result};
use crate::message::Message;

const GROUP_FILES: usize = 1_000;
const GROUP_BYTES: u64 = 16 << 20;
const FIRST_DELAY: Duration = Duration::from_millis(50);
/// How often a paused intake is asked again.
const PAUSE: Duration = Duration::from_millis(200);

pub(super) struct Taker<'a> {
    source: &'a dyn Source,
    intake: &'a dyn Intake,
    pace: Pace,
    signal: Signal,
    backlog: Vec<Waiting>,
    /// Whether the last listing had more than the backlog holds.
    is_cut: bool,
    may_have_leftovers: bool,
    /// The keys of released files that the intake has yet to forget.
    spent: Vec<String>,
    /// What has been received of a source that is read in place.
    ledger: Option<Ledger>,
    /// Why a file could not be taken in this round.
    refusal: Option<Error>,
}

impl<'a> Taker<'a> {
    pub fn new(source: &'a dyn Source, intake: &'a dyn Intake, pace: Pace, signal: Signal) -> Self {
        Self {
            source,
            intake,
            pace,
            signal,
            backlog: Vec::new(),
            is_cut: false,
            may_have_leftovers: true,
            spent: Vec::new(),
            ledger: source.in_place().map(Ledger::new),
            refusal: None,
        }
    }

    pub fn run(mut self) {
        let (mut watch, mut delay, mut has_failed) = (None, FIRST_DELAY, false);
        while !self.signal.flags().is_stopped {
            let start = Instant::now();
            if self.intake.pause().is_some() {
                self.signal.wait(start + PAUSE, start);
                continue;
            }
            if std::mem::take(&mut self.signal.flags().is_lost) || watch.is_none() {
                watch = self.source.watch(self.signal.clone());
            }
            let start = Instant::now();
            let listed = self.list(true);
            // However busy the source, listing it takes no more than a fifth of the time.
            let rested = start + (start.elapsed() * 5).max(Duration::from_millis(2));
            let taken = listed.and_then(|()| self.take_settled());
            // While the files of a failed round settle again, nothing shows that the trouble is over.
            let is_undecided = has_failed && matches!(taken, Ok(0)) && self.next_due().is_some();
            has_failed = is_undecided || taken.is_err();
            if !is_undecided {
                self.intake.report(taken.as_ref().err().or(self.refusal.as_ref()));
            }

            let now = Instant::now();
            let retry = now + delay.min(self.pace.poll);
            let is_stuck = self.backlog.iter().any(|waiting| waiting.is_stuck);
            let is_troubled = is_stuck || has_failed;
            delay = if is_troubled { (delay * 2).min(self.pace.poll) } else { FIRST_DELAY };
            let Ok(taken) = taken else {
                // Files that the error left claimed settle afresh, and none may overtake them.
                (self.backlog, self.may_have_leftovers) = (Vec::new(), true);
                self.signal.wait(retry, retry);
                continue;
            };
            let idle = if is_stuck { retry } else { now + self.pace.poll };
            let due = self.next_due().into_iter().chain((self.is_cut && taken > 0).then_some(now));
            self.signal.wait(rested, due.fold(idle, Instant::min));
        }
    }

    pub fn run_once(mut self) -> Result<()> {
        let mut admits_new = true;
        for round in 0.. {
            self.list(admits_new)?;
            // What comes later is for the next run, or a busy source would never let this one end.
            admits_new &= round == 0 || self.is_cut;
            let taken = self.take_settled()?;
            if let Some(reason) = self.intake.pause() {
                tracing::info!(reason, "files are left where they are");
                break;
            }
            match self.next_due() {
                Some(due) => self.wait_unless_paused(due),
                None if self.is_cut && taken > 0 => {}
                None => break,
            }
        }
        for Waiting { file, .. } in self.backlog.iter().filter(|waiting| waiting.is_stuck) {
            tracing::warn!(file = ?file.name, "a file is in use or unreadable, and is left");
        }
        self.refusal.map_or(Ok(()), Err)
    }

    fn wait_unless_paused(&self, end: Instant) {
        while Instant::now() < end && self.intake.pause().is_none() {
            std::thread::sleep(end.saturating_duration_since(Instant::now()).min(PAUSE));
        }
    }

    fn list(&mut self, admits_new: bool) -> Result<()> {
        let mut listing = Listing::default();
        if self.may_have_leftovers || self.intake.has_peers() {
            let mut has_any = false;
            self.source.leftovers(self.intake.owner(), &mut |file| {
                has_any = true;
                listing.add(file);
            })?;
            self.may_have_leftovers = has_any;
        }
        // Leftovers take their turn by age, since a power cut can undo part of a claim.
        let each = &mut |file| listing.add(file);
        match &mut self.ledger {
            Some(ledger) => ledger.list(self.source, self.intake, each)?,
            None => self.source.list(each)?,
        }
        self.is_cut = listing.is_cut;
        self.backlog = backlog::update(std::mem::take(&mut self.backlog), listing, admits_new);
        Ok(())
    }

    /// When a listing could next find a file settled.
    fn next_due(&self) -> Option<Instant> {
        let (settling, now) = (self.backlog.iter().filter(|it| !it.is_stuck), Instant::now());
        settling.map(|waiting| waiting.due(self.pace.settle).unwrap_or(now)).min()
    }

    /// Returns how many it took.
    fn take_settled(&mut self) -> Result<usize> {
        self.refusal = None;
        self.forget()?;
        self.remove_received()?;
        let (now, settle) = (Instant::now(), self.pace.settle);
        let is_due = |waiting: &mut Waiting| waiting.due(settle).is_some_and(|due| due <= now);
        let mut due: VecDeque<_> = self.backlog.extract_if(.., is_due).collect();
        let mut taken = 0;
        while !due.is_empty() && !self.signal.flags().is_stopped && self.intake.pause().is_none() {
            let mut bytes = 0;
            let small = due.iter().take(GROUP_FILES).take_while(|Waiting { file, .. }| {
                bytes += file.size;
                file.is_small() && bytes <= GROUP_BYTES
            });
            let count = small.count().max(1);
            taken += self.take(due.drain(..count).map(|waiting| waiting.file).collect())?;
        }
        self.backlog.extend(due);
        Ok(taken)
    }

    fn take(&mut self, group: Vec<Listed>) -> Result<usize> {
        let mut claims = Vec::new().into_iter();
        if self.ledger.is_none() {
            let unclaimed: Vec<_> = group.iter().filter(|file| file.claim.is_none()).collect();
            claims = self.source.claim(self.intake.owner(), &unclaimed)?.into_iter();
        }
        let (mut files, mut arrivals, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for mut file in group {
            let opened = match file.claim.clone().map(Claim::Held).or_else(|| claims.next()) {
                Some(Claim::Held(claim)) => {
                    file.claim = Some(claim);
                    self.open(&file)
                }
                None if self.ledger.is_some() => self.open(&file),
                Some(Claim::Refused(error)) => Err(error),
                Some(Claim::Unready) | None => Ok(None),
            };
            match opened {
                Ok(Some(message)) => {
                    let key =
                        self.ledger.as_ref().map_or_else(|| key_of(&file), |it| it.key(&file));
                    keys.push(key.clone());
                    let identity = Some(Identity { key, fingerprint: 0, lifetime: None });
                    arrivals.push(Arrival { identity, ..message.into() });
                    files.push(file);
                }
                unopened => {
                    self.refusal = self.refusal.take().or(unopened.err());
                    self.may_have_leftovers |= file.claim.is_some();
                    self.backlog.push(Waiting::stuck(file));
                }
            }
        }
        let count = files.len();
        if count == 0 {
            return Ok(0);
        }
        match (self.intake.receive(arrivals), &files[..]) {
            // A large one is fetched only now, and if that always fails it must not hold up the rest.
            (Err(error), [file]) if self.ledger.is_some() && !file.is_small() => {
                self.refusal = self.refusal.take().or(Some(error));
                self.backlog.extend(files.into_iter().map(Waiting::stuck));
                return Ok(0);
            }
            (received, _) => _ = received?,
        }
        if let Some(ledger) = &mut self.ledger {
            ledger.add(files);
            self.remove_received()?;
        } else {
            if !self.source.release(&files)? {
                self.may_have_leftovers = true;
                self.signal.changed();
            }
            self.spent = keys;
            self.forget()?;
        }
        Ok(count)
    }

    fn open(&self, file: &Listed) -> Result<Option<Message>> {
        // A passing error should not cost a file its turn.
        self.source.open(file).or_else(|_| self.source.open(file))
    }

    fn remove_received(&mut self) -> Result<()> {
        if let Some(ledger) = &mut self.ledger {
            let refusal = ledger.remove(self.source, self.intake)?;
            self.refusal = self.refusal.take().or(refusal);
        }
        Ok(())
    }

    fn forget(&mut self) -> Result<()> {
        if !self.spent.is_empty() {
            self.intake.forget(&self.spent)?;
            self.spent.clear();
        }
        Ok(())
    }
}

/// A file that changes after its commit gets another key, and so is received again, whole.
fn key_of(file: &Listed) -> String {
    format!("{}/{:032x}", file.claim.as_deref().unwrap_or_default(), file.digest())
}
