//! Starting, reloading and stopping an application's ports.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use hashbrown::HashMap;

use super::application::{Application, SendPort};
use super::deployment::{Core, Deployment};
use super::entrance::response_queue;
use super::keeper::{self, measure_disk, require_store};
use super::locations::{intakes, start_receivers, take_in_shift};
use super::metrics::{Ailing, Event, Health};
use super::monitor::{self, Page};
use super::{process, resumer, send};
use crate::adapter::{Intake, Running};
use crate::disk::Disk;
use crate::error::{Error, ErrorKind, Result};
use crate::messagebox::MessageBox;
use crate::parallel::lock;

/// Runs an [`Application`] on its store. Dropping it [stops](Self::stop) it.
///
/// ```
/// use xsluice::host::{Application, Host};
///
/// let folder = tempfile::tempdir()?;
/// let path = |name| folder.path().join(name);
/// std::fs::write(path("app.toml"), r#"
///     receive.orders = { from = "in/*.xml", settle = "0s", records = "//Order", fields.id = "@id" }
///     send.all = { filter = "exists id", to = "out/{id}.xml" }
/// "#)?;
/// std::fs::create_dir(path("in"))?;
/// std::fs::write(path("in/batch.xml"), "<Batch><Order id='7'/><Order id='8'/></Batch>")?;
///
/// let summary = Host::open(Application::from_file(path("app.toml"))?)?.run_once()?;
/// assert_eq!(summary.delivered, 2);
/// assert!(path("out/8.xml").exists());
/// # Ok::<(), xsluice::Error>(())
/// ```
pub struct Host {
    core: Arc<Core>,
    deployment: Arc<Mutex<Deployment>>,
    /// Each with whether it may overlap its successor.
    receivers: Vec<(bool, Running)>,
    /// By their posts. Each waits for the one that it replaces.
    ports: HashMap<String, JoinHandle<()>>,
    monitor: Option<Running>,
    keeper: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

/// What a [`Host`] has done since it was opened.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// Interchanges that it has stored.
    pub received: u64,
    /// Messages that it has delivered, counted for each port.
    pub delivered: u64,
    /// Messages and instances that it has suspended.
    pub suspended: u64,
    /// Messages in the store that wait for another attempt.
    pub waiting_retry: u64,
    /// Messages in the store that have not been tried: their port is stopped, closed or held up.
    pub waiting: u64,
    /// Instances and open aggregates in the store that wait for a message or a time.
    pub instances: u64,
    /// The locations and ports that could not work when it stopped.
    pub unreachable: Vec<Error>,
    /// Whether its [interrupter](Host::interrupter) was called, so that work may be left.
    pub is_interrupted: bool,
}

impl Host {
    /// Opens the application's store, or creates it. An embedded store has one host at a time.
    pub fn open(application: Application) -> Result<Self> {
        Self::open_on(application, Disk::default())
    }

    pub(crate) fn open_on(application: Application, disk: Disk) -> Result<Self> {
        let store = MessageBox::host(&application.store, application.badge.clone(), disk)?;
        let (board, metrics, replies, visits, disk_pressure, is_interrupted) = Default::default();
        let core = Arc::new(Core {
            store,
            board,
            metrics,
            replies,
            visits,
            disk_pressure,
            is_interrupted,
        });
        if let Some(cluster) = core.store.cluster() {
            let board = Arc::clone(&core.board);
            cluster.standing.tell(move |news| board.hear(news));
        }
        let deployment = Deployment::new(Arc::clone(&core), application)?;
        let (receivers, ports, monitor, keeper) = Default::default();
        let host = Self {
            core,
            deployment: Arc::new(Mutex::new(deployment)),
            receivers,
            ports,
            monitor,
            keeper,
        };
        host.take_stock().map(|()| host)
    }

    fn current(&self) -> Deployment {
        lock(&self.deployment).clone()
    }

    /// Applies the application's limits, and warns of messages that none of its ports will take.
    fn take_stock(&self) -> Result<()> {
        let application = &self.current().application;
        self.core.store.set_min_free(application.limits.min_free);
        self.core.store.set_tracking(application.tracking.clone());
        self.core
            .store
            .cluster()
            .into_iter()
            .for_each(|own| own.set_digest(&application.badge.digest));
        self.core.board.set_watchers(&application.watchers);
        measure_disk(&self.core).unwrap_or_default();
        let receive = application.receive.iter().map(|port| port.name.clone());
        let send = application
            .send
            .iter()
            .flat_map(|port| [port.name.clone(), response_queue(&port.name)]);
        let stateful = application.stateful.iter();
        let stateful =
            stateful.flat_map(|own| [own.name.clone(), process::unrouted_queue(&own.name)]);
        let known: Vec<_> = receive.clone().chain(send).chain(stateful).collect();
        // A counter that is there from the start shows its first increase.
        let names = receive.chain(
            (0..application.queue_count()).map(|own| application.queue_name(own).to_owned()),
        );
        names.for_each(|port| self.core.metrics.count(&port, Event::Received, 0));
        for (port, backlog) in self.core.store.backlogs()? {
            let messages = backlog.waiting + backlog.retrying + backlog.suspended;
            if messages > 0 && !known.contains(&port) {
                tracing::warn!(
                    port,
                    messages,
                    "kept for a port that the application no longer has"
                );
            }
        }
        let populations = self.core.store.read().populations()?;
        for own in populations.iter().filter(|own| !known.contains(&own.process)) {
            let (process, instances) = (&own.process, own.waiting + own.suspended);
            tracing::warn!(
                process,
                instances,
                "kept for a process that the application no longer has"
            );
        }
        Ok(())
    }

    /// Starts all ports, on threads of their own.
    pub fn start(&mut self) -> Result<()> {
        if self.keeper.is_some() {
            return Ok(());
        }
        let deployment = self.current();
        self.monitor = self.serve(&deployment)?;
        self.start_ports(&deployment)?;
        for overlaps in [true, false] {
            self.receivers.extend(start_receivers(&deployment, overlaps)?);
        }
        Ok(())
    }

    /// Takes what is at the locations that can be polled, delivers all that is due, and stops.
    pub fn run_once(&mut self) -> Result<Summary> {
        let deployment = self.current();
        if self.keeper.is_none() {
            self.start_ports(&deployment)?;
        }
        std::thread::scope(|scope| {
            for intake in intakes(&deployment).filter(|intake| intake.closure().is_none()) {
                scope.spawn(move || intake.report(take_in_shift(&intake).as_ref().err()));
            }
        });
        self.core.board.wait_until_all_rest();
        if let Err(error) = require_store(&self.core) {
            self.core.metrics.report(Ailing::Store, "store", Some(&error));
        }
        Ok(self.stop())
    }

    /// Gives a function with which another thread ends [`run_once`](Self::run_once) early. What is
    /// in hand is finished, and the rest stays at its location or in the store.
    pub fn interrupter(&self) -> impl Fn() + Send + use<> {
        // It must not keep the store open.
        let current = Arc::downgrade(&self.deployment);
        move || {
            if let Some(current) = current.upgrade() {
                let deployment = lock(&current);
                deployment.core.is_interrupted.store(true, Relaxed);
                deployment.close();
            }
        }
    }

    /// Runs another application on the same store, without closing a socket that both use. After
    /// an error, the old one goes on.
    pub fn reload(&mut self, application: Application) -> Result<()> {
        let old = self.current();
        if application.store != old.application.store {
            return Err(
                Error::usage("a reload cannot change the store").with_help("restart the host")
            );
        }
        let new = Deployment::new(Arc::clone(&self.core), application)?;
        if self.keeper.is_none() {
            *lock(&self.deployment) = new;
            return self.take_stock();
        }
        let has_moved = new.application.monitor != old.application.monitor;
        let monitor = has_moved.then(|| self.serve(&new)).transpose()?;
        let mut started = start_receivers(&new, true)?;
        self.receivers.retain(|(overlaps, _)| *overlaps);
        match start_receivers(&new, false) {
            Ok(more) => started.extend(more),
            Err(error) => {
                self.receivers.extend(start_receivers(&old, false)?);
                return Err(error);
            }
        }
        self.monitor = monitor.unwrap_or_else(|| self.monitor.take());
        *lock(&self.deployment) = new.clone();
        self.core.board.set_watchers(&new.application.watchers);
        old.close();
        self.core.metrics.forget_troubles();
        let replaced = std::mem::replace(&mut self.receivers, started);
        // First, since the old listeners may have requests that wait for replies.
        self.start_ports(&new)?;
        drop(replaced);
        new.read_states()?;
        self.take_stock()
    }

    /// Stops receiving, and waits for whatever is in hand. The rest stays in the store.
    pub fn stop(&mut self) -> Summary {
        self.receivers.clear();
        let deployment = self.current();
        deployment.close();
        self.ports.drain().for_each(|(_, thread)| _ = thread.join());
        self.monitor = None;
        let Core { store, metrics, .. } = &*self.core;
        if let Some((stop, keeper)) = self.keeper.take() {
            drop(stop);
            _ = keeper.join();
            _ = require_store(&self.core).and_then(|()| store.tidy(true));
        }
        deployment.reopen();
        let is_interrupted = self.core.is_interrupted.swap(false, Relaxed);
        let counts = || Ok((store.backlogs()?, store.read().populations()?));
        let (backlogs, populations) =
            require_store(&self.core).and_then(|()| counts()).unwrap_or_default();
        let troubles =
            metrics.troubles().into_iter().filter(|(ailing, ..)| *ailing != Ailing::Transport);
        Summary {
            received: metrics.total(Event::Received),
            delivered: metrics.total(Event::Delivered),
            suspended: metrics.total(Event::Suspended),
            instances: populations.iter().map(|own| own.waiting).sum(),
            waiting_retry: backlogs.iter().map(|(_, own)| own.retrying).sum(),
            waiting: backlogs.iter().map(|(_, own)| own.waiting).sum(),
            unreachable: troubles
                .map(|(_, name, cause)| Error::new(ErrorKind::Io, format!("{name}: {cause}")))
                .collect(),
            is_interrupted,
        }
    }

    /// What `/health` shows.
    pub fn health(&self) -> Health {
        self.core.metrics.health()
    }

    /// What `/metrics` shows, in the OpenMetrics text format.
    pub fn metrics(&self) -> String {
        self.core.metrics.text(&self.core.store)
    }

    fn serve(&self, deployment: &Deployment) -> Result<Option<Running>> {
        let core = Arc::clone(&self.core);
        let view = move |page| match page {
            Page::Metrics => (true, core.metrics.text(&core.store)),
            Page::Health => {
                let Health { is_healthy, json } = core.metrics.health();
                (is_healthy, json)
            }
        };
        deployment
            .application
            .monitor
            .map(|address| monitor::serve(address, Arc::new(view)))
            .transpose()
    }

    fn start_ports(&mut self, deployment: &Deployment) -> Result<()> {
        let (application, ports) = (&deployment.application, deployment.application.send.len());
        let priority =
            |queue| application.send.get(queue).map_or(u8::MAX, |port: &SendPort| port.priority);
        let queues = 0..application.queue_count();
        let mut posts: Vec<_> =
            queues.map(|own| (application.queue_name(own), priority(own), Some(own))).collect();
        posts.retain(|(name, ..)| application.runs(name));
        posts.push((resumer::POST, u8::MAX, None));
        // All are on the board before any starts, so that priorities hold from the first round.
        posts.iter().for_each(|(name, priority, _)| self.core.board.enter(name, *priority));
        for (name, _, index) in posts {
            let (deployment, post, predecessor) =
                (deployment.clone(), name.to_owned(), self.ports.remove(name));
            let thread = spawn(move || {
                predecessor.into_iter().for_each(|thread| _ = thread.join());
                match index {
                    Some(index) => {
                        let port = deployment.application.send.get(index);
                        deployment.work_in_shifts(
                            &post,
                            port.is_none_or(SendPort::is_serial),
                            |own| {
                                match port {
                                    Some(_) => send::run(own, index),
                                    None => {
                                        own.application.stateful[index - ports]
                                            .require_definitions(own)?;
                                        process::run(own, index - ports)
                                    }
                                }
                                Ok(())
                            },
                        )
                    }
                    None => resumer::run(&deployment),
                }
                deployment.core.board.leave(&post);
            })?;
            self.ports.insert(name.to_owned(), thread);
        }

        if self.keeper.is_none() {
            let ((stop, stopped), core, current) =
                (mpsc::channel(), Arc::clone(&self.core), Arc::clone(&self.deployment));
            let keeper = spawn(move || keeper::run(&core, &current, &stopped))?;
            self.keeper = Some((stop, keeper));
        }
        Ok(())
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.stop();
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let thread = std::thread::Builder::new().name("xsluice-port".to_owned());
    thread.spawn(work).map_err(|error| Error::io("start a thread", error))
}
