//! Message types: each a trie of its own, entered by the name of a message's root element.
//!
//! Every envelope's body leads back to the one node that finds messages, so envelopes nest to any
//! depth. The types share a record's slots, so a record pays only for its own type.

use hashbrown::HashMap;

use super::automaton::*;
use super::branches::{Branch, branches, refuse, refuse_any_node};
use super::compile::{Compiler, Prefixes};
use super::fallback::Setting;
use super::formula::Origin;
use crate::error::Result;
use crate::value::Comparison;
use crate::xpath::parse::parse;
use crate::xpath::syntax::{Axis, Expr, Kind, Step};

/// The slot of a record that has its type's number, or else the unknown type's name.
pub(crate) const TYPE_SLOT: u32 = 0;

type ByName<T> = HashMap<Box<[u8]>, T>;

#[derive(Clone, Default)]
pub(crate) struct Messages {
    /// By namespace, and then by local name.
    numbers: ByName<ByName<u32>>,
    types: HashMap<u32, TypeTries>,
    /// Whether the messages that are no envelopes are the records.
    pub are_records: bool,
    /// The edge from any body to its children.
    to_message: EdgeId,
}

/// Where the paths of one type start, at its root element.
#[derive(Clone, Default)]
pub(crate) struct TypeTries {
    /// Into a record's slots.
    pub own: Option<Promotions>,
    /// Into header slots, for the records that it encloses.
    pub enclosed: Option<Promotions>,
    pub body: Option<NodeId>,
    /// Whether other elements in place of the body are an error.
    pub needs_body: bool,
}

#[derive(Clone)]
pub(crate) struct Promotions {
    pub root: NodeId,
    /// What slots hold unless a node reaches them.
    pub presets: Vec<(u32, Box<str>)>,
}

impl Messages {
    #[inline]
    pub fn number(&self, uri: &[u8], local: &[u8]) -> Option<u32> {
        self.numbers.get(uri)?.get(local).copied()
    }

    #[inline]
    pub fn tries(&self, number: u32) -> Option<&TypeTries> {
        self.types.get(&number)
    }
}

/// A path of a schema's, and the message type that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct TypePath<'a> {
    pub number: u32,
    pub uri: &'a str,
    pub local: &'a str,
    pub text: &'a str,
    pub prefixes: &'a Prefixes,
}

/// The slot that a promotion fills.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    Own(u32),
    Enclosed(u32),
}

impl<'a> Compiler<'a> {
    /// Gives each record a message type. This comes before any field. Messages are followed down
    /// from the root if there are envelopes, and if they `are_records`, no path is needed for those.
    pub fn expect_messages(&mut self, has_envelopes: bool, are_records: bool) -> Result<()> {
        self.add_slot(RECORD_LAYOUT, SlotKind::First);
        let mut messages = Messages { are_records, ..Messages::default() };
        if has_envelopes {
            let start = if are_records { RECORDS_ROOT } else { DOCUMENT_ROOT };
            let (node, _) = self.insert(start, &branches(&parse("*")?)?[0].steps, None)?;
            self.automaton.nodes[node as usize].finds_message = true;
            messages.to_message = self.automaton.edges.len() as EdgeId - 1;
        }
        if are_records {
            self.setting = Setting::of(&branches(&parse("//*")?)?);
        }
        self.automaton.messages = Some(messages);
        Ok(())
    }

    fn messages(&mut self) -> &mut Messages {
        self.automaton.messages.as_mut().expect("messages are expected first")
    }

    pub fn message_type(&mut self, number: u32, uri: &str, local: &str) {
        let Messages { numbers, are_records, .. } = self.messages();
        numbers.entry(uri.as_bytes().into()).or_default().insert(local.as_bytes().into(), number);
        if *are_records {
            self.automaton.record_names.push(local.to_owned());
        }
    }

    /// Makes a type an envelope, whose messages are the children of what `path` selects.
    pub fn body(&mut self, path: TypePath<'a>, is_required: bool) -> Result<()> {
        let Messages { are_records, to_message, .. } = *self.messages();
        let root = self.add_node(Node { seeks_records: are_records, ..Node::default() });
        let tries = self.messages().types.entry(path.number).or_default();
        (tries.body, tries.needs_body) = (Some(root), is_required && are_records);
        self.automaton.record_names.retain(|name| !are_records || name != path.local);
        self.each_branch(path, |compiler, steps, is_own_root| {
            if let Some(step) =
                steps.iter().find(|step| !matches!(step.axis, Axis::Child | Axis::Itself))
            {
                return Err(refuse(step.at, "a body_xpath can have only steps to child elements"));
            }
            if !is_own_root {
                let message =
                    format!("the body_xpath does not start at its root, `{}`", path.local);
                return Err(refuse(steps[0].at, message)
                    .with_help("its first step must have the root's name and namespace"));
            }
            let (end, _) = compiler.insert(root, steps, None)?;
            let Node { wildcards, is_body, .. } = &mut compiler.automaton.nodes[end as usize];
            *is_body = true;
            wildcards.extend((!wildcards.contains(&to_message)).then_some(to_message));
            Ok(())
        })
    }

    /// A header slot that a record reads from the innermost envelope that has filled it.
    pub fn envelope_slot(&mut self, name: &str) -> u32 {
        self.automaton.header_queries.push((Origin::Envelope, name.to_owned()));
        self.add_slot(HEADER_LAYOUT, SlotKind::First)
    }

    /// `preset` stands in for a node that is missing or empty.
    pub fn promote(
        &mut self,
        path: TypePath<'a>,
        target: Target,
        preset: Option<&str>,
    ) -> Result<()> {
        let mut tries = self.messages().types.remove(&path.number).unwrap_or_default();
        let (promotions, slot) = match target {
            Target::Enclosed(slot) => (&mut tries.enclosed, slot),
            Target::Own(slot) => {
                let slots = &mut self.automaton.layouts[RECORD_LAYOUT as usize];
                slots.resize(slots.len().max(slot as usize + 1), SlotKind::First);
                (&mut tries.own, slot)
            }
        };
        let Promotions { root, presets } = promotions.get_or_insert_with(|| Promotions {
            root: self.add_node(Node::default()),
            presets: Vec::new(),
        });
        presets.extend(preset.map(|text| (slot, text.into())));
        let (root, kind) = (*root, SlotKind::First);
        self.messages().types.insert(path.number, tries);
        let take = preset.map_or(Take::Value, |text| Take::ValueOr(text.into()));
        self.each_branch(path, |compiler, steps, _| {
            if let (end, Some((slot, _))) = compiler.insert(root, steps, Some((slot, kind)))? {
                let accept = Accept { slot, kind, take: take.clone() };
                compiler.automaton.nodes[end as usize].accepts.push(accept);
            }
            Ok(())
        })
    }

    /// Calls `add` with each branch's steps from the root element on, and whether the root can
    /// pass the first of them.
    fn each_branch(
        &mut self,
        path: TypePath<'a>,
        mut add: impl FnMut(&mut Self, &[Step], bool) -> Result<()>,
    ) -> Result<()> {
        let callers = std::mem::replace(&mut self.prefixes, path.prefixes);
        for Branch { origin, mut steps, at } in branches(&parse(path.text)?)? {
            let starts_well = |first: &&mut Step| {
                first.axis == Axis::Child && matches!(origin, Origin::Document | Origin::Context)
            };
            let Some(first) = steps.first_mut().filter(starts_well) else {
                return Err(refuse(at, "the path must start with a step to the root element"));
            };
            first.axis = Axis::Itself;
            let symbol = self.automaton.symbols.intern(path.local);
            let (test, predicates) = self.node_test(first);
            let is_own_root = matches!(&test, NodeTest::Name(namespace, local)
                if local.is_none_or(|local| local == symbol)
                    && !matches!(namespace, NamespaceTest::Uri(uri) if uri != path.uri));
            // The type has been found by that very name.
            let is_known = is_own_root && predicates.is_empty();
            add(self, &steps[usize::from(is_known)..], is_own_root)?;
        }
        self.prefixes = callers;
        Ok(())
    }
}

/// A step of a path, as far as it names its node. `None` is any.
pub(crate) struct NamedStep {
    pub uri: Option<String>,
    pub local: Option<String>,
    pub is_attribute: bool,
    pub choice: Choice,
}

/// Which of the nodes with a step's name its other predicates take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Choice {
    Every,
    /// Among siblings, from 1.
    Nth(u64),
    /// Names and positions do not tell.
    Conditional,
}

impl Choice {
    fn of(step: &Step, predicates: &[Expr]) -> Self {
        let number = match predicates {
            [] => return Self::Every,
            [Expr { kind: Kind::Compare(Comparison::Equal, sides), .. }] => match &sides[0].kind {
                Kind::Call(name, _) if name == "position" => &sides[1],
                _ => return Self::Conditional,
            },
            [only] => only,
            _ => return Self::Conditional,
        };
        match number.kind {
            Kind::Number(n) if n == 1.0 || n.fract() == 0.0 && step.spans == 0 => {
                Self::Nth(n as u64)
            }
            _ => Self::Conditional,
        }
    }
}

/// The steps of a path's first branch that lead to another element or to an attribute.
#[cfg_attr(not(feature = "schema"), allow(dead_code))]
pub(crate) fn named_steps(path: &str, prefixes: &Prefixes) -> Result<Vec<NamedStep>> {
    let (mut compiler, all) = (Compiler::new(prefixes), branches(&parse(path)?)?);
    if let Some(step) = all.iter().find_map(Branch::trailing_descent) {
        return Err(refuse_any_node(step.at));
    }
    let name = |step: &Step| {
        let (test, predicates) = compiler.node_test(step);
        let (namespace, symbol) = match test {
            NodeTest::Name(namespace, symbol) | NodeTest::Attribute(namespace, symbol) => {
                (namespace, symbol)
            }
            NodeTest::Any => (NamespaceTest::Any, None),
            NodeTest::Text => return None,
        };
        Some(NamedStep {
            uri: if let NamespaceTest::Uri(uri) = namespace { Some(uri) } else { None },
            local: symbol.map(|symbol| compiler.automaton.symbols.name(symbol).to_owned()),
            is_attribute: step.axis == Axis::Attribute,
            choice: Choice::of(step, predicates),
        })
    };
    Ok(all[0].steps.iter().filter(|step| step.axis != Axis::Itself).filter_map(name).collect())
}
