//! Processes and aggregates at work. Each has a queue and a thread, as a send port does.
//!
//! The subscription index only says that a message may be a process's. Which instance it is for is
//! looked up when its turn comes, in the order of publication and in the transaction that may also
//! create that instance. So a convoy has no race, and the index does not grow with the instances.

mod aggregator;
mod claims;
mod dispatcher;
mod inbox;
mod kept;
mod live;
mod outlet;
mod round;
mod underway;

use std::cell::Cell;
use std::time::{Duration, Instant};

pub(super) use round::unrouted_queue;
pub(super) use underway::feeders;

use super::application::PortState;
use super::deployment::{Deployment, back_off, contained};
use super::metrics::Ailing;
use super::stateful::Logic;
use crate::error::{ErrorKind, Result};
use crate::messagebox::{Due, Holder, State, Time, now};
use round::Round;
use underway::Lookout;

/// A failure of the machine that has lasted for so many rounds is taken for the instance's own.
const PATIENCE: u32 = 3;
const HESITATION: Duration = Duration::from_millis(20);
const ROWS_AT_A_TIME: usize = 256;
const TIMERS_AT_A_TIME: u32 = 4096;

/// The version in the rows of open aggregates, which no process has.
pub(super) const AGGREGATE: i64 = -1;

/// In a process's queue, `attempts` says that an instance has had the messages, alone or with others.
const LEFT_OVER: u32 = 1;
const LEFT_OVER_COPY: u32 = 2;

/// That of a message whose NACK an instance has yet to hear of.
pub(super) const REFUSED: State = State {
    is_suspended: false,
    due: 0,
    attempts: 0,
    reason: None,
    holder: Some(Holder { instance: -1, slot: 0 }),
};

/// The state in which the messages in a terminated instance's inbox go back to their queue. The one
/// that started it goes with it.
pub(super) fn left_over(held: &State) -> Option<State> {
    let mask = held.holder?.slot as inbox::Mask;
    let attempts = if mask & inbox::SHARED == 0 { LEFT_OVER } else { LEFT_OVER_COPY };
    (mask & inbox::STARTER == 0).then(|| State { attempts, ..State::default() })
}

/// Works until the deployment closes.
pub(super) fn run(deployment: &Deployment, index: usize) {
    let (core, application) = (&*deployment.core, &deployment.application);
    let (config, mut failures, mut is_stored) = (&application.stateful[index], 0, false);
    let (mut hesitations, mut lookout) = (0, Lookout::default());
    while !deployment.is_closing() {
        let is_started =
            deployment.queue_state(application.send.len() + index) == PortState::Started;
        if !is_started || core.store.outage().is_some() {
            core.board.sleep(&config.name, true, None);
            continue;
        }
        let has_hesitated = Cell::new(false);
        let outcome = contained(ErrorKind::Io, || {
            if !is_stored {
                deployment.forget_predecessors()?;
                match &config.logic {
                    Logic::Aggregate(own) => {
                        aggregator::review_deadlines(deployment, &config.name, own)?
                    }
                    Logic::Process(own) => config.store_definition(deployment, &own.current)?,
                }
                is_stored = true;
            }
            work(
                Round::new(deployment, config, (hesitations < PATIENCE).then_some(&has_hesitated)),
                &mut lookout,
            )
        });
        failures = if outcome.is_ok() { 0 } else { failures + 1 };
        hesitations = if has_hesitated.get() { hesitations + 1 } else { 0 };
        core.metrics.report(Ailing::Port, &config.name, outcome.as_ref().err());
        match outcome {
            Ok(Some(Duration::ZERO)) => {}
            Ok(longest) => match lookout.owed() {
                Some(at) => core.board.sleep(
                    &config.name,
                    false,
                    Some(at.saturating_duration_since(Instant::now())),
                ),
                None => core.board.sleep(&config.name, true, longest),
            },
            // A run that ends when all rest must still find out whose failure it is.
            Err(_) if hesitations > 0 => core.board.sleep(&config.name, false, Some(HESITATION)),
            Err(_) => core.board.sleep(&config.name, true, Some(back_off(failures))),
        }
    }
}

/// Does one round, if there is any to do. Gives how long there is nothing more, if that is known.
fn work(mut round: Round<'_>, lookout: &mut Lookout) -> Result<Option<Duration>> {
    let (store, config, began) = (round.store, round.config, now());
    let mut rows = store.due(&config.name, Due::Fresh, &|_| false, ROWS_AT_A_TIME)?;
    // A row that has been resumed has its old place and a new time.
    rows.iter_mut().rev().fold(Time::MAX, |later, row| {
        row.since = row.since.min(later);
        row.since
    });
    // What was published in time is in time, however late its turn comes.
    let horizon = rows.first().map_or(began, |row| row.since.min(began));
    let timers = store.read().timers(&config.name, horizon, TIMERS_AT_A_TIME)?;
    let timers: Vec<_> = timers.into_iter().map(|(id, _)| id).collect();
    if timers.len() == TIMERS_AT_A_TIME as usize {
        rows.clear();
    }
    match &config.logic {
        Logic::Aggregate(own) => {
            aggregator::work(&mut round, own, (&timers, horizon), &rows, lookout)?
        }
        Logic::Process(own) => dispatcher::work(&mut round, own, (&timers, horizon), &rows)?,
    }
    // After a conflict with an operator, the next round reads everything again.
    if round.commit()? || !rows.is_empty() {
        return Ok(Some(Duration::ZERO));
    }
    let next = store.read().timers(&config.name, Time::MAX, 1)?.pop();
    Ok(next.map(|(_, due)| Duration::from_millis((due - now()).max(0) as u64)))
}
