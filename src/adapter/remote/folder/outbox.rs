//! A remote folder that messages are put in.

use std::io::{self, BufWriter, Write};
use std::sync::{Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use super::pool::Pool;
use super::{
    Client, Delivery, Done, Fault, Session, Upload, Wanted, decoded, refusal, written_path,
};
use crate::adapter::file::{HIDDEN, random_name};
use crate::adapter::remote::path_of;
use crate::adapter::{
    Address, AddressKind, Appetite, Attempt, Destination, Outgoing, Sender, Sent, Settings, Ticket,
};
use crate::error::{Error, ErrorKind, Result};
use crate::message::Content;
use crate::output::LONGEST_SEGMENT;
use crate::parallel::lock;

/// The most that OpenSSH takes in one request.
const BUFFER: usize = 255 << 10;

/// Reads the key `mode`.
pub(crate) fn sender(
    client: impl Client,
    to: &Address,
    settings: &Settings<'_>,
) -> Result<Box<dyn Sender>> {
    let blame = |error| settings.blame("to", error);
    let whole = path_of(to.text());
    if whole.contains('?') {
        return Err(blame(Error::usage("the address can have no query; write `?` as %3F")));
    }
    written_path(&client, whole).map_err(blame)?;
    let fixed = Destination::fixed_url(to).map_err(blame)?;
    let fixed = path_of(&fixed);
    let fixed = fixed.rfind('/').map_or("/", |at| &fixed[..=at]);
    let mut folders = vec![format!("{}/", whole.trim_end_matches('/')), fixed.to_owned()];
    folders.dedup();
    let modes = [("create", false), ("overwrite", true)];
    let replaces = settings.choice("mode", &modes)?.unwrap_or(false);
    let (pool, turns) = (Pool::new(client), Default::default());
    Ok(Box::new(Outbox { pool, replaces, whole: whole.to_owned(), folders, turns }))
}

struct Outbox {
    pool: Pool,
    replaces: bool,
    /// The path of `to`, as it is written.
    whole: String,
    /// Likewise, where files are staged: `to` itself if it is the prefix of dynamic addresses, or
    /// else its folder up to the first placeholder.
    folders: Vec<String>,
    turns: [Mutex<()>; 32],
}

#[derive(Serialize, Deserialize)]
struct Staged {
    path: String,
    target: String,
    replaces: bool,
}

impl Staged {
    fn of(ticket: &Ticket) -> Result<Self> {
        let unreadable = |_| Error::new(ErrorKind::Corrupt, "a delivery's ticket cannot be read");
        serde_json::from_str(&ticket.0).map_err(unreadable)
    }

    /// An inner error means that it was not delivered.
    fn show(&self, session: &mut dyn Session, is_repeat: bool) -> Done<Result<(), String>> {
        let Self { path, target, replaces } = self;
        let Err(cause) = refusal(session.rename(path, target, *replaces))? else {
            return Ok(Ok(()));
        };
        // A folder may let files in, and tell nothing of them.
        let facts = match session.facts(path) {
            Err(Fault::Refused(_)) if !is_repeat => return Ok(Err(cause)),
            facts => facts?,
        };
        if facts.is_none() {
            return match is_repeat {
                true if session.has_folder(folder_of(path))? => {
                    Ok(if would_show(session, path)? { Ok(()) } else { Err(cause) })
                }
                true => Err(Fault::Refused("the folder that it was staged in is missing".into())),
                false => Ok(Err(cause)),
            };
        }
        if make_folders(session, folder_of(target))? {
            return refusal(session.rename(path, target, *replaces));
        }
        // Some servers never rename onto a file. The old one goes only when the new one is there.
        let old = format!("{path}.old");
        if !replaces
            || !matches!(refusal(session.facts(target))?, Ok(Some(_)))
            || refusal(session.rename(target, &old, false))?.is_err()
        {
            return Ok(Err(cause));
        }
        let renamed = refusal(session.rename(path, target, false))?;
        let tidied = if renamed.is_ok() {
            session.remove(&old)
        } else {
            session.rename(&old, target, false)
        };
        refusal(tidied).map(|_| renamed)
    }
}

/// Whether the server would tell of a file at `path`, so that its silence proves a delivery.
fn would_show(session: &mut dyn Session, path: &str) -> Done<bool> {
    if !session.may_hide_files() {
        return Ok(true);
    }
    let probe = format!("{}-probe.tmp", path.trim_end_matches(".tmp"));
    session.create(&probe, &Delivery { mark: "", replaces: true, target: &probe })?.finish()?;
    let is_shown = session.facts(&probe)?.is_some();
    refusal(session.remove(&probe)).map(|_| is_shown)
}

fn folder_of(path: &str) -> &str {
    path.rfind('/').map_or("", |at| &path[..=at])
}

/// Returns whether the folder was missing.
fn make_folders(session: &mut dyn Session, folder: &str) -> Done<bool> {
    if folder.len() < 2 || session.has_folder(folder)? {
        return Ok(false);
    }
    make_folders(session, folder_of(&folder[..folder.len() - 1]))?;
    // Another may have made it meanwhile, and whatever needs it will say if not.
    refusal(session.make_folder(folder)).map(|_| true)
}

/// A segment that a message's values have had a part in. It stays one visible segment, and no two
/// merge, since what could do harm stays encoded.
fn guarded(segment: &str) -> Result<String> {
    let mut name = String::new();
    for c in decoded(segment).chars() {
        if c.is_control() || "%/\\".contains(c) || c == '.' && name.is_empty() {
            name.extend(c.to_string().bytes().map(percent_encoding::percent_encode_byte));
        } else {
            name.push(c);
        }
    }
    let fault = match name.len() {
        0 => "no file's name",
        1..=LONGEST_SEGMENT => return Ok(name),
        _ => "too long a name",
    };
    Err(Error::new(ErrorKind::Record, format!("the message's address has {fault}")))
}

impl Outbox {
    /// Not every server can refuse to replace a file in the step that shows the new one. So two
    /// rounds must not look for the same name, and then both take it.
    fn turn_at(&self, path: &str) -> MutexGuard<'_, ()> {
        lock(&self.turns[xxhash_rust::xxh3::xxh3_64(path.as_bytes()) as usize % self.turns.len()])
    }

    /// The folder to stage in, and the file's path.
    fn locate(&self, address: &str) -> Result<(String, String)> {
        let (client, path) = (&*self.pool.client, path_of(address));
        let split = self.folders.iter().find_map(|it| Some((it, path.strip_prefix(it)?)));
        let Some((folder, rest)) = split.filter(|_| !path.contains('?')) else {
            return Err(Error::new(ErrorKind::Record, "the message's address names no file"));
        };
        let folder = written_path(client, folder)?;
        if path == self.whole && !rest.is_empty() {
            return Ok((folder, written_path(client, path)?));
        }
        let rest = rest.split('/').map(guarded).collect::<Result<Vec<_>>>()?.join("/");
        Ok((folder.clone(), folder + &rest))
    }

    /// The inner error is the content's.
    fn write(&self, path: &str, delivery: &Delivery<'_>, content: &Content) -> Done<Result<()>> {
        let mut session = self.pool.take()?;
        let upload = match session.create(path, delivery) {
            Err(Fault::Refused(_)) if make_folders(&mut *session, folder_of(path))? => {
                session.create(path, delivery)
            }
            created => created,
        };
        let mut out = BufWriter::with_capacity(BUFFER, Sink { upload: upload?, fault: None });
        let written = content.write_to(&mut out).and_then(|()| Ok(out.flush()?));
        let (Sink { upload, fault }, _) = out.into_parts();
        if fault.is_some() || written.is_err() {
            return fault.map_or(Ok(written), Err);
        }
        let finished = upload.finish();
        self.pool.give_back(session, &finished);
        finished.map(Ok)
    }

    /// What this fails to remove is swept at the next start.
    fn discard(&self, path: &str) {
        _ = self.pool.with(|session| session.remove(path));
    }
}

impl Sender for Outbox {
    fn address_kind(&self) -> AddressKind {
        AddressKind::Url
    }

    fn appetite(&self) -> Appetite {
        // Where files replace each other, order shows.
        Appetite { round: 100, concurrency: if self.replaces { 1 } else { 4 } }
    }

    fn can_be_shared(&self) -> bool {
        !self.replaces && (self.pool.client.guards_names() || self.whole.contains("%MessageID%"))
    }

    fn sweep(&self, stager: &str) -> Result<()> {
        let own = format!("{HIDDEN}{stager}-");
        for folder in self.folders.iter().filter(|_| !self.pool.client.writes_whole()) {
            let folder = written_path(&*self.pool.client, folder)?;
            let swept = self.pool.with(|session| {
                let matches = &|name: &str| name.starts_with(&own) && !name.contains('/');
                let (wanted, mut paths) = (Wanted { matches, are_hidden: true }, Vec::new());
                let each = &mut |name: &str, _| paths.push(format!("{folder}{name}"));
                // A folder may be missing, or let files in and not be listed.
                _ = refusal(session.list(&folder, wanted, each))?;
                paths.iter().try_for_each(|path| session.remove(path))
            });
            swept.map_err(|fault| self.pool.failure("tidy", &folder, &fault))?;
        }
        Ok(())
    }

    fn send(&self, outgoing: &Outgoing<'_>) -> Result<Sent> {
        let (folder, target) = self.locate(outgoing.address)?;
        let (owner, content, replaces) =
            (outgoing.owner, outgoing.message.content(), self.replaces);
        let delivery =
            Delivery { mark: &format!("{owner}-{}", outgoing.id), replaces, target: &target };
        if self.pool.client.writes_whole() {
            let _turn = self.turn_at(&target);
            let written = self.write(&target, &delivery, content).map_err(|fault| match fault {
                Fault::Refused(_) => self.pool.failure("write", &target, &fault),
                Fault::Broken(_) => self.pool.failure("write in", &folder, &fault),
            });
            return written?.map(|()| Sent::Delivered(None));
        }
        let path = format!("{folder}{HIDDEN}{}-{}.tmp", outgoing.stager, random_name());
        let written = self.write(&path, &delivery, content);
        if matches!(written, Ok(Err(_)) | Err(Fault::Refused(_))) {
            self.discard(&path);
        }
        written.map_err(|fault| self.pool.failure("write in", &folder, &fault))??;
        let ticket = serde_json::to_string(&Staged { path, target, replaces });
        Ok(Sent::Staged(Ticket(ticket.map_err(io::Error::other)?)))
    }

    fn complete(&self, tickets: &[Ticket], attempt: Attempt) -> Result<Vec<Result<()>>> {
        let mut outcomes = Vec::with_capacity(tickets.len());
        for ticket in tickets {
            let staged = Staged::of(ticket)?;
            let _turn = self.turn_at(&staged.target);
            let failure = |fault| self.pool.failure("deliver", &staged.target, &fault);
            let shown = self.pool.with(|it| staged.show(it, attempt.is_repeat)).map_err(failure)?;
            let must_stop = attempt.is_ordered && shown.is_err();
            outcomes.push(shown.map_err(Fault::Refused).map_err(failure));
            if must_stop {
                break;
            }
        }
        Ok(outcomes)
    }

    fn abandon(&self, ticket: &Ticket) {
        _ = Staged::of(ticket).map(|staged| self.discard(&staged.path));
    }
}

/// Keeps the server's fault, which tells it from an error of the content.
struct Sink {
    upload: Box<dyn Upload>,
    fault: Option<Fault>,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.fault = self.fault.take().or_else(|| self.upload.write(bytes).err());
        self.fault.as_ref().map_or(Ok(bytes.len()), |_| Err(io::ErrorKind::BrokenPipe.into()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
