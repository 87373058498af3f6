//! One run of a map: the choice of plan, and the step to the next if that one gives up.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::biztalk::Clock;
use super::program::Program;
use super::resume::Resumable;
use super::run::{self, Documents, Shared};
use super::serialize::{Outline, Serializer};
use super::stream::{Cutting, Skeleton, survey};
use super::transform::Options;
use super::{MapPlan, MapReport};
use crate::error::Result;
use crate::input::Text;
use crate::spill::{Budget, catching};
use crate::tree::{Loader, Projection, Reader, Rules, Tree};
use crate::xpath::tree::{Memo, Scratch};

/// On an input shorter than this, remembering what is the same all over it does not pay.
const SMALL_INPUT: u64 = 16 << 10;

/// What lasts from one run to the next.
pub(super) struct Memory {
    budget: Arc<Budget>,
    loader: Loader,
    scratch: Scratch,
    documents: Documents,
}

impl Memory {
    pub fn new(budget: Arc<Budget>) -> Self {
        let (scratch, documents) = Default::default();
        Self { loader: Loader::new(&budget), budget, scratch, documents }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Run<'r> {
    pub program: &'r Program,
    pub options: &'r Options,
    pub threads: usize,
    pub cancel: Option<&'r AtomicBool>,
}

/// What lasts from one attempt to the next.
struct Attempts<'a> {
    run: Run<'a>,
    budget: &'a Arc<Budget>,
    scratch: &'a Scratch,
    documents: &'a mut Documents,
    out: Resumable<'a>,
    /// The input's.
    length: u64,
    /// How many messages have been passed on.
    messages: AtomicU64,
    clock: Clock,
}

impl Run<'_> {
    pub fn run(
        self,
        mut text: Text<'_>,
        reader: &mut Reader,
        memory: &mut Memory,
        out: &mut (dyn Write + Send),
    ) -> Result<MapReport> {
        let Memory { budget, loader, scratch, documents } = memory;
        documents.input.clone_from(&text.path);
        let (out, length, messages) = (Resumable::new(out), text.length(), AtomicU64::new(0));
        let clock = Clock::default();
        let mut attempts =
            Attempts { run: self, budget, scratch, documents, out, length, messages, clock };
        let report = catching(|| attempts.try_plans(&mut text, reader, loader));
        loader.release(budget);
        report.map_err(|error| text.locate(error))
    }
}

impl Attempts<'_> {
    fn try_plans(
        &mut self,
        text: &mut Text<'_>,
        reader: &mut Reader,
        loader: &mut Loader,
    ) -> Result<MapReport> {
        let Run { program, options, threads, .. } = self.run;
        let (findings, everything, spilled_before) =
            (&program.findings, Projection::everything(), self.budget.spilled());
        let projection =
            if options.plan == Some(MapPlan::Whole) { &everything } else { &findings.projection };
        let rules = Rules { symbols: &program.symbols, projection, spaces: &program.spaces };

        let (mut obstacle, mut slices, mut spilled) = (findings.obstacle.clone(), 0, 0);
        let mut streams = match options.plan {
            None => obstacle.is_none(),
            Some(plan) => plan == MapPlan::Records && !program.is_stateful,
        };

        let cutting = options.plan.map_or(Cutting::USUAL, |_| Cutting::forced(text.length()));
        let runs = match streams && text.length() > cutting.large {
            true => survey(reader, text, &program.symbols, cutting)?,
            false => Vec::new(),
        };
        let mut finished = None;
        if !runs.is_empty() {
            let skeleton = Skeleton::new(reader, text, runs, rules, (self.budget, threads))?;
            match self.attempt(&skeleton.tree, Some(&skeleton)) {
                Err(error) if skeleton.has_given_up.load(Relaxed) => {
                    (streams, obstacle) = (false, Some(error.message().into()));
                    self.out.start_again();
                }
                outcome => {
                    (finished, slices) =
                        (Some((outcome?, skeleton.tree.is_on_disk())), skeleton.slices())
                }
            }
            spilled = skeleton.slice_budget.spilled();
        }
        let (outline, is_on_disk) = match finished {
            Some(finished) => finished,
            None => {
                let tree = reader.load(text, 0, loader, rules)?;
                (self.attempt(tree, None)?, tree.is_on_disk())
            }
        };
        self.out.finish()?;
        if streams && slices == 0 && text.length() > 4 * Cutting::USUAL.large {
            (streams, obstacle) = (
                false,
                Some("the input has no long run of small elements that the map reaches".into()),
            );
        }
        Ok(MapReport {
            plan: match streams {
                true => MapPlan::Records,
                false if projection.is_everything() => MapPlan::Whole,
                false => MapPlan::Tree,
            },
            obstacle: obstacle.filter(|_| !streams),
            spilled: spilled + self.budget.spilled() - spilled_before,
            doubt: findings.doubt.clone().filter(|_| streams && slices == 0),
            is_on_disk,
            outline,
            slices,
        })
    }

    fn attempt(&mut self, input: &Tree, skeleton: Option<&Skeleton<'_>>) -> Result<Outline> {
        let (Run { program, options, threads, cancel }, made) = (self.run, AtomicU64::new(0));
        let message = |text: &str| {
            let number = made.fetch_add(1, Relaxed) + 1;
            if self.messages.fetch_max(number, Relaxed) < number {
                options.on_message.iter().for_each(|listener| listener(text));
            }
        };
        let settings = options.settings.as_deref().unwrap_or(&program.settings);
        let shared = Shared {
            program,
            settings,
            budget: self.budget,
            skeleton,
            documents: self.documents,
            clock: &self.clock,
            memos: (0..if self.length < SMALL_INPUT { 0 } else { program.memos })
                .map(|_| Memo::default())
                .collect(),
            threads: if (self.length > Cutting::USUAL.large || options.plan.is_some())
                && !program.is_stateful
            {
                threads
            } else {
                1
            },
            cancel,
            message: &message,
            has_fields: options.has_fields,
            serials: AtomicU64::new(0),
        };
        let serializer = Serializer::new(settings, &mut self.out);
        let outline =
            catching(|| run::run(&shared, input, &options.parameters, self.scratch, serializer));
        self.documents.put_aside(!program.keys_use_globals);
        outline
    }
}
