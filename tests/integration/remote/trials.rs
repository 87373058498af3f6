//! What the tests of queues and mail share.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use xsluice::adapter::{Adapter, Outgoing, Receiver, Sender, Settings};
use xsluice::component::{Content, Message, MessageId};

pub fn receiver(adapter: &dyn Adapter, toml: &str) -> xsluice::Result<Box<dyn Receiver>> {
    Settings::read("app.toml", toml, &super::path(""), |settings| {
        adapter.receiver(&settings.address("from")?.unwrap(), settings)
    })
}

pub fn sender(adapter: &dyn Adapter, toml: &str) -> xsluice::Result<Box<dyn Sender>> {
    Settings::read("app.toml", toml, &super::path(""), |settings| {
        adapter.sender(&settings.address("to")?.unwrap(), settings)
    })
}

pub fn message(body: impl Into<Vec<u8>>) -> Message {
    Message::new("test", Content::from_bytes(body))
}

/// With the same id at every call.
pub fn send(sender: &dyn Sender, message: &Message) -> xsluice::Result<()> {
    static ID: std::sync::LazyLock<MessageId> = std::sync::LazyLock::new(MessageId::random);
    let (length, temp_dir) =
        (Some(message.content().to_vec()?.len() as u64), &std::env::temp_dir());
    let outgoing =
        Outgoing { address: "", id: *ID, owner: "test", stager: "test", message, length, temp_dir };
    sender.send(&outgoing).and_then(|_| sender.confirm(*ID))
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// An application for the command, which takes from `in/` and delivers to `out/{n}`.
pub struct Site(pub TempDir);

/// Gets `kill -9` when it is dropped.
pub struct Service(Child);

impl Site {
    pub fn new(toml: &str) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        let ca = format!("'{}'", super::path("cert.pem").display());
        let toml = format!("min-free = 0\n{}", toml.replace("'cert.pem'", &ca));
        fs::write(site.0.path().join("app.toml"), toml).unwrap();
        fs::create_dir(site.0.path().join("in")).unwrap();
        site
    }

    pub fn put(&self, name: &str, text: &str) {
        fs::write(self.0.path().join("in").join(name), text).unwrap();
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let log = File::options().create(true).append(true).open(self.0.path().join("log"));
        let mut command = Command::new(env!("CARGO_BIN_EXE_xsluice"));
        command.current_dir(&self.0).args(arguments).stdout(Stdio::null()).stderr(log.unwrap());
        command
    }

    pub fn start(&self) -> Service {
        Service(self.command(&["run", "app.toml"]).spawn().unwrap())
    }

    /// Gives the exit status.
    pub fn run_once(&self) -> i32 {
        self.command(&["run", "app.toml", "--once"]).status().unwrap().code().unwrap()
    }

    pub fn suspended(&self) -> String {
        let mut list =
            self.command(&["messages", "app.toml", "--state=suspended", "--format=jsonl"]);
        String::from_utf8(list.stdout(Stdio::piped()).output().unwrap().stdout).unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.0.path().join("log")).unwrap_or_default()
    }

    pub fn delivered(&self) -> Vec<String> {
        (1..)
            .map_while(|n| fs::read_to_string(self.0.path().join(format!("out/{n}"))).ok())
            .collect()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A location with these keys says `cause` once, however often it tries, and shows no password.
pub fn is_reported_once(keys: &str, cause: &str) {
    let site =
        Site::new(&format!("[receive.a]\n{keys}\n[send.b]\nfilter = 'true'\nto = 'out/{{n}}'"));
    let service = site.start();
    eventually(|| site.log().contains(cause));
    std::thread::sleep(Duration::from_millis(700));
    drop(service);
    let log = site.log();
    let troubles = log.lines().filter(|line| line.contains("WARN") || line.contains("ERROR"));
    assert_eq!(troubles.count(), 1);
    assert!(!log.contains("hunter2"));
    assert_eq!(site.run_once(), 2);
}
