//! The subscribers that remember: aggregates and processes, compiled.

use std::sync::Arc;
use std::time::Duration;

use super::application::{PortState, Root};
use super::deployment::Deployment;
use super::subscriptions::Audience;
use crate::error::{Error, Result};
use crate::filter::Condition;
use crate::messagebox::{Note, Stored, Transaction};
use crate::process::{Interface, Process, Receive};

pub(super) struct Stateful {
    /// No port or group has it.
    pub name: String,
    pub state: PortState,
    pub routes_failures: bool,
    /// Whether an aggregate waits for its instances to be done with their interchanges.
    pub is_watched: bool,
    pub logic: Logic,
}

pub(super) enum Logic {
    Aggregate(Aggregate),
    Process(Versions),
}

pub(super) struct Aggregate {
    pub by: Vec<String>,
    pub count: Option<u64>,
    pub size: Option<u64>,
    pub timeout: Option<Duration>,
    pub idle: Option<Duration>,
    pub last: Option<Condition>,
    pub waits_for_interchange: bool,
    /// If it does: its own queue, and those that lead to it.
    pub feeders: Vec<String>,
    pub envelope: Root,
}

pub(super) struct Versions {
    /// The one that new instances start on.
    pub current: Definition,
    pub earlier: Vec<Definition>,
    /// The versions that are in the store, and cannot be compiled any more.
    pub broken: Vec<i64>,
}

pub(super) struct Definition {
    pub interface: Interface,
    /// Those of the interface's receives.
    pub filters: Vec<Condition>,
    pub code: Arc<dyn Process>,
    /// What it can be compiled from again, if it is declared in steps.
    pub snapshot: Option<Vec<u8>>,
}

impl Versions {
    pub fn all(&self) -> impl Iterator<Item = &Definition> {
        [&self.current].into_iter().chain(&self.earlier)
    }
}

impl Definition {
    pub const MOST_RECEIVES: usize = 60;

    /// The receives whose filters a message passes, with their numbers.
    pub fn matching<'a>(
        &'a self,
        stored: Stored<'a>,
    ) -> impl Iterator<Item = (usize, &'a Receive)> {
        let audience = Audience::of(|name| stored.promoted(name).is_some());
        self.interface.receives.iter().enumerate().filter(move |(number, _)| {
            let filter = &self.filters[*number];
            audience.admits(filter.names().iter().map(String::as_str))
                && filter.holds(|name| stored.promoted(name)).is_ok_and(|holds| holds)
        })
    }
}

impl Stateful {
    pub fn is_process(&self) -> bool {
        matches!(self.logic, Logic::Process(_))
    }

    /// What the keys of the notes with its snapshots begin with. No name has a tab.
    pub fn snapshots_prefix(&self) -> String {
        format!("definition/{}\t", self.name)
    }

    pub fn snapshot_key(&self, version: i64) -> String {
        format!("{}{version}", self.snapshots_prefix())
    }

    /// Fails if a host with another application has started instances that this one cannot run.
    pub fn require_definitions(&self, deployment: &Deployment) -> Result<()> {
        let store = &deployment.core.store;
        let Logic::Process(versions) = &self.logic else { return Ok(()) };
        let is_known = |version| {
            versions.all().any(|own| own.interface.version == version)
                || versions.broken.contains(&version)
        };
        for own in store.read().populations()?.iter().filter(|own| own.process == self.name) {
            if !is_known(own.version)
                && store.note::<Vec<u8>>(&self.snapshot_key(own.version))?.is_some()
            {
                let message = "it has instances of a definition that came after this host's start";
                return Err(Error::usage(message).with_help("reload this host"));
            }
        }
        Ok(())
    }

    /// Stores its present snapshot, and removes those that no instance runs on any more. Only the
    /// thread that starts its instances may call this, and before it starts any.
    pub fn store_definition(&self, deployment: &Deployment, current: &Definition) -> Result<()> {
        let store = &deployment.core.store;
        let populations = store.read().populations()?.into_iter();
        let versions = populations.filter(|own| own.process == self.name).map(|own| own.version);
        let wanted: Vec<_> =
            versions.chain([current.interface.version]).map(|own| self.snapshot_key(own)).collect();
        let all = store.notes::<Vec<u8>>(&self.snapshots_prefix())?;
        let spent = all.iter().map(|(key, _)| key).filter(|key| !wanted.contains(key));
        let mut notes: Vec<_> = spent.cloned().map(Note::removal).collect();
        let key = self.snapshot_key(current.interface.version);
        if all.iter().all(|(own, _)| *own != key) {
            notes.extend(current.snapshot.as_ref().map(|snapshot| Note::put(key, snapshot)));
        }
        if notes.is_empty() {
            Ok(())
        } else {
            deployment.commit(Transaction::of_notes(notes)).map(drop)
        }
    }
}
