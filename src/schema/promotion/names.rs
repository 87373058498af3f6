//! What promoted properties and distinguished fields are called.

use std::path::Path;

use hashbrown::HashMap;

use super::system::SystemSchema;
use crate::message::{Declared, MESSAGE_TYPE, MessageType};
use crate::value::ValueType;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Identity {
    Property {
        uri: String,
        local: String,
    },
    /// By its dotted path, which all the types that have it share.
    Distinguished(String),
}

pub(super) struct Entry {
    pub identity: Identity,
    /// The property schema's file, or for a distinguished field the path of a field like it.
    pub origin: String,
    pub compared_as: Option<ValueType>,
}

/// The properties in the order first promoted. `BTS.MessageType` comes before them, as number 0.
#[derive(Default)]
pub(super) struct Names {
    entries: Vec<Entry>,
    numbers: HashMap<Identity, usize>,
}

impl Names {
    pub fn number(&mut self, entry: Entry) -> usize {
        if let Some(&number) = self.numbers.get(&entry.identity) {
            let known = &mut self.entries[number - 1].compared_as;
            *known = match known.zip(entry.compared_as) {
                Some(
                    (ValueType::Number, ValueType::Float) | (ValueType::Float, ValueType::Number),
                ) => Some(ValueType::Float),
                _ => known.filter(|_| *known == entry.compared_as),
            };
            return number;
        }
        self.numbers.insert(entry.identity.clone(), self.entries.len() + 1);
        self.entries.push(entry);
        self.entries.len()
    }

    /// Gives each the shortest of its names that no other could have.
    pub fn finish(self) -> Vec<Declared> {
        let spellings: Vec<_> = self.entries.iter().map(Entry::spellings).collect();
        let mut claims = HashMap::<&str, usize>::from([(MESSAGE_TYPE, 1)]);
        spellings.iter().flatten().for_each(|name| *claims.entry(name).or_default() += 1);
        let mut all = vec![Declared {
            name: MESSAGE_TYPE.to_owned(),
            aliases: Vec::new(),
            compared_as: Some(ValueType::Text),
            distinguished_at: None,
        }];
        for (Entry { identity, origin, compared_as }, own) in
            self.entries.into_iter().zip(&spellings)
        {
            let mut free = own.iter().filter(|name| claims[name.as_str()] == 1).cloned();
            all.push(Declared {
                name: free.next().unwrap_or_else(|| own[own.len() - 1].clone()),
                aliases: free.collect(),
                compared_as,
                distinguished_at: matches!(identity, Identity::Distinguished(_)).then_some(origin),
            });
        }
        all
    }
}

impl Entry {
    /// Shortest first.
    fn spellings(&self) -> Vec<String> {
        let (uri, local) = match &self.identity {
            Identity::Distinguished(path) => return vec![path.clone()],
            Identity::Property { uri, local } => (uri, local),
        };
        let full =
            if uri.is_empty() { format!("#{local}") } else { MessageType::name_of(uri, local) };
        if let Some(system) = SystemSchema::of(uri) {
            return vec![format!("{}.{local}", system.prefix), full];
        }
        // As in the name of its .NET type, and so one word to a filter.
        let stem = Path::new(&self.origin).file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.replace(|c: char| !(c.is_alphanumeric() || matches!(c, '.' | '-')), "_");
        vec![local.clone(), format!("{stem}.{local}"), full]
    }
}
