//! One round of deliveries, by the steps of the [contract](crate::adapter::Sender), and what is
//! made of a round that was cut short.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::parcel::{self, Parcel};
use super::settle::Fate;
use super::wrap::as_message;
use super::{Port, Remains};
use crate::adapter::{Attempt, Outgoing, Sent, Ticket};
use crate::error::{Error, ErrorKind, Result};
use crate::host::application::Transport;
use crate::host::deployment::contained;
use crate::host::intake::hops_key;

use crate::message::MessageId;
use crate::messagebox::shared::ShiftId;
use crate::messagebox::{Note, Transaction};

/// A round commits what it has after this long.
const LONGEST_ROUND: Duration = Duration::from_secs(1);
/// How long a destination's `{n}` is remembered after its last use.
const COUNTER_LIFETIME: Duration = Duration::from_secs(400 * 24 * 3600);
const HOPS_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// Deliveries that are staged, and that may have been completed.
#[derive(Serialize, Deserialize)]
struct Intent {
    /// Its [identity](Transport::identity), and its position in the port.
    transport: String,
    turn: usize,
    tickets: Vec<String>,
    parcels: Vec<Parcel>,
}

/// What a round must remember besides its deliveries.
#[derive(Default)]
struct Memory {
    /// The last `{n}` of each destination, by its note's key.
    numbers: HashMap<String, u64>,
    notes: Vec<Note>,
}

impl Memory {
    fn take_notes(&mut self) -> Vec<Note> {
        let numbers = self
            .numbers
            .drain()
            .map(|(key, number)| Note::put(key, &number).lasting(Some(COUNTER_LIFETIME)));
        self.notes.drain(..).chain(numbers).collect()
    }
}

impl Port<'_> {
    fn intents_prefix(self, shift: ShiftId) -> String {
        format!("intent/{}/", self.stager(shift))
    }

    /// After an error, the port must [recover](Self::recover) before it does anything else.
    pub(super) fn deliver(self, mut untried: VecDeque<Parcel>) -> Result<Remains> {
        let (transport, began) = (self.transport(untried[0].attempts), Instant::now());
        let (marks, mishaps) = ([self.owner(), self.stager(self.shift())], self.store.mishaps());
        let mut stores_fault = None;
        let (mut fates, mut memory) = (Vec::new(), Memory::default());
        let (mut staged, mut tickets, mut unconfirmed) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(mut parcel) = untried.pop_front() {
            let mut send = |parcel: &mut Parcel| {
                contained(ErrorKind::Record, || self.send(parcel, transport, &marks, &mut memory))
            };
            let is_known_to_fail = parcel.fault.is_some();
            match parcel.fault.take().map_or_else(|| send(&mut parcel), Err) {
                Ok(Sent::Staged(ticket)) => {
                    staged.push(parcel);
                    tickets.push(ticket);
                }
                Ok(Sent::Unconfirmed) => unconfirmed.push(parcel),
                Ok(Sent::Delivered(response)) => fates.push((parcel, Fate::Delivered(response))),
                // It must not cost the message an attempt.
                Err(error) if self.store.mishaps() != mishaps => {
                    stores_fault = Some(error);
                    break;
                }
                Err(error) => {
                    let may_be_one_members =
                        !is_known_to_fail && parcel.count > 1 && error.kind() != ErrorKind::Io;
                    let cut = || match transport.and_then(|own| own.sender.fields()) {
                        Some(_) => self.halves(&parcel),
                        None => self.without_culprits(&parcel),
                    };
                    if let Some(pieces) = may_be_one_members.then(cut).flatten() {
                        pieces.into_iter().rev().for_each(|piece| untried.push_front(piece));
                        continue;
                    }
                    fates.push((parcel, Fate::Failed(error)));
                    if self.config.is_ordered {
                        break;
                    }
                }
            }
            if self.deployment.is_closing() || began.elapsed() >= LONGEST_ROUND {
                break;
            }
        }
        for parcel in unconfirmed {
            let confirmed = transport.zip(parcel.id).map(|(own, id)| own.sender.confirm(id));
            fates.push((
                parcel,
                confirmed.transpose().map_or_else(Fate::Failed, |_| Fate::Delivered(None)),
            ));
        }
        let has_failures = match transport.filter(|_| !staged.is_empty()) {
            Some(transport) => self.show(transport, staged, tickets, fates, memory.take_notes())?,
            None => self.settle(fates, memory.take_notes())?,
        };
        stores_fault.map_or(Ok(Remains { untried, has_failures }), Err)
    }

    fn send(
        self,
        parcel: &mut Parcel,
        transport: Option<&Transport>,
        [owner, stager]: &[String; 2],
        memory: &mut Memory,
    ) -> Result<Sent> {
        if let Some(transport) = transport
            && let Some(fields) = transport.sender.fields()
        {
            return self.send_rows(parcel, transport, fields);
        }
        let mut shown = String::new();
        let sent = parcel.first(self.store, |first| {
            let original = as_message(first);
            let (message, length) = self.wrap(parcel, first, &original)?;
            let Some(Transport { destination, sender, .. }) = transport else {
                return self
                    .deployment
                    .core
                    .replies
                    .send(message, self.store.temp_dir())
                    .map(|()| Sent::Delivered(None));
            };
            let get = |name: &str| message.property(name).or_else(|| original.property(name));
            let (mut number, mut counter) = (0, None);
            if destination.is_numbered() {
                let mut key = format!("count/{owner}/");
                destination.series(first.input(), &get, &mut key)?;
                number = 1 + match memory.numbers.get(&key) {
                    Some(last) => *last,
                    None => self.store.note(&key)?.unwrap_or(0),
                };
                counter = Some(key);
            }
            let id = parcel.id.unwrap_or(first.id());
            let address = &destination.fill(first.input(), &get, id, number)?;
            shown = destination.shown(address);
            let temp_dir = self.store.temp_dir();
            let sent = sender.send(&Outgoing {
                address,
                id,
                owner,
                stager,
                message: &message,
                length,
                temp_dir,
            })?;
            // What follows one that fails must not have gone already.
            let sent = match sent {
                Sent::Unconfirmed if self.config.is_ordered => {
                    sender.confirm(id).map(|()| Sent::Delivered(None))?
                }
                sent => sent,
            };
            memory.numbers.extend(counter.map(|key| (key, number)));
            let mut locations =
                self.deployment.application.receive.iter().flat_map(|port| &port.locations);
            if locations.any(|location| location.receiver.would_take(address)) {
                let note = Note::put(hops_key(address), &original.hops().saturating_add(1));
                memory.notes.push(note.lasting(Some(HOPS_LIFETIME)));
            }
            Ok(sent)
        })?;
        parcel.address = shown;
        Ok(sent.unwrap_or(Sent::Delivered(None)))
    }

    /// Cuts the messages that fail by themselves out of a batch, if there are any.
    fn without_culprits(self, batch: &Parcel) -> Option<Vec<Parcel>> {
        let empty = || Parcel { attempts: batch.attempts, ..Parcel::default() };
        let (mut pieces, mut rest) = (Vec::new(), empty());
        let tried = parcel::each(self.store, &batch.shares, |share, number, stored, _| {
            let mut alone = empty();
            alone.push(share, number, stored);
            let written = contained(ErrorKind::Record, || {
                self.wrap(&alone, stored, &as_message(stored))?
                    .0
                    .content()
                    .write_to(&mut std::io::sink())
            });
            match written {
                Ok(()) => rest.push(share, number, stored),
                Err(error) => {
                    if self.config.is_ordered && self.config.stops_on_failure {
                        pieces.push(std::mem::replace(&mut rest, empty()));
                    }
                    pieces.push(Parcel { fault: Some(error), ..alone });
                }
            }
            Ok(())
        });
        (tried.is_ok() && !pieces.is_empty()).then(|| {
            pieces.push(rest);
            pieces.retain(|piece| piece.count > 0);
            pieces
        })
    }

    /// Takes staged parcels to their end, and settles the round.
    fn show(
        self,
        transport: &Transport,
        parcels: Vec<Parcel>,
        mut tickets: Vec<Ticket>,
        mut fates: Vec<(Parcel, Fate)>,
        mut notes: Vec<Note>,
    ) -> Result<bool> {
        if let Err(error) = transport.sender.secure(&mut tickets) {
            tickets.iter().for_each(|ticket| transport.sender.abandon(ticket));
            transport.sender.forget(&tickets);
            let failed = |parcel| (parcel, Fate::Failed(Error::new(error.kind(), error.message())));
            if self.config.is_ordered {
                return self.settle(parcels.into_iter().take(1).map(failed).collect(), Vec::new());
            }
            fates.extend(parcels.into_iter().map(failed));
            return self.settle(fates, Vec::new());
        }
        let key = format!("{}{}", self.intents_prefix(self.shift()), MessageId::random());
        let tickets = tickets.into_iter().map(|ticket| ticket.0).collect();
        let turn =
            self.transports().iter().position(|own| std::ptr::eq(own, transport)).unwrap_or(0);
        let intent = Intent { transport: transport.identity(), turn, tickets, parcels };
        notes.push(Note::put(key.clone(), &intent));
        self.deployment.commit(Transaction::of_notes(notes))?;
        self.complete(transport, key, intent, fates, false)
    }

    /// `fates` are those of the round's other parcels.
    fn complete(
        self,
        transport: &Transport,
        key: String,
        intent: Intent,
        mut fates: Vec<(Parcel, Fate)>,
        is_repeat: bool,
    ) -> Result<bool> {
        let tickets: Vec<_> = intent.tickets.into_iter().map(Ticket).collect();
        let outcomes = transport
            .sender
            .complete(&tickets, Attempt { is_repeat, is_ordered: self.config.is_ordered })?;
        let shown: Vec<_> = outcomes.iter().map(Result::is_ok).collect();
        if self.config.is_ordered && shown.contains(&false) {
            // What failed after it will have its turn again.
            fates.clear();
        }
        let fate =
            |outcome: Result<()>| outcome.map_or_else(Fate::Failed, |()| Fate::Delivered(None));
        fates.extend(intent.parcels.into_iter().zip(outcomes.into_iter().map(fate)));
        let has_failures = self.settle(fates, vec![Note::removal(key)])?;
        // Only now. While the intent stands, a staged message that is gone counts as delivered.
        let unshown =
            tickets.iter().enumerate().filter(|(index, _)| shown.get(*index) != Some(&true));
        unshown.for_each(|(_, ticket)| transport.sender.abandon(ticket));
        transport.sender.forget(&tickets);
        Ok(has_failures)
    }

    /// Ends the rounds that a crash or an error has cut short, and removes what else is staged.
    pub(super) fn recover(self, has_failed: bool) -> Result<()> {
        if has_failed {
            self.store.confirm()?;
        } else if self.deployment.shift.is_some() {
            return Ok(());
        }
        self.clear_up(self.shift())
    }

    /// The same for the shifts that have ended on a shared store. Only then are their rows free.
    pub(super) fn take_over(self) -> Result<()> {
        self.deployment.shift.iter().try_for_each(|own| own.take_over(|shift| self.clear_up(shift)))
    }

    fn clear_up(self, shift: ShiftId) -> Result<()> {
        for (key, mut intent) in self.store.notes::<Intent>(&self.intents_prefix(shift))? {
            let mut candidates =
                self.transports().get(intent.turn).into_iter().chain(self.transports());
            let Some(transport) = candidates.find(|own| own.identity() == intent.transport) else {
                let error = Error::usage(format!(
                    "deliveries by {} were under way, and the port no longer has that transport",
                    intent.transport
                ));
                return Err(
                    error.with_help("run it once with its earlier `to`, so that none is doubled")
                );
            };
            for parcel in &mut intent.parcels {
                parcel.count = parcel.shares.iter().map(|share| share.members.len()).sum();
            }
            self.complete(transport, key, intent, Vec::new(), true)?;
        }
        for transport in self.transports() {
            // A transport that is away fails its messages one by one, and so lets the backup work.
            if let Err(error) = transport.sender.sweep(&self.stager(shift)) {
                tracing::debug!(port = self.config.name, cause = error.message(), "not swept");
            }
        }
        Ok(())
    }
}
