//! The file adapter's receiving side.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use xsluice::adapter::conformance::{self, Conduct, MemoryIntake, Offer, ReceiveRig};
use xsluice::adapter::{Adapter, FileAdapter, Receiver, Running, Settings};
use xsluice::component::MessageId;

struct Inbox {
    base: tempfile::TempDir,
    intake: Arc<MemoryIntake>,
}

const AT_ONCE: &str = "from = 'in/*.xml'\nsettle = '0s'";

impl Inbox {
    fn new() -> Self {
        let base = tempfile::Builder::new().prefix("[app] {x}").tempdir().unwrap();
        fs::create_dir(base.path().join("in")).unwrap();
        Self { base, intake: Arc::new(MemoryIntake::new().unwrap()) }
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.base.path().join("in").join(name)
    }

    fn put(&self, name: impl AsRef<Path>, body: impl AsRef<[u8]>, second: u64) {
        let hidden = self.path(format!(".{}", MessageId::random()));
        let mut file = File::create(&hidden).unwrap();
        file.write_all(body.as_ref()).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        drop(file);
        fs::rename(hidden, self.path(name)).unwrap();
    }

    fn with(&self, keys: &str) -> xsluice::Result<Box<dyn Receiver>> {
        Settings::read("app.toml", keys, self.base.path(), |settings| {
            FileAdapter::default().receiver(&settings.address("from")?.unwrap(), settings)
        })
    }

    fn take(&self, keys: &str) -> xsluice::Result<()> {
        self.with(keys)?.take_once(&*self.intake)
    }

    fn start(&self, keys: &str) -> Running {
        self.with(keys).unwrap().start(self.intake.clone()).unwrap()
    }

    fn bodies(&self) -> Vec<String> {
        let bodies = self.intake.messages().into_iter().map(|it| it.content().to_vec().unwrap());
        bodies.map(|body| String::from_utf8(body).unwrap()).collect()
    }

    fn files(&self) -> Vec<PathBuf> {
        files_under(&self.path(""))
    }
}

/// Hidden ones too.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flatten().flat_map(|entry| files_under(&entry.path())).collect(),
        Err(_) => path.is_file().then(|| path.to_owned()).into_iter().collect(),
    }
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl ReceiveRig for Inbox {
    fn receiver(&self) -> xsluice::Result<Box<dyn Receiver>> {
        self.with(AT_ONCE)
    }

    fn offer(&self, body: &[u8]) -> Offer {
        self.put(format!("{}.xml", MessageId::random()), body, 0);
        Offer::Left
    }

    fn held(&self) -> usize {
        self.files().len()
    }
}

#[test]
fn it_conforms() {
    conformance::check_receiver(&Inbox::new());
}

#[test]
fn a_mask_chooses_in_any_letter_case_and_the_oldest_goes_first() {
    let inbox = Inbox::new();
    let long = "n".repeat(251) + ".xml";
    for (name, second) in [("b.XML", 1), ("a.xml", 2), (&long, 3), (".dot.xml", 4), ("c.txt", 5)] {
        inbox.put(name, &name[..2], second);
    }
    inbox.put("empty.xml", "", 6);
    inbox.put("Äé.csv", "csv", 7);
    fs::create_dir(inbox.path("folder.xml")).unwrap();
    inbox.take(AT_ONCE).unwrap();
    assert_eq!(inbox.bodies(), ["b.", "a.", "nn", ""]);
    let first = &inbox.intake.messages()[0];
    assert_eq!(first.property("FILE.ReceivedFileName"), inbox.path("b.XML").to_str());
    assert!(first.is_promoted("FILE.ReceivedFileName"));
    assert!(first.property("FILE.FileCreationTime").unwrap().ends_with('Z'));

    inbox.take("from = 'in/ä?.{json,CSV}'\nsettle = '0s'").unwrap();
    inbox.take("from = 'in/other.txt'\nsettle = '0s'").unwrap();
    assert_eq!(inbox.bodies()[4..], ["csv"]);
    inbox.take("from = 'in'\nsettle = '0s'").unwrap();
    assert_eq!(inbox.bodies()[5..], ["c."]);
    assert_eq!(inbox.files(), [inbox.path(".dot.xml")]);
    assert_eq!(inbox.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn it_knows_which_files_would_come_back() {
    let inbox = Inbox::new();
    let receiver = inbox.with(AT_ONCE).unwrap();
    let takes = |name| receiver.would_take(inbox.path(name).to_str().unwrap());
    assert_eq!(["a.XML", "a.txt", "below/a.xml"].map(takes), [true, false, false]);
}

#[test]
fn mistakes_have_their_lines() {
    for keys in ["\nfrom = '*/a.xml'", "\nfrom = 'in/[a*'", "from = 'in'\npoll = '0s'"] {
        let error = Inbox::new().with(keys).err().expect(keys);
        assert_eq!(error.place().unwrap().line, 2, "{error}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn odd_names_are_taken_and_odd_files_are_not() {
    use std::os::unix::ffi::OsStrExt;
    let inbox = Inbox::new();
    inbox.put(std::ffi::OsStr::from_bytes(b"caf\xE9\n.xml"), "latin", 1);
    inbox.put("../private", "private", 1);
    std::os::unix::fs::symlink("../private", inbox.path("link.xml")).unwrap();
    let pipe = std::process::Command::new("mkfifo").arg(inbox.path("pipe.xml")).status();
    assert!(pipe.unwrap().success());
    inbox.take(AT_ONCE).unwrap();
    assert_eq!(inbox.bodies(), ["latin"]);
    assert!(inbox.intake.messages()[0].name().ends_with("/caf%E9\n.xml"));
}

#[test]
fn small_files_share_commits_and_large_ones_go_alone() {
    let inbox = Inbox::new();
    let mut bodies: Vec<_> = (0..1_500).map(|n| n.to_string()).collect();
    bodies.insert(1_200, "x".repeat(2 << 20));
    (0..).zip(&bodies).for_each(|(n, body)| inbox.put(format!("{n}.xml"), body, n));
    inbox.take(AT_ONCE).unwrap();
    assert!(inbox.bodies() == bodies);
    assert_eq!((inbox.intake.calls(), inbox.intake.unforgotten()), (4, 0));
}

#[test]
fn a_file_is_left_until_it_has_settled() {
    let inbox = Inbox::new();
    inbox.put("old.xml", "old", 1);
    let running = inbox.start("from = 'in'\nsettle = '1h'");
    std::thread::sleep(Duration::from_millis(200));
    drop(running);
    assert!(inbox.bodies().is_empty());
    inbox.take("from = 'in'\nsettle = '50ms'").unwrap();
    assert_eq!(inbox.bodies(), ["old"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_is_open_for_writing_waits_and_holds_up_no_other() {
    let inbox = Inbox::new();
    let mut writer = File::create(inbox.path("a.xml")).unwrap();
    writer.write_all(b"head").unwrap();
    let _running = inbox.start(AT_ONCE);
    inbox.put("b.xml", "other", 1 << 33);
    wait_until(|| inbox.bodies() == ["other"]);
    writer.write_all(b" tail").unwrap();
    drop(writer);
    wait_until(|| inbox.bodies() == ["other", "head tail"]);
}

#[test]
fn a_file_that_grows_during_its_commit_is_taken_again() {
    let inbox = Inbox::new();
    inbox.put("a.xml", "head", 1);
    inbox.intake.behave(Conduct::Stall);
    let _running = inbox.start(AT_ONCE);
    wait_until(|| inbox.intake.calls() == 1);
    let grown = File::options().append(true).open(&inbox.files()[0]);
    let grown = grown.and_then(|mut file| file.write_all(b" tail"));
    inbox.intake.behave(Conduct::Accept);
    grown.unwrap();
    wait_until(|| inbox.bodies() == ["head", "head tail"] && inbox.files().is_empty());
}

#[test]
fn leftovers_keep_their_turn_and_those_of_others_stay() {
    let inbox = Inbox::new();
    inbox.put("a.xml", "claimed", 2);
    inbox.intake.behave(Conduct::Fail);
    inbox.take(AT_ONCE).unwrap_err();
    inbox.put("a.xml", "newer", 3);
    inbox.put("z.xml", "older", 1);
    fs::create_dir(inbox.path(".xsluice-other-0-0")).unwrap();
    inbox.put(".xsluice-other-0-0/b.xml", "foreign", 0);
    inbox.intake.behave(Conduct::Accept);
    inbox.take(AT_ONCE).unwrap();
    assert_eq!(inbox.bodies(), ["older", "claimed", "newer"]);
    assert_eq!(inbox.files(), [inbox.path(".xsluice-other-0-0/b.xml")]);
}

#[test]
fn a_missing_folder_is_trouble_that_heals() {
    let inbox = Inbox::new();
    fs::remove_dir(inbox.path("")).unwrap();
    assert!(inbox.take(AT_ONCE).unwrap_err().message().contains("cannot list"));
    // Only a notification can bring a file in time.
    let _running = inbox.start(&format!("{AT_ONCE}\npoll = '1h'"));
    for count in 1..=2 {
        wait_until(|| inbox.intake.trouble().is_some());
        fs::create_dir(inbox.path("")).unwrap();
        wait_until(|| inbox.intake.trouble().is_none());
        inbox.put("a.xml", "a", 1);
        wait_until(|| inbox.bodies().len() == count && fs::remove_dir(inbox.path("")).is_ok());
    }
}

#[cfg(unix)]
#[test]
fn a_staged_message_is_as_private_as_its_target() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    use xsluice::adapter::Outgoing;
    use xsluice::component::{Content, Message};

    let access = |path: &Path| path.metadata().map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    for mode in ["overwrite", "append"] {
        let inbox = Inbox::new();
        let (target, keys) = (inbox.path("a"), format!("to = 'in/a'\nmode = '{mode}'"));
        fs::write(&target, "old").unwrap();
        fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
        // Only root can, and for others the file stays their own.
        _ = chown(&target, Some(1234), Some(5678));
        let sender = Settings::read("app.toml", &keys, inbox.base.path(), |settings| {
            FileAdapter::default().sender(&settings.address("to")?.unwrap(), settings)
        });
        let outgoing = Outgoing {
            address: target.to_str().unwrap(),
            id: MessageId::random(),
            owner: "test",
            stager: "test",
            message: &Message::new("a", Content::from_bytes("new")),
            length: None,
            temp_dir: Path::new("unused"),
        };
        sender.unwrap().send(&outgoing).unwrap();
        let files = fs::read_dir(inbox.path("")).unwrap();
        let both: Vec<_> = files.map(|it| access(&it.unwrap().path())).collect();
        assert_eq!(both, [access(&target); 2], "{mode}");
    }
}
