//! The paths that occur in the records, and what has been seen at each.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::error::{Error, ErrorKind, Result};
use crate::scan::{Name, StartTag};

const MOST_PATHS: usize = 100_000;
const MOST_NAME_BYTES: usize = 16 << 20;
/// Objects are written by recursion.
const DEEPEST: u16 = 1000;

pub(super) type PathId = u32;
/// The record, whatever its name.
pub(super) const RECORD: PathId = 0;
/// Its children are the names that records have.
pub(super) const RECORD_NAMES: PathId = 1;

/// What has been seen at a path, anywhere.
pub(super) mod seen {
    pub const REPEATED: u8 = 1;
    /// Text that is more than white space.
    pub const TEXT: u8 = 2;
    /// Any text, in an element without children.
    pub const LEAF_TEXT: u8 = 4;
    /// Text and children in one element.
    pub const MIXED: u8 = 8;
}

/// The last step of a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Step<'a> {
    pub is_attribute: bool,
    pub local: &'a [u8],
    pub uri: &'a [u8],
}

impl<'a> Step<'a> {
    #[inline(always)]
    pub fn new(tag: &StartTag<'a>, name: Name<'a>, is_attribute: bool) -> Self {
        Self { is_attribute, local: name.local(), uri: tag.namespaces.uri(name.binding) }
    }
}

#[derive(Default)]
pub(super) struct Path {
    pub parent: PathId,
    pub seen: u8,
    is_attribute: bool,
    depth: u16,
    /// Of `Shape::names`.
    local: Range<usize>,
    uri: Range<usize>,
    hash: u64,
}

/// The paths in the order of their first appearance, so each follows its parent.
pub(crate) struct Shape {
    pub(super) paths: Vec<Path>,
    names: Vec<u8>,
    index: HashTable<PathId>,
    hasher: RandomState,
}

impl Default for Shape {
    fn default() -> Self {
        let (names, index, hasher) = Default::default();
        Self { paths: vec![Path::default(), Path::default()], names, index, hasher }
    }
}

impl Shape {
    pub fn clear(&mut self) {
        self.paths.truncate(2);
        self.paths[RECORD as usize].seen = 0;
        self.names.clear();
        self.index.clear();
    }

    #[inline(always)]
    pub(super) fn step(&self, id: PathId) -> Step<'_> {
        let Path { is_attribute, local, uri, .. } = &self.paths[id as usize];
        let (local, uri) = (&self.names[local.clone()], &self.names[uri.clone()]);
        Step { is_attribute: *is_attribute, local, uri }
    }

    #[inline(always)]
    pub(super) fn has(&self, id: PathId, seen: u8) -> bool {
        self.paths[id as usize].seen & seen != 0
    }

    #[inline(always)]
    pub(super) fn mark(&mut self, id: PathId, seen: u8) {
        self.paths[id as usize].seen |= seen;
    }

    #[inline(always)]
    pub(super) fn find(&self, parent: PathId, step: Step<'_>) -> Option<PathId> {
        let is_it =
            |&id: &PathId| self.paths[id as usize].parent == parent && self.step(id) == step;
        self.index.find(self.hasher.hash_one((parent, step)), is_it).copied()
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, parent: PathId, step: Step<'_>) -> Result<PathId> {
        self.find(parent, step).map_or_else(|| self.add(parent, step), Ok)
    }

    #[cold]
    fn add(&mut self, parent: PathId, step: Step<'_>) -> Result<PathId> {
        let (id, depth) = (self.paths.len() as PathId, self.paths[parent as usize].depth + 1);
        let passed = if depth > DEEPEST {
            "nest deeper than the limit of 1,000"
        } else if self.paths.len() - 2 >= MOST_PATHS {
            "have more distinct paths than the limit of 100,000"
        } else if self.names.len() + step.local.len() + step.uri.len() > MOST_NAME_BYTES {
            "have more distinct names than the limit of 16 MiB"
        } else {
            let mut keep = |name: &[u8]| {
                self.names.extend_from_slice(name);
                self.names.len() - name.len()..self.names.len()
            };
            let (local, uri) = (keep(step.local), keep(step.uri));
            let (is_attribute, hash) = (step.is_attribute, self.hasher.hash_one((parent, step)));
            self.paths.push(Path { parent, seen: 0, is_attribute, depth, local, uri, hash });
            self.index.insert_unique(hash, id, |&id| self.paths[id as usize].hash);
            return Ok(id);
        };
        Err(Error::new(ErrorKind::Limit, format!("the records {passed} for one JSON shape"))
            .with_help("choose smaller records with --records, or values with --field"))
    }

    /// Writes it for [`Self::merge`].
    pub fn pack(&self, out: &mut Vec<u8>) {
        out.push(self.paths[RECORD as usize].seen);
        for (id, path) in (0..).zip(&self.paths).skip(2) {
            let Step { is_attribute, local, uri } = self.step(id);
            out.extend([path.seen, is_attribute.into()]);
            out.extend(path.parent.to_ne_bytes());
            // XML has no NUL.
            [local, b"\0", uri, b"\0"].iter().for_each(|part| out.extend_from_slice(part));
        }
    }

    /// Takes in the packed shape of later records.
    pub fn merge(&mut self, packed: &[u8]) -> Result<()> {
        let Some((&seen, mut rest)) = packed.split_first() else { return Ok(()) };
        self.mark(RECORD, seen);
        let mut ours = vec![Some(RECORD), Some(RECORD_NAMES)];
        while let Some((&[seen, is_attribute, parent @ ..], names)) = rest.split_first_chunk::<6>()
        {
            let mut parts = names.splitn(3, |&byte| byte == 0);
            let [local, uri, after] = std::array::from_fn(|_| parts.next().unwrap_or_default());
            let step = Step { is_attribute: is_attribute == 1, local, uri };
            // What is inside mixed content has no shape.
            let parent = ours[PathId::from_ne_bytes(parent) as usize]
                .filter(|&parent| step.is_attribute || !self.has(parent, seen::MIXED));
            let id = parent.map(|parent| self.enter(parent, step)).transpose()?;
            id.into_iter().for_each(|id| self.mark(id, seen));
            ours.push(id);
            rest = after;
        }
        Ok(())
    }
}
