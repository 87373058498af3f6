//! A router as the disassembler of messages.

use std::io::Write;

use super::drive::{self, Batch, Sink};
use super::job::{Job, Options};
use super::ledger::Ledger;
use super::properties::Property;
use super::record::Record;
use super::router::{Plan, Router};
use crate::component::{Component, Content, Message};
use crate::container::Container;
use crate::error::{Error, Result};
use crate::input::{Input, first_visible};
use crate::message::{SOURCE_CHARSET, Standing};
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

/// How a router reads one message.
#[derive(Clone, Copy)]
pub(crate) struct Disassembly {
    pub threads: usize,
    pub keeps_bodies: bool,
    /// Whether a bad record goes to the listener. Otherwise it fails the message.
    pub is_recoverable: bool,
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

    pub(crate) fn disassemble(
        &self,
        message: &Message,
        how: Disassembly,
        listener: &mut Listener<'_>,
    ) -> Result<()> {
        let job = self.job_for(message, how.threads)?;
        let ledger = Ledger::of_message(&self.0, how.is_recoverable);
        let rules = self.0.rules(how.keeps_bodies, Surroundings::Nothing);
        drive::run(job, Some(rules), ledger, &(), &mut Tell(listener))?.finish().map(drop)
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
        let how = Disassembly { threads: 0, keeps_bodies: true, is_recoverable: false };
        self.disassemble(&message, how, &mut |finding| match finding {
            Finding::Record(record, None) => out(record.to_message(&message)?),
            Finding::Record(_, Some(error)) | Finding::Line(_, error) => Err(error),
        })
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
        let original = self.values.source.window.past.original.as_ref();
        // UTF-16 is known by its byte order mark, and is not what a reply should be in.
        let charset = original.map(|original| original.encoding.name());
        let charset = charset.filter(|name| !name.starts_with("UTF-16"));
        let charset = charset.map(|name| (SOURCE_CHARSET, Some(name), Standing::Written));
        let message = interchange.with_body(body).with_name(&self.name_as_message());
        Ok(message.with_properties(charset.into_iter().chain(self.context())))
    }

    fn name_as_message(&self) -> String {
        match self.values.row.is_whole && self.number() == 1 {
            true => self.input().to_owned(),
            false => format!("{}#{}", self.input(), self.number()),
        }
    }

    /// The properties that it has a value for.
    pub(crate) fn context(&self) -> impl Iterator<Item = (&str, Option<&str>, Standing)> {
        let names = &self.values.source.plan.properties.names;
        names.iter().zip(self.values()).filter(|(_, value)| value.is_some()).map(|(name, value)| {
            let is_promoted = self.is_promoted(name);
            (&**name, value, if is_promoted { Standing::Promoted } else { Standing::Written })
        })
    }
}
