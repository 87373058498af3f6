//! What holds for every remote folder.

use std::path::Path;
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};

use xsluice::adapter::conformance::{self, MemoryIntake, SendRig};
use xsluice::adapter::{Arrival, Attempt, Intake, Outgoing, Receipt, Sender, Sent};
use xsluice::component::{Content, Message, MessageId};
use xsluice::{Error, ErrorKind, Result};

use super::rig::{Kind, Rig, eventually};

/// More than any buffer on the way holds.
pub fn large() -> Vec<u8> {
    (0..=250).collect::<Vec<u8>>().repeat(160_000)
}

pub fn bodies(intake: &MemoryIntake) -> Vec<Vec<u8>> {
    intake.messages().iter().map(|it| it.content().to_vec().unwrap()).collect()
}

pub fn deliver(sender: &dyn Sender, address: &str, id: MessageId, content: Content) -> Result<()> {
    let (message, temp_dir) = (&Message::new("test", content), Path::new("unused"));
    let outgoing =
        Outgoing { address, id, owner: "test", stager: "test", message, length: None, temp_dir };
    let Sent::Staged(ticket) = sender.send(&outgoing)? else { return Ok(()) };
    let attempt = Attempt { is_repeat: false, is_ordered: false };
    let outcome = sender.complete(std::slice::from_ref(&ticket), attempt)?.remove(0);
    outcome.inspect_err(|_| sender.abandon(&ticket))
}

pub fn send(rig: &Rig, keys: &str, name: &str, body: &[u8]) -> Result<()> {
    let (sender, content) = (rig.sender_with(keys)?, Content::from_bytes(body));
    deliver(&*sender, &rig.address(name), MessageId::random(), content)
}

pub fn the_receiver_conforms(rig: &Rig) {
    conformance::check_receiver(rig);
}

pub fn the_sender_conforms(rig: &Rig) {
    conformance::check_sender(rig);
}

pub fn kept_files_are_remembered(rig: &Rig) {
    let intake = MemoryIntake::new().unwrap();
    let poll = || rig.receiver_with("keep = true").unwrap().take_once(&intake).unwrap();
    rig.put("a.xml", b"<a/>");
    rig.put("other.txt", b"no");
    poll();
    poll();
    assert_eq!((intake.calls(), rig.names().len()), (1, 2), "it is fetched once, and stays");
    rig.put("a.xml", b"<changed/>");
    poll();
    assert_eq!(bodies(&intake), [&b"<a/>"[..], b"<changed/>"]);
    assert_eq!(intake.unforgotten(), 1);
    rig.remove("a.xml");
    poll();
    assert_eq!((intake.unforgotten(), intake.calls()), (0, 2));
}

/// Runs something when a download has begun, and keeps the size of what it could then read.
struct Meddler<'a> {
    meddle: &'a (dyn Fn() + Sync),
    sizes: Mutex<Vec<usize>>,
}

impl Intake for Meddler<'_> {
    fn receive(&self, arrivals: Vec<Arrival>) -> Result<Vec<Receipt>> {
        let content = arrivals[0].message.content();
        assert_eq!(content.opening(3)?, [0, 1, 2]);
        (self.meddle)();
        for _ in 0..2 {
            self.sizes.lock().unwrap().push(content.to_vec()?.len());
        }
        Ok(Vec::new())
    }

    fn forget(&self, _: &[String]) -> Result<()> {
        Ok(())
    }

    fn pause(&self) -> Option<String> {
        None
    }

    fn report(&self, _: Option<&Error>) {}

    fn temp_dir(&self) -> &Path {
        Path::new("unused")
    }

    fn owner(&self) -> &str {
        "meddler"
    }
}

fn take_meddling(rig: &Rig, meddle: &(dyn Fn() + Sync)) -> (Result<(), ErrorKind>, Vec<usize>) {
    let intake = Meddler { meddle, sizes: Mutex::default() };
    let taken = rig.receiver_with("").unwrap().take_once(&intake).map_err(|error| error.kind());
    (taken, intake.sizes.into_inner().unwrap())
}

pub fn a_file_that_changes_as_it_is_read_is_an_error(rig: &Rig) {
    let body = &large()[..3 << 20];
    rig.put("a.xml", body);
    let taken = take_meddling(rig, &|| rig.put("a.xml", &body[..2 << 20]));
    assert_eq!(taken, (Err(ErrorKind::Io), vec![]));
    assert_eq!(take_meddling(rig, &|| {}), (Ok(()), vec![2 << 20; 2]), "it can be read twice");
    assert_eq!(rig.names(), [""; 0]);
}

pub fn a_server_killed_in_mid_transfer_loses_nothing(rig: &Rig) {
    let body = Arc::new(large());
    let (sender, id) = (rig.sender().unwrap(), MessageId::random());
    let ((half_way, is_half_way), (go_on, may_go_on)) = (channel(), channel::<()>());
    let (own, may_go_on) = (Arc::clone(&body), Mutex::new(may_go_on));
    let content = Content::from_writer(move |out| {
        out.write_all(&own[..20 << 20])?;
        _ = half_way.send(());
        _ = may_go_on.lock().unwrap().recv();
        Ok(out.write_all(&own[20 << 20..])?)
    });
    let address = rig.address("a.xml");
    std::thread::scope(|threads| {
        let sending = threads.spawn(|| deliver(&*sender, &address, id, content.clone()));
        is_half_way.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        rig.server.kill();
        drop(go_on);
        assert_eq!(sending.join().unwrap().unwrap_err().kind(), ErrorKind::Io);
    });
    rig.revive();
    assert_eq!(rig.names().len(), rig.staged(), "no part of it is seen");
    sender.sweep("test").unwrap();
    deliver(&*sender, &address, id, content).unwrap();
    assert_eq!(rig.names(), ["a.xml"]);

    assert_eq!(take_meddling(rig, &|| rig.server.kill()), (Err(ErrorKind::Io), vec![]));
    rig.revive();
    let (intake, receiver) = (MemoryIntake::new().unwrap(), rig.receiver_with("").unwrap());
    eventually("it is received", || receiver.take_once(&intake).is_ok());
    assert!(bodies(&intake) == [&body[..]] && rig.names().is_empty());
}

pub fn modes_decide_about_an_existing_file(rig: &Rig) {
    send(rig, "", "new/deep/a.xml", b"first").unwrap();
    let error = send(rig, "", "new/deep/a.xml", b"second").unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.message().contains("it exists"), "{error}");
    assert_eq!(rig.get("new/deep/a.xml"), b"first");
    send(rig, "mode = 'overwrite'", "new/deep/a.xml", b"").unwrap();
    assert_eq!(rig.get("new/deep/a.xml"), b"");
    assert_eq!(rig.names(), ["new/deep/a.xml"]);
}

pub fn names_stay_in_their_folder(rig: &Rig) {
    let names = [
        ("..%2F..%2Fup.xml", "%2E.%2F..%2Fup.xml"),
        ("a%0D%0ADELE%20b.xml", "a%0D%0ADELE b.xml"),
        ("a%5Cb%252F.xml", "a%5Cb%252F.xml"),
        ("%20-l%20%C3%A9%26%2B%23.xml", " -l é&+#.xml"),
        ("~root.xml", "~root.xml"),
    ];
    for (written, name) in names {
        send(rig, "", written, name.as_bytes()).unwrap();
        assert_eq!(rig.get(name), name.as_bytes());
    }
    for nameless in ["", "a//b", &"x".repeat(256)] {
        assert_eq!(send(rig, "", nameless, b"").unwrap_err().kind(), ErrorKind::Record);
    }
    // The S3 server would make a subfolder of a backslash.
    let left =
        if rig.kind == Kind::S3 { vec!["a/b.xml"] } else { vec!["a\\b.xml", "z\r\nDELE a.xml"] };
    left.iter().for_each(|name| rig.put(name, b"left"));
    let intake = MemoryIntake::new().unwrap();
    rig.receiver_with("").unwrap().take_once(&intake).unwrap();
    assert_eq!(intake.messages().len(), names.len());
    for message in intake.messages() {
        let property =
            message.properties().iter().find(|it| it.name().ends_with(".ReceivedFileName"));
        let name = message.property(property.unwrap().name()).unwrap();
        assert_eq!(name.as_bytes(), message.content().to_vec().unwrap());
    }
    assert_eq!(rig.names(), left);
}
