//! What the host counts, and what it knows to be amiss.

use std::collections::BTreeMap;
use std::sync::Mutex;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::error::Error;
use crate::messagebox::MessageBox;
use crate::parallel::lock;

type Labels = Vec<(&'static str, String)>;

/// What is counted for each port.
#[derive(Clone, Copy)]
pub(super) enum Event {
    Received,
    Published,
    Delivered,
    Retried,
    Suspended,
}

const EVENTS: [(&str, &str); 5] = [
    ("received", "Interchanges that a port has stored"),
    ("published", "Messages that a port has published"),
    ("delivered", "Messages that a port has delivered"),
    ("retried", "Failed attempts that will be made again"),
    ("suspended", "Messages and instances that a port or a process has suspended"),
];

#[derive(Default)]
pub(super) struct Metrics {
    counts: Mutex<BTreeMap<String, [u64; EVENTS.len()]>>,
    troubles: Mutex<BTreeMap<(Ailing, String), String>>,
}

/// What a trouble keeps from working.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ailing {
    Store,
    Location,
    /// It cannot work through its queue.
    Port,
    /// A port's messages are being retried.
    Transport,
}

/// How a [`Host`](super::Host) is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Health {
    /// Whether it can take messages. A send port that fails does not count, since its messages wait.
    pub is_healthy: bool,
    /// An object with the `status` and the `troubles`.
    pub json: String,
}

impl Metrics {
    pub fn count(&self, port: &str, event: Event, more: u64) {
        let mut counts = lock(&self.counts);
        match counts.get_mut(port) {
            Some(own) => own[event as usize] += more,
            None => counts.entry(port.to_owned()).or_default()[event as usize] = more,
        }
    }

    pub fn total(&self, event: Event) -> u64 {
        lock(&self.counts).values().map(|own| own[event as usize]).sum()
    }

    /// Logs when a trouble begins and when it ends.
    pub fn report(&self, ailing: Ailing, name: &str, trouble: Option<&Error>) {
        let mut troubles = lock(&self.troubles);
        if troubles.is_empty() && trouble.is_none() {
            return;
        }
        let key = (ailing, name.to_owned());
        match trouble.map(Error::message) {
            Some(cause) if troubles.insert(key.clone(), cause.to_owned()).is_none() => {
                tracing::error!(
                    part = ailing.name(),
                    name,
                    cause,
                    help = trouble.and_then(Error::help),
                    "failing"
                );
            }
            None if troubles.remove(&key).is_some() => {
                tracing::info!(part = ailing.name(), name, "working again")
            }
            _ => {}
        }
    }

    pub fn troubles(&self) -> Vec<(Ailing, String, String)> {
        let troubles = lock(&self.troubles);
        troubles
            .iter()
            .map(|((ailing, name), cause)| (*ailing, name.clone(), cause.clone()))
            .collect()
    }

    pub fn forget_troubles(&self) {
        lock(&self.troubles).clear();
    }

    pub fn forget_troubles_of(&self, ailing: Ailing) {
        lock(&self.troubles).retain(|(own, _), _| *own != ailing);
    }

    pub fn health(&self) -> Health {
        let troubles = self.troubles();
        let is_healthy = troubles.iter().all(|(ailing, ..)| *ailing >= Ailing::Port);
        let status = match (is_healthy, troubles.is_empty()) {
            (true, true) => "ok",
            (true, false) => "degraded",
            (false, _) => "failing",
        };
        let each = |(ailing, name, cause): (Ailing, _, _)| serde_json::json!({ "part": ailing.name(), "name": name, "cause": cause });
        let troubles: Vec<_> = troubles.into_iter().map(each).collect();
        Health {
            is_healthy,
            json: serde_json::json!({ "status": status, "troubles": troubles }).to_string(),
        }
    }

    /// In the OpenMetrics text format. The library does not escape labels.
    pub fn text(&self, store: &MessageBox) -> String {
        let mut registry = Registry::with_prefix("xsluice");
        let escaped =
            |name: &str| name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        let port = |name: &str| vec![("port", escaped(name))];
        for (index, (name, help)) in EVENTS.into_iter().enumerate() {
            let family = Family::<Labels, Counter>::default();
            for (name, counts) in &*lock(&self.counts) {
                family.get_or_create(&port(name)).inc_by(counts[index]);
            }
            registry.register(name, help, family);
        }
        let mut gauge = |name: &str, help: &str, values: Vec<(Labels, u64)>| {
            let family = Family::<Labels, Gauge>::default();
            values
                .into_iter()
                .for_each(|(labels, value)| _ = family.get_or_create(&labels).set(value as i64));
            registry.register(name, help, family);
        };
        let backlogs = store.backlogs().into_iter().flatten().flat_map(|(name, own)| {
            let states = [
                ("waiting", own.waiting),
                ("retrying", own.retrying),
                ("suspended", own.suspended),
            ];
            states.map(|(state, count)| {
                ([port(&name), vec![("state", state.to_owned())]].concat(), count)
            })
        });
        gauge("backlog", "Messages in a port's queue", backlogs.collect());
        let mut instances = BTreeMap::<Labels, u64>::new();
        for own in store.read().populations().into_iter().flatten() {
            for (state, count) in [("waiting", own.waiting), ("suspended", own.suspended)] {
                let labels = [port(&own.process), vec![("state", state.to_owned())]].concat();
                *instances.entry(labels).or_default() += count;
            }
        }
        gauge(
            "instances",
            "Instances of a process, or open aggregates",
            instances.into_iter().collect(),
        );
        let troubles = self.troubles().into_iter();
        let failing = troubles.map(|(ailing, name, _)| {
            (vec![("part", ailing.name().to_owned()), ("name", escaped(&name))], 1)
        });
        gauge("failing", "Present while a part of the host fails", failing.collect());
        let free = Gauge::<i64>::default();
        free.set(store.room().map_or(0, |(free, _)| free as i64));
        registry.register("store_free_bytes", "Room on the store's disk", free);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string has room");
        text
    }
}

impl Ailing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Store => "store",
            Self::Location => "location",
            Self::Port => "port",
            Self::Transport => "transport",
        }
    }
}
