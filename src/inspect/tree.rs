//! The distinct paths of some documents, up to a fixed number, and what is known of each.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::scan::{BindingId, Name, Namespaces, spread};
use crate::xpath::forward::as_text;

pub(super) const MOST_PATHS: usize = 20_000;
pub(super) const DEEPEST: usize = 64;
/// So that one element with generated names leaves room for the rest of the document.
pub(super) const MOST_CHILDREN: usize = 1000;
/// Of a name or a namespace URI.
pub(super) const LONGEST_NAME: usize = 512;
const CACHE_BITS: u32 = 12;

/// A node is numbered after its parent, and after the siblings that were seen before it.
pub(crate) type NodeId = u32;
pub(super) const DOCUMENT: NodeId = 0;

/// One path: an element or attribute, by namespace and local name, under its parent's path.
#[derive(Default)]
pub(crate) struct Node {
    pub parent: NodeId,
    pub depth: usize,
    pub is_attribute: bool,
    pub local: Box<str>,
    pub uri: Box<str>,
    /// The one it was first seen with.
    pub prefix: Box<str>,
    pub children: Vec<NodeId>,

    pub count: u64,
    /// How many of the parents have it, and the most that one of them has.
    pub parents: u64,
    pub most: u64,
    /// How many have text of their own that is not blank.
    pub filled: u64,
    /// The input that they take up together, and that the largest does.
    pub bytes: u64,
    pub largest: u64,
    pub samples: Vec<String>,
    /// Children and attributes that the tree had no room for.
    pub unlisted: u64,
    /// The highest sibling that has ever come before it in one parent.
    pub follows: NodeId,
    /// Whether it has shared a parent with its local name in another namespace.
    pub is_ambiguous: bool,

    /// The parent's count when it was last seen, and how many that parent has had.
    last_parent: u64,
    run: u64,
    /// The highest child so far of the one that is open.
    highest_child: NodeId,
    /// The first sibling of this local name, if there are several.
    eldest: Option<NodeId>,
    /// For that first one: the parent's count when any of them was last seen, and which it was.
    last_namesake: (u64, NodeId),
    /// The start of the local name, and a binding that meant the URI in some generation.
    word: u64,
    binding: (BindingId, u64),
}

impl Node {
    pub fn repeats(&self) -> bool {
        self.most > 1
    }
}

pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// Every node by parent, local name and URI; and the first of each parent and local name.
    by_name: HashTable<NodeId>,
    by_local_name: HashTable<NodeId>,
    hasher: RandomState,
    /// A direct-mapped cache of `by_name`.
    recent: Box<[NodeId; 1 << CACHE_BITS]>,
}

impl Default for Tree {
    fn default() -> Self {
        let (by_name, by_local_name, hasher) = Default::default();
        let recent = Box::new([DOCUMENT; 1 << CACHE_BITS]);
        Self { nodes: vec![Node::default()], by_name, by_local_name, hasher, recent }
    }
}

impl Tree {
    /// Every element and attribute, parents first.
    pub(super) fn ids(&self) -> std::ops::Range<NodeId> {
        1..self.nodes.len() as NodeId
    }

    /// From `id` up to the root element.
    pub(super) fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| Some(self[id].parent))
            .take_while(|&id| id != DOCUMENT)
    }

    /// Each element with its local name and count.
    pub fn elements(&self) -> impl Iterator<Item = (NodeId, &str, u64)> {
        let elements = self.ids().filter(|&id| !self[id].is_attribute);
        elements.map(|id| (id, &*self[id].local, self[id].count))
    }

    pub fn depth(&self, id: NodeId) -> usize {
        self[id].depth
    }

    /// The path of an element, in local names.
    pub fn local_path(&self, id: NodeId) -> String {
        self.lineage(id).fold(String::new(), |path, id| format!("/{}{path}", self[id].local))
    }

    /// Counts a child or attribute of the open `parent`. `None` if there is no room for its path.
    #[inline(always)]
    pub(super) fn visit(
        &mut self,
        parent: NodeId,
        name: Name<'_>,
        is_attribute: bool,
        namespaces: &Namespaces,
    ) -> Option<NodeId> {
        let (local, word) = (name.local(), name.leading_word());
        let last = local.last().copied().unwrap_or(0);
        let rest = u64::from(parent) << 24 | (local.len() as u64) << 8 | u64::from(last);
        let slot = (spread(word ^ spread(rest)) >> (64 - CACHE_BITS)) as usize;
        let binding = (name.binding, namespaces.generation());
        let mut id = self.recent[slot];
        let node = &mut self[id];
        if node.word == word
            && (node.parent, node.is_attribute) == (parent, is_attribute)
            && node.local.len() == local.len()
            && (local.len() <= 8 || node.local.as_bytes() == local)
            && (node.binding == binding || node.uri.as_bytes() == namespaces.uri(name.binding))
        {
            node.binding = binding;
        } else {
            id = self.find_or_add(parent, name, is_attribute, namespaces)?;
            self.recent[slot] = id;
        }

        let Node { count: instance, highest_child, .. } = self[parent];
        if !is_attribute {
            self[parent].highest_child = highest_child.max(id);
        }
        let node = &mut self[id];
        let is_first = node.last_parent != instance;
        node.count += 1;
        node.parents += u64::from(is_first);
        node.run = if is_first { 1 } else { node.run + 1 };
        node.most = node.most.max(node.run);
        node.follows = node.follows.max(highest_child);
        (node.last_parent, node.highest_child) = (instance, DOCUMENT);
        if let Some(eldest) = node.eldest {
            let (last_parent, last) =
                std::mem::replace(&mut self[eldest].last_namesake, (instance, id));
            self[id].is_ambiguous |= last_parent == instance && last != id;
        }
        Some(id)
    }

    #[inline(never)]
    fn find_or_add(
        &mut self,
        parent: NodeId,
        name: Name<'_>,
        is_attribute: bool,
        namespaces: &Namespaces,
    ) -> Option<NodeId> {
        let Self { nodes, by_name, by_local_name, hasher, .. } = self;
        let (key, uri) = ((parent, is_attribute, name.local()), namespaces.uri(name.binding));
        fn key_of(node: &Node) -> (NodeId, bool, &[u8]) {
            (node.parent, node.is_attribute, node.local.as_bytes())
        }
        let fits = name.qualified().len().max(uri.len()) <= LONGEST_NAME;
        let is_it = |&id: &NodeId| {
            key_of(&nodes[id as usize]) == key && nodes[id as usize].uri.as_bytes() == uri
        };
        if fits && let Some(&id) = by_name.find(hasher.hash_one((key, uri)), is_it) {
            return Some(id);
        }

        let eldest =
            by_local_name.find(hasher.hash_one(key), |&id| key_of(&nodes[id as usize]) == key);
        let (eldest, id) = (eldest.copied(), nodes.len() as NodeId);
        let above = &mut nodes[parent as usize];
        if !fits
            || id as usize > MOST_PATHS
            || above.children.len() >= MOST_CHILDREN
            || above.depth >= DEEPEST
        {
            above.unlisted += 1;
            // Nothing will tell whether the two ever meet.
            eldest.inspect(|&eldest| nodes[eldest as usize].is_ambiguous = true);
            return None;
        }
        above.children.push(id);
        let node = Node {
            parent,
            depth: above.depth + 1,
            is_attribute,
            local: as_text(name.local()).into(),
            uri: as_text(uri).into(),
            prefix: as_text(namespaces.prefix(name.binding)).into(),
            // An unlisted sibling may be a namesake whose URI was too long.
            is_ambiguous: above.unlisted > 0,
            eldest,
            word: name.leading_word(),
            binding: (name.binding, namespaces.generation()),
            ..Node::default()
        };
        nodes.push(node);
        by_name.insert_unique(hasher.hash_one((key, uri)), id, |&id| {
            hasher.hash_one((key_of(&nodes[id as usize]), nodes[id as usize].uri.as_bytes()))
        });
        match eldest {
            None => {
                let rehash = |&id: &NodeId| hasher.hash_one(key_of(&nodes[id as usize]));
                by_local_name.insert_unique(hasher.hash_one(key), id, rehash);
            }
            Some(eldest) => {
                let node = &mut nodes[eldest as usize];
                if node.eldest.replace(eldest).is_none() {
                    node.last_namesake = (node.last_parent, eldest);
                }
            }
        }
        Some(id)
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    #[inline(always)]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl IndexMut<NodeId> for Tree {
    #[inline(always)]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}
