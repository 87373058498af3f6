//! Following paths, and filtering by predicates.

use super::axes::{Visit, unless_stopped};
use super::expr::{Order, Path};
use super::{Collector, Context, Gives, Nodes, Op, Origin, Predicate, Step, Uses, Value};
use crate::error::Result;
use crate::spill::Paged;
use crate::tree::{Kind, Node, Tree};
use crate::xpath::syntax::Axis;

impl Path {
    /// How many nodes it gives, if its last step's are known without visiting them.
    pub(super) fn known_count<'a>(&'a self, cx: &Context<'a>) -> Result<Option<usize>> {
        let Some((last, earlier)) = self.steps.split_last() else { return Ok(None) };
        if !matches!((&self.origin, earlier), (Origin::Context, [up]) if up.is_parent())
            || !last.predicates.is_empty()
        {
            return Ok(None);
        }
        let many = cx.node.parent().map(|parent| cx.many_children(last, parent)).transpose()?;
        Ok(many.flatten().map(|many| many.len()))
    }
    #[inline]
    pub(super) fn first<'a>(&'a self, cx: &Context<'a>) -> Result<Option<Node<'a>>> {
        let (tree, index, namespace) = (cx.node.tree, cx.node.index(), cx.node.namespace());
        if self.is_plain && !tree.has_holes && namespace == 0 {
            return Ok(first_plain(tree, &self.steps, index).map(|index| tree.node(index)));
        }
        self.first_of_any(cx)
    }

    fn first_of_any<'a>(&'a self, cx: &Context<'a>) -> Result<Option<Node<'a>>> {
        let memo = self.memo.filter(|(_, steps)| *steps == self.steps.len());
        let (memo, input) = (memo.and_then(|(number, _)| cx.memo(number)), cx.node.root().tree);
        if let Some(Some(known)) = memo.and_then(|memo| memo.first.get()) {
            return Ok(known.map(|(index, namespace)| Node::new(input, index, namespace)));
        }
        let mut first = None;
        let visit = &mut |node| Ok(first.replace(node).is_some());
        let Some(memo) = memo else { return self.visit(cx, visit).map(|_| first) };
        self.visit_afresh(&self.steps, cx, visit)?;
        let is_lasting = first.is_none_or(|node| std::ptr::eq(node.tree, input));
        _ = memo.first.set(is_lasting.then(|| first.map(|node| (node.index(), node.namespace()))));
        Ok(first)
    }

    /// In document order.
    #[inline]
    pub(super) fn visit<'a>(&'a self, cx: &Context<'a>, visit: Visit<'_, 'a>) -> Result<bool> {
        match self.remembered(cx)? {
            Some((nodes, rest)) => follow_all(rest, nodes, cx, visit),
            None => self.visit_afresh(&self.steps, cx, visit),
        }
    }

    #[inline]
    fn visit_afresh<'a>(
        &'a self,
        steps: &'a [Step],
        cx: &Context<'a>,
        visit: Visit<'_, 'a>,
    ) -> Result<bool> {
        match self.start(cx)? {
            Nodes::One(node) if self.is_ordered => follow(steps, node, cx, visit),
            nodes => follow_all(steps, nodes, cx, visit),
        }
    }

    #[inline]
    pub(super) fn start<'a>(&'a self, cx: &Context<'a>) -> Result<Nodes<'a>> {
        match &self.origin {
            Origin::Context => Ok(Nodes::One(cx.node)),
            Origin::Root => Ok(Nodes::One(cx.node.root())),
            Origin::Nodes(expr) => expr.nodes(cx),
        }
    }

    /// The nodes after the steps that are the same all over the input, and the other steps.
    #[inline]
    pub(super) fn remembered<'a>(
        &'a self,
        cx: &Context<'a>,
    ) -> Result<Option<(Nodes<'a>, &'a [Step])>> {
        let Some((memo, count)) =
            self.memo.and_then(|(number, count)| Some((cx.memo(number)?, count)))
        else {
            return Ok(None);
        };
        let ((prefix, rest), input) = (self.steps.split_at(count), cx.node.root().tree);
        if memo.nodes.get().is_none() {
            let mut items = Paged::new(cx.machine.budget);
            let is_lasting = self.visit_afresh(prefix, cx, &mut |node| {
                items
                    .push([0, node.index(), node.namespace()])
                    .map(|()| std::ptr::eq(node.tree, input))
            })?;
            _ = memo.nodes.set(is_lasting.then_some(items));
        }
        let items = memo.nodes.get().and_then(Option::as_ref);
        Ok(items.map(|items| match (!items.is_empty()).then(|| items.get(0)) {
            None => (Nodes::NONE, rest),
            Some([_, index, namespace]) => {
                (Nodes::stored(Node::new(input, index, namespace), items, 0..items.len(), cx), rest)
            }
        }))
    }
}

fn first_plain(tree: &Tree, steps: &[Step], parent: u32) -> Option<u32> {
    let Some((step, rest)) = steps.split_first() else { return Some(parent) };
    let (mut index, end) = (parent + 1, tree.record(parent).end);
    let wants_attribute = step.axis == Axis::Attribute;
    while index < end {
        let record = tree.record(index);
        if record.symbol.is(Kind::Attribute) != wants_attribute {
            if wants_attribute {
                break;
            }
        } else if step.test.matches(record.symbol) {
            let found = if rest.is_empty() { Some(index) } else { first_plain(tree, rest, index) };
            if found.is_some() {
                return found;
            }
        }
        index = record.end;
    }
    None
}

/// Visits what `steps` lead to from `node`, depth first.
pub(super) fn follow<'a>(
    steps: &'a [Step],
    node: Node<'a>,
    cx: &Context<'a>,
    visit: Visit<'_, 'a>,
) -> Result<bool> {
    match steps {
        [] => visit(node),
        [step, rest @ ..] if step.predicates.is_empty() => cx.along(step, node, |next| {
            if rest.is_empty() { visit(next) } else { follow(rest, next, cx, visit) }
        }),
        [step, rest @ ..] => {
            if step.predicates[0].may_pick()
                && let Some(many) = cx.many_children(step, node)?
            {
                let get = |at| node.tree.node(many.get(at));
                return filter_list(&step.predicates, many.len(), &get, cx, &mut |next| {
                    follow(rest, next, cx, visit)
                });
            }
            let mut candidates = |visit: Visit<'_, 'a>| cx.along(step, node, visit);
            filter(&step.predicates, &mut candidates, cx, &mut |next| follow(rest, next, cx, visit))
        }
    }
}

/// Visits what `steps` lead to from a node-set, in document order.
pub(super) fn follow_all<'a>(
    mut steps: &'a [Step],
    mut nodes: Nodes<'a>,
    cx: &Context<'a>,
    visit: Visit<'_, 'a>,
) -> Result<bool> {
    loop {
        let mut order = if nodes.len() > 1 { Order::Nested } else { Order::AtMostOne };
        let lost = steps.iter().position(|step| {
            order = order.after(step);
            order == Order::Lost
        });
        let Some(lost) = lost else { return nodes.visit(|node| follow(steps, node, cx, visit)) };
        // Sorting can wait for as long as the steps cannot give a node twice.
        let is_narrow =
            |step: &&Step| matches!(step.axis, Axis::Child | Axis::Attribute | Axis::Itself);
        let narrow = steps[lost..].iter().take_while(is_narrow).count();
        let (stage, rest) = steps.split_at(lost + narrow.max(1));
        let mut found = Collector::new(cx);
        nodes.visit(|node| follow(stage, node, cx, &mut |node| found.add(node)))?;
        (steps, nodes) = (rest, found.into_set()?);
    }
}

pub(super) type Candidates<'c, 'a> = &'c mut dyn FnMut(Visit<'_, 'a>) -> Result<bool>;

/// Like [`filter`], for a list, in which a predicate such as `[$n]` or `[last()]` is no search.
pub(super) fn filter_list<'a>(
    mut predicates: &'a [Predicate],
    count: usize,
    get: &dyn Fn(usize) -> Node<'a>,
    cx: &Context<'a>,
    visit: Visit<'_, 'a>,
) -> Result<bool> {
    let mut range = 0..count;
    if let [first, rest @ ..] = predicates
        && first.may_pick()
        && count > 0
        && get(0).tree.document == get(count - 1).tree.document
        && let Value::Number(position) =
            first.expr.value(&Context { node: get(0), size: count, ..*cx })?
    {
        let is_there = position.fract() == 0.0 && (1.0..=count as f64).contains(&position);
        (predicates, range) =
            (rest, if is_there { position as usize - 1..position as usize } else { 0..0 });
    }
    let mut candidates = |visit: Visit<'_, 'a>| {
        for at in range.clone() {
            unless_stopped!(visit(get(at)));
        }
        Ok(true)
    };
    filter(predicates, &mut candidates, cx, visit)
}

/// Visits the candidates that pass all the predicates.
pub(super) fn filter<'a>(
    predicates: &'a [Predicate],
    candidates: Candidates<'_, 'a>,
    cx: &Context<'a>,
    visit: Visit<'_, 'a>,
) -> Result<bool> {
    let Some((last, earlier)) = predicates.split_last() else { return candidates(visit) };
    let (mut position, mut goes_on) = (0, true);
    let mut consider = |node, size| {
        position += 1;
        if last.holds(node, position, size, cx)? {
            goes_on = visit(node)?;
        }
        Ok(goes_on && position < last.bound)
    };
    if last.expr.uses.has(Uses::SIZE) || earlier.iter().any(|own| own.expr.uses.has(Uses::EFFECTS))
    {
        let mut all = Collector::new(cx);
        filter(earlier, candidates, cx, &mut |node| all.append(node).map(|()| true))?;
        let all = all.into_list()?;
        if matches!(last.expr.op, Op::Core(super::Core::Last, _)) && all.len() > 0 {
            return visit(all.get(all.len() - 1));
        }
        all.visit(|node| consider(node, all.len()))?;
    } else {
        filter(earlier, candidates, cx, &mut |node| consider(node, 0))?;
    }
    Ok(goes_on)
}

impl Predicate {
    /// Whether it may be a position, and is the same for every node.
    #[inline]
    fn may_pick(&self) -> bool {
        self.is_positional() && !self.expr.uses.has(Uses::NODE | Uses::POSITION | Uses::EFFECTS)
    }
    #[inline]
    pub fn holds(
        &self,
        node: Node<'_>,
        position: usize,
        size: usize,
        cx: &Context<'_>,
    ) -> Result<bool> {
        if let Op::Number(wanted) = self.expr.op {
            return Ok(position as f64 == wanted);
        }
        cx.briefly(|cx| {
            let cx = &Context { node, position, size, ..cx };
            if !matches!(self.expr.gives, Gives::Number | Gives::Any) {
                return self.expr.boolean(cx);
            }
            Ok(match self.expr.value(cx)? {
                Value::Number(wanted) => position as f64 == wanted,
                value => value.boolean(),
            })
        })
    }
}

impl Step {
    /// Whether a node passes its predicates, none of which may be positional.
    pub fn accepts(&self, node: Node<'_>, cx: &Context<'_>) -> Result<bool> {
        for predicate in &self.predicates {
            unless_stopped!(predicate.holds(node, 1, 1, cx));
        }
        Ok(true)
    }
}
