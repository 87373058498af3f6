use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::*;
use crate::adapter::conformance::{self, MemoryIntake, SendRig};
use crate::adapter::{Attempt, Outgoing, Sent, Ticket};
use crate::disk::{Interceptor, Operation};
use crate::message::{Content, Message, MessageId};

const FIRST: Attempt = Attempt { is_repeat: false, is_ordered: false };
const REPEAT: Attempt = Attempt { is_repeat: true, is_ordered: false };

/// Fails the operations for which the function says so.
struct Failing<F>(Mutex<F>);

impl<F: FnMut(Operation<'_>) -> bool + Send> Interceptor for Failing<F> {
    fn intercept(
        &self,
        it: Operation<'_>,
        act: &mut dyn FnMut() -> io::Result<()>,
    ) -> io::Result<()> {
        let fails = self.0.lock().unwrap()(it);
        if fails { Err(io::Error::other("broken")) } else { act() }
    }
}

fn failing(when: impl FnMut(Operation<'_>) -> bool + Send + 'static) -> Disk {
    Disk(Some(Arc::new(Failing(Mutex::new(when)))))
}

/// Works for so many operations, as a process does before it is killed.
fn dying_after(mut count: usize) -> Disk {
    failing(move |_| count.checked_sub(1).map(|left| count = left).is_none())
}

struct Out(tempfile::TempDir, &'static str);

impl Out {
    fn new(mode: &'static str) -> Self {
        Self(tempfile::Builder::new().prefix("{app}%time%").tempdir().unwrap(), mode)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("out").join(name)
    }

    fn on(&self, disk: Disk) -> Box<dyn Sender> {
        let keys = format!("to = 'out/{{name}}'\nmode = '{}'", self.1);
        let sender = Settings::read("app.toml", &keys, self.0.path(), |settings| {
            FileAdapter::on(disk).sender(&settings.address("to")?.unwrap(), settings)
        });
        sender.unwrap()
    }

    fn stage(&self, messages: &[(&str, &str)]) -> Vec<Ticket> {
        self.stage_as("me", messages)
    }

    fn stage_as(&self, stager: &str, messages: &[(&str, &str)]) -> Vec<Ticket> {
        let sender = self.on(Disk::default());
        let send = |&(name, body): &(&str, &str)| {
            let outgoing = Outgoing {
                address: &self.address(name),
                id: MessageId::random(),
                owner: "me",
                stager,
                message: &Message::new("test", Content::from_bytes(body)),
                length: None,
                temp_dir: self.0.path(),
            };
            let Sent::Staged(ticket) = sender.send(&outgoing).unwrap() else { unreachable!() };
            ticket
        };
        let mut tickets: Vec<_> = messages.iter().map(send).collect();
        sender.secure(&mut tickets).unwrap();
        tickets
    }

    /// Whether each was delivered.
    fn complete(&self, tickets: &[Ticket], attempt: Attempt) -> Vec<bool> {
        let outcomes = self.on(Disk::default()).complete(tickets, attempt).unwrap();
        outcomes.iter().map(Result::is_ok).collect()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn list(&self, hidden: bool) -> Vec<PathBuf> {
        let entries = self.path("").read_dir().into_iter().flatten().flatten();
        let chosen =
            entries.filter(|it| it.file_name().to_string_lossy().starts_with('.') == hidden);
        chosen.map(|entry| entry.path()).collect()
    }
}

impl SendRig for Out {
    fn sender(&self) -> Result<Box<dyn Sender>> {
        Ok(self.on(Disk::default()))
    }

    fn address(&self, name: &str) -> String {
        self.path(name).to_str().unwrap().to_owned()
    }

    fn take(&self) -> Vec<Vec<u8>> {
        let take = |path| fs::read(&path).and_then(|body| fs::remove_file(path).map(|()| body));
        self.list(false).into_iter().map(|path| take(path).unwrap()).collect()
    }

    fn staged(&self) -> usize {
        self.list(true).len()
    }

    fn set_reachable(&self, is_reachable: bool) {
        let out = self.0.path().join("out");
        match is_reachable {
            true => fs::remove_file(out).unwrap(),
            false => fs::remove_dir(&out).and_then(|()| fs::write(out, "")).unwrap(),
        }
    }
}

#[test]
fn every_mode_conforms() {
    std::thread::scope(|threads| {
        for mode in ["create", "append", "overwrite"] {
            threads.spawn(move || conformance::check_sender(&Out::new(mode)));
        }
    });
}

#[test]
fn only_overwrite_replaces_a_file() {
    let messages = [("x/y/a", "1"), ("b", "2"), ("x/y/a", "3"), ("c", "4")];
    for (mode, text) in [("create", "1"), ("append", "13"), ("overwrite", "3")] {
        let out = Out::new(mode);
        assert_eq!(
            out.complete(&out.stage(&messages), FIRST),
            [true, true, mode != "create", true]
        );
        assert_eq!(["x/y/a", "b", "c"].map(|name| out.read(name)), [text, "2", "4"]);
    }
}

#[test]
fn an_ordered_round_stops_at_a_failure() {
    for mode in ["create", "append", "overwrite"] {
        let out = Out::new(mode);
        let tickets = out.stage(&[("a", "1"), ("b", "2"), ("b", "3"), ("c", "4")]);
        fs::create_dir(out.path("b")).unwrap();
        for attempt in [FIRST, REPEAT] {
            let attempt = Attempt { is_ordered: true, ..attempt };
            assert_eq!(out.complete(&tickets, attempt), [true, false]);
            assert_eq!((out.read("a"), out.read("c"), out.staged()), ("1".into(), "".into(), 3));
        }
    }
}

#[test]
fn a_missing_staged_file_is_delivered_only_at_a_repeat_in_its_folder() {
    for mode in ["create", "append", "overwrite"] {
        let out = Out::new(mode);
        let tickets = out.stage(&[("a", "1")]);
        fs::remove_file(&out.list(true)[0]).unwrap();
        assert_eq!(out.complete(&tickets, FIRST), [false]);
        assert_eq!(out.complete(&tickets, REPEAT), [true]);
        fs::remove_dir(out.path("")).unwrap();
        for _ in 0..2 {
            assert!(out.on(Disk::default()).complete(&tickets, REPEAT).is_err(), "{mode}");
        }
    }
}

#[test]
fn an_interrupted_append_happens_once_whatever_comes_between() {
    for between in ["nothing", "a port", "a stranger", "a consumer", "a torn write"] {
        for steps in 0.. {
            let out = Out::new("append");
            let tickets = out.stage(&[("log", "same;"), ("log", "last;")]);
            fs::write(out.path("log"), "old;").unwrap();
            let first = out.on(dying_after(steps)).complete(&tickets, FIRST);
            if first.is_ok_and(|outcomes| outcomes.iter().all(Result::is_ok)) {
                assert!(steps > 10);
                break;
            }
            let mut log = fs::File::options().append(true).open(out.path("log")).unwrap();
            let (mut expected, mut taken) = (vec!["", "last", "old", "same"], String::new());
            match between {
                "a port" => {
                    assert_eq!(out.complete(&out.stage(&[("log", "same;")]), FIRST), [true]);
                    expected.push("same");
                }
                "a stranger" => {
                    log.write_all(b"theirs;").unwrap();
                    expected.push("theirs");
                }
                "a consumer" => taken = String::from_utf8(out.take().concat()).unwrap(),
                "a torn write" if out.staged() == 4 && out.read("log") != "old;" => {
                    log.set_len(7).unwrap()
                }
                _ => {}
            }
            assert_eq!(out.complete(&tickets, REPEAT), [true, true]);
            let all = taken + &out.read("log");
            let mut found: Vec<_> = all.split(';').collect();
            found.sort();
            assert_eq!((found, out.staged()), (expected, 0), "{between} after {steps} steps");
        }
    }
}

#[test]
fn a_failed_append_is_taken_back() {
    let out = Out::new("append");
    let tickets = out.stage(&[("log", "new")]);
    fs::write(out.path("log"), "old").unwrap();
    let mut syncs = 0;
    let disk = failing(move |operation| {
        syncs += usize::from(matches!(operation, Operation::SyncFile(it) if it.ends_with("log")));
        syncs == 1 && matches!(operation, Operation::SyncFile(_))
    });
    assert!(out.on(disk).complete(&tickets, FIRST).unwrap()[0].is_err());
    assert_eq!((out.read("log"), out.staged()), ("old".into(), 1));
}

#[test]
fn a_file_that_is_taken_just_before_an_append_is_begun_anew() {
    let out = Out::new("append");
    let tickets = out.stage(&[("log", "new")]);
    fs::write(out.path("log"), "old").unwrap();
    let disk = failing(|operation| {
        matches!(operation, Operation::Link(log, _)
            if fs::rename(log, log.with_file_name("taken")).is_err())
    });
    assert!(out.on(disk).complete(&tickets, FIRST).unwrap()[0].is_ok());
    assert_eq!(["taken", "log"].map(|name| out.read(name)), ["old", "new"]);
}

#[test]
fn ports_can_append_to_one_file_at_once() {
    let out = Out::new("append");
    let append = |body| assert_eq!(out.complete(&out.stage(&[("log", body)]), FIRST), [true]);
    std::thread::scope(|threads| {
        for body in ["a", "b", "c"] {
            threads.spawn(move || (0..10).for_each(|_| append(body)));
        }
    });
    assert_eq!(["a", "b", "c"].map(|body| out.read("log").matches(body).count()), [10; 3]);
}

fn take_once(folder: &Path, disk: Disk) -> (Result<()>, Vec<Message>) {
    let intake = MemoryIntake::new().unwrap();
    let receiver = Settings::read("app.toml", "from = '*'\nsettle = '0s'", folder, |settings| {
        FileAdapter::on(disk).receiver(&settings.address("from")?.unwrap(), settings)
    });
    (receiver.unwrap().take_once(&intake), intake.messages())
}

#[test]
fn an_unreadable_file_is_reported_and_blocks_no_other() {
    let folder = tempfile::tempdir().unwrap();
    ["a", "b"].iter().for_each(|name| fs::write(folder.path().join(name), name).unwrap());
    let disk = failing(|it| matches!(it, Operation::Read(path) if path.ends_with("a")));
    let (result, messages) = take_once(folder.path(), disk);
    assert!(result.unwrap_err().message().ends_with("a: broken"));
    assert!(messages.len() == 1 && messages[0].name().ends_with('b'));
    assert!(folder.path().join("a").exists());
}

#[test]
fn more_files_than_a_listing_keeps_are_taken_in_order() {
    let folder = tempfile::tempdir().unwrap();
    (0..6_000).for_each(|n| fs::write(folder.path().join(format!("{n:04}")), "x").unwrap());
    let (result, messages) = take_once(folder.path(), Disk::default());
    result.unwrap();
    assert!(messages.len() == 6_000 && messages.is_sorted_by_key(Message::name));
}

#[test]
fn a_host_that_sees_another_folder_takes_nothing_for_delivered() {
    let out = Out::new("create");
    let tickets = out.stage_as("me2", &[("a", "1"), ("b", "2")]);
    let (folder, aside) = (out.0.path().join("out"), out.0.path().join("aside"));
    fs::rename(&folder, &aside).and_then(|()| fs::create_dir(&folder)).unwrap();
    let refusal = out.on(Disk::default()).complete(&tickets, REPEAT).unwrap_err();
    assert!(refusal.message().contains("what another host has delivered"), "{refusal}");

    fs::rename(&aside, &folder).unwrap();
    assert_eq!(out.complete(&tickets, REPEAT), [true, true]);
    assert_eq!((out.take().len(), out.complete(&tickets, REPEAT)), (2, vec![true, true]));
    out.on(Disk::default()).forget(&tickets);
    assert_eq!((out.take().len(), out.staged()), (0, 0));
}
