//! The namespace declarations in scope.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::chars::{leading_word, spread};
use super::lexer::QName;

pub(crate) const XML_URI: &str = "http://www.w3.org/XML/1998/namespace";
const XMLNS_URI: &str = "http://www.w3.org/2000/xmlns/";

/// One declaration. Equal ids mean the same namespace; different ids may too.
pub(crate) type BindingId = u32;

/// The binding of names that are in no namespace.
pub(crate) const NO_NAMESPACE: BindingId = 0;
const BUILT_IN: usize = 2;
const UNBOUND: BindingId = BindingId::MAX;

/// The first bindings are searched one by one, which for so few costs less than hashing.
const UNHASHED: usize = 16;

#[derive(Clone)]
struct Binding {
    /// The prefix is `text[prefix..uri]`, and the URI `text[uri..end]`.
    prefix: usize,
    uri: usize,
    end: usize,
    /// What it took the place of: as the default or in `by_prefix`, and in `recent`.
    hidden: BindingId,
    evicted: (u64, BindingId),
    /// The prefix's first bytes.
    word: u64,
}

/// A URI that is hashed, and told from another, in a time that does not grow with its length.
#[derive(PartialEq, Eq)]
pub(super) struct UriKey<'a> {
    digest: u64,
    uri: &'a [u8],
}

impl Hash for UriKey<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.digest.hash(hasher);
    }
}

#[derive(Clone)]
pub(crate) struct Namespaces {
    text: Vec<u8>,
    bindings: Vec<Binding>,
    /// The hashes of the URIs of the first bindings: as many as have been asked for.
    digests: Vec<u64>,
    default: BindingId,
    /// The innermost binding of each prefix, among those past `UNHASHED`.
    by_prefix: HashTable<BindingId>,
    hasher: RandomState,
    /// A direct-mapped cache of innermost bindings, for prefixes that fit a word.
    recent: [(u64, BindingId); 32],
    generation: u64,
}

impl PartialEq for Namespaces {
    fn eq(&self, other: &Self) -> bool {
        let bounds = |binding: &Binding| (binding.uri, binding.end);
        self.text == other.text
            && self.bindings.iter().map(bounds).eq(other.bindings.iter().map(bounds))
    }
}

impl Namespaces {
    pub(super) fn new() -> Self {
        let mut namespaces = Self {
            text: Vec::new(),
            bindings: Vec::new(),
            digests: Vec::new(),
            default: NO_NAMESPACE,
            by_prefix: HashTable::new(),
            hasher: RandomState::default(),
            recent: [(0, UNBOUND); 32],
            generation: 0,
        };
        namespaces.push(b"", b"");
        namespaces.push(b"xml", XML_URI.as_bytes());
        namespaces
    }

    pub(super) fn clear(&mut self) {
        self.truncate(BUILT_IN);
    }

    pub(super) fn len(&self) -> usize {
        self.bindings.len()
    }

    /// Roughly what a copy would cost, in bytes.
    pub(super) fn size(&self) -> usize {
        self.text.len() + size_of_val(&self.bindings[..])
    }

    /// Changes whenever the declarations in scope do.
    pub(crate) fn generation(&self) -> u64 {
        self.generation
    }

    #[inline(always)]
    pub(super) fn default_binding(&self) -> BindingId {
        self.default
    }

    #[inline]
    pub(crate) fn uri(&self, id: BindingId) -> &[u8] {
        let binding = &self.bindings[id as usize];
        &self.text[binding.uri..binding.end]
    }

    /// Makes ready for [`Self::uri_key`].
    pub(super) fn hash_uris(&mut self) {
        for id in self.digests.len()..self.bindings.len() {
            self.digests.push(self.hasher.hash_one(self.uri(id as BindingId)));
        }
    }

    pub(super) fn uri_key(&self, id: BindingId) -> UriKey<'_> {
        UriKey { digest: self.digests[id as usize], uri: self.uri(id) }
    }

    pub(crate) fn prefix(&self, id: BindingId) -> &[u8] {
        let binding = &self.bindings[id as usize];
        &self.text[binding.prefix..binding.uri]
    }

    /// The binding of the prefix `bytes[start..][..length]`, which is not empty.
    #[inline(always)]
    pub(crate) fn find_in(&self, bytes: &[u8], start: usize, length: usize) -> Option<BindingId> {
        let word = leading_word(bytes, start, length);
        match self.recent[cache_slot(word)] {
            (key, id) if key == word && length <= 8 => Some(id),
            _ => self.find(&bytes[start..start + length]),
        }
    }

    /// The binding of an element's name, or of an attribute's that has a prefix.
    #[inline(always)]
    pub(super) fn binding_of(&self, name: QName, bytes: &[u8]) -> Option<BindingId> {
        match name.local - name.start {
            0 => Some(self.default),
            length => self.find_in(bytes, name.start, length - 1),
        }
    }

    #[inline(never)]
    pub(crate) fn find(&self, prefix: &[u8]) -> Option<BindingId> {
        if prefix.is_empty() {
            return Some(self.default);
        }
        let word = leading_word(prefix, 0, prefix.len());
        let is_it =
            |&id: &BindingId| self.bindings[id as usize].word == word && self.prefix(id) == prefix;
        let hashed = || self.by_prefix.find(self.hasher.hash_one(prefix), is_it).copied();
        let hashed = if self.len() > UNHASHED { hashed() } else { None };
        hashed.or_else(|| (0..self.len().min(UNHASHED) as BindingId).rfind(is_it))
    }

    /// The declarations before the `own`th that are still in force.
    pub(crate) fn inherited(&self, own: usize) -> impl Iterator<Item = (&[u8], &[u8])> {
        (BUILT_IN as BindingId..own as BindingId)
            .filter(|&id| self.find(self.prefix(id)) == Some(id) && !self.uri(id).is_empty())
            .map(|id| (self.prefix(id), self.uri(id)))
    }

    /// Binds `prefix`, or says which rule forbids it.
    #[inline(always)]
    pub(super) fn declare(&mut self, prefix: &[u8], uri: &[u8]) -> Result<(), &'static str> {
        if prefix == b"xmlns" {
            Err("the prefix `xmlns` may not be declared")
        } else if (prefix == b"xml") != (uri == XML_URI.as_bytes()) {
            Err("the prefix `xml` and the XML namespace may be bound only to each other")
        } else if uri == XMLNS_URI.as_bytes() {
            Err("the `xmlns` namespace may not be declared")
        } else if uri.is_empty() && !prefix.is_empty() {
            Err("a prefix may not be bound to an empty namespace name")
        } else {
            self.push(prefix, uri);
            Ok(())
        }
    }

    #[inline(always)]
    fn push(&mut self, prefix: &[u8], uri: &[u8]) {
        let (id, start) = (self.bindings.len() as BindingId, self.text.len());
        self.text.extend_from_slice(prefix);
        self.text.extend_from_slice(uri);
        let (uri, end) = (start + prefix.len(), self.text.len());
        let word = leading_word(prefix, 0, prefix.len());
        let key = if prefix.len() <= 8 { word } else { 0 };
        let evicted = std::mem::replace(&mut self.recent[cache_slot(word)], (key, id));
        self.bindings.push(Binding { prefix: start, uri, end, hidden: UNBOUND, evicted, word });
        self.bindings[id as usize].hidden = self.rebind(id, id);
    }

    #[inline]
    pub(super) fn truncate(&mut self, length: usize) {
        while self.bindings.len() > length {
            let last = self.bindings.len() - 1;
            let Binding { prefix, hidden, evicted, word, .. } = self.bindings[last];
            self.rebind(last as BindingId, hidden);
            self.recent[cache_slot(word)] = evicted;
            self.text.truncate(prefix);
            self.bindings.pop();
            self.digests.truncate(last);
        }
    }

    /// Makes the prefix of `named` mean `id`, and returns what it meant before.
    #[inline(always)]
    fn rebind(&mut self, named: BindingId, id: BindingId) -> BindingId {
        self.generation += 1;
        let binding = &self.bindings[named as usize];
        if binding.prefix == binding.uri {
            return std::mem::replace(&mut self.default, id);
        }
        if (named as usize) < UNHASHED { UNBOUND } else { self.rebind_hashed(named, id) }
    }

    #[inline(never)]
    fn rebind_hashed(&mut self, named: BindingId, id: BindingId) -> BindingId {
        let Self { text, bindings, by_prefix, hasher, .. } = self;
        let prefix_of =
            |id: BindingId| &text[bindings[id as usize].prefix..bindings[id as usize].uri];
        let prefix = prefix_of(named);
        let hash = hasher.hash_one(prefix);
        match by_prefix.find_entry(hash, |&other| prefix_of(other) == prefix) {
            Ok(entry) if id == UNBOUND => entry.remove().0,
            Ok(mut entry) => std::mem::replace(entry.get_mut(), id),
            Err(absent) => {
                let rehash = |&other: &BindingId| hasher.hash_one(prefix_of(other));
                absent.into_table().insert_unique(hash, id, rehash);
                UNBOUND
            }
        }
    }
}

#[inline(always)]
fn cache_slot(word: u64) -> usize {
    (spread(word) >> 59) as usize
}
