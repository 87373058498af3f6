//! `[process.NAME]`, and the earlier definitions that its instances still run on.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::known::Known;
use super::outline::{Named, Tables};
use super::routing::Demands;
use super::{Context, Loader, steps};
use crate::adapter::{Entry, Settings};
use crate::error::{Error, Result, nearest, printable};
use crate::filter::Condition;
use crate::host::application::Application;
use crate::host::process::feeders;
use crate::host::stateful::{Definition, Logic, Versions};
use crate::limits::Limits;
use crate::map::Frozen;
use crate::messagebox::{MessageBox, decoded, encoded};
use crate::process::Process;

/// A declared process as the store keeps it.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    /// Its table and those of the processes that it calls, with `${NAME}` as it is written.
    toml: String,
    maps: Vec<(String, Frozen)>,
}

/// The maps of the process that is being read, each with the message type that it is for.
#[derive(Default)]
pub(super) enum Shelf {
    #[default]
    Unused,
    Filling(Vec<(String, Frozen)>),
    Emptying(VecDeque<(String, Frozen)>),
}

/// What it takes to compile a snapshot as a part of today's application.
pub(in crate::host) struct Surroundings {
    pub(super) loader: Loader,
    pub(super) base: PathBuf,
    pub(super) limits: Limits,
    pub(super) project: Option<PathBuf>,
    pub(super) known: Known,
}

impl Context<'_> {
    pub(super) fn process<'a>(
        &self,
        own: &Named<'a>,
        all: &[Named<'a>],
    ) -> Result<(Logic, Demands<'a>)> {
        let (mut earlier, demands) = match own.keys.entry("code") {
            Some(entry) => self.coded(entry)?,
            None => {
                self.shelf.replace(Shelf::Filling(Vec::new()));
                let (mut program, demands, used) = steps::compile(self, own, all)?;
                let Shelf::Filling(maps) = self.shelf.take() else { unreachable!("it was set so") };
                let tables = used.iter().map(|own| format!("process.{}\n", own.entry.to_toml()));
                let snapshot = encoded(&Snapshot { toml: tables.collect(), maps });
                // Above the versions that code can have.
                program.interface.version =
                    (xxhash_rust::xxh3::xxh3_64(&snapshot) >> 2 | 1 << 62) as i64;
                let definition = self.definition(Arc::new(program));
                let definition =
                    definition.map_err(|error| blame_filter(error, &demands, &own.keys))?;
                (vec![Definition { snapshot: Some(snapshot), ..definition }], demands)
            }
        };
        let current = earlier.pop().expect("there is at least one");
        Ok((Logic::Process(Versions { current, earlier, broken: Vec::new() }), demands))
    }

    /// The versions that the loader has under a name, the latest last.
    fn coded<'a>(&self, entry: Entry<'a>) -> Result<(Vec<Definition>, Demands<'a>)> {
        let (name, known) = (entry.text()?, &self.loader.processes);
        let versions =
            known.iter().filter(|own| own.0 == name).map(|own| self.definition(Arc::clone(&own.1)));
        let mut versions =
            versions.collect::<Result<Vec<_>>>().map_err(|error| entry.blame(error))?;
        versions.sort_by_key(|own| own.interface.version);
        if versions.windows(2).any(|pair| pair[0].interface.version == pair[1].interface.version) {
            return Err(
                entry.blame(Error::usage("two processes of this name have the same version"))
            );
        }
        let Some(Definition { interface, .. }) = versions.last() else {
            let help = match nearest(&name, known.iter().map(|own| &*own.0)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "a program that uses the library adds one with Loader::process".to_owned(),
            };
            let message = format!("this program has no process `{}`", printable(&name));
            return Err(entry.blame(Error::usage(message).with_help(help)));
        };
        let mut demands = Demands::default();
        self.known.borrow_mut().add_promoted(interface.promotes.clone().unwrap_or_default());
        for receive in &interface.receives {
            demands.receive(receive, entry, entry, &self.known.borrow());
        }
        demands.ports.extend(interface.ports.iter().map(|port| (port.clone(), None, entry)));
        Ok((versions, demands))
    }

    fn definition(&self, code: Arc<dyn Process>) -> Result<Definition> {
        let (interface, known) = (code.interface(), self.known.borrow());
        if interface.receives.len() > Definition::MOST_RECEIVES {
            let most = Definition::MOST_RECEIVES;
            return Err(Error::usage(format!("a process can have {most} receives, and no more")));
        }
        let filter = |own: &crate::process::Receive| {
            Condition::new(&own.filter, &|it| Ok(known.readable(it)))
        };
        let filters = interface.receives.iter().map(filter).collect::<Result<_>>()?;
        Ok(Definition { interface, filters, code, snapshot: None })
    }
}

/// Places an error at the filter that it is in, if it is in one.
fn blame_filter(error: Error, demands: &Demands<'_>, keys: &Settings<'_>) -> Error {
    let excerpt = error.place().map(|place| format!("{}{}", place.before, place.after));
    match demands.filters.iter().find(|own| Some(printable(&own.0)) == excerpt) {
        Some((_, entry, _)) => entry.blame(error),
        None => keys.blame_table(error),
    }
}

impl Surroundings {
    fn thaw(
        &self,
        name: &str,
        version: i64,
        snapshot: &[u8],
        temp_dir: PathBuf,
    ) -> Result<Definition> {
        let Snapshot { toml, maps } = decoded("a process's definition", snapshot)?;
        let cx = Context {
            loader: &self.loader,
            temp_dir,
            limits: self.limits,
            project: self.project.clone(),
            known: RefCell::new(self.known.clone()),
            shelf: RefCell::new(Shelf::Emptying(maps.into())),
            schemas: RefCell::default(),
            sources: RefCell::default(),
        };
        Settings::skim("its stored definition", &toml, &self.base, |top| {
            let all = Tables::of(top)?.processes;
            let own = all
                .iter()
                .find(|own| own.name == name)
                .ok_or_else(|| Error::usage("it is empty"))?;
            let (mut program, ..) = steps::compile(&cx, own, &all)?;
            program.interface.version = version;
            cx.definition(Arc::new(program))
        })
    }
}

impl Application {
    /// Takes in the definitions that the store has besides today's, and subscribes for them.
    pub(in crate::host) fn adopt(&mut self, store: &MessageBox) -> Result<()> {
        for index in 0..self.stateful.len() {
            let [_, subscriber] = self.subscribers_of(self.send.len() + index);
            let own = &mut self.stateful[index];
            let prefix = own.snapshots_prefix();
            let Logic::Process(versions) = &mut own.logic else { continue };
            for (key, snapshot) in store.notes::<Vec<u8>>(&prefix)? {
                let version = key[prefix.len()..].parse().unwrap_or_default();
                if version == versions.current.interface.version {
                    continue;
                }
                match self.surroundings.thaw(&own.name, version, &snapshot, store.temp_dir().into())
                {
                    Ok(definition) => versions.earlier.push(definition),
                    Err(error) => {
                        versions.broken.push(version);
                        let (process, cause) = (&own.name, error.message());
                        tracing::warn!(process, cause, "an earlier definition cannot be loaded");
                    }
                }
            }
            let receives = versions.earlier.iter().flat_map(|own| &own.interface.receives);
            for receive in receives.filter(|receive| receive.follows) {
                let resolve = |name: &str| Ok(self.surroundings.known.readable(name));
                let owner = format!("an earlier version of process `{}`", own.name);
                self.routes.add(owner, &receive.filter, vec![subscriber], false, &resolve)?;
            }
        }
        self.routes.reindex();
        self.find_feeders();
        Ok(())
    }

    fn find_feeders(&mut self) {
        for index in 0..self.stateful.len() {
            if !matches!(&self.stateful[index].logic, Logic::Aggregate(own) if own.waits_for_interchange)
            {
                continue;
            }
            let (queues, name) =
                (feeders(self, self.send.len() + index), self.stateful[index].name.clone());
            self.stateful
                .iter_mut()
                .for_each(|own| own.is_watched |= queues[1..].contains(&own.name));
            self.watchers.extend(queues[1..].iter().map(|queue| (queue.clone(), name.clone())));
            if let Logic::Aggregate(own) = &mut self.stateful[index].logic {
                own.feeders = queues;
            }
        }
    }
}
