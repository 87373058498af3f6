//! The way in: decode, disassemble, validate, resolve party.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use super::stage::Member;
use super::{Component, Document, Interchange, Message, Received, Stage};
use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::message::SEQUENCE_NUMBER;
use crate::pipeline::{Chore, Disassembly, Finding, Job, Record, Router};
use crate::split::Surroundings;

/// Takes a document, with its error if it cannot go on.
pub(crate) type Each<'a> = dyn FnMut(Document<'_>, Option<Error>) -> Result<()> + Send + 'a;

/// Makes documents of what a transport received. It is immutable, and can be shared by threads.
///
/// ```
/// use xsluice::Router;
/// use xsluice::component::{Content, Message, ReceivePipeline, ResolveParty};
///
/// let router = Router::builder().records("/Batch/Order").field("from", "../@from").build()?;
/// let pipeline = ReceivePipeline::builder()
///     .disassemble(router)
///     .resolve_party(ResolveParty::by("from", [("4711", "Northwind")])?)
///     .build();
///
/// let batch = Content::from_bytes("<Batch from='4711'><Order/><Order/></Batch>");
/// let interchange = pipeline.receive_all(Message::new("batch.xml", batch))?;
/// assert_eq!(interchange.documents.len(), 2);
/// assert_eq!(interchange.documents[1].property("BTS.SourcePartyID"), Some("Northwind"));
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct ReceivePipeline {
    decode: Stage,
    disassemble: Stage,
    validate: Stage,
    resolve_party: Stage,
    is_recoverable: bool,
    threads: usize,
    temp_dir: Option<PathBuf>,
    charset: Option<Arc<str>>,
    surroundings: Surroundings,
}

/// Describes a [`ReceivePipeline`]. Each call adds a component to the end of its stage.
#[derive(Clone)]
#[must_use]
pub struct ReceivePipelineBuilder(ReceivePipeline);

impl ReceivePipelineBuilder {
    /// Adds a component that all received messages pass, before they are disassembled.
    pub fn decode(self, component: impl Component + 'static) -> Self {
        Self(ReceivePipeline { decode: self.0.decode.with(component), ..self.0 })
    }

    /// Adds a disassembler. The first whose probe accepts a message gets it. A [`Router`]
    /// disassembles, promotes and validates in one pass, on every core.
    pub fn disassemble(self, component: impl Component + 'static) -> Self {
        Self(ReceivePipeline { disassemble: self.0.disassemble.with(component), ..self.0 })
    }

    /// Adds a component that each document passes.
    pub fn validate(self, component: impl Component + 'static) -> Self {
        Self(ReceivePipeline { validate: self.0.validate.with(component), ..self.0 })
    }

    /// Adds a component that each valid document passes. Its failure always fails the interchange.
    pub fn resolve_party(self, component: impl Component + 'static) -> Self {
        Self(ReceivePipeline { resolve_party: self.0.resolve_party.with(component), ..self.0 })
    }

    /// Whether a bad document is [suspended](Received::Suspended) alone while the rest go on.
    pub fn recoverable(self, is_recoverable: bool) -> Self {
        Self(ReceivePipeline { is_recoverable, ..self.0 })
    }

    /// Disassembles a large message on at most this many threads. The default, 0, is one per core.
    pub fn threads(self, threads: usize) -> Self {
        Self(ReceivePipeline { threads, ..self.0 })
    }

    /// Where a large record waits if its message is not a file. The default is the system's
    /// temporary folder.
    pub fn temp_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self(ReceivePipeline { temp_dir: Some(folder.into()), ..self.0 })
    }

    /// Reads decoded messages in this encoding, whatever they or their transport say. A byte order
    /// mark still decides.
    pub fn encoding(self, label: &str) -> Result<Self> {
        crate::input::Encoding::named(label)?;
        Ok(Self(ReceivePipeline { charset: Some(label.into()), ..self.0 }))
    }

    #[cfg(feature = "service")]
    pub(crate) fn surroundings(self, surroundings: Surroundings) -> Self {
        Self(ReceivePipeline { surroundings, ..self.0 })
    }

    /// The pipeline.
    pub fn build(self) -> ReceivePipeline {
        self.0
    }
}

/// The pipeline that has only this disassembler.
impl From<Router> for ReceivePipeline {
    fn from(router: Router) -> Self {
        Self::builder().disassemble(router).build()
    }
}

impl ReceivePipeline {
    /// Starts with empty stages, and with standard interchanges.
    pub fn builder() -> ReceivePipelineBuilder {
        ReceivePipelineBuilder(Self::pass_through())
    }

    /// Gives each message on as it came, unread.
    pub fn pass_through() -> Self {
        Self {
            decode: Stage::all(),
            disassemble: Stage::first_match(),
            validate: Stage::all(),
            resolve_party: Stage::all(),
            is_recoverable: false,
            threads: 0,
            temp_dir: None,
            charset: None,
            surroundings: Surroundings::Nothing,
        }
    }

    /// Unwraps the envelopes of `schema`, and gives each document its type and its promotions.
    #[cfg(feature = "schema")]
    pub fn xml(schema: crate::schema::Schema) -> Result<Self> {
        Router::builder().schema(schema).build().map(Self::from)
    }

    /// A run over files, readers or slices into files and tables, as the commands make. Its sinks
    /// take records and not messages, so the last component must be a [`Router`], the only
    /// disassembler. [`Job::reject`] makes its interchanges recoverable.
    pub fn job<'a>(&'a self, inputs: impl IntoIterator<Item = Input<'a>>) -> Result<Job<'a>> {
        match self.disassemble.members() {
            [Member::Router(router)] if !self.needs_messages() => {
                let decode = (!self.decode.is_empty()).then_some(&self.decode as &dyn Component);
                Ok(router.job(inputs).decoded_by(decode))
            }
            _ => Err(Error::usage("a job needs a pipeline that ends in one Router").with_help(
                "RouterBuilder::validate validates in the same pass, and `receive` runs any pipeline",
            )),
        }
    }

    #[cfg(feature = "service")]
    pub(crate) fn is_recoverable(&self) -> bool {
        self.is_recoverable
    }

    fn needs_messages(&self) -> bool {
        !(self.validate.is_empty() && self.resolve_party.is_empty())
    }

    /// Calls `each` for every document: one at a time, but not always on the same thread. All of
    /// them are provisional until this returns `Ok`. After an error, the interchange has failed as
    /// a whole, and it is `message` that should be kept.
    pub fn receive(
        &self,
        message: Message,
        mut each: impl FnMut(Received<'_>) -> Result<()> + Send,
    ) -> Result<()> {
        self.run(message, &|| {}, &mut |document, error| match error {
            Some(error) => each(Received::Suspended(document.to_message()?, error)),
            None => each(Received::Document(document)),
        })
        .map(drop)
    }

    /// Gives a router's notice that it found no record.
    pub(crate) fn run(
        &self,
        message: Message,
        chore: Chore<'_>,
        each: &mut Each<'_>,
    ) -> Result<Option<String>> {
        let (mut count, mut notice) = (0, None);
        self.decode.process(message, &mut |decoded| {
            let decoded = match &self.charset {
                Some(charset) => decoded.with_body(decoded.body().with_charset(&**charset)),
                None => decoded,
            };
            self.run_decoded(decoded, &mut count, chore, each)
                .map(|own| notice = notice.take().or(own))
        })?;
        Ok(notice)
    }

    /// Runs the stages after decoding. `count` documents have come before.
    pub(crate) fn run_decoded(
        &self,
        message: Message,
        count: &mut u64,
        chore: Chore<'_>,
        each: &mut Each<'_>,
    ) -> Result<Option<String>> {
        let mut numbered = |own: Message| {
            *count += 1;
            self.conclude(with_number(&own, *count), *count, None, each)
        };
        let router = match self.disassemble.choose(&message)? {
            None => return numbered(message).map(|()| None),
            Some(Member::Other(other)) => {
                return other.process(message, &mut numbered).map(|()| None);
            }
            Some(Member::Router(router)) => router,
        };
        let how = Disassembly {
            threads: self.threads,
            is_recoverable: self.is_recoverable,
            surroundings: self.surroundings,
            temp_dir: self.temp_dir.as_deref(),
            chore,
            keeps_bodies: true,
        };
        // Each document in an archive numbers its records from 1.
        let (mut before, mut input) = (*count, Cow::Borrowed(message.name()));
        router.disassemble(&message, how, &mut |finding| {
            let (record, error) = match finding {
                Finding::Record(record, error) => (record, error),
                Finding::Line(line, error) => {
                    let line =
                        message.with_body(message.body().with_content(line).with_charset("UTF-8"));
                    return each(Document::of_message(&line, 0, None), Some(error));
                }
            };
            if input != record.input() {
                (before, input) = (*count, record.input().to_owned().into());
            }
            let number = before + record.number();
            *count = number.max(*count);
            let document = Document::of_record(record, &message, number);
            match error.is_none() && self.needs_messages() {
                true => {
                    self.conclude(document.to_message()?, number, Some((record, &message)), each)
                }
                false => each(document, error),
            }
        })
    }

    /// Like [`receive`](Self::receive), but gathers the documents, which are then final. Memory
    /// grows with their number.
    pub fn receive_all(&self, message: Message) -> Result<Interchange> {
        let mut interchange = Interchange::default();
        self.receive(message, |received| {
            match received {
                Received::Document(document) => interchange.documents.push(document.to_message()?),
                Received::Suspended(message, error) => interchange.suspended.push((message, error)),
            }
            Ok(())
        })?;
        Ok(interchange)
    }

    /// Runs the stages after disassembly.
    fn conclude(
        &self,
        message: Message,
        number: u64,
        source: Option<(Record<'_>, &Message)>,
        each: &mut Each<'_>,
    ) -> Result<()> {
        // Gathered, so that no part of a document goes on before it is suspended.
        let (mut valid, mut resolved) = (Vec::new(), Vec::new());
        let validated = self.validate.process(message.clone(), &mut |own| {
            valid.push(own);
            Ok(())
        });
        match validated {
            Err(error) if self.is_recoverable && is_one_documents(&error) => {
                return each(Document::of_message(&message, number, source), Some(error));
            }
            validated => validated?,
        }
        self.resolve_party.process_batch(valid, &mut |own| {
            resolved.push(own);
            Ok(())
        })?;
        (resolved.iter()).try_for_each(|own| each(Document::of_message(own, number, source), None))
    }
}

pub(super) fn with_number(message: &Message, number: u64) -> Message {
    message.with_promoted(SEQUENCE_NUMBER, itoa::Buffer::new().format(number))
}

fn is_one_documents(error: &Error) -> bool {
    error.blames_input() && !matches!(error.kind(), ErrorKind::Malformed | ErrorKind::Encoding)
}
