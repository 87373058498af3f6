//! Runs one input by itself, in its turn to be committed, while the job's other threads wait.
//!
//! That is for an input that looked small and is not, for a flat file, and for one that is to be
//! salvaged or set aside if it is bad. The last gets a trial first, since its first records would
//! be mixed with the others' by the time that it failed.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::drive::{Driver, Encoder, Sink};
use super::job::{Discard, Options};
use super::ledger::Ledger;
use crate::error::{Error, Result};
use crate::input::{Chunker, Input, Members, Probed, Screening, Unpacked};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

impl Driver<'_> {
    pub fn run_alone(
        self,
        mut input: Input<'_>,
        ledger: &mut Ledger<'_>,
        encoder: &impl Encoder,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        if sink.takes_documents() {
            return self.hand_over(input, ledger, encoder, sink);
        }
        let _spool;
        if ledger.screening().covers(&input) && input.try_clone().is_none() {
            (input, _spool) = input.spooled(&self.options.temp_dir)?;
        }
        if self.converted.is_some() {
            input = match input.probe(self.reading)? {
                Probed::Members(members) => {
                    return self.run_members(members, ledger, encoder, sink);
                }
                Probed::Document { input, is_flat: true } => {
                    return self.screen_flat(input, ledger, encoder, sink);
                }
                Probed::Document { input, is_flat: false } => input,
            };
        }
        if ledger.screening().covers(&input) {
            let reading = self.reading.untallied();
            if !input.has_members(&reading)
                && let Some(error) = self.trial(&input, false, ledger)?
            {
                let alone = Driver { reading: &reading, ..self };
                if self.options.salvage
                    && let Some(mended) = alone.salvage(&input, ledger)?
                {
                    let chunker = Chunker::alone(
                        mended,
                        self.options.chunk_size,
                        Screening::None,
                        self.reading,
                    );
                    return self.drive(chunker, ledger, encoder, sink);
                }
                if !ledger.rejected_inputs().covers(&input) {
                    return Err(error);
                }
                return self.reject_whole(input, "xml", error, ledger);
            }
        }
        let chunker =
            Chunker::alone(input, self.options.chunk_size, ledger.screening(), self.reading);
        self.drive(chunker, ledger, encoder, sink)
    }

    fn run_members(
        self,
        members: Members<'_>,
        ledger: &mut Ledger<'_>,
        encoder: &impl Encoder,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let size = self.options.chunk_size;
        self.drive(
            Chunker::among(members, size, Screening::All, self.reading),
            ledger,
            encoder,
            sink,
        )
    }

    /// Runs a flat file, or sets it aside if it has a fault that is not just one line's.
    fn screen_flat(
        self,
        input: Input<'_>,
        ledger: &mut Ledger<'_>,
        encoder: &impl Encoder,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        if ledger.rejected_inputs().covers(&input)
            && let Some(error) = self.trial(&input, true, ledger)?
        {
            return self.reject_whole(input, "txt", error, ledger);
        }
        self.run_flat(input, ledger, encoder, sink)
    }

    /// Gives the sink a document unread, or goes through an archive.
    fn hand_over(
        self,
        input: Input<'_>,
        ledger: &mut Ledger<'_>,
        encoder: &impl Encoder,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let (input, reading) = match input.unpack(self.reading)? {
            Unpacked::Document(input, reading) => (input, reading),
            Unpacked::Members(members) => return self.run_members(members, ledger, encoder, sink),
        };
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            if self.options.on_progress.is_some() {
                // Without the thread, progress is only told later.
                _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                    while ended.recv_timeout(PROGRESS_PERIOD) == Err(RecvTimeoutError::Timeout) {
                        self.report_progress();
                    }
                });
            }
            sink.take_document(input, &reading, ledger)
        })
    }

    fn reject_whole(
        self,
        input: Input<'_>,
        extension: &str,
        error: Error,
        ledger: &mut Ledger<'_>,
    ) -> Result<()> {
        let name = Arc::clone(&input.name);
        ledger.reject_input(&name, extension, error, |out| input.copy_to(out, self.reading))
    }

    /// The error that a document would stop at, if it can be read twice and were run now.
    fn trial(self, input: &Input<'_>, is_flat: bool, ledger: &Ledger<'_>) -> Result<Option<Error>> {
        let Some(input) = input.try_clone() else { return Ok(None) };
        let reading = self.reading.untallied();
        let limit = ledger.room(self.options.limit);
        let options = Options { limit, on_progress: None, ..self.options.clone() };
        let mut ledger = Ledger::lenient(self.plan);
        let driver = Driver { options: &options, reading: &reading, ..self };
        if is_flat {
            let read = driver.run_flat(input, &mut ledger, &(), &mut Discard);
            return Ok(read.err().or(ledger.into_failure()));
        }
        let chunker = Chunker::alone(input, options.chunk_size, ledger.screening(), &reading);
        driver.drive(chunker, &mut ledger, &(), &mut Discard)?;
        Ok(ledger.into_failure())
    }
}
