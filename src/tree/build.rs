//! Appends nodes to a tree, in document order.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};

use super::text::NAME_BITS;
use super::{Kind, Name, OwnedName, Record, Scope, Symbol, Symbols, Tree};
use crate::error::{Error, ErrorKind, Result};
use crate::spill::{Budget, Paged};

/// A builder that is used again keeps up to this many names, of this many bytes.
const KEPT_NAMES: usize = 4096;
const KEPT_BYTES: u64 = 4 << 20;
/// Names cannot move to disk, so they may take this much even of a smaller budget.
const LEAST_ROOM: u64 = 256 << 20;
/// About what a name and a declaration take beside their text, in allocations and tables.
const NAME_BYTES: usize = 80;
const DECLARATION_BYTES: usize = 160;

pub(crate) struct Builder {
    pub tree: Tree,
    /// The innermost open element, or the root.
    parent: u32,
    /// If more text would join the last node: whether that is raw.
    open_text: Option<bool>,
    /// Indexes into the tree's names, and for each name its symbol.
    interned: HashTable<u32>,
    symbols: Vec<Symbol>,
    /// Equal declarations share a scope, so that their elements can share names.
    scopes: HashMap<(usize, u64), Scope>,
    hasher: RandomState,
    /// The bytes that names and declarations take, and may take.
    held: u64,
    room: u64,
}

impl Builder {
    /// It must be [restarted](Self::restart) before use.
    pub fn new(budget: &Arc<Budget>) -> Self {
        let (names, document, outer, has_holes, dtd, path, indexes, serial) = Default::default();
        let (records, text, long_texts) = (Paged::new(budget), Paged::new(budget), HashMap::new());
        let tree = Tree {
            records,
            text,
            long_texts,
            names,
            document,
            outer,
            has_holes,
            dtd,
            path,
            indexes,
            serial,
        };
        let (parent, open_text, interned, symbols, scopes, hasher) = Default::default();
        let (held, room) = (0, budget.limit().max(LEAST_ROOM));
        Self { tree, parent, open_text, interned, symbols, scopes, hasher, held, room }
    }

    /// Starts on an empty tree. Says whether the names' numbers still hold.
    pub fn restart(&mut self, document: u64) -> Result<bool> {
        let tree = &mut self.tree;
        tree.records.clear();
        tree.text.clear();
        tree.long_texts.clear();
        (tree.outer, tree.has_holes, tree.dtd, tree.path, tree.indexes, tree.serial) =
            Default::default();
        (tree.document, self.parent) = (document, 0);
        let keeps_names =
            tree.names.len() + self.scopes.len() <= KEPT_NAMES && self.held <= KEPT_BYTES;
        if !keeps_names {
            (tree.names, self.interned, self.symbols, self.scopes, self.held) = Default::default();
        }
        self.push(Symbol::of(Kind::Root), 0, 0, "").map(|_| keeps_names)
    }

    /// `outer` with one more declaration.
    pub fn declare(&mut self, outer: &Scope, prefix: &str, uri: &str) -> Result<Scope> {
        // Looking no further keeps a tag with very many declarations from taking quadratic time.
        if outer.declarations().take(32).find(|(own, _)| *own == prefix) == Some((prefix, uri)) {
            return Ok(outer.clone());
        }
        let key = (outer.identity(), self.hasher.hash_one((prefix, uri)));
        if let Some(scope) = self.scopes.get(&key)
            && scope.innermost().is_some_and(|(own, bound, _)| (own, bound) == (prefix, uri))
        {
            return Ok(scope.clone());
        }
        self.hold(DECLARATION_BYTES + prefix.len() + uri.len())?;
        let scope = outer.with(prefix, uri);
        self.scopes.entry(key).or_insert_with(|| scope.clone());
        Ok(scope)
    }

    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.held += bytes as u64;
        if self.held > self.room { Err(too_many_names(self.room)) } else { Ok(()) }
    }

    /// The number of a name.
    pub fn intern(&mut self, kind: Kind, name: Name<'_>, symbols: &Symbols) -> Result<u32> {
        let (names, hasher) = (&mut self.tree.names, &self.hasher);
        let hash =
            |name: Name<'_>| hasher.hash_one((name.qualified, name.uri, name.scope.identity()));
        let is_it = |&number: &u32| {
            let known = names[number as usize].get();
            self.symbols[number as usize].is(kind)
                && (known.qualified, known.uri) == (name.qualified, name.uri)
                && known.scope.identity() == name.scope.identity()
        };
        if let Some(&number) = self.interned.find(hash(name), is_it) {
            return Ok(number);
        }
        let number = names.len() as u32;
        names.push(OwnedName::new(name));
        self.symbols.push(symbols.symbol(kind, name.uri, name.local()));
        self.interned.insert_unique(hash(name), number, |&known| hash(names[known as usize].get()));
        self.hold(NAME_BYTES + name.qualified.len() + name.uri.len()).map(|()| number)
    }

    pub fn name(&self, name: u32) -> Name<'_> {
        self.tree.names[name as usize].get()
    }

    pub fn symbol(&self, name: u32) -> Symbol {
        self.symbols[name as usize]
    }

    /// The order of the next node, in a tree that is not of a document's text.
    pub fn next_order(&self) -> u64 {
        self.tree.records.len() as u64
    }

    /// Adds a node without children, and returns its record.
    #[inline(always)]
    pub fn push(&mut self, symbol: Symbol, name: u32, order: u64, text: &str) -> Result<u32> {
        let index = self.tree.size();
        let Some(end) = index.checked_add(1).filter(|_| name >> NAME_BITS == 0) else {
            return Err(too_many());
        };
        self.open_text = None;
        let record = Record { order, text: [0; 8], symbol, name, parent: self.parent, end };
        self.tree.push(record, text.as_bytes()).map(|()| index)
    }

    /// Adds to the text of the last node.
    pub fn append(&mut self, text: &str) -> Result<()> {
        self.tree.append(text.as_bytes())
    }

    /// Adds to the last text node, or starts one.
    #[inline(always)]
    pub fn text(&mut self, text: &str, order: u64, is_raw: bool) -> Result<()> {
        if self.open_text == Some(is_raw) {
            return self.append(text);
        }
        self.push(Symbol::of(Kind::Text), u32::from(is_raw), order, text)?;
        self.open_text = Some(is_raw);
        Ok(())
    }

    #[inline(always)]
    pub fn is_in_text(&self) -> bool {
        self.open_text.is_some()
    }

    /// Marks the place of a node that is left out, so that the texts around it stay apart.
    #[inline(always)]
    pub fn skip(&mut self) {
        self.open_text = None;
    }

    /// Starts an element, and returns its parent, for closing it.
    #[inline(always)]
    pub fn open(&mut self, symbol: Symbol, name: u32, order: u64) -> Result<u32> {
        let index = self.push(symbol, name, order, "")?;
        Ok(std::mem::replace(&mut self.parent, index))
    }

    /// Gives the open element another name.
    pub fn rename(&mut self, name: u32) -> Result<()> {
        self.tree.records.update(self.parent as usize, |record| record.name = name)
    }

    /// Ends an element. Unless it `is_needed`, an empty one is taken back.
    #[inline(always)]
    pub fn close(&mut self, parent: u32, is_needed: bool) -> Result<()> {
        let index = std::mem::replace(&mut self.parent, parent) as usize;
        let (end, records) = (self.tree.records.len(), &mut self.tree.records);
        self.open_text = None;
        if !is_needed && end == index + 1 && records.truncate(index) {
            return Ok(());
        }
        records.update(index, |record| record.end = end as u32)
    }

    pub fn hole(&mut self, number: u32, order: u64) -> Result<()> {
        self.tree.has_holes = true;
        self.push(Symbol::of(Kind::Hole), number, order, "").map(drop)
    }

    pub fn finish(&mut self) -> Result<()> {
        self.close(0, true)
    }
}

#[cold]
fn too_many() -> Error {
    let message = format!("a tree has more nodes than the limit of {}", u32::MAX);
    Error::new(ErrorKind::Limit, message).with_help("--records maps each record by itself")
}

#[cold]
fn too_many_names(room: u64) -> Error {
    let message = format!(
        "a tree's distinct names and namespaces take more than the limit of {} MiB",
        room >> 20
    );
    Error::new(ErrorKind::Limit, message).with_help(
        "--records maps each record by itself, and a larger --transform-threshold raises the limit",
    )
}
