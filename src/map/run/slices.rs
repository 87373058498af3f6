//! Runs a loop over the records in a hole, on all threads.
//!
//! Each thread reads a slice into a tree, learns in turn how many records came before, and runs the
//! loop into a fork of the serializer. In its turn to write, the fork is joined if the serializer
//! is as it was assumed to be. If not, or if anything went wrong, the slice is run again on the
//! serializer itself. So the output, the messages and the first error are those of one thread.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::output::Output;
use super::templates::Each;
use super::{Local, Runner};
use crate::error::Result;
use crate::map::serialize::{Posture, Serializer};
use crate::map::stream::{Skeleton, SliceReader};
use crate::parallel::{self, Patience, Turnstile, lock};
use crate::spill::catching;
use crate::tree::Node;
use crate::xpath::tree::{Context, Holes, Nodes, Part, Scratch, Step};

/// One loop's work in one hole.
#[derive(Clone, Copy)]
struct Task<'a> {
    hole: Node<'a>,
    paths: &'a [&'a [Step]],
    size: usize,
    /// With none, the records are only counted.
    each: Option<Each<'a>>,
}

/// What the threads take turns at.
struct Turns<'t, 'o> {
    /// How many nodes the loop has had.
    counting: Turnstile<usize>,
    writing: Turnstile<(&'t mut Output<'o>, Result<()>)>,
    /// The serializer's, when it was last written to.
    posture: Mutex<Arc<Posture>>,
}

impl Runner<'_> {
    pub(super) fn each_part(
        &self,
        parts: &[Part<'_>],
        needs_size: bool,
        each: Each<'_>,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let mut pass = |size, each: Option<Each<'_>>| {
            parts.iter().try_fold(0, |before, part| match part {
                Part::Hole(hole, paths) => {
                    self.each_in(Task { hole: *hole, paths, size, each }, before, cx, out)
                }
                Part::Node(node) => each
                    .map_or(Ok(()), |each| self.turn(*node, before + 1, size, each, cx, out))
                    .map(|()| before + 1),
            })
        };
        let size = if needs_size { pass(0, None)? } else { 0 };
        pass(size, Some(each)).map(drop)
    }

    pub(super) fn each_child_in(
        &self,
        hole: Node<'_>,
        each: Each<'_>,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let paths = &[self.program.children.select.steps()];
        self.each_in(Task { hole, paths, size: 0, each: Some(each) }, 0, cx, out).map(drop)
    }

    /// Returns how many nodes the loop has had, of which `before` were before the hole.
    fn each_in(
        &self,
        task: Task<'_>,
        mut before: usize,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<usize> {
        // The global variables are evaluated on one thread.
        let may_share =
            self.shared.threads > 1 && !self.local.is_worker && self.unfinished.is_none();
        if let (Output::Document(_), Some(skeleton), true) =
            (&*out, self.shared.skeleton, may_share)
        {
            return self.share(task, before, skeleton, cx, out);
        }
        cx.holes()?.read(task.hole, &mut |slice| {
            self.check_for_cancel()?;
            cx.briefly(|cx| {
                let nodes = cx.select_in(slice, task.paths)?;
                self.run_slice(task, nodes, before, &cx, out).map(|()| before += nodes.len())
            })
        })?;
        Ok(before)
    }

    fn run_slice(
        &self,
        task: Task<'_>,
        nodes: Nodes<'_>,
        before: usize,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        task.each.map_or(Ok(()), |each| self.each_of(nodes, before, task.size, each, cx, out))
    }

    fn share(
        &self,
        task: Task<'_>,
        before: usize,
        skeleton: &Skeleton<'_>,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<usize> {
        let (slices, next) = (skeleton.start_pass(task.hole)?, AtomicUsize::new(0));
        let (patience, posture) =
            (Patience::among(self.shared.threads), Mutex::new(Arc::new(out.document().posture())));
        let (counting, writing) =
            (Turnstile::new(before, patience), Turnstile::new((out, Ok(())), patience));
        let turns = Turns { counting, writing, posture };

        let (Runner { program, shared, globals, .. }, Context { node, current, locals, .. }) =
            (*self, *cx);
        let (place, trees) = (self.local.place.get(), self.local.trees.get());
        let work = |recruit: &dyn Fn()| {
            let local = &Local {
                place: place.into(),
                trees: trees.into(),
                is_worker: true,
                ..Local::default()
            };
            let (runner, scratch) =
                (Runner { program, shared, local, globals, unfinished: None }, &Scratch::default());
            let holes = skeleton.access(&local.is_speculative);
            let machine = runner.machine(scratch, Some(&holes as &dyn Holes));
            let (mut reader, mut spare) = (skeleton.reader(), Vec::new());
            loop {
                let slice = next.fetch_add(1, Ordering::Relaxed);
                if slice + 1 < slices {
                    recruit();
                }
                let goes_on = slice < slices
                    && scratch.with_arena(|arena| {
                        let cx = Context { current, locals, ..Context::new(node, arena, &machine) };
                        runner.work_on(task, slice, &mut reader, &turns, &mut spare, &cx)
                    });
                if !goes_on {
                    return;
                }
            }
        };
        parallel::run(shared.threads, &work, &|| turns.stop());
        let Turns { counting, writing, .. } = turns;
        writing.into_inner().1.map(|()| counting.into_inner())
    }

    /// Says whether the loop goes on.
    fn work_on(
        &self,
        task: Task<'_>,
        slice: usize,
        reader: &mut SliceReader<'_>,
        turns: &Turns<'_, '_>,
        spare: &mut Vec<u8>,
        cx: &Context<'_>,
    ) -> bool {
        let is_oversize = reader.is_oversize(task.hole, slice);
        let tree = catching(|| reader.read(task.hole, slice));
        let count = |nodes: Nodes<'_>| {
            turns
                .counting
                .pass(slice as u64, |count| std::mem::replace(count, *count + nodes.len()))
        };

        self.local.is_speculative.set(true);

        let selected =
            tree.as_ref().ok().and_then(|tree| catching(|| cx.select_in(tree, task.paths)).ok());

        let counted = selected.and_then(|nodes| Some((nodes, count(nodes)?)));
        let assumed = Arc::clone(&lock(&turns.posture));
        let fork = counted.filter(|_| !is_oversize).and_then(|(nodes, before)| {
            let mut fork = Output::Document(Serializer::fork(
                self.shared.settings,
                &assumed,
                std::mem::take(spare),
            ));
            catching(|| self.run_slice(task, nodes, before, cx, &mut fork)).ok().map(|()| fork)
        });
        self.local.is_speculative.set(false);
        let messages = self.local.held_messages.take();

        let write = |out: &mut Output<'_>| {
            self.check_for_cancel()?;
            if let Some(Output::Document(fork)) = fork.filter(|_| out.document().is_in(&assumed)) {
                messages.iter().for_each(|message| (self.shared.message)(message));
                *spare = out.document().join(fork)?;
            } else {
                let (nodes, before) = match counted {
                    Some(counted) => counted,
                    None => cx
                        .select_in(tree?, task.paths)
                        .map(|nodes| (nodes, count(nodes).unwrap_or(0)))?,
                };
                self.run_slice(task, nodes, before, cx, out)?;
            }
            if !out.document().is_in(&assumed) {
                *lock(&turns.posture) = Arc::new(out.document().posture());
            }
            Ok(())
        };
        let written = turns.writing.pass(slice as u64, |(out, outcome)| {
            *outcome = catching(|| write(out));
            outcome.as_ref().inspect_err(|_| turns.stop()).is_ok()
        });
        written == Some(true)
    }
}

impl Turns<'_, '_> {
    fn stop(&self) {
        self.counting.close();
        self.writing.close();
    }
}
