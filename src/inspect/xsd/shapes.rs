//! What is known of each kind of element, in tables that have a greatest size.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};

use super::values::Values;
use crate::inspect::tree::{LONGEST_NAME, MOST_CHILDREN, MOST_PATHS};
use crate::xpath::forward::as_text;

const MOST_NAMESPACES: usize = 256;
/// Of each of these in all: children, attributes, and pairs of children that follow one another.
const MOST_ENTRIES: usize = 100_000;

pub(super) type NamespaceId = usize;
pub(super) type NameId = usize;
pub(super) type ShapeId = usize;
pub(super) type SlotId = usize;

pub(super) const NO_NAMESPACE: NamespaceId = 0;
/// The local name that stands for all of a namespace.
pub(super) const ANY: &str = "*";

#[derive(Default)]
pub(super) struct Namespace {
    pub uri: Box<str>,
    /// The one it was first seen with.
    pub prefix: Box<str>,
}

pub(super) struct Name {
    pub namespace: NamespaceId,
    pub local: Box<str>,
    /// The global element, the type and the global attribute that have this name.
    pub element: Option<ShapeId>,
    pub of_type: Option<ShapeId>,
    pub is_attribute: bool,
    /// Of all attributes that have this name, if it has a namespace.
    pub values: Values,
}

/// The elements at one path, or at several that share a type.
#[derive(Default)]
pub(super) struct Shape {
    pub name: NameId,
    /// The namespace of the file that describes it.
    pub home: NamespaceId,
    /// Whether a root among them has an `xsi:type`.
    pub is_typed_root: bool,
    pub is_nillable: bool,
    /// Whether some of them have an `xsi:type`. The rest of what is known is of the others.
    pub is_typed: bool,
    pub count: u64,
    /// The first stands for the start tag.
    pub slots: Vec<SlotId>,
    pub attributes: Vec<Attribute>,
    /// The namespaces of attributes that are left to a wildcard.
    pub other_attributes: Vec<NamespaceId>,
    pub has_unlisted_children: bool,
    pub has_unlisted_attributes: bool,
    pub has_text: bool,
    pub has_space: bool,
    pub values: Values,
}

pub(super) struct Attribute {
    pub name: NameId,
    pub count: u64,
    pub values: Values,
}

/// The children of a shape that have one name.
#[derive(Default)]
pub(super) struct Slot {
    pub name: NameId,
    /// A wildcard has none.
    pub shape: Option<ShapeId>,
    /// For a wildcard: whether it holds something that a lax validator would look up.
    pub must_skip: bool,
    pub repeats: bool,
    /// The others that have come next, and how often.
    pub next: Vec<(SlotId, u64)>,
    /// How often it was the last.
    pub ends: u64,
}

#[derive(Default)]
pub(super) struct Shapes {
    pub namespaces: Vec<Namespace>,
    pub names: Vec<Name>,
    pub shapes: Vec<Shape>,
    pub slots: Vec<Slot>,
    name_ids: HashTable<NameId>,
    hasher: RandomState,
    slot_ids: HashMap<(ShapeId, NameId), SlotId>,
    /// Indexes into a slot's `next`, by the name that comes next, and into a shape's attributes.
    steps: HashMap<(SlotId, NameId), usize>,
    attributes: HashMap<(ShapeId, NameId), usize>,
}

impl Shapes {
    pub fn new() -> Self {
        Self { namespaces: vec![Namespace::default()], ..Self::default() }
    }

    /// This and those below are `None` if there is no room.
    pub fn name(&mut self, uri: &[u8], prefix: &[u8], local: &[u8]) -> Option<NameId> {
        let Self { namespaces, names, name_ids, hasher, .. } = self;
        let hash = hasher.hash_one((uri.len(), local));
        let is_it = |&id: &NameId| {
            names[id].local.as_bytes() == local
                && namespaces[names[id].namespace].uri.as_bytes() == uri
        };
        if let Some(&id) = name_ids.find(hash, is_it) {
            return Some(id);
        }
        // A schema cannot spell a namespace that has a space in it.
        let is_spellable = !uri.iter().any(u8::is_ascii_whitespace) && !uri.starts_with(b"##");
        if names.len() == MOST_PATHS || uri.len().max(local.len()) > LONGEST_NAME || !is_spellable {
            return None;
        }
        let namespace = namespaces.iter().position(|known| known.uri.as_bytes() == uri);
        let namespace = namespace.or_else(|| {
            let prefix = as_text(if prefix.len() > 32 { b"" } else { prefix }).into();
            (namespaces.len() < MOST_NAMESPACES).then(|| {
                namespaces.push(Namespace { uri: as_text(uri).into(), prefix });
                namespaces.len() - 1
            })
        })?;
        let (element, of_type, is_attribute, values) = Default::default();
        let local = as_text(local).into();
        names.push(Name { namespace, local, element, of_type, is_attribute, values });
        name_ids.insert_unique(hash, names.len() - 1, |&id| {
            let Name { namespace, local, .. } = &names[id];
            hasher.hash_one((namespaces[*namespace].uri.len(), local.as_bytes()))
        });
        Some(names.len() - 1)
    }

    pub fn add_shape(&mut self, name: NameId, home: NamespaceId) -> Option<ShapeId> {
        (self.shapes.len() < MOST_PATHS).then(|| {
            self.shapes.push(Shape {
                name,
                home,
                slots: vec![self.slots.len()],
                ..Shape::default()
            });
            self.slots.push(Slot::default());
            self.shapes.len() - 1
        })
    }

    /// The shape of the global element, or of the type, that has `name`.
    pub fn global(
        &mut self,
        name: NameId,
        which: fn(&mut Name) -> &mut Option<ShapeId>,
    ) -> Option<ShapeId> {
        if which(&mut self.names[name]).is_none() {
            *which(&mut self.names[name]) = self.add_shape(name, self.names[name].namespace);
        }
        *which(&mut self.names[name])
    }

    /// Counts a child that comes after `last`, if it has done so before.
    #[inline]
    pub fn known_step(&mut self, last: SlotId, name: NameId) -> Option<SlotId> {
        let (slot, count) = &mut self.slots[last].next[*self.steps.get(&(last, name))?];
        *count += 1;
        Some(*slot)
    }

    pub fn slot(&self, parent: ShapeId, name: NameId) -> Option<SlotId> {
        self.slot_ids.get(&(parent, name)).copied()
    }

    pub fn add_slot(&mut self, parent: ShapeId, name: NameId, shape: Option<ShapeId>) -> SlotId {
        let id = self.slots.len();
        self.slots.push(Slot { name, shape, ..Slot::default() });
        self.shapes[parent].slots.push(id);
        self.slot_ids.insert((parent, name), id);
        id
    }

    pub fn has_room_for_step(&self, parent: ShapeId) -> bool {
        self.steps.len() < MOST_ENTRIES && self.shapes[parent].slots.len() <= MOST_CHILDREN
    }

    pub fn add_step(&mut self, last: SlotId, slot: SlotId) {
        self.steps.insert((last, self.slots[slot].name), self.slots[last].next.len());
        self.slots[last].next.push((slot, 1));
    }

    /// Counts an attribute, and returns its values so far.
    pub fn attribute(&mut self, shape: ShapeId, name: NameId) -> Option<&mut Values> {
        let (list, places) = (&mut self.shapes[shape].attributes, &mut self.attributes);
        let at = places.get(&(shape, name)).copied().or_else(|| {
            (list.len() < MOST_CHILDREN && places.len() < MOST_ENTRIES).then(|| {
                places.insert((shape, name), list.len());
                list.push(Attribute { name, count: 0, values: Values::default() });
                list.len() - 1
            })
        })?;
        list[at].count += 1;
        let own = &mut self.names[name];
        Some(if own.namespace == NO_NAMESPACE { &mut list[at].values } else { &mut own.values })
    }

    /// Whether a file for `home` must leave `name` to another.
    pub fn is_foreign(&self, name: NameId, home: NamespaceId) -> bool {
        ![NO_NAMESPACE, home].contains(&self.names[name].namespace)
    }

    /// Its slots, without the start.
    pub fn children(&self, shape: ShapeId) -> impl Iterator<Item = &Slot> {
        self.shapes[shape].slots[1..].iter().map(|&slot| &self.slots[slot])
    }
}
