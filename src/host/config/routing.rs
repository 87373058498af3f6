//! Compiles the filters, and refuses a port that nothing could reach.

use std::cell::RefCell;

use super::known::Known;
use super::outline::Group;
use crate::adapter::{Entry, Settings};
use crate::error::{Error, Result, printable};
use crate::filter::{FilterId, Filters, Never, PropertyId};
use crate::host::PortState;
use crate::host::application::{Outlet, SendPort};
use crate::host::properties::REPLY_PORT;
use crate::host::subscriptions::{Route, Routes};

const ON_PURPOSE: &str = "filter = \"false\" keeps a port for the messages that wait in it";

/// What a send port says of properties, which can be checked only when all ports are read.
pub(super) struct Wishes<'a> {
    pub keys: Settings<'a>,
    pub filter: Option<Entry<'a>>,
    /// The properties that its addresses need, and where each is named.
    pub needs: Vec<(String, Entry<'a>)>,
}

/// A filter that is yet to be compiled.
struct Draft<'a> {
    owner: String,
    text: String,
    /// A reply port's is not in the file.
    entry: Option<Entry<'a>>,
    ports: Vec<u32>,
}

/// `wishes` are those of the first ports in `send`.
pub(super) fn compile(
    known: &Known,
    send: &[SendPort],
    wishes: &[Wishes<'_>],
    groups: &[Group<'_>],
) -> Result<Routes> {
    let drafts = drafts(send, wishes, groups)?;
    // The properties' types must be known before the first filter is compiled for good.
    let named = RefCell::new(Vec::new());
    let resolve = |name: &str| {
        let ((name, of_type), mut named) = (known.routable(name)?, named.borrow_mut());
        let id = named.iter().position(|(own, _)| own == name).unwrap_or(named.len());
        if id == named.len() {
            named.push((name.to_owned(), of_type));
        }
        Ok(id as PropertyId)
    };
    for draft in &drafts {
        Filters::default().add(&draft.text, &resolve).map_err(|error| draft.blame(error))?;
    }
    let (names, types): (Vec<String>, Vec<_>) = named.borrow().iter().cloned().unzip();
    let types = (0..).zip(types).filter_map(|(id, of_type)| Some((id, of_type?)));
    let (mut filters, mut routes) = (Filters::with_types(types.collect()), Vec::new());
    for draft in drafts {
        let filter =
            filters.add_worded(&draft.text, &resolve).map_err(|error| draft.blame(error))?;
        let is_wanted = |&port: &u32| send[port as usize].state != PortState::Unenlisted;
        if let Some(entry) = draft.entry.filter(|_| draft.ports.iter().any(is_wanted))
            && !draft.text.trim().eq_ignore_ascii_case("false")
            && let Some(error) = never_holds(&filters, filter.id, &names, known)
        {
            return Err(
                entry.blame(error.with_context(format_args!("nothing can reach {}", draft.owner)))
            );
        }
        let Draft { owner, ports, entry, .. } = draft;
        routes.push(Route { owner, filter, ports, is_reply: entry.is_none() });
    }
    for ((number, port), wishes) in (0..).zip(send).zip(wishes) {
        let is_reached = routes.iter().any(|route| route.ports.contains(&number));
        if !is_reached && port.state != PortState::Unenlisted {
            let name = &port.name;
            let message = format!(
                "nothing can reach send port `{name}`: it has no `filter`, and is in no group that has one"
            );
            let help = format!("filter = \"true\" takes every message, and {ON_PURPOSE}");
            return Err(wishes.keys.blame_table(Error::usage(message).with_help(help)));
        }
        for (name, entry) in &wishes.needs {
            known.require(name, entry.key == "dynamic").map_err(|error| entry.blame(error))?;
        }
    }
    Ok(Routes::new(names, filters, routes))
}

fn drafts<'a>(
    send: &[SendPort],
    wishes: &[Wishes<'a>],
    groups: &[Group<'a>],
) -> Result<Vec<Draft<'a>>> {
    let mut drafts = Vec::new();
    for (number, port) in (0..).zip(send) {
        let entry = wishes.get(number as usize).and_then(|own| own.filter);
        let text = match (&port.outlet, entry) {
            (Outlet::Replies(name), _) => {
                format!("{REPLY_PORT} == \"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
            }
            (_, Some(entry)) => entry.scalar()?,
            (_, None) => continue,
        };
        drafts.push(Draft {
            owner: format!("send port `{}`", port.name),
            text,
            entry,
            ports: vec![number],
        });
    }
    for Group { name, filter, ports } in groups {
        let Some(entry) = filter else { continue };
        let members = (0..).zip(send).filter(|(_, port)| ports.contains(&port.name));
        let (owner, ports) = (format!("group `{name}`"), members.map(|own| own.0).collect());
        drafts.push(Draft { owner, text: entry.scalar()?, entry: *filter, ports });
    }
    Ok(drafts)
}

impl Draft<'_> {
    fn blame(&self, error: Error) -> Error {
        let error = error.in_expression("filter", &self.text);
        self.entry.iter().fold(error, |error, entry| entry.blame(error))
    }
}

fn never_holds(filters: &Filters, id: FilterId, names: &[String], known: &Known) -> Option<Error> {
    let domain = |property: PropertyId| known.domain(&names[property as usize]);
    let cause = match filters.never_holds(id, |property| domain(property).map(|own| own.0))? {
        Never::Constant => "its filter is always false".to_owned(),
        Never::For(property) => {
            let name = &names[property as usize];
            match domain(property) {
                None => format!("no one value of `{name}` passes its filter"),
                Some(([], what)) => format!("`{name}` is {what}, and there is none"),
                Some((values, what)) => {
                    let values: Vec<_> =
                        values.iter().map(|own| format!("\"{}\"", printable(own))).collect();
                    format!(
                        "`{name}` is {what} ({}), and none passes its filter",
                        values.join(", ")
                    )
                }
            }
        }
    };
    Some(Error::usage(cause).with_help(ON_PURPOSE))
}
