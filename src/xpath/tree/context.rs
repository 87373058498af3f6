//! What an expression is evaluated in.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use elsa::FrozenVec;
use hashbrown::HashMap;

use super::{Expr, Holes, Value};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::spill::{Budget, Paged};
use crate::tree::{Index, IndexBuilder, Node, StoredNode, Symbols, Test, Tree};

/// The functions and global variables of whatever an expression is part of.
pub(crate) trait Host {
    fn call<'a>(
        &'a self,
        function: u32,
        arguments: &[Value<'a>],
        cx: &Context<'a>,
    ) -> Result<Value<'a>>;

    /// Calls a function that need not have all of its nodes at once.
    fn fold<'a>(&'a self, function: u32, nodes: &'a Expr, cx: &Context<'a>) -> Result<Value<'a>> {
        self.call(function, &[nodes.value(cx)?], cx)
    }

    fn global(&self, number: u32) -> Result<Value<'_>>;
}

/// All that stays the same while one thread works on one document.
#[derive(Clone, Copy)]
pub(crate) struct Machine<'a> {
    pub host: &'a dyn Host,
    pub holes: Option<&'a dyn Holes>,
    pub symbols: &'a Symbols,
    pub budget: &'a Arc<Budget>,
    pub limits: &'a Limits,
    /// For the input. There may be none, if it is too small for them to pay.
    pub memos: &'a [Memo],
    /// How many key tables a tree may have, besides that of its IDs.
    pub keys: usize,
    pub scratch: &'a Scratch,
    pub selections: &'a Selections,
}

/// What an expression came to, if it is the same all over the input.
#[derive(Default)]
pub(crate) struct Memo {
    pub(super) scalar: OnceLock<KeptScalar>,
    /// `None` in these stands for nodes outside the input's own tree, which are not kept.
    pub(super) first: OnceLock<Option<Option<(u32, u32)>>>,
    pub(super) nodes: OnceLock<Option<Paged<StoredNode>>>,
}

pub(super) enum KeptScalar {
    Text(Box<str>),
    Number(f64),
    Boolean(bool),
}

/// One thread's memory, to be used again.
#[derive(Default)]
pub(crate) struct Scratch {
    #[allow(clippy::vec_box, reason = "an arena is taken out and put back very often")]
    arenas: RefCell<Vec<Box<Arena>>>,
}

/// Some of a parent's children: by what they were chosen, and the parent's document and index.
#[derive(Default)]
pub(crate) struct Selections(RefCell<HashMap<(Choice, u64, u32), Selected>>);

pub(super) type Selected = Rc<Paged<u32>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Choice {
    Test(Test),
    /// By a part of the program at this address, and a number that means something to that.
    Other(usize, u32),
}

/// Owns what values borrow.
#[derive(Default)]
pub(crate) struct Arena {
    pub bump: Bump,
    trees: FrozenVec<Box<Tree>>,
    lists: FrozenVec<Box<Paged<StoredNode>>>,
    keeps_any: Cell<bool>,
}

impl Arena {
    pub fn keep_tree(&self, tree: Tree) -> &Tree {
        self.keeps_any.set(true);
        self.trees.push_get(Box::new(tree))
    }

    pub(super) fn keep_list(&self, list: Paged<StoredNode>) -> &Paged<StoredNode> {
        self.keeps_any.set(true);
        self.lists.push_get(Box::new(list))
    }

    #[inline(always)]
    fn reset(&mut self) {
        if self.keeps_any.get() || self.bump.allocated_bytes() > 256 << 10 {
            self.give_back();
        }
        self.bump.reset();
    }

    #[cold]
    fn give_back(&mut self) {
        *self = Self::default();
    }
}

impl Scratch {
    /// Runs `work` with an arena that is emptied afterwards.
    #[inline(always)]
    pub fn with_arena<R>(&self, work: impl FnOnce(&Arena) -> R) -> R {
        let mut arena = self.arenas.borrow_mut().pop().unwrap_or_default();
        let outcome = work(&arena);
        arena.reset();
        let mut arenas = self.arenas.borrow_mut();
        if arenas.len() < 64 {
            arenas.push(arena);
        }
        outcome
    }
}

/// A local variable, and those outside it.
pub(crate) struct Binding<'a> {
    pub value: Value<'a>,
    pub outer: Option<&'a Binding<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub node: Node<'a>,
    pub position: usize,
    /// It need be right only for expressions that use it.
    pub size: usize,
    pub current: Node<'a>,
    pub locals: Option<&'a Binding<'a>>,
    pub arena: &'a Arena,
    pub machine: &'a Machine<'a>,
}

impl<'a> Context<'a> {
    pub fn new(node: Node<'a>, arena: &'a Arena, machine: &'a Machine<'a>) -> Self {
        Self { node, position: 1, size: 1, current: node, locals: None, arena, machine }
    }

    /// Runs `work` in a copy of this context whose allocations end with it.
    #[inline(always)]
    pub fn briefly<R>(&self, work: impl FnOnce(Context<'_>) -> R) -> R {
        self.machine.scratch.with_arena(|arena| work(Context { arena, ..*self }))
    }

    #[inline(always)]
    pub fn bind(&mut self, value: Value<'a>) {
        self.locals = Some(self.arena.bump.alloc(Binding { value, outer: self.locals }));
    }

    /// A node's string value.
    #[inline(always)]
    pub fn value_of(&self, node: Node<'a>) -> Result<&'a str> {
        let hole =
            |_| self.needs_whole_tree("the text of an element that holds the records is read");
        node.value(&self.arena.bump, self.machine.limits, hole)
    }

    /// Looks at a node's string value without keeping it.
    #[inline(always)]
    pub fn peek<R>(&self, node: Node<'a>, look: impl FnOnce(&str) -> R) -> Result<R> {
        match node.plain_value() {
            Some(text) => Ok(look(text)),
            None => self.briefly(|cx| cx.value_of(node).map(look)),
        }
    }

    /// The error for what cannot be done on a part of the input.
    #[cold]
    pub fn needs_whole_tree(&self, reason: &str) -> Error {
        self.machine.holes.inspect(|holes| holes.give_up());
        Error::new(ErrorKind::Record, reason)
    }

    /// A tree's key table, which `fill` makes if it is not there yet. Table 0 is of the IDs.
    pub fn index(
        &self,
        tree: &'a Tree,
        number: usize,
        fill: impl FnOnce(&mut IndexBuilder) -> Result<()>,
    ) -> Result<&'a Index> {
        if tree.is_partial() {
            return Err(self.needs_whole_tree("a key or an ID is looked up in the whole input"));
        }
        let tables =
            tree.indexes.get_or_init(|| (0..=self.machine.keys).map(|_| OnceLock::new()).collect());
        if let Some(index) = tables[number].get() {
            return Ok(index);
        }
        let mut builder = IndexBuilder::new(self.machine.budget);
        let index = fill(&mut builder).and_then(|()| builder.finish())?;
        Ok(tables[number].get_or_init(|| index))
    }

    /// A memo, if this context is in the input and that has them.
    #[inline]
    pub(super) fn memo(&self, number: u32) -> Option<&'a Memo> {
        self.machine.memos.get(number as usize).filter(|_| self.node.tree.document == 0)
    }

    /// The children of `parent` that `fill` selects. For a large element they are
    /// kept under `choice`, so that asking from each of its children does not take quadratic time.
    pub fn selection(
        &self,
        parent: Node<'a>,
        choice: Choice,
        fill: impl FnOnce(&mut Paged<u32>) -> Result<()>,
    ) -> Result<Option<Selected>> {
        const LARGE: u32 = 2048;
        let (tree, kept) = (parent.tree, &self.machine.selections.0);
        if parent.record().end - parent.index() < LARGE
            || tree.is_partial()
            || parent.namespace() > 0
        {
            return Ok(None);
        }
        let key = (choice, tree.document, parent.index());
        if let Some(known) = kept.borrow().get(&key) {
            return Ok(Some(Rc::clone(known)));
        }
        let mut selected = Paged::new(self.machine.budget);
        fill(&mut selected)?;
        let (selected, mut kept) = (Rc::new(selected), kept.borrow_mut());
        if kept.len() == 64 {
            kept.clear();
        }
        kept.insert(key, Rc::clone(&selected));
        Ok(Some(selected))
    }
}
