//! What happens between two commands, arranged by a relay in front of the server.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};

use xsluice::adapter::conformance::{MemoryIntake, SendRig};
use xsluice::adapter::{Attempt, Outgoing, Sent};
use xsluice::component::{Content, Message, MessageId};

use super::bucket::Bucket;
use super::rig::{Kind, Rig};
use super::rules::bodies;

/// `meddle` sees each line before the server does, and may change it, or make it an HTTP answer.
fn relayed(kind: Kind, meddle: impl FnMut(&mut String) + Send + 'static) -> Rig {
    let (mut rig, relay) = (Rig::new(kind), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = if kind == Kind::S3 { "127.0.0.1:18333" } else { "127.0.0.1:12121" };
    for text in [&mut rig.url, &mut rig.keys] {
        *text = text.replace(address, &relay.local_addr().unwrap().to_string());
    }
    let meddle = Arc::new(Mutex::new(meddle));
    std::thread::spawn(move || {
        for client in relay.incoming().flatten() {
            let mut server = TcpStream::connect(address).unwrap();
            let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            let meddle = Arc::clone(&meddle);
            std::thread::spawn(move || {
                for mut command in BufReader::new(&client).lines().map_while(Result::ok) {
                    meddle.lock().unwrap()(&mut command);
                    if command.starts_with("HTTP/") {
                        _ = write!(
                            &client,
                            "{command}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
                        );
                        break;
                    }
                    _ = server.write_all((command + "\r\n").as_bytes());
                }
                server.shutdown(Shutdown::Both)
            });
        }
    });
    rig
}

/// The file that a command would take away.
fn taken(command: &str) -> Option<PathBuf> {
    let path = command.strip_prefix("RNFR /").or(command.strip_prefix("DELE /"))?;
    Some(crate::remote::path("ftp").join(path))
}

fn date(path: &Path, seconds: u64) {
    let time = UNIX_EPOCH + Duration::from_secs(seconds);
    std::fs::File::open(path).unwrap().set_modified(time).unwrap();
}

/// What two runs receive, after which the folder is empty.
fn received(rig: &Rig) -> Vec<Vec<u8>> {
    let intake = MemoryIntake::new().unwrap();
    (0..2).for_each(|_| rig.receiver_with("").unwrap().take_once(&intake).unwrap());
    assert_eq!(rig.names(), [""; 0]);
    let property =
        if rig.kind == Kind::S3 { "S3.ReceivedFileName" } else { "FTP.ReceivedFileName" };
    for message in intake.messages() {
        assert_eq!(message.property(property), Some("a.xml"));
    }
    bodies(&intake)
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_file_that_is_replaced_after_its_last_check_is_received() {
    for second in ["<b/>", "<longer/>"] {
        let mut body = Some(second);
        let rig = relayed(Kind::Ftp, move |command| {
            if let Some(path) = taken(command)
                && let Some(body) = body.take()
            {
                std::fs::write(&path, body).unwrap();
                date(&path, 1_000_000_000);
            }
        });
        rig.put("a.xml", b"<a/>");
        assert_eq!(received(&rig), [b"<a/>", second.as_bytes()]);
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_rename_that_changes_the_time_doubles_nothing() {
    let mut clock = 1_000_000_000;
    let rig = relayed(Kind::Ftp, move |command| {
        clock += 1;
        taken(command).inspect(|path| date(path, clock));
    });
    rig.put("a.xml", b"<a/>");
    assert_eq!(received(&rig), [b"<a/>"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn an_account_that_cannot_rename_still_removes() {
    let rig = relayed(Kind::Ftp, |command| *command = command.replace("RNFR /", "RNFR /missing/"));
    rig.put("a.xml", b"<a/>");
    assert_eq!(received(&rig), [b"<a/>"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_staged_file_that_the_server_hides_is_not_taken_for_delivered() {
    let rig = relayed(Kind::Ftp, |command| {
        if command.contains("/.xsluice") {
            *command = command.replace("SIZE /", "SIZE /missing/");
        }
    });
    rig.put("a.xml", b"in the way");
    let (sender, message) = (rig.sender().unwrap(), Message::new("a", Content::from_bytes("<a/>")));
    let outgoing = Outgoing {
        address: &rig.address("a.xml"),
        id: MessageId::random(),
        owner: "test",
        stager: "test",
        message: &message,
        length: None,
        temp_dir: Path::new("unused"),
    };
    let Ok(Sent::Staged(ticket)) = sender.send(&outgoing) else { panic!("it is not staged") };
    let outcomes = sender.complete(&[ticket], Attempt { is_repeat: true, is_ordered: false });
    assert!(outcomes.unwrap()[0].as_ref().unwrap_err().message().contains("it exists"));
    assert_eq!(rig.staged(), 1);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn an_object_that_is_replaced_after_its_last_check_is_received() {
    let mut body = Some(b"<b/>");
    let rig = relayed(Kind::S3, move |line| {
        if let Some((folder, _)) =
            line.strip_prefix("DELETE /test/").and_then(|it| it.split_once('/'))
            && let Some(body) = body.take()
        {
            Bucket::new(folder).put("a.xml", body);
        }
    });
    rig.put("a.xml", b"<a/>");
    assert_eq!(received(&rig), [b"<a/>", b"<b/>"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn a_removal_that_times_out_keeps_its_condition() {
    let mut body = Some(b"<b/>");
    let rig = relayed(Kind::S3, move |line| {
        if let Some((folder, _)) =
            line.strip_prefix("DELETE /test/").and_then(|it| it.split_once('/'))
            && let Some(body) = body.take()
        {
            Bucket::new(folder).put("a.xml", body);
            *line = "HTTP/1.1 408 Request Timeout".into();
        }
    });
    rig.put("a.xml", b"<a/>");
    let intake = MemoryIntake::new().unwrap();
    _ = rig.receiver_with("").unwrap().take_once(&intake);
    assert_eq!(rig.get("a.xml"), b"<b/>");
}
