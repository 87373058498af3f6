//! What a location offers: its schemas, and the operations on their elements.

use crate::adapter::{Entry, Settings};
use crate::error::{Error, Result};
use crate::message::MessageType;
use crate::schema::Schema;
use crate::schema::model::{ElementId, Model};
use crate::schema::sample::root;
use crate::tree::is_plain_name;

pub(super) struct Contract {
    pub schema: Schema,
    pub operations: Vec<Operation>,
}

pub(super) struct Operation {
    pub name: String,
    pub action: String,
    pub request: Root,
    pub response: Option<Root>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Root {
    pub uri: String,
    pub local: String,
}

impl Root {
    fn of(model: &Model, id: ElementId) -> Self {
        let name = &model.elements[id as usize].name;
        Self { uri: model.uris[name.uri as usize].to_string(), local: name.local.to_string() }
    }

    fn all_in(schema: &Schema) -> Vec<Self> {
        root::all(schema.model()).into_iter().map(|id| Self::of(schema.model(), id)).collect()
    }

    pub fn message_type(&self) -> String {
        MessageType::name_of(&self.uri, &self.local)
    }
}

impl Contract {
    /// There is none without a schema.
    pub fn read(settings: &Settings<'_>, is_two_way: bool) -> Result<Option<Self>> {
        let reply = if is_two_way { settings.table("reply")? } else { None };
        let (own, replies) = (settings.items("schema"), reply.map(|it| it.items("schema")));
        let (replies, listed) = (replies.unwrap_or_default(), settings.members("operations")?);
        let Some(schema) = load(&[&own[..], &replies].concat())? else {
            let error = Error::usage("`operations` needs a `schema`");
            return listed.first().map_or(Ok(None), |entry| Err(entry.blame_key(error)));
        };
        let mut operations: Vec<Operation> = Vec::new();
        for entry in &listed {
            let operation = Operation::read(entry, schema.model(), is_two_way)?;
            if let Some(other) = operations.iter().find(|it| it.request == operation.request) {
                let message = format!("`{}` has the same request element", other.name);
                return Err(entry.blame_key(Error::usage(message)));
            }
            operations.push(operation);
        }
        if listed.is_empty() {
            let replies = load(&replies)?.as_ref().map(Root::all_in).unwrap_or_default();
            operations = by_convention(&Root::all_in(&schema), &replies, is_two_way);
        }
        Ok(Some(Self { schema, operations }))
    }
}

fn load(entries: &[Entry<'_>]) -> Result<Option<Schema>> {
    let Some(first) = entries.first() else { return Ok(None) };
    let paths = entries.iter().map(Entry::path).collect::<Result<Vec<_>>>()?;
    Schema::from_files(paths).map(Some).map_err(|error| first.blame(error))
}

impl Operation {
    fn read(entry: &Entry<'_>, model: &Model, is_two_way: bool) -> Result<Self> {
        if !is_plain_name(entry.key) {
            return Err(entry.blame_key(Error::usage("an operation's name must be an XML name")));
        }
        let keys = entry.table()?;
        let element = |key, need| {
            let entry = keys.required(key, need)?;
            entry.parse(|name| root::choose(model, Some(name))).map(|id| Root::of(model, id))
        };
        let request = element("request", "an operation needs `request`: the name of an element")?;
        let response = match keys.entry("response") {
            Some(own) if !is_two_way => {
                return Err(own.blame_key(Error::usage("`response` needs `two-way = true`")));
            }
            _ => is_two_way.then(|| element("response", "a two-way operation needs `response`")),
        };
        let action = keys.text("action")?.unwrap_or_else(|| entry.key.to_owned());
        Ok(Self { name: entry.key.to_owned(), action, request, response: response.transpose()? })
    }
}

/// `XResponse` answers `X` or `XRequest`. Any other request gets the only response that there is.
fn by_convention(roots: &[Root], replies: &[Root], is_two_way: bool) -> Vec<Operation> {
    let is_response = |root: &&Root| replies.contains(root) || root.local.ends_with("Response");
    let (responses, requests): (Vec<_>, Vec<_>) =
        roots.iter().partition(|root| is_two_way && is_response(root));
    let mut operations: Vec<Operation> = Vec::new();
    for request in requests {
        let stem = request.local.strip_suffix("Request").filter(|stem| !stem.is_empty());
        let stem = stem.unwrap_or(&request.local);
        let response = (responses.iter())
            .filter(|it| responses.len() == 1 || it.local.strip_suffix("Response") == Some(stem))
            .min_by_key(|it| it.uri != request.uri)
            .map(|root| Root::clone(root));
        let (mut name, mut number) = (stem.to_owned(), 1);
        while operations.iter().any(|other| other.name == name) {
            number += 1;
            name = format!("{stem}{number}");
        }
        if response.is_some() == is_two_way {
            let (action, request) = (name.clone(), request.clone());
            operations.push(Operation { name, action, request, response });
        }
    }
    operations
}
