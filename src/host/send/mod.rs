//! Send ports. Each has a thread that plans rounds of deliveries, so none waits for another.

mod deliver;
mod parcel;
mod planner;
mod rows;
mod settle;
mod wrap;

use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use parcel::Parcel;
use planner::Planner;
pub(super) use wrap::{as_message, in_own_envelope};

use super::application::{PortState, SendPort, Transport};
use super::board::COURTESY;
use super::deployment::{Deployment, back_off, contained};
use super::metrics::Ailing;
use super::stateful::Stateful;
use crate::adapter::{AddressKind, Appetite};
use crate::error::{ErrorKind, Result};
use crate::messagebox::MessageBox;
use crate::messagebox::shared::ShiftId;

#[derive(Clone, Copy)]
struct Port<'a> {
    deployment: &'a Deployment,
    index: usize,
    config: &'a SendPort,
    store: &'a MessageBox,
    /// Whether an instance may wait for the answer to one of its messages.
    is_addressed: bool,
}

/// What is left of a round.
struct Remains {
    /// Those that were not tried.
    untried: VecDeque<Parcel>,
    has_failures: bool,
}

impl<'a> Port<'a> {
    fn transports(self) -> &'a [Transport] {
        self.config.transports()
    }

    /// The position of the transport for a message that has failed so often, unless all are spent.
    fn turn(self, mut attempts: u32) -> Option<usize> {
        self.transports().iter().position(|transport| {
            let is_its = attempts <= transport.retries;
            attempts = attempts.saturating_sub(transport.retries.saturating_add(1));
            is_its
        })
    }

    fn transport(self, attempts: u32) -> Option<&'a Transport> {
        self.turn(attempts).map(|turn| &self.transports()[turn]).or(self.transports().last())
    }

    fn appetite(self, attempts: u32) -> Appetite {
        let Some(transport) = self.transport(attempts) else {
            return Appetite { round: 64, concurrency: 2 };
        };
        let Appetite { round, concurrency } = transport.sender.appetite();
        // On the way to a file, nothing but the map takes time.
        let only_maps =
            self.config.maps.is_some() && transport.sender.address_kind() == AddressKind::Path;
        let most = match self.deployment.application.threads {
            _ if self.config.keeps_order() => 1,
            threads @ 1.. if only_maps => threads,
            _ => usize::MAX,
        };
        Appetite { round: round.max(1), concurrency: concurrency.clamp(1, most) }
    }

    fn owner(self) -> String {
        let name = xxhash_rust::xxh3::xxh3_64(self.config.name.as_bytes());
        format!("{}{:012x}", self.store.id(), name >> 16)
    }

    /// Marks what a shift has staged. An embedded store's host has the shift 0.
    fn stager(self, shift: ShiftId) -> String {
        if shift == 0 { self.owner() } else { format!("{}{shift:016x}", self.owner()) }
    }

    fn shift(self) -> ShiftId {
        self.deployment.shift.as_ref().map_or(0, |own| own.id)
    }

    /// Whether it may send now, and otherwise for how long it may not, if that is known.
    fn closure(self) -> Option<Option<Duration>> {
        if self.deployment.queue_state(self.index) != PortState::Started {
            return Some(None);
        }
        self.config.window.as_ref()?.closed_for(jiff::Timestamp::now()).map(Some)
    }
}

struct Dispatcher<'a> {
    port: Port<'a>,
    planner: Planner<'a>,
    in_flight: usize,
    /// Whether the store and the transport are known to agree on what has been delivered.
    is_sound: bool,
    failures: u32,
    troubled_until: Option<Instant>,
    visits: u64,
    /// A shared store's, when it last cleared up after other hosts.
    turnovers: Option<u64>,
    /// It has given way long enough, and does not again before this.
    insists_until: Instant,
}

/// What the dispatcher does next.
enum Step {
    Deliver(VecDeque<Parcel>),
    Sleep(Option<Duration>),
}

/// Works until the deployment closes.
pub(super) fn run(deployment: &Deployment, index: usize) {
    let (core, config) = (&*deployment.core, &deployment.application.send[index]);
    let is_addressed = deployment.application.stateful.iter().any(Stateful::is_process);
    let port = Port { deployment, index, config, store: &core.store, is_addressed };
    let mut dispatcher = Dispatcher {
        port,
        planner: Planner::new(port),
        in_flight: 0,
        is_sound: false,
        failures: 0,
        troubled_until: None,
        visits: 0,
        turnovers: None,
        insists_until: Instant::now(),
    };
    let (finished, outcomes) = mpsc::channel();
    std::thread::scope(|scope| {
        while !deployment.is_closing() {
            outcomes.try_iter().for_each(|(outcome, claims)| dispatcher.take_back(outcome, claims));
            let round = match dispatcher.next_step() {
                Step::Deliver(round) => round,
                Step::Sleep(longest) => {
                    core.board.sleep(&config.name, dispatcher.in_flight == 0, longest);
                    continue;
                }
            };
            let is_alone = port.appetite(round[0].attempts).concurrency == 1;
            // The rows stay taken until this thread knows how the round has ended.
            let claims = parcel::claims(&round);
            let deliver = move || contained(ErrorKind::Io, || port.deliver(round));
            dispatcher.in_flight += 1;
            if is_alone {
                dispatcher.take_back(deliver(), claims);
                continue;
            }
            let finished = finished.clone();
            let work = move || {
                _ = finished.send((deliver(), claims));
                core.board.wake([&*config.name]);
            };
            if let Err(error) = std::thread::Builder::new().spawn_scoped(scope, work) {
                dispatcher
                    .take_back(Err(crate::error::Error::io("start a thread", error)), Vec::new());
            }
        }
    });
}

impl Dispatcher<'_> {
    fn take_back(&mut self, outcome: Result<Remains>, claims: Vec<parcel::Claim>) {
        self.in_flight -= 1;
        match outcome {
            Ok(Remains { has_failures: true, .. }) if self.port.config.is_ordered => {
                self.planner.reset()
            }
            Ok(remains) => self.planner.put_back(remains.untried),
            Err(error) => return self.fail(&error),
        }
        self.failures = if self.is_sound { 0 } else { self.failures };
        drop(claims);
    }

    fn fail(&mut self, error: &crate::error::Error) {
        self.port.deployment.core.metrics.report(Ailing::Port, &self.port.config.name, Some(error));
        (self.is_sound, self.failures) = (false, self.failures + 1);
        self.troubled_until = Some(Instant::now() + back_off(self.failures));
    }

    fn next_step(&mut self) -> Step {
        self.try_next_step().unwrap_or_else(|error| {
            self.fail(&error);
            Step::Sleep(Some(back_off(self.failures)))
        })
    }

    fn try_next_step(&mut self) -> Result<Step> {
        let (port, core) = (self.port, &self.port.deployment.core);
        if core.store.outage().is_some() {
            (self.failures, self.troubled_until) = (self.failures.min(1), None);
            return Ok(Step::Sleep(None));
        }
        if !self.is_sound {
            let wait =
                self.troubled_until.and_then(|until| until.checked_duration_since(Instant::now()));
            if self.in_flight > 0 || wait.is_some() {
                return Ok(Step::Sleep(wait));
            }
            self.planner.reset();
            contained(ErrorKind::Io, || port.recover(self.failures > 0))?;
            self.is_sound = true;
            core.metrics.report(Ailing::Port, &port.config.name, None);
        }
        let turnovers = core.store.cluster().map(|own| own.standing.turnovers());
        if self.turnovers != turnovers {
            contained(ErrorKind::Io, || port.take_over())?;
            self.turnovers = turnovers;
        }
        let visits = core.visits.load(SeqCst);
        if std::mem::replace(&mut self.visits, visits) != visits {
            self.planner.reset();
        }
        if let Some(longest) = port.closure() {
            self.planner.reset();
            return Ok(Step::Sleep(longest));
        }
        let began = crate::messagebox::now();
        let Some(attempts) = self.planner.attempts_of_next()? else {
            let due = port.store.next_retry(&port.config.name, began)?;
            let due = due.into_iter().chain(self.planner.next_look()).min();
            let wait = due
                .map(|due| Duration::from_millis((due - crate::messagebox::now()).max(0) as u64));
            return Ok(Step::Sleep(wait));
        };
        let appetite = port.appetite(attempts);
        if self.in_flight >= appetite.concurrency {
            return Ok(Step::Sleep(None));
        }
        if core.board.give_way(&port.config.name, Instant::now() >= self.insists_until) {
            self.insists_until = Instant::now() + COURTESY;
        }
        self.planner.round(appetite.round).map(Step::Deliver)
    }
}
