//! The second pass: one record's events to its nodes, which JSON needs grouped by name.

use std::ops::Range;

use super::markup::Markup;
use super::render::Layout;
use super::shape::{PathId, RECORD, RECORD_NAMES, Step, seen};
use super::{NIL, is_blank, is_true};
use crate::error::{Error, ErrorKind, Result};
use crate::scan::{EndTag, Handler, Interest, StartTag};
use crate::write;

/// Node 0 is the record, which is no node's child or sibling.
pub(super) const NO_NODE: u32 = 0;
/// Mixed content can outgrow its record, since its tags repeat the namespaces that they use.
const MOST_TEXT: usize = 256 << 20;

/// An element or an attribute.
pub(super) struct Node {
    pub path: PathId,
    /// Where its members start in `Tree::members`.
    pub members: u32,
    /// The next sibling of the same name.
    pub next: u32,
    /// Of `Tree::text`. There is none if it is nil, or has children and is not mixed.
    pub text: Option<Range<u32>>,
    /// Whether it is nil and has no other attribute.
    pub is_null: bool,
}

/// A node's children or attribute of one name.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub path: PathId,
    pub first: u32,
    last: u32,
}

struct Open {
    node: u32,
    /// Where its members start in `Tree::pending`.
    pending: usize,
    is_mixed: bool,
}

pub(crate) struct Tree<'a> {
    pub(super) layout: &'a Layout,
    pub(super) name: PathId,
    pub(super) nodes: Vec<Node>,
    /// Each node's members in the order of its keys, and then one whose `first` is `NO_NODE`.
    pub(super) members: Vec<Member>,
    pub(super) text: Vec<u8>,
    open: Vec<Open>,
    pending: Vec<Member>,
    /// Per path, its latest place in `pending`.
    places: Vec<usize>,
    markup: Markup,
    value: Vec<u8>,
}

const LAST_MEMBER: Member = Member { path: RECORD, first: NO_NODE, last: NO_NODE };

impl<'a> Tree<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let (nodes, members, text, open, pending, markup, value) = Default::default();
        let places = vec![0; layout.shape.paths.len()];
        Self { layout, name: RECORD, nodes, members, text, open, pending, places, markup, value }
    }

    /// Prepares for a record.
    pub fn clear(&mut self) {
        if !self.open.is_empty() {
            *self = Self::new(self.layout);
        }
        self.nodes.clear();
        self.text.clear();
        self.members.clear();
        self.members.push(LAST_MEMBER);
    }

    /// Adds a node to the innermost open element, and returns its path.
    #[inline(always)]
    fn add(&mut self, parent: PathId, step: Step<'_>) -> Result<PathId> {
        let (shape, node) = (&self.layout.shape, self.nodes.len() as u32);
        let path = shape.find(parent, step).ok_or_else(changed)?;
        // A path is open only once, so a place that holds it belongs to this parent.
        match self.pending.get_mut(self.places[path as usize]).filter(|known| known.path == path) {
            Some(_) if !shape.has(path, seen::REPEATED) => return Err(changed()),
            Some(known) => {
                self.nodes[std::mem::replace(&mut known.last, node) as usize].next = node
            }
            None => {
                self.places[path as usize] = self.pending.len();
                self.pending.push(Member { path, first: node, last: node });
            }
        }
        Ok(path)
    }

    #[inline(always)]
    fn push(&mut self, path: PathId, text_start: usize) {
        let text = Some(text_start as u32..self.text.len() as u32);
        self.nodes.push(Node { path, members: 0, next: NO_NODE, text, is_null: false });
    }

    #[inline(always)]
    fn check_size(&self) -> Result<()> {
        if self.text.len() <= MOST_TEXT {
            return Ok(());
        }
        let message = "its text is longer than the limit of 256 MiB for a whole record as JSON";
        Err(Error::new(ErrorKind::Limit, message))
    }
}

impl Handler for Tree<'_> {
    #[inline]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        let step = Step::new(tag, tag.name(), false);
        let path = match self.open.last() {
            None => {
                self.name = self.layout.shape.find(RECORD_NAMES, step).ok_or_else(changed)?;
                RECORD
            }
            Some(Open { is_mixed: true, .. }) => {
                self.markup.start(tag, &mut self.text);
                return self.check_size().map(|()| Interest::Content);
            }
            Some(parent) => {
                let parent = &mut self.nodes[parent.node as usize];
                if let Some(text) = parent.text.take() {
                    if !is_blank(&self.text[text.start as usize..]) {
                        return Err(changed());
                    }
                    self.text.truncate(text.start as usize);
                }
                let parent = parent.path;
                self.add(parent, step)?
            }
        };
        let (node, is_mixed) = (self.nodes.len(), self.layout.shape.has(path, seen::MIXED));
        self.open.push(Open { node: node as u32, pending: self.pending.len(), is_mixed });
        self.push(path, self.text.len());
        let mut is_nil = false;
        for attribute in tag.attributes() {
            let step = Step::new(tag, attribute.name(), true);
            if step == NIL {
                is_nil = is_true(attribute.value(&mut self.value));
                continue;
            }
            let (path, start) = (self.add(path, step)?, self.text.len());
            self.text.extend_from_slice(attribute.value(&mut self.value));
            self.check_size()?;
            self.push(path, start);
        }
        self.nodes[node].is_null = is_nil && node > 0 && self.nodes.len() == node + 1;
        self.nodes[node].text = (!is_nil).then_some(self.text.len() as u32..0);
        Ok(if is_nil { Interest::End } else { Interest::Content })
    }

    #[inline]
    fn end(&mut self, _: &EndTag<'_>) -> Result<()> {
        if self.markup.end(&mut self.text) {
            return Ok(());
        }
        let Some(Open { node, pending, .. }) = self.open.pop() else { return Ok(()) };
        let node = &mut self.nodes[node as usize];
        if let Some(text) = &mut node.text {
            text.end = self.text.len() as u32;
        }
        if self.pending.len() > pending {
            node.members = self.members.len() as u32;
            self.pending[pending..].sort_unstable_by_key(|member| self.layout.rank(member.path));
            self.members.extend(self.pending.drain(pending..).chain([LAST_MEMBER]));
        }
        Ok(())
    }

    #[inline]
    fn wants_text(&self) -> bool {
        !self.open.is_empty()
    }

    #[inline]
    fn text(&mut self, text: &[u8], _: u64) -> Result<()> {
        let Some(open) = self.open.last() else { return Ok(()) };
        let node = &self.nodes[open.node as usize];
        if open.is_mixed {
            write::text(&mut self.text, text);
        } else if node.text.is_some() && self.layout.shape.has(node.path, seen::LEAF_TEXT) {
            self.text.extend_from_slice(text);
        } else if !is_blank(text) {
            return Err(changed());
        }
        self.check_size()
    }
}

#[cold]
fn changed() -> Error {
    Error::new(ErrorKind::Mismatch, "it changed after the first pass had learnt its shape")
}
