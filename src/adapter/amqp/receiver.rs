//! Consuming from a queue. What has been delivered meanwhile shares a commit and an acknowledgement.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use lapin::message::Delivery;
use lapin::options::{BasicAckOptions, QueueDeclareOptions};
use lapin::types::{FieldTable, ShortString};
use tokio::task::{JoinHandle, block_in_place};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::broker::{Broker, Link, short};
use super::headers;
use crate::adapter::remote::{listen, runtime};
use crate::adapter::{
    Address, Arrival, HOPS_HEADER, Identity, Intake, Receiver, Running, Settings,
};
use crate::content::Spool;
use crate::error::Result;
use crate::message::Content;

const IDEMPOTENCY_TIME: Duration = Duration::from_secs(24 * 60 * 60);
/// How long a delivery is waited for, before a stop or a pause is looked at.
const WAIT: Duration = Duration::from_millis(100);
/// The bytes of all prefetched bodies that stay in memory. RabbitMQ can limit only their number.
const IN_MEMORY: usize = 32 << 20;

#[derive(Clone)]
pub(super) struct AmqpReceiver(Arc<Queue>);

struct Queue {
    broker: Broker,
    name: ShortString,
    /// What errors call its messages.
    shown: String,
    /// Completes "cannot …".
    action: String,
    prefetch: u16,
    idempotency_time: Duration,
}

/// A consumer. Whatever it has not acknowledged goes back to its place when it is dropped.
struct Session {
    queue: Arc<Queue>,
    link: Link,
    /// Each with its delivery tag.
    arrivals: mpsc::Receiver<Result<(u64, Arrival)>>,
    reading: JoinHandle<()>,
}

impl AmqpReceiver {
    pub fn new(from: &Address, settings: &Settings<'_>) -> Result<Self> {
        let name = settings.required("queue", "an AMQP location needs a `queue`")?.parse(short)?;
        Ok(Self(Arc::new(Queue {
            broker: Broker::read("from", from, settings)?,
            shown: format!("{}/{name}", from.shown().trim_end_matches('/')),
            action: format!("take from the queue `{name}`"),
            name,
            prefetch: settings.number("prefetch", 1..=10_000)?.unwrap_or(256) as u16,
            idempotency_time: settings.time_limit("idempotency-time", IDEMPOTENCY_TIME)?,
        })))
    }
}

impl Receiver for AmqpReceiver {
    fn properties(&self) -> Vec<String> {
        headers::promoted()
    }

    fn start(&self, intake: Arc<dyn Intake>) -> Result<Running> {
        // A message that cannot be parsed ends the connection as soon as it is fetched. So after a
        // failure they come singly for a while, and those ahead of such a one are acknowledged.
        let (queue, mut singles) = (Arc::clone(&self.0), 0);
        listen(intake, move |intake, kept: &mut Option<Session>| {
            let prefetch = if singles > 0 { 1 } else { queue.prefetch };
            let session = match kept {
                Some(session) => session,
                None => {
                    kept.insert(Session::open(&queue, queue.broker.connect()?, prefetch, intake)?)
                }
            };
            let taken = session.take(intake).inspect_err(|_| singles = queue.prefetch)?;
            if singles > 0 && taken > 0 {
                singles -= 1;
                kept.take_if(|_| singles == 0);
            }
            Ok(Duration::ZERO)
        })
    }

    fn take_once(&self, intake: &dyn Intake) -> Result<()> {
        let (queue, link) = (&self.0, self.0.broker.connect()?);
        // What comes later is for the next run, or a busy queue would never let this one end.
        let mut left = queue.length(&link)?;
        queue.drain(link, queue.prefetch, &mut left, intake).or_else(|_| {
            // As in `start`, so that those ahead of one that cannot be parsed are acknowledged.
            queue.drain(queue.broker.connect()?, 1, &mut left, intake)
        })
    }
}

impl Queue {
    /// Takes as many messages as are `left`, and counts them off.
    fn drain(
        self: &Arc<Self>,
        link: Link,
        prefetch: u16,
        left: &mut usize,
        intake: &dyn Intake,
    ) -> Result<()> {
        let (session, mut last) = (Session::open(self, link, prefetch, intake)?, Instant::now());
        while *left > 0 && intake.pause().is_none() {
            match session.take(intake)? {
                // Another consumer has had the rest, or it has expired.
                0 if last.elapsed() > WAIT * 20 && self.length(&session.link)? == 0 => {
                    return session.take(intake).map(drop);
                }
                0 if last.elapsed() > self.broker.server.timeout => {
                    return Err(self.broker.server.failure(&self.action, "it delivers nothing"));
                }
                0 => {}
                count => (*left, last) = (left.saturating_sub(count), Instant::now()),
            }
        }
        Ok(())
    }

    /// How many messages wait for a consumer.
    fn length(&self, link: &Link) -> Result<usize> {
        let options = QueueDeclareOptions { passive: true, ..Default::default() };
        let found = link.channel.queue_declare(self.name.clone(), options, Default::default());
        Ok(self.broker.wait(&self.action, found)?.message_count() as usize)
    }

    fn arrival(&self, mut delivery: Delivery, temp_dir: &Path) -> Result<(u64, Arrival)> {
        let body = std::mem::take(&mut delivery.data);
        let id = delivery.properties.message_id().as_ref().filter(|id| !id.is_empty());
        let identity = id.map(|id| self.identity(id.as_str(), &delivery, &body));
        let content = if body.len() <= IN_MEMORY / usize::from(self.prefetch) {
            Content::from_bytes(body)
        } else {
            let mut spool = Spool::in_folder(temp_dir);
            block_in_place(|| spool.write_all(&body))?;
            spool.finish()?
        };
        let message = headers::message_of(&self.shown, &delivery, content);
        Ok((delivery.delivery_tag, Arrival { identity, ..message.into() }))
    }

    /// The body, the route and the headers are part of the key: a publisher that uses an id twice
    /// could not be told of a refusal.
    fn identity(&self, id: &str, delivery: &Delivery, body: &[u8]) -> Identity {
        let (Broker { server, vhost, .. }, mut digest) = (&self.broker, Xxh3::new());
        let headers = delivery.properties.headers().iter().flat_map(FieldTable::inner);
        // These change on the way, as `x-delivery-count` does at each repeat.
        let is_stable = |name: &str| !name.starts_with("x-") && name != HOPS_HEADER;
        let headers: Vec<_> = headers.filter(|(name, _)| is_stable(name.as_str())).collect();
        let headers = serde_json::to_string(&headers).expect("every key is a string");
        let queue = [&server.host, &server.port.to_string(), vhost, self.name.as_str()];
        let message = [id, delivery.exchange.as_str(), delivery.routing_key.as_str(), &headers];
        for piece in queue.into_iter().chain(message) {
            digest.update(piece.as_bytes());
            digest.update(&[0xFF]);
        }
        let key = format!("amqp/{:032x}/{:032x}", digest.digest128(), xxh3_128(body));
        Identity { key, fingerprint: 0, lifetime: Some(self.idempotency_time) }
    }
}

impl Session {
    fn open(queue: &Arc<Queue>, link: Link, prefetch: u16, intake: &dyn Intake) -> Result<Self> {
        let mut consumer = queue.broker.wait(&queue.action, async {
            link.channel.basic_qos(prefetch, Default::default()).await?;
            let (name, tag) = (queue.name.clone(), ShortString::default());
            link.channel.basic_consume(name, tag, Default::default(), Default::default()).await
        })?;
        let (sender, arrivals) = mpsc::channel();
        let (own, temp_dir) = (Arc::clone(queue), intake.temp_dir().to_owned());
        // It goes on during a commit, or the library would keep every body in memory.
        let reading = runtime().spawn(async move {
            while let Some(delivery) = consumer.next().await {
                let delivery = delivery.map_err(|error| own.broker.failure(&own.action, &error));
                _ = sender.send(delivery.and_then(|delivery| own.arrival(delivery, &temp_dir)));
            }
        });
        Ok(Self { queue: Arc::clone(queue), link, arrivals, reading })
    }

    /// Returns how many it took.
    fn take(&self, intake: &dyn Intake) -> Result<usize> {
        let Queue { broker, action, .. } = &*self.queue;
        let first = match self.arrivals.recv_timeout(WAIT) {
            Ok(first) => first,
            Err(mpsc::RecvTimeoutError::Timeout) if self.link.channel.status().connected() => {
                return Ok(0);
            }
            Err(_) => {
                return Err(broker.server.failure(action, "the broker has ended the consumer"));
            }
        };
        let group = std::iter::once(first).chain(self.arrivals.try_iter());
        let (tags, arrivals): (Vec<u64>, Vec<Arrival>) = group.collect::<Result<_>>()?;
        for first in intake.receive(arrivals)?.iter().filter(|receipt| receipt.is_repeat) {
            tracing::info!(queue = self.queue.shown, of = %first.id, "dropped a repeat");
        }
        let all = BasicAckOptions { multiple: true };
        broker.wait(action, self.link.channel.basic_ack(tags[tags.len() - 1], all))?;
        Ok(tags.len())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // The broker answers once it has dealt with the acknowledgements before.
        _ = self.queue.broker.in_time(async {
            self.link.channel.close(200, "OK".into()).await?;
            self.link.connection.close(200, "OK".into()).await
        });
        self.reading.abort();
    }
}
