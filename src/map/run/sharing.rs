//! Runs one loop on all threads, a batch of its nodes at a time.
//!
//! Each thread finds its batch's nodes, learns in turn how many came before, and runs the loop into
//! a fork of the serializer. In its turn to write, the fork is joined if the serializer is as it was
//! assumed to be. If not, or if anything went wrong, the batch is run again on the serializer
//! itself. So the output, the messages and the first error are those of one thread.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::output::Output;
use super::templates::Each;
use super::{Local, Runner};
use crate::error::Result;
use crate::map::serialize::{Posture, Serializer};
use crate::map::stream::SliceReader;
use crate::parallel::{self, Patience, Turnstile, lock};
use crate::spill::catching;
use crate::tree::{Node, Tree};
use crate::xpath::tree::{Collector, Context, Holes, Nodes, Part, Scratch, Step};

/// A loop over fewer nodes than this is not worth a thread.
const LONG_LOOP: usize = 256;

#[derive(Clone, Copy)]
struct Task<'a> {
    batches: Batches<'a>,
    size: usize,
    /// With none, the nodes are only counted.
    each: Option<Each<'a>>,
}

#[derive(Clone, Copy)]
enum Batches<'a> {
    /// What some paths select in each slice of a hole.
    Slices(Node<'a>, &'a [&'a [Step]]),
    /// So many nodes of a list at a time.
    List(Nodes<'a>, usize),
}

impl<'a> Batches<'a> {
    fn read<'r>(
        self,
        batch: usize,
        reader: &'r mut Option<SliceReader<'_>>,
    ) -> Result<Option<&'r Tree>> {
        let (Self::Slices(hole, _), Some(reader)) = (self, reader) else { return Ok(None) };
        reader.read(hole, batch).map(Some)
    }

    fn nodes(self, batch: usize, slice: Option<&'a Tree>, cx: &Context<'a>) -> Result<Nodes<'a>> {
        match self {
            Self::Slices(_, paths) => {
                slice.map_or(Ok(Nodes::NONE), |slice| cx.select_in(slice, paths))
            }
            Self::List(nodes, length) => {
                let (mut own, range) = (Collector::new(cx), batch * length..nodes.len());
                range.take(length).try_for_each(|at| own.append(nodes.get(at)))?;
                own.into_list()
            }
        }
    }
}

/// What the threads take turns at.
struct Turns<'t, 'o> {
    /// How many nodes the loop has had.
    counting: Turnstile<usize>,
    writing: Turnstile<(&'t mut Output<'o>, Result<()>)>,
    /// The serializer's, when it was last written to.
    posture: Mutex<Arc<Posture>>,
}

impl Turns<'_, '_> {
    fn stop(&self) {
        self.counting.close();
        self.writing.close();
    }
}

impl Runner<'_> {
    /// Whether a loop that writes to `out` could go to other threads. Global variables never do.
    #[inline]
    pub(super) fn may_share(&self, out: &Output<'_>) -> bool {
        self.shared.threads > 1
            && !self.local.is_worker
            && self.unfinished.is_none()
            && matches!(out, Output::Document(_))
    }

    pub(super) fn each_of(
        &self,
        nodes: Nodes<'_>,
        each: Each<'_>,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let (size, length) =
            (nodes.len(), (nodes.len() / (16 * self.shared.threads)).clamp(16, 256));
        let task = Task { batches: Batches::List(nodes, length), size, each: Some(each) };
        match size >= LONG_LOOP && self.may_share(out) {
            true => self.share(task, size.div_ceil(length), 0, cx, out).map(drop),
            false => self.run_batch(task, nodes, 0, cx, out),
        }
    }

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
                Part::Hole(hole, paths) => self.each_in(
                    *hole,
                    Task { batches: Batches::Slices(*hole, paths), size, each },
                    before,
                    cx,
                    out,
                ),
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
        let batches = Batches::Slices(hole, &[self.program.children.select.steps()]);
        self.each_in(hole, Task { batches, size: 0, each: Some(each) }, 0, cx, out).map(drop)
    }

    /// Returns how many nodes the loop has had, of which `before` were before the hole.
    fn each_in(
        &self,
        hole: Node<'_>,
        task: Task<'_>,
        mut before: usize,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<usize> {
        if let Some(skeleton) = self.shared.skeleton.filter(|_| self.may_share(out)) {
            return self.share(task, skeleton.start_pass(hole)?, before, cx, out);
        }
        cx.holes()?.read(hole, &mut |slice| {
            self.check_for_cancel()?;
            cx.briefly(|cx| {
                let nodes = task.batches.nodes(0, Some(slice), &cx)?;
                self.run_batch(task, nodes, before, &cx, out).map(|()| before += nodes.len())
            })
        })?;
        Ok(before)
    }

    fn run_batch(
        &self,
        task: Task<'_>,
        nodes: Nodes<'_>,
        before: usize,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let Some(each) = task.each else { return Ok(()) };
        nodes
            .iter()
            .zip(before + 1..)
            .try_for_each(|(node, position)| self.turn(node, position, task.size, each, cx, out))
    }

    fn share(
        &self,
        task: Task<'_>,
        batches: usize,
        before: usize,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<usize> {
        let (patience, posture) =
            (Patience::among(self.shared.threads), Mutex::new(Arc::new(out.document().posture())));
        let (counting, writing) =
            (Turnstile::new(before, patience), Turnstile::new((out, Ok(())), patience));
        let (turns, next) = (Turns { counting, writing, posture }, AtomicUsize::new(0));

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
            let holes = shared.skeleton.map(|skeleton| skeleton.access(&local.is_speculative));
            let machine = runner.machine(scratch, holes.as_ref().map(|holes| holes as &dyn Holes));
            let (mut reader, mut spare) =
                (shared.skeleton.map(|skeleton| skeleton.reader()), Vec::new());
            loop {
                let batch = next.fetch_add(1, Ordering::Relaxed);
                if batch + 1 < batches {
                    recruit();
                }
                let goes_on = batch < batches
                    && scratch.with_arena(|arena| {
                        let cx = Context { current, locals, ..Context::new(node, arena, &machine) };
                        runner.work_on(task, batch, &mut reader, &turns, &mut spare, &cx)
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
        batch: usize,
        reader: &mut Option<SliceReader<'_>>,
        turns: &Turns<'_, '_>,
        spare: &mut Vec<u8>,
        cx: &Context<'_>,
    ) -> bool {
        let slice = catching(|| task.batches.read(batch, reader));
        let count = |nodes: Nodes<'_>| {
            turns
                .counting
                .pass(batch as u64, |count| std::mem::replace(count, *count + nodes.len()))
        };

        self.local.is_speculative.set(true);
        let selected = slice
            .as_ref()
            .ok()
            .and_then(|slice| catching(|| task.batches.nodes(batch, *slice, cx)).ok());
        let counted = selected.and_then(|nodes| Some((nodes, count(nodes)?)));
        let assumed = Arc::clone(&lock(&turns.posture));
        let fork = counted.and_then(|(nodes, before)| {
            let mut fork = Output::Document(Serializer::fork(
                self.shared.settings,
                &assumed,
                std::mem::take(spare),
            ));
            catching(|| self.run_batch(task, nodes, before, cx, &mut fork)).ok().map(|()| fork)
        });
        self.local.is_speculative.set(false);
        let messages = self.local.held_messages.take();

        let write = |out: &mut Output<'_>| {
            self.check_for_cancel()?;
            if let Some(Output::Document(fork)) = fork.filter(|_| out.document().is_in(&assumed)) {
                messages.iter().for_each(|message| (self.shared.message)(message));
                *spare = out.document().join(fork)?;
            } else {
                let select = || {
                    task.batches
                        .nodes(batch, slice?, cx)
                        .map(|nodes| (nodes, count(nodes).unwrap_or(0)))
                };
                let (nodes, before) = counted.map_or_else(select, Ok)?;
                self.run_batch(task, nodes, before, cx, out)?;
            }
            if !out.document().is_in(&assumed) {
                *lock(&turns.posture) = Arc::new(out.document().posture());
            }
            Ok(())
        };
        let written = turns.writing.pass(batch as u64, |(out, outcome)| {
            *outcome = catching(|| write(out));
            outcome.as_ref().inspect_err(|_| turns.stop()).is_ok()
        });
        written == Some(true)
    }
}
