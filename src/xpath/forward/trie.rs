//! Steps to the nodes and edges of the automaton.

use super::automaton::*;
use super::branches::{has_position, is_context, is_positional, needs_content, refuse};
use super::compile::{Compiler, Context};
use super::formula::Formula;
use crate::error::Result;
use crate::value::Comparison;
use crate::xpath::functions::Type;
use crate::xpath::syntax::{Axis, Expr, Kind, Prefix, Step, Test};

/// The slot that a path fills, in the scope that it has reached.
type Goal = Option<(u32, SlotKind)>;

impl Step {
    pub(super) fn waits_for_content(&self) -> bool {
        self.predicates.iter().any(needs_content)
    }
}

impl Compiler<'_> {
    pub(super) fn add_node(&mut self, node: Node) -> NodeId {
        self.automaton.nodes.push(node);
        self.automaton.nodes.len() as NodeId - 1
    }

    pub(super) fn add_slot(&mut self, layout: LayoutId, kind: SlotKind) -> u32 {
        let slots = &mut self.automaton.layouts[layout as usize];
        slots.push(kind);
        slots.len() as u32 - 1
    }

    fn node(&mut self, id: NodeId) -> &mut Node {
        &mut self.automaton.nodes[id as usize]
    }

    /// Follows `steps` from `node`, adding what is missing. Returns where they end, and the slot
    /// to fill there: behind a late gate, that is one of the gate's.
    pub(super) fn insert(
        &mut self,
        mut node: NodeId,
        steps: &[Step],
        mut goal: Goal,
    ) -> Result<(NodeId, Goal)> {
        for step in steps {
            if matches!(step.axis, Axis::Descendant | Axis::DescendantOrSelf) {
                node = self.descent(node, step)?;
            }
            if step.axis == Axis::DescendantOrSelf {
                continue;
            }
            let edge = self.edge(node, step)? as usize;
            node = self.automaton.edges[edge].target;
            let Automaton { edges, layouts, .. } = &mut self.automaton;
            if let (Some(gate), Some((slot, kind))) = (&mut edges[edge].late, &mut goal) {
                if gate.forwards.iter().all(|(_, outer)| outer != slot) {
                    let slots = &mut layouts[gate.layout as usize];
                    gate.forwards.push((slots.len() as u32, *slot));
                    slots.push(*kind);
                }
                *slot = gate
                    .forwards
                    .iter()
                    .find(|(_, outer)| outer == slot)
                    .map_or(NONE, |(inner, _)| *inner);
            }
        }
        Ok((node, goal))
    }

    fn descent(&mut self, from: NodeId, step: &Step) -> Result<NodeId> {
        let counts_descendants = has_position(step);
        let mut late = step.predicates.iter().skip_while(|predicate| !needs_content(predicate));
        if let Some(position) = late.find(|predicate| is_positional(predicate)) {
            let message = "among descendants, a position cannot depend on a predicate that reads their content";
            return Err(refuse(position.at, message));
        }
        let nodes = &self.automaton.nodes;
        let alike = |id: &&NodeId| nodes[**id as usize].counts_descendants == counts_descendants;
        if let Some(known) = nodes[from as usize].descents.iter().find(alike) {
            return Ok(*known);
        }
        let seeks_records = self.node(from).seeks_records;
        let id = self.add_node(Node {
            loops: true,
            counts_descendants,
            seeks_records,
            ..Node::default()
        });
        self.node(from).descents.push(id);
        Ok(id)
    }

    fn edge(&mut self, from: NodeId, step: &Step) -> Result<EdgeId> {
        let (test, predicates) = self.node_test(step);
        let list: fn(&mut Node) -> &mut Vec<EdgeId> = match (step.axis, &test) {
            (Axis::Attribute, _) => |node| &mut node.attributes,
            (Axis::Itself, _) => |node| &mut node.selves,
            (_, NodeTest::Text) => |node| &mut node.texts,
            (_, NodeTest::Name(_, Some(_))) => |node| &mut node.named,
            _ => |node| &mut node.wildcards,
        };
        let Automaton { nodes, edges, .. } = &mut self.automaton;
        let alike = |id: &&EdgeId| {
            let edge = &edges[**id as usize];
            edge.test == test
                && edge.spans == step.spans
                && self.edge_predicates[**id as usize] == predicates
        };
        if let Some(known) = list(&mut nodes[from as usize]).iter().find(alike) {
            return Ok(*known);
        }
        let (early, late) = predicates
            .split_at(predicates.iter().take_while(|predicate| !needs_content(predicate)).count());
        let (early, late) = (self.gate(early, step.axis)?, self.gate(late, step.axis)?);
        let seeks_records = self.node(from).seeks_records;
        let target = self.add_node(Node { seeks_records, ..Node::default() });
        let id = self.automaton.edges.len() as EdgeId;
        self.automaton.edges.push(Edge {
            test,
            early,
            late,
            spans: step.spans,
            target,
            next: NONE,
            slot: NONE,
        });
        self.edge_predicates.push(predicates.to_vec());
        list(self.node(from)).push(id);
        Ok(id)
    }

    fn gate(&mut self, predicates: &[Expr], axis: Axis) -> Result<Option<Gate>> {
        if predicates.is_empty() {
            return Ok(None);
        }
        let (root, layout) =
            (self.add_node(Node::default()), self.automaton.layouts.len() as LayoutId);
        self.automaton.layouts.push(Vec::new());
        let mut gate = Gate { root, layout, predicates: Vec::new(), forwards: Vec::new() };
        for predicate in predicates {
            let mut formula = self.truth(predicate, Context { root, layout })?;
            if formula.gives() == Type::Number {
                formula =
                    Formula::Compare(Comparison::Equal, Box::new([Formula::Position, formula]));
            }
            self.counters += 1;
            let counter =
                (is_positional(predicate) && axis != Axis::Itself).then_some(self.counters);
            gate.predicates.push(Predicate { formula, counter });
        }
        Ok(Some(gate))
    }

    /// The step's test and remaining predicates. `*[local-name()='a' and namespace-uri()='u']`,
    /// which is how BizTalk writes every step, becomes a plain test.
    pub(super) fn node_test<'s>(&mut self, step: &'s Step) -> (NodeTest, &'s [Expr]) {
        let (prefix, mut local) = match &step.test {
            Test::Name(prefix, local) => (prefix, local.as_deref()),
            Test::Text => return (NodeTest::Text, &step.predicates),
            _ => return (NodeTest::Any, &step.predicates),
        };
        let fixed = |prefix: &str| self.prefixes.get(prefix).cloned().map(NamespaceTest::Uri);
        let mut namespace = match prefix {
            Prefix::Any => NamespaceTest::Any,
            Prefix::None if step.axis == Axis::Attribute => NamespaceTest::Uri(String::new()),
            Prefix::None => fixed("").unwrap_or(NamespaceTest::Unambiguous),
            Prefix::Named(prefix) => {
                fixed(prefix).unwrap_or_else(|| NamespaceTest::Prefix(prefix.clone()))
            }
        };
        let mut predicates = &step.predicates[..];
        while let [first, rest @ ..] = predicates {
            let terms = if let Kind::And(terms) = &first.kind {
                &terms[..]
            } else {
                std::slice::from_ref(first)
            };
            let narrowed = terms.iter().try_fold((namespace.clone(), local), |test, term| {
                match (name_equality(term)?, test) {
                    (("local-name", name), (namespace, None)) if !name.is_empty() => {
                        Some((namespace, Some(name)))
                    }
                    (
                        ("namespace-uri", uri),
                        (NamespaceTest::Any | NamespaceTest::Unambiguous, local),
                    ) => Some((NamespaceTest::Uri(uri.to_owned()), local)),
                    _ => None,
                }
            });
            let Some(narrowed) = narrowed else { break };
            ((namespace, local), predicates) = (narrowed, rest);
        }
        let test = if step.axis == Axis::Attribute { NodeTest::Attribute } else { NodeTest::Name };
        (test(namespace, local.map(|name| self.automaton.symbols.intern(name))), predicates)
    }

    /// Lays out the tables that the splitter reads.
    pub fn finish(self) -> Automaton {
        let mut automaton = self.automaton;
        automaton.counts_descendants = automaton.nodes.iter().any(|node| node.counts_descendants);
        let Automaton { symbols, nodes, edges, moves, .. } = &mut automaton;
        let no_move = Move { symbol: NONE, edge: NONE, slot: NONE };
        // The first row serves every node that has no named edge.
        moves.resize(symbols.len(), no_move);
        for node in nodes.iter_mut() {
            node.looks_at_text = !node.texts.is_empty()
                || node.loops
                    && !(node.accepts.is_empty()
                        && node.selves.is_empty()
                        && node.descents.is_empty());
            node.is_selective = !node.loops && node.wildcards.is_empty() && !node.looks_at_text;
            node.looks_inside = !node.is_selective || !node.named.is_empty();
            node.is_passage = node.is_selective
                && !node.seeks_records
                && node.accepts.is_empty()
                && node.has_only_child_edges();
            node.only_seeks_names = node.wildcards.is_empty()
                && !(node.looks_at_text || node.seeks_records)
                && (!node.loops || node.has_only_child_edges());
        }
        let symbol_of = |edge: &Edge| match edge.test {
            NodeTest::Name(_, Some(symbol)) => symbol,
            _ => unreachable!("a named edge has a local name"),
        };
        let mut row = 0;
        for node in nodes.iter_mut().filter(|node| !node.named.is_empty()) {
            // No two rows start together, so an entry's symbol tells whose it is.
            let is_free = |row: u32, edge: &EdgeId| {
                let entry = moves.get((row + symbol_of(&edges[*edge as usize])) as usize);
                entry.is_none_or(|entry| entry.edge == NONE)
            };
            row += 1;
            while !node.named.iter().all(|edge| is_free(row, edge)) {
                row += 1;
            }
            node.moves = row;
            moves.resize(row as usize + symbols.len(), no_move);
            for &edge in &node.named {
                let details = &mut edges[edge as usize];
                let symbol = symbol_of(details);
                let entry = &mut moves[(row + symbol) as usize];
                details.next = entry.edge;
                (entry.symbol, entry.edge) = (symbol, edge);
            }
        }
        for edge in edges.iter_mut() {
            edge.slot = plain_slot(edge, &nodes[edge.target as usize]).unwrap_or(NONE);
        }
        for entry in moves.iter_mut().filter(|entry| entry.edge != NONE) {
            entry.slot = edges[entry.edge as usize].slot;
        }
        automaton
    }
}

/// The function and the literal of `function() = 'literal'`.
fn name_equality(expr: &Expr) -> Option<(&str, &str)> {
    let Kind::Compare(Comparison::Equal, operands) = &expr.kind else { return None };
    match [&operands[0].kind, &operands[1].kind] {
        [Kind::Call(name, arguments), Kind::Literal(text)]
            if arguments.len() < 2 && arguments.iter().all(is_context) =>
        {
            Some((name, text))
        }
        _ => None,
    }
}

fn plain_slot(edge: &Edge, target: &Node) -> Option<u32> {
    let [Accept { slot, kind: SlotKind::First, take: Take::Value }] = target.accepts[..] else {
        return None;
    };
    (edge.is_bare() && !target.looks_inside && target.has_only_child_edges()).then_some(slot)
}

impl Node {
    fn has_only_child_edges(&self) -> bool {
        self.attributes.is_empty() && self.selves.is_empty() && self.descents.is_empty()
    }
}
