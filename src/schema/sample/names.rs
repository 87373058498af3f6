//! Prefixes for the namespaces that a sample uses.

use crate::scan::XML_URI;
use crate::schema::model::{Model, NO_URI, Name, UriId, XSI_URI};
use crate::tree::Scope;
use crate::write;

pub(super) struct Names {
    /// The model's, and then those that only values use.
    uris: Vec<Box<str>>,
    prefixes: Vec<Option<Box<str>>>,
    default: UriId,
    /// Those with a prefix, in order of first use.
    used: Vec<UriId>,
    /// How many of them the root declares, once it has been written.
    on_root: Option<usize>,
}

impl Names {
    pub fn new(model: &Model, root: UriId) -> Self {
        // A default namespace would be in the way of names that have none.
        let is_qualified = model.elements.iter().all(|element| element.name.uri != NO_URI)
            && model.types.iter().flat_map(|of_type| &of_type.name).all(|name| name.uri != NO_URI);
        Self {
            uris: model.uris.clone(),
            prefixes: model
                .uris
                .iter()
                .map(|uri| (**uri == *XML_URI).then(|| "xml".into()))
                .collect(),
            default: if is_qualified { root } else { NO_URI },
            used: Vec::new(),
            on_root: None,
        }
    }

    pub fn prefix(&mut self, uri: UriId, takes_default: bool) -> Option<&str> {
        if uri == NO_URI || takes_default && uri == self.default {
            return None;
        }
        Some(self.prefixes[uri as usize].get_or_insert_with(|| {
            let number = self.used.iter().filter(|used| **used != XSI_URI).count();
            self.used.push(uri);
            if uri == XSI_URI { "xsi".into() } else { format!("ns{number}").into() }
        }))
    }

    pub fn write(&mut self, name: &Name, takes_default: bool, out: &mut Vec<u8>) {
        if let Some(prefix) = self.prefix(name.uri, takes_default) {
            out.extend_from_slice(prefix.as_bytes());
            out.push(b':');
        }
        out.extend_from_slice(name.local.as_bytes());
    }

    pub fn uri(&self, prefix: &str) -> Option<&str> {
        let is_bound = |known: &Option<Box<str>>| known.as_deref() == Some(prefix);
        let index = match prefix {
            "" => self.default as usize,
            _ => self.prefixes.iter().position(is_bound)?,
        };
        Some(&self.uris[index])
    }

    /// Appends the qualified names in a schema's `text`, with this sample's prefixes.
    pub fn respell(&mut self, text: &str, scope: &Scope, out: &mut String) {
        for (index, name) in text.split_ascii_whitespace().enumerate() {
            let (prefix, local) = name.split_once(':').unwrap_or(("", name));
            let uri = scope.uri(prefix).unwrap_or_default();
            let id = self.uris.iter().position(|known| **known == *uri).unwrap_or_else(|| {
                self.uris.push(uri.into());
                self.prefixes.push((uri == XML_URI).then(|| "xml".into()));
                self.uris.len() - 1
            });
            // Some validators compare a fixed name by its spelling.
            let is_free =
                !(prefix.starts_with("ns") || prefix == "xsi" || self.uri(prefix).is_some());
            if is_free && self.prefixes[id].is_none() && id != XSI_URI as usize && !uri.is_empty() {
                self.prefixes[id] = Some(prefix.into());
                self.used.push(id as UriId);
            }
            out.extend((index > 0).then_some(' '));
            out.extend(self.prefix(id as UriId, true).into_iter().flat_map(|prefix| [prefix, ":"]));
            out.push_str(local);
        }
    }

    /// The root's declarations. Prefixes that come later are left to [`Self::declare_late`].
    pub fn declare_on_root(&mut self) -> Vec<u8> {
        let mut out = Vec::new();
        if self.default != NO_URI {
            write::declaration(&mut out, b"", self.uris[self.default as usize].as_bytes());
        }
        self.declare(0, &mut out);
        self.on_root = Some(self.used.len());
        out
    }

    #[inline]
    pub fn declare_late(&self, out: &mut Vec<u8>) {
        if let Some(count) = self.on_root {
            self.declare(count, out);
        }
    }

    fn declare(&self, from: usize, out: &mut Vec<u8>) {
        for &uri in &self.used[from..] {
            let prefix = self.prefixes[uri as usize].as_deref().unwrap_or_default();
            write::declaration(out, prefix.as_bytes(), self.uris[uri as usize].as_bytes());
        }
    }
}
