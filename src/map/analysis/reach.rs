//! Classes of the input's nodes, and where one step leads from them.

use crate::map::program::Sources;
use crate::tree::{Kind, Kinds, Needs, Projection, Test};
use crate::xpath::Axis;
use crate::xpath::tree::{Anchor, Pattern};

/// More classes than this are taken for any node, which bounds the time that analysis takes.
const MOST_CLASSES: usize = 48;

/// The nodes of the input that pass a test, and whose parents pass another.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Class {
    pub test: Test,
    parent: Test,
}

impl Class {
    pub const ANY: Self = Self { test: Test::ANY, parent: Test::ANY };
    pub const ROOT: Self = Self { test: Test::of(Kind::Root), parent: Test::ANY };

    /// Whether it is the root, or next to it.
    pub fn is_outermost(&self) -> bool {
        self.test == Self::ROOT.test || self.parent == Self::ROOT.test
    }

    pub fn may_have_children(&self) -> bool {
        self.test.admits(Kind::Element) || self.test.admits(Kind::Root)
    }

    pub fn surely_matches(&self, pattern: &Pattern) -> bool {
        let is_sure = |(step, is_deep): &(crate::xpath::tree::Step, bool), test: Test| {
            let is_child = test.kind().is_some_and(|kind| kind != Kind::Root);
            step.predicates.is_empty() && !is_deep && is_child && step.test.covers(test)
        };
        match (&pattern.anchor, &pattern.steps[..]) {
            (Anchor::Root, []) => self.test == Self::ROOT.test,
            (Anchor::Root, [step]) => is_sure(step, self.test) && self.parent == Self::ROOT.test,
            (Anchor::Anything, [step]) => is_sure(step, self.test),
            (Anchor::Anything, [outer, step]) => {
                is_sure(step, self.test) && is_sure(outer, self.parent)
            }
            _ => false,
        }
    }
}

/// All that a value may be.
#[derive(Clone, Default)]
pub(super) struct Flow {
    pub classes: Vec<Class>,
    /// Whether it may have nodes of other trees.
    pub is_foreign: bool,
    pub sources: Sources,
}

impl Sources {
    pub(super) fn absorb(&mut self, other: Self) -> bool {
        let both = Self {
            message: self.message || other.message,
            parameter: self.parameter || other.parameter,
        };
        std::mem::replace(self, both) != both
    }
}

impl Flow {
    pub fn of(class: Class) -> Self {
        Self {
            classes: vec![class],
            is_foreign: false,
            sources: Sources { message: true, parameter: false },
        }
    }

    pub fn scalar(sources: Sources) -> Self {
        Self { sources, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.classes.is_empty() && !self.is_foreign
    }

    fn add(&mut self, class: Class) -> bool {
        let is_new = !self.classes.contains(&class) && !self.classes.contains(&Class::ANY);
        if is_new {
            self.classes.push(if self.classes.len() < MOST_CLASSES { class } else { Class::ANY });
        }
        is_new
    }

    /// Says whether it has grown.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let has_grown = self.sources.absorb(other.sources) | (other.is_foreign && !self.is_foreign);
        self.is_foreign |= other.is_foreign;
        other.classes.iter().fold(has_grown, |has_grown, class| self.add(*class) | has_grown)
    }

    fn map(&self, each: impl FnMut(&Class) -> Option<Class>) -> Self {
        let mut mapped = Self { classes: Vec::new(), ..*self };
        self.classes.iter().filter_map(each).for_each(|class| _ = mapped.add(class));
        mapped
    }

    /// Nodes of this class, in the same documents.
    pub fn with_only(&self, class: Class) -> Self {
        self.map(|_| Some(class))
    }

    pub fn roots(&self) -> Self {
        self.with_only(Class::ROOT)
    }

    pub fn narrowed(&self, test: Test) -> Self {
        self.map(|class| Some(Class { test: class.test.and(test)?, ..*class }))
    }

    fn need(&self, projection: &mut Projection, add: impl Fn(&mut Needs)) {
        for Class { test, .. } in &self.classes {
            if test.admits(Kind::Root) {
                add(&mut projection.of_root);
            }
            match test.local() {
                _ if !test.admits(Kind::Element) => {}
                Some(local) => add(projection.of_name(local)),
                None => add(&mut projection.of_every_element),
            }
        }
    }

    pub fn need_inside(&self, projection: &mut Projection, kinds: Kinds) {
        self.need(projection, |needs| needs.deep |= kinds);
    }
}

/// Notes what a step needs, and returns what it gives.
pub(super) fn step(projection: &mut Projection, from: &Flow, axis: Axis, test: Test) -> Flow {
    use Axis::*;
    let kinds = match test.kind() {
        None => Kinds::ELEMENTS | Kinds::TEXTS | Kinds::ASIDES,
        Some(Kind::Element) => Kinds::ELEMENTS,
        Some(Kind::Attribute) => Kinds::ATTRIBUTES,
        Some(Kind::Text) => Kinds::TEXTS,
        Some(Kind::Comment | Kind::Instruction) => Kinds::ASIDES,
        Some(_) => Kinds::NONE,
    };
    let anywhere = from.with_only(Class { test, parent: Test::ANY });
    match (axis, test.local().filter(|_| kinds != Kinds::ASIDES)) {
        (Itself, _) => return from.narrowed(test),
        (Parent, _) => {
            return from
                .map(|class| Some(Class { test: class.parent.and(test)?, parent: Test::ANY }));
        }
        (Ancestor | AncestorOrSelf | Namespace, _) => return anywhere,
        _ if from.classes.is_empty() => {}
        (_, Some(local)) => {
            projection.of_name(local).named |= kinds;
            projection.searches |=
                matches!(axis, Descendant | DescendantOrSelf | Following | Preceding);
        }
        (Child | Attribute, None) => from.need(projection, |needs| needs.own |= kinds),
        (Descendant | DescendantOrSelf, None) => from.need_inside(projection, kinds),
        (FollowingSibling | PrecedingSibling, None) => {
            let parents = from.map(|class| Some(Class { test: class.parent, parent: Test::ANY }));
            parents.need(projection, |needs| needs.own |= kinds);
        }
        (Following | Preceding, None) => projection.of_root.deep |= kinds,
    }
    match axis {
        Child | Attribute => from
            .map(|class| class.may_have_children().then_some(Class { test, parent: class.test })),
        FollowingSibling | PrecedingSibling => from.map(|class| Some(Class { test, ..*class })),
        _ => anywhere,
    }
}
