//! The host's side of a receive location: system properties, identities and back-pressure.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::application::{Location, PortState, ReceivePort};
use super::deployment::Deployment;
use super::entrance::Entrance;
use super::metrics::{Ailing, Event};
use super::properties::*;
use super::publication::Publication;
use crate::adapter::{Arrival, Intake, Receipt, Running, Verdict};
use crate::error::{Error, Result};
use crate::message::{Message, MessageId, Property, Standing};
use crate::messagebox::{Note, Outcome, Resumption, Transaction};

/// What each commit of a receiver is held up by when a limit is all but reached.
const LONGEST_DELAY: Duration = Duration::from_millis(200);

pub(super) struct LocationIntake {
    pub deployment: Deployment,
    pub port: usize,
    pub location: usize,
    /// Whether the receiver has been told of a limit.
    pub has_met_limit: AtomicBool,
}

/// What is remembered under an identity.
#[derive(Clone, Serialize, Deserialize)]
struct Known {
    id: [u8; 16],
    fingerprint: u64,
    failure: Option<String>,
}

fn identity_key(key: &str) -> String {
    format!("identity/{key}")
}

/// The note that carries a message's hops through a transport that has no headers.
pub(super) fn hops_key(address: &str) -> String {
    format!("hops/{address}")
}

impl LocationIntake {
    fn port(&self) -> &ReceivePort {
        &self.deployment.application.receive[self.port]
    }

    pub fn location(&self) -> &Location {
        &self.port().locations[self.location]
    }

    pub fn name(&self) -> String {
        format!("{} ({})", self.port().name, self.location().address)
    }

    /// What its owner is known by. No port's name begins with a space.
    pub fn post(&self) -> String {
        format!(" {} ({})", self.port().name, self.location().name)
    }

    pub fn on(&self, deployment: &Deployment) -> Self {
        Self { deployment: deployment.clone(), has_met_limit: false.into(), ..*self }
    }

    pub fn start(self) -> Result<Running> {
        let intake = Arc::new(self);
        let running = intake.location().receiver.start(Arc::clone(&intake) as _);
        let running = running.map_err(|error| error.with_context(intake.name()))?;
        tracing::info!(location = intake.name(), "receiving");
        Ok(running)
    }

    /// Why its port, or the hour, does not let it work.
    pub fn closure(&self) -> Option<String> {
        let state = self.deployment.receive_state(self.port);
        if state != PortState::Started {
            return Some(format!("the port is {}", state.name()));
        }
        let closed = self.location().window.as_ref()?.closed_for(jiff::Timestamp::now());
        closed.map(|_| "the location's service window is closed".to_owned())
    }

    /// The limit that has been reached.
    pub fn limit(&self) -> Option<String> {
        let core = &self.deployment.core;
        if core.disk_pressure.load(Relaxed) >= 100 {
            return Some("the store's disk is nearly full".to_owned());
        }
        match self.deployment.application.limits.max_backlog {
            Some(most) if core.store.backlog() >= most => {
                Some(format!("{most} or more messages wait to be delivered"))
            }
            _ => None,
        }
    }

    /// Slows the receiver over the last fifth of the way to a limit.
    fn hold_back(&self) {
        let store = &self.deployment.core.store;
        let backlog = self
            .deployment
            .application
            .limits
            .max_backlog
            .map(|most| store.backlog() as f64 / most as f64);
        let nearness = backlog
            .unwrap_or(0.0)
            .max(f64::from(self.deployment.core.disk_pressure.load(Relaxed)) / 100.0);
        if nearness > 0.8 {
            std::thread::sleep(LONGEST_DELAY.mul_f64((nearness.min(1.0) - 0.8) * 5.0));
        }
    }

    fn stamped(
        &self,
        arrival: &Arrival,
        id: &str,
        system: &[Property],
        notes: &mut Vec<Note>,
    ) -> Result<Message> {
        let (location, message) = (self.location(), &arrival.message);
        let mut hops = None;
        if location.receiver.would_take(message.name()) {
            let key = hops_key(message.name());
            hops = self.deployment.core.store.note::<u32>(&key)?.map(|own| own.to_string());
            notes.extend(hops.is_some().then(|| Note::removal(key)));
        }
        let own = [
            Some(Property::new(INTERCHANGE_ID, id, Standing::Written)),
            arrival.reply_to.as_ref().map(|_| Property::new(REQUEST_TOKEN, id, Standing::Promoted)),
            hops.map(|hops| Property::new(HOP_COUNT, &hops, Standing::Written)),
        ];
        Ok(message.with_all(system, own.into_iter().flatten()))
    }

    fn system_properties(&self) -> [Property; 4] {
        let Location { name, address, transport, .. } = self.location();
        [
            (RECEIVE_PORT, &self.port().name),
            (RECEIVE_LOCATION, name),
            (INBOUND_ADDRESS, address),
            (INBOUND_TRANSPORT, transport),
        ]
        .map(|(name, value)| Property::new(name, value, Standing::Promoted))
    }

    /// Gives `None` if another thread has stored one of the identities meanwhile.
    fn try_to_receive(&self, arrivals: &mut [Arrival]) -> Result<Option<Vec<Receipt>>> {
        let (core, port) = (&self.deployment.core, self.port());
        let entrance = Entrance::of_location(port, self.location());
        let mut draft = core.store.intake_draft();
        let size = |own: &Arrival| {
            own.message.content().as_bytes().map_or(usize::MAX, |own| own.len() + 512)
        };
        draft.expect(arrivals.iter().map(size).fold(0, usize::saturating_add));
        let mut publication = Publication::new(&self.deployment, &port.name, draft);
        let (mut receipts, mut notes) = (Vec::with_capacity(arrivals.len()), Vec::new());
        let system = self.system_properties();
        let mut here = HashMap::<&str, Known>::new();
        for arrival in &*arrivals {
            if let Some(identity) = &arrival.identity {
                let known = match here.get(&*identity.key) {
                    Some(known) => Some(known.clone()),
                    None => core.store.note::<Known>(&identity_key(&identity.key))?,
                };
                if let Some(known) = known {
                    let is_reused = known.fingerprint != identity.fingerprint;
                    let verdict = if is_reused {
                        Verdict::KeyReused
                    } else {
                        known.failure.map_or(Verdict::Accepted, Verdict::Failed)
                    };
                    receipts.push(Receipt {
                        id: MessageId(uuid::Uuid::from_bytes(known.id)),
                        verdict,
                        is_repeat: true,
                    });
                    continue;
                }
            }
            let (id, mut text) = (publication.new_id(), uuid::Uuid::encode_buffer());
            let message = self.stamped(
                arrival,
                id.0.hyphenated().encode_lower(&mut text),
                &system,
                &mut notes,
            )?;
            let failure = match &arrival.fault {
                Some(fault) => {
                    publication.begin_interchange();
                    entrance.refuse(&mut publication, &message, id, fault, Resumption::Decode)?;
                    Some(fault.to_string())
                }
                None => entrance
                    .admit(&mut publication, &message, id, Resumption::Decode)?
                    .map(|error| error.to_string()),
            };
            if let Some(identity) = &arrival.identity {
                let known = Known {
                    id: id.0.into_bytes(),
                    fingerprint: identity.fingerprint,
                    failure: failure.clone(),
                };
                notes.push(Note {
                    must_be_new: true,
                    ..Note::put(identity_key(&identity.key), &known).lasting(identity.lifetime)
                });
                here.insert(&identity.key, known);
            }
            receipts.push(Receipt {
                id,
                verdict: failure.map_or(Verdict::Accepted, Verdict::Failed),
                is_repeat: false,
            });
        }
        drop(here);
        if receipts.iter().all(|receipt| receipt.is_repeat) {
            return Ok(Some(receipts));
        }

        // Before the commit, since a reply can follow it at once.
        let mut waiting = Vec::new();
        for (index, receipt) in receipts.iter().enumerate() {
            let is_published = !receipt.is_repeat && receipt.verdict == Verdict::Accepted;
            if let Some(reply_to) = arrivals[index].reply_to.take_if(|_| is_published) {
                core.replies.expect(receipt.id.to_string(), reply_to);
                waiting.push(index);
            }
        }
        let outcome = publication.commit(Transaction::of_notes(notes));
        if !matches!(outcome, Ok(Outcome::Committed)) {
            for index in waiting {
                arrivals[index].reply_to = core.replies.withdraw(&receipts[index].id.to_string());
            }
            return outcome.map(|_| None);
        }
        let count = receipts.iter().filter(|receipt| !receipt.is_repeat).count() as u64;
        core.metrics.count(&port.name, Event::Received, count);
        tracing::debug!(
            port = port.name,
            interchanges = count,
            first = arrivals[0].message.name(),
            "received"
        );
        Ok(Some(receipts))
    }
}

impl Intake for LocationIntake {
    fn receive(&self, mut arrivals: Vec<Arrival>) -> Result<Vec<Receipt>> {
        self.hold_back();
        loop {
            if let Some(receipts) = self.try_to_receive(&mut arrivals)? {
                return Ok(receipts);
            }
        }
    }

    fn forget(&self, keys: &[String]) -> Result<()> {
        let notes = keys.iter().map(|key| Note::removal(identity_key(key))).collect();
        self.deployment.commit(Transaction::of_notes(notes)).map(drop)
    }

    fn known(&self, prefix: &str) -> Result<Vec<String>> {
        let store = &self.deployment.core.store;
        let (notes, start) = (store.notes::<Known>(&identity_key(prefix))?, identity_key("").len());
        Ok(notes.into_iter().map(|(key, _)| key[start..].to_owned()).collect())
    }

    fn pause(&self) -> Option<String> {
        let Deployment { core, shift, .. } = &self.deployment;
        if core.is_interrupted.load(Relaxed) {
            return Some("the host is stopping".to_owned());
        }
        // The cause names servers, and a client is shown this.
        if core.store.outage().is_some() || shift.as_ref().is_some_and(|own| !own.lease.is_held()) {
            return Some("the store cannot be reached".to_owned());
        }
        self.limit().inspect(|_| self.has_met_limit.store(true, Relaxed)).or_else(|| self.closure())
    }

    fn report(&self, trouble: Option<&Error>) {
        self.deployment.core.metrics.report(Ailing::Location, &self.name(), trouble);
    }

    fn temp_dir(&self) -> &Path {
        self.deployment.core.store.temp_dir()
    }

    fn owner(&self) -> &str {
        self.deployment.core.store.id()
    }

    fn has_peers(&self) -> bool {
        self.deployment.shift.is_some()
    }
}
