//! Slices and pushed bytes, on the calling thread.

use std::sync::Mutex;

use super::batch::{Parts, Source};
use super::cursor::Cursor;
use super::record::Record;
use super::router::{Plan, Router};
use super::validation::Audit;
use crate::error::Result;
use crate::input::{
    Decoder, Encoding, Original, Overflow, Past, Position, Sniffer, Trail, View, Window,
};
use crate::message::Context;
use crate::parallel::lock;
use crate::split::{Rules, Sequencer, Surroundings};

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
    given: Context,
    trail: Trail,
    /// The past of a slice, which has none.
    no_past: Past,
    stages: Box<Stages>,
    sniffer: Sniffer,
    intake: Intake,
    /// The first pushes, until they tell the encoding. Then, bytes that have been decoded.
    buffer: Vec<u8>,
}

/// What is done with pushed bytes.
enum Intake {
    Undecided,
    Plain,
    Decoding(Decoder),
}

struct Stages {
    cursor: Cursor,
    sequencer: Sequencer,
    audit: Audit,
    parts: Parts,
}

/// The memory of a plan's sessions between two messages. A copy of the plan starts with none.
#[derive(Default)]
#[expect(clippy::vec_box, reason = "they are large, and move at each message")]
pub(super) struct Spares(Mutex<Vec<Box<Stages>>>);

impl Clone for Spares {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Session {
    pub(super) fn new(router: Router) -> Self {
        let stages = Stages::new(&router.0);
        Self::with_stages(router, stages)
    }

    fn with_stages(router: Router, stages: Box<Stages>) -> Self {
        Self {
            router,
            name: "input".to_owned(),
            given: Context::default(),
            trail: Trail::default(),
            no_past: Past::default(),
            stages,
            sniffer: Sniffer::default(),
            intake: Intake::Undecided,
            buffer: Vec::new(),
        }
    }

    /// Reads documents in this encoding from now on, whatever they declare. A byte order mark
    /// still decides. With `None` the declaration counts again.
    pub fn set_encoding(&mut self, label: Option<&str>) -> Result<()> {
        self.sniffer.forced = label.map(Encoding::named).transpose()?;
        Ok(())
    }

    /// Names the documents from now on, for errors and for `$file`.
    pub fn set_name(&mut self, name: &str) {
        name.clone_into(&mut self.name);
    }

    /// Gives a value to a [property of the caller's](crate::RouterBuilder::property), from now on.
    /// It may also stand in for a schema's property, until `None` takes it back.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        self.router.0.properties.set(&mut self.given, name, value)
    }

    /// Writes over any property from now on, or with `None` deletes it. That un-promotes it:
    /// records have the value, and to routes it is missing.
    ///
    /// ```
    /// let router = xsluice::Router::builder()
    ///     .field("state", "@state")
    ///     .route("open", "exists state")
    ///     .otherwise("rest")
    ///     .build()?;
    /// let mut session = router.session();
    /// session.write("state", Some("seen"))?;
    /// session.route(b"<Order state='new'/>", |record| {
    ///     assert_eq!((record.get("state"), record.is_promoted("state")), (Some("seen"), false));
    ///     assert!(record.destinations().eq(["rest"]));
    ///     Ok(())
    /// })?;
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn write(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        self.router.0.properties.write(&mut self.given, name, value)
    }

    /// Takes back what was [set](Self::set) or [written](Self::write) under this name.
    pub fn unset(&mut self, name: &str) -> Result<()> {
        self.router.0.properties.single(name).map(|id| self.given.remove(id))
    }

    /// Abandons a document that is being pushed.
    pub fn reset(&mut self) {
        self.stages.cursor.reset();
        self.stages.sequencer.reset();
        self.stages.audit.reset();
        self.trail.reset();
        self.intake = Intake::Undecided;
        self.buffer.clear();
    }

    /// Routes a whole document, and calls `each` for every record that goes on. One that is not
    /// in UTF-8 is first decoded into memory.
    pub fn route(
        &mut self,
        document: &[u8],
        mut each: impl FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        self.reset();
        let (mut document, mut decoded) = (document, Vec::new());
        self.no_past.original = match self.sniffer.decide(document, &self.name)? {
            Encoding::Utf8 => None,
            encoding => {
                let original = Original::new(encoding, Some(Overflow::LetGo(usize::MAX)));
                let mut decoder = Decoder::new(original);
                decoder.decode_all(document, &mut decoded, true)?;
                document = &decoded;
                Some(decoder.original)
            }
        };
        let window = Window {
            view: View { bytes: document, start: 0 },
            past: &self.no_past,
            name: &self.name,
        };
        let source = Source { plan: &self.router.0, window, given: &self.given, temp_dir: None };
        let routed = (0..document.len().max(1)).step_by(STRETCH).try_for_each(|start| {
            let end = document.len().min(start + STRETCH);
            self.stages.run(source, end as u64, end == document.len(), &mut each)
        });
        self.no_past.original = None;
        self.reset();
        routed
    }

    /// Like [`route`](Self::route), for a small document in UTF-8 that has records and no fault.
    /// For any other it gives `None`, and `each` is not called.
    pub(super) fn route_if_sound(
        &mut self,
        document: &[u8],
        surroundings: Surroundings,
        each: &mut dyn FnMut(Record<'_>) -> Result<()>,
    ) -> Option<Result<()>> {
        if document.len() > STRETCH
            || self.sniffer.decide(document, &self.name).ok()? != Encoding::Utf8
        {
            return None;
        }
        self.reset();
        let window = Window {
            view: View { bytes: document, start: 0 },
            past: &self.no_past,
            name: &self.name,
        };
        let source = Source { plan: &self.router.0, window, given: &self.given, temp_dir: None };
        self.stages.fill(source, surroundings, document.len() as u64, true).ok()?;
        let parts = &self.stages.parts;
        (!parts.rows.rows.is_empty()).then(|| parts.records(source).try_for_each(each))
    }

    /// One with the memory that an earlier one has given back, if there is any.
    pub(super) fn borrowed_from(router: &Router) -> Self {
        let spare = lock(&router.0.spares.0).pop();
        Self::with_stages(router.clone(), spare.unwrap_or_else(|| Stages::new(&router.0)))
    }

    pub(super) fn give_back(self) {
        lock(&self.router.0.spares.0).push(self.stages);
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
            .try_for_each(|bytes| self.decode(bytes, false, &mut each))
            .inspect_err(|_| self.reset())
    }

    /// Ends the document that was pushed, and confirms its records.
    pub fn finish(&mut self, mut each: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        let finished = self.decode(&[], true, &mut each);
        self.reset();
        finished
    }

    fn decode(
        &mut self,
        bytes: &[u8],
        last: bool,
        each: &mut dyn FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        if matches!(self.intake, Intake::Plain) {
            return self.take(bytes, last, each);
        }
        let mut buffer = std::mem::take(&mut self.buffer);
        let taken = if let Intake::Decoding(decoder) = &mut self.intake {
            decoder.decode_all(bytes, &mut buffer, last)?;
            self.take(&buffer, last, each)
        } else {
            let is_joined = !buffer.is_empty();
            if is_joined {
                buffer.extend_from_slice(bytes);
            }
            let head = if is_joined { &buffer } else { bytes };
            self.intake = match self.sniffer.sniff(head, last, &self.name)? {
                None => {
                    buffer.extend_from_slice(if is_joined { &[] } else { bytes });
                    self.buffer = buffer;
                    return Ok(());
                }
                Some(Encoding::Utf8) => Intake::Plain,
                Some(encoding) => {
                    let original = Original::new(encoding, Some(Overflow::LetGo(LARGEST_BODY)));
                    let decoder = Decoder::new(original);
                    self.trail.past.original = Some(decoder.original.clone());
                    Intake::Decoding(decoder)
                }
            };
            self.decode(head, last, each)
        };
        buffer.clear();
        self.buffer = buffer;
        taken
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
        stages.run(
            Source { plan: &router.0, window, given, temp_dir: None },
            view.end(),
            last,
            each,
        )?;
        let done = view.up_to(stages.cursor.offset());
        if stages.cursor.state.needed_from() != Some(0) {
            trail.past.forget_original();
        }
        trail.pin(stages.cursor.blamable());
        let needed = stages
            .cursor
            .state
            .needed_from()
            .map(|from| from.max(stages.sequencer.document_start()));
        trail.pass(done, needed, Overflow::LetGo(LARGEST_BODY))?;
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
    fn new(plan: &Plan) -> Box<Self> {
        Box::new(Self {
            cursor: Cursor::new(plan),
            sequencer: Sequencer::default(),
            audit: Audit::new(plan, None, 0),
            parts: Parts::default(),
        })
    }

    /// Takes the window up to `end` through every stage.
    fn run(
        &mut self,
        source: Source<'_>,
        end: u64,
        last: bool,
        each: &mut dyn FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        if !(last || self.cursor.is_ready_for(end)) {
            return Ok(());
        }
        let filled = self.fill(source, Surroundings::Nothing, end, last);
        self.parts.records(source).try_for_each(each)?;
        filled.map_err(|error| source.window.locate(error, &mut Position::default()))
    }

    /// Finds the records up to `end`, or those before the first fault.
    #[inline]
    fn fill(
        &mut self,
        source: Source<'_>,
        surroundings: Surroundings,
        end: u64,
        last: bool,
    ) -> Result<()> {
        let Self { cursor, sequencer, audit, parts } = self;
        let rules =
            Rules { past: Some(source.window.past), ..source.plan.rules(true, surroundings) };
        parts.clear();
        let scanned =
            cursor.advance(Some(rules), source.window.view.up_to(end), last, parts.findings());
        let sequenced = sequencer.read(rules, &mut parts.log, source.window, &mut parts.rows);
        let audited =
            audit.assign(&mut parts.pending, &parts.log, &mut parts.rows.rows, source.window);
        parts.evaluate(source, false);
        let evaluated = parts.failures.pop().map_or(Ok(()), |(_, error)| Err(error));
        evaluated.and(audited).and(sequenced).and(scanned)
    }
}
