//! Each file is first written as a draft, and the file gets what the map makes of that.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use tempfile::SpooledData;

use super::mapper::{Mapper, Task, copy};
use crate::container;
use crate::error::{Error, Result};
use crate::files::{FileId, Files};
use crate::output::Template;
use crate::parallel::{self, Patience, Turnstile, lock};
use crate::pipeline::destination::{Origin, Outlet};
use crate::pipeline::ledger::Ledger;
use crate::spill::{Paged, catching};

/// Small batches are mapped side by side, once there are this many or they have this many bytes.
const MOST_QUEUED: usize = 256;
const QUEUED_BYTES: usize = 8 << 20;

pub(super) struct Batches<'a> {
    mapper: Mapper<'a>,
    /// Whether they are made of results, and not of the records themselves.
    holds_results: bool,
    begun: u64,
    /// By the files of their drafts.
    open: HashMap<FileId, Batch>,
    drafts: Arc<Mutex<Drafts>>,
    queue: Vec<(Batch, SpooledData)>,
    queued_bytes: usize,
}

struct Batch {
    number: u64,
    file: FileId,
    /// What its draft is called in errors.
    name: String,
    /// The input of its first record.
    input: String,
    is_whole: bool,
    parameters: Vec<(String, String)>,
}

/// The pieces of all open drafts. However many there are, they need one unnamed file at most.
struct Drafts {
    store: Paged<u8>,
    pieces: HashMap<u64, Vec<Range<usize>>>,
}

struct Draft(Arc<Mutex<Drafts>>, u64);

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Drafts { store, pieces } = &mut *lock(&self.0);
        let start = store.len();
        store.extend(bytes).map_err(io::Error::other)?;
        pieces.entry(self.1).or_default().push(start..store.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Outlet for Option<Batches<'_>> {
    fn begin(
        &mut self,
        file: FileId,
        n: u64,
        template: &Template,
        origin: Origin<'_>,
        files: &mut Files,
    ) -> Result<FileId> {
        let Some(batches) = self else { return Ok(file) };
        batches.begun += 1;
        let number = batches.begun;
        let stem = if origin.input == "-" { "stdin" } else { container::stem(origin.input) };
        let own = [("n", n.to_string()), ("batch", number.to_string()), ("file", stem.to_owned())];
        let fields = template.properties().map(|name| {
            (
                name,
                origin.record.and_then(|record| record.get(name)).unwrap_or("").trim_ascii().into(),
            )
        });
        let parameters = own.into_iter().chain(fields);
        let batch = Batch {
            number,
            file,
            name: format!("the batch for {}", files.shown(file)),
            input: origin.input.to_owned(),
            is_whole: !batches.holds_results
                && origin.record.is_some_and(|record| record.values.row.is_whole),
            parameters: parameters.map(|(name, value)| (name.to_owned(), value)).collect(),
        };
        let draft = files.draft(Draft(Arc::clone(&batches.drafts), number))?;
        batches.open.insert(draft, batch);
        Ok(draft)
    }

    fn end(&mut self, draft: FileId, files: &mut Files) -> Result<()> {
        files.close(draft)?;
        let Some(batches) = self else { return Ok(()) };
        let batch = batches.open.remove(&draft).expect("it was begun");
        let text = batches.take_draft(&batch)?;
        if let SpooledData::InMemory(bytes) = &text {
            batches.queued_bytes += bytes.get_ref().len();
            batches.queue.push((batch, text));
            let is_full =
                batches.queue.len() == MOST_QUEUED || batches.queued_bytes >= QUEUED_BYTES;
            return if is_full { batches.map_queue(files) } else { Ok(()) };
        }
        batches.map_queue(files)?;
        let write = |bytes: &[u8]| files.write(batch.file, |out| out.write_all(bytes));
        batches.mapper.run_in_turn(batch.task(text), write)?;
        files.close(batch.file)
    }
}

impl<'a> Batches<'a> {
    pub fn new(mapper: Mapper<'a>, holds_results: bool) -> Self {
        let drafts = Arc::new(Mutex::new(Drafts { store: mapper.store(), pieces: HashMap::new() }));
        let (begun, open, queue, queued_bytes) = Default::default();
        Self { mapper, holds_results, begun, open, drafts, queue, queued_bytes }
    }

    fn take_draft(&self, batch: &Batch) -> Result<SpooledData> {
        let Drafts { store, pieces } = &mut *lock(&self.drafts);
        let own = pieces.remove(&batch.number).unwrap_or_default();
        let text = self.mapper.collect(&batch.name, |out| {
            own.iter().try_for_each(|piece| copy(store, piece.clone(), out))
        });
        if pieces.is_empty() {
            *store = self.mapper.store();
        }
        for piece in own.iter().rev() {
            _ = piece.end == store.len() && store.truncate(piece.start);
        }
        text
    }

    /// Maps the queued batches on all threads, and writes their files in order.
    fn map_queue(&mut self, files: &mut Files) -> Result<()> {
        let mapper = &self.mapper;
        let threads = if mapper.is_stateful { 1 } else { mapper.reading.threads };
        let threads = threads.min(self.queue.len());
        self.queued_bytes = 0;
        let queue = Mutex::new((0..).zip(self.queue.drain(..)));
        let writing = Turnstile::new((files, Ok(())), Patience::among(threads));
        let work = |recruit: &dyn Fn()| {
            recruit();
            let next = || lock(&queue).next();
            while let Some((ticket, (batch, text))) = next() {
                let mut store = mapper.store();
                let outcome =
                    mapper.with_runner(|runner| mapper.run(runner, batch.task(text), &mut store));
                let goes_on = writing.pass(ticket, |(files, written)| {
                    *written = catching(|| {
                        let range = outcome.range.clone();
                        mapper.accept(outcome)?;
                        files.write(batch.file, |out| copy(&store, range, out))?;
                        files.close(batch.file)
                    });
                    written.as_ref().inspect_err(|_: &&Error| writing.close()).is_ok()
                });
                if goes_on != Some(true) {
                    return;
                }
            }
        };
        parallel::run(threads, &work, &|| writing.close());
        writing.into_inner().1
    }

    /// Maps what is left, once every draft has ended.
    pub fn finish(mut self, ledger: &mut Ledger<'_>) -> Result<()> {
        self.map_queue(&mut ledger.files)?;
        ledger.report.batch_map = self.mapper.into_report();
        Ok(())
    }
}

impl Batch {
    fn task(&self, text: SpooledData) -> Task<'_> {
        let parameters = self.parameters.iter().map(|(name, value)| (&**name, &**value)).collect();
        let Self { name, input, is_whole, .. } = self;
        Task { name, input, text, is_whole: *is_whole, is_embedded: false, parameters }
    }
}
