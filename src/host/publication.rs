//! Documents to their subscribers' queues, or to suspension, in one transaction.

use std::cell::Cell;

use hashbrown::HashMap;

use super::application::{Outlet, PortState};
use super::deployment::Deployment;
use super::metrics::Event;
use super::properties::REPLY_PORT;
use super::subscriptions::Audience;
use crate::component::Document;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::message::{Message, MessageId, SEQUENCE_NUMBER, Standing};
use crate::messagebox::{
    Draft, Heading, Outcome, Queue, Resumption, Scribe, State, Transaction, Values,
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
    /// By send port, and whether its messages have passed the hop limit.
    queues: HashMap<(u32, bool), Queue>,
    suspensions: HashMap<String, Queue>,
    subscribers: Vec<u32>,
    progress: Progress,
    reasons: Vec<(Option<MessageId>, String)>,
    /// Tells the records of the present interchange from all others.
    interchange: u64,
    /// The id of the next message, if it has one already.
    kept_id: Option<MessageId>,
}

/// A point that a publication can go back to.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    added: u64,
    published: u64,
    suspended: u64,
}

impl<'a> Publication<'a> {
    pub fn new(deployment: &'a Deployment, port: &'a str, draft: Draft<'a>) -> Self {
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
            interchange: 0,
            kept_id: None,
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
        self.draft.is_broken()
    }

    pub fn begin_interchange(&mut self) -> Progress {
        self.interchange = xxhash_rust::xxh3::xxh3_64(self.draft.new_id().0.as_bytes());
        Progress { added: self.draft.count(), ..self.progress }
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
        let (deployment, application) = (self.deployment, &self.deployment.application);
        self.subscribers.clear();
        application.routes.matches(audience, &self.lookup(document), &mut self.subscribers)?;
        if audience == Audience::OfAcknowledgements
            && let Some(name) = document.promoted(REPLY_PORT)
        {
            let is_its = |outlet: &Outlet| matches!(outlet, Outlet::Replies(own) if own == name);
            let replies = application.send.iter().position(|port| is_its(&port.outlet));
            self.subscribers.extend(replies.map(|own| own as u32));
        }
        self.subscribers
            .retain(|port| deployment.send_state(*port as usize) != PortState::Unenlisted);
        if self.subscribers.is_empty() {
            return Ok(false);
        }
        let id = self.add(document, None)?;
        let is_looping = hops > application.limits.max_hops;
        for &port in &self.subscribers {
            let queue = self.queues.entry((port, is_looping)).or_insert_with(|| {
                let state = if is_looping {
                    State::suspended(Some(looping(deployment)))
                } else {
                    State::default()
                };
                self.draft.queue(&application.send[port as usize].name, state)
            });
            self.draft.enqueue(*queue);
        }
        self.progress.published += 1;
        if is_looping {
            self.note_suspension(Some(id), &looping(deployment), self.subscribers.len() as u64);
        }
        Ok(true)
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
        let help = match unenlisted.first() {
            Some(port) => format!(
                "`{}` would take it, but is unenlisted",
                deployment.application.send[*port as usize].name
            ),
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
        let mut heading = Heading { fault, ..Heading::of(id, message) };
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
        if core.store.commit(Transaction { published, ..transaction })? == Outcome::Conflict {
            return Ok(Outcome::Conflict);
        }

        let ports = &self.deployment.application.send;
        // After a reload, the port's state may no longer be the one that is known here.
        let may_work = |(port, _): &&(u32, bool)| {
            self.deployment.send_state(*port as usize) == PortState::Started
                || self.deployment.is_closing()
        };
        core.board.wake(
            self.queues.keys().filter(may_work).map(|(port, _)| &*ports[*port as usize].name),
        );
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
