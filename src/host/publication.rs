//! Documents to their subscribers' queues, or to suspension, in one transaction.

use std::cell::Cell;
use std::io::Write;

use hashbrown::HashMap;

use super::application::PortState;
use super::deployment::Deployment;
use super::metrics::Event;
use super::properties::PROCESS;
use super::stateful::Stateful;
use super::subscriptions::Audience;
use crate::component::Document;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::message::{Message, MessageId, SEQUENCE_NUMBER, Standing};
use crate::messagebox::{
    Draft, Heading, Holder, Outcome, Queue, Resumption, Scribe, State, Transaction, Values,
};

/// Of a commit's suspensions, the rest are only counted.
const MOST_LOGGED: usize = 10;
/// How many of an unrouted message's properties its reason shows.
const MOST_SHOWN: usize = 16;

pub(super) struct Publication<'a> {
    deployment: &'a Deployment,
    /// The port that is at work.
    port: &'a str,
    draft: Draft<'a>,
    /// By number, and whether its messages have passed the hop limit.
    queues: HashMap<(u32, bool), Queue>,
    suspensions: HashMap<String, Queue>,
    /// The queues that the present message is for, and how many of them may not want it if all may.
    subscribers: Vec<u32>,
    claimants: u32,
    progress: Progress,
    reasons: Vec<(Option<MessageId>, String)>,
    /// Tells the records of the present interchange from all others.
    interchange: u64,
    /// The id of the next message, if it has one already.
    kept_id: Option<MessageId>,
    /// The store's, when it began.
    mishaps: u64,
}

/// A point that a publication can go back to.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub added: u64,
    published: u64,
    suspended: u64,
}

impl<'a> Publication<'a> {
    pub fn new(deployment: &'a Deployment, port: &'a str, mut draft: Draft<'a>) -> Self {
        draft.track_as(port);
        let (queues, suspensions, subscribers, progress, reasons) = Default::default();
        Self {
            deployment,
            port,
            draft,
            queues,
            suspensions,
            subscribers,
            progress,
            reasons,
            claimants: 0,
            interchange: 0,
            kept_id: None,
            mishaps: deployment.core.store.mishaps(),
        }
    }

    pub fn new_id(&mut self) -> MessageId {
        self.draft.new_id()
    }

    pub fn scribe(&self) -> std::sync::Arc<Scribe> {
        self.draft.scribe()
    }

    pub fn keep_id(&mut self, id: Option<MessageId>) {
        self.kept_id = id;
    }

    /// Whether the store has failed, and not a message.
    pub fn is_broken(&self) -> bool {
        self.draft.is_broken() || self.deployment.core.store.mishaps() != self.mishaps
    }

    pub fn begin_interchange(&mut self) -> Progress {
        self.interchange = xxhash_rust::xxh3::xxh3_64(self.draft.new_id().0.as_bytes());
        self.mark()
    }

    pub fn mark(&self) -> Progress {
        Progress { added: self.count(), ..self.progress }
    }

    /// How many messages it has stored.
    pub fn count(&self) -> u64 {
        self.draft.count()
    }

    /// Notes that a map made the message that was published last.
    pub fn mark_as_mapped(&mut self) {
        self.draft.mark_as_mapped();
    }

    pub fn go_back(&mut self, to: Progress) {
        self.draft.withdraw(to.added);
        self.reasons.truncate(to.suspended as usize);
        self.progress = to;
    }

    /// Gives a copy to each subscriber, and returns whether there was any. `hops` is how often it
    /// has gone round.
    #[inline]
    pub fn publish(
        &mut self,
        document: Document<'_>,
        audience: Audience,
        hops: u32,
    ) -> Result<bool> {
        if !self.find_subscribers(document, audience)? {
            return Ok(false);
        }
        let id = self.add(document, None)?;
        self.enqueue(id, hops);
        Ok(true)
    }

    /// Gives a copy to one send port, unless that is unenlisted.
    pub fn address(&mut self, document: Document<'_>, port: usize, hops: u32) -> Result<bool> {
        if self.deployment.queue_state(port) == PortState::Unenlisted {
            return Ok(false);
        }
        (self.subscribers, self.claimants) = (vec![port as u32], 0);
        self.add(document, None).map(|id| self.enqueue(id, hops)).map(|()| true)
    }

    /// Gives the subscribers that were found last `context`, with the body that `write` writes.
    pub fn publish_as_written(
        &mut self,
        context: &Message,
        hops: u32,
        write: &mut dyn FnMut(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        let heading =
            Heading { claimants: self.claimants, ..Heading::of(self.draft.new_id(), context) };
        self.draft.add(&heading, |_| {}, |out| write(out)).map(|()| self.enqueue(heading.id, hops))
    }

    /// Stores a message for an instance of the port that is at work.
    pub fn hold(&mut self, message: &Message, Holder { instance, slot }: Holder) -> Result<()> {
        let (id, queue) =
            (self.draft.new_id(), self.draft.queue(self.port, State::held(instance, slot)));
        self.draft
            .add_message(&Heading::of(id, message), message)
            .map(|()| self.draft.enqueue(queue))
    }

    /// Returns whether there are any.
    #[inline]
    pub fn find_subscribers(&mut self, document: Document<'_>, audience: Audience) -> Result<bool> {
        let (deployment, application) = (self.deployment, &self.deployment.application);
        self.subscribers.clear();
        application.routes.matches(audience, &self.lookup(document), &mut self.subscribers)?;
        let mut is_certain = false;
        self.subscribers.retain_mut(|subscriber| {
            let (queue, is_for_instances) = application.queue_of(*subscriber);
            let stateful =
                queue.checked_sub(application.send.len()).map(|at| &application.stateful[at]);
            // Neither an aggregate nor a process takes what it has made itself.
            let is_maker = |own: &Stateful| {
                self.port.starts_with(&own.name) && document.promoted(PROCESS) == Some(&own.name)
            };
            let takes = !stateful.is_some_and(is_maker)
                && (is_for_instances || deployment.queue_state(queue) != PortState::Unenlisted);
            is_certain |= takes && !stateful.is_some_and(Stateful::is_process);
            *subscriber = queue as u32;
            takes
        });
        self.subscribers.dedup();
        self.claimants = if is_certain { 0 } else { self.subscribers.len() as u32 };
        Ok(!self.subscribers.is_empty())
    }

    /// Puts the message that was added last in the subscribers' queues.
    #[inline]
    fn enqueue(&mut self, id: MessageId, hops: u32) {
        let (deployment, application) = (self.deployment, &self.deployment.application);
        let is_looping = hops > application.limits.max_hops;
        for &port in &self.subscribers {
            let queue = self.queues.entry((port, is_looping)).or_insert_with(|| {
                let state = if is_looping {
                    State::suspended(Some(looping(deployment)))
                } else {
                    State::default()
                };
                self.draft.queue(application.queue_name(port as usize), state)
            });
            self.draft.enqueue(*queue);
        }
        self.progress.published += 1;
        if is_looping {
            self.note_suspension(Some(id), &looping(deployment), self.subscribers.len() as u64);
        }
    }

    /// Publishes a message that the host has made.
    pub fn publish_report(&mut self, report: &Message, audience: Audience) -> Result<bool> {
        match self.publish(Document::of_message(report, 0, None), audience, report.hops()) {
            // A filter cannot read one of its values, so it has not subscribed.
            Err(error) if error.kind() == ErrorKind::Record => Ok(false),
            published => published,
        }
    }

    #[inline]
    fn lookup<'d>(&self, document: Document<'d>) -> impl Fn(u32) -> Option<&'d [u8]> + use<'a, 'd> {
        let names = self.deployment.application.routes.properties();
        // Most filters ask for the same few.
        let found = [const { Cell::new(None) }; 4];
        move |property| {
            let slot = &found[property as usize % found.len()];
            match slot.get() {
                Some((own, value)) if own == property => value,
                _ => {
                    let value = document.promoted(&names[property as usize]).map(str::as_bytes);
                    slot.set(Some((property, value)));
                    value
                }
            }
        }
    }

    /// The report on a document that nothing subscribes to.
    #[cold]
    pub fn unrouted(&self, document: Document<'_>) -> Error {
        let (deployment, lookup) = (self.deployment, self.lookup(document));
        let (routes, mut unenlisted) = (&deployment.application.routes, Vec::new());
        _ = routes.matches(Audience::All, &lookup, &mut unenlisted);
        let name =
            |own: &u32| deployment.application.queue_name(deployment.application.queue_of(*own).0);
        let help = match unenlisted
            .iter()
            .map(name)
            .find(|name| document.promoted(PROCESS) != Some(name))
        {
            Some(port) => format!("`{port}` would take it, but is unenlisted"),
            None if !unenlisted.is_empty() => "nothing takes what it has made itself".to_owned(),
            None => routes.closest(&lookup),
        };
        let (record, message) = document.layers();
        let own = record.iter().flat_map(|record| record.context().map(|(name, ..)| name));
        let mut names: Vec<_> =
            own.chain(message.properties().iter().map(|own| own.name())).collect();
        let mut seen = hashbrown::HashSet::new();
        names.retain(|name| seen.insert(*name));
        let value =
            |name| Some(format!("{name} = \"{}\"", shown(document.promoted(name)?.as_bytes())));
        let values: Vec<_> = names.into_iter().filter_map(value).take(MOST_SHOWN).collect();
        let (name, number, values) = (message.name(), document.number(), values.join(", "));
        let place = if document.record().is_some_and(|own| own.is_cut()) {
            format!("{name}: record {number}")
        } else {
            name.to_owned()
        };
        Error::new(ErrorKind::Unrouted, format!("{place}: no send port subscribes to it"))
            .with_help(format!("{help}\n  it has: {values}"))
    }

    /// Keeps a document that failed on its way in, in the queue of this name.
    #[cold]
    pub fn suspend(
        &mut self,
        queue: &str,
        document: Document<'_>,
        error: &Error,
        from: Resumption,
    ) -> Result<()> {
        let reason = error.to_string();
        let id = self.add(document, Some((&reason, from)))?;
        let own = self
            .suspensions
            .entry_ref(queue)
            .or_insert_with(|| self.draft.queue(queue, State::suspended(None)));
        self.draft.enqueue(*own);
        self.note_suspension(Some(id), &reason, 1);
        Ok(())
    }

    /// Has the commit count and log `count` suspensions, of which the first is `id`.
    pub fn note_suspension(&mut self, id: Option<MessageId>, reason: &str, count: u64) {
        self.progress.suspended += count;
        if self.reasons.len() < MOST_LOGGED {
            // The other lines have the message's text and properties.
            self.reasons.push((id, reason.lines().next().unwrap_or_default().to_owned()));
        }
    }

    #[inline]
    fn add(
        &mut self,
        document: Document<'_>,
        fault: Option<(&str, Resumption)>,
    ) -> Result<MessageId> {
        let id = self.kept_id.take().unwrap_or_else(|| self.draft.new_id());
        let (unmade, message) = document.layers();
        let mut heading = Heading { fault, claimants: self.claimants, ..Heading::of(id, message) };
        if let Some(record) = document.record().filter(|record| record.is_cut()) {
            heading.envelope = record.envelope();
            heading.cut_from =
                Some(self.interchange.wrapping_add(document.number() - record.number()));
        }
        let Some(record) = unmade else {
            return self.draft.add_message(&heading, message).map(|()| id);
        };
        heading.content_type =
            heading.content_type.filter(|own| own.ends_with("xml")).or(Some("application/xml"));
        heading.inherited = (!record.is_whole()).then(|| record.inherited());
        // A document goes on as it came, unless only its transport knows its encoding.
        let is_rewritten = heading.charset.is_some() && record.is_transcoded();
        heading.charset = (heading.charset.is_some() || !record.is_whole()).then_some("UTF-8");
        let own = |values: &mut Values<'_>| {
            let mut set = |(name, value, standing): (&str, Option<&str>, _)| {
                values.set((name, value.unwrap_or_default(), standing))
            };
            record.context().for_each(&mut set);
            record.source_charset().into_iter().for_each(set);
            values.set((
                SEQUENCE_NUMBER,
                itoa::Buffer::new().format(document.number()),
                Standing::Promoted,
            ));
        };
        if !record.is_whole()
            && let Some(body) = record.body().as_bytes()
        {
            let readers = self.subscribers.first().map_or(0, |port| *port as usize);
            return self.draft.add_record(&heading, own, body, readers).map(|()| id);
        }
        self.draft.add(&heading, own, |out| {
            Ok(match (record.is_whole(), is_rewritten) {
                (false, _) => record.body().write_to(out),
                (true, true) => record.write_undeclared(out),
                (true, false) => record.write_document(out),
            }?)
        })?;
        Ok(id)
    }

    /// Commits what is published together with `transaction`, and wakes the subscribers.
    pub fn commit(self, transaction: Transaction) -> Result<Outcome> {
        let (core, port) = (&self.deployment.core, self.port);
        let published = (self.draft.count() > 0).then(|| self.draft.finish()).transpose()?;
        if self.deployment.commit(Transaction { published, ..transaction })? == Outcome::Conflict {
            return Ok(Outcome::Conflict);
        }

        let application = &self.deployment.application;
        // After a reload, the port's state may no longer be the one that is known here.
        let may_work = |(port, _): &&(u32, bool)| {
            self.deployment.queue_state(*port as usize) == PortState::Started
                || self.deployment.is_closing()
        };
        let queues = self.queues.keys().filter(may_work);
        core.board.wake(queues.map(|(queue, _)| application.queue_name(*queue as usize)));
        core.board.wake_watchers(port);
        let Progress { published, suspended, .. } = self.progress;
        core.metrics.count(port, Event::Published, published);
        core.metrics.count(port, Event::Suspended, suspended);
        for (id, reason) in &self.reasons {
            tracing::warn!(port, id = id.map(tracing::field::display), reason, "suspended");
        }
        if suspended > self.reasons.len() as u64 {
            tracing::warn!(port, messages = suspended, "suspended in all");
        }
        Ok(Outcome::Committed)
    }
}

fn looping(deployment: &Deployment) -> String {
    let most = deployment.application.limits.max_hops;
    format!(
        "it has gone round more than {most} times, and is probably in a loop\n  help: change the filter that takes it again, or raise `max-hops`"
    )
}
