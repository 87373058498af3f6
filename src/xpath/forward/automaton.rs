//! The compiled form of a set of paths.

use std::sync::Arc;

use super::fallback::TreePaths;
use super::formula::{Formula, Origin};
use super::messages::Messages;
use super::symbols::{Symbol, Symbols};
use crate::value::Comparison;
use crate::xpath::Scalar;

pub(crate) type NodeId = u32;
pub(crate) type EdgeId = u32;
pub(crate) type LayoutId = u32;

/// No node, edge or slot.
pub(crate) const NONE: u32 = u32::MAX;

/// Where the records path starts, at the document.
pub(crate) const RECORDS_ROOT: NodeId = 0;
/// Where relative fields start, at a record.
pub(crate) const FIELDS_ROOT: NodeId = 1;
/// Where absolute fields start, at the document.
pub(crate) const DOCUMENT_ROOT: NodeId = 2;

/// The slots of a record.
pub(crate) const RECORD_LAYOUT: LayoutId = 0;
/// The slots of the document and of each ancestor of a record.
pub(crate) const HEADER_LAYOUT: LayoutId = 1;

#[derive(Clone, Default)]
pub(crate) struct Automaton {
    pub symbols: Symbols,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// `moves[node.moves + symbol]` is the first edge to a child element of that local name, if
    /// the entry has that symbol. Rows overlap, so that many schemas do not make a large table.
    pub moves: Vec<Move>,
    pub layouts: Vec<Vec<SlotKind>>,
    /// Where the fields that start with this many `..` start, at any ancestor.
    pub ancestor_roots: Vec<(usize, NodeId)>,
    /// Per header slot, where its query starts and which field it serves.
    pub header_queries: Vec<(Origin, String)>,
    /// Whether any node [counts descendants](Node::counts_descendants).
    pub counts_descendants: bool,
    /// The depth of every record, if the path fixes it.
    pub record_depth: Option<usize>,
    /// The local names that the records path ends in, unless it has predicates.
    pub record_names: Vec<String>,
    /// The predicates of the records path that need a tree of the record.
    pub tree_tests: Option<Arc<TreePaths>>,
    /// Each a gate's layout, and its slot that is filled if the test of this number holds.
    pub tree_slots: Vec<(LayoutId, u32, usize)>,
    /// The message types, if schemas were given.
    pub messages: Option<Messages>,
}

impl Automaton {
    #[inline(always)]
    pub fn next(&self, row: u32, symbol: Symbol) -> Option<Move> {
        Some(self.moves[(row + symbol) as usize]).filter(|entry| entry.symbol == symbol)
    }

    /// Whether the records path asks for a position.
    pub fn counts_records(&self) -> bool {
        let edges = self.edges.iter().filter(|edge| self.nodes[edge.target as usize].seeks_records);
        let mut predicates = edges
            .flat_map(|edge| edge.early.iter().chain(&edge.late))
            .flat_map(|gate| &gate.predicates);
        predicates.any(|predicate| predicate.counter.is_some())
    }
}

/// A place in a trie: some steps have matched the present node of the document.
#[derive(Clone, Default)]
pub(crate) struct Node {
    /// The start of its row of [`Automaton::moves`].
    pub moves: u32,
    /// Edges to child elements by local name.
    pub named: Vec<EdgeId>,
    /// Edges to child elements of any local name.
    pub wildcards: Vec<EdgeId>,
    pub texts: Vec<EdgeId>,
    pub attributes: Vec<EdgeId>,
    pub selves: Vec<EdgeId>,
    /// Looping nodes that start here: `//`.
    pub descents: Vec<NodeId>,
    /// The queries that end here.
    pub accepts: Vec<Accept>,
    /// Whether it stays active on every descendant.
    pub loops: bool,
    /// For a looping node: whether positions count across all descendants, not among siblings.
    pub counts_descendants: bool,
    /// Whether it belongs to the records path, and whether that ends here.
    pub seeks_records: bool,
    pub finds_record: bool,
    /// Whether the element here is a message: an envelope, or a document.
    pub finds_message: bool,
    /// Whether its children are messages.
    pub is_body: bool,
    /// Whether anything below the present element matters to it, and whether text nodes do.
    pub looks_inside: bool,
    pub looks_at_text: bool,
    /// Whether a child matters only if [`Automaton::moves`] has an edge for it.
    pub is_selective: bool,
    /// Whether it is selective, and does nothing else.
    pub is_passage: bool,
    /// Like `is_selective`, but it may loop, and then does nothing at the elements on its way.
    pub only_seeks_names: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub symbol: Symbol,
    pub edge: EdgeId,
    /// A copy of the edge's.
    pub slot: u32,
}

#[derive(Clone)]
pub(crate) struct Edge {
    pub test: NodeTest,
    /// Predicates that the start tag decides.
    pub early: Option<Gate>,
    /// Predicates that wait for the end tag.
    pub late: Option<Gate>,
    /// How many levels above the parent its positions are counted.
    pub spans: u32,
    pub target: NodeId,
    /// The node's next edge for the same local name.
    pub next: EdgeId,
    /// If all that follows from the edge is that this slot takes the node's value: the slot.
    pub slot: u32,
}

impl Edge {
    /// Whether it has no predicates, and no later edge is for the same name.
    #[inline(always)]
    pub fn is_bare(&self) -> bool {
        self.next == NONE && self.early.is_none() && self.late.is_none()
    }
}

#[derive(Clone, PartialEq)]
pub(crate) enum NodeTest {
    Any,
    Text,
    /// An element.
    Name(NamespaceTest, Option<Symbol>),
    Attribute(NamespaceTest, Option<Symbol>),
}

#[derive(Clone, PartialEq)]
pub(crate) enum NamespaceTest {
    Any,
    /// Any, as long as the siblings that match agree on it.
    Unambiguous,
    /// The empty URI stands for no namespace.
    Uri(String),
    /// Whatever the document binds this prefix to.
    Prefix(String),
}

#[derive(Clone)]
pub(crate) struct Gate {
    /// Where the predicates' own queries start.
    pub root: NodeId,
    pub layout: LayoutId,
    pub predicates: Vec<Predicate>,
    /// Slots of the gate, each with the outer slot that it fills if the predicates hold.
    pub forwards: Vec<(u32, u32)>,
}

#[derive(Clone)]
pub(crate) struct Predicate {
    pub formula: Formula,
    /// Names its count of candidates, if it asks for a position.
    pub counter: Option<u32>,
}

#[derive(Clone)]
pub(crate) struct Accept {
    pub slot: u32,
    pub kind: SlotKind,
    pub take: Take,
}

/// What a query takes from each node that it reaches.
#[derive(Clone, PartialEq)]
pub(crate) enum Take {
    Value,
    /// Its value, or this if that is empty.
    ValueOr(Box<str>),
    /// Only that it is there.
    Presence,
    /// That it is there, if its value compares so with a constant.
    PresenceIf(Comparison, Constant),
    LocalName,
    NamespaceUri,
    QualifiedName,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Constant {
    Text(String),
    Number(f64),
}

impl Constant {
    pub fn scalar(&self) -> Scalar<'_> {
        match self {
            Self::Text(text) => Scalar::Text(text),
            Self::Number(number) => Scalar::Number(*number),
        }
    }
}

/// What a slot keeps of the nodes that reach it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SlotKind {
    /// The first in document order.
    First,
    /// Their sum, a presence counting one. With `repeats`, one node may arrive again later, so
    /// the nodes cannot be forgotten once added.
    Sum {
        repeats: bool,
    },
    All,
}
