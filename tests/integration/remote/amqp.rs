//! Queues, against RabbitMQ.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::spawn;

use lapin::options::{BasicGetOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Connection};
use xsluice::ErrorKind;
use xsluice::adapter::conformance::{self, MemoryIntake, Offer, ReceiveRig, SendRig};
use xsluice::adapter::{AmqpAdapter, Receiver, Sender};
use xsluice::component::MessageId;

use super::Server;
use super::trials::{self, Site, eventually, message, send};

const BROKER: &str = "amqp://127.0.0.1:25672";

/// The relay makes this text so, which no client would send.
const NOT_UTF8: &str = "not UTF-8";

/// A new durable queue, with a relay in front of its broker.
struct Queue {
    name: String,
    channel: Channel,
    relay: Arc<Relay>,
    runtime: tokio::runtime::Runtime,
    server: Server,
}

/// Counts acknowledgements, since AMQP cannot ask how many deliveries still lack one.
#[derive(Default)]
struct Relay {
    address: String,
    held: AtomicUsize,
    is_closed: AtomicBool,
}

impl Relay {
    fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("amqp://{}", listener.local_addr().unwrap());
        let relay = Arc::new(Self { address, ..Self::default() });
        let own = Arc::clone(&relay);
        spawn(move || {
            for client in listener.incoming().flatten().filter(|_| !own.is_closed.load(SeqCst)) {
                let (own, broker) = (Arc::clone(&own), TcpStream::connect(&BROKER[7..]).unwrap());
                let mut back = (broker.try_clone().unwrap(), client.try_clone().unwrap());
                spawn(move || {
                    (io::copy(&mut back.0, &mut back.1), back.1.shutdown(Shutdown::Both))
                });
                spawn(move || (own.pass(&client, &broker), broker.shutdown(Shutdown::Both)));
            }
        });
        relay
    }

    fn pass(&self, mut client: &TcpStream, mut broker: &TcpStream) -> io::Result<()> {
        io::copy(&mut client.take(8), &mut broker)?;
        let mut last = 0;
        loop {
            let mut frame = vec![0; 7];
            client.read_exact(&mut frame)?;
            let size = u32::from_be_bytes(frame[3..].try_into().unwrap());
            client.take(u64::from(size) + 1).read_to_end(&mut frame)?;
            if let Some(at) = frame.windows(NOT_UTF8.len()).position(|it| it == NOT_UTF8.as_bytes())
            {
                frame[at] = 0xFF;
            }
            broker.write_all(&frame)?;
            if let [1, _, _, _, _, _, _, 0, 60, 0, 80, tag @ .., multiple, _] = &frame[..] {
                let tag = u64::from_be_bytes(tag.try_into().unwrap()) as usize;
                self.held.fetch_sub(if *multiple == 1 { tag - last } else { 1 }, SeqCst);
                last = tag;
            }
        }
    }
}

impl Queue {
    fn new() -> Self {
        let (server, runtime) = (Server::take("amqp"), tokio::runtime::Runtime::new().unwrap());
        let name = MessageId::random().to_string();
        let channel = runtime.block_on(async {
            let connection = Connection::connect(BROKER, Default::default()).await.unwrap();
            let channel = connection.create_channel().await.unwrap();
            let durable = QueueDeclareOptions { durable: true, ..Default::default() };
            channel.queue_declare((&*name).into(), durable, Default::default()).await.unwrap();
            channel.confirm_select(Default::default()).await.unwrap();
            channel
        });
        Self { name, channel, relay: Relay::start(), runtime, server }
    }

    fn publish(&self, id: &str, body: &[u8]) {
        self.publish_by(
            "",
            &self.name,
            BasicProperties::default().with_message_id(id.into()),
            body,
        );
    }

    fn publish_by(&self, exchange: &str, key: &str, properties: BasicProperties, body: &[u8]) {
        let (exchange, key) = (exchange.into(), key.into());
        let sent = self.channel.basic_publish(exchange, key, Default::default(), body, properties);
        assert!(self.runtime.block_on(async { sent.await?.await }).unwrap().is_ack());
    }

    fn keys(&self, key: &str, address: &str) -> String {
        format!("{key} = '{address}'\nqueue = '{}'\n", self.name)
    }

    fn take_once(&self) -> Vec<xsluice::component::Message> {
        let intake = MemoryIntake::new().unwrap();
        let receiver = trials::receiver(&AmqpAdapter::default(), &self.keys("from", BROKER));
        receiver.unwrap().take_once(&intake).unwrap();
        intake.messages()
    }
}

fn sender(toml: &str) -> Box<dyn Sender> {
    trials::sender(&AmqpAdapter::default(), toml).unwrap()
}

impl ReceiveRig for Queue {
    fn receiver(&self) -> xsluice::Result<Box<dyn Receiver>> {
        trials::receiver(&AmqpAdapter::default(), &self.keys("from", &self.relay.address))
    }

    fn offer(&self, body: &[u8]) -> Offer {
        self.relay.held.fetch_add(1, SeqCst);
        self.publish(&MessageId::random().to_string(), body);
        Offer::Left
    }

    fn held(&self) -> usize {
        self.relay.held.load(SeqCst)
    }
}

impl SendRig for Queue {
    fn sender(&self) -> xsluice::Result<Box<dyn Sender>> {
        Ok(sender(&self.keys("to", &self.relay.address)))
    }

    fn address(&self, _: &str) -> String {
        self.relay.address.clone()
    }

    fn take(&self) -> Vec<Vec<u8>> {
        let get = || self.channel.basic_get((&*self.name).into(), BasicGetOptions { no_ack: true });
        std::iter::from_fn(|| Some(self.runtime.block_on(get()).unwrap()?.delivery.data)).collect()
    }

    fn set_reachable(&self, is_reachable: bool) {
        self.relay.is_closed.store(!is_reachable, SeqCst);
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn it_conforms() {
    let queue = Queue::new();
    conformance::check_receiver(&queue);
    assert!(queue.take().is_empty());
    conformance::check_sender(&queue);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_repeat_has_the_same_id_and_the_same_body() {
    let queue = Queue::new();
    for (id, body) in [("1", "a"), ("1", "a"), ("1", "b"), ("2", "a"), ("", "c"), ("", "c")] {
        queue.publish(id, body.as_bytes());
    }
    let bodies: Vec<_> =
        queue.take_once().iter().map(|it| it.content().to_vec().unwrap()).collect();
    assert_eq!(bodies.concat(), b"abacc");
    assert!(queue.take().is_empty());
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn another_header_or_route_makes_another_message() {
    let queue = Queue::new();
    let (name, key) = ((&*queue.name).into(), format!("{}.*", queue.name).into());
    let (options, arguments) = Default::default();
    let bound = queue.channel.queue_bind(name, "amq.topic".into(), key, options, arguments);
    queue.runtime.block_on(bound).unwrap();
    let sent = [("a", b"M\xfcller"), ("a", b"M\xf6ller"), ("b", b"M\xf6ller"), ("b", b"M\xf6ller")];
    for (count, (key, name)) in (0..).zip(sent) {
        let mut headers = FieldTable::default();
        headers.insert("name".into(), AMQPValue::LongString(name.to_vec().into()));
        headers.insert("x-attempt".into(), AMQPValue::LongInt(count));
        headers.insert("xsluice-hops".into(), AMQPValue::LongInt(count));
        let properties = BasicProperties::default().with_message_id("1".into());
        let key = format!("{}.{key}", queue.name);
        queue.publish_by("amq.topic", &key, properties.with_headers(headers), b"<a/>");
    }
    let received = queue.take_once();
    let names: Vec<_> = received.iter().flat_map(|it| it.property("AMQP.Header.name")).collect();
    assert_eq!(names, ["M%FCller", "M%F6ller", "M%F6ller"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_single_run_takes_what_is_ahead_of_an_unreadable_message() {
    let queue = Queue::new();
    (0..5).for_each(|n| queue.publish(&n.to_string(), b"<a/>"));
    let unreadable = message("<b/>").with_promoted("AMQP.CorrelationID", NOT_UTF8);
    send(&*queue.sender().unwrap(), &unreadable).unwrap();
    for expected in [5, 0] {
        let intake = MemoryIntake::new().unwrap();
        let receiver = trials::receiver(&AmqpAdapter::default(), &queue.keys("from", BROKER));
        let error = receiver.unwrap().take_once(&intake).unwrap_err();
        assert!(error.message().contains("correlation-id"), "{error}");
        assert_eq!(intake.messages().len(), expected);
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn fields_travel_as_headers_and_local_facts_do_not() {
    let queue = Queue::new();
    let order = (message("<a/>").with_promoted("total", "7\r\nx: y").with_promoted("CC", "other"))
        .with_promoted("FILE.ReceivedFileName", "/private/a.xml")
        .with_written("BTS.HopCount", "3");
    let keys = queue.keys("to", "amqps://127.0.0.1:25671") + "ca = 'cert.pem'\n";
    send(&*sender(&keys), &order).unwrap();
    let listed = sender(&(keys + "headers = ['FILE.ReceivedFileName']"));
    send(&*listed, &order.with_content(message("<b/>").content().clone())).unwrap();
    let received = queue.take_once();
    let headers = |at: usize| -> Vec<_> {
        let all = received[at].properties().iter();
        all.filter_map(|it| Some((it.name().strip_prefix("AMQP.Header.")?, it.value()))).collect()
    };
    assert_eq!(headers(0), [("total", "7  x: y")]);
    assert_eq!(headers(1), [("FILE.ReceivedFileName", "/private/a.xml")]);
    assert_eq!(received[0].property("BTS.HopCount"), Some("4"));
    assert_eq!(received[0].body().content_type(), Some("application/xml"));
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn what_no_queue_has_taken_is_not_delivered() {
    let queue = Queue::new();
    let routed = sender(&format!("to = '{BROKER}'\nexchange = ''\nrouting-key = '{{k}}'"));
    let to = |key: &str| send(&*routed, &message("<a/>").with_promoted("k", key));
    let returned = to("nowhere").unwrap_err();
    assert!(returned.kind() == ErrorKind::Io && returned.message().contains("no queue takes"));
    assert_ne!(to(&"k".repeat(256)).unwrap_err().kind(), ErrorKind::Io);
    to(&queue.name).unwrap();
    assert_eq!(queue.take(), [b"<a/>"]);
    let astray = sender(&format!("to = '{BROKER}'\nexchange = 'none'"));
    let error = send(&*astray, &message("<a/>")).unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.message().contains("no exchange"), "{error}");
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn among_many_on_their_way_just_those_that_come_back_are_suspended() {
    let queue = Queue::new();
    let site = Site::new(&format!(
        "receive.a = {{ from = 'in/*', settle = '0s', records = '//n', fields.k = '@k' }}
        [send.b]\nfilter = 'true'\nretries = 0\nto = '{BROKER}'\nexchange = ''\nrouting-key = '{{k}}'"
    ));
    let key = |n| if n % 7 == 3 { "nowhere" } else { &queue.name };
    let records: String = (0..700).map(|n| format!("<n k='{}'>{n}</n>", key(n))).collect();
    site.put("all", &format!("<all>{records}</all>"));
    assert_eq!(site.run_once(), 3);
    let suspended = site.suspended();
    assert_eq!((suspended.lines().count(), suspended.matches("key `nowhere`").count()), (100, 100));
    let taken = queue.take().into_iter().map(|it| String::from_utf8(it).unwrap());
    let numbers = taken.map(|it| it.rsplit(['<', '>']).nth(2).unwrap().parse::<usize>().unwrap());
    assert!(numbers.eq((0..700).filter(|n| n % 7 != 3)));
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_message_too_large_is_suspended_alone() {
    let queue = Queue::new();
    let site = Site::new(&format!(
        "receive.a = {{ from = 'in/*', settle = '0s' }}\n[send.b]\nfilter = 'true'\n{}",
        queue.keys("to", BROKER)
    ));
    site.put("1", "<a/>");
    site.put("2", &format!("<b>{}</b>", "x".repeat(20 << 20)));
    site.put("3", "<c/>");
    assert_eq!(site.run_once(), 3);
    assert!(site.suspended().contains("the message is too large"), "{}", site.suspended());
    assert_eq!(queue.take(), [b"<a/>", b"<c/>"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn trouble_is_reported_once() {
    let queue = Queue::new();
    for (address, cause) in [
        ("amqp://guest:hunter2@127.0.0.1:25672", "ACCESS_REFUSED"),
        ("amqps://guest:hunter2@127.0.0.1:25671", "certificate"),
    ] {
        trials::is_reported_once(&queue.keys("from", address), cause);
    }
    trials::is_reported_once(&format!("from = '{BROKER}'\nqueue = 'none'"), "no queue 'none'");
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn kills_lose_double_and_reorder_nothing() {
    let queue = Queue::new();
    let site = Site::new(&format!(
        "receive.a = {{ from = 'in/*', settle = '0s', records = '/all/n', fields.n = '.' }}
        send.d = {{ filter = 'exists AMQP.Header.n', to = 'out/{{n}}', ordered = true }}
        [send.b]\nfilter = 'exists n'\nordered = true\nretries = 999\nretry-interval = '200ms'\n{}
        [receive.c]\n{}",
        queue.keys("to", BROKER),
        queue.keys("from", BROKER)
    ));
    let records: Vec<_> = (0..600).map(|n| format!("<n>{n}</n>")).collect();
    site.put("all", &format!("<all>{}</all>", records.concat()));
    for count in [20, 60, 100] {
        let _service = site.start();
        eventually(|| site.delivered().len() >= count);
    }
    let _service = site.start();
    eventually(|| site.delivered().len() >= 150);
    queue.server.kill();
    trials::is_reported_once(&queue.keys("from", BROKER), "refused");
    queue.server.start();
    eventually(|| site.delivered().len() >= records.len());
    let delivered = site.delivered();
    assert_eq!(delivered.iter().flat_map(|it| it.lines().last()).collect::<Vec<_>>(), records);
}
