//! `[receive.NAME]`, its locations and its reply.

use super::outline::Named;
use super::{Context, window_of};
use crate::adapter::{Entry, Settings};
use crate::error::{Error, Result, printable};
use crate::host::PortState;
use crate::host::application::{Location, Outlet, ReceivePort, SendPort};

impl Context<'_> {
    /// The port and, if it is two-way, the one for its replies.
    pub(super) fn receive_port(
        &self,
        port: &Named<'_>,
        keeps_envelopes: bool,
    ) -> Result<(ReceivePort, Option<SendPort>)> {
        let Named { name, keys, .. } = port;
        let further =
            keys.members("location")?.iter().map(Named::of).collect::<Result<Vec<_>>>()?;
        let (mut locations, mut schemas) = (Vec::new(), keys.items("schema"));
        if further.is_empty() || keys.own("from").is_some() {
            let from = keys.required("from", "a receive port needs `from`: a path or a URL")?;
            self.add_locations(name, from, keys, keeps_envelopes, &mut locations)?;
        }
        for own in further.iter().filter(|own| !own.is_unfinished) {
            let from = own.keys.required("from", "a location needs `from`: a path or a URL")?;
            self.add_locations(
                own.name,
                from,
                &own.keys.over(keys),
                keeps_envelopes,
                &mut locations,
            )?;
            schemas.extend(own.keys.items("schema"));
        }
        let reply =
            match (locations.iter().any(|own| own.receiver.is_two_way()), keys.entry("reply")) {
                (true, Some(entry)) => Some(self.reply_port(name, &entry.table()?)?),
                (true, None) => Some(self.reply_port(name, &keys.empty())?),
                (false, Some(entry)) if !further.iter().any(|own| own.is_unfinished) => {
                    let message =
                        format!("no location of `{name}` is two-way, so none sends a reply");
                    return Err(entry.blame_key(Error::usage(message)));
                }
                (false, entry) => {
                    entry.iter().flat_map(Entry::table).for_each(|own| own.ignore());
                    None
                }
            };
        let port = ReceivePort {
            name: (*name).to_owned(),
            state: port.state()?,
            locations,
            maps: self.promoting_maps(keys, &schemas)?,
            routes_failures: keys.flag("route-failures")?.unwrap_or(false),
        };
        keys.refuse_unknown().map(|()| (port, reply))
    }

    /// One for each address in `from`. Those of a list are numbered.
    fn add_locations(
        &self,
        name: &str,
        from: Entry<'_>,
        keys: &Settings<'_>,
        keeps_envelopes: bool,
        locations: &mut Vec<Location>,
    ) -> Result<()> {
        let (addresses, pipeline) = (from.items(), self.receive_pipeline(keys, keeps_envelopes)?);
        if addresses.is_empty() {
            return Err(from.expected("a path or a URL, or a list of at least one"));
        }
        for (number, entry) in (1..).zip(&addresses) {
            let name =
                if addresses.len() == 1 { name.to_owned() } else { format!("{name}.{number}") };
            if locations.iter().any(|other| other.name == name) {
                let message = format!("the port has two locations called `{}`", printable(&name));
                return Err(keys.blame_table(Error::usage(message)));
            }
            let (address, adapter) = self.adapter_for(entry)?;
            let receiver = adapter.receiver(&address, keys).map_err(|error| entry.blame(error))?;
            self.known.borrow_mut().add_promoted(receiver.properties());
            let is_enabled = keys.flag("enabled")?.unwrap_or(true);
            let claim =
                || self.sources.borrow_mut().insert(address.text().to_owned(), name.clone());
            if let Some(other) = is_enabled.then(claim).flatten() {
                let error = Error::usage(format!(
                    "`{}` receives from this address already",
                    printable(&other)
                ));
                return Err(entry.blame(error.with_help("a message comes in at one location, and any number of send ports can subscribe to it")));
            }
            locations.push(Location {
                name,
                address: address.shown().to_owned(),
                transport: adapter.name().to_owned(),
                receiver,
                pipeline: pipeline.clone(),
                window: window_of(keys)?,
                is_enabled,
            });
        }
        Ok(())
    }

    fn reply_port(&self, port: &str, keys: &Settings<'_>) -> Result<SendPort> {
        Ok(SendPort {
            name: format!("{port}.reply"),
            state: PortState::Started,
            outlet: Outlet::Replies(port.to_owned()),
            maps: self.maps(keys)?,
            pipeline: self.send_pipeline(keys)?.0,
            batch: None,
            is_ordered: false,
            stops_on_failure: false,
            // Somebody is waiting.
            priority: 1,
            window: None,
            routes_failures: false,
            response: None,
        })
    }
}
