//! A router as the disassembler of messages.

use std::io::Write;
use std::path::Path;

use super::drive::{self, Batch, Encoded, Encoder, Sink};
use super::job::{Job, Options};
use super::ledger::Ledger;
use super::properties::Property;
use super::record::Record;
use super::router::{Plan, Router};
use super::session::Session;
use crate::container::Container;
use crate::error::{Error, Result};
use crate::input::{Input, first_visible};
use crate::message::{Component, Content, Message, SOURCE_CHARSET, Standing};
use crate::split::Surroundings;

/// What a router finds in a message.
pub(crate) enum Finding<'a> {
    /// With its error, if it cannot go on.
    Record(Record<'a>, Option<Error>),
    /// A line of a flat file that does not fit.
    #[cfg_attr(not(feature = "flat"), allow(dead_code))]
    Line(Content, Error),
}

type Listener<'a> = dyn FnMut(Finding<'_>) -> Result<()> + Send + 'a;

/// Work that a listener has put off, for any thread to do while it is another's turn.
pub(crate) type Chore<'a> = &'a (dyn Fn() + Sync);

impl Encoder for Chore<'_> {
    fn encode<'a>(&self, _: impl Iterator<Item = Record<'a>>, _: &mut Encoded) {
        self();
    }
}

/// How a router reads one message.
#[derive(Clone, Copy)]
pub(crate) struct Disassembly<'a> {
    pub threads: usize,
    pub keeps_bodies: bool,
    /// Whether a bad record goes to the listener. Otherwise it fails the message.
    pub is_recoverable: bool,
    pub surroundings: Surroundings,
    pub temp_dir: Option<&'a Path>,
    pub chore: Chore<'a>,
}

impl Disassembly<'_> {
    pub const PLAIN: Self = Self {
        threads: 0,
        keeps_bodies: true,
        is_recoverable: false,
        surroundings: Surroundings::Nothing,
        temp_dir: None,
        chore: &|| {},
    };
}

impl Options<'_> {
    /// Takes over the message's charset, and its values for the caller's properties.
    pub fn for_message(mut self, plan: &Plan, message: &Message) -> Result<Self> {
        self.encoding = message.body().charset().map(str::to_owned).or(self.encoding);
        for property in message.properties() {
            let id = plan.properties.id(property.name());
            let is_given =
                |id: &u32| matches!(plan.properties.sources[*id as usize], Property::Given);
            if let Some(id) = id.filter(is_given) {
                self.given.put(id, Some(property.value()), property.standing());
            }
        }
        message.body().encoding(message.name()).map(|_| self)
    }
}

impl Router {
    pub(crate) fn job_for(&self, message: &Message, threads: usize) -> Result<Job<'_>> {
        let mut job = self.job([Input::content(message.name(), message.content())]);
        job.options = job.options.for_message(&self.0, message)?;
        Ok(job.threads(threads))
    }

    /// If there was no record at all, it says so.
    pub(crate) fn disassemble(
        &self,
        message: &Message,
        how: Disassembly<'_>,
        listener: &mut Listener<'_>,
    ) -> Result<Option<String>> {
        if let Some(outcome) = self.disassemble_in_session(message, how.surroundings, listener) {
            return outcome.map(|()| None);
        }
        let job = how.temp_dir.into_iter().fold(self.job_for(message, how.threads)?, Job::temp_dir);
        let ledger = Ledger::of_message(&self.0, how.is_recoverable);
        let rules = self.0.rules(how.keeps_bodies, how.surroundings);
        Ok(drive::run(job, Some(rules), ledger, &how.chore, &mut Tell(listener))?.finish()?.notice)
    }

    /// Spares a small, plain message the setting up of a job. It gives `None`, having told the
    /// listener nothing, for any other message, and for one with a fault for the job to explain.
    fn disassemble_in_session(
        &self,
        message: &Message,
        surroundings: Surroundings,
        listener: &mut Listener<'_>,
    ) -> Option<Result<()>> {
        let Plan { flat, properties, .. } = &*self.0;
        let is_given = |source: &Property| matches!(source, Property::Given);
        if flat.is_some() || properties.sources.iter().any(is_given) {
            return None;
        }
        let bytes = message.content().as_bytes()?;
        let mut session = Session::borrowed_from(self);
        session.set_name(message.name());
        let outcome = session.set_encoding(message.body().charset()).ok().and_then(|()| {
            session.route_if_sound(bytes, surroundings, &mut |record| {
                listener(Finding::Record(record, None))
            })
        });
        session.give_back();
        outcome
    }
}

struct Tell<'a, 'b>(&'a mut Listener<'b>);

impl Sink for Tell<'_, '_> {
    fn commit(&mut self, batch: Batch<'_>, _: &mut Ledger<'_>) -> Result<()> {
        batch.records().try_for_each(|record| (self.0)(Finding::Record(record, None)))
    }

    fn suspend(&mut self, record: Record<'_>, error: Error) -> Result<()> {
        (self.0)(Finding::Record(record, Some(error)))
    }

    #[cfg(feature = "flat")]
    fn suspend_line(&mut self, line: Content, error: Error) -> Result<()> {
        (self.0)(Finding::Line(line, error))
    }
}

/// Yields each record that goes on, as [`Record::to_message`] makes it.
impl Component for Router {
    fn probe(&self, opening: &[u8], _: &Message) -> bool {
        self.0.flat.is_some()
            || first_visible(opening).map_or(!opening.is_empty(), |first| first == b'<')
            || Container::detect(opening).is_some()
    }

    fn process(
        &self,
        message: Message,
        out: &mut (dyn FnMut(Message) -> Result<()> + Send),
    ) -> Result<()> {
        self.disassemble(&message, Disassembly::PLAIN, &mut |finding| match finding {
            Finding::Record(record, None) => out(record.to_message(&message)?),
            Finding::Record(_, Some(error)) | Finding::Line(_, error) => Err(error),
        })
        .map(drop)
    }
}

impl Record<'_> {
    /// A message of its own, in UTF-8 without a declaration. It has the context and the other parts
    /// of the `interchange` that it came in, and its own properties over those.
    pub fn to_message(&self, interchange: &Message) -> Result<Message> {
        let content =
            Content::spool(|out: &mut (dyn Write + Send)| Ok(self.write_undeclared(out)?))?;
        let body = interchange.body().with_content(content);
        let body = body.with_content_type("application/xml").with_charset("UTF-8");
        let message = interchange.with_body(body).with_name(&self.name_as_message());
        Ok(message.with_properties(self.source_charset().into_iter().chain(self.context())))
    }

    pub(crate) fn source_charset<'a>(&self) -> Option<(&'a str, Option<&'a str>, Standing)> {
        let name = self.values.source.window.past.original.as_ref()?.encoding.name();
        // UTF-16 is known by its byte order mark, and is not what a reply should be in.
        (!name.starts_with("UTF-16")).then_some((SOURCE_CHARSET, Some(name), Standing::Written))
    }

    fn name_as_message(&self) -> String {
        match self.values.row.is_whole && self.number() == 1 {
            true => self.input().to_owned(),
            false => format!("{}#{}", self.input(), self.number()),
        }
    }

    /// The properties that it has a value for.
    pub(crate) fn context(&self) -> impl Iterator<Item = (&str, Option<&str>, Standing)> {
        (0..).zip(&self.values.source.plan.properties.names).filter_map(|(id, name)| {
            let (value, standing) = self.value_and_standing(id)?;
            Some((&**name, Some(value), standing))
        })
    }
}
