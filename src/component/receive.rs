//! The way in: decode, disassemble, validate, resolve party.

use super::stage::Member;
use super::{Component, Document, Interchange, Message, Received, Stage};
use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::message::SEQUENCE_NUMBER;
use crate::pipeline::{Disassembly, Finding, Job, Record, Router};

type Each<'a> = dyn FnMut(Received<'_>) -> Result<()> + Send + 'a;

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
        }
    }

    /// Unwraps the envelopes of `schema`, and gives each document its type and its promotions.
    #[cfg(feature = "schema")]
    pub fn xml(schema: crate::Schema) -> Result<Self> {
        Router::builder().schema(schema).build().map(Self::from)
    }

    /// A run over files, readers or slices into files and tables, as the commands make. Its sinks
    /// take records and not messages, so the last component must be a [`Router`], the only
    /// disassembler. [`Job::reject`] makes its interchanges recoverable.
    pub fn job<'a>(&'a self, inputs: impl IntoIterator<Item = Input<'a>>) -> Result<Job<'a>> {
        match self.disassemble.members() {
            [Member::Router(router)] if !self.needs_messages() => {
                Ok(router.job(inputs).decoded_by(&self.decode))
            }
            _ => Err(Error::usage("a job needs a pipeline that ends in one Router").with_help(
                "RouterBuilder::validate validates in the same pass, and `receive` runs any pipeline",
            )),
        }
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
        let (threads, is_recoverable) = (self.threads, self.is_recoverable);
        let how = Disassembly { threads, is_recoverable, keeps_bodies: true };
        let mut count = 0;
        self.decode.process(message, &mut |message| {
            let mut numbered = |own: Message| {
                count += 1;
                self.conclude(with_number(&own, count), count, None, &mut each)
            };
            match self.disassemble.choose(&message)? {
                None => numbered(message),
                Some(Member::Other(other)) => other.process(message, &mut numbered),
                Some(Member::Router(router)) => {
                    // Each document in an archive numbers its records from 1.
                    let (mut before, mut input) = (count, String::new());
                    router.disassemble(&message, how, &mut |finding| {
                        let (record, error) = match finding {
                            Finding::Record(record, error) => (record, error),
                            Finding::Line(line, error) => {
                                let body = message.body().with_content(line).with_charset("UTF-8");
                                return each(Received::Suspended(message.with_body(body), error));
                            }
                        };
                        if input != record.input() {
                            (before, input) = (count, record.input().to_owned());
                        }
                        let number = before + record.number();
                        count = count.max(number);
                        let document = Document::of_record(record, &message, number);
                        match error {
                            Some(error) => each(Received::Suspended(document.to_message()?, error)),
                            None if !self.needs_messages() => each(Received::Document(document)),
                            None => self.conclude(
                                document.to_message()?,
                                number,
                                Some(record),
                                &mut each,
                            ),
                        }
                    })
                }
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
        record: Option<Record<'_>>,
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
                return each(Received::Suspended(message, error));
            }
            validated => validated?,
        }
        self.resolve_party.process_batch(valid, &mut |own| {
            resolved.push(own);
            Ok(())
        })?;
        (resolved.iter())
            .try_for_each(|own| each(Received::Document(Document::of_message(own, number, record))))
    }
}

pub(super) fn with_number(message: &Message, number: u64) -> Message {
    message.with_promoted(SEQUENCE_NUMBER, itoa::Buffer::new().format(number))
}

fn is_one_documents(error: &Error) -> bool {
    error.blames_input() && !matches!(error.kind(), ErrorKind::Malformed | ErrorKind::Encoding)
}
