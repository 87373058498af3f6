//! Slices and pushed bytes, on the calling thread.

use super::batch::{Parts, Source};
use super::cursor::Cursor;
use super::record::Record;
use super::router::{Plan, Property, Router};
use crate::error::{Error, Result};
use crate::input::{Overflow, Past, Position, Trail, View, Window};
use crate::split::{Sequencer, Surroundings};

/// A large slice or push is taken this much at a time, which bounds a batch.
const STRETCH: usize = 64 << 10;
/// The most bytes of one pushed record that are kept for its body.
const LARGEST_BODY: usize = 16 << 20;

/// Routes one document after another, with no I/O and no threads, so it fits inside an async
/// task. Once it has seen a document of some shape, more of that shape cost no allocation.
///
/// Records are handed over as they are found. They are provisional until the call that ends the
/// document returns `Ok`: a fault may still follow them. After an error, the session is ready for
/// a new document.
///
/// ```
/// let router = xsluice::Router::builder().records("//b").field("value", ".").build()?;
/// let mut session = router.session();
/// let mut values = Vec::new();
/// let mut keep = |record: xsluice::Record| {
///     values.extend(record.get("value").map(str::to_owned));
///     Ok(())
/// };
/// session.push(b"<a><b>one</b><b>t", &mut keep)?;
/// session.push(b"wo</b></a>", &mut keep)?;
/// session.finish(&mut keep)?;
/// assert_eq!(values, ["one", "two"]);
/// # Ok::<(), xsluice::Error>(())
/// ```
pub struct Session {
    router: Router,
    name: String,
    given: Vec<Option<String>>,
    trail: Trail,
    /// The past of a slice, which has none.
    no_past: Past,
    stages: Stages,
}

struct Stages {
    cursor: Cursor,
    sequencer: Sequencer,
    parts: Parts,
}

impl Session {
    pub(super) fn new(router: Router) -> Self {
        let stages = Stages {
            cursor: Cursor::new(&router.0),
            sequencer: Sequencer::default(),
            parts: Parts::default(),
        };
        Self {
            router,
            name: "input".to_owned(),
            given: Vec::new(),
            trail: Trail::default(),
            no_past: Past::default(),
            stages,
        }
    }

    /// Names the documents from now on, for errors and for `$file`.
    pub fn set_name(&mut self, name: &str) {
        name.clone_into(&mut self.name);
    }

    /// Gives a value to a [property of the caller's](crate::RouterBuilder::property), from now on.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        give(&self.router.0, &mut self.given, name, value)
    }

    /// Abandons a document that is being pushed.
    pub fn reset(&mut self) {
        self.stages.cursor.reset();
        self.stages.sequencer.reset();
        self.trail.reset();
    }

    /// Routes a whole document, and calls `each` for every record that goes on.
    pub fn route(
        &mut self,
        document: &[u8],
        mut each: impl FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        self.reset();
        let window = Window {
            view: View { bytes: document, start: 0 },
            past: &self.no_past,
            name: &self.name,
        };
        let source = Source { plan: &self.router.0, window, given: &self.given };
        let routed = (0..document.len().max(1)).step_by(STRETCH).try_for_each(|start| {
            let end = document.len().min(start + STRETCH);
            self.stages.run(source, end as u64, end == document.len(), &mut each)
        });
        self.reset();
        routed
    }

    /// Takes the next bytes of a document, cut anywhere. The body of a record that spans pushes is
    /// kept up to 16 MiB; of a larger one, only the [range](crate::Body::range) is known.
    pub fn push(
        &mut self,
        bytes: &[u8],
        mut each: impl FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        bytes
            .chunks(STRETCH)
            .try_for_each(|bytes| self.take(bytes, false, &mut each))
            .inspect_err(|_| self.reset())
    }

    /// Ends the document that was pushed, and confirms its records.
    pub fn finish(&mut self, mut each: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        let finished = self.take(&[], true, &mut each);
        self.reset();
        finished
    }

    fn take(
        &mut self,
        bytes: &[u8],
        last: bool,
        each: &mut dyn FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { router, name, given, trail, stages, .. } = self;
        let mut carry = std::mem::take(&mut trail.carry);
        let is_joined = !carry.is_empty();
        if is_joined {
            carry.extend_from_slice(bytes);
        }
        let view =
            View { bytes: if is_joined { &carry } else { bytes }, start: stages.cursor.offset() };
        let window = Window { view, past: &trail.past, name };
        stages.run(Source { plan: &router.0, window, given }, view.end(), last, each)?;
        let done = view.up_to(stages.cursor.offset());
        trail.pin(stages.cursor.state.blamable());
        trail.pass(done, stages.cursor.state.needed_from(), Overflow::LetGo(LARGEST_BODY))?;
        let done = done.bytes.len();
        if is_joined {
            carry.drain(..done);
        } else {
            carry.extend_from_slice(&bytes[done..]);
        }
        trail.carry = carry;
        Ok(())
    }
}

impl Stages {
    /// Takes the window up to `end` through every stage.
    fn run(
        &mut self,
        source: Source<'_>,
        end: u64,
        last: bool,
        each: &mut dyn FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { cursor, sequencer, parts } = self;
        if !(last || cursor.is_ready_for(end)) {
            return Ok(());
        }
        let rules = source.plan.rules(true, Surroundings::Nothing);
        parts.clear();
        let scanned =
            cursor.advance(Some(rules), source.window.view.up_to(end), last, &mut parts.log);
        let sequenced = sequencer.read(rules, &mut parts.log, source.window, &mut parts.rows);
        parts.evaluate(source, false);
        parts.records(source).try_for_each(each)?;
        let evaluated = parts.failures.pop().map_or(Ok(()), |(_, error)| Err(error));
        evaluated
            .and(sequenced)
            .and(scanned)
            .map_err(|error| source.window.locate(error, &mut Position::default()))
    }
}

pub(super) fn give(
    plan: &Plan,
    given: &mut Vec<Option<String>>,
    name: &str,
    value: Option<&str>,
) -> Result<()> {
    let Property::Given(index) = plan.properties[plan.property(name)? as usize] else {
        return Err(Error::usage(format!(
            "`{name}` is a field, and takes its value from the record"
        )));
    };
    given.resize(given.len().max(index + 1), None);
    match value {
        Some(value) => value.clone_into(given[index].get_or_insert_default()),
        None => given[index] = None,
    }
    Ok(())
}
