//! Credentials, trust and access rights, and what only one transport has.

use std::fs;
use std::process::Command;

use xsluice::adapter::conformance::{MemoryIntake, SendRig};
use xsluice::component::{Content, MessageId};
use xsluice::{Error, ErrorKind};

use super::bucket::request;
use super::rig::{Kind, Rig};
use super::rules::{bodies, deliver, large, send};
use crate::remote::path;

/// Both directions fail in one line that says `cause`, are tried again, and touch nothing.
#[track_caller]
fn assert_refused(rig: &Rig, cause: &str) {
    rig.put("a.xml", b"<a/>");
    let intake = MemoryIntake::new().unwrap();
    let received = rig.receiver_with("").unwrap().take_once(&intake);
    for error in [received.unwrap_err(), send(rig, "", "b.xml", b"<b/>").unwrap_err()] {
        let text = error.message();
        assert_eq!(error.kind(), ErrorKind::Io, "{text}");
        assert!(
            text.contains(cause) && !text.contains('\n') && !text.contains("hunter2"),
            "{text}"
        );
    }
    assert_eq!(rig.names(), ["a.xml"]);
}

fn assert_round_trip(rig: &Rig) {
    let (intake, body) = (MemoryIntake::new().unwrap(), &large()[..9 << 20]);
    send(rig, "mode = 'overwrite'", "a.xml", body).unwrap();
    rig.receiver_with("").unwrap().take_once(&intake).unwrap();
    assert!(bodies(&intake) == [body]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn sftp_trusts_only_known_keys() {
    let (mut rig, folder) = (Rig::new(Kind::Sftp), tempfile::tempdir().unwrap());
    let keygen = |args: &[&str]| {
        let output = Command::new("ssh-keygen").current_dir(&folder).args(args).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    keygen(&["-q", "-t", "ed25519", "-N", "hunter2", "-f", "other"]);
    let about = keygen(&["-lf", path("host.pub").to_str().unwrap()]);
    let fingerprint = about.split(' ').nth(1).unwrap();
    let (other, hosts) = (folder.path().join("other"), folder.path().join("hosts"));
    let known = fs::read_to_string(path("known_hosts")).unwrap();
    let changed = fs::read_to_string(other.with_extension("pub")).unwrap();
    rig.keys = format!("key = 'id'\nknown-hosts = {hosts:?}\n");
    for (text, cause) in [
        (String::new(), "is not in"),
        (format!("[127.0.0.1]:12222 {changed}"), "has changed"),
        (format!("{known}@revoked {known}"), "is revoked"),
    ] {
        fs::write(&hosts, text).unwrap();
        assert_refused(&rig, &format!("{fingerprint}, {cause}"));
    }
    for wrong in [format!("key = {other:?}\npassphrase = 'hunter2'"), "password = 'hunter2'".into()]
    {
        rig.keys = format!("known-hosts = 'known_hosts'\n{wrong}\n");
        assert_refused(&rig, "are refused");
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn sftp_keeps_the_access_of_what_it_overwrites() {
    use std::os::unix::fs::{MetadataExt, chown};

    let rig = Rig::new(Kind::Sftp);
    let file = format!("{}a.xml", rig.url.split_once(":12222").unwrap().1);
    let access = || fs::metadata(&file).map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    for mode in [0o600, 0o660, 0o444] {
        rig.put("a.xml", b"old");
        rig.permit("a.xml", mode);
        // Only root can, and for others the file stays their own.
        _ = chown(&file, Some(1234), Some(5678));
        let old = access();
        send(&rig, "mode = 'overwrite'", "a.xml", b"new").unwrap();
        assert_eq!((access(), rig.get("a.xml")), (old, b"new".into()));
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn ftp_needs_its_login_and_a_trusted_certificate() {
    let mut rig = Rig::new(Kind::Ftps);
    let trusting = std::mem::take(&mut rig.keys);
    assert_refused(&rig, "certificate");
    rig.keys = trusting + "user = 'stranger'\npassword = 'hunter2'\n";
    assert_refused(&rig, "the login of `stranger` is refused");
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn hosts_share_an_ftp_port_only_if_its_names_cannot_collide() {
    let is_shared = |kind, name: &str, keys| {
        let mut rig = Rig::new(kind);
        rig.url += name;
        rig.sender_with(keys).unwrap().can_be_shared()
    };
    assert!(is_shared(Kind::Sftp, "", "") && is_shared(Kind::Ftp, "%MessageID%-", ""));
    assert!(!is_shared(Kind::Ftp, "", "") && !is_shared(Kind::Sftp, "", "mode = 'overwrite'"));
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn ftp_speaks_implicit_tls() {
    let mut rig = Rig::new(Kind::Ftps);
    rig.url = rig.url.replace(":12121", ":12990");
    rig.keys += "implicit = true\n";
    assert_round_trip(&rig);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn ftp_takes_other_files_than_an_unreadable_one() {
    let (rig, intake) = (Rig::new(Kind::Ftp), MemoryIntake::new().unwrap());
    rig.put("a.xml", &large()[..2 << 20]);
    rig.permit("a.xml", 0o600);
    rig.put("b.xml", b"<b/>");
    let error = rig.receiver_with("").unwrap().take_once(&intake).unwrap_err();
    assert!(error.message().contains("a.xml"), "{error}");
    assert_eq!(bodies(&intake), [b"<b/>"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn read_only_access_needs_keep() {
    for kind in [Kind::Sftp, Kind::Ftp] {
        let (mut rig, intake) = (Rig::new(kind), MemoryIntake::new().unwrap());
        let hosts = tempfile::NamedTempFile::new().unwrap();
        if kind == Kind::Sftp {
            let known = fs::read_to_string(path("known_hosts")).unwrap();
            fs::write(&hosts, known.replace(":12222", ":12223")).unwrap();
            rig.url = rig.url.replace(":12222", ":12223");
            rig.keys = format!("key = 'id'\nknown-hosts = {:?}\n", hosts.path());
        }
        rig.permit("", 0o755);
        for name in ["a.xml", "b.xml"] {
            rig.put(name, name.as_bytes());
            let error = rig.receiver_with("").unwrap().take_once(&intake).unwrap_err();
            assert!(error.message().contains("`keep = true`"), "{error}");
        }
        rig.receiver_with("keep = true").unwrap().take_once(&intake).unwrap();
        assert_eq!(bodies(&intake), [b"a.xml", b"b.xml"]);
        assert_eq!(intake.calls(), 2, "nothing is fetched twice");
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn an_unreachable_server_is_named() {
    for kind in [Kind::Sftp, Kind::Ftp] {
        let rig = Rig::new(kind);
        rig.server.kill();
        assert_refused(&rig, "Connection refused");
        rig.revive();
    }
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn s3_needs_its_keys_and_a_trusted_certificate() {
    let mut rig = Rig::new(Kind::S3);
    let right = rig.keys.clone();
    rig.keys = right.replace("'secret'", "'hunter2'");
    assert_refused(&rig, "SignatureDoesNotMatch");
    rig.keys = right.replace("http://127.0.0.1:18333", "https://127.0.0.1:18334");
    assert_refused(&rig, "certificate");
    rig.keys += "ca = 'cert.pem'\n";
    assert_round_trip(&rig);
    rig.keys = right.lines().next().unwrap().to_owned();
    let error = rig.receiver_with("").err().unwrap();
    assert!(error.message().contains("needs either `access-key`"), "{error}");
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn s3_knows_its_own_object_and_aborts_a_failed_upload() {
    let rig = Rig::new(Kind::S3);
    let sender = rig.sender().unwrap();
    for (name, size) in [("small", 9), ("large", 17 << 20)] {
        let (id, content) = (MessageId::random(), Content::from_bytes(&large()[..size]));
        let send = |id| deliver(&*sender, &rig.address(name), id, content.clone());
        send(id).and_then(|()| send(id)).unwrap();
        assert!(send(MessageId::random()).unwrap_err().message().contains("it exists"));
        assert!(rig.get(name) == large()[..size]);
    }
    let name = MessageId::random().to_string();
    let is_open = {
        let name = name.clone();
        move || request("GET", "test?uploads=").contains(&name)
    };
    let seen = is_open.clone();
    let failing = Content::from_writer(move |out| {
        out.write_all(&vec![0; 9 << 20])?;
        Err(Error::new(ErrorKind::Corrupt, format!("open: {}", seen())))
    });
    let error = deliver(&*sender, &rig.address(&name), MessageId::random(), failing).unwrap_err();
    assert_eq!((error.message(), is_open()), ("open: true", false));
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn s3_lists_past_the_first_page() {
    let (rig, intake) = (Rig::new(Kind::S3), MemoryIntake::new().unwrap());
    (0..1_001).for_each(|n| rig.put(&format!("{n}.txt"), b""));
    rig.put("last.xml", b"<last/>");
    rig.receiver_with("").unwrap().take_once(&intake).unwrap();
    assert_eq!(bodies(&intake), [b"<last/>"]);
}

#[test]
#[ignore = "needs XSLUICE_SERVERS"]
fn only_a_name_that_was_set_aside_stands_for_another() {
    let (rig, intake) = (Rig::new(Kind::Sftp), MemoryIntake::new().unwrap());
    let others = ["b.xml.xsluice-taken-0123456789abcdef.bak", "b.xml.xsluice-taken-notes.txt"];
    others.iter().for_each(|name| rig.put(name, b"other"));
    rig.put("a.xml.xsluice-taken-0123456789abcdef", b"<a/>");
    rig.receiver_with("").unwrap().take_once(&intake).unwrap();
    assert_eq!(bodies(&intake), [b"<a/>"]);
    assert_eq!(rig.names(), others);
}
