//! The hosts of a shared store, and the move to one.

use std::path::Path;
use std::time::SystemTime;

use super::Operator;
use super::held::system_time;
use crate::error::{Error, Result};
use crate::messagebox::shared::SharedStore;
use crate::messagebox::{MessageBox, StoreAddress};

/// A host that holds a lease on a shared store.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RunningHost {
    /// That of the ports which it runs, unless it runs all.
    pub name: Option<String>,
    /// What its machine calls itself.
    pub machine: String,
    /// Its process there.
    pub pid: u32,
    /// When it opened the store.
    pub started: SystemTime,
    /// Of its `app.toml`, whatever the comments and the layout.
    pub digest: String,
    /// Whether that is another than the operator's.
    pub differs: bool,
    /// The locations, ports and processes that have one owner, and have this one.
    pub owns: Vec<String>,
}

impl Operator {
    /// The hosts of a shared store, oldest first.
    pub fn hosts(&self) -> Result<Vec<RunningHost>> {
        self.shared("an embedded store has one host, and keeps no list")?;
        let cluster = self.store.as_ref().and_then(MessageBox::cluster);
        let members = cluster.map_or(Ok(Vec::new()), |own| own.members())?.into_iter();
        Ok(members
            .map(|own| RunningHost {
                differs: own.badge.digest != self.outline.digest,
                name: own.badge.name,
                machine: own.badge.machine,
                pid: own.pid,
                started: system_time(own.started),
                digest: own.badge.digest,
                owns: own.posts.iter().map(|post| post.trim_start().to_owned()).collect(),
            })
            .collect())
    }

    /// Moves all that the embedded store in `folder` holds into the application's shared store,
    /// which must be unused. Returns `false` if that has been done before.
    pub fn migrate_from(&mut self, folder: impl AsRef<Path>) -> Result<bool> {
        let target = self
            .shared("the application's own store is a folder, so nothing can be moved into it")?;
        let has_moved = MessageBox::migrate(folder.as_ref(), target)?;
        self.store = super::visit(&self.outline)?;
        Ok(has_moved)
    }

    fn shared(&self, objection: &str) -> Result<&SharedStore> {
        match &self.outline.store {
            StoreAddress::Shared(store) => Ok(store),
            StoreAddress::Folder(_) => {
                Err(Error::usage(objection).with_help("this is for store = \"postgres://…\""))
            }
        }
    }
}
