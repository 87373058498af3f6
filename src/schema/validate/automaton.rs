//! A content model as an automaton with counters.
//!
//! Each element or wildcard in the model is a *position*. A repetition other than `?`, `*` and `+`
//! is a counter and is never unrolled, so its bounds cost nothing. A position's moves are worked out
//! when a document first gets there.

use std::sync::OnceLock;

use crate::scan::{leading_word, spread};
use crate::schema::model::{
    Compositor, Content, ElementId, Model, Particle, Term, TypeId, UriId, Wildcard,
};

/// The position before any child.
pub(super) const START: u32 = 0;
/// An element that may repeat this often is counted by the auditor, so that threads need not know
/// how many came before.
const TALLIED: u32 = 100;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub min: u32,
    /// `u32::MAX` is unbounded.
    pub max: u32,
}

enum Shape {
    Position(u32),
    Sequence(Vec<usize>),
    Choice(Vec<usize>),
}

struct Node {
    shape: Shape,
    /// And its place among that one's children.
    parent: Option<(usize, usize)>,
    is_optional: bool,
    repeats: bool,
    is_counted: bool,
    /// How many counters it is inside, its own included.
    counters: usize,
}

pub(super) enum Leaf {
    Element(ElementId),
    Any(Wildcard),
}

pub(super) struct Position {
    node: usize,
    pub leaf: Option<Leaf>,
    /// Outermost first.
    pub counters: Box<[Bounds]>,
    pub tally: Option<u32>,
    moves: OnceLock<Moves>,
}

/// A step to another position.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Edge {
    pub target: u32,
    /// How many of the counters go on. Those inside them must have reached their minimum.
    pub kept: u16,
    /// Whether the innermost of those starts another round.
    pub repeats: bool,
}

pub(super) struct Move {
    key: u64,
    pub uri: UriId,
    /// The declaration, which may be a substitute for the position's.
    pub element: ElementId,
    pub edge: Edge,
    /// Whether it is the only way for its name, and nothing is counted at either end.
    pub is_plain: bool,
    is_short: bool,
}

pub(super) struct Moves {
    /// In the order of the model.
    pub edges: Box<[Edge]>,
    /// Sorted by key, if there are more than a few.
    named: Box<[Move]>,
    pub wildcards: Box<[Edge]>,
    /// Whether the content may end here, if the counters allow.
    pub may_end: bool,
}

const FEW: usize = 6;

pub(super) struct Automaton {
    nodes: Vec<Node>,
    pub positions: Vec<Position>,
    /// The most counters that any position is inside.
    pub depth: usize,
    /// For `xs:all`: the positions that must occur. Any may follow any other, once.
    pub all: Option<Vec<u32>>,
}

/// Tells most local names apart, and those of up to 8 bytes for certain.
#[inline(always)]
pub(super) fn key_of(local: &[u8], word: u64) -> u64 {
    local.last_chunk().filter(|_| local.len() > 8).map_or(word, |last| {
        // No short name's key has a first byte of zero.
        (word ^ spread(u64::from_le_bytes(*last) ^ local.len() as u64)) << 8
    })
}

impl Automaton {
    pub fn new(model: &Model, of_type: TypeId) -> Self {
        let start = Position {
            node: 0,
            leaf: None,
            counters: Box::default(),
            tally: None,
            moves: OnceLock::new(),
        };
        let mut automaton = Self { nodes: Vec::new(), positions: vec![start], depth: 0, all: None };
        if let Content::Elements { particle, .. } = &model.types[of_type as usize].content {
            automaton.add(particle, None, &mut Vec::new(), false);
        }
        automaton
    }

    fn add(
        &mut self,
        particle: &Particle,
        parent: Option<(usize, usize)>,
        counters: &mut Vec<Bounds>,
        is_in_loop: bool,
    ) -> usize {
        let (Particle { min, max, term, .. }, number) = (particle, self.nodes.len());
        let is_leaf = !matches!(term, Term::Group(_));
        let tally = max.filter(|max| *max >= TALLIED && *min <= 1 && is_leaf && !is_in_loop);
        let is_optional = is_emptiable(particle);
        let bounds = Bounds {
            min: if is_optional { 0 } else { *min },
            max: max.filter(|_| tally.is_none()).unwrap_or(u32::MAX),
        };
        let (repeats, is_counted) =
            (bounds.max > 1, bounds.min > 1 || (2..u32::MAX).contains(&bounds.max));
        counters.extend(is_counted.then_some(bounds));
        self.depth = self.depth.max(counters.len());
        let shape = Shape::Position(self.positions.len() as u32);
        self.nodes.push(Node {
            shape,
            parent,
            is_optional,
            repeats,
            is_counted,
            counters: counters.len(),
        });

        let leaf = match term {
            Term::Element(element) => Some(Leaf::Element(*element)),
            Term::Any(wildcard) => Some(Leaf::Any(wildcard.clone())),
            Term::Group(group) => {
                let (first, children) =
                    (self.positions.len() as u32, group.particles.iter().enumerate());
                let children = children.map(|(at, child)| {
                    self.add(child, Some((number, at)), counters, is_in_loop || repeats)
                });
                let children = children.collect();
                self.nodes[number].shape = if group.compositor == Compositor::Sequence {
                    Shape::Sequence(children)
                } else {
                    Shape::Choice(children)
                };
                if group.compositor == Compositor::All {
                    let required =
                        (first..).zip(&group.particles).filter(|(_, child)| child.min > 0);
                    (self.all, self.nodes[number].repeats) =
                        (Some(required.map(|(at, _)| at).collect()), true);
                }
                None
            }
        };
        if leaf.is_some() {
            self.positions.push(Position {
                node: number,
                leaf,
                counters: counters[..].into(),
                tally,
                moves: OnceLock::new(),
            });
        }
        counters.truncate(counters.len() - usize::from(is_counted));
        number
    }

    #[inline(always)]
    pub fn moves(&self, position: u32, model: &Model) -> &Moves {
        self.positions[position as usize].moves.get_or_init(|| self.work_out(position, model))
    }

    /// Adds a step like `edge` to each position that `node` can start with.
    fn add_firsts(&self, node: usize, edge: Edge, edges: &mut Vec<Edge>) {
        match &self.nodes[node].shape {
            Shape::Position(target) => edges.push(Edge { target: *target, ..edge }),
            Shape::Choice(children) => {
                children.iter().for_each(|child| self.add_firsts(*child, edge, edges))
            }
            Shape::Sequence(children) => _ = self.add_leading(children, edge, edges),
        }
    }

    /// The same for a run of siblings. Says whether they may all be absent.
    fn add_leading(&self, nodes: &[usize], edge: Edge, edges: &mut Vec<Edge>) -> bool {
        nodes.iter().all(|&node| {
            self.add_firsts(node, edge, edges);
            self.nodes[node].is_optional
        })
    }

    /// The steps from a position, and whether the content may end there.
    fn edges(&self, position: u32) -> (Vec<Edge>, bool) {
        let (mut edges, edge) =
            (Vec::new(), |kept: usize, repeats| Edge { target: 0, kept: kept as u16, repeats });
        if position == START {
            let may_end =
                self.nodes.is_empty() || self.add_leading(&[0], edge(0, false), &mut edges);
            return (edges, may_end);
        }
        let mut number = self.positions[position as usize].node;
        loop {
            let node = &self.nodes[number];
            if node.repeats {
                self.add_firsts(number, edge(node.counters, node.is_counted), &mut edges);
            }
            let Some((parent, place)) = node.parent else { return (edges, true) };
            if let Node { shape: Shape::Sequence(siblings), counters, .. } = &self.nodes[parent]
                && !self.add_leading(&siblings[place + 1..], edge(*counters, false), &mut edges)
            {
                return (edges, false);
            }
            number = parent;
        }
    }

    #[cold]
    fn work_out(&self, position: u32, model: &Model) -> Moves {
        let ((mut edges, may_end), mut seen) = (self.edges(position), hashbrown::HashSet::new());
        edges.retain(|edge| seen.insert((edge.target, edge.kept, edge.repeats)));
        let wildcard = |edge: &Edge| match &self.positions[edge.target as usize].leaf {
            Some(Leaf::Any(wildcard)) => Some(wildcard),
            _ => None,
        };
        let wildcards: Box<[_]> =
            edges.iter().filter(|edge| wildcard(edge).is_some()).copied().collect();
        let (mut named, mut ways) = (Vec::new(), hashbrown::HashMap::<_, u32>::new());
        for edge in &edges {
            let target = &self.positions[edge.target as usize];
            let Some(Leaf::Element(head)) = target.leaf else { continue };
            for &element in std::iter::once(&head).chain(&model.elements[head as usize].substitutes)
            {
                let name = &model.elements[element as usize].name;
                let (local, uri) = (name.local.as_bytes(), name.uri);
                let is_plain = self.all.is_none()
                    && self.positions[position as usize].counters.len() + target.counters.len()
                        == 0
                    && target.tally.is_none()
                    && !wildcards
                        .iter()
                        .filter_map(wildcard)
                        .any(|wildcard| wildcard.takes(Some(uri)));
                let key = key_of(local, leading_word(local, 0, local.len()));
                named.push(Move {
                    key,
                    uri,
                    element,
                    edge: *edge,
                    is_plain,
                    is_short: local.len() <= 8,
                });
                *ways.entry(name).or_default() += 1;
            }
        }
        named
            .iter_mut()
            .for_each(|own| own.is_plain &= ways[&model.elements[own.element as usize].name] == 1);
        if named.len() > FEW {
            named.sort_by_key(|own| own.key);
        }
        Moves { edges: edges.into(), named: named.into(), wildcards, may_end }
    }
}

fn is_emptiable(particle: &Particle) -> bool {
    particle.min == 0
        || matches!(&particle.term, Term::Group(group) if match group.compositor {
            Compositor::Choice => group.particles.iter().any(is_emptiable),
            Compositor::Sequence | Compositor::All => group.particles.iter().all(is_emptiable),
        })
}

impl Moves {
    /// The moves for an element's name, whose [`key_of`] is `key`.
    #[inline(always)]
    pub fn for_name<'m>(
        &'m self,
        key: u64,
        uri: Option<UriId>,
        local: &[u8],
        model: &Model,
    ) -> impl Iterator<Item = &'m Move> {
        let is_sorted = self.named.len() > FEW;
        let first = if is_sorted { self.named.partition_point(|own| own.key < key) } else { 0 };
        self.named[first..].iter().take_while(move |own| !is_sorted || own.key == key).filter(
            move |own| {
                own.key == key
                    && Some(own.uri) == uri
                    && (own.is_short
                        || model.elements[own.element as usize].name.local.as_bytes() == local)
            },
        )
    }
}
