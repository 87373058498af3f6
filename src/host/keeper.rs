//! What a host does between messages: it hears of operators' changes, and watches and tidies its store.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::deployment::{Core, Deployment};
use super::metrics::Ailing;
use super::operator::{ASKED, answer_key};
use crate::error::{Error, ErrorKind, Result};
use crate::messagebox::{Note, Transaction};
use crate::parallel::lock;

const TICK: Duration = Duration::from_millis(250);
const ANSWER_LIFETIME: Duration = Duration::from_secs(600);

/// Works until the sender of `stop` is dropped.
pub(super) fn run(core: &Core, current: &Mutex<Deployment>, stop: &Receiver<()>) {
    let (mut is_behind, mut mishaps) = (false, 0);
    while stop.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        let kept = require_store(core).and_then(|()| {
            is_behind |= core.store.has_had_visit()?;
            if is_behind {
                catch_up(core, current)?;
                is_behind = false;
            }
            core.replies.forget_overdue();
            measure_disk(core).and(core.store.tidy(false))
        });
        core.metrics.report(Ailing::Store, "store", kept.as_ref().err());
        // A listener would be well again only after a request, and none comes while it is ill.
        if kept.is_ok() && std::mem::replace(&mut mishaps, core.store.mishaps()) != mishaps {
            core.metrics.forget_troubles_of(Ailing::Location);
        }
    }
}

pub(super) fn require_store(core: &Core) -> Result<()> {
    core.store.outage().map_or(Ok(()), |cause| Err(Error::new(ErrorKind::Io, cause)))
}

fn catch_up(core: &Core, current: &Mutex<Deployment>) -> Result<()> {
    let question: Result<Option<String>> = core.store.note(ASKED);
    let read = lock(current).read_states();
    core.visits.fetch_add(1, SeqCst);
    core.board.wake_all();
    read?;
    let key = answer_key(core.store.lease()?);
    if let Some(question) = question?
        && core.store.note(&key)?.as_ref() != Some(&question)
    {
        let note = Note::put(key, &question).lasting(Some(ANSWER_LIFETIME));
        core.store.commit(Transaction::of_notes(vec![note]))?;
    }
    Ok(())
}

pub(super) fn measure_disk(core: &Core) -> Result<()> {
    let (free, least) = core.store.room()?;
    let pressure =
        if free < least { 100 } else { (least as f64 / free.max(1) as f64 * 99.0) as u8 };
    core.disk_pressure.store(pressure, Relaxed);
    if free < least { core.store.require_room() } else { Ok(()) }
}
