//! Reduces a node-set expression to plain lists of forward steps, or refuses it.

use super::formula::Origin;
use crate::error::{Error, Result};
use crate::xpath::syntax::{AXES, At, Axis, Expr, Kind, Prefix, Start, Step, Test};

/// Bounds what `(a|b)/descendant-or-self::c/…` multiplies out to.
const MOST_BRANCHES: usize = 4096;

/// One alternative of a union. Its axes are child, descendant, attribute and self, and `//`.
#[derive(Clone)]
pub(super) struct Branch {
    pub origin: Origin,
    pub steps: Vec<Step>,
    pub at: At,
}

impl Branch {
    /// A `//` that no later step narrows, so that it would select comments too.
    pub fn trailing_descent(&self) -> Option<&Step> {
        let last =
            self.steps.iter().rfind(|step| step.axis != Axis::Itself || step.test != Test::Node);
        last.filter(|step| step.axis == Axis::DescendantOrSelf)
    }

    /// The name of its attribute step, if no element can have two attributes that pass it.
    fn single_attribute(&self) -> Option<&str> {
        match &self.steps.iter().find(|step| step.axis == Axis::Attribute)?.test {
            Test::Name(Prefix::None, name) => name.as_deref(),
            _ => None,
        }
    }
}

/// Whether a node can arrive twice with another in between. It takes two ways to the node, and
/// either a gate that delays one of them or several matches in one start tag.
pub(super) fn may_repeat(all: &[Branch]) -> bool {
    let steps = || all.iter().flat_map(|branch| &branch.steps);
    let descents =
        steps().filter(|step| matches!(step.axis, Axis::Descendant | Axis::DescendantOrSelf));
    let is_one_per_tag = steps().all(|step| step.axis != Axis::Attribute)
        || all[0]
            .single_attribute()
            .is_some_and(|name| all.iter().all(|branch| branch.single_attribute() == Some(name)));
    (all.len() > 1 || descents.count() > 1)
        && (!is_one_per_tag || steps().any(Step::waits_for_content))
}

pub(super) fn refuse_any_node(at: At) -> Error {
    refuse(at, "`node()` is not supported here").with_help("use `*`, `text()` or both")
}

pub(super) fn refuse(at: At, message: impl Into<String>) -> Error {
    Error::usage(message).at(at.0 as u64)
}

pub(super) fn is_node_set(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Path(..) | Kind::Union(_))
}

pub(super) fn branches(expr: &Expr) -> Result<Vec<Branch>> {
    let (start, steps) = match &expr.kind {
        Kind::Path(start, steps) => (start, steps),
        Kind::Union(parts) => {
            return Ok(parts.iter().map(branches).collect::<Result<Vec<_>>>()?.concat());
        }
        _ => return Err(refuse(expr.at, "a path is needed here")),
    };
    let only = |origin| vec![Branch { origin, steps: Vec::new(), at: expr.at }];
    let mut all = match start {
        Start::Root => only(Origin::Document),
        Start::Context => only(Origin::Context),
        Start::Filtered(inner, predicates) => filtered(inner, predicates)?,
    };
    for step in steps {
        let extended = all.into_iter().map(|branch| extend(branch, step));
        all = extended.collect::<Result<Vec<_>>>()?.concat();
        if all.len() > MOST_BRANCHES {
            return Err(refuse(
                step.at,
                format!("the path has more than {MOST_BRANCHES} alternatives"),
            ));
        }
    }
    Ok(all)
}

/// `(inner)[predicate]…`
fn filtered(inner: &Expr, predicates: &[Expr]) -> Result<Vec<Branch>> {
    let mut all = branches(inner)?;
    let Some(first) = predicates.first() else { return Ok(all) };
    if let Some(positional) = predicates.iter().find(|predicate| is_positional(predicate)) {
        let last = if let [only] = &mut all[..] { count_as_one(&mut only.steps) } else { None };
        let last = last.ok_or_else(|| {
            refuse(positional.at, "a position is not supported after these parentheses").with_help(
                "a field takes its path's first match anyway, and a single step can have a position",
            )
        })?;
        last.predicates.extend_from_slice(predicates);
    } else {
        let step =
            Step { predicates: predicates.to_vec(), ..Step::any_node(Axis::Itself, first.at) };
        all.iter_mut().for_each(|branch| branch.steps.push(step.clone()));
    }
    Ok(all)
}

/// Makes positions on the last step count all that `steps` select, if that can be done without
/// keeping the nodes, and returns that step.
fn count_as_one(steps: &mut Vec<Step>) -> Option<&mut Step> {
    let (last, earlier) = steps.split_last_mut()?;
    match earlier {
        [] if last.axis != Axis::DescendantOrSelf => {}
        _ if last.axis != Axis::Child || has_position(last) => return None,
        // `(//a)[2]` is `/descendant::a[2]`.
        [any] if any.is_any_node(Axis::DescendantOrSelf) => {
            last.axis = Axis::Descendant;
            steps.remove(0);
        }
        _ if earlier.iter().all(|step| step.axis == Axis::Child && !step.waits_for_content()) => {
            last.spans = earlier.len() as u32;
        }
        _ => return None,
    }
    steps.last_mut()
}

fn extend(mut branch: Branch, step: &Step) -> Result<Vec<Branch>> {
    let is_downward = matches!(step.axis, Axis::Child | Axis::Descendant | Axis::DescendantOrSelf);
    match step.test {
        Test::Comment | Test::Instruction(_) => {
            return Err(refuse(
                step.at,
                "comments and instructions can be selected only inside a record",
            ));
        }
        Test::Node if is_downward && !step.is_any_node(Axis::DescendantOrSelf) => {
            return Err(refuse_any_node(step.at));
        }
        _ => {}
    }
    let on = |axis| Step { axis, ..step.clone() };
    match step.axis {
        Axis::Itself if step.is_any_node(Axis::Itself) => {}
        Axis::Parent => {
            branch.origin = match branch.origin {
                Origin::Context if branch.steps.is_empty() => Origin::Ancestor(1),
                Origin::Ancestor(levels) if branch.steps.is_empty() => Origin::Ancestor(levels + 1),
                _ => {
                    let error = refuse(step.at, "outside a record, `..` can only start a path");
                    return Err(error.with_help("use a predicate: `a[b]/c` in place of `a/b/../c`"));
                }
            };
            return extend(branch, &on(Axis::Itself));
        }
        Axis::DescendantOrSelf if step.test != Test::Node => {
            if has_position(step) {
                return Err(refuse(step.at, "a position is not supported on `descendant-or-self`"));
            }
            return Ok([
                extend(branch.clone(), &on(Axis::Itself))?,
                extend(branch, &on(Axis::Descendant))?,
            ]
            .concat());
        }
        Axis::Child
        | Axis::Descendant
        | Axis::DescendantOrSelf
        | Axis::Attribute
        | Axis::Itself => {
            branch.steps.push(step.clone());
        }
        axis => {
            let name = axis_name(axis);
            let error = refuse(step.at, format!("the `{name}` axis works only inside a record"));
            return Err(error.with_help(
                "a field may start with `..` to reach an ancestor or an earlier header",
            ));
        }
    }
    Ok(vec![branch])
}

pub(super) fn axis_name(axis: Axis) -> &'static str {
    AXES.iter().find(|(_, known)| *known == axis).map_or("", |(name, _)| name)
}

pub(super) fn has_position(step: &Step) -> bool {
    step.predicates.iter().any(is_positional)
}

/// Whether a predicate depends on the context position.
pub(super) fn is_positional(predicate: &Expr) -> bool {
    let is_number = match &predicate.kind {
        Kind::Number(_) | Kind::Arithmetic(..) | Kind::Negate(_) => true,
        Kind::Call(name, _) => {
            matches!(
                &**name,
                "count" | "sum" | "number" | "string-length" | "floor" | "ceiling" | "round"
            )
        }
        _ => false,
    };
    is_number
        || any_part(predicate, &|part| {
            matches!(&part.kind, Kind::Call(name, _) if name == "position").then_some(true)
        })
}

/// Whether a predicate needs more than its element's start tag.
pub(super) fn needs_content(predicate: &Expr) -> bool {
    any_part(predicate, &|part| match &part.kind {
        Kind::Path(Start::Context, steps) => {
            let first = steps.iter().find(|step| !step.is_any_node(Axis::Itself));
            Some(first.is_none_or(|step| step.axis != Axis::Attribute))
        }
        Kind::Path(..) => Some(true),
        Kind::Call(name, arguments)
            if matches!(&**name, "local-name" | "namespace-uri" | "name") =>
        {
            arguments.iter().all(is_context).then_some(false)
        }
        Kind::Call(name, arguments) if arguments.is_empty() => {
            Some(!matches!(&**name, "position" | "true" | "false"))
        }
        _ => None,
    })
}

pub(super) fn is_context(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Path(Start::Context, steps) if steps.iter().all(|step| step.is_any_node(Axis::Itself)))
}

/// Asks `verdict` of `expr`, and where it has none, of the operands. It does not enter paths.
fn any_part(expr: &Expr, verdict: &impl Fn(&Expr) -> Option<bool>) -> bool {
    let operands: &[Expr] = match &expr.kind {
        Kind::Or(parts) | Kind::And(parts) | Kind::Union(parts) | Kind::Call(_, parts) => parts,
        Kind::Compare(_, pair) | Kind::Arithmetic(_, pair) => &pair[..],
        Kind::Negate(operand) => std::slice::from_ref(operand),
        Kind::Literal(_) | Kind::Number(_) | Kind::Variable(_) | Kind::Path(..) => &[],
    };
    verdict(expr).unwrap_or_else(|| operands.iter().any(|operand| any_part(operand, verdict)))
}
