//! The back end that evaluates any expression, on trees.
//!
//! Values are `Copy`, and borrow from trees and from an [`Arena`] that is reset at each turn of a
//! loop. Paths call a visitor in document order where their steps allow it, and collect only where
//! they do not.

mod axes;
mod compare;
mod compile;
mod context;
mod evaluate;
mod expr;
mod holes;
mod library;
mod nodes;
mod paths;
mod pattern;

pub(super) use compile::compile_syntax;
pub(crate) use compile::{Environment, compile};
pub(crate) use context::{Arena, Choice, Context, Host, Machine, Memo, Scratch, Selections};
pub(crate) use evaluate::Value;
pub(crate) use expr::{Core, Expr, Gives, Op, Origin, Predicate, Step, Uses};
pub(crate) use holes::{Holes, Part};
pub(crate) use nodes::{Collector, Nodes, rank_in};
pub(crate) use pattern::{Anchor, Pattern};
