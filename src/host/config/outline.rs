//! The store, ports and groups of an `app.toml`, as far as they can be known without compiling.

use std::path::Path;

use super::is_unfinished;
use super::store::store_of;
use crate::adapter::{Entry, Settings};
use crate::error::{Error, Result, printable};
use crate::host::PortState;
use crate::messagebox::{StoreAddress, Tracking};

/// What the operations need of an application. Reading it takes no schema or map, and no secret
/// but the store's.
pub(in crate::host) struct Outline {
    pub store: StoreAddress,
    pub digest: String,
    /// With the states that the file gives them.
    pub ports: Vec<(String, Direction, PortState)>,
    /// With their ports.
    pub groups: Vec<(String, Vec<String>)>,
    pub tracking: Tracking,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::host) enum Direction {
    Receive,
    Send,
    Aggregate,
    Process,
}

impl Direction {
    pub fn name(self) -> &'static str {
        ["receive", "send", "aggregate", "process"][self as usize]
    }
}

impl Outline {
    pub fn from_file(path: &Path) -> Result<Self> {
        read(path, |top| {
            let tables = Tables::of(top)?;
            let receive = tables.receive.iter().map(|port| (port, Direction::Receive));
            let ports = receive
                .chain(tables.send.iter().map(|port| (port, Direction::Send)))
                .filter(|(port, _)| !port.is_unfinished)
                .chain(tables.stateful()?)
                .map(|(port, direction)| Ok((port.name.to_owned(), direction, port.state()?)));
            let groups = tables.groups()?.into_iter().map(|own| (own.name.to_owned(), own.ports));
            Ok(Self {
                store: store_of(top)?,
                digest: digest_of(top),
                ports: ports.collect::<Result<_>>()?,
                groups: groups.collect(),
                tracking: super::tracking::tracking_of(top)?.0,
            })
        })
    }
}

pub(super) fn read<T>(path: &Path, read: impl FnOnce(&Settings<'_>) -> Result<T>) -> Result<T> {
    let (text, base) = (Settings::text_of(path)?, path.parent().unwrap_or(Path::new("")));
    Settings::skim(&path.display().to_string(), &text, base, read)
}

/// The same for files that differ only in comments and layout.
pub(super) fn digest_of(top: &Settings<'_>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(top.to_toml().as_bytes()))
}

/// The table of a port or a group.
pub(super) struct Named<'a> {
    pub name: &'a str,
    pub entry: Entry<'a>,
    pub keys: Settings<'a>,
    pub is_unfinished: bool,
}

impl<'a> Named<'a> {
    pub fn of(entry: &Entry<'a>) -> Result<Self> {
        let name = entry.key;
        if name.is_empty() || name.trim() != name || name.contains(char::is_control) {
            let message =
                "a name cannot be empty, have a space at an end, or hold a control character";
            return Err(entry.blame_key(Error::usage(message)));
        }
        let keys = entry.table().map_err(|error| {
            error.with_help("each port, group and location has a name, as in [receive.orders]")
        })?;
        Ok(Self { name, entry: *entry, is_unfinished: is_unfinished(name, &keys)?, keys })
    }

    fn has_only_unfinished_locations(&self) -> Result<bool> {
        let further = self.keys.members("location")?;
        let is_unfinished =
            |own: &Entry<'_>| own.table().is_ok_and(|it| it.own("unfinished").is_some());
        let is_so = self.keys.own("from").is_none()
            && !further.is_empty()
            && further.iter().all(is_unfinished);
        if is_so {
            // For their warnings.
            further.iter().try_for_each(|own| Self::of(own).map(drop))?;
        }
        Ok(is_so)
    }

    pub fn state(&self) -> Result<PortState> {
        let states = [
            ("started", PortState::Started),
            ("stopped", PortState::Stopped),
            ("unenlisted", PortState::Unenlisted),
        ];
        Ok(self.keys.choice("state", &states)?.unwrap_or(PortState::Started))
    }
}

pub(super) struct Tables<'a> {
    pub receive: Vec<Named<'a>>,
    pub send: Vec<Named<'a>>,
    groups: Vec<Named<'a>>,
    pub aggregates: Vec<Named<'a>>,
    pub processes: Vec<Named<'a>>,
}

pub(super) struct Group<'a> {
    pub name: &'a str,
    pub filter: Option<Entry<'a>>,
    pub ports: Vec<String>,
}

impl<'a> Tables<'a> {
    pub fn of(top: &Settings<'a>) -> Result<Self> {
        let mut taken: Vec<(&str, &str)> = Vec::new();
        let mut all = |kind: &'static str| -> Result<Vec<_>> {
            let named = |entry: &Entry<'a>| {
                if let Some((other, name)) = taken.iter().find(|(_, name)| *name == entry.key) {
                    let message = format!("[{other}.{}] has this name already", printable(name));
                    let help = "operations know ports and groups by their names alone";
                    return Err(entry.blame_key(Error::usage(message).with_help(help)));
                }
                taken.push((kind, entry.key));
                Named::of(entry)
            };
            top.members(kind)?.iter().map(named).collect()
        };
        let mut tables = Self {
            receive: all("receive")?,
            send: all("send")?,
            groups: all("group")?,
            aggregates: all("aggregate")?,
            processes: all("process")?,
        };
        for port in tables.receive.iter_mut().filter(|port| !port.is_unfinished) {
            if port.has_only_unfinished_locations()? {
                port.is_unfinished = true;
                port.keys.ignore();
            }
        }
        let Self { receive, send, groups, aggregates, processes } = &tables;
        let kept = [
            (".reply", "replies", receive),
            (".response", "responses", send),
            (".unrouted", "unrouted messages", aggregates),
            (".unrouted", "unrouted messages", processes),
        ];
        for own in [receive, send, groups, aggregates, processes].into_iter().flatten() {
            for (ending, what, owners) in kept {
                let stem = own.name.strip_suffix(ending);
                if let Some(owner) = owners.iter().find(|other| Some(other.name) == stem) {
                    let message = format!("this name is kept for the {what} of `{}`", owner.name);
                    return Err(own.keys.blame_table(Error::usage(message)));
                }
            }
        }
        Ok(tables)
    }

    /// The aggregates, and the processes that run by themselves.
    pub fn stateful(&self) -> Result<Vec<(&Named<'a>, Direction)>> {
        let called = super::steps::called(&self.processes)?;
        let processes = self.processes.iter().filter(|own| !called.contains(&own.name));
        let aggregates = self.aggregates.iter().map(|own| (own, Direction::Aggregate));
        let all = aggregates.chain(processes.map(|own| (own, Direction::Process)));
        Ok(all.filter(|(own, _)| !own.is_unfinished).collect())
    }

    /// The ports and processes that a host of this name leaves to others. Without one it runs all.
    pub fn elsewhere(&self, host: Option<&str>) -> Result<Vec<String>> {
        let ports = self.receive.iter().chain(&self.send).filter(|own| !own.is_unfinished);
        let (mut hosts, mut elsewhere) = (Vec::new(), Vec::new());
        for own in ports.chain(self.stateful()?.into_iter().map(|(own, _)| own)) {
            let its = own.keys.text("host")?.unwrap_or_else(|| "default".to_owned());
            if host.is_some_and(|host| host != its) {
                elsewhere.extend([own.name.to_owned(), format!("{}.reply", own.name)]);
            }
            hosts.push(its);
        }
        match host.filter(|host| !hosts.iter().any(|own| own == host)) {
            None => Ok(elsewhere),
            Some(host) => Err(Error::usage(format!(
                "no port or process has `host = \"{}\"`",
                printable(host)
            ))
            .suggesting(host, hosts.iter().map(String::as_str))),
        }
    }

    pub fn groups(&self) -> Result<Vec<Group<'a>>> {
        self.groups.iter().filter(|own| !own.is_unfinished).map(|own| self.group(own)).collect()
    }

    fn group(&self, Named { name, keys, .. }: &Named<'a>) -> Result<Group<'a>> {
        let mut ports = Vec::new();
        for entry in keys.required("ports", "a group needs `ports`, a list of send ports")?.items()
        {
            let member = entry.text()?;
            match self.send.iter().find(|port| port.name == member) {
                Some(port) if port.is_unfinished || ports.contains(&member) => {}
                Some(_) => ports.push(member),
                None => {
                    let error =
                        Error::usage(format!("there is no send port `{}`", printable(&member)));
                    return Err(entry
                        .blame(error.suggesting(&member, self.send.iter().map(|port| port.name))));
                }
            }
        }
        Ok(Group { name, filter: keys.entry("filter"), ports })
    }
}
