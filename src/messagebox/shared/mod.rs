//! A store that several hosts share, with its queues in PostgreSQL. See `docs/scaling.md`.
//!
//! Commits take turns at one lock, as they do in SQLite, so all that the store promises of their
//! order holds here too. What is added is a lease for each host, and [shifts](Shift) under it.

mod heartbeat;
mod members;
mod migration;
mod shifts;
mod standing;

use std::sync::Arc;
use std::time::Duration;

use heartbeat::Heartbeat;
pub(crate) use members::Badge;
pub(crate) use shifts::{Shift, ShiftId};
pub(crate) use standing::{News, Standing};

use super::database::{Database, Engine, values};
use super::segments::{SegmentId, Segments};
use super::vault::Vault;
use super::{MessageBox, Site, StoreAddress, other_version};
use crate::error::{Error, Result};

/// Covers the schema, the blocks, the tables and the notes.
const FORMAT_VERSION: i64 = 1;

/// A schema of a PostgreSQL database. The client for it is the SQL adapter's.
pub(crate) trait Server: Send + Sync {
    /// Without a secret.
    fn shown(&self) -> String;

    /// Connects when it is first used. Its connections have the name of the standing's caller.
    fn client(&self, standing: &Arc<Standing>) -> Result<Box<dyn Client>>;
}

pub(crate) trait Client: Send + Sync {
    /// One that borrows a connection of the pool for each statement or transaction. It tells the
    /// standing of its mishaps.
    fn engine(&self) -> Box<dyn Engine>;

    /// One on a connection of its own, which also tells the standing what it hears.
    fn listener(&self) -> Box<dyn Engine>;

    /// Makes the schema and runs `script` in it, unless it has a table `store`.
    fn create(&self, script: &str) -> Result<()>;
}

#[derive(Clone)]
pub(crate) struct SharedStore {
    pub server: Arc<dyn Server>,
    pub bodies: Arc<dyn Vault>,
    /// Of a lease.
    pub term: Duration,
}

impl PartialEq for SharedStore {
    fn eq(&self, other: &Self) -> bool {
        let facts = |own: &Self| (own.server.shown(), own.bodies.shown(""), own.term);
        facts(self) == facts(other)
    }
}

/// One process's part in a shared store.
pub(crate) struct Cluster {
    pub standing: Arc<Standing>,
    client: Arc<dyn Client>,
    /// No other store has it.
    name: String,
    heartbeat: Heartbeat,
}

impl SharedStore {
    pub(super) fn exists(&self) -> Result<bool> {
        let client = self.server.client(&Standing::new(self.term, None))?;
        has_tables(&Database { engine: client.engine() })
    }

    /// Creates what is missing. Gives the store's name, and its part of the place for bodies.
    fn prepare(&self, client: &dyn Client) -> Result<(String, Arc<dyn Vault>)> {
        let (database, shown) = (Database { engine: client.engine() }, self.server.shown());
        if !has_tables(&database)? {
            let encoding = database.value::<String>("SHOW server_encoding", &[])?;
            if let Some(other) = encoding.filter(|own| own != "UTF8") {
                let error = Error::usage(format!("{shown} is in {other}, and a store needs UTF8"));
                return Err(error.with_help("create a database with ENCODING 'UTF8'"));
            }
            let name = uuid::Uuid::new_v4().simple();
            let row = format!("INSERT INTO store VALUES ({FORMAT_VERSION}, '{name}', false)");
            client.create(&[include_str!("schema.sql"), &row].concat())?;
        }
        match database.value("SELECT version FROM store", &[])? {
            Some(FORMAT_VERSION) => {}
            other => return Err(other_version(shown, other.unwrap_or(0), FORMAT_VERSION)),
        }
        let read = |record: super::database::Record<'_>| Ok((record.get(0)?, record.get(1)?));
        let (name, has_marker): (String, bool) =
            database.one("SELECT name, has_marker FROM store", &[], read)?.unwrap_or_default();
        let vault = self.bodies.within(&name);
        if !has_marker {
            standing::put_marker(&*vault, &shown)?;
            database.execute("UPDATE store SET has_marker = ?1", values![true])?;
        }
        Ok((name, vault))
    }
}

fn has_tables(database: &Database) -> Result<bool> {
    database.finds("SELECT 1 WHERE to_regclass('store') IS NOT NULL", &[])
}

impl MessageBox {
    /// Takes a lease, as a host or else as an operator, and creates the store if need be.
    pub(super) fn join(address: &SharedStore, badge: Option<Badge>) -> Result<Self> {
        let is_host = badge.is_some();
        let standing = Standing::new(address.term, badge);
        let client: Arc<dyn Client> = address.server.client(&standing)?.into();
        let (name, vault) = address.prepare(&*client)?;
        if is_host {
            standing.probe(&*vault)?;
        }
        let heartbeat = Heartbeat::start(&standing, &*client, is_host.then_some(&vault))?;
        let segments = Segments::new(vault, Some(Arc::clone(&standing)));
        let writer = Database { engine: client.engine() };
        let site = Site::Shared(Cluster { standing, client, name, heartbeat });
        let temp_dir = StoreAddress::Shared(address.clone()).temp_dir();
        let mut store = Self::new(site, is_host, writer, segments, temp_dir);
        if is_host {
            store.take_charge(Vec::new())?;
        }
        Ok(store)
    }
}

impl Cluster {
    pub(super) fn database(&self) -> Database {
        Database { engine: self.client.engine() }
    }

    /// The files that no batch is in, and that no other process will commit.
    pub(super) fn settled_files(&self, segments: &Segments) -> Result<Vec<SegmentId>> {
        // In this order: a lease is there before its files, and its commits before its end.
        let (mut files, database, own) =
            (segments.list()?, self.database(), self.standing.lease()?);
        let others = database.column("SELECT id FROM leases WHERE id <> ?1", values![own.id])?;
        let used = database.used_segments()?;
        files.retain(|file| !others.contains(&file.lease()) && !used.contains(file));
        Ok(files)
    }
}
