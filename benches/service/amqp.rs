//! As much of AMQP 0-9-1 as it takes to publish with confirms, so that this client is as lean as
//! the other.

use std::collections::BTreeSet;
use std::io::{BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use crate::{IN_FLIGHT, Result, rate};

/// A class, and a method's number in it. The reply to a request has the next number.
type Method = [u8; 2];

const START: Method = [10, 10];
const START_OK: Method = [10, 11];
const TUNE: Method = [10, 30];
const TUNE_OK: Method = [10, 31];
const OPEN: Method = [10, 40];
const CLOSE: Method = [10, 50];
const OPEN_CHANNEL: Method = [20, 10];
const DECLARE_QUEUE: Method = [50, 10];
const DELETE_QUEUE: Method = [50, 40];
const PUBLISH: Method = [60, 40];
const ACK: Method = [60, 80];
const SELECT_CONFIRMS: Method = [85, 10];

const METHOD_FRAME: u8 = 1;
const HEADER_FRAME: u8 = 2;
const BODY_FRAME: u8 = 3;
const RESERVED: &[u8] = &[0; 2];
const EMPTY_TABLE: &[u8] = &[0; 4];
const DURABLE: u8 = 1 << 1;
/// The flag of the one property, `delivery-mode`, and its value.
const PERSISTENT: &[u8] = &[0x10, 0, 2];

/// Publishes confirmed per second, to a classic durable queue that is made for the round.
pub fn measure(address: &str, body: &[u8], time: Duration) -> Result<f64> {
    let mut broker = Broker::connect(address)?;
    let queue = short(&format!("xsluice-bench-{}", uuid::Uuid::new_v4()));
    broker.call(DECLARE_QUEUE, &[RESERVED, &queue, &[DURABLE], EMPTY_TABLE])?;
    broker.call(SELECT_CONFIRMS, &[&[0]])?;
    let size = (body.len() as u64).to_be_bytes();
    let message = [
        method(PUBLISH, &[RESERVED, &short(""), &queue, &[0]]),
        frame(HEADER_FRAME, 1, &[&[0, PUBLISH[0]], RESERVED, &size, PERSISTENT].concat()),
        frame(BODY_FRAME, 1, body),
    ]
    .concat();
    let window = message.repeat(IN_FLIGHT);

    let (start, mut sent, mut unconfirmed) = (Instant::now(), 0, BTreeSet::new());
    loop {
        // All the confirms that have come are read first, and then one write fills the window.
        if broker.stream.buffer().is_empty() && start.elapsed() < time {
            let room = IN_FLIGHT - unconfirmed.len();
            broker.send(&window[..room * message.len()])?;
            unconfirmed.extend(sent + 1..=sent + room as u64);
            sent += room as u64;
        }
        if unconfirmed.is_empty() {
            break;
        }
        let confirm = broker.expect(ACK)?;
        let (tag, is_multiple) = (u64::from_be_bytes(confirm[..8].try_into()?), confirm[8] == 1);
        if is_multiple {
            unconfirmed = unconfirmed.split_off(&tag);
        }
        unconfirmed.remove(&tag);
    }
    let rate = rate(sent, start);

    let held =
        u32::from_be_bytes(broker.call(DELETE_QUEUE, &[RESERVED, &queue, &[0]])?.try_into()?);
    broker.call(CLOSE, &[&200_u16.to_be_bytes(), &short(""), &[0; 4]])?;
    if u64::from(held) != sent {
        return Err(format!("RabbitMQ confirmed {sent} messages, and held {held}").into());
    }
    Ok(rate)
}

struct Broker {
    stream: BufReader<TcpStream>,
    payload: Vec<u8>,
}

impl Broker {
    fn connect(address: &str) -> Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        let mut broker = Self { stream: BufReader::new(stream), payload: Vec::new() };
        broker.send(b"AMQP\0\0\x09\x01")?;
        broker.expect(START)?;
        let login = b"\0\0\0\x0c\0guest\0guest";
        broker.send(&method(START_OK, &[EMPTY_TABLE, &short("PLAIN"), login, &short("en_US")]))?;
        let limits = broker.expect(TUNE)?[..6].to_vec();
        let no_heartbeat = &[0; 2];
        broker.send(&method(TUNE_OK, &[&limits, no_heartbeat]))?;
        broker.call(OPEN, &[&short("/"), RESERVED])?;
        broker.call(OPEN_CHANNEL, &[&short("")])?;
        Ok(broker)
    }

    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.stream.get_mut().write_all(bytes)?)
    }

    fn call(&mut self, request: Method, arguments: &[&[u8]]) -> Result<&[u8]> {
        self.send(&method(request, arguments))?;
        self.expect([request[0], request[1] + 1])
    }

    /// The arguments of the next frame.
    fn expect(&mut self, [class, number]: Method) -> Result<&[u8]> {
        let mut head = [0; 7];
        self.stream.read_exact(&mut head)?;
        self.payload.resize(u32::from_be_bytes(head[3..].try_into()?) as usize + 1, 0);
        self.stream.read_exact(&mut self.payload)?;
        self.payload.pop();
        let arguments = self.payload.strip_prefix(&[0, class, 0, number]);
        arguments.ok_or_else(|| format!("RabbitMQ said {}", self.payload.escape_ascii()).into())
    }
}

fn method([class, number]: Method, arguments: &[&[u8]]) -> Vec<u8> {
    let channel = u8::from(class != START[0]);
    frame(METHOD_FRAME, channel, &[&[0, class, 0, number], &arguments.concat()[..]].concat())
}

fn frame(kind: u8, channel: u8, payload: &[u8]) -> Vec<u8> {
    [&[kind, 0, channel][..], &(payload.len() as u32).to_be_bytes(), payload, &[0xce]].concat()
}

fn short(text: &str) -> Vec<u8> {
    [&[text.len() as u8], text.as_bytes()].concat()
}
