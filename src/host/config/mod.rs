//! From `app.toml` to an [`Application`].
//!
//! The ports are read first, and note in `known` what properties they set. Only then can `routing`
//! check the names in filters and addresses.

mod aggregate;
mod components;
mod known;
mod maps;
mod outline;
mod pipelines;
mod process;
mod receive;
mod routing;
mod send;
mod steps;
mod store;
mod tracking;

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::application::{Application, Bounds};
use super::stateful::Stateful;
use super::window::Window;
use crate::adapter::{Adapter, Address, Entry, Settings, built_in};
use crate::component::{Component, Stage};
use crate::disk::Disk;
use crate::error::{Error, Result, printable};
use crate::limits::Limits;
use crate::map::MapBuilder;
use crate::messagebox::shared::Badge;
use crate::process::Process;
use crate::schema::Schema;
use known::Known;
pub(super) use outline::{Direction, Outline};
use outline::{Tables, digest_of};
use process::Shelf;
pub(super) use process::Surroundings;
use routing::Demands;
use store::store_of;

type Factory = dyn Fn(&Settings<'_>) -> Result<Stage> + Send + Sync;

/// Loads applications that use adapters or components of the caller's. Keep it for reloads: its
/// adapters hold what outlives one application, such as a listening socket.
///
/// ```
/// use xsluice::component::SetProperty;
/// use xsluice::host::Application;
///
/// let loader = Application::loader().component("stamp", SetProperty::written("seen", "yes"));
/// let application = loader.file("examples/orders/app.toml")?;
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Loader {
    own_adapters: Vec<Arc<dyn Adapter>>,
    built_in: Vec<Arc<dyn Adapter>>,
    components: Vec<(String, Arc<Factory>)>,
    processes: Vec<(String, Arc<dyn Process>)>,
    host: Option<String>,
    threads: usize,
    limits: Limits,
    maps: MapBuilder,
}

impl Application {
    /// Reads an `app.toml`, and compiles all that it names. Nothing is connected to or created.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::loader().file(path)
    }

    /// Starts with the built-in adapters and components.
    pub fn loader() -> Loader {
        let (own_adapters, components, processes, host, threads, limits, maps) = Default::default();
        let built_in = built_in(&Disk::default());
        Loader { own_adapters, built_in, components, processes, host, threads, limits, maps }
    }
}

impl Loader {
    /// Adds a transport. It takes its schemes over from any that had them.
    pub fn adapter(mut self, adapter: impl Adapter + 'static) -> Self {
        self.own_adapters.insert(0, Arc::new(adapter));
        self
    }

    /// Lets any stage of a pipeline name this component, in place of a built-in one of that name.
    pub fn component(self, name: &str, component: impl Component + 'static) -> Self {
        let stage = Stage::all().with(component);
        self.with_factory(name, Arc::new(move |_| Ok(stage.clone())))
    }

    /// The same for a component that has keys. `make` is called for each place that names it.
    pub fn component_with<C: Component + 'static>(
        self,
        name: &str,
        make: impl Fn(&Settings<'_>) -> Result<C> + Send + Sync + 'static,
    ) -> Self {
        self.with_factory(name, Arc::new(move |keys| Ok(Stage::all().with(make(keys)?))))
    }

    fn with_factory(mut self, name: &str, factory: Arc<Factory>) -> Self {
        self.components.insert(0, (name.to_owned(), factory));
        self
    }

    /// Lets a `[process.NAME]` have `code = "name"`. Of several under one name, the highest
    /// [version](crate::process::Interface::new) starts instances, and the others finish theirs.
    pub fn process(mut self, name: &str, process: impl Process) -> Self {
        self.processes.push((name.to_owned(), Arc::new(process)));
        self
    }

    /// Runs only the ports and processes whose `host` is this. Those without one are `default`'s.
    pub fn host(self, name: &str) -> Self {
        Self { host: Some(name.to_owned()), ..self }
    }

    /// Reads or maps one large message, or a port's files, on at most this many threads. The
    /// default, 0, is one per core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The limits that hold where the file sets none.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Compiles every map with this builder's functions and lookups. The limits stay the application's.
    pub fn maps(self, maps: MapBuilder) -> Self {
        Self { maps, ..self }
    }

    #[cfg(test)]
    pub(crate) fn disk(self, disk: Disk) -> Self {
        Self { built_in: built_in(&disk), ..self }
    }

    /// Reads an `app.toml`, and compiles all that it names. Nothing is connected to or created.
    pub fn file(&self, path: impl AsRef<Path>) -> Result<Application> {
        outline::read(path.as_ref(), |top| self.load(top))
    }

    /// The same for a text that is in no file yet, whose paths start at `base`.
    pub(crate) fn text(&self, name: &str, text: &str, base: &Path) -> Result<Application> {
        Settings::skim(name, text, base, |top| self.load(top))
    }

    fn load(&self, top: &Settings<'_>) -> Result<Application> {
        let store = store_of(top)?;
        let limits = Bounds {
            min_free: top.size("min-free")?,
            max_backlog: top.number("max-backlog", 1..=u64::MAX)?,
            max_hops: top.number("max-hops", 1..=10_000)?.unwrap_or(16) as u32,
        };
        let monitor = top.get("monitor", monitor)?;
        let (known, schemas) = (RefCell::new(Known::of_host()), RefCell::default());
        let (temp_dir, xml_limits) = (store.temp_dir(), self.limits_in(top)?);
        let cx = Context {
            loader: self,
            temp_dir,
            limits: xml_limits,
            project: top.path("project")?,
            known,
            schemas,
            sources: RefCell::default(),
            shelf: RefCell::default(),
        };
        for entry in top.items("properties") {
            entry.parse(|name| cx.known.borrow_mut().declare(name))?;
        }

        let tables = Tables::of(top)?;
        let elsewhere = tables.elsewhere(self.host.as_deref())?;
        let mut send = Vec::new();
        let mut wishes = Vec::new();
        for port in tables.send.iter().filter(|port| !port.is_unfinished) {
            let (port, wish) = cx.send_port(port)?;
            send.push(port);
            wishes.push(wish);
        }
        let keeps_envelopes = send.iter().any(send::batches_in_original);
        let (mut receive, mut replies) = (Vec::new(), Vec::new());
        for port in tables.receive.iter().filter(|port| !port.is_unfinished) {
            let (port, reply) = cx.receive_port(port, keeps_envelopes)?;
            receive.push(port);
            replies.extend(reply);
        }
        let (stateful, demands) = cx.stateful(&tables)?;
        let (groups, (tracking, tracked)) = (tables.groups()?, tracking::tracking_of(top)?);
        top.refuse_unknown()?;
        if tables.receive.is_empty() && tables.send.is_empty() {
            let help = "a port is a table such as [receive.orders] or [send.archive]";
            return Err(top.blame_table(Error::usage("there are no ports").with_help(help)));
        }
        send.append(&mut replies);
        let mut known = cx.known.into_inner();
        known.close_over(&tables, &receive, &send);
        let routes = routing::compile(&known, (&send, &wishes), &groups, (&stateful, &demands))?;
        for (name, entry) in tracking.properties.iter().zip(tracked) {
            known.require(name, false).map_err(|error| entry.blame(error))?;
        }
        let (loader, base, watchers) = (self.clone(), top.path_to(".")?, Vec::new());
        let surroundings =
            Surroundings { loader, base, limits: cx.limits, project: cx.project, known };
        Ok(Application {
            store,
            badge: Badge {
                name: self.host.clone(),
                machine: machine_name(),
                digest: digest_of(top),
            },
            elsewhere,
            threads: self.threads,
            limits,
            monitor,
            receive,
            send,
            stateful,
            routes,
            watchers,
            tracking,
            surroundings,
        })
    }

    fn limits_in(&self, top: &Settings<'_>) -> Result<Limits> {
        let or = |given: Option<u64>, usual| {
            given.map_or(usual, |given| usize::try_from(given).unwrap_or(usize::MAX))
        };
        let (usual, count) = (self.limits, |key| top.number(key, 1..=u64::MAX));
        Ok(Limits {
            depth: or(count("max-depth")?, usual.depth),
            name: or(top.size("max-name")?, usual.name),
            tag: or(top.size("max-tag")?, usual.tag),
            value: or(top.size("max-value")?, usual.value),
            expansion: count("max-expansion")?.unwrap_or(usual.expansion),
            recursion: or(count("max-recursion")?, usual.recursion),
        })
    }
}

/// What the ports of one file share while they are read.
struct Context<'a> {
    loader: &'a Loader,
    temp_dir: PathBuf,
    limits: Limits,
    /// Where the maps' schemas are found by their .NET names.
    project: Option<PathBuf>,
    known: RefCell<Known>,
    /// Many ports name the same folder, which is compiled once.
    schemas: RefCell<HashMap<Vec<PathBuf>, Schema>>,
    /// The names of the enabled locations, by their addresses.
    sources: RefCell<HashMap<String, String>>,
    shelf: RefCell<Shelf>,
}

impl Context<'_> {
    fn stateful<'a>(&self, tables: &Tables<'a>) -> Result<(Vec<Stateful>, Vec<Demands<'a>>)> {
        let (mut all, mut demands) = (Vec::new(), Vec::new());
        for (own, direction) in tables.stateful()? {
            let (state, routes_failures) =
                (own.state()?, own.keys.flag("route-failures")?.unwrap_or(false));
            let (logic, more) = match direction {
                Direction::Aggregate => self.aggregate(own)?,
                _ => self.process(own, &tables.processes)?,
            };
            all.push(Stateful {
                name: own.name.to_owned(),
                state,
                routes_failures,
                is_watched: false,
                logic,
            });
            demands.push(more);
        }
        Ok((all, demands))
    }

    fn adapter_for(&self, entry: &Entry<'_>) -> Result<(Address, &dyn Adapter)> {
        let address = entry.address()?;
        let all = || self.loader.own_adapters.iter().chain(&self.loader.built_in);
        if let Some(adapter) = all().find(|own| own.schemes().contains(&address.scheme())) {
            return Ok((address, &**adapter));
        }
        let schemes: Vec<_> = all().flat_map(|own| own.schemes()).copied().collect();
        let message = format!("this build has no adapter for {}://", address.scheme());
        let help = match crate::adapter::feature_for(address.scheme()) {
            Some(feature) => {
                format!("build xsluice with `--features {feature}`, or `--features full` for all")
            }
            None => format!("it has {}", schemes.join(", ")),
        };
        Err(entry.blame(Error::usage(message).with_help(help)))
    }

    /// The schemas in the files and folders that `entries` name, if there are any.
    fn schema(&self, entries: &[Entry<'_>]) -> Result<Option<Schema>> {
        let Some(first) = entries.first() else { return Ok(None) };
        let mut paths = Vec::new();
        for entry in entries {
            let path = entry.path()?;
            let unread = |error| Error::io(format_args!("read {}", path.display()), error);
            path.metadata().map_err(|error| entry.blame(unread(error)))?;
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        if let Some(known) = self.schemas.borrow().get(&paths) {
            return Ok(Some(known.clone()));
        }
        let schema = Schema::from_files(&paths).map_err(|error| first.blame(error))?;
        self.schemas.borrow_mut().insert(paths, schema.clone());
        Ok(Some(schema))
    }
}

/// Whether a port or a location is only a note of work to do. Its other keys are not looked at.
fn is_unfinished(name: &str, keys: &Settings<'_>) -> Result<bool> {
    let Some(entry) = keys.own("unfinished") else { return Ok(false) };
    let reason = entry.written().ok_or_else(|| entry.expected("text that says what is missing"))?;
    tracing::warn!(name, reason, "left out as unfinished");
    keys.ignore();
    Ok(true)
}

/// Only the hosts of a shared store are listed.
fn machine_name() -> String {
    #[cfg(feature = "postgres")]
    return hostname::get().unwrap_or_default().to_string_lossy().into_owned();
    #[cfg(not(feature = "postgres"))]
    String::new()
}

fn window_of(keys: &Settings<'_>) -> Result<Option<Window>> {
    let mut window = keys.get("window", |entry| entry.parse(Window::parse))?;
    let day = |entry: &Entry<'_>| -> Result<jiff::civil::Date> {
        let day = jiff::civil::Date::strptime("%Y-%m-%d", entry.scalar()?);
        day.map_err(|_| entry.expected("a date, such as 2027-01-31"))
    };
    if let Some(first) = keys.get("start-date", day)? {
        window.get_or_insert_with(Window::all_day).first_day = first;
    }
    if let Some(last) = keys.get("stop-date", day)? {
        let window = window.get_or_insert_with(Window::all_day);
        if last < window.first_day {
            return Err(keys.blame("stop-date", Error::usage("it stops before its `start-date`")));
        }
        window.last_day = last;
    }
    Ok(window)
}

fn monitor(entry: &Entry<'_>) -> Result<SocketAddr> {
    let (entry, is_allowed) = match entry.is_table().then(|| entry.table()).transpose()? {
        None => (*entry, false),
        Some(keys) => (
            keys.required("address", "the monitor needs an `address`")?,
            keys.flag("anonymous")? == Some(true),
        ),
    };
    let text = entry.text()?;
    let plain = text.trim_start_matches("http://").trim_end_matches('/');
    let address: SocketAddr = (plain.replace("localhost:", "127.0.0.1:").parse())
        .map_err(|_| entry.expected("an IP address and a port, such as \"127.0.0.1:9464\""))?;
    if address.ip().is_loopback() || is_allowed {
        return Ok(address);
    }
    let text = printable(&text);
    let help =
        format!("to allow that, write monitor = {{ address = \"{text}\", anonymous = true }}");
    let message = "the monitor has no authentication, and other machines could reach this address";
    Err(entry.blame(Error::usage(message).with_help(help)))
}
