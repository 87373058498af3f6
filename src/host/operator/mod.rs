//! What an operator does with a store, whether or not its host is running.

mod held;
mod hosts;
mod instances;
mod selection;
mod tracks;

use std::path::Path;
use std::time::{Duration, Instant};

pub use held::{HeldMessage, MessageState};
pub use hosts::RunningHost;
pub use instances::HeldInstance;
pub use selection::Selection;
pub use tracks::{Inquiry, Tracked};

use super::application::PortState;
use super::config::{Direction, Outline};
use super::process::REFUSED;
use crate::disk::Disk;
use crate::error::{Error, ErrorKind, Result, nearest};
use crate::message::{Content, MessageId, SEQUENCE_NUMBER};
use crate::messagebox::lease::LeaseId;
use crate::messagebox::{
    AT_ONCE, Backlog, Happening, Heading, Members, MessageBox, Move, Note, Outcome, Place, Row,
    State, Step, StoreAddress, Transaction,
};

/// The note that asks the hosts to say that they have seen a change.
pub(super) const ASKED: &str = "asked";
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const MOVES_PER_COMMIT: usize = 256;

pub(super) fn answer_key(lease: Option<LeaseId>) -> String {
    format!("answered/{}", lease.unwrap_or_default())
}

/// Looks into an application's store, and changes it. It compiles nothing, and needs no secrets
/// but a shared store's.
///
/// ```
/// use xsluice::host::{MessageState, Operator, Selection};
///
/// let operator = Operator::open("examples/orders/app.toml")?;
/// let suspended = Selection { state: Some(MessageState::Suspended), ..Selection::default() };
/// operator.messages(&suspended, |held| {
///     println!("{} at {}: {}", held.id, held.port, held.reason.unwrap_or_default());
///     Ok(())
/// })?;
/// # Ok::<(), xsluice::Error>(())
/// ```
pub struct Operator {
    outline: Outline,
    /// `None` until a host has run.
    store: Option<MessageBox>,
}

/// A port, or a queue that the store keeps for one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PortStatus {
    /// As in `app.toml`.
    pub name: String,
    /// `receive`, `send`, `aggregate` or `process`. A queue that is no port's of that name is `other`.
    pub kind: &'static str,
    /// An operator's choice, or else the file's.
    pub state: Option<PortState>,
    /// What its queue holds.
    pub backlog: Backlog,
}

impl Operator {
    /// Opens the store that an `app.toml` names. It does not create one.
    pub fn open(application: impl AsRef<Path>) -> Result<Self> {
        let outline = Outline::from_file(application.as_ref())?;
        Ok(Self { store: visit(&outline)?, outline })
    }

    /// The ports in the file's order, and then any other queue that holds messages.
    pub fn ports(&self) -> Result<Vec<PortStatus>> {
        let mut backlogs = self.store.as_ref().map_or(Ok(Vec::new()), MessageBox::backlogs)?;
        let mut ports = Vec::new();
        for (name, direction, configured) in &self.outline.ports {
            let chosen =
                self.store.as_ref().map_or(Ok(None), |store| PortState::stored(store, name))?;
            let own = backlogs.extract_if(.., |(port, _)| port == name).next();
            ports.push(PortStatus {
                name: name.clone(),
                kind: direction.name(),
                state: Some(chosen.unwrap_or(*configured)),
                backlog: own.map(|(_, backlog)| backlog).unwrap_or_default(),
            });
        }
        let others = backlogs.into_iter().filter(|(_, backlog)| *backlog != Backlog::default());
        ports.extend(others.map(|(name, backlog)| PortStatus {
            name,
            kind: "other",
            state: None,
            backlog,
        }));
        Ok(ports)
    }

    /// The ports that a port's or a group's name stands for.
    pub fn members(&self, name: &str) -> Result<Vec<PortStatus>> {
        let group = self.outline.groups.iter().find(|(group, _)| group == name);
        let is_meant = |port: &PortStatus| {
            port.state.is_some()
                && group.map_or(port.name == name, |(_, members)| members.contains(&port.name))
        };
        let members: Vec<_> = self.ports()?.into_iter().filter(is_meant).collect();
        if members.is_empty() { Err(self.unknown_port(name)) } else { Ok(members) }
    }

    fn is_process(&self, name: &str) -> bool {
        self.outline.ports.iter().any(|own| own.0 == name && own.1 == Direction::Process)
    }

    fn unknown_port(&self, name: &str) -> Error {
        let ports = self.outline.ports.iter().map(|(name, ..)| name.as_str());
        let help = nearest(name, ports).map_or("`xsluice ports` lists them".to_owned(), |own| {
            format!("did you mean `{own}`?")
        });
        Error::usage(format!("there is no port `{name}`")).with_help(help)
    }

    /// Gives a port, or a group's ports, a state that overrides the file's from now on. `None`
    /// goes back to the file's. Running hosts have seen the change when this returns.
    pub fn set_state(&mut self, name: &str, state: Option<PortState>) -> Result<()> {
        let note = |port: PortStatus| match state {
            Some(state) => Note::put(PortState::key(&port.name), &state.name()),
            None => Note::removal(PortState::key(&port.name)),
        };
        let question = MessageId::random().to_string();
        let notes = self
            .members(name)?
            .into_iter()
            .map(note)
            .chain([Note::put(ASKED.to_owned(), &question)])
            .collect();
        if self.store.is_none() {
            MessageBox::create(&self.outline.store)?;
            self.store = visit(&self.outline)?;
        }
        let store = self
            .store
            .as_ref()
            .ok_or_else(|| Error::usage("a host is just creating the store, so try again"))?;
        store.commit(Transaction::of_notes(notes))?;
        let asked = Instant::now();
        let has_answered = |host| {
            store
                .note(&answer_key(host))
                .is_ok_and(|own: Option<String>| own.as_ref() == Some(&question))
        };
        while !store.running_hosts()?.into_iter().all(has_answered) {
            if asked.elapsed() > LONGEST_WAIT {
                return Err(Error::new(
                    ErrorKind::Io,
                    "the change is stored, but a host has not confirmed that it has seen it",
                ));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    /// Calls `each` for the selected messages, oldest row first. One that waits for two ports
    /// comes twice.
    pub fn messages(
        &self,
        selection: &Selection,
        mut each: impl FnMut(HeldMessage) -> Result<()>,
    ) -> Result<()> {
        self.select(selection, |row, chosen| {
            chosen.iter().try_for_each(|own| each(HeldMessage::new(row, own)))
        })
    }

    /// Lets the selected messages go on, and returns how many. A suspended one starts afresh, under
    /// the configuration of that day, and one that waits for a retry is tried at once.
    pub fn resume(&self, selection: &Selection) -> Result<u64> {
        self.change(selection, Happening::Resumed, |Row { port, state, .. }| match state {
            // There they say what has been done with the message, and not how often it has failed.
            State { is_suspended: true, attempts, .. } if self.is_process(port) => {
                Some(Some(State { attempts: *attempts, ..State::default() }))
            }
            State { is_suspended: true, .. } | State { holder: Some(_), .. } => {
                Some(Some(State::default()))
            }
            State { due: 0, .. } => None,
            retrying => Some(Some(State { due: AT_ONCE, ..retrying.clone() })),
        })
    }

    /// Removes the selected messages for good, and returns how many. One that is being sent at
    /// this moment may still arrive.
    pub fn terminate(&mut self, selection: &Selection) -> Result<u64> {
        let count = self.change(selection, Happening::Terminated, |_| Some(None))?;
        if let StoreAddress::Folder(folder) = &self.outline.store
            && self.store.take().is_some()
        {
            // A running host gives the space back by itself.
            let tidied = MessageBox::try_to_host(folder, Disk::default())
                .and_then(|own| own.map_or(Ok(()), |store| store.tidy(true)));
            self.store = visit(&self.outline)?;
            tidied.unwrap_or_else(|error| {
                tracing::warn!(cause = error.message(), "space was not given back")
            });
        }
        Ok(count)
    }

    /// `to` gives the next state of those in a state, unless they stay as they are. What an instance
    /// holds goes only with it.
    fn change(
        &self,
        selection: &Selection,
        what: Happening,
        to: impl Fn(&Row) -> Option<Option<State>>,
    ) -> Result<u64> {
        let (mut changes, mut count) = (Transaction::default(), 0);
        let commit = |changes: &mut Transaction| match &self.store {
            Some(store) if !changes.moves.is_empty() => {
                store.commit(std::mem::take(changes)).map(drop)
            }
            _ => Ok(()),
        };
        self.select(selection, |row, chosen| {
            // Its NACK may have been terminated, and then nothing else would let it go.
            let is_free =
                row.state.holder.is_none() || row.state == REFUSED && !selection.ids.is_empty();
            let Some(to) = to(row).filter(|_| is_free) else {
                return Ok(());
            };
            count += chosen.len() as u64;
            let members: Members = chosen.iter().map(|own| own.number).collect();
            changes.steps.push(Step::new(
                what,
                &row.port,
                [Place { batch: row.batch, members: members.clone() }],
            ));
            changes.moves.push(Move { row: row.id, members, to });
            if changes.moves.len() < MOVES_PER_COMMIT { Ok(()) } else { commit(&mut changes) }
        })?;
        commit(&mut changes).map(|()| count)
    }

    /// Resumes one suspended message with another body, at each selected port that holds it.
    pub fn resume_with_body(&self, selection: &Selection, body: &Content) -> Result<u64> {
        if selection.ids.len() != 1 {
            return Err(Error::usage(
                "a body can replace that of one message only, named by its id",
            ));
        }
        let (selection, mut count) =
            (Selection { state: Some(MessageState::Suspended), ..selection.clone() }, 0);
        self.select(&selection, |row, chosen| {
            for own in chosen {
                count += u64::from(self.replace(row, own, body)? == Outcome::Committed);
            }
            Ok(())
        })?;
        Ok(count)
    }

    fn replace(
        &self,
        row: &Row,
        chosen: &selection::Chosen<'_>,
        body: &Content,
    ) -> Result<Outcome> {
        let (Some(store), Ok(stored)) = (&self.store, chosen.stored) else {
            let error = Error::usage("the message's properties are lost with its body file");
            return Err(
                error.with_help("restore the file, or terminate the message and send it in again")
            );
        };
        let (context, mut draft) = (stored.to_message([]), store.draft());
        draft.track_as(&row.port);
        let heading = Heading { inherited: None, charset: None, ..stored.heading(&context) };
        // On its way in, it is promoted again, and must not keep what only the old body had.
        let own = stored
            .own_properties()
            .filter(|(name, ..)| stored.fault().is_none() || *name == SEQUENCE_NUMBER);
        draft.add(
            &heading,
            |values| own.for_each(|own| values.set(own)),
            |out| body.write_to(out),
        )?;
        let queue = draft.queue(&row.port, State::default());
        draft.enqueue(queue);
        draft.take_place_of(row);
        let moves = vec![Move { row: row.id, members: Members::from([chosen.number]), to: None }];
        let place = Place { batch: row.batch, members: moves[0].members.clone() };
        let step =
            Step::new(Happening::Resumed, &row.port, [place]).with_detail("with another body");
        let (published, steps) = (Some(draft.finish()?), vec![Step { made: 0..1, ..step }]);
        store.commit(Transaction {
            published,
            moves,
            steps,
            is_strict: true,
            ..Transaction::default()
        })
    }
}

fn visit(outline: &Outline) -> Result<Option<MessageBox>> {
    Ok(MessageBox::visit(&outline.store)?.inspect(|own| own.set_tracking(outline.tracking.clone())))
}
