//! Forward-only XPath: every path of every field, compiled into one automaton.
//!
//! Each path in an expression becomes a *query* that collects into a *slot*, and what is left of
//! the expression becomes a [`Formula`] over slots. The queries that start from the same node
//! share a trie of steps. A step with predicates is a *gate*: it has slots of its own, and passes
//! on what the rest of the path found once its predicates are known to hold. `split` runs all this.
//! What cannot be read forwards goes to `fallback`.

mod automaton;
mod branches;
mod compile;
mod fallback;
mod formula;
mod messages;
mod symbols;
mod trie;

pub(crate) use automaton::*;
pub(crate) use compile::{Compiled, Compiler, Prefixes};
pub(crate) use fallback::{Check, TreePath, TreePaths, Wanted};
pub(crate) use formula::{
    Formula, Found, Inputs, List, Origin, Query, Variable, as_text, entries, push_entry,
};
#[cfg(feature = "schema")]
pub(crate) use messages::named_steps;
pub(crate) use messages::{Choice, Messages, NamedStep, Promotions, TYPE_SLOT, Target, TypePath};
pub(crate) use symbols::{Symbol, UNKNOWN};
