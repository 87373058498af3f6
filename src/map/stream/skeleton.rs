//! A skeleton, and the reading of its holes.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::in_order;
use super::survey::Run;
use crate::error::{Error, ErrorKind, Result};
use crate::input::Text;
use crate::scan::{Scanner, State};
use crate::spill::Budget;
use crate::tree::{Frame, Kind, Loader, Node, Reader, Rules, Test, Tree};
use crate::xpath::tree::Holes;

/// Past this many bytes of pinned records, or this many readings of them all, a tree is cheaper.
const MOST_PINNED: u64 = 2 << 20;
const MOST_PASSES: u64 = 12;
/// What a thread's slice may take before it spills. Only a very large record does.
const SLICE_BUDGET: u64 = 8 << 20;

pub(in crate::map) struct Skeleton<'a> {
    pub tree: Arc<Tree>,
    text: &'a Text<'a>,
    rules: Rules<'a>,
    scanner: Scanner,
    holes: Vec<Hole>,
    budget: &'a Arc<Budget>,
    pub slice_budget: Arc<Budget>,
    /// In bytes of the input.
    pinned: AtomicU64,
    read: AtomicU64,
    pub has_given_up: AtomicBool,
}

struct Hole {
    run: Run,
    /// Those of the scanner and the loader between any two of its elements.
    state: State,
    frame: Frame,
    pinned: Box<[OnceLock<Box<Tree>>]>,
}

impl<'a> Skeleton<'a> {
    pub fn new(
        reader: &mut Reader,
        text: &'a Text<'a>,
        runs: Vec<Run>,
        rules: Rules<'a>,
        (budget, threads): (&'a Arc<Budget>, usize),
    ) -> Result<Self> {
        let (mut loader, mut holes) = (Loader::new(budget), Vec::new());
        loader.start_document(0, rules)?;
        reader.scanner.reset();
        for run in runs {
            let (start, end) = (run.cuts[0], run.cuts[run.cuts.len() - 1]);
            reader.scan_to(text, start, false, &mut loader.handler(rules))?;
            check_arrival(reader, start, text)?;
            // Nothing may be needed of the whole element that the run is in.
            if !reader.scanner.state.is_muted() {
                let frame = loader.hole(holes.len() as u32, start)?;
                let pinned = run.cuts[1..].iter().map(|_| OnceLock::new()).collect();
                holes.push(Hole { run, state: reader.scanner.state.clone(), frame, pinned });
            }
            reader.scanner.jump_to(end);
        }
        reader.scan_to(text, text.length(), true, &mut loader.handler(rules))?;
        loader.finish()?.path.clone_from(&text.path);
        let (pinned, read, has_given_up) = Default::default();
        let slice_budget = Budget::new(SLICE_BUDGET * threads as u64, budget.folder().to_owned());
        let (tree, scanner) = (Arc::new(loader.into_tree()), reader.scanner.sibling());
        Ok(Self {
            tree,
            text,
            rules,
            scanner,
            holes,
            budget,
            slice_budget,
            pinned,
            read,
            has_given_up,
        })
    }

    pub fn slices(&self) -> usize {
        self.holes.iter().map(|hole| hole.pinned.len()).sum()
    }

    fn hole(&self, node: Node<'_>) -> &Hole {
        &self.holes[node.record().name() as usize]
    }

    fn give_up(&self, reason: &str) -> Error {
        self.has_given_up.store(true, Relaxed);
        Error::new(ErrorKind::Record, reason)
    }

    /// Counts a reading of so many bytes.
    fn count_reading(&self, bytes: u64) -> Result<()> {
        match self.read.fetch_add(bytes, Relaxed) > MOST_PASSES * self.text.length() {
            true => Err(self.give_up("the records are gone through again and again")),
            false => Ok(()),
        }
    }

    /// Prepares for all of a hole to be read, and says how many slices it has.
    pub fn start_pass(&self, hole: Node<'_>) -> Result<usize> {
        let cuts = &self.hole(hole).run.cuts;
        self.count_reading(cuts[cuts.len() - 1] - cuts[0]).map(|()| cuts.len() - 1)
    }

    pub fn reader(&self) -> SliceReader<'_> {
        self.reader_under(&self.slice_budget)
    }

    fn reader_under(&self, budget: &Arc<Budget>) -> SliceReader<'_> {
        SliceReader {
            skeleton: self,
            reader: Reader::with(self.scanner.sibling()),
            loader: Loader::new(budget),
        }
    }

    /// One thread's way to the holes.
    pub fn access<'s>(&'s self, is_speculative: &'s Cell<bool>) -> Access<'s> {
        Access { skeleton: self, is_speculative, idle: RefCell::default() }
    }
}

fn check_arrival(reader: &Reader, offset: u64, text: &Text<'_>) -> Result<()> {
    if reader.scanner.offset == offset { Ok(()) } else { Err(changed(text)) }
}

fn changed(text: &Text<'_>) -> Error {
    Error::io(
        format_args!("read {}", text.name),
        std::io::Error::other("it changed while it was being read"),
    )
}

pub(in crate::map) struct SliceReader<'s> {
    skeleton: &'s Skeleton<'s>,
    reader: Reader,
    loader: Loader,
}

impl SliceReader<'_> {
    pub fn read(&mut self, node: Node<'_>, slice: usize) -> Result<&Tree> {
        let Self { skeleton, reader, loader } = self;
        let Hole { run: Run { cuts, .. }, state, frame, .. } = skeleton.hole(node);
        loader.start_slice(&skeleton.tree, node.index(), *frame)?;
        reader.scanner.jump_to(cuts[slice]);
        reader.scanner.state.clone_from(state);
        reader.scan_to(
            skeleton.text,
            cuts[slice + 1],
            false,
            &mut loader.handler(skeleton.rules),
        )?;
        check_arrival(reader, cuts[slice + 1], skeleton.text)?;
        if reader.scanner.state != *state {
            return Err(changed(skeleton.text));
        }
        loader.finish().map(|tree| &*tree)
    }
}

pub(in crate::map) struct Access<'s> {
    skeleton: &'s Skeleton<'s>,
    is_speculative: &'s Cell<bool>,
    idle: RefCell<Vec<SliceReader<'s>>>,
}

impl Holes for Access<'_> {
    fn slices(&self, hole: Node<'_>) -> usize {
        self.skeleton.hole(hole).pinned.len()
    }

    fn may_hold(&self, hole: Node<'_>, test: Test) -> bool {
        let local = test.local().filter(|_| test.kind() == Some(Kind::Element));
        local.is_none_or(|local| self.skeleton.hole(hole).run.names.contains(&local))
    }

    fn pin(&self, node: Node<'_>, slice: usize, test: Test) -> Result<Option<&Tree>> {
        let (skeleton, hole) = (self.skeleton, self.skeleton.hole(node));
        if let Some(tree) = hole.pinned[slice].get() {
            return Ok(Some(tree));
        }
        in_order(self.is_speculative)?;
        let (size, mut reader) = (
            hole.run.cuts[slice + 1] - hole.run.cuts[slice],
            skeleton.reader_under(skeleton.budget),
        );
        skeleton.count_reading(size)?;
        let tree = reader.read(node, slice)?;
        if !(1..tree.size()).any(|index| test.matches(tree.record(index).symbol)) {
            return Ok(None);
        }
        if skeleton.pinned.fetch_add(size, Relaxed) > MOST_PINNED {
            return Err(skeleton.give_up("many records are needed at once"));
        }
        Ok(Some(hole.pinned[slice].get_or_init(|| Box::new(reader.loader.into_tree()))))
    }

    fn read(&self, hole: Node<'_>, each: &mut dyn FnMut(&Tree) -> Result<()>) -> Result<()> {
        in_order(self.is_speculative)?;
        let idle = self.idle.borrow_mut().pop();
        let mut reader = idle.unwrap_or_else(|| self.skeleton.reader());
        (0..self.skeleton.start_pass(hole)?)
            .try_for_each(|slice| each(reader.read(hole, slice)?))?;
        self.idle.borrow_mut().push(reader);
        Ok(())
    }

    fn give_up(&self) {
        self.skeleton.has_given_up.store(true, Relaxed);
    }
}
