//! The adapter on loopback sockets, with a stand-in for the host.

mod contract;
mod receiving;
mod sending;
mod settings;

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use tempfile::TempDir;

use super::HttpAdapter;
use crate::adapter::{
    Adapter, Arrival, Intake, Outgoing, Receipt, Receiver, ReplyTo, Running, Sender, Sent,
    Settings, Verdict,
};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{Content, Message, MessageId};

/// After this a test that would hang fails.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Record {
    messages: Vec<Message>,
    ids: Vec<MessageId>,
    /// The size of each call.
    groups: Vec<usize>,
    in_files: usize,
    replies: Vec<ReplyTo>,
    keys: HashMap<String, (u64, Receipt)>,
    troubles: Vec<Option<String>>,
    pause: Option<String>,
    failure: Option<String>,
    is_broken: bool,
    is_held: bool,
}

struct Host {
    folder: TempDir,
    record: Mutex<Record>,
    changed: Condvar,
}

impl Host {
    fn new() -> Arc<Self> {
        let folder = tempfile::tempdir().unwrap();
        Arc::new(Self { folder, record: Mutex::default(), changed: Condvar::new() })
    }

    fn with<T>(&self, change: impl FnOnce(&mut Record) -> T) -> T {
        let value = change(&mut self.record.lock().unwrap());
        self.changed.notify_all();
        value
    }

    fn until(&self, holds: impl Fn(&Record) -> bool) {
        let record = self.record.lock().unwrap();
        let (_record, wait) =
            self.changed.wait_timeout_while(record, PATIENCE, |it| !holds(it)).unwrap();
        assert!(!wait.timed_out());
    }

    fn bodies(&self) -> Vec<Vec<u8>> {
        self.with(|it| it.messages.iter().map(|it| it.content().to_vec().unwrap()).collect())
    }

    fn listen(self: &Arc<Self>, toml: &str) -> Running {
        receiver(toml).unwrap().start(self.clone()).unwrap()
    }

    /// A host with a location at `/in`.
    fn start(more: &str) -> (Arc<Self>, SocketAddr, Running) {
        let (host, address) = (Self::new(), free_address());
        let running = host.listen(&format!("from = 'http://{address}/in'\n{more}"));
        (host, address, running)
    }
}

impl Record {
    fn take(&mut self, Arrival { message, identity, reply_to, .. }: Arrival) -> Receipt {
        let verdict = self.failure.clone().map_or(Verdict::Accepted, Verdict::Failed);
        let receipt = Receipt { id: MessageId::random(), verdict, is_repeat: false };
        if let Some(identity) = identity {
            if let Some((fingerprint, first)) = self.keys.get(&identity.key).cloned() {
                let is_same = fingerprint == identity.fingerprint;
                let verdict = if is_same { first.verdict } else { Verdict::KeyReused };
                return Receipt { id: first.id, verdict, is_repeat: true };
            }
            self.keys.insert(identity.key, (identity.fingerprint, receipt.clone()));
        }
        self.in_files += usize::from(message.content().path().is_some());
        let content = Content::from_bytes(message.content().to_vec().unwrap());
        self.messages.push(message.with_content(content));
        self.ids.push(receipt.id);
        self.replies.extend(reply_to);
        receipt
    }
}

impl Intake for Host {
    fn receive(&self, arrivals: Vec<Arrival>) -> Result<Vec<Receipt>> {
        self.with(|it| it.groups.push(arrivals.len()));
        self.until(|it| !it.is_held);
        self.with(|record| match record.is_broken {
            true => Err(Error::new(ErrorKind::Io, "cannot write /srv/state/1")),
            false => Ok(arrivals.into_iter().map(|it| record.take(it)).collect()),
        })
    }

    fn forget(&self, _: &[String]) -> Result<()> {
        unreachable!("keys have a lifetime")
    }

    fn pause(&self) -> Option<String> {
        self.with(|it| it.pause.clone())
    }

    fn report(&self, trouble: Option<&Error>) {
        self.with(|it| it.troubles.push(trouble.map(Error::to_string)));
    }

    fn temp_dir(&self) -> &Path {
        self.folder.path()
    }

    fn owner(&self) -> &str {
        "owner"
    }
}

/// A port below those that the system hands out, so that no other test's client takes it meanwhile.
fn free_address() -> SocketAddr {
    let bind = |_| TcpListener::bind(("127.0.0.1", fastrand::u16(15_000..32_000))).ok();
    (0..100).find_map(bind).unwrap().local_addr().unwrap()
}

fn receiver(toml: &str) -> Result<Box<dyn Receiver>> {
    Settings::read("app.toml", toml, Path::new("/srv/app"), |settings| {
        HttpAdapter.receiver(&settings.address("from")?.unwrap(), settings)
    })
}

fn sender(toml: &str) -> Result<Box<dyn Sender>> {
    Settings::read("app.toml", toml, Path::new("/srv/app"), |settings| {
        HttpAdapter.sender(&settings.address("to")?.unwrap(), settings)
    })
}

const ID: &str = "0e2e5b6c-41d5-4f6a-9c55-6c1f1b7a0001";

fn send(to: &str, more: &str, message: &Message, length: Option<u64>) -> Result<Option<Message>> {
    let (folder, id) = (tempfile::tempdir().unwrap(), ID.parse().unwrap());
    let temp_dir = folder.path();
    let outgoing =
        Outgoing { address: to, id, owner: "port1", stager: "port1", message, length, temp_dir };
    match sender(&format!("to = '{to}'\n{more}")).unwrap().send(&outgoing)? {
        Sent::Delivered(response) => Ok(response),
        _ => panic!("nothing is staged or unconfirmed"),
    }
}

fn message(bytes: impl Into<Vec<u8>>) -> Message {
    Message::new("m", Content::from_bytes(bytes))
}

fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(size as u64).fill(&mut bytes);
    bytes
}

/// Either end of a connection, which speaks HTTP with no library.
struct Peer(BufReader<TcpStream>);

/// A request or a response.
#[derive(Debug)]
struct Heard {
    head: String,
    body: Vec<u8>,
    is_complete: bool,
}

impl Heard {
    fn status(&self) -> u16 {
        self.head.split(' ').nth(1).unwrap().parse().unwrap()
    }

    fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }
}

impl Peer {
    fn new(stream: TcpStream) -> Self {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }

    fn to(address: SocketAddr) -> Self {
        Self::new(TcpStream::connect(address).unwrap())
    }

    fn say(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
        self
    }

    /// Each of `headers` ends with a line break.
    fn begin(&mut self, request: &str, headers: &str, length: usize) -> &mut Self {
        self.say(format!(
            "{request} HTTP/1.1\r\nhost: h\r\n{headers}content-length: {length}\r\n\r\n"
        ))
    }

    fn post(&mut self, target: &str, headers: &str, body: impl AsRef<[u8]>) -> &mut Self {
        self.begin(&format!("POST {target}"), headers, body.as_ref().len()).say(body)
    }

    fn head(&mut self) -> Heard {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(self.0.read_line(&mut head).unwrap(), 0, "closed after {head:?}");
        }
        Heard { head, body: Vec::new(), is_complete: false }
    }

    fn body(&mut self, mut heard: Heard) -> Heard {
        let is_chunked = heard.header("transfer-encoding").is_some();
        let mut size = heard.header("content-length").map_or(0, |it| it.parse().unwrap());
        loop {
            if is_chunked {
                let mut line = String::new();
                _ = self.0.read_line(&mut line);
                let Ok(chunk) = usize::from_str_radix(line.trim(), 16) else { return heard };
                size = chunk;
            }
            let read = self.0.by_ref().take(size as u64).read_to_end(&mut heard.body);
            if read.ok() != Some(size) || is_chunked && self.0.read_exact(&mut [0; 2]).is_err() {
                return heard;
            }
            if !is_chunked || size == 0 {
                return Heard { is_complete: true, ..heard };
            }
        }
    }

    fn hear(&mut self) -> Heard {
        let head = self.head();
        self.body(head)
    }

    fn is_closed(&mut self) -> bool {
        matches!(self.0.read(&mut [0]), Ok(0))
    }
}

fn post(address: SocketAddr, target: &str, headers: &str, body: impl AsRef<[u8]>) -> Heard {
    Peer::to(address).post(target, headers, body).hear()
}

/// The keys of a location that has a new certificate, and the key of a port that trusts it.
fn certify(folder: &Path) -> (String, String) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let name = MessageId::random();
    let [certificate, key] = ["pem", "key"].map(|end| folder.join(format!("{name}.{end}")));
    std::fs::write(&certificate, made.cert.pem()).unwrap();
    std::fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    let (certificate, key) = (certificate.display(), key.display());
    (format!("certificate = '{certificate}'\nkey = '{key}'"), format!("ca = '{certificate}'"))
}
