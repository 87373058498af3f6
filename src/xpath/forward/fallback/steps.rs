//! Where each step leads, and what the record's tree must hold for it.

use super::Check;
use super::confine::{Confiner, Use, leaves};
use crate::error::Result;
use crate::tree::{self, Kinds};
use crate::xpath::forward::automaton::{NamespaceTest, NodeTest};
use crate::xpath::forward::branches::{axis_name, refuse};
use crate::xpath::forward::compile::Compiler;
use crate::xpath::syntax::{Axis, Expr, Kind, Start, Step, Test};

/// What is known of some nodes before any input is read.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// They are at least this many levels below the record, or exactly so many.
    pub depth: i32,
    pub is_exact: bool,
    /// The number of their local name, if they are elements that share one.
    pub name: Option<u32>,
    /// Whether none is an element or the document.
    pub is_leaf: bool,
    /// Whether this is the record, as the context of the whole expression.
    pub is_outermost: bool,
}

impl Place {
    pub const ANYWHERE: Self =
        Self { depth: 0, is_exact: false, name: None, is_leaf: false, is_outermost: false };
    pub const RECORD: Self = Self { is_exact: true, is_outermost: true, ..Self::ANYWHERE };
    /// The parent of a record that is the root element.
    pub const DOCUMENT: Self = Self { depth: -1, ..Self::ANYWHERE };

    pub fn inner(self) -> Self {
        Self { is_outermost: false, ..self }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            depth: self.depth.min(other.depth),
            is_exact: self.is_exact && other.is_exact && self.depth == other.depth,
            name: self.name.filter(|_| self.name == other.name),
            is_leaf: self.is_leaf && other.is_leaf,
            is_outermost: false,
        }
    }
}

fn local_name(step: &Step) -> Option<&str> {
    if let Test::Name(_, local) = &step.test { local.as_deref() } else { None }
}

fn may_have(names: &[Option<String>], wanted: Option<&str>) -> bool {
    names.iter().any(|name| name.is_none() || wanted.is_none() || name.as_deref() == wanted)
}

impl Confiner<'_, '_> {
    pub fn steps(&mut self, steps: &[Step], mut place: Place) -> Result<(Vec<Step>, Place)> {
        let mut confined = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            // Most often `//` only says where the next step searches.
            let is_search = step.is_any_node(Axis::DescendantOrSelf)
                && steps
                    .get(index + 1)
                    .is_some_and(|next| matches!(next.axis, Axis::Child | Axis::Attribute));
            let from = place;
            place = self.destination(step, from)?;
            if is_search {
                self.all.projection.searches = true;
            } else {
                self.need(step, from, &mut place)?;
            }
            let mut predicates = Vec::from_iter(self.namespace_check(step));
            let mut own = Step { predicates: Vec::new(), ..step.clone() };
            if matches!(step.axis, Axis::Ancestor | Axis::AncestorOrSelf)
                && let Some(guard) = self.guard(step)?
            {
                let test = Step { axis: Axis::Itself, predicates, ..own.clone() };
                let test = Expr { kind: Kind::Path(Start::Context, vec![test]), at: step.at };
                predicates = vec![Expr { kind: Kind::Or(vec![guard, test]), at: step.at }];
                own.test = Test::Node;
            }
            predicates.extend(self.each(&step.predicates, place, Use::Truth)?);
            confined.push(Step { predicates, ..own });
        }
        Ok((confined, place))
    }

    fn destination(&self, step: &Step, from: Place) -> Result<Place> {
        use Axis::*;
        let (setting, Place { depth, is_exact, .. }) = (&self.compiler.setting, from);
        let is_named = matches!(step.test, Test::Name(..));
        let highest = match may_have(&setting.names, local_name(step)) {
            true if setting.is_whole && !is_named => -1,
            is_record => i32::from(!is_record),
        };
        let (depth, is_exact, stays) = match step.axis {
            Itself => return Ok(from),
            Child | Attribute | Namespace => (depth + 1, is_exact, true),
            Descendant => (depth + 1, false, true),
            DescendantOrSelf => (depth, false, true),
            Parent => ((depth - 1).max(-1), is_exact, depth > 0),
            FollowingSibling | PrecedingSibling => (depth, is_exact, depth > 0),
            Ancestor => (highest, false, depth > 0 || !is_exact),
            AncestorOrSelf => (highest, false, true),
            Following | Preceding => (0, false, false),
        };
        if !stays && !setting.is_whole {
            let axis = format!("the `{}` axis", axis_name(step.axis));
            let what = if step.is_any_node(Parent) { "this `..`" } else { &axis };
            return Err(leaves(step.at, what));
        }
        let is_leaf =
            matches!(step.axis, Attribute | Namespace) || !is_named && step.test != Test::Node;
        Ok(Place { depth, is_exact, is_leaf, ..Place::ANYWHERE })
    }

    /// Keeps the nodes that `step` may select. Ancestors are there whenever their content is.
    fn need(&mut self, step: &Step, from: Place, to: &mut Place) -> Result<()> {
        use Axis::*;
        if step.axis == Namespace {
            return Ok(());
        }
        if let Some(local) = local_name(step) {
            let is_element = step.axis != Attribute;
            let kind = if is_element { tree::Kind::Element } else { tree::Kind::Attribute };
            to.name = Some(self.all.need_name(kind, local)?).filter(|_| is_element);
            self.all.projection.searches |=
                matches!(step.axis, Descendant | DescendantOrSelf | Following | Preceding);
            return Ok(());
        }
        let kinds = match (step.axis, &step.test) {
            (Itself | Parent | Ancestor | AncestorOrSelf, _) => return Ok(()),
            (Attribute, _) => Kinds::ATTRIBUTES,
            (_, Test::Name(..)) => Kinds::ELEMENTS,
            (_, Test::Text) => Kinds::TEXTS,
            (_, Test::Comment | Test::Instruction(_)) => Kinds::ASIDES,
            (_, Test::Node) => Kinds::ELEMENTS | Kinds::TEXTS | Kinds::ASIDES,
        };
        let is_inward = matches!(step.axis, Child | Descendant | DescendantOrSelf);
        if kinds.has(Kinds::ASIDES) && if is_inward { from.depth < 0 } else { to.depth < 1 } {
            let message = "comments and instructions outside the root element cannot be selected";
            return Err(refuse(step.at, message).with_help("start from the root element: `.//`"));
        }
        let projection = &mut self.all.projection;
        match (step.axis, from.name) {
            (Child | Attribute, Some(name)) => projection.of_name(name).own |= kinds,
            (Descendant | DescendantOrSelf, Some(name)) => projection.of_name(name).deep |= kinds,
            _ => projection.of_root.deep |= kinds,
        }
        Ok(())
    }

    /// The predicate for what a name says of its namespace, where the caller has not fixed that.
    fn namespace_check(&self, step: &Step) -> Option<Expr> {
        use Axis::*;
        let (NodeTest::Name(test, _) | NodeTest::Attribute(test, _)) =
            Compiler::new(self.compiler.prefixes).node_test(step).0
        else {
            return None;
        };
        let has_one_sibling =
            matches!(step.axis, Itself | Parent | Ancestor | AncestorOrSelf | Namespace);
        match test {
            NamespaceTest::Unambiguous if !has_one_sibling => {
                Some(Check::Unambiguous.call(Vec::new(), step.at))
            }
            NamespaceTest::Prefix(prefix) => {
                let prefix = Expr { kind: Kind::Literal(prefix), at: step.at };
                Some(Check::Prefix.call(vec![prefix], step.at))
            }
            _ => None,
        }
    }

    /// What keeps an ancestor step from missing a match outside the record, if there may be one.
    fn guard(&mut self, step: &Step) -> Result<Option<Expr>> {
        let (ancestors, local, at) = (&self.compiler.setting.ancestors, local_name(step), step.at);
        if !may_have(ancestors, local) {
            return Ok(None);
        }
        let is_certain = local.is_none() || ancestors.iter().any(|name| name.as_deref() == local);
        let stops = step.predicates.iter().any(|own| matches!(own.kind, Kind::Number(_)));
        let is_there = match is_certain {
            true if stops => Expr { kind: Kind::Number(1.0), at },
            true => return Err(leaves(at, format_args!("the `{}` axis", axis_name(step.axis)))),
            false => self.operand(at, |compiler| compiler.has_ancestor(local, at))?,
        };
        Ok(Some(Check::Outside.call(vec![is_there], at)))
    }
}
